//! Single expressions: evaluating against every peer, and parsing against minijinja.

use std::time::Instant;

use crate::support::work::Work;
use crate::support::workloads::{self, Contender, Contest, Workloads};
use crate::table::{mean_row, row};

const ROUNDS: usize = 100;
const BATCH_NANOSECONDS: f64 = 1e6;
const TEMPLATE_ENGINES: &str = "The faster of minijinja and tera";

/// The nanoseconds that each engine takes on one workload. hil-eval is the first.
struct Times<'a> {
    contest: &'a Contest,
    best: Vec<(&'a Contender, f64)>,
}

impl Times<'_> {
    fn ours(&self) -> f64 {
        self.best[0].1
    }

    /// `None` where all of these peers skip the workload.
    fn fastest(&self, is_rival: fn(&str) -> bool) -> Option<(&str, f64)> {
        let peers = self.best[1..].iter().map(|(peer, time)| (peer.engine, *time));
        peers.filter(|(engine, _)| is_rival(engine)).min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

pub fn evaluate() {
    evaluate_set("five", &workloads::five());
    evaluate_set("everyday", &workloads::everyday());
}

/// Not to be read or run while tuning.
pub fn held_out() {
    let workloads = Workloads::parse(include_str!("../support/held_out.json"));
    evaluate_set("held-out", &workloads.contests());
}

pub fn parse() {
    let mut contests = workloads::five();
    for contest in &mut contests {
        contest.contenders.retain(|each| matches!(each.engine, "hil-eval" | "minijinja"));
    }
    let times = measure(&contests, |contender| &contender.parse);
    rows("Parse", &times);
    mean_row("Parse", "minijinja", &ratios(&times, |_| true));
}

fn evaluate_set(set: &str, contests: &[Contest]) {
    let is_template_engine = |engine: &str| matches!(engine, "minijinja" | "tera");
    let mut times = measure(contests, |contender| &contender.evaluate);
    rows("Evaluate", &times);
    // hcl-rs is so slow that a workload which only it can express would flatter the means.
    times.retain(|times| times.fastest(|engine| engine != "hcl-rs").is_some());
    let work = format!("Evaluate, {set}");
    mean_row(&work, "The fastest of all peers", &ratios(&times, |_| true));
    mean_row(&work, TEMPLATE_ENGINES, &ratios(&times, is_template_engine));
    times.retain(|times| times.contest.tag.is_some());
    if !times.is_empty() {
        let work = format!("{work} `try` misses and conditionals over collections");
        mean_row(&work, TEMPLATE_ENGINES, &ratios(&times, is_template_engine));
    }
}

fn rows(phase: &str, times: &[Times<'_>]) {
    for times in times {
        let (engine, theirs) = times.fastest(|_| true).unwrap();
        row(&format!("{phase} `{}`", times.contest.name), engine, [times.ours(), theirs], "ns");
    }
}

fn ratios(times: &[Times<'_>], is_rival: fn(&str) -> bool) -> Vec<f64> {
    times.iter().filter_map(|times| Some(times.fastest(is_rival)?.1 / times.ours())).collect()
}

/// Each round visits every workload, so that a busy second cannot spoil all the rounds of one.
fn measure(contests: &[Contest], work: fn(&Contender) -> &Work) -> Vec<Times<'_>> {
    let mut all = Vec::from_iter(contests.iter().map(|contest| {
        let best = contest.contenders.iter().map(|each| (each, nanoseconds_each(work(each), 10)));
        Times { contest, best: best.collect() }
    }));
    for _ in 0..ROUNDS {
        for (contender, best) in all.iter_mut().flat_map(|times| &mut times.best) {
            let count = (BATCH_NANOSECONDS / *best) as u32 + 1;
            *best = best.min(nanoseconds_each(work(contender), count));
        }
    }
    all
}

fn nanoseconds_each(work: &Work, count: u32) -> f64 {
    // Untimed, to refill the caches after the last engine.
    work();
    let start = Instant::now();
    (0..count).for_each(|_| work());
    start.elapsed().as_secs_f64() * 1e9 / f64::from(count)
}

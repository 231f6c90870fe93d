//! Prints the table of ratios in `docs/performance.md`, all from one run.
//!
//! The things compared take turns. Expressions keep their best round, and all else its median.

mod processes;
#[path = "../support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use hil_eval::{RawConfig, Scope};
use support::tree;
use support::workloads::{Contender, Work, contenders};

const ROUNDS: usize = 100;
const THREAD_ROUNDS: usize = 301;
const BATCH: Duration = Duration::from_millis(3);

fn main() {
    if processes::run_as_helper() {
        return;
    }
    println!("| Work | Against | hil-eval | Theirs | Ratio |\n|---|---|--:|--:|--:|");
    // First, while this process is small: a child's peak memory starts from its parent's.
    processes::compare();
    let contenders = contenders();
    compare("Evaluate", &contenders, |contender| &contender.evaluate, |_| true);
    compare("Parse", &contenders, |contender| &contender.parse, |engine| engine == "minijinja");
    threads();
}

fn row(work: &str, against: &str, [ours, theirs]: [f64; 2], unit: &str) {
    println!(
        "| {work} | {against} | {ours:.1} {unit} | {theirs:.1} {unit} | {:.2}× |",
        theirs / ours
    );
}

fn median(samples: impl Iterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = samples.collect();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

fn nanoseconds_each(work: &Work, count: u32) -> f64 {
    let start = Instant::now();
    (0..count).for_each(|_| work());
    start.elapsed().as_secs_f64() * 1e9 / f64::from(count)
}

/// On each workload, hil-eval against the fastest of the engines that `is_rival` picks.
fn compare(
    phase: &str,
    contenders: &[Contender],
    work: fn(&Contender) -> &Work,
    is_rival: fn(&str) -> bool,
) {
    let mut ratios = Vec::new();
    for group in contenders.chunk_by(|a, b| a.workload == b.workload) {
        let mut best: Vec<f64> =
            group.iter().map(|contender| nanoseconds_each(work(contender), 10)).collect();
        for _ in 0..ROUNDS {
            for (contender, best) in group.iter().zip(&mut best) {
                *best = best.min(nanoseconds_each(
                    work(contender),
                    (BATCH.as_nanos() as f64 / *best) as u32 + 1,
                ));
            }
        }
        let rivals =
            group.iter().zip(&best).skip(1).filter(|(contender, _)| is_rival(contender.engine));
        let (rival, theirs) = rivals.min_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        row(&format!("{phase} `{}`", rival.workload), rival.engine, [best[0], *theirs], "ns");
        ratios.push(theirs / best[0]);
    }
    println!(
        "| {phase}, geometric mean | | | | {:.2}× |",
        ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
    );
}

/// Two processors may be halves of one core, so two threads that share nothing show what there is to get.
fn threads() {
    const RUNS: usize = 20;
    let [first, second] = [(); 2].map(|()| {
        let raw = RawConfig::new(tree::config(500)).unwrap();
        (raw, Scope::from_serialize(tree::variables()).unwrap())
    });
    let milliseconds_with = |threads: &[&(RawConfig, Scope)]| {
        let start = Instant::now();
        std::thread::scope(|spawner| {
            for (raw, scope) in threads {
                spawner.spawn(|| {
                    for _ in 0..RUNS / threads.len() {
                        assert!(raw.interpolate(scope).unwrap().is_wholly_known());
                    }
                });
            }
        });
        start.elapsed().as_secs_f64() * 1e3
    };
    let teams: [&[_]; 3] = [&[&first], &[&first, &first], &[&first, &second]];
    let rounds: Vec<_> = (0..THREAD_ROUNDS).map(|_| teams.map(milliseconds_with)).collect();
    let [one, shared, apart] = [0, 1, 2].map(|team| median(rounds.iter().map(|round| round[team])));
    row("Two threads, one `RawConfig`", "One thread", [shared, one], "ms");
    row("Two threads that share nothing", "One thread", [apart, one], "ms");
}

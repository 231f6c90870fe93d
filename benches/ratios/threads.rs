//! Two threads that interpolate, against one.

use std::time::Instant;

use hil_eval::{RawConfig, Scope};

use crate::support::tree;
use crate::table::{median, row};

const ROUNDS: usize = 301;

/// Two processors may be halves of one core, so two threads that share nothing show what there is to get.
pub fn compare() {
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
    let rounds: Vec<_> = (0..ROUNDS).map(|_| teams.map(milliseconds_with)).collect();
    let [one, shared, apart] = [0, 1, 2].map(|team| median(rounds.iter().map(|round| round[team])));
    row("Two threads, one `RawConfig`", "One thread", [shared, one], "ms");
    row("Two threads that share nothing", "One thread", [apart, one], "ms");
}

//! Runs whole processes in a temporary folder, and measures them.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::TempDir;
use wait4::Wait4;

use crate::table::median;

pub const MEBIBYTE: f64 = 1048576.0;

/// Times are in milliseconds.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cpu: f64,
    pub wall: f64,
    pub mebibytes: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Call<'a> {
    pub words: &'a [&'a str],
    /// The file that the output must match.
    pub expected: &'a str,
    pub stdin: Option<&'a str>,
    /// The whole environment, in place of this program's.
    pub environment: Option<&'a [(String, String)]>,
}

impl<'a> Call<'a> {
    pub fn new(words: &'a [&'a str], expected: &'a str) -> Self {
        Self { words, expected, ..Self::default() }
    }
}

pub struct Runner {
    folder: TempDir,
    /// This program.
    pub helper: String,
}

impl Runner {
    pub fn new() -> Self {
        let helper = std::env::current_exe().unwrap().to_str().unwrap().into();
        Self { folder: tempfile::tempdir().unwrap(), helper }
    }

    /// The CPU time of each call, whose output must be the same in every round.
    pub fn cpu_times(&self, rounds: usize, calls: &[&[&str]]) -> Vec<f64> {
        let outputs = Vec::from_iter((0..calls.len()).map(|position| format!("want{position}")));
        calls.iter().zip(&outputs).for_each(|(words, output)| self.run(words, output));
        let calls = Vec::from_iter(
            calls.iter().zip(&outputs).map(|(words, output)| Call::new(words, output)),
        );
        self.costs(rounds, &calls).iter().map(|cost| cost.cpu).collect()
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn run(&self, words: &[&str], output: &str) {
        self.measure(&Call { words, ..Call::default() }, output);
    }

    pub fn assert_same(&self, got: &str, expected: &str) {
        self.run(&[&self.helper, "same", got, expected], "log");
    }

    /// The median cost of each call, once its output has been checked. A machine's speed drifts,
    /// and with few rounds the least cost would go to the luckiest call.
    pub fn costs(&self, rounds: usize, calls: &[Call<'_>]) -> Vec<Cost> {
        let mut samples = vec![Vec::new(); calls.len()];
        for round in 0..rounds {
            for (call, samples) in calls.iter().zip(&mut samples) {
                samples.push(self.measure(call, "got"));
                if round == 0 {
                    self.assert_same("got", call.expected);
                }
            }
        }
        let typical = |costs: &Vec<Cost>| Cost {
            cpu: median(costs.iter().map(|cost| cost.cpu)),
            wall: median(costs.iter().map(|cost| cost.wall)),
            mebibytes: median(costs.iter().map(|cost| cost.mebibytes)),
        };
        samples.iter().map(typical).collect()
    }

    fn measure(&self, call: &Call<'_>, output: &str) -> Cost {
        let mut command = command(call.words);
        if let Some(environment) = call.environment {
            command.env_clear().envs(environment.iter().cloned());
        }
        if let Some(file) = call.stdin {
            command.stdin(File::open(self.path(file)).unwrap());
        }
        command.current_dir(&self.folder).stdout(File::create(self.path(output)).unwrap());
        let start = Instant::now();
        let used = command.spawn().unwrap().wait4().unwrap();
        let wall = start.elapsed();
        assert!(used.status.success(), "{:?}", call.words);
        Cost {
            cpu: (used.rusage.utime + used.rusage.stime).as_secs_f64() * 1e3,
            wall: wall.as_secs_f64() * 1e3,
            mebibytes: used.rusage.maxrss as f64 / MEBIBYTE,
        }
    }
}

/// Tries a program that a machine may lack, and says so if it fails.
pub fn is_available(words: &[&str]) -> bool {
    let works = command(words).output().is_ok_and(|output| output.status.success());
    if !works {
        eprintln!("`{}` does not run here, so its rows are left out", words.join(" "));
    }
    works
}

fn command(words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdin(Stdio::null());
    command.env("CHECKPOINT_DISABLE", "1").env("TF_CLI_CONFIG_FILE", "/dev/null");
    // Cargo sets this, and each start would search its folders for the system's libraries.
    command.env_remove("LD_LIBRARY_PATH");
    command
}

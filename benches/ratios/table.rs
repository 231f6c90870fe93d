//! The rows of the table, and the averages in them.

pub fn header() {
    println!("| Work | Against | hil-eval | Theirs | Ratio |\n|---|---|--:|--:|--:|");
}

/// Theirs over ours: above 1, ours is better.
pub fn row(work: &str, against: &str, [ours, theirs]: [f64; 2], unit: &str) {
    print_row(work, against, [ours, theirs], unit, theirs / ours);
}

/// Ours over theirs, for a floor that we try to get near.
pub fn overhead_row(work: &str, against: &str, [ours, theirs]: [f64; 2], unit: &str) {
    print_row(&format!("{work} (lower is better)"), against, [ours, theirs], unit, ours / theirs);
}

fn print_row(work: &str, against: &str, [ours, theirs]: [f64; 2], unit: &str, ratio: f64) {
    println!("| {work} | {against} | {ours:.1} {unit} | {theirs:.1} {unit} | {ratio:.2}× |");
}

pub fn mean_row(work: &str, against: &str, ratios: &[f64]) {
    let count = ratios.len();
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / count as f64).exp();
    println!("| {work}, geometric mean of {count} | {against} | | | {mean:.2}× |");
}

pub fn median(samples: impl Iterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = samples.collect();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

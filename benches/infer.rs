//! How the cost of inference grows: ten times the resources may take 12 times as long.

use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use hil_eval::infer::{Inference, Reason};
use hil_eval::{Document, Format, Options};
use serde_json::json;

const SIZES: [usize; 2] = [5_000, 50_000];
const RATIO_MAX: f64 = 12.0;

/// A chain of ids, a network that all echo, and a zone that all share. Out of sorted order.
fn resources(count: usize) -> Document {
    let servers = (1..count).map(|number| {
        json!({
            "type": "server",
            "name": format!("s{number}"),
            "id": format!("i-{number:08x}"),
            "inputs": {"after": format!("i-{:08x}", number - 1), "network": "i-00000000", "zone": "eu", "cores": 2},
            "outputs": {"arn": format!("arn:server/s{number}"), "network": "i-00000000", "zone": "eu"},
        })
    });
    let network = json!({"type": "network", "name": "main", "id": "i-00000000"});
    let text = json!({"resources": Vec::from_iter(servers.chain([network]))}).to_string();
    Document::parse(&text, Format::Json).unwrap()
}

fn infer(resources: &Document) -> Inference {
    Inference::new(resources, &Options::new()).unwrap()
}

fn check(inference: &Inference, count: usize) {
    assert_eq!(inference.references().len(), 2 * (count - 1));
    assert_eq!(inference.skipped().len(), count - 1);
    assert!(inference.skipped().iter().all(|skipped| skipped.reason == Reason::Ambiguous));
    let after = inference.config().get(&"server.s7.after".parse().unwrap());
    assert_eq!(after, Some("$<server.s6.id>".into()));
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(4))
        .configure_from_args();
    let mut group = criterion.benchmark_group("infer");
    group.sampling_mode(SamplingMode::Flat);
    let medians = SIZES.map(|count| {
        let resources = resources(count);
        check(&infer(&resources), count);
        // Criterion does not hand back its estimate, so the same runs are recorded here too.
        let mut runs = Vec::new();
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function(BenchmarkId::from_parameter(count), |bencher| {
            bencher.iter(|| {
                let start = Instant::now();
                drop(std::hint::black_box(infer(&resources)));
                runs.push(start.elapsed());
            })
        });
        runs.sort_unstable();
        runs.get(runs.len() / 2).copied()
    });
    group.finish();
    criterion.final_summary();
    if let ([Some(small), Some(large)], [few, many]) = (medians, SIZES) {
        let ratio = large.div_duration_f64(small);
        println!(
            "{many} resources take {ratio:.1} times as long as {few} (medians {large:.1?} and {small:.1?}; at most {RATIO_MAX} wanted)"
        );
    }
}

//! Parsing, evaluating and whole-tree interpolation, beside the peers.

mod support;

use std::time::Duration;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use hil_eval::{RawConfig, Scope};
use support::{hcl_peer, tree, workloads};

const TREE_RESOURCES: usize = 1000;

fn expressions(criterion: &mut Criterion) {
    for contest in workloads::five().into_iter().chain(workloads::everyday()) {
        for contender in &contest.contenders {
            for (phase, work) in [("parse", &contender.parse), ("evaluate", &contender.evaluate)] {
                let name = format!("{phase}/{}/{}", contest.name, contender.engine);
                criterion.bench_function(&name, |bencher| bencher.iter(work));
            }
        }
    }
}

fn whole_tree(criterion: &mut Criterion) {
    let (config, variables) = (tree::config(TREE_RESOURCES), tree::variables());
    let (scope, context) =
        (Scope::from_serialize(&variables).unwrap(), hcl_peer::context(&variables));
    let raw = RawConfig::new(&config).unwrap();
    let mut theirs = config.clone();
    hcl_peer::render(&mut theirs, &context);
    assert_eq!(serde_json::json!(raw.interpolate(&scope).unwrap().config()), theirs);

    criterion.bench_function("tree/interpolate/hil-eval", |bencher| {
        bencher.iter(|| raw.interpolate(&scope).unwrap())
    });
    criterion.bench_function("tree/parse and interpolate/hil-eval", |bencher| {
        bencher.iter(|| RawConfig::new(&config).unwrap().interpolate(&scope).unwrap());
    });
    criterion.bench_function("tree/parse and interpolate/hcl-rs", |bencher| {
        bencher.iter_batched_ref(
            || config.clone(),
            |config| hcl_peer::render(config, &context),
            BatchSize::LargeInput,
        );
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1)).sample_size(20);
    targets = expressions, whole_tree
}
criterion_main!(benches);

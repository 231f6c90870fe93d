//! How the time of a plan grows from 10,000 to 100,000 objects.

use std::cmp::Ordering;
use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use hil_eval::plan::{Identity, Plan, Planner};
use hil_eval::{Document, Value};

const SIZES: [usize; 2] = [10_000, 100_000];
/// Where there are few differences, one object in this many has changed.
const SPACING: usize = 1000;
/// Shares no factor with the sizes, so stepping by it visits every object in a scattered order.
const STRIDE: usize = 7919;

struct Case {
    name: &'static str,
    planner: Planner,
    /// The id and the version of the object at a position of the new side, given the size.
    new_object: fn(usize, usize) -> (usize, usize),
    edits: fn(usize) -> usize,
}

fn scattered_with_few_changes(position: usize, size: usize) -> (usize, usize) {
    let id = position * STRIDE % size;
    (id, usize::from(id.is_multiple_of(SPACING)))
}

fn cases() -> hil_eval::Result<[Case; 4]> {
    Ok([
        Case {
            name: "set",
            planner: Planner::new().set("items".parse()?, Identity::Whole),
            new_object: scattered_with_few_changes,
            edits: |size| 2 * size / SPACING,
        },
        Case {
            name: "set with keys",
            planner: Planner::new().set("items".parse()?, Identity::keys(["name".parse()?])),
            new_object: scattered_with_few_changes,
            edits: |size| size / SPACING,
        },
        Case {
            name: "list with few differences",
            planner: Planner::new(),
            // Each run of objects loses its first and gains one in its middle.
            new_object: |position, size| match (position % SPACING).cmp(&(SPACING / 2)) {
                Ordering::Less => (position + 1, 0),
                Ordering::Equal => (size + position, 0),
                Ordering::Greater => (position, 0),
            },
            edits: |size| 2 * size / SPACING,
        },
        Case {
            name: "list with only differences",
            planner: Planner::new(),
            new_object: |position, _| (position, 1),
            edits: |size| size,
        },
    ])
}

fn document(objects: impl Iterator<Item = (usize, usize)>) -> Document {
    let items = objects.map(|(id, version)| {
        Value::object([
            ("name", Value::from(format!("server-{id}"))),
            ("port", Value::from(id % 1024)),
            ("version", Value::from(version)),
        ])
    });
    Value::object([("items", Value::tuple(items))]).into()
}

/// Benchmarks one size, and gives the median time of a plan.
fn measure(criterion: &mut Criterion, case: &Case, size: usize) -> Option<Duration> {
    let earlier = document((0..size).map(|id| (id, 0)));
    let new = document((0..size).map(|position| (case.new_object)(position, size)));
    let plan = || -> Plan { case.planner.plan(Some(&earlier), &new).expect("the input is sound") };
    assert_eq!(plan().edits().len(), (case.edits)(size), "{}", case.name);

    let mut times = Vec::new();
    let mut group = criterion.benchmark_group(case.name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(size as u64));
    group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
        bencher.iter(|| {
            let start = Instant::now();
            drop(black_box(plan()));
            times.push(start.elapsed());
        });
    });
    group.finish();
    times.sort_unstable();
    times.get(times.len() / 2).copied()
}

fn main() -> hil_eval::Result<()> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_millis(1500))
        .nresamples(10_000)
        .configure_from_args();
    let times =
        cases()?.map(|case| (case.name, SIZES.map(|size| measure(&mut criterion, &case, size))));
    criterion.final_summary();
    for (name, times) in times {
        if let [Some(small), Some(large)] = times {
            let ratio = large.div_duration_f64(small);
            println!("{name:<28}{small:>10.2?}{large:>10.2?}   ratio {ratio:.1}");
        }
    }
    Ok(())
}

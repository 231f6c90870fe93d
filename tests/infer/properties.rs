//! What must hold for any resources, tried on generated ones.

use hil_eval::infer::{Inference, Reason};
use hil_eval::{Delimiters, Document, Format, Options, RawConfig, Scope};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::model::{Data, World, leads_back, world};

fn config() -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(96, |text| text.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

fn document(json: &str) -> Document {
    Document::parse(json, Format::Json).unwrap()
}

fn text(document: &Document) -> String {
    document.to_text(Format::Json).unwrap()
}

fn infer(world: &World, options: &Options) -> Inference {
    Inference::new(&document(&world.json()), options).unwrap()
}

fn outputs_of(world: &World) -> Scope {
    let mut scope = Scope::new();
    for resource in &world.resources {
        let outputs = document(&Data::Map(resource.outputs.clone()).json());
        scope.insert_at(&resource.address(), outputs).unwrap();
        scope.insert_at(&resource.address().join("id"), &resource.id).unwrap();
    }
    scope
}

#[test]
fn the_generated_resources_reach_every_outcome() {
    let mut runner = TestRunner::new(config());
    let worlds = (0..48).map(|_| world().new_tree(&mut runner).unwrap().current());
    let inferences: Vec<_> = worlds.map(|world| infer(&world, &Options::new())).collect();
    let references = || inferences.iter().flat_map(Inference::references);
    let skipped = || inferences.iter().flat_map(Inference::skipped);
    assert!(references().any(|found| found.to.len() > 3));
    assert!(references().any(|found| found.to.ends_with(&["arn".into()])));
    assert!(skipped().any(|it| it.reason == Reason::Cycle));
    assert!(skipped().any(|it| it.candidates.len() == 10));
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_config_renders_back_to_the_inputs(
        world in world(),
        delimiters in select(vec![Delimiters::Both, Delimiters::Angle, Delimiters::Brace]),
    ) {
        let options = Options::new().delimiters(delimiters);
        let inference = infer(&world, &options);
        let written = document(&text(inference.config()));
        let raw = RawConfig::from_documents([written], &options).unwrap();
        let own_scope = Scope::from_serialize(inference.outputs().unwrap()).unwrap();
        for scope in [outputs_of(&world), own_scope] {
            let rendered = raw.interpolate(&scope).unwrap();
            prop_assert_eq!(text(rendered.config()), text(&document(&world.inputs_json())));
        }
    }

    #[test]
    fn the_references_make_no_cycle(world in world()) {
        let inference = infer(&world, &Options::new());
        let edges: Vec<_> = inference.references().iter().map(|it| (&it.at, &it.to)).collect();
        for (at, to) in &edges {
            prop_assert!(!leads_back(&edges, at, to), "{at} -> {to} is on a cycle");
        }
    }

    #[test]
    fn the_order_of_the_resources_does_not_matter(
        (world, resources) in world()
            .prop_flat_map(|world| (Just(world.clone()), Just(world.resources).prop_shuffle())),
    ) {
        let report = |world| text(&infer(world, &Options::new()).report().unwrap());
        let shuffled = World { resources, ..world.clone() };
        prop_assert_eq!(report(&world), report(&shuffled));
    }

    #[test]
    fn the_report_is_what_the_rules_give(world in world()) {
        let report = text(&infer(&world, &Options::new()).report().unwrap());
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        let (references, skipped) = world.expected();
        prop_assert_eq!(&report["references"], &json!(references));
        prop_assert_eq!(&report["skipped"], &json!(skipped));
    }
}

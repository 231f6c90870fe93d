//! What holds of every plan.

use std::collections::{BTreeMap, BTreeSet};

use hil_eval::plan::{Action, Identity, Masked, Planner};
use hil_eval::{Document, Format, Value};
use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::apply::{apply, unordered};
use crate::{keys, path, plan, tree};

/// Few different scalars and keys, so that two values have much in common.
fn scalar() -> impl Strategy<Value = Value> + Clone {
    prop_oneof![
        Just(Value::NULL),
        (0..3).prop_map(Value::from),
        prop_oneof![Just("a"), Just("b\nc"), Just("0")].prop_map(Value::from),
    ]
}

fn nested(
    leaf: impl Strategy<Value = Value> + 'static,
    marks: f64,
) -> impl Strategy<Value = Value> {
    let containers = leaf.prop_recursive(3, 30, 5, move |inner| {
        let inner = (inner, prop::bool::weighted(marks))
            .prop_map(|(value, is_marked)| if is_marked { value.sensitive() } else { value });
        let key = prop_oneof![Just("x"), Just("y"), Just("z z")];
        prop_oneof![
            vec(inner.clone(), 0..6).prop_map(Value::tuple),
            btree_map(key, inner, 0..4).prop_map(Value::object),
        ]
    });
    vec(containers, 0..6).prop_map(Value::tuple)
}

fn partly_known(marks: f64) -> impl Strategy<Value = Value> {
    nested(prop_oneof![6 => scalar(), 1 => Just(Value::unknown())], marks)
}

/// Servers by their ids, each with a size and a set of ports.
type Servers = BTreeMap<u32, (u32, BTreeSet<u32>)>;

fn servers() -> impl Strategy<Value = Servers> {
    btree_map(0..12u32, (0..2u32, btree_set(0..3u32, 0..4)), 0..10)
}

/// The items in an order that `seed` picks.
fn shuffled(items: impl IntoIterator<Item = Value>, seed: u32) -> Value {
    let mut items: Vec<(u32, Value)> = (1..).zip(items).collect();
    items.sort_by_key(|(at, _)| at.wrapping_mul(seed).rotate_left(13).wrapping_mul(0x9E37_79B9));
    Value::tuple(items.into_iter().map(|(_, item)| item))
}

fn written(servers: &Servers, seed: u32) -> Value {
    let server = |(id, (size, ports)): (&u32, &(u32, BTreeSet<u32>))| {
        let ports = shuffled(ports.iter().copied().map(Value::from), seed ^ id);
        Value::object([("id", Value::from(*id)), ("size", Value::from(*size)), ("ports", ports)])
    };
    shuffled(servers.iter().map(server), seed)
}

fn nested_sets(identity: Identity) -> Planner {
    Planner::new().set(path("v"), identity).set(path("v[*].ports"), Identity::Whole)
}

fn longest_common_length(a: &[u32], b: &[u32]) -> usize {
    let mut row = vec![0; b.len() + 1];
    for x in a {
        let above = row.clone();
        for (j, y) in b.iter().enumerate() {
            row[j + 1] = if x == y { above[j] + 1 } else { row[j].max(above[j + 1]) };
        }
    }
    row[b.len()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_edits_lead_to_the_new_value(before in nested(scalar(), 0.0), after in partly_known(0.0)) {
        let plan = plan(&Planner::new(), &before, &after);
        prop_assert_eq!(apply(&tree(&before), plan.edits()), tree(&after));
        let change = plan.output_changes().remove(0);
        prop_assert_eq!((change.before, change.after), (Some(before), Some(after)));
    }

    #[test]
    fn marks_change_no_data(before in nested(scalar(), 0.0), after in partly_known(0.2)) {
        let plan = plan(&Planner::new(), &before, &after);
        prop_assert_eq!(plan.has_changes(), before != after);
        let change = plan.output_changes().remove(0);
        prop_assert_eq!(change.before, Some(before));
        prop_assert_eq!(change.after.as_ref().map(Masked::of), Some(Masked::of(&after)));
    }

    #[test]
    fn the_edits_of_sets_lead_to_the_new_set(before in servers(), after in servers(), seed: u32) {
        let (before, after) = (written(&before, seed), written(&after, !seed));
        for identity in [Identity::Whole, keys(&["id"]), keys(&["size", "id"])] {
            let plan = plan(&nested_sets(identity), &before, &after);
            let applied = apply(&tree(&before), plan.edits());
            prop_assert_eq!(unordered(&applied), unordered(&tree(&after)));
        }
    }

    #[test]
    fn shuffling_a_set_changes_no_output(before in servers(), after in servers(), seeds: [u32; 2]) {
        let planners = [
            nested_sets(Identity::Whole),
            nested_sets(keys(&["id"])),
            nested_sets(keys(&["id"])).sensitive(path("v[*].id")),
            nested_sets(Identity::Whole).ignore(path("v[*].id")),
        ];
        for planner in planners {
            let [first, second] = [[0, 0], seeds].map(|seeds| {
                let plan = plan(&planner, &written(&before, seeds[0]), &written(&after, seeds[1]));
                (plan.to_text(false).unwrap(), plan.to_json().unwrap())
            });
            prop_assert_eq!(first, second);
        }
    }

    #[test]
    fn a_set_by_type_is_planned_like_a_named_one(before in servers(), after in servers(), seed: u32) {
        let typed = after.iter().map(|(id, (size, ports))| {
            let ports = Value::set(ports.iter().copied()).unwrap();
            Value::object([("id", Value::from(*id)), ("size", Value::from(*size)), ("ports", ports)])
        });
        prop_assume!(!after.is_empty());
        let before = written(&before, seed);
        let by_type = plan(&Planner::new(), &before, &Value::set(typed).unwrap());
        let named = plan(&nested_sets(Identity::Whole), &before, &written(&after, seed));
        prop_assert_eq!(by_type.to_json().unwrap(), named.to_json().unwrap());
    }

    #[test]
    fn one_element_of_a_set_is_one_edit(mut servers in servers(), id in 0..12u32, seed: u32) {
        servers.remove(&id);
        let without = written(&servers, seed);
        let [small, large] = [1, 2].map(|size| {
            servers.insert(id, (size, BTreeSet::new()));
            written(&servers, seed.wrapping_add(size))
        });
        let actions = |identity, before, after| -> Vec<Action> {
            plan(&nested_sets(identity), before, after).edits().iter().map(|e| e.action).collect()
        };
        for identity in [Identity::Whole, keys(&["id"])] {
            prop_assert_eq!(actions(identity.clone(), &without, &small), [Action::Add]);
            prop_assert_eq!(actions(identity, &small, &without), [Action::Remove]);
        }
        prop_assert_eq!(actions(keys(&["id"]), &small, &large), [Action::Update]);
    }

    #[test]
    fn one_element_of_a_list_is_one_edit(mut items in vec(0..3u32, 0..30), at: prop::sample::Index) {
        let (at, without) = (at.index(items.len() + 1), Value::tuple(items.clone()));
        items.insert(at, 1);
        let with = Value::tuple(items.clone());
        items[at] = 2;
        let changed = Value::tuple(items);
        for (before, after) in [(&without, &with), (&with, &without), (&with, &changed)] {
            prop_assert_eq!(plan(&Planner::new(), before, after).edits().len(), 1);
        }
    }

    #[test]
    fn lists_take_no_more_edits_than_a_shortest_script(a in vec(0..5u32, 0..40), b in vec(0..5u32, 0..40)) {
        let plan = plan(&Planner::new(), &Value::tuple(a.clone()), &Value::tuple(b.clone()));
        prop_assert!(plan.edits().len() <= a.len() + b.len() - 2 * longest_common_length(&a, &b));
    }

    #[test]
    fn the_masks_round_trip_through_json(value in partly_known(0.2)) {
        let through_json = |part: &Value| {
            let text = Document::from(part.clone()).to_text(Format::Json).unwrap();
            Document::parse(&text, Format::Json).unwrap().to_value()
        };
        let masked = Masked::of(&value);
        let [data, unknown, sensitive] =
            [&masked.data, &masked.unknown, &masked.sensitive].map(through_json);
        let back = Masked { data, unknown, sensitive }.to_value().unwrap();
        prop_assert_eq!(&back, &value);
        prop_assert_eq!(Masked::of(&back), masked);
    }
}

//! Raw configs through the library: variables, scopes, unknown keys, merging and storage.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hil_eval::{
    Delimiters, Document, ErrorKind, Expression, Format, Function, Interpolated, Options, Path,
    PathStep, RawConfig, Reader, Scope, UNKNOWN_SENTINEL, Value, VariableKind,
};
use serde_json::json;

type Json = serde_json::Value;

fn raw(tree: Json) -> RawConfig {
    RawConfig::new(tree).unwrap()
}

fn scope(entries: Json) -> Scope {
    Scope::from_serialize(entries).unwrap()
}

fn done(tree: Json, entries: Json) -> Interpolated {
    raw(tree).interpolate(&scope(entries)).unwrap()
}

fn rendered(tree: Json, entries: Json) -> Json {
    json!(done(tree, entries).config())
}

fn path(text: &str) -> Path {
    text.parse().unwrap()
}

fn layers(texts: &[&str], options: &Options) -> RawConfig {
    let read = |(index, text)| Reader::new().text(&format!("layer{index}.json"), text).unwrap();
    RawConfig::from_documents(texts.iter().copied().enumerate().flat_map(read), options).unwrap()
}

mod variables {
    use super::*;

    #[test]
    fn each_has_its_kind_and_parts() {
        let expected = [
            ("aws_instance.db.0.tags.Name", VariableKind::Resource, Some("db"), Some("tags.Name")),
            ("count.index", VariableKind::Count, Some("index"), None),
            ("data.ami.ecs.id", VariableKind::Data, Some("ecs"), Some("id")),
            ("each.value.x", VariableKind::Each, Some("value"), Some("x")),
            ("env.HOME", VariableKind::Env, Some("HOME"), None),
            ("lb.address", VariableKind::Simple, Some("lb"), Some("address")),
            ("local.x", VariableKind::Local, Some("x"), None),
            ("module.net.cidr", VariableKind::Module, Some("net"), Some("cidr")),
            ("path.module", VariableKind::Path, Some("module"), None),
            ("self.name", VariableKind::SelfRef, Some("name"), None),
            ("var.m", VariableKind::Var, Some("m"), None),
        ];
        let variables =
            raw(json!(expected.map(|(key, ..)| format!("${{{key}[0].rest}}")))).variables();
        assert_eq!(variables.len(), expected.len());
        for (variable, (key, kind, name, field)) in variables.iter().zip(expected) {
            assert_eq!((variable.full_key(), variable.kind(), variable.name()), (key, kind, name));
            assert_eq!(variable.field(), field.map(path));
        }
        assert_eq!(variables[0].resource_type(), Some("aws_instance"));
        assert_eq!(variables[0].instance(), Some(&PathStep::Index(0)));
    }

    #[test]
    fn each_comes_once_with_its_uses_and_no_loop_variable() {
        let config = layers(
            &[r#"{"a": "$<x>-${x}",
 "b": ["${[for x, y in x : [x, y, z]]}"]}"#],
            &Options::new(),
        );
        let variables = config.variables();
        assert_eq!(
            variables.iter().map(|variable| variable.full_key()).collect::<Vec<_>>(),
            ["x", "z"]
        );
        assert_eq!(variables[0].used_by(), [&path("a"), &path("b[0]")]);
        let places: Vec<_> =
            variables[0].uses().iter().map(|used| used.location().unwrap().to_string()).collect();
        assert_eq!(places, ["layer0.json:1:10", "layer0.json:1:15", "layer0.json:2:24"]);
        assert_eq!(variables[0].uses()[1].span().range(), 7..8);
    }

    #[test]
    fn they_tell_which_ones_the_document_answers() {
        let config = raw(
            json!({"db": {"host": "h"}, "port": "${port}", "url": "${db.host}${db.user}${self.db}"}),
        );
        let answered: Vec<_> = config
            .variables()
            .iter()
            .map(|v| (v.full_key().to_owned(), v.is_in_document()))
            .collect();
        assert_eq!(
            json!(answered),
            json!([["db.host", true], ["db.user", false], ["port", false], ["self.db", true]])
        );
    }

    #[test]
    fn interpolations_give_the_syntax_trees() {
        let config = raw(json!({"plain": "text", "sum": "${1 + 2}"}));
        let parsed: Vec<_> = config.interpolations().collect();
        assert_eq!((parsed.len(), parsed[0].key, parsed[0].text), (1, &path("sum"), "${1 + 2}"));
        assert_eq!(parsed[0].ast, Expression::parse("1+2").unwrap().ast());
    }

    #[test]
    fn every_full_key_resolves_as_a_scope_key() {
        let references = [
            "a",
            "var.b",
            "var.c.d.e",
            "aws_instance.web.*.id",
            "aws_instance.web.0.id",
            "aws_instance.db.1.id",
            "x.y.0.id",
            "x.z.0.1",
            "w.*",
            "größe.a-b",
            "self.id",
            "env.HOME",
            "spaced . out",
            "n.007",
            "m.0.*.id",
            "if.in",
        ];
        let config = raw(json!(references.map(|reference| format!("${{{reference}[0]}}"))));
        let mut scope = Scope::new();
        for variable in config.variables() {
            scope.insert(variable.full_key(), [variable.full_key()]).unwrap();
        }
        let expected = references.map(|reference| reference.replace(' ', "").replace("007", "7"));
        assert_eq!(json!(config.interpolate(&scope).unwrap().config()), json!(expected));
    }
}

mod scopes {
    use super::*;

    #[test]
    fn flat_and_nested_give_the_same() {
        let tree =
            json!(["${var.a.b}", "${var.a}", "${var[\"a\"].c[0]}", "${[for k, v in var : k]}"]);
        let flat = rendered(tree.clone(), json!({"var.a.b": 1, "var.a.c": [2], "var.z": 3}));
        assert_eq!(flat, rendered(tree, json!({"var": {"a": {"b": 1, "c": [2]}, "z": 3}})));
        assert_eq!(flat, json!([1, {"b": 1, "c": [2]}, 2, ["a", "z"]]));
    }

    #[test]
    fn overlapping_inserts_merge_and_the_later_wins() {
        let mut scope = scope(
            json!({"a": {"x": 1, "y": {"p": 1}, "list": [{"id": 1}, {"id": 2}]}, "b.0.id": "old"}),
        );
        scope.insert("a.y.q", 2).unwrap();
        scope.insert("a", json!({"x": 9})).unwrap();
        scope.insert("a.list.1.id", 7).unwrap();
        scope.insert("b", json!([{"id": "new"}])).unwrap();
        let result = raw(json!(["${a}", "${b.0.id}"])).interpolate(&scope).unwrap();
        assert_eq!(
            json!(result.config()),
            json!([{"x": 9, "y": {"p": 1, "q": 2}, "list": [{"id": 1}, {"id": 7}]}, "new"])
        );
    }

    #[test]
    fn a_key_with_a_splat_or_number_answers_only_what_begins_with_it() {
        let entries = json!({"web.*.net": [{"ip": 1}, {"ip": 2}], "db.0.id": "d"});
        assert_eq!(
            rendered(json!(["${web.*.net.ip[1]}", "${db[0].id}"]), entries.clone()),
            json!([2, "d"])
        );
        for reference in ["${web}", "${web.0.net}", "${db}", "${db.1.id}"] {
            assert!(
                raw(json!([reference])).interpolate(&scope(entries.clone())).is_err(),
                "{reference}"
            );
        }
    }

    #[test]
    fn a_value_inserted_under_an_unknown_is_known() {
        let mut scope = scope(json!({"lb": UNKNOWN_SENTINEL}));
        scope.insert("lb.tls.port", 443).unwrap();
        let result = raw(json!({"a": "${lb.tls.port}", "b": "${lb.tls.cert}", "c": "${lb.dns}"}))
            .interpolate(&scope)
            .unwrap();
        assert_eq!(json!(result.config()), json!({"a": 443}));
    }

    #[test]
    fn a_value_inside_a_host_struct_arrives_whole() {
        #[derive(serde::Serialize)]
        struct Host {
            zones: Value,
            token: Value,
        }
        let mut scope = Scope::new();
        scope
            .insert(
                "h",
                Host {
                    zones: Value::set(["b", "a"]).unwrap(),
                    token: Value::from("t").sensitive(),
                },
            )
            .unwrap();
        let evaluate = |text| Expression::parse(text).unwrap().evaluate(&scope).unwrap();
        assert_eq!(evaluate(r#"h.zones == toset(["a", "b"])"#), true.into());
        assert!(evaluate("h.token").is_sensitive());
    }

    #[test]
    fn a_missing_variable_is_an_error() {
        let error = raw(json!({"a": "${var.x}"})).interpolate(&Scope::new()).unwrap_err();
        assert_eq!(*error.kind(), ErrorKind::Undefined("var.x".into()));
    }
}

mod unknowns {
    use super::*;

    #[test]
    fn the_nearest_entry_goes_and_the_exact_paths_stay() {
        let tree = json!({"list": [[1, "${u}"], {"inner": "${u}"}], "rows": [{"id": "${u}", "n": 1}], "${u}": 1, "ok": "${{a = u, b = 2}}"});
        let result = done(tree, json!({"u": UNKNOWN_SENTINEL}));
        assert_eq!(json!(result.config()), json!({"rows": [{"n": 1}], "ok": {"b": 2}}));
        assert_eq!(result.unknown_keys(), [r#"["${u}"]"#, "list", "ok.a", "rows[0].id"]);
        assert_eq!(
            result.unknown_paths(),
            [r#"["${u}"]"#, "list[0][1]", "list[1].inner", "ok.a", "rows[0].id"]
        );
        assert_eq!(result.tree().get(&path("list[0][0]")), Some(1.into()));
        assert_eq!(result.require_known().unwrap_err().diagnostics().len(), 4);
    }

    #[test]
    fn one_with_no_entry_around_it_cannot_be_written() {
        let result = done(json!([1, "${u}"]), json!({"u": UNKNOWN_SENTINEL}));
        assert_eq!(*result.config().to_text(Format::Json).unwrap_err().kind(), ErrorKind::Unknown);
    }

    #[test]
    fn interpolating_twice_gives_independent_results() {
        let config = raw(json!({"a": "${x}"}));
        let first = config.interpolate(&scope(json!({"x": UNKNOWN_SENTINEL}))).unwrap();
        let second = config.interpolate(&scope(json!({"x": 2}))).unwrap();
        assert_eq!((json!(first.config()), first.unknown_keys().len()), (json!({}), 1));
        assert_eq!((json!(second.config()), second.unknown_keys().len()), (json!({"a": 2}), 0));
        assert_eq!(json!(config.document()), json!({"a": "${x}"}));
    }

    #[test]
    fn threads_share_one_config() {
        let config = raw(json!({"double": "${n * 2}"}));
        std::thread::scope(|threads| {
            for n in 0..4 {
                let config = &config;
                threads.spawn(move || {
                    assert_eq!(
                        json!(config.interpolate(&scope(json!({"n": n}))).unwrap().config()),
                        json!({"double": n * 2})
                    )
                });
            }
        });
    }

    #[test]
    fn the_value_is_interpolated_if_known_and_else_raw() {
        let config = raw(json!({"count": "${n}"})).with_key("count");
        assert_eq!((config.key(), config.value()), (Some("count"), Some("${n}".into())));
        assert_eq!(config.interpolate(&scope(json!({"n": 3}))).unwrap().value(), Some(3.into()));
        assert_eq!(
            config.interpolate(&scope(json!({"n": UNKNOWN_SENTINEL}))).unwrap().value(),
            Some("${n}".into())
        );
    }
}

mod merging {
    use super::*;

    #[test]
    fn an_overridden_key_takes_the_others_state() {
        let known = done(json!({"a": {"x": 1}, "only": 1}), json!({}));
        let unknown =
            done(json!({"a": {"y": "${u}"}, "late": "${u}"}), json!({"u": UNKNOWN_SENTINEL}));
        let merged = unknown.merge(&known).unwrap();
        assert_eq!(json!(merged.config()), json!({"a": {"x": 1}, "only": 1}));
        assert_eq!(merged.unknown_keys(), ["late"]);
        let merged = known.merge(&unknown).unwrap();
        assert_eq!(json!(merged.config()), json!({"a": {}, "only": 1}));
        assert_eq!(merged.unknown_keys(), ["a.y", "late"]);
        assert!(known.is_wholly_known() && unknown.unknown_keys().len() == 2);
    }

    #[test]
    fn raw_keys_keep_their_own_delimiters_marks_and_positions() {
        let angle = Options::new().delimiters(Delimiters::Angle).sensitive(path("pw"));
        let lower = layers(&[r#"{"sh": "${HOME}", "pw": "x", "gone": "$<nope>"}"#], &angle);
        let upper = layers(&[r#"{"gone": "${pw}", "bad": "${late}"}"#], &Options::new());
        let merged = lower.merge(&upper).unwrap();
        let error = merged.interpolate(&Scope::new()).unwrap_err();
        assert_eq!(
            error.diagnostics()[0].to_string(),
            "layer0.json:1:29: bad: `late` is not defined"
        );
        let result = merged.interpolate(&scope(json!({"late": 1}))).unwrap();
        assert_eq!(
            json!(result.config()),
            json!({"sh": "${HOME}", "pw": "x", "gone": "x", "bad": 1})
        );
        assert!(result.config().get(&path("gone")).unwrap().is_sensitive());
        assert!(raw(json!([1])).merge(&upper).is_err());
    }

    #[test]
    fn a_key_sees_each_layer_below_it_in_turn() {
        let config = layers(
            &[
                r#"{"h": "a", "t": {"x": 1, "y": "${t.x}"}}"#,
                r#"{"h": "b${h}"}"#,
                r#"{"h": "c${self.h}", "t": "${merge(t, {x = 2})}", "u": "${h}"}"#,
            ],
            &Options::new(),
        );
        let result = config.interpolate(&Scope::new()).unwrap();
        assert_eq!(json!(result.config()), json!({"h": "cba", "t": {"x": 2, "y": 1}, "u": "cba"}));
    }
}

mod within_a_document {
    use super::*;

    #[test]
    fn both_maps_are_read_and_the_scope_changes_no_literal() {
        let tree = json!({"m": {"a": 1, "n": {"x": 1}}, "all": "${m}", "tags": "${tags}"});
        let expected = json!({"m": {"a": 1, "n": {"x": 1}}, "all": {"a": 2, "n": {"x": 1, "y": 2}}, "tags": {"t": 1}});
        assert_eq!(rendered(tree, json!({"m.a": 2, "m.n.y": 2, "tags.t": 1})), expected);
    }

    #[test]
    fn each_value_is_computed_once() {
        let calls = Arc::new(AtomicUsize::new(0));
        let counter = calls.clone();
        let mut scope = Scope::new();
        scope.register(Function::new("next", move |_| {
            Ok(counter.fetch_add(1, Ordering::Relaxed).into())
        }));
        let config = raw(
            json!({"a": "${next()}-${b}-${c.x}", "b": "${next()}-${c.x}", "c": {"x": "${next()}"}}),
        );
        assert_eq!(
            config.interpolate(&scope).unwrap().config().get(&path("a")),
            Some("2-1-0-0".into())
        );
        assert_eq!(calls.load(Ordering::Relaxed), 3);
    }

    #[test]
    fn only_values_really_read_make_a_cycle() {
        let computed_index = json!({"m": {"a": "${m[k]}", "b": "${m.c}", "c": 1}, "k": "b"});
        assert_eq!(rendered(computed_index, json!({}))["m"], json!({"a": 1, "b": 1, "c": 1}));
        for (first, second) in [("a", "b"), ("b", "a")] {
            let untaken = json!({first: format!("${{true ? 1 : {second}}}"), second: format!("${{{first} + 1}}")});
            assert_eq!(rendered(untaken, json!({})), json!({first: 1, second: 2}));
        }
    }

    #[test]
    fn a_cycle_is_one_error_that_try_does_not_catch() {
        let error =
            raw(json!({"a": "${try(b, 1)}", "b": "${c.x}", "c": {"x": "${a}"}, "d": "${a}"}))
                .interpolate(&Scope::new())
                .unwrap_err();
        assert_eq!((error.diagnostics().len(), error.kind()), (1, &ErrorKind::Cycle));
        assert!(
            ["a reads b", "b reads c.x", "c.x reads a"]
                .iter()
                .all(|step| error.to_string().contains(step)),
            "{error}"
        );
    }

    #[test]
    fn an_expression_computes_only_what_it_reads() {
        let config = raw(json!({"bad": "${1 + true}", "good": "${2}", "${\"k\"}": 3}));
        let evaluate = |text| config.evaluate(&Expression::parse(text).unwrap(), &Scope::new());
        assert_eq!(evaluate("good + k").unwrap(), 5.into());
        assert_eq!(evaluate("try(bad, 0)").unwrap(), 0.into());
        assert_eq!(evaluate("bad").unwrap_err().diagnostics()[0].key(), Some(&path("bad")));
    }

    #[test]
    fn a_mark_waits_for_a_computed_key() {
        let options = Options::new().sensitive(path("token")).sensitive(path("var.pw"));
        let config = layers(&[r#"{"z": 1, "b": "${z}", "${k}": 2, "${k}2": 3}"#], &options);
        let result = config.interpolate(&scope(json!({"k": "token"}))).unwrap();
        let is_marked = |key| result.config().get(&path(key)).unwrap().is_sensitive();
        assert_eq!(["b", "token", "token2"].map(is_marked), [false, true, false]);
        assert!(result.config().to_text(Format::Json).unwrap().starts_with("{\n  \"z\""));
    }

    #[test]
    fn marks_reach_into_computed_values() {
        let options = Options::new().sensitive(path("db.pw")).set(path("groups[*].ids"));
        let tree = json!({"db": "${{pw = \"x\", port = 1}}", "groups": [{"ids": [2, "${db.port}", 2]}], "url": "u:${db.pw}"});
        let config = RawConfig::with_options(tree, &options).unwrap();
        let result = config.interpolate(&Scope::new()).unwrap();
        assert_eq!(result.config().get(&path("groups[0].ids")), Some(Value::set([1, 2]).unwrap()));
        assert!(result.config().get(&path("url")).unwrap().is_sensitive());
        assert!(
            config.matches(&path("db.pw"), &Scope::new())
                && !config.matches(&path("db.pwd"), &Scope::new())
        );
    }
}

mod storage {
    use super::*;

    /// Written by the first release. It must open in every later one.
    const VERSION_1: &str = include_str!("cases/raw_config_v1.json");

    fn sample() -> RawConfig {
        let lower = r#"{"z": 1.10, "big": 123456789012345678901234567890123456789012.5, "host": "db", "pw": "x", "ids": [2, 1, 2], "n": [null, true]}"#;
        let upper = r#"{"host": "ro.$<host>", "sh": "${HOME}", "$<var.k>": "$<var.m>"}"#;
        let options =
            Options::new().delimiters(Delimiters::Angle).sensitive(path("pw")).set(path("ids"));
        layers(&[lower, upper], &options).with_key("host")
    }

    fn assert_is_sample(config: &RawConfig) {
        let result = config.interpolate(&scope(json!({"var.k": "k", "var.m": 1}))).unwrap();
        let text: String =
            result.config().to_text(Format::Json).unwrap().split_whitespace().collect();
        let expected = r#"{"z":1.10,"big":123456789012345678901234567890123456789012.5,"host":"ro.db","pw":"x","ids":[1,2],"n":[null,true],"sh":"${HOME}","k":1}"#;
        assert_eq!((text.as_str(), result.value()), (expected, Some("ro.db".into())));
        assert!(result.config().get(&path("pw")).unwrap().is_sensitive());
    }

    #[test]
    fn version_2_opens() {
        let stored: RawConfig =
            serde_json::from_str(include_str!("cases/raw_config_v2.json")).unwrap();
        let text =
            stored.interpolate(&Scope::new()).unwrap().config().to_text(Format::Json).unwrap();
        let expected = r#"{"rev":52e98341,"n":2.0,"w":{"a":1,"b":2},"m":{"k":2}}"#;
        assert_eq!(text.split_whitespace().collect::<String>(), expected);
    }

    #[test]
    fn it_survives_text_and_binary_formats() {
        assert_is_sample(
            &serde_json::from_str(&serde_json::to_string(&sample()).unwrap()).unwrap(),
        );
        assert_is_sample(&postcard::from_bytes(&postcard::to_stdvec(&sample()).unwrap()).unwrap());
    }

    #[test]
    fn version_1_opens() {
        assert_is_sample(&serde_json::from_str(VERSION_1).unwrap());
    }

    #[test]
    fn the_deepest_tree_survives_serde_jsons_depth_limit() {
        let deep = Document::parse(&("[".repeat(250) + &"]".repeat(250)), Format::Json).unwrap();
        let config = RawConfig::from_documents([deep.clone()], &Options::new()).unwrap();
        let reopened: RawConfig =
            serde_json::from_str(&serde_json::to_string(&config).unwrap()).unwrap();
        assert_eq!(reopened.document().to_value(), deep.to_value());
    }

    #[test]
    fn what_cannot_come_back_is_refused() {
        assert!(serde_json::to_string(&RawConfig::new([Value::unknown()]).unwrap()).is_err());
        let opens = |tree: Json, version: u32| {
            serde_json::from_value::<RawConfig>(
                json!({"version": version, "key": null, "tree": tree}),
            )
        };
        assert!(opens(json!(["null"]), 1).is_ok());
        assert!(opens(json!(["null"]), 4).unwrap_err().to_string().contains("version 4"));
        for damaged in [
            json!([]),
            json!(["null", "null"]),
            json!([{"list": u64::MAX}]),
            json!([{"map": 1}, "null", "null"]),
        ] {
            assert!(opens(damaged, 1).is_err());
        }
    }
}

#[test]
fn a_path_prints_as_the_reference_that_reads_it() {
    let spellings = [
        ("disks.0.id", "disks[0].id"),
        ("disks.*.id", "disks[*].id"),
        (r#"tags["a.b/c"]"#, r#"tags["a.b/c"]"#),
        ("tags.a/b", r#"tags["a/b"]"#),
    ];
    for (input, printed) in spellings {
        assert_eq!(path(input), printed);
        assert_eq!(path(printed), path(input));
    }
    for wrong in ["", "a.", "a..b", "a[", "a[x]", "a[0]b", ".a"] {
        assert!(wrong.parse::<Path>().is_err(), "{wrong}");
    }
}

#[test]
#[cfg(feature = "yaml")]
fn merged_layers_are_stored_with_their_meaning() {
    let layers = [
        "d: {a: 1, b: {x: 1}, c: 1}\nw: ${d}\nm:\n  <<: ${d}\n  b: {y: '${..a}'}\n",
        "w: {a: !reset null, b: !override {y: 2}}\nl: [1, '${omit()}']\n",
    ];
    let layers =
        layers.map(|text| hil_eval::Document::parse(text, hil_eval::Format::Yaml).unwrap());
    let raw = RawConfig::from_documents(layers, &hil_eval::Options::new()).unwrap();
    let opened: RawConfig = serde_json::from_value(json!(raw)).unwrap();
    let expected = json!({
        "d": {"a": 1, "b": {"x": 1}, "c": 1}, "w": {"b": {"y": 2}, "c": 1},
        "m": {"a": 1, "b": {"y": 1}, "c": 1}, "l": [1],
    });
    assert_eq!(json!(opened.interpolate(&Scope::new()).unwrap().config()), expected);
}

#[test]
fn a_config_and_its_result_survive_a_caught_panic() {
    let raw = RawConfig::new(json!({"n": "${1 + 1}"})).unwrap();
    let done = raw.interpolate(&Scope::new()).unwrap();
    let caught = std::panic::catch_unwind(|| {
        let again = raw.interpolate(&Scope::new()).unwrap();
        std::panic::resume_unwind(Box::new(json!([again.config(), done.config()])))
    });
    assert_eq!(caught.unwrap_err().downcast_ref(), Some(&json!([{"n": 2}, {"n": 2}])));
    assert_eq!(json!(raw.interpolate(&Scope::new()).unwrap().config()), json!({"n": 2}));
}

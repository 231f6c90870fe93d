//! Outcomes for each key, warnings, and the parts of the library that a project is built on.
#![cfg(feature = "yaml")]

use hil_eval::{
    Document, Expression, Format, Input, Loader, Options, Project, RawConfig, Scope, Severity,
    Value,
};
use serde_json::json;

fn layered(layers: &[&str]) -> RawConfig {
    let layers = layers.iter().map(|text| Document::parse(text, Format::Yaml).unwrap());
    RawConfig::from_documents(layers, &Options::new()).unwrap()
}

fn yaml(raw: &RawConfig) -> String {
    raw.interpolate(&Scope::new()).unwrap().config().to_text(Format::Yaml).unwrap()
}

#[test]
fn each_key_has_a_value_or_the_errors_that_it_came_of() {
    let text = "ok: ${1 + 1}\nbad: ${nope}\nafter: ${bad}/x\ntypo: ${1 +}\nlate: ${later}\n";
    let builder = Project::builder(Scope::new(), Options::new())
        .layer(Input::text("a.yaml", text))
        .unknown("later".parse().unwrap());
    assert_eq!(builder.open().unwrap_err().kind().code(), "syntax");

    let done = builder.keep_going().open().unwrap().interpolate().unwrap().remove(0);
    assert_eq!(json!(done.config()), json!({"ok": 2}));
    assert_eq!(done.failed_keys(), ["after", "bad", "typo"]);
    assert_eq!(done.unknown_paths(), ["late"]);
    assert_eq!(done.unknown_keys(), ["late"]);
    assert_eq!(done.errors().unwrap().diagnostics().len(), 2);
    assert!(done.deserialize::<Value>().is_err());

    let outcome = |key: &str| done.outcome(&key.parse().unwrap());
    let lines = |key| {
        let error = outcome(key).unwrap().unwrap_err();
        Vec::from_iter(error.diagnostics().iter().map(|it| it.location().unwrap().line()))
    };
    assert_eq!(outcome("ok").unwrap().unwrap(), 2.into());
    assert!(outcome("late").unwrap().unwrap().is_unknown());
    assert_eq!([lines("after"), lines("bad.inside"), lines("typo")], [[2], [2], [4]]);
    assert!(outcome("absent").is_none());
}

#[test]
fn a_loader_gives_its_warnings_and_its_files() {
    let loader = Loader::new()
        .text("a.yaml", "log: {level: info}\n")
        .optional_file("absent.yaml")
        .text("b.yaml", "log:\n");
    assert_eq!(Vec::from_iter(loader.files()), ["absent.yaml"]);
    let done = loader.interpolate().unwrap();
    let [warning] = done.warnings() else { panic!("{:?}", done.warnings()) };
    assert_eq!((warning.severity(), warning.kind().code()), (Severity::Warning, "blank-over-map"));
    assert_eq!(json!(warning)["range"]["file"], "b.yaml");
}

#[test]
fn the_librarys_messages_name_no_flag() {
    for text in ["${env.HOME}", "${var.x}", "${HOME}", "${PORT:-80}", "${range(1e12)}"] {
        let error = Loader::new().layer(json!({"k": text})).interpolate().unwrap_err();
        assert!(!error.to_string().contains("`--"), "{error}");
    }
}

#[test]
fn what_layers_and_tags_add_survives_being_stored() {
    let cases: [(&[&str], u32); 5] = [
        (&["mode: 0400\nflag: True\n80: '${mode}'\n", "mode: ${mode}\n"], 1),
        (&["a: {x: 1, y: {z: 2}}\nb: ${a}\n", "b: {y: {w: 3}}\n"], 2),
        (&["k: x\nm: {x: {a: 1}}\n", "m:\n  ${k}: {a: 2}\n", "m: {x: {b: 3}}\n"], 2),
        (&["n: !!float ${1 + 1}\n"], 2),
        (&["rev: 52e98341\nimage: app:${rev}\n"], 2),
    ];
    for (layers, version) in cases {
        let (raw, stored) = (layered(layers), json!(layered(layers)));
        assert_eq!(stored["version"], version, "{layers:?}");
        assert_eq!(yaml(&serde_json::from_value(stored).unwrap()), yaml(&raw));
        let again = RawConfig::from_documents([raw.document().clone()], &Options::new()).unwrap();
        assert_eq!(yaml(&again), yaml(&raw));
    }
}

#[test]
fn a_host_sees_each_bool_as_a_bool() {
    let document = Document::parse("a: True\nb: [FALSE]\n", Format::Yaml).unwrap();
    let mut scope = Scope::new();
    scope.insert_all(&document).unwrap();
    let raw = layered(&["a: True\n"]);
    let a = Expression::parse("a").unwrap();
    let seen = [
        document.get(&"a".parse().unwrap()).unwrap(),
        scope.get(&"a".parse().unwrap()).unwrap(),
        a.evaluate(&scope).unwrap(),
        raw.evaluate(&a, &Scope::new()).unwrap(),
    ];
    assert!(seen.iter().all(|value| matches!(value, Value::Bool(true))));
}

#[test]
fn a_child_scope_and_its_parent_change_apart() {
    let wide: Vec<_> = (0..20).map(|n| (format!("k{n}"), Value::from(n))).collect();
    let mut parent = Scope::new();
    parent.insert("m", Value::object(wide)).unwrap();
    parent.insert("web.*.id", [1]).unwrap();
    parent.insert("m.k0", "first").unwrap();
    let mut child = parent.child();
    child.replace("m.k1", json!({"a": 1})).unwrap();
    child.replace("m.k1", json!({"b": 2})).unwrap();
    let removed = ["m.k2", "m.k2", "m.k3.deeper", "web"].map(|key| child.remove(key).unwrap());
    assert_eq!(removed, [true, false, false, true]);

    let code = "[m.k1, try(m.k2, 0), m.k3, m.k19, length(m), try(web.*.id, 0)]";
    let answer = |scope| json!(Expression::parse(code).unwrap().evaluate(scope).unwrap());
    assert_eq!(answer(&child), json!([{"b": 2}, 0, 3, 19, 19, 0]));
    assert_eq!(answer(&parent), json!([1, 2, 3, 19, 20, [1]]));
}

#[test]
fn a_redacted_result_can_be_logged() {
    let loader = Loader::new()
        .text("a.yaml", "db: {user: ada, pw: hunter2}\ndsn: ${db.pw}@${late}\nn: ${late}\n");
    let done = loader.value("late", Value::unknown()).sensitive("db.pw").interpolate().unwrap();
    assert_eq!(
        done.tree().redacted().to_text(Format::Yaml).unwrap(),
        "db:\n  user: ada\n  pw: (sensitive value)\ndsn: (sensitive value)\nn: (known after apply)\n"
    );
    let db = done.tree().at(&"db".parse().unwrap()).unwrap();
    assert!(db.contains_sensitive());
    assert_eq!(db.location(&"user".parse().unwrap()).unwrap().to_string(), "a.yaml:1:12");
}

#[cfg(feature = "terraform")]
#[test]
fn a_scope_holds_its_module_for_any_reader() {
    let module = hil_eval::terraform::Module::open("examples/terraform/shop").unwrap();
    let scope = module.scope_for(&layered(&["a: 1"]), &Scope::new()).unwrap();
    let block = Value::from("10.0.0.0/16");
    assert_eq!(scope.get(&"aws_vpc.main.cidr_block".parse().unwrap()), Some(block.clone()));
    assert_eq!(
        Expression::parse("aws_vpc.main.cidr_block").unwrap().evaluate(&scope).unwrap(),
        block
    );
}

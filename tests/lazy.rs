//! Lazy sources and impure functions have their effects once, and only where the result needs them.

use std::error::Error as _;
use std::sync::{Arc, Mutex};

use hil_eval::{
    Document, ErrorKind, Expression, Function, Loader, Options, Param, RawConfig, Scope, Value,
    staged,
};
use serde_json::{Value as Json, json};

/// What the source was asked, and the calls of `effect`, in order.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn add(&self, entry: impl ToString) {
        self.0.lock().unwrap().push(entry.to_string());
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

fn logged_scope() -> (Scope, Log) {
    let (mut scope, log) = (Scope::new(), Log::default());
    let (of_source, of_function) = (log.clone(), log.clone());
    scope.source("vault", move |path| {
        of_source.add(path);
        match path.to_string().as_str() {
            "vault.down" => Err("the store refused hunter2".into()),
            "vault.none" => Ok(None),
            "vault.yes" => Ok(Some(true.into())),
            "vault.pw" => Ok(Some(Value::from("hunter2").sensitive())),
            other => Ok(Some(other.into())),
        }
    });
    let effect = Function::new("effect", move |args| {
        of_function.add(format!("effect({})", args.value(0)));
        Ok(args.value(0).clone())
    });
    scope.register(effect.param(Param::any("value")).impure());
    (scope, log)
}

fn rendered(tree: Json, scope: &Scope) -> Json {
    json!(RawConfig::new(tree).unwrap().interpolate(scope).unwrap().config())
}

#[test]
fn a_source_is_asked_once_for_each_path_in_an_evaluation() {
    let (scope, log) = logged_scope();
    let tree = json!({
        "a": "${vault.db}",
        "b": "${[for n in [1, 2] : vault[\"db\"]][1]}",
        "c": "${try(vault.none, vault.none, self[lower(\"A\")])}",
    });
    for _ in 0..2 {
        let all = json!({"a": "vault.db", "b": "vault.db", "c": "vault.db"});
        assert_eq!(rendered(tree.clone(), &scope), all);
        assert_eq!(log.take(), ["vault.db", "vault.none"]);
    }
}

#[test]
fn a_source_is_asked_only_for_what_is_read() {
    let (mut scope, log) = logged_scope();
    scope.insert("vault.given", 1).unwrap();
    let layers = [
        json!({"replaced": "${vault.old}", "other": "${vault.other}", "map": {"k": "${vault.k}"}}),
        json!({"replaced": 1, "asked": "${[vault.given, length(map), try(2, other)]}"}),
    ];
    let layers = layers.map(|layer| Document::from_serialize(layer).unwrap());
    let raw = RawConfig::from_documents(layers, &Options::new()).unwrap();
    let value = raw.evaluate(&Expression::parse("asked").unwrap(), &scope).unwrap();
    assert_eq!(value, Value::tuple([1, 1, 2]));
    assert_eq!(log.take(), [""; 0]);
}

#[test]
fn what_is_not_taken_has_no_effect() {
    let (scope, log) = logged_scope();
    let cases: [(&str, Value, &[&str]); 10] = [
        ("true ? 1 : effect(2)", 1.into(), &[]),
        ("false ? vault.a : effect(2)", 2.into(), &["effect(2)"]),
        ("true ? 1 : try(vault.a, effect(2))", 1.into(), &[]),
        ("true || effect(true)", true.into(), &[]),
        ("effect(true) || true", true.into(), &[]),
        ("effect(1) > 0 && false", false.into(), &[]),
        ("effect(true) && false || vault.yes", true.into(), &["vault.yes"]),
        ("effect(false) && effect(true)", false.into(), &["effect(false)"]),
        ("effect(true) && vault.yes", true.into(), &["effect(true)", "vault.yes"]),
        ("[for n in [1, 2] : n > 1 ? effect(n) : 0][1]", 2.into(), &["effect(2)"]),
    ];
    for (text, value, effects) in cases {
        let expression = Expression::parse(text).unwrap();
        assert_eq!(expression.evaluate(&scope).unwrap(), value, "{text}");
        assert_eq!(log.take(), effects, "{text}");
        assert_eq!(rendered(json!({"k": format!("${{{text}}}")}), &scope), json!({"k": value}));
        assert_eq!(log.take(), effects, "{text} in a document");
    }
}

#[test]
fn a_key_with_an_effect_has_no_say_in_a_branch_that_is_not_taken() {
    let (scope, log) = logged_scope();
    let (picked, far) = (("picked", "${true ? 1 : near}"), ("far", "${effect(\"x\")}"));
    for entries in [[picked, ("near", "${far}"), far], [far, ("near", "${far}"), picked]] {
        let text: Vec<_> = entries.iter().map(|(key, code)| format!("{key:?}: {code:?}")).collect();
        let document = Document::parse(&format!("{{{}}}", text.join(",")), hil_eval::Format::Json);
        let raw = RawConfig::from_documents([document.unwrap()], &Options::new()).unwrap();
        assert_eq!(raw.evaluate(&Expression::parse("picked").unwrap(), &scope).unwrap(), 1.into());
        assert_eq!(log.take(), [""; 0]);
        let config = json!(raw.interpolate(&scope).unwrap().config());
        assert_eq!(config, json!({"picked": 1, "near": "x", "far": "x"}));
        assert_eq!(log.take(), ["effect(\"x\")"]);
    }
}

#[test]
fn a_key_that_has_to_wait_does_not_repeat_its_calls() {
    let (scope, log) = logged_scope();
    let tree = json!({"a": "${[effect(1), effect(1), b, effect(3), c]}", "b": "${effect(2)}", "c": "${effect(4)}"});
    assert_eq!(rendered(tree, &scope), json!({"a": [1, 1, 2, 3, 4], "b": 2, "c": 4}));
    assert_eq!(log.take(), [1, 1, 2, 3, 4].map(|n| format!("effect({n})")));
}

#[test]
fn a_sensitive_mark_calls_nothing_twice() {
    let (scope, log) = logged_scope();
    let loader = Loader::with_scope(scope).layer(json!({"db": "${effect({pw = vault.db})}"}));
    let done = loader.clone().sensitive("db.pw").interpolate().unwrap();
    assert!(done.config().get(&"db.pw".parse().unwrap()).unwrap().is_sensitive());
    assert_eq!(log.take().len(), 2);

    let error = loader.clone().sensitive("db.pwd").interpolate().unwrap_err();
    assert!(error.to_string().contains("`db.pwd` matches nothing"), "{error}");
    assert_eq!(log.take().len(), 2);
    assert!(loader.sensitive_if_present("db.pwd").interpolate().is_ok());
}

#[test]
fn a_mark_reaches_what_a_source_answers() {
    let (mut scope, _) = logged_scope();
    assert!(scope.mark_sensitive(&"vault.db".parse().unwrap()).unwrap());
    let value = Expression::parse("[vault.db, vault.host]").unwrap().evaluate(&scope).unwrap();
    assert_eq!(value.to_string(), "[\n  (sensitive value),\n  \"vault.host\",\n]");
}

#[test]
fn the_failure_of_a_source_passes_try_and_is_the_errors_source() {
    let (scope, _) = logged_scope();
    let raw = RawConfig::new(json!({"a": "${try(vault.down, 1)}"})).unwrap();
    let error = raw.interpolate(&scope).unwrap_err();
    assert_eq!(error.kind().code(), "source");
    assert_eq!(error.source().unwrap().to_string(), "the store refused hunter2");
    assert!(!error.to_string().contains("hunter2"));
    let missing = Expression::parse("vault.none").unwrap().evaluate(&scope).unwrap_err();
    assert!(matches!(missing.kind(), ErrorKind::Undefined(_)));
}

#[test]
fn staging_keeps_a_secret_of_a_source_as_a_reference() {
    let (mut scope, log) = logged_scope();
    scope.insert("late", Value::unknown()).unwrap();
    let raw = RawConfig::new(
        json!({"dsn": "${vault.host}:${vault.pw}", "n": "${true ? late : vault.a}"}),
    );
    let staged = staged::residual(&raw.unwrap(), &scope, &Options::new()).unwrap();
    assert_eq!(json!(staged), json!({"dsn": "vault.host:$<vault.pw>", "n": "$<late>"}));
    assert_eq!(log.take(), ["vault.host", "vault.pw"]);
}

#[test]
fn a_deferred_impure_function_is_what_its_result_waits_for() {
    let (mut scope, log) = logged_scope();
    scope.defer_impure_functions();
    let value = Expression::parse("upper(effect(1))").unwrap().evaluate(&scope).unwrap();
    assert_eq!(json!(staged::waits_for(&value, &scope).unwrap()), json!(["effect()"]));
    assert_eq!(log.take(), [""; 0]);
}

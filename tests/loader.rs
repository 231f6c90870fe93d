//! `Loader`, from files on disk to a struct.

use std::collections::BTreeMap;

use hil_eval::{Delimiters, ErrorKind, Limits, Loader, Scope, Value};
use serde::Deserialize;
use serde_json::json;

type Texts = BTreeMap<String, String>;

#[derive(Debug, PartialEq, Deserialize)]
struct Database {
    host: String,
    port: u16,
}

#[test]
fn layers_merge_in_order_and_files_are_read_at_each_load() {
    let folder = tempfile::tempdir().unwrap();
    let local = folder.path().join("local.json");
    let loader = Loader::new()
        .layer(json!({"host": "db.$<var.zone>", "port": 1}))
        .text("live.json", r#"{"host": "ro.$<host>"}"#)
        .optional_file(&local)
        .value("var.zone", "west");
    assert_eq!(loader.load::<Database>().unwrap(), Database { host: "ro.db.west".into(), port: 1 });
    std::fs::write(&local, r#"{"port": "2"}"#).unwrap();
    assert_eq!(loader.load::<Database>().unwrap().port, 2);
    std::fs::write(&local, "{\n  \"port\": \"two\"}").unwrap();
    let error = loader.load::<Database>().unwrap_err().to_string();
    assert!(error.contains("local.json:2:11: port: expected u16"), "{error}");
}

#[test]
fn every_faulty_layer_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let unreadable = folder.path().join("folder.json");
    std::fs::create_dir(&unreadable).unwrap();
    let loader = Loader::new()
        .value("a..b", 1)
        .file(folder.path().join("absent.json"))
        .optional_file(unreadable)
        .text("broken.json", "{");
    let error = loader.load::<Value>().unwrap_err();
    let kinds: Vec<_> = error.diagnostics().iter().map(|fault| fault.kind()).collect();
    use ErrorKind::{Format, Io, Path};
    assert!(matches!(kinds[..], [Path(_), Io(_), Io(_), Format(_)]), "{error}");
}

#[test]
fn the_environment_is_opt_in() {
    let loader = Loader::new().layer(json!({"name": "$<try(env.CARGO_PKG_NAME, 0)>"}));
    assert!(matches!(loader.load::<Texts>().unwrap_err().kind(), ErrorKind::NotAllowed(_)));
    assert_eq!(loader.allow_env().load::<Texts>().unwrap()["name"], "hil-eval");
}

#[test]
fn sensitive_paths_mark_layers_and_values_and_must_match() {
    let loader = Loader::new().layer(json!({"a": "x", "b": "$<var.b>"})).value("var.b", "y");
    let marked: BTreeMap<String, Value> =
        loader.clone().sensitive("a").sensitive("var.b").load().unwrap();
    assert!(marked["a"].is_sensitive() && marked["b"].is_sensitive());
    let error = loader.sensitive("var.c").load::<Texts>().unwrap_err();
    assert!(error.to_string().contains("`var.c` matches nothing"), "{error}");
}

#[test]
fn an_environment_variable_can_be_sensitive_whether_or_not_it_is_set() {
    let layer = json!({"name": "$<env.CARGO_PKG_NAME>", "path": "$<env.CARGO_MANIFEST_DIR>"});
    let loader = Loader::new().layer(layer).sensitive("env.CARGO_PKG_NAME").sensitive("env.UNSET");
    let loaded: BTreeMap<String, Value> = loader.allow_env().load().unwrap();
    assert!(loaded["name"].is_sensitive() && !loaded["path"].is_sensitive());
}

#[test]
fn a_broken_file_with_secrets_is_not_excerpted() {
    let loader = Loader::new().text("c.json", r#"{"token": "hunter2",,}"#).sensitive("token");
    let shown = format!("{loader:?} {}", loader.load::<Texts>().unwrap_err());
    assert!(shown.contains("c.json:1:") && !shown.contains("hunter2"), "{shown}");
}

#[test]
fn the_scope_and_the_delimiters_apply() {
    let (mut scope, mut limits) = (Scope::new(), Limits::default());
    limits.file_bytes = 40;
    scope.set_env([("USER", "ada")]).set_limits(limits);
    let loader = Loader::with_scope(scope).delimiters(Delimiters::Angle);
    let script = loader.clone().text("c.json", r#"{"run": "$<env.USER> ${HOME}"}"#);
    assert_eq!(script.load::<Texts>().unwrap()["run"], "ada ${HOME}");
    let large = loader.text("c.json", &" ".repeat(41)).load::<Texts>();
    assert!(matches!(large.unwrap_err().kind(), ErrorKind::Limit(_)));
}

#[test]
fn overrides_lie_over_literal_layers_and_errors_name_them() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct App {
        name: String,
        port: u16,
    }
    #[derive(Debug, serde::Deserialize)]
    struct Settings {
        note: String,
        apps: Vec<App>,
        debug: Option<bool>,
    }

    let mut scope = hil_eval::Scope::new();
    scope.set_env([("APP_APPS__0__PORT", "81"), ("APP_APPS__1__PORT", "82")]);
    let loader = Loader::with_scope(scope)
        .text("base.json", r#"{"apps": [{"name": "a", "port": 1}], "debug": true}"#)
        .literal("the arguments", serde_json::json!({"note": "${raw}", "apps": [{"name": "b"}]}))
        .merge_key("apps", ["name"])
        .env_prefix("APP_")
        .set("apps[1].port", 83)
        .unset("debug");
    let Settings { note, apps, debug } = loader.load().unwrap();
    assert_eq!((note.as_str(), debug), ("${raw}", None));
    assert_eq!(apps, [App { name: "a".into(), port: 81 }, App { name: "b".into(), port: 83 }]);

    let message = |loader: Loader| loader.load::<Settings>().unwrap_err().to_string();
    assert!(
        message(loader.clone().set("apps[0].port", "many"))
            .starts_with(r#"set("apps[0].port"): apps[0].port:"#)
    );
    assert!(
        message(loader.literal("a request", serde_json::json!({"note": [1]})))
            .starts_with("a request: note:")
    );
}

#[test]
fn a_dotenv_file_feeds_the_prefix_and_references() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("local");
    std::fs::write(&file, "HIL_TEST_A=1\nOTHER=$HIL_TEST_A$HIL_TEST_A\n").unwrap();
    let loader = Loader::new()
        .text("c.json", r#"{"a": "", "b": "${env.OTHER}"}"#)
        .env_file(&file)
        .env_prefix("HIL_TEST_");
    let loaded: Texts = loader.load().unwrap();
    assert_eq!((loaded["a"].as_str(), loaded["b"].as_str()), ("1", "11"));
    assert!(loader.files().eq([file.as_path()]));
}

//! What a file marks as secret stays marked, and out of paths and `Debug`.

use hil_eval::{Options, RawConfig, Scope};
use serde_json::{Value as Json, json};

use crate::{arrows, infer};

fn vault() -> Json {
    json!({"id": "v-1", "keys": {"hunter2": ["hunter3"]}, "list": ["open", "hunter4"]})
}

fn app() -> Json {
    json!({"id": "a-1", "env": {"hunter5": "v-1"}, "token": "hunter3"})
}

fn stored() -> Json {
    let name = |name| json!({"type": "get_attr", "value": name});
    let index = json!({"type": "index", "value": {"value": 1, "type": "number"}});
    json!({"version": 4, "resources": [
        {"type": "vault", "name": "v", "instances": [
            {"attributes": vault(), "sensitive_attributes": [[name("keys")], [name("list"), index]]}]},
        {"type": "app", "name": "a", "instances": [
            {"attributes": app(), "dependencies": ["vault.v"], "sensitive_attributes": [[name("env")]]}]},
    ]})
}

fn shown() -> Json {
    json!({"format_version": "1.0", "values": {"root_module": {"resources": [
        {"type": "vault", "name": "v", "values": vault(),
         "sensitive_values": {"keys": true, "list": [false, true]}},
        {"type": "app", "name": "a", "values": app(), "depends_on": ["vault.v"],
         "sensitive_values": {"env": true}},
    ]}}})
}

fn exported() -> Json {
    let secret = |value: &Json| {
        json!({"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
               "plaintext": value.to_string()})
    };
    let vault =
        json!({"keys": secret(&vault()["keys"]), "list": ["open", secret(&json!("hunter4"))]});
    json!({"version": 3, "deployment": {"resources": [
        {"urn": "urn:pulumi:s::p::vault::v", "id": "v-1", "inputs": {"list": vault["list"]}, "outputs": vault},
        {"urn": "urn:pulumi:s::p::app::a", "id": "a-1",
         "inputs": {"env": secret(&app()["env"]), "token": "hunter3"}},
    ]}})
}

#[test]
fn each_format_marks_its_secrets_and_hides_their_keys() {
    for file in [stored(), shown(), exported()] {
        let inference = infer(&file, &Options::new()).unwrap();
        assert_eq!(
            arrows(&inference),
            [
                "app.a.env[(sensitive value)] -> vault.v.id",
                "app.a.token -> vault.v.keys[(sensitive value)][0]",
            ]
        );
        let debug = format!("{inference:?}");
        assert!(debug.contains("open") && !debug.contains("hunter"), "{debug}");

        let scope = Scope::from_serialize(inference.outputs().unwrap().to_value()).unwrap();
        let raw = RawConfig::from_documents([inference.config().clone()], &Options::new()).unwrap();
        let rendered = raw.interpolate(&scope).unwrap();
        assert_eq!(json!(rendered.config())["app"]["a"]["token"], "hunter3");
        assert_eq!(json!(rendered.config())["vault"]["v"]["list"], vault()["list"]);
        assert!(!format!("{:?}", rendered.config()).contains("hunter"));
    }
}

#[test]
fn a_marked_path_that_cannot_be_followed_marks_what_it_stops_at() {
    let into_set =
        json!({"type": "index", "value": {"value": {"pw": "hunter2"}, "type": ["object", {}]}});
    let name = |name| json!({"type": "get_attr", "value": name});
    let state = json!({"version": 4, "resources": [{"type": "t", "name": "n", "instances": [{
        "attributes": {"set": [{"pw": "hunter2"}], "odd": {"value": {"pw": "hunter2"}}, "x": "open"},
        "sensitive_attributes": [[name("set"), into_set, name("pw")], [name("odd"), name("pw")], [name("gone")]],
    }]}]});
    let debug = format!("{:?}", infer(&state, &Options::new()).unwrap());
    assert!(debug.contains("open") && !debug.contains("hunter"), "{debug}");
}

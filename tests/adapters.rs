//! The adapters, against the real crates.

#![cfg(any(feature = "figment", feature = "config-rs"))]

use hil_eval::{ErrorKind, Loader, Options, Scope, Value};
use serde_json::json;

fn loader() -> Loader {
    Loader::new().text("c.json", r#"{"db": {"port": "$<var.port + 1>", "host": "h"}}"#)
}

fn scope() -> Scope {
    Scope::from_serialize(Value::object([("later", Value::unknown())])).unwrap()
}

#[cfg(feature = "figment")]
mod with_figment {
    use figment::providers::Serialized;
    use figment::{Figment, Provider};
    use hil_eval::adapters::interpolate_figment;

    use super::*;

    fn filled(figment: &Figment) -> hil_eval::Result<Figment> {
        interpolate_figment(figment, &scope(), &Options::new())
    }

    #[test]
    fn references_cross_providers_and_profiles() {
        let defaults = json!({"n": 1, "$<name>": ["$<n / 4>", null], "text": "$${n}"});
        let layers = Figment::from(Serialized::defaults(defaults))
            .merge(Serialized::from(json!({"n": 2}), "live"))
            .merge(Serialized::from(json!({"n": "$<broken>"}), "other"))
            .merge(Serialized::globals(json!({"name": "k"})))
            .select("live");
        let result = filled(&layers).unwrap();
        let wanted = json!({"n": 2, "k": [0.5, null], "text": "${n}", "name": "k"});
        assert_eq!(result.extract::<serde_json::Value>().unwrap(), wanted);
        assert_eq!(result.profile(), "live");
    }

    #[test]
    fn a_value_keeps_its_provider() {
        let provider = ("db.ports", "$<[70000]>");
        let result = filled(&Figment::from(provider).merge(("db.host", 'h'))).unwrap();
        let error = result.extract_inner::<Vec<u16>>("db.ports").unwrap_err();
        assert_eq!(error.metadata.unwrap().name, provider.metadata().name);
    }

    #[test]
    fn unknowns_and_faulty_providers_are_errors() {
        let error = filled(&Figment::from(("a.b", "$<later>"))).unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::Unknown);
        assert_eq!(error.diagnostics()[0].key().unwrap(), &"a.b");
        let error = filled(&Figment::from(Serialized::defaults(1))).unwrap_err();
        assert!(error.to_string().contains("expected map"), "{error}");
    }

    #[test]
    fn a_loader_is_a_provider() {
        let layers = Figment::from(loader().value("var.port", 80)).merge(("db.host", "other"));
        let db: serde_json::Value = layers.extract_inner("db").unwrap();
        assert_eq!(db, json!({"port": 81, "host": "other"}));
        let error = Figment::from(loader()).extract::<serde_json::Value>().unwrap_err();
        assert!(error.to_string().starts_with("c.json:1:20: db.port:"), "{error}");
    }
}

#[cfg(feature = "config-rs")]
mod with_config_rs {
    use config::{Config, Environment};
    use hil_eval::adapters::interpolate_config;

    use super::*;

    /// The defaults, under an environment that holds `variables`.
    fn filled(variables: &[(&str, &str)]) -> hil_eval::Result<Config> {
        let variables = variables.iter().map(|(name, text)| (name.to_string(), text.to_string()));
        let builder = Config::builder().set_default("db.Ports", vec!["$<n + 1>"]).unwrap();
        let environment = Environment::default().source(Some(variables.collect()));
        let layers = builder.add_source(environment).build().unwrap();
        interpolate_config(&layers, &scope(), &Options::new())
    }

    #[test]
    fn references_cross_sources() {
        let result = filled(&[("N", "1"), ("ALL", "${{a = [0.5, null, true]}}")]).unwrap();
        let wanted = json!({"n": "1", "db": {"Ports": [2]}, "all": {"a": [0.5, null, true]}});
        assert_eq!(result.try_deserialize::<serde_json::Value>().unwrap(), wanted);
    }

    #[test]
    fn a_value_keeps_its_origin() {
        let result = filled(&[("N", "1"), ("LIST", r#"$<["a"]>"#)]).unwrap();
        let error = result.get::<Vec<u8>>("list").unwrap_err();
        assert!(error.to_string().contains("in the environment"), "{error}");
    }

    #[test]
    fn an_unknown_is_an_error() {
        let error = filled(&[("N", "$<later>")]).unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::Unknown);
        assert_eq!(error.diagnostics()[0].key().unwrap(), &"db.Ports[0]");
    }

    #[test]
    fn a_loader_is_a_source() {
        let builder = Config::builder().set_default("db.user", "app").unwrap();
        let layers = builder.add_source(loader().value("var.port", 80)).build().unwrap();
        let db: serde_json::Value = layers.get("db").unwrap();
        assert_eq!(db, json!({"user": "app", "port": 81, "host": "h"}));
        let error = Config::builder().add_source(loader()).build().unwrap_err();
        assert!(error.to_string().starts_with("c.json:1:20: db.port:"), "{error}");
    }
}

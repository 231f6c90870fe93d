//! Reading documents and values into Rust types.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt::Debug;
use std::net::SocketAddr;

use hil_eval::{Document, Error, ErrorKind, Format, Interpolated, Loader, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::json;

/// `text` as the file `c.json`, where `u` is unknown and `secret` sensitive.
fn interpolated(text: &str) -> Interpolated {
    let loader = Loader::new().text("c.json", text).value("u", Value::unknown());
    loader.value("secret", Value::from("hunter2").sensitive()).interpolate().unwrap()
}

fn read<T: DeserializeOwned>(text: &str) -> T {
    interpolated(text).deserialize().unwrap()
}

fn failure<T: DeserializeOwned + Debug>(text: &str) -> Error {
    interpolated(text).deserialize::<T>().unwrap_err()
}

fn headline<T: DeserializeOwned + Debug>(text: &str) -> String {
    failure::<T>(text).diagnostics()[0].to_string()
}

#[track_caller]
fn assert_unknown<T: DeserializeOwned + Debug>(text: &str, key: &str) {
    let error = failure::<T>(text);
    assert_eq!(error.kind(), &ErrorKind::Unknown, "{error}");
    assert_eq!(error.diagnostics()[0].key().unwrap(), &key);
    assert!(error.diagnostics()[0].location().is_some());
}

#[derive(Debug, PartialEq, Deserialize)]
struct One<T> {
    x: T,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Flat<T> {
    #[serde(flatten)]
    inner: T,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Store {
    Memory,
    File(String),
    Range(u8, u8),
    Redis { port: u16 },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Tagged {
    Tcp {
        port: u16,
    },
    #[serde(other)]
    Other,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Port { port: u16 },
    Nothing {},
}

#[test]
fn scalars_convert_by_the_target_type() {
    assert_eq!(
        read::<(u16, i8, f64, bool)>(r#"["8080", "-1", "0.5", "true"]"#),
        (8080, -1, 0.5, true)
    );
    assert_eq!(
        read::<Vec<String>>(r#"[1.10, 1e3, true, "$<1 + 1>"]"#),
        ["1.10", "1e3", "true", "2"]
    );
    assert_eq!(read::<(u8, char, ())>("[2.0, 7, null]"), (2, '7', ()));
    assert_eq!(read::<BTreeMap<u16, bool>>(r#"{"404": false}"#), [(404, false)].into());
    assert_eq!(read::<u128>(&u128::MAX.to_string()), u128::MAX);
    assert_eq!(read::<(f32, f64)>(r#"[0.1, "$<1 / 3>"]"#), (0.1, 1.0 / 3.0));
    assert_eq!(read::<Vec<Option<u8>>>("[null, 1]"), [None, Some(1)]);
}

#[test]
fn strings_can_be_borrowed() {
    let document = Document::parse(r#"{"x": "text"}"#, Format::Json).unwrap();
    assert_eq!(document.deserialize::<One<&str>>().unwrap().x, "text");
}

#[test]
fn numbers_are_never_rounded_or_wrapped() {
    let errors = [
        failure::<u8>("256"),
        failure::<u64>("-1"),
        failure::<i64>("1.5"),
        failure::<u16>(r#""70000""#),
        failure::<f64>("9007199254740993"),
        failure::<f64>("1e400"),
        failure::<f32>("16777217"),
        failure::<f32>("1e39"),
        failure::<i128>(r#""$<1 / 0>""#),
        failure::<serde_json::Value>("0.12345678901234567890123"),
    ];
    for error in errors {
        assert!(error.to_string().contains("does not fit"), "{error}");
    }
}

#[test]
fn enums_take_every_form() {
    let stores = r#"["memory", {"file": 1}, {"range": [1, "2"]}, {"redis": {"port": "1"}}]"#;
    let wanted =
        [Store::Memory, Store::File("1".into()), Store::Range(1, 2), Store::Redis { port: 1 }];
    assert_eq!(read::<Vec<Store>>(stores), wanted);
    assert_eq!(read::<Tagged>(r#"{"port": "80", "kind": "tcp"}"#), Tagged::Tcp { port: 80 });
    assert_eq!(read::<Untagged>(r#"{"port": 80}"#), Untagged::Port { port: 80 });
    assert!(failure::<Store>(r#""memroy""#).to_string().contains("did you mean `memory`?"));
    assert!(headline::<Store>(r#""redis""#).ends_with("found a name alone"));
}

#[test]
fn failures_name_the_key_and_the_position() {
    let cases = [
        (
            headline::<One<Vec<u8>>>(r#"{"x": [1, "a"]}"#),
            r#"1:11: x[1]: expected u8, found a string: "a""#,
        ),
        (headline::<One<One<u8>>>(r#"{"x": {}}"#), "1:7: x: missing field `x`"),
        (headline::<One<One<u8>>>(r#"{"x": [1]}"#), "1:7: x: expected struct One, found a list"),
        (
            headline::<One<One<u8>>>(r#"{"x": "${{x = null}}"}"#),
            "1:7: x.x: expected u8, found null",
        ),
        (
            headline::<BTreeMap<u8, u8>>(r#"{"a": 1}"#),
            r#"1:2: a: expected u8, found a string: "a""#,
        ),
        (
            headline::<One<SocketAddr>>(r#"{"x": "a"}"#),
            "1:7: x: invalid value: invalid socket address syntax",
        ),
        (headline::<(u8,)>("[1, 2]"), "1:1: expected a list of length 1, found another length: 2"),
        (headline::<Store>(r#"{"redis": {}}"#), "1:11: redis: missing field `port`"),
        (
            headline::<Flat<One<u8>>>(r#"{"y": 300, "x": 300}"#),
            "1:17: x: expected u8, found a number that does not fit: 300",
        ),
        (
            headline::<Tagged>(r#"{"kind": "tcp", "port": "a"}"#),
            r#"1:25: port: expected u16, found a string: "a""#,
        ),
    ];
    for (actual, wanted) in cases {
        assert_eq!(actual, format!("c.json:{wanted}"));
    }
}

#[test]
fn flatten_converts_too() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Fields {
        any: serde_json::Value,
        count: u8,
        version: String,
        port: u16,
        pin: String,
        on: bool,
    }
    let text = r#"{"any": 1, "count": 1, "version": 1, "pin": "80", "port": "80", "on": "true"}"#;
    let (version, pin) = ("1".into(), "80".into());
    let wanted = Fields { any: json!(1), count: 1, version, port: 80, pin, on: true };
    assert_eq!(read::<Flat<Fields>>(text).inner, wanted);
    assert_eq!(read::<Flat<One<String>>>(r#"{"x": 1.10}"#).inner.x, "1.10");
}

#[test]
fn a_scalar_is_converted_rather_than_dropped() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Fields {
        count: u8,
        port: u16,
        pin: String,
        on: bool,
    }
    let text = r#"{"other": 1, "count": 1, "port": "80", "pin": 1, "on": "true"}"#;
    let wanted = Fields { count: 1, port: 80, pin: "1".into(), on: true };
    assert_eq!(read::<Flat<Option<Fields>>>(text).inner, Some(wanted));
    assert_eq!(read::<Untagged>(r#"{"port": "80"}"#), Untagged::Port { port: 80 });

    let text = r#"[{"x": "70000"}, {"x": "a"}, {}, {"x": "80"}, {"x": "81"}]"#;
    let ports = read::<Vec<Flat<Option<One<u16>>>>>(text).into_iter();
    let ports: Vec<_> = ports.map(|it| it.inner.map(|one| one.x)).collect();
    assert_eq!(ports, [None, None, None, Some(80), Some(81)]);
}

#[test]
fn a_scalar_that_a_later_variant_takes_is_not_converted() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(untagged)]
    enum Port<T> {
        Number { x: u16 },
        Other { x: T },
        Nothing {},
    }
    let text = r#"{"x": "80"}"#;
    assert_eq!(read::<Port<String>>(text), Port::Other { x: "80".into() });
    assert_eq!(read::<Port<Value>>(text), Port::Other { x: "80".into() });

    let many: BTreeMap<u32, _> = (0..1000).map(|key| (key, json!({"x": "80"}))).collect();
    let many = read::<BTreeMap<u32, Port<String>>>(&serde_json::to_string(&many).unwrap());
    assert!(many.values().all(|port| matches!(port, Port::Other { .. })));
}

#[test]
fn conversions_under_flatten_have_a_limit() {
    let text = serde_json::to_string(&vec![json!({"x": "1"}); 300]).unwrap();
    assert!(failure::<Vec<Flat<Option<One<u8>>>>>(&text).to_string().contains("limit"));
    assert!(failure::<Vec<Flat<One<u8>>>>(&text).to_string().contains("limit"));
}

#[test]
fn a_shared_value_converts_only_where_it_must() {
    #[derive(Debug, Deserialize)]
    struct Both {
        a: One<serde_json::Value>,
        b: One<u16>,
    }
    let both = read::<Flat<Both>>(r#"{"a": "${{x = \"80\"}}", "b": "$<a>"}"#).inner;
    assert_eq!((both.a.x, both.b.x), (json!("80"), 80));
}

#[test]
fn an_unknown_that_is_read_fails() {
    fn or_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
        Ok(u8::deserialize(deserializer).unwrap_or(0))
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Lenient(#[serde(deserialize_with = "or_zero")] u8);

    let text = r#"{"other": "$<u>", "x": "$<u>"}"#;
    assert_unknown::<One<Option<u8>>>(text, "x");
    assert_unknown::<One<Lenient>>(text, "x");
    assert_unknown::<One<Untagged>>(text, "x");
    assert_unknown::<One<serde_json::Value>>(text, "x");
    assert_unknown::<Flat<One<Option<String>>>>(text, "x");
    assert_unknown::<Flat<Option<One<u8>>>>(text, "x");
    assert_unknown::<Flat<One<Store>>>(text, "x");
    assert_unknown::<Flat<BTreeMap<String, serde_json::Value>>>(text, "other");
    assert_unknown::<Flat<One<CString>>>(r#"{"x": "$<u>"}"#, "x");
    assert_unknown::<Flat<Tagged>>(r#"{"kind": "$<u>"}"#, "kind");
    assert_unknown::<Untagged>(r#"{"port": "$<u>"}"#, "port");
    assert_unknown::<One<Vec<u8>>>(r#"{"x": "$<[1, u]>"}"#, "x[1]");
    assert_unknown::<One<u8>>(r#"{"x": 1, "$<u>": 2}"#, r#"["$<u>"]"#);
}

#[test]
fn an_unknown_that_is_not_read_is_fine() {
    let text = r#"{"x": 1, "port": 2, "kind": "tcp", "a": "$<u>", "b": {"$<u>": ["$<u>"]}}"#;
    assert_eq!(read::<One<u8>>(text).x, 1);
    assert_eq!(read::<Flat<One<u8>>>(text).inner.x, 1);
    assert_eq!(read::<Tagged>(text), Tagged::Tcp { port: 2 });
    assert_eq!(read::<Untagged>(text), Untagged::Port { port: 2 });
}

#[test]
fn no_message_shows_a_secret() {
    #[derive(Debug, Deserialize)]
    #[serde(try_from = "BTreeMap<String, String>")]
    struct Quoting;
    impl TryFrom<BTreeMap<String, String>> for Quoting {
        type Error = String;
        fn try_from(entries: BTreeMap<String, String>) -> Result<Self, String> {
            Err(format!("{entries:?}"))
        }
    }
    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Strict {}

    let derived = r#"{"x": "$<secret>"}"#;
    let marked = Loader::new().text("c.json", r#"{"p": "hunter2", "x": "a"}"#).sensitive("p");
    let errors = [
        failure::<One<u8>>(derived),
        failure::<One<Store>>(derived),
        failure::<Flat<One<u8>>>(derived),
        failure::<Quoting>(derived),
        failure::<Strict>(r#"{"$<secret>": 1}"#),
        failure::<One<u8>>(r#"{"p": "$<nonsensitive(sensitive(\"hunter2\"))>", "x": "a"}"#),
        marked.load::<One<u8>>().unwrap_err(),
    ];
    for error in errors {
        let shown = format!("{error} {error:?} {:?}", error.kind());
        assert!(shown.starts_with("c.json:1:") && !shown.contains("hunter2"), "{shown}");
    }
}

#[test]
fn a_failure_that_the_host_prints_is_whole_unless_it_is_secret() {
    fn complaint<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
        Ok(u8::deserialize(deserializer).unwrap_err().to_string())
    }
    #[derive(Deserialize)]
    struct Logged(#[serde(deserialize_with = "complaint")] String);

    let (plain, secret) = read::<(Logged, Logged)>(r#"["a", "$<secret>"]"#);
    assert_eq!(plain.0, r#"expected u8, found a string: "a""#);
    assert_eq!(secret.0, "expected u8, found a string");
}

#[cfg(all(feature = "yaml", feature = "toml"))]
#[test]
fn yaml_and_toml_scalars_keep_their_spelling() {
    let yaml = Document::parse("[0644, 0x1F, True, 2031-03-09]", Format::Yaml).unwrap();
    assert_eq!(yaml.deserialize::<Vec<String>>().unwrap(), ["0644", "0x1F", "True", "2031-03-09"]);
    let toml = Document::parse("x = [2031-03-09, 1.10]", Format::Toml).unwrap();
    assert_eq!(toml.deserialize::<One<Vec<String>>>().unwrap().x, ["2031-03-09", "1.10"]);
}

#[test]
fn a_value_field_keeps_what_serde_cannot_carry() {
    let text = r#"{"x": ["$<secret>", "$<u>", "$<toset([1])>", "$<1 / 3>"]}"#;
    let value = read::<One<Value>>(text).x;
    assert_eq!(Some(&value), interpolated(text).tree().to_value().get("x"));
    for value in [value, read::<Flat<One<Value>>>(text).inner.x] {
        let items = value.as_sequence().unwrap();
        assert!(items[0].is_sensitive() && items[1].is_unknown() && !items[2].is_sensitive());
    }
    let foreign: Value = serde_json::from_str(r#"{"a": [0.1, null, "b"]}"#).unwrap();
    assert_eq!(json!(foreign), json!({"a": [0.1, null, "b"]}));
}

#[test]
fn keys_that_convert_to_one_are_refused() {
    let text = r#"{"1": "a", "2": "b", "01": "c"}"#;
    assert_eq!(headline::<BTreeMap<u8, String>>(text), r#"c.json:1:22: ["01"]: duplicate key"#);
    let buffered = failure::<Flat<One<BTreeMap<u8, String>>>>(&format!(r#"{{"x": {text}}}"#));
    assert_eq!(buffered.kind(), &ErrorKind::DuplicateKey);
    assert_eq!(read::<BTreeMap<String, String>>(text).len(), 3);
    let flags = failure::<BTreeMap<bool, u8>>(r#"{"true": 1, "1": 2}"#);
    assert_eq!(flags.kind(), &ErrorKind::DuplicateKey);
    let nested: BTreeMap<u8, BTreeMap<u8, u8>> = read(r#"{"1": {"1": "1"}, "2": {"01": "1"}}"#);
    assert_eq!(json!(nested), json!({"1": {"1": 1}, "2": {"1": 1}}));
}

#[test]
fn the_deepest_value_fits_a_small_stack() {
    let nested = |inner: &str| format!("{}{inner}{}", r#"{"x": "#.repeat(248), "}".repeat(248));
    let text = nested(&format!(r#""$<{}1{}>""#, "[".repeat(248), "]".repeat(248)));
    let check = move || {
        let done = interpolated(&text);
        assert!(done.deserialize::<serde_json::Value>().unwrap().is_object());
        assert!(done.deserialize::<Flat<One<Value>>>().unwrap().inner.x.is_wholly_known());
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_failure_under_flatten_names_the_right_layer_or_none() {
    type Listener = One<Flat<One<SocketAddr>>>;
    fn place<T: DeserializeOwned + Debug>(layers: &[&str]) -> (Option<String>, String) {
        let named = ["base.json", "live.json"].into_iter().zip(layers);
        let loader = named.fold(Loader::new(), |loader, (name, text)| loader.text(name, text));
        let error = loader.load::<T>().unwrap_err();
        let diagnostic = &error.diagnostics()[0];
        (diagnostic.location().map(|at| at.file().into()), diagnostic.key().unwrap().to_string())
    }
    let at = |file: Option<&str>, key: &str| (file.map(String::from), key.to_owned());
    let (good, bad) = (r#"{"x": {"x": "127.0.0.1:80"}}"#, r#"{"x": {"x": "nowhere"}}"#);

    assert_eq!(place::<Listener>(&[good, bad]), at(None, "x"));
    assert_eq!(place::<Listener>(&[bad, r#"{"y": 1}"#]), at(Some("base.json"), "x"));
    assert_eq!(place::<Listener>(&[r#"{"y": 1}"#, bad]), at(Some("live.json"), "x"));
    let short = r#"{"x": {"x": [1]}}"#;
    assert_eq!(place::<One<Flat<One<(u8, u8)>>>>(&[good, short]), at(None, "x"));
    // Without a buffer, the place is exact.
    assert_eq!(place::<One<One<SocketAddr>>>(&[good, bad]), at(Some("live.json"), "x.x"));
    let lacking = [r#"{"x": {"a": 1}}"#, r#"{"x": {"b": 1}}"#];
    assert_eq!(place::<One<One<u8>>>(&lacking), at(Some("base.json"), "x"));
}

#[cfg(feature = "toml")]
#[test]
fn a_toml_date_loads_into_the_toml_crates_types() {
    use toml::value::{Date, Datetime, Time};

    #[derive(Debug, PartialEq, Deserialize)]
    struct Dates {
        all: Vec<Datetime>,
        day: Date,
        time: Option<Time>,
        copy: Date,
    }
    let text = "all = [2031-03-09T04:05:06.5+01:00, 2031-03-09 04:05:06, 2031-03-09, 04:05:06]
                day = 2031-03-09
                time = 04:05:06
                copy = ";
    let loaded: Dates = Loader::new().text("c.toml", &format!("{text}'$<day>'")).load().unwrap();
    assert_eq!(loaded, toml::from_str(&format!("{text}2031-03-09")).unwrap());

    assert!(headline::<One<Datetime>>(r#"{"x": "soon"}"#).starts_with("c.json:1:7: x: invalid"));
    assert!(!failure::<One<Datetime>>(r#"{"x": "$<secret>"}"#).to_string().contains("hunter2"));
    assert_unknown::<One<Datetime>>(r#"{"x": "$<u>"}"#, "x");
}

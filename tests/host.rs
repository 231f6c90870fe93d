//! What the host decides for functions: the clock, impure calls, folders and limits.
//! `tests/cases/commands/files.toml` has the paths and links.
#![cfg(feature = "functions")]

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use hil_eval::{ErrorKind, Expression, Limit, Limits, Result, Scope, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const KEY: &str = include_str!("../examples/files/sample-key.pem");
const MESSAGE: &str = include_str!("../examples/files/message.b64");

fn evaluate(code: &str, scope: &Scope) -> Result<Value> {
    Expression::parse(code)?.evaluate(scope)
}

fn text(code: &str, scope: &Scope) -> String {
    evaluate(code, scope).unwrap().as_str().unwrap().into()
}

fn scope_of<'a>(strings: impl IntoIterator<Item = (&'a str, &'a str)>) -> Scope {
    Scope::from_serialize(Value::object(strings)).unwrap()
}

/// The limit that stops `code`, even inside `can`.
fn limit_of(code: &str, scope: &Scope) -> Limit {
    let error = evaluate(&format!("can({code})"), scope).unwrap_err();
    assert!(error.to_string().contains("limit"), "{error}");
    let ErrorKind::Limit(limit) = error.kind() else { panic!("{error}") };
    *limit
}

fn pem(label: &str, bytes: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", STANDARD.encode(bytes))
}

#[test]
fn a_fixed_clock_answers_both_time_functions() {
    let mut scope = Scope::new();
    scope.fix_clock(UNIX_EPOCH + Duration::from_millis(951_827_696_999));
    assert_eq!(text("timestamp()", &scope), "2000-02-29T12:34:56Z");
    assert_eq!(text("plantimestamp()", &scope), "2000-02-29T12:34:56Z");

    scope.fix_clock(UNIX_EPOCH + Duration::from_secs(300_000_000_000));
    assert!(evaluate("timestamp()", &scope).unwrap_err().to_string().contains("out of range"));
}

#[test]
fn the_plans_time_stays_while_the_clock_runs() {
    let scope = Scope::new();
    let clone = scope.clone();
    let first = text("plantimestamp()", &scope);
    while text("timestamp()", &scope) == first {
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(text("plantimestamp()", &scope), first);
    assert_eq!(text("plantimestamp()", &clone), first);
}

#[test]
fn deferred_functions_are_unknown_strings() {
    let mut scope = Scope::new();
    scope.fix_clock(UNIX_EPOCH).defer_impure_functions();
    for call in ["timestamp()", "uuid()", r#"bcrypt("a")"#, r#"templatestring("$${uuid()}", {})"#] {
        let value = evaluate(call, &scope).unwrap();
        assert!(value.is_unknown() && value.ty() == hil_eval::Type::String, "{call}");
    }
    assert!(evaluate(r#"bcrypt(sensitive("a"))"#, &scope).unwrap().is_sensitive());
    assert_eq!(text("plantimestamp()", &scope), "1970-01-01T00:00:00Z");
}

#[test]
fn random_results_differ_and_are_valid() {
    let scope = Scope::new();
    let [first, second] = [(); 2].map(|()| text("uuid()", &scope));
    assert_ne!(first, second);
    assert_eq!(uuid::Uuid::parse_str(&first).unwrap().get_version_num(), 4);

    let [first, second] = [(); 2].map(|()| text(r#"bcrypt("pässword", 4)"#, &scope));
    assert_ne!(first, second);
    assert!(first.starts_with("$2a$04$") && bcrypt::verify("pässword", &first).unwrap());
}

#[test]
fn the_home_folder_comes_from_the_scopes_environment() {
    let mut scope = Scope::new();
    let refusal = evaluate(r#"pathexpand("~")"#, &scope).unwrap_err();
    assert!(matches!(refusal.kind(), ErrorKind::NotAllowed(_)));
    scope.set_env([("HOME", "/home/ada"), ("USERPROFILE", "/home/ada")]);
    assert_eq!(text(r#"pathexpand("~/.ssh")"#, &scope), "/home/ada/.ssh");
}

#[cfg(unix)]
#[test]
fn a_folder_that_is_swapped_for_a_link_stays_the_one_that_was_allowed() {
    let root = tempfile::tempdir().unwrap();
    let [allowed, moved, other] = ["allowed", "moved", "other"].map(|name| root.path().join(name));
    for (folder, content) in [(&allowed, "public"), (&other, "private")] {
        fs::create_dir(folder).unwrap();
        fs::write(folder.join("a"), content).unwrap();
    }
    let mut scope = scope_of([("folder", allowed.to_str().unwrap())]);
    scope.allow_read(&allowed).unwrap();
    fs::rename(&allowed, moved).unwrap();
    std::os::unix::fs::symlink(other, &allowed).unwrap();
    assert_eq!(text(r#"file("${folder}/a")"#, &scope), "public");
}

#[test]
fn expansion_meets_the_byte_limit() {
    let (long, wide) = ("<".repeat(200_000), "x".repeat(1000) + &"\n1".repeat(1000));
    let mut scope = scope_of([("long", &*long), ("wide", &*wide)]);
    scope.insert("packed", text("base64gzip(long)", &scope)).unwrap();
    let mut limits = Limits::default();
    (limits.bytes, limits.bytes_per_input_byte) = (100_000, 0);
    scope.set_limits(limits);
    for call in ["base64gunzip(packed)", "csvdecode(wide)", "jsonencode(long)", "urlencode(long)"] {
        assert_eq!(limit_of(call, &scope), Limit::Bytes(100_000), "{call}");
    }
}

#[test]
fn costly_cryptography_meets_the_step_limit_before_it_starts() {
    let field = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let private = [vec![0; 8], field(b"ssh-rsa"), field(&[0x7f; 8192]).repeat(6)].concat();
    let header = [b"openssh-key-v1\0".to_vec(), field(b"none").repeat(2), field(b"")].concat();
    let huge = [header, vec![0, 0, 0, 1], field(b""), field(&private)].concat();
    let scope = scope_of([("key", &*pem("OPENSSH PRIVATE KEY", &huge))]);
    for call in [r#"bcrypt("a", 31)"#, r#"rsadecrypt("AA==", key)"#] {
        assert!(matches!(limit_of(call, &scope), Limit::Steps(_)), "{call}");
    }
}

#[test]
fn templates_that_include_themselves_fit_a_small_stack() {
    let test = || {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("self.tftpl");
        let wrappers = [("", ""), ("upper(", ")"), ("try(", ")"), ("[for x in [1] : ", "]")];
        for (function, levels) in
            [("templatefile", 1), ("templatestring", 1), ("templatefile", 120)]
        {
            for (open, close) in wrappers {
                let call = format!("{function}(it, {{it = it}})");
                let template =
                    format!("${{{}{call}{}}}", open.repeat(levels), close.repeat(levels));
                fs::write(&path, &template).unwrap();
                let it =
                    if function == "templatefile" { path.to_str().unwrap() } else { &template };
                let mut scope = scope_of([("it", it)]);
                scope.allow_read(&folder).unwrap();
                assert_eq!(limit_of(&call, &scope), Limit::Nesting(250), "{template}");
            }
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn templates_that_multiply_meet_the_step_limit() {
    let again = "${templatestring(t, {t = t, n = n - one})}";
    let mut scope =
        scope_of([("t", &*format!("%{{ for one in n > 0 ? [1, 1] : [] }}{again}%{{ endfor }}"))]);
    let mut limits = Limits::default();
    limits.steps = 50_000;
    scope.set_limits(limits);
    assert_eq!(text("templatestring(t, {t = t, n = 3})", &scope), "");
    assert!(matches!(limit_of("templatestring(t, {t = t, n = 20})", &scope), Limit::Steps(_)));
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn decoding_undoes_encoding(original in "[^\u{fffd}]{0,300}") {
        let scope = scope_of([("s", &*original)]);
        for round_trip in [
            "base64decode(base64encode(s))",
            "base64gunzip(base64gzip(s))",
            "urldecode(urlencode(s))",
            "jsondecode(jsonencode(s))",
            r#"textdecodebase64(textencodebase64(s, "UTF-16"), "UTF-16")"#,
        ] {
            prop_assert_eq!(&text(round_trip, &scope), &original, "{}", round_trip);
        }
    }

    #[test]
    fn a_damaged_key_gives_an_error_or_the_right_text(at: prop::sample::Index, byte: u8) {
        let body: String = KEY.lines().filter(|line| !line.contains(' ')).collect();
        let mut der = STANDARD.decode(body).unwrap();
        *at.get_mut(&mut der) = byte;
        let scope = scope_of([("key", &*pem("RSA PRIVATE KEY", &der)), ("message", MESSAGE)]);
        prop_assert_eq!(text(r#"try(rsadecrypt(message, key), "Hello")"#, &scope), "Hello");
    }

    #[test]
    fn a_subnet_lies_in_its_prefix_and_holds_its_hosts(address: u128, length in 0..=120u32, number: u8) {
        let prefix = format!("{}/{length}", std::net::Ipv6Addr::from_bits(address | 1 << 127));
        let mut scope = scope_of([("p", &*prefix)]);
        scope.insert("s", text(&format!("cidrsubnet(p, 8, {number})"), &scope)).unwrap();
        let holds = "[cidrcontains(p, s), cidrcontains(s, cidrhost(s, -1)), cidrcontains(s, p)]";
        prop_assert_eq!(evaluate(holds, &scope).unwrap(), Value::tuple([true, true, false]));
    }
}

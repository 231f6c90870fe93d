//! The built-in functions: their reference page, their examples, their limits and their messages.
//!
//! `UPDATE_DOCS=1 cargo test --test functions` rewrites `docs/functions.md`.
#![cfg(feature = "functions")]

use std::fmt::Write;

use hil_eval::{ErrorKind, Expression, Function, Limit, Limits, Result, Scope, Value};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/functions.md");
const INTRODUCTION: &str = include_str!("support/functions_introduction.md");

/// A section of the page: its heading, the Cargo feature that it needs, and its functions.
const SECTIONS: [(&str, Option<&str>, &str); 19] = [
    (
        "Strings",
        None,
        "chomp endswith indent join lower replace split startswith strcontains strrev substr \
         title trim trimprefix trimspace trimsuffix upper",
    ),
    ("Formatting and templates", None, "format formatlist templatestring"),
    ("Patterns", Some("regex"), "regex regexall"),
    ("Numbers", None, "abs ceil floor log max min parseint pow signum sum"),
    (
        "Counting and choosing",
        None,
        "alltrue anytrue coalesce coalescelist contains element index length one",
    ),
    ("Lists", None, "chunklist compact concat distinct flatten matchkeys range reverse slice sort"),
    ("Maps", None, "deepmerge keys lookup merge transpose values zipmap"),
    ("Sets", None, "setintersection setproduct setsubtract setunion"),
    (
        "Types, errors and secrets",
        None,
        "can ephemeralasnull issensitive list map nonsensitive sensitive tobool tolist tomap \
         tonumber toset tostring try",
    ),
    ("JSON and paths", None, "basename dirname jsondecode jsonencode"),
    ("YAML", Some("yaml"), "yamldecode yamlencode"),
    (
        "Encodings",
        Some("encodings"),
        "base64decode base64encode base64gunzip base64gzip csvdecode textdecodebase64 \
         textencodebase64 urldecode urlencode",
    ),
    ("Hashes", Some("hashes"), "base64sha256 base64sha512 md5 sha1 sha256 sha512 uuid uuidv5"),
    ("Passwords and keys", Some("crypto"), "bcrypt rsadecrypt"),
    ("Time", Some("time"), "formatdate plantimestamp timeadd timecmp timestamp"),
    ("Networks", Some("networks"), "cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets"),
    ("The environment", None, "env shellvar"),
    ("Layers", None, "include omit required"),
    (
        "Files",
        Some("files"),
        "abspath file filebase64 filebase64sha256 filebase64sha512 fileexists filemd5 fileset \
         filesha1 filesha256 filesha512 pathexpand templatefile",
    ),
];

fn evaluate(text: &str, scope: &Scope) -> Result<Value> {
    Expression::parse(text)?.evaluate(scope)
}

fn row(function: &Function) -> String {
    let (call, result) = function.get_example().unwrap();
    let cells =
        [format!("`{function}`"), function.get_summary().into(), format!("`{call}` → `{result}`")];
    format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}

fn page(functions: &[&Function]) -> String {
    let anchor = |heading: &str| heading.to_lowercase().replace(',', "").replace(' ', "-");
    let links = SECTIONS.map(|(heading, ..)| format!("[{heading}](#{})", anchor(heading)));
    let mut page = INTRODUCTION.replace("CONTENTS", &links.join(" ·\n"));
    for (heading, feature, names) in SECTIONS {
        writeln!(page, "\n## {heading}\n").unwrap();
        if let Some(feature) = feature {
            writeln!(page, "Cargo feature: `{feature}`.\n").unwrap();
        }
        page.push_str("| Function | What it does | Example |\n|---|---|---|\n");
        for name in names.split(' ') {
            let function = functions.iter().find(|function| function.name() == name);
            writeln!(page, "{}", row(function.unwrap())).unwrap();
        }
    }
    page
}

#[test]
fn the_reference_page_is_up_to_date() {
    let scope = Scope::new();
    let functions = scope.functions();
    let mut listed: Vec<_> = SECTIONS.iter().flat_map(|(.., names)| names.split(' ')).collect();
    listed.sort_unstable();
    assert_eq!(listed, functions.iter().map(|function| function.name()).collect::<Vec<_>>());

    let page = page(&functions);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let is_fresh = std::fs::read_to_string(PAGE).unwrap().lines().eq(page.lines());
    assert!(is_fresh, "run `UPDATE_DOCS=1 cargo test --test functions`");
}

#[test]
fn every_example_gives_its_result() {
    let mut scope = Scope::new();
    scope.allow_read("examples").unwrap().set_env([("SET", "")]);
    for function in scope.functions() {
        let (call, result) = function.get_example().unwrap();
        assert!(call.contains(&format!("{}(", function.name())), "{call}");
        assert!(function.get_summary().ends_with('.'), "{function}");
        assert_eq!(evaluate(call, &scope).unwrap(), evaluate(result, &scope).unwrap(), "{call}");
    }
}

fn scope_with_unknown() -> Scope {
    let mut scope = Scope::new();
    scope.insert("u", Value::unknown()).unwrap();
    scope
}

/// The functions that OpenTofu lacks, and so has no recorded answers for.
#[test]
fn deepmerge_list_and_map() {
    let cases = [
        ("deepmerge()", "{}"),
        ("deepmerge(null, tomap({a = 1}), null)", "{a = 1}"),
        ("deepmerge({a = {x = [1]}, b = 1}, {a = {x = [2]}})", "{a = {x = [2]}, b = 1}"),
        ("deepmerge({a = {x = 1}}, {a = null})", "{a = null}"),
        ("deepmerge({a = {x = 1}}, {a = 0}, {a = {y = 2}}, {a = {z = 3}})", "{a = {y = 2, z = 3}}"),
        ("deepmerge({a = tomap({x = 1})}, {a = {y = true}})", "{a = {x = 1, y = true}}"),
        ("deepmerge({a = u, b = 1}, {a = {y = 2}})", "{a = u, b = 1}"),
        ("deepmerge({a = {x = 1}}, {a = u})", "{a = u}"),
        ("deepmerge({a = u}, {a = 1})", "{a = 1}"),
        ("deepmerge({a = tostring(u)}, {a = {y = 2}})", "{a = {y = 2}}"),
        ("deepmerge(u, {a = 1})", "u"),
        ("deepmerge({a = sensitive({x = 1})}, {a = {y = 2}})", "{a = sensitive(0)}"),
        ("deepmerge({a = {x = sensitive(1)}}, {a = {y = 2}})", "{a = {x = sensitive(1), y = 2}}"),
        ("deepmerge({a = 1}, sensitive({}))", "sensitive(0)"),
        ("list()", "tolist([])"),
        (r#"list(1, "a", u)"#, r#"tolist(["1", "a", u])"#),
        ("list(list(1), list(2, 3))", "tolist([[1], [2, 3]])"),
        ("list([1], u)", "u"),
        ("list(1, sensitive(2))", "tolist([1, sensitive(2)])"),
        ("map()", "tomap({})"),
        (r#"map(1, "x", "b", u)"#, r#"tomap({1 = "x", b = u})"#),
        ("map(u, 1)", "u"),
        (r#"map(sensitive("k"), 1)"#, "sensitive(0)"),
    ];
    let scope = scope_with_unknown();
    for (call, result) in cases {
        let [got, want] = [call, result].map(|text| evaluate(text, &scope).unwrap().to_string());
        assert_eq!(got, want, "{call}");
    }
}

#[test]
fn a_wrong_argument_is_named() {
    let cases = [
        ("deepmerge({}, [])", "deepmerge(), parameter `maps`: expected a map or an object"),
        (r#"map("a", 1, "b")"#, "the last key has no value"),
        (r#"map("a", 1, "a", 2)"#, "a key is repeated"),
        ("map(null, 1)", "a key cannot be null"),
        ("list(1, [2])", "must all convert to one type"),
        (r#"format("%d", "x")"#, "format(), parameter `values`: expected a number"),
        (r#"format("100% sure")"#, "parameter `format`: a verb has no value: % s"),
        (r#"regex("a(?=b)", "ab")"#, "parameter `pattern`: there is no lookahead"),
        (r#"replace("a", "/[a/", "")"#, "parameter `search`: a `[` is never closed"),
        ("slice([1], 0, 2)", "parameter `end`: it is beyond the end of the list"),
        ("range(1, 5, 0)", "parameter `step`"),
        ("pow(-1, 0.5)", "the result is not a real number"),
    ];
    for (call, expected) in cases {
        let message = evaluate(call, &Scope::new()).unwrap_err().to_string();
        assert!(message.contains(expected), "{call}: {message}");
    }
}

#[test]
fn a_failed_call_does_not_show_a_secret() {
    let mut scope = Scope::new();
    scope.insert("secret", Value::from("%777(").sensitive()).unwrap();
    for call in ["parseint(secret, 10)", "format(secret)", "regex(secret, 1)", "lookup({}, secret)"]
    {
        let error = evaluate(call, &scope).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("777"), "{error}");
    }
}

/// With 4 MiB and a million steps to spend, and `text` of 10,000 letters.
fn small_scope() -> Scope {
    let mut limits = Limits::default();
    (limits.bytes, limits.bytes_per_input_byte) = (4 << 20, 0);
    (limits.steps, limits.steps_per_input_byte) = (1_000_000, 0);
    let mut scope = Scope::new();
    scope.set_limits(limits).insert("text", "A".repeat(10_000)).unwrap();
    scope
}

#[test]
fn a_result_far_larger_than_its_arguments_meets_a_limit() {
    let calls = [
        r#"format("%99999999999999999999999s", "")"#,
        r#"format("%.9999999999d", 1)"#,
        r#"format("%.999999f", 1 / 3)"#,
        r#"format(replace(text, "A", "%[1]s"), text)"#,
        r#"formatlist("%s%s", split("", text), text)"#,
        r#"indent(9999999999, "a\nb")"#,
        r#"indent(10000, replace(text, "A", "\n"))"#,
        r#"replace(text, "A", text)"#,
        r#"replace(text, "/A/", text)"#,
        r#"replace(text, "/.+/", replace(text, "A", "$0"))"#,
        r#"regex(replace(text, "A", "()"), "")"#,
        r#"regex(replace(text, "A", "\\pL"), "")"#,
        r#"regex("\\pL{1000}", "")"#,
        r#"regexall(".*[^A-Z]|[A-Z]", text)"#,
        r#"[for i in range(1000) : regexall("[a-z]{500}${i}", "")]"#,
        "setproduct(range(1000), range(1000), range(1000))",
        "setproduct([for i in range(100) : [0, 1]]...)",
        r#"parseint(text, 16)"#,
        "sum([for i in range(1, 1000) : 1 / (i * 1e30 + 1)])",
    ];
    let scope = small_scope();
    for call in calls {
        let error = evaluate(&format!("try({call}, 0)"), &scope).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Limit(_)), "{call}: {error}");
    }
}

#[test]
fn shared_parts_are_paid_for_each_time_they_are_walked() {
    let doubled = |wrap: fn(&Value) -> Value| (0..14).fold(Value::from(1), |inner, _| wrap(&inner));
    let mut scope = small_scope();
    scope.insert("lists", doubled(|v| Value::tuple([v.clone(), v.clone()]))).unwrap();
    scope.insert("maps", doubled(|v| Value::object([("a", v.clone()), ("b", v.clone())]))).unwrap();
    for call in ["flatten(lists)", "deepmerge(maps, maps)"] {
        let error = evaluate(&format!("[{}]", format!("length({call}),").repeat(100)), &scope);
        let error = error.unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Limit(Limit::Steps(_) | Limit::Bytes(_))));
    }
}

#[test]
fn ordinary_work_on_large_inputs_is_paid_for_once() {
    let cases = [
        (r#"length([for c in split("", text) : regex("^[A-Z]+$", c)])"#, 10_000),
        (r#"length(regexall("(\\w+)=(\\d+)", replace(text, "A", "key=12 ")))"#, 10_000),
        (r#"length(replace(replace(text, "A", "a # b\n"), "/(?m)\\s*#.*$/", ""))"#, 20_000),
        (r#"length(regexall("\\B", "${replace(text, "A", "a a ")}aéa"))"#, 0),
        (r#"length(distinct([for i, c in split("", text) : [i % 5000]]))"#, 5000),
    ];
    for (call, count) in cases {
        assert_eq!(evaluate(call, &small_scope()).unwrap(), count.into(), "{call}");
    }
}

#[test]
fn the_deepest_arguments_fit_a_small_stack() {
    let test = || {
        let nested =
            |open: &str, close: &str, levels| open.repeat(levels) + "1" + &close.repeat(levels);
        let (list, map) = (nested("[", "]", 240), nested("{a = ", "}", 240));
        let pattern = |levels| format!(r#"regex("{}", "1")"#, nested("(?:x|", ")+", levels));
        let deep_pattern = "upper(".repeat(240) + &pattern(30) + &")".repeat(240);
        let scope = Scope::new();
        for call in [format!("flatten({list})"), format!("deepmerge({map}, {map})"), deep_pattern] {
            evaluate(&call, &scope).unwrap();
        }
        assert!(evaluate(&pattern(5000), &scope).unwrap_err().to_string().contains("too deeply"));
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

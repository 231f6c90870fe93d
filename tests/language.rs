//! What the one-line conformance cases cannot show: several lines, host functions and messages.

use hil_eval::{
    ErrorKind, Expression, Function, Options, Param, RawConfig, Reader, Scope, Type, Value,
};

fn evaluate(text: &str) -> hil_eval::Result<Value> {
    Expression::parse(text)?.evaluate(&Scope::new())
}

fn message(text: &str) -> String {
    evaluate(text).unwrap_err().to_string()
}

#[test]
fn heredocs_and_line_breaks() {
    let cases = [
        ("<<EOT\n a \\n \"${1}\"\nEOT", r#"" a \\n \"1\"\n""#),
        ("<<EOT\nEOT\n", r#""""#),
        ("<<-EOT\n    a\n\n      ${\"b\"}\n  EOT", r#""a\n\n  b\n""#),
        ("<<-EOT\n  a\n${1}\n  EOT", r#""  a\n1\n""#),
        ("<<EOT\n%{ for x in [1, 2] ~}\n  ${x}\n%{ endfor ~}\nEOT", r#""  1\n  2\n""#),
        ("[<<A\nx ${<<B\ny\nB\n}\nA\n, 1]", r#"["x y\n\n", 1]"#),
        ("{\n\n  a = 1 # one\n  b = [\n 2,\n ],\n  c = (1 +\n 2)\n}", "{a = 1, b = [2], c = 3}"),
        ("{\n for k, v in {a = 1} :\n k\n => v\n if true\n}", "{a = 1}"),
        ("[[1, 2]].0.1", "2"),
    ];
    for (text, expected) in cases {
        assert_eq!(evaluate(text).unwrap(), evaluate(expected).unwrap(), "{text}");
    }
    assert!(
        evaluate("{a = 1 +\n 2}").is_err()
            && evaluate("<<EOT\nopen").is_err()
            && evaluate("\"a\nb\"").is_err()
    );
}

#[test]
fn numbers_are_exact() {
    let cases = [
        ("0.3 - 0.1", "0.2"),
        ("2 / 3", "0.66666666666666666667"),
        ("-1 / 3000", "-0.00033333333333333333333"),
        ("1e25 / 3", "3333333333333333333333333.3"),
        ("-0", "0"),
    ];
    for (text, printed) in cases {
        assert_eq!(evaluate(text).unwrap().to_string(), printed);
    }
}

#[test]
fn a_wrong_argument_is_named_and_underlined() {
    let expected = "<expression>:1:11: join(), parameter `list`: expected a list, found a number\n  |\n1 | join(\",\", 1 + 1)\n  |           ^^^^^";
    assert_eq!(message(r#"join(",", 1 + 1)"#), expected);
}

#[test]
fn likely_mistakes_get_a_fix() {
    let cases = [
        ("uper(1)", "did you mean `upper`?"),
        ("{region = 1}.regoin", "did you mean `region`?"),
        ("toset([1])[0]", "[for item in"),
        (r#""a" + "b""#, "use a template"),
        ("'a'", "double quotes"),
        ("[{a = 1}].a", "`[*]`"),
        (r#""${HOME}""#, "env.HOME"),
        ("{for x in [1, 1] : x => x}", "`...`"),
        ("upper()", "upper(text: string) -> string"),
    ];
    for (text, fix) in cases {
        assert!(message(text).contains(fix), "{}", message(text));
    }
}

#[test]
fn every_fault_of_a_file_is_placed_past_its_escapes() {
    let text = r#"{"a": "\u00e9\n\"\ud83e\udd80 ${x} ${y}", "é": ["$<1 + true>"]}"#;
    let raw =
        RawConfig::from_documents(Reader::new().text("c.json", text).unwrap(), &Options::new())
            .unwrap();
    let error = raw.interpolate(&Scope::new()).unwrap_err();
    let places: Vec<_> = error
        .diagnostics()
        .iter()
        .map(|fault| format!("{} {}", fault.location().unwrap(), fault.key().unwrap()))
        .collect();
    assert_eq!(places, ["c.json:1:33 a", "c.json:1:38 a", "c.json:1:56 é[0]"]);
}

#[test]
fn a_sensitive_value_that_looks_like_a_template_is_not_quoted() {
    for password in ["pa${ssword}x", "pa${ss word", "pa${ssword()}"] {
        let options = Options::new().sensitive("pw".parse().unwrap());
        let raw = RawConfig::with_options(serde_json::json!({"pw": password}), &options);
        let error = raw.and_then(|raw| raw.interpolate(&Scope::new())).unwrap_err();
        assert_eq!(*error.kind(), ErrorKind::Hidden);
        assert!(!error.to_string().contains("ss"), "{error}");
    }
}

#[test]
fn a_host_function_takes_the_same_path_as_a_built_in() {
    let port = Function::new("upper", |args| match args.string(0) {
        "http" => Ok(80.into()),
        other => Err(args.invalid(0, "no such service").with_detail(other)),
    });
    let mut scope = Scope::new();
    scope.register(port.param(Param::string("service")).returns(Type::Number));
    scope
        .insert_all(Value::object([
            ("later", Value::unknown()),
            ("secret", Value::from("gopher").sensitive()),
        ]))
        .unwrap();
    let run = |text| {
        Expression::parse(text)
            .unwrap()
            .evaluate(&scope)
            .map_err(|error| error.diagnostics()[0].message())
    };
    assert_eq!(
        run(r#"[upper("http"), core::upper("a")]"#),
        Ok(Value::tuple([Value::from(80), "A".into()]))
    );
    assert_eq!(run("upper(later)").unwrap().ty(), Type::Number);
    assert!(run(r#"upper(sensitive("http"))"#).unwrap().is_sensitive());
    assert_eq!(run("upper(1)").unwrap_err(), "upper(), parameter `service`: no such service: 1");
    assert_eq!(run("upper(secret)").unwrap_err(), "upper(), parameter `service`: no such service");
}

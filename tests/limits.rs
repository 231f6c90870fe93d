//! The limits, through the library. `tests/cases/commands/limits.toml` has the large inputs.
#![cfg(all(feature = "cli", feature = "functions"))]

use hil_eval::{
    Document, ErrorKind, Expression, Format, Limit, Limits, Options, RawConfig, Reader, Result,
    Scope, Value,
};
use serde_json::json;

const DEEPEST: usize = 250;

fn nested(open: &str, core: &str, close: &str, levels: usize) -> String {
    open.repeat(levels) + core + &close.repeat(levels)
}

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

fn limit_of<T: std::fmt::Debug>(outcome: Result<T>) -> Limit {
    let error = outcome.unwrap_err();
    assert!(error.to_string().contains("limit"), "{error}");
    match error.kind() {
        ErrorKind::Limit(limit) => *limit,
        _ => panic!("{error}"),
    }
}

/// Each way to nest, with the levels that one round of it takes.
const NESTINGS: [(&str, &str, &str, usize); 17] = [
    ("(", "1", ")", 1),
    ("[", "u", "]", 1),
    ("{a = ", "u", "}", 1),
    ("-", "1", "", 1),
    ("(1 + ", "1", ")", 1),
    ("(u || ", "u", ")", 1),
    ("upper(", "1", ")", 1),
    ("try(", "1", ")", 1),
    ("true ? 1 : ", "2", "", 1),
    ("u ? 1 : ", "2", "", 1),
    ("\"a${", "1", "}\"", 1),
    ("zeros[", "0", "]", 1),
    ("doc[", "0", "]", 1),
    ("[for x in zeros : ", "x", "]", 1),
    ("[for x in u : ", "x", "]", 1),
    ("", "1", "[*]", 1),
    ("toset([", "1", "])", 2),
];

#[test]
fn the_deepest_expressions_fit_a_small_stack_and_deeper_ones_are_refused() {
    on_a_small_stack(|| {
        let mut scope = Scope::from_serialize(json!({"zeros": [0]})).unwrap();
        scope.insert("u", Value::unknown()).unwrap();
        for (open, core, close, levels) in NESTINGS {
            let tree = |rounds| json!({"doc": [0], "deep": format!("${{{}}}", nested(open, core, close, rounds))});
            let raw = RawConfig::new(tree(DEEPEST / levels - 1)).unwrap();
            let done = raw.interpolate(&scope).unwrap();
            assert!(!format!("{done:?} {:?}", raw.variables()).is_empty());
            assert_eq!(
                limit_of(RawConfig::new(tree(DEEPEST / levels + 1))),
                Limit::Nesting(250),
                "{open}{close}"
            );
        }
    });
}

/// A short template is parsed by recursion, and a function may ask for that far down the stack.
#[test]
fn a_template_that_is_parsed_deep_inside_an_expression_fits_a_small_stack() {
    on_a_small_stack(|| {
        let mut scope = Scope::from_serialize(json!({"zeros": [0]})).unwrap();
        scope.insert("u", Value::unknown()).unwrap();
        for unclosed in ["(", "[", "-", "{a = ", "1 + (", "f("] {
            scope.insert("t", format!("${{{}", unclosed.repeat(DEEPEST))).unwrap();
            for (open, _, close, levels) in NESTINGS {
                let code = nested(open, "templatestring(t, {})", close, (DEEPEST - 3) / levels);
                let raw = RawConfig::new(json!({"doc": [0], "deep": format!("${{{code}}}")}));
                // A branch that may not be taken drops its error.
                if let Err(error) = raw.unwrap().interpolate(&scope) {
                    assert!(matches!(error.kind(), ErrorKind::Syntax(_)), "{error}");
                }
            }
        }
    });
}

#[test]
fn the_deepest_values_fit_a_small_stack() {
    on_a_small_stack(|| {
        let mut scope = Scope::new();
        scope
            .insert(
                "deep",
                Document::parse(&nested("[{\"a\":", "1", "}]", 124), Format::Json).unwrap(),
            )
            .unwrap();
        scope.mark_sensitive(&format!("deep{}", "[0].a".repeat(124)).parse().unwrap()).unwrap();
        let walks = [
            "deep == deep",
            "toset([deep, deep])",
            "true ? deep : [deep[0], deep[0]]",
            "true ? null : deep",
            "jsondecode(jsonencode(deep))",
            "yamldecode(yamlencode(deep))",
            "flatten(deep)",
            "format(\"%v\", deep)",
            "deepmerge(deep[0], deep[0])",
            "distinct([deep, deep])",
        ];
        for walk in walks {
            let value = Expression::parse(walk).unwrap().evaluate(&scope).unwrap();
            assert!(!(value.without_marks().to_string() + &value.type_to_string()).is_empty());
        }
    });
}

#[test]
fn the_deepest_documents_fit_a_small_stack_and_deeper_ones_are_refused() {
    on_a_small_stack(|| {
        let computed = format!("\"${{{}}}\"", nested("[", "1", "]", DEEPEST));
        let texts = |levels: usize| {
            [
                (Format::Json, nested("{\"a\":", &computed, "}", levels)),
                (Format::Yaml, nested("{a: ", &computed, "}", levels)),
                (Format::Hcl, nested("a {\n", "b = 1 + 1\n", "}\n", levels - 1)),
            ]
        };
        for (format, text) in texts(DEEPEST) {
            let layer = Document::parse(&text, format).unwrap();
            let raw = RawConfig::from_documents([layer.clone(), layer], &Options::new()).unwrap();
            let reopened: RawConfig =
                serde_json::from_str(&serde_json::to_string(&raw).unwrap()).unwrap();
            let done = reopened.interpolate(&Scope::new()).unwrap();
            for format in [Format::Json, Format::Yaml, Format::Toml] {
                assert!(done.merge(&done).unwrap().config().to_text(format).unwrap().contains('a'));
            }
        }
        for (format, text) in texts(DEEPEST + 2) {
            assert_eq!(limit_of(Document::parse(&text, format)), Limit::Nesting(250), "{format}");
        }
    });
}

#[test]
fn a_long_chain_of_unknowns_is_built_and_dropped_without_recursion() {
    on_a_small_stack(|| {
        let chain = (0..20_000).map(|i| (format!("k{i}"), format!("${{k{} + u}}", i + 1)));
        let raw = RawConfig::new(Value::object(chain)).unwrap();
        let scope = Scope::from_serialize(Value::object([
            ("k20000", Value::unknown()),
            ("u", Value::unknown()),
        ]))
        .unwrap();
        assert_eq!(raw.interpolate(&scope).unwrap().unknown_keys().len(), 20_000);
    });
}

#[test]
fn each_limit_can_be_set_and_try_catches_none() {
    let mut limits = Limits::default();
    (limits.steps, limits.steps_per_input_byte, limits.bytes, limits.bytes_per_input_byte) =
        (1000, 0, 10_000, 0);
    (limits.number_bits, limits.file_bytes) = (100, 4);
    let mut scope = Scope::new();
    scope.set_limits(limits);
    let evaluate =
        |text: &str| Expression::parse(&format!("try({text}, 0)")).unwrap().evaluate(&scope);
    assert_eq!(
        limit_of(evaluate(
            "[for a in range(40) : [for b in range(1) : 1 if a + a + a + a + a + a + a + a + a + a + a + a + a + a + a + a + a + a + a + a < 0]]"
        )),
        Limit::Steps(1000)
    );
    assert_eq!(limit_of(evaluate("format(\"%20000s\", 1)")), Limit::Bytes(10_000));
    assert_eq!(limit_of(evaluate("1e20 * 1e20")), Limit::NumberBits(100));
    assert_eq!(limit_of(evaluate("tonumber(\"1e40\")")), Limit::NumberBits(100));
    assert_eq!(
        limit_of(
            Reader::new().options(&Options::new().limits(limits)).stream("a.json", &b"[1, 2]"[..])
        ),
        Limit::FileBytes(4)
    );
}

#[test]
fn values_and_types_that_share_their_parts_are_counted_in_full() {
    for step in [
        "[PREVIOUS, PREVIOUS]",
        "true ? null : [PREVIOUS, PREVIOUS]",
        "u ? [PREVIOUS, PREVIOUS] : null",
    ] {
        let doublings = (0..60).map(|i| {
            (format!("k{}", i + 1), format!("${{{}}}", step.replace("PREVIOUS", &format!("k{i}"))))
        });
        let raw = RawConfig::new(Value::object(doublings)).unwrap();
        let mut scope =
            Scope::from_serialize(Value::object([("k0", Value::from(1)), ("u", Value::unknown())]))
                .unwrap();
        let mut limits = Limits::default();
        limits.bytes = 1 << 20;
        scope.set_limits(limits);
        assert!(matches!(
            limit_of(raw.evaluate(&Expression::parse("k60 == k60").unwrap(), &scope)),
            Limit::Bytes(_)
        ));
    }
}

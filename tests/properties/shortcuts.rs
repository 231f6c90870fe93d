//! Sharing, skipping, pieces and threads change no value, error, mark or order.

use std::num::NonZeroUsize;

use hil_eval::{Format, Input, Interpolated, Options, Project, Result};

use super::*;

fn scope(has_secrets: bool) -> Scope {
    let mut scope = if has_secrets { scope_with_secrets() } else { Scope::new() };
    let values = json!({"s": "b", "s2": "", "n": 1, "b": false, "l": ["b", "a"], "m": {"b": "y"}});
    scope.insert("var", values).unwrap();
    scope.insert("var.t", Value::set(["c", "a"]).unwrap()).unwrap();
    scope.insert("later", Value::unknown()).unwrap();
    scope.set_limits(Limits::default());
    scope
}

/// An expression that may read `v`, which is a string. It is well typed, or else anything at all.
fn expression(choices: &mut Choices) -> String {
    let functions =
        ["upper", "length", "try", "can", "merge", "keys", "contains", "lookup", "tolist"];
    choices.keys = vec![('S', "v".into()), ('S', "v".into())];
    match *choices.pick(&['S', 'N', 'B', 'L', 'T', 'M', 'X', 'X', 'X']) {
        'X' => choices.wild(&functions.map(String::from), 3),
        sort => choices.typed(sort, 3),
    }
}

/// The value with its marks, and without them; or the messages.
fn shown(outcome: Result<Value>) -> Result<String, Vec<String>> {
    match outcome {
        Ok(value) => Ok(format!("{value:?} {:?}", value.without_marks())),
        Err(error) => Err(error.diagnostics().iter().map(|it| it.message()).collect()),
    }
}

fn evaluate(text: &str, scope: &Scope) -> Result<Value> {
    Expression::parse(text).unwrap().evaluate(scope)
}

fn all_of(results: Result<Vec<Interpolated>>, format: Format) -> String {
    let describe = |done: &Interpolated| {
        let text = done.config().to_text(format);
        format!(
            "{text:?} {:?} {:?} {:?} {:?}",
            done.tree(),
            done.unknown_keys(),
            done.failed_keys(),
            done.errors()
        )
    };
    match results {
        Ok(results) => results.iter().map(describe).collect(),
        Err(error) => format!(
            "{error} {:?}",
            Vec::from_iter(error.diagnostics().iter().map(ToString::to_string))
        ),
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn a_loop_gives_what_its_body_does_for_each_element(picks in choices(60)) {
        let (body, mut scope) = (expression(&mut Choices::new(picks)), scope(true));
        let looped = evaluate(&format!(r#"[for v in ["a", "", "b"] : [{body}]]"#), &scope);
        let one_by_one = ["a", "", "b"].map(|element| {
            scope.insert("v", element).unwrap();
            evaluate(&format!("[{body}]"), &scope)
        });
        let one_by_one = one_by_one.into_iter().collect::<Result<Vec<_>>>().map(Value::tuple);
        prop_assert_eq!(shown(looped), shown(one_by_one), "{}", body);
    }

    /// Where there may be secrets, nothing is skipped. Nor is there any guess in the first run.
    #[test]
    fn an_unread_secret_or_an_earlier_run_changes_nothing(picks in choices(60)) {
        let (text, mut scope) = (expression(&mut Choices::new(picks)), scope(false));
        scope.insert("v", "a").unwrap();
        let code = Expression::parse(&text).unwrap();
        let first = shown(code.evaluate(&scope));
        prop_assert_eq!(&shown(code.evaluate(&scope)), &first, "{}", text);
        scope.insert("var.a", Value::from(SECRET).sensitive()).unwrap();
        prop_assert_eq!(shown(code.evaluate(&scope)), first, "{}", text);
    }

    /// A conditional unifies the types of its branches as a list does those of its elements.
    #[test]
    fn a_conditional_over_containers_converts_as_a_list_does(
        [a, b] in prop::array::uniform2(prop::sample::select(CONTAINERS)),
    ) {
        let mut scope = Scope::new();
        scope.insert_all(Value::object([("a", a), ("b", b)].map(|(name, it)| (name, evaluate(it, &scope).unwrap())))).unwrap();
        if let Ok(listed) = evaluate("tolist([a, b])[0]", &scope) {
            for text in ["true ? a : b", "false ? b : a", "true ? a : b"] {
                prop_assert_eq!(&evaluate(text, &scope).unwrap(), &listed, "{} and {}", a, b);
            }
        }
    }
}

const CONTAINERS: &[&str] = &[
    "[]",
    "[1]",
    "[1, 2]",
    r#"["a"]"#,
    r#"[1, "a", true]"#,
    "[[1], [1, 2]]",
    "[{a = 1}, {b = 2}]",
    "tolist([1])",
    r#"tolist(["a", "b"])"#,
    "toset([1, 2])",
    r#"toset(["a"])"#,
    "slice(tolist([1]), 0, 0)",
    "{}",
    "{a = 1}",
    r#"{a = "x", b = 2}"#,
    "{a = [1], b = []}",
    "tomap({c = 3})",
];

proptest! {
    #![proptest_config(config(6))]

    #[test]
    fn one_shot_on_any_threads_gives_what_two_steps_do(picks in choices(40_000), keeps_going: bool) {
        let mut choices = Choices::new(picks);
        let entries = (0..2100).map(|at| {
            let code = match at % 50 {
                0 => format!("k{}", at + 1),
                _ if keeps_going => expression(&mut choices),
                _ => format!("try({}, later)", choices.typed('L', 2)),
            };
            (format!("k{at}"), json!(format!("${{{code}}}")))
        });
        let text = serde_json::Value::Object(entries.collect()).to_string();
        let upper = Input::text("b.json", r#"{"k1": "${[k1]}", "k2": {"x": "${1 + 1}"}, "v": "a"}"#);
        let builder = Project::builder(scope(true), Options::new()).layer(Input::text("a.json", &text)).layer(upper);
        let builder = if keeps_going { builder.keep_going() } else { builder };
        let expected = all_of(builder.open().and_then(|project| project.interpolate()), Format::Json);
        for threads in [1, 2].map(|count| NonZeroUsize::new(count).unwrap()) {
            prop_assert!(all_of(builder.render(threads), Format::Json) == expected, "{threads} threads");
        }
    }
}

/// Parts of a text that invite a wrong cut. The last three are mistakes, or make one.
const LINES: &[&str] = &[
    "text ",
    "\n",
    " \n\n ",
    "${var.n}",
    "$${x}",
    "${~ var.s ~}",
    "$<var.s>",
    "$<~ 1 ~>",
    "${\nvar.n\n+ 1\n}",
    "%{ if var.b ~}\nno\n%{~ else }\nyes\n%{ endif }",
    "%{\nfor x in var.l }${x}\n%{\nendfor }",
    "%{\n",
    "<a> ",
    "${<<E\n  ${var.s}\nE\n}",
    "$<var.n>\n1> ",
    "${later}",
    "${nope}",
];

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn a_long_text_in_pieces_is_the_same_text(picks in choices(3000), mistake in 0..8_usize, place in 0..3000_usize) {
        let sound = LINES.len() - 3;
        let mut parts = Vec::from_iter(picks.iter().map(|pick| LINES[pick % sound]));
        parts[place] = LINES.get(sound + mistake).unwrap_or(&"");
        let text = Input::text("a.txt", &parts.concat()).format(Format::Text);
        let builder = Project::builder(scope(false), Options::new()).layer(text);
        let expected = all_of(builder.open().and_then(|project| project.interpolate()), Format::Text);
        prop_assert!(mistake < 3 || expected.starts_with("Ok("), "{expected}");
prop_assert!(all_of(builder.render(NonZeroUsize::MIN), Format::Text) == expected);
    }
}

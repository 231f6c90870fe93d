//! Printing a syntax tree and parsing it again gives the same tree.

use hil_eval::{Delimiters, Expression, Options, Scope};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

const ALL: [Delimiters; 3] = [Delimiters::Both, Delimiters::Angle, Delimiters::Brace];

fn template(text: &str, delimiters: Delimiters) -> hil_eval::Result<Expression> {
    Expression::parse_template_with(text, &Options::new().delimiters(delimiters))
}

/// Text in quotes, made of what can be mistaken for a marker or its end. All of it is escaped.
fn text() -> impl Strategy<Value = String> {
    let pieces = [
        "$", "$", "%", "{", "}", "<", ">", ">", " ", "=", "~", "a", "1", "#", "\"", "\\", "\n",
        "\t", "\u{7}", "é", "{ if ",
    ];
    prop::collection::vec(select(pieces.to_vec()), 0..6).prop_map(|pieces| {
        pieces.concat().chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect()
    })
}

fn code(has_text_loops: bool) -> impl Strategy<Value = String> {
    let words = "a a.b a-b for for.x if in null true 0 7 1.5 1e30 []";
    let leaf = prop_oneof![
        select(words.split(' ').collect::<Vec<_>>()).prop_map(|word| format!("({word})")),
        text().prop_map(|text| format!("\"{text}\"")),
    ];
    let mut forms = vec![
        "A + B",
        "A - B * C",
        "A * B - C",
        "A > B",
        "A >= B == C",
        "A || B && C",
        "A % B / C",
        "A < B != C <= A",
        "-A",
        "!A",
        "A ? B : C",
        "A.b",
        "A.0.1",
        "A[B].c",
        "A.*.b[C]",
        "A[*].for",
        "f(A, B)",
        "core::f(A...)",
        "for(A)",
        "[A, B]",
        "{k = A, B = C}",
        "{a.b = A, \"for\" = B, null = C}",
        "[for x in A : B if C]",
        "{for k, v in A : B => C}",
        "{for if in A : B => C... if A}",
        r#""S${A}T""#,
        r#""${A}S${B}T""#,
        r#""${A}${""}""#,
        r#""S%{ if A }T${B}%{ else }S%{ endif }T""#,
        r#""%{ if A }S%{ endif }""#,
    ];
    forms.extend(has_text_loops.then_some(r#""S%{ for k, v in A }${B}T%{ endfor }""#));
    leaf.prop_recursive(4, 24, 3, move |inner| {
        let holes = [inner.clone(), inner.clone(), inner];
        (select(forms.clone()), holes, text(), text()).prop_map(|(form, [a, b, c], s, t)| {
            let fill = |hole: char| match hole {
                'A' => a.clone(),
                'B' => b.clone(),
                'C' => c.clone(),
                'S' => s.clone(),
                'T' => t.clone(),
                other => other.into(),
            };
            format!("({})", form.chars().map(fill).collect::<String>())
        })
    })
}

fn assert_template_round_trip(source: &str, delimiters: Delimiters) {
    let parsed = Expression::parse(source).unwrap();
    let printed = parsed.ast().to_template(delimiters);
    let again = template(&printed, delimiters).unwrap_or_else(|error| panic!("{printed}\n{error}"));
    assert!(again.ast() == parsed.ast(), "{printed}\nreads as {}", again.ast());
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn code_reads_back(source in code(true)) {
        let parsed = Expression::parse(&source).unwrap();
        let printed = parsed.ast().to_string();
        prop_assert!(Expression::parse(&printed).unwrap().ast() == parsed.ast(), "{}", printed);
    }

    #[test]
    fn templates_with_braces_read_back(source in code(true)) {
        assert_template_round_trip(&source, Delimiters::Both);
        assert_template_round_trip(&source, Delimiters::Brace);
    }

    #[test]
    fn templates_with_angles_read_back(source in code(false)) {
        assert_template_round_trip(&source, Delimiters::Angle);
    }

    #[test]
    fn text_around_markers_reads_back(a in text(), b in text(), c in text()) {
        for delimiters in ALL {
            assert_template_round_trip(&format!(r#""{a}{b}""#), delimiters);
            assert_template_round_trip(&format!(r#""{a}${{x}}{b}${{y}}{c}""#), delimiters);
        }
    }
}

#[test]
fn a_closing_angle_is_never_left_in_doubt() {
    for (source, both, angle) in [
        (r#""<b>${x}</b>""#, "<b>$<x></b>", "<b>$<x></b>"),
        (r#""${a}0>""#, "${a}0>", "$<a >0>"),
        (r#""${a} b>""#, "${a} b>", r#"$<a >$<" " >b>"#),
        (r#""\u0024${a > 1}""#, r#"$<"$">$<a > 1>"#, r#"$<"$">$<a > 1>"#),
    ] {
        let parsed = Expression::parse(source).unwrap();
        assert_eq!(parsed.ast().to_template(Delimiters::Both), both);
        assert_eq!(parsed.ast().to_template(Delimiters::Angle), angle);
    }
}

#[test]
fn a_text_loop_keeps_its_value_without_braces() {
    let parsed = Expression::parse(r#""%{ for x in [1, 2] }${x},%{ endfor }""#).unwrap();
    let printed = parsed.ast().to_template(Delimiters::Angle);
    let value = template(&printed, Delimiters::Angle).unwrap().evaluate(&Scope::new()).unwrap();
    assert_eq!(value, "1,2,".into());
}

//! What must hold for any expression, tried on generated ones.
#![cfg(feature = "functions")]

mod check;
mod layers;
mod layout;
mod shortcuts;
mod soundness;

use hil_eval::{Expression, Limits, RawConfig, Scope, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

const SECRET: &str = "hunter2";

fn config(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |text| text.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// The random choices behind one expression. Zero picks the simplest form, so failures shrink.
struct Choices {
    picks: std::vec::IntoIter<usize>,
    /// The keys that a typed expression may refer to, with their sorts.
    keys: Vec<(char, String)>,
}

fn choices(count: usize) -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(0..10_000usize, count)
}

impl Choices {
    fn new(picks: Vec<usize>) -> Self {
        Self { picks: picks.into_iter(), keys: Vec::new() }
    }

    fn pick<'a, T>(&mut self, options: &'a [T]) -> &'a T {
        &options[self.picks.next().unwrap_or(0) % options.len()]
    }

    /// Replaces each `@` and the letter after it with an expression of that letter's sort.
    fn fill(
        &mut self,
        form: &str,
        mut expression: impl FnMut(&mut Self, char) -> String,
    ) -> String {
        let mut pieces = form.split('@');
        let first = pieces.next().unwrap().to_owned();
        pieces.fold(first, |text, piece| {
            text + &expression(self, piece.chars().next().unwrap()) + &piece[1..]
        })
    }

    /// A well-typed String, Number, Bool, List, seT or Map; the collections hold strings.
    fn typed(&mut self, sort: char, depth: u32) -> String {
        let (leaves, forms): (&[&str], &[&str]) = match sort {
            'S' => (
                &[r#""a""#, r#""b""#, r#""""#, r#""a-""#, "var.s", "var.s2"],
                &[
                    r#""${@S}-${@S}""#,
                    r#""a${@N}""#,
                    "(@B ? @S : @S)",
                    "upper(@S)",
                    "join(@S, @L)",
                    "join(@S, @T)",
                    "element(@L, @N)",
                    "@L[0]",
                    "lookup(@M, @S, @S)",
                    "coalesce(@S, @S)",
                    r#"format("%s:%s", @S, @S)"#,
                    "jsonencode(@T)",
                    "one(@T)",
                    r#""%{ for x in @T }${x},%{ endfor }""#,
                    r#""%{ if @B }a%{ else }${@S}%{ endif }""#,
                    "substr(@S, 0, @N)",
                    "trimprefix(@S, @S)",
                    "replace(@S, @S, @S)",
                ],
            ),
            'N' => (
                &["0", "1", "2", "var.n"],
                &[
                    "(@N + @N)",
                    "(@N * @N)",
                    "(@B ? @N : @N)",
                    "length(@S)",
                    "length(@L)",
                    "length(@T)",
                    "length(@M)",
                    "max(@N, @N)",
                    "index(@L, @S)",
                    "length([for x in @T : x if x != @S])",
                    "length(@T[*])",
                    "length(setproduct(@T, @L))",
                ],
            ),
            'B' => (
                &["true", "false", "var.b"],
                &[
                    "(@S == @S)",
                    "(@N == @N)",
                    "(@L == @L)",
                    "(@T == @T)",
                    "(@M != @M)",
                    "(@N < @N)",
                    "(@N >= @N)",
                    "(@B && @B)",
                    "(@B || @B)",
                    "!@B",
                    "contains(@L, @S)",
                    "contains(@T, @S)",
                    "startswith(@S, @S)",
                    "(@S == null)",
                    "(@L != null)",
                    "alltrue([@B, @B])",
                    "anytrue([@B, @B])",
                    "endswith(@S, @S)",
                ],
            ),
            'L' => (
                &[r#"tolist(["a", "b"])"#, r#"split(",", "")"#, "var.l"],
                &[
                    "tolist([@S, @S])",
                    "tolist([@S])",
                    "(@B ? @L : @L)",
                    "concat(@L, @L)",
                    "tolist(@T)",
                    "@T[*]",
                    "sort(@L)",
                    "sort(@T)",
                    "reverse(@L)",
                    "reverse(@T)",
                    "distinct(@L)",
                    "compact(@L)",
                    "keys(@M)",
                    "values(@M)",
                    "slice(@L, 0, @N)",
                    "compact([for x in @L : upper(x) if @B])",
                    "compact([for x in @T : x if x == @S])",
                    "compact(flatten([@T, @L]))",
                    r#"formatlist("%s", @T)"#,
                    "chunklist(@L, 1)[0]",
                    "matchkeys(@L, @L, @L)",
                ],
            ),
            'T' => (
                &[r#"toset(["a", "b"])"#, "var.t"],
                &[
                    "toset([@S, @S])",
                    "toset([@S])",
                    "toset(@L)",
                    "(@B ? @T : @T)",
                    "setunion(@T, @T)",
                    "setintersection(@T, @T)",
                    "setsubtract(@T, @T)",
                ],
            ),
            _ => (
                &[r#"tomap({a = "x"})"#, "var.m"],
                &[
                    "tomap({a = @S, b = @S})",
                    "merge(@M, @M)",
                    "(@B ? @M : @M)",
                    "zipmap(@L, @L)",
                    r#"merge(@M, true ? {for x in @T : x => @S} : tomap({z = "z"}))"#,
                ],
            ),
        };
        if depth == 0 || *self.pick(&[true, false, false, false]) {
            let keys = self.keys.iter().filter(|key| key.0 == sort).map(|key| key.1.clone());
            let leaves: Vec<_> = leaves.iter().map(|leaf| leaf.to_string()).chain(keys).collect();
            return self.pick(&leaves).clone();
        }
        let form = *self.pick(forms);
        self.fill(form, |choices, sort| choices.typed(sort, depth - 1))
    }

    /// Any construct or function on any operands, so most are mistakes.
    fn wild(&mut self, functions: &[String], depth: u32) -> String {
        const LEAVES: &[&str] = &[
            "1",
            "secret",
            "secret",
            "secrets",
            "secret_map",
            "keyed",
            "sensitive(\"hunter2\")",
            "sensitive({hunter2 = 1})",
            "later",
            "null",
            "true",
            "-1",
            "0.5",
            "1e30",
            "(1 / 0)",
            "9223372036854775807",
            "-9223372036854775808",
            r#""""#,
            r#""a""#,
            r#""é%s(""#,
            r#""10.0.0.0/8""#,
            r#""2031-03-09T04:05:06Z""#,
            "[]",
            "{}",
            "[1, 2]",
            "[null]",
            "toset([later, 1])",
            "tolist(later)",
            "v",
        ];
        const FORMS: &[&str] = &[
            "[@X, @X]",
            "{(@X) = @X}",
            "@X[@X]",
            "(@X).a",
            "(@X)[*].a",
            "(@X ? @X : @X)",
            "(@X + @X)",
            "(@X % @X)",
            "(@X == @X)",
            "(@X || @X)",
            "-@X",
            r#""a${@X}""#,
            "[for v in @X : @X if @X]",
            "{for k, v in @X : v => @X}",
            "[for k, v in @X : {}[k]]",
            "[for v in @X : tonumber(v)]",
            r#""%{ for v in @X }${@X}%{ endfor }""#,
        ];
        let form = match self.pick(&[0, 1, 2, 2]) {
            _ if depth == 0 => self.pick(LEAVES).to_string(),
            0 => self.pick(LEAVES).to_string(),
            1 => self.pick(FORMS).to_string(),
            _ => format!(
                "{}({})",
                self.pick(functions),
                self.pick(&["@X", "@X", "@X, @X", "@X, @X", "@X, @X, @X", "@X..."])
            ),
        };
        self.fill(&form, |choices, _| choices.wild(functions, depth.saturating_sub(1)))
    }
}

fn scope_with_secrets() -> Scope {
    let mut scope = Scope::new();
    let secret = || Value::from(SECRET).sensitive();
    let values = [
        ("secret", secret()),
        ("secrets", Value::tuple([SECRET, SECRET]).sensitive()),
        ("secret_map", Value::object([("a", secret())])),
        ("keyed", Value::object([(SECRET, 1)]).sensitive()),
        ("later", Value::unknown()),
    ];
    scope.insert_all(Value::object(values)).unwrap();
    let mut limits = Limits::default();
    (limits.steps, limits.bytes) = (100_000, 1 << 20);
    scope.set_limits(limits);
    scope
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn no_secret_shows_and_nothing_panics(picks in choices(40)) {
        let scope = scope_with_secrets();
        let names = scope.functions().into_iter().map(|function| function.name().to_owned());
        let functions: Vec<String> = names.filter(|name| name != "nonsensitive").collect();
        let text = Choices::new(picks).wild(&functions, 2);
        let alone = Expression::parse(&text).and_then(|expression| expression.evaluate(&scope));
        let in_tree = RawConfig::new(json!({"key": format!("${{{text}}}")})).and_then(|raw| raw.interpolate(&scope));
        let shown = format!("{alone:?} {in_tree:?} {:?}", alone.as_ref().map(Value::type_to_string));
        prop_assert!(!shown.to_lowercase().contains(SECRET), "{text}\n{shown}");
    }

    #[test]
    fn no_text_panics(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)) {
        let text = pieces.concat();
        for parsed in [Expression::parse(&text), Expression::parse_template(&text)] {
            if let Err(error) = parsed.and_then(|expression| expression.evaluate(&Scope::new())) {
                prop_assert!(error.diagnostics().iter().all(|fault| fault.location().is_some()), "{text}");
                prop_assert!(!error.to_string().is_empty());
            }
        }
    }
}

const PIECES: &[&str] = &[
    "${",
    "$<",
    "%{",
    "}",
    ">",
    "~",
    "\"",
    "\\",
    "\\u12",
    "$",
    "%",
    " ",
    "\n",
    "\r\n",
    "a",
    "é",
    "1",
    ".",
    "*",
    "[",
    "]",
    "(",
    ")",
    "{",
    "if ",
    "for ",
    " in ",
    "else",
    "endif",
    "endfor",
    "<<-E\n",
    "E\n",
    "?",
    ":",
    ",",
    "=",
    "=>",
    "...",
    "-",
    "/*",
    "#",
    "true",
    "sensitive(",
];

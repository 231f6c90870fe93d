//! Rendering in two stages equals rendering in one, and `waits_for` names all that a key needs.

use std::sync::LazyLock;

use hil_eval::staged::{self, Cause};
use hil_eval::{Delimiters, Options, Path, RawConfig, Scope, Value};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

/// The scope, as the flat keys that can each be early or late.
static VALUES: LazyLock<Vec<(&str, Value)>> = LazyLock::new(|| {
    let evaluated = |code| hil_eval::Expression::parse(code).unwrap().evaluate(&Scope::new());
    let codes = [
        ("a.n", "3"),
        ("b.n", "-1 / 3"),
        ("c.n", "0"),
        ("a.s", r#""x""#),
        ("b.s", r#""\u0024{y} \u0024<z> \u0025{ 1>\u0024""#),
        ("a.b", "true"),
        ("b.b", "false"),
        ("a.l", r#"["y", "x"]"#),
        ("b.l", r#"toset(["z", "x"])"#),
        ("c.l", r#"slice(tolist(["x"]), 0, 0)"#),
        ("a.m.x", "1"),
        ("a.m.y", "2.5"),
        ("c.null", "tostring(null)"),
    ];
    codes.into_iter().map(|(key, code)| (key, evaluated(code).unwrap())).collect()
});

fn scope(value_of: impl Fn(usize, Value) -> Option<Value>) -> Scope {
    let mut scope = Scope::new();
    for (position, (key, value)) in VALUES.iter().cloned().enumerate() {
        value_of(position, value).into_iter().for_each(|value| scope.insert(key, value).unwrap());
    }
    scope
}

/// The ways to write each type. A capital letter is a hole: number, string, bool, list of strings
/// or map of numbers. The branches of a conditional differ in type only where the untaken one is
/// always known, since a late value may change no unified type. `a` and `x` are loop variables
/// that shadow and could capture.
fn forms(hole: char) -> (&'static [&'static str], &'static [&'static str]) {
    match hole {
        'N' => (
            &["a.n", "b.n", "c.n", "7", "a.m.x"],
            &[
                "N + N * N",
                "N - N - N",
                "-N",
                "N / 3",
                "B ? N : N",
                "length(L)",
                "M[\"x\"]",
                "a.m[B ? \"x\" : \"y\"]",
                "max(N, [N, N]...)",
                "try(no.such, N)",
                "[N, N][1]",
                "a.b ? N : a.l[9]",
                "b.b ? 1 + [] : N",
                "length([N, S])",
            ],
        ),
        'S' => (
            &["a.s", "b.s", "\"q\"", "\"\""],
            &[
                "\"${S}-${N}\"",
                "\"${N}${S}\"",
                "\"${B}${\"\"}\"",
                "upper(S)",
                "B ? S : S",
                "join(S, L)",
                "true ? N : \"text\"",
                "\"%{ if B }${S}%{ else }n%{ endif }\"",
                "jsonencode([M, L, c.null])",
                "join(\"\", [for x in L : \"${x}${S}\"])",
                "try(a.m.z, S, 1)",
            ],
        ),
        'B' => (
            &["a.b", "b.b", "true"],
            &[
                "B && B",
                "B || B && B",
                "!B",
                "N > N",
                "S == S",
                "L == L",
                "can(a.m[S == \"x\" ? \"x\" : \"y\"])",
                "b.l == toset(L)",
                "[c.null] == [tostring(null)]",
                "N * 3 == -1",
            ],
        ),
        'L' => (
            &["a.l", "b.l", "c.l"],
            &[
                "[S, S]",
                "toset(L)",
                "[for x in L : \"${x}${S}\"]",
                "[for x in L : x if x != S]",
                "[for i, x in L : \"${i}${x}\" if B]",
                "[for c in L : \"${c}${b.s}${a.m.y}\" if a.b]",
                "[for x in [S] : join(x, [for a in L : \"${a}${x}\"])]",
                "[{v = S}, {v = S}][*].v",
                "[for k, v in M : \"${k}${v}\"]",
                "[for x in [a.m] : join(\"\", [for a in b.l : x.y])]",
                "[for x in [\"t\"] : (true ? 1 : x) if a.b]",
            ],
        ),
        _ => (
            &["a.m"],
            &[
                "{x = N, (\"k${S}\") = N}",
                "{for k, v in M : k => v + N}",
                "merge(M, {y = N})",
                "{for k, v in {for x in [1, 2] : \"x\" => x * N...} : k => v[1]}",
            ],
        ),
    }
}

fn code(hole: char, depth: u32, choices: &mut impl Iterator<Item = usize>) -> String {
    let (leaves, branches) = forms(hole);
    let choice = choices.next().unwrap_or(0);
    let forms = if depth == 0 || choice.is_multiple_of(5) { leaves } else { branches };
    let fill = |character| match character {
        'N' | 'S' | 'B' | 'L' | 'M' => format!("({})", code(character, depth - 1, choices)),
        other => other.into(),
    };
    forms[choice / 5 % forms.len()].chars().map(fill).collect()
}

/// A config whose keys refer to each other, in the given markers.
fn config(choices: Vec<usize>, delimiters: Delimiters) -> RawConfig {
    let choices = &mut choices.into_iter();
    let mut template = |before: &str, hole| {
        let code = format!("{before}({})", code(hole, 3, choices));
        hil_eval::Expression::parse(&code).unwrap().ast().to_template(delimiters)
    };
    let tree = json!({
        "group": {"n": template("", 'N'), "l": template("", 'L'), "s": [template("", 'S')]},
        "same": template("group.l == ", 'L'),
        "exact": template("group.n * 3 + ", 'N'),
        "whole": template("[for k, v in group : v if k != \"s\"] == [b.l, b.n] || ", 'B'),
        "map": template("", 'M'),
    });
    RawConfig::with_options(tree, &Options::new().delimiters(delimiters)).unwrap()
}

fn rendered(config: &RawConfig, scope: &Scope) -> String {
    let done = config.interpolate(scope).unwrap_or_else(|error| panic!("{error}"));
    done.require_known().unwrap();
    done.config().to_text(hil_eval::Format::Json).unwrap()
}

fn choices() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(0..10_000usize, 120)
}

fn split() -> impl Strategy<Value = Vec<bool>> {
    prop::collection::vec(prop::bool::weighted(0.35), VALUES.len())
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        max_shrink_iters: 2000,
        ..Config::default()
    })]

    #[test]
    fn two_stages_equal_one(
        choices in choices(),
        is_late in split(),
        are_secrets in any::<bool>(),
        delimiters in select(vec![Delimiters::Both, Delimiters::Angle, Delimiters::Brace]),
    ) {
        let (config, options) = (config(choices, delimiters), Options::new().delimiters(delimiters));
        let early = scope(|position, value| Some(match (is_late[position], are_secrets) {
            (false, _) => value,
            (true, true) => value.sensitive(),
            (true, false) => Value::unknown(),
        }));
        let rest = staged::residual(&config, &early, &options).unwrap();
        let second = RawConfig::with_options(&rest, &options).unwrap();
        let late = scope(|position, value| is_late[position].then_some(value));
        let whole = rendered(&config, &scope(|_, value| Some(value)));
        prop_assert_eq!(rendered(&second, &late), whole, "{:?}\n{:?}", config.document(), rest);
    }

    #[test]
    fn the_paths_in_waits_for_make_a_key_known(choices in choices(), is_late in split()) {
        let config = config(choices, Delimiters::Both);
        let early = scope(|position, value| Some(if is_late[position] { Value::unknown() } else { value }));
        let keys: Vec<Path> = VALUES.iter().map(|(key, _)| key.parse().unwrap()).collect();
        let done = config.interpolate(&early).unwrap();
        for (key, causes) in staged::waits_for_keys(&done, &early).unwrap() {
            let explanation = staged::explain(&config, &key, &early, &Options::new()).unwrap();
            prop_assert_eq!(&explanation.waits_for, &causes);
            prop_assert!(!explanation.chain.is_empty() && explanation.residual.is_some());
            let is_given = |position: usize| causes.iter().any(|cause| {
                matches!(cause, Cause::Value(path) if path.starts_with(&keys[position]))
            });
            let given = scope(|position, value| {
                Some(if is_late[position] && !is_given(position) { Value::unknown() } else { value })
            });
            let value = config.interpolate(&given).unwrap().tree().get(&key);
            prop_assert!(value.is_some_and(|value| value.is_wholly_known()), "{key}: {:?}", config.document());
        }
    }
}

fn with_late() -> Scope {
    let mut scope = Scope::new();
    scope.insert("late", Value::unknown()).unwrap();
    scope
}

#[test]
fn values_keep_their_types() {
    let options = Options::new();
    for code in [
        "toset([tolist([1]), tolist([2, 3])])",
        "tomap({a = tostring(null)})",
        "slice(tolist([{a = toset([1])}]), 0, 0)",
        "true ? {} : tomap({a = [true]})",
        "true ? [] : toset([\"\"])",
        "true ? null : {a = tolist([\"\"])}",
        "[tolist([]), tonumber(null), null]",
        "[-2 / 3, 1e30, -0.125, tonumber(\"-Inf\")]",
        "{\"for\" = 1, \"a b\" = 2, \"$${x}\" = 3}",
    ] {
        let value = hil_eval::Expression::parse(code).unwrap().evaluate(&Scope::new()).unwrap();
        let tree = json!({
            "pair": format!("$<[{code}, late.n]>"),
            "box": {"known": format!("$<{code}>"), "unknown": "$<late.n>"},
            "read": "$<box>",
        });
        let rest =
            staged::residual(&RawConfig::new(tree).unwrap(), &with_late(), &options).unwrap();
        let late = Scope::from_serialize(json!({"late.n": 1})).unwrap();
        let done = RawConfig::new(&rest).unwrap().interpolate(&late).unwrap();
        for key in ["pair[0]", "read.known"] {
            let again = done.config().get(&key.parse().unwrap()).unwrap();
            assert_eq!((again.ty(), &again), (value.ty(), &value), "{key} in {rest:?}");
        }
    }
}

#[test]
fn an_open_ended_object_keeps_its_known_attributes() {
    let mut early = with_late();
    early.insert("late.port", 443).unwrap();
    let config = RawConfig::new(json!({"all": "$<jsonencode(late)>"})).unwrap();
    let rest = staged::residual(&config, &early, &Options::new()).unwrap();
    assert_eq!(json!(rest), json!({"all": "$<jsonencode(merge(late, {port = 443}))>"}));
}

#[test]
fn a_long_chain_is_explained_within_a_linear_budget() {
    const LENGTH: usize = 5000;
    let link = |n: usize| (format!("k{n}"), json!(format!("$<k{} + late.n + late.m>", n - 1)));
    let mut tree: serde_json::Map<_, _> = (1..=LENGTH).map(link).collect();
    tree.insert("k0".into(), json!(0));
    let (config, mut scope) = (RawConfig::new(tree).unwrap(), with_late());
    let mut limits = hil_eval::Limits::default();
    (limits.steps, limits.steps_per_input_byte) = (200 * LENGTH as u64, 0);
    scope.set_limits(limits);

    let keys = staged::waits_for_keys(&config.interpolate(&scope).unwrap(), &scope).unwrap();
    assert!(keys.len() == LENGTH && keys.iter().all(|(_, causes)| causes.len() == 2));
    let last = format!("k{LENGTH}").parse().unwrap();
    let explanation = staged::explain(&config, &last, &scope, &Options::new()).unwrap();
    assert_eq!(explanation.chain.len(), 3 * LENGTH - 1);
    staged::residual(&config, &scope, &Options::new()).unwrap();
}

#[test]
fn the_deepest_expressions_are_staged_on_a_small_stack() {
    let nests = [
        ("[", "]", 248),
        ("upper(", ")", 248),
        ("{a = ", "}", 248),
        ("late.m[", "]", 248),
        ("late.c ? 1 : ", "", 248),
        ("-", "", 248),
        ("try(", ", 1)", 248),
        ("\"a${", "}\"", 248),
        ("[for x in late.l : ", "]", 248),
        ("[for x in [1] : ", "]", 246),
        ("[for x in [1] : x if ", " == []]", 120),
        ("late.n * (", ")", 248),
    ];
    let stage = move || {
        for (open, close, levels) in nests {
            let code = format!("${{{}late.x{}}}", open.repeat(levels), close.repeat(levels));
            let config = RawConfig::new(json!({"deep": code})).unwrap();
            let rest = staged::residual(&config, &with_late(), &Options::new());
            assert!(json!(rest.unwrap())["deep"].as_str().unwrap().contains("late.x"), "{open}");
        }
        let value = format!("$<{}1{}>", "[".repeat(248), "]".repeat(248));
        let leaf = json!({"known": value, "unknown": "$<late.x>"});
        let config = RawConfig::new((0..248).fold(leaf, |inner, _| json!({"a": inner}))).unwrap();
        let (scope, options) = (with_late(), Options::new());
        staged::residual(&config, &scope, &options).unwrap();
        let keys = staged::waits_for_keys(&config.interpolate(&scope).unwrap(), &scope).unwrap();
        assert_eq!(keys[0].1, [Cause::Value("late.x".parse().unwrap())]);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(stage).unwrap().join().unwrap();
}

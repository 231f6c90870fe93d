//! Work and memory that input can make large must be paid for. The cases are model-written.
//!
//! Each expression runs 50 times in two scopes that differ only in size. It must fit the budget
//! with the small one and exceed it with the large one, so no test needs a clock.

use hil_eval::{
    Error, ErrorKind, Expression, Limit, Limits, Scope, Type, UNKNOWN_SENTINEL, Unknown, Value,
};

const SMALL: usize = 2;
const LARGE: usize = 2_000;

fn scope(size: usize, limits: Limits) -> Result<Scope, Error> {
    let wide = Type::tuple(vec![Type::Number; size]);
    let zeros = Value::tuple(vec![0; size]);
    let unknowns = Value::tuple(vec![Value::unknown(); size]);
    let attributes = || (0..size).map(|index| (format!("a{index}"), Value::unknown()));
    let nulls = (0..50).map(|index| (index.to_string(), Value::NULL));
    let values = [
        ("later", Value::unknown()),
        ("text", "k".repeat(16 * size).into()),
        ("prefixed", Unknown::string_with_prefix(" ".repeat(64 * size)).into()),
        ("later_wide", Unknown::new(Type::list(wide.clone())).into()),
        ("none_wide", Value::tuple([0; 0]).convert(&Type::list(wide))?),
        ("list_wide", Value::list([zeros.clone()])?),
        ("map_wide", Value::object([("a", zeros.clone())]).convert(&Type::map(Type::Dynamic))?),
        ("open", Unknown::open_object(attributes()).into()),
        ("unsettled", unknowns.convert(&Type::set(Type::Number))?),
        ("unknowns", unknowns),
        ("secrets", Value::tuple(vec![Value::from(0).sensitive(); size])),
        ("nulls", Value::object(nulls.chain([("wide".into(), zeros)]))),
    ];
    let mut scope = Scope::new();
    scope.insert_all(Value::object(values))?;
    scope.set_limits(limits);
    Ok(scope)
}

fn limits(steps: u64, bytes: u64) -> Limits {
    let mut limits = Limits::default();
    (limits.steps, limits.steps_per_input_byte) = (steps, 0);
    (limits.bytes, limits.bytes_per_input_byte) = (bytes, 0);
    limits
}

/// The bodies, of those that `bodies` gives for each size, whose cost does not grow to `expected`.
fn unpaid(limits: Limits, expected: Limit, bodies: impl Fn(usize) -> Vec<String>) -> Vec<String> {
    let [small, large] = [SMALL, LARGE].map(|size| scope(size, limits).unwrap());
    let run = |body: &str, scope| {
        let repeated = format!("length([{}])", format!("can({body}),").repeat(50));
        Expression::parse(&repeated).unwrap().evaluate(scope)
    };
    let pairs = bodies(SMALL).into_iter().zip(bodies(LARGE));
    let unpaid = pairs.filter(|(short, long)| {
        assert_eq!(run(short, &small).unwrap(), 50.into(), "{short}");
        !run(long, &large).is_err_and(|error| *error.kind() == ErrorKind::Limit(expected))
    });
    unpaid.map(|(short, _)| short).collect()
}

fn assert_costs_steps(bodies: &[&str]) {
    let bodies = |_| bodies.iter().map(|body| body.to_string()).collect();
    assert_eq!(unpaid(limits(40_000, u64::MAX), Limit::Steps(40_000), bodies), [""; 0]);
}

#[test]
fn long_keys_cost_steps() {
    assert_costs_steps(&[
        "{a = 1}[text]",
        "map_wide[text]",
        "later[text]",
        "{(text) = 1}",
        "{for key in [text] : key => 1}",
        "lookup({}, text, 0)",
        "parseint(text, 2)",
        r#"replace(text, "k", "")"#,
    ]);
}

#[test]
fn wide_types_cost_steps() {
    assert_costs_steps(&[
        "later_wide[0]",
        "later_wide[*]",
        "none_wide[*]",
        "list_wide[later + 1]",
        "element(list_wide, later)",
        "slice(list_wide, 0, 0)",
        "reverse(none_wide)",
        "merge(map_wide, map_wide)",
        "concat(list_wide, [])",
    ]);
}

#[test]
fn what_is_known_of_an_unknown_costs_steps() {
    assert_costs_steps(&[
        "length(open)",
        "length(unsettled)",
        "issensitive(open)",
        "jsondecode(prefixed)",
    ]);
}

#[test]
fn long_expressions_cost_steps_even_where_they_fail() {
    let bodies = |size: usize| {
        vec![
            format!("absent{}", ".a".repeat(size)),
            format!("absent[0]{}", ".a".repeat(size)),
            format!("later.{}", "a".repeat(16 * size)),
            format!("{}()", "f".repeat(size)),
            format!("absent{}", " + 1".repeat(20 * size)),
            format!("\"{}\"{}", "${-true}".repeat(size.isqrt()), " || false".repeat(size.isqrt())),
        ]
    };
    assert_eq!(unpaid(limits(40_000, u64::MAX), Limit::Steps(40_000), bodies), [""; 0]);
}

#[test]
fn a_conversion_pays_for_each_null_that_takes_a_wide_type() {
    let bodies = |_| vec!["tomap(nulls)".into()];
    assert_eq!(unpaid(limits(400_000, u64::MAX), Limit::Steps(400_000), bodies), [""; 0]);
}

#[test]
fn copies_that_share_nothing_cost_bytes() {
    let bodies = [
        "coalesce(secrets)",
        "[for key in sensitive([1]) : unknowns]",
        "[unknowns][sensitive(0)]",
        "later ? list_wide[0] : list_wide[0]",
    ];
    let bodies = |_| bodies.map(String::from).into();
    assert_eq!(unpaid(limits(u64::MAX, 1_000_000), Limit::Bytes(1_000_000), bodies), [""; 0]);
}

#[test]
fn an_open_object_keeps_its_mark_as_a_map() -> Result<(), Error> {
    let open = Unknown::open_object([("password", Value::from("hunter2").sensitive())]);
    assert!(Value::from(open).convert(&Type::map(Type::String))?.is_sensitive());
    Ok(())
}

/// If each insert rebuilt the list or its element, this would not end in any reasonable time.
#[test]
fn many_inserts_into_one_list() -> Result<(), Error> {
    const COUNT: usize = 30_000;
    let mut scope = Scope::new();
    scope.insert("list", Value::tuple(vec![Value::object([("id", 0)]); COUNT]))?;
    for index in 0..COUNT {
        scope.insert(&format!("list.{index}.id"), index)?;
        scope.insert(&format!("list.0.key{index}"), index)?;
    }
    let read = |scope: &Scope, text| Expression::parse(text)?.evaluate(scope);
    let sizes = read(&scope, "[length(list), length(list[0]), list[12].id, list.0.key7]")?;
    assert_eq!(sizes, Value::tuple([COUNT, COUNT + 1, 12, 7]));

    scope.insert("list.1", UNKNOWN_SENTINEL)?;
    assert!(read(&scope, "list[1].id")?.is_unknown());
    scope.insert("list.name", "now a map")?;
    assert_eq!(read(&scope, "list")?, Value::object([("name", "now a map")]));
    Ok(())
}

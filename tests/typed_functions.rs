//! Host functions made from closures with typed arguments, and reading a signature back.

use std::collections::{BTreeMap, HashMap};

use hil_eval::{
    Error, ErrorKind, Expression, Function, Limit, Param, Result, Scope, Type, TypedValue, Value,
};

fn evaluate(function: &Function, text: &str) -> Result<Value> {
    let mut scope = Scope::new();
    scope.register(function.clone());
    scope.insert("later", Value::unknown())?;
    scope.insert("secret", Value::from("hunter2").sensitive())?;
    Expression::parse(text)?.evaluate(&scope)
}

fn identity<T: TypedValue + 'static>() -> Function {
    Function::typed("f", ["given"], |given: T| given)
}

#[test]
fn the_signature_comes_from_the_rust_types() {
    let body = |_: bool, _: Option<u8>, _: Vec<String>, _: HashMap<String, f64>, _: Value| vec![1];
    let function = Function::typed("f", ["a", "b", "c", "d", "e"], body);
    assert_eq!(
        function.to_string(),
        "f(a: bool, b: number, c: list(string), d: map(number), e) -> list(number)"
    );
    assert_eq!(Function::typed("yes", [], || true).to_string(), "yes() -> bool");
}

#[test]
fn a_signature_can_be_read_back() {
    let function = Function::new("f", |_| Ok(Value::NULL))
        .param(Param::string("text"))
        .variadic(Param::any("rest"))
        .returns(Type::Bool);
    let params: Vec<_> = function.get_params().iter().map(|p| (p.name(), p.ty())).collect();
    assert_eq!(params, [("text", &Type::String), ("rest", &Type::Dynamic)]);
    assert_eq!((function.get_required(), function.is_variadic()), (1, true));
    assert_eq!(function.get_returns(), &Type::Bool);
    assert!(!identity::<bool>().is_variadic());
}

#[test]
fn values_go_in_and_come_out_as_the_declared_type() {
    let cases = [
        (identity::<bool>(), r#""true""#, "true"),
        (identity::<String>(), "12", r#""12""#),
        (identity::<i8>(), r#""-128""#, "-128"),
        (identity::<u128>(), &u128::MAX.to_string(), &u128::MAX.to_string()),
        (identity::<f64>(), "0.1", "0.1"),
        (identity::<f64>(), r#""-Inf""#, r#"tonumber("-Inf")"#),
        (identity::<Option<String>>(), "null", "tostring(null)"),
        (identity::<Vec<String>>(), "toset([2, 1])", r#"tolist(["1", "2"])"#),
        (identity::<Vec<Option<u8>>>(), "[1, null]", "tolist([1, null])"),
        (identity::<BTreeMap<String, Vec<u8>>>(), "{a = [1]}", "tomap({a = tolist([1])})"),
        (
            identity::<HashMap<String, u8>>(),
            "{b = 1, a = 2, c = 3}",
            "tomap({a = 2, b = 1, c = 3})",
        ),
        (identity::<Value>(), "null", "null"),
        (identity::<Vec<Value>>(), r#"[1, "a", [null]]"#, r#"[1, "a", [null]]"#),
        (identity::<HashMap<String, Value>>(), "{a = 1, b = {}}", "{a = 1, b = {}}"),
    ];
    for (function, given, want) in cases {
        let got = evaluate(&function, &format!("f({given})")).unwrap();
        let want = evaluate(&function, want).unwrap();
        assert_eq!((got.ty(), got), (want.ty(), want), "{function}");
    }
}

#[test]
fn an_argument_that_does_not_fit_is_named_and_not_quoted() {
    let cases = [
        (identity::<u8>(), "777", "from 0 to 255"),
        (identity::<usize>(), "-777", "from 0 to"),
        (identity::<i64>(), "777.5", "whole number"),
        (identity::<f64>(), "777e400", "64-bit float"),
        (identity::<bool>(), r#""777""#, "bool"),
        (identity::<String>(), "null", "null"),
        (identity::<Vec<String>>(), "[777, null]", "found null"),
        (identity::<Vec<Value>>(), "777", "expected a list"),
        (identity::<BTreeMap<String, Value>>(), "[777]", "expected a map"),
        (identity::<BTreeMap<String, u8>>(), "{k777 = 777}", "from 0 to 255"),
    ];
    for (function, given, cause) in cases {
        let error = evaluate(&function, &format!("f({given})")).unwrap_err();
        let message = error.without_excerpts().to_string();
        assert!(message.contains("parameter `given`") && message.contains(cause), "{message}");
        assert!(!message.contains("777"), "{message}");
    }
}

#[test]
fn nan_in_a_result_is_an_error() {
    let alone = Function::typed("f", [], || f64::NAN);
    let nested = Function::typed("f", [], || BTreeMap::from([("a".into(), vec![Some(f64::NAN)])]));
    for function in [alone, nested] {
        let error = evaluate(&function, "f()").unwrap_err();
        assert!(error.kind().code() == "call" && error.to_string().contains("NaN"), "{error}");
    }
}

#[test]
fn a_closure_fails_with_its_own_error() {
    let refuse = Function::typed("f", ["name"], |name: String| Err::<u8, _>(format!("no {name}")));
    assert!(evaluate(&refuse, r#"f("bob")"#).unwrap_err().to_string().contains("no bob"));
    assert!(!evaluate(&refuse, "f(secret)").unwrap_err().to_string().contains("hunter2"));
    assert_eq!(evaluate(&refuse, r#"try(f("bob"), 1)"#).unwrap(), 1.into());

    let limit = Function::typed("f", [], || Err::<u8, _>(Error::from(Limit::Steps(1))));
    let error = evaluate(&limit, "try(f(), 1)").unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::Limit(Limit::Steps(1)));
}

#[test]
fn unknowns_and_marks_are_settled_around_the_closure() {
    let texts = identity::<Vec<String>>();
    let waiting = evaluate(&texts, "f([later])").unwrap();
    assert!(waiting.is_unknown() && waiting.ty() == Type::list(Type::String));
    assert!(evaluate(&texts, "f([secret])").unwrap().is_sensitive());
    assert_eq!(evaluate(&texts, "f(later) == null").unwrap(), false.into());
    for function in [identity::<Option<u8>>(), identity::<Value>()] {
        assert!(evaluate(&function, "f(later) == null").unwrap().is_unknown());
    }
}

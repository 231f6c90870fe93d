//! `env`.

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("env", env)
            .summary("Reads an environment variable; `default` is for one that is not set.")
            .example(r#"env("NOT_SET", "dev")"#, r#""dev""#)
            .param(Param::string("name"))
            .optional(
                Param::any("default").allow_null().allow_unknown().allow_sensitive().allow_tagged(),
            )
            .may_return_null(),
    ]
}

fn env(args: &Arguments<'_>) -> Result<Value> {
    let name = args.string(0);
    match (args.caller.host().variable(name)?, args.iter().nth(1)) {
        (Some(late), Some(default)) if late.is_unknown() => {
            let either = Value::from(Value::unknown_from(Type::Dynamic, [&late, default]));
            Ok(either.sensitive_if(late.is_sensitive() || default.contains_sensitive()))
        }
        (Some(value), _) => Ok(value),
        (None, Some(default)) => Ok(default.clone()),
        (None, None) => Err(args.invalid(0, "this variable is not set").with_detail(name)),
    }
}

//! `env` and `shellvar`.

use crate::error::{Error, ErrorKind, Result};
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
Function::new("shellvar", shellvar)
 .summary("Reads a variable as `$NAME` does under shell delimiters: without a default, one that is not set is empty, with a warning.")
 .example(r#"shellvar("NOT_SET", "dev")"#, r#""dev""#)
 .param(Param::string("name"))
 .optional(Param::string("default").allow_null())
 .returns(Type::String)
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

fn shellvar(args: &Arguments<'_>) -> Result<Value> {
    let (name, host) = (args.string(0), args.caller.host());
    let found = match host.variable(name) {
        Ok(Some(value)) if host.environment.is_allowed() => Some(value),
        Err(error) if host.environment.is_allowed() => return Err(error),
        outside => match args.caller.earlier_entry(name)? {
            Some(entry) => Some(args.convert(0, &entry, &Type::String)?),
            None => outside?,
        },
    };
    Ok(found.or_else(|| args.iter().nth(1).cloned()).unwrap_or_else(|| {
        args.budget.effects.warn(|| {
            let warning = Error::new(ErrorKind::UnsetVariable).with_detail(name);
            warning
                .with_help("if it may be unset, give it a default, even an empty one: `${NAME:-}`")
                .at(args.span(0))
        });
        "".into()
    }))
}

//! `omit`, `required` and `include`, which are for the keys of a config.

use crate::error::{Error, ErrorKind, Propagation, Result};
use crate::eval::{Arguments, Function, Param};
use crate::value::Value;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("omit", omit)
            .summary("As the whole value of a key, or a branch of its conditional, removes the entry, the list item or the document.")
            .example(r#"true ? "kept" : omit()"#, r#""kept""#),
        Function::new("required", required)
            .summary("Fails with the text `why`, unless a later layer overrides the key.")
            .example(r#"can(required("ask ops"))"#, "false")
            .optional(Param::string("why")),
        Function::new("include", include)
            .summary("As the whole value of a key, stands for the tree of another file.")
            .example(r#"true ? "kept" : include("db.yaml")"#, r#""kept""#)
            .param(Param::string("path")),
    ]
}

/// The config takes this error for the outcome, where the call stands in the right place.
fn omit(_: &Arguments<'_>) -> Result<Value> {
    Err(Error::new(ErrorKind::Omit).with_propagation(Propagation::Uncatchable))
}

fn required(args: &Arguments<'_>) -> Result<Value> {
    let why = Some(args.string(0)).filter(|why| !why.is_empty());
    Err(why.into_iter().fold(Error::new(ErrorKind::Required), Error::with_detail))
}

/// A project puts the file in place of the call before anything runs, unless a check cannot read it.
fn include(args: &Arguments<'_>) -> Result<Value> {
    if args.caller.host().is_checking {
        return Ok(Value::unknown());
    }
    Err(Error::invalid(
        "`include` works only as the whole value of a key, in a file that is loaded as a layer",
    )
    .with_help(
        "to choose a file, put the condition in the path; to read data, use `yamldecode(file(…))`",
    )
    .with_propagation(Propagation::Uncatchable))
}

//! `yamlencode` and `yamldecode`.
//!
//! Both follow Terraform, whose YAML is not that of our documents: its output is hashed and
//! compared, and modules rely on what it takes for a bool or a date.

mod decode;
mod encode;
mod timestamp;

use crate::eval::{Function, Param};
use crate::value::Type;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("yamlencode", encode::encode)
            .summary("Writes a value as YAML, with sorted keys and quoted strings.")
            .example(r#"yamlencode({b = [1], a = "x"})"#, r#""\"a\": \"x\"\n\"b\":\n- 1\n""#)
            .param(Param::any("value").allow_null().by_value())
            .returns(Type::String),
        Function::new("yamldecode", decode::decode)
            .summary("Reads one YAML document, in which `yes` and `off` are bools.")
            .example(r#"yamldecode("a: [1, yes]")"#, "{a = [1, true]}")
            .param(Param::string("text"))
            .may_return_null(),
    ]
}

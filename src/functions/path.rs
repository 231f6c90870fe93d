//! Functions on the text of a path. They touch no file, and only `/` separates, on every system.

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("basename", |args| Ok(basename(args.string(0)).into()))
            .summary("Gives the last part of a path.")
            .example(r#"basename("srv/www/index.html")"#, r#""index.html""#)
            .param(Param::string("path"))
            .returns(Type::String),
        Function::new("dirname", dirname)
            .summary("Gives a path without what follows its last `/`.")
            .example(r#"dirname("srv/www/index.html")"#, r#""srv/www""#)
            .param(Param::string("path"))
            .returns(Type::String),
    ]
}

fn basename(path: &str) -> &str {
    let nameless = if path.is_empty() { "." } else { "/" };
    path.rsplit('/').find(|name| !name.is_empty()).unwrap_or(nameless)
}

fn dirname(args: &Arguments<'_>) -> Result<Value> {
    let path = args.string(0);
    args.spend_steps(path.len() as u64 / 8)?;
    Ok(clean(path.trim_end_matches(|c| c != '/')).into())
}

/// The shortest spelling of `path`: no `.`, no doubled or last `/`, and `..` only at the start.
pub(super) fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut cleaned = String::from(root);
    // What no `..` can take away.
    let mut fixed_bytes = root.len();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." && (cleaned.len() > fixed_bytes || !root.is_empty()) {
            cleaned.truncate(cleaned.rfind('/').unwrap_or(0).max(fixed_bytes));
            continue;
        }
        if cleaned.len() > root.len() {
            cleaned.push('/');
        }
        cleaned.push_str(name);
        if name == ".." {
            fixed_bytes = cleaned.len();
        }
    }
    if cleaned.is_empty() { ".".into() } else { cleaned }
}

//! What the targets share: small limits, and a scope with a secret and an unknown.

use std::sync::LazyLock;

use hil_eval::{Document, Format, Limits, Options, Project, ProjectBuilder, Scope, Value};

/// Mutation will not guess it, so it can only show by a leak.
pub const SECRET: &str = "q7zx9vk2w4jm";

/// Small, so that an input near a limit is still quick.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.steps, limits.bytes) = (100_000, 1 << 20);
    limits
}

pub fn options() -> Options {
    Options::new().limits(limits())
}

pub static SCOPE: LazyLock<Scope> = LazyLock::new(|| {
    let mut scope = Scope::new();
    let values = include_str!("../../tests/cases/scope.json");
    scope.insert_all(Document::parse(values, Format::Json).unwrap()).unwrap();
    scope.insert("u", Value::unknown()).unwrap();
    scope.insert("s", Value::from(SECRET).sensitive()).unwrap();
    scope.set_limits(limits());
    scope
});

pub fn project() -> ProjectBuilder {
    Project::builder(SCOPE.clone(), options())
}

/// The files and arguments of one input, which has a form feed between them.
pub fn parts<const N: usize>(text: &str) -> [&str; N] {
    let mut parts = text.splitn(N, '\x0c');
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// The format that a part names, or YAML.
pub fn format(name: &str) -> Format {
    match name {
        "json" => Format::Json,
        "toml" => Format::Toml,
        "env" => Format::Env,
        "hcl" => Format::Hcl,
        _ => Format::Yaml,
    }
}

/// Printing an error runs code too.
pub fn shown<T>(outcome: hil_eval::Result<T>) -> Option<T> {
    outcome.inspect_err(|error| assert!(!error.to_string().is_empty())).ok()
}

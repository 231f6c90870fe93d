//! Telling a module of Terraform 0.11 by its `required_version`.

use super::declarations::Declarations;
use crate::error::{Diagnostic, Error, ErrorKind};

/// The first release with today's language.
const FIRST: [u32; 3] = [0, 12, 0];

pub(super) fn warnings(declarations: &Declarations) -> impl Iterator<Item = Diagnostic> {
    let settings =
        declarations.blocks("terraform").filter_map(|block| block.content.code("required_version"));
    let old = settings.filter(|code| {
        code.literal()
            .and_then(|it| it.as_str())
            .is_some_and(|it| it.split(',').any(ends_before_first))
    });
    old.flat_map(|code| {
        let warning = Error::new(ErrorKind::Module(
            "this module is for Terraform 0.11 or earlier, whose language is another".into(),
        ));
        warning
            .with_help("its values may be wrong; upgrade it with `terraform 0.12upgrade`")
            .located(Some(code.location.clone()))
            .without_excerpts()
            .into_warnings()
    })
}

fn ends_before_first(constraint: &str) -> bool {
    let constraint = constraint.trim();
    let (operator, version) =
        constraint.split_at(constraint.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
    let parts: Vec<u32> = version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    let version = [0, 1, 2].map(|at| parts.get(at).copied().unwrap_or(0));
    match operator.trim() {
        _ if parts.is_empty() => false,
        "" | "=" | "<=" => version < FIRST,
        "<" => version <= FIRST,
        "~>" => parts.len() > 2 && version < FIRST,
        _ => false,
    }
}

//! Completion and signature help, in text that does not parse yet.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::workspace::Spot;
use crate::code::ast::Expr;
use crate::editor::{Answer, Cursor};
use crate::eval::{Function, Scope};
use crate::expression::Expression;
use crate::format::Format;
use crate::limits::Limits;
use crate::project::{Project, Typed, Unit, member_names};
use crate::syntax::{Delimiters, open_call, openers};
use crate::value::{Path, Text, is_identifier};

/// The protocol's kinds of items.
const FUNCTION: u8 = 3;
const FIELD: u8 = 5;
const VARIABLE: u8 = 6;

/// How far back the marker of a template over several lines is looked for.
const MARKER_REACH: usize = 4096;

pub(super) fn completion(spot: &Spot<'_>) -> Option<Json> {
    let (before, after) = spot.text.split_at(spot.offset);
    let Typed { owner, word } = Typed::at_end_of(before.rsplit(['\n', '\r']).next()?);
    let start = before.len() - word.len() - owner.map_or(0, |owner| owner.len() + 1);
    let after = after.trim_start_matches(|it: char| it.is_alphanumeric() || "_.".contains(it));
    let (rest_of_line, later) = after.split_at(after.find(['\n', '\r']).unwrap_or(after.len()));
    // With `null` in place of what is being typed, and its line closed, the code around it parses.
    let mended = format!("{}null{rest_of_line}", &before[..start]);
    let closers = closers(mended.rsplit(['\n', '\r']).next()?);
    let mut ends = vec![String::new(), closers.clone(), closers.clone() + "'", closers + "\""];
    ends.dedup();
    let cursor = Cursor { file: &spot.name, offset: start as u32 + 1 };
    // The dots of a relative reference are its first name.
    let dots = owner
        .filter(|it| it.bytes().all(|byte| byte == b'.'))
        .map(|it| Path::from_iter([format!("{it}.").as_str()]));
    let parsed = owner.filter(|_| dots.is_none()).and_then(|it| Expression::parse(it).ok());
    let path = dots.or_else(|| owner.map_or(Some(Path::default()), |it| it.parse().ok()));
    let nothing = Expr::literal(true);
    ends.iter()
        .find_map(|end| {
            let analysis = spot
                .workspace
                .analyse(&spot.unit, Some((spot.file, [&mended, end, later].concat())));
            let project = analysis.project()?;
            let answer = project
                .answer_at(cursor, Some(parsed.as_ref().map_or(&nothing, Expression::ast)))
                .filter(|it| it.bound.is_some())?;
            let written =
                path.as_ref().map(|path| project.names_after(path, cursor)).unwrap_or_default();
            Some(items(project, spot, answer, written, owner.is_none()))
        })
        .or_else(|| {
            // The rest of the file may still tell.
            let (project, path) = (
                spot.analysis.project()?,
                path.as_ref()
                    .filter(|_| owner.is_some() && matches!(spot.unit, Unit::Module { .. }))?,
            );
            Some(
                project
                    .names_after(path, cursor)
                    .iter()
                    .map(|name| json!({"label": name.as_str(), "kind": FIELD}))
                    .collect(),
            )
        })
}

/// What closes all that `line` leaves open.
fn closers(line: &str) -> String {
    let closer = |opener| Some([')', ']', '}', '>', '"']["([{<\"".find(opener)?]);
    openers(line, Delimiters::Both, &Limits::DEFAULT).chars().rev().filter_map(closer).collect()
}

fn items(
    project: &Project,
    spot: &Spot<'_>,
    answer: Answer,
    written: Vec<Text>,
    is_first_name: bool,
) -> Json {
    let mut names = BTreeSet::from_iter(written);
    let values = answer.cases.iter().filter_map(|(_, outcome)| outcome.as_ref().ok());
    names.extend(values.flat_map(member_names));
    if is_first_name {
        let built_in: &[&str] = if matches!(spot.unit, Unit::Module { .. }) {
            &["path", "terraform"]
        } else {
            &["env", "self", "var"]
        };
        let given = project.scope().names().into_iter().filter(|name| *name != "output");
        names.extend(
            answer
                .bound
                .into_iter()
                .flatten()
                .chain(given.chain(built_in.iter().copied()).map(Text::from)),
        );
    }
    let kind = if is_first_name { VARIABLE } else { FIELD };
    let names = names
        .iter()
        .filter(|name| is_identifier(name))
        .map(|name| json!({"label": name.as_str(), "kind": kind}));
    let functions = project.scope().functions().into_iter().filter(|_| is_first_name);
    let functions = functions.map(|it| json!({"label": it.name(), "kind": FUNCTION, "detail": it.to_string(), "documentation": it.get_summary()}));
    names.chain(functions).collect()
}

pub(super) fn function<'s>(scope: &'s Scope, name: &str) -> Option<&'s Function> {
    scope.functions().into_iter().find(|it| it.name() == name.trim_start_matches("core::"))
}

pub(super) fn signature_help(spot: &Spot<'_>) -> Option<Json> {
    let before = &spot.text[..spot.offset];
    let (name, argument) = match Format::of_path(spot.file) {
        Some(Format::Hcl) => open_call(before, false, Delimiters::Brace)?,
        _ => {
            let near =
                &before[before.ceil_char_boundary(before.len().saturating_sub(MARKER_REACH))..];
            let marker =
                ["${", "$<", "%{"].into_iter().filter_map(|opener| near.rfind(opener)).max()?;
            // A marker may stand inside another on the same line.
            open_call(&near[near[..marker].rfind('\n').unwrap_or(0)..], true, Delimiters::Both)?
        }
    };
    let plain = Scope::new();
    let function = function(spot.analysis.project().map_or(&plain, Project::scope), name)?;
    let label = function.to_string();
    let parameters =
        Vec::from_iter(function.get_params().iter().map(|param| json!({"label": param.name()})));
    let active = if function.is_variadic() {
        argument.min(parameters.len().saturating_sub(1))
    } else {
        argument
    };
    Some(json!({
        "signatures": [{"label": label, "documentation": function.get_summary(), "parameters": parameters}],
        "activeSignature": 0,
        "activeParameter": active,
    }))
}

//! Diagnostics, hovers, hints, definitions and references, as the protocol spells them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::{Value as Json, json};

use super::completion::function;
use super::protocol::Range;
use super::shown;
use super::workspace::{Spot, Workspace};
use crate::editor::Answer;
use crate::error::{Diagnostic, ErrorKind, Severity};

use crate::source::{Location, SourceKind, identity};

/// The protocol's tag for code that has no use.
const UNNECESSARY: u8 = 1;

/// Those of each file that is open or has any.
pub(super) fn diagnostics(
    workspace: &Workspace,
    reword: &dyn Fn(&Diagnostic) -> Diagnostic,
) -> BTreeMap<PathBuf, Vec<Json>> {
    let mut all =
        BTreeMap::from_iter(workspace.buffers.keys().map(|file| (file.clone(), Vec::new())));
    let (mut seen, mut identities) = (BTreeSet::new(), BTreeMap::new());
    for (unit, analysis) in workspace.analyses() {
        for diagnostic in analysis.diagnostics().iter().map(reword) {
            let location = diagnostic.location().filter(|it| it.source.kind == SourceKind::File);
            let file = match location {
                Some(it) => Some(
                    identities
                        .entry(it.file().to_owned())
                        .or_insert_with(|| identity(it.file().as_ref()))
                        .clone(),
                ),
                None => workspace
                    .buffers
                    .keys()
                    .find(|file| workspace.unit_of(file).as_ref() == Some(unit))
                    .cloned(),
            };
            let Some(file) = file.filter(|_| !unit.repeats(&diagnostic)) else { continue };
            let range = location.map(|it| workspace.range_in(&file, it)).unwrap_or_default();
            if seen.insert((file.clone(), range, diagnostic.message())) {
                all.entry(file).or_default().push(spelt(&diagnostic, range));
            }
        }
    }
    all
}

fn spelt(diagnostic: &Diagnostic, range: Range) -> Json {
    let is_unused = diagnostic.kind == ErrorKind::Unused;
    let key =
        diagnostic.key().filter(|_| is_unused).map(|key| format!("{key}: ")).unwrap_or_default();
    let help = diagnostic.help().map(|help| format!("\n{help}")).unwrap_or_default();
    json!({
        "range": range,
        "severity": if diagnostic.severity() == Severity::Error { 1 } else { 2 },
        "code": diagnostic.kind().code(),
        "source": "hil-eval",
        "message": format!("{key}{}{help}", diagnostic.message()),
        "tags": Vec::from_iter(is_unused.then_some(UNNECESSARY)),
    })
}

pub(super) fn hover(spot: &Spot<'_>) -> Option<Json> {
    let project = spot.analysis.project()?;
    let answer = project.answer_at(spot.cursor(), None)?;
    let function = answer.function.as_ref().and_then(|name| function(project.scope(), name));
    let text =
        Some(shown::hover(&answer, function, project.scope())).filter(|it| !it.is_empty())?;
    Some(
        json!({"contents": {"kind": "plaintext", "value": text}, "range": spot.workspace.range_in(spot.file, &answer.location)}),
    )
}

pub(super) fn hints(spot: &Spot<'_>, wanted: Range) -> Option<Json> {
    let mut answers = spot.analysis.project()?.computed_in(&spot.name);
    answers.sort_by_key(|answer| answer.location.span().start);
    let lines = answers.chunk_by(|a, b| a.location.end().line() == b.location.end().line());
    let hint = |answers: &[Answer]| {
        let last = &answers.last()?.location;
        let is_wanted = (wanted.start.line..=wanted.end.line).contains(&(last.end().line() - 1));
        let hints = Vec::from_iter(answers.iter().filter(|_| is_wanted).filter_map(shown::hint));
        (!hints.is_empty()).then(|| {
            json!({
                "position": spot.workspace.range_in(spot.file, &last.end_of_line()).start,
                "label": format!("= {}", hints.join("; ")),
                "paddingLeft": true,
            })
        })
    };
    Some(lines.filter_map(hint).collect())
}

/// Where the name at `spot` is declared.
fn declarations(spot: &Spot<'_>) -> Vec<Location> {
    let around = spot.analysis.links().iter().filter(|link| spot.cursor().is_in(&link.at));
    let nearest = around.min_by_key(|link| (link.is_declaration, link.at.span().range().len()));
    nearest
        .map(|link| link.to.clone())
        .or_else(|| Some(spot.analysis.project()?.declarations_at(spot.cursor())))
        .unwrap_or_default()
}

fn listed(workspace: &Workspace, places: impl IntoIterator<Item = (PathBuf, Range)>) -> Json {
    places
        .into_iter()
        .map(|(file, range)| json!({"uri": workspace.uri_of(&file), "range": range}))
        .collect()
}

pub(super) fn definition(spot: &Spot<'_>) -> Option<Json> {
    let found = declarations(spot);
    let in_files = found.iter().filter(|it| it.source.kind == SourceKind::File);
    (!found.is_empty())
        .then(|| listed(spot.workspace, in_files.map(|it| spot.workspace.place_of(it))))
}

/// It looks in every unit that has an open file, since a module does not know its callers.
pub(super) fn references(spot: &Spot<'_>, with_declarations: bool) -> Option<Json> {
    let (workspace, targets) = (spot.workspace, declarations(spot));
    let is_target = |it: &Location| {
        targets.iter().any(|target| {
            target.span() == it.span()
                && identity(target.file().as_ref()) == identity(it.file().as_ref())
        })
    };
    let links = workspace.analyses().values().flat_map(|analysis| analysis.links());
    let links = links.filter(|link| {
        (with_declarations || !link.is_declaration)
            && link.at.source.kind == SourceKind::File
            && link.to.iter().chain(&link.through).any(is_target)
    });
    Some(listed(workspace, BTreeSet::from_iter(links.map(|link| workspace.place_of(&link.at)))))
}

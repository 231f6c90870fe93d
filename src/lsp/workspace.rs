//! The open files, the units that they belong to, and what is known of each.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::protocol::{Position, Range, uri_of};
use crate::editor::{Cursor, Link};
use crate::error::Diagnostic;
use crate::format::Format;
use crate::formats::decode::BOM;
use crate::project::{Project, ProjectBuilder, Unit};
use crate::source::{Disk, Location, Unsaved, identity};
use crate::terraform::FileKind;

pub(super) struct Buffer {
    /// As the client spells it.
    pub uri: String,
    pub version: Option<i64>,
    pub text: Arc<str>,
}

/// One unit as its files were at one time. Each part is worked out when it is first asked for.
pub(super) struct Analysis {
    pub disk: Disk,
    builder: ProjectBuilder,
    diagnostics: OnceCell<Vec<Diagnostic>>,
    project: OnceCell<Option<Project>>,
    links: OnceCell<Vec<Link>>,
}

impl Analysis {
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.diagnostics.get_or_init(|| self.builder.diagnostics())
    }

    pub fn project(&self) -> Option<&Project> {
        self.project.get_or_init(|| self.builder.open_for_editor().ok()).as_ref()
    }

    pub fn links(&self) -> &[Link] {
        self.links.get_or_init(|| self.project().map(Project::links).unwrap_or_default())
    }
}

pub(super) struct Workspace {
    builder: ProjectBuilder,
    /// By the identities of their files.
    pub buffers: BTreeMap<PathBuf, Buffer>,
    analyses: BTreeMap<Unit, Analysis>,
    /// Whether the diagnostics that the client has may be out of date.
    pub is_stale: bool,
}

impl Workspace {
    pub fn new(builder: ProjectBuilder) -> Self {
        Self { builder, buffers: BTreeMap::new(), analyses: BTreeMap::new(), is_stale: true }
    }

    /// Gives a file another text or, with none, leaves it to the disk.
    pub fn set(&mut self, file: PathBuf, buffer: Option<Buffer>) {
        let is_in_module = FileKind::of(&file).is_some();
        let has_read = |disk: &Disk| {
            disk.name_of(&file).is_some()
                || is_in_module && file.parent().and_then(|it| disk.name_of(it)).is_some()
        };
        self.analyses.retain(|_, analysis| !has_read(&analysis.disk));
        match buffer {
            Some(buffer) => _ = self.buffers.insert(file, buffer),
            None => _ = self.buffers.remove(&file),
        }
        self.is_stale = true;
    }

    /// Forgets what was read from files that have changed on disk, or else everything.
    pub fn refresh(&mut self, is_thorough: bool) {
        let count = self.analyses.len();
        self.analyses.retain(|_, analysis| !is_thorough && !analysis.disk.has_changed());
        self.is_stale |= self.analyses.len() < count;
    }

    /// A fresh analysis of `unit`, with any `other` text for one file.
    pub fn analyse(&self, unit: &Unit, other: Option<(&Path, String)>) -> Analysis {
        let mut unsaved = Unsaved::from_iter(
            self.buffers.iter().map(|(file, it)| (file.clone(), it.text.clone())),
        );
        unsaved.extend(other.map(|(file, text)| (file.into(), text.into())));
        let disk = Disk::with(unsaved);
        let builder = self.builder.on_disk(unit, disk.clone());
        Analysis {
            disk,
            builder,
            diagnostics: OnceCell::new(),
            project: OnceCell::new(),
            links: OnceCell::new(),
        }
    }

    /// Analyses each unit that has an open file, and forgets the others.
    pub fn settle(&mut self) {
        let mut units = BTreeSet::from_iter(self.builder.has_layers().then_some(Unit::Layers));
        units.iter().for_each(|unit| self.add(unit));
        units.extend(self.buffers.keys().filter_map(|file| self.unit_of(file)));
        units.iter().for_each(|unit| self.add(unit));
        self.analyses.retain(|unit, _| units.contains(unit));
    }

    fn add(&mut self, unit: &Unit) {
        if !self.analyses.contains_key(unit) {
            let analysis = self.analyse(unit, None);
            analysis.diagnostics();
            self.analyses.insert(unit.clone(), analysis);
        }
    }

    pub fn analyses(&self) -> &BTreeMap<Unit, Analysis> {
        &self.analyses
    }

    /// `None` for a file of no format that we read, or of plain data.
    pub fn unit_of(&self, file: &Path) -> Option<Unit> {
        if let Some(module) = Unit::module_of(file, self.buffers.keys()) {
            return Some(module);
        }
        match self
            .analyses
            .get(&Unit::Layers)
            .is_some_and(|layers| layers.disk.name_of(file).is_some())
        {
            true => Some(Unit::Layers),
            false => Format::of_path(file)
                .filter(|format| *format != Format::Text && !self.builder.has_data_file(file))
                .map(|_| Unit::Alone(file.into())),
        }
    }

    pub fn uri_of(&self, file: &Path) -> String {
        self.buffers.get(file).map_or_else(|| uri_of(file), |buffer| buffer.uri.clone())
    }

    /// The identity of a location's file, and its range there.
    pub fn place_of(&self, location: &Location) -> (PathBuf, Range) {
        let file = identity(location.file().as_ref());
        let range = self.range_in(&file, location);
        (file, range)
    }

    pub fn range_in(&self, file: &Path, location: &Location) -> Range {
        // A client that sends the mark counts it as a character.
        let has_mark = self.buffers.get(file).is_some_and(|buffer| buffer.text.starts_with(BOM));
        let position = |it: &Location| Position {
            line: it.line() - 1,
            character: it.utf16_column() - usize::from(!has_mark || it.line() > 1),
        };
        Range { start: position(location), end: position(&location.end()) }
    }
}

/// A place in an open file, with the analysis that it belongs to.
pub(super) struct Spot<'w> {
    pub workspace: &'w Workspace,
    pub unit: Unit,
    pub analysis: &'w Analysis,
    pub file: &'w Path,
    /// The name that the analysis has read the file under.
    pub name: String,
    /// Without a byte-order mark.
    pub text: &'w str,
    pub offset: usize,
}

impl<'w> Spot<'w> {
    pub fn new(workspace: &'w Workspace, file: &'w Path, position: Position) -> Option<Self> {
        let (unit, whole) = (workspace.unit_of(file)?, &workspace.buffers.get(file)?.text);
        let (analysis, text) = (workspace.analyses.get(&unit)?, whole.trim_start_matches(BOM));
        let offset = position.offset_in(whole)?.saturating_sub(whole.len() - text.len());
        Some(Self {
            workspace,
            unit,
            analysis,
            file,
            name: analysis.disk.name_of(file)?,
            text,
            offset,
        })
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { file: &self.name, offset: self.offset as u32 }
    }
}

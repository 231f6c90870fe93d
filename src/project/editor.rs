//! What an editor asks of a project.

use std::path::Path;

use super::builder::ProjectBuilder;
use super::open::Project;
use super::unit::Unit;
use crate::code::Reference;
use crate::code::ast::Expr;
use crate::config::Session;
use crate::editor::{Answer, Cursor, Link};
use crate::error::{Diagnostic, Result};
use crate::source::{Disk, Location, identity};
use crate::value::{PathStep, Text};

impl ProjectBuilder {
    pub(crate) fn has_layers(&self) -> bool {
        !self.layers.is_empty()
    }

    /// Whether `file` is given as plain data, which may hold secrets.
    pub(crate) fn has_data_file(&self, file: &Path) -> bool {
        let mut data = self
            .scope_files
            .iter()
            .chain(&self.var_files)
            .chain(&self.env_files)
            .chain(&self.state);
        data.any(|it| it.path().is_some_and(|it| identity(it) == file))
    }

    /// The same values and permissions, for `unit` as `disk` has it.
    pub(crate) fn on_disk(&self, unit: &Unit, disk: Disk) -> Self {
        let mut builder = Self { keeps_going: true, is_for_listing: true, ..self.for_unit(unit) };
        builder.options.disk = disk;
        builder
    }

    pub(crate) fn diagnostics(&self) -> Vec<Diagnostic> {
        let checked = Self { env_prefixes: Vec::new(), ..self.clone() }.check();
        checked.unwrap_or_else(|error| error.diagnostics().to_vec())
    }

    pub(crate) fn open_for_editor(&self) -> Result<Project> {
        let mut project = self.open()?;
        project.scope.defer_impure_functions();
        Ok(project)
    }
}

impl Project {
    fn in_configs<T, I: IntoIterator<Item = T>>(
        &self,
        question: impl Fn(&Session<'_>) -> I,
    ) -> Vec<T> {
        self.configs
            .iter()
            .filter_map(|config| {
                config.in_session(&self.scope, 0, |session| Ok(question(&session))).ok()
            })
            .flatten()
            .collect()
    }

    /// What stands at `cursor`. With an expression to evaluate `instead`, its outcomes there.
    pub(crate) fn answer_at(&self, cursor: Cursor<'_>, instead: Option<&Expr>) -> Option<Answer> {
        let in_config =
            self.in_configs(|session| session.answer_at(cursor, instead)).into_iter().next();
        in_config.or_else(|| self.module.as_ref()?.answer_at(&self.scope, cursor, instead))
    }

    pub(crate) fn computed_in(&self, file: &str) -> Vec<Answer> {
        let mut answers = self.in_configs(|session| session.computed_in(file));
        answers.extend(self.module.iter().flat_map(|module| module.computed_in(&self.scope, file)));
        answers
    }

    /// The names that are written under `path`, whether or not they can be evaluated.
    pub(crate) fn names_after(&self, path: &[PathStep], cursor: Cursor<'_>) -> Vec<Text> {
        let mut names = self.in_configs(|session| session.names_under(path, cursor));
        names.extend(self.module.iter().flat_map(|module| module.names_after(&self.scope, path)));
        names
    }

    pub(crate) fn links(&self) -> Vec<Link> {
        let of_configs = |outside: &dyn Fn(Reference<'_>, Location) -> Option<Link>| {
            self.in_configs(|session| session.links(outside))
        };
        self.module.as_ref().map_or_else(
            || of_configs(&|_, _| None),
            |module| module.links(&self.scope, of_configs),
        )
    }

    /// The places of all the layers of the key at `cursor`.
    pub(crate) fn declarations_at(&self, cursor: Cursor<'_>) -> Vec<Location> {
        self.in_configs(|session| session.declarations_at(cursor))
    }
}

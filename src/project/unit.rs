//! Which files are checked together, when they are given one by one, as by an editor or a hook.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::builder::ProjectBuilder;
use super::input::Input;
use crate::error::{Diagnostic, ErrorKind, Result};
use crate::source::identity;
use crate::terraform::FileKind;

/// What is checked and evaluated as one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    /// Those of the builder.
    #[cfg(feature = "lsp")]
    Layers,
    /// With a variable file that Terraform does not read unasked.
    Module { folder: PathBuf, variables: Option<PathBuf> },
    #[cfg(feature = "lsp")]
    Alone(PathBuf),
}

impl Unit {
    /// The module that `file` belongs to, if any. The `unsaved` files count as if they were on disk.
    pub fn module_of<'a>(file: &Path, unsaved: impl Iterator<Item = &'a PathBuf>) -> Option<Self> {
        let (kind, parent) = (FileKind::of(file)?, file.parent()?);
        let folder = if parent == "" { Path::new(".") } else { parent };
        let has_code = || {
            let on_disk = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
            let mut files =
                unsaved.filter(|it| it.parent() == Some(parent)).cloned().chain(on_disk);
            files.any(|it| FileKind::of(&it) == Some(FileKind::Code))
        };
        (kind == FileKind::Code || has_code()).then(|| Self::Module {
            folder: folder.into(),
            variables: (kind == FileKind::Variables).then(|| file.into()),
        })
    }

    /// Whether `diagnostic` only repeats what the module says without its variable file.
    pub fn repeats(&self, diagnostic: &Diagnostic) -> bool {
        matches!(self, Self::Module { variables: Some(_), .. })
            && diagnostic.kind == ErrorKind::Unused
    }
}

impl ProjectBuilder {
    /// Like [`ProjectBuilder::check`], for files that have nothing to do with each other, such as
    /// those of a commit. A Terraform file stands for the module of its folder, and any other is a
    /// config of its own. Files are named as they are opened.
    pub fn check_each(&self, files: impl IntoIterator<Item = Input>) -> Result<Vec<Diagnostic>> {
        let (mut found, mut modules) = (Vec::new(), BTreeSet::new());
        for file in files {
            match file.path_without_format().and_then(|it| Unit::module_of(it, [].iter())) {
                Some(module) => _ = modules.insert(module),
                None => found.extend(self.for_one_of_many().layer(file).check()?),
            }
        }
        for unit in modules {
            found.extend(self.for_unit(&unit).check()?.into_iter().filter(|it| !unit.repeats(it)));
        }
        // Several modules may call the same one.
        let mut seen = HashSet::new();
        found.retain(|it| seen.insert((it.location().map(ToString::to_string), it.message())));
        Ok(found)
    }

    fn for_one_of_many(&self) -> Self {
        let mut builder = Self { is_one_of_many: true, ..self.clone() };
        builder.optional_marks.extend(self.options.marks.iter().map(|(_, it)| it.clone()));
        builder
    }

    /// The same values and permissions, for `unit`.
    pub(super) fn for_unit(&self, unit: &Unit) -> Self {
        let builder = self.for_one_of_many();
        let without_layers = |builder| Self {
            layers: Vec::new(),
            overrides: Vec::new(),
            env_prefixes: Vec::new(),
            ..builder
        };
        match unit {
            #[cfg(feature = "lsp")]
            Unit::Layers => builder,
            #[cfg(feature = "lsp")]
            Unit::Alone(file) => without_layers(builder).layer(Input::file(file)),
            Unit::Module { folder, variables } => {
                let is_given =
                    self.module.as_ref().is_some_and(|it| identity(it) == identity(folder));
                let state = self.state.clone().filter(|_| is_given);
                let builder = Self { state, ..without_layers(builder) }.module(folder);
                variables.iter().map(Input::file).fold(builder, Self::var_file)
            }
        }
    }
}

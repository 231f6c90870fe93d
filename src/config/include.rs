//! Putting the tree of a file in place of each `include(…)`.

use std::path::{Path as FilePath, PathBuf};

use super::merge_in::{no_map, replace_entry};
use super::scan::scanned;
use crate::code::Code;
use crate::document::{Document, Kind, NodeId, Tree};
use crate::error::{Error, ErrorKind, Result};
use crate::eval::{Evaluator, Scope, open_regular};
use crate::formats::Reader;
use crate::functions::BUILTINS;
use crate::limits::Limit;
use crate::options::Options;
use crate::source::SourceMap;
use crate::value::{Path, Type};

const FUNCTION: &str = "include";
/// About what opening a file costs, and what its tree takes up for each byte of text.
const BYTES_PER_FILE: u64 = 8192;
const BYTES_PER_BYTE: u64 = 16;

/// `layer`, which is scanned, with all that it includes.
pub(super) fn with_includes(layer: Document, scope: &Scope, options: &Options) -> Result<Document> {
    if !layer.tree().codes().iter().any(|code| code.text().contains(FUNCTION)) {
        return Ok(layer);
    }
    let (tree, root, sources) = layer.into_parts();
    let own = sources.first().filter(|it| it.folder.is_some()).map(|it| it.source.name.clone());
    let open = Vec::from_iter(
        own.and_then(|name| Some((FilePath::new(&name).canonicalize().ok()?, name))),
    );
    let (input_bytes, path, seen) = (sources.end(), Path::default(), Default::default());
    let mut includer =
        Includer { tree, sources, scope, options, path, open, seen, input_bytes, bytes: 0 };
    includer.expand(root, false)?;
    Ok(Document::at_root(includer.tree, root, includer.sources))
}

struct Includer<'a> {
    tree: Tree,
    sources: SourceMap,
    scope: &'a Scope,
    options: &'a Options,
    path: Path,
    /// The files that are being included, outermost first, each with its name.
    open: Vec<(PathBuf, String)>,
    seen: std::collections::HashSet<PathBuf>,
    /// Each file counts once as input, and once for each copy as what is produced.
    input_bytes: u64,
    bytes: u64,
}

impl Includer<'_> {
    fn expand(&mut self, id: NodeId, is_secret: bool) -> Result<()> {
        let is_secret = is_secret
            || self
                .options
                .secrets()
                .any(|it| it.len() <= self.path.len() && it.overlaps(&self.path));
        let levels = self.path.len() + self.open.len().saturating_sub(1);
        self.options
            .limits
            .check_nesting(levels)
            .map_err(|limit| self.placed(id, limit.into(), is_secret))?;
        match self.tree[id].kind {
            Kind::Sequence(items) => items.ids().enumerate().try_for_each(|(index, item)| {
                self.path.push(index);
                self.expand(item, is_secret).map(|()| self.path.pop())
            }),
            Kind::Mapping(members) => {
                let merged_in = members.entries().find(|(_, value)| self.tree.is_merged_in(*value));
                for (key, value) in members.entries() {
                    self.path.push(self.tree.step_of(key, is_secret));
                    self.expand(value, is_secret)?;
                    self.path.pop();
                }
                merged_in.map_or(Ok(()), |(key, value)| self.merge_in(id, key, value))
            }
            _ => {
                self.argument(id).map_or(Ok(()), |argument| self.include(id, &argument, is_secret))
            }
        }
    }

    /// What `<<: ${include(…)}` has read is merged as if it were written there.
    fn merge_in(&mut self, map: NodeId, key: NodeId, value: NodeId) -> Result<()> {
        match self.tree[value].kind {
            Kind::Mapping(included) => {
                replace_entry(&mut self.tree, map, value, included.entries().collect())
            }
            _ if self.tree.is_merged_in(value) => {}
            _ => return Err(no_map().located(self.sources.locate(self.tree[key].span))),
        }
        Ok(())
    }

    /// The code of the path, if the node is a lone call of the built-in.
    fn argument(&self, id: NodeId) -> Option<Code> {
        let template = self.tree.code_at(id).filter(|it| it.text().contains(FUNCTION))?;
        let code = template.compile(&self.options.limits).ok()?;
        let plain = code.argument_of(FUNCTION).filter(|_| !self.scope.has_function(FUNCTION));
        plain.or_else(|| code.argument_of("core::include"))
    }

    #[inline(never)]
    fn include(&mut self, id: NodeId, argument: &Code, is_secret: bool) -> Result<()> {
        let is_checking = self.scope.host().is_checking;
        let is_open = |error: &Error| {
            is_checking
                && (error.waits_for().is_some() || matches!(error.kind(), ErrorKind::NotAllowed(_)))
        };
        let (file, name) = match self.file(id, argument) {
            Err(error) if is_open(&error) => return Ok(()),
            found => found.map_err(|error| self.placed(id, error, is_secret))?,
        };
        let document = self.read(&file, &name);
        if document.as_ref().is_err_and(is_open) {
            return Ok(());
        }
        let document = document.map_err(|error| {
            match error.diagnostics().iter().any(|it| it.location().is_some()) {
                true => {
                    error.with_note("it is included here", self.sources.locate(self.tree[id].span))
                }
                false => self.placed(id, error, is_secret),
            }
        })?;
        let (tree, root, sources) = scanned(document, self.options).into_parts();
        let offset = self.sources.append(&sources)?;
        let root = self.tree.append(tree, root, offset);
        let tag = self.tree.tag(&self.tree[id]).cloned();
        self.tree[id] = self
            .tree
            .tagged(self.tree[root].clone(), tag.as_ref())
            .secret_if(self.tree[id].is_secret());
        self.open.push((file, name));
        self.expand(id, is_secret).map(|()| _ = self.open.pop())
    }

    /// The absolute path that `argument` gives, and what messages call the file.
    fn file(&self, id: NodeId, argument: &Code) -> Result<(PathBuf, String)> {
        let folder = self.sources.folder_at(self.tree[id].span);
        let given = self.scope.evaluation(self.input_bytes, |evaluation| {
            let evaluator = Evaluator::within(argument, evaluation, &BUILTINS).in_folder(folder);
            let value = std::borrow::Cow::Owned(evaluator.run()?);
            Ok(evaluator
                .require(value, &Type::String, "a path", argument.root().span)?
                .into_owned())
        });
        let given = given.map_err(|error| match error.kind() {
            ErrorKind::Undefined(_) => error
                .with_help("the path of an include can read the scope, but no key of the config"),
            _ => error,
        })?;
        let given = FilePath::new(given.as_str().ok_or_else(|| {
            Error::invalid("the path of an include cannot be unknown or sensitive")
                .waiting_for([&given])
        })?);
        let name = folder.unwrap_or(FilePath::new("")).join(given).display().to_string();
        let file = self
            .scope
            .host()
            .readable
            .absolute(folder, given)?
            .map_err(|error| unreadable(&name, &error))?;
        let Some(first) = self.open.iter().position(|(open, _)| *open == file) else {
            return Ok((file, name));
        };
        let names = self.open.iter().skip(first).map(|(_, name)| name.as_str());
        Err(Error::invalid(format!(
            "these files include each other: {}",
            Vec::from_iter(names.chain([&*name])).join(" → ")
        )))
    }

    fn read(&mut self, file: &FilePath, name: &str) -> Result<Document> {
        let opened = self
            .scope
            .host()
            .readable
            .access(file, open_regular)
            .map_err(|refusal| refusal.with_detail(name))?;
        let unsaved = self.options.disk.unsaved(name.as_ref());
        let (input, size): (Box<dyn std::io::Read>, _) = match &unsaved {
            Some(text) => (Box::new(text.as_bytes()), text.len() as u64),
            None => opened
                .map(|(file, size)| (Box::new(file) as _, size))
                .map_err(|error| unreadable(name, &error))?,
        };
        self.input_bytes += if self.seen.insert(file.into()) { size } else { 0 };
        self.bytes =
            self.bytes.saturating_add(BYTES_PER_FILE + size.saturating_mul(BYTES_PER_BYTE));
        let allowed = self.options.limits.bytes_for(self.input_bytes);
        if self.bytes > allowed {
            return Err(Error::new(Limit::Bytes(allowed)).with_detail("the included files"));
        }
        let folder = FilePath::new(name).parent().map(PathBuf::from);
        Reader::new()
            .options(self.options)
            .bytes(name, input, size, folder, None)
            .and_then(Document::only)
    }

    fn placed(&self, id: NodeId, error: Error, is_secret: bool) -> Error {
        let (span, error) = (self.tree[id].span, error.under_key(&self.path));
        let has_secrets = self.scope.has_sensitive() || self.sources.holds_secrets;
        let Some(code) = self.tree.code_at(id) else {
            return error.located(self.sources.locate(span));
        };
        let locate = |inner| self.sources.locate_in_string(span, code.text(), inner);
        code.as_text().place(error, has_secrets, locate).in_secret(is_secret)
    }
}

fn unreadable(name: &str, error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Io("cannot read the included file".into()))
        .with_detail(format_args!("{name}: {error}"))
}

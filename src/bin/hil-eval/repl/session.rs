//! What the REPL remembers from one entry to the next.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hil_eval::{Expression, Path, PathStep, Result, Scope, Value};

use super::entry::Entry;
use super::listings;
use crate::answer::{Form, answer};
use crate::flags::ScopeFlags;
use crate::workspace::Workspace;
use crate::{explain, output};

pub struct Session<'a> {
    pub flags: &'a ScopeFlags,
    pub workspace: Workspace,
    /// Set it to stop the evaluation under way.
    pub interrupt: Arc<AtomicBool>,
    files: Vec<PathBuf>,
    /// In the order that they were made, to make them again after `:load`.
    bindings: Vec<(Path, Value)>,
    form: Form,
}

impl<'a> Session<'a> {
    pub fn open(flags: &'a ScopeFlags, files: &[PathBuf], form: Form) -> Result<Self> {
        let (mut workspace, interrupt) = (Workspace::open(flags, files)?, Arc::default());
        workspace.scope.set_interrupt(Arc::clone(&interrupt));
        Ok(Self { flags, workspace, interrupt, files: files.into(), bindings: Vec::new(), form })
    }

    /// What `text` leaves open for the next line; empty once the entry is whole.
    pub fn left_open(&self, text: &str) -> String {
        match Entry::parse(text) {
            Ok(Entry::Evaluate(code) | Entry::Bind(_, code)) => {
                Expression::left_open(code, &self.workspace.options)
            }
            _ => String::new(),
        }
    }

    /// Whether `text` may spell out a secret: it marks one, or binds a name that a flag marks.
    pub fn may_hold_secret(&self, text: &str) -> bool {
        let mut after_word = text.split("sensitive").skip(1);
        after_word.any(|rest| rest.trim_start().starts_with(['(', '/', '#']))
            || matches!(Entry::parse(text), Ok(Entry::Bind(name, _)) if self.marks_on(&name).next().is_some())
    }

    /// The `--sensitive` paths that lie on, around or inside `name`.
    fn marks_on(&self, name: &Path) -> impl Iterator<Item = &'a Path> {
        self.flags.sensitive.iter().filter(|pattern| {
            let mut steps = pattern.iter().zip(name.iter());
            steps.all(|(wanted, step)| wanted == step || *wanted == PathStep::Wildcard)
        })
    }

    /// Does what `text` asks for, and prints the result.
    pub fn enter(&mut self, text: &str) -> Result<ControlFlow<()>> {
        let result = match Entry::parse(text)? {
            Entry::Quit => return Ok(ControlFlow::Break(())),
            Entry::Nothing => String::new(),
            Entry::Evaluate(code) => answer(&self.workspace, code, self.form)? + self.form.ending(),
            Entry::Bind(name, code) => self.bind(name, code).map(|()| String::new())?,
            Entry::Load(file) => self.load(file.into()).map(|()| String::new())?,
            Entry::Help(topic) => listings::help(&self.workspace, topic)?,
            Entry::Refs(code) => listings::references(&self.workspace, code)?,
            Entry::Vars => listings::variables(&self.workspace)?,
            Entry::Why(key) => explain::why(&self.workspace, key)?,
        };
        output::print(&result)?;
        Ok(ControlFlow::Continue(()))
    }

    fn bind(&mut self, name: Path, code: &str) -> Result<()> {
        let expression = Expression::parse_either(code, &self.workspace.options)?;
        let value = self.workspace.evaluate(&expression)?;
        let marks: Vec<&Path> = self.marks_on(&name).collect();
        assign(&mut self.workspace.scope, &name, &value, marks)?;
        self.bindings.push((name, value));
        Ok(())
    }

    /// A failure leaves the session as it was.
    fn load(&mut self, file: PathBuf) -> Result<()> {
        if file == *"-" {
            return Err(output::usage("stdin holds the entries, so `:load` needs a file"));
        }
        let mut files = self.files.clone();
        if !files.contains(&file) {
            files.push(file);
        }
        let mut workspace = Workspace::open(self.flags, &files)?;
        workspace.scope.set_interrupt(Arc::clone(&self.interrupt));
        for (name, value) in &self.bindings {
            assign(&mut workspace.scope, name, value, self.marks_on(name))?;
        }
        (self.workspace, self.files) = (workspace, files);
        Ok(())
    }
}

/// Inserting a map over a map merges the two, so the old value is cleared in between. The first
/// insert is the one that can fail, and then changes nothing. The `marks` hold for the new value too.
fn assign<'m>(
    scope: &mut Scope,
    name: &Path,
    value: &Value,
    marks: impl IntoIterator<Item = &'m Path>,
) -> Result<()> {
    [value, &Value::NULL, value].into_iter().try_for_each(|value| scope.insert_at(name, value))?;
    marks.into_iter().try_for_each(|pattern| scope.mark_sensitive(pattern).map(drop))
}

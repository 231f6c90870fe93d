//! What the REPL remembers from one entry to the next.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hil_eval::{Expression, Path, PathStep, Project, Result, Scope, Value};

use super::entry::Entry;
use super::listings;
use crate::answer::{Form, answer};
use crate::flags::ScopeFlags;
use crate::{explain, messages, output, project};

pub struct Session<'a> {
    pub flags: &'a ScopeFlags,
    pub project: Project,
    /// Set it to stop the evaluation under way.
    pub interrupt: Arc<AtomicBool>,
    files: Vec<PathBuf>,
    /// In the order that they were made, to make them again after `:load`.
    bindings: Vec<(Path, Value)>,
    form: Form,
}

impl<'a> Session<'a> {
    pub fn open(flags: &'a ScopeFlags, files: &[PathBuf], form: Form) -> Result<Self> {
        let (mut project, interrupt) = (project::open(flags, files)?, Arc::default());
        project.scope_mut().set_interrupt(Arc::clone(&interrupt));
        Ok(Self { flags, project, interrupt, files: files.into(), bindings: Vec::new(), form })
    }

    /// What `text` leaves open for the next line; empty once the entry is whole.
    pub fn left_open(&self, text: &str) -> String {
        match Entry::parse(text) {
            Ok(Entry::Evaluate(code) | Entry::Bind(_, code)) => {
                Expression::left_open(code, self.project.options())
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
            Entry::Evaluate(code) => {
                answer(&self.project, self.flags, code, self.form)?.0 + self.form.ending()
            }
            Entry::Bind(name, code) => self.bind(name, code).map(|()| String::new())?,
            Entry::Load(file) => self.load(file.into()).map(|()| String::new())?,
            Entry::Help(topic) => listings::help(&self.project, topic)?,
            Entry::Refs(code) => listings::references(&self.project, code)?,
            Entry::Vars => listings::variables(&self.project)?,
            Entry::Why(key) => explain::why(&self.project, key)?,
        };
        output::print(&result)?;
        Ok(ControlFlow::Continue(()))
    }

    fn bind(&mut self, name: Path, code: &str) -> Result<()> {
        let expression = Expression::parse_either(code, self.project.options())?;
        let value = self.project.evaluate(&expression)?;
        let marks: Vec<&Path> = self.marks_on(&name).collect();
        assign(self.project.scope_mut(), &name, &value, marks)?;
        self.bindings.push((name, value));
        Ok(())
    }

    /// A failure leaves the session as it was.
    fn load(&mut self, file: PathBuf) -> Result<()> {
        if file == *"-" {
            return Err(messages::usage("stdin holds the entries, so `:load` needs a file"));
        }
        let mut files = self.files.clone();
        if !files.contains(&file) {
            files.push(file);
        }
        let mut project = project::open(self.flags, &files)?;
        project.scope_mut().set_interrupt(Arc::clone(&self.interrupt));
        for (name, value) in &self.bindings {
            assign(project.scope_mut(), name, value, self.marks_on(name))?;
        }
        (self.project, self.files) = (project, files);
        Ok(())
    }
}

/// The `marks` hold for the new value too.
fn assign<'m>(
    scope: &mut Scope,
    name: &Path,
    value: &Value,
    marks: impl IntoIterator<Item = &'m Path>,
) -> Result<()> {
    scope.replace(&name.to_string(), value)?;
    marks.into_iter().try_for_each(|pattern| scope.mark_sensitive(pattern).map(drop))
}

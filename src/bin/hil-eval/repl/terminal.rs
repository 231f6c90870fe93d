//! The REPL at a terminal: line editing, history, completion and Ctrl-C.

use std::env::var_os;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hil_eval::Result;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Behavior, CompletionType, Config, Context};

use super::complete;
use super::session::Session;
use crate::messages::{self, unreadable};

const HISTORY_ENTRIES_MAX: usize = 1000;

type Editor<'a> = rustyline::Editor<Session<'a>, DefaultHistory>;

pub fn run(session: Session<'_>) -> Result<ExitCode> {
    // While a line is being edited, Ctrl-C is a key and raises no signal.
    let interrupt = Arc::clone(&session.interrupt);
    ctrlc::set_handler(move || interrupt.store(true, Ordering::Relaxed)).map_err(unreadable)?;

    let mut editor = editor(session).map_err(unreadable)?;
    let mut history = history_file();
    // There is none on the first run.
    history.iter().for_each(|file| _ = editor.load_history(file));
    messages::note(concat!("hil-eval ", env!("CARGO_PKG_VERSION"), ". Type :help for help."));
    loop {
        let text = match editor.readline("> ") {
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(unreadable(error)),
        };
        if let Err(error) = remember(&mut editor, &text, history.as_ref()) {
            messages::note(&format!("note: the history cannot be saved: {error}"));
            history = None;
        }
        let Some(session) = editor.helper_mut() else { break };
        let outcome = session.enter(&text);
        session.interrupt.store(false, Ordering::Relaxed);
        match outcome {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => break,
            Err(error) => _ = messages::fail(&error),
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn editor(session: Session<'_>) -> rustyline::Result<Editor<'_>> {
    let config = Config::builder()
        .behavior(Behavior::PreferTerm)
        .completion_type(CompletionType::List)
        .history_ignore_space(true)
        .max_history_size(HISTORY_ENTRIES_MAX)?;
    let mut editor = Editor::with_config(config.build())?;
    editor.set_helper(Some(session));
    Ok(editor)
}

fn history_file() -> Option<PathBuf> {
    let given = |name| var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if var_os("HIL_EVAL_HISTORY").is_some() {
        return given("HIL_EVAL_HISTORY");
    }
    let in_home = || Some(std::env::home_dir()?.join(".local/state"));
    Some(given("XDG_STATE_HOME").or_else(in_home)?.join("hil-eval/history"))
}

/// Saves at once, so that a session that is killed loses nothing.
fn remember(editor: &mut Editor<'_>, text: &str, file: Option<&PathBuf>) -> rustyline::Result<()> {
    let may_hold_secret = editor.helper().is_some_and(|session| session.may_hold_secret(text));
    if may_hold_secret || !editor.add_history_entry(text)? {
        return Ok(());
    }
    let Some(file) = file else { return Ok(()) };
    file.parent().map(std::fs::create_dir_all).transpose()?;
    editor.append_history(file)
}

impl Completer for Session<'_> {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        if line.starts_with(":load ") {
            return FilenameCompleter::new().complete_path(line, cursor);
        }
        let before = line.get(..cursor).unwrap_or_default();
        let (typed, words) = complete::words(&self.project, before);
        let pairs = words.into_iter().map(|word| Pair { display: word.clone(), replacement: word });
        Ok((cursor - typed.len(), pairs.collect()))
    }
}

impl Validator for Session<'_> {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        Ok(match self.left_open(context.input()).is_empty() {
            true => ValidationResult::Valid(None),
            false => ValidationResult::Incomplete,
        })
    }
}

impl rustyline::hint::Hinter for Session<'_> {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Session<'_> {}

impl rustyline::Helper for Session<'_> {}

//! The first stage of a document, and what may be written into its staged file.

use std::cell::{Cell, RefCell};

use foldhash::HashSet;

use super::late::late_scope;
use crate::code::Code;
use crate::code::ast::{Expr, ExprKind};
use crate::config::{Program, Session};
use crate::document::NodeId;
use crate::error::{Error, Result};
use crate::eval::{Environment, Evaluation, Scope};
use crate::options::Options;
use crate::syntax::Delimiters;
use crate::value::Value;

/// One partial evaluation of a document.
pub(in crate::staged) struct Stage<'s, 'a> {
    pub session: &'s Session<'a>,
    /// The session's scope, with the impure functions left for later.
    pub(super) deferring_scope: Scope,
    /// The session's scope, without the environment, which a document comes before.
    pub(super) closed_scope: Scope,
    pub delimiters: Delimiters,
    /// `$<` is text only by the name of the source, which the staged file need not share.
    pub(super) hides_angles: bool,
    /// The first names of the references in lower layers, whose code may be moved into any loop.
    pub(super) covered_roots: HashSet<&'a str>,
    /// Whether a known key stays a reference where its spelling matters.
    pub(super) refers_to_spelled: Cell<bool>,
    /// The nodes that the code so far may refer to.
    pub(super) read: RefCell<HashSet<NodeId>>,
    /// The levels taken by the templates and containers that wait for a lower layer's code.
    pub(super) depth: Cell<usize>,
}

/// Calls `work` with the first stage of `program`.
pub(in crate::staged) fn in_stage<T>(
    program: &Program,
    scope: &Scope,
    options: &Options,
    work: impl FnOnce(Stage<'_, '_>) -> Result<T>,
) -> Result<T> {
    let late = late_scope(scope);
    // A module computes with the secrets, and only its answers lose them.
    scope.evaluation(program.input_bytes, |evaluation| {
        program.in_session(Evaluation { scope: &late, ..evaluation }, |session| {
            work(Stage::new(&session, options))
        })
    })
}

impl<'s, 'a> Stage<'s, 'a> {
    fn new(session: &'s Session<'a>, options: &Options) -> Self {
        let delimiters = options
            .delimiters_for(session.program.document.sources())
            // A staged file is never dotenv.
            .filter(|it| *it != Delimiters::Shell || options.delimiters.is_some())
            .unwrap_or_default();
        let hides_angles = options.delimiters.is_none() && !delimiters.has_angle();
        let covered = session.program.slots().iter().filter(|slot| slot.context.is_covered);
        let covered_roots = covered.filter_map(|slot| slot.code()).flat_map(roots_of).collect();
        let (refers_to_spelled, read, depth) = Default::default();
        let (mut deferring_scope, mut closed_scope) =
            (session.scope.clone(), session.scope.clone());
        deferring_scope.defer_impure_functions();
        closed_scope.host_mut().environment = Environment::Closed;
        Self {
            session,
            deferring_scope,
            closed_scope,
            delimiters,
            hides_angles,
            covered_roots,
            refers_to_spelled,
            read,
            depth,
        }
    }
}

/// Whether `value` may be written into a staged file.
pub(in crate::staged) fn is_settled(value: &Value) -> bool {
    value.is_wholly_known() && !value.contains_sensitive()
}

pub(super) fn roots_of(code: &Code) -> impl Iterator<Item = &str> {
    let mut roots = Vec::new();
    code.for_each_reference(|reference| roots.push(reference.root()));
    roots.into_iter()
}

/// Whether `code` spells any data. The path of a reference is none.
pub(super) fn has_literal(code: &Expr) -> bool {
    let mut does = matches!(code.kind, ExprKind::Literal(_));
    if code.as_reference().is_none() {
        code.for_each_child(|child| does = does || has_literal(child));
    }
    does
}

pub(super) fn secret_literal() -> Error {
    Error::invalid("a staged file would hold this sensitive value, or a part of it")
        .with_help("give it in the scope and mark it there, so that it stays a reference")
}

pub(super) fn tag_in_code() -> Error {
    Error::invalid("a staged file cannot keep a YAML tag inside an expression")
        .with_help("write the value under a key of the last layer, and refer to that")
}

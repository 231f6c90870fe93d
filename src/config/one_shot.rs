//! For a config that is rendered only once: putting values straight in place of the templates that
//! read nothing of the document, so that no code is kept for them.
//!
//! A template that fails, warns or gives an unknown stays, and is run with the others. Templates go in
//! batches, each with a budget of its own, so the number of threads changes nothing.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use super::roots::Roots;
use crate::code::Code;
use crate::document::{CodeId, Document, Kind, NodeId, Template, Tree};
use crate::eval::{Budget, Evaluator, Scope, Spent};
use crate::format::Format;
use crate::functions::BUILTINS;
use crate::limits::Limits;
use crate::source::{SourceMap, Span};
use crate::syntax::{self, Entry};
use crate::value::Value;

const BATCH_TEMPLATES: usize = 256;
/// A thread takes about as long to start as one batch does to run.
const BATCHES_PER_THREAD: usize = 4;
/// A longer template is parsed in pieces of about this size.
const PIECE_BYTES: usize = 4096;
const STACK_BYTES: usize = 2 << 20;
const STACK_BYTES_PER_LEVEL: usize = 8 << 10;

#[derive(Clone, Copy)]
pub(crate) struct OneShot<'a> {
    pub scope: &'a Scope,
    pub threads: NonZeroUsize,
}

/// What is done of a program's work before it is made.
#[derive(Default)]
pub(crate) struct HeadStart {
    /// The code of the templates that stay.
    pub parsed: foldhash::HashMap<NodeId, Code>,
    pub spent: Spent,
}

/// A template that the output shows, and its depth.
type Place = (NodeId, CodeId, u16);

struct Job {
    place: Place,
    span: Span,
    template: Template,
    outcome: Outcome,
}

enum Outcome {
    Filled(Value),
    Parsed(Box<Code>),
    Untouched,
}

/// What the threads take turns at.
struct Board<'a> {
    tree: &'a mut Tree,
    batches: std::slice::Chunks<'a, Place>,
    head_start: HeadStart,
    has_spellings: bool,
}

struct Worker<'a> {
    scope: &'a Scope,
    roots: &'a Roots,
    sources: &'a SourceMap,
    /// Those of parsing.
    limits: &'a Limits,
}

impl OneShot<'_> {
    pub(super) fn fill(self, document: Document, limits: &Limits) -> (Document, HeadStart) {
        // The entries of a dotenv file read each other without references.
        if self.scope.has_host_code() || document.sources().has_format(Format::Env) {
            return (document, HeadStart::default());
        }
        let (mut tree, root, mut sources) = document.into_parts();
        let (roots, mut places) = (Roots::of(&tree, root), Vec::with_capacity(tree.codes().len()));
        find_places(&tree, root, 0, &mut places);
        let batches = places.chunks(BATCH_TEMPLATES);
        let threads = self.threads.get().min(batches.len() / BATCHES_PER_THREAD);
        let board = Mutex::new(Board {
            tree: &mut tree,
            batches,
            head_start: HeadStart::default(),
            has_spellings: false,
        });
        let worker = Worker { scope: self.scope, roots: &roots, sources: &sources, limits };
        let levels = usize::from(limits.nesting.max(self.scope.limits().nesting));
        thread::scope(|started| {
            for _ in 1..threads {
                let builder =
                    thread::Builder::new().stack_size(STACK_BYTES + levels * STACK_BYTES_PER_LEVEL);
                // If the system gives no thread, this one does the work.
                _ = builder.spawn_scoped(started, || worker.work(&board));
            }
            worker.work(&board);
        });
        let Board { head_start, has_spellings, .. } =
            board.into_inner().unwrap_or_else(PoisonError::into_inner);
        sources.holds_moved_spellings |= has_spellings;
        (Document::at_root(tree, root, sources), head_start)
    }
}

/// Leaves out all that marks, tags or the merging of computed keys have a say in.
fn find_places(tree: &Tree, id: NodeId, depth: u16, places: &mut Vec<Place>) {
    let is_noted = || !tree.notes(id).marks.is_empty() || !tree.notes(id).unmerged.is_empty();
    let mut inside = |member: NodeId| {
        if !matches!(tree[member].kind, Kind::Value(_)) {
            find_places(tree, member, depth.saturating_add(1), places);
        }
    };
    match tree[id].kind {
        _ if tree[id].is_secret() || tree.has_notes() && is_noted() => {}
        Kind::Sequence(items) if !items.is_set => items.ids().for_each(inside),
        Kind::Mapping(members) => members.entries().for_each(|(_, value)| inside(value)),
        Kind::Code { id: code, .. }
            if tree[code].tag.is_none() && tree.tag(&tree[id]).is_none() =>
        {
            places.push((id, code, depth))
        }
        _ => {}
    }
}

impl Board<'_> {
    /// Takes in the finished `jobs`, and replaces them with the next batch.
    fn exchange(&mut self, jobs: &mut Vec<Job>) {
        for Job { place: (node, code, _), template, outcome, .. } in jobs.drain(..) {
            self.tree.codes_mut()[code.index()] = template;
            match outcome {
                Outcome::Filled(value) => {
                    self.has_spellings |= value.extent().has_spelling();
                    self.tree[node].kind = Kind::Value(value);
                }
                Outcome::Parsed(code) => _ = self.head_start.parsed.insert(node, *code),
                Outcome::Untouched => {}
            }
        }
        jobs.extend(self.batches.next().unwrap_or_default().iter().map(|&place| {
            let template = self.tree.codes_mut()[place.1.index()].take();
            Job { place, span: self.tree[place.0].span, template, outcome: Outcome::Untouched }
        }));
    }
}

impl Worker<'_> {
    fn work(&self, board: &Mutex<Board<'_>>) {
        let (mut jobs, mut spent) = (Vec::with_capacity(BATCH_TEMPLATES), Spent::default());
        loop {
            let mut turn: MutexGuard<'_, _> = board.lock().unwrap_or_else(PoisonError::into_inner);
            turn.head_start.spent += spent;
            turn.exchange(&mut jobs);
            drop(turn);
            if jobs.is_empty() {
                return;
            }
            spent = self.batch(&mut jobs);
        }
    }

    /// A batch may spend what its own text adds to the limits, so all of them stay within those.
    fn batch(&self, jobs: &mut [Job]) -> Spent {
        let limits = Limits { steps: 0, bytes: 0, ..*self.scope.limits() };
        let text_bytes = jobs.iter().map(|job| job.template.text().len() as u64).sum();
        let budget = Budget::new(&limits, self.scope.host().interrupt.as_deref(), text_bytes);
        let mut spent = Spent::default();
        for job in jobs {
            job.outcome = self.outcome(job, &budget);
            if let Outcome::Filled(_) = job.outcome {
                spent = budget.spent();
                job.template.take();
            }
        }
        spent
    }

    fn outcome(&self, job: &Job, budget: &Budget<'_>) -> Outcome {
        let is_paid = |value: &Value| budget.spend_output(value.extent(), job.place.2).is_ok();
        if job.template.entry == Entry::Template
            && job.template.text().len() > 2 * PIECE_BYTES
            && let Some(text) = self.in_pieces(job, budget).filter(is_paid)
        {
            return Outcome::Filled(text);
        }
        let Ok(mut code) = job.template.compile(self.limits) else { return Outcome::Untouched };
        self.value(&code, job.span, budget).filter(is_paid).map_or_else(
            || {
                code.shrink();
                Outcome::Parsed(code.into())
            },
            Outcome::Filled,
        )
    }

    #[inline]
    fn value(&self, code: &Code, span: Span, budget: &Budget<'_>) -> Option<Value> {
        if budget.is_spent() || code.may_mark() || self.roots.are_read_by(code) {
            return None;
        }
        let evaluator = Evaluator::new(code, self.scope, &BUILTINS, budget);
        let evaluator = evaluator.in_folder(self.sources.folder_at(span));
        let (value, warnings) = budget.effects.with_warnings(|| evaluator.run());
        let value = value.ok().filter(|_| warnings.is_empty())?;
        let extent = value.extent();
        (!extent.has_unknown() && !extent.has_sensitive()).then_some(value)
    }

    /// The text of a long template, without ever holding the code for all of it.
    #[inline(never)]
    fn in_pieces(&self, job: &Job, budget: &Budget<'_>) -> Option<Value> {
        let (mut rest, delimiters) = (job.template.text(), job.template.as_text().delimiters);
        let (mut filled, mut least) = (String::new(), PIECE_BYTES);
        while !rest.is_empty() {
            let is_last = rest.len() <= 2 * least;
            let end =
                if is_last { Some(rest.len()) } else { syntax::first_cut(rest, least, delimiters) };
            // A lone marker keeps its type, so text that is not cut goes the ordinary way.
            let piece =
                end.filter(|end| *end < job.template.text().len()).map(|end| rest.split_at(end));
            match piece.map(|(piece, after)| {
                (syntax::compile(&piece.into(), Entry::Template, delimiters, self.limits), after)
            }) {
                Some((Ok(code), after)) => {
                    filled.push_str(self.value(&code, job.span, budget)?.as_str()?);
                    (rest, least) = (after, PIECE_BYTES);
                }
                _ if is_last => return None,
                // The cut is inside a marker or a directive.
                _ => least *= 2,
            }
        }
        Some(filled.into())
    }
}

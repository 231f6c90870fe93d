//! The rule about secrets: what a diagnostic may show.
//!
//! Other code only notes facts in an [`Exposure`]. The message, notes, help and excerpt of a
//! diagnostic all pass through [`Exposure::disclosure`]. Its key is a path, in which a secret step
//! is redacted from the start.

use std::sync::Arc;

use super::kind::ErrorKind;
use crate::source::{Location, Span};

const MASK: &str = "…";

/// How close a diagnostic is to a secret.
#[derive(Clone, Default)]
pub(crate) struct Exposure {
    /// A sensitive value took part in what failed.
    pub involves_secret: bool,
    /// The template that failed is itself a sensitive value.
    pub is_in_secret: bool,
    /// The name that is not defined starts with a root of the scope, so it is no stray text.
    pub names_scope_root: bool,
    /// The file is plain data, or not understood, so any line of it may be a secret.
    pub is_in_data: bool,
    pub code: Option<FailingCode>,
}

/// The template or expression that failed.
#[derive(Clone)]
pub(crate) struct FailingCode {
    pub text: Arc<str>,
    /// The arguments of its calls of `sensitive`, in order.
    pub secrets: Arc<[Span]>,
    /// The whole expression around the error.
    pub expression: Span,
    pub error: Span,
    /// Whether the tree that it comes from holds a secret.
    pub is_near_secret: bool,
}

pub(super) struct Disclosure {
    /// Whether the kind must give way to [`ErrorKind::Hidden`].
    pub hides_kind: bool,
    /// Whether the words that may quote data can be shown.
    pub shows_data: bool,
    pub excerpt: Excerpt,
}

/// How much source text a message may show.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Excerpt {
    /// The line of the file.
    Line,
    /// This part of the failing code, with its secrets masked.
    Code(Span),
    None,
}

impl Exposure {
    /// What may be shown of a diagnostic of this `kind`, or of one of its notes, at `location`.
    pub(super) fn disclosure(&self, kind: &ErrorKind, location: Option<&Location>) -> Disclosure {
        let quotes_code = match kind {
            ErrorKind::Undefined(_) => !self.names_scope_root,
            other => matches!(other, ErrorKind::Syntax(_) | ErrorKind::UnknownFunction(_)),
        };
        let code = self.code.as_ref();
        // What stands inside a call of `sensitive` is not marked yet, but is meant to be.
        let is_being_marked = code.is_some_and(|code| code.secrets_in(code.error).next().is_some());
        // A secret may be copied from any other line, or stand in a comment beside its key.
        let is_near_secret = location.is_some_and(|location| location.is_near_secret)
            || code.is_some_and(|code| code.is_near_secret || !code.secrets.is_empty());
        let excerpt = match (code, location) {
            _ if self.is_in_secret || self.is_in_data => Excerpt::None,
            (Some(code), _) if is_near_secret => Excerpt::Code(code.expression),
            (Some(code), None) => Excerpt::Code(Span::new(0, code.text.len())),
            (_, Some(_)) if !is_near_secret => Excerpt::Line,
            _ => Excerpt::None,
        };
        // In `sensitive("pa${ss}word")`, the name is likely a part of the secret.
        let is_stray_word = matches!(kind, ErrorKind::Undefined(name) if !name.contains('.'));
        Disclosure {
            hides_kind: quotes_code && (self.is_in_secret || is_being_marked && is_stray_word),
            shows_data: !(self.involves_secret || self.is_in_secret || is_being_marked),
            excerpt,
        }
    }
}

impl FailingCode {
    fn secrets_in(&self, part: Span) -> impl Iterator<Item = &Span> {
        let first = self.secrets.partition_point(|secret| secret.end <= part.start);
        self.secrets.iter().skip(first).take_while(move |secret| secret.start < part.end)
    }

    /// The text of `part` without its secrets, and where the error is in that.
    pub(super) fn masked(&self, part: Span) -> Option<(String, Span)> {
        let masked_up_to = |end: u32| {
            let (mut shown, mut start) = (String::new(), part.start);
            for secret in self.secrets_in(Span { start, end }) {
                shown.extend([Span { start, end: secret.start.max(start) }.of(&self.text), MASK]);
                start = secret.end.min(end);
            }
            shown + Span { start, end }.of(&self.text)
        };
        let shown = masked_up_to(part.end);
        let [start, end] = [self.error.start, self.error.end]
            .map(|at| masked_up_to(at.clamp(part.start, part.end)).len());
        (!shown.is_empty() && shown != MASK).then_some((shown, Span::new(start, end)))
    }
}

//! Finding the templates in a tree, and placing their errors in the files.

use std::sync::Arc;

use crate::error::{Error, ErrorKind, Excerpt, Help, Result, Span};
use crate::formats::{Document, Kind, Node, Sources, Template, TemplateText};
use crate::options::Options;
use crate::syntax::{self, Delimiters, Entry};
use crate::value::{Path, PathStep, Text, Value};

/// A template's text and where it stands, which is all that its errors need.
pub(crate) struct Site<'a> {
    pub text: &'a str,
    pub entry: Entry,
    pub delimiters: Delimiters,
    pub span: Span,
    pub key: &'a Path,
    /// The text is itself marked sensitive.
    pub is_secret: bool,
}

impl Site<'_> {
    /// Once anything is marked (`is_guarded`), a whole line could show it, so only the fault is shown.
    pub fn place(&self, error: Error, sources: &Sources, is_guarded: bool) -> Error {
        let placed = error.edit(|fault| {
            let span = *fault.span.get_or_insert(Span::new(0, self.text.len()));
            if fault.location.is_none() {
                fault.location = sources.locate_in_string(self.span, self.text, span);
                if let ErrorKind::Syntax(_) = fault.kind
                    && let Some(help) = sources.help_for_cut_marker(self.span)
                {
                    fault.help = Some(Help::Fixed(help.into()));
                }
                if is_guarded {
                    syntax::guard_excerpt(fault, self.text, self.entry, self.delimiters);
                } else if fault.location.is_none() {
                    fault.excerpt = Excerpt::line_of(self.text, span);
                }
            }
            if self.is_secret {
                fault.hide();
            }
            fault.span = None;
        });
        placed.under_key(self.key)
    }
}

struct Failure {
    error: Error,
    text: Text,
    span: Span,
    /// From the inside out.
    steps: Vec<PathStep>,
    /// How much of the key leads to a marked part, if it lies in one.
    secret_depth: Option<usize>,
}

struct Parser<'a> {
    options: &'a Options,
    sources: &'a Sources,
    delimiters: Delimiters,
    depth: usize,
    failures: Vec<Failure>,
}

/// Replaces each string that has markers with its template. All syntax errors come at once.
pub(super) fn parse_templates(document: &mut Document, options: &Options) -> Result<()> {
    let input = document.sources.first();
    let by_format = || input.map(|input| input.format.default_delimiters(&input.source.name));
    let delimiters = options.delimiters.or_else(by_format).unwrap_or_default();
    let mut parser =
        Parser { options, sources: &document.sources, delimiters, depth: 0, failures: Vec::new() };
    parser.node(&mut document.root, None);
    if parser.failures.is_empty() {
        return Ok(());
    }

    let is_guarded = options.secrets().next().is_some() || document.sources.may_mark_secrets();
    let errors =
        parser.failures.into_iter().map(|Failure { error, text, span, steps, secret_depth }| {
            let key: Path = steps.into_iter().rev().collect();
            let by_option = options
                .secrets()
                .filter(|pattern| pattern.len() <= key.len() && pattern.overlaps(&key));
            let secret_depth = by_option.map(|pattern| pattern.len()).chain(secret_depth).min();
            let key = &Path::from(key.get(..secret_depth.unwrap_or(key.len())).unwrap_or_default());
            let text = text.as_str();
            let site = Site {
                text,
                entry: Entry::Template,
                delimiters,
                span,
                key,
                is_secret: secret_depth.is_some(),
            };
            site.place(error, &document.sources, is_guarded || syntax::may_mark_secrets(text))
        });
    errors.reduce(Error::and).map_or(Ok(()), Err)
}

impl Parser<'_> {
    #[inline]
    fn member(&mut self, node: &mut Node, secret_depth: Option<usize>) {
        self.depth += 1;
        self.node(node, secret_depth);
        self.depth -= 1;
    }

    /// Adds a step to the paths of the failures after the first `known`.
    #[inline]
    fn name_failures(&mut self, known: usize, step: impl FnOnce() -> PathStep) {
        if let Some(new @ [_, ..]) = self.failures.get_mut(known..) {
            let step = step();
            new.iter_mut().for_each(|failure| failure.steps.push(step.clone()));
        }
    }

    fn node(&mut self, node: &mut Node, secret_depth: Option<usize>) {
        match &mut node.kind {
            Kind::Value(Value::String(text)) if self.delimiters.occur_in(text) => {
                let parsed =
                    syntax::parse(text, Entry::Template, self.delimiters, &self.options.limits);
                let text = std::mem::take(text);
                match parsed {
                    Ok(ast) => {
                        node.kind = Kind::Template(
                            0,
                            Arc::new(Template {
                                text: TemplateText::new(text, node.span, self.sources),
                                ast,
                                entry: Entry::Template,
                                delimiters: self.delimiters,
                            }),
                        )
                    }
                    Err(error) => self.failures.push(Failure {
                        error,
                        text,
                        span: node.span,
                        steps: Vec::new(),
                        secret_depth,
                    }),
                }
            }
            Kind::Value(_) => {}
            Kind::Sequence(items) => {
                for (index, item) in Arc::make_mut(items).iter_mut().enumerate() {
                    let known = self.failures.len();
                    self.member(item, secret_depth);
                    self.name_failures(known, || index.into());
                }
            }
            Kind::Mapping(entries) => {
                for entry in Arc::make_mut(entries) {
                    let known = self.failures.len();
                    let key =
                        self.delimiters.occur_in(entry.key.key_text()).then(|| entry.key.key());
                    if key.is_some() {
                        self.member(&mut entry.key, secret_depth);
                    }
                    self.member(&mut entry.value, secret_depth);
                    self.name_failures(known, || key.unwrap_or_else(|| entry.key.key()).into());
                }
            }
            Kind::Secret(inner) => {
                self.node(Arc::make_mut(inner), secret_depth.or(Some(self.depth)))
            }
            _ => node.for_each_child_mut(|child| self.node(child, secret_depth)),
        }
    }
}

//! Finding the templates in a tree, and placing their errors in the files.

use std::sync::Arc;

use crate::document::{Document, Kind, Node, Sources, Template, TemplateText};
use crate::error::{Error, ErrorKind, Excerpt, Help, Result, Span};
use crate::options::Options;
use crate::syntax::{self, Delimiters, Entry};
use crate::value::{Path, Text, Value};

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
    /// Once anything is marked (`is_guarded`), a whole line could show it, so only the error is shown.
    pub fn place(&self, error: Error, sources: &Sources, is_guarded: bool) -> Error {
        let placed = error.edit(|diagnostic| {
            let span = *diagnostic.span.get_or_insert(Span::new(0, self.text.len()));
            if diagnostic.location.is_none() {
                diagnostic.location = sources.locate_in_string(self.span, self.text, span);
                if let ErrorKind::Syntax(_) = diagnostic.kind
                    && let Some(help) = sources.help_for_cut_marker(self.span)
                {
                    diagnostic.help = Some(Help::Fixed(help.into()));
                }
                if is_guarded {
                    syntax::guard_excerpt(diagnostic, self.text, self.entry, self.delimiters);
                } else if diagnostic.location.is_none() {
                    diagnostic.excerpt = Excerpt::line_of(self.text, span);
                }
            }
            if self.is_secret {
                diagnostic.hide();
            }
            diagnostic.span = None;
        });
        placed.under_key(self.key)
    }
}

/// Parses the strings of one document.
pub(super) struct Parser<'a> {
    options: &'a Options,
    sources: Sources,
    is_as_read: bool,
    delimiters: Delimiters,
}

impl<'a> Parser<'a> {
    pub fn new(document: &Document, options: &'a Options) -> Self {
        let Document { sources, is_as_read, .. } = document;
        let input = sources.first();
        let by_format = || input.map(|input| Delimiters::of_file(&input.source.name, input.format));
        let delimiters = options.delimiters.or_else(by_format).unwrap_or_default();
        Self { options, sources: sources.clone(), is_as_read: *is_as_read, delimiters }
    }

    /// The text of `node`, if it is a string that must be parsed.
    #[inline]
    pub fn unparsed<'n>(&self, node: &'n Node) -> Option<&'n Text> {
        match &node.kind {
            Kind::Value(Value::String(text)) if self.delimiters.occur_in(text) => Some(text),
            _ => None,
        }
    }

    #[inline(never)]
    pub fn template(&self, text: &Text, span: Span) -> Result<Arc<Template>> {
        let (entry, delimiters) = (Entry::Template, self.delimiters);
        let ast = syntax::parse(text, entry, delimiters, &self.options.limits)?;
        let text = TemplateText::new(text, span, self.is_as_read.then_some(&self.sources));
        Ok(Arc::new(Template { text, ast, entry, delimiters }))
    }

    /// Fails with the errors of all the strings under `root` that are still unparsed.
    #[cold]
    pub fn check(&self, root: &Node) -> Result<()> {
        let is_guarded = self.options.secrets().next().is_some() || self.sources.may_mark_secrets();
        let mut check = Check { parser: self, is_guarded, key: Path::default(), failures: None };
        check.node(root, None);
        check.failures.map_or(Ok(()), Err)
    }
}

struct Check<'a> {
    parser: &'a Parser<'a>,
    is_guarded: bool,
    key: Path,
    failures: Option<Error>,
}

impl Check<'_> {
    /// `secret_depth` is how much of the key leads to a marked part, if `node` lies in one.
    fn node(&mut self, node: &Node, secret_depth: Option<usize>) {
        match &node.kind {
            Kind::Value(_) => self.string(node, secret_depth),
            Kind::Spelled(_) | Kind::Template(..) => {}
            Kind::Sequence(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.key.push(index);
                    self.node(item, secret_depth);
                    self.key.pop();
                }
            }
            Kind::Mapping(entries) => {
                for entry in entries.iter() {
                    self.key.push(entry.key.key());
                    self.string(&entry.key, secret_depth);
                    self.node(&entry.value, secret_depth);
                    self.key.pop();
                }
            }
            Kind::Secret(inner) => self.node(inner, secret_depth.or(Some(self.key.len()))),
            Kind::Marked(_, marked) => self.node(&marked.inner, secret_depth),
            Kind::Layered(_, layers) => {
                layers.iter().for_each(|layer| self.node(layer, secret_depth))
            }
        }
    }

    #[inline(never)]
    fn string(&mut self, node: &Node, secret_depth: Option<usize>) {
        let Self { parser, key, .. } = self;
        let Some(text) = parser.unparsed(node) else { return };
        let Err(error) = parser.template(text, node.span) else { return };
        let patterns = parser.options.secrets();
        let by_option = patterns.filter(|found| found.len() <= key.len() && found.overlaps(key));
        let secret_depth = by_option.map(|pattern| pattern.len()).chain(secret_depth).min();
        let site = Site {
            text,
            entry: Entry::Template,
            delimiters: parser.delimiters,
            span: node.span,
            key: &key.get(..secret_depth.unwrap_or(key.len())).unwrap_or_default().into(),
            is_secret: secret_depth.is_some(),
        };
        let is_guarded = self.is_guarded || syntax::may_mark_secrets(text);
        site.place(error, &parser.sources, is_guarded).add_to(&mut self.failures);
    }
}

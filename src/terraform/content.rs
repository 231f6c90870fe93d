//! What a block holds: arguments by name, with nested and `dynamic` blocks grouped into lists.

use std::sync::{Arc, OnceLock};

use crate::code::Code;
use crate::code::ast::{Expr, ExprKind};
use crate::error::{Error, ErrorKind, Result};
use crate::eval::Local;
use crate::formats::hcl::Ordered;
use crate::source::{Location, Source, Span};
use crate::syntax::body::{Member, MemberKind, Name};
use crate::value::{Path, Text, Value};

pub(super) type Content = Ordered<Argument>;

pub(super) struct Argument {
    /// That of its name.
    pub location: Location,
    pub form: Form,
}

#[expect(clippy::large_enum_variant, reason = "nearly every argument is code")]
pub(super) enum Form {
    Code(ModuleExpr),
    Blocks(Vec<Block>),
}

/// An expression whose spans count from the start of its file.
pub(super) struct ModuleExpr {
    pub ast: Expr,
    pub location: Location,
    code: OnceLock<Code>,
    /// The same for an argument with instances, and the number of its shared parts.
    shared: OnceLock<(Code, u32)>,
    paths: OnceLock<Box<[Path]>>,
}

pub(super) struct Block {
    /// From its name to its closing brace.
    pub range: Location,
    pub content: Content,
    pub dynamic: Option<Box<Dynamic>>,
}

pub(super) struct Dynamic {
    pub for_each: ModuleExpr,
    pub iterator: Text,
}

impl Content {
    pub(super) fn entry(&self, name: &str) -> Option<&(Text, Argument)> {
        self.get(self.position(name)?)
    }

    /// Calls `visit` on each expression, in nested blocks too.
    pub(super) fn for_each_code<'a>(&'a self, visit: &mut impl FnMut(&'a ModuleExpr)) {
        for (_, argument) in self.iter() {
            match &argument.form {
                Form::Code(code) => visit(code),
                Form::Blocks(blocks) => {
                    for Block { content, dynamic, .. } in blocks {
                        dynamic.iter().for_each(|dynamic| visit(&dynamic.for_each));
                        content.for_each_code(visit);
                    }
                }
            }
        }
    }

    /// Like [`Content::for_each_code`], before any of it has run.
    pub(super) fn for_each_ast_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        for argument in self.values_mut() {
            match &mut argument.form {
                Form::Code(code) => visit(&mut code.ast),
                Form::Blocks(blocks) => {
                    for Block { content, dynamic, .. } in blocks {
                        dynamic.iter_mut().for_each(|dynamic| visit(&mut dynamic.for_each.ast));
                        content.for_each_ast_mut(visit);
                    }
                }
            }
        }
    }

    /// The blocks of one name.
    pub(super) fn blocks(&self, name: &str) -> &[Block] {
        if let Some((_, Argument { form: Form::Blocks(blocks), .. })) = self.entry(name) {
            blocks
        } else {
            &[]
        }
    }

    /// An attribute that is written as a plain string.
    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.code(name)?.literal()?.as_str()
    }

    pub(super) fn code(&self, name: &str) -> Option<&ModuleExpr> {
        if let Form::Code(code) = &self.entry(name)?.1.form { Some(code) } else { None }
    }
}

impl Argument {
    /// From its name to the end of its value, or of its last block.
    pub fn range(&self) -> Location {
        let end = match &self.form {
            Form::Code(code) => code.location.span,
            Form::Blocks(blocks) => {
                blocks.last().map_or(self.location.span, |last| last.range.span)
            }
        };
        Location::new(&self.location.source, self.location.span.to(end))
    }
}

impl ModuleExpr {
    /// The items of a written list, as in `depends_on`, or else the expression itself.
    pub fn items(&self) -> &[Expr] {
        if let ExprKind::Tuple(items) = &self.ast.kind {
            items
        } else {
            std::slice::from_ref(&self.ast)
        }
    }
    fn new(ast: Expr, location: Location) -> Self {
        Self {
            ast,
            location,
            code: OnceLock::new(),
            shared: OnceLock::new(),
            paths: OnceLock::new(),
        }
    }

    pub fn code(&self) -> &Code {
        self.code.get_or_init(|| Code::of(&self.ast))
    }

    /// As much of each reference as is written out.
    pub fn paths(&self) -> &[Path] {
        self.paths.get_or_init(|| {
            let mut paths = Vec::new();
            self.code().for_each_reference(|it| paths.push(it.literal_path()));
            paths.into()
        })
    }

    /// Its code with the parts shared that read neither `count`, `each` nor one of `locals`, whose
    /// other names follow from where it is written.
    pub fn shared_code(&self, locals: &Local<'_>) -> &(Code, u32) {
        self.shared.get_or_init(|| {
            let mut code = self.code().clone();
            let count = code.share_across(|root| {
                matches!(root, "count" | "each") || locals.find(root).is_some()
            });
            (code, count)
        })
    }
    pub fn literal(&self) -> Option<&Value> {
        if let ExprKind::Literal(value) = &self.ast.kind { Some(value) } else { None }
    }
}

/// The file that members come from.
#[derive(Clone, Copy)]
pub(super) struct File<'a>(pub &'a Arc<Source>);

impl File<'_> {
    pub fn locate(self, span: Span) -> Location {
        Location::new(self.0, span)
    }

    pub fn error(self, message: impl Into<String>, span: Span) -> Error {
        Error::format(message.into()).located(Some(self.locate(span)))
    }

    /// Nested blocks with labels are left out, and so unknown: only a provider knows their shape.
    pub fn content(self, members: impl IntoIterator<Item = Member>) -> Result<Content> {
        let mut content = Content::default();
        for Member { name, span, kind } in members {
            let (name, form) = match kind {
                MemberKind::Attribute(ast) => {
                    (name, Form::Code(ModuleExpr::new(ast, self.locate(span))))
                }
                MemberKind::Block { labels, body } if name.text == "dynamic" => {
                    let [label] = self.labels(&name, labels)?;
                    if body.iter().any(|member| member.name.text == "labels") {
                        continue;
                    }
                    let block = self.dynamic(&label, body, self.locate(name.span.to(span)))?;
                    (label, Form::Blocks(vec![block]))
                }
                MemberKind::Block { labels, .. } if !labels.is_empty() => continue,
                MemberKind::Block { body, .. } => {
                    let range = self.locate(name.span.to(span));
                    (
                        name,
                        Form::Blocks(vec![Block {
                            range,
                            content: self.content(body)?,
                            dynamic: None,
                        }]),
                    )
                }
            };
            self.add(&mut content, name, form)?;
        }
        Ok(content)
    }

    pub fn labels<const COUNT: usize>(
        self,
        kind: &Name,
        labels: Vec<Name>,
    ) -> Result<[Name; COUNT]> {
        let wanted = match COUNT {
            0 => "no label",
            1 => "one label, its name",
            _ => "two labels, its type and its name",
        };
        labels
            .try_into()
            .map_err(|_| self.error(format!("a `{}` block takes {wanted}", kind.text), kind.span))
    }

    #[inline(never)]
    fn add(self, content: &mut Content, name: Name, form: Form) -> Result<()> {
        let location = self.locate(name.span);
        match (content.get_mut(&name.text), form) {
            (Some(Argument { form: Form::Blocks(earlier), .. }), Form::Blocks(later)) => {
                earlier.extend(later)
            }
            (Some(first), _) => return Err(duplicate(&name.text, &first.location, location)),
            (None, form) => content.insert(name.text, Argument { location, form }),
        }
        Ok(())
    }

    #[inline(never)]
    fn dynamic(self, label: &Name, body: Vec<Member>, range: Location) -> Result<Block> {
        let (mut for_each, mut iterator, mut content) = (None, None, None);
        for (name, argument) in self.content(body)?.into_entries() {
            match (name.as_str(), argument.form) {
                ("for_each", Form::Code(code)) => for_each = Some(code),
                (
                    "iterator",
                    Form::Code(ModuleExpr {
                        ast: Expr { kind: ExprKind::Reference(name), .. },
                        ..
                    }),
                ) if !name.contains('.') => iterator = Some(name),
                ("content", Form::Blocks(mut blocks)) if blocks.len() == 1 => {
                    content = blocks.pop()
                }
                _ => return Err(self.malformed_dynamic(argument.location.span)),
            }
        }
        let (Some(for_each), Some(Block { content, dynamic: None, .. })) = (for_each, content)
        else {
            return Err(self.malformed_dynamic(label.span));
        };
        let iterator = iterator.unwrap_or_else(|| label.text.clone());
        Ok(Block { range, content, dynamic: Some(Box::new(Dynamic { for_each, iterator })) })
    }

    fn malformed_dynamic(self, span: Span) -> Error {
        self.error(
            "a `dynamic` block takes `for_each`, one `content` block, and perhaps a name as `iterator`",
            span,
        )
    }
}

pub(super) fn duplicate(name: impl std::fmt::Display, first: &Location, second: Location) -> Error {
    Error::new(ErrorKind::DuplicateKey)
        .with_detail(format_args!("`{name}`"))
        .located(Some(second))
        .with_note("it is first defined", Some(first.clone()))
}

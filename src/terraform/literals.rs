//! What it takes to put references in place of the literals of a root module.

use std::ffi::OsStr;

use super::content::{Content, Form, ModuleExpr};
use super::declarations::ItemKind;
use super::module::Module;
use super::providers::key_of;
use crate::code::Code;
use crate::code::ast::{Expr, ExprKind, StepKind};
use crate::error::Result;
use crate::eval::{Evaluator, Scope};
use crate::functions::BUILTINS;
use crate::source::{Source, Span};
use crate::state::Mode;
use crate::value::{Path, PathStep, Text, Value};

/// A whole quoted string in an argument of a resource, perhaps inside lists, maps and blocks.
#[derive(Clone)]
pub(crate) struct Literal {
    pub block: Path,
    /// That of the block, as [`Module::dependencies`] counts.
    pub position: usize,
    pub argument: Text,
    pub last_key: Text,
    pub text: Text,
    pub span: Span,
}

impl Module {
    /// `None` if the module has no such file.
    pub(crate) fn literals_in(&self, file: &OsStr) -> Option<Vec<Literal>> {
        let declarations = &self.folders.root.declarations;
        let source = declarations
            .files
            .iter()
            .find(|it| std::path::Path::new(&it.name).file_name() == Some(file))?;
        let mut found = Vec::new();
        for (position, item) in declarations.items.iter().enumerate() {
            if item.resource_type().is_some_and(|(mode, _)| mode == Mode::Managed) {
                let (argument, last_key, text, span) = Default::default();
                add_content(
                    &item.content,
                    source,
                    &Literal {
                        block: item.address.clone(),
                        position,
                        argument,
                        last_key,
                        text,
                        span,
                    },
                    &mut found,
                );
            }
        }
        Some(found)
    }

    /// The reference to an attribute of a resource that the root module declares, and the position of that.
    pub(crate) fn reference_to(&self, path: &[PathStep]) -> Option<(Expr, usize)> {
        let declarations = &self.folders.root.declarations;
        let position = declarations.position_on(path)?;
        let item = declarations.items.get(position).filter(|it| it.kind == ItemKind::Resource)?;
        let is_keyed = ["count", "for_each"].iter().any(|name| item.settings.code(name).is_some());
        let (key, rest) = path.get(item.address.len()..)?.split_at_checked(is_keyed.into())?;
        let key = key.iter().map(|key| {
            StepKind::Index(if let PathStep::Index(index) = key {
                Expr::literal(*index)
            } else {
                Expr::literal(key.key().unwrap_or_default())
            })
        });
        // A list in a state may be a set, which has no index.
        let has_index = rest.iter().any(|step| matches!(step, PathStep::Index(_)));
        (!has_index)
            .then(|| (Expr::reference_to(&item.address).with_steps(key).with_path(rest), position))
    }

    /// The value of each of `references`, unless it fails.
    pub(crate) fn values_of<'e>(
        &self,
        references: impl Iterator<Item = &'e Expr>,
        scope: &Scope,
    ) -> Result<Vec<Option<Value>>> {
        let scope = self.beside(scope);
        scope.evaluation(0, |evaluation| {
            let value =
                |reference| match Evaluator::within(&Code::of(reference), evaluation, &BUILTINS)
                    .run()
                {
                    Err(error) if evaluation.budget.is_spent() => Err(error),
                    outcome => Ok(outcome.ok()),
                };
            references.map(value).collect()
        })
    }

    /// The number of blocks in the root module, and a pair of positions for each that waits for another.
    pub(crate) fn dependencies(&self) -> (usize, Vec<(usize, usize)>) {
        let (declarations, mut edges) = (&self.folders.root.declarations, Vec::new());
        let mut add = |from: usize, code: &ModuleExpr| {
            edges.extend(
                code.paths()
                    .iter()
                    .filter_map(|path| Some((from, declarations.position_on(path)?))),
            )
        };
        let (items, mut providers) = (declarations.items.len(), foldhash::HashMap::default());
        for (block, position) in declarations.blocks("provider").zip(items..) {
            block.content.for_each_code(&mut |code| add(position, code));
            providers.insert(
                block.content.text("alias").map_or_else(
                    || block.label.to_string(),
                    |alias| format!("{}.{alias}", block.label),
                ),
                position,
            );
        }
        for (position, item) in declarations.items.iter().enumerate() {
            item.for_each_code(|code| add(position, code));
            item.meta.for_each_code(&mut |code| add(position, code));
        }
        for (position, item) in declarations.items.iter().enumerate() {
            match item.kind {
                ItemKind::Resource => {
                    edges.extend(providers.get(&key_of(item)).map(|provider| (position, *provider)))
                }
                ItemKind::Call(_) => {
                    edges.extend(providers.values().map(|provider| (position, *provider)))
                }
                _ => {}
            }
        }
        (items + declarations.blocks("provider").count(), edges)
    }
}

fn add_content(content: &Content, file: &Source, around: &Literal, found: &mut Vec<Literal>) {
    for (name, argument) in
        content.iter().filter(|(_, it)| std::ptr::eq(&*it.location.source, file))
    {
        let outermost = if around.argument.is_empty() { name } else { &around.argument };
        let around =
            Literal { argument: outermost.clone(), last_key: name.clone(), ..around.clone() };
        match &argument.form {
            Form::Code(code) => add_expr(&code.ast, file, &around, found),
            Form::Blocks(blocks) => {
                blocks.iter().for_each(|block| add_content(&block.content, file, &around, found))
            }
        }
    }
}

fn add_expr(expr: &Expr, file: &Source, around: &Literal, found: &mut Vec<Literal>) {
    match &expr.kind {
        ExprKind::Literal(Value::String(text)) if expr.span.of(&file.text).starts_with('"') => {
            found.push(Literal { text: text.clone(), span: expr.span, ..around.clone() })
        }
        ExprKind::Tuple(items) => items.iter().for_each(|item| add_expr(item, file, around, found)),
        ExprKind::Object(items) => {
            for item in items {
                if let ExprKind::Literal(Value::String(key)) = &item.key.kind {
                    add_expr(
                        &item.value,
                        file,
                        &Literal { last_key: key.clone(), ..around.clone() },
                        found,
                    );
                }
            }
        }
        _ => {}
    }
}

//! The document that is left once all that is known is filled in.

use foldhash::HashMap;

use super::partial::{Stage, in_stage, is_settled};
use crate::code::Code;
use crate::code::ast::Expr;
use crate::config::{Member, Program, RawConfig};
use crate::config::{Reached, is_omitted, reads_key};
use crate::document::{Document, Kind, Members, Node, NodeId, Tree};
use crate::error::{Error, Result};
use crate::eval::Scope;
use crate::options::Options;
use crate::source::Span;
use crate::syntax::Delimiters;
use crate::value::{Path, PathStep, Role, Spelling, Text, Type, Value};

/// The config as a plain document with all that is known filled in, and a simpler template for
/// each key that is not.
///
/// Interpolating that with just the late values gives what interpolating `config` with all values
/// would. Sensitive scope values and `env.*` count as late, and a sensitive literal in the config
/// is an error, so the document holds no secret. `options` are those that the config was read
/// with; they pick the markers.
///
/// ```
/// use hil_eval::{Options, RawConfig, Scope, Value, staged};
/// use serde_json::json;
///
/// let raw = RawConfig::new(json!({"dsn": "$<var.user>:$<var.password>", "n": "$<6 * 7>"}))?;
/// let mut scope = Scope::from_serialize(json!({"var.user": "ada"}))?;
/// scope.insert("var.password", Value::from("hunter2").sensitive())?;
/// let rest = staged::residual(&raw, &scope, &Options::new())?;
/// assert_eq!(json!(rest), json!({"dsn": "ada:$<var.password>", "n": 42}));
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub fn residual(config: &RawConfig, scope: &Scope, options: &Options) -> Result<Document> {
    if let Some(error) =
        config.program.dotenv_variable("a variable of a dotenv file cannot be staged")
    {
        return Err(error);
    }
    in_stage(&config.program, scope, options, |stage| {
        stage.session.compute_all(false)?;
        let document = &stage.session.program.document;
        let (templates, path, failures, tree) = Default::default();
        let mut writer = Writer { stage, templates, path, failures, tree };
        // The templates come first, since they decide which known values must keep their types.
        writer.stage_unknowns(document.root)?;
        writer.failures.take().map_or(Ok(()), Err)?;
        let root = writer.node(document.root, false)?;
        Ok(Document::new(writer.tree, root, document.sources().clone()))
    })
}

/// The template for what `rest` reads from `node`.
pub(super) fn residual_at(
    program: &Program,
    node: NodeId,
    rest: &[PathStep],
    is_secret: bool,
    scope: &Scope,
    options: &Options,
) -> Result<String> {
    in_stage(program, scope, options, |stage| {
        let code = stage.staged(|| stage.node_under_tag(node))?;
        let code =
            if is_secret && !program.tree()[node].is_secret() { stage.secret(code)? } else { code };
        stage.print(&code.with_path(rest))
    })
}

struct Writer<'s, 'a> {
    stage: Stage<'s, 'a>,
    /// For each node that is not known, and each such entry that a map inherits.
    templates: HashMap<(NodeId, Option<Text>), String>,
    path: Path,
    failures: Option<Error>,
    tree: Tree,
}

/// How a node is staged.
enum Form {
    Items(Members),
    /// With the map below that it inherits from.
    Entries(Members, Option<Value>),
    /// As one value or one template.
    Whole,
}

impl Writer<'_, '_> {
    fn form(&self, id: NodeId) -> Result<Form> {
        let (session, node) = (self.stage.session, &self.stage.session.program.tree()[id]);
        let has_marks = || match session.program.slot_of(id) {
            Some(_) => session.compute(id).map(|value| {
                node.members().is_set || !self.stage.live_marks(id, &value).is_empty()
            }),
            None => Ok(false),
        };
        Ok(match node.kind {
            Kind::Sequence(_) | Kind::Mapping(_) if node.is_secret() || has_marks()? => Form::Whole,
            Kind::Sequence(items) => Form::Items(items),
            Kind::Mapping(members) => match self.stage.base(id)? {
                Some(base) if base.as_mapping().is_none() => Form::Whole,
                base => Form::Entries(members, base),
            },
            _ => Form::Whole,
        })
    }

    /// The entries of the map `id` in their order, with those that it inherits from `base`.
    fn entries(&self, members: Members, base: Option<&Value>) -> Result<Vec<Member>> {
        let Some(base) = base else {
            return Ok((0..members.count() / 2).map(Member::Written).collect());
        };
        let keys = members
            .entries()
            .map(|(key, _)| self.stage.session.compute(key))
            .collect::<Result<Vec<_>>>()?;
        Ok(self.stage.session.merged_entries(base, keys.iter()))
    }

    fn stage_unknowns(&mut self, id: NodeId) -> Result<()> {
        let tree = self.stage.session.program.tree();
        match self.form(id)? {
            _ if self.stage.session.budget.is_spent() => {}
            Form::Items(items) => {
                for (index, item) in items.ids().enumerate() {
                    self.path.push(index);
                    self.stage_unknowns(item)?;
                    self.path.pop();
                }
            }
            Form::Entries(members, base) => {
                for (key, value) in members.entries() {
                    self.path.push(tree.step_of(key, false));
                    self.stage_unknowns(key).and_then(|()| self.stage_unknowns(value))?;
                    self.path.pop();
                }
                self.stage_inherited(id, members, base)?;
            }
            Form::Whole if self.known(id).is_some() => {}
            Form::Whole => {
                let code = self.stage.staged(|| self.stage.node_under_tag(id));
                let code =
                    code.and_then(|code| self.check_inner_references(id, &code).map(|()| code));
                self.keep(id, None, code);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn stage_inherited(&mut self, id: NodeId, members: Members, base: Option<Value>) -> Result<()> {
        for member in base
            .iter()
            .map(|base| self.entries(members, Some(base)))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
        {
            if let Member::Inherited(key, value) = member
                && !is_settled(&value)
            {
                let code = self
                    .stage
                    .staged(|| Ok(self.stage.beneath(id)?.with_path(&[key.clone().into()])));
                self.keep(id, Some(key), code);
            }
        }
        Ok(())
    }

    /// A map that becomes one template can no longer read its own entries.
    fn check_inner_references(&self, id: NodeId, code: &Expr) -> Result<()> {
        let session = self.stage.session;
        let mut reads_itself = false;
        if matches!(session.program.tree()[id].kind, Kind::Mapping(_)) {
            Code::of(code).for_each_reference(|it| {
                let is_in_document = session.navigator.follow_written(&it.literal_path(), None);
                let is_written =
                    !matches!(is_in_document, Some(Reached::Missing { matched: 0, .. }));
                reads_itself |= it.levels_up() > 0
                    || is_written && reads_key(it, &self.path) && !session.scope.is_root(it.root())
            });
        }
        match reads_itself {
            true => Err(Error::invalid(
                "a map that reads its own entries cannot be staged while it lies over an unknown",
            )),
            false => Ok(()),
        }
    }

    #[inline(never)]
    fn keep(&mut self, id: NodeId, key: Option<Text>, code: Result<Expr>) {
        match code.and_then(|code| self.stage.print(&code)) {
            Ok(template) => _ = self.templates.insert((id, key), template),
            Err(error) => self.placed(id, error).add_to(&mut self.failures),
        }
    }

    fn placed(&self, id: NodeId, error: Error) -> Error {
        self.stage.session.program.place_at_node(id, error, true).under_key(&self.path)
    }

    fn known(&self, id: NodeId) -> Option<Value> {
        self.stage.session.compute(id).ok().filter(|value| is_settled(value) && !is_omitted(value))
    }

    /// `is_read` tells that a template refers to something around the node.
    fn node(&mut self, id: NodeId, is_read: bool) -> Result<Node> {
        let raw = self.stage.session.program.tree();
        let (is_read, span) = (is_read || self.stage.is_read(id), raw[id].span);
        let node = match self.form(id)? {
            Form::Items(items) => {
                let mut written = Vec::with_capacity(items.count());
                for (index, item) in items.ids().enumerate() {
                    self.path.push(index);
                    written.push(self.node(item, is_read)?);
                    self.path.pop();
                }
                self.tree.sequence(written, span)
            }
            Form::Entries(members, base) => self.mapping(id, members, base, is_read)?,
            Form::Whole => self.leaf((id, None), self.known(id), is_read)?,
        };
        // A known value has its tag on it.
        let tag = raw.tag(&raw[id]).filter(|_| self.tree.tag(&node).is_none());
        Ok(self.tree.tagged(node, tag))
    }

    fn mapping(
        &mut self,
        id: NodeId,
        members: Members,
        base: Option<Value>,
        is_read: bool,
    ) -> Result<Node> {
        let program = self.stage.session.program;
        let (span, mut written) = (program.tree()[id].span, Vec::with_capacity(members.count()));
        let ids: Vec<_> = members.entries().collect();
        for member in self.entries(members, base.as_ref())? {
            match member {
                Member::Written(position) => {
                    let (key, value) = ids[position];
                    self.path.push(program.tree().step_of(key, false));
                    written.push([self.node(key, false)?, self.node(value, is_read)?]);
                    self.path.pop();
                }
                Member::Inherited(key, value) => {
                    let value = self.leaf(
                        (id, Some(key.clone())),
                        Some(value).filter(is_settled),
                        is_read,
                    )?;
                    written.push([self.escaped(&key.into(), span, false)?, value]);
                }
            }
        }
        let node = self.tree.mapping(written, span);
        if program.tables.summary.has_computed_keys {
            self.tree
                .check_keys(node.members(), program.document.sources())
                .map_err(Error::without_excerpts)?;
        }
        Ok(node)
    }

    #[inline(never)]
    fn leaf(
        &mut self,
        part: (NodeId, Option<Text>),
        known: Option<Value>,
        is_read: bool,
    ) -> Result<Node> {
        let (id, span) = (part.0, self.stage.session.program.tree()[part.0].span);
        match (self.templates.remove(&part), known) {
            (Some(template), _) => Ok(Node::scalar(template, span)),
            (None, Some(value)) => {
                self.escaped(&value, span, is_read).map_err(|error| self.placed(id, error))
            }
            (None, None) => Err(Error::internal("an unknown value was not staged")),
        }
    }

    /// A known value as a file holds it. Where plain data would lose something that matters, it
    /// becomes code.
    fn escaped(&mut self, value: &Value, span: Span, is_read: bool) -> Result<Node> {
        let needs_code = match value {
            Value::Tagged(tagged) => {
                let content = self.escaped(tagged.content(), span, is_read)?;
                return Ok(self.tree.tagged(content, value.tag()));
            }
            Value::String(text) => {
                Delimiters::Both.occur_in(text) || self.stage.delimiters.occur_in(text)
            }
            Value::Number(number) if let Some(spelling) = number.spelling() => {
                let is_text_later = is_read && number.spelling_as_text().is_some();
                let role = if is_text_later { Role::Pinned } else { spelling.role };
                return Ok(Node::scalar(
                    value.clone().spelled(Spelling { role, ..spelling.clone() }),
                    span,
                ));
            }
            Value::Number(number) => !number.is_finite() || is_read && !number.has_finite_decimal(),
            Value::Null(null) => is_read && *null.ty() != Type::Dynamic,
            // Code has no way to write a tag.
            _ if value.extent().has_tag() => false,
            Value::Sequence(items) => is_read && !items.is_tuple(),
            Value::Mapping(entries) => is_read && !entries.is_object(),
            _ => false,
        };
        if needs_code {
            return Ok(Node::scalar(
                self.stage.print(&self.stage.staged(|| self.stage.quote(value))?)?,
                span,
            ));
        }
        let format = self.stage.session.program.document.format();
        let Some(opened) = self.tree.open(value, span, format) else {
            return Ok(Node::scalar(value.clone(), span));
        };
        for id in opened.members().ids() {
            if let Kind::Value(member) = self.tree[id].kind.clone() {
                self.tree[id] = self.escaped(&member, span, is_read)?;
            }
        }
        Ok(opened)
    }
}

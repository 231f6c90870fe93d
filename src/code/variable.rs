//! References as hosts see them: once each, with a kind and a full key.

use std::collections::BTreeMap;
use std::fmt;

use super::reference::Reference;
use crate::source::{Location, Span};
use crate::value::{Path, PathStep};

/// Something that a configuration refers to.
///
/// ```
/// use hil_eval::{Expression, VariableKind};
///
/// let variables = Expression::parse("[for id in aws_instance.web.*.id : id]")?.variables();
/// assert_eq!(variables.len(), 1);
/// assert_eq!(variables[0].full_key(), "aws_instance.web.*.id");
/// assert_eq!(variables[0].kind(), VariableKind::Resource);
/// assert_eq!(variables[0].name(), Some("web"));
/// assert_eq!(variables[0].field().unwrap(), "id");
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Variable {
    full_key: String,
    path: Path,
    uses: Vec<Use>,
    is_in_document: bool,
}

/// One place where a [`Variable`] is referred to.
#[derive(Clone, Debug)]
pub struct Use {
    key: Path,
    static_path: Path,
    span: Span,
    location: Option<Location>,
}

/// What a [`Variable`] refers to, by its first name. It prints in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VariableKind {
    /// `var.name`.
    Var,
    /// `local.name`.
    Local,
    /// `module.name.field`.
    Module,
    /// `data.type.name.field`.
    Data,
    /// `count.index`.
    Count,
    /// `each.key`, `each.value`.
    Each,
    /// `path.module`.
    Path,
    /// `self.field`. It prints as `self`.
    SelfRef,
    /// `env.NAME`.
    Env,
    /// Any other with three or more parts: `type.name.field`, `type.name.*.field`, `type.name.0.field`.
    Resource,
    /// The rest.
    Simple,
}

impl VariableKind {
    const NAMED: [Self; 9] = [
        Self::Var,
        Self::Local,
        Self::Module,
        Self::Data,
        Self::Count,
        Self::Each,
        Self::Path,
        Self::SelfRef,
        Self::Env,
    ];

    fn as_str(self) -> &'static str {
        match self {
            Self::Var => "var",
            Self::Local => "local",
            Self::Module => "module",
            Self::Data => "data",
            Self::Count => "count",
            Self::Each => "each",
            Self::Path => "path",
            Self::SelfRef => "self",
            Self::Env => "env",
            Self::Resource => "resource",
            Self::Simple => "simple",
        }
    }
}

impl fmt::Display for VariableKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Variable {
    /// The dotted run as written, up to the first bracket. It works as a key of a scope.
    pub fn full_key(&self) -> &str {
        &self.full_key
    }

    /// The parts of the full key.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it refers to.
    pub fn kind(&self) -> VariableKind {
        let named =
            VariableKind::NAMED.into_iter().find(|kind| self.part(0) == Some(kind.as_str()));
        named.unwrap_or(if self.path.len() >= 3 {
            VariableKind::Resource
        } else {
            VariableKind::Simple
        })
    }

    /// The type of a resource or data source.
    pub fn resource_type(&self) -> Option<&str> {
        match self.kind() {
            VariableKind::Resource => self.part(0),
            VariableKind::Data => self.part(1),
            _ => None,
        }
    }

    /// The name of the variable, local, module, resource or data source; `index` in `count.index`.
    pub fn name(&self) -> Option<&str> {
        self.part(self.name_position())
    }

    /// The `*` or index that directly follows the name.
    pub fn instance(&self) -> Option<&PathStep> {
        self.path.get(self.name_position() + 1).filter(|step| !matches!(step, PathStep::Key(_)))
    }

    /// What is read after the name and the instance.
    pub fn field(&self) -> Option<Path> {
        let start = self.name_position() + 1 + usize::from(self.instance().is_some());
        self.path.get(start..).filter(|rest| !rest.is_empty()).map(Path::from)
    }

    /// Every place that refers to it, in the order of the document.
    pub fn uses(&self) -> &[Use] {
        &self.uses
    }

    /// The keys that refer to it, once each, in the order of the document.
    pub fn used_by(&self) -> Vec<&Path> {
        let mut keys: Vec<&Path> = self.uses.iter().map(Use::key).collect();
        keys.dedup();
        keys
    }

    /// Whether the document itself has this path, so that the scope need not.
    pub fn is_in_document(&self) -> bool {
        self.is_in_document
    }

    fn name_position(&self) -> usize {
        match self.kind() {
            VariableKind::Simple => 0,
            VariableKind::Data => 2,
            _ => 1,
        }
    }

    fn part(&self, position: usize) -> Option<&str> {
        if let PathStep::Key(name) = self.path.get(position)? { Some(name) } else { None }
    }
}

impl Use {
    /// The key whose value, or whose own text, has the reference.
    pub fn key(&self) -> &Path {
        &self.key
    }

    /// As much of the reference as is written out: it goes on past `["a"]` and `[0]`, and ends
    /// before a splat or a computed index.
    ///
    /// ```
    /// let variables = hil_eval::Expression::parse(r#"subnet["a"].id"#)?.variables();
    /// assert_eq!(variables[0].full_key(), "subnet");
    /// assert_eq!(variables[0].uses()[0].static_path(), &"subnet.a.id");
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn static_path(&self) -> &Path {
        &self.static_path
    }

    /// Where the reference stands in its template.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Where it stands in its file, if it came from one.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }
}

/// Gathers references into variables, sorted by full key.
#[derive(Default)]
pub(crate) struct Variables(BTreeMap<String, Variable>);

impl Variables {
    /// A variable counts as in the document only if it is for each of its uses.
    pub fn add(
        &mut self,
        reference: Reference<'_>,
        key: &Path,
        location: Option<Location>,
        is_in_document: bool,
    ) {
        let path = reference.anchored(reference.dotted_path(), key);
        let static_path = reference.anchored(reference.literal_path(), key);
        self.add_use(
            path,
            Use { key: key.clone(), static_path, span: reference.dotted_span(), location },
            is_in_document,
        );
    }

    /// `$NAME` counts as `env.NAME`.
    pub fn add_shell_variable(
        &mut self,
        name: &str,
        key: &Path,
        span: Span,
        location: Option<Location>,
    ) {
        let path = Path::from_iter(["env", name]);
        self.add_use(
            path.clone(),
            Use { key: key.clone(), static_path: path, span, location },
            false,
        );
    }

    fn add_use(&mut self, path: Path, use_: Use, is_in_document: bool) {
        let parts: Vec<_> =
            path.iter().map(|step| step.key().unwrap_or_else(|| "*".into()).to_string()).collect();
        let variable = self.0.entry(parts.join(".")).or_insert_with_key(|full_key| Variable {
            full_key: full_key.clone(),
            path,
            uses: Vec::new(),
            is_in_document,
        });
        variable.is_in_document &= is_in_document;
        variable.uses.push(use_);
    }

    pub fn into_sorted(self) -> Vec<Variable> {
        self.0.into_values().collect()
    }
}

//! The paths that are sets or ignored, and which of them bear on a place in a tree.

use std::fmt;
use std::sync::Arc;

use super::outline::Outline;
use crate::value::{Path, PathStep, Value};

/// What makes an element of a set the same one before and after.
#[derive(Clone)]
#[non_exhaustive]
pub enum Identity {
    /// The whole element, so that elements are only ever added or removed.
    Whole,
    /// The values at some paths inside the element: see [`Identity::keys`].
    #[non_exhaustive]
    Keys(Vec<Path>),
    /// What the host computes from the element: see [`Identity::function`].
    #[non_exhaustive]
    Function(Arc<dyn Fn(&Value) -> Value + Send + Sync>),
}

impl Identity {
    /// The values at `keys`, which every element must have. No keys means the whole element.
    pub fn keys(keys: impl IntoIterator<Item = Path>) -> Self {
        let keys: Vec<Path> = keys.into_iter().collect();
        if keys.is_empty() { Self::Whole } else { Self::Keys(keys) }
    }

    /// Whatever `identify` gives for an element, which must be the same on every call.
    ///
    /// It sees earlier and new elements alike, without their marks. If an element has one, its
    /// identity is hidden. An element whose identity holds an unknown is an addition.
    ///
    /// ```
    /// use hil_eval::plan::{Identity, Planner};
    /// use hil_eval::{Document, Format, Value};
    ///
    /// let any_case = Identity::function(|host| {
    ///     host.as_str().map_or_else(Value::unknown, |name| name.to_lowercase().into())
    /// });
    /// let earlier = Document::parse(r#"{"hosts": ["DB", "web"]}"#, Format::Json)?;
    /// let new = Document::parse(r#"{"hosts": ["web", "db"]}"#, Format::Json)?;
    /// let plan = Planner::new().set("hosts".parse()?, any_case).plan(Some(&earlier), &new)?;
    /// assert_eq!(plan.edits()[0].path.to_string(), r#"hosts["db"]"#);
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn function(identify: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Self {
        Self::Function(Arc::new(identify))
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => f.write_str("Whole"),
            Self::Keys(keys) => f.debug_tuple("Keys").field(keys).finish(),
            Self::Function(_) => f.write_str("Function"),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub pattern: Path,
    pub effect: Effect,
}

#[derive(Clone, Debug)]
pub(super) enum Effect {
    Set(Identity),
    Ignore,
}

/// How to read the value at one place and those under it.
#[derive(Clone)]
pub(super) struct Guide<'a> {
    /// Those that match the way here, which is `depth` steps long.
    rules: Vec<&'a Rule>,
    depth: usize,
    typed_sets: Option<&'a Outline>,
    /// Whether `typed_sets` comes from a search of all that is here.
    is_searched: bool,
}

impl<'a> Guide<'a> {
    pub fn at_root(rules: &'a [Rule]) -> Self {
        Self { rules: rules.iter().collect(), depth: 0, typed_sets: None, is_searched: false }
    }

    pub fn member(&self, step: &PathStep) -> Self {
        let goes_on = |rule: &&'a Rule| self.next_step(rule).is_some_and(|next| next.matches(step));
        Self {
            rules: self.rules.iter().copied().filter(goes_on).collect(),
            depth: self.depth + 1,
            typed_sets: self.typed_sets.and_then(|outline| outline.member(step)),
            is_searched: self.is_searched,
        }
    }

    /// For any element of a set, which has no position.
    pub fn element(&self) -> Self {
        self.member(&PathStep::Wildcard)
    }

    pub fn with_typed_sets(self, typed_sets: Option<&'a Outline>) -> Self {
        Self { typed_sets, is_searched: true, ..self }
    }

    /// Where the `elements` of the sequence here have sets. What a search from further out found
    /// free of them is not searched again.
    pub fn sets_in(&self, elements: &[Value]) -> Option<Outline> {
        (!self.is_searched || self.typed_sets.is_some()).then(|| Outline::of_sets(elements))?
    }

    /// Whether the data is to be taken just as it is, at every depth.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty() && self.typed_sets.is_none()
    }

    /// The rules that reach into members, each with its next step.
    pub fn onward_rules(&self) -> impl Iterator<Item = (&'a Rule, &'a PathStep)> {
        self.rules.iter().filter_map(|rule| Some((*rule, self.next_step(rule)?)))
    }

    fn next_step(&self, rule: &'a Rule) -> Option<&'a PathStep> {
        rule.pattern.get(self.depth)
    }

    fn effects(&self) -> impl Iterator<Item = &'a Effect> {
        self.rules.iter().filter(|rule| rule.pattern.len() == self.depth).map(|rule| &rule.effect)
    }

    /// The identity of the elements, if a sequence here is a set.
    pub fn identity(&self) -> Option<&'a Identity> {
        let named = self.effects().filter_map(|effect| match effect {
            Effect::Set(identity) => Some(identity),
            Effect::Ignore => None,
        });
        let by_type = self.typed_sets.filter(|outline| outline.is_find());
        named
            .max_by_key(|identity| !matches!(identity, Identity::Whole))
            .or(by_type.map(|_| const { &Identity::Whole }))
    }

    pub fn is_ignored(&self) -> bool {
        self.effects().any(|effect| matches!(effect, Effect::Ignore))
    }

    pub fn ignores_anything(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule.effect, Effect::Ignore))
    }

    /// The rule that ignores every member whole.
    pub fn ignoring_all_members(&self) -> Option<&'a Rule> {
        self.rules.iter().copied().find(|rule| {
            matches!(rule.effect, Effect::Ignore)
                && rule.pattern.get(self.depth..) == Some(&[PathStep::Wildcard])
        })
    }
}

/// Whether `pattern` selects anything in `value`, or may come to: an unknown on the way counts, and
/// so does a wildcard over an empty list or map.
///
/// ```
/// use hil_eval::Value;
/// use hil_eval::plan::selects;
///
/// let tree = Value::object([("disks", Value::tuple([Value::object([("gb", 8)])]))]);
/// assert!(selects(&"disks[*].gb".parse()?, &tree));
/// assert!(!selects(&"disks.gb".parse()?, &tree));
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub fn selects(pattern: &Path, value: &Value) -> bool {
    selects_by_steps(pattern, value)
}

fn selects_by_steps(pattern: &[PathStep], value: &Value) -> bool {
    let Some((step, rest)) = pattern.split_first() else { return true };
    match value.exposed() {
        Value::Unknown(_) => true,
        container @ (Value::Sequence(_) | Value::Mapping(_)) if *step == PathStep::Wildcard => {
            container.members().next().is_none()
                || container.members().any(|member| selects_by_steps(rest, member))
        }
        other => other.member(step).is_some_and(|member| selects_by_steps(rest, member)),
    }
}

/// The members of a container, each with the step to it.
pub(super) fn members(value: &Value) -> impl Iterator<Item = (PathStep, &Value)> {
    let keys = value.as_mapping().into_iter().flat_map(|entries| entries.iter());
    let steps = keys.map(|(key, _)| PathStep::Key(key.clone())).chain((0..).map(PathStep::Index));
    steps.zip(value.members())
}

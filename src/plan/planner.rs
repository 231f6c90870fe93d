//! The settings of a comparison, and its steps from two documents to a plan.

use super::check::{Checker, check_ignored_paths, check_rules};
use super::compare::Comparer;
use super::outline::{Outline, sequences_around_finds};
use super::result::Plan;
use super::rules::{Effect, Guide, Identity, Rule};
use super::written::{Written, rounded};
use crate::config::RawConfig;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::eval::Scope;
use crate::limits::{Limit, Limits};
use crate::value::{Mark, Path, PathStep, Value};

/// Compares earlier data with a new tree. Its paths may have wildcards.
///
/// Types play no part: an earlier array equals a list, tuple or set with the same data.
///
/// ```
/// use hil_eval::plan::{Identity, Planner};
/// use hil_eval::{Document, Format};
///
/// let earlier = Document::parse(r#"{"disks": [{"gb": 8, "id": 1}, {"gb": 9}]}"#, Format::Json)?;
/// let new = Document::parse(r#"{"disks": [{"gb": 9}, {"gb": 8, "id": 2}]}"#, Format::Json)?;
/// let planner = Planner::new().set("disks".parse()?, Identity::Whole).ignore("disks[*].id".parse()?);
/// assert!(!planner.plan(Some(&earlier), &new)?.has_changes());
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Planner {
    rules: Vec<Rule>,
    sensitive: Vec<Path>,
    limits: Limits,
}

impl Planner {
    /// A planner that ignores nothing, and takes as sets only the values of that type.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compares the sequences at `pattern` as sets, by `identity`. Marks stay on their members.
    #[must_use]
    pub fn set(mut self, pattern: Path, identity: Identity) -> Self {
        self.rules.push(Rule { pattern, effect: Effect::Set(identity) });
        self
    }

    /// Keeps the earlier value at `pattern`, or its absence, wherever both sides have the map or
    /// list around it. The pattern must select something on one side.
    #[must_use]
    pub fn ignore(mut self, pattern: Path) -> Self {
        self.rules.push(Rule { pattern, effect: Effect::Ignore });
        self
    }

    /// Hides the values at `pattern`, on both sides.
    #[must_use]
    pub fn sensitive(mut self, pattern: Path) -> Self {
        self.sensitive.push(pattern);
        self
    }

    /// Sets the limits on nesting and on the bytes that are walked or written.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// `raw` with those of this planner's sets that its own expressions read turned into real sets,
    /// so that nothing computed from one depends on the order it is written in.
    ///
    /// ```
    /// use hil_eval::plan::{Identity, Planner};
    /// use hil_eval::{RawConfig, Scope};
    ///
    /// let raw = RawConfig::new(serde_json::json!({"zones": ["b", "a"], "all": "${join(\"+\", zones)}"}))?;
    /// let planner = Planner::new().set("zones".parse()?, Identity::Whole);
    /// let done = planner.prepare(&raw).interpolate(&Scope::new())?;
    /// assert_eq!(done.config().get(&"all".parse()?), Some("a+b".into()));
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn prepare(&self, raw: &RawConfig) -> RawConfig {
        let sets = self.rules.iter().filter(|rule| matches!(rule.effect, Effect::Set(_)));
        let mut read: Vec<&Path> = sets.map(|rule| &rule.pattern).collect();
        let variables = if read.is_empty() { Vec::new() } else { raw.variables() };
        read.retain(|pattern| {
            variables.iter().filter(|variable| variable.is_in_document()).any(|variable| {
                let path = &**variable.path();
                let path = path.strip_prefix(&[PathStep::from("self")]).unwrap_or(path);
                // An element may read its neighbours by position, which a real set would not allow.
                let is_outside = |key: &&Path| key.len() <= pattern.len() || !pattern.overlaps(key);
                pattern.overlaps(path) && variable.used_by().iter().any(is_outside)
            })
        });
        if read.is_empty() {
            return raw.clone();
        }
        raw.with_marks(&Vec::from_iter(
            read.into_iter().map(|pattern| (Mark::Set, pattern.clone())),
        ))
    }

    /// Marks this planner's sensitive paths where they lie inside unknowns of `scope`, so that the
    /// earlier value of whatever reads one is hidden.
    ///
    /// An unknown has no member to bear a mark, so it gets the attributes that a path names. At an
    /// index or a wildcard, all that lies below is marked.
    ///
    /// ```
    /// use hil_eval::plan::Planner;
    /// use hil_eval::{Expression, Scope, Value};
    ///
    /// let mut scope = Scope::new();
    /// scope.insert("db", Value::unknown())?;
    /// Planner::new().sensitive("db.password".parse()?).prepare_scope(&mut scope)?;
    /// assert!(Expression::parse("db.password")?.evaluate(&scope)?.is_sensitive());
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn prepare_scope(&self, scope: &mut Scope) -> Result<()> {
        for pattern in &self.sensitive {
            let (mut names, mut is_inside) = (Path::default(), false);
            for step in pattern.iter().take_while(|step| matches!(step, PathStep::Key(_))) {
                names.push(step.clone());
                is_inside = scope.get(&names).map_or(is_inside, |it| it.is_untyped_unknown());
            }
            if is_inside {
                if scope.get(&names).is_none() {
                    scope.mark_unknown(&names)?;
                }
                scope.mark_sensitive(&names)?;
            }
        }
        Ok(())
    }

    /// Compares two maps, such as plain data and an [`Interpolated::tree`](crate::Interpolated::tree).
    /// Without earlier data, every key is new.
    ///
    /// It fails with [`ErrorKind::Usage`] on a path that cannot work, and with
    /// [`ErrorKind::Invalid`] where two different elements of a set have one identity. The
    /// limits on nesting, bytes and steps apply.
    pub fn plan(&self, earlier: Option<&Document>, new: &Document) -> Result<Plan> {
        check_rules(&self.rules)?;
        let (before, earlier_bytes) =
            earlier.map_or(Ok((Value::NULL, 0)), |earlier| self.read(earlier, "earlier data"))?;
        let (after, new_bytes) = self.read(new, "new tree")?;
        if !before.is_wholly_known() {
            return Err(Error::invalid("the earlier data of a plan must be wholly known"));
        }

        let input_bytes = earlier_bytes.saturating_add(new_bytes);
        self.check_steps([&before, &after], input_bytes)?;

        let secrets = Outline::of_secrets([&before, &after]);
        let sides = [Some((new, &after, false)), earlier.map(|earlier| (earlier, &before, true))];
        let errors = sides.into_iter().flatten().filter_map(|(document, root, is_earlier)| {
            Checker::new(document, is_earlier).check(root, &self.rules, secrets.as_ref()).err()
        });
        // Both sides would repeat a usage error.
        let is_usage_error = |error: &Error| matches!(error.kind(), ErrorKind::Usage(_));
        errors.reduce(|a, b| if is_usage_error(&a) { a } else { a.and(b) }).map_or(Ok(()), Err)?;
        check_ignored_paths(&self.rules, [&before, &after])?;

        // With nothing earlier there is nothing to keep.
        let mut rules = self.rules.clone();
        rules.retain(|rule| earlier.is_some() || !matches!(rule.effect, Effect::Ignore));
        let [old, new] = [&before, &after].map(|root| root.as_mapping().map_or(&[][..], |map| map));
        let entries = Comparer::new(&after).entries(old, new, &Guide::at_root(&rules));
        Plan::new(
            entries,
            self.limits.bytes_for(input_bytes),
            before.contains_sensitive() || after.contains_sensitive(),
        )
    }

    pub(crate) fn sets(&self) -> impl Iterator<Item = &Path> {
        self.rules
            .iter()
            .filter(|rule| !matches!(rule.effect, Effect::Ignore))
            .map(|rule| &rule.pattern)
    }

    /// One reading of both sides is free. Deep sets and secrets take more.
    fn check_steps(&self, sides: [&Value; 2], input_bytes: u64) -> Result<()> {
        let readings = sides.into_iter().filter_map(sequences_around_finds).max().unwrap_or(0);
        let nodes: u64 = sides.iter().map(|side| u64::from(side.extent().nodes)).sum();
        let allowed = self.limits.steps_for(input_bytes);
        match readings.saturating_sub(1).saturating_mul(nodes) > allowed {
            true => Err(Limit::Steps(allowed).into()),
            false => Ok(()),
        }
    }

    /// The map of a document, or null for an empty one, with the sensitive paths marked; and the
    /// bytes of input that it counts for.
    fn read(&self, document: &Document, name: &str) -> Result<(Value, u64)> {
        let mut root = top_level(document);
        self.limits.check_nesting(root.extent().depth.into())?;
        // A value that shares its parts may be too large to walk, however little memory it takes.
        let walkable = self.limits.bytes_for(self.limits.file_bytes);
        if root.extent().bytes > walkable {
            return Err(Limit::Bytes(walkable).into());
        }
        root = root.without_spellings();
        let written = Written::of(&root);
        if written.is_rounded {
            root = rounded(&root);
        }
        for pattern in &self.sensitive {
            root = root.marked_at(pattern, Mark::Sensitive)?.unwrap_or(root);
        }
        let problem = match &root {
            Value::Mapping(_) | Value::Null(_) => return Ok((root, written.bytes)),
            _ if root.is_unknown() => "has some that are not known yet".into(),
            Value::Sensitive(_) => "has sensitive ones".into(),
            other => format!("is {}", other.noun()),
        };
        let error =
            Error::invalid(format!("a plan lists top-level keys, but the {name} {problem}"));
        Err(error.located(document.location(&Path::default())).without_excerpts())
    }
}

/// The data of a document. An unknown key would leave nothing known to list, so at the top level
/// its entry stands as an unknown under the key's source text.
fn top_level(document: &Document) -> Value {
    let root = document.view();
    if root.is_sensitive || !root.entries().any(|(key, _)| key.is_unknown()) {
        return root.to_value();
    }
    Value::object(root.entries().map(|(key, member)| {
        (key.text, if key.is_unknown() { Value::unknown() } else { member.to_value() })
    }))
}

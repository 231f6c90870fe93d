//! Where the value of one key comes from, or why it is not known yet.

use std::collections::HashSet;
use std::fmt;

use super::causes::{Cause, ancestry, origins_in, waits_for};
use super::chain::{Link, Start, chain, links_of};
use super::origin::{Source, sources_of};
use super::residual::residual_at;
use crate::code::Variable;
use crate::config::{RawConfig, Reached, Session};
use crate::document::{Kind, NodeId};
use crate::error::{Error, ErrorKind, Result, suggest};
use crate::eval::{Budget, Scope};
use crate::expression::Expression;

use crate::code::Code;
use crate::code::ast::Expr;
use crate::options::Options;
use crate::value::{Path, Text, Value};

/// Where the value of a key comes from, or why a key or an expression is not known yet.
///
/// `Display` gives text for people. Serde writes all but the value and the chain.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The key or expression that was asked about.
    pub key: String,
    /// Whether there is no unknown in it after all.
    pub known: bool,
    /// What it [waits for](waits_for).
    pub waits_for: Vec<Cause>,
    /// The template that is left of an unknown key, unless it cannot be [staged](super::residual).
    pub residual: Option<String>,
    /// The references that lead from it to what it waits for, nearest first. For a known key, its own references.
    #[serde(skip)]
    pub chain: Vec<Link>,
    /// The value of a known key, with its sensitive marks.
    #[serde(skip)]
    pub value: Option<Value>,
    /// What gave a known key its value, unless that is data with no name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// For a known key, what that overrode, nearest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overrides: Option<Vec<Source>>,
}

/// Explains the value at `key` in a config. Only what that value needs is evaluated.
///
/// `options` are those that the config was read with; they pick the markers of the residual.
///
/// ```
/// use hil_eval::{Options, RawConfig, Scope, Value, staged};
///
/// let raw = RawConfig::new(serde_json::json!({"host": "$<lb.name>", "url": "//$<host>:$<40 * 2>"}))?;
/// let mut scope = Scope::new();
/// scope.insert("lb", Value::unknown())?;
/// let why = staged::explain(&raw, &"url".parse()?, &scope, &Options::new())?;
/// assert_eq!(why.residual.as_deref(), Some("//$<host>:80"));
/// assert_eq!(why.chain[1].key, "host");
/// assert_eq!(why.chain[1].reads, "lb.name");
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub fn explain(
    config: &RawConfig,
    key: &Path,
    scope: &Scope,
    options: &Options,
) -> Result<Explanation> {
    scope.evaluation(config.program.input_bytes, |evaluation| {
        config.program.in_session(evaluation, |session| explain_key(config, key, &session, options))
    })
}

fn explain_key(
    config: &RawConfig,
    key: &Path,
    session: &Session<'_>,
    options: &Options,
) -> Result<Explanation> {
    let Session { program, scope, budget, .. } = *session;
    let (node, used) = find(session, key)?;
    let whole = session.compute(node)?;
    let value = member_of(&whole, key, used, session)?;
    let mut explanation = Explanation::without_chain(key.to_string(), &value, scope)?;
    let variables = config.variables_where(|root| scope.is_root(root) || !value.is_wholly_known());
    pay_for_links(&variables, budget)?;
    let is_in_secret = matches!(
        session.navigator.follow_written(key, None),
        Some(Reached::Node { is_secret: true, .. } | Reached::Missing { is_secret: true, .. })
    );
    if explanation.known {
        // A key that a map inherits is given by the marker under that map.
        let giver = if used < key.len() {
            session.marker_under(node).filter(|_| !program.tree()[node].is_code())
        } else {
            None
        };
        let mut sources = sources_of(session, giver.unwrap_or(node)).into_iter();
        let is_placed =
            program.document.sources().locate(program.tree()[giver.unwrap_or(node)].span).is_some();
        explanation.source = is_placed.then(|| sources.next()).flatten();
        explanation.overrides = Some(sources.collect());
        explanation.value = Some(value.sensitive_if(is_in_secret));
        explanation.chain = links_of(&variables);
        explanation.chain.retain(|link| link.key.overlaps(key));
        return Ok(explanation);
    }

    // A template matters if one of its unknowns went into the value.
    let ancestry = ancestry(&origins_in(&value));
    let mut needed: Vec<&Path> = Vec::new();
    for (slot, key) in program.slots().iter().zip(program.keys()) {
        if let Some(value) = session.value_so_far(slot.node).filter(|it| !it.is_wholly_known()) {
            budget.spend_walk(&value)?;
            let matters = origins_in(&value).iter().any(|origin| ancestry.contains(&origin.id()));
            needed.extend(matters.then_some(key));
        }
    }
    let is_needed: HashSet<&Path> = needed.iter().copied().collect();
    let mut links = links_of(&variables);
    links.retain(|link| is_needed.contains(&link.key));
    explanation.chain = chain(Start::Key(key), &links, &explanation.waits_for, &needed);

    let rest = key.get(used..).unwrap_or_default();
    explanation.residual = residual_at(program, node, rest, is_in_secret, scope, options).ok();
    Ok(explanation)
}

/// Explains `value`, which `expression` gave in `scope`. There is no residual.
///
/// The chain goes on through `variables`: those of the config or module that the expression read,
/// if there was one.
///
/// ```
/// use hil_eval::{Expression, Scope, Value, staged};
///
/// let mut scope = Scope::new();
/// scope.insert("lb", Value::unknown())?;
/// let expression = Expression::parse("lb.port + 1")?;
/// let why = staged::explain_value(&expression, &expression.evaluate(&scope)?, &scope, &[])?;
/// assert!(why.to_string().starts_with("lb.port + 1 is not known yet. It waits for:\n  lb.port\n"));
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub fn explain_value(
    expression: &Expression,
    value: &Value,
    scope: &Scope,
    variables: &[Variable],
) -> Result<Explanation> {
    let text = expression.text().trim();
    let shown = if expression.calls_sensitive() { "the expression" } else { text };
    let mut explanation = Explanation::without_chain(shown.into(), value, scope)?;
    pay_for_links(variables, &scope.budget(0))?;
    let (own, links) = (links_of(&expression.variables()), links_of(variables));
    let key = text.parse::<Path>().ok().filter(|key| Expr::reference_to(key) == *expression.ast());
    let start = key.as_ref().map_or(Start::Links(&own), Start::Key);
    explanation.chain = chain(start, &links, &explanation.waits_for, &[]);
    Ok(explanation)
}

/// Each link repeats the keys above it, so together they can be far larger than the files.
fn pay_for_links(variables: &[Variable], budget: &Budget<'_>) -> Result<()> {
    let mut keys = variables.iter().flat_map(Variable::used_by);
    keys.try_for_each(|key| budget.spend_bytes(key.bytes()))
}

/// The node that holds `key`, and how many steps lead to it.
fn find(session: &Session<'_>, key: &Path) -> Result<(NodeId, usize)> {
    let tree = session.program.tree();
    match session.drive(|| session.reader(None).reach(key))? {
        Reached::Node { node, used, .. } => Ok((node, used)),
        Reached::Missing { container, matched, is_secret } => {
            let wanted = key.get(matched).and_then(|step| step.key()).unwrap_or_default();
            // An entry whose key is unknown goes by the text of that key.
            if let Kind::Mapping(members) = tree[container].kind
                && let Some((written, _)) =
                    members.entries().find(|(key, _)| tree.key(*key) == wanted)
            {
                return Ok((written, matched + 1));
            }
            if session.drive(|| session.base(container))?.is_some() {
                return Ok((container, matched));
            }
            let names = session.navigator.names(container);
            let error = Error::new(ErrorKind::Undefined(key.to_string().into()))
                .with_deferred_help(move || suggest(&wanted, names.iter().map(Text::as_str)));
            Err(error.involving_secret(is_secret))
        }
    }
}

/// What the steps of `key` from `used` on read from `whole`.
fn member_of(whole: &Value, key: &Path, used: usize, session: &Session<'_>) -> Result<Value> {
    let read = Expr::literal(whole.clone()).with_path(key.get(used..).unwrap_or_default());
    let value = session.evaluator(&Code::of(&read), None).run();
    value.map_err(|error| error.under_key(key))
}

impl Explanation {
    fn origins(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} is known.", self.key)?;
        if let Some(value) = &self.value {
            writeln!(f, "\nIts value:")?;
            value.to_string().lines().try_for_each(|line| writeln!(f, "  {}", printable(line)))?;
        }
        let reads = self.chain.iter().filter(|_| self.value.is_some()).map(
            |Link { reads, location, .. }| match location {
                Some(location) => format!("{reads}, at {location}"),
                None => reads.to_string(),
            },
        );
        let lists: [(_, Vec<String>); 3] = [
            ("It comes from", self.source.iter().map(Source::to_string).collect()),
            ("It overrides", self.overrides.iter().flatten().map(Source::to_string).collect()),
            ("It reads", reads.collect()),
        ];
        for (heading, lines) in lists.iter().filter(|(_, lines)| !lines.is_empty()) {
            writeln!(f, "\n{heading}:")?;
            lines.iter().try_for_each(|line| writeln!(f, "  {}", printable(line)))?;
        }
        Ok(())
    }
    fn without_chain(key: String, value: &Value, scope: &Scope) -> Result<Self> {
        let (known, waits_for) = (value.is_wholly_known(), waits_for(value, scope)?);
        Ok(Self {
            key,
            known,
            waits_for,
            residual: None,
            chain: Vec::new(),
            value: None,
            source: None,
            overrides: None,
        })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.known {
            return self.origins(f);
        }
        let heading = if self.waits_for.is_empty() { "" } else { " It waits for:" };
        writeln!(f, "{} is not known yet.{heading}", self.key)?;
        self.waits_for.iter().try_for_each(|cause| writeln!(f, "  {cause}"))?;
        if !self.chain.is_empty() {
            writeln!(f, "\nThe chain:")?;
        }
        for Link { key, reads, location } in &self.chain {
            f.write_str("  ")?;
            location.iter().try_for_each(|location| write!(f, "{location}: "))?;
            if key.is_empty() { f.write_str("it") } else { key.fmt(f) }?;
            writeln!(f, " reads {reads}")?;
        }
        if let Some(residual) = &self.residual {
            writeln!(f, "\nWhat is left:")?;
            residual.lines().try_for_each(|line| writeln!(f, "  {}", printable(line)))?;
        }
        Ok(())
    }
}

/// `line`, with an escape for each control character but the tab.
fn printable(line: &str) -> String {
    let shown = |character: char| match character.is_control() && character != '\t' {
        true => format!("\\u{:04x}", u32::from(character)),
        false => character.into(),
    };
    line.chars().map(shown).collect()
}

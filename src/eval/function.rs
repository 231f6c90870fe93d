//! How a function is declared. Built-ins and the host's own are declared alike.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::budget::Budget;
use super::host::Host;
use crate::code::{Code, Op};
use crate::error::Result;
use crate::value::{LastPosition, Mapping, Text, Type, Value};

pub(super) type Callback = Arc<dyn Fn(&Arguments<'_>) -> Result<Value> + Send + Sync>;

/// The arguments of one call, converted as the [`Function`] declares.
///
/// A typed accessor gives an empty value for an argument that is absent or of another type.
pub struct Arguments<'a> {
    pub(super) function: &'a Function,
    pub(super) values: &'a [Cow<'a, Value>],
    pub(super) exprs: &'a [Op],
    pub(crate) budget: &'a Budget<'a>,
    pub(crate) caller: &'a dyn Caller,
}

/// What a built-in can ask of the expression that calls it.
pub(crate) trait Caller {
    fn host(&self) -> &Host;

    /// The folder of the file that the call is in.
    #[cfg(feature = "files")]
    fn folder(&self) -> Option<&std::path::Path>;

    /// In a dotenv file, the value of the entry `name` above the call.
    fn earlier_entry(&self, name: &str) -> Result<Option<Value>>;

    /// Whether any value in the scope is sensitive.
    fn has_secrets(&self) -> bool;

    /// Evaluates a template that sees only `variables`, within what is left of the budget and the nesting.
    fn render(&self, template: &Code, variables: &Mapping) -> Result<Value>;
}

/// A function that expressions can call.
///
/// Arity, conversion, null, unknown and sensitive are all settled from the declaration. The body
/// sees known, unmarked values of the declared types, unless a [`Param`] asks for more.
///
/// ```
/// use hil_eval::{Expression, Function, Param, Scope, Type, Value};
///
/// let shout = Function::new("shout", |args| Ok(format!("{}!", args.string(0)).into()))
///     .param(Param::string("text"))
///     .returns(Type::String);
/// let mut scope = Scope::new();
/// scope.register(shout).insert("later", Value::unknown())?;
/// assert_eq!(Expression::parse("shout(42)")?.evaluate(&scope)?, "42!".into());
/// assert!(Expression::parse("shout(later)")?.evaluate(&scope)?.is_unknown());
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Function {
    pub(super) name: Text,
    pub(super) summary: Cow<'static, str>,
    pub(super) example: Option<(Cow<'static, str>, Cow<'static, str>)>,
    pub(super) params: Vec<Param>,
    pub(super) required: usize,
    pub(super) is_variadic: bool,
    pub(crate) returns: Type,
    pub(super) when_unknown: Option<Callback>,
    pub(super) may_return_null: bool,
    pub(super) only_selects: bool,
    pub(super) reads_shape: bool,
    pub(super) is_impure: bool,
    /// Whether the host registered it.
    pub(crate) is_hosts: bool,
    pub(super) body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    Values(Callback),
    /// `try` and `can` take their arguments unevaluated.
    Try,
    Can,
}

impl Function {
    /// A function without parameters, whose result may have any type.
    pub fn new(
        name: &str,
        body: impl Fn(&Arguments<'_>) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        Self::with_body(name, Body::Values(Arc::new(body)))
    }

    pub(crate) fn try_() -> Self {
        Self::with_body("try", Body::Try)
    }

    pub(crate) fn can() -> Self {
        Self::with_body("can", Body::Can)
    }

    fn with_body(name: &str, body: Body) -> Self {
        Self {
            name: name.into(),
            summary: "".into(),
            example: None,
            params: Vec::new(),
            required: 0,
            is_variadic: false,
            returns: Type::Dynamic,
            when_unknown: None,
            may_return_null: false,
            only_selects: false,
            reads_shape: false,
            is_impure: false,
            is_hosts: false,
            body,
        }
    }

    /// Says in one line what the function does.
    #[must_use]
    pub fn summary(self, summary: impl Into<Cow<'static, str>>) -> Self {
        Self { summary: summary.into(), ..self }
    }

    /// Gives an example call, and an expression for its result.
    #[must_use]
    pub fn example(
        self,
        call: impl Into<Cow<'static, str>>,
        result: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { example: Some((call.into(), result.into())), ..self }
    }

    /// Adds a required parameter. Those before it become required too.
    #[must_use]
    pub fn param(self, param: Param) -> Self {
        Self { required: self.params.len() + 1, ..self.optional(param) }
    }

    /// Adds a parameter that may be left out.
    #[must_use]
    pub fn optional(mut self, param: Param) -> Self {
        self.params.push(param);
        self
    }

    /// Adds a last parameter that takes any number of arguments, or none.
    #[must_use]
    pub fn variadic(self, param: Param) -> Self {
        Self { is_variadic: true, ..self.optional(param) }
    }

    /// The type of the result, which is that of the unknown when the body is skipped.
    #[must_use]
    pub fn returns(self, returns: Type) -> Self {
        Self { returns, ..self }
    }

    /// Says that the result can be null, so that an unknown result is not taken to be anything else.
    #[must_use]
    pub fn may_return_null(self) -> Self {
        Self { may_return_null: true, ..self }
    }

    /// Runs in place of the body when an argument is unknown. It can check the other arguments,
    /// and say more of the result than [`Function::returns`] does.
    #[must_use]
    pub fn when_unknown(
        self,
        body: impl Fn(&Arguments<'_>) -> Result<Value> + Send + Sync + 'static,
    ) -> Self {
        Self { when_unknown: Some(Arc::new(body)), ..self }
    }

    /// Says that the body only picks or counts, so it pays for neither its arguments nor its result.
    pub(crate) fn only_selects(self) -> Self {
        Self { only_selects: true, ..self }
    }

    /// Says that the body reads only the keys or the length of its one argument.
    pub(crate) fn reads_shape(self) -> Self {
        Self { reads_shape: true, ..self }
    }

    /// Says that a call has an effect, or may give another result each time.
    ///
    /// It is then called only where the result needs it: never in a branch that is not taken, or
    /// for an operand that the other decides. After
    /// [`Scope::defer_impure_functions`](crate::Scope::defer_impure_functions) it gives unknown.
    #[must_use]
    pub fn impure(self) -> Self {
        let (Body::Values(body), false) = (self.body.clone(), self.is_impure) else { return self };
        let guarded = move |args: &Arguments<'_>| {
            if args.caller.host().defers_impure {
                return Ok(args.unknown(args.function.returns.clone()).into());
            }
            args.budget
                .effects
                .call(&args.function.name, args.iter().cloned().collect(), || body(args))
        };
        Self { body: Body::Values(Arc::new(guarded)), is_impure: true, ..self }
    }

    /// The name that calls use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What [`Function::summary`] was given.
    pub fn get_summary(&self) -> &str {
        &self.summary
    }

    /// What [`Function::example`] was given.
    pub fn get_example(&self) -> Option<(&str, &str)> {
        self.example.as_ref().map(|(call, result)| (&**call, &**result))
    }

    #[inline]
    pub(crate) fn param_at(&self, position: usize) -> Option<&Param> {
        self.params.get(position).or_else(|| self.params.last().filter(|_| self.is_variadic))
    }
}

/// The signature: `lookup(map, key: string, default?)`.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let annotation = |lead: &str, ty: &Type| match ty {
            Type::Dynamic => String::new(),
            _ => format!("{lead}{}", ty.to_string().replace("dynamic", "any")),
        };
        let params = self.params.iter().enumerate().map(|(position, param)| {
            let is_variadic = self.is_variadic && position + 1 == self.params.len();
            let suffix = if is_variadic {
                "..."
            } else if position >= self.required {
                "?"
            } else {
                ""
            };
            format!("{}{suffix}{}", param.name, annotation(": ", &param.ty))
        });
        write!(
            f,
            "{}({}){}",
            self.name,
            params.collect::<Vec<_>>().join(", "),
            annotation(" -> ", &self.returns)
        )
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A parameter of a [`Function`].
#[derive(Clone, Debug)]
pub struct Param {
    pub(super) name: Text,
    pub(crate) ty: Type,
    pub(super) allows_null: bool,
    pub(super) is_only_iterated: bool,
    pub(crate) is_by_value: bool,
    pub(super) unknowns: Reach,
    pub(super) marks: Reach,
    pub(super) tags: Reach,
}

/// Which unknowns, marks or YAML tags get through to the body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reach {
    None,
    OnMembers,
    All,
}

impl Param {
    /// A parameter whose argument is converted to `ty`.
    pub fn new(name: &str, ty: Type) -> Self {
        Self {
            name: name.into(),
            is_by_value: ty == Type::Number,
            ty,
            allows_null: false,
            is_only_iterated: false,
            unknowns: Reach::None,
            marks: Reach::None,
            tags: Reach::None,
        }
    }

    /// A string parameter.
    pub fn string(name: &str) -> Self {
        Self::new(name, Type::String)
    }

    /// A number parameter.
    pub fn number(name: &str) -> Self {
        Self::new(name, Type::Number)
    }

    /// A parameter of any type.
    pub fn any(name: &str) -> Self {
        Self::new(name, Type::Dynamic)
    }

    /// Says that the body only reads a list's elements, so a tuple of the right ones needs no copy.
    pub(crate) fn only_iterated(self) -> Self {
        Self { is_only_iterated: true, ..self }
    }

    /// Says that the body compares or encodes the argument, so that it must see no spelling.
    pub(crate) fn by_value(self) -> Self {
        Self { is_by_value: true, ..self }
    }

    /// Lets members with YAML tags through, for a body that only moves them about.
    pub(crate) fn allow_tagged_members(self) -> Self {
        Self { tags: Reach::OnMembers, ..self }
    }

    /// Lets every YAML tag through, for a body that only hands the argument on.
    pub(crate) fn allow_tagged(self) -> Self {
        Self { tags: Reach::All, ..self }
    }

    /// Whether `value` is of the type, and has nothing in it that the call path must deal with.
    #[inline(always)]
    pub(super) fn takes_as_it_is(&self, value: &Value) -> bool {
        match (value, &self.ty) {
            (Value::Number(number), _) if self.is_by_value && number.spelling().is_some() => false,
            (Value::Sequence(items), Type::List(element)) => {
                self.is_only_iterated && items.iter().all(|item| is_plain(item, element))
            }
            (Value::Sequence(_) | Value::Mapping(_), Type::Dynamic) => {
                let extent = value.extent();
                !(extent.has_unknown()
                    || extent.has_sensitive()
                    || extent.has_tag()
                    || self.is_by_value && extent.has_spelling())
            }
            (_, ty) => is_plain(value, ty),
        }
    }

    /// The steps that a body is taken to spend on `value`: one walk, or one look at each member.
    #[inline(always)]
    pub(super) fn cost_of(&self, value: &Value) -> u64 {
        match value {
            Value::String(text) => 1 + text.len() as u64 / 64,
            Value::Number(number) if number.is_inline() => 1,
            other => self.cost_of_other(other),
        }
    }

    #[inline(never)]
    fn cost_of_other(&self, value: &Value) -> u64 {
        let is_walked = self.unknowns == Reach::None || self.marks == Reach::None;
        match value.exposed().member_count() {
            Some(count @ 1..) if !is_walked => count as u64,
            _ => value.extent().steps(),
        }
    }

    /// Lets null through, which is otherwise an error.
    #[must_use]
    pub fn allow_null(self) -> Self {
        Self { allows_null: true, ..self }
    }

    /// Lets a collection with unknown members through. Otherwise any unknown skips the body.
    #[must_use]
    pub fn allow_unknown_members(self) -> Self {
        Self { unknowns: Reach::OnMembers, ..self }
    }

    /// Lets every unknown through.
    #[must_use]
    pub fn allow_unknown(self) -> Self {
        Self { unknowns: Reach::All, ..self }
    }

    /// Leaves the marks on a collection's members, for a body that only moves them about.
    /// Otherwise a mark at any depth is taken off the argument and put on the whole result.
    #[must_use]
    pub fn allow_sensitive_members(self) -> Self {
        Self { marks: Reach::OnMembers, ..self }
    }

    /// Leaves every mark in place, so that it is up to the body to mark the result.
    #[must_use]
    pub fn allow_sensitive(self) -> Self {
        Self { marks: Reach::All, ..self }
    }
}

#[inline(always)]
fn is_plain(value: &Value, ty: &Type) -> bool {
    matches!(
        (value, ty),
        (Value::String(_), Type::String | Type::Dynamic)
            | (Value::Number(_), Type::Number | Type::Dynamic)
            | (Value::Bool(_), Type::Bool | Type::Dynamic)
    )
}

/// Functions by name. The names come from code, so a fast hash is safe.
#[derive(Clone, Default)]
pub(crate) struct Functions {
    list: Vec<Function>,
    positions: foldhash::HashMap<Text, usize>,
    /// A bit for each name, which turns most other names away without hashing.
    name_bits: u64,
    pub(super) has_impure: bool,
}

impl Functions {
    pub fn insert(&mut self, function: Function) {
        self.has_impure |= function.is_impure;
        self.name_bits |= name_bit(&function.name);
        let position = *self.positions.entry(function.name.clone()).or_insert(self.list.len());
        match self.list.get_mut(position) {
            Some(old) => *old = function,
            None => self.list.push(function),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&Function> {
        if self.name_bits & name_bit(name) == 0 {
            return None;
        }
        self.list.get(*self.positions.get(name)?)
    }

    /// The built-in that a call names. There is only one list of them, so the call keeps its
    /// position there, counted from 1.
    #[inline(always)]
    pub fn get_once<'n>(
        &self,
        kept: &LastPosition,
        name: impl FnOnce() -> &'n str,
    ) -> Option<&Function> {
        self.list.get(kept.get().wrapping_sub(1)).or_else(|| self.find_for(kept, name))
    }

    #[inline(never)]
    fn find_for<'n>(
        &self,
        kept: &LastPosition,
        name: impl FnOnce() -> &'n str,
    ) -> Option<&Function> {
        let name = name();
        let position = *self.positions.get(name.strip_prefix("core::").unwrap_or(name))?;
        kept.set(position + 1);
        self.list.get(position)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Function> {
        self.list.iter()
    }
}

#[inline]
fn name_bit(name: &str) -> u64 {
    1 << ((name.len() * 7 + usize::from(name.bytes().next().unwrap_or_default())) % 64)
}

#[cfg(any(feature = "crypto", feature = "hashes", feature = "time"))]
impl Function {
    /// A function that gives another string on each call, or unknown if the host defers it.
    pub(crate) fn varying(name: &str, body: fn(&Arguments<'_>) -> Result<Value>) -> Self {
        Self::new(name, move |args| match args.caller.host().defers_impure {
            true => Ok(args.unknown(Type::String).into()),
            false => {
                args.budget.effects.note_varying_call();
                body(args)
            }
        })
        .returns(Type::String)
    }
}

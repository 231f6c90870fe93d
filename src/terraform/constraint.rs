//! The types of variables, which unlike plain types may have optional attributes.

use crate::code::ast::{Call, Expr, ExprKind};
use crate::error::{Error, Propagation, Result};
use crate::eval::Budget;
use crate::source::Span;
use crate::value::{ConversionError, Path, PathStep, Text, Type, Unknown, Value};

pub(super) struct Constraint {
    pub ty: Type,
    shape: Shape,
}

enum Shape {
    Primitive,
    Collection(Box<Constraint>),
    Tuple(Vec<Constraint>),
    Object(Vec<Attribute>),
}

struct Attribute {
    name: Text,
    constraint: Constraint,
    /// What an optional attribute is where it is left out, or null. It conforms already, so that
    /// all its uses share it.
    default: Option<Value>,
}

/// Reads and applies constraints.
pub(super) struct ConstraintChecker<'a> {
    pub budget: &'a Budget<'a>,
    /// Evaluates the default of an optional attribute.
    pub constant: &'a dyn Fn(&Expr) -> Result<Value>,
}

impl Constraint {
    pub const ANY: Self = Self { ty: Type::Dynamic, shape: Shape::Primitive };

    fn collection(keyword: &str, element: Self) -> Option<Self> {
        let wrap = match keyword {
            "list" => Type::list,
            "set" => Type::set,
            "map" => Type::map,
            _ => return None,
        };
        Some(Self { ty: wrap(element.ty.clone()), shape: Shape::Collection(Box::new(element)) })
    }

    fn keyword(word: &str) -> Option<Self> {
        let ty = match word {
            "string" => Type::String,
            "number" => Type::Number,
            "bool" => Type::Bool,
            "any" => Type::Dynamic,
            _ => return Self::collection(word, Self::ANY),
        };
        Some(Self { ty, shape: Shape::Primitive })
    }
}

impl ConstraintChecker<'_> {
    pub fn parse(&self, expr: &Expr) -> Result<Constraint> {
        self.budget.spend_steps(1)?;
        self.budget.spend_bytes(size_of::<Attribute>() as u64)?;
        let parsed = match &expr.kind {
            // Terraform 0.11 had the keyword in quotes.
            ExprKind::Reference(word) | ExprKind::Literal(Value::String(word)) => {
                Constraint::keyword(word)
            }
            ExprKind::Call(call) => self.constructor(call)?,
            _ => None,
        };
        parsed.ok_or_else(|| not_a_type(expr.span))
    }

    fn constructor(&self, call: &Call) -> Result<Option<Constraint>> {
        let [argument] = &*call.arguments else { return Ok(None) };
        Ok(match (call.name.as_str(), &argument.kind) {
            ("tuple", ExprKind::Tuple(items)) => {
                let mut elements = Vec::new();
                for item in items {
                    elements.push(self.parse(item)?);
                }
                let ty = Type::tuple(elements.iter().map(|element| element.ty.clone()));
                Some(Constraint { ty, shape: Shape::Tuple(elements) })
            }
            ("object", ExprKind::Object(items)) => {
                let mut attributes = Vec::new();
                for item in items {
                    attributes.push(self.attribute(&item.key, &item.value)?);
                }
                let types = attributes.iter().map(|it| (it.name.clone(), it.constraint.ty.clone()));
                Some(Constraint { ty: Type::object(types), shape: Shape::Object(attributes) })
            }
            (keyword, _) => Constraint::collection(keyword, self.parse(argument)?),
        })
    }

    fn attribute(&self, key: &Expr, ty: &Expr) -> Result<Attribute> {
        let ExprKind::Literal(Value::String(name)) = &key.kind else {
            return Err(Error::invalid("expected the name of an attribute").at(key.span));
        };
        let (ty, default) = match &ty.kind {
            ExprKind::Call(call) if call.name == "optional" => match &*call.arguments {
                [ty] => (ty, Some((Value::NULL, ty.span))),
                [ty, default] => (ty, Some(((self.constant)(default)?, default.span))),
                _ => return Err(not_a_type(ty.span)),
            },
            _ => (ty, None),
        };
        let constraint = self.parse(ty)?;
        let conform =
            |(value, span)| self.conform(&value, &constraint).map_err(|error| error.at(span));
        let default = default.map(conform).transpose()?;
        Ok(Attribute { name: name.clone(), constraint, default })
    }

    /// `value` with its optional attributes filled in, and converted.
    pub fn conform(&self, value: &Value, constraint: &Constraint) -> Result<Value> {
        let mut path = Path::default();
        self.conformed(value, constraint, &mut path).map_err(|error| match path.is_empty() {
            true => error,
            false => error
                .with_detail(format_args!("at `{path}`"))
                .involving_secret(value.contains_sensitive()),
        })
    }

    /// After a failure, `path` leads to the part in error.
    fn conformed(&self, value: &Value, constraint: &Constraint, path: &mut Path) -> Result<Value> {
        let (plain, ty) = (value.exposed(), &constraint.ty);
        let filled = match (plain, &constraint.shape) {
            (_, Shape::Primitive) => plain.clone(),
            (Value::Sequence(items), Shape::Collection(element))
                if ty.is_sequence() && !items.is_unsettled() =>
            {
                self.elements(items, std::iter::repeat(&**element), path)?
            }
            (Value::Sequence(items), Shape::Tuple(elements))
                if items.len() == elements.len() && !items.is_set() =>
            {
                self.elements(items, elements.iter(), path)?
            }
            (Value::Mapping(entries), Shape::Collection(element)) if ty.is_mapping() => {
                self.entries(entries, element, path)?
            }
            (Value::Mapping(_), Shape::Object(attributes)) => {
                self.object(plain, attributes, path)?
            }
            (Value::Unknown(open), Shape::Object(attributes))
                if open.known_attributes().is_some() =>
            {
                self.object(plain, attributes, path)?
            }
            _ => self.placeholder(plain, ty)?,
        };
        self.converted(&filled, ty).map(|converted| converted.sensitive_if(value.is_sensitive()))
    }

    #[inline(never)]
    fn converted(&self, value: &Value, ty: &Type) -> Result<Value> {
        self.budget.admit(self.budget.convert(value, ty)?.into_owned())
    }

    /// A null or an unknown whose own type lacks optional attributes still fits, by losing that type.
    #[inline(never)]
    fn placeholder(&self, value: &Value, target: &Type) -> Result<Value> {
        let source = value.outer_type();
        let is_alike = source.is_container_like(target);
        let is_undecided =
            value.is_unknown() || matches!(source, Type::Set(_)) && !value.is_wholly_known();
        self.converted(value, target).or_else(|error| match value {
            _ if !is_alike || error.propagation() != Propagation::Ordinary => Err(error),
            Value::Null(_) => Ok(Value::NULL),
            _ if is_undecided => Ok(Value::unknown_from(Type::Dynamic, [value]).into()),
            _ => Err(error),
        })
    }

    fn member(
        &self,
        step: PathStep,
        value: &Value,
        constraint: &Constraint,
        path: &mut Path,
    ) -> Result<Value> {
        self.budget.spend_members(1)?;
        path.push(step);
        self.conformed(value, constraint, path).inspect(|_| path.pop())
    }

    fn elements<'c>(
        &self,
        items: &[Value],
        constraints: impl Iterator<Item = &'c Constraint>,
        path: &mut Path,
    ) -> Result<Value> {
        let mut conformed = Vec::with_capacity(items.len());
        for (index, (item, constraint)) in items.iter().zip(constraints).enumerate() {
            conformed.push(self.member(index.into(), item, constraint, path)?);
        }
        Ok(Value::tuple(conformed))
    }

    fn entries(
        &self,
        entries: &[(Text, Value)],
        element: &Constraint,
        path: &mut Path,
    ) -> Result<Value> {
        let mut conformed = Vec::with_capacity(entries.len());
        for (key, value) in entries {
            conformed.push((key.clone(), self.member(key.clone().into(), value, element, path)?));
        }
        Ok(Value::object(conformed))
    }

    fn object(&self, object: &Value, attributes: &[Attribute], path: &mut Path) -> Result<Value> {
        // An entry is a name and a value.
        self.budget.spend_members(2 * attributes.len())?;
        let mut conformed = Vec::with_capacity(attributes.len());
        for Attribute { name, constraint, default } in attributes {
            let step = PathStep::from(name.clone());
            let value = match (attribute_of(object, &step), default) {
                (Some(given), Some(default)) if given.is_null() => {
                    default.clone().sensitive_if(given.is_sensitive())
                }
                (Some(given), _) => self.member(step, &given, constraint, path)?,
                (None, Some(default)) => default.clone(),
                (None, None) => {
                    path.push(step);
                    return Err(ConversionError::MissingAttribute.into());
                }
            };
            conformed.push((name.clone(), value));
        }
        Ok(Value::object(conformed))
    }
}

/// An open-ended object has every attribute.
#[inline(never)]
fn attribute_of(object: &Value, step: &PathStep) -> Option<Value> {
    object.member(step).cloned().or_else(|| {
        let origin = object.as_unknown()?.origin().member(step.clone());
        Some(Unknown::new(Type::Dynamic).with_origin(origin).into())
    })
}

#[cold]
fn not_a_type(span: Span) -> Error {
    Error::invalid("this is not a type").at(span).with_help(
        "the types are string, number, bool, any, list(T), set(T), map(T), tuple([T]) and object({name = T}), \
         where an attribute may be optional(T) or optional(T, default)",
    )
}

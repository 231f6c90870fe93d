//! The value of an input variable: where it comes from, and what its declaration makes of it.

use std::rc::Rc;

use super::constraint::{Constraint, ConstraintChecker};
use super::declarations::Item;
use super::overrides::Input;
use super::session::{Declared, Session};
use crate::code::Code;
use crate::error::{Error, Propagation, Result};
use crate::source::Location;
use crate::syntax::{self, Delimiters, Entry};
use crate::value::{Origin, Path, Type, Unknown, Value};

impl<'a> Session<'a> {
    pub fn variable(&self, of: &Declared<'a>, address: &Path) -> Result<Value> {
        let settings = &of.item.settings;
        let checker = ConstraintChecker {
            budget: self.budget,
            constant: &|ast| self.constant(&Code::of(ast)),
        };
        let constraint = self.constraint(of.item, &checker)?;
        let is_nullable = self.flag(of.item, "nullable")?.unwrap_or(true);
        let is_sensitive = self.flag(of.item, "sensitive")?.unwrap_or(false);

        let mut source = None;
        let default = |source: &mut Option<Location>| {
            let code = settings.code("default")?;
            *source = Some(code.location.clone());
            Some(
                self.constant(code.code())
                    .map_err(|error| self.sandbox.place(error, code).in_secret(is_sensitive)),
            )
        };
        let mut value = self.overrides.or_computed(address, || {
            let assigned = self.assigned(of, &constraint.ty, &mut source).transpose();
            let is_open = (self.is_checking || self.overrides.inputs.has_lost_variables)
                && of.frame.caller.is_none();
            assigned.or_else(|| default(&mut source).filter(|_| !is_open)).unwrap_or_else(|| {
                match &of.frame.caller {
                    // A check has reported it already.
                    Some(_) if self.is_checking => Ok(Value::unknown()),
                    Some(call) => Err(self.sandbox.place_at(
                        Error::invalid("this call lacks a variable that has no default"),
                        &call.of.item.location,
                    )),
                    None => {
                        let unset = Unknown::new(constraint.ty.clone()).not_null_if(!is_nullable);
                        Ok(unset.with_origin(Origin::input(address.clone())).into())
                    }
                }
            })
        })?;
        if value.is_null() && !is_nullable {
            let is_marked = value.is_sensitive();
            value = default(&mut source).unwrap_or(Ok(value))?.sensitive_if(is_marked);
        }
        let conformed = match value.is_null() && !is_nullable {
            true => Err(Error::invalid("this variable has `nullable = false`, and is given null")),
            false => self.conformed_once(of.item, value.sensitive_if(is_sensitive), |value| {
                checker.conform(value, &constraint)
            }),
        };
        // The line may be one of a variable file.
        conformed.map_err(|error| match source {
            Some(source) => error
                .located(Some(source))
                .with_note("the variable is declared", Some(of.item.location.clone()))
                .without_excerpts(),
            None => error,
        })
    }

    /// The default of a variable in its type, if it has one.
    pub fn default_of(&self, item: &Item) -> Result<Option<Value>> {
        let checker = ConstraintChecker {
            budget: self.budget,
            constant: &|ast| self.constant(&Code::of(ast)),
        };
        let (constraint, is_sensitive) =
            (self.constraint(item, &checker)?, item.may_be_sensitive());
        let Some(code) = item.settings.code("default") else { return Ok(None) };
        let default = self
            .constant(code.code())
            .and_then(|it| checker.conform(&it.sensitive_if(is_sensitive), &constraint));
        default.map(Some).map_err(|error| {
            self.sandbox.place(error, code).involving_secret(is_sensitive).in_secret(is_sensitive)
        })
    }

    /// `value`, converted to the type of an output if that has one.
    pub fn typed_output(&self, item: &Item, value: Value) -> Result<Value> {
        if item.settings.code("type").is_none() {
            return Ok(value);
        }
        let checker = ConstraintChecker {
            budget: self.budget,
            constant: &|ast| self.constant(&Code::of(ast)),
        };
        checker.conform(&value, &*self.constraint(item, &checker)?)
    }

    /// One map that is handed to every instance of a module is converted only for the first.
    fn conformed_once(
        &self,
        item: &Item,
        given: Value,
        conform: impl FnOnce(&Value) -> Result<Value>,
    ) -> Result<Value> {
        let identity = |value: &Value| Some((value.exposed().identity()?, value.is_sensitive()));
        let item = std::ptr::from_ref(item).addr();
        if identity(&given).is_none() {
            return conform(&given);
        }
        if let Some((last, conformed)) = self.conformed.borrow().get(&item)
            && identity(last) == identity(&given)
        {
            return Ok(conformed.clone());
        }
        let conformed = conform(&given)?;
        self.conformed.borrow_mut().insert(item, (given, conformed.clone()));
        Ok(conformed)
    }

    /// The type of a variable. It is read once, however many instances its module has.
    fn constraint(&self, item: &Item, checker: &ConstraintChecker<'_>) -> Result<Rc<Constraint>> {
        let identity = std::ptr::from_ref(item).addr();
        if let Some(known) = self.constraints.borrow().get(&identity) {
            return Ok(known.clone());
        }
        let constraint = Rc::new(match item.settings.code("type") {
            Some(code) => {
                checker.parse(&code.ast).map_err(|error| self.sandbox.place(error, code))?
            }
            None => Constraint::ANY,
        });
        self.constraints.borrow_mut().insert(identity, constraint.clone());
        Ok(constraint)
    }

    /// What the caller, or for the root module the user, gives. `source` is set to where.
    fn assigned(
        &self,
        of: &Declared<'a>,
        ty: &Type,
        source: &mut Option<Location>,
    ) -> Result<Option<Value>> {
        let name = of.item.name();
        if let Some(call) = &of.frame.caller {
            let Some(code) = call.of.item.content.code(&name) else { return Ok(None) };
            *source = Some(code.location.clone());
            return call
                .with_locals(|locals| self.evaluate(&call.of.frame, code, locals))
                .map(Some);
        }
        let of_text =
            |text: &str| match ty.is_primitive() || of.item.settings.code("type").is_none() {
                true => Ok(text.into()),
                false => self.value_of_text(text, ty),
            };
        match self.overrides.inputs.variables.get(&name) {
            Some(Input::Value(value, location)) => {
                source.clone_from(location);
                Ok(Some(value.clone()))
            }
            Some(Input::Text(text)) => of_text(text).map(Some),
            None => {
                let set = self.sandbox.environment_variable(&format!("TF_VAR_{name}"));
                let is_secret = set.as_ref().is_some_and(Value::is_sensitive);
                let text = set.as_ref().and_then(|set| set.exposed().as_str());
                text.map(|text| Ok(of_text(text)?.sensitive_if(is_secret))).transpose()
            }
        }
    }

    /// The text may be a secret, so no part of its own errors is shown.
    fn value_of_text(&self, text: &str, ty: &Type) -> Result<Value> {
        let code =
            syntax::compile(&text.into(), Entry::Expression, Delimiters::Brace, self.budget.limits);
        code.and_then(|code| self.constant(&code)).or_else(|error| match ty {
            _ if error.propagation() >= Propagation::Fatal => {
                Err(error.edit(|diagnostic| diagnostic.span = None))
            }
            Type::Dynamic => Ok(text.into()),
            _ => Err(Error::invalid(format!(
                "the text given for this variable does not spell {}",
                ty.noun()
            ))
            .with_help(r#"write it as an expression, such as `["a", "b"]` or `{size = 1}`"#)),
        })
    }
}

//! Validations, preconditions, postconditions and the assertions of `check` blocks.

use std::rc::Rc;

use super::content::{Block, Content, ModuleExpr};
use super::session::{Frame, Session};
use crate::error::{Error, ErrorKind, Result};
use crate::eval::Locals;
use crate::value::{Type, Value};

impl<'a> Session<'a> {
    /// The errors of the blocks `name` in `content`: those that are known to be false, or that fail.
    pub fn violations(
        &self,
        frame: &Rc<Frame<'a>>,
        content: &Content,
        name: &str,
        locals: Locals<'_>,
    ) -> Option<Error> {
        content
            .blocks(name)
            .iter()
            .filter_map(|block| self.check(frame, block, locals).err())
            .reduce(Error::and)
    }

    fn check(
        &self,
        frame: &Rc<Frame<'a>>,
        Block { content, range, .. }: &Block,
        locals: Locals<'_>,
    ) -> Result<()> {
        let (Some(condition), Some(message)) =
            (content.code("condition"), content.code("error_message"))
        else {
            return Err(self.sandbox.place_at(
                Error::format("this block needs a `condition` and an `error_message`"),
                range,
            ));
        };
        let typed = |code: &ModuleExpr, ty: Type| -> Result<Value> {
            let value = self.drive(|| self.evaluate(frame, code, locals))?;
            let converted = value
                .convert(&ty)
                .map_err(|error| Error::new(error).involving_secret(value.contains_sensitive()));
            let present = converted.and_then(|it| {
                if it.is_null() { Err(Error::invalid("this cannot be null")) } else { Ok(it) }
            });
            present.map_err(|error| self.sandbox.place(error, code))
        };
        match typed(condition, Type::Bool)?.exposed().as_bool() {
            Some(false) => {}
            None if self.is_checking => {
                return typed(message, Type::String).map(drop).map_err(Error::softened);
            }
            _ => return Ok(()),
        }
        let error = self.sandbox.place(
            Error::new(ErrorKind::Condition("this condition does not hold".into())),
            condition,
        );
        Err(match typed(message, Type::String) {
            Ok(Value::String(text)) => {
                error.edit(|it| it.kind = ErrorKind::Condition(words(&text).into()))
            }
            Ok(_) => error.with_help("its message is sensitive, or not known yet"),
            Err(failure) => error.and(failure),
        })
    }
}

/// A message on one line, with nothing in it that a terminal would act on.
fn words(message: &str) -> String {
    Vec::from_iter(
        message
            .split(|it: char| it.is_whitespace() || it.is_control())
            .filter(|word| !word.is_empty()),
    )
    .join(" ")
}

//! The built-in functions, one file a family.

mod collection;
mod conversion;
mod json;
mod string;

use std::sync::LazyLock;

use crate::eval::{Function, Functions, Scope};

pub(crate) static BUILTINS: LazyLock<Functions> = LazyLock::new(|| {
    let families =
        [collection::functions, conversion::functions, json::functions, string::functions];
    let mut functions = Functions::default();
    families
        .into_iter()
        .flat_map(|family| family())
        .for_each(|function| functions.insert(function));
    functions
});

impl Scope {
    /// The functions that expressions can call, built-in and registered, sorted by name.
    pub fn functions(&self) -> Vec<&Function> {
        let registered = &self.host().functions;
        let builtins = BUILTINS.iter().filter(|builtin| registered.get(builtin.name()).is_none());
        let mut functions: Vec<&Function> = registered.iter().chain(builtins).collect();
        functions.sort_unstable_by_key(|function| function.name());
        functions
    }
}

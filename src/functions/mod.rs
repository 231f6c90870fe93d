//! The built-in functions, one file a family.

mod collection;
mod conversion;
#[cfg(feature = "crypto")]
mod crypto;
#[cfg(feature = "encodings")]
mod encoding;
mod environment;
#[cfg(feature = "files")]
mod file;
mod format;
mod graphemes;
#[cfg(feature = "hashes")]
mod hash;
mod json;
mod layers;
mod mapping;
mod members;
#[cfg(feature = "networks")]
mod network;
mod numeric;
mod path;
#[cfg(feature = "regex")]
mod regex;
mod sequence;
mod set;
mod string;
mod template;
#[cfg(feature = "time")]
mod time;
#[cfg(feature = "yaml")]
mod yaml;

use std::sync::LazyLock;

use crate::eval::{Function, Functions, Scope};

pub(crate) static BUILTINS: LazyLock<Functions> = LazyLock::new(|| {
    let families = [
        collection::functions,
        conversion::functions,
        #[cfg(feature = "crypto")]
        crypto::functions,
        #[cfg(feature = "encodings")]
        encoding::functions,
        environment::functions,
        layers::functions,
        #[cfg(feature = "files")]
        file::functions,
        format::functions,
        #[cfg(feature = "hashes")]
        hash::functions,
        json::functions,
        mapping::functions,
        #[cfg(feature = "networks")]
        network::functions,
        numeric::functions,
        path::functions,
        #[cfg(feature = "regex")]
        regex::functions,
        sequence::functions,
        set::functions,
        string::functions,
        template::functions,
        #[cfg(feature = "time")]
        time::functions,
        #[cfg(feature = "yaml")]
        yaml::functions,
    ];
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
        let registered = &self.functions;
        let builtins = BUILTINS.iter().filter(|builtin| registered.get(builtin.name()).is_none());
        let mut functions: Vec<&Function> = registered.iter().chain(builtins).collect();
        functions.sort_unstable_by_key(|function| function.name());
        functions
    }
}

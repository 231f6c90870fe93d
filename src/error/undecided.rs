//! Failures that an unknown may yet mend.
//!
//! `tolist([u, {a = 1}])` fails while `u` has no type, as in Terraform, and succeeds once `u` is
//! such an object. To `try` and `can`, that error is an unknown.

use super::report::Error;
use crate::value::{Origin, Type, Value};

impl Error {
    /// The unknown that decides whether this stays an error.
    pub(crate) fn waits_for(&self) -> Option<&Value> {
        self.0.waits_for.as_ref()
    }

    /// Says that the failure may go away once the unknowns in `inputs` are known. It walks them.
    #[cold]
    pub(crate) fn waiting_for<'v>(mut self, inputs: impl IntoIterator<Item = &'v Value>) -> Self {
        let earlier = self.0.waits_for.take();
        let mut inputs: Vec<&Value> = inputs.into_iter().collect();
        inputs.extend(&earlier);
        if !inputs.iter().all(|input| input.is_wholly_known()) {
            let is_sensitive = inputs.iter().any(|input| input.contains_sensitive());
            let unknown = Value::from(Value::unknown_from(Type::Dynamic, inputs));
            self.0.waits_for = Some(unknown.sensitive_if(is_sensitive));
        }
        self
    }

    /// For a failure to find one type for `inputs`, which stands only if their types are settled.
    #[cold]
    pub(crate) fn waiting_for_types<'v>(self, inputs: impl IntoIterator<Item = &'v Value>) -> Self {
        self.waiting_for(inputs.into_iter().filter(|input| input.has_open_type()))
    }

    /// The path of the unknown could spell a secret that picked it.
    pub(super) fn waiting_in_secret(mut self) -> Self {
        let hide = |unknown: Value| unknown.with_each_origin(&Origin::chosen_by_secret).sensitive();
        self.0.waits_for = self.0.waits_for.take().map(hide);
        self
    }
}

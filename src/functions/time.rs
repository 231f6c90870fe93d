use crate::eval::Function;

pub(super) fn functions() -> Vec<Function> {
    Vec::new()
}

/// Loads layered files.
pub struct Loader;

mod cel_peer;
mod datalogic_peer;
mod hcl_functions;
pub mod hcl_peer;
mod minijinja_peer;
mod tera_peer;
pub mod tree;
pub mod work;
pub mod workloads;

pub mod hcl_peer;
pub mod tree;
pub mod workloads;

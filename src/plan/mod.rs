//! What would change from earlier data to a new tree, when parts of that tree are not known yet.
//!
//! ```
//! use hil_eval::plan::{Identity, Planner};
//! use hil_eval::{Document, RawConfig, Scope, Value};
//! use serde_json::json;
//!
//! let earlier = Document::from_serialize(json!({
//!     "disks": [{"device": "a", "gb": 8}, {"device": "b", "gb": 8}],
//! }))?;
//! let raw = RawConfig::new(json!({
//!     "disks": [{"device": "b", "gb": "${size}"}, {"device": "a", "gb": 8}],
//! }))?;
//! let mut scope = Scope::new();
//! scope.insert("size", Value::unknown())?;
//!
//! let planner = Planner::new().set("disks".parse()?, Identity::keys(["device".parse()?]));
//! let plan = planner.plan(Some(&earlier), raw.interpolate(&scope)?.tree())?;
//! assert_eq!(plan.edits()[0].path.to_string(), r#"disks[device="b"].gb"#);
//! assert!(plan.to_text(false)?.contains("~ gb     = 8 -> (known after apply)"));
//! # Ok::<(), hil_eval::Error>(())
//! ```

// Each module uses only those above it.
mod outline;
mod rules;
mod written;

mod canonical;
mod digest;

mod align;
mod path;

mod check;
mod diff;

mod compare;
mod edit;
mod masked;

mod json;
mod text;

mod result;

mod planner;

pub use edit::{Action, Change, Edit};
pub use masked::Masked;
pub use path::{EditPath, EditStep};
pub use planner::Planner;
pub use result::Plan;
pub use rules::{Identity, selects};

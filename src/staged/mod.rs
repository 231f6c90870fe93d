//! Why a value is not known yet, and what is left of a config once all that is known is filled in.
//!
//! ```
//! use hil_eval::{Options, RawConfig, Scope, Value, staged};
//! use serde_json::json;
//!
//! let raw = RawConfig::new(json!({"url": "https://$<lb.address>/$<upper(var.env)>"}))?;
//! let mut early = Scope::from_serialize(json!({"var.env": "prod"}))?;
//! early.insert("lb", Value::unknown())?;
//!
//! let why = staged::explain(&raw, &"url".parse()?, &early, &Options::new())?;
//! assert_eq!(why.waits_for[0].to_string(), "lb.address");
//!
//! let rest = staged::residual(&raw, &early, &Options::new())?;
//! assert_eq!(json!(rest), json!({"url": "https://$<lb.address>/PROD"}));
//!
//! let late = Scope::from_serialize(json!({"lb.address": "10.0.0.1"}))?;
//! let done = RawConfig::new(rest)?.interpolate(&late)?;
//! assert_eq!(json!(done.config()), json!({"url": "https://10.0.0.1/PROD"}));
//! # Ok::<(), hil_eval::Error>(())
//! ```

// Each module uses only those above it.
mod causes;
mod path_index;

mod chain;
mod partial;
mod report;
mod residual;

mod explain;
mod origin;

pub use causes::{Cause, waits_for};
pub use chain::Link;
pub use explain::{Explanation, explain, explain_value};
pub use report::waits_for_keys;
pub use residual::residual;

pub use origin::Source;

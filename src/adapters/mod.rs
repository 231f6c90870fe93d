//! Adapters for other config loaders, each behind a feature of its own: `figment` and `config-rs`.
//!
//! Each works in two ways. A function fills in the expressions of what that loader has merged, so
//! that they can refer across its sources. And a [`Loader`](crate::Loader) is a source for it.
//!
//! Neither crate has unknowns or sensitive marks. An unknown is therefore an error, and their own
//! messages may show a value that was marked.

#[cfg(feature = "config-rs")]
mod config_rs;
#[cfg(feature = "figment")]
mod figment;

#[cfg(feature = "figment")]
pub use self::figment::interpolate_figment;
#[cfg(feature = "config-rs")]
pub use config_rs::interpolate_config;

//! The time that expressions see.

use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

#[derive(Clone)]
pub(crate) enum Clock {
    /// The system's, with the plan's time once that has been asked for.
    Running(Arc<OnceLock<SystemTime>>),
    Fixed(SystemTime),
}

impl Default for Clock {
    fn default() -> Self {
        Self::Running(Arc::default())
    }
}

impl Clock {
    pub fn now(&self) -> SystemTime {
        match self {
            Self::Running(_) => SystemTime::now(),
            Self::Fixed(time) => *time,
        }
    }

    /// One time for a scope and all its clones.
    pub fn plan_time(&self) -> SystemTime {
        match self {
            Self::Running(first) => *first.get_or_init(SystemTime::now),
            Self::Fixed(time) => *time,
        }
    }
}

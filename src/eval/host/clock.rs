//! The time that expressions see.

use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use crate::eval::Scope;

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

impl Scope {
    /// Makes `timestamp()` and `plantimestamp()` give `time`, so that results can be reproduced.
    ///
    /// Otherwise `timestamp()` reads the system's clock on each call, and `plantimestamp()` reads
    /// it once for this scope and all its clones.
    ///
    /// ```
    /// use std::time::{Duration, UNIX_EPOCH};
    /// use hil_eval::{Expression, Scope};
    ///
    /// let mut scope = Scope::new();
    /// scope.fix_clock(UNIX_EPOCH + Duration::from_secs(86_400));
    /// let now = Expression::parse("timestamp()")?.evaluate(&scope)?;
    /// assert_eq!(now, "1970-01-02T00:00:00Z".into());
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn fix_clock(&mut self, time: SystemTime) -> &mut Self {
        self.host_mut().clock = Clock::Fixed(time);
        self
    }
}

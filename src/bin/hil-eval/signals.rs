//! Holding signals back while the process must not end.

/// Signals to this thread wait until this is dropped, and then do what they would have done. A
/// handler could not keep that: under `nohup`, for one, a hang-up must still be ignored.
pub struct HeldSignals {
    #[cfg(unix)]
    before: Option<nix::sys::signal::SigSet>,
}

impl HeldSignals {
    pub fn hold() -> Self {
        #[cfg(unix)]
        use nix::sys::signal::{SigSet, SigmaskHow};
        Self {
            #[cfg(unix)]
            before: SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK).ok(),
        }
    }

    /// Lets signals reach the calling thread, which may be one that the holder has started.
    pub fn release(&self) {
        #[cfg(unix)]
        self.before.iter().for_each(|before| _ = before.thread_set_mask());
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        self.release();
    }
}

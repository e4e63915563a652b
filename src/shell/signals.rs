//! Turns SIGINT, SIGTERM and SIGHUP into a clean stop, without a thread.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::cancel::Canceller;

/// What the signal handlers share with the shell.
#[derive(Clone, Default)]
pub(super) struct Signals {
    /// The signal that asked the process to end, or 0.
    ending: Arc<AtomicUsize>,
    /// Whether the shell is only waiting for input, with the database closed.
    idle: Arc<AtomicBool>,
}

impl Signals {
    /// Makes the signals cancel the running statement and end the process. A second signal ends it
    /// at once, which is as safe as any crash. At the prompt, SIGINT only cancels.
    pub fn listen(&self, canceller: &Canceller, at_prompt: bool) -> io::Result<()> {
        // Once it is caught, a write past `ulimit -f` fails as one to a full disk does.
        flag::register(SIGXFSZ, Arc::default())?;
        let ignored = ignored_signals();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            if !(at_prompt && signal == SIGINT) {
                if ignored & (1 << (signal - 1)) != 0 {
                    continue;
                }
                flag::register_conditional_default(signal, Arc::clone(&self.idle))?;
                if !at_prompt {
                    flag::register_conditional_default(signal, canceller.flag())?;
                }
                flag::register_usize(signal, Arc::clone(&self.ending), signal as usize)?;
            }
            flag::register(signal, canceller.flag())?;
        }
        Ok(())
    }

    /// The signal that asked the process to end.
    pub fn ending(&self) -> Option<c_int> {
        c_int::try_from(self.ending.load(Ordering::SeqCst)).ok().filter(|signal| *signal != 0)
    }

    /// Runs `wait`, during which a signal ends the process at once, unless one has come already.
    pub fn while_idle<T>(&self, wait: impl FnOnce() -> T) -> Option<T> {
        self.idle.store(true, Ordering::SeqCst);
        let result = self.ending().is_none().then(wait);
        self.idle.store(false, Ordering::SeqCst);
        result
    }
}

/// A bit for each signal that the parent process made us ignore, as `nohup` does.
fn ignored_signals() -> u64 {
    let Ok(status) = File::open("/proc/self/status") else { return 0 };
    let mask = |line: String| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok();
    BufReader::new(status).lines().map_while(Result::ok).find_map(mask).unwrap_or(0)
}

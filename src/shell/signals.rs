//! Turns SIGINT, SIGTERM and SIGHUP into a clean stop, without a thread.

use std::ffi::c_int;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::cancel::Canceller;

/// SIGHUP is caught only where we can tell that `nohup` asked to ignore it.
const CAUGHT: &[c_int] = &[
    SIGINT,
    SIGTERM,
    #[cfg(target_os = "linux")]
    signal_hook::consts::SIGHUP,
];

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
        // With this caught, a write past `ulimit -f` fails like one to a full disk.
        #[cfg(unix)]
        flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
        let ignored = ignored_signals();
        for &signal in CAUGHT {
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
#[cfg(target_os = "linux")]
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = |line: &str| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok();
    status.lines().find_map(mask).unwrap_or(0)
}

#[cfg(not(target_os = "linux"))]
fn ignored_signals() -> u64 {
    0
}

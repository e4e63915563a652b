//! Lets the programs that tests start receive signals, however the tests were started.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};

const SIGNALS: &[i32] = &[
    signal_hook::consts::SIGINT,
    #[cfg(unix)]
    signal_hook::consts::SIGHUP,
];

/// Under `nohup` or `&` a signal is ignored, and children inherit that. They do not inherit a
/// handler, so this installs one that does what the signal does by default.
pub fn stop_ignoring() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for &signal in SIGNALS {
            let always = Arc::new(AtomicBool::new(true));
            signal_hook::flag::register_conditional_default(signal, always).unwrap();
        }
    });
}

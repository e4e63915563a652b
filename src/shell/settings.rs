//! The settings that commands change.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use console::Term;

use crate::backend::Policy;

#[derive(Default)]
pub(super) struct ShellSettings {
    pub timer: bool,
    /// The host and port of the cluster, if the shell is on one.
    pub host: Option<String>,
    pub paging: Paging,
    pub cluster: ClusterSettings,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Paging {
    #[default]
    ByScreen,
    ByLines(NonZeroUsize),
    Off,
}

impl Paging {
    /// How many lines may be printed without a pager; `None` if any number.
    pub fn height(self) -> Option<usize> {
        match self {
            // One line of the screen is for the next prompt.
            Paging::ByScreen => Some(usize::from(Term::stdout().size().0).saturating_sub(1)),
            Paging::ByLines(lines) => Some(lines.get()),
            Paging::Off => None,
        }
    }
}

#[derive(Default)]
pub(super) struct ClusterSettings {
    pub policy: Policy,
    /// The level that was asked for. The policy may be stricter.
    pub consistency: Option<String>,
    /// Which of `verbose`, `debug` and `hidden` are on.
    pub switched_on: BTreeSet<&'static str>,
}

//! The shell and `copy` on a cluster, for which `nosqlsh serve` and recordings stand in.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may fail as tests do")]

mod plans;
mod proxy;

use nosqlsh::remote::{Access, Cluster};
use nosqlsh::{Canceller, Options};

fn connect(url: &str) -> Cluster {
    let (access, options) = (Access::default(), Options::default());
    Cluster::connect(&url.parse().unwrap(), &access, options, Canceller::default()).unwrap()
}

//! How records pass from one operator to the next, and how a consumer stops them early.

use crate::cancel::Canceller;
use crate::error::{Error, Result};
use crate::eval::Evaluator;
use crate::spill::{Batch, Record, Sorted};

/// Turns one joined row that passed the filters into records. It runs on any thread.
pub(super) trait Producer: Sync {
    fn produce<'a>(&'a self, evaluator: &mut Evaluator<'a>, out: &mut Batch) -> Result<()>;
}

/// Takes records one at a time.
pub(super) type Consumer<'c> = &'c mut dyn FnMut(Record<'_>) -> Flow;

/// The outcome of passing a record on.
pub(super) type Flow<T = ()> = Result<T, Halt>;

/// Why a stream of records ended early.
pub(super) enum Halt {
    /// Its consumer needs no more.
    Enough,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Halt::Failed(error)
    }
}

/// Converts to a `Result`, in which stopping because the consumer has enough is success.
pub(super) fn into_result(flow: Flow) -> Result<()> {
    match flow {
        Ok(()) | Err(Halt::Enough) => Ok(()),
        Err(Halt::Failed(error)) => Err(error),
    }
}

/// Gives all of `sorted` to `consume`.
pub(super) fn drain(
    mut sorted: Sorted,
    canceller: &Canceller,
    mut consume: impl FnMut(Record<'_>) -> Flow,
) -> Flow {
    while let Some(record) = sorted.current() {
        canceller.check()?;
        consume(record)?;
        sorted.advance()?;
    }
    Ok(())
}

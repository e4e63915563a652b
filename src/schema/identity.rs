//! The sequence behind an IDENTITY column.

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::error::{Error, Result};

/// The options of an IDENTITY column, with every default filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// When a value is generated.
    pub when: Generated,
    /// START WITH. It lies within the bounds.
    pub start: i128,
    /// INCREMENT BY.
    pub increment: i128,
    /// MINVALUE, if the type or an option sets one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min: Option<i128>,
    /// MAXVALUE, if the type or an option sets one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max: Option<i128>,
    /// CACHE. It is recorded only: values are handed out without gaps.
    pub cache: u64,
    /// CYCLE.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cycle: bool,
    /// How often ALTER TABLE has started the sequence afresh.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restarts: u32,
}

/// When an IDENTITY column takes a generated value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Generated {
    /// Always: no value may be given.
    Always,
    /// When no value is given.
    ByDefault,
    /// When no value or NULL is given.
    ByDefaultOnNull,
}

impl Identity {
    /// The value that follows `last`, or the first one. Past the bound that it is heading for,
    /// the sequence fails or, with CYCLE, goes on from the other bound.
    pub fn next(&self, last: Option<i128>) -> Result<i128> {
        let Some(last) = last else { return Ok(self.start) };
        let (min, max) = (self.min.unwrap_or(i128::MIN), self.max.unwrap_or(i128::MAX));
        let ascending = self.increment > 0;
        match last.checked_add(self.increment) {
            // ALTER TABLE may have moved the other bound past the last value.
            Some(next) if ascending && next <= max => Ok(next.max(min)),
            Some(next) if !ascending && next >= min => Ok(next.min(max)),
            _ if self.cycle => {
                Ok(if ascending { self.min } else { self.max }.unwrap_or(self.start))
            }
            _ => {
                let (option, bound) = if ascending { ("MAXVALUE", max) } else { ("MINVALUE", min) };
                let message =
                    format!("The IDENTITY column has no more values: {option} is {bound}");
                Err(Error::invalid(message).with_hint(format!(
                    "ALTER TABLE ... (MODIFY ...) can move {option} or add CYCLE"
                )))
            }
        }
    }

    /// Whether this sequence goes on from the last value of `earlier`, which the table had before
    /// an ALTER TABLE. It does unless the statement said START WITH or made a new sequence.
    pub fn continues(&self, earlier: &Identity) -> bool {
        self.restarts == earlier.restarts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sequence(start: i128, increment: i128, cycle: bool) -> Identity {
        let (min, max) = (Some(-2), Some(5));
        let when = Generated::Always;
        Identity { when, start, increment, min, max, cache: 1, cycle, restarts: 0 }
    }

    fn first_five(identity: &Identity) -> Vec<i128> {
        let values =
            std::iter::successors(identity.next(None).ok(), |&last| identity.next(Some(last)).ok());
        values.take(5).collect()
    }

    #[test]
    fn a_sequence_ends_at_its_bound() {
        assert_eq!(first_five(&sequence(1, 2, false)), [1, 3, 5]);
        assert_eq!(first_five(&sequence(1, -2, false)), [1, -1]);
    }

    #[test]
    fn a_cycle_goes_on_from_the_other_bound() {
        assert_eq!(first_five(&sequence(1, 2, true)), [1, 3, 5, -2, 0]);
        assert_eq!(first_five(&sequence(1, -2, true)), [1, -1, 5, 3, 1]);
    }

    #[test]
    fn an_unbounded_sequence_does_not_wrap() {
        let unbounded = Identity { min: None, max: None, ..sequence(i128::MAX, 1, false) };
        assert_eq!(first_five(&unbounded), [i128::MAX]);
    }
}

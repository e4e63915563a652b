//! Points in time, in UTC.

/// A TIMESTAMP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timestamp {
    /// Whole seconds since 1970-01-01T00:00:00Z, rounded down.
    pub seconds: i64,
    /// Nanoseconds past that second.
    pub nanos: u32,
    /// How many digits of the second it has, from 0 to 9.
    pub precision: u8,
}

impl Timestamp {
    /// The TIMESTAMP(3) so many milliseconds after 1970 began.
    pub fn from_millis(millis: i64) -> Self {
        let nanos = millis.rem_euclid(1000) as u32 * 1_000_000;
        Timestamp { seconds: millis.div_euclid(1000), nanos, precision: 3 }
    }
}

//! Expiry times in SQL, which can only say how long a row has left.
//!
//! A row's TTL is computed when the script runs, so that it expires at the same hour as the
//! original. SQL has no TTL for "already expired". Such a row gets an expiry later than every real
//! row's, and a DELETE after the table's rows removes it.

use crate::value::timestamp::HOUR_MILLIS;

/// The expiry times of one table's rows.
#[derive(Clone, Copy)]
pub(super) struct Expiries {
    /// When the last row expires, in milliseconds since 1970; 0 if none does.
    pub latest: i64,
    /// Whether a row expires unless it says otherwise.
    pub has_default: bool,
}

impl Expiries {
    /// The SET TTL clause for a row that expires at `millis`, where 0 means never.
    pub fn clause(self, millis: i64) -> String {
        match millis {
            0 if self.has_default => " SET TTL 0 DAYS".to_owned(),
            0 => String::new(),
            _ => format!(
                " SET TTL CASE WHEN current_time_millis() <= {} \
                 THEN ({millis} - current_time_millis()) / {HOUR_MILLIS} \
                 WHEN current_time_millis() < {millis} THEN 1 ELSE {} END HOURS",
                millis - HOUR_MILLIS,
                self.latest / HOUR_MILLIS,
            ),
        }
    }

    /// The statement that removes from `table` the rows that had expired when they were inserted.
    pub fn sweep(self, table: &str) -> Option<String> {
        // A row in its last hour gets one more, since a TTL cannot be shorter.
        let beyond = self.latest.saturating_add(HOUR_MILLIS);
        (self.latest > 0)
            .then(|| format!("DELETE FROM {table} $t WHERE expiration_time_millis($t) > {beyond}"))
    }
}

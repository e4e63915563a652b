//! Read and write units, and what each read and write adds to them.

use std::fmt;
use std::ops::AddAssign;
use std::sync::{Mutex, MutexGuard};

use super::{Cloud, limits, row_kb};
use crate::codec::{Row, read_expiry};
use crate::error::Result;
use crate::eval::index_entries;
use crate::functions::CallContext;
use crate::schema::Table;
use crate::sync::lock;

/// What some work costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Units {
    /// The KB that were read, rounded up row by row.
    pub read_kb: u64,
    /// The same, with those of writes and of ABSOLUTE reads counted twice.
    pub read_units: u64,
    /// The KB that were written, rounded likewise.
    pub write_units: u64,
}

impl Units {
    /// The price of compiling a statement.
    pub const PREPARE: Units = Units { read_kb: 2, read_units: 2, write_units: 0 };

    /// Takes the part that one batch reports, up to these limits.
    pub fn split_off(&mut self, max_read_kb: u64, max_write_kb: u64) -> Units {
        let read_kb = self.read_kb.min(max_read_kb);
        let read_units = (self.read_units * read_kb).checked_div(self.read_kb).unwrap_or(0);
        let part = Units { read_kb, read_units, write_units: self.write_units.min(max_write_kb) };
        self.read_kb -= part.read_kb;
        self.read_units -= part.read_units;
        self.write_units -= part.write_units;
        part
    }
}

impl AddAssign for Units {
    fn add_assign(&mut self, more: Units) {
        self.read_kb += more.read_kb;
        self.read_units += more.read_units;
        self.write_units += more.write_units;
    }
}

/// Prints `3 read units, 1 write unit`.
impl fmt::Display for Units {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        let (read, write) = (self.read_units, self.write_units);
        write!(f, "{read} read unit{}, {write} write unit{}", plural(read), plural(write))
    }
}

/// Adds up units. A clone starts at zero, so each connection counts its own.
#[derive(Debug, Default)]
pub struct Meter(Mutex<Units>);

impl Clone for Meter {
    fn clone(&self) -> Self {
        Meter::default()
    }
}

impl Meter {
    /// Adds `units`.
    pub fn add(&self, units: Units) {
        *self.lock() += units;
    }

    /// The units so far.
    pub fn reading(&self) -> Units {
        *self.lock()
    }

    /// Returns the units so far, and starts again at zero.
    pub fn take(&self) -> Units {
        std::mem::take(&mut self.lock())
    }

    fn lock(&self) -> MutexGuard<'_, Units> {
        lock(&self.0)
    }
}

/// The units of a write-multiple. Oracle does its operations in the order of their keys, and
/// charges for all up to one that aborts it.
pub struct BatchBill<'m> {
    meter: &'m Meter,
    earlier: Units,
    /// The key of each operation, whether it aborts, and its units.
    operations: Vec<(Vec<u8>, bool, Units)>,
}

impl<'m> BatchBill<'m> {
    /// Takes over `meter` until [`finish`](Self::finish).
    pub fn new(meter: &'m Meter) -> Self {
        BatchBill { meter, earlier: meter.take(), operations: Vec::new() }
    }

    /// Ends the operation on `key`.
    pub fn add(&mut self, key: &[u8], aborts: bool) {
        self.operations.push((key.to_vec(), aborts, self.meter.take()));
    }

    /// Adds the total to the meter.
    pub fn finish(mut self) {
        self.operations.sort_by(|a, b| a.0.cmp(&b.0));
        let paid = self.operations.split_inclusive(|(_, aborts, _)| *aborts).next();
        paid.unwrap_or_default().iter().for_each(|(.., units)| self.earlier += *units);
        self.meter.add(self.earlier);
    }
}

impl Cloud {
    /// Charges for reading `kb`. The reads that a write makes are always ABSOLUTE.
    pub fn charge_read(&self, kb: u64, is_for_write: bool) {
        let read_units = if is_for_write || self.is_absolute { 2 * kb } else { kb };
        self.meter.add(Units { read_kb: kb, read_units, write_units: 0 });
    }

    /// Charges for looking up one key. That costs the whole `returned` row, or else 1 KB.
    pub fn charge_lookup(
        &self,
        table: &Table,
        returned: Option<Row<'_>>,
        is_for_write: bool,
    ) -> Result<()> {
        let kb = returned.map_or(Ok(1), |row| row_kb(table, row))?;
        self.charge_read(kb, is_for_write);
        Ok(())
    }

    /// Charges for turning `old` into `new`: both rows, and each index entry that is added, removed
    /// or given an expiry. Fails if `new` exceeds the limits.
    pub fn charge_write<'a>(
        &self,
        table: &'a Table,
        old: Option<Row<'a>>,
        new: Option<Row<'a>>,
        sets_ttl: bool,
        context: &CallContext<'a>,
    ) -> Result<()> {
        new.map_or(Ok(()), |new| limits::check_row(table, new, context))?;
        let mut write_units =
            old.into_iter().chain(new).map(|row| row_kb(table, row)).sum::<Result<u64>>()?;
        let [old_expiry, expiry] = [old, new].map(|row| row.and_then(|row| read_expiry(row.body)));
        // Oracle notices that a TTL changes nothing only if it is in hours.
        let is_renewed =
            old_expiry != expiry || sets_ttl && expiry.is_none_or(|hour| hour % 24 == 0);
        for index in &table.indexes {
            let entries = |row: Option<Row<'a>>| {
                row.map_or(Ok(&[][..]), |row| index_entries(table, index, row, context))
            };
            let (before, after) = (entries(old)?, entries(new)?);
            let kept = before.iter().filter(|key| after.binary_search(key).is_ok()).count();
            let renewed = if is_renewed { kept } else { 0 };
            write_units += (before.len() + after.len() - 2 * kept + renewed) as u64;
        }
        self.meter.add(Units { write_units, ..Units::default() });
        Ok(())
    }
}

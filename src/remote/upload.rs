//! Writes many rows to a cluster.
//!
//! The proxy accepts several rows in one request only if they share a shard key. So rows come in
//! key order, neighbours with one shard key form a batch, and many batches are in flight at once.
//! After a failure no new batch starts and those in flight finish, so we know exactly what was
//! written.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use super::client::{Client, RequestEffect, RequestSpec};
use super::http::PARALLEL_REQUESTS;
use super::pacer::Pacer;
use super::refusal::RequestError;
use crate::backend::{key_text, row_count};
use crate::cloud;
use crate::engine::Clock;
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{Generator, Table};
use crate::sync::lock;
use crate::value::timestamp::HOUR_MILLIS;
use crate::value::{Encoder, Field, OwnedValue, Type, Value, ordered};
use crate::wire::{Opcode, request, response};

/// A batch ends at this many rows or bytes.
const BATCH_ROWS: usize = 100;
const BATCH_BYTES: usize = 1 << 20;

/// When a row that is written expires.
#[derive(Clone, Copy, Debug)]
pub(super) enum Expiry {
    /// After the table's TTL.
    Default,
    Never,
    /// At this hour since 1970.
    At(u32),
}

pub(super) struct Upload<'u> {
    pub client: &'u Client,
    pub clock: &'u dyn Clock,
    pub table: &'u Table,
    pub pacer: Option<Arc<Pacer>>,
    /// Whether a row takes the place of one with its key, or else is left out.
    pub replace: bool,
    /// Whether rows must be sent one at a time, in the order in which they are to get IDENTITY
    /// values.
    pub is_sequential: bool,
}

/// What the cluster has confirmed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Uploaded {
    pub rows: u64,
    /// How many of them found a row with their key.
    pub replaced: u64,
}

type UploadBatch = Vec<(OwnedValue, Expiry)>;

/// The totals that the writer threads report.
#[derive(Default)]
struct UploadTotals {
    rows: AtomicU64,
    replaced: AtomicU64,
    failed: Mutex<Vec<(UploadBatch, RequestError)>>,
}

impl Upload<'_> {
    /// Writes the rows that `supply` sends.
    pub fn run(
        &self,
        supply: impl FnOnce(&mut dyn FnMut(Value<'_>, Expiry) -> Result<()>) -> Result<()>,
    ) -> Result<Uploaded> {
        let totals = UploadTotals::default();
        let (queue, batches) = mpsc::sync_channel(PARALLEL_REQUESTS);
        let batches = Mutex::new(batches);
        let (supplied, last) = thread::scope(|scope| {
            let spawn_writer =
                || thread::Builder::new().spawn_scoped(scope, || self.work(&batches, &totals));
            let mut batcher = Batcher::new(self, queue, &totals);
            let mut writers = 0;
            let supplied = supply(&mut |row, expiry| {
                if writers < if self.is_sequential { 1 } else { PARALLEL_REQUESTS } {
                    writers += spawn_writer().map(|_| 1)?;
                }
                batcher.add(row, expiry)
            });
            (supplied.and_then(|()| batcher.send()), batcher.last)
        });
        let uploaded =
            Uploaded { rows: totals.rows.into_inner(), replaced: totals.replaced.into_inner() };
        let failed = totals.failed.into_inner().unwrap_or_else(PoisonError::into_inner);
        match supplied {
            Ok(()) if failed.is_empty() => Ok(uploaded),
            _ => Err(self.failure_report(supplied.err(), uploaded.rows, last, failed)),
        }
    }

    fn work(&self, batches: &Mutex<Receiver<UploadBatch>>, totals: &UploadTotals) {
        let next = || lock(batches).recv();
        while let Ok(rows) = next() {
            match self.write(&rows) {
                Ok(replaced) => {
                    totals.rows.fetch_add(rows.len() as u64, Ordering::Relaxed);
                    totals.replaced.fetch_add(replaced, Ordering::Relaxed);
                }
                Err(fault) => lock(&totals.failed).push((rows, fault)),
            }
        }
    }

    /// Writes rows of one shard key, all or none. Returns how many replaced a row.
    fn write(&self, rows: &UploadBatch) -> Result<u64, RequestError> {
        let opcode = if self.replace { Opcode::Put } else { Opcode::PutIfAbsent };
        let puts = rows.iter().map(|(row, expiry)| request::WriteRequest {
            row: Some(row.clone()),
            ttl: self.ttl(*expiry),
            update_ttl: Some(true),
            return_row: self.replace,
            ..Default::default()
        });
        // Resending a row without its generated value would insert it twice.
        let is_whole = rows.iter().all(|(row, _)| has_all_generated_values(self.table, row.get()));
        let effect = if is_whole { RequestEffect::Idempotent } else { RequestEffect::Writes };
        let (table, durability) = (self.table.name.to_string(), self.client.durability());
        let (pacer, write_units) = (self.pacer.as_deref(), self.write_units(rows));
        let call = |opcode| RequestSpec {
            table: Some(&table),
            pacer,
            write_units,
            ..RequestSpec::new(opcode, effect)
        };
        let mut puts: Vec<_> = puts.collect();
        let results = if let [put] = puts.as_mut_slice() {
            put.durability = durability;
            vec![self.client.call::<response::WriteResponse>(call(opcode), put)?]
        } else {
            puts.iter_mut().for_each(|put| put.opcode = Some(opcode));
            let all = request::WriteMultipleRequest {
                durability,
                count: puts.len() as i32,
                operations: puts,
            };
            self.client
                .call::<response::WriteMultipleResponse>(call(Opcode::WriteMultiple), &all)?
                .results
        };
        Ok(results.iter().filter(|result| result.existing.is_some()).count() as u64)
    }

    /// About what the cloud charges for `rows`, if they are new.
    fn write_units(&self, rows: &UploadBatch) -> u64 {
        let units = |row: &OwnedValue| row.size().div_ceil(1024) + self.table.indexes.len();
        rows.iter().map(|(row, _)| units(row) as u64).sum()
    }

    /// Whether `rows` fill one request to the cloud. A request uses only a fraction of a second's
    /// write units, which keeps the rate even.
    fn fills_cloud_batch(&self, rows: &UploadBatch) -> bool {
        let is_costly =
            |it: &Pacer| 10 * self.write_units(rows) >= cloud::throughput(it.limits).1.into();
        self.client.is_cloud() && rows.len() >= cloud::limits::BATCH_OPERATIONS
            || self.pacer.as_deref().is_some_and(is_costly)
    }

    /// A TTL counts from the next full hour, and cannot be shorter than one.
    fn ttl(&self, expiry: Expiry) -> Option<String> {
        let hours = match expiry {
            Expiry::Default => return None,
            Expiry::Never => 0,
            Expiry::At(hour) => {
                (i64::from(hour) - self.clock.now_millis() / HOUR_MILLIS - 1).max(1)
            }
        };
        Some(format!("{hours} HOURS"))
    }

    /// The error that says why the upload ended, and which rows are in the table. `last` is the
    /// last row that was sent.
    fn failure_report(
        &self,
        stop: Option<Error>,
        written: u64,
        last: Option<OwnedValue>,
        failed: Vec<(UploadBatch, RequestError)>,
    ) -> Error {
        let key = |row: &OwnedValue| key_text(self.table, row.get());
        let exceptions: String = failed
            .iter()
            .filter_map(|(rows, fault)| {
                let fate = if fault.did_nothing() { "not written" } else { "perhaps written" };
                Some(match (key(&rows.first()?.0), key(&rows.last()?.0)) {
                    (first, _) if rows.len() == 1 => format!("\n  {first}: {fate}"),
                    (first, last) => format!("\n  {first} to {last}: {fate}"),
                })
            })
            .collect();
        let cause = failed.into_iter().next().map(|(_, fault)| fault.cause()).or(stop);
        let cause = cause.unwrap_or_else(|| Error::invalid("the rows were not all written"));
        let name = &self.table.name;
        let extent = match last {
            Some(last) if written > 0 || exceptions.contains("perhaps") => format!(
                "{name} got {}: in the order of their {}, all up to {}{}{exceptions}",
                row_count(written),
                if self.is_sequential { "IDENTITY values" } else { "keys" },
                key(&last),
                if exceptions.is_empty() { "" } else { ", except" },
            ),
            _ => format!("{name} got no rows"),
        };
        let error = Error::new(cause.kind(), format!("{cause}\n{extent}"));
        cause.hint().into_iter().fold(error, Error::with_hint)
    }
}

/// Gathers rows into batches.
struct Batcher<'b> {
    upload: &'b Upload<'b>,
    queue: SyncSender<UploadBatch>,
    totals: &'b UploadTotals,
    rows: UploadBatch,
    bytes: usize,
    shard_key: Option<Vec<u8>>,
    encoder: Encoder,
    last: Option<OwnedValue>,
}

impl<'b> Batcher<'b> {
    fn new(
        upload: &'b Upload<'b>,
        queue: SyncSender<UploadBatch>,
        totals: &'b UploadTotals,
    ) -> Self {
        let (rows, bytes, shard_key, encoder, last) = Default::default();
        Batcher { upload, queue, totals, rows, bytes, shard_key, encoder, last }
    }

    fn add(&mut self, row: Value<'_>, expiry: Expiry) -> Result<()> {
        let table = self.upload.table;
        let shard_key = shard_key(table, row);
        let is_full = self.rows.len() >= BATCH_ROWS
            || self.bytes >= BATCH_BYTES
            || self.upload.fills_cloud_batch(&self.rows);
        if is_full || shard_key.is_none() || shard_key != self.shard_key {
            self.send()?;
        }
        self.encoder.clear();
        write_record(row, table.columns.iter().map(|column| &column.field), &mut self.encoder);
        self.bytes += self.encoder.bytes().len();
        self.rows.push((self.encoder.view().into(), expiry));
        self.shard_key = shard_key;
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        let stopped = || Error::new(ErrorKind::Cancelled, "an earlier write has failed");
        self.upload.client.canceller.check()?;
        if !self.totals.failed.lock().is_ok_and(|failed| failed.is_empty()) {
            return Err(stopped());
        }
        let Some((last, _)) = self.rows.last() else { return Ok(()) };
        (self.last, self.bytes) = (Some(last.clone()), 0);
        self.queue.send(std::mem::take(&mut self.rows)).map_err(|_| stopped())
    }
}

/// The shard key of `row` as bytes, unless the cluster is to generate a part of it.
fn shard_key(table: &Table, row: Value<'_>) -> Option<Vec<u8>> {
    let mut key = Vec::new();
    for column in table.key_columns().take(table.shard_key_len) {
        ordered::write(row.field(&column.field.name)?, &mut key);
    }
    Some(key)
}

fn has_all_generated_values(table: &Table, row: Value<'_>) -> bool {
    table.key_columns().all(|column| row.field(&column.field.name).is_some())
}

/// Refuses a table whose counters would lose their values, since a put cannot set them.
pub(super) fn refuse_counters(table: &Table) -> Result<()> {
    let is_counter = |it: &crate::schema::Column| it.generator == Some(Generator::Counter);
    if table.json_counters.is_empty() && !table.columns.iter().any(is_counter) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{} has MR_COUNTERs, which a cluster lets only UPDATE set",
        table.name
    ))
    .with_hint("dump the table, and run that script on the cluster"))
}

/// Writes `record` without its JSON fields that are NULL, which the proxy would take for JSON null.
fn write_record<'f>(
    record: Value<'_>,
    fields: impl Iterator<Item = &'f Field> + Clone,
    out: &mut Encoder,
) {
    let (Value::Map(values) | Value::Record(values)) = record else { return out.value(record) };
    let mut written = out.begin_record();
    for (name, value) in values.iter() {
        let ty = fields.clone().find(|field| field.name == name).map_or(&Type::Json, |it| &it.ty);
        if !matches!((value, ty), (Value::Null, Type::Json)) {
            write_value(value, ty, out.field(&mut written, name));
        }
    }
    out.end(written);
}

fn write_value(value: Value<'_>, ty: &Type, out: &mut Encoder) {
    match (value, ty) {
        (_, Type::Record(fields)) => write_record(value, fields.iter(), out),
        (Value::Array(elements), Type::Array(part)) if part.is_container() => {
            let mut array = out.begin_array();
            elements.iter().for_each(|it| write_value(it, part, out.element(&mut array)));
            out.end(array);
        }
        (Value::Map(fields), Type::Map(part)) if part.is_container() => {
            let mut map = out.begin_map();
            fields.iter().for_each(|(name, it)| write_value(it, part, out.field(&mut map, name)));
            out.end(map);
        }
        _ => out.value(value),
    }
}

//! Counting the rows at each step of a plan, for `explain analyze`.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{Plan, Stage, Work};

/// A number of rows.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    /// Counts further rows.
    pub fn add(&self, rows: u64) {
        self.0.fetch_add(rows, Ordering::Relaxed);
    }

    /// The rows so far.
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// The results of a query after each of its last steps.
#[derive(Debug, Default)]
pub struct ResultCounters {
    /// After grouping.
    pub groups: Counter,
    /// After sorting.
    pub sorted: Counter,
    /// After DISTINCT.
    pub distinct: Counter,
    /// After OFFSET and LIMIT.
    pub returned: Counter,
}

impl Plan {
    /// Makes its runs count their rows. The counts are exact on one thread; further threads read
    /// ahead.
    pub fn add_counters(&mut self) {
        let pipeline = match &mut self.work {
            Work::Query(query) => {
                query.counters = Some(Box::default());
                &mut query.pipeline
            }
            Work::Modify(modification) => &mut modification.pipeline,
            Work::Insert(..) => return,
        };
        pipeline.rows_read = Some(Counter::default());
        let stages = std::mem::take(&mut pipeline.stages).into_iter();
        pipeline.stages = stages.flat_map(|it| [it, Stage::Count(Counter::default())]).collect();
    }
}

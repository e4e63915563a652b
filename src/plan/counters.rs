//! Counting the rows at each step of a plan, for `explain analyze`.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{Pipeline, Plan, QueryPlan, Stage, Work};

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
        match &mut self.work {
            Work::Query(query) => query.add_counters(),
            Work::Union(outer) => {
                outer.counters = Some(Box::default());
                outer.pipeline.branches.iter_mut().for_each(|(query, _)| query.add_counters());
            }
            Work::Modify(modification) => modification.pipeline.add_counters(),
            Work::Insert(..) => {}
        }
    }
}

impl QueryPlan {
    fn add_counters(&mut self) {
        self.counters = Some(Box::default());
        self.pipeline.add_counters();
    }
}

impl Pipeline {
    fn add_counters(&mut self) {
        self.rows_read = Some(Counter::default());
        let stages = std::mem::take(&mut self.stages).into_iter();
        self.stages = stages.flat_map(|it| [it, Stage::Count(Counter::default())]).collect();
    }
}

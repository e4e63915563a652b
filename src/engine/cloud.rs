//! A connection that simulates Oracle's cloud service.

use super::Connection;
use crate::check::ddl::existing_table;
use crate::cloud::{Cloud, Units};
use crate::error::Result;
use crate::exec;
use crate::schema::{Change, CloudSettings, TableName};

impl Connection {
    /// What its work has cost since the last call; nothing without [`Options::cloud`](super::Options::cloud).
    pub(crate) fn take_units(&mut self) -> Units {
        self.options.cloud.as_ref().map(|cloud| cloud.meter.take()).unwrap_or_default()
    }

    /// Adds `units` to what its work has cost.
    pub(crate) fn charge(&self, units: Units) {
        self.options.cloud.iter().for_each(|cloud| cloud.meter.add(units));
    }

    /// Gives a root table those limits and tags that `settings` has.
    pub(crate) fn set_cloud_settings(
        &mut self,
        table: &TableName,
        settings: CloudSettings,
    ) -> Result<()> {
        let run = self.options.run(&self.budget, &self.canceller);
        let without_quotas = Cloud { has_quotas: false, ..Cloud::default() };
        let cloud = run.cloud.unwrap_or(&without_quotas);
        self.transactions.write(run, |transaction| {
            let table = existing_table(table, transaction)?;
            let table = cloud.with_settings(&table, settings, transaction)?;
            exec::change_schema(&[Change::PutTable(table)], run, transaction)
        })
    }
}

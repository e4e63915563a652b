//! What each statement costs in Oracle's cloud, and all of them together.

use super::Shell;
use crate::cloud::Units;

impl Shell {
    /// Prints the units of the statement or the command that has just run, if it took any.
    #[cold]
    pub(super) fn print_cost(&mut self) {
        let units = self.database.take_units();
        if units != Units::default() {
            *self.total_cost.get_or_insert_default() += units;
            self.console.status(format_args!("Cost: {units}"));
        }
    }

    /// Prints the units of all that has run.
    pub(super) fn print_total_cost(&mut self) {
        if let Some(total) = self.total_cost.filter(|total| *total != Units::default()) {
            self.console.status(format_args!("Total cost: {total}"));
        }
    }
}

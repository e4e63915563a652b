//! Any file is imported into a new table or refused, and the database is sound afterwards.
#![no_main]

use nosqlsh::internal::transfer::{Import, ImportSource, NewTable};
use nosqlsh::{Canceller, Connection, Location, Options, Result};

fn import(connection: &mut Connection, mut file: &[u8]) -> Result<()> {
    // With no format given, the content decides between all the readers.
    let import =
        Import { table: Some("t".into()), create: Some(NewTable::default()), ..Import::default() };
    let source = ImportSource::spool(&mut file, "input", &import, &Canceller::default())?;
    let table = import.propose(connection, &source, &mut |_| {})?;
    import.run(connection, &source, Some(&table), &mut std::io::sink(), &mut |_| {}).map(drop)
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let options = Options { threads: 1, ..Options::default() };
    let mut connection = Connection::with_options(Location::Memory, options);
    if import(&mut connection, file).is_ok() {
        let verified = connection.verify().expect("it can be verified");
        assert_eq!(verified.problems, 0, "{verified:?}");
    }
});

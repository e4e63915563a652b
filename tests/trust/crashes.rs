//! A power cut, and a failure, at each point of I/O in turn.
//!
//! An ordinary run takes a sample of the points. `CRASH_SEEDS=N` takes all those of N workloads.

use std::path::Path;
use std::sync::atomic::{AtomicIsize, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use nosqlsh::internal::storage::{IoOperation, Monitor};
use nosqlsh::{Connection, Error, ErrorKind, Options, Parameters, Result};
use nosqlsh::{ResultRow, RowSink};

use crate::model::{Step, observe, steps};
use crate::support::{
    Folder, Random, StillClock, answer, assert_says, open_monitored, project_file, run, setting,
};

const SECTOR: usize = 512;

#[derive(Clone, Debug, PartialEq)]
enum Event {
    Write(usize, Vec<u8>),
    Resize(usize),
    Sync,
    SyncFolder,
}

#[derive(Debug, Default)]
struct Recorder(Mutex<Vec<Event>>);

impl Monitor for Recorder {
    fn before(&self, operation: IoOperation<'_>) -> io::Result<()> {
        self.0.lock().unwrap().push(match operation {
            IoOperation::Read => return Ok(()),
            IoOperation::Write(offset, bytes) => Event::Write(offset as usize, bytes.to_vec()),
            IoOperation::Resize(size) => Event::Resize(size as usize),
            IoOperation::Sync => Event::Sync,
            IoOperation::SyncFolder => Event::SyncFolder,
        });
        Ok(())
    }
}

impl Recorder {
    fn take(&self) -> Vec<Event> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// A file, with the changes that a power cut may or may not keep.
#[derive(Default)]
struct Platter {
    synced: Vec<u8>,
    unsynced: Vec<Event>,
    has_name: bool,
}

impl Platter {
    fn apply(&mut self, event: Event) {
        match event {
            Event::SyncFolder => self.has_name = true,
            Event::Sync => {
                self.synced = self.keeping(|| true);
                self.unsynced.clear();
            }
            change => self.unsynced.push(change),
        }
    }

    /// The file with those unsynced sectors and changes of size that `keeps` chooses.
    fn keeping(&self, mut keeps: impl FnMut() -> bool) -> Vec<u8> {
        let mut file = self.synced.clone();
        for event in &self.unsynced {
            match event {
                Event::Resize(size) if keeps() => file.resize(*size, 0),
                Event::Write(offset, bytes) => {
                    for (at, sector) in (*offset..).step_by(SECTOR).zip(bytes.chunks(SECTOR)) {
                        if let Some(place) = file.get_mut(at..at + sector.len()).filter(|_| keeps())
                        {
                            place.copy_from_slice(sector);
                        }
                    }
                }
                _ => {}
            }
        }
        file
    }

    /// What a cut now may leave: nothing unsynced, all of it as after a kill, or some of it.
    fn remains(&self, random: &mut Random) -> [Vec<u8>; 4] {
        [
            if self.has_name { self.synced.clone() } else { Vec::new() },
            self.keeping(|| true),
            self.keeping(|| random.below(2) > 0),
            self.keeping(|| random.below(16) > 0),
        ]
    }
}

fn watched(path: &Path, monitor: Arc<dyn Monitor>, clock: &Arc<StillClock>) -> Connection {
    // So little memory makes pages reach the file before their commit.
    let (memory, clock) = (256 << 10, clock.clone());
    open_monitored(path, Options { memory, clock, threads: 1, ..Options::default() }, monitor)
}

fn workloads(sample_stride: usize) -> (std::ops::Range<usize>, usize) {
    setting("CRASH_SEEDS").map_or((0..1, sample_stride), |seeds| (0..seeds, 1))
}

/// Fails unless the database is sound and in one of the `allowed` states.
fn check(database: &mut Connection, allowed: &[&Vec<String>]) -> Result<()> {
    let (state, verified) = (observe(database)?, database.verify()?);
    match verified.descriptions.first() {
        Some(problem) => Err(Error::invalid(problem)),
        None if allowed.contains(&&state) => Ok(()),
        None => Err(Error::invalid(format!("a wrong state of {} lines", state.len()))),
    }
}

/// Opens `remains` as the next process would, and then what a cut during that recovery leaves.
fn recover(
    remains: Vec<u8>,
    hours: i64,
    allowed: &[&Vec<String>],
    random: &mut Random,
) -> Result<()> {
    let (folder, recorder) = (Folder::new(), Arc::new(Recorder::default()));
    let (path, clock) = (folder.path("db"), Arc::new(StillClock(hours.into())));
    fs::write(&path, &remains)?;
    check(&mut watched(&path, recorder.clone(), &clock), allowed)?;
    let (mut platter, events) =
        (Platter { synced: remains, ..Platter::default() }, recorder.take());
    let cut = random.below(events.len() + 1);
    events.into_iter().take(cut).for_each(|event| platter.apply(event));
    fs::write(&path, platter.keeping(|| random.below(2) > 0))?;
    let mut database = watched(&path, recorder, &clock);
    database.begin_writing()?;
    check(&mut database, allowed)
}

/// Each step with the I/O that it does, and last the closing of the file.
fn record(seed: usize, count: usize) -> Vec<(Step, Vec<Event>)> {
    let (folder, recorder) = (Folder::new(), Arc::new(Recorder::default()));
    let clock = Arc::default();
    let mut database = watched(&folder.path("db"), recorder.clone(), &clock);
    let mut recorded = Vec::new();
    for step in steps(seed, count) {
        step.take(&mut database, &clock).unwrap();
        recorded.push((step, recorder.take()));
    }
    drop(database);
    let last = recorded[count - 1].0.clone();
    recorded.push((Step { before: last.after.clone(), ..last }, recorder.take()));
    recorded
}

/// Cuts the power after events that `is_chosen`, and counts the cuts.
fn cut_power(
    recorded: Vec<(Step, Vec<Event>)>,
    mut is_chosen: impl FnMut(&Event) -> bool,
) -> Result<usize> {
    let (mut platter, mut random, mut cuts) = (Platter::default(), Random(1), 0);
    for (number, (step, events)) in recorded.into_iter().enumerate() {
        let count = events.len();
        for (at, event) in events.into_iter().enumerate() {
            let is_cut = is_chosen(&event);
            platter.apply(event);
            if !is_cut {
                continue;
            }
            cuts += 1;
            // After its last I/O, a step is reported as done.
            let allowed = &[&step.after, &step.before][..if at + 1 == count { 1 } else { 2 }];
            for (kind, remains) in platter.remains(&mut random).into_iter().enumerate() {
                recover(remains, step.hours, allowed, &mut random).map_err(|it| {
                    it.within(format!("step {number}, event {at}, remains {kind}"))
                })?;
            }
        }
    }
    Ok(cuts)
}

#[test]
fn a_power_cut_keeps_all_that_was_reported_and_nothing_by_halves() {
    let ((seeds, stride), mut cuts) = (workloads(20), 0);
    for seed in seeds {
        let mut seen = 0;
        // The first events create the file.
        let is_chosen = |_: &Event| {
            seen += 1;
            seen < 12 || seen % stride == 0
        };
        cuts += cut_power(record(seed, 40), is_chosen).unwrap_or_else(|it| panic!("{seed}: {it}"));
    }
    eprintln!("{cuts} power cuts");
    assert!(cuts > 20);
}

#[test]
fn a_power_cut_while_the_file_is_closed_or_opened_again_loses_nothing() {
    let is_not_a_page = |event: &Event| !matches!(event, Event::Write(1.., _));
    let (folder, recorder) = (Folder::new(), Arc::new(Recorder::default()));
    let clock = Arc::default();
    let in_a_process_of_its_own = |step: Step| {
        step.take(&mut watched(&folder.path("db"), recorder.clone(), &clock), &clock).unwrap();
        (step, recorder.take())
    };
    let count = setting("CRASH_SEEDS").map_or(4, |seeds| 10 * seeds);
    let recorded = steps(7, count).into_iter().map(in_a_process_of_its_own).collect();
    eprintln!("{} cuts at headers, sizes and syncs", cut_power(recorded, is_not_a_page).unwrap());
}

#[test]
fn a_power_cut_during_the_upgrade_leaves_the_whole_of_either_format() {
    let (folder, recorder) = (Folder::new(), Arc::new(Recorder::default()));
    let (path, clock) = (folder.path("db"), Arc::default());
    let old = fs::read(project_file("tests/trust/format/version-1.redb")).unwrap();
    fs::write(&path, &old).unwrap();
    let state = observe(&mut watched(&path, recorder.clone(), &clock)).unwrap();
    watched(&path, recorder.clone(), &clock).begin_writing().unwrap();
    let (mut platter, mut random) =
        (Platter { synced: old, has_name: true, ..Platter::default() }, Random(1));
    let (events, stride) = (recorder.take(), workloads(4).1);
    assert!(events.len() > 10);
    for (at, event) in events.into_iter().enumerate() {
        platter.apply(event);
        for remains in platter.remains(&mut random).into_iter().filter(|_| at % stride == 0) {
            recover(remains, 0, &[&state], &mut random)
                .unwrap_or_else(|it| panic!("event {at}: {it}"));
        }
    }
}

#[test]
fn the_power_cuts_notice_a_missing_sync() {
    for missing in [Event::Sync, Event::SyncFolder] {
        let mut recorded = record(0, 4);
        recorded.iter_mut().for_each(|(_, events)| events.retain(|event| *event != missing));
        assert!(cut_power(recorded, |_| true).is_err(), "{missing:?}");
    }
}

#[test]
fn statements_of_a_group_share_their_syncs_and_reading_takes_none() {
    let (folder, recorder) = (Folder::new(), Arc::new(Recorder::default()));
    let events_of = |script| {
        let mut database = watched(&folder.path("db"), recorder.clone(), &Arc::default());
        database.begin_group();
        run(&mut database, script);
        database.release().unwrap();
        recorder.take()
    };
    events_of("CREATE TABLE t (k LONG, PRIMARY KEY (k)); INSERT INTO t VALUES (1)");
    let syncs = |script| events_of(script).iter().filter(|event| **event == Event::Sync).count();
    let one = syncs("INSERT INTO t VALUES (2)");
    assert!(
        syncs("INSERT INTO t VALUES (3); DELETE FROM t WHERE k = 1; UPSERT INTO t VALUES (4)")
            <= one + 1
    );
    assert_eq!(events_of("SELECT * FROM t"), []);
}

/// Lets so many operations pass, and fails the rest as a full disk would.
#[derive(Debug)]
struct Countdown(AtomicIsize);

impl Monitor for Countdown {
    fn before(&self, _: IoOperation<'_>) -> io::Result<()> {
        let left = self.0.fetch_sub(1, Ordering::Relaxed);
        if left > 0 { Ok(()) } else { Err(io::ErrorKind::StorageFull.into()) }
    }
}

#[test]
fn after_an_io_error_the_data_is_intact_and_work_goes_on() {
    let ((seeds, stride), mut failures) = (workloads(29), 0);
    for seed in seeds {
        let (folder, clock) = (Folder::new(), Arc::default());
        let path = folder.path("db");
        for (number, step) in steps(seed, 12).into_iter().enumerate() {
            let start = fs::read(&path).unwrap_or_default();
            for passed in (number % stride..).step_by(stride) {
                fs::write(&path, &start).unwrap();
                let countdown = Arc::new(Countdown((passed as isize).into()));
                let mut database = watched(&path, countdown.clone(), &clock);
                let taken = step.take(&mut database, &clock).and_then(|()| database.release());
                if countdown.0.swap(isize::MAX, Ordering::Relaxed) >= 0 {
                    break;
                }
                failures += 1;
                if let Err(error) = taken {
                    assert_says(error.message(), "no storage space");
                    if observe(&mut database).unwrap() == step.before {
                        step.take(&mut database, &clock).unwrap();
                    } else {
                        assert_eq!(error.kind(), ErrorKind::Unconfirmed, "{error}");
                    }
                }
                check(&mut database, &[&step.after])
                    .unwrap_or_else(|it| panic!("seed {seed}, step {number}, {passed}: {it}"));
            }
        }
        assert_eq!(folder.files(), ["db"]);
    }
    eprintln!("{failures} failures");
    assert!(failures > 10);
}

struct Refusing;

impl RowSink for Refusing {
    fn row(&mut self, _: ResultRow<'_>) -> nosqlsh::Result<()> {
        Err(io::Error::from(io::ErrorKind::StorageFull).into())
    }
}

#[test]
fn a_write_whose_result_is_lost_says_that_it_was_made() {
    let mut database = Connection::in_memory();
    run(&mut database, "CREATE TABLE t (k LONG, PRIMARY KEY (k))");
    let error = database
        .stream("INSERT INTO t VALUES (1) RETURNING k", &Parameters::new(), &mut Refusing)
        .unwrap_err();
    assert_says(error.message(), "the statement was carried out");
    assert_eq!(answer(&mut database, "SELECT k FROM t").unwrap(), [r#"{"k":1}"#]);
}

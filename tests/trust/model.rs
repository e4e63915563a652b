//! Random DDL and writes, and a plain model of what they lead to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use nosqlsh::internal::transfer::{Import, ImportSource};
use nosqlsh::{Connection, ErrorKind, Location, Options, Result};

use crate::support::{Random, StillClock, answer};

const INDEXES: [(&str, &str); 3] = [("by_n", "n"), ("by_pad", "pad, n"), ("by_tag", "tags[]")];

/// Something to do to a database. It is atomic.
#[derive(Clone, Debug)]
pub enum Action {
    /// Statements that share a commit, each with whether it is valid.
    Statements(Vec<(String, bool)>),
    /// A table, JSON Lines, and whether they are valid.
    Import(String, String, bool),
    Release,
    Compact,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    /// The time at which it is taken.
    pub hours: i64,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

#[derive(Clone, Default)]
struct Table {
    rows: BTreeMap<usize, Row>,
    indexes: BTreeSet<&'static str>,
    has_extra: bool,
    /// The values that the IDENTITY column has given out.
    serials: usize,
}

#[derive(Clone)]
struct Row {
    n: usize,
    tags: [usize; 2],
    pad: String,
    serial: usize,
    expiry: Option<i64>,
}

struct Model {
    tables: BTreeMap<String, Table>,
    hours: i64,
    random: Random,
}

/// The steps that `seed` stands for, starting from an empty database.
pub fn steps(seed: usize, count: usize) -> Vec<Step> {
    let mut model = Model { tables: BTreeMap::new(), hours: 0, random: Random(seed as u64) };
    let step = |_| {
        model.pass_time();
        let before = model.state();
        let action = model.action();
        Step { action, hours: model.hours, before, after: model.state() }
    };
    (0..count).map(step).collect()
}

impl Model {
    fn pass_time(&mut self) {
        self.hours += i64::from(self.random.below(6) == 0);
        for table in self.tables.values_mut() {
            table.rows.retain(|_, row| row.expiry.is_none_or(|hour| hour > self.hours));
        }
    }

    fn action(&mut self) -> Action {
        match (self.random.below(20), self.tables.keys().next().cloned()) {
            (0..=2, _) => Action::Release,
            (3, _) => Action::Compact,
            (4..=6, Some(name)) => self.import(name),
            (7..=11, _) => Action::Statements((0..5).map(|_| self.statement()).collect()),
            _ => Action::Statements(vec![self.statement()]),
        }
    }

    fn import(&mut self, name: String) -> Action {
        let mut table = self.tables[&name].clone();
        let mut lines = String::new();
        for _ in 0..*self.random.pick(&[3, 40, 150]) {
            let (id, row) = (self.random.below(200), table.new_row(&mut self.random));
            let Row { n, tags, pad, .. } = &row;
            lines += &format!("{{\"id\":{id},\"n\":{n},\"tags\":{tags:?},\"pad\":\"{pad}\"}}\n");
            table.rows.insert(id, row);
        }
        if self.random.below(4) == 0 {
            return Action::Import(name, lines + r#"{"id": "not a number"}"#, false);
        }
        self.tables.insert(name.clone(), table);
        Action::Import(name, lines, true)
    }

    fn statement(&mut self) -> (String, bool) {
        let name = format!("t{}", self.random.below(2));
        let Some(table) = self.tables.get_mut(&name) else {
            self.tables.insert(name.clone(), Table::default());
            let columns = "id INTEGER, n INTEGER, tags ARRAY(INTEGER), pad STRING, \
                           serial LONG GENERATED ALWAYS AS IDENTITY";
            return (format!("CREATE TABLE {name} ({columns}, PRIMARY KEY (id))"), true);
        };
        match self.random.below(40) {
            0 => (format!("DROP TABLE {name}"), self.tables.remove(&name).is_some()),
            1..=10 => (table.alter(&name, &mut self.random), true),
            11 | 12 => (format!("INSERT INTO {name} (id, tags) VALUES (1, ['x' || 1])"), false),
            _ => (table.write(&name, self.hours, &mut self.random), true),
        }
    }

    fn state(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, table) in &self.tables {
            lines.push(format!(
                "{name} {:?} {} {}",
                Vec::from_iter(&table.indexes),
                table.serials,
                table.has_extra
            ));
            let extra = if table.has_extra { r#","extra":7"# } else { "" };
            for (id, Row { n, tags: [a, b], pad, serial, .. }) in &table.rows {
                lines.push(format!(
                    r#"{{"id":{id},"n":{n},"tags":[{a},{b}],"pad":"{pad}","serial":{serial}{extra}}}"#
                ));
            }
        }
        lines
    }
}

impl Table {
    fn new_row(&mut self, random: &mut Random) -> Row {
        self.serials += 1;
        let pad =
            "p".repeat(*random.pick(&[0, 1, 9, 20, 20, 60, 300, 5000]) / (1 + random.below(9)));
        let tags = [random.below(9), random.below(9)];
        Row { n: random.below(9), tags, pad, serial: self.serials, expiry: None }
    }

    fn alter(&mut self, name: &str, random: &mut Random) -> String {
        let Some(&(index, fields)) = INDEXES.get(random.below(4)) else {
            self.has_extra = !self.has_extra;
            let change = if self.has_extra { "ADD extra INTEGER DEFAULT 7" } else { "DROP extra" };
            return format!("ALTER TABLE {name} ({change})");
        };
        if self.indexes.insert(index) {
            return format!("CREATE INDEX {index} ON {name} ({fields})");
        }
        self.indexes.remove(index);
        format!("DROP INDEX {index} ON {name}")
    }

    fn write(&mut self, name: &str, hours: i64, random: &mut Random) -> String {
        let (id, n) = (random.below(200), random.below(9));
        let existing = self.rows.range_mut(id..).next();
        match (random.below(6), existing) {
            (0, _) => {
                self.rows.retain(|_, row| row.n != n);
                format!("DELETE FROM {name} WHERE n = {n}")
            }
            (1, _) => {
                self.rows.retain(|other, row| *other < id || !row.tags.contains(&n));
                format!("DELETE FROM {name} t WHERE t.tags[] =any {n} AND id >= {id}")
            }
            (2, Some((id, row))) => {
                (row.n, row.tags[0]) = (n, row.n);
                format!("UPDATE {name} t SET t.tags[0] = n, n = {n} WHERE id = {id}")
            }
            (_, Some((other, _))) if *other == id => {
                self.rows.remove(&id);
                format!("DELETE FROM {name} WHERE id = {id}")
            }
            _ => {
                let (mut row, ttl) = (self.new_row(random), random.below(4) as i64);
                row.expiry = (ttl > 0).then_some(hours + ttl);
                let values = format!("{id}, {}, {:?}, '{}'", row.n, row.tags, row.pad);
                self.rows.insert(id, row);
                format!(
                    "INSERT INTO {name} (id, n, tags, pad) VALUES ({values}) SET TTL {ttl} HOURS"
                )
            }
        }
    }
}

impl Step {
    /// Takes the step. An invalid statement or file must be refused, which is no failure here.
    pub fn take(&self, database: &mut Connection, clock: &StillClock) -> Result<()> {
        clock.set_hours(self.hours);
        let expect = |outcome: Result<()>, is_valid: bool| match outcome {
            Err(error) if error.kind() == ErrorKind::Invalid && !is_valid => Ok(()),
            Ok(()) if !is_valid => panic!("not refused: {:?}", self.action),
            other => other,
        };
        match &self.action {
            Action::Statements(all) => {
                if all.len() > 1 {
                    database.begin_group();
                }
                let mut run = |(sql, is_valid): &(String, bool)| {
                    expect(database.execute(sql).map(drop), *is_valid)
                };
                let ran = all.iter().try_for_each(&mut run);
                ran.and(database.commit_group())
            }
            Action::Import(table, lines, is_valid) => {
                let import =
                    Import { table: Some(table.clone()), keep_last: true, ..Import::default() };
                let source =
                    ImportSource::spool(&mut lines.as_bytes(), "f", &import, &Default::default())?;
                expect(
                    import
                        .run(database, &source, None, &mut std::io::sink(), &mut |_| {})
                        .map(drop),
                    *is_valid,
                )
            }
            Action::Release => database.release(),
            Action::Compact => database.compact().map(drop),
        }
    }
}

/// All that the database holds, in the form of a step's states.
pub fn observe(database: &mut Connection) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for table in database.with_catalog(|catalog| catalog.tables(""))? {
        let indexes: Vec<_> = table.indexes.iter().map(|index| &index.name).collect();
        let serials = database.last_identity(&table)?.unwrap_or(0);
        let has_extra = table.columns.iter().any(|column| &*column.field.name == "extra");
        lines.push(format!("{} {indexes:?} {serials} {has_extra}", table.name));
        let rows = answer(database, &format!("SELECT * FROM {}", table.name))?;
        let count = answer(database, &format!("SELECT count(*) AS n FROM {}", table.name))?;
        assert_eq!(count, [format!(r#"{{"n":{}}}"#, rows.len())]);
        lines.extend(rows);
    }
    Ok(lines)
}

#[test]
fn random_ddl_and_writes_agree_with_the_model() {
    for seed in 0..3 {
        let clock = Arc::new(StillClock::default());
        let options = Options { clock: clock.clone(), ..Options::default() };
        let mut database = Connection::with_options(Location::Memory, options);
        for step in steps(seed, 150) {
            step.take(&mut database, &clock).unwrap_or_else(|it| panic!("{it}: {:?}", step.action));
            assert_eq!(observe(&mut database).unwrap(), step.after, "{:?}", step.action);
            assert_eq!(database.verify().unwrap().descriptions, [""; 0]);
        }
    }
}

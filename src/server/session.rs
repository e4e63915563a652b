//! The server's shared state, and one thread's connection to the database.

use std::sync::Arc;

use super::cloud::throttle::Throttle;
use super::controls::Controls;
use super::cursors::Cursors;
use super::settings::ServerSettings;
use crate::engine::{Connection, Database, Options};
use crate::error::Result;

/// The state that the server keeps between requests.
pub(super) struct ServerState {
    pub database: Database,
    pub options: Options,
    pub cursors: Cursors,
    /// The name of the user who may log in.
    pub user: Option<String>,
    /// With `--test-controls`.
    pub controls: Option<Controls>,
    /// Used with `--cloud`.
    pub throttle: Throttle,
}

impl ServerState {
    pub fn new(database: Database, settings: &ServerSettings) -> Result<Self> {
        let mut connection = database.connect();
        let controls = settings.has_test_controls.then(|| Controls::new(&mut connection));
        let (controls, mut options) = (controls.transpose()?, connection.options().clone());
        if let Some(controls) = &controls {
            options.clock = controls.clock.clone();
        }
        Ok(ServerState {
            database,
            options,
            cursors: Cursors::new(connection.budget()),
            user: settings.user.as_ref().map(|user| user.name.clone()),
            controls,
            throttle: Throttle::default(),
        })
    }
}

/// What became of a task.
pub(super) enum TaskOutcome {
    /// The body of the response.
    Answered(Vec<u8>),
    /// Its statement turned out to write, and this session is not the writer's.
    NeedsWriter,
}

pub(super) struct Session {
    pub connection: Connection,
    pub shared: Arc<ServerState>,
    pub is_writer: bool,
}

impl Session {
    pub fn new(shared: &Arc<ServerState>, is_writer: bool) -> Self {
        let mut connection = shared.database.connect();
        connection.configure(|options| *options = shared.options.clone());
        Session { connection, shared: Arc::clone(shared), is_writer }
    }
}

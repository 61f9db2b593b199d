//! Sends statements. A rejected statement does not affect earlier ones.

use std::sync::atomic::Ordering;
use std::time::Instant;

use futures_util::future::BoxFuture;
use tokio::sync::MutexGuard;

use super::handle::{ConnectionState, ProtocolState};
use super::results::{StatementResults, StatementWrapper};
use super::{Database, Pipeline, StatementResult};
use crate::driver::{
    BatchFailure, ColumnMetadata, Command, Control, FillChunk, ObjectKind, Savepoint, Session, Statement, StatementKind,
};
use crate::error::{DbError, DbResult};

const CREATE_SAVEPOINT: Control = Control::CreateSavepoint(Savepoint::Statement);
const RELEASE_SAVEPOINT: Control = Control::ReleaseSavepoint(Savepoint::Statement);
const ROLL_BACK_TO_SAVEPOINT: &[Control] = &[Control::RollBackToSavepoint(Savepoint::Statement), RELEASE_SAVEPOINT];

/// Exclusive access to a connection. Drop it before emitting rows, since a downstream step may need the connection.
pub struct ConnectionGuard<'a> {
    pub(crate) database: &'a Database,
    pub(super) connection: MutexGuard<'a, ConnectionState>,
}

/// Calls its function when it is dropped.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

impl Database {
    /// Waits until no other step uses the connection.
    pub async fn acquire_connection(&self) -> DbResult<ConnectionGuard<'_>> {
        self.handle.queued_step_count.fetch_add(1, Ordering::Relaxed);
        let _dequeue = OnDrop(|| _ = self.handle.queued_step_count.fetch_sub(1, Ordering::Relaxed));
        let connection =
            self.stop_token.run_until_cancelled(self.handle.connection.lock()).await.ok_or(DbError::Stopped)?;
        Ok(ConnectionGuard { database: self, connection })
    }

    /// Waits for `response` until the run is stopped or `socketTimeout` expires.
    pub(super) async fn await_response<T>(&self, response: impl Future<Output = T>) -> DbResult<T> {
        tokio::select! {
            biased;
            response = response => Ok(response),
            error = self.wait_for_interruption() => Err(error),
        }
    }

    async fn wait_for_interruption(&self) -> DbError {
        *self.handle.wait_start.lock() = Some(Instant::now());
        let _end_wait = OnDrop(|| *self.handle.wait_start.lock() = None);
        if let Some(timeout) = self.config.socket_timeout {
            if tokio::time::timeout(timeout, self.stop_token.cancelled()).await.is_err() {
                return DbError::ConnectionLost(format!("no response within the socketTimeout of {timeout:?}"));
            }
        } else {
            self.stop_token.cancelled().await;
        }
        DbError::Stopped
    }
}

impl ConnectionGuard<'_> {
    fn get_session_and_state(&mut self) -> (&mut Box<dyn Session>, &mut ProtocolState) {
        let ConnectionState { session, state } = &mut *self.connection;
        (session.as_mut().expect("open until it is dropped"), state)
    }

    pub(crate) fn has_savepoints(&mut self) -> bool {
        !self.database.get_capabilities().lacks_savepoints && self.get_session_and_state().0.has_savepoints()
    }

    pub(crate) fn has_batches(&mut self) -> bool {
        self.get_session_and_state().0.has_batches()
    }

    /// Waits for the future that `request` returns.
    async fn call_session<'s, T>(
        &'s mut self,
        request: impl FnOnce(&'s mut Box<dyn Session>) -> BoxFuture<'s, DbResult<T>>,
    ) -> DbResult<T> {
        self.check_not_stopped()?;
        let database = self.database;
        let (session, state) = self.get_session_and_state();
        state.is_busy = true;
        let result = database.await_response(request(session)).await?;
        state.is_busy = false;
        result
    }

    fn check_not_stopped(&self) -> DbResult {
        if self.database.stop_token.is_cancelled() { Err(DbError::Stopped) } else { self.check_not_rolled_back() }
    }

    fn start_request(&mut self, commands: Vec<Command>, wrapper: StatementWrapper) -> DbResult<StatementResults<'_>> {
        self.check_not_stopped()?;
        let database = self.database;
        let is_single_statement = commands.len() == 1;
        let (session, state) = self.get_session_and_state();
        Ok(StatementResults::new(
            session.send(commands, &database.config),
            state,
            database,
            wrapper,
            is_single_statement,
        ))
    }

    /// Sends the pending transaction-control commands, and then `controls`.
    pub(crate) async fn execute_controls(&mut self, controls: &[Control]) -> DbResult {
        // The pending commands must stay for the other steps of a shared connection.
        self.check_not_stopped()?;
        let pending_controls = std::mem::take(&mut self.connection.state.pending_controls);
        let commands: Vec<_> = pending_controls.iter().chain(controls).copied().map(Command::Control).collect();
        if !commands.is_empty() {
            self.start_request(commands, StatementWrapper::default())?.finish().await.map_err(DbError::into_fatal)?;
        }
        Ok(())
    }

    /// Defers `controls` until the next statement is sent.
    pub(crate) fn defer_controls(&mut self, controls: &'static [Control]) {
        self.connection.state.pending_controls = controls;
    }

    /// Creates a savepoint if an error would abort the transaction, and returns the commands that roll back to it.
    async fn create_statement_savepoint(&mut self) -> DbResult<&'static [Control]> {
        if !self.is_in_transaction()
            || !self.database.get_capabilities().aborts_transaction_on_error
            || !self.has_savepoints()
        {
            return self.execute_controls(&[]).await.map(|()| [].as_slice());
        }
        self.execute_controls(&[CREATE_SAVEPOINT]).await?;
        self.defer_controls(&[RELEASE_SAVEPOINT]);
        Ok(ROLL_BACK_TO_SAVEPOINT)
    }

    pub async fn send(&mut self, statement: impl Into<Statement<'_>>) -> DbResult<StatementResults<'_>> {
        let statement = statement.into();
        if statement.sql.contains('\0') {
            return Err(DbError::Statement("the SQL holds the character U+0000".to_owned()));
        }
        self.reject_side_effects(&statement).await?;
        self.send_unchecked(&statement).await
    }

    /// As [`Self::send`], without a preview's check for side effects.
    pub(super) async fn send_unchecked(&mut self, statement: &Statement<'_>) -> DbResult<StatementResults<'_>> {
        let on_error = self.create_statement_savepoint().await?;
        self.start_request(vec![Command::Statement(statement)], StatementWrapper { on_error, ..Default::default() })
    }

    /// An error belongs to the first statement that has not completed, and no later one has run.
    pub async fn send_pipeline(&mut self, pipeline: Pipeline<'_>) -> DbResult<StatementResults<'_>> {
        let mut statements = pipeline.into_statements();
        if statements.len() == 1 {
            return self.send(statements.swap_remove(0)).await;
        }
        for statement in &statements {
            self.reject_side_effects(statement).await?;
        }
        let wrapper = match self.create_statement_savepoint().await? {
            [] if self.get_session_and_state().0.has_implicit_transactions() => StatementWrapper {
                before: &[Control::Begin],
                after: &[Control::Commit],
                on_error: &[Control::Rollback],
            },
            [] => StatementWrapper::default(),
            on_error => StatementWrapper { before: &[], after: &[RELEASE_SAVEPOINT, CREATE_SAVEPOINT], on_error },
        };
        let mut commands = Vec::new();
        for statement in &statements {
            commands.extend(wrapper.before.iter().copied().map(Command::Control));
            commands.push(Command::Statement(statement));
            commands.extend(wrapper.after.iter().copied().map(Command::Control));
        }
        self.start_request(commands, wrapper)
    }

    /// Returns a result by statement index, with up to `max_rows` rows each. The results end at the first error. The
    /// statements may contain a user's SQL, so a preview accepts only plain queries.
    pub(crate) async fn execute_pipeline(
        &mut self,
        pipeline: Pipeline<'_>,
        max_rows: usize,
    ) -> Vec<DbResult<StatementResult>> {
        let request = async {
            pipeline.validate_read_only(self.database)?;
            Ok(self.send_pipeline(pipeline).await?.collect(max_rows).await)
        };
        request.await.unwrap_or_else(|error| vec![Err(error)])
    }

    /// Returns the result of one statement, with up to `max_rows` rows.
    pub(crate) async fn execute_single(
        &mut self,
        statement: Statement<'_>,
        max_rows: usize,
    ) -> DbResult<StatementResult> {
        self.execute_pipeline(vec![statement].into(), max_rows).await.swap_remove(0)
    }

    /// Executes SQL that a dialect built, with no savepoint of its own. Returns the number of affected rows.
    pub(crate) async fn execute_generated(&mut self, sql: String) -> DbResult<u64> {
        self.start_request(vec![Command::Generated(sql)], StatementWrapper::default())?.finish().await
    }

    /// The caller must have created a savepoint.
    pub(crate) async fn run_bulk_load<'f>(
        &'f mut self,
        statement: &'f str,
        fill_chunk: &'f mut FillChunk<'f>,
    ) -> DbResult {
        self.call_session(|session| session.run_bulk_load(statement, fill_chunk)).await
    }

    /// See [`Session::execute_batch`]. It creates no savepoint.
    pub(crate) async fn execute_batch(&mut self, statements: &[Statement<'_>]) -> DbResult<Result<u64, BatchFailure>> {
        self.call_session(|session| session.execute_batch(statements)).await
    }

    /// Returns the schema and the name of every table and view, and `1` if that schema is the default.
    pub(crate) async fn list_tables(&mut self) -> DbResult<Vec<Vec<String>>> {
        match self.database.config.dialect.get_table_list_query() {
            Some(query) => self.query_text_rows(query).await,
            None => self.call_session(|session| session.list_tables()).await,
        }
    }

    /// Returns the schema and the name of each object of `kind`. It may include objects outside `schema`.
    pub(crate) async fn list_objects<'s>(
        &'s mut self,
        kind: ObjectKind<'s>,
        schema: &'s str,
    ) -> DbResult<Vec<Vec<String>>> {
        let config = &self.database.config;
        if config.driver.is_jdbc() {
            return self.call_session(|session| session.list_objects(kind, schema)).await;
        }
        let table = if let ObjectKind::PrimaryKeyColumn { table } = kind { table } else { "" };
        match config.dialect.build_object_list_query(
            kind,
            &config.quote_literal(schema)?,
            &config.quote_literal(table)?,
        ) {
            Some(query) => self.query_text_rows(query).await,
            None => Ok(Vec::new()),
        }
    }

    /// As [`Self::describe`], but returns None if [`StatementResults::get_columns`] will report the columns.
    pub async fn describe_before_execution(&mut self, query: &Statement<'_>) -> DbResult<Option<Vec<ColumnMetadata>>> {
        if self.database.config.driver.is_jdbc() { Ok(None) } else { self.describe(query).await.map(Some) }
    }

    /// Returns the number of affected rows.
    pub async fn execute(&mut self, statement: impl Into<Statement<'_>>) -> DbResult<u64> {
        self.send(statement.into().with_kind(StatementKind::Update)).await?.finish().await
    }

    /// Returns all rows of a small result, with empty text for null.
    pub async fn query_text_rows(&mut self, query: impl Into<Statement<'_>>) -> DbResult<Vec<Vec<String>>> {
        self.send(query).await?.collect_text_rows().await
    }

    /// Returns the columns of `query` without executing it. Empty if they are known only once it runs.
    pub async fn describe(&mut self, query: &Statement<'_>) -> DbResult<Vec<ColumnMetadata>> {
        let database = self.database;
        database.validate_read_only_query(query)?;
        if database.config.driver.is_jdbc() {
            // It executes a query that it cannot describe.
            self.reject_side_effects(query).await?;
        }
        let on_error = self.create_statement_savepoint().await?;
        let (session, state) = self.get_session_and_state();
        state.is_busy = true;
        let columns = database.await_response(session.describe(query, &database.config)).await?;
        state.is_busy = false;
        columns.map_err(|error| state.record_error(error, on_error, database))
    }
}

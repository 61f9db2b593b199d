//! A session on a JDBC connection.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use samovar_core::batch::Batch;
use samovar_jvm::jdbc::{
    self, Connection, Cursor, GeneratedKey, Listing, ListingFilter, Query, QueryResult, RowStatus,
};
use samovar_jvm::{JavaError, JavaException, JavaResult};
use samovar_shared::dialect::SqlGenerator;
use samovar_shared::sql::Syntax;
use samovar_shared::sql::read_only::is_read_only_query;
use samovar_shared::sql::script::{has_keyword, starts_with_keyword};
use samovar_shared::value::{Field, Fields};

use super::columns::{FetchedRows, ResultColumns};
use super::objects::{read_listing, read_objects};
use super::operations::{Execution, Operation, has_same_shape, plan_operations};
use crate::driver::{
    BatchFailure, CallPlaceholder, Cell, ColumnMetadata, Command, ConnectionConfig, Control, Dialect, ObjectKind,
    QueryEvent, QueryEventStream, Savepoint, Session, Statement, StatementComplete, StatementKind,
};
use crate::error::{DbError, DbResult, ServerError};

/// The number of rows that a driver requests from its server at a time.
const FETCH_SIZE: i32 = 1000;
/// The number of rows in one message from the JVM.
const ROWS_PER_MESSAGE: usize = 4096;
/// Results with no more rows are read for many statements in one message.
const MAX_SMALL_RESULT_ROWS: usize = 16;
const MAX_CACHED_QUERIES: usize = 32;

type Events = Box<dyn Iterator<Item = DbResult<QueryEvent>> + Send>;

/// Who began the open transaction, and so must end it.
#[derive(Clone, Copy, PartialEq)]
enum TransactionOwner {
    /// The user of the session, with [`Control::Begin`].
    Caller,
    /// The session, only so that the driver streams the open result.
    Cursor,
    /// The file's own SQL, with a `BEGIN` that the driver does not know of.
    Sql,
}

pub struct JdbcSession {
    connection: Connection,
    generator: SqlGenerator,
    dialect: Arc<dyn Dialect>,
    transaction_owner: Option<TransactionOwner>,
    /// The driver's mode. It is switched only when a statement needs the other one.
    is_auto_commit: bool,
    open_result: Option<(Cursor, Arc<ResultColumns>)>,
    savepoints: HashMap<Savepoint, jdbc::Savepoint>,
    /// The columns of queries with small results, by their SQL.
    cached_columns: HashMap<String, Arc<ResultColumns>>,
}

impl JdbcSession {
    pub fn new(connection: Connection, generator: SqlGenerator, dialect: Arc<dyn Dialect>) -> Self {
        Self {
            connection,
            generator,
            dialect,
            transaction_owner: None,
            is_auto_commit: true,
            open_result: None,
            savepoints: HashMap::new(),
            cached_columns: HashMap::new(),
        }
    }

    /// Starts a transaction that is never committed, and makes it read-only where the driver or the server can.
    pub async fn begin_read_only(&mut self) -> DbResult {
        self.transaction_owner = Some(TransactionOwner::Caller);
        let request = async {
            ignore_exception(self.connection.set_read_only(true).await)?;
            self.set_auto_commit(false).await?;
            for sql in self.dialect.list_read_only_statements() {
                ignore_exception(self.connection.execute(sql, None).await.map(drop))?;
            }
            Ok(())
        };
        request.await.map_err(|error| self.convert_error(error))
    }

    fn has_caller_transaction(&self) -> bool {
        self.transaction_owner == Some(TransactionOwner::Caller)
    }

    /// Returns whether `owner` had the open transaction.
    fn release_transaction(&mut self, owner: TransactionOwner) -> bool {
        self.transaction_owner.take_if(|current_owner| *current_owner == owner).is_some()
    }

    fn convert_error(&self, error: JavaError) -> DbError {
        match error {
            JavaError::Exception(exception) => self.convert_exception(*exception),
            JavaError::Stopped => DbError::Stopped,
            JavaError::Terminated(cause) => DbError::ConnectionLost(cause),
            other => DbError::Fatal(other.to_string()),
        }
    }

    fn convert_exception(&self, exception: JavaException) -> DbError {
        let message = exception.to_string();
        let is_sql_exception = !exception.sql_state.is_empty()
            || exception.vendor_code != 0
            || exception.class_name.starts_with("java.sql.");
        let error = ServerError { sql_state: exception.sql_state, code: exception.vendor_code, message };
        if !is_sql_exception {
            DbError::Fatal(error.message)
        } else if error.sql_state.starts_with("08") {
            DbError::ConnectionLost(error.message)
        } else if self.has_caller_transaction() && self.dialect.rolls_back_transaction(&error) {
            DbError::Fatal(format!("the server rolled back the transaction: {}", error.message))
        } else {
            self.dialect.classify_error(error)
        }
    }

    async fn set_auto_commit(&mut self, is_enabled: bool) -> JavaResult {
        if self.is_auto_commit != is_enabled && self.connection.product().supports_transactions {
            self.connection.set_auto_commit(is_enabled).await?;
            self.is_auto_commit = is_enabled;
        }
        Ok(())
    }

    /// Closes a result that the caller abandoned, and ends the transaction that a cursor needed.
    async fn close_result(&mut self, has_succeeded: bool) -> JavaResult {
        if let Some((cursor, _)) = self.open_result.take() {
            self.connection.close_cursor(cursor).await?;
        }
        match self.release_transaction(TransactionOwner::Cursor) {
            true if has_succeeded => self.connection.commit().await,
            true => self.connection.rollback().await,
            false => Ok(()),
        }
    }

    /// Prepares the connection for a request that opens no long result.
    async fn prepare_request(&mut self) -> JavaResult {
        self.close_result(true).await?;
        self.set_auto_commit(!self.has_caller_transaction()).await
    }

    /// Performs the next of `operations`, or reads on in the open result if `is_first` is false. None after the last.
    async fn advance(&mut self, operations: &mut VecDeque<Operation>, is_first: bool) -> JavaResult<Option<Events>> {
        if !is_first && let Some((cursor, columns)) = &mut self.open_result {
            if let Some(batch) = self.connection.fetch(cursor, &columns.layout, ROWS_PER_MESSAGE).await? {
                let rows = Arc::new(FetchedRows { batch, metadata: columns.metadata.clone() });
                return Ok(Some(Box::new((0..rows.batch.len()).map(move |row| Ok(rows.create_event(row))))));
            }
            self.close_result(true).await?;
            return Ok(Some(create_completion_events()));
        }
        self.close_result(true).await?;
        Ok(Some(match operations.pop_front() {
            None => return Ok(None),
            Some(Operation::Control(control)) => {
                self.execute_control(control).await?;
                create_completion_events()
            }
            Some(Operation::Execute(mut execution)) => {
                let (events, failure, remainder) = self.execute(&mut execution).await?;
                let error = failure.map(|exception| self.convert_exception(exception));
                match (&error, remainder) {
                    (Some(_), _) => operations.clear(),
                    (None, Some(remainder)) => operations.push_front(Operation::Execute(remainder)),
                    (None, None) => {}
                }
                Box::new(events.into_iter().map(Ok).chain(error.map(Err)))
            }
        }))
    }

    async fn execute_control(&mut self, control: Control) -> JavaResult {
        match control {
            Control::Begin => self.transaction_owner = Some(TransactionOwner::Caller),
            Control::Commit | Control::Rollback => {
                self.savepoints.clear();
                match control {
                    _ if self.is_auto_commit => {}
                    Control::Commit => self.connection.commit().await?,
                    _ => self.connection.rollback().await?,
                }
                self.release_transaction(TransactionOwner::Caller);
            }
            Control::CreateSavepoint(name) => {
                self.prepare_request().await?;
                self.savepoints.insert(name, self.connection.set_savepoint().await?);
            }
            // The drivers of Oracle and SQL Server reject it. The end of the transaction releases their savepoints.
            Control::ReleaseSavepoint(name) if let Some(savepoint) = self.savepoints.remove(&name) => {
                ignore_exception(self.connection.release_savepoint(savepoint).await)?;
            }
            Control::RollBackToSavepoint(name) if let Some(savepoint) = self.savepoints.remove(&name) => {
                self.connection.rollback_to_savepoint(savepoint).await?;
            }
            Control::ReleaseSavepoint(_) | Control::RollBackToSavepoint(_) => {}
        }
        Ok(())
    }

    /// Executes leading rows of parameters. Returns their events, the error of the next row, and the remaining rows.
    async fn execute(
        &mut self,
        execution: &mut Execution,
    ) -> JavaResult<(Vec<QueryEvent>, Option<JavaException>, Option<Execution>)> {
        let syntax = self.dialect.get_syntax();
        let can_prepare = execution.find_parameters().is_some() || !execution.sql.contains('?');
        let is_repeated_write = || {
            execution.parameters.len() > 1
                && starts_with_keyword(&execution.sql, syntax, &["INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"])
                && !has_keyword(&execution.sql, syntax, &["RETURNING", "OUTPUT"])
        };
        let generated_key = match &execution.kind {
            StatementKind::InsertWithKey(column) => {
                Some(column.as_deref().map_or(GeneratedKey::Default, GeneratedKey::Column))
            }
            _ => (can_prepare && is_repeated_write()).then_some(GeneratedKey::None),
        };
        if let Some(generated_key) = generated_key {
            self.prepare_request().await?;
            let result =
                self.connection.execute_each(&execution.sql, execution.get_parameters(), generated_key).await?;
            let get_integer = |column: usize, row| Cell::Decoded(result.results.column(column), row).to_integer();
            let events = (0..result.results.len()).map(|row| {
                let affected_row_count = get_integer(0, row).and_then(|count| count.try_into().ok()).unwrap_or(0);
                QueryEvent::StatementComplete(StatementComplete {
                    affected_row_count,
                    generated_key: get_integer(1, row),
                })
            });
            return Ok((events.collect(), result.failure, None));
        }
        if can_prepare
            && (1..=MAX_SMALL_RESULT_ROWS).contains(&execution.max_rows)
            && let Some(columns) = self.cached_columns.get(&execution.sql).cloned()
        {
            self.prepare_request().await?;
            let parameters = execution.get_parameters();
            let result =
                self.connection.query_each(&execution.sql, parameters, &columns.layout, execution.max_rows).await?;
            let rows = Arc::new(FetchedRows { batch: result.rows, metadata: columns.metadata.clone() });
            let mut row_events = (0..).map(|row| rows.create_event(row));
            let mut events = vec![QueryEvent::Columns(columns.metadata.clone())];
            for row_count in &result.row_counts {
                events.extend(row_events.by_ref().take(*row_count).chain([complete_statement(0)]));
            }
            return Ok((events, result.failure, execution.split_off(result.row_counts.len())));
        }
        let remainder = execution.split_off(1);
        self.track_sql_transaction(&execution.sql);
        let events = match &execution.kind {
            StatementKind::Call(placeholders) => self.call(execution, placeholders).await?,
            StatementKind::Query => vec![self.open_result(execution).await?],
            _ => {
                self.prepare_request().await?;
                vec![complete_statement(self.connection.execute(&execution.sql, execution.find_parameters()).await?)]
            }
        };
        Ok((events, None, remainder))
    }

    fn track_sql_transaction(&mut self, sql: &str) {
        let syntax = self.dialect.get_syntax();
        if starts_with_keyword(sql, syntax, &["BEGIN", "START"]) {
            self.transaction_owner.get_or_insert(TransactionOwner::Sql);
        } else if starts_with_keyword(sql, syntax, &["COMMIT", "END", "ROLLBACK", "ABORT"])
            // `ROLLBACK TO` and `AND CHAIN` leave a transaction open.
            && !has_keyword(sql, syntax, &["TO", "CHAIN"])
        {
            self.release_transaction(TransactionOwner::Sql);
        }
    }

    async fn open_result(&mut self, execution: &Execution) -> JavaResult<QueryEvent> {
        let Execution { sql, max_rows, .. } = execution;
        let syntax = self.dialect.get_syntax();
        let is_small = (1..=MAX_SMALL_RESULT_ROWS).contains(max_rows);
        let is_query = starts_with_keyword(sql, syntax, &["SELECT", "WITH", "VALUES", "TABLE"]);
        // In auto-commit mode, PostgreSQL's driver reads a whole result into memory. Committing the cursor's
        // transaction would also commit one that the file's SQL has begun, so the result is then buffered.
        let has_transaction = self.transaction_owner.is_some();
        let needs_transaction = syntax == Syntax::Postgres && is_query && !is_small && !has_transaction;
        self.set_auto_commit(!self.has_caller_transaction() && !needs_transaction).await?;
        if needs_transaction {
            self.transaction_owner = Some(TransactionOwner::Cursor);
        }
        // Connector/J streams only with this fetch size.
        let fetch_size = if self.connection.product().driver.starts_with("MySQL") { i32::MIN } else { FETCH_SIZE };
        let query = Query { sql, parameters: execution.find_parameters(), fetch_size, max_rows: *max_rows };
        let cursor = match self.connection.query(query).await? {
            QueryResult::Rows(cursor) => cursor,
            QueryResult::UpdateCount(row_count) => {
                return self.close_result(true).await.map(|()| complete_statement(row_count));
            }
        };
        let columns = Arc::new(ResultColumns::new(&cursor.columns, &self.generator));
        if is_small && is_query {
            if self.cached_columns.len() == MAX_CACHED_QUERIES {
                self.cached_columns.clear();
            }
            self.cached_columns.insert(sql.clone(), columns.clone());
        }
        let event = QueryEvent::Columns(columns.metadata.clone());
        self.open_result = Some((cursor, columns));
        Ok(event)
    }

    async fn call(&mut self, execution: &Execution, placeholders: &[CallPlaceholder]) -> JavaResult<Vec<QueryEvent>> {
        self.prepare_request().await?;
        let values = self.connection.call(&execution.sql, &execution.list_call_parameters(placeholders)).await?;
        let fields: Fields = values.iter().map(|value| Field::new("", value.kind())).collect();
        let batch = Batch::repeat(Arc::new(fields), &values, 1)
            .map_err(|_| JavaError::Protocol("an output value is too large"))?;
        Ok(vec![Arc::new(FetchedRows { batch, metadata: Arc::default() }).create_event(0), complete_statement(0)])
    }

    /// Some drivers learn the columns of a query only by executing it.
    async fn describe_columns(&mut self, execution: &Execution) -> JavaResult<Vec<ColumnMetadata>> {
        self.prepare_request().await?;
        let mut descriptions = match self.connection.describe(&execution.sql).await {
            Err(JavaError::Exception(exception)) if is_unsupported(&exception) => None,
            result => result?,
        };
        if descriptions.is_none() && is_read_only_query(&execution.sql, self.dialect.get_syntax()) {
            let query =
                Query { sql: &execution.sql, parameters: execution.find_parameters(), fetch_size: 0, max_rows: 1 };
            if let QueryResult::Rows(cursor) = self.connection.query(query).await? {
                descriptions = Some(cursor.columns.clone());
                self.connection.close_cursor(cursor).await?;
            }
        }
        Ok(ResultColumns::new(&descriptions.unwrap_or_default(), &self.generator).metadata.to_vec())
    }

    async fn read_table_list(&mut self) -> JavaResult<Vec<Vec<String>>> {
        const SYSTEM_SCHEMAS: [&str; 3] = ["INFORMATION_SCHEMA", "SYS", "PG_CATALOG"];
        self.prepare_request().await?;
        let default_schema = self.connection.product().default_schema.clone();
        let mut tables = Vec::new();
        for row in read_listing(&mut self.connection, Listing::Tables, ListingFilter::default(), 4).await? {
            let [_, schema, name, kind]: [String; 4] = row.try_into().unwrap_or_default();
            let is_system =
                kind.starts_with("SYSTEM") || SYSTEM_SCHEMAS.contains(&schema.to_ascii_uppercase().as_str());
            if !is_system && (kind.ends_with("TABLE") || kind.ends_with("VIEW")) {
                let is_default = u8::from(schema.is_empty() || schema == default_schema).to_string();
                tables.push(vec![schema, name, is_default]);
            }
        }
        tables.sort();
        Ok(tables)
    }

    async fn send_batches(&mut self, statements: &[Statement<'_>]) -> DbResult<Result<u64, BatchFailure>> {
        self.prepare_request().await.map_err(|error| self.convert_error(error))?;
        let mut affected_row_counts = Vec::with_capacity(statements.len());
        for group in statements.chunk_by(has_same_shape) {
            let execution = Execution::new(&Vec::from_iter(group), self.dialect.get_syntax())?;
            let failure = match self.connection.execute_batch(&execution.sql, execution.get_parameters()).await {
                Ok(result) => {
                    affected_row_counts.extend(result.statuses.iter().map(|status| match status {
                        RowStatus::Updated(row_count) => Some(*row_count),
                        RowStatus::Succeeded => Some(1),
                        RowStatus::Failed => None,
                    }));
                    result.failure.map(|exception| self.convert_exception(exception))
                }
                Err(error) => Some(self.convert_error(error)),
            };
            if let Some(error) = failure {
                return Ok(Err(BatchFailure { error, affected_row_counts }));
            }
        }
        Ok(Ok(affected_row_counts.into_iter().flatten().sum()))
    }
}

impl Session for JdbcSession {
    fn send<'s>(&'s mut self, commands: Vec<Command>, _: &ConnectionConfig) -> QueryEventStream<'s> {
        let operations = match plan_operations(&commands, self.dialect.get_syntax()) {
            Ok(operations) => operations,
            Err(error) => return stream::iter([Err(error)]).boxed(),
        };
        let advance = |(session, mut operations, is_first): (&'s mut Self, VecDeque<Operation>, bool)| async move {
            let events = match session.advance(&mut operations, is_first).await {
                Ok(events) => events?,
                Err(error) => {
                    operations.clear();
                    // If this fails too, so does the next request.
                    session.close_result(false).await.ok();
                    Box::new(std::iter::once(Err(session.convert_error(error))))
                }
            };
            Some((stream::iter(events), (session, operations, false)))
        };
        stream::unfold((self, operations, true), advance).flatten().boxed()
    }

    fn has_savepoints(&self) -> bool {
        self.connection.product().supports_transactions && self.connection.product().supports_savepoints
    }

    fn has_batches(&self) -> bool {
        self.connection.product().supports_batches
    }

    fn execute_batch<'a>(
        &'a mut self,
        statements: &'a [Statement],
    ) -> BoxFuture<'a, DbResult<Result<u64, BatchFailure>>> {
        self.send_batches(statements).boxed()
    }

    fn list_tables(&mut self) -> BoxFuture<'_, DbResult<Vec<Vec<String>>>> {
        async { self.read_table_list().await.map_err(|error| self.convert_error(error)) }.boxed()
    }

    fn list_objects<'a>(
        &'a mut self,
        kind: ObjectKind<'a>,
        schema: &'a str,
    ) -> BoxFuture<'a, DbResult<Vec<Vec<String>>>> {
        async move {
            self.prepare_request().await.map_err(|error| self.convert_error(error))?;
            read_objects(&mut self.connection, kind, schema).await.map_err(|error| self.convert_error(error))
        }
        .boxed()
    }

    fn describe<'a>(
        &'a mut self,
        query: &'a Statement,
        _: &'a ConnectionConfig,
    ) -> BoxFuture<'a, DbResult<Vec<ColumnMetadata>>> {
        async move {
            let execution = Execution::new(&[query], self.dialect.get_syntax())?;
            self.describe_columns(&execution).await.map_err(|error| self.convert_error(error))
        }
        .boxed()
    }

    /// A request cancels the one that precedes it.
    fn cancel(self: Box<Self>, _: &ConnectionConfig) -> BoxFuture<'_, ()> {
        self.close()
    }

    fn close(self: Box<Self>) -> BoxFuture<'static, ()> {
        self.connection.close().map(drop).boxed()
    }
}

fn complete_statement(affected_row_count: u64) -> QueryEvent {
    QueryEvent::StatementComplete(StatementComplete { affected_row_count, generated_key: None })
}

fn create_completion_events() -> Events {
    Box::new(std::iter::once(Ok(complete_statement(0))))
}

/// For optional features. A broken connection fails the next request.
fn ignore_exception(result: JavaResult) -> JavaResult {
    if matches!(result, Err(JavaError::Exception(_))) { Ok(()) } else { result }
}

fn is_unsupported(exception: &JavaException) -> bool {
    exception.sql_state.starts_with("0A")
        || exception.class_name.ends_with("SQLFeatureNotSupportedException")
        || exception.sql_state.is_empty() && exception.vendor_code == 0
}

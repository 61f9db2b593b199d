//! The traits that each database driver implements.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, TryStreamExt};
use samovar_core::batch::Column;
use samovar_shared::value::Value;
use socket2::TcpKeepalive;

use super::{ColumnMetadata, ConnectionConfig, ObjectKind, Statement, get_instant};
use crate::error::{ConnectError, DbError, DbResult};

/// Shorter than the idle timeout of common firewalls and NAT gateways.
pub const KEEPALIVE: TcpKeepalive = TcpKeepalive::new().with_time(Duration::from_secs(60));

pub trait Driver: Send + Sync {
    /// A JDBC driver binds parameters, translates escapes, applies its own options and session settings, and reports
    /// the columns of each result. A native driver inlines parameters, and the dialect does the rest.
    fn is_jdbc(&self) -> bool {
        false
    }

    /// In a preview, the session is read-only and in a transaction.
    fn connect<'a>(&'a self, config: &'a ConnectionConfig) -> BoxFuture<'a, Result<Box<dyn Session>, ConnectError>>;
}

pub enum Command<'a> {
    Statement(&'a Statement<'a>),
    /// SQL that a dialect built. It has neither parameters nor JDBC escapes.
    Generated(String),
    Control(Control),
}

/// A transaction-control command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Control {
    Begin,
    Commit,
    Rollback,
    CreateSavepoint(Savepoint),
    ReleaseSavepoint(Savepoint),
    RollBackToSavepoint(Savepoint),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Savepoint {
    /// Precedes one statement, where an error would abort the transaction.
    Statement,
    /// Precedes a chunk of bulk writes.
    Chunk,
}

pub type QueryEventStream<'a> = BoxStream<'a, DbResult<QueryEvent>>;

/// Appends the next chunk of a bulk load, and returns whether more data follows.
pub type FillChunk<'a> = dyn FnMut(&mut Vec<u8>) -> DbResult<bool> + Send + 'a;

pub trait Session: Send {
    /// Executes `commands` in order, up to the first that fails. Each ends with one
    /// [`QueryEvent::StatementComplete`], except that a command which is sent alone may have several results.
    fn send(&mut self, commands: Vec<Command>, config: &ConnectionConfig) -> QueryEventStream<'_>;

    /// Whether, outside a transaction, the failure of a command would undo those that were sent with it.
    fn has_implicit_transactions(&self) -> bool {
        false
    }

    /// Whether the server has savepoints, provided that its dialect has.
    fn has_savepoints(&self) -> bool {
        true
    }

    /// Whether [`Self::execute_batch`] is available.
    fn has_batches(&self) -> bool {
        false
    }

    /// Executes `statements`, which return no rows, in as few round trips as possible. Returns the number of affected
    /// rows, or what is known of each statement if one was rejected.
    fn execute_batch<'a>(
        &'a mut self,
        _statements: &'a [Statement],
    ) -> BoxFuture<'a, DbResult<Result<u64, BatchFailure>>> {
        async { Err(DbError::Fatal("this driver has no batches".to_owned())) }.boxed()
    }

    /// Returns the rows of [`Dialect::get_table_list_query`](super::Dialect::get_table_list_query), for a dialect that
    /// has no such query.
    fn list_tables(&mut self) -> BoxFuture<'_, DbResult<Vec<Vec<String>>>> {
        async { Err(DbError::Fatal("this driver cannot list tables".to_owned())) }.boxed()
    }

    /// Returns the schema and name of each object of `kind`, for a JDBC driver. An empty `schema` selects all schemas.
    fn list_objects<'a>(
        &'a mut self,
        _kind: ObjectKind<'a>,
        _schema: &'a str,
    ) -> BoxFuture<'a, DbResult<Vec<Vec<String>>>> {
        async { Err(DbError::Fatal("this driver cannot list objects".to_owned())) }.boxed()
    }

    /// Returns the columns of `query` without executing it. Empty if they are known only once it runs.
    fn describe<'a>(
        &'a mut self,
        query: &'a Statement,
        config: &'a ConnectionConfig,
    ) -> BoxFuture<'a, DbResult<Vec<ColumnMetadata>>>;

    /// Sends the data for a statement from [`Dialect::build_bulk_load`](super::Dialect::build_bulk_load).
    fn run_bulk_load<'a>(
        &'a mut self,
        _statement: &'a str,
        _fill_chunk: &'a mut FillChunk<'a>,
    ) -> BoxFuture<'a, DbResult> {
        async { Err(DbError::Fatal("this database has no bulk load".to_owned())) }.boxed()
    }

    /// The session's ID in the server's lock tables, if it is known.
    fn get_server_id(&self) -> Option<String> {
        None
    }

    /// Cancels the running statement and closes the session. A server does not detect a disconnected client until it
    /// next sends rows.
    fn cancel(self: Box<Self>, config: &ConnectionConfig) -> BoxFuture<'_, ()>;

    fn close(self: Box<Self>) -> BoxFuture<'static, ()>;
}

pub struct BatchFailure {
    pub error: DbError,
    /// By statement index: the number of affected rows, or None if the statement failed. Statements past the end have
    /// had no effect. A driver either stops at a failure or continues after it.
    pub affected_row_counts: Vec<Option<u64>>,
}

pub enum QueryEvent {
    /// The columns of the rows that follow. Only a JDBC driver reports them.
    Columns(Arc<[ColumnMetadata]>),
    Row(Box<dyn Row>),
    /// A statement has ended.
    StatementComplete(StatementComplete),
}

#[derive(Clone, Copy, Default)]
pub struct StatementComplete {
    pub affected_row_count: u64,
    pub generated_key: Option<i64>,
}

pub trait Row: Send {
    fn get_column_count(&self) -> usize;

    fn get_cell(&self, column_index: usize) -> Cell<'_>;

    /// The columns of a statement that could not be described before it ran.
    fn get_column_metadata(&self) -> Vec<ColumnMetadata> {
        Vec::new()
    }

    /// Returns each value as text, which is empty for null.
    fn to_texts(&self) -> Vec<String> {
        (0..self.get_column_count()).map(|column_index| self.get_cell(column_index).to_text()).collect()
    }
}

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Null,
    /// A value of any type, as the server prints it.
    Text(&'a [u8]),
    Integer(i64),
    Real(f64),
    Bytes(&'a [u8]),
    /// A row of a column that the driver has decoded.
    Decoded(&'a Column, usize),
}

impl Cell<'_> {
    /// Empty for null.
    pub fn to_text(self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Text(bytes) | Self::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            Self::Integer(number) => number.to_string(),
            Self::Real(number) => zmij::Buffer::new().format(number).to_owned(),
            Self::Decoded(column, row) => match column.get(row) {
                Value::String(text) => text.into_owned(),
                Value::Binary(bytes) => Cell::Bytes(&bytes).to_text(),
                Value::Integer(number) => number.to_string(),
                Value::Number(number) => Self::Real(number).to_text(),
                Value::BigNumber(number) => number.to_plain_string(),
                Value::Boolean(flag) => u8::from(flag).to_string(),
                value => get_instant(&value).map(|(millis, _)| millis.to_string()).unwrap_or_default(),
            },
        }
    }

    pub fn to_integer(self) -> Option<i64> {
        match self {
            Self::Text(digits) => str::from_utf8(digits).ok()?.parse().ok(),
            Self::Integer(number) => Some(number),
            Self::Decoded(column, row) => match column.get(row) {
                Value::Integer(number) => Some(number),
                _ => self.to_text().trim_end_matches(".0").parse().ok(),
            },
            _ => None,
        }
    }
}

/// Returns all rows of a small result as text.
pub async fn collect_text_rows(mut events: QueryEventStream<'_>) -> DbResult<Vec<Vec<String>>> {
    let mut rows = Vec::new();
    while let Some(event) = events.try_next().await? {
        if let QueryEvent::Row(row) = event {
            rows.push(row.to_texts());
        }
    }
    Ok(rows)
}

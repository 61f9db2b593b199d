//! SQLite's driver.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection, SqliteRow};
use sqlx::{
    AssertSqlSafe, Column, ConnectOptions, Connection, Executor, Row as _, SqlSafeStr, Statement as _, TypeInfo,
    ValueRef,
};

use super::Sqlite;
use crate::driver::{
    Cell, ColumnMetadata, Command, ConnectionConfig, Driver, QueryEventStream, Row, Session, SqlType, Statement,
    StatementComplete, inline_parameters, send_inlined,
};
use crate::error::{ConnectError, DbResult};
use crate::sqlx_adapter::{convert_connect_error, convert_error, convert_stream};

/// The number of SQLite VM instructions between two checks of `is_interrupted`.
const INSTRUCTIONS_PER_INTERRUPT_CHECK: i32 = 100_000;
const DEFAULT_BUSY_TIMEOUT_MILLIS: u64 = 10_000;
/// The driver bounds its queue by rows, and one row can take megabytes.
const BUFFERED_ROWS: usize = 32;

struct SqliteSession {
    connection: SqliteConnection,
    is_interrupted: Arc<AtomicBool>,
}

pub struct SqliteDriver;

impl Driver for SqliteDriver {
    fn connect<'a>(&'a self, config: &'a ConnectionConfig) -> BoxFuture<'a, Result<Box<dyn Session>, ConnectError>> {
        async { Ok(Box::new(open_session(config).await?) as Box<dyn Session>) }.boxed()
    }
}

#[expect(clippy::disallowed_methods, reason = "a driver applies the access mode itself")]
async fn open_session(config: &ConnectionConfig) -> Result<SqliteSession, ConnectError> {
    let jdbc_url = &config.jdbc_url;
    let busy_timeout_millis = jdbc_url
        .get_option("busy_timeout")
        .and_then(|millis| millis.parse().ok())
        .unwrap_or(DEFAULT_BUSY_TIMEOUT_MILLIS);
    let options = SqliteConnectOptions::new()
        .foreign_keys(["true", "on", "1"].iter().any(|value| jdbc_url.has_option_value("foreign_keys", value)))
        .busy_timeout(Duration::from_millis(busy_timeout_millis))
        .row_buffer_size(BUFFERED_ROWS)
        .read_only(!config.io.allows_writes())
        .create_if_missing(config.io.allows_writes())
        .disable_statement_logging()
        .statement_cache_capacity(0);
    let options = match jdbc_url.database.as_str() {
        "" | ":memory:" => options.filename(":memory:"),
        name => options.filename(config.io.resolve_path(name)?),
    };
    let mut connection = options.connect().await.map_err(convert_connect_error)?;
    let is_interrupted = Arc::<AtomicBool>::default();
    let interrupt_flag = is_interrupted.clone();
    connection
        .lock_handle()
        .await
        .map_err(convert_connect_error)?
        .set_progress_handler(INSTRUCTIONS_PER_INTERRUPT_CHECK, move || !interrupt_flag.load(Ordering::Relaxed));
    Ok(SqliteSession { connection, is_interrupted })
}

impl Row for SqliteRow {
    fn get_column_count(&self) -> usize {
        self.len()
    }

    fn get_cell(&self, column_index: usize) -> Cell<'_> {
        let Some(value) = self.try_get_raw(column_index).ok().filter(|value| !value.is_null()) else {
            return Cell::Null;
        };
        let cell = match value.type_info().name() {
            "INTEGER" => self.try_get_unchecked(column_index).map(Cell::Integer),
            "REAL" => self.try_get_unchecked(column_index).map(Cell::Real),
            "BLOB" => self.try_get_unchecked(column_index).map(Cell::Bytes),
            _ => self.try_get_unchecked(column_index).map(Cell::Text),
        };
        cell.unwrap_or(Cell::Null)
    }
}

impl Session for SqliteSession {
    fn send(&mut self, commands: Vec<Command>, config: &ConnectionConfig) -> QueryEventStream<'_> {
        send_inlined(commands, config, |texts| {
            let events = self.connection.fetch_many(sqlx::raw_sql(AssertSqlSafe(texts.join(";"))));
            convert_stream(events, &Sqlite, |result| StatementComplete {
                affected_row_count: result.rows_affected(),
                generated_key: Some(result.last_insert_rowid()),
            })
        })
    }

    fn describe<'a>(
        &'a mut self,
        query: &'a Statement,
        config: &'a ConnectionConfig,
    ) -> BoxFuture<'a, DbResult<Vec<ColumnMetadata>>> {
        async move {
            let sql = &*inline_parameters(query, config)?;
            let to_error = |error| convert_error(error, &Sqlite);
            let statement = self.connection.prepare(AssertSqlSafe(sql).into_sql_str()).await.map_err(to_error)?;
            let mut columns = Vec::new();
            for column in statement.columns() {
                let mut declared_type = None;
                if let Some(origin) = column.origin().table_column() {
                    let query =
                        sqlx::query_scalar::<_, String>("SELECT type FROM pragma_table_xinfo(?) WHERE name = ?");
                    declared_type = query
                        .bind(&*origin.table)
                        .bind(&*origin.name)
                        .fetch_optional(&mut self.connection)
                        .await
                        .map_err(to_error)?;
                }
                columns
                    .push(parse_declared_type(column.name(), &declared_type.unwrap_or_default().to_ascii_uppercase()));
            }
            Ok(columns)
        }
        .boxed()
    }

    fn cancel(self: Box<Self>, _: &ConnectionConfig) -> BoxFuture<'_, ()> {
        self.is_interrupted.store(true, Ordering::Relaxed);
        self.close()
    }

    fn close(self: Box<Self>) -> BoxFuture<'static, ()> {
        self.connection.close().map(drop).boxed()
    }
}

/// Follows SQLite's type affinity rules, plus the date and Boolean type names that its JDBC driver recognizes.
fn parse_declared_type(name: &str, declared_type: &str) -> ColumnMetadata {
    let contains_any = |parts: &[&str]| parts.iter().any(|part| declared_type.contains(part));
    let sizes: Vec<i32> = declared_type.split(['(', ',', ')']).filter_map(|size| size.trim().parse().ok()).collect();
    let (sql_type, length, scale) = match sizes[..] {
        _ if contains_any(&["BIGINT", "INT8"]) => (SqlType::Integer, 15, 0),
        _ if contains_any(&["INT"]) => (SqlType::Integer, 9, 0),
        _ if contains_any(&["CHAR", "CLOB", "TEXT"]) => (SqlType::Text, i32::MAX, -1),
        _ if contains_any(&["BLOB", "BINARY"]) => (SqlType::Binary, -1, -1),
        _ if contains_any(&["BOOL"]) => (SqlType::Boolean, -1, -1),
        _ if contains_any(&["TIMESTAMP"]) => (SqlType::Timestamp, 3, -1),
        _ if contains_any(&["DATETIME"]) => (SqlType::Date, 3, -1),
        _ if contains_any(&["DATE"]) => (SqlType::Date, -1, -1),
        [digits] | [digits, 0] if contains_any(&["NUMERIC", "DECIMAL"]) => (SqlType::Decimal, digits, 0),
        [digits, scale] if contains_any(&["NUMERIC", "DECIMAL"]) => (SqlType::Decimal, digits, scale),
        _ if contains_any(&["REAL", "FLOA", "DOUB", "NUMERIC", "DECIMAL"]) => (SqlType::Float, 0, -1),
        _ => (SqlType::Untyped, -1, -1),
    };
    ColumnMetadata::new(name, sql_type, length, scale)
}

//! The driver for MySQL and MariaDB.

use std::io::ErrorKind;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt};
use samovar_shared::connection::JdbcUrl;
use samovar_shared::sql::{Syntax, script};
use sqlx::mysql::{MySql, MySqlColumn, MySqlConnectOptions, MySqlConnection, MySqlRow, MySqlSslMode};
use sqlx::{
    AssertSqlSafe, Column, ConnectOptions, Connection, Decode, Executor, Row as _, SqlSafeStr, Statement as _, TypeInfo,
};

use super::large_values::{has_only_queries, prepend_column, reject_false_end_of_result, remove_first_column};
use crate::driver::literals::write_quoted;
use crate::driver::{
    Cell, ColumnMetadata, Command, ConnectionConfig, Driver, KEEPALIVE, QueryEventStream, Row, Session, SqlType,
    Statement, StatementComplete, inline_parameters, send_inlined,
};
use crate::error::{ConnectError, DbError, DbResult};
use crate::sqlx_adapter::{convert_connect_error, convert_error, convert_stream};

const BINARY_COLLATION: i64 = 63;
const BYTES_PER_CHARACTER: i64 = 4;
/// The length of `2024-02-29 23:59:59.`.
const WHOLE_SECONDS_LENGTH: i32 = 20;
const MAX_DECIMAL_DIGITS: i32 = 65;
const MAX_DECIMAL_SCALE: i32 = 38;
/// More than the display length of a FLOAT or DOUBLE that has no fixed scale.
const MIN_PROBE_DIGITS: i32 = 35;

struct MySqlSession {
    connection: MySqlConnection,
    id: String,
    /// The host name and port that the server reports.
    server: String,
    /// The query that was last described, and the text to send for it: see [`prepend_column`].
    rewritten_query: Option<(String, String)>,
    reads_tinyint_as_boolean: bool,
    reads_year_as_date: bool,
}

pub struct MySqlDriver;

impl Driver for MySqlDriver {
    fn connect<'a>(&'a self, config: &'a ConnectionConfig) -> BoxFuture<'a, Result<Box<dyn Session>, ConnectError>> {
        async { Ok(Box::new(open_session(config).await?) as Box<dyn Session>) }.boxed()
    }
}

#[expect(clippy::disallowed_methods, reason = "a driver applies the access mode itself")]
async fn connect_with_options(
    options: &MySqlConnectOptions,
    config: &ConnectionConfig,
) -> sqlx::Result<MySqlConnection> {
    let mut connection = options.connect().await?;
    samovar_core::platform::enable_keepalive(options.get_port(), &KEEPALIVE);
    if !config.io.allows_writes() {
        connection.execute(AssertSqlSafe(config.dialect.list_read_only_statements().join(";"))).await?;
    }
    Ok(connection)
}

fn convert_mysql_error(error: sqlx::Error) -> DbError {
    convert_error(error, &super::MySql)
}

/// In the default mode, falls back to plain text if the handshake fails. MySQL 5.7 generates X.509 version 1
/// certificates, and its older builds offer only TLS 1.1.
async fn connect_with_fallback(
    config: &ConnectionConfig,
    options: MySqlConnectOptions,
) -> Result<MySqlConnection, ConnectError> {
    let tls_error = match connect_with_options(&options, config).await.map_err(convert_connect_error) {
        Err(error) if matches!(options.get_ssl_mode(), MySqlSslMode::Preferred) && is_handshake_failure(&error) => {
            error
        }
        result => return result,
    };
    match connect_with_options(&options.ssl_mode(MySqlSslMode::Disabled), config).await {
        Ok(connection) => {
            config.report_tls_fallback(&tls_error);
            Ok(connection)
        }
        Err(sqlx::Error::Io(_)) => Err(tls_error),
        Err(error) => Err(convert_connect_error(error)),
    }
}

fn is_handshake_failure(error: &ConnectError) -> bool {
    match error {
        ConnectError::Io(cause) => matches!(cause.kind(), ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset),
        error => matches!(error, ConnectError::Tls(_)),
    }
}

async fn open_session(config: &ConnectionConfig) -> Result<MySqlSession, ConnectError> {
    let jdbc_url = &config.jdbc_url;
    let mut options = MySqlConnectOptions::new()
        .host(&jdbc_url.host)
        .port(jdbc_url.port)
        .username(&jdbc_url.user)
        .ssl_mode(resolve_ssl_mode(jdbc_url).map_err(convert_connect_error)?)
        .found_rows(!jdbc_url.has_option_value("useAffectedRows", "true"))
        .statement_cache_capacity(0)
        .disable_statement_logging()
        // sqlx would change what users' SQL means.
        .pipes_as_concat(false)
        .no_engine_substitution(false)
        .timezone(None);
    if !jdbc_url.password.is_empty() {
        options = options.password(&jdbc_url.password);
    }
    if !jdbc_url.database.is_empty() {
        options = options.database(&jdbc_url.database);
    }
    if let Some(certificate) = jdbc_url.get_option("serverSslCert").and_then(|name| config.io.resolve_path(name).ok()) {
        options = options.ssl_ca(certificate);
    }
    let mut connection = connect_with_fallback(config, options).await?;
    // Both JDBC drivers enable strict mode. The write timeout allows for a step that consumes rows slowly.
    let strict_mode =
        if jdbc_url.has_option_value("jdbcCompliantTruncation", "false") { "NULL" } else { "'STRICT_TRANS_TABLES'" };
    let setup_sql = format!(
        "SET autocommit = 1, net_write_timeout = 31536000, sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), {strict_mode}); \
         SELECT CONNECTION_ID(), CONCAT(@@hostname, ':', @@port)"
    );
    let row = connection.fetch_one(AssertSqlSafe(setup_sql)).await.map_err(convert_connect_error)?;
    let [id, server] = [0, 1].map(|column_index| row.get_cell(column_index).to_text());
    let reads_tinyint_as_boolean = !jdbc_url.has_option_value("tinyInt1isBit", "false");
    let reads_year_as_date = !jdbc_url.has_option_value("yearIsDateType", "false");
    Ok(MySqlSession { connection, id, server, rewritten_query: None, reads_tinyint_as_boolean, reads_year_as_date })
}

fn resolve_ssl_mode(jdbc_url: &JdbcUrl) -> sqlx::Result<MySqlSslMode> {
    let is_on = |option| jdbc_url.has_option_value(option, "true");
    let verifies_by_default = jdbc_url.driver == "mariadb" && is_on("useSSL");
    Ok(match jdbc_url.get_option("sslMode").map(str::to_ascii_lowercase).as_deref() {
        // MariaDB's driver uses different mode names.
        Some("disable") => MySqlSslMode::Disabled,
        Some("trust") => MySqlSslMode::Required,
        Some("verify-ca") => MySqlSslMode::VerifyCa,
        Some("verify-full") => MySqlSslMode::VerifyIdentity,
        Some(mode) => mode.parse()?,
        None if jdbc_url.has_option_value("useSSL", "false") => MySqlSslMode::Disabled,
        None if verifies_by_default && is_on("trustServerCertificate") => MySqlSslMode::Required,
        None if verifies_by_default && is_on("disableSslHostnameVerification") => MySqlSslMode::VerifyCa,
        None if verifies_by_default => MySqlSslMode::VerifyIdentity,
        None if is_on("verifyServerCertificate") || jdbc_url.get_option("serverSslCert").is_some() => {
            MySqlSslMode::VerifyCa
        }
        None if is_on("useSSL") || is_on("requireSSL") => MySqlSslMode::Required,
        None => MySqlSslMode::Preferred,
    })
}

impl Row for MySqlRow {
    fn get_column_count(&self) -> usize {
        self.len()
    }

    #[inline]
    fn get_cell(&self, column_index: usize) -> Cell<'_> {
        let bytes = self.try_get_raw(column_index).ok().and_then(|value| <&[u8] as Decode<MySql>>::decode(value).ok());
        bytes.map_or(Cell::Null, Cell::Text)
    }

    fn get_column_metadata(&self) -> Vec<ColumnMetadata> {
        self.columns()
            .iter()
            .enumerate()
            .map(|(index, column)| {
                let metadata = read_column_metadata(column);
                let scale = infer_scale(&metadata, &self.get_cell(index).to_text());
                apply_scale(metadata, scale)
            })
            .collect()
    }
}

impl Session for MySqlSession {
    fn send(&mut self, commands: Vec<Command>, config: &ConnectionConfig) -> QueryEventStream<'_> {
        send_inlined(commands, config, |texts| self.send_text(texts.join(";")))
    }

    fn describe<'a>(
        &'a mut self,
        query: &'a Statement,
        config: &'a ConnectionConfig,
    ) -> BoxFuture<'a, DbResult<Vec<ColumnMetadata>>> {
        async move {
            let sql = &*inline_parameters(query, config)?;
            // Not all such statements can be prepared. Their columns are read from the first row.
            if !script::starts_with_keyword(sql, Syntax::MySql, &["SELECT", "WITH"]) {
                return Ok(Vec::new());
            }
            let statement =
                self.connection.prepare(AssertSqlSafe(sql).into_sql_str()).await.map_err(convert_mysql_error)?;
            let columns: Vec<_> = statement.columns().iter().map(read_column_metadata).collect();
            let rewritten_sql = columns.first().and_then(|column| prepend_column(sql, column));
            self.rewritten_query = rewritten_sql.map(|text| (sql.to_owned(), text));
            let scales = self.probe_scales(sql, &columns).await?;
            let columns = columns.into_iter().enumerate().map(|(index, metadata)| match metadata.sql_type {
                SqlType::TinyIntBoolean if !self.reads_tinyint_as_boolean => {
                    ColumnMetadata::new(&metadata.name, SqlType::Integer, 2, 0)
                }
                SqlType::Year if !self.reads_year_as_date => {
                    ColumnMetadata::new(&metadata.name, SqlType::Integer, 4, 0)
                }
                _ => apply_scale(metadata, scales.get(index).copied()),
            });
            Ok(columns.collect())
        }
        .boxed()
    }

    fn get_server_id(&self) -> Option<String> {
        Some(self.id.clone())
    }

    fn cancel(self: Box<Self>, config: &ConnectionConfig) -> BoxFuture<'_, ()> {
        let Self { id, server, .. } = *self;
        async move {
            let Ok(mut kill_session) = open_session(config).await else { return };
            // Behind a load balancer, the same ID may be another client's on another server.
            if kill_session.server == server {
                // It fails if the statement has ended meanwhile.
                kill_session.connection.execute(AssertSqlSafe(format!("KILL {id}"))).await.ok();
            }
            kill_session.connection.close().await.ok();
        }
        .boxed()
    }

    fn close(self: Box<Self>) -> BoxFuture<'static, ()> {
        self.connection.close().map(drop).boxed()
    }
}

impl MySqlSession {
    fn send_text(&mut self, sql: String) -> QueryEventStream<'_> {
        let has_only_queries = has_only_queries(&sql);
        let rewritten_sql =
            self.rewritten_query.as_ref().filter(|(query, _)| *query == sql).map(|(_, text)| text.clone());
        let is_rewritten = rewritten_sql.is_some();
        let sql = rewritten_sql.unwrap_or(sql);
        let events =
            convert_stream(self.connection.fetch_many(AssertSqlSafe(sql)), &super::MySql, |result| StatementComplete {
                affected_row_count: result.rows_affected(),
                generated_key: result.last_insert_id().try_into().ok().filter(|key| *key > 0),
            });
        if is_rewritten {
            events.map(remove_first_column).boxed()
        } else if has_only_queries {
            events.map(reject_false_end_of_result).boxed()
        } else {
            events
        }
    }

    /// Returns the scale of each column, which sqlx does not expose, or nothing for a query that cannot be a subquery.
    ///
    /// The scale follows from the display length of the column once its integer part is widened to a known length. The
    /// probe is only prepared: the optimizer evaluates constant subqueries even under `LIMIT 0`.
    async fn probe_scales(&mut self, sql: &str, columns: &[ColumnMetadata]) -> DbResult<Vec<i32>> {
        let has_fraction = |metadata: &ColumnMetadata| matches!(metadata.sql_type, SqlType::Decimal | SqlType::Float);
        if !columns.iter().any(has_fraction) {
            return Ok(Vec::new());
        }
        let is_duplicate_name = |(index, metadata): (usize, &ColumnMetadata)| {
            columns[..index].iter().any(|other| other.name.eq_ignore_ascii_case(&metadata.name))
        };
        let needs_aliases = columns.iter().enumerate().any(is_duplicate_name)
            || columns.iter().any(|metadata| metadata.name.len() > 64);
        let build_quoted_name = |(index, metadata): (usize, &ColumnMetadata)| {
            let mut quoted = String::new();
            write_quoted(&if needs_aliases { format!("c{index}") } else { metadata.name.clone() }, '`', &mut quoted);
            quoted
        };
        let names: Vec<_> = columns.iter().enumerate().map(build_quoted_name).collect();
        let get_integer_digits = |metadata: &ColumnMetadata| match metadata.sql_type {
            SqlType::Float => metadata.length.clamp(MIN_PROBE_DIGITS, MAX_DECIMAL_DIGITS),
            _ => 1,
        };
        let build_expressions = |(metadata, name): (&ColumnMetadata, &String)| {
            let operand = if has_fraction(metadata) { name } else { "0" };
            let widened = format!("COALESCE({operand}, CAST(0 AS DECIMAL({}, 0)))", get_integer_digits(metadata));
            format!("{widened}, TRUNCATE({widened}, 0)")
        };
        let expressions = columns.iter().zip(&names).map(build_expressions).collect::<Vec<_>>().join(", ");
        // Renaming columns requires a WITH clause, or a UNION on MySQL 5, which lacks WITH.
        let probes = if needs_aliases {
            let aliases: Vec<_> = names.iter().map(|name| format!("NULL {name}")).collect();
            vec![
                format!(
                    "WITH samovar_query({}) AS ({sql}\n) SELECT {expressions} FROM samovar_query",
                    names.join(", ")
                ),
                format!("SELECT {expressions} FROM (SELECT {} UNION ALL ({sql}\n)) samovar_query", aliases.join(", ")),
            ]
        } else {
            vec![format!("SELECT {expressions} FROM ({sql}\n) samovar_query")]
        };
        let mut lengths: Vec<i32> = Vec::new();
        for probe in probes {
            match self.connection.prepare(AssertSqlSafe(probe).into_sql_str()).await {
                Ok(statement) => {
                    lengths = statement.columns().iter().map(|column| read_column_metadata(column).length).collect();
                    break;
                }
                Err(error) => drop(convert_mysql_error(error).into_statement_message()?),
            }
        }
        let compute_scale = |(metadata, [widened, truncated]): (&ColumnMetadata, &[i32; 2])| {
            let integer_digits =
                if metadata.sql_type == SqlType::Float { get_integer_digits(metadata) } else { *truncated };
            (widened - integer_digits - 1).clamp(0, MAX_DECIMAL_SCALE)
        };
        Ok(columns.iter().zip(lengths.as_chunks().0).map(compute_scale).collect())
    }
}

/// Infers a column's scale from one `value`. A DECIMAL is printed with all its decimals.
fn infer_scale(metadata: &ColumnMetadata, value: &str) -> Option<i32> {
    let is_fixed = metadata.sql_type == SqlType::Decimal || value.bytes().all(|byte| matches!(byte, b'0' | b'.'));
    (is_fixed && !value.is_empty()).then(|| value.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32))
}

/// Completes a fractional column's size. `scale` is None if it is unknown.
fn apply_scale(metadata: ColumnMetadata, scale: Option<i32>) -> ColumnMetadata {
    let (length, scale) = match (metadata.sql_type, scale) {
        (SqlType::Decimal, Some(scale)) => (metadata.length - i32::from(scale > 0), scale),
        (SqlType::Float, Some(scale @ 1..)) => (metadata.length, scale),
        (SqlType::Decimal | SqlType::Float, _) => (-1, -1),
        _ => return metadata,
    };
    ColumnMetadata { length, scale, ..metadata }
}

/// The sizes are those that Kettle takes from the JDBC driver.
fn read_column_metadata(column: &MySqlColumn) -> ColumnMetadata {
    // sqlx exposes a column's size, sign and collation only in its Debug output.
    let details = format!("{:?}", column.type_info());
    let parse_detail =
        |label: &str| details.split_once(label).and_then(|(_, rest)| rest.split(')').next()?.parse::<i64>().ok());
    let size = parse_detail("max_size: Some(").unwrap_or(0);
    let saturate_to_i32 = |size: i64| size.try_into().unwrap_or(i32::MAX);
    let (sql_type, length, scale) = match column.type_info().name() {
        "BOOLEAN" => (SqlType::TinyIntBoolean, -1, -1),
        "TINYINT" | "TINYINT UNSIGNED" => (SqlType::Integer, 2, 0),
        "SMALLINT" | "SMALLINT UNSIGNED" => (SqlType::Integer, 4, 0),
        "MEDIUMINT" | "MEDIUMINT UNSIGNED" | "INT" | "INT UNSIGNED" => (SqlType::Integer, 9, 0),
        "BIGINT" => (SqlType::Integer, 15, 0),
        "BIGINT UNSIGNED" => (SqlType::UnsignedBigInteger, 16, 0),
        "DECIMAL" => (SqlType::Decimal, saturate_to_i32(size) - i32::from(!details.contains("UNSIGNED")), -1),
        "FLOAT" | "DOUBLE" => (SqlType::Float, saturate_to_i32(size), -1),
        "BIT" if size == 1 => (SqlType::Bit, -1, -1),
        "DATE" => (SqlType::Date, -1, -1),
        "TIME" => (SqlType::Time, -1, -1),
        "YEAR" => (SqlType::Year, -1, -1),
        // MySQL counts these lengths in bytes of the connection's encoding.
        "DATETIME" | "TIMESTAMP" => {
            let character_count = saturate_to_i32(if size > 26 { size / BYTES_PER_CHARACTER } else { size });
            (SqlType::Timestamp, (character_count - WHOLE_SECONDS_LENGTH).max(0), -1)
        }
        "JSON" | "NULL" => (SqlType::Other, -1, -1),
        _ if details.contains("ENUM") || details.contains("SET") => (SqlType::Other, -1, -1),
        name if name == "BIT" || parse_detail("collation: Collation(") == Some(BINARY_COLLATION) => {
            (SqlType::Binary, -1, -1)
        }
        _ => (SqlType::Text, saturate_to_i32(size / BYTES_PER_CHARACTER), -1),
    };
    ColumnMetadata::new(column.name(), sql_type, length, scale)
}

//! PostgreSQL's driver.

use std::collections::HashMap;
use std::future::poll_fn;
use std::io;
use std::ops::Range;
use std::task::{Context, Poll, ready};

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use postgres_protocol::IsNull;
use postgres_protocol::message::backend::{DataRowBody, Field, Message};
use postgres_protocol::message::frontend;
use samovar_shared::dialect::DialectId;
use samovar_shared::value::Zone;

use super::classify_error;
use super::startup::{CancelKey, cancel_statement, get_user_name, start_session};
use super::transport::{Transport, parse_error};
use crate::driver::literals::write_quoted;
use crate::driver::{
    Cell, ColumnMetadata, Command, ConnectionConfig, Driver, FillChunk, QueryEvent, QueryEventStream, Row, Session,
    SqlType, Statement, StatementComplete, collect_text_rows, inline_parameters, send_inlined,
};
use crate::error::{ConnectError, DbError, DbResult};

const NUMERIC_OID: u32 = 1700;
/// What PostgreSQL adds to a size when it stores it as a type modifier.
const HEADER_BYTES: i32 = 4;

struct PgSession {
    transport: Transport,
    cancel_key: CancelKey,
    /// A pooler such as PgBouncer may give each transaction another backend.
    is_pooled: bool,
    /// Sends Flush after each statement of a pipeline, so that `socketTimeout` applies to each response.
    flushes_each_statement: bool,
    /// The number of requests whose ReadyForQuery has not arrived.
    pending_request_count: usize,
    /// By type OID.
    type_names: HashMap<u32, String>,
}

pub struct PostgresDriver;

impl Driver for PostgresDriver {
    fn connect<'a>(&'a self, config: &'a ConnectionConfig) -> BoxFuture<'a, Result<Box<dyn Session>, ConnectError>> {
        async { Ok(Box::new(open_session(config).await?) as Box<dyn Session>) }.boxed()
    }
}

async fn open_session(config: &ConnectionConfig) -> Result<PgSession, ConnectError> {
    let jdbc_url = &config.jdbc_url;
    let user = get_user_name(config);
    let zone = config.format_settings.zone();
    let fixed_zone = format_fixed_zone(zone, config.format_settings.start_time());
    let server_options = jdbc_url.get_decoded_option("options");
    let mut parameters = vec![
        ("user", user.as_str()),
        ("database", if jdbc_url.database.is_empty() { &user } else { &jdbc_url.database }),
        ("application_name", jdbc_url.get_option("ApplicationName").unwrap_or("Samovar")),
        ("client_encoding", "UTF8"),
        ("DateStyle", "ISO, MDY"),
        ("TimeZone", &fixed_zone),
    ];
    parameters.extend(server_options.as_deref().map(|options| ("options", options)));
    parameters.extend(jdbc_url.get_option("currentSchema").map(|schema| ("search_path", schema)));
    let (transport, cancel_key) = start_session(config, &parameters).await?;
    let mut session = PgSession {
        transport,
        cancel_key,
        is_pooled: false,
        flushes_each_statement: config.socket_timeout.is_some(),
        pending_request_count: 0,
        type_names: HashMap::new(),
    };
    if !zone.id().is_empty() && !zone.id().starts_with("GMT") {
        let mut sql = "SET TIME ZONE ".to_owned();
        write_quoted(zone.id(), '\'', &mut sql);
        // A zone that the server does not know keeps the fixed offset.
        session.query_text_rows(&sql).await.map(drop).or_else(|error| error.into_statement_message().map(drop))?;
    }
    let is_redshift = jdbc_url.server_type.dialect == DialectId::Redshift;
    let settings =
        if is_redshift { "SET extra_float_digits = 2" } else { "SET bytea_output = 'hex'; SET extra_float_digits = 3" };
    let backend_id = session.query_text_rows(&format!("{settings}; SELECT pg_backend_pid()")).await?.concat().concat();
    if !config.io.allows_writes() {
        session.query_text_rows(&config.dialect.list_read_only_statements().join(";")).await?;
    }
    session.is_pooled = backend_id != cancel_key.process_id.to_string();
    Ok(session)
}

/// The offset of `zone` at `instant` as a POSIX zone, which counts hours westwards. Java uses that offset for a zone
/// with no IANA name.
fn format_fixed_zone(zone: &Zone, instant: i64) -> String {
    match zone.get_offset_at(instant) / 60_000 {
        0 => "GMT".to_owned(),
        minutes => {
            format!("GMT{}{:02}:{:02}", if minutes > 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
        }
    }
}

struct PgRow {
    body: DataRowBody,
    /// For each column, its bytes in `body`, or None for null.
    ranges: Vec<Option<Range<usize>>>,
}

impl Row for PgRow {
    fn get_column_count(&self) -> usize {
        self.ranges.len()
    }

    #[inline]
    fn get_cell(&self, column_index: usize) -> Cell<'_> {
        let range = self.ranges.get(column_index).cloned().flatten();
        range.map_or(Cell::Null, |range| Cell::Text(&self.body.buffer()[range]))
    }
}

impl PgSession {
    /// Queues the messages that `encode` writes, to which the server must respond with one ReadyForQuery.
    fn queue_request(&mut self, encode: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> DbResult {
        let length = self.transport.output.len();
        encode(&mut self.transport.output).map_err(|error| {
            self.transport.output.truncate(length);
            DbError::Statement(format!("cannot send the SQL: {error}"))
        })?;
        self.pending_request_count += 1;
        Ok(())
    }

    /// Returns the next message of the latest request, or None after its last. Messages of earlier requests are skipped.
    fn poll_response(&mut self, context: &mut Context<'_>) -> Poll<DbResult<Option<Message>>> {
        while self.pending_request_count > 0 {
            match ready!(self.transport.poll_receive(context))? {
                Message::ReadyForQuery(_) => self.pending_request_count -= 1,
                _ if self.pending_request_count > 1 => {}
                Message::ErrorResponse(body) => return Poll::Ready(Err(classify_error(parse_error(&body)))),
                message => return Poll::Ready(Ok(Some(message))),
            }
        }
        Poll::Ready(Ok(None))
    }

    async fn receive_response(&mut self) -> DbResult<Option<Message>> {
        poll_fn(|context| self.poll_response(context)).await
    }

    fn poll_event(&mut self, context: &mut Context<'_>) -> Poll<DbResult<Option<QueryEvent>>> {
        loop {
            let event = match ready!(self.poll_response(context))? {
                Some(Message::DataRow(body)) => {
                    let ranges = body.ranges().collect()?;
                    Some(QueryEvent::Row(Box::new(PgRow { body, ranges })))
                }
                Some(Message::CommandComplete(body)) => {
                    let row_count = body.tag()?.rsplit(' ').next().and_then(|count| count.parse().ok());
                    Some(QueryEvent::StatementComplete(StatementComplete {
                        affected_row_count: row_count.unwrap_or(0),
                        generated_key: None,
                    }))
                }
                Some(Message::CopyInResponse(_)) => {
                    frontend::copy_fail("a script cannot supply the data", &mut self.transport.output)?;
                    continue;
                }
                Some(_) => continue,
                None => None,
            };
            return Poll::Ready(Ok(event));
        }
    }

    fn stream_events(&mut self, encode: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> QueryEventStream<'_> {
        match self.queue_request(encode) {
            Ok(()) => stream::poll_fn(move |context| self.poll_event(context).map(Result::transpose)).boxed(),
            Err(error) => stream::iter([Err(error)]).boxed(),
        }
    }

    /// Uses the extended protocol. All statements of one Query message would share one `now()`.
    fn send_pipeline(&mut self, statements: &[String]) -> QueryEventStream<'_> {
        let flushes_each_statement = self.flushes_each_statement;
        self.stream_events(|output| {
            for sql in statements {
                frontend::parse("", sql, [], output)?;
                frontend::bind("", "", [], [(); 0], |(), _| Ok(IsNull::Yes), [], output)
                    .map_err(|_| io::Error::other("cannot encode Bind"))?;
                frontend::execute("", 0, output)?;
                if flushes_each_statement {
                    frontend::flush(output);
                }
            }
            frontend::sync(output);
            Ok(())
        })
    }

    fn send_simple_query(&mut self, sql: &str) -> QueryEventStream<'_> {
        self.stream_events(|output| frontend::query(sql, output))
    }

    async fn query_text_rows(&mut self, sql: &str) -> DbResult<Vec<Vec<String>>> {
        collect_text_rows(self.send_simple_query(sql)).await
    }

    async fn fetch_type_names(&mut self, type_ids: &[u32]) -> DbResult {
        let missing_ids = type_ids.iter().filter(|id| !self.type_names.contains_key(id));
        let id_list = missing_ids.map(u32::to_string).collect::<Vec<_>>().join(",");
        if !id_list.is_empty() {
            let sql = format!("SELECT oid, format_type(oid, -1) FROM pg_type WHERE oid IN ({id_list})");
            let rows = self.query_text_rows(&sql).await?;
            self.type_names.extend(rows.into_iter().filter_map(|mut row| Some((row[0].parse().ok()?, row.pop()?))));
        }
        Ok(())
    }
}

impl Session for PgSession {
    fn send(&mut self, commands: Vec<Command>, config: &ConnectionConfig) -> QueryEventStream<'_> {
        let is_pipeline = commands.iter().filter(|command| matches!(command, Command::Statement(_))).count() > 1;
        send_inlined(commands, config, |texts| match is_pipeline {
            true => self.send_pipeline(&texts),
            false => self.send_simple_query(&texts.join(";")),
        })
    }

    fn has_implicit_transactions(&self) -> bool {
        true
    }

    fn describe<'a>(
        &'a mut self,
        query: &'a Statement,
        config: &'a ConnectionConfig,
    ) -> BoxFuture<'a, DbResult<Vec<ColumnMetadata>>> {
        async move {
            let sql = &*inline_parameters(query, config)?;
            self.queue_request(|output| {
                frontend::parse("", sql, [], output)?;
                frontend::describe(b'S', "", output)?;
                frontend::sync(output);
                Ok(())
            })?;
            let mut columns = Vec::new();
            let mut type_ids = Vec::new();
            while let Some(message) = self.receive_response().await? {
                if let Message::RowDescription(body) = message {
                    (columns, type_ids) =
                        body.fields().map(|column| Ok((read_column_metadata(&column), column.type_oid()))).unzip()?;
                }
            }
            self.fetch_type_names(&type_ids).await?;
            for (metadata, type_id) in columns.iter_mut().zip(type_ids) {
                metadata.type_name = self.type_names.get(&type_id).cloned().unwrap_or_default();
            }
            Ok(columns)
        }
        .boxed()
    }

    fn run_bulk_load<'a>(
        &'a mut self,
        statement: &'a str,
        fill_chunk: &'a mut FillChunk<'a>,
    ) -> BoxFuture<'a, DbResult> {
        async move {
            self.queue_request(|output| frontend::query(statement, output))?;
            if !matches!(self.receive_response().await?, Some(Message::CopyInResponse(_))) {
                return Err(DbError::Fatal("the server did not start COPY".to_owned()));
            }
            let mut chunk = Vec::new();
            let mut has_more = true;
            while has_more {
                chunk.clear();
                has_more = fill_chunk(&mut chunk).inspect_err(|_| {
                    // It is sent ahead of the next request.
                    frontend::copy_fail("a value cannot be sent", &mut self.transport.output).ok();
                })?;
                frontend::CopyData::new(chunk.as_slice())?.write(&mut self.transport.output);
                self.transport.flush().await?;
            }
            frontend::copy_done(&mut self.transport.output);
            while self.receive_response().await?.is_some() {}
            Ok(())
        }
        .boxed()
    }

    fn get_server_id(&self) -> Option<String> {
        (!self.is_pooled).then(|| self.cancel_key.process_id.to_string())
    }

    /// The connection stays open meanwhile, since a pooler forgets the key of a client that has disconnected.
    fn cancel(self: Box<Self>, config: &ConnectionConfig) -> BoxFuture<'_, ()> {
        async move {
            cancel_statement(self.cancel_key, config).await.ok();
            drop(self);
        }
        .boxed()
    }

    fn close(mut self: Box<Self>) -> BoxFuture<'static, ()> {
        frontend::terminate(&mut self.transport.output);
        async move { drop(self.transport.flush().await) }.boxed()
    }
}

/// The sizes are those that Kettle takes from the JDBC driver. The numbers are those of `pg_type.dat`.
fn read_column_metadata(column: &Field) -> ColumnMetadata {
    let modifier = column.type_modifier();
    let size = modifier - HEADER_BYTES;
    let (sql_type, length, scale) = match column.type_oid() {
        21 => (SqlType::Integer, 4, 0),
        23 => (SqlType::Integer, 9, 0),
        20 | 26 => (SqlType::Integer, 15, 0),
        // A negative scale appears as a large positive one.
        NUMERIC_OID if size >= 0 && size & 0xffff <= 1000 => (SqlType::Decimal, size >> 16, size & 0xffff),
        NUMERIC_OID => (SqlType::Decimal, -1, -1),
        700 => (SqlType::Float, 8, 8),
        701 => (SqlType::Float, -1, -1),
        790 => (SqlType::Money, -1, -1),
        16 => (SqlType::Boolean, -1, -1),
        1560 if modifier == 1 => (SqlType::Bit, -1, -1),
        25 | 1042 | 1043 => (SqlType::Text, if size > 0 { size } else { i32::MAX }, -1),
        2950 => (SqlType::Uuid, -1, -1),
        869 => (SqlType::InternetAddress, -1, -1),
        1082 => (SqlType::Date, -1, -1),
        1083 | 1266 => (SqlType::Time, -1, -1),
        1114 | 1184 => (SqlType::Timestamp, if modifier < 0 { 6 } else { modifier }, -1),
        17 => (SqlType::HexBinary, -1, -1),
        _ => (SqlType::Other, -1, -1),
    };
    ColumnMetadata::new(column.name(), sql_type, length, scale)
}

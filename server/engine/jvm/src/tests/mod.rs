//! Tests against a real JVM, with Debian's H2 and HSQLDB.

mod installation;
mod jdbc;
mod process;

use std::ffi::OsString;
use std::sync::Arc;

use samovar_core::batch::{Batch, BatchBuilder};
use samovar_core::log::Logger;
use samovar_shared::api::run::LogLevel;
use samovar_shared::value::{Field, Fields, Value, ValueType};
use samovar_shared::variables::Variables;

use crate::jdbc::{Connection, Cursor, Query, QueryResult, RowLayout};
use crate::{JavaInstallation, JavaResult, Jvm, JvmConfig};

const CLASS_PATH: &str = "/usr/share/java/h2.jar:/usr/share/java/hsqldb.jar";

fn create_installation(overrides: &[(&str, &str)]) -> JavaInstallation {
    JavaInstallation::from_environment(&|name| {
        let mut variables = overrides.iter().chain(&[("SAMOVAR_CLASSPATH", CLASS_PATH)]);
        let value = variables.find(|(variable_name, _)| *variable_name == name).map(|(_, value)| OsString::from(value));
        value.or_else(|| std::env::var_os(name))
    })
}

struct Fixture {
    jvm: Jvm,
    logger: Logger,
}

impl Fixture {
    fn new() -> Self {
        Self::with_settings("", Variables::new())
    }

    fn with_settings(java_options: &str, variables: Variables) -> Self {
        let logger = Logger::new(LogLevel::Detailed, None);
        let installation = create_installation(&[("SAMOVAR_JAVA_OPTIONS", java_options)]);
        let config = JvmConfig { installation, variables, working_directory: "".into(), logger: logger.clone() };
        Self { jvm: Jvm::new(config), logger }
    }

    async fn connect(&self, driver_class: &str, url: &str) -> JavaResult<Connection> {
        Connection::connect(&self.jvm, self.logger.clone(), driver_class, url, &[]).await
    }

    async fn connect_h2(&self) -> Connection {
        self.connect("org.h2.Driver", "jdbc:h2:mem:test").await.unwrap()
    }

    async fn connect_hsqldb(&self) -> Connection {
        self.connect("org.hsqldb.jdbc.JDBCDriver", "jdbc:hsqldb:mem:test").await.unwrap()
    }

    fn find_log_line(&self, prefix: &str) -> Option<String> {
        self.logger.get_lines_since(0).iter().find_map(|line| line.text.strip_prefix(prefix).map(str::to_owned))
    }
}

fn create_fields(kinds: &[ValueType]) -> Arc<Fields> {
    Arc::new(kinds.iter().map(|kind| Field::new("column", *kind)).collect())
}

fn create_batch(kinds: &[ValueType], rows: &[Vec<Value>]) -> Batch {
    let mut builder = BatchBuilder::new(create_fields(kinds));
    rows.iter().for_each(|row| builder.push(row.iter().cloned()).unwrap());
    builder.finish()
}

fn collect_rows(batch: &Batch) -> Vec<Vec<Value<'static>>> {
    (0..batch.len()).map(|row| batch.iter_row(row).map(Value::into_owned).collect()).collect()
}

async fn open_cursor(connection: &mut Connection, query: Query<'_>) -> JavaResult<Cursor> {
    let QueryResult::Rows(cursor) = connection.query(query).await? else { panic!("no result set: {}", query.sql) };
    Ok(cursor)
}

/// Returns the first cell of the result as text.
async fn query_text(connection: &mut Connection, sql: &str) -> JavaResult<String> {
    let mut cursor = open_cursor(connection, Query { sql, ..Query::default() }).await?;
    let batch = connection.fetch(&mut cursor, &RowLayout::new(create_fields(&[ValueType::String])), 10).await?;
    Ok(batch.expect("a row").column(0).get(0).as_str().unwrap_or_default().to_owned())
}

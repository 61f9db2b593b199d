//! Database steps, on the servers that `scripts/with-databases.sh` starts.

mod batching;
mod bulk_loads;
mod catalog_and_files;
mod comparisons;
mod concurrent_steps;
mod connections;
#[cfg(unix)]
mod dedicated_servers;
mod drivers;
#[cfg(unix)]
mod interruptions;
mod java_dates;
mod jdbc;
mod jobs;
mod kettle_bugs;
mod names;
#[cfg(unix)]
mod pooler;
mod previews;
mod repository;
mod row_scripts;
mod self_test;
mod steps;
mod stopping;
mod wide_graph;

use std::sync::atomic::{AtomicUsize, Ordering};

use samovar_core::executor::get_runtime;
use samovar_core::log::Logger;
use samovar_database::{ConnectionConfig, Database, DbResult, Definition};
use samovar_io::{AccessMode, IoContext};
use samovar_shared::api::run::LogLevel;
use samovar_shared::connection::Connection;
use samovar_shared::settings::Settings;
use samovar_shared::variables::Variables;
use samovar_shared::xml::{Element, escape_text};

use crate::kettle::{Ktr, RunOutput, wait_until};

const POSTGRES: &str = "POSTGRESQL";
const MYSQL: &str = "MYSQL";
const SQLITE: &str = "SQLITE";
const SERVER_KINDS: [&str; 2] = [POSTGRES, MYSQL];
const ALL_KINDS: [&str; 3] = [POSTGRES, MYSQL, SQLITE];

/// An empty database for one test. Its connection is named `db` in Kettle files.
struct TestDatabase {
    kind: &'static str,
    user: String,
    host: String,
    port: String,
    name: String,
    session: Option<Database>,
    directory: tempfile::TempDir,
}

impl TestDatabase {
    fn new(kind: &'static str, script: &str) -> Self {
        let server = match kind {
            SQLITE => "@:".to_owned(),
            _ => std::env::var(if kind == POSTGRES { "SAMOVAR_TEST_POSTGRES" } else { "SAMOVAR_TEST_MYSQL" })
                .expect("run these tests through scripts/with-databases.sh"),
        };
        Self::create_on_server(kind, &server, script)
    }

    /// `server` is `user@host:port`.
    fn create_on_server(kind: &'static str, server: &str, script: &str) -> Self {
        static NEXT_DATABASE_ID: AtomicUsize = AtomicUsize::new(0);
        let directory = tempfile::tempdir().unwrap();
        let [user, host, port] = server.split(['@', ':']).map(str::to_owned).collect::<Vec<_>>().try_into().unwrap();
        let name = match kind {
            SQLITE => directory.path().join("db.sqlite").to_string_lossy().into_owned(),
            _ => format!("samovar_test_{}_{}", std::process::id(), NEXT_DATABASE_ID.fetch_add(1, Ordering::Relaxed)),
        };
        let mut db = Self { kind, user, host, port, name, session: None, directory };
        db.execute_on_server(format!("create database {}", db.name));
        db.session = Some(db.connect(&db.build_connection_xml(&[])));
        db.execute(script);
        db
    }

    fn connect(&self, xml: &str) -> Database {
        connect_in_directory(xml, self.directory.path())
    }

    fn execute_on_server(&self, sql: String) {
        if self.kind != SQLITE {
            let server = self.connect(
                &self
                    .build_connection_xml(&[])
                    .replace(&self.name, if self.kind == POSTGRES { "postgres" } else { "" }),
            );
            get_runtime().block_on(async { server.acquire_connection().await?.execute(sql).await }).unwrap();
        }
    }

    /// Returns the connection XML with the additional `attributes`. `option.NAME` is a driver option.
    fn build_connection_xml(&self, attributes: &[(&str, &str)]) -> String {
        let default_attributes = [("SUPPORTS_BOOLEAN_DATA_TYPE", "Y"), ("SUPPORTS_TIMESTAMP_DATA_TYPE", "Y")];
        let format_attribute = |(code, value): &(&str, &str)| {
            let code = code.replace("option.", &format!("EXTRA_OPTION_{}.", self.kind));
            format!("<attribute><code>{code}</code><attribute>{}</attribute></attribute>", escape_text(value))
        };
        let Self { kind, user, host, port, name, .. } = self;
        format!(
            "<connection><name>db</name><type>{kind}</type><server>{host}</server><port>{port}</port><database>{name}</database>\
             <username>{user}</username><password/><attributes>{}</attributes></connection>",
            default_attributes.iter().chain(attributes).map(format_attribute).collect::<String>()
        )
    }

    /// Returns the connection XML with the port of `proxy`.
    fn build_proxied_connection_xml(&self, proxy: &std::net::TcpListener) -> String {
        self.build_connection_xml(&[])
            .replace(&format!(">{}<", self.port), &format!(">{}<", proxy.local_addr().unwrap().port()))
    }

    fn create_ktr(&self) -> Ktr {
        Ktr::new().section(&self.build_connection_xml(&[]))
    }

    fn try_query_rows(&self, sql: &str) -> DbResult<Vec<Vec<String>>> {
        get_runtime().block_on(async {
            self.session.as_ref().unwrap().acquire_connection().await?.query_text_rows(sql.to_owned()).await
        })
    }

    #[track_caller]
    fn execute(&self, script: &str) {
        if !script.is_empty() {
            self.try_query_rows(script).unwrap();
        }
    }

    /// Returns the sorted result rows of `sql`, each with its values joined by `|`.
    #[track_caller]
    fn query_rows(&self, sql: &str) -> Vec<String> {
        let mut rows: Vec<_> = self.try_query_rows(sql).unwrap().iter().map(|row| row.join("|")).collect();
        rows.sort();
        rows
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        self.session.take().into_iter().for_each(|session| get_runtime().block_on(session.close()));
        self.execute_on_server(format!(
            "drop database {}{}",
            self.name,
            if self.kind == POSTGRES { " with (force)" } else { "" }
        ));
    }
}

fn connect_in_directory(xml: &str, directory: &std::path::Path) -> Database {
    let definition =
        Definition { connection: Connection::from_element(&Element::parse(xml).unwrap()), shared_file: None };
    let logger = Logger::new(LogLevel::Nothing, None);
    let connection_config = ConnectionConfig::new(
        &definition,
        &Variables::new(),
        &IoContext::new(directory, AccessMode::ReadWrite, logger.clone()),
        &logger,
    );
    get_runtime().block_on(Database::connect(connection_config.unwrap())).unwrap()
}

/// The settings of a step that runs SQL on `db`.
fn build_sql_settings(text: &str) -> String {
    format!("<connection>db</connection><sql>{}</sql>", escape_text(text))
}

/// The settings of a Table output.
fn build_output_settings(table: &str, commit_size: usize) -> String {
    format!("<connection>db</connection><table>{table}</table><commit>{commit_size}</commit>")
}

/// The settings of a step that matches rows of `t` by the field `k`, and writes or returns `columns`.
fn build_keyed_settings(commit_size: usize, comparator: &str, columns: &[&str]) -> String {
    let values: String =
        columns.iter().map(|name| format!("<value><name>{name}</name><rename>{name}</rename></value>")).collect();
    format!(
        "<connection>db</connection><commit>{commit_size}</commit><lookup><table>t</table>\
         <key><name>k</name><field>k</field><condition>{}</condition></key>{values}</lookup>",
        escape_text(comparator)
    )
}

/// The settings of a Synchronize step whose field `op` is `new`, `changed` or `deleted`.
const SYNCHRONIZE_SETTINGS: &str = "<operation_order_field>op</operation_order_field><order_insert>new</order_insert>\
    <order_update>changed</order_update><order_delete>deleted</order_delete>";

/// Adds the step `write`, whose input is the data grid `rows`.
fn add_writer(ktr: Ktr, kind: &str, settings: &str, fields: &[&str], rows: &[&[&str]]) -> Ktr {
    ktr.grid("rows", fields, rows).step("write", kind, settings).hops(&["rows", "write"])
}

/// Sends the rows that `write` rejects to the step `bad`.
fn with_error_hop(ktr: Ktr, limits: &str) -> Ktr {
    ktr.step("bad", "Dummy", "").hops(&["write", "bad"]).on_error("write", "bad", limits)
}

/// Returns the values at `field_index` in `rows`.
fn extract_column(rows: &serde_json::Value, field_index: usize) -> serde_json::Value {
    rows.as_array().unwrap().iter().map(|row| row[field_index].clone()).collect()
}

/// The settings of a Dimension lookup on `d(tk, version, date_from, date_to, k, v)` with the date field `day`.
fn build_dimension_settings(should_update: bool, extra_settings: &str) -> String {
    format!(
        "<connection>db</connection><table>d</table><commit>100</commit><update>{}</update><fields>\
         <key><name>k</name><lookup>k</lookup></key><date><name>day</name><from>date_from</from><to>date_to</to></date>\
         <field><name>v</name><lookup>v</lookup><update>Insert</update></field>\
         <return><name>tk</name><creation_method>tablemax</creation_method><version>version</version></return></fields>{extra_settings}",
        if should_update { "Y" } else { "N" }
    )
}

/// The settings of a Combination lookup on `c(tk, k)`.
fn build_combination_settings(method: &str, extra_settings: &str) -> String {
    format!(
        "<connection>db</connection><table>c</table><commit>100</commit><fields><key><name>k</name><lookup>k</lookup></key>\
         <return><name>tk</name><creation_method>{method}</creation_method></return></fields>{extra_settings}"
    )
}

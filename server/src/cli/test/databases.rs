//! Creates the databases for which a case has setup scripts, and dumps every table after the run.

use std::collections::{BTreeMap, HashMap};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, ensure};
use samovar_core::log::Logger;
use samovar_database::{ConnectionConfig, Database, Definition};
use samovar_io::{AccessMode, IoContext};
use samovar_shared::api::run::LogLevel;
use samovar_shared::connection::Connection;
use samovar_shared::settings::Settings;
use samovar_shared::variables::Variables;
use samovar_shared::xml::Element;

/// Each table's rows, sorted, as the database's own client prints them.
type Tables = BTreeMap<String, Vec<String>>;

/// The database that `sqlite.sql` creates.
pub const SQLITE_FILE: &str = "db.sqlite";

#[derive(clap::Args)]
pub struct Servers {
    /// The server for cases with a postgres.sql. A new database is created for each case [default:
    /// $SAMOVAR_TEST_POSTGRES]
    #[arg(long, value_name = "USER@HOST:PORT")]
    postgres: Option<Server>,
    /// The MySQL or MariaDB server for cases with a mysql.sql [default: $SAMOVAR_TEST_MYSQL]
    #[arg(long, value_name = "USER@HOST:PORT")]
    mysql: Option<Server>,
}

#[derive(Clone)]
struct Server {
    user: String,
    host: String,
    port: String,
}

impl FromStr for Server {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('@').and_then(|(user, endpoint)| Some((user, endpoint.rsplit_once(':')?)));
        let (user, (host, port)) = parts.ok_or("expected user@host:port")?;
        Ok(Self { user: user.to_owned(), host: host.to_owned(), port: port.to_owned() })
    }
}

/// The databases of one case. Those on servers are dropped when this is dropped.
pub struct Databases {
    server_databases: Vec<ServerDatabase>,
    sqlite: Option<PathBuf>,
}

impl Databases {
    /// Runs the setup scripts in `directory`, and adds the connection settings to `variables`.
    pub fn prepare(
        servers: &Servers,
        directory: &Path,
        variables: &mut HashMap<String, String>,
    ) -> anyhow::Result<Self> {
        let read_script = |kind: &str| std::fs::read_to_string(directory.join(format!("{kind}.sql"))).ok();
        let mut databases = Self { server_databases: Vec::new(), sqlite: None };
        for (kind, prefix, server) in [("postgres", "PG", &servers.postgres), ("mysql", "MYSQL", &servers.mysql)] {
            let Some(script) = read_script(kind) else { continue };
            let get_default_server =
                || std::env::var(format!("SAMOVAR_TEST_{}", kind.to_uppercase())).ok()?.parse().ok();
            let server = server
                .clone()
                .or_else(get_default_server)
                .with_context(|| format!("the case requires a database server: specify one with --{kind}"))?;
            let name = format!("samovar_case_{}_{}", std::process::id(), jiff::Timestamp::now().subsec_nanosecond());
            let database = databases.server_databases.push_mut(ServerDatabase { kind, server, name });
            database.run_script("", &format!("create database {};", database.name))?;
            database.run_script(&database.name, &script).with_context(|| format!("{kind}.sql"))?;
            let Server { user, host, port } = &database.server;
            let values = [("HOST", host), ("PORT", port), ("DATABASE", &database.name), ("USER", user)];
            variables.extend(values.map(|(name, value)| (format!("{prefix}_{name}"), value.clone())));
        }
        if let Some(script) = read_script("sqlite") {
            let path = databases.sqlite.insert(directory.join(SQLITE_FILE));
            with_sqlite_database(path, async |database| {
                Ok(database.acquire_connection().await?.execute(script).await?)
            })
            .context("sqlite.sql")?;
        }
        Ok(databases)
    }

    pub fn dump_tables(&self) -> anyhow::Result<BTreeMap<&'static str, Tables>> {
        let database = self.server_databases.iter().map(|database| Ok((database.kind, database.dump_tables()?)));
        database.chain(self.sqlite.iter().map(|path| Ok(("sqlite", dump_sqlite_file(path)?)))).collect()
    }
}

struct ServerDatabase {
    kind: &'static str,
    server: Server,
    name: String,
}

impl ServerDatabase {
    /// Runs `script` with the server's command-line client, and returns the sorted output lines.
    fn run_script(&self, database: &str, script: &str) -> anyhow::Result<Vec<String>> {
        let Server { user, host, port } = &self.server;
        let mut client = Command::new(if self.kind == "postgres" { "psql" } else { "mariadb" });
        if self.kind == "postgres" {
            client.args(["-XAtqw", "-v", "ON_ERROR_STOP=1", "-h", host, "-p", port, "-U", user, "-d"]);
            client.arg(if database.is_empty() { "postgres" } else { database }).env("PGCLIENTENCODING", "UTF8");
        } else {
            client.args([
                "--no-defaults",
                "-BN",
                "--default-character-set=utf8mb4",
                "--binary-as-hex",
                "--protocol=tcp",
            ]);
            client.args(["-h", host, "-P", port, "-u", user]).args((!database.is_empty()).then_some(database));
        }
        let mut input = tempfile::tempfile()?;
        input.write_all(script.as_bytes())?;
        input.rewind()?;
        let output =
            client.stdin(input).output().with_context(|| format!("cannot run {}", client.get_program().display()))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        let mut lines: Vec<_> =
            String::from_utf8_lossy(&output.stdout).split_terminator('\n').map(str::to_owned).collect();
        lines.sort();
        Ok(lines)
    }

    fn dump_tables(&self) -> anyhow::Result<Tables> {
        let (list_tables_sql, dump_table_sql) = match self.kind {
            "postgres" => (
                "select format('%I.%I', schemaname, tablename) from pg_tables \
                 where schemaname not in ('pg_catalog', 'information_schema');",
                "copy {} to stdout;",
            ),
            _ => ("show tables;", "select * from `{}`;"),
        };
        let dump_table =
            |table: String| Ok((table.clone(), self.run_script(&self.name, &dump_table_sql.replace("{}", &table))?));
        self.run_script(&self.name, list_tables_sql)?.into_iter().map(dump_table).collect()
    }
}

impl Drop for ServerDatabase {
    fn drop(&mut self) {
        let drop_database =
            |options: &str| self.run_script("", &format!("drop database if exists {}{options};", self.name));
        // FORCE needs PostgreSQL 13.
        let is_dropped = self.kind == "postgres" && drop_database(" with (force)").is_ok();
        if !is_dropped && let Err(error) = drop_database("") {
            eprintln!("cannot drop the database {}: {error:#}", self.name);
        }
    }
}

pub fn dump_sqlite_file(path: &Path) -> anyhow::Result<Tables> {
    with_sqlite_database(path, dump_sqlite_tables)
}

fn with_sqlite_database<T>(
    path: &Path,
    operation: impl AsyncFnOnce(&Database) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let xml = Element::with_values("connection", &[("type", "SQLITE"), ("database", &file_name)]);
    let definition = Definition { connection: Connection::from_element(&xml), shared_file: None };
    let logger = Logger::new(LogLevel::Nothing, None);
    let config = ConnectionConfig::new(
        &definition,
        &Variables::new(),
        &IoContext::new(path.parent().unwrap_or(path), AccessMode::ReadWrite, logger.clone()),
        &logger,
    )?;
    samovar_core::executor::get_runtime().block_on(async {
        let database = Database::connect(config.with_native_driver()).await?;
        let result = operation(&database).await;
        database.close().await;
        result
    })
}

/// Dumps every table, with each row formatted as a Python tuple.
async fn dump_sqlite_tables(database: &Database) -> anyhow::Result<Tables> {
    let mut tables = Tables::new();
    let mut connection = database.acquire_connection().await?;
    for table in
        connection.query_text_rows("select name from sqlite_master where type = 'table'".to_owned()).await?.concat()
    {
        let columns = connection
            .query_text_rows(format!("select name from pragma_table_info({})", database.config.quote_literal(&table)?))
            .await?;
        let select_typed_value = |name: &String| {
            format!("typeof({0}), iif(typeof({0}) = 'blob', hex({0}), {0})", database.quote_identifier(name))
        };
        let select_list = columns.concat().iter().map(select_typed_value).collect::<Vec<_>>().join(", ");
        let format_tuple = |row: Vec<String>| {
            let values: Vec<_> = row.chunks(2).map(|cell| format_python_value(&cell[0], &cell[1])).collect();
            format!("({}{})", values.join(", "), if values.len() == 1 { "," } else { "" })
        };
        let mut rows: Vec<_> = connection
            .query_text_rows(format!("select {select_list} from {}", database.quote_identifier(&table)))
            .await?
            .into_iter()
            .map(format_tuple)
            .collect();
        rows.sort();
        tables.insert(table, rows);
    }
    Ok(tables)
}

fn format_python_value(kind: &str, text: &str) -> String {
    let format_literal = |characters: Vec<char>, is_printable: fn(char) -> bool| {
        let quote = if characters.contains(&'\'') && !characters.contains(&'"') { '"' } else { '\'' };
        let escape = |c: char| match c {
            '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
            _ if c == quote => format!("\\{c}"),
            _ if is_printable(c) => c.to_string(),
            _ => format!("\\x{:02x}", u32::from(c)),
        };
        format!("{quote}{}{quote}", characters.into_iter().map(escape).collect::<String>())
    };
    match kind {
        "null" => "None".to_owned(),
        "text" => format_literal(text.chars().collect(), |c| !c.is_control() && c != '\u{a0}'),
        "blob" => format!(
            "b{}",
            format_literal(hex::decode(text).unwrap_or_default().into_iter().map(char::from).collect(), |c| matches!(
                c,
                ' '..='~'
            ))
        ),
        _ => text.to_owned(),
    }
}

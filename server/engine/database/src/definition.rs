//! Resolves a connection name using `shared.xml`, the document, the project file, and simple-jndi's `jdbc.properties`.

use std::path::PathBuf;
use std::sync::Arc;

use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_core::log::Logger;
use samovar_io::environment::{get_kettle_directory, read_properties};
use samovar_io::secrets::{read_secrets, register_read_secrets};
use samovar_io::{FileUrl, IoContext};
use samovar_shared::connection::{self, Connection, JdbcUrl};
use samovar_shared::dialect::Vendor;
use samovar_shared::document::Document;
use samovar_shared::names::{find_nearest_name, is_same_connection};
use samovar_shared::settings::Settings;
use samovar_shared::value::FormatSettings;
use samovar_shared::variables::Variables;
use samovar_shared::xml::Tree;

use crate::driver::{ConnectionConfig, Dialect, Driver};
use crate::jdbc::{JdbcDialect, JdbcDriver};
use crate::mysql::{MySql, MySqlDriver};
use crate::postgres::{Postgres, PostgresDriver};
use crate::sqlite::{Sqlite, SqliteDriver};

#[derive(Clone)]
pub struct Definition {
    pub connection: Connection,
    /// The shared objects file or project file that defines the connection. None if the document defines it.
    pub shared_file: Option<PathBuf>,
}

/// The connections available to a document, in order of precedence.
pub struct Definitions(pub Vec<Definition>);

impl Definitions {
    pub fn read(document: &Document, variables: &Variables) -> StepResult<Self> {
        let path = get_shared_objects_path(Some(document), variables);
        let mut definitions =
            read_shared_connections(&path).with_context(|| format!("cannot read {}", path.display()))?;
        definitions.extend(
            document
                .connections()
                .map(|element| Definition { connection: Connection::from_element(element), shared_file: None }),
        );
        let project = variables.project();
        for settings in &project.connections {
            let is_match =
                |definition: &&mut Definition| is_same_connection(&definition.connection.name, &settings.name);
            match definitions.iter_mut().find(is_match) {
                Some(definition) => definition.connection.apply_override(settings),
                None => definitions.extend(
                    Connection::from_override(settings)
                        .map(|connection| Definition { connection, shared_file: project.path.clone() }),
                ),
            }
        }
        Ok(Self(definitions))
    }

    pub fn find(&self, name: &str) -> Option<&Definition> {
        self.0.iter().find(|definition| is_same_connection(&definition.connection.name, name))
    }

    pub fn get_by_name(&self, name: &str) -> StepResult<Definition> {
        match self.find(name) {
            Some(definition) => Ok(definition.clone()),
            None if name.is_empty() => fail!(InvalidSetting, "no connection is selected"),
            None => {
                let closest_name =
                    find_nearest_name(name, self.0.iter().map(|definition| definition.connection.name.as_str()));
                let hint = closest_name.map(|name| format!("; did you mean {name:?}?")).unwrap_or_default();
                fail!(Connection, "neither this file nor shared.xml defines the connection {name:?}{hint}")
            }
        }
    }
}

/// Returns the path of the `shared.xml` that applies to `document`, whether or not it exists.
pub fn get_shared_objects_path(document: Option<&Document>, variables: &Variables) -> PathBuf {
    let project = variables.project();
    let to_path = |name: String| {
        let name = project.path_mappings.apply(&name);
        (!name.is_empty()).then(|| PathBuf::from(name.trim_start_matches("file://")))
    };
    let document_path =
        document.and_then(|document| to_path(variables.substitute(&document.get_info("shared_objects_file"))));
    // A file may name a path that exists only on its author's machine.
    document_path
        .filter(|path| project.shared_xml.is_none() || FileUrl::from_local_path(path).is_file())
        .or_else(|| project.shared_xml.clone())
        .or_else(|| to_path(get_variable_or_env(variables, "KETTLE_SHARED_OBJECTS")))
        .unwrap_or_else(|| get_kettle_directory().join("shared.xml"))
}

/// Returns the variable `name`, or else the environment variable from which Kettle's start scripts set it.
fn get_variable_or_env(variables: &Variables, name: &str) -> String {
    let value = variables.get(name).filter(|value| !value.is_empty());
    value.map(str::to_owned).or_else(|| std::env::var(name).ok()).unwrap_or_default()
}

#[expect(clippy::disallowed_methods, reason = "read before a run has an IoContext")]
fn read_shared_connections(path: &PathBuf) -> StepResult<Vec<Definition>> {
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let tree = Tree::parse(&std::fs::read(path)?).map_err(StepError::new)?;
    let connections = tree.root.find_all("connection").map(Connection::from_element);
    Ok(connections.map(|connection| Definition { connection, shared_file: Some(path.clone()) }).collect())
}

impl Definition {
    fn format_title(&self) -> String {
        let location = self.shared_file.as_ref().map_or("this file".into(), |path| path.to_string_lossy());
        format!("connection {:?} (defined in {location})", self.connection.name)
    }

    pub(crate) fn resolve_url(&self, variables: &Variables, io: &IoContext) -> StepResult<JdbcUrl> {
        let mut jdbc_url = match self.connection.is_jndi() {
            true => resolve_jndi_url(&self.connection, variables, io)?,
            false => self.connection.build_jdbc_url(variables)?,
        };
        // A JDBC driver opens the file of an embedded database itself.
        if let Some([prefix, path, options]) = connection::split_embedded_url(&jdbc_url.text)
            && variables.project().path_mappings.map_path(path).is_some()
        {
            jdbc_url.text = format!("{prefix}{}{options}", io.resolve_path(path)?.display());
        }
        Ok(jdbc_url)
    }
}

fn resolve_jndi_url(connection: &Connection, variables: &Variables, io: &IoContext) -> StepResult<JdbcUrl> {
    let name = connection.database.resolve(variables);
    let directories = match get_variable_or_env(variables, "KETTLE_JNDI_ROOT") {
        root if root.is_empty() => vec![io.resolve_path("simple-jndi")?, get_kettle_directory().join("simple-jndi")],
        root => vec![io.resolve_path(&root)?],
    };
    let files: Vec<_> = directories.iter().map(|directory| directory.join("jdbc.properties")).collect();
    let short_name =
        ["java:comp/env/", "java:", "jdbc/"].iter().fold(name.as_str(), |name, prefix| name.trim_start_matches(prefix));
    for file in &files {
        let properties = read_properties(file).with_context(|| format!("cannot read {}", file.display()))?;
        let get_property = |property: &str| {
            let key = format!("{short_name}/{property}");
            properties.iter().rfind(|(property_key, _)| *property_key == key).map_or("", |(_, value)| value.trim())
        };
        if !get_property("url").is_empty() {
            let jdbc_url = connection.build_jndi_url(&get_property, variables);
            return jdbc_url.with_context(|| format!("the JNDI name {name:?} in {}", file.display()));
        }
    }
    let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    fail!(
        "the JNDI name {name:?} is not in {}; set KETTLE_JNDI_ROOT to the directory that defines it",
        files.join(" or ")
    )
}

impl ConnectionConfig {
    pub fn new(definition: &Definition, variables: &Variables, io: &IoContext, logger: &Logger) -> StepResult<Self> {
        let connection = &definition.connection;
        let title = definition.format_title();
        let mut variables = variables.clone();
        if !connection.is_jndi() {
            read_secrets(&mut variables, &connection.join_templates()).with_context(|| &title)?;
            register_read_secrets(&variables, logger);
        }
        let variables = &variables;
        let jdbc_url = definition.resolve_url(variables, io).with_context(|| &title)?;
        logger.register_secret(&jdbc_url.password);
        let dialect = select_dialect(connection, &jdbc_url, variables);
        let driver = match jdbc_url.vendor.filter(|_| !is_jdbc_forced()) {
            Some(vendor) => create_native_driver(vendor),
            None => Arc::new(JdbcDriver::new(connection.create_sql_generator(variables), variables, io, logger)),
        };
        // A JDBC driver applies these options itself.
        let (connection_zone, socket_timeout) = match driver.is_jdbc() {
            true => (None, None),
            false => (
                dialect.resolve_connection_zone(&jdbc_url).with_context(|| &title)?,
                dialect.get_timeout_option(&jdbc_url, "socketTimeout"),
            ),
        };
        Ok(Self {
            connection_zone,
            socket_timeout,
            run_jvm: None,
            logged_warnings: Arc::default(),
            format_settings: FormatSettings::new(&|name| variables.get(name).map(str::to_owned)),
            preferred_schema: variables.substitute(connection.get_attribute(connection::PREFERRED_SCHEMA)),
            connect_sql: variables.substitute(connection.get_attribute(connection::CONNECT_SQL)),
            ignores_field_zones: variables.is_enabled("KETTLE_COMPATIBILITY_DB_IGNORE_TIMEZONE"),
            connection: connection.clone(),
            io: io.clone(),
            logger: logger.clone(),
            dialect,
            driver,
            jdbc_url,
            title,
        })
    }

    /// Uses the native driver, if there is one, despite `SAMOVAR_JDBC=always`.
    pub fn with_native_driver(self) -> Self {
        Self { driver: self.jdbc_url.vendor.map_or(self.driver, create_native_driver), ..self }
    }
}

fn select_dialect(connection: &Connection, jdbc_url: &JdbcUrl, variables: &Variables) -> Arc<dyn Dialect> {
    match jdbc_url.vendor {
        Some(Vendor::Postgres) => Arc::new(Postgres { server: jdbc_url.server_type.dialect }),
        Some(Vendor::MySql) => Arc::new(MySql),
        Some(Vendor::Sqlite) => Arc::new(Sqlite),
        None => Arc::new(JdbcDialect::new(connection, jdbc_url, variables)),
    }
}

fn create_native_driver(vendor: Vendor) -> Arc<dyn Driver> {
    match vendor {
        Vendor::Postgres => Arc::new(PostgresDriver),
        Vendor::MySql => Arc::new(MySqlDriver),
        Vendor::Sqlite => Arc::new(SqliteDriver),
    }
}

/// Whether `SAMOVAR_JDBC=always` replaces the native drivers.
pub(crate) fn is_jdbc_forced() -> bool {
    std::env::var("SAMOVAR_JDBC").is_ok_and(|mode| mode.eq_ignore_ascii_case("always"))
}

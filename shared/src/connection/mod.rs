//! Database connections as files define them, and their JDBC URLs. This module opens no connection.

mod jdbc_url;
mod options;
mod overrides;

pub use jdbc_url::{DriverRequirement, JdbcUrl};
pub use options::{OPTIONS, OptionEffect, find_option_effect};
pub use overrides::split_embedded_url;

use crate::dialect::{DatabaseType, DialectId, DialectOptions, SqlGenerator, UrlParts};
use crate::names::is_same_name;
use crate::password;
use crate::settings::{Password, Settings, Templated};
use crate::variables::{Variables, has_variable};

/// The attribute that overrides the `<port>` tag.
pub const PORT: &str = "PORT_NUMBER";
pub const CUSTOM_URL: &str = "CUSTOM_URL";
pub const CUSTOM_DRIVER_CLASS: &str = "CUSTOM_DRIVER_CLASS";
/// The name of the type whose SQL a Generic connection uses.
pub const CUSTOM_DIALECT: &str = "DATABASE_DIALECT_ID";
pub const DOUBLE_DOT_SEPARATOR: &str = "MSSQL_DOUBLE_DECIMAL_SEPARATOR";
pub const INTEGRATED_SECURITY: &str = "MSSQLUseIntegratedSecurity";
pub const STRICT_NUMBER_38: &str = "STRICT_NUMBER_38_INTERPRETATION";
pub const CONNECT_SQL: &str = "SQL_CONNECT";
pub const PREFERRED_SCHEMA: &str = "PREFERRED_SCHEMA_NAME";
pub const BOOLEANS: &str = "SUPPORTS_BOOLEAN_DATA_TYPE";
pub const TIMESTAMPS: &str = "SUPPORTS_TIMESTAMP_DATA_TYPE";
pub const QUOTE_ALL: &str = "QUOTE_ALL_FIELDS";
pub const LOWER_CASE: &str = "FORCE_IDENTIFIERS_TO_LOWERCASE";
pub const UPPER_CASE: &str = "FORCE_IDENTIFIERS_TO_UPPERCASE";
pub const KEEP_RESERVED_CASE: &str = "PRESERVE_RESERVED_WORD_CASE";
/// Followed by the database type, a dot, and the name of a driver option.
pub const OPTION_PREFIX: &str = "EXTRA_OPTION_";
/// The driver option that names a SQL Server instance.
pub const INSTANCE_OPTION: &str = "instance";
/// Spoon stores this for an option whose value is the empty string.
const EMPTY_OPTION_VALUE: &str = "><EMPTY><";
/// Redshift's key, which Spoon encodes as a password, but without the prefix.
const IAM_SECRET_KEY: &str = "iamSecretAccessKey";

/// A `<connection>` of a transformation, a job or `shared.xml`.
#[derive(Clone, Debug, Settings)]
pub struct Connection {
    /// The name by which steps refer to the connection.
    pub name: String,
    /// The server's host name or IP address.
    #[setting(xml = "server")]
    pub host: Templated,
    /// Kettle's code for the kind of database.
    #[setting(xml = "type", label = "Type")]
    pub kind: String,
    /// `Native`, or `JNDI` for a name in `jdbc.properties`.
    pub access: String,
    /// The database's name, a SQLite file, or a JNDI name.
    pub database: Templated,
    /// The server's port.
    pub port: Templated,
    /// The database user name.
    #[setting(xml = "username")]
    pub user: Templated,
    /// That user's password.
    pub password: Password,
    /// The name of an Informix server.
    #[setting(xml = "servername")]
    pub server_name: Templated,
    /// Oracle's tablespace for new tables.
    pub data_tablespace: Templated,
    /// Oracle's tablespace for new indexes.
    pub index_tablespace: Templated,
    /// All other settings, and the driver's options.
    #[setting(xml = "attributes/attribute", unordered)]
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug, Settings)]
pub struct Attribute {
    /// The setting's name.
    pub code: String,
    /// Its value.
    #[setting(xml = "attribute")]
    pub value: Templated,
}

impl Connection {
    /// A new PostgreSQL connection, with the tags that Spoon expects.
    pub const NEW_XML: &str = "<connection><name/><server>localhost</server><type>POSTGRESQL</type>\
        <access>Native</access><database/><port>5432</port><username/><password>Encrypted </password><servername/>\
        <data_tablespace/><index_tablespace/><attributes>\
        <attribute><code>SUPPORTS_BOOLEAN_DATA_TYPE</code><attribute>Y</attribute></attribute>\
        <attribute><code>SUPPORTS_TIMESTAMP_DATA_TYPE</code><attribute>Y</attribute></attribute>\
        </attributes></connection>";

    /// Empty if it is not set.
    pub fn get_attribute(&self, code: &str) -> &str {
        let attribute = self.attributes.iter().rfind(|attribute| attribute.code == code && !attribute.value.is_empty());
        attribute.map_or("", |attribute| &attribute.value)
    }

    pub fn get_flag(&self, code: &str) -> bool {
        let value = self.get_attribute(code);
        value.eq_ignore_ascii_case("Y") || value.is_empty() && code == KEEP_RESERVED_CASE
    }

    pub fn is_jndi(&self) -> bool {
        self.access.eq_ignore_ascii_case("JNDI")
    }

    /// None for a type that is unknown, such as that of a plugin.
    pub fn find_type(&self) -> Option<&'static DatabaseType> {
        DatabaseType::find(&self.kind)
    }

    /// Returns Kettle's code for the type. Old files store the display name instead.
    pub fn get_type_code(&self) -> &str {
        self.find_type().map_or(&self.kind, |database_type| database_type.code)
    }

    pub fn get_port(&self) -> &str {
        Some(self.get_attribute(PORT)).filter(|port| !port.is_empty()).unwrap_or(&self.port)
    }

    /// The driver options for this connection's own type, each with its index among the attributes.
    pub fn iter_options(&self) -> impl Iterator<Item = (usize, &str, &str)> {
        let type_code = self.get_type_code();
        let base_type_code = self.find_type().map_or(type_code, |database_type| database_type.inherits_options_from);
        self.attributes.iter().enumerate().filter_map(move |(index, attribute)| {
            let (kind, name) = attribute.code.strip_prefix(OPTION_PREFIX)?.split_once('.')?;
            let is_applicable = is_same_name(kind, type_code) || is_same_name(kind, base_type_code);
            is_applicable.then_some((index, name, attribute.value.as_str()))
        })
    }

    /// Returns the connection's type, or why Samovar cannot use it. The reason omits the connection's name, so that
    /// `samovar support` counts all of one type together.
    pub fn require_supported_type(&self) -> Result<&'static DatabaseType, String> {
        let Some(database_type) = self.find_type() else {
            return Err(format!(
                "its connection is of the unknown type {}. Change it to Generic, with the JDBC driver's class and URL",
                self.kind
            ));
        };
        let has_access = |access| is_same_name(access, &self.access);
        if has_access("ODBC") || has_access("Plugin") || has_access("OCI") && !database_type.supports_oci_access() {
            return Err(format!("its connection uses {} access. Change it to Native (JDBC) access", self.access));
        }
        Ok(database_type)
    }

    /// Returns the generator for the SQL of the connection's type, which does not depend on the URL.
    pub fn create_sql_generator(&self, variables: &Variables) -> SqlGenerator {
        let database_type = match self.find_type() {
            Some(database_type) if database_type.is_generic() => DatabaseType::find(self.get_attribute(CUSTOM_DIALECT)),
            database_type => database_type,
        };
        SqlGenerator {
            dialect: database_type.map_or(DialectId::Generic, |database_type| database_type.dialect).get_dialect(),
            options: DialectOptions {
                supports_booleans: self.get_flag(BOOLEANS),
                supports_timestamps: self.get_flag(TIMESTAMPS),
                quotes_all: self.get_flag(QUOTE_ALL),
                forces_lower_case: self.get_flag(LOWER_CASE),
                forces_upper_case: self.get_flag(UPPER_CASE),
                preserves_reserved_case: self.get_flag(KEEP_RESERVED_CASE),
                uses_double_dot: self.get_flag(DOUBLE_DOT_SEPARATOR),
                is_number_38_strict: self.get_flag(STRICT_NUMBER_38),
                preferred_schema: variables.substitute(self.get_attribute(PREFERRED_SCHEMA)),
                data_tablespace: self.data_tablespace.resolve(variables),
                index_tablespace: self.index_tablespace.resolve(variables),
            },
        }
    }

    /// Returns the driver of a connection that is not a JNDI name. None if it depends on a variable that is not set.
    pub fn find_driver(&self, variables: &Variables) -> Option<DriverRequirement> {
        let database_type = self.require_supported_type().ok()?;
        let (url, class_name) = self.with_url_parts(variables, |parts| {
            (database_type.build_url(parts), database_type.select_driver_class(parts))
        });
        let (scheme, _) = url.trim().strip_prefix("jdbc:")?.split_once(':')?;
        let driver = DriverRequirement::new(find_server_type(database_type, &url), url.trim(), &class_name);
        (!has_variable(scheme) && !has_variable(&class_name)).then_some(driver)
    }

    /// Returns the path of an embedded database, such as a SQLite or H2 file, with variables substituted.
    pub fn find_embedded_path(&self, variables: &Variables) -> Option<String> {
        let database_type = self.find_type().filter(|_| !self.is_jndi())?;
        let url = self.with_url_parts(variables, |parts| database_type.build_url(parts));
        split_embedded_url(url.trim()).map(|[_, path, _]| path.to_owned())
    }

    /// The name, type, host, port, database, user and URL, as scripts and Java classes see them. As in Kettle, only the
    /// URL has its variables expanded.
    pub fn list_public_properties(&self, variables: &Variables) -> [String; 7] {
        let url = self.build_jdbc_url(variables).map(|url| url.text).unwrap_or_default();
        [self.name.as_str(), self.get_type_code(), &self.host, self.get_port(), &self.database, &self.user, &url]
            .map(str::to_owned)
    }

    fn with_url_parts<T>(&self, variables: &Variables, read_parts: impl FnOnce(&UrlParts) -> T) -> T {
        let host = self.host.resolve(variables);
        let host = if host.parse::<std::net::Ipv6Addr>().is_ok() { format!("[{host}]") } else { host };
        let port = variables.substitute(self.get_port());
        let get_attribute = |code: &str| match self.get_attribute(code) {
            key if code == IAM_SECRET_KEY && !key.is_empty() => {
                password::decode(&format!("Encrypted {key}"), variables)
            }
            value => variables.substitute(value),
        };
        read_parts(&UrlParts {
            host: host.trim(),
            port: port.trim(),
            database: &self.database.resolve(variables),
            server_name: &self.server_name.resolve(variables),
            is_oci: is_same_name(&self.access, "OCI"),
            get_attribute: &get_attribute,
        })
    }

    /// Builds the URL of a connection that is not a JNDI name. As in Kettle, the parts are first joined into a URL, so
    /// options may follow the database name.
    pub fn build_jdbc_url(&self, variables: &Variables) -> Result<JdbcUrl, String> {
        self.with_url_parts(variables, |parts| self.build_url_from_parts(parts, variables))
    }

    fn build_url_from_parts(&self, parts: &UrlParts, variables: &Variables) -> Result<JdbcUrl, String> {
        let database_type = self.require_supported_type()?;
        let url = database_type.build_url(parts);
        let mut properties = self.resolve_options(variables);
        let options = merge_options(database_type.list_default_options(parts), &properties);
        let mut jdbc_url = JdbcUrl::parse(
            &url,
            find_server_type(database_type, &url),
            self.user.resolve(variables),
            password::resolve(&self.password, variables),
            options.clone(),
        )?;
        if jdbc_url.vendor.is_none() && !database_type.is_generic() && !parts.host.is_empty() {
            // Ingres names its ports with letters.
            let port = if parts.port.contains(char::is_alphabetic) { "" } else { parts.port };
            jdbc_url.set_location(parts.host, port, jdbc_url::strip_secrets(parts.database))?;
        }
        if !database_type.instance_property.is_empty() {
            let instance = properties.iter().rfind(|(name, _)| name == INSTANCE_OPTION).cloned();
            properties.extend(instance.map(|(_, value)| (database_type.instance_property.to_owned(), value)));
        }
        jdbc_url.text = database_type.append_options(jdbc_url.text, &options);
        jdbc_url.properties = properties;
        Ok(jdbc_url.with_driver_class(&database_type.select_driver_class(parts)))
    }

    /// Builds the URL of a JNDI name. `get_property` returns its `url`, `driver`, `user` or `password` in simple-jndi's
    /// `jdbc.properties`, or an empty string.
    pub fn build_jndi_url<'a>(
        &self,
        get_property: &dyn Fn(&str) -> &'a str,
        variables: &Variables,
    ) -> Result<JdbcUrl, String> {
        let url = get_property("url");
        let server_type = DatabaseType::find_by_url(url).or_else(|| DatabaseType::find("GENERIC"));
        let server_type = server_type.unwrap_or(self.require_supported_type()?);
        let password = password::decode(get_property("password"), variables);
        let jdbc_url = JdbcUrl::parse(url, server_type, get_property("user").to_owned(), password, Vec::new())?;
        Ok(jdbc_url.with_driver_class(get_property("driver")))
    }

    fn resolve_options(&self, variables: &Variables) -> Vec<(String, String)> {
        let resolve_value =
            |value| if value == EMPTY_OPTION_VALUE { String::new() } else { variables.substitute(value) };
        let options = self.iter_options().filter(|(.., value)| !value.is_empty());
        options.map(|(_, name, value)| (variables.substitute(name), resolve_value(value))).collect()
    }
}

fn find_server_type(database_type: &'static DatabaseType, url: &str) -> &'static DatabaseType {
    DatabaseType::find_by_url(url.trim()).filter(|_| database_type.is_generic()).unwrap_or(database_type)
}

/// Returns the options that have a value. Of several with one name, the last remains.
fn merge_options(defaults: Vec<(String, String)>, overrides: &[(String, String)]) -> Vec<(String, String)> {
    let mut options: Vec<(String, String)> = Vec::new();
    for option in defaults.iter().chain(overrides).filter(|(_, value)| !value.is_empty()) {
        options.retain(|(name, _)| *name != option.0);
        options.push(option.clone());
    }
    options
}

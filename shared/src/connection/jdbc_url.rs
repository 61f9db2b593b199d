//! JDBC URLs.

use percent_encoding::percent_decode_str;

use crate::dialect::{DatabaseType, Vendor};
use crate::variables::has_variable;

/// The driver that a connection needs.
pub struct DriverRequirement {
    pub server_type: &'static DatabaseType,
    /// The native driver that can replace it.
    pub vendor: Option<Vendor>,
    /// Empty if it is unknown.
    pub class_name: String,
}

impl DriverRequirement {
    /// An empty `class_name` means that of `server_type`.
    pub(super) fn new(server_type: &'static DatabaseType, url: &str, class_name: &str) -> Self {
        let class_name = Some(class_name.trim()).filter(|name| !name.is_empty());
        let class_name = class_name.unwrap_or(server_type.get_default_driver_class()).to_owned();
        Self { server_type, vendor: find_vendor(server_type, url), class_name }
    }
}

/// A parsed JDBC URL and its credentials, with variables expanded. It has no `Debug`, since it holds the password.
#[derive(Clone)]
pub struct JdbcUrl {
    /// The database that the URL leads to. For a Generic or JNDI connection, the URL determines it.
    pub server_type: &'static DatabaseType,
    /// None if the URL needs a JDBC driver.
    pub vendor: Option<Vendor>,
    /// The whole URL, for a JDBC driver. It may hold secrets.
    pub text: String,
    /// Empty if it is unknown.
    pub driver_class: String,
    /// The connection properties for a JDBC driver, without `user` and `password`.
    pub properties: Vec<(String, String)>,
    /// The driver that the URL names, in lower case.
    pub driver: String,
    /// Empty for SQLite and for a JDBC driver's URL that a user wrote.
    pub host: String,
    pub port: u16,
    /// If there is no host: the file, or the part of the URL that holds no secret.
    pub database: String,
    pub user: String,
    pub password: String,
    /// The options for a native driver.
    pub options: Vec<(String, String)>,
}

impl JdbcUrl {
    /// An error never quotes the whole URL, which may hold a password.
    pub(super) fn parse(
        url: &str,
        server_type: &'static DatabaseType,
        user: String,
        password: String,
        extra_options: Vec<(String, String)>,
    ) -> Result<Self, String> {
        let url = url.trim();
        let Some((driver, rest)) = url.strip_prefix("jdbc:").and_then(|rest| rest.split_once(':')) else {
            return Err("its URL does not start with jdbc: and a driver's name".to_owned());
        };
        let mut jdbc_url = Self {
            server_type,
            vendor: find_vendor(server_type, url),
            text: url.to_owned(),
            driver_class: server_type.get_default_driver_class().to_owned(),
            properties: Vec::new(),
            driver: driver.to_lowercase(),
            host: String::new(),
            port: 0,
            database: String::new(),
            user,
            password,
            options: extra_options,
        };
        match jdbc_url.vendor {
            Some(vendor) => jdbc_url.parse_native_location(vendor, rest)?,
            None => jdbc_url.set_location("", "", strip_secrets(url))?,
        }
        require_expanded("user", &jdbc_url.user)?;
        Ok(jdbc_url)
    }

    /// Parses `//host:port/database?options`, or SQLite's `file?options`.
    fn parse_native_location(&mut self, vendor: Vendor, text: &str) -> Result<(), String> {
        let (location, query) = text.split_once('?').unwrap_or((text, ""));
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pairs =
            query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        self.options.splice(..0, pairs.map(|(name, value)| (name.to_owned(), decode(value))));
        let (authority, database) = match location.strip_prefix("//").filter(|_| vendor != Vendor::Sqlite) {
            Some(location) => location.split_once('/').unwrap_or((location, "")),
            None => ("", location),
        };
        if authority.contains([',', '@']) {
            return Err("its URL must name one server, with no user in front of it".to_owned());
        }
        let (host, port) =
            authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((authority, ""));
        let default_host = if vendor == Vendor::Sqlite { "" } else { "localhost" };
        self.set_location(if host.is_empty() { default_host } else { host }, port, database)?;
        self.user = self.get_option("user").unwrap_or(&self.user).to_owned();
        self.password = self.get_option("password").unwrap_or(&self.password).to_owned();
        Ok(())
    }

    pub(super) fn set_location(&mut self, host: &str, port: &str, database: &str) -> Result<(), String> {
        for (part, text) in [("host", host), ("port", port), ("database", database)] {
            require_expanded(part, text)?;
        }
        self.host = host.trim_matches(['[', ']']).to_owned();
        self.port = match port {
            "" | "-1" => self.server_type.default_port,
            _ => port.parse().map_err(|_| format!("its port {port:?} is not a number up to 65535"))?,
        };
        self.database = database.to_owned();
        Ok(())
    }

    /// Replaces the server type's driver class, unless `driver_class` is empty.
    pub(super) fn with_driver_class(self, driver_class: &str) -> Self {
        Self { driver_class: DriverRequirement::new(self.server_type, &self.text, driver_class).class_name, ..self }
    }

    pub fn get_driver(&self) -> DriverRequirement {
        DriverRequirement::new(self.server_type, &self.text, &self.driver_class)
    }

    pub fn get_option(&self, name: &str) -> Option<&str> {
        self.options
            .iter()
            .rfind(|(option_name, _)| option_name.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// For values that Kettle appends to the URL, where users percent-encode them.
    pub fn get_decoded_option(&self, name: &str) -> Option<String> {
        self.get_option(name).map(|value| percent_decode_str(value).decode_utf8_lossy().into_owned())
    }

    pub fn has_option_value(&self, name: &str, value: &str) -> bool {
        self.get_option(name).is_some_and(|option_value| option_value.eq_ignore_ascii_case(value))
    }

    /// Formats `host:port/database`, or `database` if there is no host.
    pub fn format_location(&self) -> String {
        match self.host.as_str() {
            "" => self.database.clone(),
            host => format!("{host}:{}/{}", self.port, self.database),
        }
    }
}

/// Returns the native driver for `url`. None has a subprotocol, such as that of `jdbc:redshift:iam://`.
fn find_vendor(server_type: &DatabaseType, url: &str) -> Option<Vendor> {
    let scheme = url.split(['/', '?']).next().unwrap_or_default();
    server_type.vendor.filter(|vendor| *vendor == Vendor::Sqlite || scheme.matches(':').count() == 2)
}

/// Returns the part of `text` after any `user/password@` and before any option.
pub(super) fn strip_secrets(text: &str) -> &str {
    let before_options = text.split('=').next().unwrap_or_default();
    let location = before_options.rsplit('@').next().unwrap_or_default();
    location.split([';', '?']).next().unwrap_or_default()
}

fn require_expanded(part: &str, text: &str) -> Result<(), String> {
    if has_variable(text) {
        return Err(format!("its {part} is {text:?}, which names a variable that is not set"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_url(url: &str) -> Result<JdbcUrl, String> {
        JdbcUrl::parse(url, DatabaseType::find_by_url(url).unwrap(), "etl".to_owned(), String::new(), Vec::new())
    }

    #[test]
    fn parses_hosts_ports_and_options() {
        let jdbc_url = parse_url("jdbc:postgresql://[::1]/shop?currentSchema=a%2Cb&user=ann").unwrap();
        assert_eq!(
            (jdbc_url.format_location(), jdbc_url.get_option("currentschema")),
            ("::1:5432/shop".to_owned(), Some("a,b"))
        );
        assert_eq!(jdbc_url.user, "ann");
        assert_eq!(parse_url("jdbc:mariadb://db:3307/").unwrap().format_location(), "db:3307/");
        assert_eq!(parse_url("jdbc:sqlite:C:/data/a.db").unwrap().format_location(), "C:/data/a.db");
    }

    #[test]
    fn error_names_invalid_part_and_omits_password() {
        let get_error = |url| parse_url(url).err().unwrap();
        assert!(get_error("jdbc:mysql://db:abc/x?password=secret").contains("port \"abc\""));
        assert!(get_error("jdbc:mysql://${HOST}/x").contains("${HOST}"));
        assert!(!get_error("jdbc:mysql://ann:secret@db/x").contains("secret"));
    }

    #[test]
    fn location_for_jdbc_driver_omits_secrets() {
        let format_location = |url| parse_url(url).unwrap().format_location();
        assert_eq!(format_location("jdbc:oracle:thin:ann/se;cret@db:1521/shop"), "db:1521/shop");
        assert_eq!(format_location("jdbc:sqlserver://db;password=se@cret"), "jdbc:sqlserver://db");
        assert_eq!(
            format_location("jdbc:redshift:iam://db/shop?SecretAccessKey=secret"),
            "jdbc:redshift:iam://db/shop"
        );
    }
}

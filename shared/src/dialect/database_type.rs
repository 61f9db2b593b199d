//! A database type, and the construction of its JDBC URL.

use super::template::expand_placeholders;
use super::{DATABASE_TYPES, DialectId};

/// A protocol for which Samovar has a native driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Postgres,
    /// Also MariaDB.
    MySql,
    Sqlite,
}

/// How driver options are appended to a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionSyntax {
    /// They are passed only as connection properties.
    Properties,
    /// The text before the URL's first option, and the text between options.
    Url(&'static str, &'static str),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Condition {
    NoHost,
    NoPort,
    NoDatabase,
    HostWithoutDomain,
    DatabasePrefix(&'static str),
    Attribute(&'static str, &'static str),
    OciAccess,
}

/// A value that applies if all conditions hold.
pub(super) type Conditional<T> = (&'static [Condition], T);

#[derive(Debug)]
pub struct DatabaseType {
    /// Kettle's code, which `<type>` holds.
    pub code: &'static str,
    /// The display name.
    pub name: &'static str,
    /// Spoon's name, which old files hold in `<type>`, and a Generic connection in `DATABASE_DIALECT_ID`.
    pub kettle_name: &'static str,
    /// None if the type needs a JDBC driver.
    pub vendor: Option<Vendor>,
    pub dialect: DialectId,
    /// 0 if the type has none.
    pub default_port: u16,
    /// The usual file name of the driver's jar.
    pub jar: &'static str,
    /// The code of another type whose driver options also apply.
    pub inherits_options_from: &'static str,
    pub option_syntax: OptionSyntax,
    /// The connection property that receives the `instance` option, if the driver knows it by another name.
    pub instance_property: &'static str,
    pub(super) driver_class: &'static str,
    pub(super) driver_class_variants: &'static [Conditional<&'static str>],
    /// Placeholders: `host`, `port`, `database`, `server_name`, `account` (the host's first label), and `@` with an
    /// attribute's code.
    pub(super) url: &'static str,
    /// The first variant that applies replaces `url`.
    pub(super) url_variants: &'static [Conditional<&'static str>],
    /// Names and value templates.
    pub(super) default_options: &'static [Conditional<(&'static str, &'static str)>],
}

/// The settings of a connection from which its URL is built, with variables expanded.
pub struct UrlParts<'a> {
    pub host: &'a str,
    pub port: &'a str,
    pub database: &'a str,
    /// Informix's server name.
    pub server_name: &'a str,
    pub is_oci: bool,
    pub get_attribute: &'a dyn Fn(&str) -> String,
}

impl UrlParts<'_> {
    fn satisfies(&self, conditions: &[Condition]) -> bool {
        conditions.iter().all(|condition| match *condition {
            Condition::NoHost => self.host.is_empty(),
            Condition::NoPort => matches!(self.port, "" | "-1"),
            Condition::NoDatabase => self.database.is_empty(),
            Condition::HostWithoutDomain => !self.host.contains('.'),
            Condition::DatabasePrefix(prefix) => self.database.starts_with(prefix),
            Condition::Attribute(code, value) => (self.get_attribute)(code).eq_ignore_ascii_case(value),
            Condition::OciAccess => self.is_oci,
        })
    }

    fn select_variant(&self, variants: &[Conditional<&'static str>], default: &'static str) -> &'static str {
        variants.iter().find(|(conditions, _)| self.satisfies(conditions)).map_or(default, |(_, value)| value)
    }
}

impl DatabaseType {
    /// Finds a type by its code or one of its names, ignoring case.
    pub fn find(name: &str) -> Option<&'static Self> {
        DATABASE_TYPES.iter().find(|database_type| {
            [database_type.code, database_type.name, database_type.kettle_name]
                .iter()
                .any(|type_name| type_name.eq_ignore_ascii_case(name))
        })
    }

    /// Finds the first type whose URLs start as `url` does.
    pub fn find_by_url(url: &str) -> Option<&'static Self> {
        DATABASE_TYPES.iter().find(|database_type| {
            let prefix = database_type.get_url_prefix();
            !prefix.is_empty() && url.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        })
    }

    /// Returns `jdbc:name:`, or `jdbc:jtds:name:`, since jTDS is a driver for two databases. Empty for Generic.
    fn get_url_prefix(&self) -> &'static str {
        let segment_count = if self.url.starts_with("jdbc:jtds:") { 3 } else { 2 };
        self.url.match_indices(':').nth(segment_count - 1).map_or("", |(index, _)| &self.url[..=index])
    }

    pub fn is_generic(&self) -> bool {
        self.get_url_prefix().is_empty()
    }

    pub fn supports_oci_access(&self) -> bool {
        let mut conditions = self.url_variants.iter().flat_map(|(conditions, _)| *conditions);
        conditions.any(|condition| matches!(condition, Condition::OciAccess))
    }

    /// Returns the driver class for a URL that a user wrote. Empty for Generic.
    pub fn get_default_driver_class(&self) -> &'static str {
        if self.is_generic() { "" } else { self.driver_class }
    }

    /// Empty for a Generic connection that names none.
    pub fn select_driver_class(&self, parts: &UrlParts) -> String {
        self.expand_template(parts.select_variant(self.driver_class_variants, self.driver_class), parts)
    }

    /// Returns the URL without driver options.
    pub fn build_url(&self, parts: &UrlParts) -> String {
        self.expand_template(parts.select_variant(self.url_variants, self.url), parts)
    }

    /// Returns the driver options that Kettle adds to those of the connection.
    pub fn list_default_options(&self, parts: &UrlParts) -> Vec<(String, String)> {
        let options = self.default_options.iter().filter(|(conditions, _)| parts.satisfies(conditions));
        let options = options.map(|(_, (name, value))| ((*name).to_owned(), self.expand_template(value, parts)));
        options.filter(|(_, value)| !value.is_empty()).collect()
    }

    /// Appends the `options` that have a value to `url`, unless the driver takes them only as properties.
    pub fn append_options(&self, mut url: String, options: &[(String, String)]) -> String {
        if let OptionSyntax::Url(indicator, separator) = self.option_syntax {
            for (name, value) in options.iter().filter(|(_, value)| !value.is_empty()) {
                let delimiter = if url.contains('=') { separator } else { indicator };
                url.extend([delimiter, name, "=", value]);
            }
        }
        url
    }

    fn expand_template(&self, template: &str, parts: &UrlParts) -> String {
        // Kettle concatenates Java's null for an empty tag. The native drivers have defaults instead.
        let missing_text = if self.vendor.is_some() { "" } else { "null" };
        expand_placeholders(template, &|name| {
            let (value, default) = match name {
                "host" => (parts.host, missing_text),
                "port" => (parts.port, "-1"),
                "database" => (parts.database, missing_text),
                "server_name" => (parts.server_name, missing_text),
                "account" => (parts.host.split('.').next().unwrap_or_default(), missing_text),
                attribute => return (parts.get_attribute)(attribute.trim_start_matches('@')),
            };
            if value.is_empty() { default } else { value }.to_owned()
        })
    }
}

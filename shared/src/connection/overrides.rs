//! Applies the connection overrides of a project file.

use super::{Attribute, CUSTOM_DRIVER_CLASS, CUSTOM_URL, Connection, PORT};
use crate::project_settings::ConnectionOverride;
use crate::settings::{Settings, Templated};
use crate::xml::Element;

impl Connection {
    /// Returns the connection that `settings` define by themselves, or `None` if they name no database type.
    pub fn from_override(settings: &ConnectionOverride) -> Option<Self> {
        settings.database_type.as_ref()?;
        let defaults = Self::from_element(&Element::parse(Self::NEW_XML).ok()?);
        let mut connection =
            Self { name: settings.name.clone(), host: Templated::default(), port: Templated::default(), ..defaults };
        connection.apply_override(settings);
        Some(connection)
    }

    pub fn apply_override(&mut self, settings: &ConnectionOverride) {
        if settings.host.is_some() || settings.url.is_some() || settings.database_type.is_some() {
            self.access = "Native".to_owned();
        }
        let values = [
            (&mut self.kind, &settings.database_type),
            (&mut self.host.0, &settings.host),
            (&mut self.port.0, &settings.port),
            (&mut self.database.0, &settings.database),
            (&mut self.user.0, &settings.user),
            (&mut self.password.0, &settings.password),
        ];
        for (current_value, value) in values {
            if let Some(value) = value {
                current_value.clone_from(value);
            }
        }
        if settings.url.is_some() {
            self.kind = "GENERIC".to_owned();
        }
        for (code, value) in
            [(PORT, &settings.port), (CUSTOM_URL, &settings.url), (CUSTOM_DRIVER_CLASS, &settings.driver)]
        {
            if let Some(value) = value {
                self.attributes.retain(|attribute| attribute.code != code);
                self.attributes.push(Attribute { code: code.to_owned(), value: Templated(value.clone()) });
            }
        }
    }

    /// Returns every setting that may contain a variable, one on each line.
    pub fn join_templates(&self) -> String {
        let texts = [&self.host.0, &self.port.0, &self.database.0, &self.user.0, &self.password.0, &self.server_name.0];
        let attributes = self.attributes.iter().map(|attribute| &attribute.value.0);
        texts.into_iter().chain(attributes).map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

/// Splits the JDBC URL of an embedded database into the text before its path, the path, and its options.
pub fn split_embedded_url(url: &str) -> Option<[&str; 3]> {
    const PREFIXES: [&str; 6] =
        ["jdbc:h2:file:", "jdbc:h2:", "jdbc:sqlite:", "jdbc:hsqldb:file:", "jdbc:derby:", "jdbc:ucanaccess://"];
    let (prefix, rest) = PREFIXES.into_iter().find_map(|prefix| Some((prefix, url.strip_prefix(prefix)?)))?;
    let (path, options) = rest.split_at(rest.find([';', '?']).unwrap_or(rest.len()));
    Some([prefix, path, options])
}

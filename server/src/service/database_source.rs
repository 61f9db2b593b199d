//! Opens the database that a command line names by a connection or a URL. The session is read-only.

use std::path::Path;

use anyhow::{Result, anyhow};
use percent_encoding::percent_decode_str;
use samovar_core::error::StepResult;
use samovar_core::log::Logger;
use samovar_database::{ConnectionConfig, Database, Definition};
use samovar_io::{AccessMode, IoContext};
use samovar_runtime::RunRequest;
use samovar_shared::api::run::LogLevel;
use samovar_shared::connection::{CUSTOM_URL, Connection, TIMESTAMPS};
use samovar_shared::settings::Settings;
use samovar_shared::xml::Element;

use super::database::build_connection_config;
use super::run_context::resolve_variables;

const USER_VARIABLE: &str = "SAMOVAR_DATABASE_USER";
const PASSWORD_VARIABLE: &str = "SAMOVAR_DATABASE_PASSWORD";
/// The URL schemes of other tools, and the JDBC driver of each.
const SCHEMES: [(&str, &str); 4] =
    [("postgres", "postgresql"), ("postgresql", "postgresql"), ("mysql", "mysql"), ("mariadb", "mariadb")];

pub fn is_database_url(text: &str) -> bool {
    text.starts_with("jdbc:") || text.contains("://")
}

/// Connects to a URL, or to the connection that a run of `request` would have under that name.
pub async fn connect_by_name(request: &RunRequest, name_or_url: &str) -> Result<Database> {
    if is_database_url(name_or_url) {
        return connect_to_element(request, &build_url_connection(name_or_url)?, Path::new("the command line")).await;
    }
    connect(|logger| build_connection_config(request, name_or_url, false, logger)).await
}

/// Connects to the `<connection>` `element`, which `origin` defines.
pub async fn connect_to_element(request: &RunRequest, element: &Element, origin: &Path) -> Result<Database> {
    let definition = Definition { connection: Connection::from_element(element), shared_file: Some(origin.to_owned()) };
    connect(|logger| {
        let io = IoContext::new(Path::new("."), AccessMode::ReadOnly, logger.clone());
        ConnectionConfig::new(&definition, &resolve_variables(request), &io, logger)
    })
    .await
}

async fn connect(build_config: impl FnOnce(&Logger) -> StepResult<ConnectionConfig>) -> Result<Database> {
    let logger = Logger::new(LogLevel::Nothing, None);
    let result = async { Database::connect(build_config(&logger)?).await }.await;
    result.map_err(|error| anyhow!(logger.redact_secrets(&error.to_string())))
}

/// Returns a Generic connection. Credentials that `url` lacks come from the process environment.
fn build_url_connection(url: &str) -> Result<Element> {
    let [mut user, mut password] =
        [USER_VARIABLE, PASSWORD_VARIABLE].map(|name| std::env::var(name).unwrap_or_default());
    let jdbc_url = match url.split_once("://").filter(|_| !url.starts_with("jdbc:")) {
        None => url.to_owned(),
        Some((scheme, mut location)) => {
            let driver = SCHEMES.iter().find(|(known_scheme, _)| *known_scheme == scheme);
            let (_, driver) = driver.ok_or_else(|| anyhow!("the URL scheme {scheme:?} is unknown; use a jdbc: URL"))?;
            let authority = location.split('/').next().unwrap_or_default();
            if let Some((credentials, _)) = authority.rsplit_once('@') {
                let mut parts =
                    credentials.splitn(2, ':').map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
                user = parts.next().unwrap_or(user);
                password = parts.next().unwrap_or(password);
                location = &location[credentials.len() + 1..];
            }
            format!("jdbc:{driver}://{location}")
        }
    };
    let mut connection = Element::with_values(
        "connection",
        &[("name", "URL"), ("type", "GENERIC"), ("username", &user), ("password", &password)],
    );
    for (code, value) in [(CUSTOM_URL, jdbc_url.as_str()), (TIMESTAMPS, "Y")] {
        let attribute = Element::with_values("attribute", &[("code", code), ("attribute", value)]);
        connection.insert_row("attributes/attribute", usize::MAX, &attribute, &Default::default());
    }
    Ok(connection)
}

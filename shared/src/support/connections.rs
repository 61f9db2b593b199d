//! Which database connections are supported.

use serde::{Deserialize, Serialize};

use super::paths::find_windows_path_blocker;
use super::{Blocker, BlockerKind, HostInfo};
use crate::connection::Connection;
use crate::names::is_same_connection;
use crate::settings::Settings;
use crate::variables::Variables;
use crate::xml::Element;

/// What the support check needs of a connection. It holds no credentials, so the web UI may get it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ConnectionSupport {
    pub name: String,
    /// It has a database for each partition.
    pub is_clustered: bool,
    /// The project file overrides it, or defines it.
    pub is_from_project: bool,
    pub blocker: Option<Blocker>,
}

impl ConnectionSupport {
    pub fn new(connection: &Connection, variables: &Variables, host: &HostInfo) -> Self {
        let find_file_blocker = || {
            let path = connection.find_embedded_path(variables).filter(|_| host.rejects_windows_paths)?;
            let source_text = if connection.database.is_empty() { path.as_str() } else { connection.database.as_str() };
            find_windows_path_blocker(&host.path_mappings.apply(&path), source_text)
        };
        let type_blocker =
            connection.require_supported_type().err().map(|reason| Blocker::new(BlockerKind::Connection, reason));
        Self {
            name: connection.name.clone(),
            is_clustered: connection.get_flag("IS_CLUSTERED"),
            is_from_project: variables.project().find_connection(&connection.name).is_some(),
            blocker: type_blocker.or_else(find_file_blocker),
        }
    }

    /// Adds the blocker of a missing driver, unless the connection has another.
    pub(super) fn with_host_drivers(self, host: &HostInfo) -> Self {
        let missing_driver = host.missing_drivers.iter().find(|(name, _)| is_same_connection(name, &self.name));
        let driver_blocker = missing_driver.map(|(_, message)| Blocker::new(BlockerKind::Driver, message));
        Self { blocker: self.blocker.or(driver_blocker), ..self }
    }

    pub(super) fn from_element(element: &Element, variables: &Variables, host: &HostInfo) -> Self {
        Self::new(&Connection::from_element(element), variables, host)
    }
}

//! Finds the JRE or JDBC driver that a connection needs and this machine lacks. It starts no JVM.

use std::path::Path;

use samovar_io::{IoContext, resolve_path};
use samovar_jvm::JavaInstallation;
use samovar_shared::variables::Variables;

use crate::definition::{Definition, Definitions, is_jdbc_forced};
use crate::jdbc::require_driver_class;

impl Definitions {
    /// Returns the name of each connection that cannot be opened, and a message that says what to install. A driver that
    /// depends on a variable that `variables` lacks is not reported.
    pub fn list_missing_drivers(&self, variables: &Variables) -> Vec<(String, String)> {
        // The default location of `jdbc.properties` is relative to the document.
        let directory_url = variables.get("Internal.Entry.Current.Directory").unwrap_or(".");
        let directory = resolve_path(Path::new("."), directory_url).unwrap_or_default();
        let io = IoContext::for_analysis(&directory, variables);
        let find_problem = |definition: &Definition| {
            // A definition in `shared.xml` overrides the document's.
            let name = &definition.connection.name;
            Some((name.clone(), self.find(name)?.find_missing_driver(variables, &io)?))
        };
        self.0.iter().filter_map(find_problem).collect()
    }
}

impl Definition {
    fn find_missing_driver(&self, variables: &Variables, io: &IoContext) -> Option<String> {
        let driver = match self.connection.is_jndi() {
            true => self.resolve_url(variables, io).ok()?.get_driver(),
            false => self.connection.find_driver(variables)?,
        };
        if driver.vendor.is_some() && !is_jdbc_forced() {
            return None;
        }
        require_driver_class(driver, &JavaInstallation::discover(variables)).err()
    }
}

//! What a User defined Java class needs to open one of the file's connections itself, through JDBC.

use samovar_core::error::StepResult;
use samovar_jvm::JavaInstallation;
use samovar_jvm::jdbc::{ColumnDescription, RowLayout};
use samovar_shared::sql::script::split_statements;
use samovar_shared::variables::Variables;

use super::columns::ResultColumns;
use super::driver::{build_properties, require_driver_class};
use crate::driver::ConnectionConfig;

pub struct UserConnection<'a> {
    pub driver_class: String,
    pub url: &'a str,
    pub properties: Vec<(String, String)>,
    /// The statements to run after connecting.
    pub connect_statements: Vec<String>,
}

impl ConnectionConfig {
    /// Fails if the driver is not on the class path of `installation`.
    pub fn build_user_connection(&self, installation: &JavaInstallation) -> StepResult<UserConnection<'_>> {
        Ok(UserConnection {
            driver_class: require_driver_class(self.jdbc_url.get_driver(), installation)?,
            url: &self.jdbc_url.text,
            properties: build_properties(&self.jdbc_url),
            connect_statements: split_statements(&self.connect_sql, self.dialect.get_syntax())?,
        })
    }

    pub fn map_user_columns(&self, columns: &[ColumnDescription], variables: &Variables) -> RowLayout {
        ResultColumns::new(columns, &self.connection.create_sql_generator(variables)).layout
    }
}

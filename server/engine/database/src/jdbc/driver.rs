//! Opens JDBC connections.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use samovar_core::log::Logger;
use samovar_io::IoContext;
use samovar_jvm::jdbc::Connection;
use samovar_jvm::{JavaError, JavaInstallation, Jvm, JvmConfig, Library, MissingDependency};
use samovar_shared::connection::{DriverRequirement, JdbcUrl};
use samovar_shared::dialect::{DialectId, SqlGenerator};
use samovar_shared::variables::Variables;

use super::session::JdbcSession;
use crate::driver::{ConnectionConfig, Driver, Session};
use crate::error::ConnectError;

/// The classes of Connector/J 8, Connector/J 5 and MariaDB's driver. All accept a `jdbc:mysql:` URL.
const MYSQL_DRIVER_CLASSES: [&str; 3] =
    ["com.mysql.cj.jdbc.Driver", "com.mysql.jdbc.Driver", "org.mariadb.jdbc.Driver"];

pub struct JdbcDriver {
    generator: SqlGenerator,
    /// For a connection outside a run. It starts on first use.
    standalone_jvm: Jvm,
}

impl JdbcDriver {
    pub fn new(generator: SqlGenerator, variables: &Variables, io: &IoContext, logger: &Logger) -> Self {
        let standalone_jvm = Jvm::new(JvmConfig {
            installation: JavaInstallation::discover(variables),
            variables: variables.clone(),
            working_directory: io.resolve_path(".").unwrap_or_default(),
            logger: logger.clone(),
        });
        Self { generator, standalone_jvm }
    }

    async fn open_session(&self, config: &ConnectionConfig) -> Result<Box<dyn Session>, ConnectError> {
        let jdbc_url = &config.jdbc_url;
        let jvm = config.run_jvm.as_ref().unwrap_or(&self.standalone_jvm);
        let driver_class =
            &require_driver_class(jdbc_url.get_driver(), jvm.installation()).map_err(ConnectError::Other)?;
        let mut properties = build_properties(jdbc_url);
        if !config.io.allows_writes() {
            properties
                .extend(find_preview_property(jdbc_url)?.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        let connection =
            Connection::connect(jvm, config.logger.clone(), driver_class, &jdbc_url.text, &properties).await;
        // A driver may quote the URL, which may hold secrets.
        let to_connect_error = |error: JavaError| {
            ConnectError::Other(error.to_string().replace(&jdbc_url.text, &jdbc_url.format_location()))
        };
        let mut session =
            JdbcSession::new(connection.map_err(to_connect_error)?, self.generator.clone(), config.dialect.clone());
        if !config.io.allows_writes() {
            session.begin_read_only().await?;
        }
        Ok(Box::new(session))
    }
}

impl Driver for JdbcDriver {
    fn is_jdbc(&self) -> bool {
        true
    }

    fn connect<'a>(&'a self, config: &'a ConnectionConfig) -> BoxFuture<'a, Result<Box<dyn Session>, ConnectError>> {
        self.open_session(config).boxed()
    }
}

/// Returns the connection properties, with the credentials.
pub(super) fn build_properties(jdbc_url: &JdbcUrl) -> Vec<(String, String)> {
    let mut properties = jdbc_url.properties.clone();
    if !jdbc_url.user.is_empty() || !jdbc_url.password.is_empty() {
        let credentials = [("user", &jdbc_url.user), ("password", &jdbc_url.password)];
        properties.extend(credentials.map(|(name, value)| (name.to_owned(), value.clone())));
    }
    properties
}

/// Returns the class to load for `driver`, or else a message that says what to install.
pub fn require_driver_class(driver: DriverRequirement, installation: &JavaInstallation) -> Result<String, String> {
    let DriverRequirement { server_type, class_name, .. } = driver;
    if class_name.is_empty() {
        return Err("its connection names no JDBC driver class".to_owned());
    }
    let has_mysql_url = server_type.get_default_driver_class() == MYSQL_DRIVER_CLASSES[0];
    let mut candidates =
        [class_name.as_str()].into_iter().chain(MYSQL_DRIVER_CLASSES.into_iter().filter(|_| has_mysql_url));
    let class_name = candidates.find(|name| installation.has_class(name)).unwrap_or(&class_name);
    let subject = format!("its {} connection needs a JDBC driver", server_type.name);
    match installation.require(&[Library { class_name, jar: server_type.jar }]) {
        Ok(()) => Ok(class_name.to_owned()),
        Err(missing @ MissingDependency::Runtime) => {
            Err(format!("{subject} ({class_name}, from {} on SAMOVAR_CLASSPATH), and {missing}", server_type.jar))
        }
        Err(missing) => Err(format!("{subject}, and {missing}")),
    }
}

/// Returns the property that keeps an embedded database from creating its files.
fn find_preview_property(jdbc_url: &JdbcUrl) -> Result<Option<(&'static str, &'static str)>, ConnectError> {
    let url = jdbc_url.text.to_ascii_lowercase();
    let has_option = |name: &str| {
        url.contains(&format!(";{name}="))
            || jdbc_url.properties.iter().any(|(property, _)| property.eq_ignore_ascii_case(name))
    };
    let is_in_memory = url.contains(":mem");
    Ok(match jdbc_url.server_type.dialect {
        DialectId::H2 if has_option("init") => {
            return Err(ConnectError::Other("a preview cannot use the option INIT, which runs SQL".to_owned()));
        }
        DialectId::H2 if !is_in_memory && !has_option("ifexists") => Some(("IFEXISTS", "TRUE")),
        DialectId::Hsqldb if !is_in_memory => Some(("ifexists", "true")),
        DialectId::Sqlite if !is_in_memory => Some(("open_mode", "1")),
        _ => None,
    })
}

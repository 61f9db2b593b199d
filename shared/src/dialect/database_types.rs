//! The drivers and URLs of all database types.

use super::database_type::Condition::{
    self, Attribute, DatabasePrefix, HostWithoutDomain, NoDatabase, NoHost, NoPort, OciAccess,
};
use super::{DatabaseType, DialectId, OptionSyntax, Vendor};

const QUERY_OPTIONS: OptionSyntax = OptionSyntax::Url("?", "&");
const AUTHENTICATION: &str = "jdbcAuthMethod";
const REDSHIFT_IAM: &[Condition] = &[Attribute(AUTHENTICATION, "IAM Credentials")];
const REDSHIFT_PROFILE: &[Condition] = &[Attribute(AUTHENTICATION, "Profile")];
const AZURE_ENCRYPTION: &[Condition] = &[Attribute("azureAlwaysEncryptionEnabled", "true")];

/// The defaults of a type that needs a JDBC driver.
const JDBC: DatabaseType = DatabaseType {
    code: "",
    name: "",
    kettle_name: "",
    vendor: None,
    dialect: DialectId::Generic,
    default_port: 0,
    jar: "",
    inherits_options_from: "",
    option_syntax: OptionSyntax::Url(";", ";"),
    instance_property: "",
    driver_class: "",
    driver_class_variants: &[],
    url: "",
    url_variants: &[],
    default_options: &[],
};

const POSTGRESQL: DatabaseType = DatabaseType {
    code: "POSTGRESQL",
    name: "PostgreSQL",
    kettle_name: "PostgreSQL",
    dialect: DialectId::Postgres,
    default_port: 5432,
    driver_class: "org.postgresql.Driver",
    jar: "postgresql.jar",
    url: "jdbc:postgresql://{host}:{port}/{database}",
    vendor: Some(Vendor::Postgres),
    option_syntax: QUERY_OPTIONS,
    ..JDBC
};

const MYSQL: DatabaseType = DatabaseType {
    code: "MYSQL",
    name: "MySQL",
    kettle_name: "MySQL",
    dialect: DialectId::MySql,
    default_port: 3306,
    driver_class: "com.mysql.cj.jdbc.Driver",
    jar: "mysql-connector-j.jar",
    url: "jdbc:mysql://{host}:{port}/{database}",
    vendor: Some(Vendor::MySql),
    option_syntax: QUERY_OPTIONS,
    inherits_options_from: "MARIADB",
    ..JDBC
};

/// In the order in which the connection editor lists them: the common types, then the others by name.
pub static DATABASE_TYPES: &[DatabaseType] = &[
    POSTGRESQL,
    MYSQL,
    DatabaseType {
        code: "MARIADB",
        name: "MariaDB",
        kettle_name: "MariaDB",
        driver_class: "org.mariadb.jdbc.Driver",
        jar: "mariadb-java-client.jar",
        url: "jdbc:mariadb://{host}:{port}/{database}",
        inherits_options_from: "MYSQL",
        ..MYSQL
    },
    DatabaseType {
        code: "SQLITE",
        name: "SQLite",
        kettle_name: "SQLite",
        dialect: DialectId::Sqlite,
        driver_class: "org.sqlite.JDBC",
        jar: "sqlite-jdbc.jar",
        url: "jdbc:sqlite:{database}",
        vendor: Some(Vendor::Sqlite),
        option_syntax: OptionSyntax::Properties,
        ..JDBC
    },
    DatabaseType {
        code: "ORACLE",
        name: "Oracle",
        kettle_name: "Oracle",
        dialect: DialectId::Oracle,
        default_port: 1521,
        driver_class: "oracle.jdbc.driver.OracleDriver",
        jar: "ojdbc8.jar",
        url: "jdbc:oracle:thin:@{host}:{port}:{database}",
        option_syntax: OptionSyntax::Properties,
        url_variants: &[
            (&[OciAccess, NoHost], "jdbc:oracle:oci:@{database}"),
            (
                &[OciAccess],
                "jdbc:oracle:oci:@(description=(address=(host={host})(protocol=tcp)(port={port}))\
                 (connect_data=(sid={database})))",
            ),
            (&[DatabasePrefix("/")], "jdbc:oracle:thin:@{host}:{port}{database}"),
            (&[DatabasePrefix(":")], "jdbc:oracle:thin:@{host}:{port}{database}"),
            (&[NoHost, NoPort], "jdbc:oracle:thin:@{database}"),
        ],
        ..JDBC
    },
    DatabaseType {
        code: "MSSQLNATIVE",
        name: "SQL Server (Microsoft driver)",
        kettle_name: "MS SQL Server (Native)",
        dialect: DialectId::SqlServerNative,
        default_port: 1433,
        driver_class: "com.microsoft.sqlserver.jdbc.SQLServerDriver",
        jar: "mssql-jdbc.jar",
        url: "jdbc:sqlserver://{host}:{port};databaseName={database}",
        inherits_options_from: "MSSQL",
        instance_property: "instanceName",
        url_variants: &[(&[NoPort], "jdbc:sqlserver://{host};databaseName={database}")],
        default_options: &[
            (&[], ("integratedSecurity", "false")),
            (&[], ("integratedSecurity", "{@MSSQLUseIntegratedSecurity}")),
        ],
        ..JDBC
    },
    DatabaseType {
        code: "MSSQL",
        name: "SQL Server (jTDS driver)",
        kettle_name: "MS SQL Server",
        dialect: DialectId::SqlServer,
        default_port: 1433,
        driver_class: "net.sourceforge.jtds.jdbc.Driver",
        jar: "jtds.jar",
        url: "jdbc:jtds:sqlserver://{host}:{port}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "GENERIC",
        name: "Generic (JDBC URL)",
        kettle_name: "Generic database",
        driver_class: "{@CUSTOM_DRIVER_CLASS}",
        jar: "the JDBC driver's jar",
        url: "{@CUSTOM_URL}",
        ..JDBC
    },
    DatabaseType {
        code: "REDSHIFT",
        name: "Amazon Redshift",
        kettle_name: "Redshift",
        dialect: DialectId::Redshift,
        default_port: 5439,
        driver_class: "com.amazon.redshift.jdbc.Driver",
        jar: "redshift-jdbc42.jar",
        url: "jdbc:redshift://{host}:{port}/{database}",
        inherits_options_from: "POSTGRESQL",
        url_variants: &[
            (REDSHIFT_IAM, "jdbc:redshift:iam://{host}:{port}/{database}"),
            (REDSHIFT_PROFILE, "jdbc:redshift:iam://{host}:{port}/{database}"),
        ],
        default_options: &[
            (&[], ("loginTimeout", "10")),
            (&[], ("tcpKeepAlive", "true")),
            (REDSHIFT_IAM, ("AccessKeyID", "{@iamAccessKeyId}")),
            (REDSHIFT_IAM, ("SecretAccessKey", "{@iamSecretAccessKey}")),
            (REDSHIFT_IAM, ("SessionToken", "{@iamSessionToken}")),
            (REDSHIFT_PROFILE, ("Profile", "{@iamProfileName}")),
        ],
        ..POSTGRESQL
    },
    DatabaseType {
        code: "DERBY",
        name: "Apache Derby",
        kettle_name: "Apache Derby",
        dialect: DialectId::Derby,
        default_port: 1527,
        driver_class: "org.apache.derby.jdbc.ClientDriver",
        jar: "derbyclient.jar (derby.jar for an embedded database)",
        url: "jdbc:derby://{host}:{port}/{database}",
        driver_class_variants: &[(&[NoHost], "org.apache.derby.jdbc.EmbeddedDriver")],
        url_variants: &[(&[NoHost], "jdbc:derby:{database}")],
        ..JDBC
    },
    DatabaseType {
        code: "HIVE2",
        name: "Apache Hive",
        kettle_name: "Hadoop Hive 2",
        dialect: DialectId::Hive,
        default_port: 10000,
        driver_class: "org.apache.hive.jdbc.HiveDriver",
        jar: "hive-jdbc-standalone.jar",
        url: "jdbc:hive2://{host}:{port}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "AS/400",
        name: "AS/400",
        kettle_name: "AS/400",
        driver_class: "com.ibm.as400.access.AS400JDBCDriver",
        jar: "jt400.jar",
        url: "jdbc:as400://{host}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "AZURESQLDB",
        name: "Azure SQL DB",
        kettle_name: "Azure SQL DB",
        dialect: DialectId::SqlServer,
        default_port: 1433,
        driver_class: "com.microsoft.sqlserver.jdbc.SQLServerDriver",
        jar: "mssql-jdbc.jar",
        url: "jdbc:sqlserver://{host}:{port};database={database}",
        inherits_options_from: "MSSQL",
        default_options: &[
            (&[], ("encrypt", "true")),
            (&[], ("trustServerCertificate", "false")),
            (&[], ("hostNameInCertificate", "*.database.windows.net")),
            (&[], ("loginTimeout", "30")),
            (AZURE_ENCRYPTION, ("columnEncryptionSetting", "Enabled")),
            (AZURE_ENCRYPTION, ("keyVaultProviderClientId", "{@azureClientSecretId}")),
            (AZURE_ENCRYPTION, ("keyVaultProviderClientKey", "{@azureClientSecretKey}")),
            (
                &[Attribute(AUTHENTICATION, "Azure Active Directory - Password")],
                ("authentication", "ActiveDirectoryPassword"),
            ),
            (
                &[Attribute(AUTHENTICATION, "Azure Active Directory - Universal With MFA")],
                ("authentication", "ActiveDirectoryInteractive"),
            ),
            (
                &[Attribute(AUTHENTICATION, "Azure Active Directory - Integrated")],
                ("authentication", "ActiveDirectoryIntegrated"),
            ),
        ],
        ..JDBC
    },
    DatabaseType {
        code: "INTERBASE",
        name: "Borland Interbase",
        kettle_name: "Borland Interbase",
        default_port: 3050,
        driver_class: "interbase.interclient.Driver",
        jar: "interclient.jar",
        url: "jdbc:interbase://{host}:{port}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "INFINIDB",
        name: "Calpont InfiniDB",
        kettle_name: "Calpont InfiniDB",
        inherits_options_from: "MYSQL",
        ..MYSQL
    },
    DatabaseType {
        code: "EXASOL4",
        name: "Exasol",
        kettle_name: "Exasol 4",
        default_port: 8563,
        driver_class: "com.exasol.jdbc.EXADriver",
        jar: "exajdbc.jar",
        url: "jdbc:exa:{host}:{port}",
        ..JDBC
    },
    DatabaseType {
        code: "EXTENDB",
        name: "ExtenDB",
        kettle_name: "ExtenDB",
        default_port: 6453,
        driver_class: "com.extendb.connect.XDBDriver",
        jar: "xdbjdbc.jar",
        url: "jdbc:xdb://{host}:{port}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "FIREBIRD",
        name: "Firebird",
        kettle_name: "Firebird SQL",
        dialect: DialectId::Firebird,
        default_port: 3050,
        driver_class: "org.firebirdsql.jdbc.FBDriver",
        jar: "jaybird.jar",
        url: "jdbc:firebirdsql://{host}:{port}/{database}",
        option_syntax: QUERY_OPTIONS,
        ..JDBC
    },
    DatabaseType {
        code: "GOOGLEBIGQUERY",
        name: "Google BigQuery",
        kettle_name: "Google BigQuery",
        dialect: DialectId::Hive,
        default_port: 443,
        driver_class: "com.simba.googlebigquery.jdbc42.Driver",
        jar: "GoogleBigQueryJDBC42.jar",
        url: "jdbc:bigquery://{host}:{port};ProjectId={database}",
        url_variants: &[(&[NoPort], "jdbc:bigquery://{host}:443;ProjectId={database}")],
        ..JDBC
    },
    DatabaseType {
        code: "GREENPLUM",
        name: "Greenplum",
        kettle_name: "Greenplum",
        dialect: DialectId::Greenplum,
        inherits_options_from: "POSTGRESQL",
        ..POSTGRESQL
    },
    DatabaseType {
        code: "SQLBASE",
        name: "Gupta SQL Base",
        kettle_name: "Gupta SQL Base",
        default_port: 2155,
        driver_class: "jdbc.gupta.sqlbase.SqlbaseDriver",
        jar: "SQLBaseJDBC.jar",
        url: "jdbc:sqlbase://{host}:{port}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "H2",
        name: "H2",
        kettle_name: "H2",
        dialect: DialectId::H2,
        default_port: 8082,
        driver_class: "org.h2.Driver",
        jar: "h2.jar",
        url: "jdbc:h2:tcp://{host}:{port}/{database}",
        url_variants: &[(&[DatabasePrefix("mem:")], "jdbc:h2:{database}"), (&[NoHost, NoPort], "jdbc:h2:{database}")],
        ..JDBC
    },
    DatabaseType {
        code: "HYPERSONIC",
        name: "HSQLDB",
        kettle_name: "Hypersonic",
        dialect: DialectId::Hsqldb,
        default_port: 9001,
        driver_class: "org.hsqldb.jdbcDriver",
        jar: "hsqldb.jar",
        url: "jdbc:hsqldb:hsql://{host}:{port}/{database}",
        url_variants: &[(&[NoHost, NoPort], "jdbc:hsqldb:{database}")],
        ..JDBC
    },
    DatabaseType {
        code: "DB2",
        name: "IBM DB2",
        kettle_name: "IBM DB2",
        dialect: DialectId::Db2,
        default_port: 50000,
        driver_class: "com.ibm.db2.jcc.DB2Driver",
        jar: "db2jcc4.jar",
        url: "jdbc:db2://{host}:{port}/{database}",
        option_syntax: OptionSyntax::Properties,
        ..JDBC
    },
    DatabaseType {
        code: "INFOBRIGHT",
        name: "Infobright",
        kettle_name: "Infobright",
        default_port: 5029,
        inherits_options_from: "MYSQL",
        ..MYSQL
    },
    DatabaseType {
        code: "INFORMIX",
        name: "Informix",
        kettle_name: "Informix",
        dialect: DialectId::Informix,
        default_port: 1526,
        driver_class: "com.informix.jdbc.IfxDriver",
        jar: "ifxjdbc.jar",
        url: "jdbc:informix-sqli://{host}:{port}/{database}:INFORMIXSERVER={server_name};DELIMIDENT=Y",
        ..JDBC
    },
    DatabaseType {
        code: "INGRES",
        name: "Ingres",
        kettle_name: "Ingres",
        driver_class: "com.ingres.jdbc.IngresDriver",
        jar: "iijdbc.jar",
        url: "jdbc:ingres://{host}:{port}/{database}",
        url_variants: &[(&[NoPort], "jdbc:ingres://{host}:II7/{database}")],
        ..JDBC
    },
    DatabaseType {
        code: "VECTORWISE",
        name: "Ingres VectorWise",
        kettle_name: "Ingres VectorWise",
        driver_class: "com.ingres.jdbc.IngresDriver",
        jar: "iijdbc.jar",
        url: "jdbc:ingres://{host}:{port}/{database}",
        inherits_options_from: "INGRES",
        url_variants: &[(&[NoPort], "jdbc:ingres://{host}:VW7/{database}")],
        ..JDBC
    },
    DatabaseType {
        code: "CACHE",
        name: "Intersystems Cache",
        kettle_name: "Intersystems Cache",
        default_port: 1972,
        driver_class: "com.intersys.jdbc.CacheDriver",
        jar: "CacheDB.jar",
        url: "jdbc:Cache://{host}:{port}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "KINGBASEES",
        name: "KingbaseES",
        kettle_name: "KingbaseES",
        default_port: 54321,
        driver_class: "com.kingbase.Driver",
        jar: "kingbasejdbc4.jar",
        url: "jdbc:kingbase://{host}:{port}/{database}",
        option_syntax: QUERY_OPTIONS,
        ..JDBC
    },
    DatabaseType {
        code: "LucidDB",
        name: "LucidDB",
        kettle_name: "LucidDB",
        default_port: 8034,
        driver_class: "org.luciddb.jdbc.LucidDbClientDriver",
        jar: "LucidDbClient.jar",
        url: "jdbc:luciddb:http://{host}:{port}",
        url_variants: &[(&[NoPort], "jdbc:luciddb:http://{host}")],
        ..JDBC
    },
    DatabaseType {
        code: "SAPDB",
        name: "MaxDB (SAP DB)",
        kettle_name: "MaxDB (SAP DB)",
        driver_class: "com.sap.dbtech.jdbc.DriverSapDB",
        jar: "sapdbc.jar",
        url: "jdbc:sapdb://{host}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "MONETDB",
        name: "MonetDB",
        kettle_name: "MonetDB",
        dialect: DialectId::MonetDb,
        default_port: 50000,
        driver_class: "nl.cwi.monetdb.jdbc.MonetDriver",
        jar: "monetdb-jdbc.jar",
        url: "jdbc:monetdb://{host}:{port}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "NETEZZA",
        name: "Netezza",
        kettle_name: "Netezza",
        dialect: DialectId::Netezza,
        default_port: 5480,
        driver_class: "org.netezza.Driver",
        jar: "nzjdbc.jar",
        url: "jdbc:netezza://{host}:{port}/{database}",
        option_syntax: QUERY_OPTIONS,
        ..JDBC
    },
    DatabaseType {
        code: "OCEANBASE",
        name: "OceanBase (MySQL mode)",
        kettle_name: "OceanBase",
        default_port: 2881,
        driver_class: "com.oceanbase.jdbc.Driver",
        jar: "oceanbase-client.jar",
        url: "jdbc:oceanbase://{host}:{port}/{database}",
        inherits_options_from: "MYSQL",
        ..MYSQL
    },
    DatabaseType {
        code: "ORACLERDB",
        name: "Oracle RDB",
        kettle_name: "Oracle RDB",
        driver_class: "oracle.rdb.jdbc.rdbThin.Driver",
        jar: "rdbthin.jar",
        url: "jdbc:rdbThin://{host}:{port}/{database}",
        option_syntax: OptionSyntax::Properties,
        ..JDBC
    },
    DatabaseType {
        code: "SNOWFLAKEHV",
        name: "Snowflake",
        kettle_name: "Snowflake",
        dialect: DialectId::Snowflake,
        default_port: 443,
        driver_class: "com.snowflake.client.jdbc.SnowflakeDriver",
        jar: "snowflake-jdbc.jar",
        url: "jdbc:snowflake://{host}:{port}/?account={account}&db={database}",
        option_syntax: QUERY_OPTIONS,
        url_variants: &[(
            &[HostWithoutDomain],
            "jdbc:snowflake://{host}.snowflakecomputing.com:{port}/?account={account}&db={database}",
        )],
        default_options: &[(&[], ("warehouse", "{@warehouse}"))],
        ..JDBC
    },
    DatabaseType {
        code: "SYBASE",
        name: "Sybase",
        kettle_name: "Sybase",
        dialect: DialectId::Sybase,
        default_port: 5001,
        driver_class: "net.sourceforge.jtds.jdbc.Driver",
        jar: "jtds.jar",
        url: "jdbc:jtds:sybase://{host}:{port}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "SYBASEIQ",
        name: "Sybase IQ",
        kettle_name: "SybaseIQ",
        dialect: DialectId::Sybase,
        default_port: 2638,
        driver_class: "com.sybase.jdbc3.jdbc.SybDriver",
        jar: "jconn3.jar",
        url: "jdbc:sybase:Tds:{host}:{port}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "TERADATA",
        name: "Teradata",
        kettle_name: "Teradata",
        dialect: DialectId::Teradata,
        default_port: 1025,
        driver_class: "com.teradata.jdbc.TeraDriver",
        jar: "terajdbc4.jar",
        url: "jdbc:teradata://{host}/DATABASE={database}",
        option_syntax: OptionSyntax::Url("/", ","),
        url_variants: &[(&[NoDatabase], "jdbc:teradata://{host}")],
        default_options: &[(&[], ("DBS_PORT", "{port}"))],
        ..JDBC
    },
    DatabaseType {
        code: "TIDB",
        name: "TiDB",
        kettle_name: "TiDB",
        default_port: 4000,
        inherits_options_from: "MYSQL",
        ..MYSQL
    },
    DatabaseType {
        code: "UNIVERSE",
        name: "UniVerse",
        kettle_name: "UniVerse database",
        driver_class: "com.ibm.u2.jdbc.UniJDBCDriver",
        jar: "unijdbc.jar",
        url: "jdbc:ibm-u2://{host}/{database}",
        ..JDBC
    },
    DatabaseType {
        code: "VERTICA5",
        name: "Vertica 5+",
        kettle_name: "Vertica 5+",
        dialect: DialectId::Vertica,
        default_port: 5433,
        driver_class: "com.vertica.jdbc.Driver",
        jar: "vertica-jdbc.jar",
        url: "jdbc:vertica://{host}:{port}/{database}",
        option_syntax: QUERY_OPTIONS,
        inherits_options_from: "VERTICA",
        ..JDBC
    },
    DatabaseType {
        code: "VERTICA",
        name: "Vertica 4",
        kettle_name: "Vertica",
        dialect: DialectId::Vertica,
        default_port: 5433,
        driver_class: "com.vertica.Driver",
        jar: "vertica.jar",
        url: "jdbc:vertica://{host}:{port}/{database}",
        option_syntax: QUERY_OPTIONS,
        ..JDBC
    },
];

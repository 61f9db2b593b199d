//! The table of the environment variables and Kettle configuration variables that Samovar reads.
//!
//! A test fails if the source code names a `SAMOVAR_*` or `KETTLE_*` variable that is not in it.

use crate::markdown::{render_table, render_title};

struct Section {
    title: &'static str,
    introduction: &'static str,
    /// The space-separated names of related variables, and their effect in Markdown.
    variables: &'static [(&'static str, &'static str)],
}

const SECTIONS: &[Section] = &[
    Section {
        title: "Process environment",
        introduction: "As in Kettle, these are not [Kettle variables](variables.md), so `${NAME}` does not expand them.\n\
            Samovar ignores `PGSSL*` and `PGOPTIONS` (use connection options), and the proxy variables (use the step's proxy\n\
            setting).",
        variables: &[
            (
                "KETTLE_HOME",
                "`$KETTLE_HOME/.kettle` replaces `~/.kettle` as the directory of `kettle.properties`, `shared.xml`, \
                `repositories.xml` and new SFTP host keys (`known_hosts`). Unlike in Kettle, its `kettle.properties` and \
                `repositories.xml` take precedence over those in the working directory",
            ),
            (
                "SAMOVAR_DATA_DIR",
                "The directory of the [run history](../guides/run-history.md) and other stored data, unless `--data-dir` is set",
            ),
            ("SAMOVAR_HISTORY", "With `off`, `samovar run`, Pan and Kitchen record nothing in the run history"),
            ("SAMOVAR_HISTORY_SIZE", "The size limit of the run history. Default: `1GB`"),
            (
                "SAMOVAR_DATABASE_USER SAMOVAR_DATABASE_PASSWORD",
                "The credentials of a database URL that `compare` or `unpack` receives, unless the URL has its own",
            ),
            (
                "PENTAHO_DI_JAVA_OPTIONS OPT",
                "Each `-Dname=value` sets a Kettle variable, including `user.timezone`, `user.language` and \
                `user.country`. It overrides `kettle.properties`, and a declared parameter overrides it",
            ),
            (
                "KETTLE_SHARED_OBJECTS",
                "The shared objects file, if the transformation names none. Default: `~/.kettle/shared.xml`. A Kettle \
                variable of this name takes precedence",
            ),
            (
                "KETTLE_JNDI_ROOT",
                "The directory of `jdbc.properties`. Default: `simple-jndi/` beside the file, then \
                `~/.kettle/simple-jndi/`. A Kettle variable of this name takes precedence",
            ),
            (
                "KETTLE_REPOSITORY",
                "The file repository of Pan and Kitchen. It overrides `-rep`, and `-norep` disables it",
            ),
            ("AWS_*", "The credentials, region and endpoint of [S3](file-systems.md#s3)"),
            (
                "SAMOVAR_CARTE_PASSWORD",
                "The password of `samovar carte`. It has no default. `--password-file` takes precedence",
            ),
            (
                "SAMOVAR_TEST_POSTGRES SAMOVAR_TEST_MYSQL",
                "The server for test cases, as `user@host:port`: the defaults of `samovar test --postgres` and `--mysql`",
            ),
            (
                "PENTAHO_JAVA_HOME JAVA_HOME",
                "The Java runtime for files that need Java: the first of these that is set. It must have `bin/java`. Default: `java` in `PATH`",
            ),
            ("SAMOVAR_CLASSPATH", "The jars, or directories of jars such as Kettle's `lib`, for files that need Java"),
            (
                "SAMOVAR_EXPRESSIONS",
                "With the value `rows`, no formula, Java expression or script is evaluated by column",
            ),
            ("SAMOVAR_RHINO", "With the value `always`, every script runs on Rhino in the Java runtime"),
            ("SAMOVAR_JAVA_OPTIONS", "Additional options of the Java runtime, quoted as in a shell"),
            ("SAMOVAR_JDBC", "`always` uses JDBC even for a database that has a native driver"),
            (
                "TMPDIR",
                "The directory of spill files, memory-mapped shared values of 1 kB or more, and the rows of files above \
                Text file output's open-file limit",
            ),
            ("TZ", "The time zone, unless the field or `user.timezone` sets one. Default: the system's"),
            (
                "LC_ALL LC_MESSAGES LANG",
                "The locale, unless the field, or `user.language` and `user.country`, set one. Default: `en_US`",
            ),
            (
                "SSL_CERT_FILE SSL_CERT_DIR",
                "The trusted certificates of HTTP steps, instead of the system store. REST client's trust store replaces \
                them. Mail uses `SSL_CERT_FILE` for a private certificate authority",
            ),
            (
                "HOME LOCALAPPDATA",
                "The location of `~/.kettle`, `~/.ssh/known_hosts` and the data directory. That is `samovar` under \
                `~/.local/share`, `~/Library/Application Support` or `%LOCALAPPDATA%`, unless `--data-dir` or `SAMOVAR_DATA_DIR` is set",
            ),
            ("USER USERNAME", "The value of `user.name`"),
            ("PGUSER", "The user of a PostgreSQL connection that names none. Default: `USER`, then `USERNAME`"),
        ],
    },
    Section {
        title: "Kettle configuration variables",
        introduction: "These are Kettle variables: set them in `kettle.properties` or with a `-D` option, not in the process environment.\n\
            Set a flag to `Y` to enable it.",
        variables: &[
            ("SAMOVAR_PREVIEW_SECONDS", "The preview timeout in seconds. Default: 600"),
            ("KETTLE_TRANS_PAN_JVM_EXIT_CODE", "Pan's exit code for a failed run, instead of 1"),
            ("KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL", "An empty string is not null"),
            (
                "KETTLE_DO_NOT_NORMALIZE_NULL_STRING_TO_EMPTY KETTLE_DO_NOT_NORMALIZE_SPACES_ONLY_STRING_TO_EMPTY",
                "Input steps preserve nulls, or strings of only spaces",
            ),
            ("KETTLE_LENIENT_STRING_TO_NUMBER_CONVERSION", "Text after a number is ignored"),
            (
                "KETTLE_DEFAULT_INTEGER_FORMAT KETTLE_DEFAULT_NUMBER_FORMAT KETTLE_DEFAULT_BIGNUMBER_FORMAT \
                KETTLE_DEFAULT_DATE_FORMAT KETTLE_DEFAULT_TIMESTAMP_FORMAT",
                "The mask of the fields of that type that have none",
            ),
            (
                "KETTLE_TIMESTAMP_NUMBER_CONVERSION_MODE",
                "`MILLISECONDS` or `NANOSECONDS`, for conversions in both directions",
            ),
            (
                "KETTLE_BIGDECIMAL_DIVISION_PRECISION KETTLE_BIGDECIMAL_DIVISION_ROUNDING_MODE",
                "The precision and rounding of BigNumber division in Calculator",
            ),
            ("ROUND_2_MODE", "`ROUND_HALF_EVEN` makes Calculator's ROUND( A , B ) round halves to even"),
            ("KETTLE_AGGREGATION_ALL_NULLS_ARE_ZERO", "An aggregate of only null values is zero instead of null"),
            ("KETTLE_AGGREGATION_MIN_NULL_IS_VALUED", "The Minimum aggregate does not skip null values"),
            ("KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE", "Split fields removes the enclosure"),
            ("KETTLE_XML_MISSING_TAG_YIELDS_NULL_VALUE", "Get data from XML reads a missing element as null"),
            ("KETTLE_SYSTEM_HOSTNAME", "The host name that Get system info returns"),
            (
                "KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED",
                "The seed with which `Encrypted` passwords are encoded and decoded",
            ),
            (
                "KETTLE_TRANS_LOG_* KETTLE_STEP_LOG_* KETTLE_JOB_LOG_* KETTLE_JOBENTRY_LOG_*",
                "The defaults of the [log tables](databases.md#log-tables)",
            ),
            (
                "KETTLE_USE_AWS_DEFAULT_CREDENTIALS",
                "The S3 steps ignore their own keys, and use the [credentials of `s3://` URLs](file-systems.md#s3)",
            ),
            (
                "KETTLE_COMPATIBILITY_CALCULATION_TIMEZONE_DECOMPOSITION",
                "Calculator ignores the field's time zone when it extracts the hour",
            ),
            (
                "KETTLE_COMPATIBILITY_DB_IGNORE_TIMEZONE",
                "Dates are stored in the run's time zone, even if the field has its own",
            ),
            (
                "KETTLE_COMPATIBILITY_DB_LOOKUP_USE_FIELDS_RETURN_TYPE_CHOSEN_IN_UI",
                "Database lookup defines its output fields by its own settings, not by the table's columns",
            ),
            (
                "KETTLE_COMPATIBILITY_MEMORY_GROUP_BY_SUM_AVERAGE_RETURN_NUMBER_TYPE",
                "The sums and averages of Memory group by have the type Number",
            ),
            (
                "KETTLE_COMPATIBILITY_MERGE_ROWS_USE_REFERENCE_STREAM_WHEN_IDENTICAL",
                "Merge rows takes an identical row from the reference input",
            ),
            (
                "KETTLE_COMPATIBILITY_SELECT_VALUES_TYPE_CHANGE_USES_TYPE_DEFAULTS",
                "A type change in Select values discards the previous mask and length",
            ),
            (
                "KETTLE_COMPATIBILITY_SET_ERROR_ON_SPECIFIC_JOB_ENTRIES",
                "Some job entries that test a condition report a false result as an error",
            ),
            (
                "KETTLE_COMPATIBILITY_TEXT_FILE_INPUT_USE_LENIENT_ENCLOSURE_HANDLING",
                "In Text file input, an enclosed value cannot span lines",
            ),
            (
                "KETTLE_COMPATIBILITY_TEXT_FILE_OUTPUT_APPEND_NO_HEADER",
                "Text file output writes no header in append mode, even to a new file",
            ),
            (
                "KETTLE_COMPATIBILITY_XML_OUTPUT_NULL_VALUES",
                "XML output writes a null String attribute as the text `null`",
            ),
        ],
    },
    Section {
        title: "Development",
        introduction: "Only Samovar's own tests read these.",
        variables: &[
            ("SAMOVAR_BIN", "The binary for the end-to-end tests and the browser benchmark"),
            ("MYSQLD_BIN", "MySQL's server, for two fault tests"),
        ],
    },
];

pub fn render_page() -> String {
    let mut text = render_title("Environment variables", "server/examples/reference/environment.rs");
    for section in SECTIONS {
        let rows = section
            .variables
            .iter()
            .map(|(names, effect)| [format!("`{}`", names.replace(' ', "`, `")), (*effect).to_owned()]);
        text += &format!("\n## {}\n\n{}\n", section.title, section.introduction);
        text += &render_table(["Variable", "Effect"], rows);
    }
    text
}

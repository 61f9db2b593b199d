//! How Samovar handles JDBC driver options.

use crate::dialect::Vendor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionEffect {
    Honoured,
    /// The option only tunes the Java driver, or requests Samovar's default behaviour.
    None,
}

/// Names are joined with spaces.
pub const OPTIONS: [(Vendor, OptionEffect, &str); 6] = [
    (
        Vendor::Postgres,
        OptionEffect::Honoured,
        "currentSchema stringtype ssl sslmode sslrootcert sslcert sslkey ApplicationName options connectTimeout \
         socketTimeout user password",
    ),
    (
        Vendor::Postgres,
        OptionEffect::None,
        "defaultRowFetchSize reWriteBatchedInserts prepareThreshold tcpKeepAlive loginTimeout \
         binaryTransfer characterEncoding charSet sslfactory",
    ),
    (
        Vendor::MySql,
        OptionEffect::Honoured,
        "zeroDateTimeBehavior tinyInt1isBit yearIsDateType useSSL requireSSL verifyServerCertificate sslMode \
         serverSslCert trustServerCertificate disableSslHostnameVerification sessionVariables \
         jdbcCompliantTruncation useAffectedRows allowMultiQueries connectTimeout socketTimeout serverTimezone \
         connectionTimeZone forceConnectionTimeZoneToSession preserveInstants useLegacyDatetimeCode useTimezone \
         user password",
    ),
    (
        Vendor::MySql,
        OptionEffect::None,
        "characterEncoding characterSetResults useUnicode useCursorFetch defaultFetchSize \
         rewriteBatchedStatements useServerPrepStmts cachePrepStmts useCompression tcpKeepAlive autoReconnect \
         allowPublicKeyRetrieval allowLoadLocalInfile",
    ),
    (Vendor::Sqlite, OptionEffect::Honoured, "date_class foreign_keys busy_timeout"),
    (Vendor::Sqlite, OptionEffect::None, "cache_size page_size synchronous"),
];

/// None for an option that Samovar does not know.
pub fn find_option_effect(vendor: Vendor, name: &str) -> Option<OptionEffect> {
    let contains_name = |names: &str| names.split(' ').any(|option_name| option_name.eq_ignore_ascii_case(name));
    OPTIONS
        .iter()
        .find(|(option_vendor, _, names)| *option_vendor == vendor && contains_name(names))
        .map(|(_, effect, _)| *effect)
}

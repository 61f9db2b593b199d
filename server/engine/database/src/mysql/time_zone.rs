//! The time zone in which a JDBC driver reads DATETIME and TIMESTAMP values.

use samovar_core::error::{StepResult, fail};
use samovar_shared::connection::JdbcUrl;
use samovar_shared::value::{FormatSettings, Zone};

/// The value of `connectionTimeZone`, or of its alias `serverTimezone`.
pub fn get_zone_option(jdbc_url: &JdbcUrl) -> Option<String> {
    let zone_id =
        jdbc_url.get_decoded_option("connectionTimeZone").or_else(|| jdbc_url.get_decoded_option("serverTimezone"));
    zone_id.filter(|zone_id| zone_id != "LOCAL")
}

/// Returns None if values keep their wall-clock time. Connector/J 8 converts them by default. Connector/J 5.1 (options
/// `useLegacyDatetimeCode` and `useTimezone`) and MariaDB's driver convert only on request.
pub fn resolve_connection_zone(jdbc_url: &JdbcUrl) -> StepResult<Option<FormatSettings>> {
    let is_legacy = jdbc_url.has_option_value("useLegacyDatetimeCode", "true")
        && !jdbc_url.has_option_value("useTimezone", "true")
        || jdbc_url.driver == "mariadb" && !jdbc_url.has_option_value("useLegacyDatetimeCode", "false");
    let should_convert = !is_legacy && !jdbc_url.has_option_value("preserveInstants", "false");
    let Some(zone_id) = get_zone_option(jdbc_url).filter(|_| should_convert) else { return Ok(None) };
    let java_id = match zone_id.trim_start_matches("UTC") {
        "Z" => "UTC".to_owned(),
        offset if offset.starts_with(['+', '-']) => format!("GMT{offset}"),
        _ => zone_id.clone(),
    };
    if Zone::from_id(&java_id).is_none() {
        fail!(
            "the option serverTimezone or connectionTimeZone is {zone_id:?}; use a zone such as Europe/Paris or GMT+8"
        );
    }
    Ok(Some(FormatSettings::from_zone_id(&java_id)))
}

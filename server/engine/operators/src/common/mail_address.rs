//! Validates email addresses, for the Mail validator step and entry.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use samovar_io::network::recipient::RecipientProbe;
use samovar_io::network::socket::DEFAULT_TIMEOUT;
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::utility::mail_validator::SmtpCheck;

use crate::prelude::*;

/// Dot-separated words, and then an IPv4 literal or a dotted domain whose last label is alphabetic.
static ADDRESS_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let atom_character = r#"[!-~&&[^()<>@,;:'\\".\[\]]]"#;
    let word = format!(r#"(?:(?:{atom_character}|')+|"[\t -~&&[^"]]*")"#);
    let octet = "(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])";
    let domain = format!(r"\[(?:{octet}\.){{3}}{octet}\]|(?:{atom_character}+\.)+[A-Za-z]{{2,}}[ \t]*");
    Regex::new(&format!(r"\A[ \t]*{word}(?:\.{word})*@(?:{domain})\z")).expect("the pattern is valid")
});

/// Returns Kettle's message if the syntax of `address` is invalid.
pub fn find_syntax_error(address: &str) -> Option<String> {
    if address.is_empty() {
        return Some("Email address is empty!".to_owned());
    }
    (!ADDRESS_PATTERN.is_match(address)).then(|| format!("Malformed address {address}!"))
}

/// Returns `None` unless the SMTP check is enabled.
pub fn create_probe(settings: &SmtpCheck, cx: &ExecutionContext) -> StepResult<Option<RecipientProbe>> {
    if !settings.is_enabled {
        return Ok(None);
    }
    cx.io().require_writes("connect to mail servers")?;
    let millis = cx.substitute(&settings.timeout).trim().parse().ok().filter(|millis| *millis > 0);
    let timeout = millis.map_or(DEFAULT_TIMEOUT, Duration::from_millis);
    Ok(Some(RecipientProbe::new(cx.io().network(), cx.substitute(&settings.sender), timeout, cx.stop_token())))
}

/// Returns the reason why `address` is not valid. An empty `server` means the MX servers of its domain.
pub async fn find_address_error(
    address: &str,
    probe: Option<&RecipientProbe>,
    server: &str,
) -> StepResult<Option<String>> {
    match (find_syntax_error(address), probe) {
        (None, Some(probe)) => probe.find_rejection(address.trim(), server).await,
        (syntax_error, _) => Ok(syntax_error),
    }
}

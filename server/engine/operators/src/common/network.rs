//! Shared logic of the steps and entries that connect to servers.

use std::time::Duration;

use samovar_core::error::StepError;
use samovar_io::network::http::{HttpClient, HttpOptions, HttpRequest, Method};
use samovar_io::network::socket::{DEFAULT_TIMEOUT, Endpoint, Proxy};
use samovar_runtime::ExecutionContext;
use samovar_shared::password;
use samovar_shared::steps::common::ssh::ProxyType;
use samovar_shared::steps::lookup::web_service_available::AvailabilityTimeouts;

use crate::prelude::*;

/// Returns None if `host` is empty.
pub fn build_proxy(
    protocol: ProxyType,
    [host, port, user, password]: [&str; 4],
    cx: &ExecutionContext,
) -> StepResult<Option<Proxy>> {
    let host = cx.substitute(host);
    let user = cx.substitute(user);
    if host.is_empty() {
        return Ok(None);
    }
    let default_port = if protocol == ProxyType::Socks { 1080 } else { 80 };
    let endpoint = Endpoint::new(&host, &cx.substitute(port), default_port).with_context(|| "the proxy")?;
    let credentials = (!user.is_empty()).then(|| (user, password::resolve(password, cx.variables())));
    Ok(Some(Proxy { protocol, endpoint, credentials }))
}

/// Returns the remote path of the file `name` in `directory`.
pub fn join_remote_path(directory: &str, name: &str) -> String {
    if directory == "." { name.to_owned() } else { format!("{}/{name}", directory.trim_end_matches('/')) }
}

/// Parses a count or a timeout. Returns None if `setting` is empty, 0 or negative.
pub fn parse_positive_setting(cx: &ExecutionContext, label: &str, setting: &str) -> StepResult<Option<u32>> {
    if cx.substitute(setting).trim().is_empty() {
        return Ok(None);
    }
    let number: i64 = cx.parse_integer_setting(label, setting)?;
    Ok((number > 0).then(|| u32::try_from(number).unwrap_or(u32::MAX)))
}

/// `setting` is a multiple of `unit`. Unless it is positive, returns the default timeout.
pub fn parse_timeout(cx: &ExecutionContext, label: &str, setting: &str, unit: Duration) -> StepResult<Duration> {
    Ok(parse_positive_setting(cx, label, setting)?.map_or(DEFAULT_TIMEOUT, |count| unit * count))
}

pub async fn run_until_stopped<T>(
    cx: &ExecutionContext,
    operation: impl Future<Output = StepResult<T>>,
) -> StepResult<T> {
    cx.stop_token().run_until_cancelled(operation).await.ok_or(StepError::Stopped)?
}

/// Cancels `operation`, which waits for `host`, at a stop or after `timeout`.
pub async fn run_with_timeout<T>(
    cx: &ExecutionContext,
    host: &str,
    timeout: Duration,
    operation: impl Future<Output = StepResult<T>>,
) -> StepResult<T> {
    let Ok(result) = tokio::time::timeout(timeout, run_until_stopped(cx, operation)).await else {
        fail!(Timeout, "{host} did not respond within {timeout:?}");
    };
    result
}

/// Tests whether URLs can be read.
pub struct UrlProbe(HttpClient);

impl UrlProbe {
    pub fn new(cx: &ExecutionContext, timeouts: &AvailabilityTimeouts) -> StepResult<Self> {
        let parse_millis = |label, setting| parse_timeout(cx, label, setting, Duration::from_millis(1)).map(Some);
        let options = HttpOptions {
            connect_timeout: parse_millis("Connect timeout (ms)", &timeouts.connect)?,
            read_timeout: parse_millis("Read timeout (ms)", &timeouts.read)?,
            ..HttpOptions::default()
        };
        Ok(Self(HttpClient::new(cx.io().network(), options)))
    }

    /// Fails with the reason why `url` is unavailable. The body of a response is not read.
    pub async fn require_available(&self, cx: &ExecutionContext, url: &str) -> StepResult {
        if ["file:", "ftp:"].iter().any(|scheme| url.starts_with(scheme)) {
            let file = cx.files().resolve_url(url)?;
            return cx.run_blocking(move || file.get_metadata().map(drop).in_file(&file)).await;
        }
        let response = run_until_stopped(cx, self.0.send(HttpRequest::new(Method::GET, url)?)).await?;
        if response.status() < 400 { Ok(()) } else { response.require_success().map(drop) }
    }
}

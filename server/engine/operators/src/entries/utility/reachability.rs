//! As in Kettle, an unreachable host counts as an error.

use std::time::Duration;

use parking_lot::Mutex;
use samovar_io::network::socket::{DEFAULT_TIMEOUT, Endpoint};
use samovar_io::process::{OutputStream, Program};
use samovar_shared::entries::utility::reachability::{Ping, PingType, Telnet};

use crate::common::network::{parse_positive_setting, parse_timeout, run_with_timeout};
use crate::entries::prelude::*;

const DEFAULT_PACKET_COUNT: u32 = 2;
const DEFAULT_PING_TIMEOUT_MILLIS: u32 = 300;

impl Action for Ping {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let host = Endpoint::new(&cx.substitute(&self.server), "", 0)?.host;
        // The program would read it as an option.
        if host.starts_with(['-', '/']) {
            fail!(InvalidSetting, "{host:?} is not a valid host name");
        }
        if self.ping_type != PingType::Classic {
            let millis =
                parse_positive_setting(cx, "Timeout (ms)", &self.timeout)?.unwrap_or(DEFAULT_PING_TIMEOUT_MILLIS);
            match run_with_timeout(cx, &host, Duration::from_millis(millis.into()), send_system_ping(&host, cx)).await {
                Err(StepError::Failed(_)) if self.ping_type == PingType::Both => {}
                result => return result.map(|()| true),
            }
        }
        let packet_count =
            parse_positive_setting(cx, "Packet count", &self.packet_count)?.unwrap_or(DEFAULT_PACKET_COUNT);
        // The program sends one packet a second.
        let timeout = DEFAULT_TIMEOUT + Duration::from_secs(packet_count.into());
        run_with_timeout(cx, &host, timeout, run_ping_program(&host, packet_count, cx)).await.map(|()| true)
    }
}

/// Uses TCP where ICMP is unavailable, as Java's `InetAddress.isReachable` does.
async fn send_system_ping(host: &str, cx: &ExecutionContext) -> StepResult {
    match run_ping_program(host, 1, cx).await {
        Err(StepError::Failed(cause)) if cause.code == ErrorCode::Process => {
            let result = cx.io().network().probe_host(host).await;
            result.with_context(|| format!("{host} is unreachable")).with_default_code(ErrorCode::Connection)
        }
        result => result,
    }
}

/// The error code is `Connection` if `host` sends no reply, and `Process` if the program cannot send a request.
async fn run_ping_program(host: &str, packet_count: u32, cx: &ExecutionContext) -> StepResult {
    let arguments = [if cfg!(windows) { "-n" } else { "-c" }, &packet_count.to_string(), host].map(str::to_owned);
    let error_line = Mutex::new(String::new());
    let handle_line = |stream: OutputStream, line: &str| {
        cx.logger().write(LogLevel::Detailed, line);
        if stream == OutputStream::Stderr {
            *error_line.lock() = line.to_owned();
        }
        Ok(())
    };
    let status =
        cx.io().processes().run_program(&Program::new("ping"), &arguments, cx.stop_token(), &handle_line).await;
    match (status.with_context(|| format!("cannot ping {host}"))?, error_line.into_inner()) {
        (0, _) => Ok(()),
        (_, cause) if cause.is_empty() => fail!(Connection, "{host} sent no reply to ping"),
        (_, cause) => fail!(Process, "cannot ping {host}: {cause}"),
    }
}

impl Action for Telnet {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let server = Endpoint::new(&cx.substitute(&self.server), &cx.substitute(&self.port), 23)?;
        let timeout = parse_timeout(cx, "Timeout (ms)", &self.timeout, Duration::from_millis(1))?;
        run_with_timeout(cx, &server.to_string(), timeout, cx.io().network().probe_port(&server)).await.map(|()| true)
    }
}

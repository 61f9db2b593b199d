//! Determines why a worker exited, from its exit status and its standard error.

use std::io;
use std::process::ExitStatus;

use samovar_core::platform::get_exit_code;
use samovar_shared::error::{ErrorCode, Failure};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStderr;

/// A longer line is forwarded in parts.
const MAX_LINE_BYTES: u64 = 64 << 10;
const SIGKILL_EXIT_CODE: i32 = 128 + 9;

/// The fatal error that the Rust runtime printed before it aborted. It has no other way to report one.
#[derive(Default)]
pub enum AbortCause {
    #[default]
    Unknown,
    AllocationFailure {
        byte_count: u64,
    },
    StackOverflow,
}

impl AbortCause {
    fn from_line(line: &str) -> Option<Self> {
        if line.contains("has overflowed its stack") {
            return Some(Self::StackOverflow);
        }
        // Several threads can fail at once, and interleave the parts of their messages.
        let (_, rest) = line.rsplit_once("memory allocation of ")?;
        let byte_count = rest.split_once(" bytes failed").and_then(|(count, _)| count.parse().ok());
        Some(Self::AllocationFailure { byte_count: byte_count.unwrap_or(0) })
    }
}

/// Copies `stderr` to this process's standard error, and stores any fatal error in it in `cause`.
pub async fn forward_stderr(stderr: ChildStderr, cause: &mut AbortCause) {
    let mut reader = BufReader::new(stderr);
    let mut output = tokio::io::stderr();
    let mut line = Vec::new();
    while (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await.is_ok_and(|count| count > 0) {
        if let Some(line_cause) = AbortCause::from_line(&String::from_utf8_lossy(&line)) {
            *cause = line_cause;
        }
        _ = output.write_all(&line).await;
        line.clear();
    }
    _ = output.flush().await;
}

pub fn describe_exit(status: io::Result<ExitStatus>, cause: AbortCause) -> Failure {
    let create_limit_failure = |message: &str| Failure::new_data_free(ErrorCode::ResourceLimit, message);
    match (cause, status) {
        (_, Ok(status)) if get_exit_code(status) == SIGKILL_EXIT_CODE => create_limit_failure(
            "the worker process was killed by signal 9 (SIGKILL), most likely because the system ran out of memory",
        ),
        (AbortCause::AllocationFailure { byte_count: 0 }, _) => {
            create_limit_failure("the worker process ran out of memory: an allocation failed")
        }
        (AbortCause::AllocationFailure { byte_count }, _) => create_limit_failure(&format!(
            "the worker process ran out of memory: an allocation of {byte_count} bytes failed"
        )),
        (AbortCause::StackOverflow, _) => create_limit_failure("the worker process overflowed its stack"),
        (AbortCause::Unknown, status) => {
            let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
            Failure::new_data_free(ErrorCode::Internal, format!("the worker process ended unexpectedly with {status}"))
        }
    }
}

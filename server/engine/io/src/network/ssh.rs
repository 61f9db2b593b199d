//! Runs commands on an SSH server. Authentication and host keys are those of the SFTP client.

use std::time::Duration;

use russh::client::Handle;
use russh::{ChannelMsg, Disconnect};
use samovar_core::error::{StepError, StepResult, fail};
use tokio_util::sync::CancellationToken;

use super::Network;
use super::host_keys::HostKeyVerifier;
use super::sftp::{SftpOptions, connect_ssh};
use super::socket::{DEFAULT_TIMEOUT, TimeoutPolicy};
use crate::limits::MAX_LINE_BYTES;

/// A command may be silent for any time, so keepalive requests detect a lost server.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(60);

pub struct SshClient {
    ssh: Handle<HostKeyVerifier>,
    timeout_policy: TimeoutPolicy,
}

#[derive(Default)]
pub struct CommandOutput {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// `None` if the server does not report it.
    pub exit_status: Option<u32>,
}

impl SshClient {
    pub async fn connect(network: &Network, options: &SftpOptions, stop_token: &CancellationToken) -> StepResult<Self> {
        network.access_mode.require_writes("run programs")?;
        let timeout_policy = TimeoutPolicy { timeout: DEFAULT_TIMEOUT, stop_token: stop_token.clone() };
        let ssh = connect_ssh(network, options, Some(KEEPALIVE_INTERVAL), &timeout_policy).await?;
        Ok(Self { ssh, timeout_policy })
    }

    /// Runs `command` in the remote user's shell, with an empty standard input.
    pub async fn run_command(&self, command: &str) -> StepResult<CommandOutput> {
        let mut channel = self.timeout_policy.run(self.ssh.channel_open_session()).await?;
        self.timeout_policy.run(channel.exec(true, command)).await?;
        self.timeout_policy.run(channel.eof()).await?;
        let mut output = CommandOutput::default();
        let mut is_complete = false;
        let stop_token = &self.timeout_policy.stop_token;
        let result = async {
            while let Some(message) = stop_token.run_until_cancelled(channel.wait()).await.ok_or(StepError::Stopped)? {
                match message {
                    ChannelMsg::Data { data } => output.stdout.extend_from_slice(&data),
                    ChannelMsg::ExtendedData { data, .. } => output.stderr.extend_from_slice(&data),
                    ChannelMsg::ExitStatus { exit_status } => output.exit_status = Some(exit_status),
                    ChannelMsg::ExitSignal { signal_name, .. } => {
                        fail!(Process, "the command was terminated by the signal {signal_name:?}")
                    }
                    ChannelMsg::Failure => fail!(Request, "the server refused to run the command"),
                    ChannelMsg::Eof | ChannelMsg::Close => is_complete = true,
                    _ => {}
                }
                if output.stdout.len().max(output.stderr.len()) > MAX_LINE_BYTES {
                    fail!(ResourceLimit, "the command wrote more than the limit of {} MB", MAX_LINE_BYTES >> 20);
                }
            }
            if !is_complete {
                fail!(Connection, "the connection was lost before the command ended");
            }
            Ok(())
        };
        let result: StepResult = result.await;
        if result.is_err() {
            // Dropping the read half first discards queued output, which would block the session.
            let (_, writer) = channel.split();
            _ = self.timeout_policy.run(writer.close()).await;
        }
        result.map(|()| output)
    }

    /// A disconnect error is ignored, since all commands have ended.
    pub async fn close(self) {
        _ = self.timeout_policy.run(self.ssh.disconnect(Disconnect::ByApplication, "", "")).await;
    }
}

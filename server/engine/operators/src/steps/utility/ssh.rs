use std::time::Duration;

use samovar_io::network::ssh::SshClient;
use samovar_runtime::ExecutionContext;
use samovar_shared::api::run::LogLevel;
use samovar_shared::steps::common::ssh::ProxyType;
use samovar_shared::steps::utility::ssh::RunSshCommands;

use crate::common::http_requests::TextSource;
use crate::common::network::{build_proxy, parse_timeout, run_with_timeout};
use crate::common::row_actions::emit_row_result;
use crate::common::ssh::build_ssh_options;
use crate::prelude::*;

const ERROR_CODE: &str = "SSH001";

impl Operator for RunSshCommands {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.io().require_writes("run programs")?;
        let options = build_ssh_options(
            [&self.server, &self.port, &self.user, &self.password],
            self.use_key.then_some([&*self.key_file, &*self.passphrase]),
            build_proxy(
                ProxyType::Http,
                [&self.proxy_host, &self.proxy_port, &self.proxy_user, &self.proxy_password],
                cx,
            )?,
            cx,
        )?;
        let server = options.server.to_string();
        let timeout = parse_timeout(cx, "Timeout (s)", &self.timeout, Duration::from_secs(1))?;
        let connection = SshClient::connect(cx.io().network(), &options, cx.stop_token());
        let ssh = run_with_timeout(cx, &server, timeout, connection).await?;
        if !self.command_from_rows {
            cx.wait_for_start().await?;
            let fields = cx.build_output_fields(self, &Fields::new());
            let result = run_command(&ssh, &server, &cx.substitute(&self.script), cx).await;
            emit_row_result(cx, Batch::without_fields(1), &fields, result, ERROR_CODE).await?;
        } else if let Some(input) = cx.peek_input_fields().await? {
            let command = TextSource::new(cx, &input, "", Some(&self.command_field))?;
            let fields = cx.build_output_fields(self, &input);
            while let Some(batch) = cx.next().await? {
                // One row at a time, so that no command starts after the row that fails the step.
                for row in batch.chunks(1) {
                    let result = run_command(&ssh, &server, &command.get_text(&row), cx).await;
                    emit_row_result(cx, row, &fields, result, ERROR_CODE).await?;
                }
            }
        }
        ssh.close().await;
        Ok(())
    }
}

/// Returns the text of both output streams, and whether the error stream has any.
async fn run_command(
    ssh: &SshClient,
    server: &str,
    command: &str,
    cx: &ExecutionContext,
) -> StepResult<Vec<Value<'static>>> {
    if command.is_empty() {
        fail!(InvalidValue, "the command is empty");
    }
    // A remote shell would read a carriage return as part of each line.
    let output = ssh.run_command(&command.replace("\r\n", "\n")).await.with_context(|| server)?;
    if let Some(status) = output.exit_status.filter(|status| *status != 0) {
        cx.logger().write(LogLevel::Basic, &format!("A command on {server} ended with status {status}"));
    }
    let [stdout, stderr] = [output.stdout, output.stderr]
        .map(|bytes| String::from_utf8_lossy(&bytes).lines().collect::<Vec<_>>().join("\n"));
    Ok(vec![(stdout + &stderr).into(), (!stderr.is_empty()).into()])
}

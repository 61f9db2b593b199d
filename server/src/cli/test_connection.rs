//! `samovar test-connection`: runs the self-test of a database connection.

use std::path::PathBuf;
use std::process::ExitCode;

use samovar_core::executor::get_runtime;
use tokio_util::sync::CancellationToken;

use super::environment_option::EnvironmentOption;
use super::run_options::parse_parameter;
use crate::service::connection_test::{CheckResult, test_connection};
use crate::service::run_context::build_connection_request;

#[derive(clap::Args)]
pub struct Args {
    /// The connection's name
    name: String,
    /// The .ktr or .kjb file that defines the connection [default: only shared.xml is searched]
    file: Option<PathBuf>,
    /// Set a parameter; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameters: Vec<(String, String)>,
    #[command(flatten)]
    environment: EnvironmentOption,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let request = build_connection_request(args.file.as_deref(), args.parameters, args.environment.name.as_deref())?;
    let mut has_failure = false;
    let mut print_result = |check: &str, result: CheckResult| {
        has_failure |= matches!(result, CheckResult::Failed(_));
        let (status, detail) = match result {
            CheckResult::Passed(detail) => ("ok", detail),
            CheckResult::Skipped(reason) => ("skipped", reason),
            CheckResult::Failed(cause) => ("FAILED", cause),
        };
        _ = super::print_text(&format!("{}\n", format!("{status:8}{check:16}{detail}").trim_end()));
    };
    get_runtime().block_on(async {
        let stop_token = CancellationToken::new();
        let signal = samovar_core::platform::wait_for_termination_signal();
        let signal_token = stop_token.clone();
        tokio::spawn(async move {
            signal.await;
            signal_token.cancel();
        });
        test_connection(&request, &args.name, &stop_token, &mut print_result).await;
    });
    Ok(if has_failure { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

//! `samovar [PATH]` and `samovar serve`: serves a directory through the web UI.

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use samovar_shared::document::is_kettle_file;
use tempfile::NamedTempFile;
use tokio::net::TcpListener;

use super::access_options::AccessOptions;
use super::environment_option::EnvironmentOption;
use crate::http;
use crate::service::Services;
use crate::service::history::find_data_directory;
use crate::service::scheduler::start_scheduler;
use crate::service::workspace::Workspace;

const DEFAULT_PORT: u16 = 7267;

#[derive(clap::Args, Debug)]
pub struct ServeArgs {
    /// The directory to serve, or a .ktr or .kjb file to open [default: the current directory]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    pub server: ServerOptions,
}

/// `samovar serve`, which has the options of a team's server too.
#[derive(clap::Args, Debug)]
pub struct TeamServerArgs {
    #[command(flatten)]
    serve: ServeArgs,
    /// Run the schedules of samovar.toml, and send their alerts
    #[arg(long)]
    scheduler: bool,
    /// A file containing a bearer token that is valid for /metrics only
    #[arg(long, value_name = "FILE")]
    metrics_token_file: Option<PathBuf>,
}

#[derive(clap::Args, Debug)]
pub struct ServerOptions {
    #[command(flatten)]
    environment: EnvironmentOption,
    /// The port to listen on; 0 selects a free one [default: 7267, or a free one if that is in use]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the URL without opening a browser
    #[arg(long)]
    pub no_open: bool,
    /// The IP address to listen on; any but a loopback address needs --tls-cert or --proxy
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    listen: IpAddr,
    #[command(flatten)]
    pub access: AccessOptions,
    /// The directory for run history and unsaved changes [default: samovar, in your data directory]
    #[arg(long, value_name = "DIRECTORY")]
    data_dir: Option<PathBuf>,
    /// The maximum number of concurrent runs, and of concurrent previews; further requests are queued
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    max_runs: u16,
    /// Log the method, path, status and duration of each HTTP request to standard error
    #[arg(long)]
    log_requests: bool,
    #[arg(skip)]
    has_scheduler: bool,
    #[arg(skip)]
    metrics_token_file: Option<PathBuf>,
    /// Enables Carte's web API with these credentials.
    #[arg(skip)]
    pub carte: Option<http::CarteCredentials>,
}

pub fn run(args: ServeArgs) -> Result<ExitCode> {
    let (workspace, initial_file) = open_workspace(args.path.as_deref().unwrap_or(Path::new(".")))?;
    serve_workspace(workspace, initial_file, "", &args.server)
}

pub fn run_team_server(mut args: TeamServerArgs) -> Result<ExitCode> {
    args.serve.server.no_open = true;
    args.serve.server.has_scheduler = args.scheduler;
    args.serve.server.metrics_token_file = args.metrics_token_file;
    run(args.serve)
}

fn open_workspace(path: &Path) -> Result<(Workspace, Option<String>)> {
    let canonical_path =
        samovar_core::platform::canonicalize_path(path).with_context(|| format!("cannot open {}", path.display()))?;
    if canonical_path.is_dir() {
        return Ok((Workspace::open(&canonical_path)?, None));
    }
    match (canonical_path.parent(), canonical_path.file_name().and_then(|name| name.to_str())) {
        (Some(directory), Some(name)) if is_kettle_file(name) => {
            Ok((Workspace::open(directory)?, Some(name.to_owned())))
        }
        _ => bail!("{} is not a directory, a .ktr file or a .kjb file", path.display()),
    }
}

/// Serves until a termination signal is received. `query` selects the web UI's initial view, as in `?review=HEAD`.
pub fn serve_workspace(
    mut workspace: Workspace,
    initial_file: Option<String>,
    query: &str,
    options: &ServerOptions,
) -> Result<ExitCode> {
    options.access.validate_listen_address(options.listen)?;
    let certificate = options.access.load_certificate()?;
    if options.environment.name.is_some() {
        options.environment.load_variables(workspace.root())?;
        workspace.environment.clone_from(&options.environment.name);
    }
    let data_directory = resolve_data_directory(options.data_dir.as_deref())?;
    let metrics_token = options.metrics_token_file.as_deref().map(http::MetricsToken::read).transpose()?;
    if options.log_requests {
        http::enable_request_log()?;
    }
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    runtime.block_on(async {
        let listener = bind_listener(options).await?;
        let auth = options.access.build_middleware(listener.local_addr()?, &data_directory).await?;
        let root = workspace.root().to_owned();
        let url = auth.build_launch_url(query);
        let services = Services::start(workspace, initial_file, &data_directory, options.max_runs.into()).await?;
        services.scheduler.public_url.get_or_init(|| auth.origins.get_public_url().to_owned());
        if options.has_scheduler {
            start_scheduler(services.clone()).await?;
        }
        println!("Samovar is serving {} at\n\n    {url}\n\nPress Ctrl+C to stop.", root.display());
        let _redirect_file = (!options.no_open).then(|| {
            open_browser(&url).inspect_err(|error| eprintln!("Could not open a browser ({error}): use the URL above."))
        });
        let router = http::build_router(services.clone(), auth, options.carte.clone(), metrics_token);
        tokio::select! {
            result = http::serve_connections(listener, certificate, router) => result?,
            () = samovar_core::platform::wait_for_termination_signal() => {}
        }
        services.scheduler.shut_down(services.runs.stop_all()).await;
        Ok(ExitCode::SUCCESS)
    })
}

/// Returns the directory that `--data-dir` names, or else the default one.
pub fn resolve_data_directory(option: Option<&Path>) -> Result<PathBuf> {
    let data_directory = option.map(Path::to_owned).or_else(find_data_directory);
    data_directory.context("cannot find your data directory: specify one with --data-dir")
}

async fn bind_listener(options: &ServerOptions) -> Result<TcpListener> {
    let port = options.port.unwrap_or(DEFAULT_PORT);
    match TcpListener::bind((options.listen, port)).await {
        Err(_) if options.port.is_none() && !options.access.has_fixed_url() => {
            TcpListener::bind((options.listen, 0)).await
        }
        result => result,
    }
    .with_context(|| format!("cannot listen on port {port} of {}", options.listen))
}

/// Opens `url` through a private redirect file, because every user can read a browser's command line.
fn open_browser(url: &str) -> std::io::Result<NamedTempFile> {
    let mut redirect_file = tempfile::Builder::new().prefix("samovar-").suffix(".html").tempfile()?;
    write!(redirect_file, r#"<!doctype html><title>Samovar</title><meta http-equiv="refresh" content="0;url={url}">"#)?;
    open::that_detached(redirect_file.path())?;
    Ok(redirect_file)
}

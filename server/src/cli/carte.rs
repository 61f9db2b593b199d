//! `samovar carte`: the standard server, plus Carte's web API.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::access_options::read_secret_file;
use super::serve::{ServerOptions, serve_workspace};
use crate::http::CarteCredentials;
use crate::service::workspace::Workspace;

const PASSWORD_VARIABLE: &str = "SAMOVAR_CARTE_PASSWORD";

#[derive(clap::Args)]
pub struct Args {
    /// The directory whose files may be run; also used for any repository that a request names
    #[arg(default_value = ".", value_name = "DIRECTORY")]
    directory: PathBuf,
    /// The user name that requests must authenticate with
    #[arg(long, default_value = "cluster", conflicts_with = "accounts")]
    user: String,
    /// A file containing the password that requests must authenticate with [default: the value of
    /// SAMOVAR_CARTE_PASSWORD]
    #[arg(long, value_name = "FILE", conflicts_with = "accounts")]
    password_file: Option<PathBuf>,
    #[command(flatten)]
    server: ServerOptions,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    args.server.carte = Some(read_credentials(&args)?);
    args.server.no_open = true;
    let directory = samovar_core::platform::canonicalize_path(&args.directory)
        .with_context(|| format!("cannot open {}", args.directory.display()))?;
    serve_workspace(Workspace::open(&directory)?, None, "", &args.server)
}

fn read_credentials(args: &Args) -> Result<CarteCredentials> {
    if args.server.access.accounts {
        return Ok(CarteCredentials::ApiTokens);
    }
    let password = args.password_file.as_deref().map(read_secret_file).transpose()?;
    let password = password.or_else(|| std::env::var(PASSWORD_VARIABLE).ok());
    let password = password.as_deref().map(|text| text.trim_end_matches(['\r', '\n'])).filter(|text| !text.is_empty());
    let password = password
        .with_context(|| format!("Carte has no default password: set {PASSWORD_VARIABLE}, or pass --password-file"))?;
    Ok(CarteCredentials::from_password(&args.user, password))
}

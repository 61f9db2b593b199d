//! `samovar review`: opens the changed files of a git repository in the browser.

use std::path::Path;
use std::process::ExitCode;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use samovar_shared::api::review::ReviewTarget;

use super::serve::{ServerOptions, serve_workspace};
use crate::service::git::Repository;
use crate::service::review::list_changed_files;
use crate::service::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// A commit; A..B for the changes in B since it diverged from A; or two commits [default: uncommitted changes]
    #[arg(num_args = 0..=2)]
    revisions: Vec<String>,
    #[command(flatten)]
    server: ServerOptions,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let workspace = Workspace::open(&Repository::new(Path::new(".")).find_root()?)?;
    let revisions = args.revisions.join(" ");
    // Validates the revisions before a browser opens.
    if !revisions.is_empty() {
        list_changed_files(&workspace, &ReviewTarget::Revisions(revisions.clone()))?;
    }
    let query = format!("?review={}", utf8_percent_encode(&revisions, NON_ALPHANUMERIC));
    serve_workspace(workspace, None, &query, &args.server)
}

//! `samovar git-setup`: configures git's diff and merge drivers for Kettle files.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::service::git::Repository;

#[derive(clap::Args)]
pub struct Args {
    /// A directory in the repository
    #[arg(default_value = ".", value_name = "DIRECTORY")]
    directory: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let has_changed_attributes = Repository::new(&args.directory).install_drivers(&std::env::current_exe()?)?;
    let mut message = "git diff and git merge now use Samovar for .ktr and .kjb files in this clone.\n".to_owned();
    if has_changed_attributes {
        message += "Commit .gitattributes, and run this command once in every other clone.\n";
    }
    super::print_text(&message)?;
    Ok(ExitCode::SUCCESS)
}

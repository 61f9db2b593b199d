//! `samovar completions`: prints a shell completion script.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will run the script
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::build_command(), "samovar", &mut script);
    super::print_text(str::from_utf8(&script)?).map(|()| ExitCode::SUCCESS)
}

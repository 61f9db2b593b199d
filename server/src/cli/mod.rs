//! The command line: one module for each command.

mod access_options;
mod accounts;
mod carte;
mod check;
mod compare;
mod completions;
mod console;
mod diff;
mod edit;
mod environment_option;
mod explain;
mod fields;
mod find;
mod git_setup;
mod kettle;
mod merge;
mod migrate;
mod preview;
mod recorded_run;
mod review;
mod run;
mod run_lock;
mod run_options;
mod runs;
mod sarif;
mod serve;
mod support;
mod table;
mod test;
mod test_connection;
mod unpack;

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};
use samovar_shared::review::format_count;

use crate::service::{inputs, worker};

/// The exit code for an error that prevented a command from running. clap uses the same code for invalid arguments.
const EXIT_COMMAND_ERROR: u8 = 2;

const SERVER_EXIT_CODES: &[&str] = &["The server was stopped by a termination signal"];

/// The line of a command's help that precedes its exit codes, one on each line.
pub const EXIT_CODES_HEADING: &str = "Exit codes:\n";

#[derive(Parser)]
#[command(after_help = describe_exit_codes(SERVER_EXIT_CODES))]
#[command(name = "samovar", version, about, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::ServeArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Run a transformation or a job
    #[command(after_help = describe_exit_codes(&["The run succeeded", "The run failed, was stopped, or uses an unsupported feature"]))]
    Run(run::Args),
    /// List the runs in the history, or show one with its log
    #[command(after_help = describe_exit_codes(&["Success"]))]
    Runs(runs::Args),
    /// Print the first rows of a step, without writing any output
    #[command(after_help = describe_exit_codes(&["The preview succeeded", "The preview failed or was stopped"]))]
    Preview(preview::Args),
    /// Print the plan of a transformation, without running it
    #[command(after_help = describe_exit_codes(&["Success"]))]
    Explain(explain::Args),
    /// Infer the settings and fields of a delimited text file
    #[command(after_help = describe_exit_codes(&["Success"]))]
    Fields(fields::Args),
    /// Run test cases, and compare their results with the expected ones
    #[command(after_help = describe_exit_codes(&["No case failed", "A case failed"]))]
    Test(test::Args),
    /// Test a database connection: value types, batches, errors and cancellation, in temporary tables
    #[command(after_help = describe_exit_codes(&["No check failed", "A check failed"]))]
    TestConnection(test_connection::Args),
    /// Find problems in files without running them
    #[command(after_help = describe_exit_codes(&["No diagnostic is an error", "A diagnostic is an error"]))]
    Check(check::Args),
    /// Report which files run unchanged, and what blocks the rest
    #[command(after_help = describe_exit_codes(&["The report was printed, even if a file is blocked"]))]
    Support(support::Args),
    /// Report what a project needs in order to run on this machine
    #[command(after_help = describe_exit_codes(&["No file is blocked", "A file is blocked"]))]
    Migrate(migrate::Args),
    /// Find where a table, column, field, variable, connection or file is read and written
    #[command(after_help = describe_exit_codes(&["There is a match", "There is no match"]))]
    Find(find::Args),
    /// Show how the logic of two versions of a file differs
    #[command(after_help = describe_exit_codes(&["The logic is the same", "The logic differs"]))]
    Diff(diff::Args),
    /// Show the rows and cells in which two tables, queries or files differ
    #[command(after_help = describe_exit_codes(&["The data is the same", "The data differs"]))]
    Compare(compare::Args),
    /// Open the files that a git commit, a range or the working tree changes, in the browser
    #[command(after_help = describe_exit_codes(SERVER_EXIT_CODES))]
    Review(review::Args),
    /// Print a file's logic as text, for git to compare
    #[command(after_help = describe_exit_codes(&["Success"]))]
    Show(diff::ShowArgs),
    /// Merge two changed versions of a file, as git's merge driver
    #[command(after_help = describe_exit_codes(&["The merge has no conflict", "The merge has a conflict"]))]
    Merge(merge::Args),
    /// Make this git repository compare and merge Kettle files with Samovar
    #[command(after_help = describe_exit_codes(&["Success"]))]
    GitSetup(git_setup::Args),
    /// Change many files at once
    #[command(after_help = describe_exit_codes(&["Success"]))]
    Edit(edit::Args),
    /// Run a transformation with the flags, log and exit codes of Kettle's Pan
    #[command(after_help = kettle::Tool::Pan.format_usage())]
    Pan,
    /// Run a job with the flags, log and exit codes of Kettle's Kitchen
    #[command(after_help = kettle::Tool::Kitchen.format_usage())]
    Kitchen,
    /// Serve a directory to a team, without opening a browser
    #[command(after_help = describe_exit_codes(SERVER_EXIT_CODES))]
    Serve(serve::TeamServerArgs),
    /// Manage the accounts of a server that runs with --accounts, and read its audit log
    #[command(visible_alias = "user", after_help = describe_exit_codes(&["Success"]))]
    Accounts(accounts::Args),
    /// Serve a directory to schedulers through Carte's web API, and to the browser
    #[command(after_help = describe_exit_codes(SERVER_EXIT_CODES))]
    Carte(carte::Args),
    /// Extract .ktr and .kjb files from a database repository, or from a repository's XML export
    #[command(after_help = describe_exit_codes(&["Success"]))]
    Unpack(unpack::Args),
    /// Print a shell completion script
    #[command(after_help = describe_exit_codes(&["Success"]))]
    Completions(completions::Args),
}

/// Returns the definition of every command and option.
pub fn build_command() -> clap::Command {
    Cli::command()
}

/// `meanings` are those of the exit codes from 0 up. Every command can also exit with [`EXIT_COMMAND_ERROR`].
fn describe_exit_codes(meanings: &[&str]) -> String {
    let command_error =
        (EXIT_COMMAND_ERROR, "Invalid arguments, or an error that prevented the command from completing");
    format_exit_codes((0..).zip(meanings.iter().copied()).chain([command_error]))
}

fn format_exit_codes<'a>(exit_codes: impl IntoIterator<Item = (u8, &'a str)>) -> String {
    let lines: String = exit_codes.into_iter().map(|(code, meaning)| format!("  {code}  {meaning}\n")).collect();
    format!("{EXIT_CODES_HEADING}{lines}")
}

pub fn main() -> ExitCode {
    if let Some(code) = kettle::try_run_kettle_tool() {
        return code;
    }
    // clap does not know this subcommand, because it would offer even a hidden one in shell completions.
    let is_worker = std::env::args_os().nth(1).is_some_and(|argument| argument == worker::WORKER_SUBCOMMAND);
    let result =
        if is_worker { worker::serve_parent().map(|never| match never {}) } else { dispatch_command(Cli::parse()) };
    result.unwrap_or_else(|error| {
        eprintln!("error: {}", samovar_shared::secrets::redact_text(&format!("{error:#}")));
        ExitCode::from(EXIT_COMMAND_ERROR)
    })
}

fn dispatch_command(cli: Cli) -> anyhow::Result<ExitCode> {
    match cli.command {
        None => serve::run(cli.serve),
        Some(Command::Run(args)) => run::run(args),
        Some(Command::Runs(args)) => runs::run(args),
        Some(Command::Preview(args)) => preview::run(args),
        Some(Command::Explain(args)) => explain::run(args),
        Some(Command::Fields(args)) => fields::run(args),
        Some(Command::Test(args)) => test::run(args),
        Some(Command::TestConnection(args)) => test_connection::run(args),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Support(args)) => support::run(args),
        Some(Command::Migrate(args)) => migrate::run(args),
        Some(Command::Find(args)) => find::run(args),
        Some(Command::Diff(args)) => diff::run(args),
        Some(Command::Compare(args)) => compare::run(args),
        Some(Command::Review(args)) => review::run(args),
        Some(Command::Show(args)) => diff::run_show(args),
        Some(Command::Merge(args)) => merge::run(args),
        Some(Command::GitSetup(args)) => git_setup::run(args),
        Some(Command::Edit(args)) => edit::run(args),
        Some(Command::Pan | Command::Kitchen) => anyhow::bail!("`pan` or `kitchen` must be the first argument"),
        Some(Command::Serve(args)) => serve::run_team_server(args),
        Some(Command::Accounts(args)) => accounts::run(args),
        Some(Command::Carte(args)) => carte::run(args),
        Some(Command::Unpack(args)) => unpack::run(args),
        Some(Command::Completions(args)) => completions::run(args),
    }
}

/// Parses an option whose values are the `names` of an enum's variants in JSON.
fn build_name_parser<T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static, const N: usize>(
    names: [&'static str; N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value::<T>(name.into()))
}

/// Writes `text` to standard output. Ignores a broken pipe, as when piped to `head`.
fn print_text(text: &str) -> anyhow::Result<()> {
    match std::io::Write::write_all(&mut std::io::stdout().lock(), text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    print_text(&(serde_json::to_string_pretty(value)? + "\n"))
}

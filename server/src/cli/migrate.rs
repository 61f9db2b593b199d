//! `samovar migrate`: what a project needs in order to run on this machine.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use console::style;
use samovar_shared::api::migration::{CauseGroup, CauseItem, MigrationReport};
use samovar_shared::diff::escape_control_characters;

use super::environment_option::EnvironmentOption;
use super::format_count;
use crate::service::migration::{Migration, WriteOutcome};

/// Without `--all`, each cause lists this many items, and each item one location.
const MAX_ITEMS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The project's directory, or one .ktr or .kjb file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Also check logins, tables and columns, in read-only sessions
    #[arg(long)]
    connect: bool,
    /// Create samovar.toml with the settings that can be inferred; an existing one is not changed
    #[arg(long)]
    write: bool,
    /// List every location, not only the first of the most frequent items
    #[arg(long)]
    all: bool,
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    environment: EnvironmentOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let migration = Migration::new(&args.path, args.environment.name.as_deref())?;
    if args.write {
        // A project file that is created defines no environment.
        args.environment.load_variables(&args.path)?;
        eprintln!("{}", describe_outcome(&migration.write_project_file()?));
    }
    let report = migration.build_report(args.connect)?;
    match args.format {
        Format::Json => super::print_json(&report)?,
        Format::Text => super::print_text(&format_report(&report, args.all))?,
    }
    Ok(ExitCode::from(u8::from(report.blocked_file_count > 0)))
}

fn describe_outcome(outcome: &WriteOutcome) -> String {
    match outcome {
        WriteOutcome::Created(path) => format!("Created {}. Review it: its settings are inferred.\n", path.display()),
        WriteOutcome::Exists(path, settings) if settings.is_empty() => {
            format!("{} exists, and was not changed.\n", path.display())
        }
        WriteOutcome::Exists(path, settings) => {
            format!(
                "{} exists, and was not changed. You could add these settings:\n\n{}",
                path.display(),
                settings.trim_start()
            )
        }
    }
}

fn format_report(report: &MigrationReport, lists_all: bool) -> String {
    let mut output: String = report.causes.iter().map(|group| format_group(group, lists_all)).collect();
    let ready_count = report.file_count - report.blocked_file_count;
    _ = write!(output, "Ready to run: {ready_count} of {}", format_count(report.file_count, "file"));
    output.extend(
        report.environment.iter().map(|name| format!(", in the environment {}", escape_control_characters(name))),
    );
    output.push_str(".\n");
    if report.project_file.is_none() && report.causes.iter().any(|group| group.is_blocking && group.cause.is_setup()) {
        output.push_str("Run this command with --write to create samovar.toml.\n");
    }
    output
}

fn format_group(group: &CauseGroup, lists_all: bool) -> String {
    let label = if group.is_blocking { style("blocks").red() } else { style("review").yellow() };
    let mut output = format!(
        "{}  {}: {} in {}\n  {}\n",
        label.bold(),
        style(&group.title).bold(),
        format_count(group.location_count, "location"),
        format_count(group.file_count, "file"),
        group.remedy
    );
    let item_count = if lists_all { group.items.len() } else { group.items.len().min(MAX_ITEMS) };
    output.extend(group.items[..item_count].iter().map(|item| format_item(item, lists_all)));
    if item_count < group.items.len() {
        _ = writeln!(output, "        and {} more; --all lists them", group.items.len() - item_count);
    }
    output + "\n"
}

fn format_item(item: &CauseItem, lists_all: bool) -> String {
    let mut output = format!("  {:>4}  {}\n", item.locations.len(), escape_control_characters(&item.subject));
    for location in item.locations.iter().take(if lists_all { usize::MAX } else { 1 }) {
        let mut line = format!("{}:{}", location.path, location.line);
        if !location.step.is_empty() {
            _ = write!(line, " \"{}\"", location.step);
        }
        if lists_all && location.message != item.subject {
            _ = write!(line, ": {}", location.message);
        }
        _ = writeln!(output, "          {}", style(escape_control_characters(&line)).dim());
    }
    output
}

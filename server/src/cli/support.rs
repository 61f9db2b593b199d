//! `samovar support`: which files run unchanged, and what blocks the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use samovar_shared::diff::escape_control_characters;
use samovar_shared::secrets::redact_text;
use serde::Serialize;

use super::environment_option::EnvironmentOption;
use super::table::Table;
use super::{format_count, inputs};
use crate::service::documents;
use crate::service::migration::{FileFindings, Finding, analyze_files};

#[derive(clap::Args)]
pub struct Args {
    /// Files, or directories to search for .ktr and .kjb files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The directory of a file repository, for jobs that call files by their path in it
    #[arg(long, value_name = "DIRECTORY")]
    repository: Option<PathBuf>,
    #[command(flatten)]
    environment: EnvironmentOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Serialize)]
struct FileSupport {
    path: String,
    #[serde(rename = "runs")]
    is_supported: bool,
    blockers: Vec<Blocker>,
    /// Called files that could not be read, and so may contain more blockers.
    #[serde(rename = "unread")]
    unreadable_files: Vec<String>,
}

#[derive(Serialize)]
struct Blocker {
    step: String,
    #[serde(rename = "type")]
    type_id: String,
    /// `setup` if the user can supply what is missing, and otherwise `unsupported`.
    kind: &'static str,
    #[serde(rename = "reason")]
    message: String,
    /// The message without the setting's value, used as the ranking key.
    #[serde(skip)]
    reason: String,
    /// The called file that contains the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip)]
    unreadable_file: Option<String>,
}

/// One reason, with the number of files that it blocks, and the number for which it is the only blocker.
#[derive(Serialize)]
struct RankedBlocker<'a> {
    #[serde(rename = "type")]
    type_id: &'a str,
    reason: &'a str,
    #[serde(rename = "files")]
    file_count: usize,
    #[serde(rename = "alone")]
    sole_blocker_count: usize,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let paths = inputs::find_files(&args.paths)?;
    let repository = args.repository.as_deref().map(documents::to_absolute_path);
    let findings = analyze_files(&paths, repository, &|path| args.environment.load_variables(path))?;
    let files: Vec<_> = paths.iter().zip(&findings).map(|(path, file)| summarize_file(path, file)).collect();
    let ranking = rank_blockers(&files);
    match args.format {
        Format::Json => super::print_json(&serde_json::json!({ "files": files, "ranking": ranking }))?,
        Format::Text => super::print_text(&format_report(&files, &ranking))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn summarize_file(path: &Path, file: &FileFindings) -> FileSupport {
    let to_blocker = |finding: &Finding| Blocker {
        step: finding.step.clone(),
        type_id: finding.type_id.clone(),
        kind: if finding.cause.is_setup() { "setup" } else { "unsupported" },
        message: finding.message.clone(),
        reason: finding.reason.clone(),
        file: (finding.path != file.path).then(|| finding.path.to_string_lossy().into()),
        unreadable_file: finding.unreadable_file.clone(),
    };
    let blockers: Vec<_> = file.iter_blockers().map(to_blocker).collect();
    let unreadable_files = file.unreadable_files.iter().map(|name| redact_text(name)).collect();
    FileSupport { path: path.to_string_lossy().into(), is_supported: blockers.is_empty(), blockers, unreadable_files }
}

fn rank_blockers(files: &[FileSupport]) -> Vec<RankedBlocker<'_>> {
    let mut counts = BTreeMap::new();
    for file in files {
        let reasons: BTreeSet<(&str, &str)> =
            file.blockers.iter().map(|blocker| (&*blocker.type_id, &*blocker.reason)).collect();
        for &(type_id, reason) in &reasons {
            let entry = counts.entry((type_id, reason)).or_insert(RankedBlocker {
                type_id,
                reason,
                file_count: 0,
                sole_blocker_count: 0,
            });
            entry.file_count += 1;
            entry.sole_blocker_count += usize::from(reasons.len() == 1);
        }
    }
    let mut ranking: Vec<RankedBlocker<'_>> = counts.into_values().collect();
    ranking.sort_by_key(|entry| std::cmp::Reverse((entry.file_count, entry.sole_blocker_count)));
    ranking
}

fn format_report(files: &[FileSupport], ranking: &[RankedBlocker<'_>]) -> String {
    let mut output = String::new();
    for file in files {
        let _ = writeln!(
            output,
            "{} {}",
            if file.is_supported { "runs   " } else { "blocked" },
            escape_control_characters(&file.path)
        );
        let blockers = file.blockers.iter().map(|blocker| match (&blocker.file, blocker.step.as_str()) {
            (None, "") => blocker.message.clone(),
            (Some(file), "") => format!("{file}: {}", blocker.message),
            (Some(file), step) => format!("\"{step}\" in {file}: {}", blocker.message),
            (None, step) => format!("\"{step}\": {}", blocker.message),
        });
        let is_listed =
            |name: &str| file.blockers.iter().any(|blocker| blocker.unreadable_file.as_deref() == Some(name));
        for line in blockers.chain(
            file.unreadable_files
                .iter()
                .filter(|name| !is_listed(name))
                .map(|name| format!("not checked: it calls \"{name}\", which was not found or cannot be parsed")),
        ) {
            let _ = writeln!(output, "          {}", escape_control_characters(&line));
        }
    }
    if !ranking.is_empty() {
        let mut table = Table::new(
            [("Files", true), ("Only blocker in", true), ("Type", false), ("Blocker", false)]
                .map(|(title, is_right_aligned)| (title.into(), is_right_aligned)),
        );
        for entry in ranking {
            table.push([
                entry.file_count.to_string(),
                entry.sole_blocker_count.to_string(),
                entry.type_id.into(),
                entry.reason.into(),
            ]);
        }
        let _ = writeln!(output, "\n{}", table.format_lines().join("\n"));
    }
    let supported_count = files.iter().filter(|file| file.is_supported).count();
    format!("{output}\nRunning unchanged: {supported_count} of {}.\n", format_count(files.len(), "file"))
}

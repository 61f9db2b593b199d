//! `samovar diff` and `samovar show`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use samovar_shared::api::index::FileImpact;
use samovar_shared::diff::{Diff, escape_control_characters, escape_markdown, render_canonical_text};
use samovar_shared::document::{Document, OpenErrorKind};
use samovar_shared::review::Review;
use samovar_shared::secrets::redact_xml;

use crate::service::documents;
use crate::service::index::{IndexCache, format_relative_path};
use crate::service::project_file::find_project_path;
use crate::service::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// The earlier version
    before: PathBuf,
    /// The later version
    after: PathBuf,
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also list the files and columns in this directory that the change reaches [default: that of samovar.toml]
    #[arg(long, value_name = "DIRECTORY")]
    project: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    /// A self-contained HTML page
    Html,
}

/// The web UI's style sheets that an HTML report requires.
const STYLES: &str = concat!(
    include_str!("../../../assets/styles/00-tokens.css"),
    include_str!("../../../assets/styles/01-widgets.css"),
    include_str!("../../../assets/styles/canvas.css"),
    include_str!("../../../assets/styles/review.css"),
);

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let before = documents::open_document(&args.before)?;
    let after = documents::open_document(&args.after)?;
    let diff = Diff::from_versions(&before, &after);
    let impact = if diff.is_logic_unchanged() { None } else { find_impact(&args, &before, &after)? };
    let files = impact.as_deref().unwrap_or_default();
    match args.format {
        Format::Text => super::print_text(
            &(diff.to_text(console::colors_enabled()) + &format_impact(files, escape_control_characters)),
        )?,
        Format::Json => {
            let mut report = serde_json::json!({ "changes": diff.changes, "layout": diff.layout });
            if impact.is_some() {
                report["impact"] = serde_json::to_value(files)?;
            }
            super::print_json(&report)?;
        }
        Format::Markdown => super::print_text(&(diff.to_markdown() + &format_impact(files, escape_markdown)))?,
        Format::Html => {
            let names = [&args.before, &args.after].map(|path| path.to_string_lossy());
            let review = Review { project_impact: files.to_vec(), ..Review::new(before, after) };
            super::print_text(&review.to_html([&names[0], &names[1]], STYLES))?;
        }
    }
    Ok(ExitCode::from(u8::from(!diff.is_logic_unchanged())))
}

/// Returns `None` if no project is known. The changed file is whichever version is inside the project.
fn find_impact(args: &Args, before: &Document, after: &Document) -> anyhow::Result<Option<Vec<FileImpact>>> {
    let paths = [&args.after, &args.before].map(|path| documents::to_absolute_path(path));
    let find_root = || paths.iter().find_map(|path| Some(find_project_path(path)?.parent()?.to_owned()));
    let Some(root) = args.project.as_deref().map(documents::to_absolute_path).or_else(find_root) else {
        return Ok(None);
    };
    let relative_paths = paths.iter().filter_map(|path| format_relative_path(path, &root));
    let relative_paths: Vec<String> = relative_paths.collect();
    let path = relative_paths.first().with_context(|| format!("neither version is inside {}", root.display()))?;
    let workspace = Workspace::open(&root).with_context(|| format!("cannot read {}", root.display()))?;
    let mut files = IndexCache::default().refresh(&workspace).0.find_impact(path, before, after);
    files.retain(|file| !relative_paths.contains(&file.path));
    Ok(Some(files))
}

/// Formats `files` as a nested list, which is valid as text and as Markdown.
fn format_impact(files: &[FileImpact], escape: fn(&str) -> String) -> String {
    let mut text = String::from(if files.is_empty() { "" } else { "\nOther files that this change reaches:\n\n" });
    for file in files {
        text += &format!("- {}: {}\n", escape(&file.path), file.describe_reason());
        for output in &file.outputs {
            for (verb, columns) in [("Changes", &output.columns), ("May change", &output.possible_columns)] {
                if !columns.is_empty() {
                    text += &format!("  - {verb} {}: {}\n", escape(&output.name), escape(&columns.join(", ")));
                }
            }
        }
    }
    text
}

#[derive(clap::Args)]
pub struct ShowArgs {
    /// A .ktr or .kjb file
    file: PathBuf,
}

/// A file that fails to parse is printed as raw text, because git aborts the whole diff when this command fails.
pub fn run_show(args: ShowArgs) -> anyhow::Result<ExitCode> {
    let bytes = documents::read_file(&args.file).with_context(|| format!("cannot read {}", args.file.display()))?;
    super::print_text(&match Document::parse(&bytes) {
        Ok(document) => render_canonical_text(&document),
        Err(error) if error.kind == OpenErrorKind::TooLarge => format!("This version cannot be parsed: {error}\n"),
        Err(error) => {
            format!("This version cannot be parsed: {error}\n\n{}", redact_xml(&String::from_utf8_lossy(&bytes)))
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

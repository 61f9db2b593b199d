//! `samovar find`: searches the project index, or traces a column back to its sources.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;
use samovar_shared::api::index::{
    Access, Lineage, LineageRequest, MatchKind, Operation, ResourceType, SearchMatch, SearchQuery,
};
use samovar_shared::diff::escape_control_characters;
use samovar_shared::index::{FileIndex, ProjectIndex};
use samovar_shared::names::fold_name;
use samovar_shared::refactor::ProjectFile;
use samovar_shared::secrets::redact_text;

use super::table::Table;
use crate::service::index::format_relative_path;
use crate::service::{documents, inputs};

#[derive(clap::Args)]
pub struct Args {
    /// A table, TABLE.COLUMN, field, variable, connection, file or step. If nothing has this name, any text
    query: String,
    /// Files, or directories to search for .ktr and .kjb files
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// List only matches of this kind; may be repeated
    #[arg(long = "kind", value_name = "KIND", value_parser = super::build_name_parser::<MatchKind, _>(MatchKind::ALL.map(MatchKind::name)))]
    kinds: Vec<MatchKind>,
    /// Match whole names only, even if there are none
    #[arg(long, conflicts_with = "contains")]
    exact: bool,
    /// Also match parts of names, SQL and settings, even if a whole name matches
    #[arg(long)]
    contains: bool,
    /// Trace the column TABLE.COLUMN or FILE.COLUMN back to its sources
    #[arg(long, conflicts_with_all = ["kinds", "exact", "contains"])]
    lineage: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(!args.query.trim().is_empty(), "the query must not be empty");
    let (project, argument_paths) = build_index(&args.paths)?;
    let has_match =
        if args.lineage { print_lineage(&args, &project)? } else { print_matches(&args, &project, &argument_paths)? };
    if !has_match {
        eprintln!("No match for \"{}\".", escape_control_characters(&redact_text(&args.query)));
    }
    Ok(ExitCode::from(u8::from(!has_match)))
}

/// Indexes `paths` as one project in their common directory. Also returns each file's path as the arguments spell it.
fn build_index(paths: &[PathBuf]) -> anyhow::Result<(ProjectIndex, HashMap<String, String>)> {
    let files = inputs::find_files(paths)?;
    let absolute_paths: Vec<PathBuf> = paths.iter().map(|path| documents::to_absolute_path(path)).collect();
    let is_root =
        |directory: &&Path| directory.is_dir() && absolute_paths.iter().all(|path| path.starts_with(directory));
    let root = absolute_paths[0].ancestors().find(is_root).unwrap_or(Path::new(""));
    let root_name = root.to_string_lossy();
    let get_project_path =
        |path: &Path| format_relative_path(&documents::to_absolute_path(path), root).unwrap_or_default();
    let indexes = inputs::map_parallel(&files, |path| {
        let document = documents::open_document(path)?;
        anyhow::Ok(Arc::new(FileIndex::new(ProjectFile {
            document: &document,
            root: &root_name,
            path: &get_project_path(path),
        })))
    });
    let report_error = |error: &anyhow::Error| {
        eprintln!("warning: {}", escape_control_characters(&redact_text(&format!("{error:#}"))))
    };
    let indexes: Vec<_> = indexes.into_iter().filter_map(|index| index.inspect_err(report_error).ok()).collect();
    ensure!(!indexes.is_empty(), "no file could be opened");
    let argument_paths = files.iter().map(|path| (get_project_path(path), path.to_string_lossy().into_owned()));
    Ok((ProjectIndex::new(&root_name, indexes), argument_paths.collect()))
}

fn print_matches(
    args: &Args,
    project: &ProjectIndex,
    argument_paths: &HashMap<String, String>,
) -> anyhow::Result<bool> {
    let search = |is_exact| {
        project
            .search(&SearchQuery { text: args.query.clone(), kinds: args.kinds.clone(), is_exact }, usize::MAX)
            .matches
    };
    let mut matches = search(!args.contains);
    if matches.is_empty() && !args.exact {
        matches = search(false);
    }
    matches.iter_mut().for_each(|found| found.path.clone_from(&argument_paths[&found.path]));
    if args.format == Format::Json {
        super::print_json(&serde_json::json!({ "matches": matches }))?;
    } else if !matches.is_empty() {
        let mut table = Table::new(["file", "step", "access", "kind", "match"].map(|title| (title.to_owned(), false)));
        for SearchMatch { kind, access, name, path, line, step, setting, .. } in &matches {
            let location = if step.is_empty() { setting } else { step };
            table.push(
                [format!("{path}:{line}").as_str(), location, access.map_or("", Access::name), kind.name(), name]
                    .map(str::to_owned),
            );
        }
        super::print_text(&(table.format_lines().join("\n") + "\n"))?;
    }
    Ok(!matches.is_empty())
}

fn print_lineage(args: &Args, project: &ProjectIndex) -> anyhow::Result<bool> {
    let Some((name, column)) = args.query.rsplit_once('.') else {
        anyhow::bail!("--lineage needs TABLE.COLUMN or FILE.COLUMN, not \"{}\"", args.query);
    };
    let name = fold_name(name);
    let mut lineages = Vec::new();
    for resource in project.build_graph().nodes.into_iter().map(|node| node.resource) {
        let separator = if resource.kind == ResourceType::Table { '.' } else { '/' };
        if fold_name(&resource.name)
            .strip_suffix(&name)
            .is_some_and(|prefix| prefix.is_empty() || prefix.ends_with(separator))
        {
            let lineage = project.trace_lineage(&LineageRequest { resource, column: Some(column.to_owned()) });
            lineages.extend((!lineage.nodes.is_empty()).then_some(lineage));
        }
    }
    match args.format {
        Format::Json => super::print_json(&serde_json::json!({ "lineages": lineages }))?,
        Format::Text => super::print_text(&lineages.iter().map(format_lineage).collect::<Vec<_>>().join("\n"))?,
    }
    Ok(!lineages.is_empty())
}

fn format_lineage(lineage: &Lineage) -> String {
    let mut output = String::new();
    for row in lineage.list_rows() {
        let node = &lineage.nodes[row.node];
        let mut line = match node.operation {
            Operation::Column => format!("{}.{}", node.resource.name, node.name),
            operation => format!(
                "{}: {} in \"{}\" of {}",
                node.name,
                operation.get_label().to_lowercase(),
                node.step,
                node.resource.name
            ),
        };
        if !row.through.is_empty() {
            _ = write!(line, ", through \"{}\"", row.through.join("\", \""));
        }
        match node.operation {
            Operation::Unknown(reason) => _ = write!(line, ". {}", reason.get_explanation()),
            _ if row.is_repeated => line += " (see above)",
            _ => {}
        }
        _ = writeln!(output, "{}{}", "  ".repeat(row.depth), escape_control_characters(&line));
    }
    output + if lineage.is_truncated { "The lineage is truncated.\n" } else { "" }
}

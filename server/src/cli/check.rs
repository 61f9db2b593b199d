//! `samovar check`: prints the diagnostics that the editor shows.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use console::style;
use samovar_runtime::CallTreeAnalyzer;
use samovar_shared::api::index::FileDiagnostics;
use samovar_shared::check::list_rules;
use samovar_shared::diagnostic::{Diagnostic, Severity};
use samovar_shared::diff::escape_control_characters;
use samovar_shared::project_settings::PROJECT_FILE_NAME;

use super::environment_option::EnvironmentOption;
use super::{format_count, inputs};
use crate::service::check::{check_file, check_schedules};
use crate::service::documents;
use crate::service::project_file::{ProjectFile, find_project_path};

#[derive(clap::Args)]
pub struct Args {
    /// Files, or directories to search for .ktr and .kjb files
    #[arg(required_unless_present = "rules")]
    paths: Vec<PathBuf>,
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Set a parameter; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = super::run_options::parse_parameter)]
    parameters: Vec<(String, String)>,
    /// The directory of a file repository, for jobs that call files by their path in it
    #[arg(long, value_name = "DIRECTORY")]
    repository: Option<PathBuf>,
    /// Suppress diagnostics with this code; may be repeated
    #[arg(long, value_name = "CODE")]
    allow: Vec<String>,
    /// Report diagnostics with this code as errors; may be repeated
    #[arg(long, value_name = "CODE", value_parser = parse_rule_code)]
    deny: Vec<String>,
    #[command(flatten)]
    environment: EnvironmentOption,
    /// List the rules with their explanations, and exit
    #[arg(long)]
    rules: bool,
}

impl Args {
    /// Applies `--allow` and `--deny`.
    fn apply_overrides(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|diagnostic| !self.allow.contains(&diagnostic.code));
        for diagnostic in diagnostics.iter_mut().filter(|diagnostic| self.deny.contains(&diagnostic.code)) {
            diagnostic.severity = Severity::Error;
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let Some(code) = args.deny.iter().find(|code| args.allow.contains(code)) {
        anyhow::bail!("the code {code} is given to both --allow and --deny");
    }
    if args.rules {
        super::print_text(
            &list_rules()
                .map(|rule| format!("{}\n  {}\n", style(rule.code).bold(), rule.explanation))
                .collect::<String>(),
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let analyzer = CallTreeAnalyzer::new(args.repository.as_deref().map(documents::to_absolute_path));
    let mut paths = inputs::find_files(&args.paths)?;
    let project_paths: BTreeSet<PathBuf> = paths.iter().filter_map(|path| find_project_path(path)).collect();
    paths.retain(|path| !path.ends_with(PROJECT_FILE_NAME));
    let files = inputs::map_parallel(&paths, |path| {
        let inherited_variables = args.environment.load_variables(path)?;
        let mut diagnostics = check_file(path, &analyzer, &inherited_variables, &args.parameters);
        args.apply_overrides(&mut diagnostics);
        Ok(FileDiagnostics { path: path.to_string_lossy().into(), diagnostics })
    });
    let mut files = files.into_iter().collect::<anyhow::Result<Vec<_>>>()?;
    let working_directory = documents::to_absolute_path(Path::new("."));
    for path in project_paths {
        let mut diagnostics = check_schedules(&ProjectFile::open(path.clone())?);
        args.apply_overrides(&mut diagnostics);
        if !diagnostics.is_empty() {
            let path = path.strip_prefix(&working_directory).unwrap_or(&path).to_string_lossy().into();
            files.push(FileDiagnostics { path, diagnostics });
        }
    }
    let count_by_severity = |severity| {
        files.iter().flat_map(|file| &file.diagnostics).filter(|diagnostic| diagnostic.severity == severity).count()
    };
    let error_count = count_by_severity(Severity::Error);
    let warning_count = count_by_severity(Severity::Warning);
    match args.format {
        Format::Json => super::print_json(&serde_json::json!({ "files": files }))?,
        Format::Sarif => super::print_json(&super::sarif::build_report(&files))?,
        Format::Text => {
            let summary = format!(
                "{} and {} in {}.\n",
                format_count(error_count, "error"),
                format_count(warning_count, "warning"),
                format_count(files.len(), "file")
            );
            super::print_text(&files.iter().map(format_diagnostics).chain([summary]).collect::<String>())?;
        }
    }
    Ok(ExitCode::from(u8::from(error_count > 0)))
}

/// A misspelled code would let a pipeline pass.
fn parse_rule_code(code: &str) -> anyhow::Result<String> {
    anyhow::ensure!(list_rules().any(|rule| rule.code == code), "no rule has this code; --rules lists them");
    Ok(code.to_owned())
}

fn format_diagnostics(file: &FileDiagnostics) -> String {
    let mut output = String::new();
    for diagnostic in &file.diagnostics {
        let label = style(format!("{}[{}]", diagnostic.severity.name(), diagnostic.code)).bold();
        let label = if diagnostic.severity == Severity::Error { label.red() } else { label.yellow() };
        let location = [Some(format!("{}:{}", file.path, diagnostic.line)), diagnostic.format_location()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        let _ = writeln!(
            output,
            "{label}: {}\n  {}",
            escape_control_characters(&diagnostic.message),
            escape_control_characters(&location.join(" > "))
        );
        if let Some(fix) = &diagnostic.fix {
            let _ = writeln!(
                output,
                "  fix{}: {}",
                if fix.changes_results { " (changes results)" } else { "" },
                escape_control_characters(&fix.title)
            );
        }
        output.push('\n');
    }
    output
}

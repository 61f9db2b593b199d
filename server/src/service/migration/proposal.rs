//! Proposes a project file from the findings, and creates it.
//!
//! Invariants: an existing project file is never changed; a setting for which the project has no evidence is a comment.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use samovar_shared::api::migration::Cause;
use samovar_shared::project_settings::PROJECT_FILE_NAME;
use samovar_shared::secrets::is_secret_name;

use super::path_inference::{DirectoryIndex, find_most_frequent};
use super::{Finding, Migration, analyze_files};
use crate::service::project_file::{ProjectFile, find_project_path};

/// A mapping can reveal a called file, whose paths reveal a data file, which reveals its encoding.
const MAX_PASSES: usize = 4;
const HEADER: &str = "# Samovar's project file. A relative path starts at this directory.\n";
const ENVIRONMENT_EXAMPLE: &str = r#"
# `--env prod` selects these variables and connection settings.
# [environments.prod.variables]
# OUTPUT_DIRECTORY = "/srv/export"
# [environments.prod.connections.warehouse]
# host = "db.example.com"
# password = { env = "WAREHOUSE_PASSWORD" }
"#;

pub enum WriteOutcome {
    Created(PathBuf),
    /// The project file that already applies, and the settings that could be added to it.
    Exists(PathBuf, String),
}

#[derive(Clone, Default, PartialEq)]
struct Proposal {
    shared_xml: Option<String>,
    kettle_properties: Option<String>,
    repository: Option<String>,
    encoding: Option<String>,
    ignores_case: bool,
    needs_class_path: bool,
    mappings: BTreeSet<(String, String)>,
    unconfirmed_prefixes: BTreeSet<String>,
    unmatched_prefixes: Vec<String>,
    undefined_variables: BTreeSet<String>,
}

impl Migration {
    pub fn write_project_file(&self) -> Result<WriteOutcome> {
        if let Some(path) = find_project_path(&self.directory) {
            let files = analyze_files(&self.files, None, &|path| self.load_variables(path))?;
            let findings: Vec<_> = files.into_iter().flat_map(|file| file.findings).collect();
            let mut proposal = Proposal::default();
            proposal.add_findings(&findings, &DirectoryIndex::new(path.parent().unwrap_or(&path)));
            return Ok(WriteOutcome::Exists(path, proposal.format_settings()));
        }
        let path = self.directory.join(PROJECT_FILE_NAME);
        let text = format!("{HEADER}{}{ENVIRONMENT_EXAMPLE}", self.infer_proposal(&path)?.format_settings());
        std::fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot create {}", path.display()))?;
        Ok(WriteOutcome::Created(path))
    }

    /// Analyzes the files under the proposal so far, until it no longer changes.
    fn infer_proposal(&self, path: &Path) -> Result<Proposal> {
        let index = DirectoryIndex::new(&self.directory);
        let mut proposal = Proposal {
            shared_xml: index.find_nearest("shared.xml"),
            kettle_properties: index.find_nearest("kettle.properties"),
            ..Proposal::default()
        };
        for _ in 0..MAX_PASSES {
            let variables = ProjectFile::parse(path.to_owned(), &proposal.format_settings())?.build_variables(None)?;
            let files = analyze_files(&self.files, None, &|_| Ok(variables.clone()))?;
            let findings: Vec<_> = files.into_iter().flat_map(|file| file.findings).collect();
            let previous_proposal = proposal.clone();
            proposal.add_findings(&findings, &index);
            if proposal == previous_proposal {
                break;
            }
        }
        Ok(proposal)
    }
}

impl Proposal {
    fn add_findings(&mut self, findings: &[Finding], index: &DirectoryIndex) {
        let iter_findings = |cause: Cause| findings.iter().filter(move |finding| finding.cause == cause);
        let iter_values = |cause: Cause| iter_findings(cause).filter_map(|finding| finding.value.as_deref());
        let inferred = index.infer_mappings(&iter_values(Cause::UnmappedPath).collect());
        for mapping in inferred.list_mappings() {
            if !self.mappings.iter().any(|(prefix, _)| *prefix == mapping.0) {
                self.mappings.insert(mapping);
            }
        }
        self.unmatched_prefixes = inferred.list_unmatched_prefixes();
        self.unconfirmed_prefixes.extend(inferred.unconfirmed_prefixes);
        let missing_calls =
            iter_findings(Cause::MissingCalledFile).filter_map(|finding| finding.unreadable_file.as_deref());
        self.repository = self.repository.take().or_else(|| index.infer_repository(missing_calls));
        self.encoding =
            self.encoding.take().or_else(|| find_most_frequent(iter_values(Cause::Encoding).map(str::to_owned)));
        self.ignores_case |= iter_findings(Cause::LetterCase).next().is_some();
        self.needs_class_path = iter_findings(Cause::MissingDriver).next().is_some();
        self.undefined_variables = iter_values(Cause::UndefinedVariable).map(str::to_owned).collect();
    }

    fn format_settings(&self) -> String {
        let format_value = |text: &str| toml_edit::Value::from(text).to_string();
        let format_key = |text: &str| toml_edit::Key::new(text).to_string();
        let mut text = String::new();
        let settings = [
            ("encoding", &self.encoding),
            ("shared_xml", &self.shared_xml),
            ("kettle_properties", &self.kettle_properties),
            ("repository", &self.repository),
        ];
        for (key, value) in settings.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?))) {
            _ = writeln!(text, "{key} = {}", format_value(value));
        }
        if self.ignores_case {
            text.push_str("ignore_case = true\n");
        }
        if self.needs_class_path {
            text.push_str("# class_path = [\"/opt/pentaho/data-integration/lib\"]\n");
        }
        if !self.mappings.is_empty() || !self.unmatched_prefixes.is_empty() {
            text.push_str("\n[paths]\n");
        }
        for (prefix, target) in &self.mappings {
            if self.unconfirmed_prefixes.contains(prefix) {
                text.push_str("# Only a directory name matches the next prefix. Check its target before a run.\n");
            }
            _ = writeln!(text, "{} = {}", format_key(prefix), format_value(target));
        }
        if !self.unmatched_prefixes.is_empty() {
            text.push_str("# Nothing in the project matches these. Fill in a directory for each, and remove the #.\n");
        }
        self.unmatched_prefixes.iter().for_each(|prefix| _ = writeln!(text, "# {} = \"\"", format_key(prefix)));
        if !self.undefined_variables.is_empty() {
            text.push_str("\n[variables]\n# Nothing sets these. Fill in a value for each, and remove the #.\n");
        }
        for name in &self.undefined_variables {
            let value =
                if is_secret_name(name) { format!("{{ env = {} }}", format_value(name)) } else { format_value("") };
            _ = writeln!(text, "# {} = {value}", format_key(name));
        }
        text
    }
}

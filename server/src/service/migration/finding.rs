//! One occurrence of a cause, and the file in which checks look for it.

use std::path::{Path, PathBuf};

use samovar_database::Definitions;
use samovar_io::IoContext;
use samovar_io::environment::build_document_variables;
use samovar_runtime::{Blocker, list_running_steps};
use samovar_shared::api::migration::Cause;
use samovar_shared::connection::Connection;
use samovar_shared::document::Document;
use samovar_shared::registry::get_step_type;
use samovar_shared::secrets::{Secrets, redact_text};
use samovar_shared::settings::{SemanticType, SettingRef};
use samovar_shared::sql::{Syntax, scan};
use samovar_shared::steps::StepType;
use samovar_shared::variables::Variables;

#[derive(Clone)]
pub struct Finding {
    pub cause: Cause,
    /// The absolute path of the file that contains it.
    pub path: PathBuf,
    pub line: usize,
    /// Empty for the file itself.
    pub step: String,
    pub type_id: String,
    /// What `migrate` groups by, such as a path prefix or a variable.
    pub subject: String,
    /// What `support` ranks by: the message without its values.
    pub reason: String,
    pub message: String,
    /// The called file that could not be read, as the step names it, if that is the cause.
    pub unreadable_file: Option<String>,
    /// What a project file needs in order to remove the cause: a path, a variable's name, or an encoding.
    pub(super) value: Option<String>,
    /// It results from the default of a parameter, which a caller may replace.
    pub(super) uses_default: bool,
    /// It is an empty setting, which metadata injection can fill in.
    pub(super) is_injectable: bool,
}

impl Finding {
    pub(super) fn new(cause: Cause, path: &Path, subject: &str, message: &str) -> Self {
        Self {
            cause,
            path: path.to_owned(),
            line: 1,
            step: String::new(),
            type_id: String::new(),
            subject: redact_text(subject),
            reason: redact_text(subject),
            message: redact_text(message),
            unreadable_file: None,
            value: None,
            uses_default: false,
            is_injectable: false,
        }
    }

    /// `blocker` is in the file at `root_path`, or in one that it calls.
    pub(super) fn from_blocker(root_path: &Path, blocker: Blocker) -> Self {
        let path = blocker.call_origin.as_ref().map_or(root_path, |(_, path)| path);
        let subject = match &blocker.unreadable_file {
            Some(name) if blocker.cause == Cause::MissingCalledFile => name.as_str(),
            _ if matches!(blocker.cause, Cause::LetterCase | Cause::UnmappedPath) => blocker.message.as_str(),
            _ => blocker.reason.as_str(),
        };
        let finding = Self::new(blocker.cause, path, subject, &blocker.message).with_reason(&blocker.reason);
        let unreadable_file = blocker.unreadable_file.as_deref().map(redact_text);
        let Blocker { line, step, type_id, is_injectable, .. } = blocker;
        Self { line, step, type_id, unreadable_file, is_injectable, ..finding }
    }

    pub(super) fn with_reason(self, reason: &str) -> Self {
        Self { reason: redact_text(reason), ..self }
    }

    pub(super) fn with_value(self, value: &str) -> Self {
        Self { value: Some(value.to_owned()), ..self }
    }

    /// Whether `other`, which the analysis of a call tree found, is the same problem in less detail.
    pub(super) fn supersedes(&self, other: &Self) -> bool {
        let is_same_cause =
            self.cause == other.cause || self.cause == Cause::UnmappedPath && other.cause == Cause::MissingCalledFile;
        is_same_cause && self.step == other.step && self.path == other.path
    }
}

/// A step or an entry that can run, and whose type is declared.
pub(super) struct RunningStep {
    pub index: usize,
    pub step_type: &'static StepType,
    /// The value settings that are set and in effect.
    pub settings: Vec<SettingRef>,
}

impl RunningStep {
    pub fn iter_settings(&self, semantic_type: SemanticType) -> impl Iterator<Item = &SettingRef> {
        self.settings.iter().filter(move |setting_ref| setting_ref.setting.get_semantic_type() == Some(semantic_type))
    }
}

pub(super) struct SourceFile {
    pub path: PathBuf,
    pub document: Document,
    /// Those that a run of the file by itself starts with, with passwords masked.
    pub variables: Variables,
    pub steps: Vec<RunningStep>,
    pub io: IoContext,
    /// `None` if `shared.xml` cannot be read.
    definitions: Option<Definitions>,
    step_lines: Vec<usize>,
}

impl SourceFile {
    pub fn new(path: &Path, document: Document, inherited_variables: &Variables) -> Self {
        let variables = build_document_variables(inherited_variables, &document, Some(path), &[]);
        let read_step = |index: usize| {
            let step_type = get_step_type(&document, index)?;
            let mut settings = Vec::new();
            step_type.create_scope(&document.steps()[index].element).walk(&mut |setting_ref| {
                let is_set = setting_ref.setting.is_value() && setting_ref.get_stored_text().is_some();
                if is_set && !setting_ref.setting.tuning && setting_ref.is_active() {
                    settings.push(setting_ref.clone());
                }
            });
            Some(RunningStep { index, step_type, settings })
        };
        Self {
            path: path.to_owned(),
            steps: list_running_steps(&document).into_iter().filter_map(read_step).collect(),
            io: IoContext::for_analysis(path.parent().unwrap_or(path), &variables),
            definitions: Definitions::read(&document, &variables).ok(),
            step_lines: document.list_step_lines(),
            variables: Secrets::from_documents(&[&document]).redact_variables(&variables),
            document,
        }
    }

    /// Returns the connection that the setting names, as a run would define it.
    pub fn find_connection(&self, setting_ref: &SettingRef) -> Option<&Connection> {
        let definitions = self.definitions.as_ref()?;
        let name = setting_ref.get_text();
        Some(&definitions.find(&name).or_else(|| definitions.find(&self.variables.substitute(&name)))?.connection)
    }

    /// `tag_path` is relative to the step at `step_index`.
    pub fn create_finding(
        &self,
        cause: Cause,
        (step_index, tag_path): (usize, &str),
        subject: &str,
        message: &str,
    ) -> Finding {
        let step = &self.document.steps()[step_index];
        Finding {
            line: self.step_lines[step_index] + step.element.get_line_offset(tag_path),
            step: step.name.clone(),
            type_id: step.type_id.clone(),
            ..Finding::new(cause, &self.path, subject, message)
        }
    }
}

pub(super) fn remove_sql_comments(sql: &str) -> String {
    scan(sql, Syntax::Unknown).map(|(kind, text)| if kind.is_code() { text } else { " " }).collect()
}

/// Whether `name` is a path or a `file:` URL. A check must not contact the host of any other URL, or of a UNC path.
pub(super) fn is_local_name(name: &str) -> bool {
    let scheme = name.split_once(':').map(|(scheme, _)| scheme).filter(|scheme| scheme.len() > 1);
    let has_host = name.replace('\\', "/").trim_start_matches("file://").starts_with("//");
    !has_host && scheme.is_none_or(|scheme| scheme.eq_ignore_ascii_case("file") || scheme.contains(['/', '\\']))
}

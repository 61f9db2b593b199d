//! The support check shared by `check`, `support`, the canvas and the run. Entry point: [`SupportAnalyzer`].

mod connections;
mod host;
mod partitions;
mod paths;

use serde::{Deserialize, Serialize};

pub use self::connections::ConnectionSupport;
pub use self::host::{CalledFile, CalledFileProblem, HostInfo};
pub use self::partitions::Partitions;
pub(crate) use self::paths::is_written_path;
pub use self::paths::{ArchiveFormat, FileScheme, Protocol, find_path_blocker, split_file_scheme};
use crate::document::{Document, HopCondition, Kind, Step};
use crate::names::is_same_connection;
use crate::registry::{find_type_by_kind, get_step_type};
use crate::settings::{Choice, SemanticType, SettingRef, Settings};
use crate::steps::StepType;
use crate::steps::input::system_info::SystemInfo;
use crate::steps::input::system_info_kind::SystemInfoKind;
use crate::value::Charset;
use crate::variables::{Variables, has_variable};

/// The maximum number of copies of one step. Real files use only a few.
pub const MAX_COPIES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum BlockerKind {
    StepType,
    Setting,
    Connection,
    WindowsPath,
    /// The JDBC driver of a connection, or the JRE, is missing.
    Driver,
    /// A jar that a step needs, or the JRE, is missing.
    JavaLibrary,
}

/// Something that Samovar cannot run as Kettle would. A run that contains one is refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Blocker {
    pub kind: BlockerKind,
    /// The path of the setting's tag, from the step, or from the root for a blocker of the file. May be empty.
    pub path: String,
    /// The same for every occurrence, so that `support` can rank blockers by it.
    pub reason: String,
    /// The value or the remedy for this occurrence. May be empty.
    pub detail: String,
}

impl Blocker {
    fn new(kind: BlockerKind, reason: impl Into<String>) -> Self {
        Self { kind, path: String::new(), reason: reason.into(), detail: String::new() }
    }

    fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn format_message(&self) -> String {
        if self.detail.is_empty() { self.reason.clone() } else { format!("{}: {}", self.reason, self.detail) }
    }
}

/// What a step needs, as far as its own element shows. It can be cached while the element is unchanged.
pub struct StepRequirements {
    /// The blockers that depend on no variable and no host.
    blockers: Vec<Blocker>,
    resources: Vec<SettingRef>,
    pub java_classes: Vec<String>,
}

impl StepRequirements {
    pub fn from_step(step: &Step, kind: Kind) -> Self {
        let step_type = find_type_by_kind(kind, &step.type_id);
        let blockers = match step_type {
            Some(step_type) => {
                let reasons = step_type.list_unsupported_features(&step.element);
                reasons.into_iter().map(|reason| Blocker::new(BlockerKind::Setting, reason)).collect()
            }
            None => {
                let reason = match kind {
                    Kind::Job => format!("entries of the type {:?} are not supported", step.type_id),
                    Kind::Transformation => format!("steps of the type {:?} are not supported", step.type_id),
                };
                vec![Blocker::new(BlockerKind::StepType, reason)]
            }
        };
        let java_classes = step_type.map(|step_type| step_type.read(&step.element).list_java_classes());
        Self { blockers, resources: list_resource_settings(step, kind), java_classes: java_classes.unwrap_or_default() }
    }

    /// Only the paths, encodings and connections, whose support may depend on variables. None if the step has none.
    pub fn from_resources(step: &Step, kind: Kind) -> Option<Self> {
        let resources = list_resource_settings(step, kind);
        (!resources.is_empty()).then_some(Self { blockers: Vec::new(), resources, java_classes: Vec::new() })
    }

    pub fn uses_connection(&self) -> bool {
        self.resources
            .iter()
            .any(|setting_ref| setting_ref.setting.get_semantic_type() == Some(SemanticType::Connection))
    }

    /// Leaves out the paths and encodings, for a template in which metadata injection may replace them.
    pub fn without_injectable_values(mut self) -> Self {
        self.resources.retain(|setting_ref| setting_ref.setting.get_semantic_type() == Some(SemanticType::Connection));
        self
    }
}

/// The paths, encodings and connections that a run of `step` uses.
fn list_resource_settings(step: &Step, kind: Kind) -> Vec<SettingRef> {
    let Some(step_type) = find_type_by_kind(kind, &step.type_id) else { return Vec::new() };
    // CSV file input keeps its last file name while it reads the names from rows.
    let ignores_paths = ["CsvInput", "ParallelGzipCsvInput"].contains(&step_type.id())
        && step.element.find_text("filename_field").is_some();
    let mut resources = Vec::new();
    step_type.create_scope(&step.element).walk(&mut |setting_ref| {
        let is_resource = match setting_ref.setting.get_semantic_type() {
            Some(SemanticType::FilePath) => !ignores_paths,
            Some(SemanticType::Encoding | SemanticType::Connection) => true,
            _ => false,
        };
        if is_resource
            && !setting_ref.setting.tuning
            && setting_ref.get_stored_text().is_some()
            && setting_ref.is_active()
        {
            resources.push(setting_ref.clone());
        }
    });
    resources
}

/// Returns why the path or encoding in `setting_ref` is not supported. A variable that `variables` lacks may have any
/// value.
fn find_value_blocker(
    step_type: &StepType,
    setting_ref: &SettingRef,
    variables: &Variables,
    host: &HostInfo,
) -> Option<Blocker> {
    let text = setting_ref.get_text();
    let value = if setting_ref.expands_variables() { variables.substitute(&text) } else { text.to_string() };
    let blocker = match setting_ref.setting.get_semantic_type()? {
        SemanticType::FilePath => {
            let path = host.path_mappings.apply(&value);
            find_path_blocker(&path, &text, host.rejects_windows_paths).or_else(|| {
                paths::find_write_blocker(&path).filter(|_| is_written_path(step_type, setting_ref.setting.name))
            })?
        }
        SemanticType::Encoding if !has_variable(&value) && Charset::from_name(&value).is_err() => {
            Blocker::new(BlockerKind::Setting, format!("the encoding {value:?} is not supported"))
        }
        _ => return None,
    };
    Some(Blocker { path: setting_ref.get_path(), ..blocker })
}

/// Finds the blockers of one document. It does no I/O.
pub struct SupportAnalyzer<'a> {
    document: &'a Document,
    variables: &'a Variables,
    host: &'a HostInfo,
    /// In order of precedence.
    connections: Vec<ConnectionSupport>,
    has_partitioned_step: bool,
}

impl<'a> SupportAnalyzer<'a> {
    /// A variable that `variables` lacks may have any value, so it causes no blocker.
    pub fn new(document: &'a Document, variables: &'a Variables, host: &'a HostInfo) -> Self {
        let local_connections =
            document.connections().map(|element| ConnectionSupport::from_element(element, variables, host));
        Self {
            document,
            variables,
            host,
            connections: host
                .shared_connections
                .iter()
                .cloned()
                .chain(local_connections)
                .map(|connection| connection.with_host_drivers(host))
                .collect(),
            has_partitioned_step: document.steps().iter().any(|step| step.partitioning().is_some()),
        }
    }

    /// `requirements` are those of the step at `index`.
    pub fn list_step_blockers(&self, index: usize, requirements: &StepRequirements) -> Vec<Blocker> {
        let mut blockers = requirements.blockers.clone();
        blockers.extend(requirements.resources.iter().filter_map(|setting_ref| {
            match setting_ref.setting.get_semantic_type() {
                Some(SemanticType::Connection) => self.find_connection_blocker(index, setting_ref),
                _ => find_value_blocker(get_step_type(self.document, index)?, setting_ref, self.variables, self.host),
            }
        }));
        let mut java_messages: Vec<_> =
            requirements.java_classes.iter().filter_map(|name| self.host.missing_java_classes.get(name)).collect();
        // A missing runtime gives every class the same message.
        java_messages.dedup();
        blockers.extend(java_messages.into_iter().map(|message| Blocker::new(BlockerKind::JavaLibrary, message)));
        blockers.extend(self.find_omitted_type_blocker(index));
        blockers.extend(self.find_date_range_blocker(index));
        if self.has_partitioned_step {
            let reason = partitions::explain_unsupported(self.document, index);
            blockers.extend(reason.map(|reason| Blocker::new(BlockerKind::Setting, reason)));
        }
        blockers
    }

    /// The blockers that belong to no step: the connections of the log tables.
    pub fn list_file_blockers(&self) -> Vec<Blocker> {
        let paths = match self.document.kind() {
            Kind::Transformation => ["info/log/trans-log-table", "info/log/step-log-table"],
            Kind::Job => ["job-log-table", "jobentry-log-table"],
        };
        let find_blocker = |path: &str| {
            let log_table = self.document.root().find(path).filter(|element| element.find_text("table").is_some())?;
            let name = self.variables.substitute(&log_table.find_text("connection")?);
            let blocker = self.find_connection(&name)?.blocker.clone()?;
            let reason = format!("a log table cannot be written: {}", blocker.reason);
            Some(Blocker { path: format!("{path}/connection"), reason, ..blocker })
        };
        paths.into_iter().filter_map(find_blocker).collect()
    }

    fn find_omitted_type_blocker(&self, index: usize) -> Option<Blocker> {
        let type_id = &self.document.steps()[index].type_id;
        self.host.omitted_types.iter().any(|omitted_type| omitted_type.eq_ignore_ascii_case(type_id)).then(|| {
            let reason = format!("this build omits the type {type_id}; build Samovar with its default features");
            Blocker::new(BlockerKind::StepType, reason)
        })
    }

    /// Dependencies move the start of the date range, and old files name their log table elsewhere.
    fn find_date_range_blocker(&self, index: usize) -> Option<Blocker> {
        let step =
            Some(&self.document.steps()[index]).filter(|step| step.type_id.eq_ignore_ascii_case("SystemInfo"))?;
        let root = self.document.root();
        let is_range_unknown =
            root.find_text("info/log/table").is_some() || root.find("info/dependencies/dependency").is_some();
        let mut system_values = SystemInfo::from_element(&step.element).fields.into_iter().map(|row| row.info_kind);
        let system_value = system_values.find(|system_value| {
            is_range_unknown
                && matches!(
                    system_value,
                    SystemInfoKind::RangeStart | SystemInfoKind::RangeEnd | SystemInfoKind::BatchId
                )
        })?;
        let reason =
            format!("\"{}\" is not supported with dependencies or the old form of the log table", system_value.label());
        Some(Blocker::new(BlockerKind::Setting, reason))
    }

    fn find_connection(&self, name: &str) -> Option<&ConnectionSupport> {
        self.connections.iter().find(|connection| is_same_connection(&connection.name, name))
    }

    fn find_connection_blocker(&self, index: usize, setting_ref: &SettingRef) -> Option<Blocker> {
        let name = setting_ref.get_text();
        let connection =
            self.find_connection(&name).or_else(|| self.find_connection(&self.variables.substitute(&name)))?;
        let step = &self.document.steps()[index];
        let blocker = if connection.is_clustered && step.partitioning().is_some() {
            Blocker::new(BlockerKind::Connection, "a connection with a database for each partition is not supported")
        } else {
            // SQL file output uses only the dialect, so it needs neither a driver nor the database file.
            let opens_connection = !step.type_id.eq_ignore_ascii_case("SQLFileOutput");
            connection.blocker.clone().filter(|blocker| opens_connection || blocker.kind == BlockerKind::Connection)?
        };
        Some(Blocker { path: setting_ref.get_path(), ..blocker })
    }
}

pub fn is_start_entry(entry: &Step) -> bool {
    entry.type_id == "SPECIAL" && entry.element.get_flag("start", false)
}

/// The entry at which a job starts: the Start entry that is named START, as in Kettle, or else the first.
pub fn find_start_entry(document: &Document) -> Option<usize> {
    let entries = document.steps();
    let named_entry = document.find_step_index("START").filter(|index| is_start_entry(&entries[*index]));
    named_entry.or_else(|| entries.iter().position(is_start_entry))
}

/// Whether a job continues from the entry at `index` regardless of its result.
pub fn ignores_failure(document: &Document, index: usize) -> bool {
    let mut hops = document.hops().iter().filter(|hop| hop.enabled && hop.from_step == Some(index));
    document.kind() == Kind::Job && hops.any(|hop| hop.condition == HopCondition::Always)
}

/// Parses the number of copies from `text`, whose variables are already expanded.
pub fn parse_copy_count(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (1..=MAX_COPIES).contains(count));
    count.ok_or_else(|| format!("the number of copies is {text:?}; use a number from 1 to {MAX_COPIES}"))
}

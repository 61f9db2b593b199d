//! The settings of a run, which do not change once it has started.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_io::AccessMode;
use samovar_shared::document::Document;
use samovar_shared::value::FormatSettings;
use samovar_shared::variables::Variables;

use crate::run::registry::Registry;
use crate::run::request::{OutputHook, RunRequest};

pub(crate) struct RunConfig {
    pub registry: &'static Registry,
    pub document: Document,
    pub path: Option<PathBuf>,
    /// The initial variables. A job's current variables are in its `NestingState`.
    pub variables: Variables,
    pub format_settings: FormatSettings,
    pub stdout_path: Option<Arc<Path>>,
    pub base_directory: PathBuf,
    pub access_mode: AccessMode,
    pub preview_runs_to_end: bool,
    pub output_hook: Option<OutputHook>,
    pub batch_rows: usize,
    pub start_entry: Option<usize>,
}

impl RunConfig {
    /// A called run inherits the standard output and the access mode of its `parent`.
    pub(super) fn new(request: &RunRequest, parent: Option<&Self>) -> Self {
        let document_directory = request.path.as_deref().and_then(Path::parent);
        Self {
            registry: request.registry,
            format_settings: FormatSettings::new(&|name| request.variables.get(name).map(str::to_owned)),
            stdout_path: parent
                .map_or(request.stdout_path.as_deref().map(Arc::from), |parent| parent.stdout_path.clone()),
            base_directory: request
                .base_directory
                .as_deref()
                .or(document_directory)
                .map(Path::to_owned)
                .unwrap_or_default(),
            access_mode: match parent {
                Some(parent) => parent.access_mode,
                None if request.preview.is_some() => AccessMode::ReadOnly,
                None => AccessMode::ReadWrite,
            },
            preview_runs_to_end: request.preview.as_ref().is_some_and(|preview| preview.runs_to_end),
            output_hook: request.output_hook.clone(),
            batch_rows: request.batch_rows.max(1),
            start_entry: request.start_entry,
            document: request.document.clone(),
            path: request.path.clone(),
            variables: request.variables.clone(),
        }
    }
}

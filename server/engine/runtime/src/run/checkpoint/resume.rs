//! The checkpoint of an earlier run, opened to resume it.

use std::path::Path;
use std::sync::Arc;

use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_io::environment::build_document_variables;
use samovar_io::{IoContext, MountTable};
use samovar_shared::document::{Document, Kind};

use super::decoder::Decoder;
use super::digests::DigestCache;
use super::format::RunSettings;
use super::progress::JobProgress;
use super::records::RecordReader;
use super::secrets::Unmasker;
use super::validation::Validator;
use crate::analysis::loader::DocumentLoader;
use crate::run::request::RunRequest;
use crate::run::state::RunState;

/// The progress of a job, and the name and value of each secret that its checkpoint omitted.
type RestoredJob = (Arc<JobProgress>, Vec<(String, String)>);

/// No other run can resume the checkpoint while it is open. An error message refers to the earlier run as "it".
pub struct Checkpoint {
    records: RecordReader,
    settings: RunSettings,
}

impl Checkpoint {
    /// Fails if the run is still running, or has already been resumed.
    pub fn open(path: &Path) -> StepResult<Self> {
        let records = RecordReader::open(path)?;
        Ok(Self { settings: records.read_settings()?, records })
    }

    /// The absolute path of the job.
    pub fn job_path(&self) -> &Path {
        &self.settings.path
    }

    pub fn environment(&self) -> Option<&str> {
        self.settings.environment.as_deref()
    }

    /// Returns the parameters whose values are secrets, which are not stored and must be passed again.
    pub fn list_secret_parameters(&self) -> Vec<String> {
        let secret_parameters = self.settings.parameters.iter().filter(|(_, value)| value.is_none());
        secret_parameters.map(|(name, _)| name.clone()).collect()
    }

    /// Makes `request`, which is for [`Self::job_path`] and [`Self::environment`], resume this checkpoint. Its parameters
    /// override the stored ones. Fails if an entry that it would skip has changed.
    pub fn apply_to(self, request: &mut RunRequest) -> StepResult {
        let settings = &self.settings;
        if request.document.kind() != Kind::Job {
            fail!(InvalidSetting, "{} is no longer a job", settings.path.display());
        }
        let mut parameters = Vec::new();
        for (name, value) in &settings.parameters {
            match value {
                _ if request.parameters.iter().any(|(passed_name, _)| passed_name == name) => {}
                Some(value) => parameters.push((name.clone(), value.clone())),
                None => fail!(InvalidSetting, "the secret parameter {name:?} was not stored, and must be passed again"),
            }
        }
        request.parameters.splice(0..0, parameters);
        request.base_directory = settings.base_directory.clone();
        request.repository = settings.repository.clone();
        if let Some(name) = &settings.start_entry {
            request.set_start_entry(name)?;
        }
        let variables =
            build_document_variables(&request.variables, &request.document, Some(&settings.path), &request.parameters);
        let mut unmasker = Unmasker::new(variables.clone());
        request.arguments = settings.arguments.iter().map(|text| unmasker.unmask(text)).collect::<StepResult<_>>()?;
        let validator = Validator {
            registry: request.registry,
            loader: &DocumentLoader::new(request.repository.clone()),
            digests: &DigestCache::default(),
            variables: &variables,
            io: IoContext::for_analysis(settings.path.parent().unwrap_or(Path::new("")), &variables)
                .with_mounts(Arc::new(MountTable::new(Default::default())), &variables),
        };
        let (job, _) = self.restore(validator, &request.document, request.start_entry)?;
        request.restored_parameters = job.parameters.clone();
        request.resumed_checkpoint = Some(Arc::new(self));
        Ok(())
    }

    fn restore(&self, validator: Validator, job: &Document, start_entry: Option<usize>) -> StepResult<RestoredJob> {
        let mut decoder = Decoder::new(&self.records, validator);
        let job = decoder.read_job(self.records.job_id, Some((job, start_entry)))?;
        for name in self.list_secret_parameters() {
            decoder.unmasker.resolve_secret(&name)?;
        }
        for argument in &self.settings.arguments {
            decoder.unmasker.unmask(argument)?;
        }
        Ok((job, decoder.unmasker.values.into_iter().collect()))
    }

    /// Restores the job with the file systems of `run_state`. The files may have changed since [`Self::apply_to`].
    pub(super) fn restore_in_run(&self, run_state: &RunState) -> StepResult<RestoredJob> {
        let (config, root) = (&run_state.config, &run_state.nesting.root);
        let validator = Validator {
            registry: config.registry,
            loader: &root.loader,
            digests: &root.checkpointer.digests,
            variables: &config.variables,
            io: run_state
                .create_io_context(run_state.logger.clone())
                .with_mounts(run_state.resources.mount_table.clone(), &config.variables),
        };
        let restored =
            self.restore(validator, &config.document, config.start_entry).with_context(|| "cannot resume the run")?;
        for entry_path in list_entry_paths(&restored.0) {
            run_state.logger.notice(format!("Resuming at {entry_path}"));
        }
        Ok(restored)
    }

    /// Keeps the checkpoint from being resumed again. `successor_path` is the checkpoint of the run that resumes it.
    pub(super) fn mark_resumed(&self, successor_path: Option<&Path>) -> StepResult {
        let successor = successor_path.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        self.records.mark_resumed(successor.into_owned()).with_context(|| "cannot mark the checkpoint as resumed")
    }
}

/// Returns a text such as `[Load each file] #3 > [Parse]` for each running entry that calls no running job.
fn list_entry_paths(job: &JobProgress) -> Vec<String> {
    let running_entries = job.branch.lock().clone().list_running_entries();
    let mut entry_paths = Vec::new();
    for entry in running_entries {
        let calls = entry.state.lock().calls.clone();
        let step = &job.document.steps()[entry.index];
        let mut label = format!("[{}]", step.name);
        if step.element.get_flag("exec_per_row", false) {
            label += &format!(" #{}", calls.completed_count + 1);
        }
        match calls.job.as_deref().map(list_entry_paths).filter(|inner_paths| !inner_paths.is_empty()) {
            Some(inner_paths) => entry_paths.extend(inner_paths.iter().map(|inner| format!("{label} > {inner}"))),
            None => entry_paths.push(label),
        }
    }
    entry_paths
}

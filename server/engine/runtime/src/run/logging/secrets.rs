//! Reads the project's secrets that a run needs, and registers its passwords for redaction before any step can log one.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use samovar_core::log::Logger;
use samovar_database::Definitions;
use samovar_io::secrets::{read_secrets, register_read_secrets};
use samovar_shared::document::Document;
use samovar_shared::password;
use samovar_shared::preview::pins::partition_previewed_steps;
use samovar_shared::registry::get_step_type;
use samovar_shared::secrets::{Secrets, expand_template};
use samovar_shared::settings::{SemanticType, Setting, SettingKind};
use samovar_shared::variables::{Origin, Variables, has_variable};

use crate::analysis::call_tree::{CallTree, list_running_steps};
use crate::graph::find_reachable_entries;
use crate::run::plan::PlanError;
use crate::run::request::RunRequest;
use crate::run::state::RunState;

/// Every log line is searched for every secret, so a Data grid with thousands of tokens contributes only its first.
const MAX_TEMPLATES_PER_STEP: usize = 200;

#[derive(Default)]
pub(crate) struct SecretCache {
    /// The secrets of each file that a run has started. A file that is called for every row is searched only once.
    documents: Mutex<HashMap<Option<PathBuf>, Arc<DocumentSecrets>>>,
    /// The secrets of the outermost job and its static callees. Set only if it has a checkpoint and parameters.
    call_tree: OnceLock<Secrets>,
}

struct DocumentSecrets {
    document: Document,
    secrets: Secrets,
    /// The secrets in its steps, with their variables not substituted.
    templates: Vec<String>,
}

fn get_document_secrets(run_state: &RunState) -> Arc<DocumentSecrets> {
    let mut cache = run_state.nesting.root.secret_cache.documents.lock();
    if let Some(cached) =
        cache.get(&run_state.config.path).filter(|cached| cached.document.is_same_version(&run_state.config.document))
    {
        return cached.clone();
    }
    let document = run_state.config.document.clone();
    let secrets = Secrets::from_documents(&[&document]);
    let templates = document
        .steps()
        .iter()
        .flat_map(|step| secrets.list_templates(&step.element).into_iter().take(MAX_TEMPLATES_PER_STEP))
        .collect();
    let entry = Arc::new(DocumentSecrets { document, secrets, templates });
    cache.insert(run_state.config.path.clone(), entry.clone());
    entry
}

/// Reads the secrets that the steps of `request` name. A connection reads its own when it is opened.
pub(crate) fn read_document_secrets(request: &mut RunRequest) -> Result<(), PlanError> {
    if request.variables.project().secrets.is_empty() {
        return Ok(());
    }
    let document = &request.document;
    let step_indexes =
        match request.preview.as_ref().and_then(|preview| Some((preview, document.find_step_index(&preview.step)?))) {
            Some((preview, index)) => {
                let is_pinned = |step: usize| {
                    preview.pinned_outputs.iter().any(|output| output.step == document.steps()[step].name)
                };
                partition_previewed_steps(document, index, is_pinned).0
            }
            None if request.start_entry.is_some() => find_reachable_entries(document, request.start_entry),
            None => list_running_steps(document),
        };
    for step in step_indexes.into_iter().map(|index| &document.steps()[index]) {
        read_secrets(&mut request.variables, &step.element.to_xml())
            .map_err(|error| PlanError::from_message(Some(&step.name), error.to_string()))?;
    }
    Ok(())
}

pub(crate) fn register_secrets(run_state: &RunState) {
    let document = &run_state.config.document;
    let variables = &run_state.config.variables;
    let logger = &run_state.logger;
    register_read_secrets(variables, logger);
    let cached = get_document_secrets(run_state);
    register_secret_templates(run_state, &cached.templates);
    for (name, value, origin) in variables.iter() {
        let templates = cached.secrets.list_variable_templates(name, value);
        register_secret_templates(run_state, &templates);
        if origin == Origin::Secret || !templates.is_empty() {
            run_state.nesting.root.checkpointer.register_secret(name, value, origin, variables);
        }
    }
    let mut connections = Vec::new();
    for (index, step) in document.steps().iter().enumerate() {
        let Some(step_type) = get_step_type(document, index).filter(|step_type| has_credentials(step_type.settings))
        else {
            continue;
        };
        let step_settings = step_type.create_scope(&step.element);
        step_settings
            .find_by_semantic_type(SemanticType::Password)
            .iter()
            .for_each(|setting| register_stored_password(&setting.get_text(), variables, logger));
        connections.extend(step_settings.find_by_semantic_type(SemanticType::Connection));
    }
    // A step that cannot read the connection definitions reports that error itself.
    if let Some(Ok(definitions)) = (!connections.is_empty()).then(|| Definitions::read(document, variables)) {
        let used_definitions = connections.iter().filter_map(|setting| definitions.find(&setting.get_text()));
        used_definitions
            .for_each(|definition| register_stored_password(&definition.connection.password, variables, logger));
    }
}

/// Keeps out of the checkpoint each parameter of the outermost run that a file of `tree` will use as a password.
pub(crate) fn register_passed_secrets(run_state: &RunState, tree: &CallTree) {
    let nesting = &run_state.nesting;
    let documents: Vec<_> = tree.files.iter().map(|file| &file.document).collect();
    let declares_parameters = || documents.iter().any(|document| !document.parameters().is_empty());
    if !nesting.is_checkpointed() || nesting.explicit_parameters.is_empty() && !declares_parameters() {
        return;
    }
    let secrets = nesting.root.secret_cache.call_tree.get_or_init(|| Secrets::from_documents(&documents));
    for (name, value) in nesting.explicit_parameters.iter().filter(|(name, _)| secrets.is_secret(name)) {
        nesting.root.checkpointer.register_secret(name, value, Origin::Supplied, &run_state.config.variables);
    }
}

/// Whether `value` contains a password, or this file or a file of the call tree uses the variable `name` as one.
pub(crate) fn is_secret_variable(run_state: &RunState, name: &str, value: &str) -> bool {
    run_state.nesting.root.secret_cache.call_tree.get().is_some_and(|secrets| secrets.is_secret(name))
        || !get_document_secrets(run_state).secrets.list_variable_templates(name, value).is_empty()
}

/// Registers the secrets in `value`, which a step or an entry assigns to the variable `name`.
pub(crate) fn register_assigned_secrets(run_state: &RunState, name: &str, value: &str) {
    register_secret_templates(run_state, &get_document_secrets(run_state).secrets.list_variable_templates(name, value));
}

fn register_secret_templates(run_state: &RunState, templates: &[String]) {
    let values = templates.iter().flat_map(|template| expand_template(template, &run_state.config.variables));
    values.for_each(|value| run_state.logger.register_secret(&value));
}

fn has_credentials(settings: &[Setting]) -> bool {
    settings.iter().any(|setting| match setting.kind {
        SettingKind::Text(semantic_type) => matches!(semantic_type, SemanticType::Password | SemanticType::Connection),
        SettingKind::Group(_) | SettingKind::Grid(..) => has_credentials(setting.get_members()),
        _ => false,
    })
}

/// Kettle's password encoding is reversible, so the encoded form is redacted too.
fn register_stored_password(stored: &str, variables: &Variables, logger: &Logger) {
    let plaintext = password::resolve(stored, variables);
    if !plaintext.is_empty() && !has_variable(&plaintext) {
        logger.register_secret(&plaintext);
        logger.register_secret(&variables.substitute(stored));
    }
}

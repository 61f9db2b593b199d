//! Lists the resources that a run would access, including those of called files and resolved connections.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use samovar_core::error::StepResult;
use samovar_core::log::Logger;
use samovar_database::{ConnectionConfig, Definitions};
use samovar_io::IoContext;
use samovar_io::environment::build_document_variables;
use samovar_shared::api::run::LogLevel;
use samovar_shared::document::Document;
use samovar_shared::preview::resources::{ExternalResource, ResolvedConnection, list_external_resources};
use samovar_shared::registry::get_step_type;
use samovar_shared::secrets::Secrets;
use samovar_shared::variables::Variables;
use samovar_shared::xml::Element;

use crate::analysis::loader::DocumentLoader;
use crate::run::request::RunRequest;

/// A file is listed once for each set of parameters that it is called with, up to this many in all.
const MAX_CALLS: usize = 1000;

/// Runs nothing and connects to nothing. A step of a called file is named `caller > step`.
pub fn list_run_resources(request: &RunRequest) -> StepResult<Vec<ExternalResource>> {
    let loader = DocumentLoader::new(request.repository.clone()).with_source(request.document_source.clone());
    let logger = Logger::new(LogLevel::Nothing, None);
    let path = request.path.clone().unwrap_or_default();
    let variables = build_document_variables(&request.variables, &request.document, Some(&path), &request.parameters);
    let mut pending = VecDeque::from([(request.document.clone(), path, variables, String::new())]);
    let mut visited_calls = HashSet::new();
    let mut resources = Vec::new();
    while let Some((document, path, variables, prefix)) = pending.pop_front() {
        let io = IoContext::for_analysis(path.parent().unwrap_or(Path::new(".")), &variables);
        for resource in list_document_resources(&document, &variables, &io, &logger)? {
            resources.push(ExternalResource { step: format!("{prefix}{}", resource.step), ..resource });
        }
        for (index, step) in document.steps().iter().enumerate() {
            let callee =
                get_step_type(&document, index).and_then(|step_type| step_type.read(&step.element).get_callee());
            let Some(file) = callee.and_then(|callee| loader.load(&callee, &variables, &io).ok()) else { continue };
            let mut parameters = list_inherited_parameters(&file.document, &variables);
            parameters.extend(list_passed_parameters(&step.element, &variables));
            if visited_calls.len() < MAX_CALLS && visited_calls.insert((file.path.clone(), parameters.clone())) {
                let variables = build_document_variables(&variables, &file.document, Some(&file.path), &parameters);
                pending.push_back((file.document, file.path, variables, format!("{prefix}{} > ", step.name)));
            }
        }
    }
    Ok(resources)
}

fn list_document_resources(
    document: &Document,
    variables: &Variables,
    io: &IoContext,
    logger: &Logger,
) -> StepResult<Vec<ExternalResource>> {
    let definitions = Definitions::read(document, variables)?;
    let resolve_connection = |name: &str| {
        let definition = definitions.find(name)?;
        let jndi_config =
            definition.connection.is_jndi().then(|| ConnectionConfig::new(definition, variables, io, logger));
        let jndi_target = jndi_config.and_then(Result::ok).map(|config| config.format_endpoint());
        let origin = definition.shared_file.as_ref().map(|path| format!("defined in {}", path.display()));
        let notes = jndi_target.into_iter().chain(origin).collect();
        Some(ResolvedConnection { connection: definition.connection.clone(), notes })
    };
    let redacted_variables = Secrets::from_documents(&[document]).redact_variables(variables);
    Ok(list_external_resources(document, &redacted_variables, &resolve_connection))
}

/// Returns the caller's `variables` that have the names of `callee`'s parameters.
fn list_inherited_parameters(callee: &Document, variables: &Variables) -> Vec<(String, String)> {
    let parameters = callee.parameters().into_iter();
    parameters
        .filter_map(|parameter| variables.get(&parameter.name).map(|value| (parameter.name, value.into())))
        .collect()
}

/// Returns the values that `step` passes to the file that it calls. A value from a field is replaced by a description.
fn list_passed_parameters(step: &Element, variables: &Variables) -> Vec<(String, String)> {
    let layouts = [
        ("parameters/parameter", ["name", "value", "stream_name"]),
        ("parameters/variablemapping", ["variable", "input", "field"]),
        ("mappings/parameters/variablemapping", ["variable", "input", "field"]),
    ];
    let rows = layouts
        .into_iter()
        .flat_map(|(path, tags)| step.find_all(path).map(move |row| tags.map(|tag| row.get_string(tag))));
    let read_row = |[name, value, field]: [String; 3]| match field.is_empty() {
        true => (name, variables.substitute(&value)),
        false => (name, format!("(the value of the field \"{field}\")")),
    };
    rows.map(read_row).collect()
}

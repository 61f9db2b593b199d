//! Finds the parameters of a run whose names are probably misspelled. Entry point: [`describe_unused_parameters`].

use samovar_io::environment::get_kettle_directory;
use samovar_io::secrets::contains_word;
use samovar_runtime::{CallTreeAnalyzer, RunRequest};
use samovar_shared::names::find_nearest_name;
use samovar_shared::variables::list_variable_names;

use super::documents::read_file;
use super::run_context::resolve_variables;

/// Returns a message for each parameter of `request` that its file does not declare, and that nothing uses as a
/// variable. There is none if the file declares no parameters.
pub fn describe_unused_parameters(request: &RunRequest) -> Vec<String> {
    let declarations = request.document.parameters();
    let declared_names: Vec<&str> = declarations.iter().map(|parameter| parameter.name.as_str()).collect();
    let mut names: Vec<&str> = request.parameters.iter().map(|(name, _)| name.as_str()).collect();
    names.retain(|name| !declared_names.contains(name) && !is_setting_name(name, request));
    if declared_names.is_empty() || names.is_empty() {
        return Vec::new();
    }
    let texts = list_searched_texts(request);
    // A script names a variable without `${}`.
    names.retain(|name| !texts.iter().any(|text| contains_word(text, name)));
    let messages = names.into_iter().map(|name| {
        let hint = match find_nearest_name(name, declared_names.iter().copied()) {
            Some(nearest_name) => format!("did you mean {nearest_name:?}?"),
            None => format!("it declares {}", declared_names.join(", ")),
        };
        format!("the file does not declare or use the parameter {name:?}; {hint}")
    });
    messages.collect()
}

/// Whether `name` overrides an inherited variable, or has the form of a setting of the engine, such as `vfs.s3.region`.
fn is_setting_name(name: &str, request: &RunRequest) -> bool {
    request.variables.get(name).is_some()
        || request.variables.is_from_project(name)
        || name.contains('.')
        || ["KETTLE_", "SAMOVAR_"].into_iter().any(|prefix| name.starts_with(prefix))
}

/// Returns the XML of the file and its callees, and the names that variables and shared connections refer to.
fn list_searched_texts(request: &RunRequest) -> Vec<String> {
    let variables = resolve_variables(request);
    let path = request.path.clone().unwrap_or_default();
    let analyzer = CallTreeAnalyzer::new(request.repository.clone());
    let documents = analyzer.list_documents(&request.document, &path, &variables);
    let mut texts: Vec<_> = documents.iter().map(|document| document.root().to_xml()).collect();
    texts.extend(variables.iter().flat_map(|(_, value, _)| list_variable_names(value)));
    let project = variables.project();
    let shared_path = project.shared_xml.clone().unwrap_or_else(|| get_kettle_directory().join("shared.xml"));
    for bytes in project.path.iter().chain([&shared_path]).filter_map(|path| read_file(path).ok()) {
        texts.extend(list_variable_names(&String::from_utf8_lossy(&bytes)));
    }
    texts
}

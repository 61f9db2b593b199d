//! Validates a document against the DTD or schema that it references.

use std::cell::RefCell;
use std::path::Path;

use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::{FileAccess, FileUrl};
use xmloxide::tree::{Document, NodeKind};
use xmloxide::validation::xsd::{self, XsdParseOptions};
use xmloxide::validation::{ValidationResult, dtd};

use super::get_local_name;
use crate::text::decode_strictly;

/// `directory` contains the document. The document's references are untrusted, so no file outside `directory` is
/// opened.
pub fn validate_document(xml: &[u8], directory: &FileUrl, file_access: &FileAccess) -> StepResult {
    let mut document = Document::parse_bytes(xml).map_err(StepError::new)?;
    let read_referenced_file = |name: &str| {
        let path = samovar_io::resolve_url(directory, name).ok().map(|path| path.normalize());
        let Some(path) = path.filter(|path| path.starts_with(&directory.normalize())) else {
            fail!(
                "the document references {name:?}; a DTD or schema is read only from {directory} and its subdirectories"
            );
        };
        decode_strictly(file_access.read(&path)?, samovar_shared::value::Charset::UTF_8).in_file(&path)
    };
    let result = if let Some(name) = find_schema_location(&document) {
        validate_against_schema(&document, &name, &read_referenced_file)?
    } else if let Some((file, internal_subset)) = find_doctype(&document) {
        let text = internal_subset + &file.map(|name| read_referenced_file(&name)).transpose()?.unwrap_or_default();
        let definition = dtd::parse_dtd(&text).map_err(StepError::new).with_context(|| "its DTD")?;
        dtd::validate(&mut document, &definition)
    } else {
        fail!("\"Validate\" is enabled, but the document references neither a DTD nor a schema");
    };
    match result.errors.first() {
        Some(error) => fail!(MalformedInput, "the document is not valid: {error}"),
        None => Ok(()),
    }
}

fn validate_against_schema(
    document: &Document,
    name: &str,
    read_referenced_file: &dyn Fn(&str) -> StepResult<String>,
) -> StepResult<ValidationResult> {
    // The library silently skips an included schema that the resolver does not return, so the read error is recorded
    // here.
    let read_error = RefCell::new(None);
    let resolver = |location: &str, _: Option<&str>| {
        let path = if location.contains(':') { location.into() } else { Path::new(name).with_file_name(location) };
        read_referenced_file(&path.to_string_lossy()).map_err(|cause| read_error.replace(Some(cause))).ok()
    };
    let schema = xsd::parse_xsd_with_options(
        &read_referenced_file(name)?,
        &XsdParseOptions { resolver: Some(&resolver), base_uri: None },
    );
    read_error.take().map_or(Ok(()), Err)?;
    Ok(xsd::validate_xsd(document, &schema.map_err(StepError::new).with_context(|| name)?))
}

/// Returns the schema location for the root element's namespace.
fn find_schema_location(document: &Document) -> Option<String> {
    let root = document.root_element()?;
    let find_attribute =
        |name: &str| document.attributes(root).iter().find(|attribute| get_local_name(&attribute.name) == name);
    let Some(namespace) = document.node_namespace(root) else {
        return Some(find_attribute("noNamespaceSchemaLocation")?.value.trim().to_owned());
    };
    let words: Vec<&str> = find_attribute("schemaLocation")?.value.split_whitespace().collect();
    words.as_chunks::<2>().0.iter().find(|pair| pair[0] == namespace).map(|pair| pair[1].to_owned())
}

/// Returns the DTD's system identifier and its internal subset.
fn find_doctype(document: &Document) -> Option<(Option<String>, String)> {
    document.children(document.root()).find_map(|node| match &document.node(node).kind {
        NodeKind::DocumentType { system_id, internal_subset, .. } => {
            Some((system_id.clone(), internal_subset.clone().unwrap_or_default()))
        }
        _ => None,
    })
}

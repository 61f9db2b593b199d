//! What a viewer or an operator receives in place of data that can hold a secret.
//!
//! `samovar_shared::secrets` decides what is a secret. Invariant: a redacted document is built from the parsed tree, so
//! it contains no comment, and no text that the redaction has not examined.

use std::collections::HashSet;
use std::sync::LazyLock;

use samovar_api::accounts::Role;
use samovar_api::runs::{RunState, RunSummary, RunUpdate};
use samovar_shared::api::files::ContentVersion;
use samovar_shared::document::Document;
use samovar_shared::registry::get_step_type;
use samovar_shared::secrets::{
    Secrets, expand_template, is_literal_secret, is_secret_name, redact_message, redact_text,
};
use samovar_shared::settings::{MASKED_PASSWORD, SemanticType};
use samovar_shared::variables::{Origin, Variables};
use samovar_shared::xml::{Element, escape_text};
use serde_json::Value;

use super::{ServiceError, ServiceResult, compute_digest, generate_secret};

/// Without it, a digest of a secret, or of a file that holds one, would let its recipient test guesses offline.
static DIGEST_KEY: LazyLock<String> =
    LazyLock::new(|| generate_secret().expect("the operating system provides random bytes"));

fn compute_keyed_digest(text: &str) -> String {
    compute_digest(format!("{text}{}", *DIGEST_KEY).as_bytes())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mask {
    Constant,
    /// Differs between secrets, so that a review shows that a password has changed.
    Fingerprint,
}

/// Returns the Kettle file `bytes` as `role` may read it.
pub fn redact_file(bytes: Vec<u8>, role: Role, mask: Mask) -> ServiceResult<Vec<u8>> {
    if role.can_read_secrets() {
        return Ok(bytes);
    }
    let document = Document::parse(&bytes).map_err(|error| {
        let line = error.line;
        ServiceError::invalid_input(format!("The file has an error in line {line}, so only an editor can open it."))
    })?;
    let secrets = Secrets::from_documents(&[&document]);
    let mut secret_leaves: Vec<Element> = secrets.find_leaves(document.root()).into_iter().cloned().collect();
    secret_leaves.extend(list_password_settings(&document));
    let mut templates = secrets.list_templates(document.root());
    templates.extend(secret_leaves.iter().map(|leaf| leaf.get_text().into_owned()));
    let variables = Variables::new();
    let values: HashSet<String> = templates.iter().flat_map(|template| expand_template(template, &variables)).collect();
    let mut writer = RedactingWriter {
        secret_leaf_ids: secret_leaves.iter().map(Element::get_pointer_id).collect(),
        secret_values: values.into_iter().collect(),
        mask,
        output: String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"),
    };
    writer.write_element(document.root(), 0);
    Ok(writer.output.into_bytes())
}

/// Returns the settings that a step's declaration types as passwords, whether or not they are in effect.
fn list_password_settings(document: &Document) -> Vec<Element> {
    let mut leaves = Vec::new();
    for (index, step) in document.steps().iter().enumerate() {
        let Some(step_type) = get_step_type(document, index) else { continue };
        step_type.create_scope(&step.element).walk(&mut |setting_ref| {
            if setting_ref.setting.get_semantic_type() == Some(SemanticType::Password) {
                leaves.extend(setting_ref.find_element().cloned());
            }
        });
    }
    leaves
}

struct RedactingWriter {
    secret_leaf_ids: HashSet<usize>,
    /// These are masked wherever else they occur, such as in a note.
    secret_values: Vec<String>,
    mask: Mask,
    output: String,
}

impl RedactingWriter {
    fn write_element(&mut self, element: &Element, depth: usize) {
        let (indent, name) = ("  ".repeat(depth), element.name());
        self.output += &format!("{indent}<{name}");
        let attributes = element.list_attributes();
        // As in `<option property="password" value="…"/>`.
        let names_secret = attributes.iter().any(|(_, text)| is_secret_name(text));
        for (attribute, text) in &attributes {
            let is_secret = is_secret_name(attribute) || attribute == "value" && (names_secret || is_secret_name(name));
            let text = self.redact_value(text, is_secret).replace('"', "&quot;");
            self.output += &format!(" {attribute}=\"{text}\"");
        }
        if element.children().is_empty() {
            let is_secret = names_secret || self.secret_leaf_ids.contains(&element.get_pointer_id());
            let text = self.redact_value(&element.get_text(), is_secret);
            self.output += &if text.is_empty() { "/>\n".to_owned() } else { format!(">{text}</{name}>\n") };
        } else {
            self.output += ">\n";
            element.children().iter().for_each(|child| self.write_element(child, depth + 1));
            self.output += &format!("{indent}</{name}>\n");
        }
    }

    /// Returns `text` without its secrets, escaped for XML.
    fn redact_value(&self, text: &str, is_secret: bool) -> String {
        escape_text(&match (is_secret && is_literal_secret(text), self.mask) {
            (true, Mask::Constant) => MASKED_PASSWORD.to_owned(),
            (true, Mask::Fingerprint) => format!("{MASKED_PASSWORD}{:.8}", compute_keyed_digest(text)),
            (false, _) => redact_message(text, &self.secret_values, MASKED_PASSWORD),
        })
    }
}

pub fn redact_version(version: ContentVersion, role: Role) -> ContentVersion {
    if role.can_read_secrets() { version } else { ContentVersion(compute_keyed_digest(&version.0)) }
}

/// Removes the values that come from outside the document, since another file may use any of them as a password. Each
/// becomes a reference to itself, which the checks treat as defined but unknown.
pub fn redact_variables(masked_variables: Variables, role: Role) -> Variables {
    let mut variables = masked_variables.clone();
    for (name, _, origin) in masked_variables.iter() {
        if !role.can_read_secrets() && matches!(origin, Origin::Environment | Origin::Properties | Origin::Project) {
            variables.set(name, format!("${{{name}}}"), origin);
        }
    }
    variables
}

/// Removes the row data from the failures, unless `role` may read the log, which has the same messages.
pub fn redact_run_summary(summary: &mut RunSummary, role: Role) {
    if let (Role::Viewer, RunState::Ended(completion)) = (role, &mut summary.state) {
        completion.failures.iter_mut().for_each(|failure| *failure = failure.without_row_data());
    }
}

pub fn redact_run_update(update: &mut RunUpdate, role: Role) {
    redact_run_summary(&mut update.summary, role);
    if role < Role::Operator {
        update.log.clear();
    }
    if !role.can_read_secrets() {
        update.breakpoint_hit = None;
    }
}

/// Masks each secret that its syntax reveals, such as the password of a URL, in every string of `value`.
pub fn redact_json(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact_text(text),
        Value::Array(items) => items.iter_mut().for_each(redact_json),
        Value::Object(members) => members.values_mut().for_each(redact_json),
        _ => {}
    }
}

//! The one redaction module: it decides what is a secret, for diffs, reports, checks, logs and the run history.
//!
//! | A secret is recognised by | See |
//! |---|---|
//! | The name of its tag, variable, option or column | [`is_secret_name`] |
//! | The syntax around it, as in a URL or a header | [`redact_text`] |
//! | Its position in a document, or its use as a password | [`Secrets`] |

mod diagnostics;
mod malformed_xml;
mod names;
mod patterns;

use std::collections::HashSet;
use std::ops::Range;

pub use diagnostics::redact_diagnostics;
pub use malformed_xml::redact_xml;
pub use names::is_secret_name;

use crate::document::Document;
use crate::names::fold_name;
use crate::password;
use crate::settings::MASKED_PASSWORD;
use crate::steps::input::data_grid::{ROW_PATH, is_data_grid, list_column_names};
use crate::variables::{Origin, Variables, list_variable_names};
use crate::xml::Element;

/// A shorter value that is only named like a secret may be a flag or a count, and masking "1" would make a log
/// unreadable.
const MIN_MASKED_VALUE_BYTES: usize = 6;
/// How many assignments are followed from a password setting back to its literal value.
const MAX_ALIAS_DEPTH: usize = 8;

/// Tags that hold a name whose value is in a sibling tag.
const NAME_TAGS: [&str; 14] = [
    "name",
    "code",
    "key",
    "variable",
    "variable_name",
    "variablename",
    "parameter",
    "header",
    "field_name",
    "fieldname",
    "leftvalue",
    "rename",
    "in_stream_name",
    "target_attribute_key",
];
/// Paths of that value.
const VALUE_PATHS: [&str; 13] = [
    "value",
    "value/text",
    "default_value",
    "default",
    "variable",
    "variable_value",
    "attribute",
    "nullif",
    "input",
    "text",
    "comparevalue",
    "formula_string",
    "replace_by_string",
];
/// Tags that hold the field from which that value is taken.
const SOURCE_FIELD_TAGS: [&str; 4] = ["field", "field_name", "name", "source_field"];

/// Whether `text`, from a password setting, holds a literal secret rather than nothing, a flag or variables.
pub fn is_literal_secret(text: &str) -> bool {
    let mut literal = text.to_owned();
    for name in list_variable_names(text).iter().take(MAX_ALIAS_DEPTH) {
        literal = literal.replace(&format!("${{{name}}}"), "").replace(&format!("%%{name}%%"), "");
    }
    !matches!(literal.trim(), "" | "Encrypted" | "Y" | "N" | "true" | "false" | "Bearer" | "Basic")
}

/// Replaces each secret that its syntax reveals with [`MASKED_PASSWORD`]: `//user:secret@host`, `password=secret` and the like.
pub fn redact_text(text: &str) -> String {
    redact_with_mask(text, MASKED_PASSWORD)
}

/// Returns the byte range of the first secret in `url`, which is its password if `@` follows.
pub fn find_url_password_range(url: &str) -> Option<Range<usize>> {
    patterns::find_ranges(url).into_iter().next()
}

/// [`redact_text`], with `mask` as the replacement.
pub fn redact_with_mask(text: &str, mask: &str) -> String {
    let mut ranges = patterns::find_ranges(text);
    ranges.retain(|range| is_literal_secret(&text[range.clone()]));
    replace_ranges(text, ranges, mask)
}

/// `ranges` are sorted by their start, and may overlap.
fn replace_ranges(text: &str, ranges: Vec<Range<usize>>, mask: &str) -> String {
    let mut output = String::new();
    let mut offset = 0;
    for range in ranges {
        if range.start >= offset {
            output.extend([&text[offset..range.start], mask]);
        }
        offset = offset.max(range.end);
    }
    output + &text[offset..]
}

/// Replaces every occurrence of `values` with `mask`, and then applies [`redact_with_mask`].
pub fn redact_message(message: &str, values: &[String], mask: &str) -> String {
    redact_occurrences(message, values, mask, |_| true)
}

/// [`redact_message`], for only the occurrences whose byte range satisfies `should_mask`.
fn redact_occurrences(
    message: &str,
    values: &[String],
    mask: &str,
    should_mask: impl Fn(&Range<usize>) -> bool,
) -> String {
    let occurrences = values.iter().flat_map(|value| message.match_indices(value.as_str()));
    let mut ranges: Vec<_> = occurrences.map(|(start, value)| start..start + value.len()).filter(should_mask).collect();
    ranges.sort_unstable_by_key(|range| range.start);
    redact_with_mask(&replace_ranges(message, ranges, mask), mask)
}

/// The variables and fields that some documents use as secrets, whatever they are named.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    folded_names: HashSet<String>,
}

impl Secrets {
    pub fn from_documents(documents: &[&Document]) -> Self {
        Self::from_elements(&documents.iter().map(|document| document.root()).collect::<Vec<_>>())
    }

    fn from_elements(roots: &[&Element]) -> Self {
        let mut secrets = Self::default();
        for _ in 0..MAX_ALIAS_DEPTH {
            let mut names = Vec::new();
            for root in roots {
                names.extend(secrets.list_templates(root).iter().flat_map(|template| list_variable_names(template)));
                secrets.collect_source_fields(root, &mut names);
            }
            let name_count = secrets.folded_names.len();
            secrets.folded_names.extend(names.iter().filter(|name| !name.is_empty()).map(|name| fold_name(name)));
            if secrets.folded_names.len() == name_count {
                break;
            }
        }
        secrets
    }

    /// Whether the variable, parameter or field `name` holds a secret.
    pub fn is_secret(&self, name: &str) -> bool {
        is_secret_name(name) || !self.folded_names.is_empty() && self.folded_names.contains(&fold_name(name))
    }

    /// `value` as it may be shown, where it is the value of the variable or parameter `name`.
    pub fn redact_value(&self, name: &str, value: &str) -> String {
        if self.is_secret(name) && is_literal_secret(value) { MASKED_PASSWORD.to_owned() } else { redact_text(value) }
    }

    /// `variables` with each value as it may be shown. A variable inside a secret value is a secret too.
    pub fn redact_variables(&self, variables: &Variables) -> Variables {
        let mut redacted_variables = variables.clone();
        let mut pending = Vec::new();
        for (name, value, origin) in variables.iter() {
            redacted_variables.set(name, redact_text(value), origin);
            pending.extend((origin == Origin::Secret || self.is_secret(name)).then(|| name.to_owned()));
            pending.extend(list_embedded_secrets(value).flat_map(list_variable_names));
        }
        let mut visited = HashSet::new();
        while let Some(name) = pending.pop() {
            if let Some((value, origin)) = variables.get(&name).zip(variables.get_origin(&name))
                && visited.insert(name.clone())
            {
                pending.extend(list_variable_names(value));
                redacted_variables.set(name, MASKED_PASSWORD, origin);
            }
        }
        redacted_variables
    }

    /// The leaves under `element` whose whole text is a secret, or a variable that holds one.
    pub fn find_leaves<'a>(&self, element: &'a Element) -> Vec<&'a Element> {
        let mut leaves = Vec::new();
        self.collect_leaves(element, &mut leaves);
        leaves
    }

    /// Every secret under `element`, as it is stored: its variables are not substituted.
    pub fn list_templates(&self, element: &Element) -> Vec<String> {
        let mut templates: Vec<String> = self.find_leaves(element).iter().map(|leaf| leaf.get_text().into()).collect();
        collect_embedded_secrets(element, &mut templates);
        templates
    }

    /// Every secret in `value`, the value of the variable `name`.
    pub fn list_variable_templates(&self, name: &str, value: &str) -> Vec<String> {
        let whole_value = self.is_secret(name).then_some(value);
        whole_value.into_iter().chain(list_embedded_secrets(value)).map(str::to_owned).collect()
    }

    fn collect_leaves<'a>(&self, parent: &'a Element, leaves: &mut Vec<&'a Element>) {
        let mut follows_option = false;
        for child in parent.children() {
            if !child.children().is_empty() {
                self.collect_leaves(child, leaves);
                continue;
            }
            let text = child.get_text();
            if !matches!(&*text, "" | "Y" | "N") {
                leaves.extend((follows_option || is_secret_name(child.name())).then_some(child));
            }
            // The arguments of a program: `--password`, and then its value.
            follows_option = child.name().starts_with("argument")
                && text.starts_with('-')
                && !text.contains(['=', ' '])
                && is_secret_name(&text);
        }
        if let Some(name) = self.find_secret_name(parent) {
            let values = VALUE_PATHS.iter().filter_map(|path| parent.find(path));
            leaves.extend(values.filter(|value| value.children().is_empty() && !value.ptr_eq(name)));
        }
        if is_data_grid(parent) {
            self.collect_grid_cells(parent, leaves);
        }
        self.collect_constants(parent, leaves);
    }

    /// Adds the constants that Calculator, Value mapper and Simple evaluation assign to a secret or compare with one.
    fn collect_constants<'a>(&self, parent: &'a Element, leaves: &mut Vec<&'a Element>) {
        let names_secret = |tag: &str| parent.find_text(tag).is_some_and(|name| self.is_secret(&name));
        if parent.has_name("calculation") {
            let is_constant = parent.get_string("calc_type").eq_ignore_ascii_case("CONSTANT");
            leaves.extend(parent.find("field_a").filter(|_| is_constant && names_secret("field_name")));
        } else if parent.has_name("entry") {
            let compares_secret =
                list_variable_names(&parent.get_string("variablename")).iter().any(|name| self.is_secret(name));
            leaves.extend(parent.find("comparevalue").filter(|_| compares_secret));
        } else if parent.has_name("step") && parent.get_string("type").eq_ignore_ascii_case("ValueMapper") {
            if names_secret("field_to_use") {
                leaves.extend(parent.find_all("fields/field").filter_map(|row| row.find("source_value")));
            }
            if names_secret("target_field")
                || parent.find_text("target_field").is_none() && names_secret("field_to_use")
            {
                leaves.extend(parent.find_all("fields/field").filter_map(|row| row.find("target_value")));
                leaves.extend(parent.find("non_match_default"));
            }
        }
    }

    /// The child of `parent` that names a secret. The `<name>` of a step or a file is only a title.
    fn find_secret_name<'a>(&self, parent: &'a Element) -> Option<&'a Element> {
        let has_title = ["step", "entry", "info", "job", "connection"].iter().any(|tag| parent.has_name(tag));
        let holds_name = |child: &&Element| {
            NAME_TAGS.iter().any(|tag| child.has_name(tag))
                && !(has_title && child.has_name("name"))
                && child.children().is_empty()
        };
        // In Get variables, `<variable>` is the value, and one that uses `${PASSWORD}` does not name it.
        parent.children().iter().filter(holds_name).find(|child| {
            let text = child.get_text();
            !text.contains(['$', '%', '=', '/']) && self.is_secret(&text)
        })
    }

    fn collect_grid_cells<'a>(&self, step: &'a Element, leaves: &mut Vec<&'a Element>) {
        let columns: Vec<String> = list_column_names(step).iter().map(|name| fold_name(name)).collect();
        let secret_columns: Vec<bool> = columns.iter().map(|column| self.is_secret(column)).collect();
        // A grid of settings has names in one column and their values in the next.
        let holds_values =
            |index: usize| columns.len() == 2 || columns.get(index).is_some_and(|name| name.contains("val"));
        for line in step.find_all(ROW_PATH) {
            let cells: Vec<&Element> = line.find_all("item").collect();
            for (index, cell) in cells.iter().enumerate() {
                let follows_name = index > 0 && holds_values(index) && is_secret_name(&cells[index - 1].get_text());
                leaves.extend((follows_name || secret_columns.get(index) == Some(&true)).then_some(*cell));
            }
        }
    }

    /// Adds the fields that feed a secret, such as the field of an Authorization header.
    fn collect_source_fields(&self, parent: &Element, names: &mut Vec<String>) {
        let is_step = parent.has_name("step") || parent.has_name("entry");
        if !is_step && self.find_secret_name(parent).is_some() {
            names.extend(SOURCE_FIELD_TAGS.iter().filter_map(|tag| parent.find_text(tag)).map(String::from));
        }
        // The Mail step stores the name of a field as its password.
        if parent.has_name("step") && parent.get_string("type").eq_ignore_ascii_case("Mail") {
            names.push(password::decode(&parent.get_string("auth_password"), &Variables::new()));
        }
        for child in parent.children() {
            if !child.children().is_empty() {
                self.collect_source_fields(child, names);
            } else if names::is_secret_field_tag(child.name()) && is_literal_secret(&child.get_text()) {
                names.push(child.get_text().into());
            }
        }
    }
}

fn list_embedded_secrets(text: &str) -> impl Iterator<Item = &str> {
    patterns::find_ranges(text).into_iter().map(|range| &text[range])
}

fn collect_embedded_secrets(parent: &Element, templates: &mut Vec<String>) {
    for child in parent.children() {
        if child.children().is_empty() {
            templates.extend(list_embedded_secrets(&child.get_text()).map(str::to_owned));
        } else {
            collect_embedded_secrets(child, templates);
        }
    }
}

/// The forms in which the secret `template` can occur in a message: as stored, decoded, and percent-decoded.
pub fn expand_template(template: &str, variables: &Variables) -> Vec<String> {
    let plain_text = password::resolve(template, variables);
    let unescaped = percent_encoding::percent_decode_str(&plain_text).decode_utf8_lossy().into_owned();
    let token = ["Bearer ", "Basic "].iter().find_map(|scheme| plain_text.strip_prefix(scheme)).map(str::to_owned);
    let mut values: Vec<String> =
        [variables.substitute(template), plain_text, unescaped].into_iter().chain(token).collect();
    values.dedup();
    values.retain(|value| value.len() >= MIN_MASKED_VALUE_BYTES && is_literal_secret(value));
    values
}

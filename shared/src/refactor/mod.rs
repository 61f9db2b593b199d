//! Refactorings: renaming a field, a table, a variable or a called file, changing a connection, and normalising a file.
//!
//! Each returns ordinary edits, so it can be undone, and modifies only the settings that it must.

mod calls;
mod code;
mod connection;
mod field;
mod field_settings;
mod name_map;
mod normalize;
mod paths;
mod project_rename;
mod table;
mod variable;

use std::ops::Range;

pub use calls::ProjectFile;
pub(crate) use code::{find_formula_fields, uses_script_variable};
pub use connection::{ConnectionChanges, rename_connection, update_connection, update_shared_connection};
pub use field::{FieldRename, RenameScope, propagate_field_renames, rename_field};
pub use field_settings::get_created_field_name;
pub use normalize::normalize_document;
pub(crate) use paths::split_directory_variable;
pub use paths::{format_portable_path, make_path_portable};
pub use table::rename_table;
pub use variable::rename_variable;
pub(crate) use variable::{find_script_variables, is_variable_declaration};

use crate::document::Edit;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rewrite {
    pub edits: Vec<Edit>,
    /// Problems that the edits leave or may leave, each as a sentence for the user to review.
    pub warnings: Vec<String>,
}

impl Rewrite {
    /// Returns all edits as one [`Edit::Batch`].
    pub fn to_batch_edit(&self) -> Edit {
        Edit::Batch(self.edits.clone())
    }

    /// Adds a rewrite of the document that this one produces.
    pub fn append(&mut self, other: Self) {
        self.edits.extend(other.edits);
        self.warnings.extend(other.warnings);
    }
}

/// The text with each range replaced. The ranges are in order.
fn replace_ranges(text: &str, replacements: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let mut output = String::new();
    let mut offset = 0;
    for (range, replacement) in replacements {
        output.extend([&text[offset..range.start], &replacement]);
        offset = range.end;
    }
    output + &text[offset..]
}

/// Returns the ranges where `name` occurs in `text` as a whole word, ignoring ASCII case.
fn find_word_ranges(text: &str, name: &str) -> Vec<Range<usize>> {
    let is_word_character = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let lowercase_text = text.to_ascii_lowercase();
    let ranges = lowercase_text
        .match_indices(&name.to_ascii_lowercase())
        .map(|(start, matched_text)| start..start + matched_text.len())
        .collect::<Vec<_>>();
    ranges
        .into_iter()
        .filter(|range| {
            !text[..range.start].ends_with(is_word_character) && !text[range.end..].starts_with(is_word_character)
        })
        .collect()
}

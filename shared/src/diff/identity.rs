//! Decides whether two files at different paths are versions of one file, from their steps and settings.
//!
//! Most of a file that Spoon saves is the same in every file, so only user-entered values are compared.

use std::collections::HashSet;

use super::align::compute_digest;
use super::pairing::get_type_key;
use crate::canvas::catalogue;
use crate::document::{Document, Step};
use crate::names::fold_name;
use crate::registry::find_type_by_kind;
use crate::secrets::is_secret_name;
use crate::settings::{SemanticType, SettingRef};
use crate::steps::COMMON_TAGS;
use crate::xml::Element;

/// The lowest similarity, from 0 to 1, of two versions of one file.
const MIN_SIMILARITY: f64 = 0.55;
/// The weight of step names. Unrelated files share names such as "Read" and "Write" more often than settings.
const NAME_WEIGHT: f64 = 0.25;

/// Tags that Spoon fills in for every field, or that position a job entry.
const GENERATED_TAGS: [&str; 13] = [
    "type",
    "trim_type",
    "format",
    "currency",
    "decimal",
    "group",
    "length",
    "precision",
    "encoding",
    "xloc",
    "yloc",
    "nr",
    "draw",
];
/// Flags, and the words that every query or script has.
const COMMON_WORDS: [&str; 31] = [
    "id", "y", "n", "true", "false", "none", "0", "-1", "select", "from", "where", "and", "or", "as", "on", "join",
    "order", "group", "by", "insert", "into", "update", "set", "delete", "table", "is", "not", "null", "var", "if",
    "else",
];

/// The fingerprint of a file. The sets hold digests.
#[derive(Debug)]
pub struct FileIdentity {
    /// The digest of the file kind and of each step's type and name.
    structure_digest: u64,
    step_names: HashSet<u64>,
    setting_words: HashSet<u64>,
}

impl FileIdentity {
    pub fn from_document(document: &Document) -> Self {
        let mut structure = Vec::new();
        let mut step_names = HashSet::new();
        let mut setting_words = HashSet::new();
        for step in document.steps() {
            let step_type = compute_digest((document.root().name(), get_type_key(step, document.kind())));
            let name_digest = compute_digest((step_type, fold_name(&step.name)));
            structure.push(name_digest);
            if !has_default_name(document, step) {
                step_names.insert(name_digest);
            }
            for text in list_user_values(document, step) {
                let words = text.split([' ', '\t', '\r', '\n', ',', ';', '(', ')']).map(fold_name);
                let words =
                    words.filter(|word| word.contains(char::is_alphanumeric) && !COMMON_WORDS.contains(&&**word));
                setting_words.extend(words.map(|word| compute_digest((step_type, word))));
            }
        }
        structure.sort_unstable();
        Self { structure_digest: compute_digest((document.root().name(), structure)), step_names, setting_words }
    }

    /// Returns the similarity, from 0 to 1, or `None` if it is below `MIN_SIMILARITY`.
    pub fn get_similarity(&self, other: &Self) -> Option<f64> {
        let name_similarity = get_dice_coefficient(&self.step_names, &other.step_names);
        let similarity = match (name_similarity, get_dice_coefficient(&self.setting_words, &other.setting_words)) {
            (Some(name_similarity), Some(setting_similarity)) => {
                NAME_WEIGHT * name_similarity + (1.0 - NAME_WEIGHT) * setting_similarity
            }
            (Some(coefficient), None) | (None, Some(coefficient)) => coefficient,
            (None, None) => f64::from(self.structure_digest == other.structure_digest),
        };
        (similarity >= MIN_SIMILARITY).then_some(similarity)
    }

    /// Equal for files with the same step types and step names.
    pub fn structure_digest(&self) -> u64 {
        self.structure_digest
    }
}

/// `None` if both sets are empty.
fn get_dice_coefficient(left: &HashSet<u64>, right: &HashSet<u64>) -> Option<f64> {
    let total_count = left.len() + right.len();
    (total_count > 0).then(|| 2.0 * left.intersection(right).count() as f64 / total_count as f64)
}

/// Whether `step` has the name that the palette gave it, such as "Table input 2".
fn has_default_name(document: &Document, step: &Step) -> bool {
    let name = fold_name(step.name.trim_end_matches(|character: char| character.is_ascii_digit() || character == ' '));
    catalogue::find_by_element(document.kind(), &step.element).is_some_and(|step_type| {
        name == fold_name(step_type.name()) || step_type.aliases.split(' ').any(|other| name == fold_name(other))
    })
}

/// The texts in `step` that a new step of its type does not have. A connection is common to a project's files.
fn list_user_values(document: &Document, step: &Step) -> Vec<String> {
    let mut texts = Vec::new();
    if let Some(step_type) = find_type_by_kind(document.kind(), &step.type_id) {
        step_type.create_scope(&step.element).walk(&mut |setting_ref: &SettingRef| {
            let setting = setting_ref.setting;
            let is_user_value = setting.get_semantic_type().is_some_and(|semantic_type| {
                !matches!(
                    semantic_type,
                    SemanticType::Mask | SemanticType::Encoding | SemanticType::Password | SemanticType::Connection
                ) && !setting.tuning
            });
            if is_user_value && !GENERATED_TAGS.contains(&setting.xml) {
                let text = setting_ref
                    .get_stored_text()
                    .filter(|text| text != setting.get_initial_text() && text != setting.absent);
                texts.extend(text.map(String::from));
            }
        });
        return texts;
    }
    let mut defaults = HashSet::new();
    let new_xml =
        catalogue::find_by_element(document.kind(), &step.element).map(catalogue::CatalogueEntry::build_default_xml);
    if let Some(new_step) = new_xml.and_then(|xml| Element::parse(&xml).ok()) {
        new_step.visit_leaves(&|_| true, &mut |_, leaf| {
            _ = defaults.insert(compute_digest((leaf.name(), leaf.get_text())))
        });
    }
    let is_user_value = |leaf: &Element| {
        !GENERATED_TAGS.iter().any(|tag| leaf.has_name(tag))
            && !is_secret_name(leaf.name())
            && !defaults.contains(&compute_digest((leaf.name(), leaf.get_text())))
    };
    step.element.visit_leaves(&is_user_value, &mut |path, leaf| {
        if !path.split('/').next().is_some_and(|tag| COMMON_TAGS.contains(&tag)) {
            texts.push(leaf.get_text().into());
        }
    });
    texts
}

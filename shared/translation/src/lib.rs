//! Translates English text with a gettext catalog. Entry points: [`tr!`], [`set_catalog`] and [`Catalog`].
//!
//! A key is the English text as the source code has it, which may be a Rust format string. The web UI looks its own
//! text up by key. A message from a check or a run arrives formatted, so [`Catalog::translate_message`] finds the
//! format strings that produced it.
//!
//! Invariant: translation is for display only, and text that matches no key is returned unchanged.

#[macro_use]
mod current;
mod location;
mod template;

use std::collections::HashMap;

pub use current::{format_translation, set_catalog, translate, translate_location, translate_message};
use polib::po_file::{self, POParseError};
pub use template::Template;

/// A longer message is mostly data, and is not translated.
const MAX_MESSAGE_BYTES: usize = 4000;
/// The maximum nesting of format strings in one message.
const MAX_DEPTH: usize = 12;
/// A format string with fewer letters, such as `row {row}`, could match unrelated prose by chance.
const MIN_DISTINCTIVE_LETTER_COUNT: usize = 10;
/// The placeholders whose values are users' text, even without quotes.
const VERBATIM_PLACEHOLDERS: [&str; 9] =
    ["name", "path", "file", "step", "field", "value", "table", "column", "connection"];

#[derive(Default)]
pub struct Catalog {
    translations: HashMap<String, String>,
    /// The keys that have placeholders, with their translations.
    templates: Vec<(Template, Template)>,
}

#[derive(Clone)]
struct Translation {
    text: String,
    /// How many letters of the English text the keys account for.
    letter_count: usize,
}

impl Catalog {
    /// Parses the text of a PO file. Entries that are empty or marked as fuzzy are omitted.
    pub fn parse(po_text: &str) -> Result<Self, POParseError> {
        let po_catalog = po_file::parse_from_reader(po_text.as_bytes())?;
        let mut catalog = Self::default();
        for message in po_catalog.messages().filter(|message| message.is_translated() && !message.is_fuzzy()) {
            let Ok(translation) = message.msgstr() else { continue };
            let template = Template::parse(message.msgid());
            if template.list_placeholders().next().is_some() {
                catalog.templates.push((template, Template::parse(translation)));
            }
            catalog.translations.insert(message.msgid().to_owned(), translation.to_owned());
        }
        Ok(catalog)
    }

    /// Returns the translation of `key`, or else `key`.
    pub fn translate<'a>(&'a self, key: &'a str) -> &'a str {
        self.translations.get(key).map_or(key, String::as_str)
    }

    /// Translates the parts of `message` that come from keys. Quoted values and unknown text stay as they are.
    pub fn translate_message(&self, message: &str) -> String {
        if self.translations.is_empty() || message.len() > MAX_MESSAGE_BYTES {
            return message.to_owned();
        }
        self.find_best_translation(message, MAX_DEPTH, &mut HashMap::new()).text
    }

    fn find_best_translation<'m>(
        &self,
        text: &'m str,
        remaining_depth: usize,
        cache: &mut HashMap<&'m str, Translation>,
    ) -> Translation {
        if let Some(translation) = self.translations.get(text) {
            return Translation { text: translation.clone(), letter_count: template::count_letters(text) };
        }
        if let Some(translation) = cache.get(text) {
            return translation.clone();
        }
        let mut best = Translation { text: text.to_owned(), letter_count: 0 };
        for (source, target) in self.templates.iter().take_while(|_| remaining_depth > 0) {
            if let Some(candidate) = self.apply_template(source, target, text, remaining_depth, cache)
                && candidate.letter_count > best.letter_count
            {
                best = candidate;
            }
        }
        cache.insert(text, best.clone());
        best
    }

    fn apply_template<'m>(
        &self,
        source: &Template,
        target: &Template,
        text: &'m str,
        remaining_depth: usize,
        cache: &mut HashMap<&'m str, Translation>,
    ) -> Option<Translation> {
        let captures = source.match_text(text)?;
        let mut letter_count = source.count_letters();
        let is_ambiguous = (1..MIN_DISTINCTIVE_LETTER_COUNT).contains(&letter_count);
        let mut values = Vec::new();
        for (name, capture) in source.list_placeholders().zip(captures) {
            let value = if capture.is_quoted || VERBATIM_PLACEHOLDERS.contains(&name) {
                Translation { text: capture.text.to_owned(), letter_count: 0 }
            } else {
                self.find_best_translation(capture.text, remaining_depth - 1, cache)
            };
            if is_ambiguous && !capture.is_quoted && value.letter_count == 0 && capture.text.contains(' ') {
                return None;
            }
            letter_count += value.letter_count;
            values.push((name, value.text));
        }
        Some(Translation { text: target.format(&values), letter_count })
    }
}

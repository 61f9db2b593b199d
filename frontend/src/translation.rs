//! The language of the web UI. [`load_catalog`] runs before anything is rendered, and a switch reloads the page.
//!
//! Write text as `tr!("Save")` or `tr!("Delete {name}?", name)`. In a constant, write `tr_key!("Save")`, and pass it to
//! [`translate`] where it is shown. Text from `shared` or the server goes through [`translate_message`].

use std::fmt::Display;

use gloo_net::http::Request;
use leptos::prelude::{document, window};
use samovar_translation::{Catalog, set_catalog};
pub use samovar_translation::{translate, translate_location, translate_message};

use crate::preference;

const LANGUAGE_PREFERENCE: &str = "language";
const SOURCE_LANGUAGE: &str = "en";

/// Translates `message`, and formats it as a sentence.
pub fn format_sentence(message: &dyn Display) -> String {
    let text = translate_message(&message.to_string());
    let mut characters = text.chars();
    let first = characters.next().unwrap_or(' ').to_ascii_uppercase();
    let sentence = format!("{first}{}", characters.as_str().trim_end_matches(['.', '。']));
    if sentence.ends_with(['?', '？']) { sentence } else { tr!("{sentence}.", sentence) }
}

/// The BCP 47 tags of English and of the catalogs, which the server's build script lists.
pub fn list_languages() -> impl Iterator<Item = &'static str> {
    [SOURCE_LANGUAGE].into_iter().chain(option_env!("SAMOVAR_CATALOGS").unwrap_or_default().split_whitespace())
}

/// The language that the user chose, or else the first of the browser's languages that the web UI has.
pub fn get_language() -> &'static str {
    let browser_languages = window().navigator().languages().into_iter().filter_map(|tag| tag.as_string());
    let find_language = |tag: String| {
        let has_same_primary_subtag = |language: &&str| language.split('-').next() == tag.split('-').next();
        list_languages().find(|language| *language == tag).or_else(|| list_languages().find(has_same_primary_subtag))
    };
    let mut candidates = preference::get_value(LANGUAGE_PREFERENCE).into_iter().chain(browser_languages);
    candidates.find_map(find_language).unwrap_or(SOURCE_LANGUAGE)
}

pub fn switch_language(language: &str) {
    preference::set_value(LANGUAGE_PREFERENCE, language);
    _ = window().location().reload();
}

/// Downloads the catalog of the current language. The web UI stays in English if that fails.
pub async fn load_catalog() -> Option<()> {
    let language = Some(get_language()).filter(|language| *language != SOURCE_LANGUAGE)?;
    let po_text = Request::get(&format!("{language}.po")).send().await.ok()?.text().await.ok()?;
    set_catalog(Catalog::parse(&po_text).ok()?);
    document().document_element()?.set_attribute("lang", language).ok()
}

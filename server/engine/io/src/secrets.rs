//! Reads the secrets of a project file. Entry point: [`read_secrets`].
//!
//! Invariants: a secret is read only if a text that is about to be used names it; no error contains its value.

use std::io::Read;
use std::path::Path;

use samovar_core::error::{StepResult, fail};
use samovar_core::log::Logger;
use samovar_shared::project_settings::{PROJECT_FILE_NAME, SecretSource};
use samovar_shared::variables::{Origin, Variables};

const MAX_SECRET_BYTES: u64 = 64 << 10;

/// Sets each unset secret that `text` names, directly or through another variable. A script names one without `${}`.
pub fn read_secrets(variables: &mut Variables, text: &str) -> StepResult {
    let project = variables.project().clone();
    if project.secrets.is_empty() {
        return Ok(());
    }
    let expanded_text = variables.substitute_names(text);
    for (name, source) in &project.secrets {
        if variables.get(name).is_some() || !(contains_word(text, name) || contains_word(&expanded_text, name)) {
            continue;
        }
        match read_secret(source) {
            // Substitution is recursive, so a value that resembles a variable is stored with hexadecimal escapes.
            Ok(value) if variables.substitute(&value) != value => {
                variables.set(name, value.replace('$', "$[24]").replace('%', "$[25]"), Origin::Secret);
            }
            Ok(value) => variables.set(name, value, Origin::Secret),
            Err(cause) => fail!(InvalidSetting, "cannot read the secret {name} of {PROJECT_FILE_NAME}: {cause}"),
        }
    }
    Ok(())
}

/// Makes `logger` redact the secrets that have been read into `variables`.
pub fn register_read_secrets(variables: &Variables, logger: &Logger) {
    for (_, value, _) in variables.iter().filter(|(.., origin)| *origin == Origin::Secret) {
        logger.register_secret(&variables.substitute(value));
    }
}

/// Whether `word` occurs in `text` with no adjacent letter, digit or underscore.
pub fn contains_word(text: &str, word: &str) -> bool {
    let is_word_character = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(word).any(|(offset, _)| {
        !text[..offset].ends_with(is_word_character) && !text[offset + word.len()..].starts_with(is_word_character)
    })
}

fn read_secret(source: &SecretSource) -> Result<String, String> {
    match source {
        SecretSource::ProcessVariable(name) => match std::env::var_os(name) {
            Some(value) => value.into_string().map_err(|_| format!("the environment variable {name} is not UTF-8")),
            None => Err(format!("the environment variable {name} is not set")),
        },
        SecretSource::File(path) => read_secret_file(path).map_err(|error| format!("{}: {error}", path.display())),
    }
}

/// Omits the line break at the end of the file.
fn read_secret_file(path: &Path) -> std::io::Result<String> {
    let text = std::io::read_to_string(std::fs::File::open(path)?.take(MAX_SECRET_BYTES + 1))?;
    if text.len() as u64 > MAX_SECRET_BYTES {
        return Err(std::io::Error::other(format!("the file is larger than {} KB", MAX_SECRET_BYTES >> 10)));
    }
    Ok(text.trim_end_matches(['\r', '\n']).to_owned())
}

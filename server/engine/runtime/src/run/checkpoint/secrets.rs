//! Keeps secrets out of a checkpoint. Each occurrence of one is stored as a reference to the variable that holds it, and
//! is replaced with the value that the variable has in the resumed run.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use samovar_core::error::{StepResult, fail};
use samovar_io::secrets::read_secrets;
use samovar_shared::secrets::is_literal_secret;
use samovar_shared::variables::{Origin, Variables, has_variable};

use super::format::RunSettings;

/// A Unicode noncharacter that encloses a variable's name. An empty name stands for the character itself.
const DELIMITER: &str = "\u{fdd0}";
/// A shorter secret is replaced only where it is the whole text, since it may occur in unrelated text by chance.
const MIN_EMBEDDED_SECRET_BYTES: usize = 6;
/// A shorter value may be a flag or a count that is only named like a secret.
const MIN_SECRET_BYTES: usize = 4;

/// The secrets that a resumed run can load again, or must be passed again.
pub(super) struct SecretTable {
    initial_variables: Variables,
    /// By variable name.
    values: BTreeMap<String, String>,
    /// The values for which `initial_variables` has been searched.
    searched_values: HashSet<String>,
}

impl SecretTable {
    pub fn new(initial_variables: Variables) -> Self {
        Self { initial_variables, values: BTreeMap::new(), searched_values: HashSet::new() }
    }

    /// Returns whether the secret is new.
    pub fn insert(&mut self, name: String, value: String) -> bool {
        is_literal_secret(&value) && self.values.insert(name, value).is_none()
    }

    /// Adds the secret variable `name` of `variables`, or the initial variables that it is a copy of. Returns whether any
    /// is new.
    pub fn register_variable(&mut self, name: &str, value: &str, origin: Origin, variables: &Variables) -> bool {
        if origin == Origin::Secret {
            return self.insert(name.to_owned(), variables.substitute(value));
        }
        let initial_variables = self.initial_variables.clone();
        let mut names = Vec::new();
        if initial_variables.get(name) == Some(value) {
            names.push(name);
        } else if value.len() >= MIN_SECRET_BYTES
            && initial_variables.iter().any(|(_, initial_value, _)| initial_value == value)
            && self.searched_values.insert(value.to_owned())
        {
            let sources = initial_variables.iter().filter(|(_, initial_value, _)| *initial_value == value);
            names.extend(sources.map(|(name, ..)| name));
        }
        let previous_count = self.values.len();
        names.into_iter().for_each(|name| _ = self.insert(name.to_owned(), initial_variables.substitute(value)));
        self.values.len() > previous_count
    }

    pub fn create_masker(&self) -> Masker {
        let secrets = self.values.iter().filter(|(_, value)| value.len() >= MIN_SECRET_BYTES);
        Masker(secrets.map(|(name, value)| (name.clone(), value.clone())).collect())
    }

    /// Omits the value of each parameter that is or contains a secret, unless it only refers to variables.
    pub fn mask_settings(&self, settings: &RunSettings) -> RunSettings {
        let masker = self.create_masker();
        let mut masked = settings.clone();
        for (name, value) in &mut masked.parameters {
            let is_secret_name = self.values.contains_key(name);
            value.take_if(|value| is_secret_name && !is_reference(value) || masker.mask(value) != *value);
        }
        masked.arguments.iter_mut().for_each(|argument| *argument = masker.mask(argument).into_owned());
        masked
    }
}

/// Whether `value` refers to variables, and has no literal text that may be a secret.
fn is_reference(value: &str) -> bool {
    has_variable(value) && !is_literal_secret(value)
}

/// The name and the value of each secret.
pub(super) struct Masker(Vec<(String, String)>);

impl Masker {
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let secrets = self.0.iter().filter(|(_, value)| value.len() >= MIN_EMBEDDED_SECRET_BYTES || value == text);
        let mut occurrences = Vec::new();
        for (name, value) in secrets.map(|(name, value)| (name.as_str(), value.as_str())).chain([("", DELIMITER)]) {
            if text.contains(value) {
                occurrences.extend(text.match_indices(value).map(|(start, _)| (start, Reverse(value.len()), name)));
            }
        }
        if occurrences.is_empty() {
            return text.into();
        }
        occurrences.sort_unstable();
        let mut masked = String::new();
        let mut offset = 0;
        for (start, Reverse(length), name) in occurrences {
            if start >= offset {
                masked.extend([&text[offset..start], DELIMITER, name, DELIMITER]);
                offset = start + length;
            }
        }
        (masked + &text[offset..]).into()
    }
}

/// The inverse of [`Masker`].
pub(super) struct Unmasker {
    variables: Variables,
    /// The secrets that have been resolved, by variable name.
    pub values: BTreeMap<String, String>,
}

impl Unmasker {
    pub fn new(variables: Variables) -> Self {
        Self { variables, values: BTreeMap::new() }
    }

    pub fn resolve_secret(&mut self, name: &str) -> StepResult<&str> {
        if !self.values.contains_key(name) {
            // As a reference, so that the secrets that its value refers to are read too.
            read_secrets(&mut self.variables, &format!("${{{name}}}"))?;
            let Some(value) = self.variables.get(name) else {
                fail!(InvalidSetting, "its checkpoint refers to the secret variable {name:?}, which is no longer set");
            };
            self.values.insert(name.to_owned(), self.variables.substitute(value));
        }
        Ok(&self.values[name])
    }

    pub fn unmask(&mut self, masked: &str) -> StepResult<String> {
        let mut text = String::new();
        for (index, part) in masked.split(DELIMITER).enumerate() {
            text += match part {
                _ if index % 2 == 0 => part,
                "" => DELIMITER,
                name => self.resolve_secret(name)?,
            };
        }
        Ok(text)
    }
}

//! The keys and values of properties files and INI files.

use foldhash::HashMap;
use samovar_shared::variables::Variables;

use crate::prelude::*;

/// The section of the keys that precede the first section header.
const DEFAULT_SECTION: &str = "?";
/// The maximum number of substitutions in one value, which bounds circular references.
const MAX_REPLACEMENTS: usize = 100;

pub struct Entry {
    pub section: String,
    pub key: String,
    pub value: Option<String>,
}

/// Entries in the order of each key's first occurrence. For a duplicate key, the last value wins.
#[derive(Default)]
pub struct Entries {
    pub list: Vec<Entry>,
    pub sections: Vec<String>,
    indexes: HashMap<(String, String), usize>,
}

impl Entries {
    pub fn set(&mut self, section: &str, key: &str, value: Option<String>) {
        let section = section.to_owned();
        let key = key.to_owned();
        let index = *self.indexes.entry((section.clone(), key.clone())).or_insert(self.list.len());
        match self.list.get_mut(index) {
            Some(entry) => entry.value = value,
            None => self.list.push(Entry { section, key, value }),
        }
    }

    pub fn from_properties(bytes: &[u8]) -> StepResult<Self> {
        let mut entries = Self::default();
        for (key, value) in samovar_io::properties::parse_properties(bytes)? {
            entries.set("", &key, Some(value));
        }
        Ok(entries)
    }

    /// Parses an INI file as ini4j's `Wini` does: the keys of a repeated section follow those of its first occurrence.
    pub fn from_ini(text: &str, variables: &Variables) -> StepResult<Self> {
        let mut entries = Self::default();
        let mut section = DEFAULT_SECTION;
        let text = text.replace("\r\n", "\n");
        for (index, line) in text.split(['\r', '\n']).map(trim).enumerate() {
            if let Some(header) = line.strip_prefix('[') {
                let Some(name) = header.strip_suffix(']') else {
                    fail!(MalformedInput, "line {}: {line:?} has no closing ]", index + 1)
                };
                section = trim(name);
                entries.sections.push(section.to_owned());
            } else if !line.is_empty() && !line.starts_with([';', '#']) {
                let mut separators = line.match_indices(['=', ':']).map(|(offset, _)| offset);
                let separator = separators.find(|offset| !line[..*offset].ends_with('\\'));
                let value = separator.map(|offset| trim(&line[offset + 1..]).to_owned());
                entries.set(section, trim(&line[..separator.unwrap_or(line.len())]), value);
            }
        }
        let resolve_entry = |entry: &Entry| {
            entry.value.as_ref().map(|value| entries.resolve_references(&entry.section, value, variables, &mut 0))
        };
        let values: Vec<_> = entries.list.iter().map(resolve_entry).collect();
        entries.list.iter_mut().zip(values).for_each(|(entry, value)| entry.value = value);
        // Collected in reverse, so that each section keeps its first index.
        let section_indexes: HashMap<&String, usize> =
            entries.sections.iter().enumerate().rev().map(|(index, name)| (name, index)).collect();
        entries.list.sort_by_key(|entry| section_indexes.get(&entry.section).copied());
        entries.indexes.clear();
        Ok(entries)
    }

    /// Replaces `${key}` and `${section/key}` by those entries' values, `${@prop/name}` by a variable's and
    /// `${@env/name}` by an environment variable's.
    fn resolve_references(
        &self,
        section: &str,
        value: &str,
        variables: &Variables,
        replacement_count: &mut usize,
    ) -> String {
        let mut result = String::new();
        let mut rest = value;
        while let Some((before, after)) = rest.split_once("${")
            && let Some((name, after)) = after.split_once('}')
        {
            let (section, key) = name.split_once('/').unwrap_or((section, name));
            let replacement = match section {
                "@prop" => variables.get(key).map(str::to_owned),
                "@env" => std::env::var(key).ok(),
                _ => self
                    .indexes
                    .get(&(section.to_owned(), key.to_owned()))
                    .and_then(|index| self.list[*index].value.clone()),
            };
            match replacement.as_deref().filter(|_| *replacement_count < MAX_REPLACEMENTS) {
                Some(value) => {
                    *replacement_count += 1;
                    result.extend([before, &self.resolve_references(section, value, variables, replacement_count)]);
                }
                None => result.extend([before, "${", name, "}"]),
            }
            rest = after;
        }
        result + rest
    }
}

/// Java's `String.trim`, which keeps no-break and ideographic spaces.
fn trim(text: &str) -> &str {
    text.trim_matches(|character| character <= ' ')
}

//! Kettle's injection keys, which `injection_keys.txt` maps to declared settings.

use std::sync::LazyLock;

const TABLE: &str = include_str!("injection_keys.txt");

/// Steps with Kettle's older injection interface (StepMetaInjectionInterface). The others use BeanInjector.
const LEGACY_TYPES: [&str; 13] = [
    "ConcatFields",
    "CsvInput",
    "DataGrid",
    "Denormaliser",
    "FixedInput",
    "getXMLData",
    "GroupBy",
    "Janino",
    "JsonOutput",
    "MonetDBBulkLoader",
    "OldTextFileInput",
    "ParallelGzipCsvInput",
    "PGBulkLoader",
];
/// Declared steps into which Kettle injects, and for which the table has no keys.
const UNSUPPORTED_TYPES: [&str; 2] = ["AccessInput", "UserDefinedJavaClass"];

#[derive(Clone, Copy)]
pub struct InjectionKey {
    pub name: &'static str,
    /// The step has the older interface: rows replace a grid, a null blanks a setting, and constants are ignored.
    pub is_legacy: bool,
    /// The path of the grid that it is a column of.
    pub grid: Option<&'static str>,
    /// The step types of its heading, separated by commas.
    type_ids: &'static str,
    /// The word after the grid's path.
    grid_kind: &'static str,
    /// The text after `=`.
    target: &'static str,
}

static KEYS: LazyLock<Vec<InjectionKey>> = LazyLock::new(|| {
    let mut keys = Vec::new();
    let mut heading = "";
    for line in TABLE.lines().filter(|line| !line.starts_with('#') && !line.contains(" => ")) {
        heading = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')).unwrap_or(heading);
        let mut words = heading.split(' ');
        let type_ids = words.next().unwrap_or_default();
        let grid = words.next();
        let grid_kind = words.next().unwrap_or_default();
        let pairs = line.split_whitespace().filter_map(|pair| pair.split_once('='));
        keys.extend(pairs.map(|(name, target)| InjectionKey {
            name,
            is_legacy: false,
            grid,
            type_ids,
            grid_kind,
            target,
        }));
    }
    keys
});

/// The entries of the table for a step whose `<type>` is `type_id`, including the `+tag` ones.
fn list_entries(type_id: &str) -> impl Iterator<Item = InjectionKey> {
    let aliases = crate::steps::find_step_type(type_id).map(|step_type| step_type.ids).unwrap_or_default();
    let is_legacy = LEGACY_TYPES.contains(&type_id);
    let keys = KEYS.iter().filter(move |key| key.type_ids.split(',').any(|id| aliases.contains(&id)));
    keys.map(move |key| InjectionKey { is_legacy, ..*key })
}

/// The code of the choice that Kettle's dialogs call `description`.
pub(crate) fn find_choice_code(description: &str) -> Option<&'static str> {
    let mut synonyms = TABLE.lines().filter_map(|line| line.split_once(" => "));
    synonyms.find(|(text, _)| text.eq_ignore_ascii_case(description)).map(|(_, code)| code)
}

impl InjectionKey {
    pub fn list_for_type(type_id: &str) -> impl Iterator<Item = Self> {
        list_entries(type_id).filter(|key| !key.name.starts_with('+'))
    }

    /// One entry for each setting that the key `name` sets: none if Kettle has no such key for `type_id`.
    /// `None` if the keys of that type are not known.
    pub fn find_all(type_id: &str, name: &str) -> Option<Vec<Self>> {
        let is_supported = crate::steps::find_step_type(type_id).is_some() && !UNSUPPORTED_TYPES.contains(&type_id);
        is_supported.then(|| Self::list_for_type(type_id).filter(|key| key.name == name).collect())
    }

    /// The path of the setting or column; `None` if the key has no effect on the run.
    pub fn get_tag(&self) -> Option<&'static str> {
        self.target.split(['#', ':', '*']).next().filter(|tag| *tag != "-")
    }

    /// Returns the codes of a choice that Kettle injects by index.
    pub fn list_indexed_codes(&self) -> impl Iterator<Item = &'static str> + use<> {
        let list_name = self.target.split_once('#').map(|(_, name)| name);
        let list = KEYS.iter().find(|key| key.type_ids == "lists" && Some(key.name) == list_name);
        list.into_iter().flat_map(|list| list.target.split(','))
    }

    /// The only word that turns the flag on, if there is just one.
    pub(crate) fn get_flag_word(&self) -> Option<&'static str> {
        self.target.split_once(':').map(|(_, word)| word)
    }

    pub(crate) fn replaces_rows(&self) -> bool {
        self.is_legacy || self.grid_kind == "replaced"
    }

    pub(crate) fn applies_null(&self) -> bool {
        self.is_legacy || self.target.ends_with('*')
    }

    /// Whether Kettle stores the column in a separate array, which only a non-null value extends.
    pub(crate) fn is_array(&self) -> bool {
        self.grid_kind == "arrays" && !self.applies_null()
    }

    /// Returns the initial text of the column `tag` in a new row of this key's grid, for a `type_id` step.
    pub(crate) fn get_initial_text(&self, type_id: &str, tag: &str) -> &'static str {
        let mut entries = list_entries(type_id).filter(|entry| entry.grid == self.grid);
        entries.find(|entry| entry.name.strip_prefix('+') == Some(tag)).map_or("", |entry| entry.target)
    }
}

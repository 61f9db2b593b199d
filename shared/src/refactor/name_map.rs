//! The old and new names of the fields of one row layout.

use crate::names::{fold_name, is_same_name};
use crate::value::Fields;

/// Old names match case-insensitively, and the first entry for a name takes precedence.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct NameMap(Vec<(String, String)>);

impl NameMap {
    pub fn get(&self, old_name: &str) -> Option<&str> {
        self.iter().find(|(key, _)| is_same_name(key, old_name)).map(|(_, new_name)| new_name)
    }

    pub fn insert(&mut self, old_name: &str, new_name: &str) {
        if old_name != new_name && !old_name.is_empty() && self.get(old_name).is_none() {
            self.0.push((old_name.to_owned(), new_name.to_owned()));
        }
    }

    pub fn extend(&mut self, other: &Self) {
        other.iter().for_each(|(old_name, new_name)| self.insert(old_name, new_name));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(old_name, new_name)| (old_name.as_str(), new_name.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How the names changed from `before` to `after`, two layouts of one row. If `expected` does not explain the
    /// change, the step derives names from others, as a join does for a duplicate, and the fields pair by index.
    pub fn from_layouts(before: &Fields, after: &Fields, expected: &Self) -> Self {
        let apply_expected = |name: &'_ str| expected.get(name).unwrap_or(name).to_owned();
        let sort_folded = |names: &mut dyn Iterator<Item = String>| {
            let mut names: Vec<String> = names.map(|name| fold_name(&name)).collect();
            names.sort_unstable();
            names
        };
        let is_explained = sort_folded(&mut before.iter_names().map(apply_expected))
            == sort_folded(&mut after.iter_names().map(Into::into));
        let mut names = Self::default();
        if !is_explained && before.len() == after.len() {
            before
                .iter_names()
                .zip(after.iter_names())
                .for_each(|(old_name, new_name)| names.insert(old_name, new_name));
            return names;
        }
        for old_name in before.iter_names() {
            names.insert(
                old_name,
                expected.get(old_name).filter(|new_name| after.find(new_name).is_some()).unwrap_or(old_name),
            );
        }
        names
    }
}

//! Field-list helpers for the steps that add, copy, overwrite or remove fields.

use std::collections::HashSet;

use crate::settings::InputField;
use crate::value::{Field, Fields, ValueType};

/// Returns the first of `names` that equals a previous one.
pub fn find_first_duplicate<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen_names = HashSet::new();
    names.into_iter().find(|name| !seen_names.insert(*name))
}

/// Clears `lazy` on the field `name`, because an overwritten field loses its source text.
pub(crate) fn disable_lazy_conversion(row: &mut Fields, name: &str) {
    if let Some(index) = row.find_index(name) {
        row.get_attributes_mut(index).lazy = false;
    }
}

/// A copy of the field `name` of `source`, as a step adds it to a row. `kind` is its type if that is not known.
pub(crate) fn copy_source_field(source: Option<&Fields>, name: &str, new_name: &str, kind: ValueType) -> Field {
    let field = source.and_then(|fields| fields.find(name)).cloned().unwrap_or_else(|| Field::new("", kind));
    Field { name: if new_name.is_empty() { name } else { new_name }.to_owned(), origin: String::new(), ..field }
}

pub(crate) fn remove_fields<'a>(row: &mut Fields, names: impl IntoIterator<Item = &'a InputField>) {
    let removed_fields: Fields =
        names.into_iter().map(|name| Field::new(name, ValueType::None)).collect::<Vec<_>>().into();
    row.retain(|field| removed_fields.find_index(&field.name).is_none());
}

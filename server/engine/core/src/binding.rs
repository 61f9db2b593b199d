//! Resolves field names to column indexes.

use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::names::find_nearest_name;
use samovar_shared::value::Fields;

use crate::error::StepResult;

/// How many names a message about a missing field lists.
const MAX_LISTED_FIELDS: usize = 20;

/// Returns the index of the field `name`, or an error that lists the available fields.
pub fn find_column_index(fields: &Fields, name: &str) -> StepResult<usize> {
    fields.find_index(name).ok_or_else(|| {
        let message = describe_missing_field(fields, name);
        Failure::new(ErrorCode::MissingField, message).with_field(name).into()
    })
}

fn describe_missing_field(fields: &Fields, name: &str) -> String {
    if let Some(nearest) = find_nearest_name(name, fields.iter_names()) {
        return format!("no field named {name:?} reaches this step; did you mean {nearest:?}?");
    }
    let names: Vec<_> =
        fields.iter_names().take(MAX_LISTED_FIELDS).chain((fields.len() > MAX_LISTED_FIELDS).then_some("…")).collect();
    format!("no field named {name:?} reaches this step, whose input fields are: {}", names.join(", "))
}

pub fn find_column_indexes(
    fields: &Fields,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> StepResult<Vec<usize>> {
    names.into_iter().map(|name| find_column_index(fields, name.as_ref())).collect()
}

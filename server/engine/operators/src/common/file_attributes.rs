//! The file attributes that steps add to their rows.

use std::path::Path;

use samovar_core::batch::Column;
use samovar_core::error::StepResult;
use samovar_io::FileUrl;
use samovar_shared::steps::common::files::{FileAttribute, FileAttributeFields};
use samovar_shared::value::Value;

pub fn get_file_attribute(path: &FileUrl, attribute: FileAttribute) -> Value<'static> {
    let path = path.to_absolute();
    let to_value =
        |component: Option<&Path>| component.map(|component| component.to_string_lossy().into_owned()).into();
    let read_metadata = || path.get_metadata().ok();
    match attribute {
        FileAttribute::Path => path.to_string().into(),
        FileAttribute::ShortName => to_value(path.path().file_name().map(Path::new)),
        FileAttribute::Extension => to_value(Some(Path::new(path.path().extension().unwrap_or_default()))),
        FileAttribute::Directory => path.path().parent().map(|_| path.get_parent().to_string()).into(),
        FileAttribute::Kind => read_metadata().map(|metadata| if metadata.is_dir() { "folder" } else { "file" }).into(),
        FileAttribute::Size => {
            let metadata = read_metadata().filter(|metadata| !metadata.is_dir());
            metadata.map(|metadata| if metadata.is_size_exact { metadata.size as i64 } else { -1 }).into()
        }
        FileAttribute::Exists => path.exists().into(),
        FileAttribute::Hidden => {
            path.path().file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")).into()
        }
        FileAttribute::Readable => path.is_readable().into(),
        FileAttribute::Writable => path.is_writable().into(),
        FileAttribute::Modified => {
            let time = read_metadata().and_then(|metadata| jiff::Timestamp::try_from(metadata.modified?).ok());
            time.map_or(Value::Null, |time| Value::Date(time.as_millisecond()))
        }
        FileAttribute::Uri => path.format_url().into(),
        FileAttribute::RootUri => path.iter_ancestors().last().map(|root| root.format_url()).into(),
    }
}

/// Returns the columns for [`FileAttributeFields::append_fields`], for `row_count` rows of one file.
pub fn build_attribute_columns(
    path: &FileUrl,
    fields: &FileAttributeFields,
    row_count: usize,
) -> StepResult<Vec<Column>> {
    fields
        .iter_selected_attributes()
        .map(|(attribute, _)| {
            Column::repeat(attribute.get_value_type(), &get_file_attribute(path, attribute), row_count)
        })
        .collect()
}

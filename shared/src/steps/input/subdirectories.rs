use crate::steps::common::files::FileAttribute;
use crate::steps::prelude::*;

/// Outputs a row for each directory below the listed ones, at any depth.
#[derive(Clone, Debug, Step)]
#[step(id = "GetSubFolders", name = "Get subfolder names", name_zh = "获取子目录名", family = Input, icon = LuFolderTree)]
#[step(input = Optional)]
pub struct GetSubdirectories {
    /// The directories to search.
    #[setting(xml = "file/name", parallel, when = "!names_from_rows")]
    pub directories: Vec<DirectoryEntry>,
    /// Read the directory to search from a field of each input row.
    #[setting(xml = "foldername_dynamic", label = "Directory is defined in a field")]
    pub names_from_rows: bool,
    /// The field that contains the directory.
    #[setting(xml = "foldername_field", label = "Directory field", when = "names_from_rows", variables, required)]
    pub name_field: InputField,
    /// The maximum number of output rows. 0 means no limit.
    pub limit: i64,
    /// Add a row number field.
    #[setting(xml = "rownum")]
    pub add_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "rownum_field", when = "add_row_number", variables, required)]
    pub row_number_field: NewField,
}

#[derive(Clone, Debug, Settings)]
pub struct DirectoryEntry {
    /// The directory to search.
    #[setting(label = "Directory")]
    pub name: FilePath,
    /// Fail if it does not exist, or has no subdirectories.
    #[setting(xml = "file_required")]
    pub required: bool,
}

/// The fields that precede `childrens`, with their lengths.
pub const ATTRIBUTE_FIELDS: [(&str, FileAttribute, i32); 9] = [
    ("folderName", FileAttribute::Path, 500),
    ("short_folderName", FileAttribute::ShortName, 500),
    ("path", FileAttribute::Directory, 500),
    ("ishidden", FileAttribute::Hidden, -1),
    ("isreadable", FileAttribute::Readable, -1),
    ("iswriteable", FileAttribute::Writable, -1),
    ("lastmodifiedtime", FileAttribute::Modified, -1),
    ("uri", FileAttribute::Uri, -1),
    ("rooturi", FileAttribute::RootUri, -1),
];

impl StepLogic for GetSubdirectories {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.names_from_rows {
            cx.clear_fields(row);
        }
        for (name, attribute, length) in ATTRIBUTE_FIELDS {
            row.push(Field { length, ..Field::new(name, attribute.get_value_type()) });
        }
        row.push(Field::new("childrens", ValueType::Integer).with_size(10, 0));
        if self.add_row_number {
            row.push(Field::new(self.row_number_field.resolve(cx.variables), ValueType::Integer).with_size(10, 0));
        }
    }
}

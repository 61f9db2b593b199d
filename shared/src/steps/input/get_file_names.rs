use crate::steps::common::files::{FileAttribute, FileEntry, FileTypeFilter};
use crate::steps::prelude::*;

/// Outputs a row for each file that matches, with its name, size and date.
#[derive(Clone, Debug, Step)]
#[step(id = "GetFileNames", name = "Get file names", name_zh = "获取文件名", family = Input, icon = LuFolderSearch)]
#[step(input = Optional)]
pub struct GetFileNames {
    /// The files and directories to search.
    #[setting(xml = "file/name", parallel, when = "!names_from_rows")]
    pub files: Vec<FileEntry>,
    /// Whether to list files, directories or both.
    #[setting(xml = "filter/filterfiletype", label = "Filter", new = "all_files")]
    pub kinds: FileTypeFilter,
    /// Do not fail if no file matches, even if a file is required.
    #[setting(xml = "doNotFailIfNoFile", when = "!names_from_rows")]
    pub allow_no_files: bool,
    /// The maximum number of output rows. 0 means no limit.
    pub limit: i64,
    /// Add a row number field.
    #[setting(xml = "rownum")]
    pub add_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "rownum_field", when = "add_row_number", variables, required)]
    pub row_number_field: NewField,
    /// Add the files to the result files.
    #[setting(xml = "isaddresult", label = "Add to result files", new = true)]
    pub add_to_result: bool,

    /// Read the paths to search from the input rows.
    #[setting(section = "File names from a step", xml = "filefield", label = "Filename is defined in a field")]
    pub names_from_rows: bool,
    /// The field that contains a file or a directory.
    #[setting(xml = "filename_Field", label = "File name field", when = "names_from_rows", required)]
    pub name_field: InputField,
    /// The field that contains the wildcard.
    #[setting(xml = "wildcard_Field", when = "names_from_rows")]
    pub wildcard_field: InputField,
    /// The field that contains the wildcard for names to exclude.
    #[setting(xml = "exclude_wildcard_Field", when = "names_from_rows")]
    pub exclude_field: InputField,
    /// Search subdirectories recursively.
    #[setting(xml = "dynamic_include_subfolders", label = "Include subfolders", when = "names_from_rows")]
    pub include_subdirectories: bool,
}

/// The fields that the step adds, with their lengths.
pub const OUTPUT_FIELDS: [(&str, FileAttribute, i32); 13] = [
    ("filename", FileAttribute::Path, 500),
    ("short_filename", FileAttribute::ShortName, 500),
    ("path", FileAttribute::Directory, 500),
    ("type", FileAttribute::Kind, 500),
    ("exists", FileAttribute::Exists, -1),
    ("ishidden", FileAttribute::Hidden, -1),
    ("isreadable", FileAttribute::Readable, -1),
    ("iswriteable", FileAttribute::Writable, -1),
    ("lastmodifiedtime", FileAttribute::Modified, -1),
    ("size", FileAttribute::Size, -1),
    ("extension", FileAttribute::Extension, -1),
    ("uri", FileAttribute::Uri, -1),
    ("rooturi", FileAttribute::RootUri, -1),
];

impl StepLogic for GetFileNames {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.names_from_rows {
            cx.clear_fields(row);
        }
        row.extend(
            OUTPUT_FIELDS
                .map(|(name, attribute, length)| Field { length, ..Field::new(name, attribute.get_value_type()) }),
        );
        if self.add_row_number {
            row.push(Field::new(self.row_number_field.resolve(cx.variables), ValueType::Integer).with_size(10, 0));
        }
    }
}

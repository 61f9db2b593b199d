//! The file lists of input steps, and the file attribute fields that they add.

use crate::steps::prelude::*;

/// A row of `#[setting(xml = "file/name", parallel)] files: Vec<FileEntry>`.
#[derive(Clone, Debug, Settings)]
pub struct FileEntry {
    /// A file, or a directory to search.
    #[setting(label = "File or directory")]
    pub name: FilePath,
    /// A regular expression that the whole short name of a file in the directory must match, such as `.*\.csv`.
    #[setting(xml = "filemask")]
    pub wildcard: Templated,
    /// A regular expression for the names to exclude.
    #[setting(xml = "exclude_filemask")]
    pub exclude: Templated,
    /// Fail if no file matches.
    #[setting(xml = "file_required")]
    pub required: bool,
    /// Search subdirectories recursively.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
#[choice(exact)]
pub enum FileTypeFilter {
    #[choice(code = "only_files")]
    Files,
    #[choice(code = "only_folders")]
    Directories,
    #[choice(code = "all_files", label = "Files and directories")]
    Both,
}

/// An attribute of a file that a step can output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAttribute {
    Path,
    ShortName,
    Extension,
    Directory,
    /// "file" or "folder".
    Kind,
    Size,
    Exists,
    Hidden,
    Readable,
    Writable,
    Modified,
    Uri,
    RootUri,
}

impl FileAttribute {
    pub fn get_value_type(self) -> ValueType {
        match self {
            Self::Size => ValueType::Integer,
            Self::Exists | Self::Hidden | Self::Readable | Self::Writable => ValueType::Boolean,
            Self::Modified => ValueType::Date,
            _ => ValueType::String,
        }
    }
}

/// Kettle's "additional output fields", in its order.
#[derive(Clone, Debug, Settings)]
pub struct FileAttributeFields {
    /// The output field for the file's name without its directory.
    #[setting(xml = "shortFileFieldName", label = "Short filename field", variables)]
    pub short_name: NewField,
    /// The output field for the file extension.
    #[setting(xml = "extensionFieldName", label = "Extension field", variables)]
    pub extension: NewField,
    /// The output field for the parent directory.
    #[setting(xml = "pathFieldName", label = "Path field", variables)]
    pub directory: NewField,
    /// The output field for the file size in bytes.
    #[setting(xml = "sizeFieldName", label = "Size field", variables)]
    pub size: NewField,
    /// The output field that indicates whether the file is hidden.
    #[setting(xml = "hiddenFieldName", label = "Is hidden field", variables)]
    pub hidden: NewField,
    /// The output field for the last modification time.
    #[setting(xml = "lastModificationTimeFieldName", label = "Last modification field", variables)]
    pub modified: NewField,
    /// The output field for the `file://` URI.
    #[setting(xml = "uriNameFieldName", label = "URI field", variables)]
    pub uri: NewField,
    /// The output field for the root of the URI.
    #[setting(xml = "rootUriNameFieldName", label = "Root URI field", variables)]
    pub root_uri: NewField,
}

impl FileAttributeFields {
    /// Returns each attribute that has a field name, with that name.
    pub fn iter_selected_attributes(&self) -> impl Iterator<Item = (FileAttribute, &NewField)> {
        let attributes = [
            (FileAttribute::ShortName, &self.short_name),
            (FileAttribute::Extension, &self.extension),
            (FileAttribute::Directory, &self.directory),
            (FileAttribute::Size, &self.size),
            (FileAttribute::Hidden, &self.hidden),
            (FileAttribute::Modified, &self.modified),
            (FileAttribute::Uri, &self.uri),
            (FileAttribute::RootUri, &self.root_uri),
        ];
        attributes.into_iter().filter(|(_, name)| !name.trim().is_empty())
    }

    pub fn append_fields(&self, row: &mut Fields, variables: &Variables) {
        row.extend(self.iter_selected_attributes().map(|(attribute, name)| {
            let length = match attribute.get_value_type() {
                ValueType::String => 100,
                ValueType::Integer => 9,
                _ => -1,
            };
            Field { length, ..Field::new(name.resolve(variables), attribute.get_value_type()) }
        }));
    }
}

/// The output fields for a row's file name and row number.
#[derive(Clone, Debug, Settings)]
pub struct FileNameAndRowNumberFields {
    /// Add the file's path to each row.
    #[setting(xml = "include", label = "Add the file name")]
    pub add_filename: bool,
    /// The output field for the file path.
    #[setting(xml = "include_field", label = "File name field", when = "add_filename", variables)]
    pub filename_field: NewField,
    /// Add a row number field.
    #[setting(xml = "rownum")]
    pub add_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "rownum_field", when = "add_row_number", variables)]
    pub row_number_field: NewField,
}

impl FileNameAndRowNumberFields {
    pub fn has_filename(&self) -> bool {
        self.add_filename && !self.filename_field.is_empty()
    }

    pub fn has_row_number(&self) -> bool {
        self.add_row_number && !self.row_number_field.is_empty()
    }

    pub fn append_fields(&self, row: &mut Fields, name_length: i32, variables: &Variables) {
        if self.has_filename() {
            row.push(Field::new(self.filename_field.resolve(variables), ValueType::String).with_size(name_length, -1));
        }
        if self.has_row_number() {
            row.push(Field::new(self.row_number_field.resolve(variables), ValueType::Integer).with_size(10, 0));
        }
    }
}

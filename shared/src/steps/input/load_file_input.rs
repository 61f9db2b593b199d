use crate::steps::common::files::{FileAttributeFields, FileEntry, FileNameAndRowNumberFields};
use crate::steps::prelude::*;

/// Outputs one row for each file, with all of its content in a field.
#[derive(Clone, Debug, Step)]
#[step(id = "LoadFileInput", name = "Load file content in memory", name_zh = "文件内容加载至内存", family = Input)]
#[step(icon = LuFileDown, input = Optional, error_hop)]
pub struct LoadFileInput {
    /// The files to read.
    #[setting(xml = "file/name", parallel, when = "!names_from_rows")]
    pub files: Vec<FileEntry>,
    /// Read the file name from a field of each input row.
    #[setting(xml = "IsInFields", label = "File names from rows")]
    pub names_from_rows: bool,
    /// The field that contains the file name.
    #[setting(xml = "DynamicFilenameField", label = "File name field", when = "names_from_rows", required)]
    pub name_field: InputField,
    /// The files' character encoding.
    pub encoding: EncodingName,
    /// The fields to read from each file.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ContentField>,
    /// Skip empty files.
    #[setting(xml = "IsIgnoreEmptyFile")]
    pub skip_empty_files: bool,
    /// Skip files that do not exist.
    #[setting(xml = "IsIgnoreMissingPath")]
    pub skip_missing_files: bool,
    /// The maximum number of output rows. 0 means no limit.
    pub limit: i64,

    #[setting(section = "Added fields")]
    pub source_fields: FileNameAndRowNumberFields,
    pub file_attributes: FileAttributeFields,
    /// Add the files to the result files.
    #[setting(xml = "addresultfile", label = "Add to result files", new = true)]
    pub add_to_result: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct ContentField {
    pub spec: FieldSpec,
    /// The file's content, or its size in bytes.
    #[setting(xml = "element_type", label = "Element")]
    pub file_part: FilePart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum FilePart {
    #[choice(code = "content")]
    Content,
    #[choice(code = "size")]
    Size,
}

impl StepLogic for LoadFileInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.names_from_rows {
            cx.clear_fields(row);
        }
        row.extend(self.fields.iter().map(|ContentField { spec, file_part }| {
            let kind =
                spec.format.kind.or(if *file_part == FilePart::Size { ValueType::Integer } else { ValueType::String });
            Field { name: spec.name.resolve(cx.variables), kind, ..spec.build_field() }
        }));
        self.source_fields.append_fields(row, 250, cx.variables);
        self.file_attributes.append_fields(row, cx.variables);
    }
}

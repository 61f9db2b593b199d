use crate::steps::common::files::{FileEntry, FileNameAndRowNumberFields};
use crate::steps::common::formats::build_input_field;
use crate::steps::prelude::*;

/// Outputs a row for each YAML document, or for each item of a document that is a list.
#[derive(Clone, Debug, Step)]
#[step(id = "YamlInput", name = "YAML input", name_zh = "YAML 输入", family = Input, icon = LuFileText)]
#[step(input = Optional, error_hop, new_xml = "<validating>N</validating>")]
#[settings(inert = "validating")]
pub struct YamlInput {
    /// The files to read.
    #[setting(xml = "file/name", parallel, when = "!from_field")]
    pub files: Vec<YamlFile>,
    /// Read the YAML from a field of the input rows, not from the listed files.
    #[setting(xml = "IsInFields", label = "Read from a field")]
    pub from_field: bool,
    /// The field that contains the YAML.
    #[setting(xml = "YamlField", when = "from_field", required)]
    pub source_field: InputField,
    /// The field contains the name of a file.
    #[setting(xml = "IsAFile", label = "The field names a file", when = "from_field")]
    pub field_is_file: bool,
    /// The fields to read. A list item that is not a mapping goes to the first field.
    #[setting(xml = "fields/field")]
    pub fields: Vec<YamlField>,
    /// The encoding of a file that is not UTF-8 and has no byte-order mark.
    #[setting(section = "Options")]
    pub encoding: EncodingName,
    /// Do not add an empty file to the result files. It has no rows in either case.
    #[setting(xml = "IsIgnoreEmptyFile")]
    pub ignore_empty_files: bool,
    /// Output no rows instead of failing when no file matches.
    #[setting(xml = "doNotFailIfNoFile", new = true)]
    pub allow_no_files: bool,
    /// The maximum number of output rows. 0 means no limit.
    pub limit: i64,
    /// Add the files to the result files.
    #[setting(xml = "addresultfile", label = "Add to result files")]
    pub add_to_result: bool,
    #[setting(section = "Added fields")]
    pub source_fields: FileNameAndRowNumberFields,
}

/// A [`FileEntry`] without an exclude pattern, which this step lacks in Kettle.
#[derive(Clone, Debug, Settings)]
pub struct YamlFile {
    /// A YAML file, or a directory to search.
    #[setting(label = "File or directory")]
    pub name: FilePath,
    /// A regular expression that the whole short name of a file in the directory must match, such as `.*\.yaml`.
    #[setting(xml = "filemask")]
    pub wildcard: Templated,
    /// Fail if no file matches.
    #[setting(xml = "file_required")]
    pub required: bool,
    /// Search subdirectories recursively.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
}

impl From<&YamlFile> for FileEntry {
    fn from(file: &YamlFile) -> Self {
        let YamlFile { name, wildcard, required, include_subdirectories } = file.clone();
        Self { name, wildcard, exclude: Templated::default(), required, include_subdirectories }
    }
}

#[derive(Clone, Debug, Settings)]
pub struct YamlField {
    pub spec: FieldSpec,
    /// A top-level key of the mapping. If empty, the whole mapping as text.
    #[setting(xml = "path")]
    pub key: Templated,
}

impl StepLogic for YamlInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.from_field {
            cx.clear_fields(row);
        }
        for YamlField { spec, .. } in &self.fields {
            row.push(build_input_field(&spec.format, &spec.name.resolve(cx.variables)));
        }
        self.source_fields.append_fields(row, 250, cx.variables);
    }
}

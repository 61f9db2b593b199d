use crate::steps::common::files::{FileAttributeFields, FileEntry, FileNameAndRowNumberFields};
use crate::steps::prelude::*;

/// Outputs a row for each key of a Java properties file or an INI file.
#[derive(Clone, Debug, Step)]
#[step(id = "PropertyInput", name = "Property input", name_zh = "配置文件输入", family = Input, icon = LuFileCog)]
#[step(input = Optional, error_hop)]
pub struct PropertyInput {
    /// The files to read. Each is required, and subdirectories are not searched.
    #[setting(xml = "file/name", parallel, when = "!names_from_rows")]
    pub files: Vec<FileEntry>,
    /// Read the file name from a field of each input row.
    #[setting(xml = "filefield", label = "File names from rows")]
    pub names_from_rows: bool,
    /// The field that contains the file name.
    #[setting(xml = "filename_Field", label = "File name field", when = "names_from_rows", required)]
    pub name_field: InputField,
    /// A properties file is always read as ISO-8859-1, with `\uXXXX` for other characters.
    #[setting(xml = "file_type", label = "File type")]
    pub syntax: Syntax,
    /// The character encoding of INI files.
    #[setting(new = "UTF-8", when = "syntax=ini")]
    pub encoding: EncodingName,
    /// Read only this section.
    #[setting(when = "syntax=ini")]
    pub section: Templated,
    /// The fields to read from each entry.
    #[setting(xml = "fields/field")]
    pub fields: Vec<PropertyField>,
    /// Replace the variables in values.
    #[setting(xml = "resolvevaluevariable")]
    pub resolve_variables: bool,
    /// The maximum number of output rows. 0 means no limit.
    pub limit: i64,

    #[setting(section = "Added fields")]
    pub source_fields: FileNameAndRowNumberFields,
    /// Number each file's rows from 0.
    #[setting(xml = "resetrownumber", label = "Reset row number per file")]
    pub number_by_file: bool,
    /// Add the name of the key's section.
    #[setting(xml = "ini_section")]
    pub add_section: bool,
    /// The output field for the section name.
    #[setting(xml = "ini_section_field", when = "add_section", variables)]
    pub section_field: NewField,
    pub file_attributes: FileAttributeFields,
    /// Add the files to the result files.
    #[setting(xml = "isaddresult", label = "Add to result files", absent = true)]
    pub add_to_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum Syntax {
    #[choice(code = "property", alias = "Properties file", label = "Properties")]
    Properties,
    #[choice(code = "ini", alias = "Ini file", label = "INI")]
    Ini,
}

#[derive(Clone, Debug, Settings)]
pub struct PropertyField {
    pub spec: FieldSpec,
    /// The entry's key, or its value.
    #[setting(xml = "column", label = "Column")]
    pub entry_part: EntryPart,
    /// If the value is empty, repeat the value of the previous row.
    pub repeat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum EntryPart {
    #[choice(code = "key")]
    Key,
    #[choice(code = "value")]
    Value,
}

impl PropertyInput {
    pub fn has_section_field(&self) -> bool {
        self.add_section && !self.section_field.is_empty()
    }
}

impl StepLogic for PropertyInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.names_from_rows {
            cx.clear_fields(row);
        }
        row.extend(self.fields.iter().map(|PropertyField { spec, .. }| Field {
            kind: spec.format.kind.or(ValueType::String),
            ..spec.format.build_field(&spec.name.resolve(cx.variables))
        }));
        self.source_fields.append_fields(row, 500, cx.variables);
        if self.has_section_field() {
            row.push(Field::new(self.section_field.resolve(cx.variables), ValueType::String).with_size(500, -1));
        }
        self.file_attributes.append_fields(row, cx.variables);
    }
}

use crate::steps::common::files::{FileAttributeFields, FileEntry};
use crate::steps::common::formats::build_input_field;
use crate::steps::prelude::*;

/// Reads a table of Microsoft Access .mdb or .accdb files.
#[derive(Clone, Debug, Step)]
#[step(id = "AccessInput", name = "Microsoft Access input", family = Input, icon = LuDatabase)]
#[step(input = Optional, error_hop)]
pub struct AccessInput {
    /// The files to read.
    #[setting(xml = "file/name", parallel, when = "!names_from_rows")]
    pub files: Vec<FileEntry>,
    /// Read the file name from a field of each input row.
    #[setting(xml = "filefield", label = "File names from rows")]
    pub names_from_rows: bool,
    /// The field that contains the file name.
    #[setting(xml = "filename_Field", label = "File name field", when = "names_from_rows", required)]
    pub name_field: InputField,
    /// The table to read.
    #[setting(xml = "table_name", required)]
    pub table: Templated,
    /// The columns to read.
    #[setting(xml = "fields/field")]
    pub fields: Vec<AccessField>,
    /// The maximum number of rows to read. 0 means no limit.
    pub limit: i64,
    /// Add the files to the result files.
    #[setting(xml = "isaddresult", label = "Add to result files", absent = true)]
    pub add_to_result: bool,

    /// Add the file's path to each row.
    #[setting(section = "Added fields", xml = "include", label = "Add the file name")]
    pub add_filename: bool,
    /// The output field for the file path.
    #[setting(xml = "include_field", label = "File path field", when = "add_filename", variables, required)]
    pub filename_field: NewField,
    /// Add the table's name to each row.
    #[setting(xml = "tablename")]
    pub add_table_name: bool,
    /// The output field for the table name.
    #[setting(xml = "tablename_field", when = "add_table_name", variables, required)]
    pub table_name_field: NewField,
    /// Add a field that numbers the rows.
    #[setting(xml = "rownum")]
    pub add_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "rownum_field", when = "add_row_number", variables, required)]
    pub row_number_field: NewField,
    /// Number each file's rows from 0.
    #[setting(xml = "resetrownumber", label = "Reset row number per file", when = "add_row_number")]
    pub number_by_file: bool,
    pub file_attributes: FileAttributeFields,
}

#[derive(Clone, Debug, Settings)]
pub struct AccessField {
    pub spec: FieldSpec,
    /// The column in the table.
    #[setting(xml = "attribut", required)]
    pub column: Templated,
    /// If the value is null, repeat the value of the previous row.
    pub repeat: bool,
}

impl StepLogic for AccessInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.names_from_rows {
            cx.clear_fields(row);
        }
        row.extend(self.fields.iter().map(|AccessField { spec, .. }| Field {
            trim: spec.trim,
            ..build_input_field(&spec.format, &spec.name.resolve(cx.variables))
        }));
        for (is_added, name, kind, length, precision) in [
            (self.add_filename, &self.filename_field, ValueType::String, 250, -1),
            (self.add_table_name, &self.table_name_field, ValueType::String, 250, -1),
            (self.add_row_number, &self.row_number_field, ValueType::Integer, 10, 0),
        ] {
            row.extend(is_added.then(|| Field::new(name.resolve(cx.variables), kind).with_size(length, precision)));
        }
        self.file_attributes.append_fields(row, cx.variables);
    }
}

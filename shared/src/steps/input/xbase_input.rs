use crate::steps::prelude::*;

/// Reads a dBase or FoxPro .dbf file. Each column becomes a field.
#[derive(Clone, Debug, Step)]
#[step(id = "XBaseInput", name = "XBase input", name_zh = "XBase输入", family = Input, icon = LuTable, input = Optional)]
pub struct XBaseInput {
    /// The file to read.
    #[setting(xml = "file_dbf", label = "File name", when = "!from_step", required)]
    pub filename: FilePath,
    /// The character encoding of text. Default: ISO-8859-1.
    #[setting(xml = "charset_name")]
    pub encoding: EncodingName,
    /// The maximum number of rows to read. 0 means no limit.
    pub limit: i64,
    /// Read the file names from the rows of another step. All files must have the same column types.
    #[setting(xml = "accept_filenames", label = "File names from a step")]
    pub from_step: bool,
    /// The step that supplies the file names.
    #[setting(xml = "accept_stepname", label = "Step", when = "from_step", required)]
    pub names_step: SourceStep,
    /// The field that contains the file names.
    #[setting(xml = "accept_field", label = "Field", source = "names_step", when = "from_step", required)]
    pub names_field: InputField,

    /// Add a field that numbers the rows, over all files.
    #[setting(section = "Added fields", xml = "add_rownr")]
    pub add_row_number: bool,
    /// The output field for the row number.
    #[setting(xml = "field_rownr", when = "add_row_number")]
    pub row_number_field: NewField,
    /// Add the file's URL to each row.
    #[setting(xml = "include", label = "Add the file name")]
    pub add_filename: bool,
    /// The output field for the file's URL.
    #[setting(xml = "include_field", label = "File name field", when = "add_filename", required)]
    pub filename_field: NewField,
}

impl XBaseInput {
    pub fn has_row_number(&self) -> bool {
        self.add_row_number && !self.row_number_field.is_empty()
    }
}

impl StepLogic for XBaseInput {
    /// The file's columns precede these fields, and are known only at run time.
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        cx.mark_incomplete();
        row.extend(self.has_row_number().then(|| Field::new(&self.row_number_field, ValueType::Integer)));
        row.extend(self.add_filename.then(|| Field::new(&self.filename_field, ValueType::String).with_size(100, -1)));
    }
}

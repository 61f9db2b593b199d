use crate::steps::common::text::InputLineEnding;
use crate::steps::prelude::*;

/// Reads rows from a file of separated values.
#[derive(Clone, Debug, Step)]
#[step(id = "CsvInput", name = "CSV file input", name_zh = "CSV文件输入", family = Input, icon = LuFileSpreadsheet)]
#[step(input = Optional, error_hop)]
pub struct CsvInput {
    /// The file to read.
    #[setting(label = "File")]
    pub filename: FilePath,
    /// The field separator. Write a tab as `$[09]`.
    #[setting(new = ",")]
    pub separator: Templated,
    /// The quote string around a field that contains the separator.
    #[setting(new = "\"")]
    pub enclosure: Templated,
    /// The first line contains the names of the columns.
    #[setting(label = "Header row", new = true)]
    pub header: bool,
    /// The file's character encoding.
    pub encoding: EncodingName,
    /// The columns. With a header they are matched by name, and otherwise by order.
    #[setting(xml = "fields/field")]
    pub fields: Vec<FieldSpec>,

    /// The input field that contains the names of the files to read.
    #[setting(section = "More", label = "File name field", variables, lenient)]
    pub filename_field: InputField,
    /// Add the file name field to each row.
    #[setting(label = "Include the file name", when = "filename_field")]
    pub include_filename: bool,
    /// Add a field that numbers the rows.
    #[setting(xml = "rownum_field", label = "Row number field")]
    pub row_number_field: NewField,
    /// Treat a line ending as data even outside an enclosure, except in the last column. If not set, this is on unless
    /// the file is read in parallel.
    #[setting(label = "New line possible in fields", new = false)]
    pub newline_possible: Option<bool>,
    /// The line endings of the file.
    #[setting(xml = "format", label = "Line endings")]
    pub line_ending: InputLineEnding,
    /// Keep each value's text, and convert it only when a step needs the value.
    #[setting(new = false)]
    pub lazy_conversion: bool,
    /// Each copy of the step reads its own part of the file.
    #[setting(label = "Running in parallel")]
    pub parallel: bool,
    /// Add the file to the result files.
    #[setting(xml = "add_filename_result", label = "Add to result files")]
    pub add_to_result: bool,
    /// The size of Kettle's read buffer, in bytes.
    #[setting(new = "50000", tuning)]
    pub buffer_size: Templated,
}

impl StepLogic for CsvInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        let lazy = self.lazy_conversion;
        let encoding = self.encoding.resolve(cx.variables);
        row.extend(self.fields.iter().map(|spec| Field { lazy, encoding: encoding.clone(), ..spec.build_field() }));
        if self.include_filename && !self.filename_field.is_empty() {
            row.push(Field { lazy, ..Field::new(&self.filename_field, ValueType::String) });
        }
        if !self.row_number_field.is_empty() {
            row.push(Field::new(&self.row_number_field, ValueType::Integer).with_size(10, 0));
        }
    }
}

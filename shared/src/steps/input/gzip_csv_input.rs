use super::csv_input::CsvInput;
use crate::steps::common::text::InputLineEnding;
use crate::steps::prelude::*;

/// Reads rows from a gzip file of separated values.
#[derive(Clone, Debug, Step)]
#[step(id = "ParallelGzipCsvInput", name = "GZIP CSV input", family = Input, icon = LuFileArchive, input = Optional)]
pub struct GzipCsvInput {
    /// The gzip file to read.
    #[setting(label = "File")]
    pub filename: FilePath,
    /// The character between fields. Write a tab as `$[09]`.
    #[setting(new = ",")]
    pub separator: Templated,
    /// The quote character around a field that contains the separator.
    #[setting(new = "\"")]
    pub enclosure: Templated,
    /// Skip the first line of each file.
    #[setting(label = "Header row", new = true)]
    pub header: bool,
    /// The character encoding of the decompressed text.
    pub encoding: EncodingName,
    /// The columns, in the file's order.
    #[setting(xml = "fields/field")]
    pub fields: Vec<FieldSpec>,
    /// The input field that contains the names of the gzip files.
    #[setting(section = "More", label = "File name field", variables, lenient)]
    pub filename_field: InputField,
    /// Output the file name with each row.
    #[setting(label = "Include the file name", when = "filename_field")]
    pub include_filename: bool,
    /// The output field for the row number, which restarts in each file.
    #[setting(xml = "rownum_field")]
    pub row_number_field: NewField,
    /// Defer the conversion of each value until a step uses it.
    pub lazy_conversion: bool,
    /// The copies of the step divide the rows among themselves.
    #[setting(label = "Running in parallel")]
    pub parallel: bool,
    /// Add each file to the result files.
    #[setting(xml = "add_filename_result", label = "Add to result files")]
    pub add_to_result: bool,
    /// The size of Kettle's decompression buffer, in bytes.
    #[setting(new = "50000", tuning)]
    pub buffer_size: Templated,
}

impl GzipCsvInput {
    pub fn to_csv_input(&self) -> CsvInput {
        let step = self.clone();
        CsvInput {
            filename: step.filename,
            separator: step.separator,
            enclosure: step.enclosure,
            header: step.header,
            encoding: step.encoding,
            fields: step.fields,
            filename_field: step.filename_field,
            include_filename: step.include_filename,
            row_number_field: step.row_number_field,
            newline_possible: Some(false),
            line_ending: InputLineEnding::Mixed,
            lazy_conversion: step.lazy_conversion,
            parallel: step.parallel,
            add_to_result: step.add_to_result,
            buffer_size: step.buffer_size,
        }
    }
}

impl StepLogic for GzipCsvInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        self.to_csv_input().derive_fields(row, cx);
    }
}

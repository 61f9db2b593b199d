use crate::steps::prelude::*;

/// Reads rows from a file in which each field takes a fixed number of bytes.
#[derive(Clone, Debug, Step)]
#[step(id = "FixedInput", name = "Fixed file input", name_zh = "固定宽度文件输入", family = Input, icon = LuColumns3)]
#[step(input = None)]
pub struct FixedInput {
    /// The file to read.
    #[setting(label = "File", required)]
    pub filename: FilePath,
    /// The first record is not data.
    #[setting(label = "Header row", new = true)]
    pub header: bool,
    /// Each record is followed by a line ending.
    #[setting(xml = "line_feed", label = "Line feeds present", new = true)]
    pub has_line_endings: bool,
    /// The file's character encoding.
    pub encoding: EncodingName,
    /// The columns, contiguous from the start of a record.
    #[setting(xml = "fields/field")]
    pub fields: Vec<FixedField>,

    /// Keep each value's text, and convert it only when a step needs the value.
    #[setting(section = "More", new = false)]
    pub lazy_conversion: bool,
    /// Each copy of the step reads its own part of the file.
    #[setting(label = "Running in parallel")]
    pub parallel: bool,
    /// Add the file to the result files.
    #[setting(xml = "add_to_result_filenames", label = "Add to result files")]
    pub add_to_result: bool,
    /// The bytes in a record, by which Kettle divides the file among copies.
    #[setting(new = "80", tuning)]
    pub line_width: Templated,
    /// NONE, UNIX or DOS: the line ending that Kettle assumes when it divides the file among copies.
    #[setting(new = "NONE", tuning)]
    pub file_type: String,
    /// The size of Kettle's read buffer, in bytes.
    #[setting(new = "50000", tuning)]
    pub buffer_size: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct FixedField {
    pub spec: FieldSpec,
    /// The width of the field in bytes.
    #[setting(absent = -1, new = 10)]
    pub width: i32,
}

impl StepLogic for FixedInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        let encoding = self.encoding.resolve(cx.variables);
        row.extend(self.fields.iter().map(|column| Field {
            lazy: self.lazy_conversion,
            encoding: encoding.clone(),
            ..column.spec.build_field()
        }));
    }
}

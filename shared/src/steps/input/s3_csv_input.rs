use super::csv_input::CsvInput;
use crate::steps::prelude::*;
use crate::xml::Element;

/// Reads rows from a file of separated values in Amazon S3, or in a compatible store.
#[derive(Clone, Debug, Step)]
#[step(id = "S3CSVINPUT", name = "S3 CSV input", family = Input, icon = LuCloudDownload, input = Optional)]
pub struct S3CsvInput {
    /// The name of the bucket.
    #[setting(required)]
    pub bucket: Templated,
    /// The key of the object, such as `exports/orders.csv`.
    #[setting(label = "File")]
    pub filename: Templated,
    /// The field separator. Write a tab as `$[09]`.
    #[setting(new = ",")]
    pub separator: Templated,
    /// The quote string around a field that contains the separator.
    #[setting(new = "\"")]
    pub enclosure: Templated,
    /// Skip the first line.
    #[setting(label = "Header row", new = true)]
    pub header: bool,
    /// The columns, in order.
    #[setting(xml = "fields/field")]
    pub fields: Vec<FieldSpec>,

    /// The access key ID. If it is empty, the credentials of `s3://` URLs apply.
    #[setting(section = "Credentials", xml = "aws_access_key")]
    pub access_key: Password,
    /// The secret access key.
    #[setting(xml = "aws_secret_key")]
    pub secret_key: Password,

    /// The input field that contains the keys of the objects to read.
    #[setting(section = "More", label = "File name field", variables, lenient)]
    pub filename_field: InputField,
    /// Add the file name field to each row.
    #[setting(label = "Include the file name", when = "filename_field")]
    pub include_filename: bool,
    /// Add a field that numbers the rows.
    #[setting(xml = "rownum_field", label = "Row number field")]
    pub row_number_field: NewField,
    /// Keep each value's text, and convert it only when a step needs the value.
    #[setting(new = false)]
    pub lazy_conversion: bool,
    /// Each copy of the step reads its own part of the file.
    #[setting(label = "Running in parallel")]
    pub parallel: bool,
    /// How far Kettle reads beyond a copy's part of the file, in bytes.
    #[setting(new = "5000", tuning)]
    pub max_line_size: Templated,
}

impl S3CsvInput {
    /// Returns the equivalent settings of CSV file input. Its file name is the key.
    pub fn to_csv_input(&self) -> CsvInput {
        CsvInput {
            filename: FilePath(self.filename.0.clone()),
            separator: self.separator.clone(),
            enclosure: self.enclosure.clone(),
            header: self.header,
            fields: self.fields.clone(),
            filename_field: self.filename_field.clone(),
            include_filename: self.include_filename,
            row_number_field: self.row_number_field.clone(),
            newline_possible: Some(false),
            lazy_conversion: self.lazy_conversion,
            parallel: self.parallel,
            ..CsvInput::from_element(&Element::new("step"))
        }
    }
}

impl StepLogic for S3CsvInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        self.to_csv_input().derive_fields(row, cx);
    }
}

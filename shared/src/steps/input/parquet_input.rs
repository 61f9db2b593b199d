use crate::steps::common::files::FileEntry;
use crate::steps::prelude::*;

/// Reads rows from Parquet files. Only the listed columns are read.
#[derive(Clone, Debug, Step)]
#[step(id = "ParquetInput", name = "Parquet input", family = Input, icon = LuColumns3, input = Optional)]
#[settings(inert = "file/environment")]
pub struct ParquetInput {
    /// The files to read. In a directory, names that start with `_` or `.` are skipped.
    #[setting(xml = "file/name", parallel)]
    pub files: Vec<FileEntry>,
    /// The columns to read. If none is listed, all columns of the first file are read.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ParquetInputField>,
    /// Output no rows instead of failing when a directory has no matching file.
    #[setting(xml = "ignore_empty_folder", label = "Ignore empty directory")]
    pub ignore_empty_directory: bool,
    /// Keep the fields of the previous step.
    #[setting(xml = "passing_through_fields", unsupported)]
    pub pass_through_fields: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct ParquetInputField {
    /// The column in the file. Default: the field's name.
    #[setting(xml = "path")]
    pub column: String,
    /// The name of the field.
    #[setting(variables, required)]
    pub name: NewField,
    /// The type to which the values are converted.
    #[setting(xml = "type", label = "Type", new = "String")]
    pub kind: ValueType,
    /// The mask for a conversion from or to a String.
    #[setting(xml = "format", label = "Format")]
    pub mask: Mask,
    /// The column's type, which Kettle needs. Samovar reads it from the file.
    #[setting(label = "Parquet type", tuning)]
    pub parquet_type: String,
}

impl StepLogic for ParquetInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        if self.fields.is_empty() {
            cx.mark_incomplete();
        }
        let build_field =
            |field: &ParquetInputField| Field::new(field.name.resolve(cx.variables), field.kind.or(ValueType::String));
        row.extend(self.fields.iter().map(build_field));
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        if self.files.is_empty() {
            cx.report_error("missing-setting", "file/name", "no file is listed");
        }
    }
}

use super::parquet_output::describe_unsupported_decimal;
use crate::steps::prelude::*;
use crate::variables::has_variable;

/// Writes rows to an Avro file, and outputs the fields that it writes.
#[derive(Clone, Debug, Step)]
#[step(id = "AvroOutput", name = "Avro output", family = Output, icon = LuFileArchive)]
pub struct AvroOutput {
    /// The file to write, with its extension. Missing directories are created.
    #[setting(label = "File name", required)]
    pub filename: FilePath,
    /// Replace the file if it exists. Otherwise an existing file fails the step.
    #[setting(xml = "overrideOutput", label = "Overwrite existing file", absent = true, new = true)]
    pub overwrite: bool,
    /// The columns to write. If none is listed, all fields are written.
    #[setting(xml = "fields/field")]
    pub fields: Vec<AvroOutputField>,
    /// None, Snappy or Deflate.
    #[setting(new = "NONE")]
    pub compression: Templated,

    /// The namespace of the record type, such as `com.example`.
    #[setting(section = "Schema", new = "kettle", required)]
    pub namespace: Templated,
    /// The name of the record type.
    #[setting(xml = "recordName", new = "row", required)]
    pub record_name: Templated,
    /// The description of the record type.
    #[setting(xml = "docValue", label = "Doc value")]
    pub record_description: Templated,
    /// A file that receives a copy of the schema, as JSON.
    #[setting(xml = "schemaFilename", label = "Schema file name")]
    pub schema_filename: FilePath,

    /// Add the date, as in `_20240131`.
    #[setting(section = "File name", xml = "dateInFileName", label = "Add the date")]
    pub add_date: bool,
    /// Add the time, as in `_235959`.
    #[setting(xml = "timeInFileName", label = "Add the time")]
    pub add_time: bool,
    /// Add the date and time in this format instead, such as `_yyyy-MM`.
    #[setting(xml = "dateTimeFormat", label = "Date format", variables)]
    pub date_mask: Mask,
}

#[derive(Clone, Debug, Settings)]
pub struct AvroOutputField {
    /// The field to write.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The name of the column. Default: the field's name.
    #[setting(xml = "path")]
    pub column: String,
    /// The type of the column.
    #[setting(xml = "type", label = "Avro type")]
    pub avro_type: AvroType,
    /// The number of digits of a Decimal, up to 38. Default: 10.
    pub precision: i32,
    /// The number of fractional digits to which a Decimal is rounded. If it is above 0, also a Float or a Double.
    pub scale: i32,
    /// The column may contain nulls.
    #[setting(new = true)]
    pub nullable: bool,
    /// The value that replaces null in a column that is not nullable.
    #[setting(xml = "default")]
    pub default_value: String,
}

/// The codes are Kettle's numeric ids. Older files have the name of a field type or of an Avro type instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum AvroType {
    #[choice(code = "0", label = "From the field's type")]
    Automatic,
    #[choice(code = "7", alias = "String", alias = "Internet Address", label = "String")]
    String,
    #[choice(code = "2", label = "Int")]
    Int,
    #[choice(code = "3", alias = "Long", alias = "Integer", label = "Long")]
    Long,
    #[choice(code = "4", alias = "Float", label = "Float")]
    Float,
    #[choice(code = "5", alias = "Double", alias = "Number", label = "Double")]
    Double,
    #[choice(code = "13", alias = "Decimal", alias = "BigNumber", label = "Decimal")]
    Decimal,
    #[choice(code = "1", alias = "Boolean", label = "Boolean")]
    Boolean,
    #[choice(code = "14", alias = "Date", label = "Date")]
    Date,
    #[choice(code = "17", alias = "Timestamp", label = "Timestamp")]
    Timestamp,
    #[choice(code = "6", alias = "Bytes", alias = "Binary", label = "Bytes")]
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AvroCodec {
    None,
    Snappy,
    Deflate,
}

pub fn parse_codec(text: &str) -> Result<AvroCodec, String> {
    Ok(match text.trim().to_ascii_uppercase().as_str() {
        "" | "NONE" | "UNCOMPRESSED" => AvroCodec::None,
        "SNAPPY" => AvroCodec::Snappy,
        "DEFLATE" => AvroCodec::Deflate,
        _ => return Err(format!("Compression is {text:?}; expected None, Snappy or Deflate")),
    })
}

/// Accepts the letters of any script, as Avro's Java library does.
pub fn validate_name(name: &str) -> Result<(), String> {
    let is_valid = name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|character| character.is_alphanumeric() || character == '_');
    if is_valid {
        return Ok(());
    }
    Err(format!("{name:?} is not an Avro name; use letters, digits and _, and do not start with a digit"))
}

pub fn validate_qualified_name(name: &str) -> Result<(), String> {
    name.split('.').try_for_each(validate_name)
}

impl AvroOutputField {
    /// Returns the precision and the scale of a Decimal column.
    pub fn get_decimal_size(&self) -> (i32, i32) {
        (if self.precision > 0 { self.precision } else { 10 }, self.scale.max(0))
    }
}

impl StepLogic for AvroOutput {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        if !self.fields.is_empty() {
            *row = self.fields.iter().filter_map(|settings| row.find(&settings.field).cloned()).collect();
        }
    }

    fn list_unsupported_features(&self) -> Vec<String> {
        let decimals = self.fields.iter().filter(|field| field.avro_type == AvroType::Decimal);
        decimals.filter_map(|field| describe_unsupported_decimal(&field.field, field.get_decimal_size())).collect()
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        let [compression, namespace, record_name] =
            [&self.compression, &self.namespace, &self.record_name].map(|text| text.resolve(cx.variables));
        for (path, text, error) in [
            ("compression", &compression, parse_codec(&compression).err()),
            ("namespace", &namespace, validate_qualified_name(&namespace).err()),
            ("recordName", &record_name, validate_qualified_name(&record_name).err()),
        ] {
            if let Some(message) = error.filter(|_| !text.is_empty() && !has_variable(text)) {
                cx.report_error("unknown-value", path, message);
            }
        }
        for (index, settings) in self.fields.iter().enumerate().filter(|(_, settings)| !settings.field.is_empty()) {
            let name: &str = if settings.column.is_empty() { &settings.field } else { &settings.column };
            if let Err(message) = validate_name(name) {
                cx.report_error("unknown-value", &format!("fields/field[{index}]/path"), message);
            }
        }
    }
}

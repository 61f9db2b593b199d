use crate::steps::prelude::*;
use crate::variables::has_variable;

/// The most digits of a Decimal column.
pub const MAX_DECIMAL_PRECISION: i32 = 38;

/// Writes rows to a Parquet file, and forwards them.
#[derive(Clone, Debug, Step)]
#[step(id = "ParquetOutput", name = "Parquet output", family = Output, icon = LuColumns3)]
pub struct ParquetOutput {
    /// The file to write, without its extension. Missing directories are created.
    #[setting(label = "File name", required)]
    pub filename: FilePath,
    /// The extension, which is appended after a dot.
    #[setting(new = "parquet")]
    pub extension: Templated,
    /// Replace the file if it exists. Otherwise an existing file fails the step.
    #[setting(xml = "overrideOutput", label = "Overwrite existing file", new = true)]
    pub overwrite: bool,
    /// The columns to write. If none is listed, all fields are written.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ParquetOutputField>,

    /// Add the date, as in `_20240131`.
    #[setting(section = "File name", xml = "dateInFilename", label = "Add the date")]
    pub add_date: bool,
    /// Add the time, as in `_235959`.
    #[setting(xml = "timeInFilename", label = "Add the time")]
    pub add_time: bool,
    /// Add the date and time in this format instead, such as `_yyyy-MM`.
    #[setting(xml = "dateTimeFormat", label = "Date format", variables)]
    pub date_mask: Mask,

    /// None, Snappy, GZIP, ZSTD or LZ4. Kettle has only the first three.
    #[setting(section = "Encoding", new = "SNAPPY")]
    pub compression: Templated,
    /// `Parquet 1.0` or `Parquet 2.0`. Version 2.0 has encodings that some readers lack.
    #[setting(xml = "parquetVersion", new = "PARQUET_1")]
    pub version: Templated,
    /// Store each distinct value of a column once per row group.
    #[setting(xml = "enableDictionary", label = "Dictionary encoding", new = true)]
    pub use_dictionary: bool,
    /// The size at which a column stops using its dictionary. Default: 1024.
    #[setting(
        xml = "dictPageSize",
        label = "Dictionary page size (KB)",
        new = "1024",
        when = "use_dictionary",
        integer
    )]
    pub dictionary_page_size: Templated,
    /// The size of a row group, which is held in memory until it is complete. Default: 128.
    #[setting(xml = "rowGroupSize", label = "Row group size (MB)", integer)]
    pub row_group_size: Templated,
    /// The size of a page before compression. Default: 1024.
    #[setting(xml = "dataPageSize", label = "Data page size (KB)", integer)]
    pub data_page_size: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct ParquetOutputField {
    /// The field to write.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The name of the column. Default: the field's name.
    #[setting(xml = "path")]
    pub column: String,
    /// The type of the column.
    #[setting(xml = "type", label = "Parquet type")]
    pub parquet_type: ParquetType,
    /// The number of digits of a Decimal, up to 38. Default: 20.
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

/// The codes are Kettle's numeric ids. Older files have the name of a field type instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum ParquetType {
    #[choice(code = "0", label = "From the field's type")]
    Automatic,
    #[choice(code = "21", alias = "String", alias = "Internet Address", label = "UTF8")]
    Utf8,
    #[choice(code = "5", label = "Int32")]
    Int32,
    #[choice(code = "15", alias = "Integer", label = "Int64")]
    Int64,
    #[choice(code = "4", label = "Float")]
    Float,
    #[choice(code = "3", alias = "Number", label = "Double")]
    Double,
    #[choice(code = "7", alias = "8", alias = "9", alias = "10", alias = "BigNumber", label = "Decimal")]
    Decimal,
    #[choice(code = "2", alias = "Boolean", label = "Boolean")]
    Boolean,
    #[choice(code = "11", alias = "Date", label = "Date")]
    Date,
    #[choice(code = "23", alias = "Timestamp", label = "TimestampMillis")]
    TimestampMillis,
    #[choice(code = "16", label = "Int96")]
    Int96,
    #[choice(code = "1", alias = "Binary", label = "ByteArray")]
    ByteArray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParquetCodec {
    None,
    Snappy,
    Gzip,
    Zstd,
    Lz4,
}

pub fn parse_codec(text: &str) -> Result<ParquetCodec, String> {
    Ok(match text.trim().to_ascii_uppercase().as_str() {
        "" | "NONE" => ParquetCodec::None,
        "SNAPPY" => ParquetCodec::Snappy,
        "GZIP" => ParquetCodec::Gzip,
        "ZSTD" => ParquetCodec::Zstd,
        "LZ4" => ParquetCodec::Lz4,
        _ => return Err(format!("Compression is {text:?}; expected None, Snappy, GZIP, ZSTD or LZ4")),
    })
}

/// Returns whether `text` selects version 2 of the format.
pub fn parse_version(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_uppercase().as_str() {
        "" | "PARQUET_1" | "PARQUET 1.0" => Ok(false),
        "PARQUET_2" | "PARQUET 2.0" => Ok(true),
        _ => Err(format!("Version is {text:?}; expected Parquet 1.0 or Parquet 2.0")),
    }
}

impl ParquetOutputField {
    /// Returns the precision and the scale of a Decimal column.
    pub fn get_decimal_size(&self) -> (i32, i32) {
        (if self.precision > 0 { self.precision } else { 20 }, self.scale.max(0))
    }
}

/// Returns why the Decimal column of the field `field_name` cannot be written, if its size is beyond the limits.
pub(super) fn describe_unsupported_decimal(field_name: &str, (precision, scale): (i32, i32)) -> Option<String> {
    (precision > MAX_DECIMAL_PRECISION || scale > precision).then(|| {
        format!(
            "Precision {precision} with Scale {scale} for the field {field_name:?} \
             (the limits are Scale <= Precision <= {MAX_DECIMAL_PRECISION})"
        )
    })
}

impl StepLogic for ParquetOutput {
    fn list_unsupported_features(&self) -> Vec<String> {
        let decimals = self.fields.iter().filter(|field| field.parquet_type == ParquetType::Decimal);
        decimals.filter_map(|field| describe_unsupported_decimal(&field.field, field.get_decimal_size())).collect()
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        let compression = self.compression.resolve(cx.variables);
        let version = self.version.resolve(cx.variables);
        for (path, text, error) in [
            ("compression", &compression, parse_codec(&compression).err()),
            ("parquetVersion", &version, parse_version(&version).err()),
        ] {
            if let Some(message) = error.filter(|_| !has_variable(text)) {
                cx.report_error("unknown-value", path, message);
            }
        }
    }
}

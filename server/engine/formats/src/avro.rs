//! Writes an Avro container file of flat records. Entry points: [`AvroSchema`] and [`AvroWriter`].
//!
//! Invariant: the file's header holds exactly the text of its [`AvroSchema`].

use std::collections::HashMap;
use std::io::{self, BufWriter};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_avro::compression::CompressionCodec;
use arrow_avro::errors::AvroError;
use arrow_avro::schema::SCHEMA_METADATA_KEY;
use arrow_avro::writer::WriterBuilder;
use arrow_schema::{Schema, SchemaRef};
use samovar_core::error::{StepError, StepResult, fail};
use samovar_io::OutputFile;
use samovar_shared::error::ErrorCode;
use samovar_shared::steps::output::avro_output::{AvroCodec, validate_name, validate_qualified_name};
use serde_json::{Value as Json, json};

use crate::typed_columns::{ColumnSpec, ColumnType};

pub struct AvroSchema {
    json: String,
    columns: Vec<ColumnSpec>,
}

impl AvroSchema {
    /// Fails if `namespace`, `record_name` or the name of a column is not valid in Avro.
    pub fn new(namespace: &str, record_name: &str, description: &str, columns: Vec<ColumnSpec>) -> StepResult<Self> {
        let record_results = [namespace, record_name].map(validate_qualified_name);
        let column_results = columns.iter().map(|column| validate_name(&column.name));
        if let Some(message) = record_results.into_iter().chain(column_results).find_map(Result::err) {
            fail!(InvalidSetting, "{message}");
        }
        let fields: Vec<Json> = columns.iter().map(build_field_schema).collect();
        let record = json!({
            "type": "record", "namespace": namespace, "name": record_name, "doc": description, "fields": fields
        });
        Ok(Self { json: format!("{record:#}"), columns })
    }

    pub fn as_json(&self) -> &str {
        &self.json
    }
}

fn build_field_schema(column: &ColumnSpec) -> Json {
    let value_type = match column.column_type {
        ColumnType::Utf8 => json!("string"),
        ColumnType::Int32 => json!("int"),
        ColumnType::Int64 => json!("long"),
        ColumnType::Float { .. } => json!("float"),
        ColumnType::Double { .. } => json!("double"),
        ColumnType::Boolean => json!("boolean"),
        ColumnType::Binary => json!("bytes"),
        ColumnType::Decimal { precision, scale } => {
            json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
        }
        ColumnType::Date => json!({"type": "int", "logicalType": "date"}),
        ColumnType::TimestampMillis => json!({"type": "long", "logicalType": "timestamp-millis"}),
        ColumnType::TimestampMicros => json!({"type": "long", "logicalType": "timestamp-micros"}),
        ColumnType::Int96 => unreachable!("only Parquet output has INT96 columns"),
    };
    let field_type = if column.is_nullable { json!(["null", value_type]) } else { value_type };
    json!({"name": column.name, "type": field_type})
}

pub struct AvroWriter {
    writer: arrow_avro::writer::AvroWriter<BufWriter<OutputFile>>,
    schema: SchemaRef,
}

impl AvroWriter {
    pub fn new(file: OutputFile, schema: &AvroSchema, codec: AvroCodec) -> StepResult<Self> {
        let fields: Vec<_> = schema.columns.iter().map(ColumnSpec::build_arrow_field).collect();
        let metadata = HashMap::from([(SCHEMA_METADATA_KEY.to_owned(), schema.json.clone())]);
        let schema = Schema::new_with_metadata(fields, metadata);
        let compression = match codec {
            AvroCodec::None => None,
            AvroCodec::Snappy => Some(CompressionCodec::Snappy),
            AvroCodec::Deflate => Some(CompressionCodec::Deflate),
        };
        let builder = WriterBuilder::new(schema.clone()).with_compression(compression);
        Ok(Self { writer: builder.build(BufWriter::new(file)).map_err(convert_error)?, schema: Arc::new(schema) })
    }

    /// `arrays` has one element for each column, in order.
    pub fn write_block(&mut self, arrays: Vec<ArrayRef>) -> StepResult {
        let batch = RecordBatch::try_new(self.schema.clone(), arrays).map_err(StepError::new)?;
        self.writer.write(&batch).map_err(convert_error)
    }

    /// Commits the file.
    pub fn close(self) -> StepResult {
        self.writer.into_inner().into_inner().map_err(io::IntoInnerError::into_error)?.close()
    }
}

fn convert_error(error: AvroError) -> StepError {
    match error {
        AvroError::IoError(_, cause) => cause.into(),
        other => StepError::from_code(ErrorCode::FileUnwritable, other),
    }
}

//! Avro output. Each batch becomes one block of the file.

use std::io::Write;

use samovar_formats::avro::{AvroSchema, AvroWriter};
use samovar_formats::text::format_current_time;
use samovar_formats::typed_columns::ColumnType;
use samovar_runtime::Counter;
use samovar_shared::steps::output::avro_output::{AvroOutput, AvroOutputField, AvroType, parse_codec};

use super::typed_columns::{ColumnSettings, OutputColumn, encode_columns, resolve_output_path};
use crate::common::output::OutputReservation;
use crate::prelude::*;

impl Operator for AvroOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let codec = parse_codec(&cx.substitute(&self.compression)).with_default_code(ErrorCode::InvalidSetting)?;
        let mask = cx.substitute(&self.date_mask);
        let timestamp = format_current_time(cx.format_settings(), Some(&mask), self.add_date, self.add_time)?;
        let resolve_path = |name: &str, can_overwrite: bool| {
            let (stem, extension) = name.strip_suffix(".avro").map_or((name, ""), |stem| (stem, ".avro"));
            let stem = cx.substitute(stem);
            resolve_output_path(cx, stem.trim_end_matches('/'), &format!("{timestamp}{extension}"), can_overwrite)
        };
        let path = resolve_path(&self.filename, self.overwrite)?;
        let schema_path = (!self.schema_filename.is_empty()).then(|| resolve_path(&self.schema_filename, true));
        let schema_path = schema_path.transpose()?;
        if schema_path.as_ref().is_some_and(|schema_path| schema_path.canonicalize() == path.canonicalize()) {
            fail!(InvalidSetting, "{path} is both the data file and the schema file");
        }
        let _reservation = OutputReservation::new(cx, &path, false)?;

        let input = cx.peek_input_fields().await?;
        let settings: Vec<_> = self.fields.iter().map(build_column_settings).collect();
        let columns = OutputColumn::bind_all(&settings, input.as_deref(), cx.format_settings())?;
        if columns.is_empty() {
            cx.logger().notice(format!("{path} is not written, because no field is listed or received"));
            return cx.forward_input().await;
        }
        let [namespace, record_name, description] =
            [&self.namespace, &self.record_name, &self.record_description].map(|text| cx.substitute(text));
        let specs = columns.iter().map(|column| column.spec.clone()).collect();
        let schema = AvroSchema::new(&namespace, &record_name, &description, specs)?;
        for path in schema_path.iter().chain([&path]) {
            cx.files().create_parent_directory(path)?;
        }
        let mut writer = AvroWriter::new(cx.files().write(&path, false)?, &schema, codec)?;
        let output_fields = input.map(|input| cx.build_output_fields(self, &input)).unwrap_or_default();
        while let Some(batch) = cx.next().await? {
            let (arrays, rejects) = encode_columns(&columns, &batch, cx.format_settings())?;
            if rejects.is_empty() {
                writer = cx.run_blocking(move || writer.write_block(arrays).map(|()| writer)).await?;
                cx.add_to_counter(Counter::Output, batch.len());
            }
            let output_columns = columns.iter().map(|column| batch.column(column.input_index).clone()).collect();
            let output = Batch::new(output_fields.clone(), output_columns, batch.len());
            cx.emit_processed(ProcessedBatch::new(batch, output, rejects)).await?;
        }
        if let Some(schema_path) = &schema_path {
            cx.files().write_atomically(schema_path, |file| Ok(file.write_all(schema.as_json().as_bytes())?))?;
        }
        cx.run_blocking(move || writer.close()).await
    }
}

fn build_column_settings(settings: &AvroOutputField) -> ColumnSettings<'_> {
    let (precision, scale) = settings.get_decimal_size();
    let column_type = match settings.avro_type {
        AvroType::Automatic => None,
        AvroType::String => Some(ColumnType::Utf8),
        AvroType::Int => Some(ColumnType::Int32),
        AvroType::Long => Some(ColumnType::Int64),
        AvroType::Float => Some(ColumnType::Float { scale }),
        AvroType::Double => Some(ColumnType::Double { scale }),
        AvroType::Decimal => Some(ColumnType::Decimal { precision: precision as u8, scale: scale as i8 }),
        AvroType::Boolean => Some(ColumnType::Boolean),
        AvroType::Date => Some(ColumnType::Date),
        AvroType::Timestamp => Some(ColumnType::TimestampMillis),
        AvroType::Bytes => Some(ColumnType::Binary),
    };
    ColumnSettings {
        field_name: &settings.field,
        column_name: &settings.column,
        column_type,
        scale,
        is_nullable: settings.nullable,
        default_text: &settings.default_value,
    }
}

//! Parquet output. The step validates and forwards each batch, and [`RowGroupBuilder`] encodes it on all cores.

mod row_groups;

use row_groups::RowGroupBuilder;
use samovar_formats::parquet::{ParquetWriter, WriteOptions};
use samovar_formats::text::{append_extension, format_current_time};
use samovar_formats::typed_columns::ColumnType;
use samovar_runtime::Counter;
use samovar_shared::steps::output::parquet_output::{
    ParquetOutput, ParquetOutputField, ParquetType, parse_codec, parse_version,
};

use super::typed_columns::{ColumnSettings, OutputColumn, encode_columns, resolve_output_path};
use crate::common::output::{OutputReservation, parse_integer_or};
use crate::prelude::*;

impl Operator for ParquetOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let parse_size = |label, text: &str, default: u16, unit_bytes: usize| {
            let size = parse_integer_or::<u32>(cx, label, text, 0)?;
            StepResult::Ok(unit_bytes * if size == 0 { default.into() } else { size as usize })
        };
        let options = WriteOptions {
            codec: parse_codec(&cx.substitute(&self.compression)).with_default_code(ErrorCode::InvalidSetting)?,
            is_version_2: parse_version(&cx.substitute(&self.version)).with_default_code(ErrorCode::InvalidSetting)?,
            dictionary_page_bytes: self
                .use_dictionary
                .then(|| parse_size("Dictionary page size", &self.dictionary_page_size, 1024, 1 << 10))
                .transpose()?,
            data_page_bytes: parse_size("Data page size", &self.data_page_size, 1024, 1 << 10)?,
        };
        let row_group_bytes = parse_size("Row group size", &self.row_group_size, 128, 1 << 20)?;
        let mask = cx.substitute(&self.date_mask);
        let timestamp = format_current_time(cx.format_settings(), Some(&mask), self.add_date, self.add_time)?;
        let suffix = append_extension(timestamp, &cx.substitute(&self.extension));
        let path = resolve_output_path(cx, &cx.substitute(&self.filename), &suffix, self.overwrite)?;
        let _reservation = OutputReservation::new(cx, &path, false)?;

        let input = cx.peek_input_fields().await?;
        let settings: Vec<_> = self.fields.iter().map(build_column_settings).collect();
        let columns = OutputColumn::bind_all(&settings, input.as_deref(), cx.format_settings())?;
        if columns.is_empty() {
            cx.logger().notice(format!("{path} is not written, because no field is listed or received"));
            return cx.forward_input().await;
        }
        cx.files().create_parent_directory(&path)?;
        let specs: Vec<_> = columns.iter().map(|column| column.spec.clone()).collect();
        let (writer, factory) = ParquetWriter::new(cx.files().write(&path, false)?, &specs, options)?;
        let mut builder = RowGroupBuilder::new(cx, writer, factory, row_group_bytes);
        while let Some(batch) = cx.next().await? {
            let (arrays, rejects) = encode_columns(&columns, &batch, cx.format_settings())?;
            if rejects.is_empty() {
                builder.push_arrays(cx, arrays, &batch).await?;
                cx.add_to_counter(Counter::Output, batch.len());
            }
            cx.emit_processed(ProcessedBatch::new(batch.clone(), batch, rejects)).await?;
        }
        builder.close(cx).await
    }
}

fn build_column_settings(settings: &ParquetOutputField) -> ColumnSettings<'_> {
    let (precision, scale) = settings.get_decimal_size();
    let column_type = match settings.parquet_type {
        ParquetType::Automatic => None,
        ParquetType::Utf8 => Some(ColumnType::Utf8),
        ParquetType::Int32 => Some(ColumnType::Int32),
        ParquetType::Int64 => Some(ColumnType::Int64),
        ParquetType::Float => Some(ColumnType::Float { scale }),
        ParquetType::Double => Some(ColumnType::Double { scale }),
        ParquetType::Decimal => Some(ColumnType::Decimal { precision: precision as u8, scale: scale as i8 }),
        ParquetType::Boolean => Some(ColumnType::Boolean),
        ParquetType::Date => Some(ColumnType::Date),
        ParquetType::TimestampMillis => Some(ColumnType::TimestampMillis),
        ParquetType::Int96 => Some(ColumnType::Int96),
        ParquetType::ByteArray => Some(ColumnType::Binary),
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

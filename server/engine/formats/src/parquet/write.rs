//! Writes a Parquet file. A [`ColumnEncoder`] for each column builds a [`ColumnChunk`] in memory, and
//! [`ParquetWriter`] appends the chunks of a row group.

use std::io::{self, BufWriter};
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_schema::{FieldRef, Schema};
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, Type as PhysicalType};
use parquet::data_type::{Int96, Int96Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{Type, TypePtr};
use samovar_core::error::{StepError, StepResult};
use samovar_io::OutputFile;
use samovar_shared::error::ErrorCode;
use samovar_shared::steps::output::parquet_output::ParquetCodec;
use samovar_shared::value::{MILLIS_PER_DAY, split_timestamp};

use super::convert_error;
use crate::typed_columns::{ColumnSpec, ColumnType};

const OUTPUT_BUFFER_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct WriteOptions {
    pub codec: ParquetCodec,
    pub is_version_2: bool,
    /// `None` disables dictionary encoding.
    pub dictionary_page_bytes: Option<usize>,
    pub data_page_bytes: usize,
}

impl WriteOptions {
    fn build_properties(self) -> WriterProperties {
        let compression = match self.codec {
            ParquetCodec::None => Compression::UNCOMPRESSED,
            ParquetCodec::Snappy => Compression::SNAPPY,
            ParquetCodec::Gzip => Compression::GZIP(Default::default()),
            ParquetCodec::Zstd => Compression::ZSTD(Default::default()),
            ParquetCodec::Lz4 => Compression::LZ4_RAW,
        };
        WriterProperties::builder()
            .set_writer_version(if self.is_version_2 { WriterVersion::PARQUET_2_0 } else { WriterVersion::PARQUET_1_0 })
            .set_compression(compression)
            .set_dictionary_enabled(self.dictionary_page_bytes.is_some())
            .set_dictionary_page_size_limit(self.dictionary_page_bytes.unwrap_or(1))
            .set_data_page_size_limit(self.data_page_bytes)
            // A page index would stay in memory until the footer is written.
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .build()
    }
}

fn create_write_error(error: ParquetError) -> StepError {
    convert_error(error, ErrorCode::FileUnwritable)
}

/// Returns the words of an INT96: the nanoseconds of the day in UTC, and the Julian day.
fn encode_int96(nanos: i128) -> [u32; 3] {
    const JULIAN_DAY_OF_EPOCH: i64 = 2_440_588;
    let millis = split_timestamp(nanos).0;
    let nanos_of_day = millis.rem_euclid(MILLIS_PER_DAY) as u64 * 1_000_000 + nanos.rem_euclid(1_000_000) as u64;
    [nanos_of_day as u32, (nanos_of_day >> 32) as u32, (millis.div_euclid(MILLIS_PER_DAY) + JULIAN_DAY_OF_EPOCH) as u32]
}

pub struct ParquetWriter(SerializedFileWriter<BufWriter<OutputFile>>);

impl ParquetWriter {
    pub fn new(file: OutputFile, columns: &[ColumnSpec], options: WriteOptions) -> StepResult<(Self, EncoderFactory)> {
        Self::build(file, columns, options).map_err(create_write_error)
    }

    fn build(
        file: OutputFile,
        columns: &[ColumnSpec],
        options: WriteOptions,
    ) -> Result<(Self, EncoderFactory), ParquetError> {
        let properties = Arc::new(options.build_properties());
        let fields: Vec<FieldRef> = columns.iter().map(|column| Arc::new(column.build_arrow_field())).collect();
        let schema = Arc::new(Schema::new(fields.clone()));
        let arrow_root = ArrowSchemaConverter::new().convert(&schema)?.root_schema_ptr();
        let replace_placeholder = |(parquet_type, column): (&TypePtr, &ColumnSpec)| {
            if column.column_type != ColumnType::Int96 {
                return Ok(parquet_type.clone());
            }
            let builder = Type::primitive_type_builder(&column.name, PhysicalType::INT96);
            builder.with_repetition(parquet_type.get_basic_info().repetition()).build().map(Arc::new)
        };
        let types = arrow_root.get_fields().iter().zip(columns).map(replace_placeholder).collect::<Result<_, _>>()?;
        let root = Arc::new(Type::group_type_builder("schema").with_fields(types).build()?);
        // The factory accepts only a schema that Arrow can write, so it gets the one with the placeholders.
        let template = SerializedFileWriter::new(io::sink(), arrow_root, properties.clone())?;
        let arrow_factory = ArrowRowGroupWriterFactory::try_new(&template, schema)?;
        let writer = SerializedFileWriter::new(BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, file), root, properties)?;
        Ok((Self(writer), EncoderFactory { arrow_factory, fields, columns: columns.to_vec() }))
    }

    /// `chunks` has one element for each column, in order.
    pub fn write_row_group(&mut self, chunks: Vec<ColumnChunk>) -> StepResult {
        let write_chunks = || -> Result<(), ParquetError> {
            let mut row_group = self.0.next_row_group()?;
            for ColumnChunk(state) in chunks {
                match state {
                    ChunkState::Encoded(chunk) => chunk.append_to_row_group(&mut row_group)?,
                    ChunkState::Int96(Int96Buffer { values, definition_levels }) => {
                        let mut column = row_group.next_column()?.expect("there is one chunk for each column");
                        column.typed::<Int96Type>().write_batch(&values, definition_levels.as_deref(), None)?;
                        column.close()?;
                    }
                }
            }
            row_group.close().map(drop)
        };
        write_chunks().map_err(create_write_error)
    }

    /// Writes the footer, and commits the file.
    pub fn close(self) -> StepResult {
        let buffered_file = self.0.into_inner().map_err(create_write_error)?;
        buffered_file.into_inner().map_err(io::IntoInnerError::into_error)?.close()
    }
}

pub struct EncoderFactory {
    arrow_factory: ArrowRowGroupWriterFactory,
    fields: Vec<FieldRef>,
    columns: Vec<ColumnSpec>,
}

impl EncoderFactory {
    /// Creates the encoders of one row group.
    pub fn create_encoders(&self) -> StepResult<Vec<ColumnEncoder>> {
        // The row group index matters only for encryption.
        let writers = self.arrow_factory.create_column_writers(0).map_err(create_write_error)?;
        let encoders = writers.into_iter().zip(&self.fields).zip(&self.columns).map(|((writer, field), column)| {
            ColumnEncoder(match column.column_type {
                ColumnType::Int96 => EncoderState::Int96(Int96Buffer {
                    values: Vec::new(),
                    definition_levels: column.is_nullable.then(Vec::new),
                }),
                _ => EncoderState::Arrow(Box::new(writer), field.clone()),
            })
        });
        Ok(encoders.collect())
    }
}

/// INT96 values, which are encoded when their row group is written.
struct Int96Buffer {
    values: Vec<Int96>,
    definition_levels: Option<Vec<i16>>,
}

pub struct ColumnEncoder(EncoderState);

enum EncoderState {
    Arrow(Box<ArrowColumnWriter>, FieldRef),
    Int96(Int96Buffer),
}

pub struct ColumnChunk(ChunkState);

enum ChunkState {
    Encoded(Box<ArrowColumnChunk>),
    Int96(Int96Buffer),
}

impl ColumnEncoder {
    /// `array` is a result of [`ColumnType::encode_column`].
    pub fn append_array(&mut self, array: &ArrayRef) -> StepResult {
        match &mut self.0 {
            EncoderState::Arrow(writer, field) => compute_leaves(field, array)
                .and_then(|leaves| leaves.iter().try_for_each(|leaf| writer.write(leaf)))
                .map_err(create_write_error)?,
            EncoderState::Int96(Int96Buffer { values, definition_levels }) => {
                let timestamps = array.as_primitive::<Decimal128Type>();
                if let Some(levels) = definition_levels {
                    levels.extend(timestamps.iter().map(|nanos| i16::from(nanos.is_some())));
                }
                values.extend(timestamps.iter().flatten().map(|nanos| {
                    let [low_nanos, high_nanos, julian_day] = encode_int96(nanos);
                    let mut value = Int96::new();
                    value.set_data(low_nanos, high_nanos, julian_day);
                    value
                }));
            }
        }
        Ok(())
    }

    pub fn get_memory_size(&self) -> usize {
        match &self.0 {
            EncoderState::Arrow(writer, _) => writer.memory_size(),
            EncoderState::Int96(buffer) => size_of_val(buffer.values.as_slice()),
        }
    }

    pub fn finish(self) -> StepResult<ColumnChunk> {
        Ok(ColumnChunk(match self.0 {
            EncoderState::Arrow(writer, _) => {
                ChunkState::Encoded(Box::new(writer.close().map_err(create_write_error)?))
            }
            EncoderState::Int96(buffer) => ChunkState::Int96(buffer),
        }))
    }
}

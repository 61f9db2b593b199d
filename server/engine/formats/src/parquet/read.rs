//! Reads the footer of a Parquet file, and the columns of its row groups.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ProjectionMask};
use parquet::basic::{Compression, Type as PhysicalType};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use samovar_core::batch::{Column, MAX_BATCH_BYTES};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::FileReader;
use samovar_shared::error::ErrorCode;
use samovar_shared::names::is_same_name;
use samovar_shared::value::{Field, FormatSettings};

use super::convert_error;
use super::decode::{decode_array, decode_int96, describe_type};
use super::source::Source;

/// A top-level column of a file.
#[derive(Clone, Debug)]
pub struct ParquetColumn {
    /// The name, and the type that holds every value.
    pub field: Field,
    /// Kettle's name for the Parquet type.
    pub type_name: &'static str,
    root_index: usize,
    leaf_index: usize,
    is_int96: bool,
}

pub struct ParquetFile {
    source: Source,
    metadata: ArrowReaderMetadata,
    /// Reads INT96 columns as seconds. Their nanoseconds wrap outside the years 1677 to 2262.
    seconds_metadata: ArrowReaderMetadata,
    columns: Vec<ParquetColumn>,
    unsupported_names: Vec<String>,
}

fn create_read_error(error: ParquetError) -> StepError {
    convert_error(error, ErrorCode::MalformedInput)
}

impl ParquetFile {
    /// `file` must be seekable.
    pub fn open(file: FileReader) -> StepResult<Self> {
        let source = Source::new(file)?;
        let options = ArrowReaderOptions::new()
            .with_skip_arrow_metadata(true)
            .with_arrow_string_type(Some(ArrowStringType::Utf8View))
            .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
        let metadata = ArrowReaderMetadata::load(&source, options)
            .map_err(create_read_error)
            .with_context(|| "not a complete Parquet file")?;
        let descriptor = metadata.parquet_schema();
        let mut arrow_fields = metadata.schema().fields().to_vec();
        let mut columns = Vec::new();
        let mut unsupported_names: Vec<String> = Vec::new();
        for leaf_index in 0..descriptor.num_columns() {
            let root_index = descriptor.get_column_root_idx(leaf_index);
            let Some(arrow_field) = arrow_fields.get_mut(root_index) else {
                fail!(Unsupported, "the schema has a group without columns");
            };
            let physical_type = descriptor.column(leaf_index).physical_type();
            let Some((field, type_name)) = describe_type(arrow_field, physical_type) else {
                unsupported_names.push(arrow_field.name().clone());
                continue;
            };
            let is_int96 = physical_type == PhysicalType::INT96;
            if is_int96 {
                let seconds_type = DataType::Timestamp(TimeUnit::Second, None);
                *arrow_field = Arc::new(arrow_field.as_ref().clone().with_data_type(seconds_type));
            }
            columns.push(ParquetColumn { field, type_name, root_index, leaf_index, is_int96 });
        }
        unsupported_names.dedup();
        let seconds_metadata = if columns.iter().any(|column| column.is_int96) {
            let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(arrow_fields)));
            ArrowReaderMetadata::try_new(metadata.metadata().clone(), options).map_err(create_read_error)?
        } else {
            metadata.clone()
        };
        Ok(Self { source, metadata, seconds_metadata, columns, unsupported_names })
    }

    /// The columns that can be read.
    pub fn columns(&self) -> &[ParquetColumn] {
        &self.columns
    }

    /// The names of the lists, maps, structs and intervals.
    pub fn unsupported_names(&self) -> &[String] {
        &self.unsupported_names
    }

    /// Prefers a column whose name has the same letter case.
    pub fn find_column(&self, name: &str) -> StepResult<ParquetColumn> {
        let exact_match = self.columns.iter().find(|column| column.field.name == name);
        let column = exact_match.or_else(|| self.columns.iter().find(|column| is_same_name(&column.field.name, name)));
        let root_name = name.split('.').next().unwrap_or(name);
        match column {
            Some(column) => Ok(column.clone()),
            None if self.unsupported_names.iter().any(|other| other == name || other == root_name) => {
                fail!(Unsupported, "the column {name:?} is nested or an interval; list only flat columns as fields")
            }
            None => {
                let names: Vec<_> = self.columns.iter().map(|column| column.field.name.as_str()).collect();
                fail!(MissingField, "there is no column {name:?}; the columns are {}", names.join(", "))
            }
        }
    }

    pub fn iter_row_group_sizes(&self) -> impl Iterator<Item = usize> {
        self.metadata.metadata().row_groups().iter().map(|row_group| row_group.num_rows().max(0) as usize)
    }

    /// Estimates the decoded size of one row of `columns`.
    pub fn estimate_row_bytes(&self, row_group_index: usize, columns: &[ParquetColumn]) -> usize {
        let row_group = self.metadata.metadata().row_group(row_group_index);
        let estimate_bytes = |column: &ParquetColumn| {
            16 + (row_group.column(column.leaf_index).uncompressed_size() / row_group.num_rows().max(1)).max(0) as usize
        };
        columns.iter().map(estimate_bytes).fold(1, usize::saturating_add)
    }

    /// The reader returns each of `columns` as the type of its `field`, which may be changed from Timestamp to Date.
    pub fn read_row_group(
        &self,
        row_group_index: usize,
        columns: &[ParquetColumn],
        max_rows: usize,
    ) -> StepResult<RowGroupReader> {
        let batch_rows = (MAX_BATCH_BYTES / self.estimate_row_bytes(row_group_index, columns)).clamp(1, max_rows);
        let row_group = self.metadata.metadata().row_group(row_group_index);
        let build_reader = |metadata: &ArrowReaderMetadata, selected: Vec<&ParquetColumn>| {
            let mut root_indexes: Vec<_> = selected.iter().map(|column| column.root_index).collect();
            root_indexes.sort_unstable();
            root_indexes.dedup();
            let get_range = |column: &&ParquetColumn| {
                get_chunk_range(row_group.column(column.leaf_index)).in_field(&column.field.name)
            };
            let source = self.source.with_buffers(selected.iter().map(get_range).collect::<StepResult<_>>()?);
            let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(source, metadata.clone())
                .with_row_groups(vec![row_group_index])
                .with_projection(ProjectionMask::roots(metadata.parquet_schema(), root_indexes.iter().copied()))
                .with_batch_size(batch_rows)
                .build()
                .map_err(create_read_error)?;
            StepResult::Ok(ProjectedReader { batches, root_indexes })
        };
        let int96_columns: Vec<_> = columns.iter().filter(|column| column.is_int96).collect();
        Ok(RowGroupReader {
            values: build_reader(&self.metadata, columns.iter().collect())?,
            int96_seconds: (!int96_columns.is_empty())
                .then(|| build_reader(&self.seconds_metadata, int96_columns))
                .transpose()?,
            columns: columns.to_vec(),
        })
    }
}

fn get_chunk_range(chunk: &ColumnChunkMetaData) -> StepResult<std::ops::Range<u64>> {
    if matches!(chunk.compression(), Compression::LZO | Compression::BROTLI(_)) {
        fail!(Unsupported, "LZO and Brotli compression are not supported; use Snappy, GZIP, ZSTD or LZ4");
    }
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    match (u64::try_from(start), u64::try_from(chunk.compressed_size())) {
        (Ok(start), Ok(length)) => Ok(start..start + length),
        _ => fail!(MalformedInput, "the column has a negative offset or size"),
    }
}

struct ProjectedReader {
    batches: ParquetRecordBatchReader,
    /// The index in the file of each column of a batch, ascending.
    root_indexes: Vec<usize>,
}

impl ProjectedReader {
    fn read_batch(&mut self) -> StepResult<Option<RecordBatch>> {
        self.batches.next().transpose().with_default_code(ErrorCode::MalformedInput)
    }

    fn find_index(&self, column: &ParquetColumn) -> usize {
        self.root_indexes.partition_point(|index| *index < column.root_index)
    }
}

pub struct RowGroupReader {
    values: ProjectedReader,
    int96_seconds: Option<ProjectedReader>,
    columns: Vec<ParquetColumn>,
}

impl RowGroupReader {
    /// Returns the next columns and their row count. Dates and local times are in the zone of `format_settings`.
    pub fn read_columns(&mut self, format_settings: &FormatSettings) -> StepResult<Option<(Vec<Column>, usize)>> {
        let Some(batch) = self.values.read_batch()? else { return Ok(None) };
        let seconds_batch = self.int96_seconds.as_mut().map(ProjectedReader::read_batch).transpose()?.flatten();
        let decode_column = |column: &ParquetColumn| {
            let array = batch.column(self.values.find_index(column));
            match self.int96_seconds.as_ref().zip(seconds_batch.as_ref()).filter(|_| column.is_int96) {
                Some((reader, seconds)) => {
                    Ok(decode_int96(array, seconds.column(reader.find_index(column)), column.field.kind).into())
                }
                None => decode_array(array, column.field.kind, format_settings)
                    .map(Column::from)
                    .in_field(&column.field.name),
            }
        };
        Ok(Some((self.columns.iter().map(decode_column).collect::<StepResult<_>>()?, batch.num_rows())))
    }
}

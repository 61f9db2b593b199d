//! Packs each row into two byte strings, its key and its other cells, so that sorting moves three columns however wide
//! the source is.

use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::BinaryViewArray;
use arrow_array::builder::BinaryViewBuilder;
use foldhash::quality::FixedState;
use samovar_compute::relational::{KeyEncoder, Keys};
use samovar_core::batch::{Batch, Values};
use samovar_formats::text::Cells;
use samovar_formats::text::delimited::Records;
use samovar_shared::value::{Field, Fields, ValueType};

use super::messages::Block;
use super::notation::Notation;
use super::sources::SourceReader;

/// Separates packed cells. UTF-8 has no such byte.
const CELL_SEPARATOR: u8 = 0xff;
const KEY_COLUMN: usize = 0;
/// The hash of the cells. It orders the rows of one key, so that equal rows of the two sources meet in the merge.
const HASH_COLUMN: usize = 1;
const CELLS_COLUMN: usize = 2;

pub fn create_sort_encoder() -> KeyEncoder {
    KeyEncoder::new_exact([KEY_COLUMN, HASH_COLUMN], true)
}

pub fn split_cells(packed: &[u8]) -> impl Iterator<Item = &[u8]> {
    packed.split(|byte| *byte == CELL_SEPARATOR)
}

pub struct RowPacker {
    source_label: String,
    source_fields: Arc<Fields>,
    /// The index in the source and the notation of each key column, and then of each compared column.
    columns: Vec<(usize, Notation)>,
    key_count: usize,
    packed_fields: Arc<Fields>,
}

impl RowPacker {
    pub fn new(source: &SourceReader, columns: Vec<(usize, Notation)>, key_count: usize) -> Self {
        let packed_fields = [("key", ValueType::Binary), ("hash", ValueType::Integer), ("cells", ValueType::Binary)];
        Self {
            source_label: source.label.clone(),
            source_fields: source.schema.fields.clone(),
            columns,
            key_count,
            packed_fields: Arc::new(packed_fields.into_iter().map(|(name, kind)| Field::new(name, kind)).collect()),
        }
    }

    pub fn pack_block(&self, block: &Block) -> Result<Batch> {
        match block {
            Block::Text(records) => {
                self.validate_records(records)?;
                let cells: Vec<Cells> = self.columns.iter().map(|(index, _)| records.get_cells(*index)).collect();
                self.pack_rows(records.len(), |position, row, output| {
                    self.columns[position].1.write_text(cells[position].get(row), output);
                })
            }
            Block::Values(batch) => {
                let mut buffer = Vec::new();
                self.pack_rows(batch.len(), |position, row, output| {
                    let (index, notation) = &self.columns[position];
                    notation.write_value(&batch.column(*index).get(row), &mut buffer, output);
                })
            }
        }
    }

    /// Rejects text that the comparison would otherwise skip or misread.
    fn validate_records(&self, records: &Records) -> Result<()> {
        let locate = |row| format!("{}, line {}", self.source_label, records.create_line_locator()(row));
        let columns =
            self.columns.iter().map(|(index, _)| (&*self.source_fields[*index].name, records.get_cells(*index)));
        if let Some((row, cause)) = records.find_malformed(columns) {
            bail!("{}: {cause}; pass --encoding", locate(row));
        }
        let column_count = self.source_fields.len();
        if let Some(row) = (0..records.len()).find(|row| records.get_field_count(*row) > column_count) {
            bail!("{}: the row has {} fields, expected {column_count}", locate(row), records.get_field_count(row));
        }
        Ok(())
    }

    /// `write_cell` receives the position in `self.columns`, the row index and the output.
    #[inline]
    fn pack_rows(&self, row_count: usize, mut write_cell: impl FnMut(usize, usize, &mut Vec<u8>)) -> Result<Batch> {
        let mut keys = BinaryViewBuilder::with_capacity(row_count);
        let mut cells = BinaryViewBuilder::with_capacity(row_count);
        let mut hashes = Vec::with_capacity(row_count);
        let mut packed = Vec::new();
        let mut pack_cells = |positions: std::ops::Range<usize>, row, packed: &mut Vec<u8>| {
            packed.clear();
            for position in positions {
                write_cell(position, row, packed);
                packed.push(CELL_SEPARATOR);
            }
            packed.pop();
        };
        for row in 0..row_count {
            pack_cells(0..self.key_count, row, &mut packed);
            keys.try_append_value(&packed)?;
            pack_cells(self.key_count..self.columns.len(), row, &mut packed);
            cells.try_append_value(&packed)?;
            hashes.push(FixedState::default().hash_one(&packed) as i64);
        }
        let columns = [Values::Binary(keys.finish()), Values::Integer(hashes.into()), Values::Binary(cells.finish())];
        Ok(Batch::new(self.packed_fields.clone(), columns.into_iter().map(Into::into).collect(), row_count))
    }
}

/// A sorted batch of packed rows.
pub struct PackedRows {
    /// Ordered as the rows are: by key, and then by hash.
    pub sort_keys: Keys,
    pub keys: BinaryViewArray,
    pub cells: BinaryViewArray,
}

impl PackedRows {
    pub fn from_batch(batch: &Batch) -> Result<Self> {
        let (Values::Binary(keys), Values::Binary(cells)) =
            (batch.column(KEY_COLUMN).values(), batch.column(CELLS_COLUMN).values())
        else {
            unreachable!("`RowPacker` built the batch");
        };
        Ok(Self { sort_keys: create_sort_encoder().encode(batch)?, keys: keys.clone(), cells: cells.clone() })
    }
}

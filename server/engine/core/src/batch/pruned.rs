//! Placeholders for the columns that no later step reads.
//!
//! A pruned column keeps its field, so names, positions and errors about missing fields do not change. It is all null,
//! takes no memory of its own, and is sliced, sorted, joined and spilled in constant time.

use parking_lot::Mutex;
use samovar_shared::value::ValueType;

use super::{Batch, Column, Values};

/// For each type, the nulls that all pruned columns share.
static SHARED_NULLS: Mutex<Vec<(ValueType, Column)>> = Mutex::new(Vec::new());

pub(super) fn get_shared_nulls(kind: ValueType, row_count: usize) -> Values {
    let mut shared_nulls = SHARED_NULLS.lock();
    shared_nulls.retain(|(shared_kind, nulls)| *shared_kind != kind || nulls.len() >= row_count);
    let index = shared_nulls.iter().position(|(shared_kind, _)| *shared_kind == kind).unwrap_or_else(|| {
        shared_nulls.push((kind, Column::new_null(kind, row_count.next_power_of_two())));
        shared_nulls.len() - 1
    });
    Values::from_array(kind, &shared_nulls[index].1.values().as_array().slice(0, row_count))
}

impl Batch {
    /// Prunes the columns at `column_indexes`, except one that may hold a lazy conversion error for a later step.
    pub fn prune_columns(mut self, column_indexes: &[usize]) -> Self {
        for &index in column_indexes {
            let column = &mut self.columns[index];
            if !column.is_pruned() && (column.source().is_none() || column.validity().is_none()) {
                *column = Column::new_pruned(self.fields[index].kind, self.row_count);
            }
        }
        self
    }
}

//! Merges two sorted sources, and reports the rows that have no equal on the other side.
//!
//! Null equals null, in a key too. Of the rows that share a key, equal ones cancel out, and each remaining row is
//! paired with the most similar one of the other side.

use std::cmp::Ordering;

use anyhow::Result;
use samovar_compute::relational::RunMerger;
use samovar_shared::value::Decimal;
use serde::{Serialize, Serializer};

use super::CompareOptions;
use super::columns::ColumnPlan;
use super::notation::NULL_CELL;
use super::packing::{PackedRows, split_cells};

/// Limits on the unmatched rows of one key that are paired at a time, which takes quadratic time.
const MAX_PENDING_ROWS: usize = 256;
const MAX_PENDING_BYTES: usize = 16 << 20;
/// A longer text is not compared with a tolerance.
const MAX_NUMBER_BYTES: usize = 1000;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Difference {
    Changed { key: NamedCells, cells: Vec<CellDifference> },
    OnlyLeft { key: NamedCells, row: NamedCells },
    OnlyRight { key: NamedCells, row: NamedCells },
}

/// Values by column name, in column order. `None` is null.
pub struct NamedCells(pub Vec<(String, Option<String>)>);

impl Serialize for NamedCells {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

#[derive(Serialize)]
pub struct CellDifference {
    pub column: String,
    pub left: Option<String>,
    pub right: Option<String>,
}

#[derive(Default, Serialize)]
pub struct SideSummary {
    pub rows: u64,
    /// The rows that the other side lacks.
    pub unmatched_rows: u64,
    /// The rows whose key an earlier row has.
    pub duplicate_key_rows: u64,
    pub null_key_rows: u64,
    /// The columns that the other side lacks.
    pub unmatched_columns: Vec<String>,
}

#[derive(Serialize)]
pub struct ColumnSummary {
    pub column: String,
    pub changed_rows: u64,
}

#[derive(Default, Serialize)]
pub struct Summary {
    pub equal_rows: u64,
    pub changed_rows: u64,
    pub left: SideSummary,
    pub right: SideSummary,
    /// The columns that have a changed cell.
    pub changed_columns: Vec<ColumnSummary>,
}

impl Summary {
    pub fn count_differing_rows(&self) -> u64 {
        self.changed_rows + self.left.unmatched_rows + self.right.unmatched_rows
    }

    pub fn is_same(&self) -> bool {
        let has_same_columns = self.left.unmatched_columns.is_empty() && self.right.unmatched_columns.is_empty();
        has_same_columns && self.count_differing_rows() == 0
    }
}

struct Cursor {
    merger: RunMerger,
    /// `None` after the last row.
    rows: Option<PackedRows>,
    row_index: usize,
}

struct PackedRow<'a> {
    sort_key: &'a [u8],
    key: &'a [u8],
    cells: &'a [u8],
}

impl Cursor {
    async fn open(merger: RunMerger) -> Result<Self> {
        let mut cursor = Self { merger, rows: None, row_index: 0 };
        cursor.load_batch().await?;
        Ok(cursor)
    }

    async fn load_batch(&mut self) -> Result<()> {
        self.rows = self.merger.next().await?.as_ref().map(PackedRows::from_batch).transpose()?;
        self.row_index = 0;
        Ok(())
    }

    #[inline]
    fn get_row(&self) -> Option<PackedRow<'_>> {
        self.rows.as_ref().map(|rows| PackedRow {
            sort_key: rows.sort_keys.get(self.row_index),
            key: rows.keys.value(self.row_index),
            cells: rows.cells.value(self.row_index),
        })
    }

    /// Moves to the next row. Returns whether the next batch must be loaded.
    #[inline]
    fn advance(&mut self) -> bool {
        self.row_index += 1;
        self.rows.as_ref().is_some_and(|rows| self.row_index == rows.sort_keys.row_count())
    }
}

pub async fn match_rows(
    left: RunMerger,
    right: RunMerger,
    plan: &ColumnPlan,
    options: &CompareOptions,
    report: &mut dyn FnMut(Difference) -> Result<()>,
) -> Result<Summary> {
    let mut matcher = Matcher::new(plan, options, report);
    let mut left = Cursor::open(left).await?;
    let mut right = Cursor::open(right).await?;
    loop {
        let (left_row, right_row) = match (left.get_row(), right.get_row()) {
            (Some(left_row), Some(right_row)) => match left_row.sort_key.cmp(right_row.sort_key) {
                Ordering::Less => (Some(left_row), None),
                Ordering::Equal => (Some(left_row), Some(right_row)),
                Ordering::Greater => (None, Some(right_row)),
            },
            rows => rows,
        };
        let Some(key) = left_row.as_ref().or(right_row.as_ref()).map(|row| row.key) else { return matcher.finish() };
        let left_cells = left_row.map(|row| row.cells);
        let right_cells = right_row.map(|row| row.cells);
        matcher.add_rows(key, left_cells, right_cells)?;
        let has_left_row = left_cells.is_some();
        let has_right_row = right_cells.is_some();
        if has_left_row && left.advance() {
            left.load_batch().await?;
        }
        if has_right_row && right.advance() {
            right.load_batch().await?;
        }
    }
}

/// The rows of one side that have the current key.
#[derive(Default)]
struct KeyGroup {
    row_count: u64,
    /// The cells of those that have no identical row on the other side.
    pending_rows: Vec<Vec<u8>>,
}

struct Matcher<'a> {
    plan: &'a ColumnPlan,
    options: &'a CompareOptions,
    report: &'a mut dyn FnMut(Difference) -> Result<()>,
    key: Vec<u8>,
    left: KeyGroup,
    right: KeyGroup,
    pending_bytes: usize,
    summary: Summary,
}

impl<'a> Matcher<'a> {
    fn new(
        plan: &'a ColumnPlan,
        options: &'a CompareOptions,
        report: &'a mut dyn FnMut(Difference) -> Result<()>,
    ) -> Self {
        let columns =
            plan.compared_columns.iter().map(|(name, _)| ColumnSummary { column: name.clone(), changed_rows: 0 });
        let mut summary = Summary { changed_columns: columns.collect(), ..Summary::default() };
        summary.left.unmatched_columns = plan.left_only_columns.clone();
        summary.right.unmatched_columns = plan.right_only_columns.clone();
        let left = KeyGroup::default();
        let right = KeyGroup::default();
        Self { plan, options, report, key: Vec::new(), left, right, pending_bytes: 0, summary }
    }

    #[inline]
    fn add_rows(&mut self, key: &[u8], left_cells: Option<&[u8]>, right_cells: Option<&[u8]>) -> Result<()> {
        if key != self.key {
            self.finish_key()?;
            key.clone_into(&mut self.key);
        }
        self.left.row_count += u64::from(left_cells.is_some());
        self.right.row_count += u64::from(right_cells.is_some());
        if left_cells == right_cells {
            self.summary.equal_rows += 1;
            return Ok(());
        }
        self.left.pending_rows.extend(left_cells.map(<[u8]>::to_vec));
        self.right.pending_rows.extend(right_cells.map(<[u8]>::to_vec));
        self.pending_bytes += left_cells.or(right_cells).map_or(0, <[u8]>::len);
        let pending_row_count = self.left.pending_rows.len() + self.right.pending_rows.len();
        if pending_row_count >= MAX_PENDING_ROWS || self.pending_bytes >= MAX_PENDING_BYTES {
            self.pair_pending_rows()?;
        }
        Ok(())
    }

    #[inline]
    fn finish_key(&mut self) -> Result<()> {
        if !(self.left.pending_rows.is_empty() && self.right.pending_rows.is_empty()) {
            self.pair_pending_rows()?;
        }
        let has_null = self.key.contains(&NULL_CELL[0]);
        for (group, side) in [(&mut self.left, &mut self.summary.left), (&mut self.right, &mut self.summary.right)] {
            let row_count = std::mem::take(&mut group.row_count);
            side.rows += row_count;
            side.duplicate_key_rows += row_count.saturating_sub(1);
            side.null_key_rows += if has_null { row_count } else { 0 };
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Summary> {
        self.finish_key()?;
        self.summary.changed_columns.retain(|column| column.changed_rows > 0);
        Ok(self.summary)
    }

    fn pair_pending_rows(&mut self) -> Result<()> {
        self.pending_bytes = 0;
        let mut left_rows: Vec<_> = self.left.pending_rows.drain(..).map(Some).collect();
        let mut right_rows: Vec<_> = self.right.pending_rows.drain(..).map(Some).collect();
        let mut candidates = Vec::new();
        for (left_index, left_row) in left_rows.iter().flatten().enumerate() {
            for (right_index, right_row) in right_rows.iter().flatten().enumerate() {
                candidates.push((self.find_changed_columns(left_row, right_row), left_index, right_index));
            }
        }
        candidates.sort_by_key(|(changed_columns, ..)| changed_columns.len());
        for (changed_columns, left_index, right_index) in candidates {
            if let (Some(left_row), Some(right_row)) = (&left_rows[left_index], &right_rows[right_index]) {
                self.add_pair(&changed_columns, left_row, right_row)?;
                left_rows[left_index] = None;
                right_rows[right_index] = None;
            }
        }
        for cells in left_rows.into_iter().flatten() {
            self.summary.left.unmatched_rows += 1;
            self.report_row(|key, plan| Difference::OnlyLeft { key, row: name_compared_cells(plan, &cells) })?;
        }
        for cells in right_rows.into_iter().flatten() {
            self.summary.right.unmatched_rows += 1;
            self.report_row(|key, plan| Difference::OnlyRight { key, row: name_compared_cells(plan, &cells) })?;
        }
        Ok(())
    }

    fn find_changed_columns(&self, left_row: &[u8], right_row: &[u8]) -> Vec<usize> {
        let cells = split_cells(left_row).zip(split_cells(right_row)).zip(&self.plan.compared_columns).enumerate();
        let changed_cells = cells.filter(|(_, ((left, right), (_, has_tolerance)))| {
            left != right && !(*has_tolerance && self.is_within_tolerance(left, right))
        });
        changed_cells.map(|(index, _)| index).collect()
    }

    fn is_within_tolerance(&self, left: &[u8], right: &[u8]) -> bool {
        let parse_number = |cell: &[u8]| -> Option<Decimal> {
            let is_plain = cell.len() <= MAX_NUMBER_BYTES && !cell.iter().any(u8::is_ascii_alphabetic);
            str::from_utf8(cell).ok().filter(|_| is_plain)?.parse().ok()
        };
        self.options.tolerance.as_ref().is_some_and(|tolerance| {
            parse_number(left)
                .zip(parse_number(right))
                .is_some_and(|(left, right)| (&left - &right).abs() <= *tolerance)
        })
    }

    fn add_pair(&mut self, changed_columns: &[usize], left_row: &[u8], right_row: &[u8]) -> Result<()> {
        if changed_columns.is_empty() {
            self.summary.equal_rows += 1;
            return Ok(());
        }
        self.summary.changed_rows += 1;
        changed_columns.iter().for_each(|index| self.summary.changed_columns[*index].changed_rows += 1);
        self.report_row(|key, plan| {
            let left_cells: Vec<_> = split_cells(left_row).collect();
            let right_cells: Vec<_> = split_cells(right_row).collect();
            let cells = changed_columns.iter().map(|&index| CellDifference {
                column: plan.compared_columns[index].0.clone(),
                left: decode_cell(left_cells[index]),
                right: decode_cell(right_cells[index]),
            });
            Difference::Changed { key, cells: cells.collect() }
        })
    }

    /// Reports the row that was counted last, unless it is past the limit.
    fn report_row(&mut self, build_difference: impl FnOnce(NamedCells, &ColumnPlan) -> Difference) -> Result<()> {
        if self.summary.count_differing_rows() > self.options.max_differences {
            return Ok(());
        }
        (self.report)(build_difference(name_cells(self.plan.key_names.iter(), &self.key), self.plan))
    }
}

fn decode_cell(cell: &[u8]) -> Option<String> {
    (cell != NULL_CELL).then(|| String::from_utf8_lossy(cell).into_owned())
}

fn name_cells<'a>(names: impl Iterator<Item = &'a String>, packed: &[u8]) -> NamedCells {
    NamedCells(names.cloned().zip(split_cells(packed).map(decode_cell)).collect())
}

fn name_compared_cells(plan: &ColumnPlan, packed: &[u8]) -> NamedCells {
    name_cells(plan.compared_columns.iter().map(|(name, _)| name), packed)
}

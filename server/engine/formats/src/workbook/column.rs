//! Converts a field's values to cells.

use samovar_core::batch::Batch;
use samovar_core::error::{StepResult, fail};
use samovar_shared::value::{MILLIS_PER_DAY, Value, count_utf16_units, double_to_string};

use super::{Cell, MAX_CELL_UNITS, Sheet};
use crate::text::TextColumn;

/// Excel's serial day number of 1 January 1970.
const UNIX_EPOCH_DAY: f64 = 25_569.0;
/// Excel's serial day number of 1 March 1900. Excel counts a nonexistent 29 February 1900 before it.
const MARCH_1900_DAY: f64 = 61.0;
const MAX_COLUMN_WIDTH: usize = 255;
/// A double represents every integer up to this value exactly.
const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;

/// Converts the Excel serial number `day` to milliseconds since 1970 in local time.
pub fn serial_day_to_local_millis(day: f64) -> i64 {
    let day = if day < MARCH_1900_DAY { day + 1.0 } else { day };
    ((day - UNIX_EPOCH_DAY) * MILLIS_PER_DAY as f64).round() as i64
}

/// Returns `None` before 1900, where Excel has no dates.
fn local_millis_to_serial_day(local_millis: i64) -> Option<f64> {
    let day = local_millis as f64 / MILLIS_PER_DAY as f64 + UNIX_EPOCH_DAY;
    Some(if day < MARCH_1900_DAY { day - 1.0 } else { day }).filter(|day| *day >= 0.0)
}

pub struct CellColumn {
    pub source: TextColumn,
    /// The display width of the longest text so far, if the column is auto-sized.
    width: Option<usize>,
}

impl CellColumn {
    /// With a `title`, the column is auto-sized to fit the title and all values.
    pub fn new(source: TextColumn, title: Option<&str>) -> Self {
        let mut column = Self { source, width: title.map(|_| 0) };
        column.update_width(title.unwrap_or_default());
        column
    }

    pub fn set_width(&self, sheet: &mut dyn Sheet, column: u32) -> StepResult {
        self.width.map_or(Ok(()), |width| sheet.set_width(column, (width + 1).min(MAX_COLUMN_WIDTH)))
    }

    /// A value that would lose precision in a numeric cell is written as text, as are all types that Excel lacks.
    pub fn build_cell(&mut self, rows: &Batch, row: usize) -> StepResult<Cell> {
        let value = self.source.get_value(rows, row);
        if self.width.is_some() {
            let text = self.source.get_text(rows, row).unwrap_or_default();
            self.update_width(&text);
        }
        let format = self.source.format();
        let text = match value {
            Value::Null => return Ok(Cell::Blank),
            Value::Boolean(flag) => return Ok(Cell::Boolean(flag)),
            Value::Number(number) if number.is_finite() => return Ok(Cell::Number(number)),
            Value::Number(number) => double_to_string(number),
            Value::Integer(number) if number.unsigned_abs() <= MAX_EXACT_INTEGER as u64 => {
                return Ok(Cell::Number(number as f64));
            }
            Value::Integer(number) => number.to_string(),
            Value::BigNumber(number) if number.to_f64().abs() < MAX_EXACT_INTEGER => {
                return Ok(Cell::Number(number.to_f64()));
            }
            Value::BigNumber(number) => number.to_plain_string(),
            Value::Date(instant)
                if let Some(day) =
                    local_millis_to_serial_day(format.format_settings().zone().to_wall_millis(instant)) =>
            {
                return Ok(Cell::Number(day));
            }
            other => format.format(&other).unwrap_or_default(),
        };
        if text.len() > MAX_CELL_UNITS && count_utf16_units(&text) > MAX_CELL_UNITS {
            fail!(
                ResourceLimit,
                "field {:?} exceeds the limit of {MAX_CELL_UNITS} characters per cell",
                format.field().name
            );
        }
        Ok(Cell::Text(text))
    }

    /// Widens the column to fit `text`. Chinese, Japanese and Korean characters have a width of 2.
    fn update_width(&mut self, text: &str) {
        let get_display_width = |line: &str| line.chars().map(|c| if c < '\u{2e80}' { 1 } else { 2 }).sum::<usize>();
        self.width = self.width.map(|width| text.lines().map(get_display_width).fold(width, usize::max));
    }
}

//! Converts a column of text to its field's type.

use std::borrow::Cow;
use std::iter::repeat;

use arrow_array::{BooleanArray, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use samovar_core::batch::{Column, ColumnBuilder, DecimalArray, UnconvertedValue, Values};
use samovar_shared::value::{Field, FormatSettings, PackedNumber, TextFormat, Trim, Value, ValueError, ValueType};

use super::{Cells, Warning};

/// A cell whose text does not parse as its field's type.
#[derive(Clone, Debug)]
pub struct InvalidCell {
    pub row: usize,
    pub cause: ValueError,
}

pub struct ParsedColumn {
    pub column: Column,
    /// Always empty for a lazy field, whose invalid cells fail the step that uses them instead.
    pub invalid_cells: Vec<InvalidCell>,
    pub warnings: Vec<Warning>,
}

pub struct ColumnParser {
    format: TextFormat,
    /// "Null if" and "default", for the readers that have them.
    markers: Option<(String, String)>,
    is_pruned: bool,
}

impl ColumnParser {
    pub fn new(field: &Field, format_settings: &FormatSettings) -> Self {
        Self { format: TextFormat::new(field, format_settings), markers: None, is_pruned: false }
    }

    /// If `is_unread`, skips a String column. Other types are still parsed, because an invalid cell is an error.
    pub fn with_pruning(self, is_unread: bool) -> Self {
        Self { is_pruned: is_unread && self.field().kind == ValueType::String, ..self }
    }

    /// Parses as [`TextFormat::parse_cell`] does, which also treats a cell of spaces as empty.
    pub fn with_markers(self, null_if: &str, default: &str) -> Self {
        Self { markers: Some((null_if.to_owned(), default.to_owned())), ..self }
    }

    pub fn field(&self) -> &Field {
        self.format.field()
    }

    /// An invalid cell becomes null. `locate` returns the file and line of a row index.
    pub fn parse(&self, cells: &Cells, mut locate: impl FnMut(usize) -> String) -> ParsedColumn {
        let field = self.field();
        let mut invalid_cells = Vec::new();
        if self.is_pruned {
            let column = Column::new_pruned(field.kind, cells.len());
            return ParsedColumn { column, invalid_cells, warnings: Vec::new() };
        }
        let mut dropped_fraction = None;
        let values = match &self.markers {
            None => self.convert(cells, &mut invalid_cells, &mut dropped_fraction),
            Some((null_if, default)) => {
                let should_keep_empty = self.format.format_settings().empty_differs_from_null;
                let is_text = |text: &&str| if text.is_empty() { should_keep_empty } else { text != null_if };
                let cells = cells.map(|cell| {
                    self.format.normalize_cell_text(cell.filter(is_text), null_if, default).map(Cow::Borrowed)
                });
                self.convert(&cells, &mut invalid_cells, &mut dropped_fraction)
            }
        };
        let mut warnings = Vec::from_iter(dropped_fraction.map(|(row, warning)| warning.with_location(locate(row))));
        if !field.lazy || (field.kind == ValueType::String && field.trim == Trim::None) {
            return ParsedColumn { column: values.into(), invalid_cells, warnings };
        }
        if invalid_cells.is_empty() {
            return ParsedColumn { column: Column::new_lazy(values, cells.to_array(true)), invalid_cells, warnings };
        }
        let mut sources: Vec<_> =
            cells.iter().map(|cell| cell.filter(|text| !text.is_empty()).map(Cow::from)).collect();
        for (index, InvalidCell { row, cause }) in invalid_cells.into_iter().enumerate() {
            let error = format!("{}, field {:?}: {cause}", locate(row), field.name);
            if index == 0 {
                let message =
                    format!("{error}. With \"Lazy conversion\" on, this fails only a step that uses the value");
                warnings.push(Warning::new("lazy", &field.name, message));
            }
            let value = UnconvertedValue { error: &error, text: cells.get(row).unwrap_or_default() };
            sources[row] = Some(value.to_source_text().into());
        }
        ParsedColumn {
            column: Column::new_lazy(values, sources.into_iter().collect()),
            invalid_cells: Vec::new(),
            warnings,
        }
    }

    /// `dropped_fraction` receives the first row whose fraction an Integer field drops.
    fn convert(
        &self,
        cells: &Cells,
        invalid_cells: &mut Vec<InvalidCell>,
        dropped_fraction: &mut Option<(usize, Warning)>,
    ) -> Values {
        let format = &self.format;
        match self.field().kind {
            ValueType::None | ValueType::String => {
                let trim = self.field().trim;
                let empty_is_null = self.markers.is_none() && !format.format_settings().empty_differs_from_null;
                if trim == Trim::None {
                    return Values::String(cells.to_array(empty_is_null));
                }
                let is_text = |text: &&str| !(empty_is_null && text.is_empty());
                Values::String(
                    cells.map(|cell| cell.filter(is_text).map(|text| trim.apply(text).into())).to_array(false),
                )
            }
            ValueType::Integer => {
                let fast_values =
                    self.parse_short_numbers(cells).into_iter().map(|bits| PackedNumber(bits).to_integer());
                let mut first_fraction = None;
                let integers = parse_primitives(cells, invalid_cells, fast_values, |text| {
                    if first_fraction.is_none() {
                        let warning = Warning::from_dropped_fraction(format, text);
                        first_fraction = warning.map(|warning| (text.to_owned(), warning));
                    }
                    format.parse_integer(text)
                });
                *dropped_fraction = first_fraction
                    .and_then(|(text, warning)| Some((cells.iter().position(|cell| cell == Some(&text))?, warning)));
                Values::Integer(build_array(integers))
            }
            ValueType::Number => {
                let fast_values =
                    self.parse_short_numbers(cells).into_iter().map(|bits| PackedNumber(bits).to_double());
                Values::Number(build_array(parse_primitives(cells, invalid_cells, fast_values, |text| {
                    format.parse_number(text)
                })))
            }
            ValueType::Date => {
                let dates = format.get_fast_date_parser();
                let fast_values = cells.iter().map(|cell| dates?.parse(cell?));
                Values::Date(build_array(parse_primitives(cells, invalid_cells, fast_values, |text| {
                    format.parse_date(text)
                })))
            }
            ValueType::Timestamp => {
                Values::Timestamp(build_array(parse_primitives(cells, invalid_cells, repeat(None), |text| {
                    format.parse_timestamp(text)
                })))
            }
            ValueType::Boolean => {
                let (flags, nulls) =
                    parse_primitives(cells, invalid_cells, repeat(None), |text| format.parse_boolean(text));
                Values::Boolean(BooleanArray::new(BooleanBuffer::from(flags), nulls))
            }
            ValueType::BigNumber => self
                .parse_small_decimals(cells, invalid_cells)
                .unwrap_or_else(|| self.parse_each_value(cells, invalid_cells)),
            ValueType::Binary | ValueType::InternetAddress => self.parse_each_value(cells, invalid_cells),
        }
    }

    /// Each cell as a [`PackedNumber`].
    #[inline(never)]
    fn parse_short_numbers(&self, cells: &Cells) -> Vec<u64> {
        match self.format.get_fast_number_parser() {
            Some(parser) => cells.map_words(move |word, length| parser.parse_word(word, length).0),
            None => vec![u64::MAX; cells.len()],
        }
    }

    /// Returns `None` if a value does not fit in 64 bits.
    fn parse_small_decimals(&self, cells: &Cells, invalid_cells: &mut Vec<InvalidCell>) -> Option<Values> {
        let fast_values = self.parse_short_numbers(cells).into_iter().map(|bits| PackedNumber(bits).to_decimal());
        let mut are_all_small = true;
        let (values, nulls) = parse_primitives(cells, invalid_cells, fast_values, |text| {
            let small = self.format.parse_big_number(text)?.map(|number| number.as_small());
            are_all_small &= small != Some(None);
            Ok(small.flatten())
        });
        are_all_small.then(|| Values::BigNumber(DecimalArray::from_small(values.into_iter(), nulls)))
    }

    fn parse_each_value(&self, cells: &Cells, invalid_cells: &mut Vec<InvalidCell>) -> Values {
        invalid_cells.clear();
        let mut column = ColumnBuilder::new(self.field().kind, cells.len());
        for (row, cell) in cells.iter().enumerate() {
            let value = cell.filter(|text| !text.is_empty()).map_or(Ok(Value::Null), |text| self.format.parse(text));
            let result = value.and_then(|value| column.push(&value).map_err(ValueError::new));
            if let Err(cause) = result {
                column.push_null();
                invalid_cells.push(InvalidCell { row, cause });
            }
        }
        column.finish().values().clone()
    }
}

/// `fast_values` yields the values that a fast path parsed, and `parse` handles the other cells.
#[inline(never)]
fn parse_primitives<T: Default + Copy>(
    cells: &Cells,
    invalid_cells: &mut Vec<InvalidCell>,
    fast_values: impl Iterator<Item = Option<T>>,
    mut parse: impl FnMut(&str) -> Result<Option<T>, ValueError>,
) -> (Vec<T>, Option<NullBuffer>) {
    let mut validity = vec![u64::MAX; cells.len().div_ceil(64)];
    let parse_slow: &mut dyn FnMut(usize) -> T = &mut |row| {
        match parse(cells.get(row).unwrap_or_default()) {
            Ok(Some(value)) => return value,
            Ok(None) => {}
            Err(cause) => invalid_cells.push(InvalidCell { row, cause }),
        }
        validity[row / 64] &= (!(1u64 << (row % 64))).to_le();
        T::default()
    };
    let mut values = vec![T::default(); cells.len()];
    for (row, (value, fast_value)) in values.iter_mut().zip(fast_values).enumerate() {
        *value = fast_value.unwrap_or_else(|| parse_slow(row));
    }
    let nulls = NullBuffer::new(BooleanBuffer::new(validity.into(), 0, cells.len()));
    (values, Some(nulls).filter(|nulls| nulls.null_count() > 0))
}

fn build_array<T: arrow_array::ArrowPrimitiveType>(
    (values, nulls): (Vec<T::Native>, Option<NullBuffer>),
) -> PrimitiveArray<T> {
    PrimitiveArray::new(values.into(), nulls)
}

//! Column loops that the field steps share. A failed row is reported to `OnError` and set to null.

use arrow_array::builder::StringViewBuilder;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrowPrimitiveType, PrimitiveArray, StringViewArray};
use samovar_core::batch::ColumnBuilder;
use samovar_shared::steps::transform::text_fields::StringFieldMapping;

use crate::prelude::*;

pub type OnError<'a> = &'a mut dyn FnMut(usize, ValueError);

/// Returns a handler that rejects rows with Kettle's error `code`. The description names `field`, but the list of error
/// fields is empty, as in Kettle.
pub fn create_reject_handler<'a>(
    rejects: &'a mut Rejects,
    code: &'static str,
    field: &'a str,
) -> impl FnMut(usize, ValueError) + 'a {
    move |row, cause| rejects.add(row, RowError::new(code, cause.in_field(field)))
}

#[inline]
pub fn compute_column<'a>(
    kind: ValueType,
    row_count: usize,
    on_error: OnError,
    mut compute_value: impl FnMut(usize) -> Result<Value<'a>, ValueError>,
) -> StepResult<Column> {
    let mut column = ColumnBuilder::new(kind, row_count);
    for row in 0..row_count {
        match compute_value(row) {
            Ok(value) => column.push(&value)?,
            Err(cause) => {
                on_error(row, cause);
                column.push_null();
            }
        }
    }
    Ok(column.finish())
}

/// Converts `column` to the converter's target type. A column that already has that type keeps its values.
pub fn convert_column(column: &Column, converter: &Converter, on_error: OnError) -> StepResult<Column> {
    let source = converter.source();
    let kind = converter.target().kind;
    let is_text = source.field().kind == ValueType::String;
    let values = match (column.values(), kind) {
        _ if source.field().kind == kind => return Ok(column.without_source()),
        (Values::Integer(numbers), ValueType::Number) => Values::Number(numbers.unary(|number| number as f64)),
        (Values::String(texts), ValueType::Integer) if is_text => {
            Values::Integer(parse_column::<Int64Type>(texts, on_error, |text| source.parse_integer(text)))
        }
        (Values::String(texts), ValueType::Number) if is_text => {
            Values::Number(parse_column::<Float64Type>(texts, on_error, |text| source.parse_number(text)))
        }
        (Values::String(texts), ValueType::Date) if is_text => {
            Values::Date(parse_column::<Int64Type>(texts, on_error, |text| source.parse_date(text)))
        }
        (Values::String(_) | Values::Binary(_), _) => return convert_by_row(column, converter, on_error),
        (_, ValueType::String) if !source.field().padded && source.validate().is_ok() => format_column(column, source)?,
        _ => return convert_by_row(column, converter, on_error),
    };
    Ok(values.into())
}

fn convert_by_row(column: &Column, converter: &Converter, on_error: OnError) -> StepResult<Column> {
    compute_column(converter.target().kind, column.len(), on_error, |row| converter.convert(column.get(row)))
}

#[inline]
fn parse_column<T: ArrowPrimitiveType>(
    texts: &StringViewArray,
    on_error: OnError,
    parse: impl Fn(&str) -> Result<Option<T::Native>, ValueError>,
) -> PrimitiveArray<T> {
    let parsed = texts.iter().enumerate().map(|(row, text)| parse(text?).map_err(|cause| on_error(row, cause)).ok()?);
    parsed.collect()
}

fn format_column(column: &Column, format: &TextFormat) -> StepResult<Values> {
    let mut texts = StringViewBuilder::with_capacity(column.len());
    let mut bytes = Vec::new();
    for value in column.iter() {
        bytes.clear();
        format.write(&value, &mut bytes);
        texts.append_option(str::from_utf8(&bytes).ok().filter(|_| !value.is_null()));
    }
    Ok(Values::String(texts.finish()))
}

/// Applies `edit` to each non-null value. `edit` returns a slice of the text, or of the empty buffer it wrote to.
#[inline]
pub fn edit_text(
    column: &Column,
    format: &TextFormat,
    on_error: OnError,
    mut edit: impl for<'a> FnMut(usize, &'a str, &'a mut String) -> Result<Option<&'a str>, ValueError>,
) -> StepResult<Column> {
    let Values::String(texts) = column.values() else {
        fail!(IncompatibleFields, "the field {:?} is not a String", format.field().name)
    };
    let mut edited = StringViewBuilder::with_capacity(texts.len());
    let mut buffer = String::new();
    let Field { trim, padded, .. } = *format.field();
    for (row, text) in texts.iter().enumerate() {
        let padded_text = if padded { format.format(&text.into()) } else { None };
        buffer.clear();
        let text = padded_text.as_deref().or(text.map(|text| trim.apply(text)));
        match text.and_then(|text| edit(row, text, &mut buffer).map_err(|cause| on_error(row, cause)).ok()?) {
            Some(text) => edited.try_append_value(text)?,
            None => edited.append_null(),
        }
    }
    Ok(Values::String(edited.finish()).into())
}

/// Returns the column index of the field `name`, or an error if it is not a String.
pub fn find_string_column_index(fields: &Fields, name: &str) -> StepResult<usize> {
    let column_index = find_column_index(fields, name)?;
    if fields[column_index].kind != ValueType::String {
        fail!(
            IncompatibleFields,
            "the field {name:?} is of type {}: make it a String first, with Select values",
            fields[column_index].kind
        );
    }
    Ok(column_index)
}

/// Returns the column indexes of `names`, or of all fields if `names` is empty.
pub fn find_column_indexes_or_all(fields: &Fields, names: &[impl AsRef<str>]) -> StepResult<Vec<usize>> {
    if names.is_empty() { Ok((0..fields.len()).collect()) } else { find_column_indexes(fields, names) }
}

/// A [`StringFieldMapping`] whose input field is resolved to a column index.
pub struct BoundRoute {
    pub input_index: usize,
    pub format: TextFormat,
    is_in_place: bool,
}

impl BoundRoute {
    pub fn new(route: &StringFieldMapping, fields: &Fields, cx: &StepContext) -> StepResult<Self> {
        let input_index = find_string_column_index(fields, &route.input)?;
        let is_in_place = cx.substitute(&route.output).is_empty();
        Ok(Self { input_index, format: TextFormat::new(&fields[input_index], cx.format_settings()), is_in_place })
    }

    pub fn name(&self) -> &str {
        &self.format.field().name
    }

    pub fn store_result(&self, result: Column, columns: &mut Vec<Column>) {
        if self.is_in_place { columns[self.input_index] = result } else { columns.push(result) }
    }
}

/// Replaces rows of `column`. `select_replacement` returns a row index in `replacements`, or `None` to keep the value.
pub fn replace_rows(
    column: &Column,
    replacements: &Column,
    mut select_replacement: impl FnMut(usize) -> Option<usize>,
) -> Column {
    let sources: Vec<_> = (0..column.len())
        .map(|row| select_replacement(row).map_or((0, row), |replacement_index| (1, replacement_index)))
        .collect();
    if sources.iter().all(|(source_index, _)| *source_index == 0) {
        column.clone()
    } else {
        Column::interleave(&[column, replacements], &sources)
    }
}

/// Replaces the rows of `column` at the ascending `row_indexes` with the consecutive rows of `replacements`.
pub fn replace_listed_rows(column: &Column, replacements: &Column, row_indexes: &[u32]) -> Column {
    let mut pending_rows = row_indexes.iter().enumerate().peekable();
    replace_rows(column, replacements, |row| Some(pending_rows.next_if(|(_, index)| **index as usize == row)?.0))
}

/// Yields those `values` whose counterpart in `fields` has a name, for a step whose output fields are optional.
pub fn select_named_values<'a>(
    fields: &[Field],
    values: impl IntoIterator<Item = Value<'a>>,
) -> impl Iterator<Item = Value<'a>> {
    fields.iter().zip(values).filter(|(field, _)| !field.name.is_empty()).map(|(_, value)| value)
}

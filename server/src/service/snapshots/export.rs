//! Writes rows as CSV, JSON or .xlsx.
//!
//! Invariant: values are written without their masks, so that no digit is lost, and text never becomes a formula.

use jiff::civil::{DateTime, date};
use samovar_api::snapshots::{ExportFormat, escape_formula, quote_cell};
use samovar_core::error::{ErrorContext, StepResult};
use samovar_formats::workbook::{Cell, CellPosition, NewXlsx, Sheet};
use samovar_shared::value::{Value, ValueType};
use serde_json::Value as Json;

use crate::service::recording::ValueSerializer;
use crate::service::rows::RowTable;
use crate::service::{ServiceError, ServiceResult};

/// Excel rounds a number to this many significant digits.
const MAX_EXCEL_DIGITS: usize = 15;
const SECONDS_PER_DAY: f64 = 86_400.0;
const COLUMN_WIDTH: usize = 20;
/// Without it, Excel reads a CSV file in the system's legacy encoding.
const BYTE_ORDER_MARK: char = '\u{feff}';

pub fn export_rows(table: &RowTable, rows: &[usize], format: ExportFormat) -> ServiceResult<Vec<u8>> {
    match format {
        ExportFormat::Csv => Ok(format!("{BYTE_ORDER_MARK}{}", format_csv(table, rows)).into_bytes()),
        ExportFormat::Xlsx => build_workbook(table, rows).map_err(ServiceError::invalid_input),
    }
}

fn iter_json_rows<'a>(table: &'a RowTable, rows: &'a [usize]) -> impl Iterator<Item = Vec<Json>> + 'a {
    let serializer = ValueSerializer::new(table.run.format_settings());
    rows.iter().map(move |&row| {
        let read_cell = |column| match table.get_value(row, column) {
            // The text has its secrets masked, and is the source text of a lazy value that does not convert.
            Value::String(_) | Value::Null => table.get_text(row, column).into(),
            value => serializer.to_json(value),
        };
        (0..table.fields.len()).map(read_cell).collect()
    })
}

/// Text is always quoted, which distinguishes an empty string from null.
pub fn format_csv(table: &RowTable, rows: &[usize]) -> String {
    let format_text = |text: &str| quote_cell(&escape_formula(text));
    let mut lines = vec![table.fields.iter().map(|field| format_text(&field.name)).collect::<Vec<_>>().join(",")];
    for (values, &row) in iter_json_rows(table, rows).zip(rows) {
        let format_cell = |(column, json): (usize, Json)| match (json, table.get_value(row, column)) {
            (Json::Null, _) => String::new(),
            (Json::String(text), Value::BigNumber(_)) => text,
            (Json::String(text), Value::Date(_) | Value::Timestamp(_)) => text.replacen('T', " ", 1),
            (Json::String(text), _) => format_text(&text),
            (json, _) => json.to_string(),
        };
        lines.push(values.into_iter().enumerate().map(format_cell).collect::<Vec<_>>().join(","));
    }
    lines.join("\n") + "\n"
}

/// Returns an array with one object on each line, whose members are in field order.
pub fn format_json_rows(table: &RowTable, rows: &[usize]) -> String {
    let format_object = |values: Vec<Json>| {
        let members = table.fields.iter().zip(values);
        let members = members.map(|(field, value)| format!("{}: {value}", Json::from(field.name.as_str())));
        format!("\n  {{{}}}", members.collect::<Vec<_>>().join(", "))
    };
    let objects: Vec<String> = iter_json_rows(table, rows).map(format_object).collect();
    format!("[{}{}]\n", objects.join(","), if objects.is_empty() { "" } else { "\n" })
}

fn build_workbook(table: &RowTable, rows: &[usize]) -> StepResult<Vec<u8>> {
    let mut sheet = Box::new(NewXlsx::new("Rows")?);
    let mut create_style = |format| sheet.create_style(("", CellPosition::default()), format);
    let (text_style, integer_style) = (create_style("@")?, create_style("0")?);
    let date_style = create_style("yyyy-mm-dd hh:mm:ss")?;
    for (column, field) in (0..).zip(table.fields.iter()) {
        sheet.set_cell(CellPosition { row: 0, column }, Cell::Text(field.name.clone()), Some(text_style))?;
        sheet.set_width(column, COLUMN_WIDTH)?;
    }
    for (row, values) in (1..).zip(iter_json_rows(table, rows)) {
        for ((column, field), value) in (0..).zip(table.fields.iter()).zip(values) {
            let cell = convert_to_cell(value, field.kind);
            let style = match cell {
                Cell::Blank => continue,
                Cell::Text(_) => Some(text_style),
                Cell::Number(_) if field.kind.is_temporal() => Some(date_style),
                Cell::Number(_) if field.kind == ValueType::Integer => Some(integer_style),
                _ => None,
            };
            let result = sheet.set_cell(CellPosition { row, column }, cell, style);
            result.with_context(|| format!("row {row}, column {:?}", field.name))?;
        }
    }
    let mut bytes = Vec::new();
    sheet.save(&mut bytes)?;
    Ok(bytes)
}

/// A number or a time that Excel cannot hold exactly becomes text.
fn convert_to_cell(value: Json, kind: ValueType) -> Cell {
    let text = match value {
        Json::Null => return Cell::Blank,
        Json::Bool(flag) => return Cell::Boolean(flag),
        Json::Number(number) if number.is_f64() => return Cell::Number(number.as_f64().unwrap_or_default()),
        Json::String(text) => text,
        other => other.to_string(),
    };
    let number = match kind {
        ValueType::Integer | ValueType::BigNumber => {
            let digits: String = text.chars().filter(char::is_ascii_digit).collect();
            let digits = if text.contains('.') { digits.trim_end_matches('0') } else { &digits };
            let is_exact = digits.trim_start_matches('0').len() <= MAX_EXCEL_DIGITS;
            text.parse::<f64>()
                .ok()
                .filter(|number| is_exact && (number.is_normal() || digits.trim_matches('0').is_empty()))
        }
        ValueType::Date | ValueType::Timestamp => {
            let time = text.parse::<DateTime>().ok();
            let time = time.filter(|time| time.year() > 1900 && time.subsec_nanosecond() % 1_000_000 == 0);
            time.map(|time| time.duration_since(date(1899, 12, 30).at(0, 0, 0, 0)).as_secs_f64() / SECONDS_PER_DAY)
        }
        _ => None,
    };
    number.filter(|number| number.is_finite()).map_or(Cell::Text(text), Cell::Number)
}

//! Overwrites field values with constants, for the steps If field value is null and Set field value to a constant.

use super::columns::{create_reject_handler, replace_rows};
use crate::prelude::*;

pub struct Overwrite {
    column_index: usize,
    /// A parse error is reported only for the rows that would be overwritten.
    value: Result<Value<'static>, ValueError>,
}

impl Overwrite {
    /// If `mask` is empty, `text` is parsed with the field's mask.
    pub fn new(
        fields: &Fields,
        column_index: usize,
        text: &str,
        mask: &str,
        is_empty_text: bool,
        format_settings: &FormatSettings,
    ) -> Self {
        let field = &fields[column_index];
        let masked_field = if mask.is_empty() { field.clone() } else { field.clone().with_mask(mask) };
        let value = match text {
            _ if is_empty_text => Ok((field.kind == ValueType::String).then_some("").into()),
            "" => Ok(Value::Null),
            _ => TextFormat::new(&masked_field, format_settings).parse(text).map(Value::into_owned),
        };
        Self { column_index, value }
    }
}

pub enum RowSelection {
    All,
    Null,
}

/// A rejected row keeps the values that earlier overwrites wrote to it, as in Kettle.
pub async fn apply_overwrites(
    cx: &mut StepContext,
    fields: Arc<Fields>,
    overwrites: &[Overwrite],
    selection: RowSelection,
    code: &'static str,
) -> StepResult {
    while let Some(batch) = cx.next().await? {
        let mut columns = batch.columns().to_vec();
        let mut rejects = Rejects::default();
        for Overwrite { column_index, value } in overwrites {
            let column = &columns[*column_index];
            let field = &fields[*column_index];
            let is_selected =
                |row: usize| matches!(selection, RowSelection::All) || cx.format_settings().is_null(&column.get(row));
            match value {
                Ok(value) if matches!(selection, RowSelection::All) && rejects.is_empty() => {
                    columns[*column_index] = Column::repeat(field.kind, value, batch.len())?;
                }
                Ok(value) => {
                    let replacement = Column::repeat(field.kind, value, 1)?;
                    columns[*column_index] = replace_rows(column, &replacement, |row| {
                        (is_selected(row) && !rejects.contains(row)).then_some(0)
                    });
                }
                Err(cause) => {
                    let mut reject = create_reject_handler(&mut rejects, code, &field.name);
                    (0..batch.len()).filter(|&row| is_selected(row)).for_each(|row| reject(row, cause.clone()));
                }
            }
        }
        let output = Batch::new(fields.clone(), columns, batch.len());
        cx.emit_processed(ProcessedBatch::new(output.clone(), output, rejects)).await?;
    }
    Ok(())
}

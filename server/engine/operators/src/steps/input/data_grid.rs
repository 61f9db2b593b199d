use samovar_shared::steps::input::data_grid::{DataGrid, GridField};

use crate::prelude::*;

impl Operator for DataGrid {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let fields = cx.build_output_fields(self, &Fields::new());
        if fields.len() < self.fields.len() {
            fail!(InvalidSetting, "a field has no name");
        }
        let formats = cx.build_text_formats(&fields);
        cx.wait_for_start().await?;
        for lines in self.lines.chunks(cx.batch_rows()) {
            let mut rows = BatchBuilder::new(fields.clone());
            let mut rejects = Rejects::default();
            for (row, line) in lines.iter().enumerate() {
                rows.push(self.fields.iter().zip(&formats).enumerate().map(|(column, (spec, format))| {
                    let text = line.items.get(column).map(String::as_str).filter(|text| !text.is_empty());
                    parse_cell(spec, format, text).unwrap_or_else(|error| {
                        rejects.add(row, RowError::fatal(error));
                        Value::Null
                    })
                }))?;
            }
            let rows = rows.finish();
            cx.emit_processed(ProcessedBatch::new(rows.clone(), rows, rejects)).await?;
        }
        Ok(())
    }
}

fn parse_cell<'a>(spec: &GridField, format: &TextFormat, text: Option<&'a str>) -> Result<Value<'a>, ValueError> {
    if spec.always_empty {
        return format.parse_cell(Some(""), "", "", Trim::None);
    }
    format.parse_cell(text, &spec.null_if, "", Trim::None)
}

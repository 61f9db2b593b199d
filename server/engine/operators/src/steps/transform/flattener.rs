use arrow_array::UInt32Array;
use samovar_compute::relational::project_columns;
use samovar_shared::steps::transform::flattener::Flattener;

use crate::prelude::*;

impl Operator for Flattener {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let column_index = find_column_index(&input, &self.field)?;
        let width = self.targets.len();
        if width == 0 {
            fail!(InvalidSetting, "there are no target fields; add one for each row that goes into an output row");
        }
        let retained_columns: Vec<usize> = (0..input.len()).filter(|other| *other != column_index).collect();
        let output = cx.build_output_fields(self, &input);
        let flatten = |rows: &Batch| {
            let iter_group_starts = || (0..rows.len()).step_by(width);
            let last_rows: Vec<u32> =
                iter_group_starts().map(|start| (start + width).min(rows.len()) as u32 - 1).collect();
            let target_columns = (0..width).map(|offset| {
                let indices: UInt32Array = iter_group_starts()
                    .map(|start| (start + offset < rows.len()).then_some((start + offset) as u32))
                    .collect();
                rows.column(column_index).take(&indices)
            });
            project_columns(rows, &retained_columns).take(&last_rows.into()).extend(&output, target_columns)
        };

        let mut remainder = Batch::new_null(input, 0);
        while let Some(batch) = cx.next().await? {
            let rows = Batch::concat(&[remainder, batch]);
            let complete_row_count = rows.len() - rows.len() % width;
            cx.emit(flatten(&rows.slice(0, complete_row_count))).await?;
            remainder = rows.slice(complete_row_count, rows.len() - complete_row_count).compact();
        }
        cx.emit(flatten(&remainder)).await
    }
}

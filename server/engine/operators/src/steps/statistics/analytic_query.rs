use arrow_array::UInt32Array;
use samovar_compute::relational::{GroupSplitter, KeyEncoder};
use samovar_shared::steps::statistics::analytic_query::{AnalyticQuery, Direction};

use crate::prelude::*;

impl Operator for AnalyticQuery {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let mut splitter = GroupSplitter::new(KeyEncoder::from_fields(
            &input,
            &find_column_indexes(&input, &self.group)?,
            cx.format_settings(),
        )?);
        let shifts = self.functions.iter().map(|shift| {
            let distance = shift.offset as isize;
            Ok((
                find_column_index(&input, &shift.subject)?,
                if shift.direction == Direction::Lead { distance } else { -distance },
            ))
        });
        let shifts: Vec<(usize, isize)> = shifts.collect::<StepResult<_>>()?;
        let get_max_offset =
            |sign: isize| shifts.iter().map(|(_, offset)| (sign * offset).max(0) as usize).max().unwrap_or(0);
        let max_lag = get_max_offset(-1);
        let max_lead = get_max_offset(1);

        let mut window = Window {
            batches: Vec::new(),
            group_ids: Vec::new(),
            emitted_count: 0,
            shifts,
            output_fields: cx.build_output_fields(self, &input),
        };
        let mut open_group = 0;
        while let Some(batch) = cx.next().await? {
            let split = splitter.split(&batch)?;
            window.group_ids.extend(split.group_ids.iter().map(|group| open_group + u64::from(*group)));
            open_group += split.count_closed_groups() as u64;
            window.batches.push(batch);
            // Emitting copies the window, so it waits until the ready rows outnumber the retained rows.
            let ready_count = window.group_ids.len().saturating_sub(max_lead);
            if ready_count > window.emitted_count + max_lag + max_lead {
                cx.emit(window.take_rows_before(ready_count, max_lag)).await?;
            }
        }
        cx.emit(window.take_rows_before(window.group_ids.len(), 0)).await
    }
}

/// The rows that are not yet emitted, preceded by the emitted rows that a lag may reference.
struct Window {
    batches: Vec<Batch>,
    group_ids: Vec<u64>,
    emitted_count: usize,
    /// The column index and row offset of each lead or lag.
    shifts: Vec<(usize, isize)>,
    output_fields: Arc<Fields>,
}

impl Window {
    /// Returns the unemitted rows before `end`, and discards all but the last `retained_count` rows before `end`.
    fn take_rows_before(&mut self, end: usize, retained_count: usize) -> Batch {
        let combined = Batch::concat(&self.batches);
        let added_columns = self.shifts.iter().map(|&(column_index, offset)| {
            let find_shifted_row = |row: usize| {
                row.checked_add_signed(offset)
                    .filter(|shifted_row| self.group_ids.get(*shifted_row) == Some(&self.group_ids[row]))
            };
            let rows: UInt32Array = (self.emitted_count..end)
                .map(|row| find_shifted_row(row).map(|shifted_row| shifted_row as u32))
                .collect();
            combined.column(column_index).take(&rows)
        });
        let rows =
            combined.slice(self.emitted_count, end - self.emitted_count).extend(&self.output_fields, added_columns);
        let discarded_count = end.saturating_sub(retained_count);
        self.batches = vec![combined.slice(discarded_count, combined.len() - discarded_count).compact()];
        self.group_ids.drain(..discarded_count);
        self.emitted_count = end - discarded_count;
        rows
    }
}

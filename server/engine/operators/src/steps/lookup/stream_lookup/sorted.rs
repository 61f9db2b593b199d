//! Stream lookup for lookup rows that exceed the memory limit: both inputs are sorted by key and merged.

use samovar_compute::relational::{KeyEncoder, MISSING, RowNumbers, Sorter, concat_columns, project_columns};
use samovar_shared::steps::lookup::stream_lookup::StreamLookup;

use super::{LookupInput, Probe};
use crate::common::cursor::Cursor;
use crate::prelude::*;

/// `first_rows` are the lookup rows that have been read so far.
pub async fn run_sorted_lookup(
    step: &StreamLookup,
    lookup: &LookupInput,
    first_rows: Vec<Batch>,
    cx: &mut StepContext,
) -> StepResult {
    // With descending row numbers, the last row of each key sorts first.
    let mut row_numbers = RowNumbers::new_descending();
    let mut lookup_sorter = Sorter::new(
        lookup.encoder.chain(&KeyEncoder::new_exact([lookup.fields.len()], false)),
        &cx.create_task_context(),
    );
    for batch in first_rows {
        lookup_sorter.add(&row_numbers.append_to(&batch)).await?;
    }
    while let Some(batch) = lookup.next(cx).await? {
        lookup_sorter.add(&row_numbers.append_to(&batch)).await?;
    }
    let Some(probe) = Probe::new(step, lookup, cx).await? else { return Ok(()) };

    let mut main_sorter = Sorter::new(lookup.encoder.clone(), &cx.create_task_context());
    // The rows before an invalid one are still looked up and emitted.
    let input_result = read_main_input(&probe, &mut main_sorter, cx).await;
    let mut lookup_cursor = Cursor::from_sorter(lookup_sorter, lookup.fields.clone(), lookup.encoder.clone()).await?;
    let mut main_cursor = Cursor::from_sorter(main_sorter, Arc::default(), lookup.encoder.clone()).await?;

    let key_count = probe.keys.len();
    let input_field_count = probe.output_fields.len() - step.values.len();
    let mut output_sorter = RowNumbers::create_sorter(probe.output_fields.len(), &cx.create_task_context());
    while main_cursor.load_next_batch(cx).await? {
        let has_lookup_rows = lookup_cursor.load_next_batch(cx).await?;
        let start = main_cursor.row;
        let mut matches = Vec::new();
        while let Some(key) = main_cursor.get_key() {
            while lookup_cursor.get_key().is_some_and(|other| other < key) {
                lookup_cursor.row += 1;
            }
            if has_lookup_rows && lookup_cursor.get_key().is_none() {
                break;
            }
            matches.push(if lookup_cursor.get_key() == Some(key) { lookup_cursor.row as u32 } else { MISSING });
            main_cursor.row += 1;
        }
        let mut rejects = Rejects::default();
        probe.defaults.reject_invalid_default(&matches, &mut rejects);
        if let Some((_, error)) = rejects.first() {
            return Err(error.failure.clone().into());
        }
        let indices: Vec<_> =
            matches.iter().map(|row| if *row == MISSING { (1, 0) } else { (0, *row as usize) }).collect();
        let values =
            Batch::interleave(&[probe.select_values(&lookup_cursor.batch), probe.defaults.row.clone()], &indices);
        let main_rows = main_cursor.batch.slice(start, matches.len());
        let fields = project_columns(&main_rows, &(key_count..key_count + input_field_count).collect::<Vec<_>>());
        output_sorter
            .add(&concat_columns(
                &concat_columns(&fields, &values),
                &project_columns(&main_rows, &[key_count + input_field_count]),
            ))
            .await?;
    }
    drop((lookup_cursor, main_cursor));
    crate::common::sorting::emit_sorted(output_sorter, &probe.output_fields, cx).await?;
    input_result
}

/// Adds each main input row to `sorter` as its keys, its fields and its row number.
async fn read_main_input(probe: &Probe, sorter: &mut Sorter, cx: &mut StepContext) -> StepResult {
    let mut row_numbers = RowNumbers::default();
    while let Some(batch) = cx.next().await? {
        let mut rejects = Rejects::default();
        let rows = row_numbers.append_to(&concat_columns(&probe.build_keys(&batch, &mut rejects)?, &batch));
        let first_reject = rejects.first();
        sorter.add(&rows.slice(0, first_reject.map_or(rows.len(), |(row, _)| *row))).await?;
        if let Some((_, error)) = first_reject {
            return Err(error.failure.clone().into());
        }
    }
    Ok(())
}

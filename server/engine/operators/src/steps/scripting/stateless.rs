//! Runs a script that compiles to column kernels on all cores. The rows that the kernels defer run on QuickJS.

use std::sync::mpsc::{Sender, channel};

use arrow_array::UInt32Array;
use samovar_compute::expression::columnar::{ColumnProgram, ColumnResults};
use samovar_core::error::StepError;

use super::rows::{RowResults, ScriptPlan, evaluate_requests};
use super::sink::Sink;
use crate::common::columns::replace_listed_rows;
use crate::prelude::*;

/// Deferred rows, and the channel for their results.
pub type Request = (Batch, Sender<StepResult<RowResults>>);

pub async fn map_batches(cx: &mut StepContext, plan: ScriptPlan, program: ColumnProgram) -> StepResult {
    let fields = plan.output.clone();
    let result_indexes: Vec<_> = plan.results.iter().map(|result| result.column_index).collect();
    let (request_sender, request_receiver) = channel::<Request>();
    // A compiled script calls no function that uses the sink.
    let sink = Sink::new(&plan, cx.batch_rows(), tokio::sync::mpsc::channel(1).0);
    let script_completion =
        samovar_script::spawn(cx, move |engine| evaluate_requests(engine, &plan, request_receiver, sink))?;
    cx.map(move |batch, rejects| {
        // Dropping this would interrupt the script thread.
        let _completion = &script_completion;
        let ColumnResults { columns: mut results, deferred_rows } = program.run(batch.columns(), batch.len())?;
        if !deferred_rows.is_empty() {
            let rows = batch.take(&UInt32Array::from(deferred_rows.clone()));
            let RowResults { columns, errors } = evaluate_rows(&request_sender, rows)?;
            for (result, replacements) in results.iter_mut().zip(&columns) {
                *result = replace_listed_rows(result, replacements, &deferred_rows);
            }
            errors.into_iter().for_each(|(index, error)| rejects.add(deferred_rows[index] as usize, error));
        }
        let Values::Boolean(is_forwarded) = results[result_indexes.len()].values() else {
            fail!(Internal, "the script's status column is not a Boolean")
        };
        let columns = (0..fields.len()).map(|column_index| {
            let result_index = result_indexes.iter().position(|index| *index == column_index);
            result_index.map_or_else(|| batch.column(column_index), |index| &results[index]).clone()
        });
        let output = Batch::new(fields.clone(), columns.collect(), batch.len());
        Ok(BatchOutput::with_routes(output, vec![(Target::All, is_forwarded.values().clone())]))
    })
    .await
}

/// Blocks while the script thread evaluates `rows`. A compiled script has no loop and no I/O, so this is brief.
fn evaluate_rows(request_sender: &Sender<Request>, rows: Batch) -> StepResult<RowResults> {
    let (result_sender, result_receiver) = channel();
    let results = request_sender.send((rows, result_sender)).ok().and_then(|()| result_receiver.recv().ok());
    results.ok_or_else(|| StepError::from_code(ErrorCode::Internal, "the script engine ended unexpectedly"))?
}

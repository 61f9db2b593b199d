//! The callbacks that move rows between a user's class and the step's hops.

use std::sync::Arc;

use arrow_array::UInt32Array;
use arrow_buffer::BooleanBuffer;
use samovar_core::batch::Batch;
use samovar_core::error::StepResult;
use samovar_core::rejects::{Rejects, RowError};
use samovar_jvm::user_class::{read_field, write_fields};
use samovar_jvm::{Decoder, Encoder};
use samovar_runtime::{BatchOutput, Counter, Input, MaterializedFields, ProcessedBatch, StepContext, Target};
use samovar_shared::value::Fields;

/// In the order of Java's `Counters`.
const COUNTERS: [Counter; 6] =
    [Counter::Input, Counter::Output, Counter::Read, Counter::Written, Counter::Updated, Counter::Rejected];

pub struct Streams {
    /// The main input, and then each upstream step.
    inputs: Vec<Input>,
    /// Java sends fields only when they change.
    output_fields: Arc<Fields>,
    error_fields: Arc<Fields>,
    /// The batch that Java received last. Its output refers to the cells that it leaves unchanged.
    last_input: Option<Batch>,
    is_closed: bool,
}

impl Streams {
    pub fn new(cx: &mut StepContext) -> Self {
        cx.set_validates_all_fields(true);
        cx.set_materialized_fields(MaterializedFields::All);
        let inputs = [Input::MAIN].into_iter().chain(cx.iter_inputs().map(|(_, input)| input)).collect();
        Self { inputs, output_fields: Arc::default(), error_fields: Arc::default(), last_input: None, is_closed: false }
    }

    /// Ends the inputs and discards further output, so that the class of a failed step can still run `dispose`.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    pub async fn read_rows(
        &mut self,
        arguments: &mut Decoder,
        reply: &mut Encoder,
        cx: &mut StepContext,
    ) -> StepResult {
        let input = self.inputs[arguments.read_count()?];
        let batch = if self.is_closed { None } else { cx.next_from(input).await? };
        reply.write_bool(batch.is_some());
        if let Some(batch) = batch {
            if arguments.read_bool()? {
                write_fields(reply, batch.fields());
            }
            reply.write_batch(&batch);
            self.last_input = Some(batch);
        }
        Ok(())
    }

    pub async fn resolve_fields(
        &self,
        arguments: &mut Decoder,
        reply: &mut Encoder,
        cx: &mut StepContext,
    ) -> StepResult {
        let fields = cx.resolve_input_fields(self.inputs[arguments.read_count()?]).await?;
        write_fields(reply, &fields);
        Ok(())
    }

    pub async fn write_rows(&mut self, arguments: &mut Decoder, cx: &mut StepContext) -> StepResult {
        if self.is_closed {
            return Ok(());
        }
        let read_count = u64::try_from(arguments.read_i64()?).unwrap_or(0);
        for counter in COUNTERS {
            // Counters wrap, so a negative count is subtracted.
            cx.add_to_counter(counter, arguments.read_i64()? as usize);
        }
        if let Some(rows) = read_batch(arguments, &mut self.output_fields, self.last_input.as_ref(), cx.name())? {
            let hop_indexes = (0..rows.len()).map(|_| arguments.read_i32()).collect::<Result<Vec<_>, _>>()?;
            emit_rows(rows, &hop_indexes, cx).await?;
        }
        if let Some(rows) = read_batch(arguments, &mut self.error_fields, self.last_input.as_ref(), cx.name())? {
            let mut rejects = Rejects::default();
            for row in 0..rows.len() {
                rejects.add(row, read_row_error(arguments)?);
            }
            // If errors are limited, each is sent alone, so this offset numbers it as the last row read.
            if let (_, Some(error)) = cx.reject_input_rows(rows, rejects, read_count.saturating_sub(1)).await? {
                return Err(error);
            }
        }
        Ok(())
    }
}

pub fn find_target(arguments: &mut Decoder, reply: &mut Encoder, cx: &StepContext) -> StepResult {
    match cx.find_target(&arguments.read_string()?) {
        Ok(Target::Hop(hop_index)) => reply.write_bool(true).write_count(hop_index),
        _ => reply.write_bool(false),
    };
    Ok(())
}

/// Reads the output of Java's `RowBuffer.drainTo`, up to the routing values.
fn read_batch(
    input: &mut Decoder,
    fields: &mut Arc<Fields>,
    source: Option<&Batch>,
    step_name: &str,
) -> StepResult<Option<Batch>> {
    if !input.read_bool()? {
        return Ok(None);
    }
    if input.read_bool()? {
        let mut new_fields = input.read_list(read_field)?;
        new_fields.iter_mut().filter(|field| field.origin.is_empty()).for_each(|field| field.origin = step_name.into());
        *fields = Arc::new(new_fields.into());
    }
    let source_rows = UInt32Array::from(input.read_list(|input| input.read_count().map(|row_index| row_index as u32))?);
    let is_consecutive = source_rows.values().windows(2).all(|pair| pair[0] + 1 == pair[1]);
    let find_source = |column_index: usize| {
        let column = source?.columns().get(column_index)?.without_source();
        let first_row = *source_rows.values().first()? as usize;
        Some(if is_consecutive { column.slice(first_row, source_rows.len()) } else { column.take(&source_rows) })
    };
    Ok(Some(input.read_derived_batch(fields, find_source)?))
}

/// Either every one of `hop_indexes` is negative, which means all targets, or none is.
async fn emit_rows(rows: Batch, hop_indexes: &[i32], cx: &mut StepContext) -> StepResult {
    let mut used_hops: Vec<usize> = hop_indexes.iter().filter_map(|index| usize::try_from(*index).ok()).collect();
    used_hops.sort_unstable();
    used_hops.dedup();
    let build_route = |hop_index: usize| {
        (Target::Hop(hop_index), BooleanBuffer::collect_bool(rows.len(), |row| hop_indexes[row] == hop_index as i32))
    };
    let output = match used_hops.is_empty() {
        true => BatchOutput::from(rows.clone()),
        false => BatchOutput::with_routes(rows.clone(), used_hops.into_iter().map(build_route).collect()),
    };
    cx.emit_processed(ProcessedBatch::new(rows, output, Rejects::default())).await
}

fn read_row_error(input: &mut Decoder) -> StepResult<RowError> {
    let count = input.read_i64()?;
    let error = RowError::new("", input.read_string()?);
    let fields = input.read_value()?.as_str().map(str::to_owned);
    Ok(RowError { count, fields, custom_code: Some(input.read_string()?), ..error })
}

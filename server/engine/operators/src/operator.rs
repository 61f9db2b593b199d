//! The operator API: how to implement a step.
//!
//! An operator is an `impl` [`Operator`] for the struct that declares the step's settings in `samovar_shared::steps`,
//! and an element of its directory's `OPERATORS`. This is the operator of Set field value, without its checks:
//!
//! ```ignore
//! use crate::prelude::*;
//!
//! impl Operator for SetValueField {
//!     async fn run(&self, cx: &mut StepContext) -> StepResult {
//!         // Bind to the fields of the first batch. An empty input has none.
//!         let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
//!         let fields = cx.build_output_fields(self, &input);
//!         let mut copies = Vec::new();
//!         for line in &self.fields {
//!             let target_index = find_column_index(&input, &cx.substitute(&line.name))?;
//!             let source_index = find_column_index(&input, &cx.substitute(&line.source))?;
//!             copies.push((target_index, source_index));
//!         }
//!         // The closure runs on all cores, and the runner restores the row order.
//!         cx.map(move |batch, _rejects| {
//!             let mut columns = batch.columns().to_vec();
//!             for &(target_index, source_index) in &copies {
//!                 columns[target_index] = columns[source_index].without_source();
//!             }
//!             Ok(Batch::new(fields.clone(), columns, batch.len()))
//!         })
//!         .await
//!     }
//! }
//! ```
//!
//! # What the runner owns
//!
//! Step copies, queues and backpressure; the distribution and partitioning of rows; the read, written and rejected
//! counters; the error hop and its thresholds; samples and previews; pausing and stopping. It adds the step name and the
//! row number to a failure, redacts secrets from it, and turns a panic into a failure of the step.
//!
//! # What an operator may rely on
//!
//! - [`Operator::run`] is called once for each step copy, and only if the support check has accepted the settings.
//! - Everything before its first call that receives or sends rows is initialization. No row moves until all steps are
//!   initialized, so an error raised there fails the run before any row is written.
//! - A received batch is never empty, and all batches of one input have the same fields.
//! - It may read its inputs in any order, or return before their end. A queue that would cause a deadlock spills.
//! - When the run stops, each call that waits returns `StepError::Stopped`, which `?` propagates. The operator then has
//!   half a second to clean up before its future is dropped.
//!
//! # What an operator must never do
//!
//! - Depend on the batch size. Results, row order and the first error depend only on row positions.
//! - Block a worker thread for more than about a millisecond. Use [`ExecutionContext::run_blocking`].
//! - Access a file, a process or the network except through [`ExecutionContext::io`] or `samovar_database`, which keep a
//!   preview read-only.
//! - Retain an unbounded number of rows without a reservation in [`ExecutionContext::memory_pool`].
//! - Return `Err` for an invalid row that Kettle would send to the error hop. Add a `RowError` to the batch's `Rejects`,
//!   and the runner decides whether the step fails.
//! - Format an error into the text of a new one, which loses its code and members. Use `ErrorContext`, and raise a new
//!   error with a code: `fail!(InvalidSetting, "no keys are selected")`.
//!
//! # Index of [`StepContext`]
//!
//! It dereferences to [`ExecutionContext`], which job entries share.
//!
//! - **Resolve settings:** [`substitute`](ExecutionContext::substitute), [`variables`](ExecutionContext::variables),
//!   [`parse_integer_setting`](ExecutionContext::parse_integer_setting),
//!   [`resolve_charset`](ExecutionContext::resolve_charset), [`format_settings`](ExecutionContext::format_settings),
//!   [`build_text_formats`](ExecutionContext::build_text_formats), [`document`](ExecutionContext::document),
//!   [`name`](ExecutionContext::name), [`copy_index`](StepContext::copy_index),
//!   [`copy_count`](StepContext::copy_count).
//! - **Bind to fields:** [`peek_input_fields`](StepContext::peek_input_fields),
//!   [`peek_input_fields_or_empty_row`](StepContext::peek_input_fields_or_empty_row),
//!   [`peek_fields`](StepContext::peek_fields), [`resolve_input_fields`](StepContext::resolve_input_fields),
//!   [`build_output_fields`](StepContext::build_output_fields).
//! - **Transform each batch in parallel:** [`map`](StepContext::map).
//! - **Receive rows:** [`next`](StepContext::next), [`next_from`](StepContext::next_from),
//!   [`next_from_any`](StepContext::next_from_any), [`has_input`](StepContext::has_input),
//!   [`find_input`](StepContext::find_input), [`iter_inputs`](StepContext::iter_inputs).
//! - **Configure the input:** [`enable_coalescing`](StepContext::enable_coalescing),
//!   [`set_validated_fields`](StepContext::set_validated_fields),
//!   [`set_validates_all_fields`](StepContext::set_validates_all_fields),
//!   [`set_materialized_fields`](StepContext::set_materialized_fields).
//! - **Send rows:** [`emit`](StepContext::emit), [`emit_to`](StepContext::emit_to),
//!   [`forward_input`](StepContext::forward_input), [`find_target`](StepContext::find_target),
//!   [`reserve_exclusive_target`](StepContext::reserve_exclusive_target), [`batch_rows`](ExecutionContext::batch_rows).
//! - **Reject rows:** [`emit_processed`](StepContext::emit_processed), [`has_error_hop`](StepContext::has_error_hop),
//!   [`allows_unlimited_rejects`](StepContext::allows_unlimited_rejects).
//! - **Compute:** [`create_task_set`](StepContext::create_task_set),
//!   [`create_task_context`](StepContext::create_task_context), [`run_blocking`](ExecutionContext::run_blocking),
//!   [`memory_pool`](ExecutionContext::memory_pool).
//! - **Have external effects:** [`files`](ExecutionContext::files), [`io`](ExecutionContext::io),
//!   [`jvm`](ExecutionContext::jvm), [`get_or_create_shared`](ExecutionContext::get_or_create_shared),
//!   [`add_completion_hook`](ExecutionContext::add_completion_hook).
//! - **Wait:** [`wait_for_start`](StepContext::wait_for_start), [`wait_for_step`](StepContext::wait_for_step),
//!   [`wait_with_spilling`](StepContext::wait_with_spilling), [`sleep`](ExecutionContext::sleep),
//!   [`stop_token`](ExecutionContext::stop_token).
//! - **Detect database deadlocks:** [`create_stall_detector`](StepContext::create_stall_detector),
//!   [`get_input_queues`](StepContext::get_input_queues),
//!   [`is_after_blocking_step`](StepContext::is_after_blocking_step).
//! - **End the run:** [`stop_run`](StepContext::stop_run), [`stop_sources`](StepContext::stop_sources).
//! - **Report:** [`logger`](ExecutionContext::logger), [`add_to_counter`](StepContext::add_to_counter).
//! - **Exchange results with a job:** [`previous_result`](StepContext::previous_result),
//!   [`add_result_rows`](StepContext::add_result_rows), [`add_result_file`](StepContext::add_result_file),
//!   [`set_variable`](ExecutionContext::set_variable), [`arguments`](ExecutionContext::arguments).
//! - **Call another file:** [`load_document`](ExecutionContext::load_document),
//!   [`build_inherited_variables`](ExecutionContext::build_inherited_variables),
//!   [`build_call`](ExecutionContext::build_call), [`start_call`](ExecutionContext::start_call),
//!   [`wait_for_result`](ExecutionContext::wait_for_result), [`run_streaming_call`](StepContext::run_streaming_call).

use futures_util::FutureExt;
use samovar_core::error::StepResult;
#[cfg(doc)]
use samovar_runtime::ExecutionContext;
use samovar_runtime::{FieldAccess, OperatorRegistration, StepContext};
use samovar_shared::steps::DeclaredStep;

/// Executes one copy of a step, from initialization to its last row.
///
/// The trait is defined in this crate because Rust's orphan rule allows no other crate to implement it for the
/// declarations of `samovar_shared`.
pub trait Operator: DeclaredStep {
    fn run(&self, cx: &mut StepContext) -> impl Future<Output = StepResult> + Send;

    /// Declares the input fields that [`Self::run`] reads. The others may arrive as pruned columns, which can be sliced,
    /// reordered, spilled and forwarded. A debug build panics if one is read.
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::All
    }
}

pub(crate) const fn register<S: Operator>() -> OperatorRegistration {
    OperatorRegistration {
        step_type: S::TYPE,
        run: |step, cx| async move { S::from_element(step).run(cx).await }.boxed(),
        get_field_access: |step| S::from_element(step).get_field_access(),
    }
}

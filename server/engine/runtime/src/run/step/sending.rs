//! The methods by which an operator emits output rows and rejected rows.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Instant;

use samovar_core::batch::{Batch, MAX_BATCH_BYTES};
use samovar_core::error::{StepError, StepResult, fail};
use samovar_core::parallel::yield_to_any_worker;
use samovar_core::rejects::Rejects;
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::names::is_same_name;

use super::receiving::find_conversion_errors;
use super::{IdleGuard, Input, MaterializedFields, StepContext};
use crate::run::request::OutputHook;
use crate::status::step::Counter;
use crate::stream::batch_output::{BatchOutput, ProcessedBatch, Target};
use crate::stream::distributor::OutputDistributor;
use crate::stream::error_policy::ErrorThresholdPolicy;
use crate::stream::input_queues::StreamEnd;

/// A batch with smaller values than this is not searched for shared ones.
const MIN_SHARING_BYTES: usize = 1 << 20;

pub(crate) struct OutputState {
    /// The downstream steps, in hop order, each with its own distributor.
    pub hops: Vec<(String, OutputDistributor)>,
    pub all_targets: OutputDistributor,
    pub error_output: OutputDistributor,
    pub error_policy: ErrorThresholdPolicy,
    /// The number of input rows processed, whether emitted or rejected.
    pub processed_row_count: u64,
    /// For a source step in a preview: how many more rows it may send.
    pub remaining_row_limit: Option<u64>,
    /// Set for the previewed step: the run ends once its sample is full.
    pub is_previewed: bool,
    pub output_hook: Option<OutputHook>,
}

impl OutputState {
    /// Returns `row_count`, capped at `remaining_row_limit`.
    fn limit_row_count(&self, row_count: usize) -> usize {
        self.remaining_row_limit
            .map_or(row_count, |remaining_row_limit| remaining_row_limit.min(row_count as u64) as usize)
    }

    pub fn close(&self, end: StreamEnd) {
        self.hops.iter().for_each(|(_, distributor)| distributor.close(end));
        self.error_output.close(end);
    }
}

impl StepContext {
    /// Returns the target for the downstream step `step_name`, for a step that routes rows.
    pub fn find_target(&self, step_name: &str) -> StepResult<Target> {
        match self.sending.hops.iter().position(|(name, _)| is_same_name(name, step_name)) {
            Some(hop_index) => Ok(Target::Hop(hop_index)),
            None => {
                let message = format!("no enabled hop leads from here to the target step {step_name:?}");
                Err(Failure::new(ErrorCode::InvalidSetting, message).with_value(step_name).into())
            }
        }
    }

    /// Like [`StepContext::find_target`], and also removes that step from [`Target::All`].
    pub fn reserve_exclusive_target(&mut self, step_name: &str) -> StepResult<Target> {
        let target = self.find_target(step_name)?;
        if let Target::Hop(hop_index) = target {
            self.sending.all_targets.remove_hop(hop_index);
        }
        Ok(target)
    }

    /// Returns how many rows count as written for each row that is sent to [`Target::All`].
    pub fn get_fan_out(&self) -> usize {
        self.sending.all_targets.get_fan_out()
    }

    /// Returns whether a later step may read the output field `name`. If not, a pruned column can replace its values.
    pub fn is_output_needed(&self, name: &str) -> bool {
        self.run_state.plan.steps[self.step_index].needed_outputs.contains(name)
    }

    /// Returns whether invalid rows go to an error hop instead of failing the step.
    pub fn has_error_hop(&self) -> bool {
        self.sending.error_policy.has_error_hop()
    }

    /// Returns whether the step has no limit on rejected rows.
    pub fn allows_unlimited_rejects(&self) -> bool {
        self.sending.error_policy.is_unlimited()
    }

    /// Sends `batch` to the downstream steps. A step whose fields are known only at run time, and that has no rows,
    /// sends an empty batch to publish them.
    pub async fn emit(&mut self, batch: Batch) -> StepResult {
        self.emit_to(Target::All, batch).await
    }

    pub async fn emit_to(&mut self, target: Target, batch: Batch) -> StepResult {
        if let Some(hook) = self.sending.output_hook.clone() {
            self.call_output_hook(hook, batch.clone()).await?;
        }
        let row_count = self.sending.limit_row_count(batch.len());
        self.status.samples.lock().output.add_with(row_count, || batch.slice(0, row_count));
        self.send(target, batch).await?;
        self.stop_if_preview_full()
    }

    /// Forwards the rest of the main input unchanged.
    pub async fn forward_input(&mut self) -> StepResult {
        self.set_materialized_fields(MaterializedFields::Nothing);
        while let Some(batch) = self.next_unchecked(Input::MAIN).await? {
            self.emit(batch).await?;
        }
        Ok(())
    }

    /// Applies `transform` to each batch of the main input in parallel, and emits the results in input order.
    ///
    /// `transform` adds the rows that it cannot process to the [`Rejects`], and outputs an arbitrary placeholder for
    /// them.
    pub async fn map<O: Into<BatchOutput>>(
        &mut self,
        transform: impl Fn(&Batch, &mut Rejects) -> StepResult<O> + Send + Sync + 'static,
    ) -> StepResult {
        self.map_erased(Arc::new(move |batch, rejects| transform(batch, rejects).map(Into::into))).await
    }

    async fn map_erased(&mut self, transform: Arc<Transform>) -> StepResult {
        self.set_validates_all_fields(false);
        let mut tasks = self.create_task_set::<StepResult<ProcessedBatch>>();
        // An input error ends the step only after the preceding rows have been emitted.
        let mut end = None;
        while end.is_none() || !tasks.is_empty() {
            let should_receive = end.is_none() && tasks.has_capacity();
            tokio::select! {
                biased;
                completed = tasks.pop(), if !tasks.is_empty() => {
                    if let Some(processed) = completed? {
                        self.emit_processed(processed?).await?;
                    }
                }
                next = self.next_unchecked(Input::MAIN), if should_receive => match next {
                    Ok(Some(batch)) => {
                        let transform = transform.clone();
                        let lazy_columns = self.find_validated_columns(&batch);
                        let task = self.activity.start_task();
                        tasks.push(move || {
                            let _task = task;
                            let mut rejects = find_conversion_errors(&batch, &lazy_columns);
                            let output = transform(&batch, &mut rejects)?;
                            Ok(ProcessedBatch::new(batch, output, rejects))
                        });
                    }
                    other => end = Some(other.map(drop)),
                },
            }
            // Tasks record their own busy time.
            self.busy_since = Instant::now();
        }
        end.unwrap_or(Ok(()))
    }

    /// Emits the valid rows and sends rejected rows to the error hop. If a row fails the step, only the rows before it
    /// are sent.
    pub async fn emit_processed(&mut self, mut processed: ProcessedBatch) -> StepResult {
        let error = self.apply_error_policy(&mut processed, self.sending.processed_row_count).await?;
        self.sending.processed_row_count += processed.input.len() as u64;
        if let Some(hook) = self.sending.output_hook.clone().filter(|_| !processed.parts.is_empty()) {
            self.call_output_hook(hook, processed.merge_in_row_order()).await?;
        }
        let row_count = self.sending.limit_row_count(processed.parts.iter().map(|part| part.rows.len()).sum());
        self.status.samples.lock().output.add_with(row_count, || processed.merge_in_row_order().slice(0, row_count));
        for part in processed.parts {
            self.send(part.target, part.rows).await?;
        }
        error.map_or_else(|| self.stop_if_preview_full(), Err)
    }

    /// Rejects rows before the operator receives them. Returns the remaining rows, and the error that follows them, if
    /// any.
    pub async fn reject_input_rows(
        &mut self,
        batch: Batch,
        rejects: Rejects,
        row_offset: u64,
    ) -> StepResult<(Batch, Option<StepError>)> {
        let mut processed = ProcessedBatch::new(batch.clone(), batch, rejects);
        let error = self.apply_error_policy(&mut processed, row_offset).await?;
        let valid_rows = processed.parts.swap_remove(0).rows;
        self.sending.processed_row_count += (processed.input.len() - valid_rows.len()) as u64;
        Ok((valid_rows, error))
    }

    /// Sends rejected rows to the error hop, and truncates the output at a row that fails the step.
    async fn apply_error_policy(
        &mut self,
        processed: &mut ProcessedBatch,
        row_offset: u64,
    ) -> StepResult<Option<StepError>> {
        self.wait_for_start().await?;
        let rejection = self.sending.error_policy.apply(&processed.input, &processed.rejects, row_offset)?;
        if let Some(rows) = rejection.error_rows {
            self.status.samples.lock().rejected.add(&rows);
            self.add_to_counter(Counter::Rejected, rows.len());
            self.enqueue_batch(None, &rows).await?;
        }
        Ok(rejection.failure.map(|(row, error)| {
            processed.split_by_target(Some(row));
            error
        }))
    }

    async fn call_output_hook(&mut self, hook: OutputHook, batch: Batch) -> StepResult {
        self.wait_for_start().await?;
        let inspection = (hook.inspect)(batch, self.format_settings().clone());
        self.wait_idle(inspection).await
    }

    async fn send(&mut self, target: Target, batch: Batch) -> StepResult {
        self.wait_for_start().await?;
        let allowed_count = self.sending.limit_row_count(batch.len());
        let is_truncated = allowed_count < batch.len();
        let batch = if is_truncated { batch.slice(0, allowed_count) } else { batch };
        let fan_out = match target {
            Target::All => self.get_fan_out(),
            Target::Hop(hop_index) => {
                self.status.samples.lock().get_target_sample(&self.sending.hops[hop_index].0).add(&batch);
                1
            }
        };
        self.status.fields.get_or_init(|| batch.fields().clone());
        if let Some(field_index) = batch.fields().iter().position(|output_field| output_field.name.trim().is_empty())
            && !batch.is_empty()
        {
            fail!(InvalidSetting, "output field number {} has no name", field_index + 1);
        }
        self.add_to_counter(Counter::Written, batch.len() * fan_out);
        self.enqueue_batch(Some(target), &batch).await?;
        for port in self.run_state.plan.steps[self.step_index].output_ports.iter().filter(|_| !batch.is_empty()) {
            self.stop.run_until_cancelled(port.send(batch.clone())).await.ok_or(StepError::Stopped)?;
        }
        self.sending.remaining_row_limit =
            self.sending.remaining_row_limit.map(|limit| limit.saturating_sub(batch.len() as u64));
        if is_truncated || (!self.has_input() && self.run_state.control.are_sources_stopped()) {
            if is_truncated {
                self.run_state.control.mark_truncated();
            }
            self.sending.close(StreamEnd::Complete);
            return Err(StepError::Stopped);
        }
        Ok(())
    }

    /// Queues `batch` for `target`, or for the error hop if `target` is `None`.
    async fn enqueue_batch(&mut self, target: Option<Target>, batch: &Batch) -> StepResult {
        let mut batch = Cow::Borrowed(batch);
        let mut byte_count = batch.count_value_bytes();
        if byte_count >= MIN_SHARING_BYTES {
            batch = Cow::Owned(self.shared_values.map_shared_values(&batch));
            byte_count = batch.count_value_bytes();
        }
        self.receiving.input_queues.batch_size.record_size(byte_count);
        let distributor = match target {
            None => &mut self.sending.error_output,
            Some(Target::All) => &mut self.sending.all_targets,
            Some(Target::Hop(hop_index)) => &mut self.sending.hops[hop_index].1,
        };
        let _idle_guard = IdleGuard::begin(&self.status, &mut self.busy_since, &self.activity);
        let send_chunks = async {
            for mut chunk in batch.chunks(self.execution_context.run_state.config.batch_rows) {
                while byte_count > MAX_BATCH_BYTES
                    && let row_count = chunk.measure_heap_prefix().row_count
                    && row_count < chunk.len()
                {
                    distributor
                        .send(&chunk.slice(0, row_count), &self.status, self.execution_context.format_settings())
                        .await?;
                    chunk = chunk.slice(row_count, chunk.len() - row_count);
                }
                distributor.send(&chunk, &self.status, self.execution_context.format_settings()).await?;
            }
            // Yields, because a step that never meets backpressure would monopolize its worker thread.
            yield_to_any_worker().await;
            Ok(())
        };
        self.execution_context.stop.run_until_cancelled(send_chunks).await.ok_or(StepError::Stopped)?
    }

    fn stop_if_preview_full(&self) -> StepResult {
        if self.sending.is_previewed && self.status.samples.lock().output.is_full() {
            self.stop_run();
            return Err(StepError::Stopped);
        }
        Ok(())
    }
}

type Transform = dyn Fn(&Batch, &mut Rejects) -> StepResult<BatchOutput> + Send + Sync;

//! Streams of rows into and out of a called transformation.

use samovar_core::batch::Batch;
use samovar_core::error::{StepError, StepResult};
use samovar_core::spill::SpillQueue;
use samovar_shared::names::is_same_name;
use tokio::sync::mpsc::{self, Receiver, Sender};

use crate::run::handle::Run;
use crate::run::nesting::CallRequest;
use crate::run::plan::pruning::FieldSet;
use crate::run::plan::{Plan, PlanError, PlannedHop, PlannedStep, StepImplementation};
use crate::run::step::{Input, StepContext};
use crate::stream::batch_output::Target;

/// The called transformation's channel endpoints, by step name.
#[derive(Default)]
pub struct Ports {
    inputs: Vec<(String, Receiver<Batch>)>,
    outputs: Vec<(String, PortSender)>,
}

#[derive(Clone)]
pub(crate) struct PortSender {
    port_index: usize,
    sender: Sender<(usize, Batch)>,
}

impl PortSender {
    /// Ignores a closed channel: a caller that has ended is already stopping this run.
    pub async fn send(&self, batch: Batch) {
        let _ = self.sender.send((self.port_index, batch)).await;
    }
}

impl Plan {
    /// Adds a step for each input port, with a hop to the step that the port names.
    pub(crate) fn with_ports(mut self, ports: Ports) -> Result<Self, PlanError> {
        let find_step = |plan: &Self, name: &str| {
            let step_index = plan.steps.iter().position(|step| is_same_name(&step.name, name));
            step_index.ok_or_else(|| {
                PlanError::from_message(None, format!("no step named {name:?} runs in the called transformation"))
            })
        };
        for (name, port_sender) in ports.outputs {
            let step_index = find_step(&self, &name)?;
            self.steps[step_index].output_ports.push(port_sender);
        }
        for (name, receiver) in ports.inputs {
            let target = find_step(&self, &name)?;
            let port_index = self.steps.len();
            self.steps[target].upstream_steps.push(port_index);
            self.steps.push(PlannedStep {
                name: format!("rows for {name}"),
                implementation: StepImplementation::Port(receiver.into()),
                copy_count: 1,
                is_round_robin: true,
                partitions: None,
                hops: vec![PlannedHop {
                    partitions: self.steps[target].partitions.clone(),
                    name,
                    target: Some(target),
                    copy_count: self.steps[target].copy_count,
                    is_error_hop: false,
                }],
                upstream_steps: Vec::new(),
                depth: 0,
                source_steps: Vec::new(),
                named_fields: Vec::new(),
                error_rules: None,
                row_limit: None,
                is_previewed: false,
                output_ports: Vec::new(),
                needed_inputs: FieldSet::All,
                needed_outputs: FieldSet::All,
            });
        }
        Ok(self)
    }
}

/// Maps a step's inputs and outputs to those of a called transformation.
pub trait StreamMapping: Send {
    /// Returns each forwarded input, with the name of the called step that receives it.
    fn list_inputs(&self) -> Vec<(Input, String)>;
    /// Returns the names of the called steps whose rows are returned.
    fn list_outputs(&self) -> Vec<String>;
    /// Converts `batch` for the input port at `port_index`.
    fn map_input(&mut self, port_index: usize, batch: Batch) -> StepResult<Batch>;
    /// Converts `batch` from the output port at `port_index`, and returns it with its target.
    fn map_output(&mut self, port_index: usize, batch: Batch) -> StepResult<(Target, Batch)>;
}

impl StepContext {
    /// Runs a transformation while streaming rows into and out of it. Its failure fails this step.
    ///
    /// Any input that has rows is forwarded while output is drained concurrently, so the two graphs cannot deadlock.
    pub async fn run_streaming_call(&mut self, mut call: CallRequest, mapping: &mut dyn StreamMapping) -> StepResult {
        let mut open_inputs = Vec::new();
        for (port_index, (input, step)) in mapping.list_inputs().into_iter().enumerate() {
            let (sender, receiver) = mpsc::channel(1);
            call.ports.inputs.push((step, receiver));
            open_inputs.push((port_index, input, sender));
        }
        let (output_sender, mut output_receiver) = mpsc::channel(1);
        let create_port_sender = |(port_index, step)| (step, PortSender { port_index, sender: output_sender.clone() });
        call.ports.outputs = mapping.list_outputs().into_iter().enumerate().map(create_port_sender).collect();

        self.wait_for_start().await?;
        // On an early return the run is stopped before its inputs close, so it never treats an aborted stream as
        // complete.
        let run = StopOnDrop(self.start_call(call)?);
        let mut pending_input: Option<(Sender<Batch>, Batch)> = None;
        loop {
            let inputs = open_inputs.iter().map(|(_, input, _)| *input).collect::<Vec<_>>();
            let pending = pending_input.clone();
            let send_pending = async {
                let (sender, batch) = pending?;
                sender.send(batch).await.ok()
            };
            tokio::select! {
                biased;
                Some((port_index, batch)) = output_receiver.recv() => {
                    let (target, batch) = mapping.map_output(port_index, batch)?;
                    self.emit_to(target, batch).await?;
                }
                _ = run.0.wait() => break,
                _ = send_pending, if pending_input.is_some() => pending_input = None,
                next = self.next_from_any(&inputs), if pending_input.is_none() && !inputs.is_empty() => match next? {
                    (index, Some(batch)) => pending_input = Some((open_inputs[index].2.clone(), mapping.map_input(open_inputs[index].0, batch)?)),
                    (index, None) => drop(open_inputs.remove(index)),
                },
            }
        }
        while let Ok((port_index, batch)) = output_receiver.try_recv() {
            let (target, batch) = mapping.map_output(port_index, batch)?;
            self.emit_to(target, batch).await?;
        }
        self.finish_call(&run.0).await
    }

    /// Runs a transformation on the batches of `input`, which its step `input_step` receives, and returns the rows of
    /// `output_step`. `input` is not consumed.
    pub async fn run_buffered_call(
        &mut self,
        mut call: CallRequest,
        (input_step, input): (&str, &SpillQueue),
        output_step: Option<&str>,
    ) -> StepResult<SpillQueue> {
        let (input_sender, input_receiver) = mpsc::channel(1);
        call.ports.inputs.push((input_step.to_owned(), input_receiver));
        let (sender, mut output_receiver) = mpsc::channel(1);
        call.ports.outputs.extend(output_step.map(|step| (step.to_owned(), PortSender { port_index: 0, sender })));
        let mut input_sender = Some(input_sender);
        let run = StopOnDrop(self.start_call(call)?);
        let mut output = SpillQueue::new(self.memory_pool());
        let mut sent_count = 0;
        loop {
            let sender = input_sender.clone();
            tokio::select! {
                biased;
                Some((_, batch)) = output_receiver.recv() => output.push(&batch)?,
                _ = run.0.wait() => break,
                Some(permit) = async { sender?.reserve_owned().await.ok() } => match input.get(sent_count)? {
                    Some(batch) => {
                        permit.send(batch);
                        sent_count += 1;
                    }
                    None => input_sender = None,
                },
            }
        }
        while let Ok((_, batch)) = output_receiver.try_recv() {
            output.push(&batch)?;
        }
        self.finish_call(&run.0).await.map(|()| output)
    }

    /// Takes over the result files of `run`, and returns its error if it has failed.
    async fn finish_call(&mut self, run: &Run) -> StepResult {
        let result = self.wait_for_result(run).await;
        self.run_state.nesting.result.lock().add_files(&result);
        match result.success {
            true => Ok(()),
            false if self.stop.is_cancelled() => Err(StepError::Stopped),
            false => Err(run.get_first_error().await),
        }
    }
}

struct StopOnDrop(Run);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

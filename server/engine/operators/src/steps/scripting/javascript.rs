//! Runs a script as column kernels if it compiles. Otherwise sends input batches to the script thread, and emits the
//! rows that it returns.

use samovar_core::error::StepError;
use samovar_shared::api::run::LogLevel;
use samovar_shared::steps::scripting::javascript::JavaScript;
use tokio::sync::mpsc;

use super::rows::{ScriptPlan, run_rows};
use super::sink::{Event, Sink};
use super::stateless::map_batches;
use crate::prelude::*;

impl Operator for JavaScript {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        // Only the fields that the script references are read, and they are known once the first batch has arrived.
        cx.set_validated_fields(Vec::new());
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let plan = ScriptPlan::new(self, &input, cx.build_output_fields(self, &input), cx.has_error_hop())?;
        cx.set_validated_fields(plan.list_read_fields());
        if let Some(program) = plan.compile_columns(cx) {
            cx.logger().write(LogLevel::Debug, "The script is evaluated by column.");
            return map_batches(cx, plan, program).await;
        }
        let (batch_sender, batch_receiver) = mpsc::channel(1);
        let (event_sender, mut event_receiver) = mpsc::channel(1);
        let sink = Sink::new(&plan, cx.batch_rows(), event_sender);
        let script_completion = samovar_script::spawn(cx, move |engine| run_rows(engine, &plan, batch_receiver, sink))?;
        let mut batch_sender = Some(batch_sender);
        while let Some(event) = event_receiver.recv().await {
            match event {
                Event::RequestBatch => match (cx.next().await?, &batch_sender) {
                    (Some(batch), Some(batch_sender)) => {
                        batch_sender.send(batch).await.map_err(|_| StepError::Stopped)?
                    }
                    _ => batch_sender = None,
                },
                Event::Processed(processed) => cx.emit_processed(*processed).await?,
                Event::Put(rows) => cx.emit(rows).await?,
                Event::Abort => {
                    cx.logger().info("The script set trans_Status to ABORT_TRANSFORMATION, which stops the run.");
                    cx.stop_run();
                }
            }
        }
        script_completion.await
    }
}

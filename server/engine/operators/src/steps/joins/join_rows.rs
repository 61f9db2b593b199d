use samovar_compute::condition::BoundCondition;
use samovar_compute::relational::{CartesianProduct, ProductOrder, RewindableRowBuffer, take_and_concat_columns};
use samovar_shared::steps::joins::join_rows::JoinRows;

use crate::common::join::build_joined_fields;
use crate::prelude::*;

impl Operator for JoinRows {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut steps: Vec<String> = cx.iter_inputs().map(|(step, _)| step.to_owned()).collect();
        self.order_steps(&mut steps);
        cx.set_validated_fields(self.condition.list_field_names().into_iter().map(String::from).collect());
        let Some((main_step, other_steps)) = steps.split_first() else { return Ok(()) };
        let main_input = cx.find_input(main_step)?;
        let mut buffers = Vec::new();
        for step in other_steps {
            let input = cx.find_input(step)?;
            let mut buffer = RewindableRowBuffer::new(&cx.create_task_context());
            while let Some(batch) = cx.next_from(input).await? {
                buffer.push(batch)?;
            }
            buffers.push(buffer);
        }
        if cx.peek_fields(main_input).await?.is_none() || buffers.iter().any(|buffer| buffer.count_blocks() == 0) {
            while cx.next_from(main_input).await?.is_some() {}
            return Ok(());
        }

        // The declaration orders the inputs itself, so it receives them in hop order.
        let mut inputs = Vec::new();
        for (step, input) in cx.iter_inputs().map(|(step, input)| (step.to_owned(), input)).collect::<Vec<_>>() {
            inputs.push((step, cx.resolve_input_fields(input).await?));
        }
        let output = build_joined_fields(self, inputs.iter().map(|(step, fields)| (step.as_str(), &**fields)), cx);
        let has_condition = !self.condition.list_field_names().is_empty();
        let condition = has_condition
            .then(|| BoundCondition::bind(&self.condition, &output, cx.format_settings()))
            .transpose()?
            .map(Arc::new);

        let mut tasks = cx.create_task_set::<ProcessedBatch>();
        while let Some(batch) = cx.next_from(main_input).await? {
            let mut main_buffer = RewindableRowBuffer::new(&cx.create_task_context());
            main_buffer.push(batch)?;
            let mut product =
                CartesianProduct::new(std::iter::once(&main_buffer).chain(&buffers), ProductOrder::LastFastest)?;
            loop {
                while tasks.has_capacity()
                    && let Some(parts) = product.next(cx.batch_rows())?
                {
                    let output = output.clone();
                    let condition = condition.clone();
                    tasks.push(move || filter_matches(take_and_concat_columns(&output, &parts), condition.as_deref()));
                }
                let Some(processed) = tasks.pop().await? else { break };
                cx.emit_processed(processed).await?;
            }
        }
        Ok(())
    }
}

fn filter_matches(rows: Batch, condition: Option<&BoundCondition>) -> ProcessedBatch {
    let mut rejects = Rejects::default();
    let output = match condition {
        Some(condition) => {
            BatchOutput::with_routes(rows.clone(), vec![(Target::All, condition.evaluate(&rows, &mut rejects))])
        }
        None => rows.clone().into(),
    };
    ProcessedBatch::new(rows, output, rejects)
}

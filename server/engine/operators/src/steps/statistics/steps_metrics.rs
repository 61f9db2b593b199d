use samovar_runtime::Counter;
use samovar_shared::steps::statistics::steps_metrics::StepsMetrics;

use crate::common::columns::select_named_values;
use crate::prelude::*;

impl Operator for StepsMetrics {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.steps.is_empty() {
            fail!(InvalidSetting, "name at least one step to report");
        }
        let metric_fields = self.build_metric_fields(cx.variables());
        let mut output = BatchBuilder::new(cx.build_output_fields(self, &Fields::new()));
        for step in &self.steps {
            let copy_index = usize::try_from(step.copy_index).unwrap_or(usize::MAX);
            let Some(metrics) = cx.wait_for_copy_metrics(&step.name, copy_index).await? else {
                // A preview runs only the steps upstream of the previewed step.
                if step.required && cx.io().allows_writes() {
                    fail!(
                        InvalidSetting,
                        "copy {} of the required step {:?} is not running",
                        step.copy_index,
                        step.name
                    );
                }
                continue;
            };
            let document = cx.document();
            let type_id =
                document.find_step_index(&metrics.name).map(|index| document.steps()[index].type_id.to_string());
            let counters = metrics.counters;
            let counts =
                [counters.input, counters.output, counters.read, counters.updated, counters.written, counters.rejected];
            let numbers = counts.into_iter().chain([metrics.elapsed_ms]).map(|number| Value::Integer(number as i64));
            let values = [Value::from(metrics.name), Value::from(type_id)].into_iter().chain(numbers);
            output.push(select_named_values(&metric_fields, values))?;
        }
        cx.add_to_counter(Counter::Read, output.len());
        cx.emit(output.finish()).await
    }
}

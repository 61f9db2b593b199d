use samovar_shared::steps::flow::filter_rows::FilterRows;

use crate::prelude::*;

impl Operator for FilterRows {
    fn get_field_access(&self) -> FieldAccess {
        let other_fields = self.condition.list_field_names().into_iter().map(str::to_owned).collect();
        FieldAccess::Named { other_fields, forwards_input: true }
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let condition =
            samovar_compute::condition::BoundCondition::bind(&self.condition, &input, cx.format_settings())?;
        // A name that matches no step is treated as unset (FilterRowsMeta.searchInfoAndTargetSteps).
        let find_target = |name: &str| cx.document().find_step(name).map(|_| cx.find_target(name)).transpose();
        let targets = match (find_target(&self.true_step)?, find_target(&self.false_step)?) {
            (None, None) => [Some(Target::All), None],
            (true_target, false_target) => [true_target, false_target],
        };
        cx.map(move |batch, rejects| {
            let matches = condition.evaluate(batch, rejects);
            let routes = targets.into_iter().zip([matches.clone(), !&matches]);
            Ok(BatchOutput::with_routes(
                batch.clone(),
                routes.filter_map(|(target, mask)| Some((target?, mask))).collect(),
            ))
        })
        .await
    }
}

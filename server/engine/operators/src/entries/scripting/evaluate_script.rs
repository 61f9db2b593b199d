use samovar_shared::entries::scripting::evaluate_script::EvaluateScript;

use crate::entries::prelude::*;

impl Action for EvaluateScript {
    const INHERITS_ERROR_COUNT: bool = true;

    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let source = self.script.as_str().to_owned();
        let previous_result = cx.result.clone();
        let result = samovar_script::spawn(cx, move |engine| {
            samovar_script::evaluate_job_script(engine, &source, previous_result)
        })?
        .await;
        cx.result.error_count = 0;
        result
    }
}

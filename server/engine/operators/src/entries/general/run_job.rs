use samovar_runtime::InheritedVariables;
use samovar_shared::entries::general::call::CallSettings;
use samovar_shared::entries::general::run_job::RunJob;

use crate::entries::arguments::format_field;
use crate::entries::prelude::*;

impl Action for RunJob {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        super::call::execute_call(self, &self.call, cx, |cx, row| build_inheritance(&self.call, cx, row)).await
    }
}

/// As in JobEntryJob: a field takes precedence over a configured value, "all parameters" means this job's parameters
/// and not its variables, and a configured name that the called job does not declare is dropped.
fn build_inheritance(call: &CallSettings, cx: &EntryContext, row: Option<&Batch>) -> StepResult<InheritedVariables> {
    let mut parameters = Vec::new();
    if call.pass_all {
        parameters.extend(cx.list_parameter_defaults());
    }
    if call.pass_all || call.copy_parameters {
        parameters.extend(cx.get_explicit_parameters().iter().cloned());
    }
    for parameter in &call.parameters {
        let is_from_field = !parameter.field.trim().is_empty();
        let value =
            if is_from_field { format_field(row, &parameter.field, cx)? } else { cx.substitute(&parameter.value) };
        parameters.push((parameter.name.clone(), value));
    }
    parameters.retain(|(_, value)| !value.is_empty());
    Ok(InheritedVariables { variables: cx.variables().clone(), parameters, should_fill_parameters: false })
}

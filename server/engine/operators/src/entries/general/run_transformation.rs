use samovar_runtime::InheritedVariables;
use samovar_shared::entries::general::call::CallSettings;
use samovar_shared::entries::general::run_transformation::RunTransformation;
use samovar_shared::variables::Origin;

use crate::entries::arguments::format_field;
use crate::entries::prelude::*;

impl Action for RunTransformation {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        super::call::execute_call(self, &self.call, cx, |cx, row| {
            if self.clear_rows {
                cx.result.rows = Arc::default();
            }
            if self.clear_files {
                cx.result.files = Arc::default();
            }
            build_inheritance(&self.call, cx, row)
        })
        .await
    }
}

/// As in JobEntryTrans: a configured value takes precedence over a field, and a parameter with neither takes this job's
/// variable. Later values can reference earlier ones.
fn build_inheritance(call: &CallSettings, cx: &EntryContext, row: Option<&Batch>) -> StepResult<InheritedVariables> {
    let mut variables = cx.variables().clone();
    let mut parameters = Vec::new();
    for parameter in call.parameters.iter().filter(|parameter| !parameter.name.is_empty()) {
        let value = match variables.substitute(&parameter.value) {
            value if !value.trim().is_empty() => value,
            _ if !parameter.field.trim().is_empty() => format_field(row, &parameter.field, cx)?,
            blank => variables.get(&parameter.name).map_or(blank, str::to_owned),
        };
        variables.set(&parameter.name, &value, Origin::Supplied);
        parameters.push((parameter.name.clone(), value));
    }
    Ok(cx.build_inherited_variables(parameters, call.pass_all))
}

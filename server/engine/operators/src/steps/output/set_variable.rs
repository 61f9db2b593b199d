use samovar_runtime::VariableScope;
use samovar_shared::steps::output::set_variable::{SetVariable, StepVariableScope, VariableFromField};

use crate::prelude::*;

impl Operator for SetVariable {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(batch) = cx.next().await? else {
            let mut defaults = self.variables.iter().filter(|assignment| !assignment.default_value.is_empty());
            return defaults
                .try_for_each(|assignment| assign_variable(assignment, &cx.substitute(&assignment.default_value), cx));
        };
        for assignment in &self.variables {
            let column = find_column_index(batch.fields(), &assignment.field)?;
            let format = TextFormat::new(&batch.fields()[column], cx.format_settings());
            let value = batch.column(column).get(0);
            let text = if self.use_formatting { format.to_text(&value) } else { format.to_compatible_string(&value) };
            assign_variable(assignment, &text.unwrap_or_default(), cx)?;
        }
        cx.emit(batch.slice(0, 1)).await?;
        if batch.len() > 1 || cx.next().await?.is_some() {
            fail!(InvalidValue, "a second row arrived, but variables can be set from only one");
        }
        Ok(())
    }
}

fn assign_variable(assignment: &VariableFromField, value: &str, cx: &StepContext) -> StepResult {
    let scope = match assignment.scope {
        StepVariableScope::Global => VariableScope::Global,
        // A preview has no parent job, so the assignment has no effect.
        _ if !cx.io().allows_writes() => VariableScope::AllJobs,
        StepVariableScope::ParentJob => VariableScope::Jobs(1),
        StepVariableScope::GrandparentJob => VariableScope::Jobs(2),
        StepVariableScope::RootJob => VariableScope::AllJobs,
    };
    cx.set_variable(&assignment.variable, Some(value), scope)
}

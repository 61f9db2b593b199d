use samovar_runtime::VariableScope;
use samovar_shared::entries::general::set_variables::{JobVariableScope, SetVariables};

use crate::entries::prelude::*;

impl Action for SetVariables {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let file = cx.substitute(&self.file);
        if !file.is_empty() {
            let bytes = cx.files().read(&cx.files().resolve_url(&file)?)?;
            for (name, value) in
                samovar_io::properties::parse_properties(&bytes).with_context(|| format!("cannot read {file}"))?
            {
                assign_variable(self, &name, Some(&value), self.file_scope, cx)?;
            }
        }
        for variable in &self.variables {
            assign_variable(
                self,
                &variable.name,
                Some(variable.value.as_str()).filter(|value| !value.is_empty()),
                variable.scope,
                cx,
            )?;
        }
        Ok(true)
    }
}

fn assign_variable(
    entry: &SetVariables,
    name: &str,
    value: Option<&str>,
    scope: JobVariableScope,
    cx: &mut EntryContext,
) -> StepResult {
    let resolve = |text: &str| if entry.substitute { cx.substitute(text) } else { text.to_owned() };
    let variable_scope = match scope {
        JobVariableScope::Global => VariableScope::Global,
        JobVariableScope::CurrentJob => VariableScope::Jobs(1),
        JobVariableScope::ParentJob => VariableScope::Jobs(2),
        JobVariableScope::RootJob => VariableScope::AllJobs,
    };
    let name = resolve(name);
    let value = value.map(resolve);
    cx.set_variable(&name, value.as_deref(), variable_scope)
}

//! Mapping and Simple mapping.

use samovar_runtime::{CallRequest, Input, StreamMapping};
use samovar_shared::steps::flow::called::{CalledTransformation, PassedVariables};
use samovar_shared::steps::flow::mapping::{InputRenames, Mapping, Rename};
use samovar_shared::steps::flow::simple_mapping::SimpleMapping;

use crate::prelude::*;

const INPUT_TYPE: &str = "MappingInput";
const OUTPUT_TYPE: &str = "MappingOutput";

impl Operator for Mapping {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let call = prepare_call(&self.called, &self.variables, cx)?;
        let mut ports = RenamingPorts::default();
        for mapping in &self.inputs {
            let input = if mapping.source.is_empty() { Input::MAIN } else { cx.find_input(&mapping.source)? };
            ports.inputs.push((
                input,
                find_mapping_step(&call, &mapping.inner_step, INPUT_TYPE)?,
                Some(&mapping.renames),
            ));
        }
        for mapping in &self.outputs {
            let target =
                if mapping.target.is_empty() { Target::All } else { cx.reserve_exclusive_target(&mapping.target)? };
            ports.outputs.push((target, find_mapping_step(&call, &mapping.inner_step, OUTPUT_TYPE)?, &mapping.renames));
        }
        // Kettle connects hops that have no explicit mapping to the only step that can receive them.
        if self.inputs.is_empty() && cx.has_input() {
            ports.inputs.push((Input::MAIN, find_mapping_step(&call, "", INPUT_TYPE)?, None));
        }
        if self.outputs.is_empty() {
            ports.outputs.extend(find_mapping_step(&call, "", OUTPUT_TYPE).map(|step| (Target::All, step, &[][..])));
        }
        cx.run_streaming_call(call, &mut ports).await
    }
}

impl Operator for SimpleMapping {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let call = prepare_call(&self.called, &self.variables, cx)?;
        let inputs = vec![(Input::MAIN, find_mapping_step(&call, "", INPUT_TYPE)?, Some(&self.input))];
        let outputs = vec![(Target::All, find_mapping_step(&call, "", OUTPUT_TYPE)?, &self.output[..])];
        cx.run_streaming_call(call, &mut RenamingPorts { inputs, outputs }).await
    }
}

/// Runs `call` with the main input sent to its `input_step`, and outputs the rows of its `output_step`.
pub(super) async fn stream_rows(
    cx: &mut StepContext,
    call: CallRequest,
    input_step: String,
    output_step: Option<String>,
) -> StepResult {
    let outputs = Vec::from_iter(output_step.map(|step| (Target::All, step, &[][..])));
    cx.run_streaming_call(call, &mut RenamingPorts { inputs: vec![(Input::MAIN, input_step, None)], outputs }).await
}

pub(super) fn prepare_call(
    called: &CalledTransformation,
    variables: &PassedVariables,
    cx: &StepContext,
) -> StepResult<CallRequest> {
    let assignments = variables.listed.iter().filter(|variable| !variable.name.is_empty()).map(|variable| {
        let value = Some(cx.substitute(&variable.value)).filter(|value| !value.trim().is_empty());
        (
            variable.name.clone(),
            value.unwrap_or_else(|| cx.variables().get(&variable.name).unwrap_or_default().to_owned()),
        )
    });
    Ok(cx.build_call(
        cx.load_document(&called.to_callee())?,
        cx.build_inherited_variables(assignments.collect(), variables.inherit_all),
    ))
}

/// Returns the name of the called file's step `name`, or of its only step of type `type_id`.
fn find_mapping_step(call: &CallRequest, name: &str, type_id: &str) -> StepResult<String> {
    let steps: Vec<_> = call.file.document.steps().iter().filter(|step| step.type_id == type_id).collect();
    let path = call.file.path.display();
    match (steps.iter().find(|step| samovar_shared::names::is_same_name(&step.name, name)), &steps[..]) {
        (Some(step), _) | (None, [step]) => Ok(step.name.clone()),
        (None, []) => fail!(InvalidSetting, "{path} has no {type_id} step"),
        (None, _) => fail!(
            InvalidSetting,
            "{path} has several {type_id} steps, and none is named {name:?}; specify which to use"
        ),
    }
}

#[derive(Default)]
struct RenamingPorts<'a> {
    inputs: Vec<(Input, String, Option<&'a InputRenames>)>,
    outputs: Vec<(Target, String, &'a [Rename])>,
}

impl StreamMapping for RenamingPorts<'_> {
    fn list_inputs(&self) -> Vec<(Input, String)> {
        self.inputs.iter().map(|(input, step, _)| (*input, step.clone())).collect()
    }

    fn list_outputs(&self) -> Vec<String> {
        self.outputs.iter().map(|(_, step, _)| step.clone()).collect()
    }

    fn map_input(&mut self, port_index: usize, batch: Batch) -> StepResult<Batch> {
        let mut fields = Fields::clone(batch.fields());
        for rename in self.inputs[port_index].2.iter().flat_map(|renames| &renames.mappings) {
            let index = find_column_index(&fields, &rename.from)?;
            fields[index].name.clone_from(&rename.to);
        }
        Ok(batch.extend(&Arc::new(fields), []))
    }

    fn map_output(&mut self, port_index: usize, batch: Batch) -> StepResult<(Target, Batch)> {
        let (target, _, renames) = &self.outputs[port_index];
        let reverted_renames =
            self.inputs.iter().filter_map(|(.., renames)| *renames).filter(|renames| renames.rename_on_output);
        let reverted_renames =
            reverted_renames.flat_map(|renames| &renames.mappings).map(|rename| (&rename.to, &rename.from));
        let mut fields = Fields::clone(batch.fields());
        for (from, to) in reverted_renames.chain(renames.iter().map(|rename| (&rename.from, &rename.to))) {
            if let Some(index) = fields.find_index(from) {
                fields[index].name.clone_from(to);
            }
        }
        Ok((*target, batch.extend(&Arc::new(fields), [])))
    }
}

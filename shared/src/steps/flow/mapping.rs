use super::called::{CalledTransformation, PassedVariables};
use crate::steps::Callee;
use crate::steps::prelude::*;

/// Streams rows through another transformation, which may have several inputs and outputs.
#[derive(Clone, Debug, Step)]
#[step(id = "Mapping", name = "Mapping (sub-transformation)", name_zh = "映射 (子转换)", family = Flow, icon = LuWorkflow)]
#[step(input = Optional, new_xml = "<specification_method>filename</specification_method>")]
#[settings(inert = "allow_multiple_input", inert = "allow_multiple_output")]
pub struct Mapping {
    pub called: CalledTransformation,
    /// The input streams.
    #[setting(xml = "mappings/input/mapping")]
    pub inputs: Vec<MappedInput>,
    /// The output streams.
    #[setting(xml = "mappings/output/mapping")]
    pub outputs: Vec<MappedOutput>,
    #[setting(section = "Parameters", xml = "mappings/parameters")]
    pub variables: PassedVariables,
    /// The field names that Kettle 2 wrote instead of streams.
    #[setting(xml = "input/connector", item = "field", label = "A mapping saved by Kettle 2", hidden, unsupported)]
    pub old_connectors: Vec<String>,
}

#[derive(Clone, Debug, Settings)]
pub struct MappedInput {
    /// The source step in this transformation. If empty, all input steps that no other row lists.
    #[setting(xml = "input_step", label = "From step")]
    pub source: SourceStep,
    /// The Mapping input step that receives the rows. It may be empty if there is only one.
    #[setting(xml = "output_step", label = "Mapping input step", callee_step)]
    pub inner_step: String,
    /// Marks the main data path in Spoon.
    #[setting(new = true, hidden)]
    pub main_path: bool,
    pub renames: InputRenames,
}

#[derive(Clone, Debug, Settings)]
pub struct InputRenames {
    /// The fields to rename when rows enter the sub-transformation.
    #[setting(xml = "connector", label = "Input field mapping")]
    pub mappings: Vec<Rename>,
    /// Restore the original field names on output.
    #[setting(xml = "rename_on_output", label = "Restore names on output", new = true)]
    pub rename_on_output: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct MappedOutput {
    /// The Mapping output step that supplies the rows. It may be empty if there is only one.
    #[setting(xml = "input_step", label = "Mapping output step", callee_step)]
    pub inner_step: String,
    /// The target step in this transformation. If empty, all next steps that no other row lists.
    #[setting(xml = "output_step", label = "To step")]
    pub target: TargetStep,
    /// Marks the main data path in Spoon.
    #[setting(new = true, hidden)]
    pub main_path: bool,
    /// The fields to rename when rows leave the sub-transformation.
    #[setting(xml = "connector", label = "Output field mapping")]
    pub renames: Vec<Rename>,
}

#[derive(Clone, Debug, Settings)]
pub struct Rename {
    /// The original field name.
    #[setting(xml = "parent")]
    pub from: String,
    /// The new field name.
    #[setting(xml = "child")]
    pub to: String,
}

impl StepLogic for Mapping {
    fn derive_fields(&self, _: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.mark_incomplete();
    }

    fn get_callee(&self) -> Option<Callee> {
        Some(self.called.to_callee())
    }
}

use super::called::{CalledTransformation, PassedVariables};
use super::mapping::{InputRenames, Rename};
use crate::steps::Callee;
use crate::steps::prelude::*;

/// Streams rows through another transformation that has one input and one output.
#[derive(Clone, Debug, Step)]
#[step(id = "SimpleMapping", name = "Simple mapping (sub-transformation)", family = Flow, icon = LuWorkflow)]
#[step(input = Optional, new_xml = "<specification_method>filename</specification_method>")]
pub struct SimpleMapping {
    pub called: CalledTransformation,
    #[setting(xml = "mappings/input/mapping")]
    pub input: InputRenames,
    /// The fields to rename when rows leave the sub-transformation.
    #[setting(xml = "mappings/output/mapping/connector", label = "Output field mapping")]
    pub output: Vec<Rename>,
    #[setting(section = "Parameters", xml = "mappings/parameters")]
    pub variables: PassedVariables,
}

impl StepLogic for SimpleMapping {
    fn derive_fields(&self, _: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.mark_incomplete();
    }

    fn get_callee(&self) -> Option<Callee> {
        Some(self.called.to_callee())
    }
}

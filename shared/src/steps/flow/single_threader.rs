use super::called::CalledTransformation;
use crate::steps::Callee;
use crate::steps::prelude::*;

/// Sends rows through another transformation in batches. Sort rows, Memory group by, Unique rows, Row denormaliser and
/// Join rows in it output their rows at the end of each batch.
#[derive(Clone, Debug, Step)]
#[step(id = "SingleThreader", name = "Single threader", family = Flow, icon = LuWorkflow, error_hop)]
#[step(new_xml = "<specification_method>filename</specification_method><trans_object_id/>")]
pub struct SingleThreader {
    pub called: CalledTransformation,
    /// The called step that receives the rows, usually an Injector or a Mapping input specification.
    #[setting(xml = "inject_step", label = "Injector step", callee_step, required)]
    pub inject_step: Templated,
    /// The called step whose rows are output.
    #[setting(xml = "retrieve_step", label = "Retrieval step", callee_step)]
    pub retrieve_step: Templated,
    /// The number of rows in a batch. Empty or 0 means no limit.
    #[setting(new = "100", integer)]
    pub batch_size: Templated,
    /// The milliseconds after which the next row ends a batch. Empty or 0 means no limit.
    #[setting(integer)]
    pub batch_time: Templated,
    /// The called file inherits all variables of this run, which also set its parameters.
    #[setting(section = "Parameters", xml = "parameters/pass_all_parameters", absent = true)]
    pub pass_all_parameters: bool,
    /// Each row sets the called file's parameter of that name, or otherwise a variable.
    #[setting(xml = "parameters/parameter")]
    pub parameters: Vec<PassedParameter>,
}

#[derive(Clone, Debug, Settings)]
pub struct PassedParameter {
    /// The name of the parameter or variable.
    pub name: String,
    /// Its value.
    pub value: Templated,
}

impl StepLogic for SingleThreader {
    fn derive_fields(&self, _: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.mark_incomplete();
    }

    fn get_callee(&self) -> Option<Callee> {
        Some(self.called.to_callee())
    }
}

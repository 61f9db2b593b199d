use crate::steps::prelude::*;

/// Sets variables from a single input row. They are visible to subsequent job entries, but not to this transformation.
#[derive(Clone, Debug, Step)]
#[step(id = "SetVariable", name = "Set variables", name_zh = "设置变量", family = Output, icon = LuVariable)]
#[step(input = Optional)]
pub struct SetVariable {
    /// The variables to set. A second row fails the run.
    #[setting(xml = "fields/field")]
    pub variables: Vec<VariableFromField>,
    /// Format numbers and dates with the masks of their fields.
    #[setting(label = "Apply formatting", new = true)]
    pub use_formatting: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct VariableFromField {
    /// The field that contains the value. A null becomes an empty string.
    #[setting(xml = "field_name")]
    pub field: InputField,
    /// The name of the variable.
    #[setting(xml = "variable_name", required)]
    pub variable: String,
    /// The scope of the variable.
    #[setting(xml = "variable_type", label = "Variable scope", new = "ROOT_JOB")]
    pub scope: StepVariableScope,
    /// The value if there is no input row. If empty, the variable is then not changed.
    pub default_value: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum StepVariableScope {
    #[choice(code = "JVM", label = "Valid in the whole run (JVM)")]
    Global,
    #[choice(code = "PARENT_JOB", label = "Valid in the parent job")]
    ParentJob,
    #[choice(code = "GP_JOB", label = "Valid in the grand-parent job")]
    GrandparentJob,
    #[choice(code = "ROOT_JOB", label = "Valid in the root job")]
    RootJob,
}

impl StepLogic for SetVariable {}

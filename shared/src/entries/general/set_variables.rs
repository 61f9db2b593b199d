use crate::steps::prelude::*;

/// Sets variables for subsequent entries, from a list or from a properties file.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "SET_VARIABLES", name = "Set variables", name_zh = "设置变量", family = General, icon = LuVariable)]
pub struct SetVariables {
    /// The variables to set, in order. A row can reference the variables of previous rows.
    #[setting(xml = "fields/field")]
    pub variables: Vec<Assignment>,
    /// Expand variables in names and values immediately. Otherwise a value is expanded on each use.
    #[setting(xml = "replacevars", label = "Substitute variables", new = true)]
    pub substitute: bool,
    /// A file of `NAME=value` lines in UTF-8, applied before the list.
    #[setting(section = "Properties file", xml = "filename")]
    pub file: FilePath,
    /// The scope of the variables from the file.
    #[setting(xml = "file_variable_type", label = "Variable scope")]
    pub file_scope: JobVariableScope,
}

#[derive(Clone, Debug, Settings)]
pub struct Assignment {
    /// The name of the variable.
    #[setting(xml = "variable_name", required)]
    pub name: Templated,
    /// The value. If empty, the variable is unset.
    #[setting(xml = "variable_value")]
    pub value: Templated,
    /// The scope of the variable.
    #[setting(xml = "variable_type", label = "Variable scope", new = "CURRENT_JOB")]
    pub scope: JobVariableScope,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum JobVariableScope {
    #[choice(code = "JVM", label = "Valid in the whole run (JVM)")]
    Global,
    #[choice(code = "CURRENT_JOB", label = "Valid in the current job")]
    CurrentJob,
    #[choice(code = "PARENT_JOB", label = "Valid in the parent job")]
    ParentJob,
    #[choice(code = "ROOT_JOB", label = "Valid in the root job")]
    RootJob,
}

impl StepLogic for SetVariables {}

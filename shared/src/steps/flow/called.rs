use crate::document::Kind;
use crate::steps::Callee;
use crate::steps::prelude::*;

/// The transformation that a step runs.
#[derive(Clone, Debug, Settings)]
pub struct CalledTransformation {
    /// The file to run.
    #[setting(xml = "filename", label = "Transformation")]
    pub file: FilePath,
    /// The name in a file repository. Used if no file is set.
    #[setting(xml = "trans_name", label = "Repository object name", when = "!file")]
    pub repository_name: Templated,
    /// The directory in the file repository.
    #[setting(xml = "directory_path", label = "Repository directory", when = "!file")]
    pub directory: Templated,
}

impl CalledTransformation {
    pub fn to_callee(&self) -> Callee {
        Callee::new(Kind::Transformation, &self.file, &self.directory, &self.repository_name)
    }
}

/// The variables that a step passes to the file that it runs.
#[derive(Clone, Debug, Settings)]
pub struct PassedVariables {
    /// Each row sets the called file's parameter of that name, or otherwise a variable.
    #[setting(xml = "variablemapping", label = "Parameters")]
    pub listed: Vec<PassedVariable>,
    /// The called file inherits all variables of this run, which also set its parameters.
    #[setting(xml = "inherit_all_vars", label = "Inherit all variables", new = true)]
    pub inherit_all: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct PassedVariable {
    /// The name of the parameter or variable.
    #[setting(xml = "variable")]
    pub name: String,
    /// For an executor step: the field that supplies the value.
    #[setting(lenient)]
    pub field: InputField,
    /// The value. If it expands to an empty string, the parameter's default applies.
    #[setting(xml = "input")]
    pub value: Templated,
}

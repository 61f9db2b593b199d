use super::call::CallSettings;
use crate::document::Kind;
use crate::steps::Callee;
use crate::steps::prelude::*;

/// Runs a transformation. Succeeds if the transformation has no errors.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "TRANS", name = "Transformation", name_zh = "转换", family = General, icon = LuWorkflow)]
#[step(new_xml = "<specification_method>filename</specification_method><wait_until_finished>Y</wait_until_finished>")]
#[settings(inert = "specification_method")]
pub struct RunTransformation {
    /// The file to run.
    #[setting(xml = "filename", label = "Transformation")]
    pub file: FilePath,
    /// The name in a file repository. Used if no file is set.
    #[setting(xml = "transname", label = "Repository object name", when = "!file")]
    pub repository_name: Templated,
    /// The directory in the file repository.
    #[setting(label = "Repository directory", when = "!file")]
    pub directory: Templated,
    /// Clear the result rows of previous entries before execution.
    #[setting(label = "Clear result rows")]
    pub clear_rows: bool,
    /// Clear the result files of previous entries before execution.
    #[setting(label = "Clear result files")]
    pub clear_files: bool,
    /// Kettle would distribute the run over a cluster.
    #[setting(label = "Run on a cluster", hidden, unsupported)]
    pub cluster: bool,
    pub call: CallSettings,
}

impl StepLogic for RunTransformation {
    fn list_normalized_settings(&self) -> Vec<(&'static str, String)> {
        self.get_callee()
            .filter(|_| self.file.is_empty())
            .map(|callee| ("filename", callee.get_file_name()))
            .into_iter()
            .collect()
    }

    fn get_callee(&self) -> Option<Callee> {
        Some(Callee::new(Kind::Transformation, &self.file, &self.directory, &self.repository_name))
    }
}

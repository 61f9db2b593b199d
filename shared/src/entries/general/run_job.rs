use super::call::CallSettings;
use crate::document::Kind;
use crate::steps::Callee;
use crate::steps::prelude::*;

/// Runs another job and returns its result.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "JOB", name = "Job", name_zh = "作业", family = General, icon = LuListTree)]
#[step(new_xml = "<specification_method>filename</specification_method><wait_until_finished>Y</wait_until_finished>")]
#[settings(inert = "specification_method")]
pub struct RunJob {
    /// The file to run.
    #[setting(xml = "filename", label = "Job")]
    pub file: FilePath,
    /// The name in a file repository. Used if no file is set.
    #[setting(xml = "jobname", label = "Repository object name", when = "!file")]
    pub repository_name: Templated,
    /// The directory in the file repository.
    #[setting(label = "Repository directory", when = "!file")]
    pub directory: Templated,
    pub call: CallSettings,
}

impl StepLogic for RunJob {
    fn list_normalized_settings(&self) -> Vec<(&'static str, String)> {
        self.get_callee()
            .filter(|_| self.file.is_empty())
            .map(|callee| ("filename", callee.get_file_name()))
            .into_iter()
            .collect()
    }

    fn get_callee(&self) -> Option<Callee> {
        Some(Callee::new(Kind::Job, &self.file, &self.directory, &self.repository_name))
    }
}

use super::execution::Execution;
use crate::document::Kind;
use crate::steps::Callee;
use crate::steps::prelude::*;

/// Runs a job for each row, or for each group of rows.
#[derive(Clone, Debug, Step)]
#[step(id = "JobExecutor", name = "Job executor", name_zh = "执行作业", family = Flow, icon = LuListTree)]
#[step(new_xml = "<specification_method>filename</specification_method>")]
pub struct JobExecutor {
    /// The file to run.
    #[setting(xml = "filename", label = "Job")]
    pub file: FilePath,
    /// The name in a file repository. Used if no file is set.
    #[setting(xml = "job_name", label = "Repository object name", when = "!file")]
    pub repository_name: Templated,
    /// The directory in the file repository.
    #[setting(xml = "directory_path", label = "Repository directory", when = "!file")]
    pub directory: Templated,
    pub execution: Execution,
}

impl JobExecutor {
    /// `JobExecutorMeta` always uses this name, regardless of the setting.
    pub fn build_file_field() -> Field {
        Field::new("filename", ValueType::String).with_size(255, 0)
    }

    pub fn to_callee(&self) -> Callee {
        Callee::new(Kind::Job, &self.file, &self.directory, &self.repository_name)
    }
}

impl StepLogic for JobExecutor {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        row.extend(self.execution.build_target_fields(cx.get_target(), Self::build_file_field()).unwrap_or_default());
    }

    fn get_callee(&self) -> Option<Callee> {
        Some(self.to_callee())
    }
}

use samovar_runtime::ExecutionContext;
use samovar_shared::steps::utility::process_files::{FileOperation, ProcessFiles};

use super::file_operation::{apply_to_each_row, resolve_source_file, resolve_target_file};
use crate::prelude::*;

impl Operator for ProcessFiles {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let step = self.clone();
        let field_names =
            [Some(&*self.source_field), (self.operation != FileOperation::Delete).then_some(&*self.target_field)];
        let create_error = |cause| RowError::new("ProcessFiles001", cause);
        apply_to_each_row(cx, field_names, create_error, move |cx, texts| process_file(&step, cx, texts)).await
    }
}

/// Returns the target if the source still exists: only then does Kettle add it to the result files.
fn process_file(step: &ProcessFiles, cx: &ExecutionContext, [source, target]: [String; 2]) -> StepResult<Vec<FileUrl>> {
    let file_access = cx.files();
    let source = resolve_source_file(cx, &source, &step.source_field)?;
    if step.operation == FileOperation::Delete {
        return if step.simulate { Ok(Vec::new()) } else { file_access.remove(&source).map(|()| Vec::new()) };
    }
    let target = resolve_target_file(cx, &target, &step.target_field, step.create_parent_directory)?;
    if !step.simulate && (step.overwrite || !target.try_exists()?) {
        file_access.create_parent_directory(&target)?;
        if step.operation == FileOperation::Copy {
            file_access.copy(&source, &target)
        } else {
            file_access.rename(&source, &target)
        }?;
    }
    Ok(Vec::from_iter((step.add_to_result && source.exists()).then_some(target)))
}

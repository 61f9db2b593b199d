use samovar_shared::steps::input::files_from_result::FilesFromResult;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::prelude::*;

impl Operator for FilesFromResult {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut rows = BatchBuilder::new(cx.build_output_fields(self, &Fields::new()));
        for (path, file) in cx.previous_result().files.iter() {
            let name = path.get_file_name();
            let url = path.format_url();
            let texts = [get_kind_name(file.kind), &name, &url, &file.document, &file.step, &file.comment];
            rows.push(texts.into_iter().map(Value::from).chain([Value::Date(file.added_at)]))?;
        }
        cx.add_to_counter(samovar_runtime::Counter::Read, rows.len());
        cx.emit(rows.finish()).await
    }
}

fn get_kind_name(kind: FileKind) -> &'static str {
    match kind {
        FileKind::General => "General",
        FileKind::Log => "Log",
        FileKind::ErrorLine => "Error line",
        FileKind::Error => "Error",
        FileKind::Warning => "Warning",
    }
}

use crate::steps::prelude::*;

/// Outputs a row for each file in the result of the previous entry.
#[derive(Clone, Debug, Step)]
#[step(id = "FilesFromResult", name = "Get files from result", name_zh = "从结果获取文件", family = Input, icon = LuFileInput)]
#[step(input = None)]
pub struct FilesFromResult {}

impl StepLogic for FilesFromResult {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        let texts = ["type", "filename", "path", "parentorigin", "origin", "comment"];
        row.extend(texts.map(|name| Field::new(name, ValueType::String)));
        row.push(Field::new("timestamp", ValueType::Date));
    }
}

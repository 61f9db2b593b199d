use std::collections::HashMap;

use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "duplicate-output-file",
    explanation: "Two steps of one transformation write the same file. Steps run concurrently, so the run fails.",
    check: Check::File(check_output_paths),
};

const OUTPUT_TYPES: [&str; 8] = [
    "TextFileOutput",
    "TextFileOutputLegacy",
    "SQLFileOutput",
    "CubeOutput",
    "TypeExitExcelWriterStep",
    "ExcelOutput",
    "XMLOutput",
    "JsonOutput",
];
/// With any of these flags, `file/name` is not the whole name of the file.
const DYNAMIC_NAME_FLAGS: [&str; 8] = [
    "file/is_command",
    "fileNameInField",
    "file/servlet_output",
    "file/split",
    "file/haspartno",
    "file/add_date",
    "file/add_time",
    "file/SpecifyFormat",
];

fn check_output_paths(cx: &mut FileContext<'_>) {
    let mut first_writers: HashMap<String, &str> = HashMap::new();
    for (index, step) in cx.iter_steps_by_type(&OUTPUT_TYPES) {
        let Some(path) = build_output_path(&step.element) else { continue };
        if let Some(first_writer) = first_writers.get(&path) {
            let message = format!("\"{first_writer}\" writes \"{path}\" too; give each step its own file");
            cx.report(Severity::Warning, RULE.code, Some(index), "file/name", message);
        } else {
            first_writers.insert(path, step.name.as_str());
        }
    }
}

/// The path that `step` writes, unless it depends on the run or on the step.
fn build_output_path(step: &Element) -> Option<String> {
    let name = step.find_text("file/name")?;
    let is_dynamic = name.contains("Internal.Step.")
        || step.get_string("operation_type") == "outputvalue"
        || DYNAMIC_NAME_FLAGS.iter().any(|path| step.get_flag(path, false));
    let suffix = step.find_text("file/extention").map(|extension| format!(".{extension}")).unwrap_or_default();
    (!is_dynamic).then(|| format!("{name}{suffix}"))
}

//! The script of a job entry.

use rquickjs::Coerced;
use samovar_runtime::RunResult;
use samovar_shared::steps::scripting::requirements::analyze_scripts;
use serde_json::json;

use crate::{Engine, Program, Rhino, ScriptResult, conversions};

/// Runs `source`, and returns whether its completion value is truthy.
pub fn evaluate_job_script(engine: &Engine, source: &str, previous_result: RunResult) -> ScriptResult<bool> {
    let counters = &previous_result.counters;
    let module_data = json!({
        "success": previous_result.success,
        "isWindows": cfg!(windows),
        "files": previous_result.files.keys().map(|path| path.format_url()).collect::<Vec<_>>(),
        "batches": previous_result.rows.iter().map(|rows| (rows.len(), conversions::describe_fields(rows.fields()))).collect::<Vec<_>>(),
        "numbers": {
            "nr": previous_result.entry_number,
            "errors": previous_result.error_count,
            "lines_input": counters.input,
            "lines_output": counters.output,
            "lines_updated": counters.updated,
            "lines_rejected": counters.rejected,
            "lines_read": counters.read,
            "lines_written": counters.written,
            "files_retrieved": previous_result.fetched_file_count,
            "exit_status": previous_result.exit_status,
        },
    });
    let log_lines = previous_result.log_lines.clone();
    engine.define_function(&engine.host_object()?, "getPreviousLog", move |call| {
        call.to_js_value(call.execution_context.format_log_lines(&log_lines))
    })?;
    engine.define_function(&engine.host_object()?, "resultRow", move |call| {
        let batch = previous_result.rows.get(call.get_number(0)? as usize);
        let row_index = call.get_number(1)? as usize;
        let batch = batch.filter(|batch| row_index < batch.len()).ok_or_else(|| "there is no such row".to_owned())?;
        Ok(conversions::create_java_row(call.ctx(), batch, row_index, 0..batch.fields().len())?.into_value())
    })?;
    engine.load_module("job", &module_data)?;
    if let Some(mut rhino) = Rhino::start(engine, &analyze_scripts(&[source]).java_classes)? {
        return rhino.run_script("script", source, None);
    }
    Ok(Program::compile(engine.ctx(), "script", source)?.run()?.get::<Coerced<bool>>()?.0)
}

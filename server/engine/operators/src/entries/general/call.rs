//! Shared logic of the Transformation and Job entries: runs a file once or per input row, with an optional log file.

use std::io::Write;

use parking_lot::Mutex;
use samovar_core::log::{Logger, format_kettle_line};
use samovar_formats::text::{append_extension, format_current_time};
use samovar_io::WriterId;
use samovar_runtime::{self, InheritedVariables};
use samovar_shared::entries::general::call::{CallSettings, LogFile};
use samovar_shared::steps::StepLogic;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::entries::arguments::{build_command_line, format_row};
use crate::entries::prelude::*;

/// `prepare` is called before each run, with the input row if there is one.
pub async fn execute_call(
    entry: &dyn StepLogic,
    call: &CallSettings,
    cx: &mut EntryContext,
    prepare: impl Fn(&mut EntryContext, Option<&Batch>) -> StepResult<InheritedVariables>,
) -> StepResult<bool> {
    let logger = create_logger(&call.log, cx)?;
    let file = cx.load_document(&entry.get_callee().ok_or_else(|| StepError::new("no file name is set"))?)?;
    let configured_arguments = build_command_line(&call.arguments, cx);
    cx.result.entry_number = cx.entry_number;
    let input = cx.result.clone();
    let rows = input.iter_rows().map(Some).take_while(|_| call.per_row).chain((!call.per_row).then_some(None));
    for row in rows.skip(cx.restore_completed_calls()?) {
        let inheritance = prepare(cx, row.as_ref())?;
        let arguments = match &row {
            Some(row) if call.row_as_arguments => format_row(row, cx),
            _ if configured_arguments.is_empty() => cx.arguments().to_vec(),
            _ => configured_arguments.clone(),
        };
        if let Some(row) = row {
            cx.result.rows = Arc::new(if call.row_as_arguments { Vec::new() } else { vec![row] });
        }
        let previous_result = cx.result.clone();
        let logger = logger.clone();
        let run = cx.start_call(samovar_runtime::CallRequest {
            arguments,
            previous_result,
            logger,
            ..cx.build_call(file.clone(), inheritance)
        })?;
        let result = cx.wait_for_result(&run).await;
        cx.result.merge_from(&result);
        if result.success {
            cx.complete_call();
        }
        if cx.stop_token().is_cancelled() {
            return Err(StepError::Stopped);
        }
        if !result.success {
            return Err(run.get_first_error().await);
        }
    }
    Ok(true)
}

/// Returns the entry's logger, which also writes to a file if `log.logs_to_file` is set.
pub fn create_logger(log: &LogFile, cx: &mut EntryContext) -> StepResult<Logger> {
    if !log.logs_to_file {
        return Ok(cx.logger().clone());
    }
    let name =
        cx.substitute(&log.log_file) + &format_current_time(cx.format_settings(), None, log.add_date, log.add_time)?;
    let name = append_extension(name, &cx.substitute(&log.log_extension));
    let path = cx.files().resolve_url(&name)?;
    if log.create_parent_directory {
        cx.files().create_parent_directory(&path)?;
    }
    // Parallel entries may share a log file, so it is not in the registry of output paths.
    let file_access = cx.files().with_writer(WriterId::default());
    // A log may be read while it is written, so it is truncated first and then appended to in place.
    if !log.append_log {
        file_access.write(&path, false)?.close()?;
    }
    let file = Mutex::new(file_access.write(&path, true)?);
    let entry_name = cx.name().to_owned();
    cx.add_result_file(&path, FileKind::Log);
    // A write error is ignored, since the line is still in the run's log.
    let listener = move |line: &_| _ = file.lock().write_all(format_kettle_line(line, &entry_name).as_bytes());
    Ok(cx.logger().with_listener(Box::new(listener), log.log_level))
}

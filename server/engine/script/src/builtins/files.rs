use std::io::Write;
use std::time::SystemTime;

use samovar_core::error::{ErrorContext, StepResult};
use samovar_formats::text::decode_strictly;
use samovar_io::{FileAccess, FileUrl};
use samovar_shared::value::Value;

use super::NullHandling::{Null, PassThrough};
use super::{Builtin, BuiltinResult, VARIADIC, return_value};
use crate::globals::get_core_object;
use crate::{Call, JsValue, ScriptResult};

pub const FUNCTIONS: &[Builtin] = &[
    ("fileExists", (1, 1), PassThrough, |call| return_value(call.get_path(0)?.try_is_file()?)),
    ("isFile", (1, 1), PassThrough, |call| return_value(call.get_path(0)?.try_is_file()?)),
    ("isFolder", (1, 1), PassThrough, |call| return_value(call.get_path(0)?.is_dir())),
    ("getFileSize", (1, 1), PassThrough, |call| {
        return_value(
            call.get_path(0)?
                .get_metadata()
                .ok()
                .filter(|metadata| metadata.is_file())
                .map_or(0.0, |metadata| metadata.size as f64),
        )
    }),
    ("getShortFilename", (1, 1), PassThrough, |call| get_path_attribute(call, FileUrl::get_file_name)),
    ("getFileExtension", (1, 1), PassThrough, |call| {
        get_path_attribute(call, |path| path.path().extension().unwrap_or_default().to_string_lossy().into_owned())
    }),
    ("getParentFoldername", (1, 1), PassThrough, |call| get_path_attribute(call, get_parent_name)),
    ("getLastModifiedTime", (2, 2), PassThrough, get_modified_time),
    ("loadFileContent", (1, 2), Null(1), |call| return_value(read_text_file(call, 0, &call.get_text_or(1, "")?)?)),
    ("LoadScriptFile", (0, VARIADIC), PassThrough, load_scripts),
    ("appendToFile", (2, 2), PassThrough, |call| append_to_file(call, &call.get_text(1)?)),
    ("touch", (1, 1), PassThrough, |call| {
        let file_access = call.execution_context.files();
        let path = call.get_path(0)?;
        return_null(
            file_access.create_empty_file(&path).and_then(|_| file_access.set_modified(&path, SystemTime::now())),
        )
    }),
    ("createFolder", (1, 1), PassThrough, |call| {
        return_null(call.execution_context.files().create_directory(&call.get_path(0)?))
    }),
    ("deleteFile", (1, 1), PassThrough, |call| {
        let path = call.get_path(0)?;
        return_null(if path.is_file() { call.execution_context.files().remove(&path) } else { Ok(()) })
    }),
    ("copyFile", (3, 3), PassThrough, |call| transfer_file(call, FileAccess::copy)),
    ("moveFile", (3, 3), PassThrough, |call| transfer_file(call, FileAccess::rename)),
];

fn return_null(result: StepResult) -> BuiltinResult {
    Ok(result.map(|()| Value::Null)?)
}

fn get_parent_name(path: &FileUrl) -> String {
    let parent = path.get_parent();
    if cfg!(windows) { parent.format_url() } else { parent.to_string() }
}

/// Kettle creates an error for a missing file but never throws it, so scripts rely on a null result.
fn find_existing_path(call: &Call) -> ScriptResult<Option<FileUrl>> {
    Ok(Some(call.get_path(0)?.normalize()).filter(|path| path.exists()))
}

fn get_path_attribute(call: &Call, get_attribute: fn(&FileUrl) -> String) -> BuiltinResult {
    return_value(find_existing_path(call)?.map(|path| get_attribute(&path)))
}

fn get_modified_time(call: &Call) -> BuiltinResult {
    let Some(path) = find_existing_path(call)? else { return Ok(Value::Null) };
    let Some(modified) = path.get_metadata()?.modified else { return Ok(Value::Null) };
    let time = jiff::Timestamp::try_from(modified).map_err(|error| error.to_string())?;
    return_value(call.get_date_format(1, true)?.format(&Value::Date(time.as_millisecond())))
}

fn read_text_file(call: &Call, argument_index: usize, encoding: &str) -> ScriptResult<String> {
    let path = call.get_path(argument_index)?;
    let text =
        decode_strictly(call.execution_context.files().read(&path)?, call.execution_context.resolve_charset(encoding)?);
    Ok(text.with_context(|| format!("cannot read {path}"))?)
}

fn load_scripts(call: &Call) -> BuiltinResult {
    for argument_index in 0..call.arguments().len() {
        let host: rquickjs::Object = get_core_object(call.ctx())?.get("host")?;
        let name_and_source = (call.get_text(argument_index)?, read_text_file(call, argument_index, "")?);
        host.get::<_, rquickjs::Function>("run")?.call::<_, JsValue>(name_and_source)?;
    }
    Ok(Value::Null)
}

fn append_to_file(call: &Call, text: &str) -> BuiltinResult {
    if !call.has_argument(1) {
        return Err("the text is null".to_owned().into());
    }
    let mut file = call.execution_context.files().write(&call.get_path(0)?, true)?;
    file.write_all(&call.execution_context.resolve_charset("")?.encode(text))?;
    return_null(file.close())
}

fn transfer_file(call: &Call, operation: fn(&FileAccess, &FileUrl, &FileUrl) -> StepResult) -> BuiltinResult {
    let source = call.get_path(0)?;
    let target = call.get_path(1)?;
    let file_access = call.execution_context.files();
    if !source.is_file() {
        call.execution_context.logger().notice(format!("The script skipped {source}: it is not a file."));
    } else if call.get_boolean(2)? || !target.try_exists()? {
        file_access.create_parent_directory(&target)?;
        operation(file_access, &source, &target)?;
    }
    Ok(Value::Null)
}

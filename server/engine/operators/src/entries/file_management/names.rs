//! The timestamps that entries add to file names.

use std::time::Duration;

use samovar_formats::text::format_time;
use samovar_shared::entries::common::TimestampSuffix;

use crate::entries::prelude::*;

/// Kettle's mask, with the day before the month (`Const.GENERALIZED_DATE_TIME_FORMAT_MILLIS`).
pub const UNIQUE_MASK: &str = "yyyyddMM_hhmmssSSS";

pub fn get_current_millis() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub fn add_timestamp(path: &FileUrl, stamp: &TimestampSuffix, time: i64, cx: &ExecutionContext) -> StepResult<FileUrl> {
    let mask = if stamp.uses_format && !stamp.date_format.is_empty() {
        stamp.date_format.to_string()
    } else {
        [if stamp.add_date { "_yyyyMMdd" } else { "" }, if stamp.add_time { "_HHmmssSSS" } else { "" }].concat()
    };
    if mask.is_empty() {
        Ok(path.clone())
    } else {
        insert_formatted_time(path, &mask, stamp.before_extension, time, cx)
    }
}

/// Adds the current time to `path`, retrying until no such file exists. `mask` must include milliseconds.
pub fn find_unique_path(
    path: &FileUrl,
    mask: &str,
    before_extension: bool,
    cx: &ExecutionContext,
) -> StepResult<FileUrl> {
    loop {
        let candidate = insert_formatted_time(path, mask, before_extension, get_current_millis(), cx)?;
        if !candidate.try_exists()? {
            return Ok(candidate);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn insert_formatted_time(
    path: &FileUrl,
    mask: &str,
    before_extension: bool,
    time: i64,
    cx: &ExecutionContext,
) -> StepResult<FileUrl> {
    let mut name = path.get_file_name();
    let insert_index = name.rfind('.').filter(|_| before_extension).unwrap_or(name.len());
    name.insert_str(insert_index, &format_time(cx.format_settings(), mask, time)?);
    Ok(path.with_file_name(&name))
}

use samovar_shared::entries::conditions::files_metrics::{FilesMetrics, Metric, Source};

use super::simple_eval::{evaluate_comparison, parse_number};
use crate::entries::arguments::format_field;
use crate::entries::file_action::{FileAction, FileActionContext, Wildcards, resolve_url};
use crate::entries::prelude::*;

impl FileAction for FilesMetrics {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let mut files = Vec::new();
        if self.source == Source::ResultFiles {
            let wildcards = Wildcards::new(cx, &self.wildcard, "")?;
            files.extend(
                cx.result
                    .files
                    .keys()
                    .filter(|file| file.exists() && wildcards.is_match(&file.get_file_name()))
                    .cloned(),
            );
        }
        for (source, wildcard, is_recursive) in list_metric_sources(self, cx)? {
            cx.process_item(|cx| {
                cx.list_files(&resolve_url(cx, &source)?, &wildcard, is_recursive).map(|matches| files.extend(matches))
            })?;
        }
        let get_file_size =
            |file: &FileUrl| file.get_metadata().with_context(|| format!("cannot read {file}")).map(|file| file.size);
        let (total, unit) = match self.metric {
            Metric::Count => (files.len() as u64, 1.0),
            Metric::Size => {
                (files.iter().map(get_file_size).sum::<StepResult<u64>>()?, 1024_f64.powi(self.scale as i32))
            }
        };
        // As in Kettle, a missing source counts as an error but does not determine which hop is followed.
        cx.result.error_count = cx.counters.error_count;
        let operands = [&self.value, &self.minimum, &self.maximum].map(|setting| cx.substitute(setting));
        evaluate_comparison(self.comparison, &(total as f64 / unit), &operands, parse_number)
    }
}

/// Returns each file or directory, with its wildcard and whether to search subdirectories.
fn list_metric_sources(entry: &FilesMetrics, cx: &FileActionContext) -> StepResult<Vec<(String, String, bool)>> {
    let source_from_row = |row: Batch| {
        let get_field_text =
            |setting: &str| format_field((!setting.is_empty()).then_some(&row), &cx.substitute(setting), cx);
        Ok((
            get_field_text(&entry.file_field)?,
            get_field_text(&entry.wildcard_field)?,
            get_field_text(&entry.subdirectories_field)?.eq_ignore_ascii_case("Y"),
        ))
    };
    match entry.source {
        Source::ResultFiles => Ok(Vec::new()),
        Source::ResultRows => cx.result.iter_rows().map(source_from_row).collect(),
        Source::List if entry.files.is_empty() => fail!(InvalidSetting, "no files are listed"),
        Source::List => {
            let lines = entry.files.iter();
            Ok(lines
                .map(|line| {
                    (line.files.source.to_string(), line.files.wildcard.to_string(), line.include_subdirectories)
                })
                .collect())
        }
    }
}

use samovar_formats::xml;
use samovar_formats::xml::EventReader;
use samovar_shared::entries::common::SuccessCondition;
use samovar_shared::entries::xml::well_formed::{ResultFileSelection, XmlWellFormed};

use crate::entries::file_action::{FileAction, FileActionContext, Wildcards, resolve_url};
use crate::entries::prelude::*;

impl FileAction for XmlWellFormed {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let mut well_formed_count = 0;
        let mut malformed_count = 0;
        for [source, wildcard] in
            cx.collect_argument_rows(self.from_rows, self.files.iter().map(|line| [&*line.source, &line.wildcard]))?
        {
            cx.process_item(|cx| {
                let source = resolve_url(cx, &source)?;
                let wildcards = Wildcards::new(cx, &wildcard, "")?;
                let files = cx.list_files(&source, "", self.include_subdirectories)?;
                for file in files.iter().filter(|file| **file == source || wildcards.is_match(&file.format_url())) {
                    let result = validate_xml(file, cx).with_context(|| format!("{file} is not well formed"));
                    *(if result.is_ok() { &mut well_formed_count } else { &mut malformed_count }) += 1;
                    if self.add_to_result
                        != if result.is_ok() { ResultFileSelection::Malformed } else { ResultFileSelection::WellFormed }
                    {
                        cx.add_to_result(file);
                    }
                    cx.process_item(|_| result)?;
                }
                Ok(())
            })?;
        }
        cx.result.counters.written = well_formed_count;
        cx.result.counters.rejected = malformed_count;
        let limit = parse_integer_setting(cx, &self.limit, 10).max(0) as u64;
        // Unlike in other entries, errors that the condition allows are not reported, and only malformed files count.
        match self.success_condition {
            SuccessCondition::MinSuccessCount if well_formed_count >= limit => Ok(true),
            SuccessCondition::ErrorCountBelowLimit if malformed_count < limit => Ok(true),
            goal => Ok(cx.evaluate_success()? && goal == SuccessCondition::NoErrors),
        }
    }
}

fn validate_xml(file: &FileUrl, cx: &FileActionContext) -> StepResult {
    let mut events = EventReader::new(xml::open_as_utf8(cx.files().open(file)?, None)?);
    while events.next_event()?.is_some() {
        cx.check_not_stopped()?;
    }
    Ok(())
}

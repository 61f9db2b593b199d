use super::prelude::*;
use crate::support::{CalledFile, CalledFileProblem, ignores_failure};

pub(super) const RULE: Rule = Rule {
    code: "missing-called-file",
    explanation: "The transformation or job that a step runs does not exist, has another letter case on disk, or does \
        not open. It is an error if the path starts at the calling file's directory, and otherwise a warning, since it \
        may depend on the machine or on a variable. It is a warning too if an unconditional hop ignores the failure.",
    check: Check::File(check_called_files),
};

pub(super) const UNNAMED_RULE: Rule = Rule {
    code: "unnamed-called-file",
    explanation: "A step or an entry that runs a transformation or a job names no file. It is a warning if an \
        unconditional hop ignores the failure.",
    check: Check::ReportedElsewhere,
};

pub(super) const UNSUPPORTED_RULE: Rule = Rule {
    code: "unsupported-called-file",
    explanation: "The transformation or job that a step runs, or a file that it calls, uses a feature that Samovar \
        lacks, so Samovar refuses to run the caller too.",
    check: Check::ReportedElsewhere,
};

fn check_called_files(cx: &mut FileContext<'_>) {
    let called_files = &cx.environment.host.called_files;
    for index in cx.list_reachable_steps() {
        let summary = cx.analysis.get_summary(index);
        let callee = summary.declaration.as_ref().and_then(|(_, logic)| logic.get_callee());
        if callee.as_ref().is_some_and(|callee| callee.path.is_empty()) {
            let message = "no file is named; choose the transformation or job to run".to_owned();
            let severity = get_severity(!ignores_failure(cx.document, index));
            cx.report(severity, UNNAMED_RULE.code, Some(index), "filename", message);
            continue;
        }
        let Some(file) = called_files.iter().find(|file| Some(&file.callee) == callee.as_ref()) else { continue };
        let (severity, code) = match file.problem {
            CalledFileProblem::Unsupported(_) => (Severity::Warning, UNSUPPORTED_RULE.code),
            _ => (get_severity(file.callee.is_relative_to_caller() && !ignores_failure(cx.document, index)), RULE.code),
        };
        let setting_ref = summary.active_settings.iter().find(|setting_ref| setting_ref.get_text() == file.callee.path);
        let path = setting_ref.map(SettingRef::get_path).unwrap_or_default();
        let diagnostic = cx.report(severity, code, Some(index), &path, file.format_message());
        if let Some((setting_ref, corrected_path)) = setting_ref.zip(correct_case(file)) {
            diagnostic.suggest_fix("use the letter case on disk", setting_ref.set(index, &corrected_path));
        }
    }
}

/// The callee's path in the letter case on disk, unless a variable holds a component that differs.
fn correct_case(file: &CalledFile) -> Option<String> {
    let CalledFileProblem::CaseMismatch(differences) = &file.problem else { return None };
    let mut components: Vec<String> = file.callee.path.split_inclusive(['/', '\\']).map(str::to_owned).collect();
    for (requested, actual) in differences {
        let component = components.iter_mut().rfind(|text| text.trim_end_matches(['/', '\\']) == requested)?;
        component.replace_range(..requested.len(), actual);
    }
    Some(components.concat())
}

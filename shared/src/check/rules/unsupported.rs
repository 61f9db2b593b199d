//! Features that block a run. These are warnings, since the file may be valid for Kettle, or on another machine.

use super::prelude::*;
use crate::support::{BlockerKind, SupportAnalyzer};

pub(super) const STEP_RULE: Rule = Rule {
    code: "unsupported-step",
    explanation: "Samovar lacks this type of step or job entry, and refuses to run the file.",
    check: Check::File(check_support),
};

pub(super) const SETTING_RULE: Rule = Rule {
    code: "unsupported-setting",
    explanation: "The step uses a setting, an encoding or a kind of file URL that Kettle has and Samovar lacks. Samovar \
        refuses to run the file rather than produce a different result.",
    check: Check::ReportedElsewhere,
};

pub(super) const CONNECTION_RULE: Rule = Rule {
    code: "unsupported-connection",
    explanation: "A step or a log table uses a connection of a type that Samovar lacks, so it refuses to run the file.",
    check: Check::ReportedElsewhere,
};

pub(super) const WINDOWS_PATH_RULE: Rule = Rule {
    code: "windows-path",
    explanation: "A path has a drive letter or is a UNC path, and this machine does not run Windows. Samovar refuses to \
        run the file. Kettle treats it as a relative path, and often reads no rows without an error.",
    check: Check::ReportedElsewhere,
};

fn check_support(cx: &mut FileContext<'_>) {
    let environment = cx.environment;
    let analyzer = SupportAnalyzer::new(cx.document, &environment.variables, &environment.host);
    let mut blockers: Vec<_> = analyzer.list_file_blockers().into_iter().map(|blocker| (None, blocker)).collect();
    for index in cx.list_reachable_steps() {
        let step_blockers = analyzer.list_step_blockers(index, &cx.analysis.get_summary(index).requirements);
        blockers.extend(step_blockers.into_iter().take(MAX_SUGGESTIONS).map(|blocker| (Some(index), blocker)));
    }
    for (step_index, blocker) in blockers {
        let rule = match blocker.kind {
            BlockerKind::StepType => STEP_RULE,
            BlockerKind::Setting | BlockerKind::JavaLibrary => SETTING_RULE,
            BlockerKind::Connection | BlockerKind::Driver => CONNECTION_RULE,
            BlockerKind::WindowsPath => WINDOWS_PATH_RULE,
        };
        cx.report(Severity::Warning, rule.code, step_index, &blocker.path, blocker.format_message());
    }
}

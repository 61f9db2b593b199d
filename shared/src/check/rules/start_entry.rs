use super::prelude::*;
use crate::document::Kind;
use crate::support::{find_start_entry, is_start_entry};

pub(super) const RULE: Rule = Rule {
    code: "start-entry",
    explanation: "A job needs exactly one Start entry, named START in any letter case. A second one never runs, and \
        Kettle does not find one of another name.",
    check: Check::File(check_start_entry),
};

fn check_start_entry(cx: &mut FileContext<'_>) {
    let entries = cx.document.steps();
    if cx.document.kind() != Kind::Job || entries.is_empty() {
        return;
    }
    let Some(start_index) = find_start_entry(cx.document) else {
        cx.report(Severity::Error, RULE.code, None, "", "the job has no Start entry; add one".to_owned());
        return;
    };
    let start_name = &entries[start_index].name;
    if !is_same_name(start_name, "START") {
        let message =
            format!("Kettle starts a job only at an entry named START, and this one is named \"{start_name}\"");
        let is_name_free = cx.document.find_step_index("START").is_none();
        let diagnostic = cx.report(Severity::Warning, RULE.code, Some(start_index), "name", message);
        if is_name_free {
            diagnostic.set_safe_fix("rename it \"START\"", Edit::Rename { step: start_index, name: "START".into() });
        }
    }
    for index in (0..entries.len()).filter(|index| *index != start_index && is_start_entry(&entries[*index])) {
        let message = format!(
            "this second Start entry never runs, nor do the entries that only it leads to: the job starts at \
             \"{start_name}\""
        );
        cx.report(Severity::Warning, RULE.code, Some(index), "", message);
    }
}

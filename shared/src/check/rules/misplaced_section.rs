use super::prelude::*;
use crate::document::{ERROR_HANDLING_PATH, Kind};

pub(super) const RULE: Rule = Rule {
    code: "misplaced-section",
    explanation: "A hop, step, connection or parameter is under a parent element where Kettle does not look for it, so \
        Kettle ignores it.",
    check: Check::File(check_section_paths),
};

fn check_section_paths(cx: &mut FileContext<'_>) {
    let kind = cx.document.kind();
    let section_paths: &[(&str, &[&str])] = match kind {
        Kind::Transformation => &[
            (kind.hop_path(), &["hop", "hops/hop", "info/order/hop"]),
            (kind.step_path(), &["steps/step", "order/step", "info/step"]),
            ("connection", &["connections/connection", "info/connection"]),
            (kind.parameter_path(), &["parameters/parameter", "info/parameter"]),
            (ERROR_HANDLING_PATH, &["error", "error_handling/error"]),
        ],
        Kind::Job => &[
            (kind.hop_path(), &["hop", "order/hop"]),
            (kind.step_path(), &["entry"]),
            ("connection", &["connections/connection"]),
            (kind.parameter_path(), &["info/parameters/parameter"]),
        ],
    };
    for (expected_path, invalid_path) in section_paths.iter().flat_map(|(expected_path, invalid_paths)| {
        invalid_paths.iter().map(move |invalid_path| (expected_path, invalid_path))
    }) {
        let misplaced_elements: Vec<&Element> = cx.document.root().find_all(invalid_path).collect();
        if misplaced_elements.is_empty() {
            continue;
        }
        let moves = misplaced_elements.iter().flat_map(|element| {
            let insert = Edit::InsertRow {
                target: Target::Root,
                path: (*expected_path).into(),
                index: usize::MAX,
                xml: element.to_xml(),
            };
            [Edit::Remove { target: Target::Root, path: format!("{invalid_path}[0]") }, insert]
        });
        let edit = Edit::Batch(moves.collect());
        let message =
            format!("Kettle ignores {}: it reads {}", format_tag_path(invalid_path), format_tag_path(expected_path));
        cx.report(Severity::Warning, RULE.code, None, invalid_path, message)
            .suggest_fix(format!("move to {}", format_tag_path(expected_path)), edit);
    }
}

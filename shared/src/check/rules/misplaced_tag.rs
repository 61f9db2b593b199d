use std::collections::HashSet;

use super::prelude::*;
use crate::settings::SettingKind;
use crate::xml::join_path;

pub(super) const RULE: Rule = Rule {
    code: "misplaced-tag",
    explanation: "A setting's tag is under the wrong parent element, so Kettle reads the setting as missing.",
    check: Check::Settings(check_tag_paths),
};

fn check_tag_paths(cx: &mut CheckContext<'_>, summary: &StepSummary) {
    let Some(step_type) = summary.step_type() else { return };
    let setting_refs = step_type.create_scope(&cx.step.element).list_settings();
    let mut read_ids = HashSet::new();
    let mut missing_settings = Vec::new();
    for setting_ref in &setting_refs {
        let rows = setting_ref.list_rows();
        if rows.is_empty() && setting_ref.find_element().is_none() {
            missing_settings.push(setting_ref);
        }
        read_ids.extend(setting_ref.find_element().map(Element::get_pointer_id));
        for row in &rows {
            let cells =
                if row.find_element().is_some_and(|element| element.has_name(get_last_tag(setting_ref.setting.xml))) {
                    vec![row.clone()]
                } else {
                    row.list_cells()
                };
            read_ids.extend(cells.iter().filter_map(SettingRef::find_element).map(Element::get_pointer_id));
        }
    }
    for setting_ref in missing_settings {
        let expected_path = setting_ref.get_path();
        let is_grid = matches!(setting_ref.setting.kind, SettingKind::Grid(..));
        let is_match = |element: &Element| {
            let has_content = if setting_ref.setting.is_value() {
                !element.get_text().is_empty()
            } else {
                !element.children().is_empty()
            };
            element.has_name(get_last_tag(&expected_path)) && has_content
        };
        let Some(actual_path) = find_unread_element(&cx.step.element, "", &read_ids, &is_match) else { continue };
        let target = Target::Step(cx.step_index);
        let moves =
            cx.step.element.find_all(&actual_path).take(if is_grid { usize::MAX } else { 1 }).flat_map(|element| {
                let insert =
                    Edit::InsertRow { target, path: expected_path.clone(), index: usize::MAX, xml: element.to_xml() };
                [Edit::Remove { target, path: format!("{actual_path}[0]") }, insert]
            });
        let edit = Edit::Batch(moves.collect());
        let message = format!(
            "Kettle ignores {}: it reads \"{}\" from {}",
            format_tag_path(&actual_path),
            setting_ref.describe_location(),
            format_tag_path(&expected_path)
        );
        cx.report_warning(RULE.code, &actual_path, message)
            .suggest_fix(format!("move to {}", format_tag_path(&expected_path)), edit);
    }
}

fn get_last_tag(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns the path of the first element that satisfies `is_match` and is not in `read_ids`.
fn find_unread_element(
    parent: &Element,
    path: &str,
    read_ids: &HashSet<usize>,
    is_match: &dyn Fn(&Element) -> bool,
) -> Option<String> {
    let is_common =
        |child: &Element| path.is_empty() && crate::steps::COMMON_TAGS.iter().any(|tag| child.has_name(tag));
    parent.children().iter().filter(|child| !read_ids.contains(&child.get_pointer_id()) && !is_common(child)).find_map(
        |child| {
            // A repeated element is a row of another grid, so its children are not searched.
            let is_container = !child.children().is_empty() && parent.find_all(child.name()).nth(1).is_none();
            if is_match(child) {
                Some(join_path(path, child.name()))
            } else {
                is_container.then(|| find_unread_element(child, &join_path(path, child.name()), read_ids, is_match))?
            }
        },
    )
}

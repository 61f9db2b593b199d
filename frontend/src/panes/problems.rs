//! The list of the file's problems, each linked to its setting.

use std::path::Path;

use leptos::prelude::*;
use samovar_shared::diagnostic::{Diagnostic, Severity};
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::{SemanticType, SettingKind};

use super::draw_empty_state;
use crate::current_user::can_edit;
use crate::translation::{format_sentence, translate_location};
use crate::ui::{Icon, icons};
use crate::workspace::Tab;

const MAX_LISTED_PROBLEMS: usize = 200;

pub fn draw_pane(tab: Tab) -> impl IntoView {
    let editor = tab.editor;
    let problems = Memo::new(move |_| {
        let mut problems = editor.analysis.read().diagnostics().to_vec();
        problems.sort_by_key(|problem| problem.severity);
        problems
    });
    let draw_row = move |Diagnostic { severity, step, path, setting, line, message, fix, .. }| {
        let setting = translate_location(&setting);
        let location = step.iter().chain(Some(&setting).filter(|setting| !setting.is_empty()));
        let location = location.cloned().reduce(|step, setting| format!("{step} › {setting}"));
        let fix = fix.filter(|_| can_edit()).map(|fix| {
            let apply = move |_| _ = editor.apply(fix.edit.clone());
            view! { <button class="button small" on:click=apply>{format_sentence(&fix.title).trim_end_matches(['.', '。']).to_owned()}</button> }
        });
        let (icon, severity_label) = match severity {
            Severity::Error => (icons::LuCircleAlert, tr!("error")),
            Severity::Warning => (icons::LuTriangleAlert, tr!("warning")),
        };
        view! {
            <li class=format!("row problem-row {}", severity.name())>
                <button class="list-item" on:click=move |_| step.iter().for_each(|step| editor.show_setting(step, &path))>
                    <Icon icon />
                    <span class="visually-hidden">{severity_label}</span>
                    <span>{format_sentence(&message)}" "<span class="faint">{location.unwrap_or_else(|| tr!("Line {line}", line))}</span></span>
                </button>
                {fix}
            </li>
        }
    };
    move || {
        match problems.get() {
        problems if problems.is_empty() => draw_empty_state(icons::LuCircleCheck, tr!("No problems found.")),
        problems => view! {
            <ul class="scroller problem-list" aria-label=tr!("Problems")>
                {problems.iter().take(MAX_LISTED_PROBLEMS).cloned().map(draw_row).collect_view()}
                <li class="faint" hidden=problems.len() <= MAX_LISTED_PROBLEMS>{tr!("Fix these problems to see the rest.")}</li>
            </ul>
        }
        .into_any(),
    }
    }
}

/// Returns the path of the setting that caused `failure` in `step`: one with a check error, or else the first that
/// matches a member of `failure`.
pub fn find_failing_setting(tab: Tab, step: &str, failure: &Failure) -> Option<String> {
    let analysis = tab.editor.analysis.get_untracked();
    let document = analysis.document();
    let index = analysis.document().find_step_index(step)?;
    let is_about_step =
        |problem: &&Diagnostic| problem.step_index == Some(index) && problem.severity == Severity::Error;
    if let Some(problem) = analysis.diagnostics().iter().find(is_about_step) {
        return Some(problem.path.clone());
    }
    let mut setting_path = None;
    get_step_type(document, index)?.create_scope(&document.steps()[index].element).walk(&mut |setting| {
        let text = analysis.variables().substitute(&setting.get_text());
        let SettingKind::Text(semantic_type) = setting.setting.kind else { return };
        if setting_path.is_none() && !text.is_empty() && is_failing_setting(failure, semantic_type, &text) {
            setting_path = Some(setting.get_path());
        }
    });
    setting_path
}

/// `text` is the setting's value, with its variables substituted.
fn is_failing_setting(failure: &Failure, semantic_type: SemanticType, text: &str) -> bool {
    [&failure.field, &failure.value].into_iter().flatten().any(|member| member == text)
// A path has been resolved against the base directory.
|| failure.path.as_ref().is_some_and(|path| Path::new(path).ends_with(text.trim_start_matches("./")))
|| (failure.code == ErrorCode::Connection && matches!(semantic_type, SemanticType::Connection))
}

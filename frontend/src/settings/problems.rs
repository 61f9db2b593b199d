//! Problems, shown next to the settings that cause them.

use leptos::prelude::*;
use samovar_shared::diagnostic::{Diagnostic, Severity};
use samovar_shared::settings::{RowStorage, SettingKind, SettingRef};

use crate::current_user::can_edit;
use crate::editor::Editor;
use crate::translation::format_sentence;
use crate::ui::{Icon, icons};

/// The Problems pane lists the rest.
const MAX_VISIBLE_PROBLEMS: usize = 4;

/// Whether the tag at `path` is `setting` or one of its descendants.
pub fn belongs_to(setting: &SettingRef, path: &str) -> bool {
    let setting_path = setting.get_path();
    let mut is_match = !setting_path.is_empty()
        && path.strip_prefix(&setting_path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '[']));
    if matches!(setting.setting.kind, SettingKind::Grid(_, RowStorage::Parallel | RowStorage::Numbered(_))) {
        setting.walk(&mut |cell| is_match |= cell.get_path() == path);
    }
    is_match
}

#[component]
pub fn ProblemList(editor: Editor, problems: Memo<Vec<Diagnostic>>) -> impl IntoView {
    let draw_notice = move |problem: &Diagnostic| {
        let fix = problem.fix.clone().filter(|_| can_edit()).map(|fix| {
            let title = format_sentence(&fix.title).trim_end_matches(['.', '。']).to_owned();
            view! { <button class="link" on:click=move |_| _ = editor.apply(fix.edit.clone())>{title}</button> }
        });
        let icon = if problem.severity == Severity::Error { icons::LuCircleAlert } else { icons::LuTriangleAlert };
        view! {
            <div class=format!("notice {}", problem.severity.name())>
                <Icon icon />
                <p>{format_sentence(&problem.message)} " " {fix}</p>
            </div>
        }
    };
    move || {
        let problems = problems.read();
        let overflow_notice = problems
            .len()
            .checked_sub(MAX_VISIBLE_PROBLEMS + 1)
            .map(|extra_count| view! { <p class="faint">{tr!("And {count} more.", count = extra_count + 1)}</p> });
        (problems.iter().take(MAX_VISIBLE_PROBLEMS).map(draw_notice).collect_view(), overflow_notice)
    }
}

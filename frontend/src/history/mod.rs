//! The Runs page: the history of all runs, and the view of one. Entry point: [`RunsPage`].
//!
//! Invariant: the page's query parameters hold its whole selection, so its URL reproduces it. All data comes from the
//! run history, so a run of another process looks like a run of this server.

mod actions;
mod detail;
mod failure;
mod filters;
mod labels;
mod list;
mod log;
mod polling;
mod start;
mod timeline;
mod trend;

use leptos::ev::MouseEvent;
use leptos::prelude::*;
use samovar_api::runs::RunId;
use samovar_api::timeline::FileLocation;

use crate::project::Files;
use crate::ui::focus_after_render;
use crate::workspace::page::{Page, Pages, RUN_PARAMETER, push_history_entry};

/// The state of the open page.
#[derive(Clone, Copy)]
struct History {
    files: Files,
    pages: Pages,
    /// The cursors of the newer pages of the list, the nearest last.
    newer_cursors: StoredValue<Vec<String>>,
}

impl History {
    fn get_parameter(self, name: &str) -> Option<String> {
        self.pages.get_parameter(Page::Runs, name)
    }

    fn set_parameter(self, name: &str, value: &str) {
        self.pages.set_parameter(Page::Runs, name, value);
    }

    /// Shows the run `id`, or else the list. The filters are retained.
    fn show_run(self, id: Option<RunId>) {
        push_history_entry();
        self.set_parameter(RUN_PARAMETER, &id.map(|id| id.to_string()).unwrap_or_default());
        focus_after_render(".runs h2");
    }

    /// Shows the run `id`, unless a modifier key makes the browser open the clicked link elsewhere.
    fn follow_link(self, event: &MouseEvent, id: RunId) {
        if !(event.ctrl_key() || event.meta_key() || event.shift_key()) {
            event.prevent_default();
            self.show_run(Some(id));
        }
    }

    /// Opens `file` if it is in the workspace, and selects `step` unless that is empty.
    fn open_step(self, file: &FileLocation, step: String) {
        if file.is_in_workspace {
            push_history_entry();
            self.files.open_setting(file.path.clone(), step, String::new());
        }
    }

    /// Draws `label` as a link to `step` of `file`, or as text if the web UI cannot open the file.
    fn draw_step_link(self, label: String, file: Option<FileLocation>, step: String) -> AnyView {
        let title = label.clone();
        match file.filter(|file| file.is_in_workspace) {
            Some(file) => {
                let open_step = move |_| self.open_step(&file, step.clone());
                view! { <button class="ellipsis runs-step-link" title=title on:click=open_step>{label}</button> }
                    .into_any()
            }
            None => view! { <span class="ellipsis" title=title>{label}</span> }.into_any(),
        }
    }
}

#[component]
pub fn RunsPage() -> impl IntoView {
    let history = History { files: expect_context(), pages: expect_context(), newer_cursors: StoredValue::default() };
    let selected_run = Memo::new(move |_| history.get_parameter(RUN_PARAMETER));
    let draw_content = move |selected_run: Option<String>| match selected_run {
        Some(id) => detail::draw_run(history, &id),
        None => list::draw_list(history),
    };
    view! {
        <section class="page runs" aria-label=tr!("Runs")>
            <For each=move || [selected_run.get()] key=Clone::clone children=draw_content />
        </section>
    }
}

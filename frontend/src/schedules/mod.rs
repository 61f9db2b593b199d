//! The Schedules page: the project's schedules and alert targets, and a panel that edits one. Entry point:
//! [`SchedulesPage`].

mod alert_form;
mod alert_list;
mod form;
mod schedule_form;
mod schedule_list;

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::alerts::AlertSettings;
use samovar_api::schedules::{ScheduleOverview, ScheduleSettings};

use crate::api;
use crate::current_user::can_edit;
use crate::translation::translate_message;
use crate::ui::time::sleep;
use crate::ui::{Icon, icons, spawn_owned};

const POLL_INTERVAL_MS: u64 = 1000;

/// The table in the panel, with its name and settings. `None` is a new one.
#[derive(Clone)]
enum EditedTable {
    Schedule(Option<(String, ScheduleSettings)>),
    AlertTarget(Option<(String, AlertSettings)>),
}

#[derive(Clone, Copy)]
struct PageState {
    overview: RwSignal<Option<ScheduleOverview>>,
    load_error: RwSignal<Option<String>>,
    edited_table: RwSignal<Option<EditedTable>>,
}

impl PageState {
    async fn load_overview(self) {
        let response = api::send_json::<ScheduleOverview>(Route::ListSchedules, &()).await;
        self.load_error.try_set(response.as_ref().err().map(|error| error.message.clone()));
        if let Ok(overview) = response {
            self.overview.try_set(Some(overview));
        }
    }

    fn refresh(self) {
        spawn_local(self.load_overview());
    }

    /// Returns a part of the overview, which notifies only when that part changes.
    fn select<T>(self, read: impl Fn(&ScheduleOverview) -> T + Send + Sync + 'static) -> Memo<T>
    where
        T: Default + PartialEq + Send + Sync + 'static,
    {
        Memo::new(move |_| self.overview.read().as_ref().map(&read).unwrap_or_default())
    }

    fn edit(self, table: EditedTable) {
        self.edited_table.set(Some(table));
    }
}

#[component]
pub fn SchedulesPage() -> impl IntoView {
    let state =
        PageState { overview: RwSignal::new(None), load_error: RwSignal::new(None), edited_table: RwSignal::new(None) };
    spawn_owned(async move {
        loop {
            state.load_overview().await;
            sleep(POLL_INTERVAL_MS).await;
        }
    });
    let is_loaded = state.select(|_| true);
    let lacks_scheduler = state.select(|overview| !overview.has_scheduler && !overview.schedules.is_empty());
    let problems = Memo::new(move |_| {
        let problems = state.overview.read().as_ref().map(|overview| overview.problems.clone()).unwrap_or_default();
        let problems = problems.iter().map(|problem| translate_message(problem));
        state.load_error.get().into_iter().chain(problems).collect::<Vec<_>>()
    });
    let draw_problem = |problem: String| view! { <p class="notice error" role="alert">{problem}</p> };
    let draw_panel = move || {
        let table = state.edited_table.get()?;
        Some(untrack(|| match table {
            EditedTable::Schedule(original) => schedule_form::draw_form(state, original),
            EditedTable::AlertTarget(original) => alert_form::draw_form(state, original),
        }))
    };
    view! {
        <section class="page schedules" aria-label=tr!("Schedules")>
            <header class="page-header">
                <h2 class="spacer">{tr!("Schedules")}</h2>
                <button class="button" hidden=!can_edit() on:click=move |_| state.edit(EditedTable::AlertTarget(None))>
                    <Icon icon=icons::LuBell />{tr!("New alert target")}
                </button>
                <button class="button primary" hidden=!can_edit() on:click=move |_| state.edit(EditedTable::Schedule(None))>
                    <Icon icon=icons::LuPlus />{tr!("New schedule")}
                </button>
            </header>
            <div class="schedules-body">
                <div class="schedules-content">
                    {move || problems.get().into_iter().map(draw_problem).collect_view()}
                    <Show when=move || lacks_scheduler.get()>
                        <p class="notice warning">
                            {tr!("No scheduler is running, so these schedules start only on request. Start one with samovar serve --scheduler.")}
                        </p>
                    </Show>
                    <Show when=move || is_loaded.get()>
                        {schedule_list::draw_list(state)}
                        {alert_list::draw_list(state)}
                    </Show>
                </div>
                {draw_panel}
            </div>
        </section>
    }
}

fn draw_badge(label: &'static str, class: &'static str) -> AnyView {
    view! { <span class=format!("badge {class}")>{label}</span> }.into_any()
}

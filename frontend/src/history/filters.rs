//! The filters of the list, which are query parameters of the page. Entry points: [`build_filter`] and [`draw_toolbar`].

use js_sys::Date;
use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::history::{RunFilter, RunFilterValues, RunStatusKind, TriggerKind};

use super::History;
use super::labels::get_trigger_label;
use super::polling::poll_route;
use crate::panes::get_status_label;
use crate::translation::translate;
use crate::ui::format::format_date_time;
use crate::ui::{Icon, focus_after_render, icons};
use crate::workspace::page::Page;

/// The ID of the run that precedes the page of the list.
pub const CURSOR_PARAMETER: &str = "before";
pub const PATH_PARAMETER: &str = "path";
/// The period that the parameters `since` and `until` delimit, as Unix time in milliseconds.
const CUSTOM_PERIOD: &str = "custom";
const HOUR_MS: i64 = 3_600_000;
/// Each is the value in the URL, the label and the length.
const PERIODS: [(&str, &str, i64); 4] = [
    ("1h", tr_key!("Last hour"), HOUR_MS),
    ("24h", tr_key!("Last 24 hours"), 24 * HOUR_MS),
    ("7d", tr_key!("Last 7 days"), 7 * 24 * HOUR_MS),
    ("30d", tr_key!("Last 30 days"), 30 * 24 * HOUR_MS),
];
const FILTER_VALUES_INTERVAL_MS: u64 = 10_000;

/// The value and the label of each option of a select control.
type Options = Vec<(String, String)>;

pub fn build_filter(history: History) -> RunFilter {
    let get_parameter = |name| history.get_parameter(name);
    let is_selected = |name, value| get_parameter(name).as_deref() == Some(value);
    let get_custom_time = |name| get_parameter(name).filter(|_| is_selected("period", CUSTOM_PERIOD))?.parse().ok();
    let period = PERIODS.into_iter().find(|(value, ..)| is_selected("period", value));
    RunFilter {
        path: get_parameter(PATH_PARAMETER),
        status: RunStatusKind::ALL.into_iter().find(|status| is_selected("status", status.as_str())),
        trigger: TriggerKind::ALL.into_iter().find(|trigger| is_selected("trigger", trigger.as_str())),
        schedule: get_parameter("schedule"),
        user: get_parameter("user"),
        environment: get_parameter("environment"),
        since: period.map(|(.., length_ms)| Date::now() as i64 - length_ms).or_else(|| get_custom_time("since")),
        until: get_custom_time("until"),
        text: get_parameter("text"),
    }
}

/// Sets the filter `name`, and returns to the first page.
fn set_filter(history: History, name: &str, value: &str) {
    history.newer_cursors.write_value().clear();
    history.set_parameter(CURSOR_PARAMETER, "");
    history.set_parameter(name, value);
}

pub fn draw_toolbar(history: History, is_filtered: Memo<bool>) -> impl IntoView {
    let values =
        poll_route::<_, RunFilterValues>(Route::ListRunFilterValues, || (), |_| Some(FILTER_VALUES_INTERVAL_MS)).value;
    let list_values = move |get_values: fn(&RunFilterValues) -> &Vec<String>| {
        Signal::derive(move || {
            values.read().iter().flat_map(get_values).map(|value| (value.clone(), value.clone())).collect::<Options>()
        })
    };
    let build_options = |options: &[(&str, &str)]| {
        Signal::stored(options.iter().map(|&(value, label)| (value.to_owned(), label.to_owned())).collect::<Options>())
    };
    let statuses = build_options(&RunStatusKind::ALL.map(|status| (status.as_str(), get_status_label(status))));
    let triggers = build_options(&TriggerKind::ALL.map(|trigger| (trigger.as_str(), get_trigger_label(trigger))));
    let mut periods = PERIODS.map(|(value, label, _)| (value, translate(label))).to_vec();
    periods.push((CUSTOM_PERIOD, tr!("Custom range")));
    let periods = build_options(&periods);
    let schedules = build_options(&[]);
    let is_custom_period = Memo::new(move |_| history.get_parameter("period").as_deref() == Some(CUSTOM_PERIOD));
    let clear_filters = move |_| {
        history.newer_cursors.write_value().clear();
        history.pages.open_with(Page::Runs, &[]);
        focus_after_render(".runs-filters input");
    };
    view! {
        <div class="runs-filters" role="search" aria-label=tr!("Filters")>
            <label class="search">
                <Icon icon=icons::LuSearch />
                <input class="input" type="search" autocomplete="off" spellcheck="false" aria-label=tr!("Search the runs")
                    placeholder=tr!("Search the runs") title=tr!("Searches paths, parameters, schedules, commits and errors")
                    prop:value=move || history.get_parameter("text").unwrap_or_default()
                    on:input=move |event| set_filter(history, "text", &event_target_value(&event)) />
            </label>
            {draw_select(history, PATH_PARAMETER, tr!("File"), tr!("All files"), list_values(|values| &values.paths))}
            {draw_select(history, "status", tr!("Status"), tr!("Any status"), statuses)}
            {draw_select(history, "trigger", tr!("Trigger"), tr!("Any trigger"), triggers)}
            {draw_select(history, "schedule", tr!("Schedule"), tr!("Any schedule"), schedules)}
            {draw_select(history, "user", tr!("User"), tr!("Any user"), list_values(|values| &values.users))}
            {draw_select(history, "environment", tr!("Environment"), tr!("Any environment"), list_values(|values| &values.environments))}
            {draw_select(history, "period", tr!("Time"), tr!("Any time"), periods)}
            <Show when=move || is_custom_period.get()>
                {draw_time_input(history, "since", tr!("Started from"))}
                {draw_time_input(history, "until", tr!("Started before"))}
            </Show>
            <button class="button quiet" hidden=move || !is_filtered.get() on:click=clear_filters>{tr!("Clear filters")}</button>
        </div>
    }
}

/// Draws the control of the filter `name`, which is hidden while it has no options.
fn draw_select(
    history: History,
    name: &'static str,
    label: &'static str,
    unset_label: &'static str,
    options: Signal<Options>,
) -> AnyView {
    let selected_value = Memo::new(move |_| history.get_parameter(name).unwrap_or_default());
    let options = Memo::new(move |_| {
        let mut options = options.get();
        let selected_value = selected_value.get();
        // A URL may name a value that no run has.
        if !selected_value.is_empty() && options.iter().all(|(value, _)| *value != selected_value) {
            options.push((selected_value.clone(), selected_value));
        }
        options
    });
    let draw_option = move |(value, label): (String, String)| {
        let option_value = value.clone();
        view! { <option value=option_value prop:selected=move || *selected_value.read() == value>{label}</option> }
    };
    view! {
        <select class="input" class:is-set=move || !selected_value.read().is_empty() aria-label=label hidden=move || options.read().is_empty()
            on:change=move |event| set_filter(history, name, &event_target_value(&event))>
            {draw_option((String::new(), unset_label.to_owned()))}
            <For each=move || options.get() key=Clone::clone children=draw_option />
        </select>
    }
    .into_any()
}

/// The control shows local time, and the parameter `name` holds Unix time, so a URL is valid in any time zone.
fn draw_time_input(history: History, name: &'static str, label: &'static str) -> AnyView {
    let initial_time = untrack(|| history.get_parameter(name)).and_then(|time| time.parse().ok());
    let initial_value = initial_time.map(|time| format_date_time(time).replace(' ', "T"));
    let set_time = move |event| {
        let time = Some(Date::parse(&event_target_value(&event))).filter(|time| time.is_finite());
        set_filter(history, name, &time.map(|time| (time as i64).to_string()).unwrap_or_default());
    };
    view! { <label class="row muted">{label}<input class="input" type="datetime-local" value=initial_value on:change=set_time /></label> }
        .into_any()
}

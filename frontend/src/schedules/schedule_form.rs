//! The fields of a schedule, with its next five times.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::project::{ProjectContext, ProjectSummary};
use samovar_api::schedules::{MAX_RETRIES, MissedRule, NextTimesRequest, OverlapRule, ScheduleSettings, ZonedTime};
use samovar_shared::api::files::WorkspaceListing;

use super::PageState;
use super::form::{Form, draw_field};
use crate::api::{self, ApiResult};
use crate::translation::format_sentence;
use crate::ui::{Icon, IconButton, generate_element_id, icons};

type ScheduleForm = Form<ScheduleSettings>;

/// A new schedule runs nightly, in the browser's time zone.
fn create_settings() -> ScheduleSettings {
    let options = js_sys::Intl::DateTimeFormat::default().resolved_options();
    let time_zone = js_sys::Reflect::get(&options, &"timeZone".into()).ok().and_then(|name| name.as_string());
    let defaults = ScheduleSettings::default();
    ScheduleSettings {
        cron: "0 2 * * *".into(),
        time_zone: time_zone.unwrap_or(defaults.time_zone.clone()),
        ..defaults
    }
}

pub(super) fn draw_form(state: PageState, original: Option<(String, ScheduleSettings)>) -> AnyView {
    let form = Form::new(original, create_settings);
    let is_enabled = form.settings.read_untracked().enabled;
    let overlap_choices = vec![
        (OverlapRule::Skip, tr!("Skip the time").to_owned()),
        (OverlapRule::Queue, tr!("Run after it ends").to_owned()),
        (OverlapRule::Allow, tr!("Run concurrently").to_owned()),
    ];
    let missed_choices = vec![
        (MissedRule::RunOnce, tr!("Run once when it starts").to_owned()),
        (MissedRule::Skip, tr!("Skip the missed times").to_owned()),
    ];
    let target_choices: Vec<_> = (state.overview.read_untracked().iter())
        .flat_map(|overview| &overview.alert_targets)
        .map(|target| (target.name.clone(), target.name.clone()))
        .collect();
    let alerts_field = (!target_choices.is_empty())
        .then(|| form.draw_subset(tr!("Alert targets"), target_choices, |settings| &mut settings.alerts));
    let fields = view! {
        {draw_file_field(state, form)}
        <div class="schedule-pair">
            {form.draw_text_field(tr!("Cron expression"), "30 2 * * MON-FRI", |settings| Some(settings.cron),
                |settings, text| settings.cron = text.unwrap_or_default())}
            {form.draw_text_field(tr!("Time zone"), "UTC", |settings| Some(settings.time_zone),
                |settings, text| settings.time_zone = text.unwrap_or(ScheduleSettings::default().time_zone))}
        </div>
        {draw_next_times(form)}
        <label class="row">
            <input type="checkbox" checked=is_enabled on:change=move |event| form.settings.write().enabled = event_target_checked(&event) />
            {tr!("Enabled")}
        </label>
        {draw_environment_field(form)}
        {draw_parameters(form)}
        <div class="schedule-pair">
            {form.draw_text_field(tr!("Timeout"), tr!("None, or such as 2h"), |settings| settings.timeout,
                |settings, text| settings.timeout = text)}
            {form.draw_text_field(tr!("Overdue after"), tr!("The next time"), |settings| settings.overdue_after,
                |settings, text| settings.overdue_after = text)}
            {form.draw_number_field(tr!("Retries"), MAX_RETRIES, |settings| settings.retries.try_into().ok(),
                |settings, number| settings.retries = number.unwrap_or_default().into())}
            {form.draw_text_field(tr!("First retry after"), "1m", |settings| Some(settings.retry_delay),
                |settings, text| settings.retry_delay = text.unwrap_or(ScheduleSettings::default().retry_delay))}
        </div>
        {form.draw_select(tr!("If the previous run has not ended"), overlap_choices, |settings| settings.overlap,
            |settings, rule| settings.overlap = rule)}
        {form.draw_select(tr!("If the scheduler was not running"), missed_choices, |settings| settings.missed,
            |settings, rule| settings.missed = rule)}
        {alerts_field}
    };
    form.draw_panel(state, Route::ChangeSchedule, tr!("New schedule"), fields.into_any())
}

fn draw_file_field(state: PageState, form: ScheduleForm) -> AnyView {
    let files = RwSignal::new(Vec::<String>::new());
    api::load_latest(
        || api::send_json::<WorkspaceListing>(Route::Workspace, &()),
        move |response| _ = files.try_set(response.map(|listing| listing.files).unwrap_or_default()),
    );
    let path_prefix = state.select(|overview| overview.path_prefix.clone());
    let draw_option = move |file: String| view! { <option value=path_prefix.get() + file.as_str()></option> };
    let list_id = generate_element_id();
    let input_list_id = list_id.clone();
    let file = form.settings.read_untracked().file.clone();
    let control = view! {
        <input class="input" required spellcheck="false" list=input_list_id value=file
            on:input=move |event| form.settings.write().file = event_target_value(&event) />
        <datalist id=list_id>{move || files.get().into_iter().map(draw_option).collect_view()}</datalist>
    };
    draw_field(tr!("Job or transformation"), control.into_any())
}

fn draw_next_times(form: ScheduleForm) -> AnyView {
    let request = Memo::new(move |_| {
        let settings = form.settings.read();
        NextTimesRequest { cron: settings.cron.clone(), time_zone: settings.time_zone.clone() }
    });
    let next_times = RwSignal::new(ApiResult::<Vec<ZonedTime>>::Ok(Vec::new()));
    api::load_latest(
        move || {
            let request = request.get();
            async move { api::send_json(Route::ListNextTimes, &request).await }
        },
        move |response| _ = next_times.try_set(response),
    );
    let draw_times = move || match next_times.get() {
        Ok(times) => {
            let items = times.into_iter().map(|time| view! { <li>{time.text}</li> }).collect_view();
            view! { <ol class="mono">{items}</ol> }.into_any()
        }
        Err(error) => view! { <p class="schedule-error">{format_sentence(&error.message)}</p> }.into_any(),
    };
    view! { <div class="next-times" role="status" aria-label=tr!("Next times")><p class="muted">{tr!("Next times")}</p>{draw_times}</div> }
        .into_any()
}

fn draw_environment_field(form: ScheduleForm) -> AnyView {
    let names = RwSignal::new(Vec::<String>::new());
    api::load_latest(
        || async { api::send_json::<ProjectSummary>(Route::ProjectSummary, &ProjectContext::default()).await },
        move |response| {
            let environments = response.map(|summary| summary.environments).unwrap_or_default();
            names.try_set(environments.into_iter().map(|environment| environment.name).collect());
        },
    );
    let draw_select = move || {
        let names = Some(names.get()).filter(|names| !names.is_empty())?;
        let choices = names.into_iter().map(|name| (Some(name.clone()), name));
        let choices = [(None, tr!("Use the default").to_owned())].into_iter().chain(choices).collect();
        Some(form.draw_select(
            tr!("Environment"),
            choices,
            |settings| settings.environment,
            |settings, name| {
                settings.environment = name;
            },
        ))
    };
    draw_select.into_any()
}

#[derive(Clone)]
struct ParameterRow {
    id: String,
    name: String,
    value: String,
}

fn draw_parameters(form: ScheduleForm) -> AnyView {
    let create_row = |(name, value): (String, String)| ParameterRow { id: generate_element_id(), name, value };
    let rows = RwSignal::new(form.settings.get_untracked().parameters.into_iter().map(create_row).collect::<Vec<_>>());
    // A value without a name is sent too, so that the server rejects it.
    Effect::new(move || {
        let rows = rows.get().into_iter().filter(|row| !row.name.is_empty() || !row.value.is_empty());
        form.settings.write().parameters = rows.map(|row| (row.name, row.value)).collect();
    });
    let draw_row = move |ParameterRow { id, name, value }| {
        let id = StoredValue::new(id);
        let update_row = move |update: &dyn Fn(&mut ParameterRow)| {
            rows.write().iter_mut().filter(|row| row.id == *id.read_value()).for_each(update);
        };
        view! {
            <div class="row">
                <input class="input" spellcheck="false" aria-label=tr!("Parameter") placeholder=tr!("Name") value=name
                    on:input=move |event| update_row(&|row| row.name = event_target_value(&event)) />
                <input class="input" spellcheck="false" aria-label=tr!("Value") placeholder=tr!("Value") value=value
                    on:input=move |event| update_row(&|row| row.value = event_target_value(&event)) />
                <IconButton icon=icons::LuX label=tr!("Remove") on:click=move |_| rows.write().retain(|row| row.id != *id.read_value()) />
            </div>
        }
    };
    view! {
        <fieldset>
            <legend>{tr!("Parameters")}</legend>
            <For each=move || rows.get() key=|row| row.id.clone() children=draw_row />
            <button type="button" class="button small" on:click=move |_| rows.write().push(create_row(Default::default()))>
                <Icon icon=icons::LuPlus />{tr!("Add a parameter")}
            </button>
        </fieldset>
    }
    .into_any()
}

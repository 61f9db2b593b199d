//! One row for each alert target, with its latest deliveries.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::alerts::{AlertTargetSummary, Delivery, DeliveryStatus};
use samovar_api::schedules::TableName;

use super::alert_form::{get_event_label, get_kind_label};
use super::{EditedTable, PageState, draw_badge};
use crate::api;
use crate::current_user::{can_edit, can_operate};
use crate::translation::format_sentence;
use crate::ui::format::format_date_time;
use crate::ui::{Icon, IconButton, icons, show_error_toast, show_toast};

pub(super) fn draw_list(state: PageState) -> impl IntoView {
    let names =
        state.select(|overview| overview.alert_targets.iter().map(|target| target.name.clone()).collect::<Vec<_>>());
    let draw_empty_state = || view! { <p class="muted">{tr!("There are no alert targets, so nobody is notified when a schedule fails.")}</p> };
    view! {
        <h3>{tr!("Alert targets")}</h3>
        <Show when=move || !names.read().is_empty() fallback=draw_empty_state>
            <ul class="schedule-list alert-list" aria-label=tr!("Alert targets")>
                <For each=move || names.get() key=String::clone children=move |name| draw_row(state, name) />
            </ul>
        </Show>
    }
}

fn draw_row(state: PageState, name: String) -> AnyView {
    let label = name.clone();
    let target =
        state.select(move |overview| overview.alert_targets.iter().find(|target| target.name == name).cloned());
    let is_sending = RwSignal::new(false);
    let send_test_alert = move |_| {
        let Some(AlertTargetSummary { name, .. }) = target.get_untracked() else { return };
        is_sending.set(true);
        spawn_local(async move {
            match api::send_json::<()>(Route::SendTestAlert, &TableName { name: name.clone() }).await {
                Ok(()) => show_toast(tr!("Sent a test alert to {name}", name)),
                Err(error) => show_error_toast(tr!(
                    "The test alert to {name} was not delivered: {error}",
                    name,
                    error = error.message
                )),
            }
            is_sending.try_set(false);
            state.load_overview().await;
        });
    };
    let edit = move |_| {
        if let Some(AlertTargetSummary { name, settings, .. }) = target.get_untracked() {
            state.edit(EditedTable::AlertTarget(Some((name, settings))));
        }
    };
    view! {
        <li aria-label=label>
            {move || target.get().map(draw_target)}
            <div class="row schedule-actions">
                <button class="button small" hidden=!can_operate() disabled=move || is_sending.get() on:click=send_test_alert>
                    <Icon icon=icons::LuSend />{tr!("Send test alert")}
                </button>
                <IconButton icon=icons::LuPencil label=tr!("Edit") attr:hidden=!can_edit() on:click=edit />
            </div>
        </li>
    }
    .into_any()
}

fn draw_target(target: AlertTargetSummary) -> AnyView {
    let AlertTargetSummary { name, settings, pending_count, deliveries } = target;
    let pending_text = (pending_count > 0)
        .then(|| tr_plural!("{count} alert is pending", "{count} alerts are pending", pending_count));
    view! {
        <div>
            <p class="row"><strong class="ellipsis">{name}</strong></p>
            <p class="muted">{settings.kind.map(get_kind_label)}</p>
            <p class="muted">{pending_text}</p>
        </div>
        <div class="schedule-status">
            {deliveries.is_empty().then(|| view! { <p class="faint">{tr!("No alerts yet")}</p> })}
            {deliveries.into_iter().map(draw_delivery).collect_view()}
        </div>
    }
    .into_any()
}

fn draw_delivery(delivery: Delivery) -> AnyView {
    let Delivery { event, schedule, creation_time, status, attempt_count, next_attempt_time, error } = delivery;
    let is_retrying = status == DeliveryStatus::Pending && error.is_some();
    let badge = match status {
        DeliveryStatus::Pending if is_retrying => draw_badge(tr!("Retrying"), "warning"),
        DeliveryStatus::Pending => draw_badge(tr!("Queued"), ""),
        DeliveryStatus::Delivered => draw_badge(tr!("Delivered"), "success"),
        DeliveryStatus::Failed => draw_badge(tr!("Not delivered"), "error"),
    };
    let subject: Vec<&str> = [get_event_label(event)].into_iter().chain(schedule.as_deref()).collect();
    let subject = subject.join(" · ");
    let retry_text = is_retrying.then(|| {
        tr!(
            "Attempts: {attempt_count}. Next attempt: {time}",
            attempt_count,
            time = format_date_time(next_attempt_time)
        )
    });
    view! {
        <p class="row">{badge}<span>{subject}</span><span class="muted">{format_date_time(creation_time)}</span></p>
        {error.map(|error| view! { <p class="schedule-error">{format_sentence(&error)}</p> })}
        {retry_text.map(|text| view! { <p class="faint">{text}</p> })}
    }
    .into_any()
}

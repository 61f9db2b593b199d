//! The report of `samovar migrate`, by cause.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_shared::api::migration::{CauseGroup, CauseItem, Location, MigrationReport, MigrationRequest};

use crate::api::{self, ApiResult};
use crate::translation::{translate, translate_message};
use crate::ui::{Icon, icons, show_error_toast, show_toast};
use crate::workspace::environment::{get_selected_environment, notify_settings_changed};

/// `samovar migrate --all` lists further items of a cause, and further locations of an item.
const MAX_ROWS: usize = 100;

#[component]
pub(super) fn Report(on_open: Callback<(String, String)>) -> impl IntoView {
    let report = RwSignal::new(None::<ApiResult<MigrationReport>>);
    let is_loading = RwSignal::new(true);
    // Only the request that follows a click connects, so that switching environments reaches no server.
    let should_connect = StoredValue::new(false);
    let has_connected = RwSignal::new(false);
    let reload = Trigger::new();
    api::load_latest(
        move || {
            reload.track();
            is_loading.set(true);
            let should_connect = std::mem::take(&mut *should_connect.write_value());
            let request = MigrationRequest { environment: get_selected_environment(), should_connect };
            async move { (should_connect, api::send_json(Route::MigrationReport, &request).await) }
        },
        move |(is_connected, response)| {
            has_connected.set(is_connected);
            report.set(Some(response));
            is_loading.set(false);
        },
    );
    let check_connections = move |_| {
        should_connect.set_value(true);
        reload.notify();
    };
    let create_project_file = move |_| {
        is_loading.set(true);
        spawn_local(async move {
            match api::send_json::<()>(Route::CreateProjectFile, &()).await {
                Ok(()) => show_toast(tr!("Created samovar.toml. Review it: its settings are inferred.")),
                Err(error) => show_error_toast(error.message),
            }
            notify_settings_changed();
        });
    };
    let lacks_project_file = move || matches!(&*report.read(), Some(Ok(report)) if report.project_file.is_none());
    let draw_summary = move || match &*report.read() {
        None => view! { <strong>{tr!("Reading the project…")}</strong> }.into_any(),
        Some(Err(error)) => view! { <p class="notice error">{translate_message(&error.message)}</p> }.into_any(),
        Some(Ok(report)) => draw_summary(report, has_connected.get()),
    };
    let draw_causes = move || {
        let causes = report.get()?.ok()?.causes;
        Some(causes.into_iter().map(|group| draw_group(group, on_open)).collect_view())
    };
    view! {
        <div class="migration-summary">
            <div class="spacer" role="status" aria-label=tr!("Summary") aria-busy=move || is_loading.get().to_string()>{draw_summary}</div>
            <button class="button quiet" disabled=is_loading on:click=move |_| reload.notify()>
                <Icon icon=icons::LuRefreshCw />{tr!("Check again")}
            </button>
            <button class="button" disabled=is_loading on:click=check_connections
                title=tr!("Log in to each database, and look for its tables and columns. Nothing is written.")>
                <Icon icon=icons::LuDatabase />{tr!("Check connections")}
            </button>
            <Show when=lacks_project_file>
                <button class="button primary" disabled=is_loading on:click=create_project_file
                    title=tr!("Infer path mappings, the encoding and other settings. No Kettle file is changed.")>
                    {tr!("Create samovar.toml")}
                </button>
            </Show>
        </div>
        {draw_causes}
    }
}

fn draw_summary(report: &MigrationReport, has_connected: bool) -> AnyView {
    let file_count = report.file_count;
    let ready_count = file_count - report.blocked_file_count;
    let is_ready = report.blocked_file_count == 0;
    view! {
        <div class="row" class:ready=is_ready>
            <Icon icon=if is_ready { icons::LuCircleCheck } else { icons::LuCircleAlert } />
            <strong>{tr!("Files ready to run: {ready_count} of {file_count}", ready_count, file_count)}</strong>
        </div>
        <p class="muted">
            {if has_connected { tr!("Logins, tables and columns were checked too.") } else { tr!("No database was contacted.") }}
        </p>
    }
    .into_any()
}

fn draw_group(group: CauseGroup, on_open: Callback<(String, String)>) -> AnyView {
    let (badge_class, badge_text) =
        if group.is_blocking { ("badge error", tr!("Blocks")) } else { ("badge warning", tr!("Review")) };
    let counts = tr!(
        "Locations: {location_count} · Files: {file_count}",
        location_count = group.location_count,
        file_count = group.file_count
    );
    let is_truncated = group.items.len() > MAX_ROWS || group.items.iter().any(|item| item.locations.len() > MAX_ROWS);
    let is_expanded = group.location_count <= 3;
    let items = group.items.into_iter().take(MAX_ROWS).map(|item| draw_item(item, is_expanded, on_open));
    view! {
        <section class="migration-cause" aria-label=translate(group.cause.get_title())>
            <header>
                <div class="row">
                    <span class=badge_class>{badge_text}</span>
                    <h3 class="spacer">{translate(group.cause.get_title())}</h3>
                    <span class="faint">{counts}</span>
                </div>
                <p class="muted">{translate(group.cause.get_remedy())}</p>
            </header>
            {items.collect_view()}
            {is_truncated.then(|| view! { <p class="faint">{tr!("Run samovar migrate --all to list the rest.")}</p> })}
        </section>
    }
    .into_any()
}

fn draw_item(item: CauseItem, is_expanded: bool, on_open: Callback<(String, String)>) -> AnyView {
    let draw_location = |Location { path, line, step, message }: Location| {
        let position = format!("{path}:{line}");
        let target = (path, step.clone());
        view! {
            <li>
                <button class="list-item" title=translate_message(&message) on:click=move |_| on_open.run(target.clone())>
                    <span class="ellipsis">{position}</span><span class="muted ellipsis">{step}</span>
                </button>
            </li>
        }
    };
    let location_count = item.locations.len();
    view! {
        <details open=is_expanded>
            <summary><Icon icon=icons::LuChevronRight /><span class="spacer">{translate_message(&item.subject)}</span><span class="badge">{location_count}</span></summary>
            <ul>{item.locations.into_iter().take(MAX_ROWS).map(draw_location).collect_view()}</ul>
        </details>
    }
    .into_any()
}

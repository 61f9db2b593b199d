//! The page of the audit log. Its filters are in the URL.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::accounts::{AUDIT_PAGE_SIZE, AuditEntry, AuditQuery};

use super::widgets::draw_error;
use crate::api;
use crate::ui::format::format_date_time;
use crate::ui::{Icon, icons};
use crate::workspace::page::{Page, Pages};

#[component]
pub fn AuditPage() -> impl IntoView {
    let pages = expect_context::<Pages>();
    let before_id = RwSignal::new(None);
    let entries = RwSignal::new(Vec::<AuditEntry>::new());
    let (error, has_more) = (RwSignal::new(None), RwSignal::new(false));
    api::load_latest(
        move || {
            let [user, text] = ["user", "text"].map(|name| pages.get_parameter(Page::Audit, name));
            let query = AuditQuery { user, text, before_id: before_id.get() };
            async move { api::send_json::<Vec<AuditEntry>>(Route::ListAuditEntries, &query).await }
        },
        move |response| {
            error.set(response.as_ref().err().map(|cause| cause.message.clone()));
            let page = response.unwrap_or_default();
            has_more.set(page.len() == AUDIT_PAGE_SIZE as usize);
            let mut entries = entries.write();
            entries.retain(|entry| before_id.get_untracked().is_some_and(|id| entry.id >= id));
            entries.extend(page);
        },
    );
    let draw_filter = move |name: &'static str, label: &'static str| {
        let set_filter = move |event| {
            before_id.set(None);
            pages.set_parameter(Page::Audit, name, &event_target_value(&event));
        };
        view! {
            <label class="search">
                <Icon icon=icons::LuSearch />
                <input class="input" type="search" aria-label=label placeholder=label on:input=set_filter
                    prop:value=move || pages.get_parameter(Page::Audit, name).unwrap_or_default() />
            </label>
        }
    };
    let titles = [tr!("Time"), tr!("User"), tr!("Address"), tr!("Action"), tr!("Details")];
    let load_more = move |_| before_id.set(entries.read_untracked().last().map(|entry| entry.id));
    view! {
        <section class="page accounts" aria-label=tr!("Audit log")>
            <header class="page-header">
                <h2 class="spacer">{tr!("Audit log")}</h2>
                {draw_filter("user", tr!("User name"))}
                {draw_filter("text", tr!("Action or file"))}
            </header>
            <div class="accounts-content" tabindex="0">
                {draw_error(error)}
                <table class="listing" aria-label=tr!("Audit log")>
                    <thead><tr>{titles.map(|title| view! { <th scope="col">{title}</th> })}</tr></thead>
                    <tbody><For each=move || entries.get() key=|entry| entry.id children=draw_entry /></tbody>
                </table>
                <p class="faint" hidden=move || !entries.read().is_empty()>{tr!("No entry matches.")}</p>
                <div class="row" hidden=move || !has_more.get()><button class="button" on:click=load_more>{tr!("Show earlier entries")}</button></div>
            </div>
        </section>
    }
}

fn draw_entry(AuditEntry { time, user, address, action, details, error_status, .. }: AuditEntry) -> impl IntoView {
    let outcome = error_status.map(|status| if matches!(status, 401 | 403) { tr!("Denied") } else { tr!("Failed") });
    view! {
        <tr>
            <td>{format_date_time(time)}</td>
            <td>{user.unwrap_or_else(|| tr!("Unknown user").to_owned())}</td>
            <td class="muted">{address.unwrap_or_else(|| tr!("Command line").to_owned())}</td>
            <td><code>{action}</code>" "{outcome.map(|text| view! { <span class="badge error">{text}</span> })}</td>
            <td class="ellipsis wide mono" title=details.clone()>{details.clone()}</td>
        </tr>
    }
}

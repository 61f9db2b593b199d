//! Stores the active file and step, or the open page, in the URL, and restores the tabs after a reload.

use futures_util::future::{OptionFuture, join};
use leptos::ev;
use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::files::WorkspaceListing;
use web_sys::UrlSearchParams;

use super::{Files, recovery};
use crate::api;
use crate::api::ApiResult;
use crate::workspace::tab::TabContents;
use crate::workspace::{get_file_name, get_session_storage};

const OPEN_TABS_STORAGE_KEY: &str = "samovar.tabs";

fn parse_url_query() -> Option<UrlSearchParams> {
    UrlSearchParams::new_with_str(&location().search().ok()?).ok()
}

/// Opens the file from the URL or the command line, the tabs of the previous page load, and orphaned autosaves.
pub async fn restore_tabs(files: Files) -> ApiResult<()> {
    let query = parse_url_query();
    let get_parameter = |name| query.as_ref()?.get(name);
    let is_page_open = || untrack(|| files.pages.get_current().is_some());
    let url_path = get_parameter("file").filter(|_| !is_page_open());
    let load_url_file = OptionFuture::from(url_path.as_deref().map(TabContents::load));
    let (listing, url_contents) = join(api::send_json::<WorkspaceListing>(Route::Workspace, &()), load_url_file).await;
    let listing = listing?;
    let stored_tabs = get_session_storage().and_then(|storage| storage.get_item(OPEN_TABS_STORAGE_KEY).ok()?);
    let first_file = listing.initial_file.clone().filter(|_| stored_tabs.is_none() && !is_page_open());
    let mut paths: Vec<String> =
        stored_tabs.and_then(|stored_tabs| serde_json::from_str(&stored_tabs).ok()).unwrap_or_default();
    files.workspace.listing.set(Some(listing));
    paths.extend(recovery::recover_unambiguous_orphans(files).await);
    leptos::task::spawn_local(files.reviews.refresh_git_status());
    files.reviews.restore_from_url(get_parameter);

    if let Some(Ok(contents)) = url_contents
        && files.find_tab(&contents.autosave.path).is_none()
    {
        files.add_tab(contents);
    }
    let requested_path = url_path.or(first_file);
    if let Some(path) = &requested_path {
        _ = files.load_tab(path).await;
    }
    // The user may have chosen another tab while the file loaded.
    if let Some(path) = requested_path.filter(|_| files.workspace.active_editor.read_untracked().is_none())
        && let Some((tab, step)) = files.load_and_show(&path).await.zip(get_parameter("step"))
    {
        tab.editor.select_step(&step);
    }
    for path in &paths {
        if let Ok(tab) = files.load_tab(path).await
            && files.workspace.active_editor.read_untracked().is_none()
            && !untrack(|| files.reviews.is_open())
            && !is_page_open()
            && files.open_error.read_untracked().is_none()
        {
            files.show_tab(tab);
        }
    }
    let get_tab_index = |path: &String| paths.iter().position(|other| other == path).unwrap_or(usize::MAX);
    files.workspace.tabs.write().sort_by_key(|tab| get_tab_index(&tab.path.read_untracked()));
    Ok(())
}

pub fn sync_url(files: Files) {
    // Opening a restarted server's URL in this tab changes only the fragment.
    window_event_listener(ev::hashchange, |_| api::take_token());
    window_event_listener(ev::popstate, move |_| {
        let get_parameter = |name| parse_url_query()?.get(name);
        match get_parameter("file") {
            Some(path) => files.open_setting(path, get_parameter("step").unwrap_or_default(), String::new()),
            None => files.pages.restore_from_url(),
        }
    });
    Effect::new(move || {
        let Some(query) = UrlSearchParams::new().ok().filter(|_| files.is_restored.get()) else { return };
        let mut title = "Samovar".to_owned();
        if let Some(tab) = files.workspace.get_active_tab() {
            query.set("file", &tab.path.read());
            tab.editor.selected_step.read().iter().for_each(|step| query.set("step", step));
            let dirty_marker = if tab.editor.is_dirty.get() { "• " } else { "" };
            title = format!("{dirty_marker}{} – {title}", get_file_name(&tab.path.read()));
        }
        if let Some(page_title) = files.pages.write_url_query(&query) {
            title = format!("{page_title} – Samovar");
        }
        files.reviews.write_url_query(&query);
        let query = String::from(query.to_string());
        api::replace_url_query(&if query.is_empty() { query } else { format!("?{query}") });
        document().set_title(&title);
    });
    Effect::new(move || {
        let paths: Vec<String> = files.workspace.tabs.read().iter().map(|tab| tab.path.get()).collect();
        if let Some((storage, json)) =
            get_session_storage().zip(serde_json::to_string(&paths).ok()).filter(|_| files.is_restored.get())
        {
            _ = storage.set_item(OPEN_TABS_STORAGE_KEY, &json);
        }
    });
}

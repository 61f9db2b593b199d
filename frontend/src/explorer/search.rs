//! The search page: matches grouped by file, each linked to its setting.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::index::{
    MatchKind, RenameKind, Resource, ResourceType, SearchMatch, SearchQuery, SearchResults,
};

use super::widgets::{
    draw_access, draw_message, draw_resource_name, draw_response, draw_search_box, draw_truncation_note,
};
use super::{Explorer, build_file_resource};
use crate::api;
use crate::current_user::can_edit;
use crate::project::open_name_dialog;
use crate::translation::translate_location;
use crate::ui::{Glyph, Icon, icons};

fn describe_kind(kind: MatchKind) -> (&'static str, Glyph) {
    match kind {
        MatchKind::Table => (tr!("Table"), icons::LuTable2),
        MatchKind::Column => (tr!("Column"), icons::LuColumns3),
        MatchKind::Field => (tr!("Field"), icons::LuType),
        MatchKind::Variable => (tr!("Variable"), icons::LuBraces),
        MatchKind::Connection => (tr!("Connection"), icons::LuPlug),
        MatchKind::File => (tr!("File"), icons::LuFileText),
        MatchKind::Step => (tr!("Step"), icons::LuBox),
        MatchKind::Sql => ("SQL", icons::LuCode),
        MatchKind::Setting => (tr!("Setting"), icons::LuSlidersHorizontal),
    }
}

pub fn draw_page(explorer: Explorer) -> impl IntoView {
    let Explorer { search_text, search_kind, .. } = explorer;
    let response = explorer.load(move || {
        let query = SearchQuery { text: search_text.get(), kinds: Vec::from_iter(search_kind.get()), is_exact: false };
        async move { api::send_json::<SearchResults>(Route::Search, &query).await.map(|results| (query, results)) }
    });
    let get_count = move |kind: MatchKind| {
        let response = response.read();
        let counts = response.iter().flatten().flat_map(|(_, results)| &results.counts);
        counts.filter(|(other, _)| *other == kind).map(|(_, count)| *count).sum::<usize>()
    };
    let draw_filter = move |kind: MatchKind| {
        let is_selected = move || search_kind.get() == Some(kind);
        view! {
            <button hidden=move || get_count(kind) == 0 && !is_selected() aria-pressed=move || is_selected().to_string()
                on:click=move |_| search_kind.set(Some(kind))>
                {describe_kind(kind).0}" "<span class="faint">{move || get_count(kind)}</span>
            </button>
        }
    };
    view! {
        <div class="explorer-column">
            <header class="explorer-toolbar">
                {draw_search_box(tr!("Table, column, variable, step, setting or SQL"), search_text)}
                <div class="segments" role="group" aria-label=tr!("Kind of match") hidden=move || search_text.read().trim().is_empty()>
                    <button aria-pressed=move || search_kind.read().is_none().to_string() on:click=move |_| search_kind.set(None)>{tr!("All")}</button>
                    {MatchKind::ALL.map(draw_filter)}
                </div>
            </header>
            {draw_response(response, move |(query, results)| draw_results(explorer, &query, results))}
        </div>
    }
}

fn draw_results(explorer: Explorer, query: &SearchQuery, results: SearchResults) -> AnyView {
    let text = query.text.trim();
    if text.is_empty() {
        let hint =
            tr!("Find where a table, column, variable, connection or file is read and written, or any text in a step.");
        return draw_message(icons::LuTextSearch, tr!("Search every saved file"), hint);
    }
    if results.matches.is_empty() {
        return draw_message(
            icons::LuSearchX,
            tr!("No matches"),
            tr!("Passwords and unsaved changes are not searched."),
        );
    }
    let counts = results.counts.iter().filter(|(kind, _)| query.kinds.is_empty() || query.kinds.contains(kind));
    let match_count: usize = counts.map(|(_, count)| count).sum();
    // The files are in the order of their best matches.
    let mut files: Vec<(String, Vec<SearchMatch>)> = Vec::new();
    for found in results.matches {
        match files.iter_mut().find(|(path, _)| *path == found.path) {
            Some((_, matches)) => matches.push(found),
            None => files.push((found.path.clone(), vec![found])),
        }
    }
    let draw_file = |(path, matches): (String, Vec<SearchMatch>)| {
        view! {
            <h2 class="explorer-group">{draw_resource_name(&build_file_resource(path.clone()))}</h2>
            <ul aria-label=path>{matches.into_iter().map(|found| draw_match(explorer, found, text)).collect_view()}</ul>
        }
    };
    view! {
        <p class="visually-hidden" role="status">{tr!("Matches: {match_count}", match_count)}</p>
        <div class="explorer-scroller">{files.into_iter().map(draw_file).collect_view()}{draw_truncation_note(match_count)}</div>
    }
    .into_any()
}

fn draw_match(explorer: Explorer, found: SearchMatch, text: &str) -> AnyView {
    let (kind_label, icon) = describe_kind(found.kind);
    let actions = draw_actions(explorer, &found);
    let SearchMatch { access, name, path, step, setting, setting_path, .. } = found;
    let setting = translate_location(&setting);
    let location = if step.is_empty() { setting } else { format!("{step} › {setting}") };
    let start = name.to_ascii_lowercase().find(&text.to_ascii_lowercase());
    let range = start.map_or(0..0, |start| start..start + text.len());
    let highlight = start.map(|_| view! { <mark>{name[range.clone()].to_owned()}</mark> });
    view! {
        <li class="explorer-match">
            <button class="list-item" on:click=move |_| explorer.files.open_setting(path.clone(), step.clone(), setting_path.clone())>
                <span class="explorer-kind"><Icon icon />{kind_label}</span>
                <code class="ellipsis" title=name.clone()>{name[..range.start].to_owned()}{highlight}{name[range.end..].to_owned()}</code>
                <span>{access.map(draw_access)}</span>
                <span class="ellipsis muted" title=location.clone()>{location.clone()}</span>
            </button>
            <span class="explorer-actions">{actions}</span>
        </li>
    }
    .into_any()
}

fn draw_actions(explorer: Explorer, found: &SearchMatch) -> Vec<AnyView> {
    let build_table = |name: &str| Resource {
        kind: ResourceType::Table,
        name: name.to_owned(),
        connection: found.connection.clone(),
    };
    let draw_rename = |kind| {
        let name = found.name.clone();
        let connection = Some(found.connection.clone()).filter(|connection| !connection.is_empty());
        let rename = move || open_name_dialog(explorer.files, kind, name.clone(), connection.clone());
        can_edit().then(|| draw_action(icons::LuPencil, tr!("Rename in all files"), rename)).into_any()
    };
    match found.kind {
        MatchKind::Table => {
            let table = build_table(&found.name);
            let show_table = move || explorer.show_in_graph(table.clone());
            vec![draw_action(icons::LuNetwork, tr!("Show in the graph"), show_table), draw_rename(RenameKind::Table)]
        }
        MatchKind::Column => {
            let Some((table, column)) = found.name.rsplit_once('.') else { return Vec::new() };
            let table = build_table(table);
            let column = column.to_owned();
            let trace = move || explorer.show_lineage(table.clone(), Some(column.clone()));
            vec![draw_action(icons::LuWaypoints, tr!("Trace the column"), trace)]
        }
        MatchKind::Variable if !found.name.starts_with("Internal.") => vec![draw_rename(RenameKind::Variable)],
        MatchKind::Connection => vec![draw_rename(RenameKind::Connection)],
        _ => Vec::new(),
    }
}

/// Not an `IconButton`: when a row is reused for another match, a listener on a component is not replaced.
fn draw_action(icon: Glyph, label: &'static str, run: impl Fn() + 'static) -> AnyView {
    view! { <button class="icon-button" title=label aria-label=label on:click=move |_| run()><Icon icon /></button> }
        .into_any()
}

//! The workspace as a tree of directories and files.

use std::collections::HashSet;

use leptos::prelude::*;
use samovar_shared::document::Kind;

use super::recovery::RecoveryButton;
use super::{Files, actions};
use crate::current_user::can_edit;
use crate::migration::MigrationButton;
use crate::review::{ReviewButton, draw_git_status};
use crate::ui::{Choice, Icon, IconButton, icons, open_menu_at, scroll_into_view};
use crate::workspace::get_file_name;

/// A workspace with more files than this starts with its directories collapsed.
const MAX_FILES_EXPANDED: usize = 40;
/// Further rows are reachable only by searching.
const MAX_ROWS: usize = 1000;

#[derive(Clone, PartialEq, Eq, Hash)]
struct TreeRow {
    path: String,
    /// Whether the directory is expanded, or `None` for a file.
    is_expanded: Option<bool>,
}

/// Returns the visible rows: directories before their sibling files, without the contents of collapsed directories.
fn build_rows(paths: &[String], is_directory_expanded: impl Fn(&str) -> bool) -> Vec<TreeRow> {
    let mut paths: Vec<&String> = paths.iter().collect();
    paths.sort_by_cached_key(|path| {
        let file_depth = path.matches('/').count();
        let parts = path.split('/').enumerate();
        parts.map(|(depth, part)| (depth == file_depth, part.to_lowercase(), part)).collect::<Vec<_>>()
    });
    let mut listed_directories = HashSet::new();
    let mut rows = Vec::new();
    for path in paths {
        let mut directories = path.match_indices('/').map(|(end, _)| &path[..end]);
        let is_visible = directories.all(|directory| {
            if listed_directories.insert(directory) {
                rows.push(TreeRow { path: directory.to_owned(), is_expanded: Some(is_directory_expanded(directory)) });
            }
            is_directory_expanded(directory)
        });
        if is_visible {
            rows.push(TreeRow { path: path.clone(), is_expanded: None });
        }
    }
    rows
}

#[component]
pub fn FileList() -> impl IntoView {
    let files = expect_context::<Files>();
    let active_path =
        Memo::new(move |_| files.workspace.get_active_tab().map(|tab| tab.path.get()).unwrap_or_default());
    Effect::new(move || active_path.with(|_| request_animation_frame(|| scroll_into_view("active-file"))));
    let expansion_overrides = RwSignal::new(std::collections::HashMap::<String, bool>::new());
    let all_rows = Memo::new(move |_| {
        let listing = files.workspace.listing.read();
        let expansion_overrides = expansion_overrides.read();
        let current_path = active_path.read();
        let paths = listing.as_ref().map_or(&[][..], |listing| &listing.files);
        let contains_active_file =
            |directory: &str| current_path.strip_prefix(directory).is_some_and(|rest| rest.starts_with('/'));
        build_rows(paths, |directory| {
            expansion_overrides
                .get(directory)
                .copied()
                .unwrap_or(paths.len() <= MAX_FILES_EXPANDED || contains_active_file(directory))
        })
    });
    let draw_row = move |TreeRow { path, is_expanded }| {
        let indent = format!("{}px", 8 + 9 * path.matches('/').count());
        let name = get_file_name(&path).to_owned();
        let path = StoredValue::new(path);
        let icon = match is_expanded {
            Some(true) => icons::LuChevronDown,
            Some(false) => icons::LuChevronRight,
            None => actions::get_file_icon(&name),
        };
        let open_menu = move |event: leptos::ev::MouseEvent| {
            if is_expanded.is_none() {
                open_menu_at(
                    &event,
                    get_file_name(&path.read_value()),
                    actions::list_file_actions(files, &path.read_value()),
                );
            }
        };
        let handle_click = move |_| match is_expanded {
            Some(is_open) => _ = expansion_overrides.write().insert(path.get_value(), !is_open),
            None => files.open(path.get_value()),
        };
        let menu_label = tr!("Actions for {name}", name);
        view! {
            <li class="file-row" id=move || (*active_path.read() == *path.read_value()).then_some("active-file") on:contextmenu=open_menu>
                <button
                    class="list-item"
                    style:padding-left=indent
                    title=path.get_value()
                    aria-expanded=is_expanded.map(|is_open| is_open.to_string())
                    aria-current=move || (*active_path.read() == *path.read_value()).to_string()
                    on:click=handle_click
                >
                    <Icon icon />
                    <span class="ellipsis">{name}</span>
                </button>
                {(is_expanded != Some(true)).then(|| draw_git_status(path.get_value()))}
                {is_expanded.is_none().then(|| view! {
                    <button class="icon-button" aria-label=menu_label on:click=open_menu><Icon icon=icons::LuEllipsis /></button>
                })}
            </li>
        }
    };
    let open_new_file_menu = move |event| {
        let build_choice = |title, icon, kind| Choice::new(title, icon, move || actions::create_file(files, kind));
        let transformation = build_choice(tr!("Transformation"), icons::LuWorkflow, Kind::Transformation);
        open_menu_at(
            &event,
            tr!("New"),
            vec![transformation, build_choice(tr!("Job"), icons::LuListChecks, Kind::Job)],
        );
    };
    let root = move || files.workspace.listing.read().as_ref().map(|listing| listing.root.clone()).unwrap_or_default();
    let get_footnote = move || match files.workspace.listing.read().as_ref()? {
        listing if listing.is_truncated => {
            Some(tr!("This directory is too large to list completely. Serve a smaller directory."))
        }
        listing if listing.files.is_empty() => Some(tr!("No .ktr or .kjb files here yet.")),
        _ => (all_rows.read().len() > MAX_ROWS).then_some(tr!("Search to reach the other files.")),
    };
    view! {
        <div class="section-title">
            <h2 class="ellipsis spacer" title=root>{move || root().rsplit(['/', '\\']).next().map(str::to_owned)}</h2>
            <MigrationButton />
            <ReviewButton />
            <IconButton icon=icons::LuSearch label=tr!("Open a file") on:click=move |_| actions::open_file_picker(files) />
            <IconButton icon=icons::LuPlus label=tr!("New file") attr:hidden=!can_edit() on:click=open_new_file_menu />
        </div>
        <RecoveryButton />
        <div class="file-list">
            <ul>
                <For each=move || all_rows.get().into_iter().take(MAX_ROWS) key=TreeRow::clone children=draw_row />
            </ul>
            {move || get_footnote().map(|text| view! { <p class="faint">{text}</p> })}
        </div>
        <div role="alert">{move || files.server_error.get().map(|text| view! { <p class="notice error server-error">{text}</p> })}</div>
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directories_sort_first_and_hide_their_files_when_collapsed() {
        let paths = ["a.ktr", "unexpanded/deep/x.ktr", "Open/b.ktr", "Open/inner/c.kjb"].map(String::from);
        let visible_paths: Vec<_> =
            build_rows(&paths, |directory| directory != "unexpanded").into_iter().map(|row| row.path).collect();
        assert_eq!(visible_paths, ["Open", "Open/inner", "Open/inner/c.kjb", "Open/b.ktr", "unexpanded", "a.ktr"]);
    }
}

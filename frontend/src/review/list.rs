//! The sidebar of a review.

use std::collections::HashMap;

use leptos::prelude::*;
use samovar_shared::api::review::{ChangedFile, ReviewTarget};
use samovar_shared::diff::Diff;

use super::git_status::draw_status_letter;
use super::{Reviews, read_both_versions, spawn_owned};
use crate::commands::{self, Command};
use crate::ui::format::format_date_time;
use crate::ui::{Icon, IconButton, icons, is_ime_event, scroll_into_view};
use crate::workspace::get_file_name;

/// Changes are counted only for this many entries, since each count reads two files.
const MAX_COUNTED_FILES: usize = 100;

#[component]
pub fn ReviewList() -> impl IntoView {
    let reviews = expect_context::<Reviews>();
    let get_heading = move || match reviews.get_target() {
        Some(ReviewTarget::Revisions(_)) => tr!("Changed files").to_owned(),
        Some(ReviewTarget::History(path)) => tr!("History of {path}", path = get_file_name(&path)),
        None => tr!("Two dropped files").to_owned(),
    };
    let revision_input = move || match reviews.get_target()? {
        ReviewTarget::Revisions(revisions) => Some(draw_revision_input(reviews, revisions)),
        ReviewTarget::History(_) => None,
    };
    let draw_entries = move || {
        // A change on disk changes the counts.
        reviews.work_tree_versions.track();
        let files = reviews.files.get()?.ok()?;
        Some(untrack(|| draw_entries(reviews, files)))
    };
    view! {
        <div class="section-title review-title">
            <IconButton icon=icons::LuArrowLeft label=tr!("Back to the files") on:click=move |_| reviews.return_to_editor() />
            <h2 class="ellipsis spacer">{get_heading}</h2>
        </div>
        {revision_input}
        <div class="file-list">{draw_entries}</div>
    }
}

fn draw_revision_input(reviews: Reviews, revisions: String) -> impl IntoView {
    let choose = move |event: leptos::ev::KeyboardEvent| {
        if event.key() == "Enter" && !is_ime_event(&event) {
            reviews.open(ReviewTarget::Revisions(event_target_value(&event).trim().to_owned()), None);
        }
    };
    view! {
        <label class="search review-chooser" title=tr!("Type a commit, a range A..B or two commits, then press Enter. Leave empty for uncommitted changes.")>
            <Icon icon=icons::LuGitBranch />
            <input class="input" aria-label=tr!("Revisions") placeholder=tr!("Uncommitted changes") spellcheck="false"
                prop:value=revisions on:keydown=choose />
        </label>
    }
}

fn draw_entries(reviews: Reviews, files: Vec<ChangedFile>) -> impl IntoView {
    let is_history = matches!(reviews.get_target(), Some(ReviewTarget::History(_)));
    let change_counts = RwSignal::new(HashMap::<usize, usize>::new());
    let counted_files: Vec<ChangedFile> = files.iter().take(MAX_COUNTED_FILES).cloned().collect();
    spawn_owned(async move {
        for (index, file) in counted_files.iter().enumerate() {
            if let Ok((before, after)) = read_both_versions(file).await {
                change_counts.try_update(|change_counts| {
                    change_counts.insert(index, Diff::from_versions(&before, &after).changes.len())
                });
            }
        }
    });
    let all_files = StoredValue::new(files.clone());
    let move_selection = move |delta: isize| {
        let all_files = all_files.read_value();
        let index = all_files.iter().position(|file| Some(file) == reviews.selected_file.read_untracked().as_ref());
        if let Some(next) =
            index.and_then(|index| index.checked_add_signed(delta)).filter(|next| *next < all_files.len())
        {
            reviews.selected_file.set(Some(all_files[next].clone()));
            scroll_into_view(&format!("review-entry-{next}"));
        }
    };
    commands::register_command(
        Command::new(tr!("Review the next file"), icons::LuArrowDown, move || move_selection(1))
            .with_keys(&["N"])
            .disable_while_typing(),
    );
    commands::register_command(
        Command::new(tr!("Review the previous file"), icons::LuArrowUp, move || move_selection(-1))
            .with_keys(&["P"])
            .disable_while_typing(),
    );
    let draw_entry = move |(index, file): (usize, ChangedFile)| {
        let (title, detail) = match &file.commit {
            Some(commit) => {
                (commit.subject.clone(), format!("{}, {:.10}", commit.author, format_date_time(commit.time)))
            }
            None if is_history => (tr!("Uncommitted changes").to_owned(), String::new()),
            None => (
                get_file_name(file.get_path()).to_owned(),
                file.get_path().rsplit_once('/').unwrap_or_default().0.to_owned(),
            ),
        };
        let count_label = move || {
            let count = *change_counts.read().get(&index)?;
            Some(if count == 0 {
                tr!("Same logic").to_owned()
            } else {
                tr_plural!("{count} change", "{count} changes", count)
            })
        };
        let status = file.get_status();
        let file = StoredValue::new(file);
        view! {
            <li id=format!("review-entry-{index}")>
                <button class="list-item review-entry" title=title.clone()
                    aria-current=move || (reviews.selected_file.read().as_ref() == Some(&*file.read_value())).to_string()
                    on:click=move |_| reviews.selected_file.set(Some(file.get_value()))>
                    {draw_status_letter(status)}
                    <span class="ellipsis">{title.clone()}</span>
                    <small><span class="ellipsis">{detail}</span><span>{count_label}</span></small>
                </button>
            </li>
        }
    };
    view! { <ul aria-label=tr!("To review")>{files.into_iter().enumerate().map(draw_entry).collect_view()}</ul> }
}

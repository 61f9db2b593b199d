//! The git status indicators and the review button of the file list.

use leptos::prelude::*;
use samovar_shared::diff::Status;
use samovar_shared::review::get_status_class;

use super::Reviews;
use crate::ui::{IconButton, icons};

pub(super) fn draw_status_letter(status: Status) -> impl IntoView {
    let (letter, label) = match status {
        Status::Added => ("A", tr!("Added")),
        Status::Removed => ("D", tr!("Deleted")),
        Status::Renamed => ("R", tr!("Renamed")),
        Status::Changed | Status::Same => ("M", tr!("Modified")),
    };
    view! { <span class=format!("git-mark {}", get_status_class(status)) role="img" aria-label=label title=label>{letter}</span> }
}

/// Draws the status letter of a file with uncommitted changes, or a dot for a directory that contains one.
pub fn draw_git_status(path: String) -> impl IntoView {
    let reviews = expect_context::<Reviews>();
    move || {
        let files = reviews.uncommitted_files.read();
        let (file, rest) = files.iter().flatten().find_map(|file| {
            Some((file, file.get_path().strip_prefix(&path).filter(|rest| rest.is_empty() || rest.starts_with('/'))?))
        })?;
        Some(match rest {
            "" => draw_status_letter(file.get_status()).into_any(),
            _ => view! { <span class="git-mark is-same" role="img" aria-label=tr!("Contains changes")>"•"</span> }
                .into_any(),
        })
    }
}

#[component]
pub fn ReviewButton() -> impl IntoView {
    let reviews = expect_context::<Reviews>();
    view! {
        <IconButton icon=icons::LuGitCompareArrows label=tr!("Review changes") attr:hidden=move || !reviews.has_git()
            on:click=move |_| reviews.open_work_tree() />
    }
}

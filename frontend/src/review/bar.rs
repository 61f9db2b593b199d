//! The header of a review, which names the compared versions.

use leptos::prelude::*;
use samovar_shared::api::review::{ChangedFile, ReviewTarget, Revision};

use super::{DroppedFile, ReviewSource, Reviews, format_revision};
use crate::current_user::can_edit;
use crate::ui::{Icon, icons};
use crate::workspace::Workspace;

#[component]
pub fn ReviewBar(
    /// Opens the file at the given path in the editor.
    on_edit: Callback<String>,
) -> impl IntoView {
    let reviews = expect_context::<Reviews>();
    move || match reviews.source.get()? {
        ReviewSource::Dropped(files) => Some(draw_dropped_files_bar(reviews, *files).into_any()),
        ReviewSource::Git(target) => {
            Some(draw_revisions_bar(reviews, target, reviews.selected_file.get()?, on_edit).into_any())
        }
    }
}

fn draw_title(before: Option<String>, after: String) -> impl IntoView {
    let before = before.map(|name| view! { <span class="muted">{name}" → "</span> });
    view! { <h2 class="review-name ellipsis">{before}{after}</h2> }
}

fn draw_dropped_files_bar(reviews: Reviews, [before, after]: [DroppedFile; 2]) -> impl IntoView {
    let title = draw_title(Some(before.0.clone()), after.0.clone());
    view! {
        {title}
        <span class="spacer"></span>
        <button class="button" on:click=move |_| reviews.open_dropped([after.clone(), before.clone()])>
            <Icon icon=icons::LuArrowLeftRight />{tr!("Swap")}
        </button>
    }
}

fn draw_revisions_bar(
    reviews: Reviews,
    target: ReviewTarget,
    file: ChangedFile,
    on_edit: Callback<String>,
) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let format_version =
        |revision: &Option<Revision>| revision.as_ref().map_or_else(|| tr!("no file").to_owned(), format_revision);
    let old_path = file.before.as_ref().map(|before| before.path.clone()).filter(|path| path != file.get_path());
    let (is_history, path) = match target {
        ReviewTarget::History(path) => (true, path),
        ReviewTarget::Revisions(_) => (false, file.get_path().to_owned()),
    };
    let path = StoredValue::new(path);
    let is_deleted = move || !workspace.listing.read().iter().any(|listing| listing.files.contains(&path.read_value()));
    view! {
        {draw_title(old_path, file.get_path().to_owned())}
        <span class="badge">{format_version(&file.before)}" → "{format_version(&file.after)}</span>
        <span class="spacer"></span>
        <button class="button quiet" hidden=move || is_history || is_deleted()
            on:click=move |_| reviews.open(ReviewTarget::History(path.get_value()), None)>
            <Icon icon=icons::LuHistory />{tr!("History")}
        </button>
        <button class="button" hidden=is_deleted title=tr!("Open the work tree's version in the editor")
            on:click=move |_| on_edit.run(path.get_value())>{if can_edit() { tr!("Edit") } else { tr!("Open") }}</button>
    }
}

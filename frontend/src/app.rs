//! The root component, which fills the slots of the shell.

use leptos::prelude::*;

use crate::accounts::{AccountPage, AuditPage, UserBar, UsersPage};
use crate::designer::EditorCanvas;
use crate::explorer::{Explorer, ExplorerLinks, ExplorerView};
use crate::history::RunsPage;
use crate::migration::{EnvironmentBanner, Migration, MigrationPage};
use crate::panes::{BottomPane, RunFailureBanner};
use crate::project::{DiskConflictBanner, FileList, Files, SaveButton, TabBar, Welcome};
use crate::review::{ReviewBar, ReviewList, ReviewView, Reviews};
use crate::runs::{RunButtons, resume};
use crate::schedules::SchedulesPage;
use crate::shell::Shell;
use crate::workspace::Tab;
use crate::workspace::page::{Page, PageLinks, Pages};

#[component]
pub fn App() -> impl IntoView {
    let files = Files::provide();
    Migration::provide();
    Explorer::provide(files);
    let on_edit = Callback::new(move |path| files.open(path));
    let actions = || (SaveButton(), RunButtons());
    let banner = || (DiskConflictBanner(), RunFailureBanner());
    let reviews = expect_context::<Reviews>();
    let is_reviewing = Memo::new(move |_| reviews.is_open());
    let select_view = move |review_view: ViewFn, edit_view: ViewFn| {
        move || {
            let review_view = review_view.clone();
            let edit_view = edit_view.clone();
            move || {
                let active_view = if is_reviewing.get() { &review_view } else { &edit_view };
                untrack(|| active_view.run())
            }
        }
    };
    let sidebar = select_view(ReviewList.into(), (|| (PageLinks(), ExplorerLinks(), FileList())).into());
    let tabs = select_view((move || view! { <ReviewBar on_edit /> }).into(), TabBar.into());
    let pages = expect_context::<Pages>();
    let current_page = Memo::new(move |_| pages.get_current());
    let start_view = move || {
        move || {
            let page = current_page.get();
            untrack(|| draw_page(files, page))
        }
    };
    let welcome = select_view(ReviewView.into(), start_view.into());
    view! { <Shell files=sidebar user_bar=UserBar tabs actions banner project_banner=EnvironmentBanner canvas=draw_canvas bottom=BottomPane welcome /> }
}

fn draw_canvas() -> AnyView {
    let tab = Tab::from_context();
    let list_step_choices = Callback::new(move |index| resume::list_entry_choices(tab, index));
    let overlay = move || resume::draw_resume_prompt(tab, "canvas-bar at-top");
    view! { <EditorCanvas list_step_choices overlay /> }.into_any()
}

/// Draws the content of the workbench while it shows no file and no review.
fn draw_page(files: Files, page: Option<Page>) -> AnyView {
    match page {
        None => view! { <Welcome /> }.into_any(),
        Some(Page::Account) => view! { <AccountPage /> }.into_any(),
        Some(Page::Users) => view! { <UsersPage /> }.into_any(),
        Some(Page::Audit) => view! { <AuditPage /> }.into_any(),
        Some(Page::Explorer) => view! { <ExplorerView /> }.into_any(),
        Some(Page::Migration) => {
            let on_open = Callback::new(move |(path, step)| files.open_setting(path, step, String::new()));
            view! { <MigrationPage on_open /> }.into_any()
        }
        Some(Page::Runs) => view! { <RunsPage /> }.into_any(),
        Some(Page::Schedules) => view! { <SchedulesPage /> }.into_any(),
    }
}

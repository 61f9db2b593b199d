//! The file list, the tab bar, and the operations that open, create, rename and delete files. Entry point: [`Files`].

mod actions;
mod banner;
mod list;
mod merge_conflicts;
mod path_dialog;
mod recovery;
mod rename;
mod tab_bar;
mod transfer;
mod url_state;
mod welcome;

pub use banner::DiskConflictBanner;
use leptos::prelude::*;
use leptos::task::spawn_local;
pub use list::FileList;
pub use rename::{open_name_dialog, open_rename_dialog};
use samovar_api::Route;
use samovar_shared::api::files::{ContentVersion, WorkspaceListing};
pub use tab_bar::{SaveButton, TabBar};
pub use welcome::Welcome;

use crate::api::ApiResult;
use crate::current_user::can_edit;
use crate::review::Reviews;
use crate::ui::time::sleep;
use crate::ui::{Choice, Picker, show_error_toast};
use crate::workspace::page::Pages;
use crate::workspace::tab::TabContents;
use crate::workspace::{Tab, Workspace, autosave, browser_session};
use crate::{api, runs};

/// Polling, unlike file system notifications, also works on network drives.
const POLL_INTERVAL_MS: u64 = 1000;
const POLLS_PER_LISTING: u32 = 10;

#[derive(Clone, Copy)]
pub struct Files {
    pub workspace: Workspace,
    reviews: Reviews,
    pages: Pages,
    /// The error message while requests to the server fail.
    server_error: RwSignal<Option<String>>,
    /// The path of a file that could not be opened, and the error message.
    open_error: RwSignal<Option<(String, String)>>,
    /// The tabs of the previous page load have been restored.
    is_restored: RwSignal<bool>,
    owner: StoredValue<Owner>,
}

impl Files {
    pub fn provide() -> Files {
        let workspace = Workspace::default();
        let reviews = Reviews::provide(workspace.active_editor);
        let open_error = RwSignal::new(None);
        let pages = Pages::provide(Callback::new(move |()| {
            reviews.close();
            open_error.set(None);
            workspace.active_editor.set(None);
        }));
        Effect::new(move || {
            if workspace.active_editor.read().is_some() || reviews.is_open() || open_error.read().is_some() {
                pages.close();
            }
        });
        let files = Files {
            workspace,
            reviews,
            pages,
            server_error: RwSignal::new(None),
            open_error,
            is_restored: RwSignal::new(false),
            owner: StoredValue::new(Owner::current().expect("the root component has a reactive owner")),
        };
        provide_context(files);
        provide_context(workspace);
        if can_edit() {
            browser_session::connect_session();
        }
        url_state::sync_url(files);
        autosave::register_unload_handlers(workspace);
        actions::register_commands(files);
        transfer::register_drop_handlers(files);
        window_event_listener(leptos::ev::focus, move |_| spawn_local(files.refresh_listing()));
        spawn_local(async move {
            while url_state::restore_tabs(files)
                .await
                .inspect_err(|error| files.server_error.set(Some(error.message.clone())))
                .is_err()
            {
                sleep(POLL_INTERVAL_MS).await;
            }
            files.server_error.set(None);
            files.is_restored.set(true);
            files.poll_disk().await;
        });
        files
    }

    fn find_tab(self, path: &str) -> Option<Tab> {
        self.workspace.tabs.read_untracked().iter().copied().find(|tab| *tab.path.read_untracked() == path)
    }

    /// Whether a file or a tab has this path.
    fn is_path_in_use(self, path: &str) -> bool {
        let is_listed = |listing: &WorkspaceListing| listing.files.iter().any(|file| file == path);
        self.find_tab(path).is_some() || self.workspace.listing.read_untracked().as_ref().is_some_and(is_listed)
    }

    fn show_tab(self, tab: Tab) {
        self.reviews.close();
        self.open_error.set(None);
        self.workspace.active_editor.set(Some(tab.editor));
    }

    /// Opens the file at `path`, with its unsaved changes if there are any.
    pub fn open(self, path: String) {
        spawn_local(async move { _ = self.load_and_show(&path).await });
    }

    /// Opens the file at `path`, and shows the setting at `setting_path` of `step`, unless `step` is empty.
    pub fn open_setting(self, path: String, step: String, setting_path: String) {
        spawn_local(async move {
            if let Some(tab) = self.load_and_show(&path).await.filter(|_| !step.is_empty()) {
                if setting_path.is_empty() {
                    tab.editor.select_step(&step)
                } else {
                    tab.editor.show_setting(&step, &setting_path)
                }
            }
        });
    }

    /// Opens a picker that searches the workspace's files by name, and passes the selected path to `on_select`.
    pub fn pick_file(self, label: &str, on_select: impl Fn(String) + Copy + 'static) {
        let build_choice =
            |path: String| Choice::new(path.clone(), actions::get_file_icon(&path), move || on_select(path.clone()));
        let paths = self.workspace.listing.get_untracked().unwrap_or_default().files;
        let choices = paths.into_iter().map(build_choice).collect();
        Picker { label: label.to_owned(), choices, query: Some(String::new()), position: None }.open();
    }

    /// Opens the file at `path` and returns its tab, or else shows why it cannot be opened.
    pub async fn load_and_show(self, path: &str) -> Option<Tab> {
        let result = self.load_tab(path).await;
        match &result {
            Ok(tab) => self.show_tab(*tab),
            Err(cause) => self.show_open_error(path, cause),
        }
        result.ok()
    }

    fn show_open_error(self, path: &str, cause: &str) {
        self.reviews.close();
        self.open_error.set(Some((path.to_owned(), cause.to_owned())));
        self.workspace.active_editor.set(None);
    }

    /// Returns the tab of `path`, loading it if necessary, without activating it.
    async fn load_tab(self, path: &str) -> Result<Tab, String> {
        if let Some(tab) = self.find_tab(path) {
            return Ok(tab);
        }
        let contents = TabContents::load(path).await?;
        // A second click may have opened it meanwhile.
        Ok(self.find_tab(path).unwrap_or_else(|| self.add_tab(contents)))
    }

    fn add_tab(self, contents: TabContents) -> Tab {
        let tab = self.owner.read_value().child().with(|| {
            let tab = Tab::new(contents);
            runs::start_tab_effects(tab);
            tab
        });
        self.workspace.tabs.write().push(tab);
        tab
    }

    /// Removes `tab` and discards its unsaved changes.
    fn remove_tab(self, tab: Tab) {
        let Some(index) = self.workspace.tabs.read_untracked().iter().position(|other| *other == tab) else { return };
        self.workspace.tabs.write().remove(index);
        if self.workspace.active_editor.get_untracked() == Some(tab.editor) {
            let tabs = self.workspace.tabs.get_untracked();
            self.workspace.active_editor.set(tabs.get(index).or(tabs.last()).map(|next| next.editor));
        }
        spawn_local(async move {
            autosave::discard_autosave(tab).await;
            // Yield first, so that no view still reads the tab's signals.
            sleep(0).await;
            tab.dispose();
        });
    }

    async fn refresh_listing(self) {
        spawn_local(self.reviews.refresh_git_status());
        if let Ok(listing) = api::send_json::<WorkspaceListing>(Route::Workspace, &()).await
            && self.workspace.listing.read_untracked().as_ref() != Some(&listing)
        {
            self.workspace.listing.set(Some(listing));
        }
    }

    /// Runs `operation` on the workspace, shows its error if it fails, and refreshes the listing.
    fn run_operation(self, operation: impl Future<Output = ApiResult<()>> + 'static) {
        spawn_local(async move {
            if let Err(error) = operation.await {
                show_error_toast(error.message);
            }
            self.refresh_listing().await;
        });
    }

    async fn poll_disk(self) {
        for poll_count in 1..=u32::MAX {
            sleep(POLL_INTERVAL_MS).await;
            if document().hidden() {
                continue;
            }
            let tabs = self.workspace.tabs.get_untracked();
            let paths: Vec<String> = tabs.iter().map(|tab| tab.path.get_untracked()).collect();
            let versions = api::send_json::<Vec<Option<ContentVersion>>>(Route::FileVersions, &paths).await;
            let server_error = versions.as_ref().err().map(|error| error.message.clone());
            if *self.server_error.read_untracked() != server_error {
                self.server_error.set(server_error);
            }
            for (tab, version) in tabs.into_iter().zip(versions.unwrap_or_default()) {
                if self.workspace.tabs.read_untracked().contains(&tab) {
                    tab.handle_disk_version(version);
                }
            }
            if poll_count % POLLS_PER_LISTING == 0 {
                self.refresh_listing().await;
            }
        }
    }
}

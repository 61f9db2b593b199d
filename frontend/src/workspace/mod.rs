//! The state that features share: the file listing, the open tabs and their results. Entry point: [`Workspace`].
//!
//! Invariant: no changes are lost in the tab or on disk. A change on disk replaces only a tab with no edits, and a save
//! replaces only the tab's base version.

pub mod autosave;
pub mod browser_session;
pub mod disk_conflict;
pub mod environment;
pub mod page;
pub mod preview_state;
pub mod results;
pub mod run_state;
pub mod tab;

use leptos::prelude::*;
use samovar_shared::api::files::WorkspaceListing;

pub use self::tab::Tab;
use crate::editor::Editor;

#[derive(Clone, Copy, Default)]
pub struct Workspace {
    /// `None` until the server's first response.
    pub listing: RwSignal<Option<WorkspaceListing>>,
    pub tabs: RwSignal<Vec<Tab>>,
    /// The editor that the web UI displays.
    pub active_editor: RwSignal<Option<Editor>>,
}

impl Workspace {
    /// Returns the tab of `active_editor`.
    pub fn get_active_tab(self) -> Option<Tab> {
        let editor = self.active_editor.get()?;
        self.tabs.read().iter().copied().find(|tab| tab.editor == editor)
    }
}

/// Returns the part of `path` after its last `/`.
pub fn get_file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns `sessionStorage`, which persists across reloads of this browser tab.
pub fn get_session_storage() -> Option<web_sys::Storage> {
    window().session_storage().ok()?
}

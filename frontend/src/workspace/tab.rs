//! One open file, and its state relative to the file on disk.

use futures_util::future::{AbortHandle, Abortable, join};
use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_shared::api::files::{Autosave, ContentVersion, FilePath, FilePrecondition, FileVersion};
use samovar_shared::document::Document;
use samovar_shared::merge::split_conflict_markers;

use super::autosave;
use crate::api;
use crate::api::ApiResult;
use crate::editor::Editor;
use crate::translation::format_sentence;
use crate::ui::show_error_toast;
use crate::ui::time::sleep;
use crate::workspace::Workspace;
use crate::workspace::results::{Results, expand_on_results};

#[derive(Clone, Copy)]
pub struct Tab {
    pub editor: Editor,
    pub path: RwSignal<String>,
    /// The file came from outside the workspace, and the user has not approved its external resources.
    pub is_untrusted: RwSignal<bool>,
    pub results: Results,
    /// The version on disk that the edits are based on.
    pub base_version: RwSignal<Option<ContentVersion>>,
    /// The state on disk, if it differs from the base version and could not be loaded automatically.
    pub disk_conflict: RwSignal<Option<DiskState>>,
    pub autosave: autosave::AutosaveState,
    /// Serializes reads and saves, so that the tab never treats its own save as an external change.
    is_disk_locked: StoredValue<bool>,
    tasks: StoredValue<Vec<AbortHandle>>,
    owner: StoredValue<Owner>,
}

impl PartialEq for Tab {
    fn eq(&self, other: &Self) -> bool {
        self.editor == other.editor
    }
}

#[derive(Clone)]
pub struct DiskState {
    /// `None` if there is no such file.
    pub version: Option<ContentVersion>,
    pub document: Result<Document, String>,
    pub has_conflict_markers: bool,
}

impl DiskState {
    pub async fn read(path: &str) -> ApiResult<Self> {
        Ok(match api::download_document(Route::ReadFile, &FilePath { path: path.to_owned() }).await? {
            Some((FileVersion { version }, bytes)) => {
                let document = parse_document(&bytes);
                let has_conflict_markers = document.is_err() && split_conflict_markers(&bytes).is_some();
                Self { version: Some(version), document, has_conflict_markers }
            }
            None => Self {
                version: None,
                document: Err(tr!("There is no such file.").to_owned()),
                has_conflict_markers: false,
            },
        })
    }
}

pub fn parse_document(bytes: &[u8]) -> Result<Document, String> {
    Document::parse(bytes).map_err(|error| format_sentence(&error))
}

/// The initial state of a tab.
pub struct TabContents {
    pub autosave: Autosave,
    pub document: Document,
    /// The document on disk.
    pub saved_document: Option<Document>,
    pub is_restored: bool,
}

impl TabContents {
    pub async fn load(path: &str) -> Result<Self, String> {
        let (on_disk, stored_autosave) = join(DiskState::read(path), autosave::find_autosave(path)).await;
        let DiskState { version, document, .. } = on_disk.map_err(|error| error.message)?;
        let Some((mut autosave, bytes)) = stored_autosave.map_err(|error| error.message)? else {
            let document = document?;
            let autosave = Autosave { path: path.to_owned(), base_version: version, ..Autosave::default() };
            return Ok(Self { autosave, saved_document: Some(document.clone()), document, is_restored: false });
        };
        if document.as_ref().is_ok_and(|saved_document| saved_document.to_bytes() == bytes) {
            autosave.base_version = version;
        }
        Ok(Self { autosave, document: parse_document(&bytes)?, saved_document: document.ok(), is_restored: true })
    }
}

impl Tab {
    /// Returns the tab of the editor in the reactive context.
    pub fn from_context() -> Tab {
        untrack(|| expect_context::<Workspace>().get_active_tab())
            .expect("an editor is shown only while its tab is open")
    }

    /// The tab's signals, effects and tasks belong to the current owner.
    pub fn new(contents: TabContents) -> Tab {
        let editor = Editor::new(contents.document);
        editor.mark_saved(contents.saved_document);
        let tab = Tab {
            editor,
            path: RwSignal::new(contents.autosave.path.clone()),
            is_untrusted: RwSignal::new(contents.autosave.is_untrusted),
            results: Results::new(),
            base_version: RwSignal::new(contents.autosave.base_version.clone()),
            disk_conflict: RwSignal::new(None),
            autosave: autosave::AutosaveState::new(contents.is_restored.then_some(contents.autosave.path)),
            is_disk_locked: StoredValue::new(false),
            tasks: StoredValue::default(),
            owner: StoredValue::new(Owner::current().expect("a tab is created under a reactive owner")),
        };
        autosave::start_autosave(tab);
        expand_on_results(tab.results);
        tab
    }

    pub fn dispose(self) {
        self.tasks.read_value().iter().for_each(AbortHandle::abort);
        self.owner.get_value().cleanup();
    }

    /// Runs `task` until it ends, the tab closes, or the handle aborts it.
    pub fn spawn(self, task: impl Future<Output = ()> + 'static) -> AbortHandle {
        self.spawn_boxed(Box::pin(task))
    }

    fn spawn_boxed(self, task: std::pin::Pin<Box<dyn Future<Output = ()>>>) -> AbortHandle {
        let (handle, registration) = AbortHandle::new_pair();
        self.tasks.update_value(|tasks| {
            tasks.retain(|task| !task.is_aborted());
            tasks.push(handle.clone());
        });
        let task_handle = handle.clone();
        spawn_local(async move {
            _ = Abortable::new(task, registration).await;
            task_handle.abort();
        });
        handle
    }

    /// Runs `operation` after the tab's earlier file operations have completed.
    pub async fn with_disk_lock<T>(self, operation: impl Future<Output = T>) -> T {
        while self.is_disk_locked.get_value() {
            sleep(10).await;
        }
        self.is_disk_locked.set_value(true);
        let result = operation.await;
        self.is_disk_locked.set_value(false);
        result
    }

    /// Saves the document. Returns whether it succeeded.
    pub async fn save(self) -> bool {
        let result = self.with_disk_lock(self.write_to_disk()).await;
        match &result {
            Err(error) if error.is_conflict() => {
                self.with_disk_lock(self.compare_with_disk()).await;
                super::disk_conflict::show_disk_conflict(self);
            }
            Err(error) => show_error_toast(error.message.clone()),
            Ok(()) => {}
        }
        result.is_ok()
    }

    async fn write_to_disk(self) -> ApiResult<()> {
        let file =
            FilePrecondition { path: self.path.get_untracked(), base_version: self.base_version.get_untracked() };
        let document = self.editor.get_document();
        let FileVersion { version } = api::upload_document(Route::SaveFile, &file, &document.to_bytes()).await?;
        self.rebase(Some(version), Some(document));
        // Not debounced, so that closing the browser tab leaves no autosave that is older than the file.
        _ = autosave::sync_autosave(self).await;
        Ok(())
    }

    /// Sets `version` and `document` as the tab's base, without changing the edited document.
    pub fn rebase(self, version: Option<ContentVersion>, document: Option<Document>) {
        self.base_version.set(version);
        self.editor.mark_saved(document);
        self.disk_conflict.set(None);
    }

    /// Discards the tab's edits and reloads the file from disk.
    pub fn reload(self) {
        self.spawn(self.with_disk_lock(async move {
            match DiskState::read(&self.path.get_untracked()).await.map_err(|error| error.message) {
                Ok(DiskState { version, document: Ok(document), .. }) => self.adopt_disk_version(version, document),
                Ok(DiskState { document: Err(cause), .. }) | Err(cause) => show_error_toast(cause),
            }
        }));
    }

    fn adopt_disk_version(self, version: Option<ContentVersion>, document: Document) {
        // The new version may be untrusted, as after a checkout, and opening a file must not execute it.
        self.results.previews.disable();
        self.editor.replace_document(document.clone());
        self.rebase(version, Some(document));
    }

    /// Handles the polled `version` of the file on disk.
    pub fn handle_disk_version(self, version: Option<ContentVersion>) {
        let disk_conflict =
            self.disk_conflict.read_untracked().as_ref().map(|disk_conflict| disk_conflict.version.clone());
        if version != disk_conflict.unwrap_or_else(|| self.base_version.get_untracked())
            && !self.is_disk_locked.get_value()
        {
            self.spawn(self.with_disk_lock(self.compare_with_disk()));
        }
    }

    async fn compare_with_disk(self) {
        let Ok(on_disk) = DiskState::read(&self.path.get_untracked()).await else { return };
        let is_clean = !self.editor.is_dirty.get_untracked();
        match on_disk.document.clone() {
            saved_document if on_disk.version == self.base_version.get_untracked() => {
                self.rebase(on_disk.version, saved_document.ok())
            }
            Ok(document) if is_clean => self.adopt_disk_version(on_disk.version, document),
            Ok(document) if document.to_bytes() == self.editor.get_document().to_bytes() => {
                self.rebase(on_disk.version, Some(self.editor.get_document()));
            }
            _ => self.disk_conflict.set(Some(on_disk)),
        }
    }
}

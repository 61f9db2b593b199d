//! Review mode: a list of changed files or of one file's commits, and two versions on one canvas. Entry point:
//! [`Reviews`].
//!
//! Descriptions and markup come from [`samovar_shared::review`], which escapes all text from a file.
//!
//! Invariant: nothing runs until the user requests a row comparison and approves the external resources of both
//! versions.

mod bar;
mod comparison;
mod git_status;
mod list;
mod review_canvas;
mod rows;

use std::collections::HashMap;
use std::fmt::Display;

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_shared::api::files::ContentVersion;
use samovar_shared::api::review::{ChangedFile, ReviewTarget, Revision};
use samovar_shared::document::Document;
use samovar_shared::review::fill_missing_version;
use web_sys::UrlSearchParams;

pub use self::bar::ReviewBar;
pub use self::comparison::ReviewView;
pub use self::git_status::{ReviewButton, draw_git_status};
pub use self::list::ReviewList;
use crate::api;
use crate::commands::{self, Command};
use crate::editor::Editor;
use crate::translation::translate_message;
use crate::ui::time::sleep;
use crate::ui::{icons, set_if_changed, spawn_owned};

/// How often an open review of the work tree is compared with the disk.
const WORK_TREE_POLL_INTERVAL_MS: u64 = 1000;
/// The interval for commit ranges, which change less often and take longer to list.
const COMMIT_POLL_INTERVAL_MS: u64 = 5000;

/// The name and document of a file that was dropped on the web UI.
pub type DroppedFile = (String, Document);

#[derive(Clone)]
enum ReviewSource {
    Git(ReviewTarget),
    Dropped(Box<[DroppedFile; 2]>),
}

#[derive(Clone, Copy)]
pub struct Reviews {
    /// `None` while no review is open.
    source: RwSignal<Option<ReviewSource>>,
    /// The changed files, or an error message. `None` until the server responds.
    files: RwSignal<Option<Result<Vec<ChangedFile>, String>>>,
    selected_file: RwSignal<Option<ChangedFile>>,
    /// The version on disk of each listed file that is in the work tree, by its path.
    work_tree_versions: RwSignal<HashMap<String, Option<ContentVersion>>>,
    /// The files with uncommitted changes; `None` outside a git repository.
    uncommitted_files: RwSignal<Option<Vec<ChangedFile>>>,
    /// Incremented when a review opens or closes, so that responses for an earlier review are discarded.
    generation: StoredValue<u32>,
    editor: RwSignal<Option<Editor>>,
    /// The editor to restore when the review closes.
    previous_editor: StoredValue<Option<Editor>>,
}

/// Returns the key that identifies `file` in the URL.
fn get_entry_key(file: &ChangedFile) -> &str {
    file.commit.as_ref().map_or(file.get_path(), |commit| &commit.id)
}

impl Reviews {
    /// An open review replaces the active editor in `editor`.
    pub fn provide(editor: RwSignal<Option<Editor>>) -> Self {
        let reviews = Reviews {
            source: RwSignal::new(None),
            files: RwSignal::new(None),
            selected_file: RwSignal::new(None),
            work_tree_versions: RwSignal::default(),
            uncommitted_files: RwSignal::new(None),
            generation: StoredValue::new(0),
            editor,
            previous_editor: StoredValue::new(None),
        };
        provide_context(reviews);
        commands::register_command(Command::new(tr!("Review changes in git"), icons::LuGitCompareArrows, move || {
            reviews.open_work_tree()
        }));
        reviews
    }

    pub fn is_open(self) -> bool {
        self.source.read().is_some()
    }

    pub fn has_git(self) -> bool {
        self.uncommitted_files.read().is_some()
    }

    pub async fn refresh_git_status(self) {
        if let Ok(files) = api::send_json::<Option<Vec<ChangedFile>>>(Route::GitStatus, &()).await {
            set_if_changed(self.uncommitted_files, files);
        }
    }

    fn begin_review(self, source: ReviewSource) {
        if !untrack(|| self.is_open()) {
            self.previous_editor.set_value(self.editor.get_untracked());
            self.editor.set(None);
        }
        *self.generation.write_value() += 1;
        self.files.set(None);
        self.selected_file.set(None);
        self.source.set(Some(source));
    }

    /// Lists the files of `target` and polls for changes. Selects the file with `requested_key`, or else the first.
    pub fn open(self, target: ReviewTarget, mut requested_key: Option<String>) {
        self.begin_review(ReviewSource::Git(target.clone()));
        let generation = self.generation.get_value();
        let is_work_tree = target == ReviewTarget::Revisions(String::new());
        spawn_local(async move {
            while self.generation.get_value() == generation {
                if !document().hidden() || self.files.read_untracked().is_none() {
                    self.refresh_files(&target, requested_key.take()).await;
                }
                sleep(if is_work_tree { WORK_TREE_POLL_INTERVAL_MS } else { COMMIT_POLL_INTERVAL_MS }).await;
            }
        });
    }

    /// Sets only the signals whose values changed, so that an unchanged review keeps its selection and its rows.
    async fn refresh_files(self, target: &ReviewTarget, requested_key: Option<String>) {
        let generation = self.generation.get_value();
        let response = api::send_json::<Vec<ChangedFile>>(Route::ChangedFiles, target).await;
        let revisions = response.iter().flatten().filter_map(|file| file.after.as_ref());
        let paths: Vec<String> =
            revisions.filter(|revision| revision.commit.is_none()).map(|revision| revision.path.clone()).collect();
        let versions = api::send_json::<Vec<Option<ContentVersion>>>(Route::FileVersions, &paths).await;
        let is_offline = response.as_ref().is_err_and(|error| error.status == 0);
        if self.generation.get_value() != generation || is_offline && self.files.read_untracked().is_some() {
            return;
        }
        let files = response.map_err(|error| error.message);
        let key = requested_key
            .or_else(|| self.selected_file.read_untracked().as_ref().map(|file| get_entry_key(file).to_owned()));
        let listed_files = files.as_deref().unwrap_or_default();
        let selected_file = listed_files
            .iter()
            .find(|file| Some(get_entry_key(file)) == key.as_deref())
            .or(listed_files.first())
            .cloned();
        if let Ok(versions) = versions {
            set_if_changed(self.work_tree_versions, paths.into_iter().zip(versions).collect());
        }
        set_if_changed(self.selected_file, selected_file);
        set_if_changed(self.files, Some(files));
    }

    fn open_work_tree(self) {
        self.open(ReviewTarget::Revisions(String::new()), None);
    }

    /// Compares two dropped `files`, the earlier first.
    pub fn open_dropped(self, files: [DroppedFile; 2]) {
        self.begin_review(ReviewSource::Dropped(Box::new(files)));
    }

    /// Closes the review, if one is open.
    pub fn close(self) {
        if untrack(|| self.is_open()) {
            *self.generation.write_value() += 1;
            self.source.set(None);
        }
    }

    fn return_to_editor(self) {
        self.close();
        self.editor.set(self.previous_editor.get_value());
    }

    fn get_target(self) -> Option<ReviewTarget> {
        match self.source.read().as_ref()? {
            ReviewSource::Git(target) => Some(target.clone()),
            ReviewSource::Dropped(_) => None,
        }
    }

    /// Opens the review that the URL's query parameters name, if any.
    pub fn restore_from_url(self, get_parameter: impl Fn(&'static str) -> Option<String>) {
        if let Some(target) =
            get_parameter("review").map(ReviewTarget::Revisions).or(get_parameter("history").map(ReviewTarget::History))
        {
            self.open(target, get_parameter("at"));
        }
    }

    pub fn write_url_query(self, query: &UrlSearchParams) {
        match self.get_target() {
            Some(ReviewTarget::Revisions(revisions)) => query.set("review", &revisions),
            Some(ReviewTarget::History(path)) => query.set("history", &path),
            None => return,
        }
        self.selected_file.read().iter().for_each(|file| query.set("at", get_entry_key(file)));
    }
}

async fn read_revision(revision: &Option<Revision>) -> Result<Option<Document>, String> {
    let Some(revision) = revision else { return Ok(None) };
    let file = api::download_document::<()>(Route::ReadRevision, revision).await.map_err(|error| error.message)?;
    let ((), bytes) = file.ok_or_else(|| tr!("{path} no longer exists.", path = revision.path))?;
    let format_parse_error = |error: &dyn Display| {
        tr!(
            "The version in {revision} cannot be parsed: {error}",
            revision = format_revision(revision),
            error = translate_message(&error.to_string())
        )
    };
    Document::parse(&bytes).map(Some).map_err(|error| format_parse_error(&error))
}

async fn read_both_versions(file: &ChangedFile) -> Result<(Document, Document), String> {
    let (before, after) = futures_util::future::join(read_revision(&file.before), read_revision(&file.after)).await;
    fill_missing_version(before?, after?).ok_or_else(|| tr!("Neither version exists.").to_owned())
}

/// Returns the short commit ID of `revision`, or "the work tree".
fn format_revision(revision: &Revision) -> String {
    revision.commit.as_ref().map_or_else(|| tr!("the work tree").to_owned(), |id| id.chars().take(7).collect())
}

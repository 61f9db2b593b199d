//! A run reads the files that it calls from disk, so it omits their unsaved edits.

use leptos::prelude::*;
use samovar_shared::refactor::ProjectFile;

use crate::ui::show_error_toast;
use crate::workspace::{Tab, Workspace};

/// Shows a warning that lists the files with unsaved edits that `tab` calls, directly or through other open files.
pub(super) fn warn_about_unsaved_callees(workspace: Workspace, tab: Tab) {
    let root = workspace.listing.get_untracked().unwrap_or_default().root;
    let mut unvisited_tabs = workspace.tabs.get_untracked();
    unvisited_tabs.retain(|other| other.editor != tab.editor);
    let mut callers = vec![tab];
    let mut unsaved_paths = Vec::new();
    while let Some(caller) = callers.pop() {
        let document = caller.editor.get_document();
        let path = caller.path.get_untracked();
        let file = ProjectFile { document: &document, root: &root, path: &path };
        for callee in unvisited_tabs.extract_if(.., |other| file.calls_file(&other.path.get_untracked())) {
            if callee.editor.is_dirty.get_untracked() {
                unsaved_paths.push(callee.path.get_untracked());
            }
            callers.push(callee);
        }
    }
    if !unsaved_paths.is_empty() {
        let paths = unsaved_paths.join(", ");
        show_error_toast(tr!(
            "This run omits the unsaved edits in {paths}. Save, then run again to include them.",
            paths
        ));
    }
}

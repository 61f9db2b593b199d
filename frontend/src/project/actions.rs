//! Creating, closing and deleting files.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::files::{ContentVersion, FilePrecondition, FileVersion};
use samovar_shared::api::review::ReviewTarget;
use samovar_shared::document::{Document, Kind};
use samovar_shared::refactor::ProjectFile;

use super::path_dialog::{PathDialog, split_extension};
use super::rename::open_rename_dialog;
use super::{Files, transfer};
use crate::api::ApiResult;
use crate::commands::Command;
use crate::current_user::can_edit;
use crate::editor::invalid_xml::has_invalid_xml_in;
use crate::ui::{Choice, Dialog, Glyph, icons};
use crate::workspace::{Tab, get_file_name};
use crate::{api, commands};

pub fn get_file_icon(path: &str) -> Glyph {
    if path.to_lowercase().ends_with(".kjb") { icons::LuListChecks } else { icons::LuWorkflow }
}

pub fn register_commands(files: Files) {
    commands::register_command(
        Command::new(tr!("Open a file"), icons::LuFolderOpen, move || open_file_picker(files)).with_keys(&["Mod+O"]),
    );
    let commands = [
        Command::new(tr!("New transformation"), icons::LuFilePlus, move || create_file(files, Kind::Transformation)),
        Command::new(tr!("New job"), icons::LuFilePlus, move || create_file(files, Kind::Job)),
    ];
    commands.into_iter().filter(|_| can_edit()).for_each(commands::register_command);
}

pub fn open_file_picker(files: Files) {
    files.pick_file(tr!("Open a file"), move |path| files.open(path));
}

/// Returns the menu actions for the file at `path`, whether or not it is open.
pub fn list_file_actions(files: Files, path: &str) -> Vec<Choice> {
    let build_choice = |title, icon, action: fn(Files, String)| {
        let path = path.to_owned();
        Choice::new(title, icon, move || action(files, path.clone()))
    };
    let history = build_choice(tr!("History in git"), icons::LuHistory, |files, path| {
        files.reviews.open(ReviewTarget::History(path), None)
    });
    let mut choices = vec![build_choice(tr!("Download"), icons::LuDownload, transfer::download_file)];
    if can_edit() {
        choices.insert(0, build_choice(tr!("Rename"), icons::LuPencil, open_rename_dialog));
        choices.push(build_choice(tr!("Delete"), icons::LuTrash2, delete_file));
    }
    if untrack(|| files.reviews.has_git()) {
        choices.insert(0, history);
    }
    choices
}

/// Returns `path` if it is unused, or else the first unused of `orders-2.ktr`, `orders-3.ktr` and so on.
pub fn find_unused_path(files: Files, path: &str) -> String {
    let (stem, extension) = split_extension(path);
    let numbered_paths = (2..).map(|number| format!("{stem}-{number}{extension}"));
    std::iter::once(path.to_owned()).chain(numbered_paths).find(|path| !files.is_path_in_use(path)).unwrap_or_default()
}

/// Prompts for a path with the same extension as `initial_path`.
fn prompt_for_path(
    files: Files,
    title: &str,
    button_label: &'static str,
    initial_path: String,
    on_submit: impl Fn(String) + 'static,
) {
    PathDialog { title: title.to_owned(), button_label, initial_path, details: ViewFn::default() }
        .open(files, on_submit);
}

async fn write_new_file(path: &str, document: &Document) -> ApiResult<ContentVersion> {
    let file = FilePrecondition { path: path.to_owned(), base_version: None };
    Ok(api::upload_document::<FileVersion>(Route::SaveFile, &file, &document.to_bytes()).await?.version)
}

pub fn create_file(files: Files, kind: Kind) {
    let (title, default_name) = match kind {
        Kind::Transformation => (tr!("New transformation"), "transformation.ktr"),
        Kind::Job => (tr!("New job"), "job.kjb"),
    };
    prompt_for_path(files, title, tr!("Create"), find_unused_path(files, default_name), move |path| {
        files.run_operation(async move {
            write_new_file(&path, &Document::new(kind, split_extension(get_file_name(&path)).0)).await?;
            files.open(path);
            Ok(())
        });
    });
}

/// Writes the document of `tab` to a new file, and changes the tab's path to it.
pub fn save_as(files: Files, tab: Tab) {
    prompt_for_path(
        files,
        tr!("Save as a new file"),
        tr!("Save"),
        find_unused_path(files, &tab.path.get_untracked()),
        move |path| {
            files.run_operation(tab.with_disk_lock(async move {
                let root = files.workspace.listing.get_untracked().unwrap_or_default().root;
                let old_path = tab.path.get_untracked();
                let rebase_paths = |document: &Document| {
                    ProjectFile { document, root: &root, path: &old_path }
                        .update_paths_after_rename(&old_path, &path)
                        .to_batch_edit()
                };
                let document = tab.editor.get_document();
                let document = document.apply(&rebase_paths(&document)).unwrap_or(document);
                let version = write_new_file(&path, &document).await?;
                tab.editor.rewrite_history(&rebase_paths);
                tab.rebase(Some(version), Some(document));
                tab.path.set(path);
                Ok(())
            }));
        },
    );
}

pub fn delete_file(files: Files, path: String) {
    let dialog = Dialog::new(tr!("Delete {name}?", name = get_file_name(&path)));
    let delete = move || {
        let path = path.clone();
        files.run_operation(async move {
            let tab = files.find_tab(&path);
            let base_version = match tab {
                Some(tab) => tab.base_version.get_untracked(),
                None => {
                    api::send_json::<Vec<Option<ContentVersion>>>(Route::FileVersions, &[&path]).await?.pop().flatten()
                }
            };
            if base_version.is_some() {
                api::send_json::<()>(Route::DeleteFile, &FilePrecondition { path, base_version }).await?;
            }
            tab.into_iter().for_each(|tab| files.remove_tab(tab));
            Ok(())
        });
    };
    dialog
        .with_button(tr!("Delete"), "danger", delete)
        .open(|| view! { <p>{tr!("The file is permanently deleted from disk.")}</p> });
}

pub fn revert_tab(tab: Tab) {
    Dialog::new(tr!("Revert to the saved file?"))
        .with_button(tr!("Discard my changes"), "danger", move || tab.reload())
        .open(|| view! { <p>{tr!("Your unsaved changes cannot be recovered.")}</p> });
}

pub fn close_tab(files: Files, tab: Tab) {
    if !has_invalid_xml_in(tab.editor) {
        return close_after_saving(files, tab);
    }
    Dialog::new(tr!("Close {name}?", name = get_file_name(&tab.path.get_untracked())))
        .with_button(tr!("Discard my changes"), "danger", move || files.remove_tab(tab))
        .open(
            || view! { <p>{tr!("It has XML that is not well-formed, and cannot be saved until you correct it.")}</p> },
        );
}

fn close_after_saving(files: Files, tab: Tab) {
    if !tab.editor.is_dirty.get_untracked() {
        return files.remove_tab(tab);
    }
    let save = move || {
        files.run_operation(async move {
            if tab.save().await {
                files.remove_tab(tab);
            }
            Ok(())
        });
    };
    Dialog::new(tr!("Save {name}?", name = get_file_name(&tab.path.get_untracked())))
        .with_button(tr!("Discard my changes"), "danger", move || files.remove_tab(tab))
        .with_button(tr!("Save"), "primary", save)
        .open(|| view! { <p>{tr!("It has unsaved changes.")}</p> });
}

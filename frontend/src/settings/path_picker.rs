//! The button beside a path setting that browses the workspace, and stores the chosen path in a portable form.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_shared::api::files::{DirectoryEntry, FilePath};
use samovar_shared::document::Edit;
use samovar_shared::refactor::format_portable_path;
use samovar_shared::xml::join_path;

use super::form::Form;
use super::value::Value;
use crate::api;
use crate::ui::{Choice, IconButton, Picker, icons, show_error_toast};
use crate::workspace::{Tab, Workspace};

#[derive(Clone, Copy)]
struct PathPicker {
    workspace: Workspace,
    tab: Tab,
    form: Form,
    value: Memo<Option<Value>>,
}

fn get_parent_directory(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

impl PathPicker {
    /// Shows the entries of `directory`, or of its nearest existing ancestor. Paths start at the workspace directory.
    fn browse(self, directory: String) {
        spawn_local(async move {
            match api::send_json(Route::ListDirectory, &FilePath { path: directory.clone() }).await {
                Ok(entries) => self.show_entries(&directory, entries),
                Err(error) if error.is_not_found() && !directory.is_empty() => {
                    self.browse(get_parent_directory(&directory).to_owned())
                }
                Err(error) => show_error_toast(error.message),
            }
        });
    }

    fn show_entries(self, directory: &str, entries: Vec<DirectoryEntry>) {
        let create_choice = |title: String, icon, path: String, is_browsed: bool| {
            Choice::new(
                title,
                icon,
                move || if is_browsed { self.browse(path.clone()) } else { self.store_path(&path) },
            )
        };
        let mut choices =
            vec![create_choice(tr!("Use this directory").to_owned(), icons::LuCheck, directory.to_owned(), false)];
        if !directory.is_empty() {
            let parent = get_parent_directory(directory).to_owned();
            choices.push(create_choice("..".to_owned(), icons::LuCornerLeftUp, parent, true));
        }
        choices.extend(entries.into_iter().map(|DirectoryEntry { name, is_directory }| {
            let path = join_path(directory, &name);
            create_choice(name, if is_directory { icons::LuFolder } else { icons::LuFile }, path, is_directory)
        }));
        let label = tr!("Search in /{directory}", directory);
        Picker { label, choices, query: Some(String::new()), position: None }.open();
    }

    fn store_path(self, target: &str) {
        // The form may have closed while a directory was loading.
        let Some(value) = self.value.try_get_untracked().flatten() else { return };
        let root = self.workspace.listing.read_untracked().as_ref().map(|listing| listing.root.clone());
        let path =
            format_portable_path(value.setting, &root.unwrap_or_default(), &self.tab.path.get_untracked(), target);
        // An output step appends its Extension setting to the path.
        let settings = untrack(|| self.form.list_settings());
        let extension = settings.iter().find(|sibling| sibling.setting.name == "extension" && sibling.is_active());
        let stem = extension.and_then(|extension| path.strip_suffix(&format!(".{}", extension.get_text())));
        self.form.apply(Edit::set(0, value.path, stem.unwrap_or(&path)));
    }
}

pub fn draw_browse_button(form: Form, value: Memo<Option<Value>>) -> impl IntoView {
    let picker = PathPicker { workspace: expect_context(), tab: Tab::from_context(), form, value };
    let browse = move |_| picker.browse(get_parent_directory(&picker.tab.path.get_untracked()).to_owned());
    view! { <IconButton icon=icons::LuFolderOpen label=tr!("Browse the workspace") on:click=browse /> }
}

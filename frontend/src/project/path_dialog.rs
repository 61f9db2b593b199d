//! The dialog that prompts for a file's name and directory.

use leptos::html;
use leptos::prelude::*;
use samovar_shared::document::is_kettle_file;

use super::Files;
use crate::ui::Dialog;

/// Splits `orders.ktr` into `orders` and `.ktr`.
pub fn split_extension(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('.').unwrap_or(path.len()))
}

/// The path that is typed into the open dialog. It is in the context of [`PathDialog::details`].
#[derive(Clone)]
pub struct TypedPath(pub ArcRwSignal<String>);

pub struct PathDialog {
    pub title: String,
    pub button_label: &'static str,
    /// Supplies the initial directory and name, and the extension.
    pub initial_path: String,
    /// Shown below the inputs.
    pub details: ViewFn,
}

impl PathDialog {
    pub fn open(self, files: Files, on_submit: impl Fn(String) + 'static) {
        let Self { title, button_label, initial_path, details } = self;
        let (directory, file_name) = initial_path.rsplit_once('/').unwrap_or(("", &initial_path));
        let (stem, extension) = split_extension(file_name);
        let initial_directory = directory.to_owned();
        let initial_stem = stem.to_owned();
        let extension = extension.to_owned();
        let path = ArcRwSignal::new(initial_path.clone());
        let submitted_path = path.clone();
        Dialog::new(title).with_button(button_label, "primary", move || on_submit(submitted_path.get_untracked())).open(move || {
            provide_context(TypedPath(path.clone()));
            let name_input = NodeRef::<html::Input>::new();
            let directory_input = NodeRef::<html::Input>::new();
            let update_path = Callback::new(move |()| {
                let Some((name, directory)) = name_input.get_untracked().zip(directory_input.get_untracked()) else { return };
                let typed_path = join_path(&directory.value(), &name.value(), &extension);
                let is_invalid = |segment: &str| segment.is_empty() || segment.starts_with('.');
                name.set_custom_validity(match () {
                    () if typed_path != initial_path && files.is_path_in_use(&typed_path) => tr!("There is already a file with this name."),
                    () if typed_path.split('/').any(is_invalid) => {
                        tr!("Enter a path inside the workspace, in which no segment is empty or starts with a dot.")
                    }
                    () if split_extension(&typed_path).1.to_lowercase() != extension.to_lowercase() => {
                        tr!("A transformation's name ends in .ktr, and a job's in .kjb.")
                    }
                    () => "",
                });
                path.set(typed_path);
            });
            view! {
                <label class="dialog-field">
                    {tr!("Name")}
                    <input class="input" required autocomplete="off" spellcheck="false" value=initial_stem node_ref=name_input
                        on:input=move |_| update_path.run(()) on:focus=select_input_text />
                </label>
                <label class="dialog-field">
                    {tr!("Directory")}
                    <input class="input" autocomplete="off" spellcheck="false" placeholder=tr!("Workspace root")
                        value=initial_directory node_ref=directory_input on:input=move |_| update_path.run(()) />
                </label>
                {details.run()}
            }
        });
    }
}

pub fn select_input_text(event: leptos::ev::FocusEvent) {
    event_target::<web_sys::HtmlInputElement>(&event).select();
}

fn join_path(directory: &str, name: &str, extension: &str) -> String {
    let [directory, name] = [directory, name].map(|text| text.trim().replace('\\', "/"));
    let directory = directory.trim_matches('/');
    let separator = if directory.is_empty() { "" } else { "/" };
    format!("{directory}{separator}{name}{}", if is_kettle_file(&name) { "" } else { extension })
}

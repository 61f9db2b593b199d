//! Edits `samovar.toml`, `kettle.properties` or `shared.xml` as text.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::settings_files::{SaveSettingsFile, SettingsFile, SettingsFileKey, SettingsFileKind};

use super::Migration;
use crate::api;
use crate::commands::{self, Command};
use crate::translation::translate_message;
use crate::ui::{CodeEditor, icons, show_toast};
use crate::workspace::environment::{get_selected_environment, notify_settings_changed};

/// The edited files, which outlive the page. Each keeps the environment and the version that it was read in.
#[derive(Clone, Copy)]
pub(super) struct UnsavedSettings(RwSignal<Vec<(SettingsFileKey, SettingsFile)>>);

impl UnsavedSettings {
    /// Also makes the browser confirm before it leaves a page with such a file.
    pub fn provide() -> Self {
        let files = RwSignal::new(Vec::new());
        window_event_listener(leptos::ev::beforeunload, move |event| {
            if !files.read_untracked().is_empty() {
                event.prevent_default();
            }
        });
        Self(files)
    }

    pub fn contains(self, kind: SettingsFileKind) -> bool {
        self.0.read().iter().any(|(key, _)| key.kind == kind)
    }

    fn find(self, kind: SettingsFileKind) -> Option<(SettingsFileKey, SettingsFile)> {
        self.0.read().iter().find(|(key, _)| key.kind == kind).cloned()
    }

    fn set(self, kind: SettingsFileKind, file: Option<(SettingsFileKey, SettingsFile)>) {
        let mut files = self.0.write();
        files.retain(|(key, _)| key.kind != kind);
        files.extend(file);
    }
}

fn get_description(kind: SettingsFileKind) -> &'static str {
    match kind {
        SettingsFileKind::ProjectFile => tr!("Path mappings, the default encoding, the class path and environments."),
        SettingsFileKind::KettleProperties => tr!("Variables for every run, as NAME=value. Write a backslash twice."),
        SettingsFileKind::SharedXml => tr!("Connections for every file. They take precedence over a file's own."),
    }
}

#[component]
pub(super) fn SettingsEditor(kind: SettingsFileKind) -> impl IntoView {
    let unsaved_settings = expect_context::<Migration>().unsaved_settings;
    let saved_file = RwSignal::new(None::<(SettingsFileKey, SettingsFile)>);
    let error_message = RwSignal::new(None::<String>);
    api::load_latest(
        move || {
            let key = SettingsFileKey { kind, environment: get_selected_environment() };
            async move { api::send_json::<SettingsFile>(Route::ReadSettingsFile, &key).await.map(|file| (key, file)) }
        },
        move |response| {
            error_message.set(response.as_ref().err().map(|error| error.message.clone()));
            saved_file.set(response.ok());
        },
    );
    let current_file = Memo::new(move |_| unsaved_settings.find(kind).or_else(|| saved_file.get()));
    let is_loaded = Memo::new(move |_| current_file.read().is_some());
    let handle_change = move |text: String| {
        let is_saved = saved_file.read_untracked().as_ref().is_some_and(|(_, file)| file.text == text);
        let edited_file = current_file.get_untracked().map(|(key, file)| (key, SettingsFile { text, ..file }));
        unsaved_settings.set(kind, edited_file.filter(|_| !is_saved));
    };
    let save = move || {
        let Some((key, file)) = untrack(|| unsaved_settings.find(kind)) else { return };
        let request = SaveSettingsFile { key, base_version: file.version, text: file.text };
        spawn_local(async move {
            match api::send_json::<SettingsFile>(Route::SaveSettingsFile, &request).await {
                Ok(file) => {
                    // Text that was typed during the request stays unsaved, on top of the new version.
                    let newer_text = untrack(|| unsaved_settings.find(kind)).map(|(_, edited)| edited.text);
                    let newer_text = newer_text.filter(|text| *text != request.text);
                    saved_file.try_set(Some((request.key.clone(), file.clone())));
                    unsaved_settings.set(kind, newer_text.map(|text| (request.key, SettingsFile { text, ..file })));
                    show_toast(tr!("Saved {file_name}", file_name = kind.get_file_name()));
                    notify_settings_changed();
                }
                Err(error) => _ = error_message.try_set(Some(error.message)),
            }
        });
    };
    let discard_changes = move |_| {
        unsaved_settings.set(kind, None);
        notify_settings_changed();
    };
    commands::register_command(Command::new(tr!("Save"), icons::LuSave, save).with_keys(&["Mod+S"]));
    let is_unchanged = move || !unsaved_settings.contains(kind);
    let text = Signal::derive(move || current_file.get().map(|(_, file)| file.text).unwrap_or_default());
    let language = if kind == SettingsFileKind::SharedXml { "xml" } else { "text" };
    let format_path = move || {
        let (_, file) = current_file.get()?;
        Some(if file.version.is_some() { file.path } else { tr!("{path} (saving creates it)", path = file.path) })
    };
    view! {
        <div class="migration-summary">
            <div class="spacer"><strong class="migration-path">{format_path}</strong><p class="muted">{get_description(kind)}</p></div>
            <button class="button quiet" disabled=is_unchanged on:click=discard_changes>{tr!("Discard changes")}</button>
            <button class="button primary" disabled=is_unchanged on:click=move |_| save()>{tr!("Save")}</button>
        </div>
        {move || error_message.get().map(|message| view! { <p class="notice error" role="alert">{translate_message(&message)}</p> })}
        <Show when=move || is_loaded.get()>
            <CodeEditor text language label=kind.get_file_name() on_change=handle_change />
        </Show>
    }
}

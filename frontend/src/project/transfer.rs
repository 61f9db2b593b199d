//! Imports files by drag and drop, and downloads them.

use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::{MAX_REQUEST_BYTES, Route};
use samovar_shared::api::files::{Autosave, FilePath, FileVersion};
use samovar_shared::document::{Kind, is_kettle_file};
use wasm_bindgen_futures::JsFuture;

use super::{Files, actions};
use crate::api;
use crate::current_user::can_edit;
use crate::ui::{show_error_toast, trigger_download};
use crate::workspace::get_file_name;
use crate::workspace::tab::{TabContents, parse_document};

pub fn register_drop_handlers(files: Files) {
    let has_files = |event: &ev::DragEvent| {
        event.data_transfer().is_some_and(|transfer| transfer.types().includes(&"Files".into(), 0))
    };
    window_event_listener(ev::dragover, move |event| {
        if has_files(&event) {
            event.prevent_default();
        }
    });
    window_event_listener(ev::drop, move |event| {
        let Some(dropped_files) = event.data_transfer().and_then(|transfer| transfer.files()) else { return };
        let dropped_files: Vec<_> = (0..dropped_files.length()).filter_map(|index| dropped_files.get(index)).collect();
        if let [first, second] = &dropped_files[..] {
            event.prevent_default();
            let pair = if first.last_modified() <= second.last_modified() { [first, second] } else { [second, first] };
            let pair = pair.map(Clone::clone);
            return spawn_local(async move { _ = compare_files(files, pair).await });
        }
        for file in dropped_files {
            event.prevent_default();
            if !can_edit() {
                return show_error_toast(tr!("Your role does not permit this action."));
            }
            spawn_local(async move {
                if let Err(cause) = read_file(&file).await.and_then(|bytes| files.open_untrusted(&file.name(), &bytes))
                {
                    files.show_open_error(&file.name(), &cause);
                }
            });
        }
    });
}

/// Compares two files that were dropped together as two versions of one file.
async fn compare_files(files: Files, [before, after]: [web_sys::File; 2]) -> Option<()> {
    let open = async |file: web_sys::File| {
        let document = read_file(&file).await.and_then(|bytes| parse_document(&bytes));
        Some((file.name(), document.inspect_err(|cause| files.show_open_error(&file.name(), cause)).ok()?))
    };
    files.reviews.open_dropped([open(before).await?, open(after).await?]);
    Some(())
}

async fn read_file(file: &web_sys::File) -> Result<Vec<u8>, String> {
    if file.size() > MAX_REQUEST_BYTES as f64 {
        return Err(tr!(
            "The file is larger than {size} MB, the maximum size that Samovar opens.",
            size = MAX_REQUEST_BYTES >> 20
        ));
    }
    let buffer = JsFuture::from(file.array_buffer()).await.map_err(|_| tr!("The browser could not read it."))?;
    Ok(js_sys::Uint8Array::new(&buffer).to_vec())
}

impl Files {
    /// Opens a file from outside the workspace in an unsaved tab. It is not executed until the user approves.
    pub fn open_untrusted(self, name: &str, bytes: &[u8]) -> Result<(), String> {
        let document = parse_document(bytes)?;
        let extension = match document.kind() {
            _ if is_kettle_file(name) => "",
            Kind::Transformation => ".ktr",
            Kind::Job => ".kjb",
        };
        let autosave = Autosave {
            path: actions::find_unused_path(self, &format!("{name}{extension}")),
            is_untrusted: true,
            ..Autosave::default()
        };
        self.show_tab(self.add_tab(TabContents { autosave, document, saved_document: None, is_restored: false }));
        Ok(())
    }
}

/// Downloads the file at `path` from its tab if it is open, or else from disk.
pub fn download_file(files: Files, path: String) {
    files.run_operation(async move {
        let bytes = match files.find_tab(&path) {
            Some(tab) => Some(tab.editor.get_document().to_bytes()),
            None => {
                let file =
                    api::download_document::<FileVersion>(Route::ReadFile, &FilePath { path: path.clone() }).await?;
                file.map(|(_, bytes)| bytes)
            }
        };
        _ = bytes.map(|bytes| trigger_download(get_file_name(&path), &bytes));
        Ok(())
    });
}

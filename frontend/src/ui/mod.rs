//! Small widgets shared across the web UI. Their styles are in `assets/styles/01-widgets.css`.

mod code_editor;
mod dialog;
mod dom;
mod download;
pub mod format;
mod icon;
mod picker;
pub mod search;
mod signal;
mod splitter;
mod task;
pub mod time;
mod toast;

pub use code_editor::{CodeEditor, Completion};
pub use dialog::{Card, Dialog, SubmitBlocker, close_card, close_dialog, open_menu_at};
pub use dom::{
    focus_after_render, focus_element, generate_element_id, is_ime_event, run_after_render, scroll_into_view,
};
pub use download::trigger_download;
pub use icon::{Glyph, Icon, IconButton};
pub use icondata_lu as icons;
pub use picker::{Choice, Picker, PickerHost};
pub use signal::set_if_changed;
pub use splitter::{ResizablePane, Splitter};
pub use task::spawn_owned;
pub use toast::{Toasts, show_action_toast, show_error_toast, show_toast};

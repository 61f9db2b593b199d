//! The registry of commands and their keyboard shortcuts.
//!
//! A component calls [`register_command`] while it renders. Disposing the component unregisters the command.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use crate::ui::{Choice, Glyph, is_ime_event};

#[derive(Clone)]
pub struct Command {
    pub title: &'static str,
    pub icon: Glyph,
    keys: &'static [&'static str],
    is_enabled_while_typing: bool,
    run: Rc<dyn Fn()>,
}

impl Command {
    pub fn new(title: &'static str, icon: Glyph, run: impl Fn() + 'static) -> Command {
        Command { title, icon, keys: &[], is_enabled_while_typing: true, run: Rc::new(run) }
    }

    /// Shortcuts such as `Mod+Shift+Z` or `F9`, where `Mod` is Ctrl or ⌘.
    pub fn with_keys(self, shortcuts: &'static [&'static str]) -> Command {
        Command { keys: shortcuts, ..self }
    }

    /// Disables the shortcut while a text input has the focus.
    pub fn disable_while_typing(self) -> Command {
        Command { is_enabled_while_typing: false, ..self }
    }

    pub fn run(&self) {
        (self.run)();
    }

    pub fn to_choice(&self) -> Choice {
        let run = self.run.clone();
        let shortcut = self.keys.first().map(|keys| format_shortcut(keys)).unwrap_or_default();
        Choice::new(self.title, self.icon, move || run()).with_hint(shortcut)
    }
}

thread_local! {
    static COMMANDS: RefCell<Vec<(u32, Command)>> = const { RefCell::new(Vec::new()) };
    static NEXT_COMMAND_ID: Cell<u32> = const { Cell::new(0) };
}

pub fn register_command(command: Command) {
    let command_id = NEXT_COMMAND_ID.replace(NEXT_COMMAND_ID.get() + 1);
    COMMANDS.with_borrow_mut(|commands| commands.push((command_id, command)));
    on_cleanup(move || COMMANDS.with_borrow_mut(|commands| commands.retain(|(other_id, _)| *other_id != command_id)));
}

pub fn list_choices() -> Vec<Choice> {
    COMMANDS.with_borrow(|commands| commands.iter().map(|(_, command)| command.to_choice()).collect())
}

/// Replaces `Mod+` in `keys` with the platform's modifier key.
pub fn format_shortcut(keys: &str) -> String {
    let is_apple = window().navigator().platform().is_ok_and(|platform| platform.starts_with("Mac"));
    keys.replace("Mod+", if is_apple { "⌘" } else { "Ctrl+" })
}

/// Whether the target of `event` is a text input.
pub fn is_typing(event: &web_sys::Event) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<web_sys::Element>().ok());
    target.is_some_and(|target| target.matches("input:not([type=checkbox]), textarea, code-editor").unwrap_or(false))
}

/// Formats the keys of `event` in the syntax of [`Command::with_keys`].
pub fn format_event_keys(event: &ev::KeyboardEvent) -> String {
    let modifiers =
        [(event.ctrl_key() || event.meta_key(), "Mod+"), (event.alt_key(), "Alt+"), (event.shift_key(), "Shift+")];
    let key = event.key();
    let key = if key.len() == 1 { key.to_ascii_uppercase() } else { key };
    modifiers.iter().filter(|(is_pressed, _)| *is_pressed).map(|(_, name)| *name).chain([key.as_str()]).collect()
}

/// Calls `prepare` before the command of each shortcut.
pub fn listen_for_shortcuts(prepare: impl Fn() + 'static) {
    let listener = window_event_listener(ev::keydown, move |event| {
        let is_dialog_open = || document().query_selector("dialog:modal").ok().flatten().is_some();
        if event.default_prevented() || is_ime_event(&event) {
            return;
        }
        let keys = format_event_keys(&event);
        let matches_event = |command: &Command| {
            command.keys.contains(&keys.as_str()) && (command.is_enabled_while_typing || !is_typing(&event))
        };
        let matching_command = COMMANDS.with_borrow(|commands| {
            commands.iter().map(|(_, command)| command).rfind(|command| matches_event(command)).cloned()
        });
        if let Some(command) = matching_command.filter(|_| !is_dialog_open()) {
            event.prevent_default();
            prepare();
            command.run();
        }
    });
    on_cleanup(move || listener.remove());
}

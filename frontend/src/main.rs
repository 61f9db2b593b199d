//! Samovar's web UI: the designer for Kettle files, compiled to WebAssembly.
//!
//! A module imports only from modules that precede it in this list:
//!
//! 1. Widgets and infrastructure: [`preference`], [`current_user`], [`translation`], [`ui`], [`commands`], [`api`].
//! 2. One document: [`editor`], [`canvas`], [`designer`].
//! 3. The state that features share: [`workspace`].
//! 4. Features: [`runs`], [`panes`], [`review`], [`project`], [`explorer`], [`history`], [`schedules`], [`settings`],
//!    [`accounts`].
//! 5. Layout and composition: [`shell`], [`app`].

#[macro_use]
extern crate samovar_translation;

mod accounts;
mod api;
mod app;
mod canvas;
mod commands;
mod current_user;
mod designer;
mod editor;
mod explorer;
mod history;
mod migration;
mod panes;
mod preference;
mod project;
mod review;
mod runs;
mod schedules;
mod settings;
mod shell;
mod translation;
mod ui;
mod workspace;

fn main() {
    console_error_panic_hook::set_once();
    wasm_bindgen_futures::spawn_local(async {
        translation::load_catalog().await;
        let (state, error) = accounts::load_login_state().await;
        leptos::mount::mount_to_body(move || leptos::view! { <accounts::LoginGate state error app=app::App /> });
    });
}

//! The layout of the web UI. It places the designer, the settings panel and the views that it receives.

mod language;
mod theme;

use leptos::prelude::*;

use self::language::LanguageButton;
use self::theme::ThemeButton;
use crate::commands;
use crate::commands::Command;
use crate::current_user::can_edit;
use crate::designer::{Palette, keys};
use crate::editor::Editor;
use crate::settings::Inspector;
use crate::ui::{IconButton, Picker, PickerHost, ResizablePane, Splitter, Toasts, icons};
use crate::workspace::Workspace;

/// `actions`, `banner`, `canvas` and `bottom` are rendered again for each file, with its editor in context.
#[component]
pub fn Shell(
    #[prop(into)] files: ViewFn,
    #[prop(into)] user_bar: ViewFn,
    #[prop(into)] tabs: ViewFn,
    #[prop(into)] actions: ViewFn,
    #[prop(into)] banner: ViewFn,
    /// Spans the top of the workbench, whether or not a file is open.
    #[prop(into)]
    project_banner: ViewFn,
    #[prop(into)] canvas: ViewFn,
    #[prop(into)] bottom: ViewFn,
    /// Fills the workbench while no file is open.
    #[prop(into)]
    welcome: ViewFn,
) -> impl IntoView {
    let workspace = expect_context::<Workspace>();
    let active_editor = Memo::new(move |_| workspace.active_editor.get());
    commands::listen_for_shortcuts(move || active_editor.get_untracked().into_iter().for_each(Editor::commit_input));
    commands::register_command(Command::new(
        tr!("Switch between light and dark"),
        icons::LuSunMoon,
        theme::toggle_theme,
    ));
    let show_commands = move || {
        let mut choices = commands::list_choices();
        choices.extend(active_editor.get_untracked().into_iter().flat_map(keys::list_palette_choices));
        Picker {
            label: tr!("Type a command, or the name of a step").to_owned(),
            choices,
            query: Some(String::new()),
            position: None,
        }
        .open();
    };
    commands::register_command(
        Command::new(tr!("Show all commands"), icons::LuCommand, show_commands).with_keys(&["Mod+K", "Mod+Shift+P"]),
    );
    let workbench = ViewFn::from(move || {
        view! {
            <div class="centre">
                {canvas.run()}
                <Splitter pane=ResizablePane::Bottom />
                <section class="bottom" aria-label=tr!("Results")>{bottom.run()}</section>
            </div>
            <Inspector />
        }
    });
    // Keyed, so that no DOM node of one file is reused for the next.
    let for_each_file = move |content: ViewFn| {
        let draw = move |editor| {
            provide_context(editor);
            untrack(|| content.run())
        };
        view! { <For each=move || active_editor.get() key=|editor| *editor children=draw /> }
    };
    let welcome = move || {
        active_editor.read().is_none().then(|| view! { <div class="canvas-area">{untrack(|| welcome.run())}</div> })
    };
    view! {
        <div class="app" class:read-only=!can_edit()>
            <aside class="sidebar" aria-label=tr!("Files and steps")>
                <header class="brand">
                    <img src="favicon.svg" alt="" />
                    <h1>"Samovar"</h1>
                    <IconButton icon=icons::LuCommand label=tr!("Commands") on:click=move |_| show_commands() />
                    <LanguageButton />
                    <ThemeButton />
                </header>
                <nav class="sidebar-files" aria-label=tr!("Files")>{files.run()}</nav>
                {can_edit().then(|| for_each_file(Palette.into()))}
                {user_bar.run()}
            </aside>
            <Splitter pane=ResizablePane::Sidebar />
            <main class="main">
                <header class="topbar">
                    <div class="topbar-tabs">{tabs.run()}</div>
                    {for_each_file(actions)}
                </header>
                {project_banner.run()}
                {for_each_file(banner)}
                <div class="workbench">{welcome} {for_each_file(workbench)}</div>
            </main>
            <PickerHost />
            <Toasts />
        </div>
    }
}

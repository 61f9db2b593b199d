//! The tab bar, and the button that saves the active tab.

use leptos::ev;
use leptos::prelude::*;

use super::{Files, actions, rename, transfer};
use crate::commands;
use crate::commands::Command;
use crate::current_user::can_edit;
use crate::ui::{Choice, Icon, icons, open_menu_at, scroll_into_view};
use crate::workspace::{Tab, get_file_name};

#[component]
pub fn TabBar() -> impl IntoView {
    let files = expect_context::<Files>();
    Effect::new(move || {
        files.workspace.active_editor.with(|_| request_animation_frame(|| scroll_into_view("active-tab")))
    });
    let draw_tab = move |tab: Tab| {
        let get_name = move || get_file_name(&tab.path.read()).to_owned();
        let is_active = move || files.workspace.active_editor.get() == Some(tab.editor);
        let open_menu = move |event: ev::MouseEvent| {
            let mut choices = vec![Choice::new(tr!("Close"), icons::LuX, move || actions::close_tab(files, tab))];
            choices.extend(actions::list_file_actions(files, &tab.path.get_untracked()));
            open_menu_at(&event, &untrack(get_name), choices);
        };
        let close_on_middle_button = move |event: ev::MouseEvent| {
            if event.button() == 1 {
                actions::close_tab(files, tab);
            }
        };
        view! {
            <li class="file-tab" class:active=is_active class:dirty=tab.editor.is_dirty id=move || is_active().then_some("active-tab")
                on:contextmenu=open_menu on:auxclick=close_on_middle_button>
                <button class="tab" title=tab.path aria-current=move || is_active().to_string() on:click=move |_| files.show_tab(tab)>
                    {move || view! { <Icon icon=actions::get_file_icon(&tab.path.read()) /> }}
                    <span class="ellipsis">{get_name}</span>
                    <span class="visually-hidden">{move || tab.editor.is_dirty.get().then(|| format!(" {}", tr!("(unsaved)")))}</span>
                </button>
                <button class="icon-button" aria-label=move || tr!("Close {name}", name = get_name()) on:click=move |_| actions::close_tab(files, tab)>
                    <Icon icon=icons::LuX />
                </button>
            </li>
        }
    };
    view! {
        <ul class="row" aria-label=tr!("Open files")>
            <For each=move || files.workspace.tabs.get() key=|tab| tab.path children=draw_tab />
        </ul>
    }
}

#[component]
pub fn SaveButton() -> impl IntoView {
    let files = expect_context::<Files>();
    let tab = Tab::from_context();
    let needs_saving = move || tab.editor.is_dirty.get() || tab.disk_conflict.read().is_some();
    let save = move || {
        tab.editor.commit_input();
        if untrack(needs_saving) {
            tab.spawn(async move {
                tab.save().await;
                files.refresh_listing().await;
            });
        }
    };
    let get_path = move || tab.path.get_untracked();
    let edit_commands = [
        Command::new(tr!("Save"), icons::LuSave, save).with_keys(&["Mod+S"]),
        Command::new(tr!("Save as a new file"), icons::LuSave, move || actions::save_as(files, tab))
            .with_keys(&["Mod+Shift+S"]),
        Command::new(tr!("Revert to the saved file"), icons::LuRotateCcw, move || actions::revert_tab(tab)),
        Command::new(tr!("Rename this file"), icons::LuPencil, move || rename::open_rename_dialog(files, get_path())),
        Command::new(tr!("Delete this file"), icons::LuTrash2, move || actions::delete_file(files, get_path())),
    ];
    let commands = [
        Command::new(tr!("Download this file"), icons::LuDownload, move || transfer::download_file(files, get_path())),
        Command::new(tr!("Close this file"), icons::LuX, move || actions::close_tab(files, tab)).with_keys(&["Alt+W"]),
    ];
    edit_commands.into_iter().filter(|_| can_edit()).chain(commands).for_each(commands::register_command);
    view! {
        <span class="badge" hidden=can_edit() title=tr!("Your role cannot change files. Passwords are hidden.")>{tr!("Read-only")}</span>
        <button class="button" hidden=!can_edit() title=commands::format_shortcut("Mod+S") disabled=move || !needs_saving() on:click=move |_| save()>
            {move || if needs_saving() { tr!("Save") } else { tr!("Saved") }}
        </button>
    }
}

//! The view shown while no file is active.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::files::{Example, FilePath};
use samovar_shared::document::Kind;

use super::merge_conflicts::ConflictResolver;
use super::{Files, actions};
use crate::api;
use crate::commands::format_shortcut;
use crate::current_user::can_edit;
use crate::translation::translate;
use crate::ui::{Icon, icons};

#[component]
pub fn Welcome() -> impl IntoView {
    let files = expect_context::<Files>();
    move || {
        if let Some((path, cause)) = files.open_error.get() {
            let title = tr!("{path} cannot be opened", path);
            let fallback = move || draw_error(title.clone(), cause.clone());
            return Some(view! { <ConflictResolver path fallback /> }.into_any());
        }
        if files.is_restored.get() {
            return Some(if can_edit() { draw_start_screen(files) } else { draw_read_only_start_screen() });
        }
        files.server_error.get().map(|cause| draw_error(tr!("Cannot load the workspace").to_owned(), cause))
    }
}

fn draw_error(title: String, cause: String) -> AnyView {
    view! {
        <div class="empty placeholder-message" role="alert">
            <Icon icon=icons::LuFileX />
            <h2>{title}</h2>
            <p>{cause}</p>
        </div>
    }
    .into_any()
}

fn draw_read_only_start_screen() -> AnyView {
    view! { <div class="empty"><Icon icon=icons::LuWorkflow /><p>{tr!("Choose a file at the left.")}</p></div> }
        .into_any()
}

fn draw_start_screen(files: Files) -> AnyView {
    let draw_example = move |Example { path, title, description }| {
        let [title, description] = [title, description].map(|text| translate(&text).to_owned());
        let icon = actions::get_file_icon(&path);
        let open = move |_| {
            let path = path.clone();
            files.run_operation(async move {
                files.open(api::send_json::<FilePath>(Route::CopyExample, &FilePath { path }).await?.path);
                Ok(())
            });
        };
        view! {
            <li>
                <button class="example" on:click=open>
                    <span class="row"><Icon icon=icon /><strong>{title}</strong></span>
                    <span class="muted">{description}</span>
                </button>
            </li>
        }
    };
    let examples = files.workspace.listing.get_untracked().unwrap_or_default().examples;
    view! {
        <div class="welcome">
            <h2>{tr!("Edit, preview and run Kettle files")}</h2>
            <p class="muted">{tr!("Choose a file at the left, or drop a .ktr or .kjb file anywhere on this page. Drop two to compare them.")}</p>
            <div class="row">
                <button class="button primary" on:click=move |_| actions::create_file(files, Kind::Transformation)>
                    <Icon icon=icons::LuPlus />{tr!("New transformation")}
                </button>
                <button class="button" on:click=move |_| actions::create_file(files, Kind::Job)>{tr!("New job")}</button>
                <button class="button quiet" on:click=move |_| actions::open_file_picker(files)>{tr!("Open a file")}<kbd>{format_shortcut("Mod+O")}</kbd></button>
            </div>
            <h3>{tr!("Examples")}</h3>
            <ul class="examples">{examples.into_iter().map(draw_example).collect_view()}</ul>
            <p class="faint">{tr!("Opening one copies the examples and their data into your workspace.")}</p>
        </div>
    }
    .into_any()
}

//! The banner that names the selected environment, or the error in the project file.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::project::{EnvironmentColor, EnvironmentSummary, ProjectContext, ProjectSummary};
use samovar_api::settings_files::SettingsFileKind;

use super::{Migration, Section};
use crate::api;
use crate::commands::{self, Command};
use crate::current_user::can_edit;
use crate::translation::translate_message;
use crate::ui::{Choice, Icon, Picker, icons, open_menu_at};
use crate::workspace::environment::{get_selected_environment, notify_settings_changed, select_environment};

fn get_color_class(color: EnvironmentColor) -> &'static str {
    match color {
        EnvironmentColor::Red => "environment-banner red",
        EnvironmentColor::Orange => "environment-banner orange",
        EnvironmentColor::Green => "environment-banner green",
        EnvironmentColor::Blue => "environment-banner blue",
        EnvironmentColor::Purple => "environment-banner purple",
        EnvironmentColor::Gray => "environment-banner gray",
    }
}

fn list_choices(summary: &ProjectSummary) -> Vec<Choice> {
    let build_choice = |EnvironmentSummary { name, .. }: EnvironmentSummary| {
        let icon = if summary.environment.as_ref() == Some(&name) { icons::LuCheck } else { icons::LuServer };
        Choice::new(name.clone(), icon, move || select_environment(Some(name.clone())))
    };
    let default_choice = Choice::new(tr!("Use the default"), icons::LuUndo2, || select_environment(None));
    let has_selection = untrack(get_selected_environment).is_some();
    summary.environments.iter().cloned().map(build_choice).chain(has_selection.then_some(default_choice)).collect()
}

#[component]
pub fn EnvironmentBanner() -> impl IntoView {
    let migration = expect_context::<Migration>();
    let active_path = Memo::new(move |_| migration.workspace.get_active_tab().map(|tab| tab.path.get()));
    let summary = RwSignal::new(ProjectSummary::default());
    let focus_count = RwSignal::new(0_u32);
    // Another program may have changed the project file.
    window_event_listener(leptos::ev::focus, move |_| *focus_count.write() += 1);
    api::load_latest(
        move || {
            focus_count.track();
            let context = ProjectContext { path: active_path.get(), environment: get_selected_environment() };
            async move { api::send_json::<ProjectSummary>(Route::ProjectSummary, &context).await }
        },
        move |response| {
            if let Some(new_summary) = response.ok().filter(|new_summary| *new_summary != *summary.read_untracked()) {
                let is_fixed = summary.read_untracked().error.is_some() && new_summary.error.is_none();
                summary.set(new_summary);
                if is_fixed {
                    notify_settings_changed();
                }
            }
        },
    );
    move || {
        let current = summary.get();
        let choices = move || list_choices(&summary.read_untracked());
        let switch_button = (!choices().is_empty()).then(|| {
            let open_picker = move || {
                Picker { label: tr!("Switch environment").into(), choices: choices(), query: Some(String::new()), position: None }.open();
            };
            commands::register_command(Command::new(tr!("Switch environment"), icons::LuServer, open_picker));
            view! {
                <button class="button quiet small" on:click=move |event| open_menu_at(&event, tr!("Environments"), choices())>
                    {tr!("Switch environment")}<Icon icon=icons::LuChevronDown />
                </button>
            }
        });
        if let Some(message) = current.error {
            let edit_file = move |_| migration.open(Section::Settings(SettingsFileKind::ProjectFile));
            let banner = view! {
                <div class="notice error banner" role="alert">
                    <Icon icon=icons::LuCircleAlert />
                    <span class="spacer">{translate_message(&message)}</span>
                    <button class="button small" hidden=!can_edit() on:click=edit_file>{tr!("Edit samovar.toml")}</button>
                    {switch_button}
                </div>
            };
            return Some(banner.into_any());
        }
        let selected =
            current.environments.iter().find(|environment| Some(&environment.name) == current.environment.as_ref());
        let class = get_color_class(selected.map_or(EnvironmentColor::Gray, |environment| environment.color));
        let text = selected.map_or(tr!("No environment is selected").to_owned(), |environment| {
            tr!("Environment: {name}", name = environment.name)
        });
        let banner = view! {
            <div class=class role="status" aria-label=tr!("Environment")>
                <Icon icon=icons::LuServer /><strong class="ellipsis">{text}</strong>{switch_button}
            </div>
        };
        (!current.environments.is_empty()).then(|| banner.into_any())
    }
}

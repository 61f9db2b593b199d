//! The migration report, the editor of the project's settings files, and the banner of the selected environment.
//! Entry points: [`MigrationPage`] and [`EnvironmentBanner`].

mod banner;
mod report;
mod settings_editor;

pub use banner::EnvironmentBanner;
use leptos::prelude::*;
use samovar_api::settings_files::SettingsFileKind;

use self::report::Report;
use self::settings_editor::{SettingsEditor, UnsavedSettings};
use crate::commands::{self, Command};
use crate::current_user::can_edit;
use crate::ui::{IconButton, icons};
use crate::workspace::Workspace;
use crate::workspace::page::{Page, Pages};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Report,
    Settings(SettingsFileKind),
}

/// The state of the page, which takes the position of the active file.
#[derive(Clone, Copy)]
pub struct Migration {
    workspace: Workspace,
    pages: Pages,
    section: RwSignal<Section>,
    unsaved_settings: UnsavedSettings,
}

impl Migration {
    /// `Workspace` and `Pages` must be in context.
    pub fn provide() -> Self {
        let migration = Self {
            workspace: expect_context(),
            pages: expect_context(),
            section: RwSignal::new(Section::Report),
            unsaved_settings: UnsavedSettings::provide(),
        };
        provide_context(migration);
        let settings_command =
            |title, kind| Command::new(title, icons::LuFileCog, move || migration.open(Section::Settings(kind)));
        let commands = [
            Command::new(tr!("Migration report"), icons::LuClipboardCheck, move || migration.open(Section::Report)),
            settings_command(tr!("Edit samovar.toml"), SettingsFileKind::ProjectFile),
            settings_command(tr!("Edit kettle.properties"), SettingsFileKind::KettleProperties),
            settings_command(tr!("Edit shared.xml"), SettingsFileKind::SharedXml),
        ];
        commands.into_iter().filter(|_| can_edit()).for_each(commands::register_command);
        migration
    }

    fn open(self, section: Section) {
        self.section.set(section);
        self.pages.open(Page::Migration);
    }
}

#[component]
pub fn MigrationButton() -> impl IntoView {
    let migration = expect_context::<Migration>();
    view! { <IconButton icon=icons::LuClipboardCheck label=tr!("Migration report") attr:hidden=!can_edit() on:click=move |_| migration.open(Section::Report) /> }
}

/// `on_open` receives the path of a file, and the name of a step in it or an empty string.
#[component]
pub fn MigrationPage(on_open: Callback<(String, String)>) -> impl IntoView {
    let migration = expect_context::<Migration>();
    let section = Memo::new(move |_| migration.section.get());
    let draw_tab = move |label: &'static str, target: Section| {
        let is_unsaved = move || matches!(target, Section::Settings(kind) if migration.unsaved_settings.contains(kind));
        view! {
            <button aria-pressed=move || (section.get() == target).to_string() class:unsaved=is_unsaved
                on:click=move |_| migration.open(target)>{label}</button>
        }
    };
    let settings_tabs = SettingsFileKind::ALL.map(|kind| draw_tab(kind.get_file_name(), Section::Settings(kind)));
    let draw_section = move || match section.get() {
        Section::Report => view! { <Report on_open /> }.into_any(),
        Section::Settings(kind) => view! { <SettingsEditor kind /> }.into_any(),
    };
    view! {
        <section class="migration" aria-label=tr!("Migration")>
            <div class="migration-content">
                <header class="row">
                    <h2 class="spacer">{tr!("Migration")}</h2>
                    <div class="segments">{draw_tab(tr!("Report"), Section::Report)}{Vec::from(settings_tabs)}</div>
                </header>
                {draw_section}
            </div>
        </section>
    }
}

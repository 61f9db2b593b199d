//! The panel of the file: its properties, parameters and connections.

use leptos::prelude::*;
use samovar_shared::document::{Kind, Target};
use samovar_shared::settings::{RowStorage, Setting, SettingKind};

use super::{create_text_setting, draw_panel};
use crate::editor::Editor;
use crate::settings::database::draw_connection_list;
use crate::settings::form::Form;
use crate::settings::problems::ProblemList;
use crate::ui::icons;

const PARAMETER: Setting = Setting::from_kind(SettingKind::Group(&[
    create_text_setting("name", tr_key!("Name"), tr_key!("Settings use it as `${NAME}`.")),
    create_text_setting(
        "default_value",
        tr_key!("Default"),
        tr_key!("The value when a run does not set the parameter."),
    ),
    create_text_setting("description", tr_key!("Description"), tr_key!("Shown in the Run dialog.")),
]));

const fn create_file_settings(version_tag: &'static str) -> [Setting; 5] {
    [
        create_text_setting("name", tr_key!("Name"), tr_key!("The name in logs. It can differ from the file name.")),
        create_text_setting("description", tr_key!("Description"), tr_key!("One line on what this file does.")),
        create_text_setting(version_tag, tr_key!("Version"), tr_key!("A free-form version label.")),
        Setting {
            language: "text",
            ..create_text_setting(
                "extended_description",
                tr_key!("Notes"),
                tr_key!("An extended description of this file."),
            )
        },
        Setting {
            kind: SettingKind::Grid(&PARAMETER, RowStorage::Repeated),
            ..create_text_setting(
                "parameters/parameter",
                tr_key!("Parameters"),
                tr_key!("Variables that can be set for each run."),
            )
        },
    ]
}

static TRANSFORMATION: [Setting; 5] = create_file_settings("trans_version");

static JOB: [Setting; 5] = create_file_settings("job_version");

pub fn draw_file_panel(editor: Editor) -> AnyView {
    let (icon, title, table) = match editor.kind() {
        Kind::Transformation => (icons::LuWorkflow, tr!("Transformation"), &TRANSFORMATION),
        Kind::Job => (icons::LuListChecks, tr!("Job"), &JOB),
    };
    let problems = Memo::new(move |_| {
        editor.problems.read().iter().filter(|problem| problem.step_index.is_none()).cloned().collect()
    });
    let body = view! {
        {Form::new(editor, Target::Info, table).draw()}
        {draw_connection_list(editor)}
        <div class="settings"><ProblemList editor problems /></div>
    };
    draw_panel(icon, title, body)
}

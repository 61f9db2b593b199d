//! The section of a step's panel that configures its error hop.

use leptos::ev;
use leptos::prelude::*;
use samovar_shared::document::{ERROR_HANDLING_PATH, Edit, ErrorHandling, Target};
use samovar_shared::names::is_same_name;
use samovar_shared::settings::{SemanticType, Setting, SettingKind};

use super::create_variable_setting;
use crate::current_user::can_edit;
use crate::editor::Editor;
use crate::settings::form::{Form, Section};
use crate::ui::generate_element_id;

const fn create_new_field_setting(xml: &'static str, label: &'static str, help: &'static str) -> Setting {
    Setting { kind: SettingKind::Text(SemanticType::NewField), ..create_variable_setting(xml, label, help) }
}

static ERROR_HANDLING: [Setting; 7] = [
    create_new_field_setting(
        "descriptions_valuename",
        tr_key!("Error descriptions column"),
        tr_key!("The name of an added field that contains the error messages."),
    ),
    create_new_field_setting(
        "fields_valuename",
        tr_key!("Error fields column"),
        tr_key!("The name of an added field that lists the invalid fields."),
    ),
    create_new_field_setting(
        "codes_valuename",
        tr_key!("Error codes column"),
        tr_key!("The name of an added field that contains the error codes."),
    ),
    create_new_field_setting(
        "nr_valuename",
        tr_key!("Error count column"),
        tr_key!("The name of an added field that contains the row's error count."),
    ),
    create_variable_setting(
        "max_errors",
        tr_key!("Max rejected rows"),
        tr_key!("The run fails when more rows than this are rejected."),
    ),
    create_variable_setting(
        "max_pct_errors",
        tr_key!("Max rejected percentage"),
        tr_key!("The run fails when more than this percentage of rows is rejected."),
    ),
    create_variable_setting(
        "min_pct_rows",
        tr_key!("Min rows for percentage"),
        tr_key!("The percentage is checked only after this many rows have been read."),
    ),
];

pub fn draw_error_handling(editor: Editor, step: usize) -> impl IntoView {
    let current = Memo::new(move |_| {
        let document = editor.document.read();
        let name = &document.steps().get(step)?.name;
        let index = document.error_handling().iter().rposition(|handling| is_same_name(&handling.source, name))?;
        Some((index, document.error_handling()[index].clone()))
    });
    let target = Memo::new(move |_| {
        current.get().and_then(|(_, handling)| handling.enabled.then_some(handling.target)).unwrap_or_default()
    });
    let is_enabled = Memo::new(move |_| !target.read().is_empty());
    let targets = Memo::new(move |_| {
        let document = editor.document.read();
        let mut names: Vec<String> =
            document.hops().iter().filter(|hop| hop.from_step == Some(step)).map(|hop| hop.to.clone()).collect();
        names.extend(Some(target.get()).filter(|target| !target.is_empty() && !names.contains(target)));
        names
    });
    let on_select = move |event: ev::Event| {
        let old = current.get_untracked().map(|(_, old)| old).unwrap_or_default();
        let target = event_target_value(&event);
        let handling = (!target.is_empty()).then_some(ErrorHandling { target, enabled: true, ..old });
        editor.apply(Edit::SetErrorHandling { step, error_handling: handling });
    };
    let draw_option = move |name: String| {
        let option_name = name.clone();
        view! { <option value=name.clone() prop:selected=move || *target.read() == option_name>{name.clone()}</option> }
    };
    let base_path = Signal::derive(move || {
        format!("{ERROR_HANDLING_PATH}[{}]", current.read().as_ref().map_or(0, |(index, _)| *index))
    });
    let id = generate_element_id();
    view! {
        <Section title=tr!("Error handling") open=is_enabled.get_untracked()>
            <div class="setting">
                <label for=id.clone()>{tr!("Rejected rows go to")}</label>
                <select disabled=!can_edit() id=id class="input" on:change=on_select>
                    <option value="" prop:selected=move || !is_enabled.get()>{tr!("None: the run fails")}</option>
                    {move || targets.get().into_iter().map(draw_option).collect_view()}
                </select>
            </div>
            <Show when=move || is_enabled.get()>{Form::with_base_path(editor, Target::Root, base_path, &ERROR_HANDLING).draw()}</Show>
        </Section>
    }
}

//! The inputs for the parameters that a file declares.

use leptos::prelude::*;
use samovar_shared::document::Parameter;
use samovar_shared::secrets::is_secret_name;

#[derive(Clone)]
pub struct ParameterForm {
    declared_parameters: Vec<Parameter>,
    /// The name and the entered value of each declared parameter.
    values: ArcRwSignal<Vec<(String, String)>>,
    /// The secret parameters that must not be left empty.
    required_names: Vec<String>,
}

impl ParameterForm {
    pub fn new(declared_parameters: Vec<Parameter>, initial_values: &[(String, String)]) -> Self {
        let build_entry = |Parameter { name, .. }: &Parameter| {
            let entry = initial_values.iter().find(|(other, _)| other == name).cloned();
            entry.unwrap_or_else(|| (name.clone(), String::new()))
        };
        let values = ArcRwSignal::new(declared_parameters.iter().map(build_entry).collect());
        Self { declared_parameters, values, required_names: Vec::new() }
    }

    pub fn with_required_secrets(self, required_names: Vec<String>) -> Self {
        Self { required_names, ..self }
    }

    pub fn get_values(&self) -> Vec<(String, String)> {
        self.values.get_untracked()
    }

    pub fn draw(self) -> AnyView {
        let Self { declared_parameters, values, required_names } = self;
        let has_optional_field = declared_parameters.len() > required_names.len();
        let draw_field = move |(index, Parameter { name, default, description }): (usize, Parameter)| {
            let values = values.clone();
            let is_required = required_names.contains(&name);
            let is_secret = is_required || is_secret_name(&name);
            let value = values.read_untracked()[index].1.clone();
            view! {
                <label class="dialog-field">
                    <span class="mono">{name}</span>
                    <input class="input" type=if is_secret { "password" } else { "text" } autocomplete="off" spellcheck="false"
                        placeholder=if is_secret { String::new() } else { default } value=value required=is_required
                        on:input=move |event| values.write()[index].1 = event_target_value(&event) />
                    <span class="faint">{description}</span>
                    {is_required.then(|| view! { <span class="muted">{tr!("The earlier run set this secret, which is not stored. Enter it again.")}</span> })}
                </label>
            }
        };
        view! {
            {has_optional_field.then(|| view! { <p class="muted">{tr!("A parameter left empty takes its default.")}</p> })}
            {declared_parameters.into_iter().enumerate().map(draw_field).collect_view()}
        }
        .into_any()
    }
}

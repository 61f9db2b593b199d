//! Starts a file as it is saved, without opening it. Entry points: [`draw_start_button`] and [`prompt_for_options`].

use futures_util::future::join;
use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::project::{ProjectContext, ProjectSummary};
use samovar_api::runs::{RunId, StartRun};
use samovar_shared::api::rows::DocumentContext;
use samovar_shared::api::run::LogLevel;
use samovar_shared::document::Parameter;
use samovar_shared::settings::MASKED_PASSWORD;

use super::History;
use crate::api;
use crate::runs::{LogLevelSelect, ParameterForm};
use crate::ui::{Dialog, Icon, icons, show_error_toast};
use crate::workspace::environment::get_selected_environment;
use crate::workspace::get_file_name;
use crate::workspace::page::Pages;
use crate::workspace::tab::DiskState;

/// What a run substitutes for a secret that it has used, also inside the value of a parameter.
const REDACTED_SECRET: &str = "********";

pub fn draw_start_button(history: History) -> impl IntoView {
    let select_file = move |_| {
        history.files.pick_file(tr!("Run a file"), move |path| prompt_for_options(history, path, Vec::new(), None));
    };
    view! { <button class="button primary" on:click=select_file><Icon icon=icons::LuPlay />{tr!("Run a file")}</button> }
}

/// Opens the form that runs the file at `path`, with `parameters` and `environment` as its initial values.
pub fn prompt_for_options(
    history: History,
    path: String,
    parameters: Vec<(String, String)>,
    environment: Option<String>,
) {
    spawn_local(async move {
        let project = ProjectContext { path: Some(path.clone()), environment: untrack(get_selected_environment) };
        let (file, project) =
            join(DiskState::read(&path), api::send_json::<ProjectSummary>(Route::ProjectSummary, &project)).await;
        match (file.map_err(|error| error.message).and_then(|file| file.document), project) {
            (Ok(document), Ok(project)) => {
                let context = DocumentContext { path, parameters, environment };
                open_form(history.pages, context, document.parameters(), project);
            }
            (Err(cause), _) => show_error_toast(cause),
            (_, Err(error)) => show_error_toast(error.message),
        }
    });
}

/// The form has a field for each of an earlier run's `parameters`, so that none reverts to its default unnoticed.
fn build_parameter_form(mut fields: Vec<Parameter>, mut parameters: Vec<(String, String)>) -> ParameterForm {
    for (name, _) in &parameters {
        if fields.iter().all(|field| field.name != *name) {
            fields.push(Parameter { name: name.clone(), default: String::new(), description: String::new() });
        }
    }
    // The history has only the mask of a secret, which must not be sent as its value.
    let is_masked = |value: &str| value.contains(MASKED_PASSWORD) || value.contains(REDACTED_SECRET);
    let masked_names = parameters.extract_if(.., |(_, value)| is_masked(value)).map(|(name, _)| name).collect();
    ParameterForm::new(fields, &parameters).with_required_secrets(masked_names)
}

fn open_form(pages: Pages, context: DocumentContext, declared_parameters: Vec<Parameter>, project: ProjectSummary) {
    let DocumentContext { path, parameters, environment } = context;
    let form = build_parameter_form(declared_parameters, parameters);
    let names: Vec<String> = project.environments.into_iter().map(|environment| environment.name).collect();
    let initial_environment = environment.filter(|name| names.contains(name)).or(project.environment);
    let environment = ArcRwSignal::new(initial_environment.clone());
    let log_level = ArcRwSignal::new(LogLevel::default());
    let dialog = Dialog::new(tr!("Run {name}", name = get_file_name(&path)));
    let submit = {
        let form = form.clone();
        let environment = environment.clone();
        let log_level = log_level.clone();
        move || {
            let parameters = form.get_values().into_iter().filter(|(_, value)| !value.is_empty()).collect();
            let context = DocumentContext { path: path.clone(), parameters, environment: environment.get_untracked() };
            spawn_local(start_saved_file(
                pages,
                StartRun { context, log_level: log_level.get_untracked(), breakpoint: None, start_entry: None },
            ));
        }
    };
    dialog.with_button(tr!("Run"), "primary", submit).open(move || {
        let draw_option = |name: &String| {
            view! { <option value=name.clone() selected=initial_environment.as_ref() == Some(name)>{name.clone()}</option> }
        };
        let environment_field = (!names.is_empty()).then(|| {
            view! {
                <label class="dialog-field">
                    {tr!("Environment")}
                    <select class="input" on:change=move |event| environment.set(Some(event_target_value(&event)).filter(|name| !name.is_empty()))>
                        {initial_environment.is_none().then(|| view! { <option value="">{tr!("No environment is selected")}</option> })}
                        {names.iter().map(draw_option).collect_view()}
                    </select>
                </label>
            }
        });
        view! {
            {form.draw()}
            {environment_field}
            <label class="dialog-field">{tr!("Log level")}<LogLevelSelect level=log_level.into() label=tr!("Log level") /></label>
        }
    });
}

async fn start_saved_file(pages: Pages, request: StartRun) {
    // Without a document, the server runs the file on disk.
    match api::upload_document::<RunId>(Route::StartRun, &request, &[]).await {
        Ok(id) => pages.open_run(id),
        Err(error) => show_error_toast(error.message),
    }
}

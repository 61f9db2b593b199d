//! Previews and runs of an open file. [`crate::panes`] renders their results.

pub mod approval;
mod buttons;
mod host_info;
mod log_level_select;
mod parameter_form;
pub mod pins;
pub mod preview;
mod restore;
pub mod resume;
pub mod run;
mod unsaved_callees;

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::rows::DocumentContext;

pub use self::buttons::{RunButtons, request_run};
pub use self::log_level_select::LogLevelSelect;
pub use self::parameter_form::ParameterForm;
use crate::api;
use crate::ui::time::sleep;
use crate::workspace::environment::get_selected_environment;
use crate::workspace::{Tab, Workspace};

const VARIABLES_DEBOUNCE_MS: u64 = 100;

/// Returns the path of `tab`, and the entered values of the parameters that its document declares.
pub fn build_document_context(tab: Tab) -> DocumentContext {
    let declared_parameters = tab.editor.get_document().parameters();
    let mut parameters = tab.results.parameters.get();
    parameters.retain(|(name, value)| {
        !value.is_empty() && declared_parameters.iter().any(|parameter| parameter.name == *name)
    });
    DocumentContext { path: tab.path.get(), parameters, environment: get_selected_environment() }
}

/// Starts the effects that run while `tab` is open, whether or not it is active.
pub fn start_tab_effects(tab: Tab) {
    preview::refresh_on_edits(tab);
    pins::load_pins(tab);
    run::start_run_effects(tab);
    resume::watch_resume_plan(tab);
    if let Some(workspace) = use_context::<Workspace>() {
        Effect::new(move || {
            if tab.results.runs.is_starting.get() {
                unsaved_callees::warn_about_unsaved_callees(workspace, tab);
            }
        });
    }
    host_info::watch_host_info(tab);
    restore::persist_run_view(tab);
    restore::persist_run_options(tab);
    let declarations =
        Memo::new(move |_| tab.editor.document.with(|document| (document.name(), document.parameters())));
    spawn_restarting_task(tab, move || {
        // `track` would not compute the memo, which then never notifies.
        declarations.with(|_| ());
        let document_context = build_document_context(tab);
        Some(async move {
            sleep(VARIABLES_DEBOUNCE_MS).await;
            if let Ok(variables) =
                api::upload_document(Route::Variables, &document_context, &tab.editor.get_document().to_bytes()).await
            {
                tab.editor.variables.set(variables);
            }
        })
    });
}

/// Creates an effect that aborts its previous task and spawns the one that `create_task` returns.
fn spawn_restarting_task<F: Future<Output = ()> + 'static>(tab: Tab, create_task: impl Fn() -> Option<F> + 'static) {
    Effect::new(move |previous_task: Option<Option<futures_util::future::AbortHandle>>| {
        previous_task.flatten().inspect(|task| task.abort());
        create_task().map(|task| tab.spawn(task))
    });
}

//! The Compile button below the source of a User defined Java class, and its result.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::java::CompileError;
use samovar_shared::api::rows::StepRequest;
use samovar_shared::settings::Setting;
use samovar_shared::steps::scripting::java_class::CLASS_LANGUAGE;

use super::form::Form;
use crate::api;
use crate::runs::approval::run_when_approved;
use crate::runs::build_document_context;
use crate::translation::format_sentence;
use crate::ui::{Icon, icons};
use crate::workspace::Tab;

#[derive(Clone, PartialEq)]
enum CompileStatus {
    Idle,
    Running,
    Succeeded,
    Failed(String),
}

pub fn draw_compile_tools(form: Form, setting: &'static Setting) -> Option<AnyView> {
    let step_index = form.get_step_index().filter(|_| setting.language == CLASS_LANGUAGE)?;
    let tab = Tab::from_context();
    let status = RwSignal::new(CompileStatus::Idle);
    // An error stays visible while it is being corrected, but success no longer holds after an edit.
    Effect::new(move || {
        tab.editor.document.track();
        if status.get_untracked() == CompileStatus::Succeeded {
            status.set(CompileStatus::Idle);
        }
    });
    let compile = move || {
        status.try_set(CompileStatus::Running);
        tab.spawn(async move { _ = status.try_set(request_compilation(tab, step_index).await) });
    };
    let draw_status = move || match status.get() {
        CompileStatus::Idle => None,
        CompileStatus::Running => Some(view! { <p class="faint">{tr!("Compiling…")}</p> }.into_any()),
        CompileStatus::Succeeded => Some(view! { <p class="faint">{tr!("All classes compile.")}</p> }.into_any()),
        CompileStatus::Failed(message) => Some(
            view! { <div class="notice error"><Icon icon=icons::LuCircleAlert /><p>{message}</p></div> }.into_any(),
        ),
    };
    let tools = view! {
        <div class="row">
            <button class="button quiet small" title=tr!("Start Java, and compile the classes of this step")
                disabled=move || status.get() == CompileStatus::Running
                on:click=move |_| run_when_approved(tab, tr!("Compile"), compile)>
                <Icon icon=icons::LuHammer />{tr!("Compile")}
            </button>
        </div>
        <div aria-live="polite">{draw_status}</div>
    };
    Some(tools.into_any())
}

async fn request_compilation(tab: Tab, step_index: usize) -> CompileStatus {
    let request = StepRequest { context: untrack(|| build_document_context(tab)), step_index };
    let document = tab.editor.get_document().to_bytes();
    match api::upload_document::<Option<CompileError>>(Route::CompileJava, &request, &document).await {
        Ok(None) => CompileStatus::Succeeded,
        Ok(Some(error)) => CompileStatus::Failed(format_sentence(&error.to_string())),
        Err(error) => CompileStatus::Failed(format_sentence(&error.message)),
    }
}

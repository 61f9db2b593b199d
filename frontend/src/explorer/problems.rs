//! The problems of every file, grouped by file.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::index::FileDiagnostics;
use samovar_shared::diagnostic::{Diagnostic, Severity};

use super::widgets::{
    MAX_LISTED_ROWS, draw_message, draw_resource_name, draw_response, draw_search_box, draw_truncation_note,
};
use super::{Explorer, build_file_resource};
use crate::api;
use crate::translation::{format_sentence, translate_message};
use crate::ui::{Icon, icons};

pub fn draw_page(explorer: Explorer) -> impl IntoView {
    let response = explorer.load(|| api::send_json::<Vec<FileDiagnostics>>(Route::ProjectProblems, &()));
    let filter = RwSignal::new(String::new());
    let selected_severity = RwSignal::new(None::<Severity>);
    let draw_filter = move |(label, severity): (&'static str, Option<Severity>)| {
        let get_count = move || {
            let response = response.read();
            let diagnostics = response.iter().flatten().flatten().flat_map(|file| &file.diagnostics);
            diagnostics.filter(|diagnostic| severity.is_none_or(|severity| severity == diagnostic.severity)).count()
        };
        view! {
            <button aria-pressed=move || (selected_severity.get() == severity).to_string() on:click=move |_| selected_severity.set(severity)>
                {label}" "<span class="faint">{get_count}</span>
            </button>
        }
    };
    let filters =
        [(tr!("All"), None), (tr!("Errors"), Some(Severity::Error)), (tr!("Warnings"), Some(Severity::Warning))];
    view! {
        <div class="explorer-column">
            <header class="explorer-toolbar">
                {draw_search_box(tr!("Filter by file, step, message or code"), filter)}
                <div class="segments" role="group" aria-label=tr!("Severity")>{filters.map(draw_filter)}</div>
            </header>
            {draw_response(response, move |files| draw_files(explorer, files, &filter.get().to_lowercase(), selected_severity.get()))}
        </div>
    }
}

fn draw_files(
    explorer: Explorer,
    mut files: Vec<FileDiagnostics>,
    filter: &str,
    severity: Option<Severity>,
) -> AnyView {
    if files.is_empty() {
        return draw_message(
            icons::LuCircleCheck,
            tr!("No problems found"),
            tr!("Every saved file passes the checks."),
        );
    }
    for FileDiagnostics { path, diagnostics } in &mut files {
        diagnostics.retain(|problem| {
            let step = problem.step.as_deref().unwrap_or_default();
            let message = if filter.is_ascii() { problem.message.clone() } else { translate_message(&problem.message) };
            let text = format!("{path} {step} {message} {}", problem.code).to_lowercase();
            severity.is_none_or(|severity| severity == problem.severity)
                && filter.split_whitespace().all(|word| text.contains(word))
        });
        diagnostics.sort_by_key(|problem| problem.severity);
    }
    files.retain(|file| !file.diagnostics.is_empty());
    if files.is_empty() {
        return draw_message(icons::LuSearchX, tr!("No matches"), tr!("No problem matches the filter."));
    }
    files.sort_by_key(|file| file.diagnostics[0].severity);
    let problem_count = files.iter().map(|file| file.diagnostics.len()).sum();
    let mut remaining_count = MAX_LISTED_ROWS;
    let groups = files.into_iter().map_while(|FileDiagnostics { path, mut diagnostics }| {
        diagnostics.truncate(Some(remaining_count).filter(|count| *count > 0)?);
        remaining_count -= diagnostics.len();
        let rows = diagnostics.into_iter().map(|problem| draw_problem(explorer, path.clone(), problem)).collect_view();
        Some(view! {
            <h2 class="explorer-group">{draw_resource_name(&build_file_resource(path.clone()))}</h2>
            <ul aria-label=path>{rows}</ul>
        })
    });
    view! { <div class="explorer-scroller">{groups.collect_view()}{draw_truncation_note(problem_count)}</div> }
        .into_any()
}

fn draw_problem(explorer: Explorer, file: String, problem: Diagnostic) -> AnyView {
    let Diagnostic { severity, code, step, path, line, message, .. } = problem;
    let (icon, label) = match severity {
        Severity::Error => (icons::LuCircleAlert, tr!("Error")),
        Severity::Warning => (icons::LuTriangleAlert, tr!("Warning")),
    };
    let location = step.clone().unwrap_or_else(|| tr!("Line {line}", line));
    let open = move |_| explorer.files.open_setting(file.clone(), step.clone().unwrap_or_default(), path.clone());
    view! {
        <li>
            <button class="list-item explorer-problem" on:click=open>
                <span class=severity.name() role="img" aria-label=label><Icon icon /></span>
                <span>{format_sentence(&message)}</span>
                <span class="ellipsis muted">{location}</span>
                <code class="ellipsis faint">{code}</code>
            </button>
        </li>
    }
    .into_any()
}

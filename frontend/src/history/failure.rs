//! The structured error of a run, with a link to its cause. Entry point: [`draw_failure`].

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::history::{FailureFrame, LocatedFailure};
use samovar_api::runs::RunId;
use samovar_shared::error::{ErrorCode, Failure};

use super::History;
use crate::panes::show_run_failure;
use crate::translation::{format_sentence, translate};
use crate::ui::{Icon, icons};
use crate::workspace::page::push_history_entry;
use crate::workspace::results::RunFailure;

pub fn draw_failure(history: History, run_id: RunId, LocatedFailure { failure, frames }: LocatedFailure) -> AnyView {
    let cause_button = build_cause_link(&failure, &frames).map(|(path, failure)| {
        let show_cause = move |_| {
            push_history_entry();
            let path = path.clone();
            let run_failure = RunFailure { run_id, failure: failure.clone() };
            spawn_local(async move {
                if let Some(tab) = history.files.load_and_show(&path).await {
                    show_run_failure(tab, run_failure);
                }
            });
        };
        view! { <button class="button primary" on:click=show_cause><Icon icon=icons::LuLocateFixed />{tr!("Show the cause")}</button> }
    });
    let members = [
        (tr!("Row"), failure.row.map(|row| row.to_string())),
        (tr!("Field"), failure.field.clone()),
        (tr!("Value"), failure.value.clone()),
        (tr!("File"), failure.path.clone()),
        (tr!("Line"), failure.line.map(|line| line.to_string())),
        (tr!("Error code"), Some(failure.code.as_str().to_owned())),
    ];
    let draw_member = |(label, value): (&'static str, Option<String>)| {
        value.map(|value| view! { <div><dt>{label}</dt><dd><code>{value}</code></dd></div> })
    };
    let remedy = (failure.code != ErrorCode::Unclassified).then(|| translate(failure.code.get_remedy()));
    view! {
        <section class="runs-failure" aria-label=tr!("Error")>
            <Icon icon=icons::LuCircleAlert />
            <div>
                <ol class="runs-frames" aria-label=tr!("Call path")>{frames.into_iter().map(|frame| draw_frame(history, frame)).collect_view()}</ol>
                <p>{format_sentence(&failure.message)}</p>
                <dl class="runs-facts">{members.into_iter().filter_map(draw_member).collect_view()}</dl>
                {remedy.map(|remedy| view! { <p class="muted">{remedy}</p> })}
            </div>
            {cause_button}
        </section>
    }
    .into_any()
}

/// Returns the path of the innermost file of `frames` that is in the workspace, and `failure` as that file reports it.
fn build_cause_link(failure: &Failure, frames: &[FailureFrame]) -> Option<(String, Failure)> {
    let depth = frames.iter().rposition(|frame| frame.file.as_ref().is_some_and(|file| file.is_in_workspace))?;
    let FailureFrame { file, step, .. } = frames[depth].clone();
    let callees = failure.callees.iter().skip(depth).cloned().collect();
    Some((file?.path, Failure { step, callees, ..failure.clone() }))
}

fn draw_frame(history: History, FailureFrame { name, file, step }: FailureFrame) -> impl IntoView {
    let file_label = file.as_ref().map_or(name, |file| file.path.clone());
    let label = step.as_ref().map_or_else(|| file_label.clone(), |step| format!("{file_label} › {step}"));
    view! { <li>{history.draw_step_link(label, file, step.unwrap_or_default())}</li> }
}

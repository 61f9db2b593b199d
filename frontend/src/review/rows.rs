//! Previews a step in both versions, on request, and shows the rows that differ.

use std::collections::HashSet;

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_shared::api::review::{RevisionContext, RevisionRows, RevisionRowsRequest};
use samovar_shared::api::rows::StreamRole;
use samovar_shared::document::{Document, Kind};
use samovar_shared::error::Failure;
use samovar_shared::preview::resources::ExternalResource;
use samovar_shared::review::{Review, rows};

use super::comparison::Comparison;
use super::spawn_owned;
use crate::api::{self, ApiResult};
use crate::commands::{self, Command};
use crate::current_user::can_edit;
use crate::runs::approval;
use crate::translation::translate_message;
use crate::ui::{IconButton, ResizablePane, Splitter, icons, show_error_toast};

#[derive(Clone, Copy)]
pub struct RowComparison {
    comparison: Comparison,
    /// The user has approved the external resources of both versions.
    is_approved: StoredValue<bool>,
    /// The step whose rows are displayed.
    step: RwSignal<Option<usize>>,
}

impl RowComparison {
    pub fn new(comparison: Comparison) -> Self {
        let row_comparison =
            RowComparison { comparison, is_approved: StoredValue::new(false), step: RwSignal::new(None) };
        if row_comparison.is_available() {
            let compare = Command::new(tr!("Compare the rows of this step"), icons::LuTable2, move || {
                row_comparison.request_comparison()
            });
            commands::register_command(compare.with_keys(&["R"]).disable_while_typing());
        }
        row_comparison
    }

    /// A job has no rows to preview.
    pub fn is_available(self) -> bool {
        let review = self.comparison.review.read_value();
        can_edit() && [&review.before, &review.after].iter().all(|version| version.kind() == Kind::Transformation)
    }

    pub fn request_comparison(self) {
        let Some(step) = self.comparison.selected_step.get_untracked() else { return };
        if self.is_approved.get_value() {
            return self.step.set(Some(step));
        }
        let review = self.comparison.review.get_value();
        let contexts = self.comparison.contexts.get_value();
        spawn_local(async move {
            let on_approve = move || {
                self.is_approved.try_set_value(true);
                self.step.try_set(Some(step));
            };
            let reason = tr!("This file is under review, and both of its versions would run in read-only mode.");
            match list_resources(&review, &contexts).await {
                _ if self.is_approved.is_disposed() => {}
                Ok(resources) => approval::prompt_for_approval(
                    tr!("Preview both versions?"),
                    reason,
                    resources,
                    tr!("Preview"),
                    on_approve,
                ),
                Err(error) => show_error_toast(error.message),
            }
        });
    }
}

async fn list_resources(review: &Review, contexts: &[RevisionContext; 2]) -> ApiResult<Vec<ExternalResource>> {
    let mut resources = Vec::new();
    for (document, context) in [&review.before, &review.after].into_iter().zip(contexts).rev() {
        resources.extend(
            api::upload_document::<Vec<ExternalResource>>(Route::ListResources, context, &document.to_bytes()).await?,
        );
    }
    let mut listed = HashSet::new();
    resources.retain(|resource| listed.insert(resource.clone()));
    Ok(resources)
}

/// Returns no rows if `step` is `None`, which means that the version does not have the step.
async fn preview_version(document: &Document, step: Option<usize>, version: RevisionContext) -> RevisionRows {
    let Some(step) = step else { return RevisionRows::default() };
    let request = RevisionRowsRequest { version, step: document.steps()[step].name.clone() };
    api::upload_document(Route::PreviewRevision, &request, &document.to_bytes()).await.unwrap_or_else(|error| {
        RevisionRows { failures: vec![Failure::from(error.message)], ..RevisionRows::default() }
    })
}

async fn preview_versions(review: &Review, step: usize, contexts: [RevisionContext; 2]) -> [RevisionRows; 2] {
    let pair = review.diff.steps[step];
    let [before_context, after_context] = contexts;
    let mut before = preview_version(&review.before, pair.before, before_context).await;
    // The rows that go to a renamed step are still one stream.
    for stream in &mut before.streams {
        if let StreamRole::To(target) = &mut stream.rows.role
            && let Some(old_index) = review.before.find_step_index(target)
            && let Some(new_index) = review.diff.steps.iter().position(|pair| pair.before == Some(old_index))
        {
            target.clone_from(&review.scene.nodes[new_index].name);
        }
    }
    [before, preview_version(&review.after, pair.after, after_context).await]
}

#[component]
pub fn RowsPane(row_comparison: RowComparison) -> impl IntoView {
    move || {
        let step = row_comparison.step.get()?;
        let review = row_comparison.comparison.review.get_value();
        let name = review.scene.nodes[step].name.clone();
        let writer_changes = review.list_writer_changes(step);
        let contexts = row_comparison.comparison.contexts.get_value();
        let previews = RwSignal::new(None);
        spawn_owned(async move { _ = previews.try_set(Some(preview_versions(&review, step, contexts).await)) });
        let draw_body = move || match previews.get() {
            Some(previews) => draw_difference(previews, &writer_changes),
            None => view! { <p class="empty" role="status">{tr!("Previewing both versions…")}</p> }.into_any(),
        };
        Some(view! {
            <Splitter pane=ResizablePane::Bottom />
            <section class="bottom" aria-label=tr!("Rows that differ")>
                <header class="tab-list">
                    <h2 class="review-name ellipsis spacer">{tr!("Rows of {name}", name)}</h2>
                    <IconButton icon=icons::LuX label=tr!("Close the rows") on:click=move |_| row_comparison.step.set(None) />
                </header>
                <div class="rows-body" tabindex="0">{draw_body}</div>
            </section>
        })
    }
}

fn draw_difference([before, after]: [RevisionRows; 2], writer_changes: &[String]) -> AnyView {
    let draw_failure = |title: &str, failure: &Failure| {
        let step = failure.step.as_ref().map_or_else(String::new, |step| format!("{step}: "));
        let text = format!("{title} {step}{}", translate_message(&failure.message));
        view! { <p class="notice error" role="alert">{text}</p> }.into_any()
    };
    let failures = before.failures.iter().map(|failure| draw_failure(tr!("The earlier version fails."), failure));
    let failures: Vec<_> = failures
        .chain(after.failures.iter().map(|failure| draw_failure(tr!("The later version fails."), failure)))
        .collect();
    if !failures.is_empty() {
        return view! { {failures} <p class="empty">{tr!("Rows are compared only when both versions run.")}</p> }
            .into_any();
    }
    let truncation_notice = (before.is_partial || after.is_partial)
        .then(|| tr!("Only the first rows were read, so totals, sorts and lookups cover only those.").to_owned());
    let writer_notices = writer_changes.iter().map(|change| tr!("Not shown in the cells below. {change}", change));
    let notices =
        truncation_notice.into_iter().chain(writer_notices).map(|text| view! { <p class="notice">{text}</p> });
    let tables: String = rows::compare_streams(&before.streams, &after.streams)
        .iter()
        .map(|stream| stream.render_markup().to_string())
        .collect();
    view! { {notices.collect_view()} <div inner_html=tables></div> }.into_any()
}

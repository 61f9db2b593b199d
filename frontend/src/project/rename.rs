//! Renames a file, variable, connection or table across the project, after a preview of the changes.
//!
//! The server changes the files on disk. Open tabs get the same edit, so that unsaved edits stay unsaved.

use std::pin::Pin;

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_shared::api::files::{FilePath, FileReference};
use samovar_shared::api::index::{ApplyRename, PlannedFile, ProjectRename, RenameKind, RenamePlan};
use samovar_shared::document::Document;
use samovar_shared::refactor::ProjectFile;
use samovar_shared::review::render_change;

use super::Files;
use super::path_dialog::{PathDialog, TypedPath, select_input_text};
use crate::api;
use crate::api::ApiResult;
use crate::translation::{format_sentence, translate_message};
use crate::ui::time::sleep;
use crate::ui::{Dialog, Icon, SubmitBlocker, icons, show_error_toast, show_toast, spawn_owned};
use crate::workspace::tab::DiskState;
use crate::workspace::{Tab, get_file_name};

/// Planning reads every file, so it waits for a pause in typing.
const PREVIEW_DELAY_MS: u64 = 200;

/// The rename that was last planned, and its plan.
type Preview = ArcRwSignal<Option<(ProjectRename, ApiResult<RenamePlan>)>>;

pub fn open_rename_dialog(files: Files, from: String) {
    let references = ArcRwSignal::new(Vec::new());
    spawn_local({
        let references = references.clone();
        let file = FilePath { path: from.clone() };
        async move { references.set(api::send_json(Route::ListReferences, &file).await.unwrap_or_default()) }
    });
    let rename = ProjectRename { kind: RenameKind::File, from: from.clone(), to: from.clone(), connection: None };
    let preview = Preview::default();
    let submit = build_submit_handler(files, rename.clone(), preview.clone());
    let details = ViewFn::from(move || {
        let references = references.clone();
        let placeholder = ViewFn::from(move || draw_references(references.get()));
        draw_preview(rename.clone(), expect_context::<TypedPath>().0, preview.clone(), placeholder)
    });
    let title = tr!("Rename {from}", from = get_file_name(&from));
    PathDialog { title, button_label: tr!("Rename"), initial_path: from, details }.open(files, submit);
}

/// Prompts for the new name of a variable, connection or table. `connection` is that of a table.
pub fn open_name_dialog(files: Files, kind: RenameKind, from: String, connection: Option<String>) {
    let rename = ProjectRename { kind, from: from.clone(), to: from.clone(), connection };
    let preview = Preview::default();
    let name = ArcRwSignal::new(from.clone());
    let submit = build_submit_handler(files, rename.clone(), preview.clone());
    let submitted_name = name.clone();
    let hint = match kind {
        RenameKind::Table => tr!("This changes the Kettle files. Rename the table in the database yourself."),
        _ => tr!(
            "This changes the Kettle files and the settings files in this directory. Update external scripts yourself."
        ),
    };
    Dialog::new(tr!("Rename {from}", from))
        .with_button(tr!("Rename"), "primary", move || submit(submitted_name.get_untracked()))
        .open(move || {
            let preview = draw_preview(rename, name.clone(), preview, ViewFn::default());
            view! {
                <label class="dialog-field">
                    {tr!("New name")}
                    <input class="input" required autocomplete="off" spellcheck="false" value=from
                        on:input=move |event| name.set(event_target_value(&event).trim().to_owned())
                        on:focus=select_input_text />
                </label>
                <p class="faint">{hint}</p>
                {preview}
            }
        });
}

fn draw_references(references: Vec<FileReference>) -> impl IntoView {
    let callers: Vec<&str> = references.iter().filter(|file| file.is_caller).map(|file| file.path.as_str()).collect();
    let callers = (!callers.is_empty())
        .then(|| tr!("These files call it, and are updated too: {callers}.", callers = callers.join(", ")));
    let warnings = references.iter().flat_map(|file| {
        file.warnings
            .iter()
            .map(|warning| tr!("In {path}, {warning}.", path = file.path, warning = translate_message(warning)))
    });
    view! {
        <div class="rename-references">
            {callers.map(|text| view! { <p class="notice"><Icon icon=icons::LuInfo />{text}</p> })}
            {warnings.map(draw_warning).collect_view()}
        </div>
    }
}

fn draw_warning(text: String) -> impl IntoView {
    view! { <p class="notice warning"><Icon icon=icons::LuTriangleAlert />{text}</p> }
}

/// Shows the changes that renaming to `new_name` would make, or `placeholder` until the name changes. The dialog
/// cannot be submitted before it shows them.
fn draw_preview(
    rename: ProjectRename,
    new_name: ArcRwSignal<String>,
    preview: Preview,
    placeholder: ViewFn,
) -> impl IntoView {
    let SubmitBlocker(is_planning) = expect_context();
    let planned_preview = preview.clone();
    Effect::new(move || {
        let rename = ProjectRename { to: new_name.get(), ..rename.clone() };
        let preview = planned_preview.clone();
        is_planning.set(rename.to != rename.from);
        if rename.to == rename.from {
            return preview.set(None);
        }
        spawn_owned(async move {
            sleep(PREVIEW_DELAY_MS).await;
            let plan = api::send_json(Route::PlanRename, &rename).await;
            preview.set(Some((rename, plan)));
            is_planning.set(false);
        });
    });
    move || match preview.get().map(|(_, plan)| plan) {
        None => placeholder.run(),
        Some(Err(error)) => {
            view! { <p class="notice error" role="alert">{format_sentence(&error.message.trim_end_matches('.'))}</p> }
                .into_any()
        }
        Some(Ok(mut plan)) => {
            plan.files.retain(|file| !file.changes.is_empty() || !file.warnings.is_empty());
            plan.files.sort_by_key(|file| file.warnings.is_empty());
            let file_count = plan.files.iter().filter(|file| !file.changes.is_empty()).count();
            view! {
                <p class="muted" role="status">{tr!("Files to update: {file_count}", file_count)}</p>
                <section class="review rename-preview" aria-label=tr!("Preview of the changes") tabindex="0" hidden=plan.files.is_empty()>
                    {plan.files.iter().cloned().map(draw_planned_file).collect_view()}
                </section>
            }
            .into_any()
        }
    }
}

fn draw_planned_file(file: PlannedFile) -> impl IntoView {
    let changes = file.changes.iter().filter_map(|change| render_change(change, change.step.as_deref()));
    let markup: String = changes.map(|change| change.to_string()).collect();
    let warnings = file.warnings.iter().map(|warning| draw_warning(format_sentence(warning))).collect_view();
    view! { <article class="card"><header><h3>{file.path}</h3></header>{warnings}<ul inner_html=markup></ul></article> }
}

fn build_submit_handler(files: Files, rename: ProjectRename, preview: Preview) -> impl Fn(String) + 'static {
    move |to| {
        let rename = ProjectRename { to, ..rename.clone() };
        if let Some((_, plan)) = preview.get_untracked().filter(|(previewed, _)| *previewed == rename) {
            let operation: Operation = Box::pin(apply_rename(files, rename, plan));
            let lock_tab = |operation: Operation, tab: Tab| -> Operation { Box::pin(tab.with_disk_lock(operation)) };
            files.run_operation(files.workspace.tabs.get_untracked().into_iter().fold(operation, lock_tab));
        }
    }
}

type Operation = Pin<Box<dyn Future<Output = ApiResult<()>>>>;

async fn apply_rename(files: Files, rename: ProjectRename, previewed_plan: ApiResult<RenamePlan>) -> ApiResult<()> {
    let renamed_tab = files.find_tab(&rename.from).filter(|_| rename.kind == RenameKind::File);
    let mut plan = RenamePlan::default();
    // A file that was never saved exists only in its tab.
    if renamed_tab.is_none_or(|tab| tab.base_version.read_untracked().is_some()) {
        plan = previewed_plan?;
        let versions = plan.files.iter().map(|file| (file.path.clone(), file.version.clone())).collect();
        api::send_json::<()>(Route::ApplyRename, &ApplyRename { rename: rename.clone(), versions }).await?;
    }
    let get_new_path = |path: &String| {
        if rename.kind == RenameKind::File && *path == rename.from { rename.to.clone() } else { path.clone() }
    };
    let root = files.workspace.listing.get_untracked().unwrap_or_default().root;
    for tab in files.workspace.tabs.get_untracked() {
        let path = tab.path.get_untracked();
        let build_edit = |document: &Document| {
            rename.build_rewrite(ProjectFile { document, root: &root, path: &path }).to_batch_edit()
        };
        tab.editor.rewrite_history(&build_edit);
        if renamed_tab == Some(tab) {
            tab.path.set(rename.to.clone());
        }
        let base_version = tab.base_version.get_untracked();
        if plan.files.iter().any(|file| file.path == path && Some(&file.version) == base_version.as_ref()) {
            let DiskState { version, document, .. } = DiskState::read(&get_new_path(&path)).await?;
            tab.rebase(version, document.ok());
        }
    }
    let warnings = plan.files.iter().flat_map(|file| {
        file.warnings
            .iter()
            .map(|warning| tr!("In {path}, {warning}.", path = file.path, warning = translate_message(warning)))
    });
    let warnings: Vec<String> = warnings.collect();
    let updated_paths: Vec<String> =
        plan.files.iter().filter(|file| !file.changes.is_empty()).map(|file| get_new_path(&file.path)).collect();
    if !warnings.is_empty() {
        show_error_toast(tr!("Renamed, but review this. {warnings}", warnings = warnings.join(" ")));
    } else if rename.kind != RenameKind::File {
        show_toast(tr!(
            "Renamed {from} to {to}. Files updated: {count}.",
            from = rename.from,
            to = rename.to,
            count = updated_paths.len()
        ));
    } else if !updated_paths.is_empty() {
        show_toast(tr!("Renamed, and updated the paths in {updated_paths}.", updated_paths = updated_paths.join(", ")));
    }
    Ok(())
}

//! Resolves git merge conflicts in a file: the user chooses ours or theirs for each conflict.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_shared::api::files::{ContentVersion, FilePath, FilePrecondition, FileVersion, MergeStage, StageRequest};
use samovar_shared::document::Document;
use samovar_shared::merge::{Conflict, Side, ThreeWayMerge, split_conflict_markers};

use super::Files;
use crate::api;
use crate::translation::{format_sentence, translate_location};
use crate::ui::{Icon, generate_element_id, icons, show_error_toast, show_toast};

struct ConflictedFile {
    path: String,
    /// The version of the file that contains the markers.
    version: ContentVersion,
    merge: ThreeWayMerge,
}

async fn read_merge_stage(path: &str, stage: MergeStage) -> Option<Document> {
    let request = StageRequest { path: path.to_owned(), stage };
    let ((), bytes) = api::download_document(Route::ReadMergeStage, &request).await.ok()??;
    Document::parse(&bytes).ok()
}

impl ConflictedFile {
    /// Reads both sides from the markers, which preserves edits made since the merge. If the line-based merge left a
    /// side that is not well-formed, reads them from git's index.
    async fn load(path: String) -> Option<Self> {
        let (FileVersion { version }, bytes) =
            api::download_document(Route::ReadFile, &FilePath { path: path.clone() }).await.ok()??;
        let (ours, theirs) = match split_conflict_markers(&bytes)?.map(|bytes| Document::parse(&bytes)) {
            [Ok(ours), Ok(theirs)] => (ours, theirs),
            _ => (read_merge_stage(&path, MergeStage::Ours).await?, read_merge_stage(&path, MergeStage::Theirs).await?),
        };
        let merge = match read_merge_stage(&path, MergeStage::Base).await {
            Some(base) => ThreeWayMerge::new(Some(&base), &ours, &theirs),
            None => ThreeWayMerge::without_base(&ours, &theirs),
        };
        Some(Self { path, version, merge: merge.ok()? })
    }
}

/// Shows the conflicts of the file at `path`, or `fallback` if it has none that can be resolved here.
#[component]
pub fn ConflictResolver(path: String, #[prop(into)] fallback: ViewFn) -> impl IntoView {
    let files = expect_context::<Files>();
    let file = StoredValue::new(None);
    let is_conflicted = RwSignal::new(None);
    spawn_local(async move {
        let loaded = ConflictedFile::load(path).await;
        let has_conflicts = loaded.is_some();
        file.try_set_value(loaded);
        is_conflicted.try_set(Some(has_conflicts));
    });
    move || {
        let is_conflicted = is_conflicted.get()?;
        Some(if is_conflicted { untrack(|| ResolverState::new(file).draw(files)) } else { fallback.run() })
    }
}

#[derive(Clone, Copy)]
struct ResolverState {
    file: StoredValue<Option<ConflictedFile>>,
    choices: RwSignal<Vec<(Conflict, Side)>>,
}

impl ResolverState {
    fn new(file: StoredValue<Option<ConflictedFile>>) -> Self {
        Self { file, choices: RwSignal::default() }
    }

    fn with_file<T>(self, read: impl FnOnce(&ConflictedFile) -> T) -> Option<T> {
        self.file.try_with_value(|file| file.as_ref().map(read)).flatten()
    }

    fn get_choice(self, conflict: &Conflict) -> Option<Side> {
        self.choices.read().iter().find(|(other_conflict, _)| other_conflict == conflict).map(|(_, side)| *side)
    }

    fn choose_all(self, side: Side) {
        let resolution = self.with_file(|file| file.merge.resolve(&[], side).ok()).flatten();
        let conflicts = resolution.into_iter().flat_map(|resolution| resolution.conflicts);
        self.choices.set(conflicts.map(|conflict| (conflict, side)).collect());
    }

    fn save_resolution(self, files: Files) {
        let resolve = |file: &ConflictedFile| {
            let target = FilePrecondition { path: file.path.clone(), base_version: Some(file.version.clone()) };
            file.merge
                .resolve(&self.choices.read_untracked(), Side::Ours)
                .map(|resolution| (target, resolution.document))
        };
        match self.with_file(resolve) {
            Some(Ok((target, document))) => files.run_operation(async move {
                api::upload_document::<FileVersion>(Route::SaveFile, &target, &document.to_bytes()).await?;
                show_toast(tr!("Saved the merged file. Stage it with git add to continue the merge."));
                files.open(target.path);
                Ok(())
            }),
            Some(Err(error)) => show_error_toast(format_sentence(&error)),
            None => {}
        }
    }

    fn draw(self, files: Files) -> AnyView {
        let conflicts = Memo::new(move |_| {
            let resolution = self.with_file(|file| file.merge.resolve(&self.choices.read(), Side::Ours).ok()).flatten();
            resolution.map(|resolution| resolution.conflicts).unwrap_or_default()
        });
        let unresolved_count =
            Memo::new(move |_| conflicts.read().iter().filter(|conflict| self.get_choice(conflict).is_none()).count());
        let describe_progress = move || match (conflicts.read().len(), unresolved_count.get()) {
            (0, _) => tr!("The two sides change different settings, so they merge without a conflict.").to_owned(),
            (_, 0) => tr!("All conflicts are resolved. All other changes of both sides are merged.").to_owned(),
            (count, unresolved_count) => {
                tr!(
                    "{unresolved_count} of {count} unresolved. All other changes of both sides are merged.",
                    unresolved_count,
                    count
                )
            }
        };
        view! {
            <section class="merge-resolver" aria-label=tr!("Merge conflicts")>
                <header class="merge-resolver-header">
                    <div class="spacer">
                        <h2 class="row"><Icon icon=icons::LuGitMerge />{self.with_file(|file| tr!("Merge conflicts in {path}", path = file.path))}</h2>
                        <p class="muted" role="status">{describe_progress}</p>
                    </div>
                    <button class="button quiet" on:click=move |_| self.choose_all(Side::Ours)>{tr!("All ours")}</button>
                    <button class="button quiet" on:click=move |_| self.choose_all(Side::Theirs)>{tr!("All theirs")}</button>
                    <button class="button primary" disabled=move || unresolved_count.get() != 0 on:click=move |_| self.save_resolution(files)>
                        {tr!("Save and open")}
                    </button>
                </header>
                <div class="merge-resolver-list">
                    <For each=move || conflicts.get() key=Conflict::clone children=move |conflict| self.draw_conflict(conflict) />
                </div>
            </section>
        }
        .into_any()
    }

    fn draw_conflict(self, conflict: Conflict) -> AnyView {
        let describe =
            |file: &ConflictedFile| file.merge.describe_sides(&conflict, &self.choices.read_untracked()).ok();
        let descriptions = self.with_file(describe).flatten().unwrap_or_default();
        let setting = translate_location(&conflict.setting);
        let title: Vec<&str> =
            conflict.step.iter().chain([&setting]).map(String::as_str).filter(|part| !part.is_empty()).collect();
        let title = if title.is_empty() { tr!("The file").to_owned() } else { title.join(" › ") };
        let reason = format_sentence(&conflict.reason);
        let group_name = generate_element_id();
        let conflict = StoredValue::new(conflict);
        let draw_side = |(side, lines): (Side, Vec<String>)| {
            let choose = move |_| {
                self.choices.update(|choices| {
                    choices.retain(|(other_conflict, _)| *other_conflict != *conflict.read_value());
                    choices.push((conflict.get_value(), side));
                });
            };
            let is_selected =
                move || conflict.try_with_value(|conflict| self.get_choice(conflict)).flatten() == Some(side);
            view! {
                <label class="merge-side">
                    <span class="row">
                        <input type="radio" name=group_name.clone() prop:checked=is_selected on:change=choose />
                        <strong>{side.select(tr!("Ours"), tr!("Theirs"))}</strong>
                        <span class="faint">{side.select(tr!("the current branch"), tr!("the incoming change"))}</span>
                    </span>
                    <pre>{lines.join("\n")}</pre>
                </label>
            }
        };
        view! {
            <fieldset class="merge-conflict">
                <legend>{title}</legend>
                <p class="muted">{reason}</p>
                {Side::ALL.into_iter().zip(descriptions).map(draw_side).collect_view()}
            </fieldset>
        }
        .into_any()
    }
}

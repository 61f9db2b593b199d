//! The state of one open file: its document, undo history, selection and analysis.

pub mod invalid_xml;
pub mod progress;
mod selection;
pub mod viewport;
mod xml_editor;

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use samovar_api::snapshots::PinSummary;
use samovar_shared::api::run::StepProgress;
use samovar_shared::canvas::scene::{Item, Scene};
use samovar_shared::canvas::scene_builder::SceneBuilder;
use samovar_shared::check::{Analysis, Environment};
use samovar_shared::diagnostic::Diagnostic;
use samovar_shared::document::{Document, Edit, EditError, Kind};
use samovar_shared::editing::History;
use samovar_shared::steps::ResolvedSchemas;
use samovar_shared::support::HostInfo;
use samovar_shared::variables::Variables;
use viewport::Viewport;

pub use self::selection::Selection;
pub use self::xml_editor::XmlEditor;
use crate::current_user::can_edit;
use crate::translation::format_sentence;
use crate::ui::show_error_toast;

/// The CSS selector of the control that is focused when the user moves from the canvas to the settings panel.
pub const FIRST_CONTROL_SELECTOR: &str = ".panel :is(input, textarea, select)";

/// Above this step count, the analysis after one keystroke can take longer than a frame.
const MAX_STEPS_WITHOUT_DEBOUNCE: usize = 300;
const ANALYSIS_DEBOUNCE_DELAY: Duration = Duration::from_millis(250);

/// Commits text that was typed into an input and is not yet in the document.
type PendingInput = Box<dyn FnOnce()>;

/// Its signals belong to the reactive owner that is current at its creation.
#[derive(Clone, Copy)]
pub struct Editor {
    history: RwSignal<History>,
    saved_document: RwSignal<Option<Document>>,
    /// Set while the user types in a large file. The analysis is deferred until it expires.
    debounce_timer: RwSignal<Option<TimeoutHandle>>,
    pending_input: RwSignal<Option<PendingInput>, LocalStorage>,
    pub document: Memo<Document>,
    /// The document differs from the saved file, or there is pending input.
    pub is_dirty: Memo<bool>,
    pub selection: RwSignal<Selection>,
    /// The name of the selected step, if it is the only selected item.
    pub selected_step: Memo<Option<String>>,
    /// The path of a setting of the selected step that the settings panel should highlight.
    pub setting_to_reveal: RwSignal<Option<String>>,
    /// An item that the canvas should scroll into view.
    pub item_to_reveal: RwSignal<Option<Item>>,
    pub viewport: RwSignal<Viewport>,
    /// Step progress of the current or last run, which the canvas draws.
    pub counters: RwSignal<Vec<StepProgress>>,
    /// The steps whose rows are pinned, which the canvas marks.
    pub pins: RwSignal<Vec<PinSummary>>,
    /// The variables that this file would run with, as reported by the server.
    pub variables: RwSignal<Variables>,
    /// The names of the connections in `shared.xml`.
    pub shared_connections: RwSignal<Vec<String>>,
    /// Properties of the server's host that the checks depend on.
    pub host: RwSignal<Arc<HostInfo>>,
    /// Schemas that the server has resolved for the analysis, such as the columns of a query.
    pub resolved_schemas: RwSignal<Arc<ResolvedSchemas>>,
    /// The fields and problems of the document.
    pub analysis: Memo<Analysis>,
    /// Empty until `is_analysis_enabled`.
    pub problems: Memo<Vec<Diagnostic>>,
    /// False until the first frame is painted, so that effects that can wait do not start the analysis before it.
    pub is_analysis_enabled: RwSignal<bool>,
    pub scene: Memo<Scene>,
}

impl PartialEq for Editor {
    fn eq(&self, other: &Self) -> bool {
        self.history == other.history
    }
}

impl Eq for Editor {}

impl std::hash::Hash for Editor {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.history.hash(state);
    }
}

/// Returns true, and tells the user, if the user's role may not edit files.
fn reject_if_read_only() -> bool {
    if !can_edit() {
        show_error_toast(tr!("Your role does not permit this action."));
    }
    !can_edit()
}

impl Editor {
    /// Creates an editor with `document` marked as saved.
    pub fn new(document: Document) -> Editor {
        let saved_document = RwSignal::new(Some(document.clone()));
        let history = RwSignal::new(History::new(document));
        let differs = |old: Option<&Document>, new: Option<&Document>| {
            !old.zip(new).is_some_and(|(old, new)| old.is_same_version(new))
        };
        let document = Memo::new_with_compare(move |_| history.read().document().clone(), differs);
        let debounce_timer = RwSignal::new(None::<TimeoutHandle>);
        let analysed_document = Memo::new_with_compare(
            move |previous_document: Option<&Document>| {
                let current_document = document.get();
                previous_document.filter(|_| debounce_timer.read().is_some()).cloned().unwrap_or(current_document)
            },
            differs,
        );
        let selection = RwSignal::new(Selection::default());
        let variables = RwSignal::new(Variables::default());
        let resolved_schemas = RwSignal::default();
        let shared_connections = RwSignal::default();
        let host = RwSignal::default();
        let analyse = move |previous: Option<&Analysis>| {
            let environment = Environment {
                variables: variables.get(),
                resolved_schemas: resolved_schemas.get(),
                shared_connections: shared_connections.get(),
                host: host.get(),
            };
            Analysis::new(&analysed_document.read(), &environment, previous)
        };
        let analysis = Memo::new_with_compare(analyse, |_, _| true);
        let is_analysis_enabled = RwSignal::new(false);
        request_animation_frame(move || set_timeout(move || _ = is_analysis_enabled.try_set(true), Duration::ZERO));
        let scene_builder = StoredValue::new(SceneBuilder::default());
        let pending_input = RwSignal::new_local(None::<PendingInput>);
        let is_modified = Memo::new(move |_| {
            saved_document.read().as_ref().is_none_or(|saved_document| saved_document.root() != document.read().root())
        });
        Editor {
            history,
            saved_document,
            debounce_timer,
            pending_input,
            document,
            is_dirty: Memo::new(move |_| is_modified.get() || pending_input.read().is_some()),
            selection,
            selected_step: Memo::new(move |_| {
                Some(document.read().steps().get(selection.read().get_single_step()?)?.name.clone())
            }),
            setting_to_reveal: RwSignal::new(None),
            item_to_reveal: RwSignal::new(None),
            viewport: RwSignal::default(),
            counters: RwSignal::default(),
            pins: RwSignal::default(),
            variables,
            shared_connections,
            host,
            resolved_schemas,
            analysis,
            problems: Memo::new(move |_| {
                if is_analysis_enabled.get() { analysis.read().diagnostics().to_vec() } else { Vec::new() }
            }),
            is_analysis_enabled,
            scene: Memo::new(move |_| scene_builder.write_value().build_scene(&document.read())),
        }
    }

    /// Returns the document without subscribing to it.
    pub fn get_document(self) -> Document {
        self.history.read_untracked().document().clone()
    }

    /// `None` once the file has been closed.
    pub fn try_get_document(self) -> Option<Document> {
        self.history.try_with_untracked(|history| history.document().clone())
    }

    pub fn kind(self) -> Kind {
        self.get_document().kind()
    }

    /// Records `document` as the file's content on disk, or `None` if the file does not exist.
    pub fn mark_saved(self, document: Option<Document>) {
        self.end_typing();
        self.saved_document.set(document);
    }

    /// Replaces the document with `document`, clears the history and marks it as saved.
    pub fn replace_document(self, document: Document) {
        self.cancel_input();
        self.update_history(|history| *history = History::new(document.clone()));
        self.saved_document.set(Some(document));
    }

    /// Applies the edit from `build_edit` to the document and to each version in the undo and redo history.
    pub fn rewrite_history(self, build_edit: &dyn Fn(&Document) -> Edit) {
        let rewrite = |document: &Document| document.apply(&build_edit(document)).unwrap_or_else(|_| document.clone());
        self.update_history(|history| history.rewrite_versions(&rewrite));
    }

    /// Applies `edit` as one undo step, or shows its error. Returns whether it was applied.
    pub fn apply(self, edit: Edit) -> bool {
        !reject_if_read_only()
            && self
                .update_history(|history| history.apply(&edit))
                .map_err(|error| show_error_toast(format_sentence(&error)))
                .is_ok()
    }

    /// Applies `edit`, merged into one undo step with the preceding keystrokes.
    pub fn apply_typing(self, edit: Edit) -> Result<(), EditError> {
        if reject_if_read_only() {
            return Ok(());
        }
        self.update_history(|history| history.apply_typing(&edit))?;
        // Editing the source can change step indexes, so its analysis is never debounced.
        if !matches!(edit, Edit::ReplaceSource(_)) {
            self.debounce_analysis();
        }
        Ok(())
    }

    /// Defers the analysis of a large file. Call it after an edit that keeps the step indexes.
    pub fn debounce_analysis(self) {
        if self.get_document().steps().len() > MAX_STEPS_WITHOUT_DEBOUNCE {
            self.debounce_timer.set(set_timeout_with_handle(move || self.end_debounce(), ANALYSIS_DEBOUNCE_DELAY).ok());
        }
    }

    /// Defers `commit` until the input loses the focus, the selection changes or a shortcut is pressed.
    pub fn defer_input(self, commit: impl FnOnce() + 'static) {
        self.pending_input.set(Some(Box::new(commit)));
    }

    pub fn commit_input(self) {
        if let Some(commit) = self.take_pending_input() {
            commit();
        }
    }

    pub fn cancel_input(self) {
        self.take_pending_input();
    }

    fn take_pending_input(self) -> Option<PendingInput> {
        self.pending_input.try_maybe_update(|pending| (pending.is_some(), pending.take())).flatten()
    }

    /// Brings a deferred analysis up to date.
    pub fn end_debounce(self) {
        if let Some(timer) = self.debounce_timer.try_get_untracked().flatten() {
            timer.clear();
            self.debounce_timer.set(None);
        }
    }

    pub fn end_typing(self) {
        self.history.try_update_untracked(History::end_typing);
    }

    pub fn undo(self) {
        self.update_history(History::undo);
    }

    pub fn redo(self) {
        self.update_history(History::redo);
    }

    pub fn can_undo(self) -> bool {
        self.history.read().can_undo()
    }

    pub fn can_redo(self) -> bool {
        self.history.read().can_redo()
    }

    fn update_history<T>(self, update: impl FnOnce(&mut History) -> T) -> T {
        self.end_debounce();
        let previous_document = self.get_document();
        let result = update(&mut self.history.write());
        let selection = self.selection.read_untracked().remap_indexes(&previous_document, &self.get_document());
        self.select(selection);
        result
    }

    pub fn select(self, selection: impl Into<Selection>) {
        let selection = selection.into();
        if *self.selection.read_untracked() != selection {
            self.commit_input();
            self.selection.set(selection);
        }
    }

    /// Selects an item and brings it into view.
    pub fn reveal_item(self, item: Item) {
        self.select(item);
        self.item_to_reveal.set(Some(item));
    }

    pub fn select_step(self, name: &str) {
        if let Some(index) = self.get_document().find_step_index(name) {
            self.reveal_item(Item::Step(index));
        }
    }

    /// Selects `step` and highlights the setting at `path`, such as `fields/field[2]/name`.
    pub fn show_setting(self, step: &str, path: &str) {
        self.select_step(step);
        self.setting_to_reveal.set(Some(path.to_owned()));
    }
}

//! A review of two versions of a file: one combined diagram, and a card for each step that changed.
//!
//! Entry point: [`Review::new`]. The web UI and the HTML report show the same markup, which this module generates.
//!
//! Invariants: nothing runs, no password is shown, and all text from a file is escaped by [`markup::Tag`] and is never
//! translated.

mod cards;
mod changes;
mod diagram;
mod markup;
mod overlay;
mod project_impact;
mod report;
mod row_pairing;
pub mod rows;
mod written_columns;

pub use diagram::{get_status_class, render_legend};

pub use self::cards::Card;
pub use self::changes::render_change;
pub use self::project_impact::render_project_impact;
pub(crate) use self::written_columns::NAME_SETTINGS;
pub use self::written_columns::{WrittenColumn, list_written_columns};
use crate::api::index::FileImpact;
use crate::canvas::scene::Scene;
use crate::check::Analysis;
use crate::diff::{Change, ChangeKind, Diff, Impact};
use crate::document::{Document, Kind};
use crate::registry::get_step_type;
use crate::steps::Family;

pub struct Review {
    pub before: Document,
    pub after: Document,
    pub diff: Diff,
    pub impact: Impact,
    /// The steps and hops of both versions, by their indexes in [`Diff::steps`] and [`Diff::hops`].
    pub scene: Scene,
    /// In display order: steps in data-flow order, then the file's own settings, then layout and notes.
    pub cards: Vec<Card>,
    /// The other files that the change reaches. Empty unless the caller knows the project, and sets it.
    pub project_impact: Vec<FileImpact>,
}

impl Review {
    pub fn new(before: Document, after: Document) -> Self {
        let diff = Diff::from_versions(&before, &after);
        let impact = Impact::from_diff(&diff, &Analysis::from_document(&before), &Analysis::from_document(&after));
        let scene = overlay::build_overlay_scene(&before, &after, &diff);
        let mut review = Self { before, after, diff, impact, scene, cards: Vec::new(), project_impact: Vec::new() };
        review.cards = cards::build_cards(&review);
        review
    }

    /// The changes to the writer `step` that the comparison of its columns cannot show, such as its separator.
    pub fn list_writer_changes(&self, step: usize) -> Vec<String> {
        let step_type =
            self.diff.steps[step].get_both_indexes().and_then(|(_, index)| get_step_type(&self.after, index));
        let is_writer = step_type.is_some_and(|step_type| step_type.family == Family::Output);
        let changes = self.diff.changes.iter().filter(|change| {
            is_writer
                && change.step_pair == Some(step)
                && change.kind == ChangeKind::SettingChanged
                && !change.path.contains('[')
        });
        changes.map(Change::format_summary).collect()
    }

    /// Returns the index of the first card for `step`.
    pub fn find_card_index(&self, step: usize) -> Option<usize> {
        self.cards.iter().position(|card| card.step == Some(step))
    }
}

/// Returns both versions, with an empty document for a missing one. Returns `None` if both are missing.
pub fn fill_missing_version(before: Option<Document>, after: Option<Document>) -> Option<(Document, Document)> {
    let empty: &[u8] = match before.as_ref().or(after.as_ref())?.kind() {
        Kind::Transformation => b"<transformation/>",
        Kind::Job => b"<job/>",
    };
    let or_empty = |version: Option<Document>| version.or_else(|| Document::parse(empty).ok());
    or_empty(before).zip(or_empty(after))
}

/// "1 row", "2 rows".
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests;

//! Three-way merge by step and setting.
//!
//! Entry points: [`merge_files`] for git's merge driver, and [`ThreeWayMerge`] to choose a side for each conflict.
//!
//! Invariant: a merge without conflicts has no `check` error that neither side had.

mod conflict;
mod coupling;
mod data_grid;
mod elements;
mod lists;
mod markers;
mod structure;
mod text;
mod unknown_base;
mod validation;

use conflict::ConflictRecorder;
pub use conflict::{Conflict, Side};
pub use markers::split_conflict_markers;

use samovar_translation::translate_location;

use crate::diff::{Change, ChangeKind, Diff};
use crate::document::{Document, EditError};

#[derive(Clone, Debug, PartialEq)]
pub struct MergeOutput {
    /// In our file's encoding and layout, with conflict markers if there are conflicts.
    pub bytes: Vec<u8>,
    pub conflicts: Vec<Conflict>,
}

/// A merged document, and the conflicts that were decided to produce it.
#[derive(Clone, Debug)]
pub struct Resolution {
    pub document: Document,
    pub conflicts: Vec<Conflict>,
}

/// The three versions of a file.
pub struct ThreeWayMerge {
    base: Document,
    /// Indexed by [`Side`].
    sides: [Document; 2],
    diffs: [Diff; 2],
    is_base_known: bool,
}

impl ThreeWayMerge {
    /// Without a `base`, both sides added the file.
    pub fn new(base: Option<&Document>, ours: &Document, theirs: &Document) -> Result<Self, EditError> {
        if ours.kind() != theirs.kind() {
            return Err(EditError::WrongElement {
                expected: ours.root().name().into(),
                actual: theirs.root().name().into(),
            });
        }
        let base = match base.filter(|base| base.kind() == ours.kind()) {
            Some(base) => base.clone(),
            None => Document::parse(format!("<{}/>", ours.root().name()).as_bytes())?,
        };
        let diffs = [ours, theirs].map(|side| Diff::from_versions(&base, side));
        Ok(Self { base, sides: [ours.clone(), theirs.clone()], diffs, is_base_known: true })
    }

    /// For two versions whose common ancestor is unavailable: every difference between them is a conflict.
    pub fn without_base(ours: &Document, theirs: &Document) -> Result<Self, EditError> {
        let base = unknown_base::build_conflicting_base(ours, theirs)?;
        Ok(Self { is_base_known: false, ..Self::new(Some(&base), ours, theirs)? })
    }

    /// Merges with the side that `choices` specifies for each conflict, and with `default_side` for all others.
    /// One choice can raise or remove another conflict.
    pub fn resolve(&self, choices: &[(Conflict, Side)], default_side: Side) -> Result<Resolution, EditError> {
        let mut recorder = ConflictRecorder::new(choices, default_side, self.is_base_known);
        let versions = structure::reconcile_structure(&self.base, self.sides.each_ref(), &self.diffs, &mut recorder)?;
        let merged = elements::merge_documents(&versions, &mut recorder)?;
        let document = validation::resolve_new_errors(merged, &versions.renamed_sides, &mut recorder)?;
        Ok(Resolution { document, conflicts: recorder.into_conflicts() })
    }

    /// Returns each side's content for `conflict`, as redacted lines of text, indexed by [`Side`].
    pub fn describe_sides(
        &self,
        conflict: &Conflict,
        choices: &[(Conflict, Side)],
    ) -> Result<[Vec<String>; 2], EditError> {
        let resolve_with = |side: Side| {
            let choices = [&[(conflict.clone(), side)], choices].concat();
            self.resolve(&choices, Side::Ours).map(|resolution| resolution.document)
        };
        let ours = resolve_with(Side::Ours)?;
        let theirs = resolve_with(Side::Theirs)?;
        Ok([Diff::from_versions(&theirs, &ours), Diff::from_versions(&ours, &theirs)].map(|diff| {
            let layout = diff.layout.iter().filter(|change| change.kind != ChangeKind::StepMoved);
            diff.changes.iter().chain(layout).map(|change| describe_change(change, conflict)).collect()
        }))
    }
}

/// Omits the step and the setting where the conflict's title already names them.
fn describe_change(change: &Change, conflict: &Conflict) -> String {
    let setting = change.setting.as_deref().unwrap_or_default();
    let text = match (&change.before, &change.after) {
        (Some(_), Some(value)) => {
            let value = if value.is_empty() { tr!("(empty)") } else { value };
            if setting.is_empty() || setting == conflict.setting {
                value.into()
            } else {
                format!("{}: {value}", translate_location(setting))
            }
        }
        _ => change.format_summary(),
    };
    match &change.step {
        Some(step) if change.step != conflict.step && change.kind != ChangeKind::StepRenamed => {
            format!("{step}: {text}")
        }
        _ => text,
    }
}

/// Merges the changes from `base` to `theirs` into `ours`. Without a base, both sides added the file.
///
/// With conflicts, the file is merged once for each side, and git's markers enclose the lines where the two results
/// differ, so keeping the same side of every marker produces a valid file.
pub fn merge_files(base: Option<&Document>, ours: &Document, theirs: &Document) -> Result<MergeOutput, EditError> {
    let three_way = ThreeWayMerge::new(base, ours, theirs)?;
    let Resolution { document, conflicts } = three_way.resolve(&[], Side::Ours)?;
    if conflicts.is_empty() {
        return Ok(MergeOutput { bytes: document.to_bytes(), conflicts });
    }
    let their_document = three_way.resolve(&[], Side::Theirs)?.document;
    let marked_text = markers::mark_conflicts(&document.to_text(), &their_document.to_text());
    Ok(MergeOutput { bytes: ours.tree().encode(marked_text), conflicts })
}

//! Merges text by its lines.

use similar::DiffOp;

use super::Side;
use crate::diff::diff_tokens;

/// Merges the lines of a script. Changes that overlap or touch conflict, as in git; `choose_side` then decides.
pub(super) fn merge_lines(base: &str, ours: &str, theirs: &str, choose_side: &mut dyn FnMut() -> Side) -> String {
    let [base, ours, theirs] = [base, ours, theirs].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    // For each side and each line of the base, its index in that side if it is unchanged.
    let line_indexes = [&ours, &theirs].map(|side| {
        let mut line_indexes = vec![None; base.len()];
        for operation in diff_tokens(&base, side).iter().filter(|operation| matches!(operation, DiffOp::Equal { .. })) {
            operation.old_range().zip(operation.new_range()).for_each(|(old, new)| line_indexes[old] = Some(new));
        }
        line_indexes
    });
    let anchors = (0..base.len()).filter_map(|line| Some([line, line_indexes[0][line]?, line_indexes[1][line]?]));
    let mut merged = String::new();
    let mut start = [0; 3];
    for anchor in anchors.chain([[base.len(), ours.len(), theirs.len()]]) {
        let base_lines = &base[start[0]..anchor[0]];
        let our_lines = &ours[start[1]..anchor[1]];
        let their_lines = &theirs[start[2]..anchor[2]];
        let side = if their_lines == base_lines || their_lines == our_lines {
            Side::Ours
        } else if our_lines == base_lines {
            Side::Theirs
        } else {
            choose_side()
        };
        merged.extend(side.select(our_lines, their_lines).iter().chain(base.get(anchor[0])).copied());
        start = anchor.map(|line| line + 1);
    }
    merged
}

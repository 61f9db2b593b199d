//! Writes and reads git's conflict markers.

use std::ops::Range;

use similar::DiffOp;

use crate::diff::diff_tokens;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Common,
    Ours,
    /// Written by git's `diff3` conflict style.
    Base,
    Theirs,
}

/// The file with our side of every conflict, and with theirs. `None` if it has no complete conflict marker.
pub fn split_conflict_markers(bytes: &[u8]) -> Option<[Vec<u8>; 2]> {
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    let mut section = Section::Common;
    let mut has_conflict = false;
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match section {
            Section::Common if line.starts_with(b"<<<<<<<") => section = Section::Ours,
            Section::Ours if line.starts_with(b"|||||||") => section = Section::Base,
            Section::Ours | Section::Base if line.trim_ascii_end() == b"=======" => section = Section::Theirs,
            Section::Theirs if line.starts_with(b">>>>>>>") => {
                section = Section::Common;
                has_conflict = true;
            }
            Section::Common => {
                ours.extend_from_slice(line);
                theirs.extend_from_slice(line);
            }
            Section::Ours => ours.extend_from_slice(line),
            Section::Base => {}
            Section::Theirs => theirs.extend_from_slice(line),
        }
    }
    (has_conflict && section == Section::Common).then_some([ours, theirs])
}

/// One text with markers around each range of lines where the two differ.
pub(super) fn mark_conflicts(ours: &str, theirs: &str) -> String {
    /// Ranges this close form one conflict, so that an element is not split at its closing tags.
    const MAX_GAP_LINES: usize = 3;
    let line_end = if ours.contains("\r\n") { "\r\n" } else { "\n" };
    let [ours, theirs] = [ours, theirs].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut conflicts: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for operation in diff_tokens(&ours, &theirs).iter().filter(|operation| !matches!(operation, DiffOp::Equal { .. })) {
        match conflicts.last_mut() {
            Some((our_range, their_range)) if operation.old_range().start <= our_range.end + MAX_GAP_LINES => {
                let gap = operation.old_range().start.saturating_sub(our_range.end);
                our_range.end += gap + operation.old_range().len();
                their_range.end += gap + operation.new_range().len();
            }
            last_conflict => {
                let (our_end, their_end) =
                    last_conflict.map_or((0, 0), |(our_range, their_range)| (our_range.end, their_range.end));
                let their_start = their_end + operation.old_range().start - our_end;
                conflicts.push((operation.old_range(), their_start..their_start + operation.new_range().len()));
            }
        }
    }
    let mut output = String::new();
    let mut next_line_index = 0;
    for (our_range, their_range) in conflicts {
        output.extend(ours[next_line_index..our_range.start].iter().copied());
        next_line_index = our_range.end;
        for (marker, lines) in
            [("<<<<<<< ours", &ours[our_range]), ("=======", &theirs[their_range]), (">>>>>>> theirs", &[][..])]
        {
            let ends_line = output.is_empty() || output.ends_with('\n');
            output.extend(
                [if ends_line { "" } else { line_end }, marker, line_end].into_iter().chain(lines.iter().copied()),
            );
        }
    }
    output.extend(ours[next_line_index..].iter().copied());
    output
}

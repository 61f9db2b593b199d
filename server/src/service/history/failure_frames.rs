//! Finds the files on the call path to a failure, which names them only by their titles.

use samovar_api::history::{FailureFrame, LocatedFailure};
use samovar_api::timeline::{FileLocation, SpanKind, TimelineSpan};
use samovar_shared::error::Failure;

/// `root` is the file that was run, and `spans` are its timeline.
pub fn locate_failure(failure: Failure, root: &FileLocation, spans: &[TimelineSpan]) -> LocatedFailure {
    let root_name = spans.first().map_or(&root.path, |span| &span.name).clone();
    let mut frames = vec![FailureFrame { name: root_name, file: Some(root.clone()), step: failure.step.clone() }];
    // A file that ran several times has several spans, and any of them may lead to the next frame.
    let mut caller_indexes = vec![0];
    let mut calling_step = failure.step.as_ref();
    for callee in &failure.callees {
        let is_caller = |index: usize| match spans[index].kind {
            SpanKind::File(_) => caller_indexes.contains(&index),
            SpanKind::Entry => {
                Some(&spans[index].name) == calling_step
                    && spans[index].parent.is_some_and(|job| caller_indexes.contains(&job))
            }
        };
        let is_callee = |span: &TimelineSpan| {
            span.kind != SpanKind::Entry
                && span.name == callee.name
                && span.failure_count > 0
                && span.parent.is_some_and(is_caller)
        };
        caller_indexes = (0..spans.len()).filter(|index| is_callee(&spans[*index])).collect();
        let file = match caller_indexes.last().map(|index| &spans[*index].kind) {
            Some(SpanKind::File(file)) => Some(file.clone()),
            _ => None,
        };
        frames.push(FailureFrame { name: callee.name.clone(), file, step: callee.step.clone() });
        calling_step = callee.step.as_ref();
    }
    LocatedFailure { failure, frames }
}

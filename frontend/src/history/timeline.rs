//! The tree of a run's job entries and called files, with their times and counters. Entry point: [`draw_timeline`].

use leptos::prelude::*;
use samovar_api::timeline::{FileLocation, SpanKind, Timeline, TimelineSpan};

use super::History;
use crate::panes::{COUNTERS, draw_state_dot, get_counter_help};
use crate::translation::translate;
use crate::ui::format::{format_count, format_duration};

const INDENT_PIXELS: usize = 14;

/// Returns the index and depth of each of `spans`, with each span's descendants directly after it.
fn sort_depth_first(spans: &[TimelineSpan]) -> Vec<(usize, usize)> {
    let mut ancestries: Vec<Vec<usize>> = Vec::with_capacity(spans.len());
    for (index, span) in spans.iter().enumerate() {
        let mut ancestry = span.parent.and_then(|parent| ancestries.get(parent)).cloned().unwrap_or_default();
        ancestry.push(index);
        ancestries.push(ancestry);
    }
    ancestries.sort();
    ancestries.iter().map(|ancestry| (ancestry[ancestry.len() - 1], ancestry.len() - 1)).collect()
}

/// Returns the file that `span` executed, or the job of which it is an entry.
fn find_file(spans: &[TimelineSpan], span: &TimelineSpan) -> Option<FileLocation> {
    let file_span = if span.kind == SpanKind::Entry { spans.get(span.parent?)? } else { span };
    match &file_span.kind {
        SpanKind::File(file) => Some(file.clone()),
        SpanKind::Entry => None,
    }
}

pub fn draw_timeline(history: History, timeline: Memo<Timeline>) -> AnyView {
    let rows = Memo::new(move |_| sort_depth_first(&timeline.read().spans));
    let end_ms = Memo::new(move |_| {
        timeline.read().spans.iter().map(|span| span.start_ms + span.duration_ms).max().unwrap_or(0)
    });
    // Rows read and written are always shown, and the other counters if any span has them.
    let counter_indexes = Memo::new(move |_| {
        let timeline = timeline.read();
        let is_used =
            |index: &usize| *index < 2 || timeline.spans.iter().any(|span| COUNTERS[*index].2(&span.counters) > 0);
        (0..COUNTERS.len()).filter(is_used).collect::<Vec<_>>()
    });
    let format_percentage = move |time_ms: u64| format!("{:.2}%", time_ms as f64 * 100.0 / end_ms.get().max(1) as f64);
    let draw_row = move |(index, depth): (usize, usize)| {
        let span = Memo::new(move |_| timeline.read().spans.get(index).cloned());
        move || {
            let span = span.get()?;
            let file = find_file(&timeline.read_untracked().spans, &span);
            let is_file = span.kind != SpanKind::Entry;
            let link = match &span.kind {
                SpanKind::File(location) => history.draw_step_link(location.path.clone(), file, String::new()),
                SpanKind::Entry => history.draw_step_link(span.name.clone(), file, span.name.clone()),
            };
            let TimelineSpan { state, start_ms, duration_ms, execution_count, failure_count, counters, .. } = span;
            let executions = (execution_count > 1).then(|| {
                let failures = (failure_count > 0).then(|| view! { <span class="badge error">{tr!("{count} failed", count = format_count(failure_count))}</span> });
                view! { <span class="badge">{tr!("{count} times", count = format_count(execution_count))}</span>{failures} }
            });
            let draw_count = move |counter_index: usize| {
                let count = COUNTERS[counter_index].2(&counters);
                let has_counters = is_file || counters != Default::default();
                view! { <td class="numeric" class:muted=!is_file>{has_counters.then(|| format_count(count))}</td> }
            };
            let start_label = tr!("Started after {duration}", duration = format_duration(start_ms));
            Some(view! {
                <tr class:is-file=is_file>
                    <th scope="row">
                        <span class="row" style:padding-left=format!("{}px", depth * INDENT_PIXELS)>{draw_state_dot(state)}{link}{executions}</span>
                    </th>
                    <td class="runs-track">
                        <div role="img" aria-label=start_label.clone() title=start_label.clone()>
                            <i data-state=format!("{state:?}") style:left=move || format_percentage(start_ms) style:width=move || format_percentage(duration_ms)></i>
                        </div>
                    </td>
                    <td class="numeric">{format_duration(duration_ms)}</td>
                    {counter_indexes.get().into_iter().map(draw_count).collect_view()}
                </tr>
            })
        }
    };
    let draw_heading = |index: usize| view! { <th class="numeric" title=get_counter_help(index, true)>{translate(COUNTERS[index].0)}</th> };
    let draw_omission_note = move || {
        let count = Some(timeline.read().omitted_count).filter(|count| *count > 0)?;
        Some(
            view! { <p class="faint">{tr!("The timeline is full, and omits {count} more executions.", count = format_count(count))}</p> },
        )
    };
    view! {
        <div class="pane runs-panel runs-timeline">
            <div class="scroller">
                <table class="listing" aria-label=tr!("Timeline")>
                    <thead>
                        <tr>
                            <th>{tr!("Entry or file")}</th>
                            <th><span class="row"><span class="spacer">"0"</span>{move || format_duration(end_ms.get())}</span></th>
                            <th class="numeric">{tr!("Duration")}</th>
                            {move || counter_indexes.get().into_iter().map(draw_heading).collect_view()}
                        </tr>
                    </thead>
                    <tbody><For each=move || rows.get() key=|row| *row children=draw_row /></tbody>
                </table>
            </div>
        </div>
        {draw_omission_note}
    }
    .into_any()
}

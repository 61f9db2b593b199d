//! A column's summary: its null count, distinct values, range, histogram and lineage.

use std::sync::Arc;

use leptos::ev::MouseEvent;
use leptos::prelude::*;
use samovar_shared::api::rows::{ColumnProfile, RowSample, StreamRole};

use super::stream_view::StreamView;
use super::{criteria, grid, lineage};
use crate::ui::format::format_count;
use crate::ui::{Card, close_card};

const MAX_LISTED_VALUES: usize = 4;

/// Draws the histogram of a numeric or date column, or else the counts of the most frequent values.
pub fn draw_histogram(profile: &ColumnProfile) -> AnyView {
    let top_counts = profile.top_values.iter().map(|(_, count)| *count);
    let counts: Vec<usize> =
        if profile.histogram.is_empty() { top_counts.collect() } else { profile.histogram.clone() };
    let max_count = counts.iter().copied().max().unwrap_or(1).max(1) as f64;
    let format_bar = |(index, count): (usize, &usize)| {
        // A nonzero count has a minimum height, so that it is visible.
        let height = if *count == 0 { 0.0 } else { (*count as f64 / max_count * 12.0).max(0.7) };
        format!("M{} 12v-{height:.1}h2.4V12z", index * 3)
    };
    let path: String = counts.iter().enumerate().map(format_bar).collect();
    let view_box = format!("0 0 {} 12", counts.len().max(6) * 3);
    view! { <svg class="bars" viewBox=view_box preserveAspectRatio="none" aria-hidden="true"><path d=path /></svg> }
        .into_any()
}

pub fn show_column_summary(view: StreamView, event: &MouseEvent, stream: Arc<RowSample>, index: usize) {
    let tab = view.tab;
    let step = match &stream.role {
        StreamRole::From(sender) => Some(sender.clone()),
        _ => tab.editor.selected_step.get_untracked(),
    };
    Card::new(tr!("Column {name}", name = stream.columns[index].name), event).open(move || {
        let column = &stream.columns[index];
        let profile = &column.profile;
        let draw_statistic = |name: &'static str, value: AnyView| view! { <dt>{name}</dt><dd class="ellipsis">{value}</dd> };
        let draw_count = |number: usize| format_count(number as u64).into_any();
        let range = profile.range.as_ref().map(|(min, max)| {
            (draw_statistic(tr!("Minimum"), grid::draw_value(Some(min))), draw_statistic(tr!("Maximum"), grid::draw_value(Some(max))))
        });
        let draw_frequent_value = |(text, frequency): &(String, usize)| {
            view! { <li class="row"><span class="ellipsis spacer">{grid::draw_value(Some(text))}</span>{draw_count(*frequency)}</li> }
        };
        let repeated_values = profile.top_values.iter().filter(|(_, frequency)| *frequency > 1).take(MAX_LISTED_VALUES);
        let draw_lineage_entry = |lineage::LineageEntry { step, description }| {
            let label = step.clone();
            let select_step = move |_| {
                close_card();
                tab.editor.select_step(&step);
            };
            view! { <li class="row"><button class="link ellipsis" on:click=select_step>{label}</button><span class="faint ellipsis">{description}</span></li> }
        };
        let lineage_entries = lineage::trace_lineage(tab.editor, step.as_deref().unwrap_or_default(), column);
        view! {
            <div class="column-card">
                <h2 class="row">
                    <span class="ellipsis">{column.name.clone()}</span>
                    <span class="badge">{column.kind.name()}</span>
                </h2>
                {criteria::draw_column_controls(view, column)}
                {draw_histogram(profile)}
                <dl>
                    {draw_statistic(tr!("Rows counted"), draw_count(stream.sample_row_count))}
                    {draw_statistic(tr!("Nulls"), draw_count(profile.null_count))}
                    {draw_statistic(tr!("Distinct"), draw_count(profile.distinct_count))}
                    {range}
                    {(!column.mask.is_empty()).then(|| draw_statistic(tr!("Mask"), column.mask.clone().into_any()))}
                </dl>
                <ul class="top-values" aria-label=tr!("Most frequent values")>{repeated_values.map(draw_frequent_value).collect_view()}</ul>
                <h3>{tr!("Lineage")}</h3>
                <ol aria-label=tr!("Lineage")>{lineage_entries.into_iter().map(draw_lineage_entry).collect_view()}</ol>
            </div>
        }
    });
}

//! The charts of a file's duration and rows over its latest runs. Entry point: [`draw_trend`].

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::history::TrendPoint;
use samovar_api::runs::RunId;
use samovar_shared::api::files::FilePath;

use super::History;
use super::polling::poll_route;
use crate::panes::get_status_label;
use crate::ui::format::{format_count, format_date_time, format_duration};

struct Metric {
    title: &'static str,
    get_value: fn(&TrendPoint) -> u64,
    format_value: fn(u64) -> String,
}

/// Draws nothing until the file at `path` has two runs. The charts reload when `latest_ended_id` changes.
pub fn draw_trend(
    history: History,
    path: String,
    selected_id: Option<RunId>,
    latest_ended_id: Memo<Option<RunId>>,
) -> AnyView {
    let build_request = move || latest_ended_id.with(|_| FilePath { path: path.clone() });
    let points = poll_route::<_, Vec<TrendPoint>>(Route::ReadRunTrend, build_request, |_| None).value;
    let draw_charts = move || {
        let points = points.get().filter(|points| points.len() > 1)?;
        let metrics = [
            Metric { title: tr!("Duration"), get_value: |point| point.duration_ms, format_value: format_duration },
            Metric {
                title: tr!("Rows written"),
                get_value: |point| point.counters.written,
                format_value: format_count,
            },
        ];
        let charts = metrics.iter().map(|metric| draw_chart(history, &points, selected_id, metric)).collect_view();
        Some(view! { <section class="runs-trend" aria-label=tr!("This file over time")>{charts}</section> })
    };
    draw_charts.into_any()
}

/// Draws a bar for each of `points`, which must not be empty.
fn draw_chart(history: History, points: &[TrendPoint], selected_id: Option<RunId>, metric: &Metric) -> AnyView {
    let mut values: Vec<u64> = points.iter().map(metric.get_value).collect();
    values.sort_unstable();
    let max_value = values[values.len() - 1];
    let summary = tr!(
        "Median {median}, maximum {maximum}",
        median = (metric.format_value)(values[values.len() / 2]),
        maximum = (metric.format_value)(max_value)
    );
    let label = tr!(
        "{title} of the latest {run_count} runs. {summary}",
        title = metric.title,
        run_count = points.len(),
        summary
    );
    let draw_bar = |point: &TrendPoint| {
        let id = point.id;
        let value = (metric.get_value)(point);
        let tooltip = [
            format_date_time(point.start_time),
            get_status_label(point.status).to_owned(),
            (metric.format_value)(value),
        ];
        let height = format!("{:.1}%", value as f64 * 100.0 / max_value.max(1) as f64);
        view! {
            <span data-status=point.status.as_str() class:is-selected=selected_id == Some(id) title=tooltip.join(" · ")
                on:click=move |_| history.show_run(Some(id))><i style:height=height></i></span>
        }
    };
    view! {
        <figure>
            <figcaption class="row"><strong class="spacer">{metric.title}</strong><span class="faint">{summary}</span></figcaption>
            <div class="runs-bars" role="img" aria-label=label>{points.iter().map(draw_bar).collect_view()}</div>
            <p class="row faint">
                <span class="spacer">{format_date_time(points[0].start_time)}</span>
                <span>{format_date_time(points[points.len() - 1].start_time)}</span>
            </p>
        </figure>
    }
    .into_any()
}

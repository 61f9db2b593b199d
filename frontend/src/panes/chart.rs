//! A chart of a run's throughput in rows per second.

use leptos::prelude::*;
use samovar_api::runs::ThroughputSample;

use crate::editor::progress::abbreviate_count;
use crate::ui::format::format_duration;

/// Rows move in batches, so each rate is averaged over several samples.
const SMOOTHING_SAMPLE_COUNT: usize = 4;

/// Returns each sample's time and the rate over the preceding samples.
fn compute_rates(samples: &[ThroughputSample], get_row_count: fn(&ThroughputSample) -> u64) -> Vec<(u64, u64)> {
    let compute_rate = |index: usize| {
        let earlier = &samples[index.saturating_sub(SMOOTHING_SAMPLE_COUNT)];
        let current = &samples[index];
        (
            current.elapsed_ms,
            get_row_count(current).saturating_sub(get_row_count(earlier)) * 1000
                / (current.elapsed_ms - earlier.elapsed_ms).max(1),
        )
    };
    (1..samples.len()).map(compute_rate).collect()
}

/// Returns `None` if there are too few `samples` to plot.
pub fn draw_chart(samples: &[ThroughputSample]) -> Option<AnyView> {
    let end_ms = samples.last().filter(|_| samples.len() > 3)?.elapsed_ms;
    let input_rates = compute_rates(samples, |sample| sample.source_row_count);
    let output_rates = compute_rates(samples, |sample| sample.sink_row_count);
    let peak_rate =
        input_rates.iter().chain(&output_rates).map(|(_, rate)| *rate).max().filter(|peak_rate| *peak_rate > 0)?;
    let format_points = |rates: &[(u64, u64)]| -> String {
        let format_point =
            |(time, rate): &(u64, u64)| format!("{},{} ", time * 1000 / end_ms.max(1), 1000 - rate * 1000 / peak_rate);
        rates.first().map(|(_, rate)| (0, *rate)).iter().chain(rates).map(format_point).collect()
    };
    let chart = view! {
        <figure class="chart">
            <figcaption class="row">
                <span class="spacer">{tr!("Rows per second")}</span>
                <span class="key entered" title=tr!("Rows leaving the first steps")>{tr!("rows in")}</span>
                <span class="key arrived" title=tr!("Rows reaching the last steps")>{tr!("rows out")}</span>
            </figcaption>
            <span class="faint">{abbreviate_count(peak_rate)}</span>
            <svg viewBox="0 0 1000 1000" preserveAspectRatio="none" role="img"
                aria-label=tr!("Throughput, with a peak of {peak_rate} rows per second", peak_rate = abbreviate_count(peak_rate))>
                <polygon points=format!("0,1000 {}1000,1000", format_points(&input_rates)) />
                <polyline class="entered" points=format_points(&input_rates) />
                <polyline class="arrived" points=format_points(&output_rates) />
            </svg>
            <span class="row faint"><span class="spacer">"0"</span>{format_duration(end_ms)}</span>
        </figure>
    };
    Some(chart.into_any())
}

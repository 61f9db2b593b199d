//! Decorations of steps and hops in the designer: the selection, problems and run counters.

use std::collections::HashMap;

use leptos::prelude::*;
use samovar_api::throughput::{DrainedRows, count_drained_rows, count_processed_rows};
use samovar_shared::api::run::{StepProgress, StepState};
use samovar_shared::canvas::geometry::{Point, point};
use samovar_shared::canvas::scene::{Item, PORT_OFFSET, TILE_HALF_SIZE};
use samovar_shared::diagnostic::Severity;
use samovar_shared::document::Kind;

use super::Designer;
use crate::canvas::drawing::{Decorations, draw_glyph};
use crate::canvas::gesture::Gesture;
use crate::editor::progress::{self, abbreviate_count};
use crate::translation::translate_message;
use crate::ui::icons;

#[derive(Clone, PartialEq)]
struct StepProblems {
    worst_severity: Severity,
    messages: Vec<String>,
}

#[derive(Clone, PartialEq)]
struct ProgressLabel {
    text: String,
    class: &'static str,
    state: StepState,
}

pub fn build_decorations(designer: Designer) -> Decorations {
    let editor = designer.editor;
    let drop_target = Memo::new(move |_| match *designer.gesture.read() {
        Gesture::Moving { target_hop, .. } => target_hop.map(Item::Hop),
        Gesture::Connecting { hovered_step, from, .. } => {
            hovered_step.filter(|&hovered_step| hovered_step != from).map(Item::Step)
        }
        _ => designer.drop_target_hop.get().map(Item::Hop),
    });
    let traced_hops = Memo::new(move |_| {
        let step = editor.selection.read().get_single_step();
        let scene = editor.scene.read();
        let links = scene.links.iter().filter(|link| link.is_bundled && Some(link.from) == step);
        links.map(|link| Item::Hop(link.index)).collect::<Vec<_>>()
    });
    let class = Callback::new(move |item| match () {
        () if drop_target.get() == Some(item) => "drop-target",
        () if editor.selection.read().contains(item) => "selected",
        () if traced_hops.read().contains(&item) => "traced",
        () => "",
    });
    let problems = Memo::new(move |_| {
        let mut by_step: HashMap<usize, StepProblems> = HashMap::new();
        for problem in editor.problems.read().iter() {
            let Some(step) = problem.step_index else { continue };
            let problems =
                by_step.entry(step).or_insert(StepProblems { worst_severity: problem.severity, messages: Vec::new() });
            problems.worst_severity = problems.worst_severity.min(problem.severity);
            problems.messages.push(translate_message(&problem.message));
        }
        by_step
    });
    let progress_labels = Memo::new(move |_| {
        let steps = editor.counters.read();
        let mut step_labels = HashMap::new();
        let mut hop_labels = HashMap::new();
        if !steps.is_empty() {
            let document = editor.document.get();
            let slowest = progress::find_slowest_step(&steps);
            for (step, drained) in steps.iter().zip(count_drained_rows(&steps)) {
                let Some(index) = document.find_step_index(&step.name) else { continue };
                let is_slowest = slowest.is_some_and(|slowest| slowest.name == step.name);
                let progress_label = match document.kind() {
                    Kind::Transformation => summarize_step(step, &drained, is_slowest),
                    Kind::Job => summarize_entry(step),
                };
                step_labels.insert(index, progress_label);
                for ((target, sent_count), drained_count) in step.sent_row_counts.iter().zip(drained.hop_row_counts) {
                    let text = format_row_count(*sent_count, drained_count, step);
                    hop_labels.extend(document.find_step_index(target).map(|target| ((index, target), text)));
                }
            }
        }
        (step_labels, hop_labels)
    });

    let pinned_steps = Memo::new(move |_| {
        let pins = editor.pins.read();
        pins.iter().filter_map(|pin| editor.document.read().find_step_index(&pin.step)).collect::<Vec<_>>()
    });

    let on_step = Callback::new(move |step| {
        // One memo and one effect for all badges, since a pan creates many steps in one frame.
        let badges = Memo::new(move |_| {
            let is_highlighted = !class.run(Item::Step(step)).is_empty();
            let is_pinned = pinned_steps.read().contains(&step);
            (
                is_highlighted,
                is_pinned,
                problems.read().get(&step).cloned(),
                progress_labels.read().0.get(&step).cloned(),
            )
        });
        let draw_badges = move || {
            let (is_highlighted, is_pinned, problems, progress_label) = badges.get();
            let half_size = TILE_HALF_SIZE + 3.0;
            view! {
                {is_highlighted.then(|| view! { <rect class="halo" x=-half_size y=-half_size width=half_size * 2.0 height=half_size * 2.0 rx="12" /> })}
                {is_pinned.then(draw_pin_badge)}
                {problems.map(draw_problem_badge)}
                {progress_label.map(draw_progress_badge)}
            }
        };
        view! {
            {draw_badges}
            <g class="port" transform=PORT_OFFSET.to_svg_translation()>
                <circle r="6" />
                <path d="M-2.5 0h5M0-2.5v5" />
            </g>
        }
        .into_any()
    });
    let has_hop_labels = Memo::new(move |_| !progress_labels.read().1.is_empty());
    let on_hop = Callback::new(move |hop: usize| {
        if !has_hop_labels.get() {
            return ().into_any();
        }
        let text = Memo::new(move |_| {
            let counts = &progress_labels.read().1;
            let endpoints = (!counts.is_empty()).then(|| editor.document.read().hops().get(hop)?.get_endpoints())??;
            counts.get(&endpoints).cloned()
        });
        let draw_count = move || {
            let text = text.get()?;
            let scene = editor.scene.read();
            let is_vertical =
                scene.find_link(hop).is_some_and(|link| link.curve.direction.x == 0.0 && link.label.is_empty());
            let (x, y) = if is_vertical { (5, 3) } else { (0, 16) };
            Some(view! { <text class="count" class:vertical=is_vertical x=x y=y>{text}</text> })
        };
        draw_count.into_any()
    });
    Decorations { class, on_step, on_hop }
}

/// Formats `row_count`, with the rate of `drained_count` while `step` is running.
fn format_row_count(row_count: u64, drained_count: u64, step: &StepProgress) -> String {
    let rate =
        progress::compute_rate(drained_count, step).filter(|_| step.state == StepState::Running && row_count > 0);
    rate.map_or_else(
        || abbreviate_count(row_count),
        |rate| format!("{} · {}/s", abbreviate_count(row_count), abbreviate_count(rate)),
    )
}

fn summarize_step(step: &StepProgress, drained: &DrainedRows, is_slowest: bool) -> ProgressLabel {
    // A stopped step has rows in flight, so its processed row count differs from the counters in Metrics.
    let processed_row_count = step.processed_row_count.filter(|_| step.state != StepState::Stopped);
    let row_count = count_processed_rows(&StepProgress { processed_row_count, ..step.clone() });
    let row_count_text = format_row_count(row_count, drained.row_count, step);
    let (text, class) = match () {
        () if step.state == StepState::Failed && row_count == 0 => (tr!("failed").to_owned(), "count error"),
        () if step.state == StepState::Failed => (tr!("failed after {row_count_text}", row_count_text), "count error"),
        () if progress::has_input_without_output(step) => {
            (tr!("{row_count_text} in, none out", row_count_text), "count warning")
        }
        () if is_slowest => (tr!("{row_count_text} · slowest", row_count_text), "count warning"),
        () => (row_count_text, "count"),
    };
    ProgressLabel { text, class, state: step.state }
}

/// Labels a job entry with the rows that it read and wrote, if any.
fn summarize_entry(entry: &StepProgress) -> ProgressLabel {
    let counters = entry.counters;
    let (text, class) = match () {
        () if entry.state == StepState::Failed => (tr!("failed").to_owned(), "count error"),
        () if counters.read + counters.written == 0 => (String::new(), "count"),
        () => (
            tr!(
                "{read} read · {written} written",
                read = abbreviate_count(counters.read),
                written = abbreviate_count(counters.written)
            ),
            "count",
        ),
    };
    ProgressLabel { text, class, state: entry.state }
}

fn draw_progress_badge(progress_label: ProgressLabel) -> impl IntoView {
    let (class, icon) = match progress_label.state {
        StepState::Starting | StepState::Running => ("status running", icons::LuEllipsis),
        StepState::Finished => ("status success", icons::LuCheck),
        StepState::Stopped => ("status stopped", icons::LuMinus),
        StepState::Failed => ("status error", icons::LuX),
    };
    view! {
        <text class=progress_label.class y=-TILE_HALF_SIZE - 7.0>{progress_label.text}</text>
        <g class=class transform=point(TILE_HALF_SIZE - 2.0, TILE_HALF_SIZE - 2.0).to_svg_translation()>
            <circle r="6" />
            {draw_glyph(icon, Point::default(), 7.0)}
        </g>
    }
}

fn draw_pin_badge() -> impl IntoView {
    view! {
        <g class="status pinned" transform=point(1.0 - TILE_HALF_SIZE, 1.0 - TILE_HALF_SIZE).to_svg_translation()>
            {leptos::svg::title().child(tr!("Previews use the pinned rows of this step"))}
            <circle r="7.5" />
            {draw_glyph(icons::LuPin, Point::default(), 9.0)}
        </g>
    }
}

fn draw_problem_badge(StepProblems { worst_severity, messages }: StepProblems) -> impl IntoView {
    let badge_text = match messages.len() {
        1 => "!".to_owned(),
        count => count.min(99).to_string(),
    };
    view! {
        <g class=format!("status problem {}", worst_severity.name()) transform=point(TILE_HALF_SIZE - 1.0, 1.0 - TILE_HALF_SIZE).to_svg_translation()>
            {leptos::svg::title().child(messages.join("\n"))}
            <circle r="6.5" />
            <text y="3">{badge_text}</text>
        </g>
    }
}

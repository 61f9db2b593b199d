//! A run's log, filtered by step and level.

use leptos::html;
use leptos::prelude::*;
use samovar_shared::api::run::{LogLevel, LogLine};

use super::draw_empty_state;
use crate::runs::LogLevelSelect;
use crate::translation::translate_message;
use crate::ui::format::{format_count, format_time};
use crate::ui::icons;
use crate::workspace::Tab;

/// Lines differ in height, so the log is paginated from its end instead of virtualized.
const LINES_PER_PAGE: usize = 300;
/// The log scrolls automatically while the scroll position is within this distance of its end.
const AUTO_SCROLL_THRESHOLD_PIXELS: i32 = 24;

pub fn draw_pane(tab: Tab) -> impl IntoView {
    let runs = tab.results.runs;
    let step_names = Memo::new(move |_| tab.editor.counters.read().iter().map(|step| step.name.clone()).collect());
    move || match runs.watched_id.get() {
        None => draw_empty_state(icons::LuScrollText, tr!("Run the file to see its log.")),
        Some(_) => draw_log_lines(runs.log, step_names),
    }
}

/// Draws `log` with its filters. `step_names` are the options of the step filter.
pub fn draw_log_lines(log: RwSignal<Vec<LogLine>>, step_names: Memo<Vec<String>>) -> AnyView {
    let level = RwSignal::new(LogLevel::RowLevel);
    let step = RwSignal::new(String::new());
    let query = RwSignal::new(String::new());
    let line_limit = RwSignal::new(LINES_PER_PAGE);
    let visible_lines = Memo::new(move |_| {
        let log = log.read();
        let level = level.get();
        let step = step.get();
        let query = query.get().to_lowercase();
        let matches_filters = |line: &&LogLine| {
            line.level <= level
                && (step.is_empty() || line.step.as_ref() == Some(&step))
                && (query.is_empty() || line.text.to_lowercase().contains(&query))
        };
        let matching_lines: Vec<&LogLine> = log.iter().filter(matches_filters).collect();
        let hidden_count = matching_lines.len().saturating_sub(line_limit.get());
        (hidden_count, matching_lines[hidden_count..].iter().copied().cloned().collect::<Vec<_>>())
    });
    let scroller = NodeRef::<html::Div>::new();
    let should_auto_scroll = StoredValue::new(true);
    Effect::new(move || {
        visible_lines.track();
        request_animation_frame(move || {
            let element = scroller.try_get_untracked().flatten().filter(|_| should_auto_scroll.get_value());
            element.inspect(|element| element.set_scroll_top(element.scroll_height()));
        });
    });
    let handle_scroll = move |event| {
        let element = event_target::<web_sys::Element>(&event);
        should_auto_scroll.set_value(
            element.scroll_height() - element.scroll_top() - element.client_height() < AUTO_SCROLL_THRESHOLD_PIXELS,
        );
    };
    let draw_line = |line: LogLine| {
        view! {
            <li class:error=line.level == LogLevel::Error>
                <time class="faint">{format_time(line.time)}</time>
                <span class="muted ellipsis">{line.step}</span>
                <span>{if line.level == LogLevel::Error { translate_message(&line.text) } else { line.text }}</span>
            </li>
        }
    };
    let draw_earlier_button = move || {
        let count = Some(visible_lines.read().0).filter(|count| *count > 0)?;
        let show_more = move |_| *line_limit.write() += LINES_PER_PAGE;
        Some(
            view! { <button class="link" on:click=show_more>{tr!("{count} earlier lines", count = format_count(count as u64))}</button> },
        )
    };
    let dropped_lines_label = move || {
        let log = log.read();
        let count =
            Some((log.last()?.sequence_number + 1).saturating_sub(log.len() as u64)).filter(|count| *count > 0)?;
        Some(match log.first()?.sequence_number == count {
            true => tr!("The first {count} lines were discarded.", count = format_count(count)),
            false => tr!("{count} lines were discarded.", count = format_count(count)),
        })
    };
    view! {
        <div class="row pane-tools log-filters">
            <select class="input" aria-label=tr!("Step") on:change=move |event| step.set(event_target_value(&event))>
                <option value="">{tr!("All steps")}</option>
                {move || step_names.get().into_iter().map(|name| view! { <option value=name.clone()>{name.clone()}</option> }).collect_view()}
            </select>
            <LogLevelSelect level label=tr!("Level") />
            <input class="input" type="search" placeholder=tr!("Find") aria-label=tr!("Find in the log")
                on:input=move |event| query.set(event_target_value(&event)) />
            <span class="faint ellipsis">{dropped_lines_label}</span>
        </div>
        <div class="log scroller mono" role="log" aria-live="off" aria-label=tr!("Log") tabindex="0" node_ref=scroller on:scroll=handle_scroll>
            {draw_earlier_button}
            <ol><For each=move || visible_lines.get().1 key=|line| line.sequence_number children=draw_line /></ol>
            <p class="faint" hidden=move || !visible_lines.read().1.is_empty()>{tr!("No lines.")}</p>
        </div>
    }
    .into_any()
}

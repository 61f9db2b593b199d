//! A virtualized table that renders only the visible cells.

use std::sync::Arc;

use leptos::ev::{FocusEvent, MouseEvent};
use leptos::html;
use leptos::prelude::*;
use samovar_shared::api::rows::{Column, ColumnChange, RowSample};

use super::cell_range::{CellPosition, CellRange};
use super::criteria::get_order_icon;
use super::grid_input::{self, FIRST_ARIA_INDEX};
use super::stream_view::StreamView;
use super::{column, run_failure, scroll};
use crate::ui::{Icon, generate_element_id, icons};

/// These must match `panes.css`.
const ROW_HEIGHT: f64 = 22.0;
const HEADER_HEIGHT: f64 = 37.0;
const MIN_ROW_NUMBER_WIDTH: f64 = 42.0;
const CHARACTER_WIDTH: f64 = 7.3;
const PADDING: f64 = 20.0;
const COLUMN_WIDTH_RANGE: (f64, f64) = (104.0, 320.0);
const MEASURED_ROW_COUNT: usize = 100;

/// Returns the start offset of each column, followed by the end offset of the last.
fn compute_column_edges(stream: &RowSample) -> Vec<f64> {
    // East Asian characters, which take three bytes, are about twice as wide as others.
    let measure_text = |text: &str| (text.len() + text.chars().count()) / 2;
    let measure_column = |column: &Column| {
        let cells = column.cells.iter().take(MEASURED_ROW_COUNT).flatten().map(|text| measure_text(text));
        let heading_width =
            measure_text(&column.name) + column.change.map_or(0, |change| get_change_label(change).len() + 1);
        (cells.fold(heading_width, usize::max) as f64 * CHARACTER_WIDTH + PADDING)
            .ceil()
            .clamp(COLUMN_WIDTH_RANGE.0, COLUMN_WIDTH_RANGE.1)
    };
    let mut edges = vec![0.0];
    stream.columns.iter().for_each(|column| edges.push(edges[edges.len() - 1] + measure_column(column)));
    edges
}

pub fn get_change_label(change: ColumnChange) -> &'static str {
    match change {
        ColumnChange::New => tr!("new"),
        ColumnChange::Changed => tr!("changed"),
    }
}

/// Scrolls to the column named `column_to_reveal`, or if it is absent to the last column, where new ones are appended.
pub fn draw_grid(view: StreamView, column_to_reveal: Memo<Option<String>>) -> impl IntoView {
    let stream = Memo::new_with_compare(
        move |_| view.rows.read().sample.clone(),
        |old: Option<&Arc<RowSample>>, new| !old.zip(new).is_some_and(|(old, new)| Arc::ptr_eq(old, new)),
    );
    let row_count = Memo::new(move |_| view.rows.read().count_rows());
    let number_width = Memo::new(move |_| {
        let max_row_number = view.rows.read().hit_row_number.unwrap_or(stream.read().row_count.min(99_999));
        MIN_ROW_NUMBER_WIDTH.max((max_row_number.to_string().len() as f64 * CHARACTER_WIDTH).ceil() + 12.0)
    });
    let active_cell_id = StoredValue::new(generate_element_id());
    let scroller = NodeRef::<html::Div>::new();
    let viewport = scroll::observe_viewport(scroller);
    let edges = Memo::new(move |_| compute_column_edges(&stream.read()));
    let visible_rows = Memo::new(move |_| viewport.get().get_visible_rows(ROW_HEIGHT, row_count.get()));
    let visible_columns = Memo::new(move |_| {
        let edges = edges.read();
        let viewport = viewport.get();
        let first = edges.partition_point(|edge| *edge <= viewport.left).saturating_sub(2);
        first..(edges.partition_point(|edge| *edge < viewport.left + viewport.width) + 1).min(edges.len() - 1)
    });
    let column_to_reveal = Memo::new(move |_| {
        let name = column_to_reveal.get()?;
        let columns = &stream.read().columns;
        columns.iter().position(|column| column.name == name).or(columns.len().checked_sub(1))
    });
    let width = Memo::new(move |_| viewport.get().width);
    Effect::new(move || {
        let column_to_reveal = column_to_reveal.get();
        let available_width = width.get() - number_width.get_untracked();
        let edges = edges.read_untracked();
        let end = column_to_reveal.and_then(|index| edges.get(index + 1)).unwrap_or(&0.0);
        let starts = edges.iter().take(column_to_reveal.unwrap_or(0) + 1);
        let left = starts
            .rev()
            .take_while(|start| end - **start <= available_width)
            .last()
            .map_or(*end - available_width, |start| *start) as i32;
        request_animation_frame(move || {
            _ = scroller.try_get_untracked().flatten().map(|element| element.set_scroll_left(left))
        });
    });
    let active_cell = Memo::new(move |_| view.selection.get().map(|range| range.focus));
    // Returns the new horizontal scroll position.
    let reveal_column = move |column: usize| {
        let viewport = viewport.get_untracked();
        let edges = edges.read_untracked();
        let min_left = edges.get(column + 1)? + number_width.get_untracked() - viewport.width;
        let left = viewport.left.max(min_left).min(edges[column]);
        scroller.get_untracked()?.set_scroll_left(left as i32);
        Some(left)
    };
    let reveal_active_cell = move || {
        let (CellPosition { row, column }, element) = active_cell.get().zip(scroller.get_untracked())?;
        let viewport = viewport.get_untracked();
        let top = row as f64 * ROW_HEIGHT;
        element.set_scroll_top(viewport.top.max(top + ROW_HEIGHT + HEADER_HEIGHT - viewport.height).min(top) as i32);
        reveal_column(column)
    };
    Effect::new(move || _ = reveal_active_cell());
    // The row at which a breakpoint paused is the last, and the best match of a query is the first.
    let scroll_target = Memo::new(move |_| {
        let rows = view.rows.read();
        (rows.hit_row_number.filter(|_| rows.queried.is_none()), view.criteria.get())
    });
    Effect::new(move || {
        let top =
            if scroll_target.read().0.is_some() { (row_count.get_untracked() as f64 * ROW_HEIGHT) as i32 } else { 0 };
        request_animation_frame(move || {
            _ = scroller.try_get_untracked().flatten().map(|element| element.set_scroll_top(top))
        });
    });
    let failing_cell = Memo::new(move |_| run_failure::find_failing_cell(view));
    Effect::new(move || {
        let Some((row, column)) = failing_cell.get() else { return };
        let cell = CellPosition { row, column };
        // Follows the initial scrolling above, and the first measurement of the viewport.
        let select_cell = move || _ = view.selection.try_set(Some(CellRange { anchor: cell, focus: cell }));
        request_animation_frame(move || request_animation_frame(select_cell));
    });
    let build_column_template = move || {
        let edges = edges.read();
        let columns = visible_columns.get();
        let widths: String = columns.clone().map(|index| format!(" {}px", edges[index + 1] - edges[index])).collect();
        format!("{}px {}px{widths}", number_width.get(), edges[columns.start])
    };
    // Each heading keeps its element while the grid scrolls, so that it keeps the focus. It may briefly outlive its column.
    let draw_column_heading = move |index: usize| {
        move || {
            Some(stream.get())
                .filter(|stream| index < stream.columns.len())
                .map(|stream| draw_heading(view, stream, index))
        }
    };
    // Renders the neighbours of a heading that Tab has focused at once, since the next key may precede the scroll event.
    let reveal_focused_heading = move |event: FocusEvent| {
        let target = event_target::<web_sys::Element>(&event);
        let is_keyboard_focus = target.matches(":focus-visible").unwrap_or(false);
        if let Some(column) = grid_input::read_aria_index(&target, "aria-colindex").filter(|_| is_keyboard_focus)
            && let Some(left) = reveal_column(column)
        {
            viewport.write().left = left;
        }
    };
    let draw_row = move |row: usize| {
        let selected_columns = Memo::new(move |_| {
            let range = view.selection.get().filter(|range| range.get_rows().contains(&row))?;
            Some((range.get_columns(), (range.focus.row == row).then_some(range.focus.column)))
        });
        let draw_cells = move || {
            let (visible_columns, selected_columns) = (visible_columns.get(), selected_columns.get());
            let rows = view.rows.read();
            let draw_column = |index: usize| {
                let is_selected = selected_columns.as_ref().is_some_and(|(columns, _)| columns.contains(&index));
                let is_active =
                    selected_columns.as_ref().is_some_and(|(_, active_column)| *active_column == Some(index));
                let id = is_active.then(|| active_cell_id.get_value());
                draw_cell(&rows.sample.columns[index], index, rows.get_cell(row, index), is_selected, id)
            };
            visible_columns.map(draw_column).collect_view()
        };
        let get_row_number = move || view.rows.read().get_row_number(row);
        let is_hit = move || {
            failing_cell.get().is_some_and(|(failing_row, _)| failing_row == row)
                || view
                    .rows
                    .with(|rows| rows.hit_row_number.is_some() && rows.hit_row_number == rows.get_row_number(row))
        };
        view! {
            <div class="rows-row" class:hit=is_hit class:selected=move || selected_columns.read().is_some() role="row" aria-rowindex=row + FIRST_ARIA_INDEX>
                <div class="rows-number" role="rowheader">{get_row_number}</div>
                <i></i>
                {draw_cells}
            </div>
        }
    };
    let get_active_id = move || {
        let cell = active_cell.get()?;
        (visible_rows.read().contains(&cell.row) && visible_columns.read().contains(&cell.column))
            .then(|| active_cell_id.get_value())
    };
    let is_dragging = StoredValue::new(false);
    let start_selection = move |event: MouseEvent| {
        is_dragging.set_value(event.button() == 0);
        if event.button() == 0 {
            grid_input::select_at_pointer(view, &event, event.shift_key());
        }
    };
    let extend_selection = move |event: MouseEvent| match is_dragging.get_value() && event.buttons() == 1 {
        true => _ = grid_input::select_at_pointer(view, &event, true),
        false => is_dragging.set_value(false),
    };
    view! {
        <div class="rows" role="grid" tabindex="0" aria-label=view.get_title() aria-readonly="true" aria-multiselectable="true" node_ref=scroller
            aria-rowcount=move || row_count.get() + 1 aria-colcount=move || stream.read().columns.len() + 1 aria-activedescendant=get_active_id
            style=("--columns", build_column_template) on:keydown=move |event| _ = grid_input::handle_key(view, &event)>
            <div style:min-width=move || format!("{}px", number_width.get() + edges.read().last().unwrap_or(&0.0))>
                <div class="rows-row rows-head" role="row" aria-rowindex="1" on:focusin=reveal_focused_heading>
                    <div class="rows-number" role="columnheader" aria-label=tr!("Row")></div>
                    <i></i>
                    <For each=move || visible_columns.get() key=|index| *index children=draw_column_heading />
                </div>
                <div role="rowgroup" style:height=move || format!("{}px", row_count.get() as f64 * ROW_HEIGHT)
                    style:padding-top=move || format!("{}px", visible_rows.get().start as f64 * ROW_HEIGHT)
                    on:mousedown=start_selection on:mouseover=extend_selection>
                    <For each=move || visible_rows.get() key=|row| *row children=draw_row />
                </div>
            </div>
        </div>
    }
}

fn draw_heading(view: StreamView, stream: Arc<RowSample>, index: usize) -> AnyView {
    let column = &stream.columns[index];
    let name = column.name.clone();
    let kind = column.kind.name();
    let change = column.change.map(get_change_label);
    let histogram = column::draw_histogram(&column.profile);
    let criteria = view.criteria.get();
    let is_descending = criteria.order.filter(|order| order.column == name).map(|order| order.is_descending);
    let filter_icon = criteria.filters.iter().any(|filter| filter.column == name).then_some(icons::LuFunnel);
    let criterion_icons = is_descending.map(get_order_icon).into_iter().chain(filter_icon);
    let criterion_icons =
        criterion_icons.map(|icon| view! { <span class="criterion"><Icon icon /></span> }).collect_view();
    let sort = is_descending.map(|is_descending| if is_descending { "descending" } else { "ascending" });
    view! {
        <div role="columnheader" class=change aria-colindex=index + FIRST_ARIA_INDEX aria-sort=sort>
            <button aria-haspopup="dialog" on:click=move |event| column::show_column_summary(view, &event, stream.clone(), index)>
                <span class="row">
                    <strong class="ellipsis">{name}</strong>
                    {change.map(|label| view! { <span class="column-change">{label}</span> })}
                    {criterion_icons}
                </span>
                <span class="row"><span class="faint spacer">{kind}</span>{histogram}</span>
            </button>
        </div>
    }
    .into_any()
}

/// Only the active cell has an `id`.
fn draw_cell(column: &Column, index: usize, text: Option<&str>, is_selected: bool, id: Option<String>) -> AnyView {
    let classes =
        [(column.kind.is_numeric(), "numeric "), (column.change.is_some(), "marked "), (id.is_some(), "active")];
    let class: String = classes.into_iter().filter_map(|(is_set, name)| is_set.then_some(name)).collect();
    let is_long = text.is_some_and(|text| text.len() as f64 * CHARACTER_WIDTH > COLUMN_WIDTH_RANGE.0 - PADDING);
    view! {
        <div role="gridcell" id=id class=class aria-colindex=index + FIRST_ARIA_INDEX aria-selected=is_selected.then_some("true")
            title=text.filter(|_| is_long).map(str::to_owned)>{draw_value(text)}</div>
    }
    .into_any()
}

/// Draws `text` with visible markers for null, the empty string, leading and trailing spaces, and line breaks.
pub fn draw_value(text: Option<&str>) -> AnyView {
    let Some(text) = text.filter(|text| !text.is_empty()) else {
        return view! { <em class="absent">{if text.is_some() { tr!("empty") } else { "null" }}</em> }.into_any();
    };
    let text = text.replace("\r\n", "↵").replace(['\n', '\r'], "↵").replace('\t', "⇥");
    let (leading, rest) = text.split_at(text.len() - text.trim_start().len());
    let (trimmed, trailing) = rest.split_at(rest.trim_end().len());
    if trimmed.len() == text.len() {
        return text.into_any();
    }
    let draw_spaces =
        |spaces: &str| (!spaces.is_empty()).then(|| view! { <span class="spaces">{spaces.to_owned()}</span> });
    (draw_spaces(leading), trimmed.to_owned(), draw_spaces(trailing)).into_any()
}

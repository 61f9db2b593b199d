//! Selects and copies a grid's cells, by mouse and by keyboard.

use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::cell_range::{CellPosition, CellRange};
use super::stream_view::StreamView;
use crate::commands::format_event_keys;
use crate::ui::format::format_count;
use crate::ui::{show_error_toast, show_toast};

/// The server truncates a cell of about this many bytes, and appends an ellipsis.
const MAX_CELL_BYTES: usize = 1000;
/// The ARIA index of the first data row or column, which is one-based and counts the header.
pub const FIRST_ARIA_INDEX: usize = 2;

fn get_last_position(view: StreamView) -> Option<CellPosition> {
    let rows = view.rows.read_untracked();
    Some(CellPosition { row: rows.count_rows().checked_sub(1)?, column: rows.sample.columns.len().checked_sub(1)? })
}

/// Returns the zero-based index in the ARIA `attribute` of `target` or of its nearest ancestor that has one.
pub fn read_aria_index(target: &Element, attribute: &str) -> Option<usize> {
    let element = target.closest(&format!("[{attribute}]")).ok()??;
    element.get_attribute(attribute)?.parse::<usize>().ok()?.checked_sub(FIRST_ARIA_INDEX)
}

/// Selects the cell under the pointer, or the row if it is over a row number.
pub fn select_at_pointer(view: StreamView, event: &MouseEvent, should_extend: bool) -> Option<()> {
    let target = event_target::<Element>(event);
    let row = read_aria_index(&target, "aria-rowindex")?;
    let (anchor_column, column) = match read_aria_index(&target, "aria-colindex") {
        Some(column) => (column, column),
        None => (get_last_position(view)?.column, 0),
    };
    let selection = view.selection.get_untracked();
    let anchor = selection.filter(|_| should_extend).map(|range| range.anchor);
    let range = CellRange {
        anchor: anchor.unwrap_or(CellPosition { row, column: anchor_column }),
        focus: CellPosition { row, column },
    };
    (selection != Some(range)).then(|| view.selection.set(Some(range)))
}

/// Returns `None` if the grid has no use for the key.
pub fn handle_key(view: StreamView, event: &KeyboardEvent) -> Option<()> {
    let last = get_last_position(view).filter(|_| event.target() == event.current_target())?;
    let selection = view.selection.get_untracked();
    match format_event_keys(event).as_str() {
        "Escape" => view.selection.set(selection.map(|_| None)?),
        "Mod+A" => view.selection.set(Some(CellRange { anchor: last, focus: CellPosition::default() })),
        "Mod+C" => copy_cells(view, selection?, last),
        "Enter" => {
            let selector = format!("[aria-colindex='{}'] button", selection?.focus.column + FIRST_ARIA_INDEX);
            event_target::<Element>(event).query_selector(&selector).ok()??.unchecked_into::<HtmlElement>().click();
        }
        _ => {
            let is_control_pressed = event.ctrl_key() || event.meta_key();
            let start = selection.map(|range| range.focus).unwrap_or_default();
            let focus = start.apply_key(&event.key(), is_control_pressed, last)?;
            let focus = if selection.is_some() || is_control_pressed { focus } else { start };
            let anchor = selection.filter(|_| event.shift_key()).map_or(focus, |range| range.anchor);
            view.selection.set(Some(CellRange { anchor, focus }));
        }
    }
    event.prevent_default();
    Some(())
}

fn copy_cells(view: StreamView, range: CellRange, last: CellPosition) {
    // The rows may have changed since they were selected.
    let clamp_position = |position: CellPosition| CellPosition {
        row: position.row.min(last.row),
        column: position.column.min(last.column),
    };
    let range = CellRange { anchor: clamp_position(range.anchor), focus: clamp_position(range.focus) };
    let rows = view.rows.get_untracked();
    let text = range.format_cells(|row, column| rows.get_cell(row, column));
    let is_truncated = |row, column| {
        rows.get_cell(row, column).is_some_and(|text| text.len() >= MAX_CELL_BYTES && text.ends_with('…'))
    };
    let message = match range.get_rows().count() * range.get_columns().count() {
        _ if range.get_rows().any(|row| range.get_columns().any(|column| is_truncated(row, column))) => {
            tr!("Copied, but long values are truncated. A download has them in full.").to_owned()
        }
        1 => tr!("Copied 1 cell.").to_owned(),
        count => tr!("Copied {count} cells.", count = format_count(count as u64)),
    };
    // The clipboard is absent on a page that is served over plain HTTP by another host.
    let clipboard = Some(window().navigator().clipboard()).filter(|clipboard| !clipboard.is_undefined());
    let write = clipboard.map(|clipboard| wasm_bindgen_futures::JsFuture::from(clipboard.write_text(&text)));
    leptos::task::spawn_local(async move {
        if let Some(write) = write
            && write.await.is_ok()
        {
            return show_toast(message);
        }
        show_error_toast(tr!("The browser denied access to the clipboard."));
    });
}

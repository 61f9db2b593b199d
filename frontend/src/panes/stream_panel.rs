//! One side of the Data pane: a tab for each stream, search and download, the active criteria, and the grid.

use std::sync::Arc;

use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::snapshots::{ExportFormat, ExportRequest, RowSources};
use samovar_shared::api::rows::{RowSample, StreamRole};

use super::cell_range::CellRange;
use super::criteria::{draw_chip, draw_criteria_chips};
use super::stream_view::{Side, StreamView};
use super::{grid, handle_tab_key_down};
use crate::api;
use crate::translation::format_sentence;
use crate::ui::format::format_count;
use crate::ui::{Choice, Icon, IconButton, icons, open_menu_at, show_error_toast, show_toast, trigger_download};

/// Clearing `output_selection` ends the trace that the input side shows.
pub fn draw_stream_panel(
    view: StreamView,
    is_partial: Signal<bool>,
    output_selection: RwSignal<Option<CellRange>>,
) -> impl IntoView {
    let title = view.get_title();
    let first_changed_column = Memo::new(move |_| {
        let tables = view.tables.read();
        tables.outputs.first()?.columns.iter().find(|column| column.change.is_some()).map(|column| column.name.clone())
    });
    let clear_search_on_escape = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            view.criteria.update(|criteria| criteria.search_text.clear());
        }
    };
    let draw_trace = move || {
        let trace = view.trace.get().filter(|_| view.side == Side::Input)?;
        let row_number = format_count(trace.row_number);
        Some(match trace.sources {
            RowSources::Known(_) => {
                let text = tr!("Sources of output row {row_number}", row_number);
                draw_chip(icons::LuCornerUpLeft, text, move || output_selection.set(None))
            }
            RowSources::Unknown(reason) => {
                let reason = format_sentence(&reason);
                view! { <p class="muted">{tr!("The sources of row {row_number} are unknown. {reason}", row_number, reason)}</p> }.into_any()
            }
        })
    };
    let draw_error =
        move || view.error.get().map(|message| view! { <p class="criteria-error">{format_sentence(&message)}</p> });
    let has_rows = Memo::new(move |_| view.rows.read().sample.row_count > 0);
    let has_matches = Memo::new(move |_| view.rows.read().count_rows() > 0);
    view! {
        <section class="side" aria-label=title hidden=move || view.list_streams().is_empty()>
            <header class="row">
                <div class="pane-tabs" role="tablist" aria-label=title on:keydown=handle_tab_key_down>
                    {move || view.list_streams().into_iter().map(|stream| draw_tab(view, stream, is_partial)).collect_view()}
                </div>
                <span class="spacer"></span>
                <span class="faint ellipsis row-count" role="status">{move || describe_visible_rows(view)}</span>
                <label class="row-search" title=tr!("Search rows")>
                    <Icon icon=icons::LuSearch />
                    <input type="search" aria-label=tr!("Search rows") placeholder=tr!("Search") spellcheck="false"
                        prop:value=move || view.criteria.read().search_text.clone() on:keydown=clear_search_on_escape
                        on:input=move |event| view.criteria.update(|criteria| criteria.search_text = event_target_value(&event)) />
                </label>
                <IconButton icon=icons::LuDownload label=tr!("Download rows") attr:aria-haspopup="listbox"
                    attr:disabled=move || !has_rows.get() on:click=move |event| open_download_menu(view, &event) />
            </header>
            <div class="row row-criteria" aria-live="polite">{draw_trace}{move || draw_criteria_chips(view)}{draw_error}</div>
            <div class="side-rows" class:no-matches=move || !has_matches.get() hidden=move || !has_rows.get()>
                {grid::draw_grid(view, first_changed_column)}
            </div>
            <p class="empty" hidden=has_matches>{move || if has_rows.get() { tr!("No matching rows") } else { tr!("No rows") }}</p>
        </section>
    }
}

fn draw_tab(view: StreamView, stream: Arc<RowSample>, is_partial: Signal<bool>) -> impl IntoView {
    let name = match &stream.role {
        StreamRole::From(step) => tr!("From {step}", step),
        StreamRole::Output => tr!("Output").to_owned(),
        StreamRole::To(step) => tr!("To {step}", step),
        StreamRole::Rejected => tr!("Rejected").to_owned(),
    };
    let row_count = stream.row_count;
    let role = StoredValue::new(stream.role.clone());
    let format_row_count = move || {
        let hit_row_number = view.tables.read().breakpoint_hit.as_ref().map(|hit| hit.row_number);
        let suffix = if is_partial.get() || hit_row_number.is_some() { "+" } else { "" };
        let total = format!("{}{suffix}", format_count(hit_row_number.unwrap_or(row_count)));
        // The other tabs of a join show that they have source rows too.
        let trace = view.trace.get().filter(|_| view.tables.read().inputs.len() > 1);
        match trace.and_then(|trace| Some(trace.get_row_indexes(&role.get_value())?.len())) {
            Some(count) => tr!("{count} of {total}", count = format_count(count as u64), total),
            None => total,
        }
    };
    let is_rejected = stream.role == StreamRole::Rejected;
    let is_active = move || view.get_stream().role == *role.read_value();
    view! {
        <button class="tab" role="tab" aria-selected=move || is_active().to_string()
            tabindex=move || if is_active() { 0 } else { -1 } on:click=move |_| view.selected_role.set(Some(role.get_value()))>
            <span class="ellipsis">{name}</span>
            <span class="badge" class:error=is_rejected>{format_row_count}</span>
        </button>
    }
}

/// Describes which of the stream's rows the grid shows, unless it shows all.
fn describe_visible_rows(view: StreamView) -> Option<String> {
    let rows = view.rows.read();
    let count = format_count(rows.count_rows() as u64);
    let Some(queried) = &rows.queried else {
        return match rows.hit_row_number {
            Some(row_number) => (row_number > rows.sample.row_count).then(|| tr!("last {count}", count)),
            None => (rows.sample.row_count > rows.count_rows() as u64).then(|| tr!("first {count}", count)),
        };
    };
    let (match_count, total) =
        (format_count(queried.match_count as u64), format_count(queried.searched_row_count as u64));
    let is_partial = rows.sample.row_count > queried.searched_row_count as u64;
    match (queried.match_count > rows.count_rows(), is_partial) {
        (true, true) => Some(tr!("first {count} of {match_count} in the first {total}", count, match_count, total)),
        (true, false) => Some(tr!("first {count} of {match_count}", count, match_count)),
        (false, true) => Some(tr!("{count} of the first {total}", count, total)),
        (false, false) => {
            (queried.match_count < queried.searched_row_count).then(|| tr!("{count} of {total}", count, total))
        }
    }
}

fn open_download_menu(view: StreamView, event: &MouseEvent) {
    let choices = vec![
        Choice::new(tr!("Download as CSV"), icons::LuFileText, move || download_rows(view, ExportFormat::Csv, "csv")),
        Choice::new(tr!("Download as Excel (.xlsx)"), icons::LuFileSpreadsheet, move || {
            download_rows(view, ExportFormat::Xlsx, "xlsx")
        }),
    ];
    open_menu_at(event, tr!("Download rows"), choices);
}

fn download_rows(view: StreamView, format: ExportFormat, extension: &str) {
    let query = untrack(|| view.build_query());
    let total_row_count = untrack(|| view.get_stream()).row_count;
    let step = match &query.role {
        StreamRole::From(sender) => sender.clone(),
        _ => view.tables.read_untracked().step.clone(),
    };
    let name = format!("{step}.{extension}");
    let request = ExportRequest { query, format };
    view.tab.spawn(async move {
        match api::download_document::<usize>(Route::ExportRows, &request).await {
            Ok(Some((retained_row_count, bytes))) => {
                _ = trigger_download(&name, &bytes);
                if (retained_row_count as u64) < total_row_count {
                    let (count, total) = (format_count(retained_row_count as u64), format_count(total_row_count));
                    show_toast(tr!("The download covers only the first {count} of {total} rows.", count, total));
                }
            }
            Ok(None) => {}
            Err(error) => show_error_toast(error.message),
        }
    });
}

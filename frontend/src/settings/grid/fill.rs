//! Fills many cells at once: from pasted spreadsheet cells, or from the input fields.

use leptos::ev;
use leptos::prelude::*;
use samovar_shared::document::{Document, Edit};
use samovar_shared::names::is_same_name;
use samovar_shared::settings::{RowStorage, SemanticType, Setting, SettingKind};
use samovar_shared::value::{Field, Fields};

use super::GridState;
use super::sheet::{Sheet, parse_clipboard_cells};
use crate::runs::approval::run_when_approved;
use crate::settings::field_renames::offer_renames;
use crate::settings::upstream::StepInput;
use crate::settings::value::Value;
use crate::translation::format_sentence;
use crate::ui::{Icon, icons, show_error_toast, show_toast};
use crate::workspace::Tab;

/// Larger data belongs in a data file, not in a Kettle file.
const MAX_PASTED_ROWS: usize = 10_000;

/// A sequence of edits to a grid, each based on the previous result, and committed as one batch.
struct GridTransaction {
    grid: GridState,
    document: Document,
    edits: Vec<Edit>,
}

impl GridTransaction {
    fn new(grid: GridState) -> GridTransaction {
        GridTransaction { grid, document: grid.form.editor.get_document(), edits: Vec::new() }
    }

    fn get_sheet(&self) -> Result<Sheet, String> {
        let scope = self.grid.form.get_scope_in(&self.document);
        let sheet =
            scope.and_then(|scope| Some(Sheet::new(self.grid.resolver.run(scope.clone())?, &scope.list_settings())));
        sheet.ok_or_else(|| tr!("The grid no longer exists.").to_owned())
    }

    fn push_edit(&mut self, edit: Edit) -> Result<(), String> {
        let edit = self.grid.form.retarget_edit(edit);
        self.document = self.document.apply(&edit).map_err(|error| format_sentence(&error))?;
        self.edits.push(edit);
        Ok(())
    }

    /// Sets cells to `texts` from `start_cell` (row, column), appending rows as necessary.
    fn fill_cells(&mut self, start_cell: (usize, usize), texts: &[Vec<String>]) -> Result<(), String> {
        loop {
            let sheet = self.get_sheet()?;
            let missing_row_count = (start_cell.0 + texts.len()).saturating_sub(sheet.rows.len());
            match sheet.grid.setting.kind {
                _ if missing_row_count == 0 => return self.push_edit(sheet.fill_cells(start_cell, texts)?),
                SettingKind::Grid(_, RowStorage::Repeated) => {
                    self.push_edit(Edit::Batch(vec![sheet.append_row(); missing_row_count]))?
                }
                _ => self.push_edit(sheet.append_row())?,
            }
        }
    }

    fn commit(mut self, build_edits: impl FnOnce(&mut GridTransaction) -> Result<(), String>) {
        match build_edits(&mut self) {
            Ok(()) => _ = self.grid.form.editor.apply(Edit::Batch(self.edits)),
            Err(reason) => show_error_toast(reason),
        }
    }
}

pub(super) fn handle_paste(grid: GridState, event: &ev::ClipboardEvent) {
    let text = event.clipboard_data().and_then(|data| data.get_data("text/plain").ok()).unwrap_or_default();
    let is_formula = event_target::<web_sys::Element>(event).tag_name() == "TEXTAREA";
    if is_formula || !text.contains(['\t', '\n']) {
        return;
    }
    event.prevent_default();
    let start_cell = grid.active_cell.get_untracked();
    let mut cells = parse_clipboard_cells(&text);
    let heading_count =
        usize::from(grid.with_sheet(|sheet| sheet.is_header_row(start_cell.1, &cells[0])) == Some(true));
    // Trailing blank rows clear existing cells, but add no rows.
    let filled_count = cells.iter().rposition(|row| row.iter().any(|cell| !cell.is_empty())).map_or(0, |last| last + 1);
    cells.truncate(filled_count.max(heading_count + grid.row_count().saturating_sub(start_cell.0)));
    if cells.len() > MAX_PASTED_ROWS {
        return show_error_toast(tr!(
            "A grid takes at most {count} rows per paste. Read larger data from a file.",
            count = MAX_PASTED_ROWS
        ));
    }
    let overwritten_rows = start_cell.0..grid.row_count().min(start_cell.0 + cells.len());
    let list_names = || -> Vec<Value> {
        let values = overwritten_rows
            .clone()
            .flat_map(|row| grid.with_sheet(|sheet| sheet.list_values(row)).unwrap_or_default());
        values.filter(|value| value.setting.get_semantic_type() == Some(SemanticType::NewField)).collect()
    };
    let old_names = list_names();
    GridTransaction::new(grid).commit(|transaction| transaction.fill_cells(start_cell, &cells[heading_count..]));
    let changes: Vec<(String, Value)> = old_names
        .into_iter()
        .zip(list_names())
        .filter(|(old, new)| old.text != new.text)
        .map(|(old, new)| (old.text, new))
        .collect();
    if !changes.is_empty() {
        offer_renames(grid.form, changes);
    }
}

/// Returns the row for `field`: its name, and its type and format if `includes_metadata` is true.
fn build_field_row(sheet: &Sheet, field: &Field, includes_metadata: bool) -> Vec<String> {
    let name_column_index = sheet.columns.iter().position(|column| {
        matches!(column.setting.get_semantic_type(), Some(SemanticType::InputField | SemanticType::NewField))
    });
    let get_cell_text = |(index, setting): (usize, &Setting)| match (setting.get_semantic_type(), setting.name) {
        (Some(SemanticType::Column), _) => field.name.clone(),
        _ if Some(index) == name_column_index => field.name.clone(),
        (_, "kind") if includes_metadata => field.kind.name().to_owned(),
        (Some(SemanticType::Mask), _) if includes_metadata => field.mask.clone(),
        (_, "decimal") if includes_metadata => field.decimal_symbol.clone(),
        (_, "group") if includes_metadata => field.grouping_symbol.clone(),
        _ => setting.get_initial_text().to_owned(),
    };
    sheet.columns.iter().map(|column| column.setting).enumerate().map(get_cell_text).collect()
}

/// Adds a row for each of `fields` that has none.
fn add_input_fields(grid: GridState, column: &'static Setting, fields: &Fields) {
    GridTransaction::new(grid).commit(|transaction| {
        let sheet = transaction.get_sheet()?;
        let listed_names = (0..sheet.rows.len())
            .flat_map(|row| sheet.list_values(row))
            .filter(|value| std::ptr::eq(value.setting, column));
        let listed_names: Vec<String> = listed_names.map(|value| value.text).collect();
        let new_fields = fields.iter().filter(|field| !listed_names.iter().any(|name| is_same_name(name, &field.name)));
        // If the grid also names a new field, the type column describes that field, not the input field.
        let includes_metadata =
            sheet.columns.iter().all(|column| column.setting.get_semantic_type() != Some(SemanticType::NewField));
        let rows: Vec<_> = new_fields.map(|field| build_field_row(&sheet, field, includes_metadata)).collect();
        if rows.is_empty() {
            show_toast(tr!("All input fields are already listed."));
        }
        transaction.fill_cells((sheet.rows.len(), 0), &rows)
    });
}

#[component]
pub(super) fn GetFieldsButton(grid: GridState, setting: &'static Setting) -> impl IntoView {
    let name_column = setting
        .list_columns()
        .into_iter()
        .find(|column| matches!(column.get_semantic_type(), Some(SemanticType::InputField | SemanticType::NewField)));
    let column = name_column.filter(|column| column.get_semantic_type() == Some(SemanticType::InputField))?;
    let step_index = grid.form.get_step_index()?;
    let tab = Tab::from_context();
    let is_busy = RwSignal::new(false);
    let get_input = move || {
        let source =
            grid.with_sheet(|sheet| sheet.grid.resolve_name(column.source).map(|source| source.format_value()));
        StepInput { tab, step_index, source: source.flatten().filter(|_| !column.source.is_empty()) }
    };
    let start = move || {
        let input = get_input();
        is_busy.set(true);
        tab.spawn(async move {
            let fields = input.resolve_fields().await;
            // The form may have closed while the request was pending.
            if is_busy.try_update(|is_busy| *is_busy = false).is_some() {
                fields.map_or_else(show_error_toast, |fields| add_input_fields(grid, column, &fields));
            }
        });
    };
    let handle_click = move |_| match () {
        () if is_busy.get_untracked() => {}
        () if get_input().is_incomplete() => run_when_approved(tab, tr!("Get fields"), start),
        () => start(),
    };
    Some(view! {
        <button class="button quiet small" title=tr!("Add a row for each input field") aria-busy=move || is_busy.get().to_string() on:click=handle_click>
            <Icon icon=icons::LuListPlus />{tr!("Get fields")}
        </button>
    })
}

//! A virtualized grid of settings, edited like a spreadsheet.

mod fill;
mod infer_schema;
mod sheet;

use infer_schema::InferFieldsButton;
use leptos::prelude::*;
use leptos::{ev, html};
use samovar_shared::document::Edit;
use samovar_shared::settings::{SemanticType, Setting, SettingKind, SettingScope};
use wasm_bindgen::JsCast;

use self::fill::GetFieldsButton;
use self::sheet::{Column, Sheet, is_cell_editable, is_column};
use super::control::{ControlLabel, draw_control};
use super::form::{Form, SettingResolver, draw_setting_row};
use super::help::FocusState;
use crate::commands::format_event_keys;
use crate::preference;
use crate::translation::translate;
use crate::ui::{Icon, IconButton, focus_element, generate_element_id, icons, is_ime_event, run_after_render};

/// In pixels, as in `settings.css`.
const ROW_HEIGHT: usize = 27;
const ROW_NUMBER_WIDTH: usize = 28;
const REMOVE_BUTTON_WIDTH: usize = 24;
const VISIBLE_ROW_COUNT: usize = 12;
const MAX_VISIBLE_COLUMNS: usize = 4;
/// The preference that stores whether wide rows are shown as forms.
const ROW_FORM_PREFERENCE: &str = "row-form";
/// Rows are mounted in blocks with fixed positions, since moving a DOM node would remove its focus.
const BLOCK_ROW_COUNT: usize = 8;

#[derive(Clone, Copy)]
struct GridState {
    form: Form,
    resolver: SettingResolver,
    sheet: Memo<Option<Sheet>>,
    id: StoredValue<String>,
    scroller: NodeRef<html::Div>,
    top_row: RwSignal<usize>,
    /// The row and column that last had the focus.
    active_cell: RwSignal<(usize, usize)>,
    dragged_row: StoredValue<Option<usize>>,
}

impl GridState {
    fn with_sheet<T>(self, read: impl FnOnce(&Sheet) -> T) -> Option<T> {
        self.sheet.read_untracked().as_ref().map(read)
    }

    fn apply_edit(self, build_edit: impl FnOnce(&Sheet) -> Edit) {
        self.with_sheet(build_edit).map(|edit| self.form.apply(edit));
    }

    fn row_count(self) -> usize {
        self.with_sheet(|sheet| sheet.rows.len()).unwrap_or(0)
    }

    fn focus_cell(self, row: usize, column: usize) {
        if !(self.top_row.get_untracked()..self.top_row.get_untracked() + VISIBLE_ROW_COUNT).contains(&row) {
            self.top_row.set(row.saturating_sub(VISIBLE_ROW_COUNT / 2));
        }
        let selector = format!("#{} [data-cell='{row}-{column}'] :is(input, select, textarea)", self.id.read_value());
        run_after_render(move || _ = focus_element(&selector));
    }

    fn append_row(self) {
        self.apply_edit(Sheet::append_row);
        self.focus_cell(self.row_count().saturating_sub(1), 0);
    }

    fn move_row(self, from: usize, to: usize) {
        if from != to && to < self.row_count() {
            self.apply_edit(|sheet| sheet.move_row(from, to));
            self.focus_cell(to, self.active_cell.get_untracked().1);
        }
    }

    fn handle_key_down(self, event: ev::KeyboardEvent) {
        let (row, column) = self.active_cell.get_untracked();
        let text_box = event.target().and_then(|target| target.dyn_into::<web_sys::HtmlInputElement>().ok());
        let caret = text_box.and_then(|element| {
            Some((
                element.selection_start().ok()??,
                element.selection_end().ok()??,
                element.value().encode_utf16().count(),
            ))
        });
        match format_event_keys(&event).as_str() {
            _ if event.default_prevented() || is_ime_event(&event) => return,
            "Enter" if event_target::<web_sys::Element>(&event).tag_name() == "BUTTON" => return,
            "Enter" if row + 1 == self.row_count() => self.append_row(),
            "ArrowDown" | "Enter" => self.focus_cell(row + 1, column),
            "ArrowUp" => self.focus_cell(row.saturating_sub(1), column),
            "ArrowLeft" if caret.is_none_or(|(start, ..)| start == 0) => self.focus_cell(row, column.saturating_sub(1)),
            "ArrowRight" if caret.is_none_or(|(_, end, length)| end as usize == length) => {
                self.focus_cell(row, column + 1)
            }
            "Alt+ArrowUp" => self.move_row(row, row.saturating_sub(1)),
            "Alt+ArrowDown" => self.move_row(row, row + 1),
            "Alt+Delete" => {
                self.apply_edit(|sheet| sheet.remove_row(row));
                self.focus_cell(row.min(self.row_count().saturating_sub(1)), column);
            }
            _ => return,
        }
        event.prevent_default();
    }
}

/// Returns the width in pixels at which all columns of the grid `setting` are visible.
pub fn compute_grid_width(setting: &Setting) -> usize {
    let columns = setting.list_columns().into_iter().filter(|column| is_column(column));
    columns.map(|column| compute_min_width(column, translate(column.label))).sum::<usize>()
        + ROW_NUMBER_WIDTH
        + REMOVE_BUTTON_WIDTH
}

/// Returns the minimum width in pixels of the column of `setting`, which is also its flex factor.
fn compute_min_width(setting: &Setting, title: &str) -> usize {
    let content_width = match setting.kind {
        SettingKind::Flag { .. } => 40,
        SettingKind::Integer | SettingKind::Decimal => 56,
        SettingKind::Choice(choices) => {
            (choices.options.iter().map(|option| option.label.len()).max().unwrap_or(0) * 7 + 28)
                .min(92.max(choices.options.len() * 2))
                .min(168)
        }
        SettingKind::Text(SemanticType::Code | SemanticType::FilePath) => 200,
        SettingKind::Text(SemanticType::Plain) if matches!(setting.name, "currency" | "decimal" | "group") => 48,
        _ => 112,
    };
    content_width.max((title.len() * 13 / 2 + 18).min(150))
}

#[component]
pub fn Grid(form: Form, setting: &'static Setting, resolver: SettingResolver) -> impl IntoView {
    let sheet = Memo::new_with_compare(
        move |_| Some(Sheet::new(form.resolve_setting(resolver)?, &form.list_settings())),
        |_, _| true,
    );
    let grid = GridState {
        form,
        resolver,
        sheet,
        id: StoredValue::new(generate_element_id()),
        scroller: NodeRef::new(),
        top_row: RwSignal::new(0),
        active_cell: RwSignal::new((0, 0)),
        dragged_row: StoredValue::new(None),
    };
    let row_count = Memo::new(move |_| sheet.read().as_ref().map_or(0, |sheet| sheet.rows.len()));
    let columns = Memo::new(move |_| sheet.read().as_ref().map(|sheet| sheet.columns.clone()).unwrap_or_default());
    let visible_blocks = Memo::new(move |_| {
        let top = grid.top_row.get().min(row_count.get().saturating_sub(VISIBLE_ROW_COUNT));
        top.saturating_sub(2) / BLOCK_ROW_COUNT..=(top + VISIBLE_ROW_COUNT + 2) / BLOCK_ROW_COUNT
    });
    Effect::new(move || {
        let Some(requested_path) = form.editor.setting_to_reveal.get() else { return };
        let contains_setting = |row: usize| {
            grid.with_sheet(|sheet| sheet.list_values(row).iter().any(|value| value.path == requested_path))
                == Some(true)
        };
        (0..grid.row_count()).find(|&row| contains_setting(row)).inspect(|&row| grid.top_row.set(row));
    });
    let build_column_template = move || {
        let tracks: String = columns
            .read()
            .iter()
            .map(|column| format!("minmax({0}px, {0}fr) ", compute_min_width(column.setting, &column.title)))
            .collect();
        format!("{ROW_NUMBER_WIDTH}px {tracks}{REMOVE_BUTTON_WIDTH}px")
    };
    let focus_state: FocusState = expect_context();
    let draw_heading = move |Column { title, setting }: Column| {
        view! { <div class="ellipsis" role="columnheader" title=title.clone() on:pointerenter=move |_| focus_state.set_hovered(Some(setting))>{title.clone()}</div> }
    };
    let draw_block = move |block: usize| {
        let rows = Memo::new(move |_| block * BLOCK_ROW_COUNT..row_count.get().min((block + 1) * BLOCK_ROW_COUNT));
        let visible_rows = Memo::new(move |_| if visible_blocks.read().contains(&block) { rows.get() } else { 0..0 });
        view! {
            <div style:height=move || format!("{}px", rows.get().len() * ROW_HEIGHT)>
                <For each=move || visible_rows.get() key=|row| *row children=move |row| draw_row(grid, columns, row) />
            </div>
        }
    };
    view! {
        <div class="row grid-title">
            <span class="label">{translate(setting.label)}</span>
            <span class="faint spacer">{move || (row_count.get() > 0).then(|| row_count.get())}</span>
            <GetFieldsButton grid setting />
            <InferFieldsButton form setting />
            <button class="button quiet small" aria-label=tr!("Add a row to {label}", label = translate(setting.label)) on:click=move |_| grid.append_row()>
                <Icon icon=icons::LuPlus />{tr!("Add")}
            </button>
        </div>
        <div
            id=grid.id.get_value()
            class="grid"
            role="grid"
            aria-label=translate(setting.label)
            aria-rowcount=move || row_count.get() + 1
            data-path=move || sheet.read().as_ref().map(|sheet| sheet.grid.get_path())
            hidden=move || row_count.get() == 0
            style=("--columns", build_column_template)
            node_ref=grid.scroller
            on:scroll=move |_| _ = grid.scroller.get_untracked().map(|element| grid.top_row.set(element.scroll_top().max(0) as usize / ROW_HEIGHT))
            on:keydown=move |event| grid.handle_key_down(event)
            on:paste=move |event| fill::handle_paste(grid, &event)
        >
            <div class="grid-row grid-head" role="row">
                <div role="columnheader"><span class="visually-hidden">{tr!("Row")}</span></div>
                {move || columns.get().into_iter().map(draw_heading).collect_view()}
                <div role="columnheader"><span class="visually-hidden">{tr!("Remove row")}</span></div>
            </div>
            <For each=move || 0..row_count.get().div_ceil(BLOCK_ROW_COUNT) key=|block| *block children=draw_block />
        </div>
        {draw_row_details(grid, row_count)}
    }
}

fn draw_row(grid: GridState, columns: Memo<Vec<Column>>, row: usize) -> impl IntoView {
    let values = Memo::new(move |_| grid.sheet.read().as_ref().map(|sheet| sheet.list_values(row)).unwrap_or_default());
    let draw_cell = move |(index, column): (usize, Column)| {
        let value = Memo::new(move |_| values.read().get(index).cloned());
        // A cell whose text contains a line break needs a multiline input.
        // The memo stays true, so that deleting the last line break does not replace the input that has the focus.
        let is_multiline = Memo::new(move |was_multiline: Option<&bool>| {
            was_multiline == Some(&true) || value.read().as_ref().is_some_and(|value| value.text.contains(['\n', '\r']))
        });
        view! {
            <div
                role="gridcell"
                class:inactive=move || value.read().as_ref().is_some_and(|value| !value.is_visible)
                data-cell=format!("{row}-{index}")
                on:focusin=move |_| grid.active_cell.set((row, index))
            >
                {move || {
                    is_multiline.with(|_| ());
                    untrack(|| draw_control(grid.form, column.setting, value, ControlLabel::AriaLabel(tr!("{title}, row {row}", title = column.title, row = row + 1))))
                }}
            </div>
        }
    };
    let handle_drop = move |event: ev::DragEvent| {
        if let Some(from) = grid.dragged_row.write_value().take() {
            event.prevent_default();
            grid.move_row(from, row);
        }
    };
    view! {
        <div
            class="grid-row"
            role="row"
            aria-rowindex=row + 2
            on:dragover=move |event| _ = grid.dragged_row.get_value().map(|_| event.prevent_default())
            on:drop=handle_drop
        >
            <div
                class="row-number"
                role="rowheader"
                title=tr!("Drag to reorder, or press Alt and an arrow key")
                draggable="true"
                on:click=move |_| grid.active_cell.set((row, 0))
                on:dragstart=move |event| {
                    grid.dragged_row.set_value(Some(row));
                    event.data_transfer().map(|data| data.set_data("application/x-samovar-row", ""));
                }
                on:dragend=move |_| _ = grid.dragged_row.try_set_value(None)
            >
                {row + 1}
            </div>
            {move || columns.get().into_iter().enumerate().map(draw_cell).collect_view()}
            <div class="row-actions" role="gridcell">
                <IconButton icon=icons::LuX label=tr!("Remove row") attr:tabindex="-1" on:click=move |_| grid.apply_edit(|sheet| sheet.remove_row(row)) />
            </div>
        </div>
    }
}

/// Draws the focused row as a form: always the settings that a cell cannot edit, and on request all of a wide row.
fn draw_row_details(grid: GridState, row_count: Memo<usize>) -> Option<impl IntoView> {
    let members = grid.with_sheet(Sheet::list_row_settings)?;
    let is_wide = members.len() > MAX_VISIBLE_COLUMNS;
    if !is_wide && members.iter().all(|(_, setting)| is_cell_editable(setting)) {
        return None;
    }
    let row = Memo::new(move |_| Some(grid.active_cell.get().0.min(row_count.get().checked_sub(1)?)));
    let is_expanded = RwSignal::new(preference::get_value(ROW_FORM_PREFERENCE).is_some_and(|stored| stored == "open"));
    let toggle = move |_| {
        is_expanded.update(|is_visible| *is_visible ^= true);
        preference::set_value(ROW_FORM_PREFERENCE, if is_expanded.get_untracked() { "open" } else { "closed" });
    };
    let form = move || {
        let row = row.get()?;
        let includes_all = is_wide && is_expanded.get();
        let draw_setting = |&(index, setting): &(usize, &'static Setting)| {
            let resolver = Callback::new(move |scope: SettingScope| {
                grid.resolver.run(scope)?.list_rows().get(row)?.list_cells().into_iter().nth(index)
            });
            draw_setting_row(grid.form, setting, resolver)
        };
        Some(untrack(|| {
            members
                .iter()
                .filter(|(_, setting)| includes_all || !is_cell_editable(setting))
                .map(draw_setting)
                .collect_view()
        }))
    };
    let get_title = move || row.get().map(|row| tr!("Row {row}", row = row + 1));
    let get_row_name = move || {
        let values = grid.sheet.read().as_ref()?.list_values(row.get()?);
        let name = values.into_iter().find(|value| value.setting.name == "name")?.text;
        (!name.is_empty()).then_some(name)
    };
    Some(view! {
        <div class="row-details" hidden=move || row.get().is_none()>
            {if is_wide {
                view! {
                    <button class="row" aria-expanded=move || is_expanded.get().to_string() on:click=toggle>
                        <Icon icon=icons::LuChevronRight />{move || get_title().map(|title| tr!("{title} as a form", title))}
                    </button>
                }.into_any()
            } else {
                view! { <p class="row-name ellipsis">{move || get_row_name().or_else(get_title)}</p> }.into_any()
            }}
            // Keyed, so that no input retains the caret or the undo history of another row.
            <For each=move || [(row.get(), is_expanded.get())] key=|key| *key children=move |_| view! { <div class="settings">{untrack(form.clone())}</div> } />
        </div>
    })
}

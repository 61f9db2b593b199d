//! The controls that sort and filter a grid by a column, and the chips that show the active criteria.

use leptos::prelude::*;
use samovar_api::snapshots::{ColumnFilter, RowOrder};
use samovar_shared::api::rows::Column;
use samovar_shared::settings::{Choice, Function};
use samovar_shared::value::ValueType;

use super::stream_view::StreamView;
use crate::translation::translate;
use crate::ui::{Glyph, Icon, close_card, icons};

const ORDERED_FUNCTIONS: [Function; 8] = {
    use Function::*;
    [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, IsNull, IsNotNull]
};
const TEXT_FUNCTIONS: [Function; 3] = [Function::Contains, Function::StartsWith, Function::EndsWith];

fn get_function_label(code: &str) -> &'static str {
    Function::CHOICES.options.iter().find(|option| option.code == code).map_or("", |option| translate(option.label))
}

pub fn get_order_icon(is_descending: bool) -> Glyph {
    if is_descending { icons::LuArrowDown } else { icons::LuArrowUp }
}

/// Draws the sort buttons and the filter form of a column's card.
pub fn draw_column_controls(view: StreamView, column: &Column) -> impl IntoView + use<> {
    let name = StoredValue::new(column.name.clone());
    let draw_sort_button = move |(is_descending, label): (bool, &'static str)| {
        let order = RowOrder { column: name.get_value(), is_descending };
        let is_active = view.criteria.read_untracked().order.as_ref() == Some(&order);
        let toggle_order = move |_| {
            close_card();
            view.criteria.update(|criteria| criteria.order = (!is_active).then(|| order.clone()));
        };
        view! {
            <button class="button small" aria-pressed=is_active.to_string() on:click=toggle_order>
                <Icon icon=get_order_icon(is_descending) />{label}
            </button>
        }
    };
    let text_functions = TEXT_FUNCTIONS.into_iter().filter(|_| column.kind == ValueType::String);
    let functions: Vec<Function> = text_functions.chain(ORDERED_FUNCTIONS).collect();
    let function = RwSignal::new(functions[0]);
    let value = RwSignal::new(String::new());
    let add_filter = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        close_card();
        let function = function.get_untracked();
        let value = if function.has_right_side() { value.get_untracked() } else { String::new() };
        let filter = ColumnFilter { column: name.get_value(), function: function.code().to_owned(), value };
        view.criteria.update(|criteria| criteria.filters.push(filter));
    };
    let draw_option =
        |function: Function| view! { <option value=function.code()>{get_function_label(function.code())}</option> };
    let placeholder = if column.kind.is_temporal() { "2026-01-31" } else { tr!("Value") };
    view! {
        <div class="row column-sort">{[(false, tr!("Sort ascending")), (true, tr!("Sort descending"))].map(draw_sort_button)}</div>
        <form class="row column-filter" on:submit=add_filter>
            <select class="input" aria-label=tr!("Comparison") on:change=move |event| function.set(Function::from_code(&event_target_value(&event)))>
                {functions.into_iter().map(draw_option).collect_view()}
            </select>
            <input class="input" aria-label=tr!("Value") placeholder=placeholder autocomplete="off" spellcheck="false"
                disabled=move || !function.get().has_right_side() on:input=move |event| value.set(event_target_value(&event)) />
            <button class="button small">{tr!("Filter")}</button>
        </form>
    }
}

/// Draws a button that shows a criterion, and removes it when it is pressed.
pub fn draw_chip(icon: Glyph, text: String, remove: impl Fn() + 'static) -> AnyView {
    let label = tr!("Clear: {text}", text);
    view! {
        <button class="row-chip" title=label.clone() aria-label=label on:click=move |_| remove()>
            <Icon icon /><span class="ellipsis">{text}</span><Icon icon=icons::LuX />
        </button>
    }
    .into_any()
}

/// Draws the sort order and the filters that apply to the current stream's columns.
pub fn draw_criteria_chips(view: StreamView) -> Vec<AnyView> {
    let criteria = view.criteria.get();
    let stream = view.get_stream();
    let has_column = |name: &str| stream.columns.iter().any(|column| column.name == name);
    let order_chip = criteria.order.filter(|order| has_column(&order.column)).map(|order| {
        draw_chip(get_order_icon(order.is_descending), order.column, move || {
            view.criteria.update(|criteria| criteria.order = None)
        })
    });
    let filters = criteria.filters.into_iter().enumerate().filter(|(_, filter)| has_column(&filter.column));
    let filter_chips = filters.map(|(index, ColumnFilter { column, function, value })| {
        let text = format!("{column} {} {value}", get_function_label(&function)).trim_end().to_owned();
        draw_chip(icons::LuFunnel, text, move || view.criteria.update(|criteria| _ = criteria.filters.remove(index)))
    });
    order_chip.into_iter().chain(filter_chips).collect()
}

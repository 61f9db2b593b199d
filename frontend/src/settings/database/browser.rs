//! Shows a database's schemas, tables and columns, to choose a table from.

use leptos::prelude::*;
use samovar_shared::api::database::{DatabaseOperation, TableEntry};
use samovar_shared::document::Edit;
use samovar_shared::settings::SemanticType;
use samovar_shared::steps::SchemaRequest;
use samovar_shared::value::{Field, Fields, ValueType};

use super::{DatabaseTools, ToolResult, fetch_query_fields};
use crate::ui::{Dialog, Icon, icons, show_error_toast};

/// Further tables are reachable only by searching.
const MAX_LISTED_TABLES: usize = 500;

pub async fn choose_table(tools: DatabaseTools) -> ToolResult {
    browse_tables(tools, tr!("Use this table"), |tools, table| {
        let (schema, name) = &table.schema_and_table;
        let edits = vec![
            tools.get_setting(SemanticType::Schema)?.set(0, schema),
            tools.get_setting(SemanticType::Table)?.set(0, name),
        ];
        tools.form.apply(Edit::Batch(edits));
        Ok(())
    })
    .await
}

pub async fn choose_query(tools: DatabaseTools) -> ToolResult {
    browse_tables(tools, tr!("Replace the query"), |tools, table| {
        tools
            .form
            .apply(tools.get_setting(SemanticType::Code)?.set(0, &format!("SELECT *\nFROM {}", table.quoted_name)));
        tools.tab.spawn(async move { fetch_query_fields(tools).await.unwrap_or_else(show_error_toast) });
        Ok(())
    })
    .await
}

async fn browse_tables(
    tools: DatabaseTools,
    button_label: &'static str,
    on_select: fn(DatabaseTools, &TableEntry) -> ToolResult,
) -> ToolResult {
    let connection = tools.get_expanded_text(SemanticType::Connection)?;
    let mut tables: Vec<TableEntry> = tools.send_request(DatabaseOperation::ListTables).await?;
    if tables.is_empty() {
        return Err(tr!("{connection} has no tables that this user can see.", connection));
    }
    tables.sort_by_key(|table| !table.is_in_default_schema);
    let selected_table = ArcRwSignal::new(None::<TableEntry>);
    let submitted_table = selected_table.clone();
    let on_submit = move || {
        submitted_table
            .get_untracked()
            .iter()
            .for_each(|table| on_select(tools, table).unwrap_or_else(show_error_toast))
    };
    Dialog::new(tr!("Tables of {connection}", connection))
        .with_button(button_label, "primary", on_submit)
        .open(move || draw_browser(tools, connection, tables, selected_table.into()));
    Ok(())
}

fn draw_browser(
    tools: DatabaseTools,
    connection: String,
    tables: Vec<TableEntry>,
    selected_table: RwSignal<Option<TableEntry>>,
) -> impl IntoView {
    let filter = RwSignal::new(String::new());
    let columns = RwSignal::new(None::<ToolResult<Fields>>);
    let visible_tables = Memo::new(move |_| {
        let filter = filter.read().trim().to_lowercase();
        let matches = |table: &&TableEntry| format!("{}.{}", table.schema, table.name).to_lowercase().contains(&filter);
        tables.iter().filter(matches).take(MAX_LISTED_TABLES).cloned().collect::<Vec<_>>()
    });
    Effect::new(move || selected_table.set(visible_tables.read().first().cloned()));
    Effect::new(move |previous_task: Option<Option<futures_util::future::AbortHandle>>| {
        previous_task.flatten().inspect(|task| task.abort());
        columns.set(None);
        let qualified_name = selected_table.get()?.quoted_name;
        let request =
            SchemaRequest::Query { connection: connection.clone(), sql: format!("SELECT * FROM {qualified_name}") };
        Some(tools.tab.spawn(async move {
            _ = columns.try_set(Some(tools.send_request(DatabaseOperation::Describe(request)).await))
        }))
    });
    let draw_table_entry = move |table: &TableEntry| {
        let compared_table = table.clone();
        let assigned_table = table.clone();
        view! {
            <label class="list-item">
                <input type="radio" name="table" class="visually-hidden" prop:checked=move || selected_table.read().as_ref() == Some(&compared_table) on:change=move |_| selected_table.set(Some(assigned_table.clone())) />
                <Icon icon=icons::LuTable2 /><span class="ellipsis">{table.name.clone()}</span>
            </label>
        }
    };
    let draw_schema = move |tables: &[TableEntry]| view! { <h3 class="section-title">{tables[0].schema.clone()}</h3> {tables.iter().map(draw_table_entry).collect_view()} };
    let draw_column = |field: &Field| view! { <tr><td class="mono">{field.name.clone()}</td><td class="muted">{format_type(field)}</td></tr> };
    view! {
        <input class="input" type="search" aria-label=tr!("Find a table") placeholder=tr!("Find a table") autofocus on:input=move |event| filter.set(event_target_value(&event)) />
        <div class="table-browser">
            <div class="table-list" role="radiogroup" aria-label=tr!("Tables")>
                {move || visible_tables.read().chunk_by(|a, b| a.schema == b.schema).map(draw_schema).collect_view()}
                {move || visible_tables.read().is_empty().then(|| view! { <p class="faint">{tr!("Nothing matches")}</p> })}
            </div>
            <div aria-live="polite">
                {move || columns.get().map(|columns| match columns {
                    Ok(fields) => view! {
                        <table class="listing" aria-label=tr!("Columns")>
                            <thead><tr><th>{tr!("Column")}</th><th>{tr!("Read as")}</th></tr></thead>
                            <tbody>{fields.iter().map(draw_column).collect_view()}</tbody>
                        </table>
                    }.into_any(),
                    Err(reason) => view! { <p class="notice error">{reason}</p> }.into_any(),
                })}
            </div>
        </div>
    }
}

fn format_type(field: &Field) -> String {
    match (field.kind, field.length, field.precision) {
        (ValueType::String, length @ 1..=65_535, _) => format!("String({length})"),
        (kind @ (ValueType::Number | ValueType::BigNumber), length @ 1.., scale @ 0..) => {
            format!("{kind}({length}, {scale})")
        }
        (kind, ..) => kind.to_string(),
    }
}

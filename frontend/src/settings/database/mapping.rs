//! Maps a step's fields to a table's columns, and shows the DDL that adapts the table to them.

use leptos::prelude::*;
use samovar_shared::api::database::DatabaseOperation;
use samovar_shared::document::Edit;
use samovar_shared::names::{fold_name, is_same_name};
use samovar_shared::settings::{SemanticType, SettingRef};
use samovar_shared::value::{Field, Fields};

use super::{DatabaseTools, ToolResult, format_names, send_database_request};
use crate::settings::upstream::fetch_schema;
use crate::ui::{CodeEditor, Dialog, show_error_toast, show_toast};

fn find_grid(tools: DatabaseTools, name: &str) -> ToolResult<SettingRef> {
    tools.get_scope()?.find(name).ok_or_else(|| tr!("The step has no columns.").to_owned())
}

/// Returns the column and the field of each row of `grid`.
fn list_mappings(grid: &SettingRef) -> Vec<(String, String)> {
    let get_cell_text = |row: &SettingRef, name: &str| {
        row.list_cells().iter().find(|cell| cell.setting.name == name).map(|cell| cell.get_text().into_owned())
    };
    let read_mapping = |row: &SettingRef| {
        let column = get_cell_text(row, "column")?;
        Some((column.clone(), get_cell_text(row, "field").filter(|field| !field.is_empty()).unwrap_or(column)))
    };
    grid.list_rows().iter().filter_map(read_mapping).collect()
}

/// Removes case and punctuation from `name`, so that `Order ID` matches `order_id`.
fn normalize_name(name: &str) -> String {
    fold_name(name).chars().filter(|character| character.is_alphanumeric()).collect()
}

pub async fn map_columns(tools: DatabaseTools) -> ToolResult {
    let fields = tools.resolve_input_fields().await?;
    let columns = fetch_schema(tools.tab, tools.build_table_request()?).await?;
    let grid = find_grid(tools, "columns")?;
    let mut mappings = list_mappings(&grid);
    let mut edits = Vec::new();
    let row_count = grid.list_rows().len();
    for column in &columns {
        let field = fields
            .find(&column.name)
            .or_else(|| fields.iter().find(|field| normalize_name(&field.name) == normalize_name(&column.name)));
        if let Some(field) =
            field.filter(|_| !mappings.iter().any(|(column_name, _)| is_same_name(column_name, &column.name)))
        {
            edits.push(grid.insert_row(
                0,
                row_count + edits.len(),
                &[("column", &column.name), ("field", &field.name)],
            ));
            mappings.push((column.name.clone(), field.name.clone()));
        }
    }
    let mut report =
        tr!("Columns mapped: {count} of {column_count}.", count = mappings.len(), column_count = columns.len());
    let unmapped_fields: Vec<_> =
        fields.iter_names().filter(|name| !mappings.iter().any(|(_, field)| is_same_name(field, name))).collect();
    if !unmapped_fields.is_empty() {
        report += &tr!(" No column for {names}.", names = format_names(unmapped_fields.into_iter()));
    }
    edits.extend(tools.get_scope()?.find("specify_fields").map(|flag| flag.set_flag(0, true)));
    tools.form.apply(Edit::Batch(edits));
    show_toast(report);
    Ok(())
}

pub async fn add_return_columns(tools: DatabaseTools) -> ToolResult {
    let columns = fetch_schema(tools.tab, tools.build_table_request()?).await?;
    let grid = find_grid(tools, "returned")?;
    let listed_columns = [list_mappings(&grid), list_mappings(&find_grid(tools, "keys")?)].concat();
    let new_columns = columns
        .iter()
        .filter(|column| !listed_columns.iter().any(|(column_name, _)| is_same_name(column_name, &column.name)));
    let build_insert_edit = |(column, row): (&Field, usize)| {
        grid.insert_row(0, row, &[("column", &column.name), ("field", &column.name), ("kind", column.kind.name())])
    };
    tools.form.apply(Edit::Batch(new_columns.zip(grid.list_rows().len()..).map(build_insert_edit).collect()));
    Ok(())
}

pub async fn show_ddl(tools: DatabaseTools) -> ToolResult {
    let input_fields = tools.resolve_input_fields().await?;
    let columns_grid = find_grid(tools, "columns")?;
    let keys = find_grid(tools, "keys").map(|keys| list_mappings(&keys)).unwrap_or_default();
    let mut fields = if columns_grid.is_active() { Fields::new() } else { input_fields.clone() };
    for (column, field) in
        keys.iter().cloned().chain(list_mappings(&columns_grid).into_iter().filter(|_| columns_grid.is_active()))
    {
        if let Some(field) = input_fields.find(&field).filter(|_| fields.find(&column).is_none()) {
            fields.push(Field { name: column, ..field.clone() });
        }
    }
    if fields.is_empty() {
        return Err(tr!("No columns are listed. Add them first, for example with Get fields.").to_owned());
    }
    let connection = tools.get_expanded_text(SemanticType::Connection)?;
    let schema = tools.get_expanded_text(SemanticType::Schema)?;
    let table = tools.get_expanded_text(SemanticType::Table)?;
    let key = keys.into_iter().map(|(column, _)| column).collect();
    let statements: Vec<String> =
        tools.send_request(DatabaseOperation::GenerateDdl { schema, table: table.clone(), fields, key }).await?;
    if statements.is_empty() {
        show_toast(tr!("{table} has a column for every field.", table));
        return Ok(());
    }
    let script = ArcRwSignal::new(statements.join(";\n") + ";");
    let tab = tools.tab;
    let editor_script = script.clone();
    let title = tr!("Run this on {connection}?", connection);
    let run = move || {
        let connection = connection.clone();
        let script = script.get_untracked();
        tab.spawn(async move {
            match send_database_request::<()>(tab, &connection, DatabaseOperation::Execute(script)).await {
                Ok(()) => show_toast(tr!("The SQL has run on {connection}.", connection)),
                Err(reason) => show_error_toast(reason),
            }
        });
    };
    Dialog::new(title).with_button(tr!("Run"), "danger", run).open(move || {
        let script = RwSignal::from(editor_script);
        view! { <div class="statements"><CodeEditor text=script language="sql" label=tr!("Statements") on_change=move |text| script.set(text) /></div> }
    });
    Ok(())
}

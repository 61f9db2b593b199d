//! The database tools next to a step's settings, and the connection editor. They connect only on a button click.

mod browser;
mod connection;
mod connection_editor;
mod mapping;

use leptos::prelude::*;
use samovar_shared::api::database::DatabaseOperation;
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::{SemanticType, Setting, SettingRef, SettingScope};
use samovar_shared::steps::SchemaRequest;
use samovar_shared::value::Fields;
use serde::de::DeserializeOwned;

pub use self::connection::draw_connection_list;
use super::form::Form;
use super::upstream::{StepInput, ToolResult, fetch_schema, send_database_request};
use crate::runs;
use crate::ui::{Glyph, Icon, icons, show_error_toast, show_toast};
use crate::workspace::Tab;

/// Draws the buttons below `setting`, if its step uses a database.
pub fn draw_tools(form: Form, setting: &'static Setting) -> Option<AnyView> {
    let step = form.get_step_index().filter(|_| {
        matches!(setting.get_semantic_type(), Some(SemanticType::Connection | SemanticType::Table | SemanticType::Code))
    })?;
    let tools = DatabaseTools { tab: Tab::from_context(), form, step };
    let scope = tools.get_scope().ok().filter(|scope| find_setting(scope, SemanticType::Connection).is_some())?;
    let id = get_step_type(&form.editor.get_document(), step)?.id();
    let buttons = match setting.get_semantic_type()? {
        SemanticType::Connection => return Some(connection::draw_connection_tools(tools)),
        SemanticType::Table => vec![
            Some(tools.draw_button(
                tr!("Browse"),
                tr!("Choose from the database's tables"),
                icons::LuTable2,
                browser::choose_table,
            )),
            scope.find("returned").map(|_| {
                tools.draw_button(
                    tr!("Get columns"),
                    tr!("Return every column"),
                    icons::LuListPlus,
                    mapping::add_return_columns,
                )
            }),
            scope.find("columns").map(|_| {
                tools.draw_button(
                    tr!("Map columns"),
                    tr!("Map fields to the columns with the same names"),
                    icons::LuListPlus,
                    mapping::map_columns,
                )
            }),
            scope.find("columns").map(|_| {
                tools.draw_button(
                    "SQL",
                    tr!("Show the SQL that creates the table or adds its missing columns"),
                    icons::LuCode,
                    mapping::show_ddl,
                )
            }),
        ],
        SemanticType::Code if matches!(id, "TableInput" | "DBJoin" | "DynamicSQLRow") => vec![
            Some(tools.draw_button(
                tr!("Browse"),
                tr!("Start a query from one of the database's tables"),
                icons::LuTable2,
                browser::choose_query,
            )),
            Some(tools.draw_button(
                tr!("Get fields"),
                tr!("Get the query's columns from the database"),
                icons::LuListPlus,
                fetch_query_fields,
            )),
        ],
        _ => return None,
    };
    Some(view! { <div class="database-tools row">{buttons}</div> }.into_any())
}

/// Returns the columns of the step's table, if one of the tools has fetched them.
pub fn get_cached_columns(form: Form) -> Fields {
    let build_request = || {
        let scope = form.get_scope_in(&form.editor.get_document())?;
        let analysis = form.editor.analysis.read_untracked();
        let get_text =
            |semantic_type| Some(analysis.variables().substitute(&find_setting(&scope, semantic_type)?.get_text()));
        Some(SchemaRequest::Table {
            connection: get_text(SemanticType::Connection)?,
            schema: get_text(SemanticType::Schema)?,
            table: get_text(SemanticType::Table)?,
        })
    };
    build_request()
        .and_then(|request| form.editor.resolved_schemas.read_untracked().get(&request).cloned())
        .unwrap_or_default()
}

fn find_setting(scope: &SettingScope, semantic_type: SemanticType) -> Option<SettingRef> {
    scope.list_settings().into_iter().find(|setting| setting.setting.get_semantic_type() == Some(semantic_type))
}

/// Draws a button that starts `task` once the file is approved, and ignores clicks until the task ends.
fn draw_task_button<F: Future<Output = ToolResult> + 'static>(
    tab: Tab,
    (label, title, icon): (&'static str, &'static str, Glyph),
    task: impl Fn() -> F + Copy + 'static,
) -> AnyView {
    let is_busy = RwSignal::new(false);
    let start = move || {
        is_busy.set(true);
        tab.spawn(async move {
            task().await.unwrap_or_else(show_error_toast);
            is_busy.try_set(false);
        });
    };
    let handle_click = move |_| {
        if !is_busy.get_untracked() {
            runs::approval::run_when_approved(tab, tr!("Connect"), start);
        }
    };
    view! {
        <button class="button quiet small" title=title aria-busy=move || is_busy.get().to_string() on:click=handle_click>
            <Icon icon />{label}
        </button>
    }
    .into_any()
}

/// The context of the database tools of one step.
#[derive(Clone, Copy)]
struct DatabaseTools {
    tab: Tab,
    form: Form,
    step: usize,
}

impl DatabaseTools {
    fn draw_button<F: Future<Output = ToolResult> + 'static>(
        self,
        label: &'static str,
        title: &'static str,
        icon: Glyph,
        task: fn(DatabaseTools) -> F,
    ) -> AnyView {
        draw_task_button(self.tab, (label, title, icon), move || task(self))
    }

    /// Returns the step's current settings. Its panel may have been disposed while a request was pending.
    fn get_scope(self) -> ToolResult<SettingScope> {
        let scope = self.form.problems.try_with_untracked(|_| self.form.get_scope_in(&self.tab.editor.get_document()));
        scope.flatten().ok_or_else(|| tr!("The step is no longer selected.").to_owned())
    }

    fn get_setting(self, semantic_type: SemanticType) -> ToolResult<SettingRef> {
        find_setting(&self.get_scope()?, semantic_type).ok_or_else(|| tr!("The step has no such setting.").to_owned())
    }

    /// Returns the text of the setting with `semantic_type`, with variables expanded.
    fn get_expanded_text(self, semantic_type: SemanticType) -> ToolResult<String> {
        let setting = self.get_setting(semantic_type)?;
        let analysis = self.tab.editor.analysis.read_untracked();
        Ok(if setting.expands_variables() {
            analysis.variables().substitute(&setting.get_text())
        } else {
            setting.get_text().into()
        })
    }

    async fn send_request<T: DeserializeOwned>(self, operation: DatabaseOperation) -> ToolResult<T> {
        send_database_request(self.tab, &self.get_expanded_text(SemanticType::Connection)?, operation).await
    }

    fn build_table_request(self) -> ToolResult<SchemaRequest> {
        let connection = self.get_expanded_text(SemanticType::Connection)?;
        let schema = self.get_expanded_text(SemanticType::Schema)?;
        Ok(SchemaRequest::Table { connection, schema, table: self.get_expanded_text(SemanticType::Table)? })
    }

    async fn resolve_input_fields(self) -> ToolResult<Fields> {
        let fields = StepInput { tab: self.tab, step_index: self.step, source: None }.resolve_fields().await?;
        self.get_scope().map(|_| fields)
    }
}

async fn fetch_query_fields(tools: DatabaseTools) -> ToolResult {
    let fields = fetch_schema(
        tools.tab,
        SchemaRequest::Query {
            connection: tools.get_expanded_text(SemanticType::Connection)?,
            sql: tools.get_expanded_text(SemanticType::Code)?,
        },
    )
    .await?;
    show_toast(tr!("The query returns {names}.", names = format_names(fields.iter_names())));
    Ok(())
}

/// Formats the first of `names`, followed by the count of the rest.
fn format_names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const MAX_LISTED_NAMES: usize = 8;
    let names: Vec<_> = names.collect();
    match names.len() {
        0 => tr!("no fields").to_owned(),
        1..=MAX_LISTED_NAMES => names.join(", "),
        count => tr!(
            "{names} and {count} more",
            names = names[..MAX_LISTED_NAMES].join(", "),
            count = count - MAX_LISTED_NAMES
        ),
    }
}

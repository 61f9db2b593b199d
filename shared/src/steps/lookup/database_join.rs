//! Steps that run a query for each row, and join its rows to that row.

use crate::steps::input::table_input::{add_query_fields, resolve_query_text};
use crate::steps::prelude::*;

/// Runs a query with each row's values as parameters, and joins the result rows to that row.
#[derive(Clone, Debug, Step)]
#[step(id = "DBJoin", name = "Database join", name_zh = "数据库连接", family = Lookup, icon = LuTableCellsMerge, error_hop)]
pub struct DatabaseJoin {
    /// The query.
    pub query: JoinedQuery,
    /// The fields that are bound to the `?` placeholders, in order.
    #[setting(xml = "parameter/field")]
    pub parameters: Vec<JoinParameter>,
}

#[derive(Clone, Debug, Settings)]
pub struct JoinParameter {
    /// The field that supplies the value.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The type that Spoon assumes. A run uses the actual type of the field.
    #[setting(xml = "type", label = "Type", new = "String", tuning)]
    pub kind: ValueType,
}

impl StepLogic for DatabaseJoin {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        add_query_fields(row, &self.query.connection, self.query.build_sql(cx.variables), cx);
    }
}

/// Runs the query in a field of each row, and joins the result rows to that row. The step's SQL is only a template that
/// defines the columns of those queries.
#[derive(Clone, Debug, Step)]
#[step(id = "DynamicSQLRow", name = "Dynamic SQL row", name_zh = "执行Dynamic SQL", family = Lookup)]
#[step(icon = LuTableRowsSplit, error_hop)]
pub struct DynamicSqlRow {
    /// The template.
    pub query: JoinedQuery,
    /// The field that contains each row's query.
    #[setting(xml = "sql_fieldname", label = "SQL field", required)]
    pub sql_field: InputField,
    /// Reuse the previous result while the query is unchanged.
    #[setting(xml = "query_only_on_change", label = "Query only on change")]
    pub reuses_result: bool,
}

impl StepLogic for DynamicSqlRow {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        add_query_fields(row, &self.query.connection, self.query.build_sql(cx.variables), cx);
    }
}

#[derive(Clone, Debug, Settings)]
pub struct JoinedQuery {
    /// The database to read.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The query whose columns are added.
    #[setting(label = "SQL", language = "sql", variables_if = "replace_vars", required)]
    pub sql: Code,
    /// Replace variables in the query.
    #[setting(label = "Replace variables")]
    pub replace_vars: bool,
    /// The maximum number of rows to join to each input row. 0 means no limit.
    #[setting(xml = "rowlimit")]
    pub limit: i64,
    /// If the query returns no rows, output the input row with nulls.
    pub outer_join: bool,
}

impl JoinedQuery {
    pub fn build_sql(&self, variables: &Variables) -> String {
        resolve_query_text(&self.sql, self.replace_vars, variables)
    }
}

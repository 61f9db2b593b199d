use crate::steps::prelude::*;

/// Reads the rows of a query.
#[derive(Clone, Debug, Step)]
#[step(id = "TableInput", name = "Table input", name_zh = "表输入", family = Input, icon = LuDatabase, input = Optional)]
#[settings(inert = "row-meta")]
pub struct TableInput {
    /// The database to read.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The query. Each `?` in it takes a value from the parameter step.
    #[setting(label = "SQL", language = "sql", variables_if = "variables_active", required)]
    pub sql: Code,
    /// Replace variables in the query.
    #[setting(label = "Replace variables")]
    pub variables_active: bool,
    /// The maximum number of rows per query. 0 means no limit.
    #[setting(new = "0", integer)]
    pub limit: Templated,

    /// The step whose fields are bound to the `?` placeholders, in order.
    #[setting(section = "Parameters", xml = "lookup", label = "Insert data from step")]
    pub parameters: SourceStep,
    /// Run the query for each row of the parameter step. If off, all its rows supply the parameters of one query.
    #[setting(xml = "execute_each_row", label = "Execute for each row")]
    pub each_row: bool,

    /// Kettle leaves text as bytes until it is used.
    #[setting(section = "Kettle's tuning", xml = "lazy_conversion_active", label = "Lazy conversion", tuning)]
    pub lazy: bool,
    /// Kettle stores the query's column metadata in the file.
    #[setting(xml = "cached_row_meta_active", label = "Store column info", tuning)]
    pub stores_columns: bool,
}

/// Returns `sql`, with variables expanded if `replaces_variables` is set.
pub fn resolve_query_text(sql: &Code, replaces_variables: bool, variables: &Variables) -> String {
    if replaces_variables { sql.resolve(variables) } else { sql.into() }
}

/// Appends the columns of the query `sql` to `row`, if the host has resolved its schema.
pub(crate) fn add_query_fields(row: &mut Fields, connection: &ConnectionName, sql: String, cx: &mut FieldContext<'_>) {
    row.extend(
        cx.request_schema(SchemaRequest::Query { connection: connection.into(), sql }).into_iter().flatten().cloned(),
    );
}

impl StepLogic for TableInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        add_query_fields(row, &self.connection, resolve_query_text(&self.sql, self.variables_active, cx.variables), cx);
    }
}

use crate::steps::output::keyed::TableKey;
use crate::steps::prelude::*;
use crate::value::parse_boolean;

/// Adds columns from the first row of a table that has each row's key.
#[derive(Clone, Debug, Step)]
#[step(id = "DBLookup", name = "Database lookup", name_zh = "数据库查询", family = Lookup, icon = LuSearch, error_hop)]
pub struct DatabaseLookup {
    /// The database that contains the table.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The table's schema.
    #[setting(xml = "lookup/schema")]
    pub schema: SchemaName,
    /// The table to search.
    #[setting(xml = "lookup/table", required)]
    pub table: TableName,
    /// The key conditions. A table row matches if it satisfies all of them.
    #[setting(xml = "lookup/key")]
    pub keys: Vec<TableKey>,
    /// The columns to add.
    #[setting(xml = "lookup/value", label = "Values to return")]
    pub returned: Vec<ReturnedColumn>,
    /// The ORDER BY clause that determines the first of several matches.
    #[setting(xml = "lookup/orderby")]
    pub order_by: String,
    /// More than one match is an error.
    #[setting(xml = "lookup/fail_on_multiple", label = "Fail on multiple results")]
    pub fails_on_multiple: bool,
    /// Drop a row that has no match. If off, the row gets the default values, or is sent to the error hop.
    #[setting(xml = "lookup/eat_row_on_failure", label = "Do not pass the row if the lookup fails")]
    pub drops_misses: bool,

    /// Cache the result of each key for the rest of the run.
    #[setting(section = "Cache", label = "Enable cache")]
    pub cache: bool,
    /// The maximum number of cached keys. 0 means no limit.
    #[setting(when = "cache & !loads_all")]
    pub cache_size: i64,
    /// Read the whole table once. Keys then compare case-sensitively, and null matches null.
    #[setting(xml = "cache_load_all", label = "Load all data from table", when = "cache")]
    pub loads_all: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct ReturnedColumn {
    /// The column of the table.
    #[setting(xml = "name", required)]
    pub column: ColumnName,
    /// The new field. If empty, it has the column's name.
    #[setting(xml = "rename", legacy = "name")]
    pub field: NewField,
    /// The value for a row that has no match.
    pub default: String,
    /// The type to expect. In a run, the field has the column's type.
    #[setting(xml = "type", label = "Type")]
    pub kind: ValueType,
}

/// Returns the columns of a table, if the host has resolved its schema.
pub(crate) fn find_table_columns<'a>(
    cx: &FieldContext<'a>,
    connection: &ConnectionName,
    schema: &SchemaName,
    table: &TableName,
) -> Option<&'a Fields> {
    let schema = schema.resolve(cx.variables);
    let table = table.resolve(cx.variables);
    cx.find_resolved_schema(&SchemaRequest::Table { connection: connection.into(), schema, table })
}

impl DatabaseLookup {
    /// Appends the returned fields. A field whose declared type differs from its column's becomes a copy of the column
    /// (`DatabaseLookup.useReturnValueTypeFromDatabase`).
    pub fn append_returned_fields(&self, row: &mut Fields, columns: Option<&Fields>, variables: &Variables) {
        let keeps_type = variables.get("KETTLE_COMPATIBILITY_DB_LOOKUP_USE_FIELDS_RETURN_TYPE_CHOSEN_IN_UI");
        let columns = columns.filter(|_| keeps_type.and_then(parse_boolean) != Some(true));
        for returned_column in &self.returned {
            row.push(match columns.and_then(|columns| columns.find(&returned_column.column)) {
                Some(column) if column.kind != returned_column.kind => {
                    Field { name: (&returned_column.field).into(), ..column.clone() }
                }
                _ => Field::new(&returned_column.field, returned_column.kind).with_sql_timestamp(true),
            });
        }
    }
}

impl StepLogic for DatabaseLookup {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        self.append_returned_fields(
            row,
            find_table_columns(cx, &self.connection, &self.schema, &self.table),
            cx.variables,
        );
    }
}

use crate::steps::prelude::*;

/// Inserts rows into a table.
#[derive(Clone, Debug, Step)]
#[step(id = "TableOutput", name = "Table output", name_zh = "表输出", family = Output, icon = LuTable2, error_hop)]
pub struct TableOutput {
    /// The database to write to.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The table's schema.
    pub schema: SchemaName,
    /// The target table.
    #[setting(when = "!table_in_field", required)]
    pub table: TableName,
    /// The number of rows per commit. 0 commits once, at the end.
    #[setting(xml = "commit", label = "Commit size", new = "1000", required, integer)]
    pub commit_size: Templated,
    /// Truncate the table first, even if the input is empty.
    #[setting(label = "Truncate table", when = "!table_in_field & !partitioned")]
    pub truncate: bool,
    /// Log a row that the database rejects, and forward it. This has no effect with batch updates.
    #[setting(label = "Ignore insert errors")]
    pub ignore_errors: bool,
    /// Forward rows only after they are committed.
    #[setting(label = "Batch updates", new = true)]
    pub use_batch: bool,

    /// Map fields to columns explicitly. If off, each field is written to the column of the same name.
    #[setting(section = "Columns", label = "Specify database fields")]
    pub specify_fields: bool,
    /// The mapping from input fields to table columns.
    #[setting(xml = "fields/field", when = "specify_fields")]
    pub columns: Vec<OutputColumn>,
    /// Add the key that the database generated for each row.
    #[setting(label = "Return auto-generated key")]
    pub return_keys: bool,
    /// The output field for the generated key.
    #[setting(xml = "return_field", label = "Key field", when = "return_keys", variables)]
    pub key_field: NewField,

    /// Read the table name of each row from a field.
    #[setting(section = "Dynamic table name", xml = "tablename_in_field", label = "Table name in a field")]
    pub table_in_field: bool,
    /// The field that contains the table name.
    #[setting(xml = "tablename_field", when = "table_in_field", variables, required)]
    pub table_field: InputField,
    /// Also write the table name field to the table.
    #[setting(xml = "tablename_in_table", label = "Store the table name", new = true, when = "table_in_field")]
    pub stores_table_field: bool,
    /// Add each row's month or day to the table's name, as in `sales_202401`.
    #[setting(xml = "partitioning_enabled", label = "Partition data over tables", when = "!table_in_field")]
    pub partitioned: bool,
    /// The date field that selects the table.
    #[setting(
        xml = "partitioning_field",
        label = "Partitioning field",
        when = "partitioned & !table_in_field",
        variables,
        required
    )]
    pub date_field: InputField,
    /// Use one table per day.
    #[setting(xml = "partitioning_daily", label = "Partition data per day", when = "partitioned & !table_in_field")]
    pub daily: bool,
    /// Use one table per month, unless partitioning per day is on.
    #[setting(
        xml = "partitioning_monthly",
        label = "Partition data per month",
        new = true,
        when = "partitioned & !table_in_field"
    )]
    pub monthly: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct OutputColumn {
    /// The column of the table.
    #[setting(xml = "column_name", required)]
    pub column: ColumnName,
    /// The input field that is written to the column.
    #[setting(xml = "stream_name", required)]
    pub field: InputField,
}

impl StepLogic for TableOutput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if self.return_keys && !self.key_field.is_empty() {
            row.push(Field::new(self.key_field.resolve(cx.variables), ValueType::Integer));
        }
    }
}

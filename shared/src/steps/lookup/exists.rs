//! Steps that test whether a table or a column exists.

use crate::steps::prelude::*;

/// Adds a Boolean field that indicates whether the table named in each row exists.
#[derive(Clone, Debug, Step)]
#[step(id = "TableExists", name = "Table exists", name_zh = "检查表是否存在", family = Lookup)]
#[step(icon = LuTableProperties, error_hop)]
pub struct TableExists {
    /// The connection, the schema and the result field.
    pub existence_check: ExistenceCheck,
    /// The field that contains the table name.
    #[setting(xml = "tablenamefield", required)]
    pub table_field: InputField,
}

impl StepLogic for TableExists {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        self.existence_check.append_result_field(row, cx.variables);
    }
}

/// Adds a Boolean field that indicates whether the column named in each row exists.
#[derive(Clone, Debug, Step)]
#[step(id = "ColumnExists", name = "Column exists", family = Lookup, icon = LuColumns3, error_hop)]
pub struct ColumnExists {
    /// The connection, the schema and the result field.
    pub existence_check: ExistenceCheck,
    /// Read the table name of each row from a field.
    #[setting(xml = "istablenameInfield", label = "Table name in a field")]
    pub table_in_field: bool,
    /// The table to check.
    #[setting(xml = "tablename", when = "!table_in_field", required)]
    pub table: TableName,
    /// The field that contains the table name.
    #[setting(xml = "tablenamefield", when = "table_in_field", required)]
    pub table_field: InputField,
    /// The field that contains the column name.
    #[setting(xml = "columnnamefield", required)]
    pub column_field: InputField,
}

impl StepLogic for ColumnExists {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        self.existence_check.append_result_field(row, cx.variables);
    }
}

#[derive(Clone, Debug, Settings)]
pub struct ExistenceCheck {
    /// The database connection.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The table's schema.
    #[setting(xml = "schemaname")]
    pub schema: SchemaName,
    /// The output field for the result.
    #[setting(xml = "resultfieldname", new = "result", variables)]
    pub result_field: NewField,
}

impl ExistenceCheck {
    fn append_result_field(&self, row: &mut Fields, variables: &Variables) {
        if !self.result_field.is_empty() {
            row.push(Field::new(self.result_field.resolve(variables), ValueType::Boolean));
        }
    }
}

//! Steps that run SQL statements.

use crate::steps::prelude::*;

/// Runs SQL once, before any step reads a row, or else for each row.
#[derive(Clone, Debug, Step)]
#[step(id = "ExecSQL", name = "Execute SQL script", name_zh = "执行SQL脚本", family = Scripting)]
#[step(icon = LuSquareTerminal, input = Optional, error_hop)]
pub struct ExecuteSql {
    /// The database connection.
    #[setting(required)]
    pub connection: ConnectionName,
    /// Statements separated by semicolons, executed in auto-commit mode.
    #[setting(label = "SQL", language = "sql", variables_if = "replace_variables")]
    pub sql: Code,
    /// Replace variables in the SQL.
    pub replace_variables: bool,
    /// Send the SQL as one statement instead of splitting it at semicolons.
    #[setting(label = "Execute as a single statement")]
    pub single_statement: bool,

    /// Execute the SQL for each input row, with one field for each `?`.
    #[setting(section = "For each row", xml = "execute_each_row", label = "Execute for each row")]
    pub each_row: bool,
    /// Bind the fields as parameters. If off, their text is substituted into the SQL.
    #[setting(xml = "set_params", label = "Bind parameters", when = "each_row")]
    pub binds: bool,
    /// Enclose String fields in quotes.
    #[setting(xml = "quoteString", label = "Quote strings", when = "each_row & !binds")]
    pub quotes: bool,
    /// The fields for the `?` placeholders, in order.
    #[setting(xml = "arguments/argument", item = "name", label = "Parameters", when = "each_row")]
    pub arguments: Vec<InputField>,

    /// Fields for the number of rows that were affected.
    #[setting(section = "Row counts")]
    pub counts: CountFields,
}

impl StepLogic for ExecuteSql {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.each_row {
            cx.clear_fields(row);
        }
        self.counts.append_fields(row);
    }
}

/// Runs the SQL, or the SQL file, that a field of each row specifies.
#[derive(Clone, Debug, Step)]
#[step(id = "ExecSQLRow", name = "Execute row SQL script", name_zh = "执行SQL脚本(字段流替换)", family = Scripting)]
#[step(icon = LuSquareTerminal, error_hop)]
pub struct ExecuteRowSql {
    /// The database connection.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The field that contains the SQL.
    #[setting(label = "SQL field", required)]
    pub sql_field: InputField,
    /// The field contains the name of a file with the SQL.
    #[setting(xml = "sqlFromfile", label = "Read SQL from a file")]
    pub from_file: bool,
    /// Send the SQL as one statement instead of splitting it at semicolons.
    #[setting(xml = "sendOneStatement", label = "Execute as a single statement", absent = true)]
    pub single_statement: bool,
    /// The number of rows per commit. 0 means auto-commit.
    #[setting(xml = "commit", label = "Commit size", new = 1)]
    pub commit_size: i64,

    /// Fields for the number of rows that were affected.
    #[setting(section = "Row counts")]
    pub counts: CountFields,
}

impl StepLogic for ExecuteRowSql {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        self.counts.append_fields(row);
    }
}

#[derive(Clone, Debug, Settings)]
pub struct CountFields {
    /// The output field for the number of updated rows.
    #[setting(xml = "update_field")]
    pub updated: NewField,
    /// The output field for the number of inserted rows.
    #[setting(xml = "insert_field")]
    pub inserted: NewField,
    /// The output field for the number of deleted rows.
    #[setting(xml = "delete_field")]
    pub deleted: NewField,
    /// The output field for the number of selected rows.
    #[setting(xml = "read_field")]
    pub read: NewField,
}

impl CountFields {
    /// Returns the field names in output order. An empty name adds no field.
    pub fn list_names(&self) -> [&str; 4] {
        [&self.updated, &self.inserted, &self.deleted, &self.read]
    }

    fn append_fields(&self, row: &mut Fields) {
        let names = self.list_names().into_iter().filter(|name| !name.is_empty());
        row.extend(names.map(|name| Field::new(name, ValueType::Integer).with_size(10, 0)));
    }
}

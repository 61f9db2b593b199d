//! Steps that find a table's rows by key, and change them.

use crate::steps::prelude::*;

/// Inserts each row, or updates the rows of the table that have its key.
#[derive(Clone, Debug, Step)]
#[step(id = "InsertUpdate", name = "Insert / update", name_zh = "插入 / 更新", family = Output)]
#[step(icon = LuDatabaseBackup, error_hop)]
pub struct InsertUpdate {
    /// The target table.
    pub target: KeyedTable,
    /// The columns to write.
    #[setting(xml = "lookup/value")]
    pub columns: Vec<WrittenColumn>,
    /// Only insert rows whose key is new.
    #[setting(xml = "update_bypassed", label = "Don't perform any updates")]
    pub never_updates: bool,
}

impl StepLogic for InsertUpdate {}

/// Updates the rows of a table that have each row's key.
#[derive(Clone, Debug, Step)]
#[step(id = "Update", name = "Update", name_zh = "更新", family = Output, icon = LuPencilLine, error_hop)]
pub struct Update {
    /// The target table.
    pub target: KeyedTable,
    /// The columns to set.
    #[setting(xml = "lookup/value")]
    pub columns: Vec<ColumnValue>,
    /// Execute every update without checking whether the key exists or the values differ.
    #[setting(label = "Skip lookup")]
    pub skip_lookup: bool,
    /// Forward a row whose key is not in the table. If off, such a row is an error.
    #[setting(xml = "error_ignored", label = "Ignore lookup failure")]
    pub ignores_missing: bool,
    /// The output field that indicates whether the key was found.
    #[setting(xml = "ignore_flag_field", label = "Flag field (key found)")]
    pub found_field: NewField,
    /// Kettle sends its updates in batches.
    #[setting(section = "Kettle's tuning", label = "Batch updates", tuning)]
    pub use_batch: bool,
}

impl StepLogic for Update {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        if !self.found_field.is_empty() {
            row.push(Field::new(&self.found_field, ValueType::Boolean));
        }
    }
}

/// Deletes the rows of a table that have each row's key.
#[derive(Clone, Debug, Step)]
#[step(id = "Delete", name = "Delete", name_zh = "删除", family = Output, icon = LuTrash2, error_hop)]
pub struct Delete {
    /// The target table.
    pub target: KeyedTable,
}

impl StepLogic for Delete {}

#[derive(Clone, Debug, Settings)]
pub struct KeyedTable {
    /// The database that contains the table.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The table's schema.
    #[setting(xml = "lookup/schema")]
    pub schema: SchemaName,
    /// The target table.
    #[setting(xml = "lookup/table")]
    pub table: TableName,
    /// The number of changes per commit. 0 means auto-commit.
    #[setting(xml = "commit", label = "Commit size", absent = "0", new = "100", integer)]
    pub commit_size: Templated,
    /// The key conditions. A table row matches if it satisfies all of them.
    #[setting(xml = "lookup/key")]
    pub keys: Vec<TableKey>,
}

#[derive(Clone, Debug, Settings)]
pub struct TableKey {
    /// The column of the table.
    #[setting(xml = "field", required)]
    pub column: ColumnName,
    /// The operator that compares the column with the field.
    #[setting(xml = "condition", absent = "=")]
    pub comparator: KeyComparator,
    /// The field to compare with.
    #[setting(xml = "name", when = "comparator!=IS NULL|IS NOT NULL", required)]
    pub field: InputField,
    /// The field that contains the upper bound of BETWEEN.
    #[setting(xml = "name2", label = "Upper bound field", when = "comparator=BETWEEN", required)]
    pub upper_field: InputField,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(trimmed)]
pub enum KeyComparator {
    #[choice(code = "=", label = "=")]
    Equal,
    #[choice(code = "= ~NULL", label = "= (null matches null)")]
    EqualOrNull,
    #[choice(code = "<>", alias = "!=", label = "<>")]
    NotEqual,
    #[choice(code = "<", label = "<")]
    Less,
    #[choice(code = "<=", label = "<=")]
    LessOrEqual,
    #[choice(code = ">", label = ">")]
    Greater,
    #[choice(code = ">=", label = ">=")]
    GreaterOrEqual,
    #[choice(code = "LIKE", label = "LIKE")]
    Like,
    #[choice(code = "BETWEEN", label = "BETWEEN")]
    Between,
    #[choice(code = "IS NULL", label = "IS NULL")]
    IsNull,
    #[choice(code = "IS NOT NULL", label = "IS NOT NULL")]
    IsNotNull,
    #[choice(label = "Another operator", unknown, unsupported)]
    Other,
}

#[derive(Clone, Debug, Settings)]
pub struct ColumnValue {
    /// The column of the table.
    #[setting(xml = "name", required)]
    pub column: ColumnName,
    /// The input field that is written to the column. If empty, the field with the column's name.
    #[setting(xml = "rename")]
    pub field: InputField,
}

impl ColumnValue {
    /// The names of the column and of its field.
    pub fn get_names(&self) -> (&str, &str) {
        (&self.column, if self.field.is_empty() { &self.column } else { &self.field })
    }
}

#[derive(Clone, Debug, Settings)]
pub struct WrittenColumn {
    /// The table column and its input field.
    pub value: ColumnValue,
    /// Write the column in updates as well as in inserts.
    #[setting(absent = true)]
    pub update: bool,
}

use super::database_lookup::find_table_columns;
use crate::steps::prelude::*;

/// Looks up the technical key of the dimension version that is valid at a date, and optionally maintains a slowly
/// changing dimension.
#[derive(Clone, Debug, Step)]
#[step(id = "DimensionLookup", name = "Dimension lookup/update", name_zh = "维度查询/更新", family = Lookup)]
#[step(icon = LuHistory, new_xml = "<fields><return><use_autoinc>N</use_autoinc></return></fields>")]
pub struct DimensionLookup {
    /// The dimension's table.
    pub dimension: DimensionTable,
    /// The output field for the technical key. If empty, it has the column's name.
    #[setting(xml = "fields/return/rename")]
    pub key_field: NewField,
    /// Insert and update members and versions. If off, the step only performs lookups.
    #[setting(label = "Update the dimension", new = true)]
    pub update: bool,
    /// The columns to update, or to add to the row in lookup mode.
    #[setting(xml = "fields/field")]
    pub attributes: Vec<DimensionAttribute>,

    /// The column that numbers a member's versions.
    #[setting(section = "Versions", xml = "fields/return/version", new = "version", required)]
    pub version_column: ColumnName,
    /// The date of each row. If empty, the start of the run.
    #[setting(xml = "fields/date/name", lenient)]
    pub date_field: InputField,
    /// The column for the start of a version's validity.
    #[setting(xml = "fields/date/from", new = "date_from", required)]
    pub from_column: ColumnName,
    /// The column for the end of a version's validity.
    #[setting(xml = "fields/date/to", new = "date_to", required)]
    pub to_column: ColumnName,
    /// The year in which a first version starts.
    #[setting(label = "Min. year", absent = 1900)]
    pub min_year: i32,
    /// The year with which the last version ends.
    #[setting(label = "Max. year", absent = 2199)]
    pub max_year: i32,
    /// Use an alternative start date for versions.
    #[setting(xml = "use_start_date_alternative", label = "Use an alternative start date")]
    pub uses_alternative_start: bool,
    /// The source of the alternative start date.
    #[setting(xml = "start_date_alternative", when = "uses_alternative_start")]
    pub start: VersionStart,
    /// The field that contains the start date.
    #[setting(xml = "start_date_field_name", when = "uses_alternative_start & start=column_value", required)]
    pub start_field: InputField,

    /// The maximum number of cached members. 0 means no limit, and -1 disables the cache.
    #[setting(section = "Cache", absent = -1, new = 5000)]
    pub cache_size: i64,
    /// Read the whole table once. Keys then compare case-sensitively.
    #[setting(xml = "preload_cache", label = "Pre-load the cache", when = "!update")]
    pub preload_cache: bool,
    /// Kettle stores this and does not use it.
    #[setting(xml = "useBatch", tuning, hidden)]
    pub use_batch: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct DimensionTable {
    /// The database that contains the table.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The table's schema.
    pub schema: SchemaName,
    /// The dimension's table.
    #[setting(required)]
    pub table: TableName,
    /// The number of changes per commit. 0 means auto-commit.
    #[setting(xml = "commit", label = "Commit size", new = 100)]
    pub commit_size: i64,
    /// The columns that identify a member.
    #[setting(xml = "fields/key")]
    pub keys: Vec<NaturalKey>,
    /// The column of the technical key.
    #[setting(xml = "fields/return/name", label = "Technical key", required)]
    pub key_column: ColumnName,
    /// How new technical keys are generated.
    #[setting(xml = "fields/return/creation_method", label = "Creation of technical key")]
    pub key_source: KeySource,
    /// The database sequence that generates technical keys.
    #[setting(when = "key_source=sequence")]
    pub sequence: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct NaturalKey {
    /// The column of the table.
    #[setting(xml = "lookup", required)]
    pub column: ColumnName,
    /// The field to compare with.
    #[setting(xml = "name", required)]
    pub field: InputField,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(exact)]
pub enum KeySource {
    #[choice(code = "tablemax", label = "Table maximum + 1")]
    Maximum,
    #[choice(code = "sequence", label = "Sequence")]
    Sequence,
    #[choice(code = "autoinc", label = "Auto-increment")]
    Database,
}

#[derive(Clone, Debug, Settings)]
pub struct DimensionAttribute {
    /// The column of the table.
    #[setting(xml = "lookup", required)]
    pub column: ColumnName,
    /// The input field that is written to the column. In lookup mode, the name of the output field.
    #[setting(xml = "name")]
    pub field: String,
    /// The action when the value changes. In lookup mode, Kettle stores a type here, which has no effect.
    #[setting(xml = "update", label = "Type of dimension update", when = "update")]
    pub change: AttributeChange,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum AttributeChange {
    #[choice(code = "Insert", label = "Insert")]
    NewVersion,
    #[choice(code = "Update", label = "Update")]
    Update,
    #[choice(code = "Punch through", alias = "Y", label = "Punch through")]
    PunchThrough,
    #[choice(code = "DateInsertedOrUpdated", label = "Date of last insert or update")]
    #[choice(alias = "Date of last insert or update (without stream field as source)")]
    TimeWritten,
    #[choice(code = "DateInserted", label = "Date of last insert")]
    #[choice(alias = "Date of last insert (without stream field as source)")]
    TimeInserted,
    #[choice(code = "DateUpdated", label = "Date of last update")]
    #[choice(alias = "Date of last update (without stream field as source)")]
    TimeUpdated,
    #[choice(code = "LastVersion", label = "Last version")]
    #[choice(alias = "Last version (without stream field as source)")]
    IsLast,
}

impl AttributeChange {
    pub fn requires_field(self) -> bool {
        matches!(self, Self::NewVersion | Self::Update | Self::PunchThrough)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum VersionStart {
    #[choice(code = "none", label = "No alternative")]
    Default,
    #[choice(code = "sysdate", label = "Row date")]
    RowDate,
    #[choice(code = "trans_start", label = "Start date of transformation")]
    RangeStart,
    #[choice(code = "null", label = "Null")]
    Null,
    #[choice(code = "column_value", label = "A column value")]
    Field,
}

impl DimensionLookup {
    /// Adds the technical key and, in a lookup, the columns that it returns.
    pub fn append_returned_fields(&self, row: &mut Fields, columns: Option<&Fields>) {
        for field in row.iter_mut() {
            field.lazy = false;
            field.trim = Trim::None;
        }
        let name: &str = if self.key_field.is_empty() { &self.dimension.key_column } else { &self.key_field };
        row.push(Field::new(name, ValueType::Integer).with_size(9, 0));
        for attribute in self.attributes.iter().filter(|_| !self.update) {
            let column = columns.and_then(|columns| columns.find(&attribute.column)).cloned();
            let column = column.unwrap_or_else(|| Field::new(&attribute.column, ValueType::None));
            let name = if attribute.field.is_empty() { &column.name } else { &attribute.field }.clone();
            row.push(Field { name, ..column });
        }
    }
}

impl StepLogic for DimensionLookup {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let DimensionTable { connection, schema, table, .. } = &self.dimension;
        self.append_returned_fields(row, find_table_columns(cx, connection, schema, table));
    }
}

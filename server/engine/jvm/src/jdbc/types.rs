//! The arguments and results of JDBC operations.

use std::sync::Arc;

use samovar_core::batch::Batch;
use samovar_shared::value::{Fields, Value, ValueType};

use crate::{Decoder, Encoder, JavaException, JavaResult};

/// Selects the JDBC getter or setter of a column. It must suit the field's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accessor {
    String,
    /// Reads a String, and binds with `setCharacterStream`.
    CharacterStream,
    /// Reads a String, and binds as `Types.OTHER`, which leaves the type to the server.
    Untyped,
    Long,
    /// Also binds an Integer.
    Double,
    BigDecimal,
    Boolean,
    Bytes,
    /// Reads with `getBlob`, and binds with `setBytes`.
    Blob,
    /// This and the following two suit both Date and Timestamp fields.
    Date,
    Time,
    Timestamp,
}

impl Accessor {
    /// Returns the default for a field of type `kind`.
    pub fn from_value_type(kind: ValueType) -> Self {
        match kind {
            ValueType::None | ValueType::String | ValueType::InternetAddress => Self::String,
            ValueType::Integer => Self::Long,
            ValueType::Number => Self::Double,
            ValueType::BigNumber => Self::BigDecimal,
            ValueType::Date | ValueType::Timestamp => Self::Timestamp,
            ValueType::Boolean => Self::Boolean,
            ValueType::Binary => Self::Bytes,
        }
    }
}

/// Rows of parameters: column `i` is bound to placeholder `i + 1` with `setters[i]`.
#[derive(Clone, Copy)]
pub struct Parameters<'a> {
    pub rows: &'a Batch,
    pub setters: &'a [Accessor],
    /// The index and the time zone ID of each date column that is bound with a calendar. An empty ID is the JVM's zone.
    pub time_zones: &'a [(usize, String)],
}

impl Parameters<'_> {
    pub(super) fn write(&self, request: &mut Encoder) {
        assert_eq!(self.setters.len(), self.rows.columns().len(), "one setter for each column");
        request.write_batch(self.rows);
        self.setters.iter().for_each(|setter| _ = request.write_u8(*setter as u8));
        request.write_count(self.time_zones.len());
        self.time_zones.iter().for_each(|(index, zone_id)| _ = request.write_count(*index).write_str(zone_id));
    }
}

#[derive(Clone, Copy, Default)]
pub struct Query<'a> {
    pub sql: &'a str,
    /// One row. Without it the statement is not prepared, so a `?` in `sql` is not a placeholder.
    pub parameters: Option<Parameters<'a>>,
    /// For `setFetchSize`, or 0 for the driver's default, which may be to buffer the whole result.
    pub fetch_size: i32,
    /// For `setMaxRows`, or 0 for no limit.
    pub max_rows: usize,
}

/// A method of `DatabaseMetaData`. The result has the columns that JDBC specifies.
#[derive(Clone, Copy, Debug)]
pub enum Listing {
    Catalogs,
    Schemas,
    Tables,
    Columns,
    PrimaryKeys,
    Indexes,
    Procedures,
    ProcedureColumns,
}

/// The arguments of a [`Listing`]. `None` matches everything.
#[derive(Clone, Copy, Default)]
pub struct ListingFilter<'a> {
    pub catalog: Option<&'a str>,
    pub schema: Option<&'a str>,
    /// Of the table or procedure.
    pub name: Option<&'a str>,
}

#[derive(Clone, Debug)]
pub struct ProductInfo {
    pub database_name: String,
    pub database_version: String,
    /// The driver's name and version.
    pub driver: String,
    /// Empty if the driver does not report it.
    pub default_schema: String,
    pub supports_transactions: bool,
    pub supports_savepoints: bool,
    pub supports_batches: bool,
}

/// One column of a `ResultSetMetaData`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnDescription {
    pub label: String,
    pub name: String,
    /// A constant of `java.sql.Types`.
    pub sql_type: i32,
    pub type_name: String,
    pub precision: i32,
    pub scale: i32,
    pub display_size: i32,
    pub is_signed: bool,
}

impl ColumnDescription {
    pub fn read(input: &mut Decoder) -> JavaResult<Self> {
        Ok(Self {
            label: input.read_string()?,
            name: input.read_string()?,
            sql_type: input.read_i32()?,
            type_name: input.read_string()?,
            precision: input.read_i32()?,
            scale: input.read_i32()?,
            display_size: input.read_i32()?,
            is_signed: input.read_bool()?,
        })
    }
}

#[derive(Debug)]
pub enum QueryResult {
    /// The first result set.
    Rows(Cursor),
    /// The sum of the update counts of a statement with no result set.
    UpdateCount(u64),
}

#[derive(Debug)]
pub struct RowByRowQueryResult {
    pub rows: Batch,
    /// The number of consecutive `rows` for each row of parameters that was executed.
    pub row_counts: Vec<usize>,
    /// The error of the next row of parameters. Without one, execution may have stopped because `rows` was full.
    pub failure: Option<JavaException>,
}

/// An open result set. It closes after its last row, on an error, or with its connection.
#[derive(Debug)]
pub struct Cursor {
    pub(super) id: i32,
    pub(super) is_closed: bool,
    pub columns: Vec<ColumnDescription>,
}

/// How to read the first columns of a result: column `i` is read into `fields[i]` with `getters[i]`.
pub struct RowLayout {
    pub fields: Arc<Fields>,
    pub getters: Vec<Accessor>,
}

impl RowLayout {
    /// Uses the default getters.
    pub fn new(fields: Arc<Fields>) -> Self {
        Self { getters: fields.iter().map(|field| Accessor::from_value_type(field.kind)).collect(), fields }
    }

    pub(super) fn write<'a>(&self, request: &'a mut Encoder) -> &'a mut Encoder {
        assert_eq!(self.getters.len(), self.fields.len(), "one getter for each field");
        let columns = self.fields.iter().zip(&self.getters);
        columns.fold(request.write_count(self.fields.len()), |request, (field, getter)| {
            request.write_type(field.kind).write_u8(*getter as u8)
        })
    }
}

#[derive(Debug)]
pub struct Savepoint(pub(super) i32);

/// The result of one row of parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowStatus {
    Updated(u64),
    /// The driver reports no count.
    Succeeded,
    Failed,
}

#[derive(Debug)]
pub struct BatchResult {
    /// After a failure, a driver either continues and reports every row, or stops. The rows past the end of this list
    /// are then the one that failed and those that were not attempted. A driver may also mark every row as failed.
    pub statuses: Vec<RowStatus>,
    /// The first error.
    pub failure: Option<JavaException>,
}

#[derive(Clone, Copy)]
pub enum GeneratedKey<'a> {
    None,
    /// The column that the driver chooses.
    Default,
    Column(&'a str),
}

#[derive(Debug)]
pub struct RowByRowResult {
    /// The Integer columns `update_count` and `generated_key`, for each row that succeeded.
    pub results: Batch,
    /// The error of the next row, at which execution stopped.
    pub failure: Option<JavaException>,
}

pub struct CallParameter<'a> {
    pub accessor: Accessor,
    /// The value of an IN or INOUT parameter.
    pub input: Option<Value<'a>>,
    /// The `java.sql.Types` constant of an OUT or INOUT parameter.
    pub output_type: Option<i32>,
}

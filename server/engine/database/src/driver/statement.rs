//! SQL with its parameters. Whether the values are bound or written into the text is the driver's choice.

use std::borrow::Cow;
use std::sync::Arc;

use samovar_core::batch::Batch;
use samovar_core::error::StepResult;
use samovar_shared::sql::Syntax;
use samovar_shared::sql::script::{split_at_placeholders, trim_statement_end};
use samovar_shared::value::{Field, Fields, Value, ValueType};

use super::{Binding, ConnectionConfig, Parameter};
use crate::error::{DbError, DbResult};

/// Well below the smallest `max_allowed_packet` that MySQL has shipped with.
pub const MAX_STATEMENT_BYTES: usize = 256 << 10;

#[derive(Clone, Default)]
pub struct Statement<'a> {
    /// It has one `?` for each parameter. Without parameters, `?` is ordinary text.
    pub sql: Cow<'a, str>,
    pub parameters: Vec<BoundValue<'a>>,
    /// The caller ignores any further rows. 0 means no limit.
    pub max_rows: usize,
    pub(crate) kind: StatementKind<'a>,
}

/// What the caller reads from a statement, for drivers that must know it in advance.
#[derive(Clone, Default, PartialEq)]
pub enum StatementKind<'a> {
    /// Its rows, if it has any.
    #[default]
    Query,
    /// Only the number of affected rows.
    Update,
    /// The generated key of an INSERT, from the column that the catalog names so, or else that the driver chooses.
    InsertWithKey(Option<Cow<'a, str>>),
    /// One row with the outputs of a JDBC call escape, which has a placeholder for each element.
    Call(Vec<CallPlaceholder>),
}

#[derive(Clone, Copy, PartialEq)]
pub struct CallPlaceholder {
    /// It takes the statement's next parameter.
    pub is_input: bool,
    pub output_type: Option<ValueType>,
}

impl<'a> Statement<'a> {
    pub fn new(sql: impl Into<Cow<'a, str>>, parameters: Vec<BoundValue<'a>>) -> Self {
        Self { sql: sql.into(), parameters, max_rows: 0, kind: StatementKind::Query }
    }

    pub fn with_max_rows(self, max_rows: usize) -> Self {
        Self { max_rows, ..self }
    }

    pub(crate) fn with_kind(self, kind: StatementKind<'a>) -> Self {
        Self { kind, ..self }
    }

    /// Estimates the length of the SQL with the parameters as literals.
    pub(crate) fn estimate_byte_count(&self) -> usize {
        self.sql.len() + self.parameters.iter().map(BoundValue::estimate_byte_count).sum::<usize>()
    }
}

impl From<String> for Statement<'_> {
    fn from(sql: String) -> Self {
        Self::new(sql, Vec::new())
    }
}

impl<'a> From<&'a str> for Statement<'a> {
    fn from(sql: &'a str) -> Self {
        Self::new(sql, Vec::new())
    }
}

/// A value, and the SQL type in which it is sent.
#[derive(Clone)]
pub struct BoundValue<'a> {
    pub(crate) value: Value<'a>,
    pub(crate) binding: Binding,
    /// For a date with its own time zone: a copy of the connection's configuration that uses that zone.
    pub(crate) zoned_config: Option<Arc<ConnectionConfig>>,
}

impl BoundValue<'_> {
    /// Binds a value that belongs to no field.
    pub fn from_value(value: Value, config: &ConnectionConfig) -> StepResult<BoundValue<'static>> {
        let field = Field::new("", value.kind());
        let mut parameter = Parameter::new(0, &field, config);
        if value.is_null() {
            parameter = parameter.into_untyped();
        }
        let batch = Batch::repeat(Fields::from(vec![field]).into(), &[value], 1)?;
        Ok(parameter.bind_value(&batch, 0).into_owned())
    }

    pub fn into_owned(self) -> BoundValue<'static> {
        BoundValue { value: self.value.into_owned(), binding: self.binding, zoned_config: self.zoned_config }
    }

    fn estimate_byte_count(&self) -> usize {
        const LITERAL_OVERHEAD_BYTES: usize = 16;
        LITERAL_OVERHEAD_BYTES
            + match &self.value {
                Value::String(text) => text.len(),
                Value::Binary(bytes) => 2 * bytes.len(),
                _ => 0,
            }
    }
}

/// A user's SQL with `?` placeholders.
pub struct SqlTemplate {
    sql: String,
    /// The SQL as a JDBC `Statement` sends it: `?` is not a parameter, and may be an operator.
    plain_sql: String,
    placeholder_count: usize,
}

impl SqlTemplate {
    pub fn new(sql: &str, syntax: Syntax) -> Self {
        let sql = trim_statement_end(sql, syntax);
        let fragments = split_at_placeholders(sql, syntax);
        Self { sql: sql.to_owned(), plain_sql: fragments.join("?"), placeholder_count: fragments.len() - 1 }
    }

    pub fn count_placeholders(&self) -> usize {
        self.placeholder_count
    }

    pub fn to_plain_statement(&self) -> Statement<'_> {
        self.plain_sql.as_str().into()
    }

    /// Fails unless there is one value for each placeholder.
    pub fn bind_values<'a>(&'a self, values: Vec<BoundValue<'a>>) -> DbResult<Statement<'a>> {
        if values.len() != self.placeholder_count {
            return Err(DbError::Statement(format!(
                "the SQL has {} ? placeholders, but {} values were supplied",
                self.placeholder_count,
                values.len()
            )));
        }
        Ok(if values.is_empty() { self.to_plain_statement() } else { Statement::new(&self.sql, values) })
    }

    pub fn bind_row<'a>(&'a self, parameters: &[Parameter], batch: &'a Batch, row: u32) -> DbResult<Statement<'a>> {
        self.bind_values(parameters.iter().map(|parameter| parameter.bind_value(batch, row)).collect())
    }
}

//! Converts commands to JDBC operations. Consecutive statements with the same SQL become one, with a row of parameters
//! for each.

use std::collections::VecDeque;
use std::sync::Arc;

use samovar_core::batch::{Batch, ColumnBuilder};
use samovar_jvm::jdbc::{Accessor, CallParameter, Parameters};
use samovar_shared::dialect::jdbc_type;
use samovar_shared::sql::Syntax;
use samovar_shared::value::{Field, Fields, NANOS_PER_MILLI, Value, ValueType};

use crate::driver::{Binding, BoundValue, CallPlaceholder, Command, Control, Statement, StatementKind};
use crate::error::DbResult;

pub enum Operation {
    Control(Control),
    Execute(Execution),
}

/// One SQL text, to be executed for each row of `parameters`.
#[derive(Clone)]
pub struct Execution {
    pub sql: String,
    pub kind: StatementKind<'static>,
    pub max_rows: usize,
    pub parameters: Batch,
    setters: Vec<Accessor>,
    time_zones: Vec<(usize, String)>,
}

pub fn plan_operations(commands: &[Command], syntax: Syntax) -> DbResult<VecDeque<Operation>> {
    let is_same_execution = |first: &Command, second: &Command| matches!((first, second), (Command::Statement(first), Command::Statement(second)) if has_same_shape(first, second));
    let plan_operation = |commands: &[Command]| {
        let statements = commands.iter().filter_map(|command| match command {
            Command::Statement(statement) => Some(*statement),
            _ => None,
        });
        match &commands[0] {
            Command::Control(control) => Ok(Operation::Control(*control)),
            Command::Generated(sql) => Execution::new(&[&sql.as_str().into()], syntax).map(Operation::Execute),
            Command::Statement(_) => Execution::new(&statements.collect::<Vec<_>>(), syntax).map(Operation::Execute),
        }
    };
    commands.chunk_by(is_same_execution).map(plan_operation).collect()
}

/// Whether two statements differ only in the values of their parameters.
pub fn has_same_shape(first: &Statement, second: &Statement) -> bool {
    let get_zone = |parameter: &BoundValue| parameter.zoned_config.as_ref().map(Arc::as_ptr);
    (std::ptr::eq(&*first.sql, &*second.sql) || first.sql == second.sql)
        && first.kind == second.kind
        && first.max_rows == second.max_rows
        && first.parameters.len() == second.parameters.len()
        && first
            .parameters
            .iter()
            .zip(&second.parameters)
            .all(|(a, b)| a.binding == b.binding && get_zone(a) == get_zone(b))
}

impl Execution {
    /// `statements` have the same shape.
    pub fn new(statements: &[&Statement], syntax: Syntax) -> DbResult<Self> {
        let first = statements[0];
        let mut fields = Fields::new();
        let mut columns = Vec::new();
        let mut setters = Vec::new();
        let mut time_zones = Vec::new();
        for (index, parameter) in first.parameters.iter().enumerate() {
            let (kind, setter) = select_setter(parameter.binding, syntax);
            let mut column = ColumnBuilder::new(kind, statements.len());
            for statement in statements {
                match (&statement.parameters[index].value, kind) {
                    (Value::Date(millis), ValueType::Timestamp) => {
                        column.push(&Value::Timestamp(i128::from(*millis) * NANOS_PER_MILLI))
                    }
                    (value, ValueType::String) if let Some(text) = format_untyped(value) => column.push(&text.into()),
                    (value, _) => column.push(value),
                }?;
            }
            fields.push(Field::new("", kind));
            columns.push(column.finish());
            setters.push(setter);
            time_zones.extend(
                parameter.zoned_config.as_ref().map(|config| (index, config.format_settings.zone().id().to_owned())),
            );
        }
        let kind = match &first.kind {
            StatementKind::Query => StatementKind::Query,
            StatementKind::Update => StatementKind::Update,
            StatementKind::InsertWithKey(column) => {
                StatementKind::InsertWithKey(column.as_ref().map(|name| name.to_string().into()))
            }
            StatementKind::Call(placeholders) => StatementKind::Call(placeholders.clone()),
        };
        let parameters = Batch::new(Arc::new(fields), columns, statements.len());
        Ok(Self { sql: first.sql.to_string(), kind, max_rows: first.max_rows, parameters, setters, time_zones })
    }

    pub fn get_parameters(&self) -> Parameters<'_> {
        Parameters { rows: &self.parameters, setters: &self.setters, time_zones: &self.time_zones }
    }

    /// Returns None if the statement is not prepared, so that `?` is not a placeholder.
    pub fn find_parameters(&self) -> Option<Parameters<'_>> {
        (!self.setters.is_empty()).then(|| self.get_parameters())
    }

    /// Removes the rows of parameters from `row_count` onward, and returns their execution.
    pub fn split_off(&mut self, row_count: usize) -> Option<Self> {
        let remaining_count = self.parameters.len().checked_sub(row_count).filter(|count| *count > 0)?;
        let remainder = Self { parameters: self.parameters.slice(row_count, remaining_count), ..self.clone() };
        self.parameters = self.parameters.slice(0, row_count);
        Some(remainder)
    }

    /// Returns the arguments of a call with the first row of parameters.
    pub fn list_call_parameters(&self, placeholders: &[CallPlaceholder]) -> Vec<CallParameter<'_>> {
        let mut inputs = self.parameters.iter_row(0).zip(self.setters.iter().copied());
        let build_parameter = |placeholder: &CallPlaceholder| {
            let (input, setter) = if placeholder.is_input { inputs.next() } else { None }.unzip();
            let accessor =
                setter.unwrap_or(Accessor::from_value_type(placeholder.output_type.unwrap_or(ValueType::String)));
            CallParameter { accessor, input, output_type: placeholder.output_type.map(|_| get_jdbc_type(accessor)) }
        };
        placeholders.iter().map(build_parameter).collect()
    }
}

/// `ValueMetaBase.setPreparedStatementValue`. Only PostgreSQL's driver leaves a type to the server.
fn select_setter(binding: Binding, syntax: Syntax) -> (ValueType, Accessor) {
    match binding {
        Binding::Untyped if syntax == Syntax::Postgres => (ValueType::String, Accessor::Untyped),
        Binding::Text | Binding::Untyped => (ValueType::String, Accessor::String),
        Binding::Integer => (ValueType::Integer, Accessor::Long),
        Binding::Double => (ValueType::Number, Accessor::Double),
        Binding::Decimal => (ValueType::BigNumber, Accessor::BigDecimal),
        Binding::Boolean => (ValueType::Boolean, Accessor::Boolean),
        Binding::Bytes => (ValueType::Binary, Accessor::Bytes),
        Binding::Date => (ValueType::Timestamp, Accessor::Date),
        Binding::Instant => (ValueType::Timestamp, Accessor::Timestamp),
    }
}

/// Returns the type with which Kettle registers an output parameter.
fn get_jdbc_type(accessor: Accessor) -> i32 {
    match accessor {
        Accessor::Long => jdbc_type::BIGINT,
        Accessor::Double => jdbc_type::DOUBLE,
        Accessor::BigDecimal => jdbc_type::DECIMAL,
        Accessor::Boolean => jdbc_type::BOOLEAN,
        Accessor::Bytes | Accessor::Blob => jdbc_type::VARBINARY,
        Accessor::Date | Accessor::Time | Accessor::Timestamp => jdbc_type::TIMESTAMP,
        Accessor::String | Accessor::CharacterStream | Accessor::Untyped => jdbc_type::VARCHAR,
    }
}

/// Returns the text of a number that is bound as [`Binding::Untyped`].
#[inline]
fn format_untyped(value: &Value) -> Option<String> {
    match value {
        Value::Integer(number) => Some(number.to_string()),
        Value::Number(number) => Some(zmij::Buffer::new().format(*number).trim_end_matches(".0").to_owned()),
        Value::BigNumber(number) => Some(number.to_plain_string()),
        _ => None,
    }
}

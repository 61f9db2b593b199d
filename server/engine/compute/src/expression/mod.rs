//! Evaluates a parsed expression for each row of a batch. The two languages differ only in their [`Language`].
//!
//! [`Program::run`] defines the results. [`Program::compile_columns`] lowers an expression to the faster [`columnar`].

mod cache;
pub mod columnar;
mod datum;
mod doubles;
mod formula;
mod java;
mod lowering;
mod text;

use std::sync::Arc;

use cache::EvaluationCache;
use columnar::{Builder, ColumnProgram, Vector};
pub use datum::Datum;
pub use formula::Patterns as LocalePatterns;
use lowering::Lowering;
use parking_lot::Mutex;
use samovar_core::batch::Column;
use samovar_core::error::{StepResult, fail};
use samovar_shared::error::Failure;
use samovar_shared::expression::{Expression, Node};
use samovar_shared::value::{Fields, FormatSettings, Value, ValueError, ValueType};

/// The reason that an evaluation produced no value.
pub enum EvaluationError {
    /// A formula's NA, which a null operand also raises. The output field is set to null.
    NotAvailable,
    Failed(ValueError),
}

impl From<ValueError> for EvaluationError {
    fn from(error: ValueError) -> Self {
        Self::Failed(error)
    }
}

type EvaluationResult<T> = Result<T, EvaluationError>;

fn raise_error<T>(message: impl Into<Failure>) -> EvaluationResult<T> {
    Err(ValueError::new(message).into())
}

/// Implemented by the function enum of each expression language.
pub trait Language: Copy + Send + Sync + 'static {
    const HAS_CASE_SENSITIVE_FIELD_NAMES: bool;

    /// Applies type-dependent rewrites to the tree. The fields are in the order of [`Expression::fields`].
    fn prepare(_root: &mut Node<Self>, _fields: &Fields) {}

    /// Whether the expression can read fields that [`Expression::fields`] does not list.
    fn has_dynamic_references(_root: &Node<Self>) -> bool {
        false
    }

    /// Adds the kernels that compute `root` as a `kind`. Returns `None` if a construct or the conversion has none.
    fn lower(root: &Node<Self>, lowering: &mut Lowering, kind: ValueType) -> Option<Vector>;

    fn evaluate<'a>(root: &'a Node<Self>, row: &mut Row<'a, '_>) -> EvaluationResult<Datum<'a>>;
}

/// An expression whose fields are bound to columns.
pub struct Program<L> {
    root: Node<L>,
    /// The column index of each field that the expression references.
    column_indices: Vec<usize>,
    fields: Arc<Fields>,
    format_settings: FormatSettings,
    /// Idle caches. One is created for each batch that is evaluated concurrently.
    cache_pool: Mutex<Vec<EvaluationCache>>,
}

impl<L: Language> Program<L> {
    pub fn bind(expression: Expression<L>, fields: &Arc<Fields>, format_settings: &FormatSettings) -> StepResult<Self> {
        let Expression { mut root, fields: names } = expression;
        let column_indices = samovar_core::binding::find_column_indexes(fields, &names)?;
        for (name, field_name) in
            names.iter().zip(column_indices.iter().map(|column_index| &fields[*column_index].name))
        {
            if L::HAS_CASE_SENSITIVE_FIELD_NAMES && name != field_name {
                fail!(
                    InvalidSetting,
                    "field names are case-sensitive in Java expressions: replace {name:?} with {field_name:?}"
                );
            }
        }
        L::prepare(&mut root, &column_indices.iter().map(|column_index| fields[*column_index].clone()).collect());
        Ok(Self {
            root,
            column_indices,
            fields: fields.clone(),
            format_settings: format_settings.clone(),
            cache_pool: Mutex::default(),
        })
    }

    /// Returns the column program whose one output is the result as a `kind`, if the expression has one.
    pub fn compile_columns(&self, kind: ValueType) -> Option<ColumnProgram> {
        if !columnar::is_enabled() {
            return None;
        }
        let mut lowering = Lowering {
            builder: Builder::default(),
            fields: &self.fields,
            column_indices: &self.column_indices,
            format_settings: &self.format_settings,
        };
        let result = L::lower(&self.root, &mut lowering, kind)?;
        lowering.builder.finish(vec![result])
    }

    /// Evaluates the expression for each of `row_indexes`, and calls `on_result` with the row index and the result.
    pub fn run(
        &self,
        columns: &[Column],
        row_indexes: impl Iterator<Item = usize>,
        mut on_result: impl FnMut(usize, Result<Datum<'_>, ValueError>) -> StepResult,
    ) -> StepResult {
        let mut cache = self.cache_pool.lock().pop().unwrap_or_else(|| EvaluationCache::new(&self.format_settings));
        let mut row = Row {
            columns,
            fields: &self.fields,
            column_indices: &self.column_indices,
            index: 0,
            cache: &mut cache,
            stack: Vec::new(),
        };
        for row_index in row_indexes {
            row.index = row_index;
            row.stack.clear();
            let result = L::evaluate(&self.root, &mut row).or_else(|error| match error {
                EvaluationError::NotAvailable => Ok(Datum::Null),
                EvaluationError::Failed(error) => Err(error),
            });
            on_result(row_index, result)?;
        }
        self.cache_pool.lock().push(cache);
        Ok(())
    }
}

pub struct Row<'a, 't> {
    columns: &'a [Column],
    fields: &'a Fields,
    column_indices: &'a [usize],
    index: usize,
    cache: &'t mut EvaluationCache,
    /// The arguments of the Java calls in progress.
    stack: Vec<Datum<'a>>,
}

impl<'a> Row<'a, '_> {
    /// A Date that was read from a database is a Timestamp here, as it is in Kettle.
    fn get_value(&self, column_index: usize) -> Value<'a> {
        self.fields[column_index].to_java_value(self.columns[column_index].get(self.index))
    }
}

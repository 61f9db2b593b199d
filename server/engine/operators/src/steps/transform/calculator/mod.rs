//! The Calculator step. Evaluates one calculation at a time over a whole batch.

mod arithmetic;
mod dates;
mod files;
mod numbers;
mod text;

use samovar_shared::settings::Choice;
use samovar_shared::steps::transform::calculator::{Calculation, Calculator};
use samovar_shared::steps::transform::calculator_function::CalculatorFunction as Function;

use crate::common::columns::{OnError, compute_column, convert_column};
use crate::prelude::*;

type ValueResult<T> = Result<T, ValueError>;

/// Computes a result column from the argument columns. A failed row is reported to `OnError` and set to null.
type Kernel = Box<dyn Fn(&[&Column], OnError) -> StepResult<Column> + Send + Sync>;

/// A kernel and its result type, before conversion to the calculation's declared type.
struct Formula(ValueType, Kernel);

impl Formula {
    /// `compute_value` receives A, B and C. An argument that the calculation does not specify is null.
    fn from_row_function(
        kind: ValueType,
        compute_value: impl for<'a> Fn([Value<'a>; 3]) -> ValueResult<Value<'a>> + Send + Sync + 'static,
    ) -> Self {
        let kernel = move |columns: &[&Column], on_error: OnError| {
            let get_arguments =
                |row| [0, 1, 2].map(|index| columns.get(index).map_or(Value::Null, |column| column.get(row)));
            compute_column(kind, columns[0].len(), on_error, |row| compute_value(get_arguments(row)))
        };
        Self(kind, Box::new(kernel))
    }
}

/// What a formula is built from.
struct Binding<'a> {
    function: Function,
    /// The formats of those of A, B and C that the calculation specifies.
    formats: Vec<TextFormat>,
    target: &'a Field,
    cx: &'a StepContext,
}

impl Binding<'_> {
    /// Returns the formats of the first `N` arguments, or an error if one is missing.
    fn require_formats<const N: usize>(&self) -> StepResult<[TextFormat; N]> {
        match self.formats.first_chunk() {
            Some(formats) => Ok(formats.clone()),
            None => fail!(
                InvalidSetting,
                "{} needs a field for {}",
                self.function.label(),
                ["A", "B", "C"][self.formats.len()]
            ),
        }
    }
}

struct BoundCalculation {
    argument_indexes: Vec<usize>,
    operation: Operation,
    /// Converts from the formula's result type to the calculation's declared type.
    result_converter: Converter,
    is_output: bool,
}

enum Operation {
    Constant(Value<'static>),
    Kernel(Kernel),
}

impl Operator for Calculator {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let all_fields = self.append_results(&input);
        let mut calculations = Vec::new();
        for (calculation_index, calculation) in self.calculations.iter().enumerate() {
            let bound_calculation =
                BoundCalculation::new(self, calculation, &all_fields, &all_fields[input.len() + calculation_index], cx);
            calculations.push(
                bound_calculation
                    .with_context(|| format!("calculation {} ({:?})", calculation_index + 1, calculation.name))?,
            );
        }
        cx.map(move |batch, rejects| {
            let mut columns = batch.columns().to_vec();
            for calculation in &calculations {
                let name = &calculation.result_converter.target().name;
                let on_error = &mut |row, cause: ValueError| rejects.add(row, RowError::fatal(cause.in_field(name)));
                columns.push(calculation.apply(&columns, &all_fields, batch.len(), on_error)?);
            }
            let results = columns.drain(input.len()..).zip(&calculations);
            Ok(batch
                .extend(&fields, results.filter_map(|(column, calculation)| calculation.is_output.then_some(column))))
        })
        .await
    }
}

impl BoundCalculation {
    fn new(
        step: &Calculator,
        calculation: &Calculation,
        all_fields: &Fields,
        target: &Field,
        cx: &StepContext,
    ) -> StepResult<Self> {
        if calculation.name.is_empty() || calculation.a.is_empty() || target.kind == ValueType::None {
            fail!(InvalidSetting, "a name, a type and an argument A are required");
        }
        // The calculation's mask and symbols apply to both parsing from and formatting to text.
        let build_converter = |kind| {
            let source_field = Field::new("", kind).with_mask(&target.mask);
            Converter::new(
                &source_field.with_symbols(&calculation.decimal, &calculation.group, &calculation.currency),
                target,
                cx.format_settings(),
            )
        };
        if calculation.function == Function::Constant {
            let result_converter = build_converter(ValueType::String);
            let value = result_converter.convert(calculation.constant.clone().into())?;
            return Ok(Self {
                argument_indexes: Vec::new(),
                operation: Operation::Constant(value),
                result_converter,
                is_output: !calculation.remove,
            });
        }
        let names = [&calculation.a, &calculation.b, &calculation.c];
        find_column_indexes(all_fields, names.into_iter().filter(|name| !name.is_empty()))?;
        let argument_indexes = find_column_indexes(all_fields, names.into_iter().take_while(|name| !name.is_empty()))?;
        let formats =
            argument_indexes.iter().map(|&index| TextFormat::new(&all_fields[index], cx.format_settings())).collect();
        let Formula(kind, kernel) =
            build_formula(&Binding { function: calculation.function, formats, target, cx }, step)?;
        Ok(Self {
            argument_indexes,
            operation: Operation::Kernel(kernel),
            result_converter: build_converter(kind),
            is_output: !calculation.remove,
        })
    }

    fn apply(
        &self,
        columns: &[Column],
        all_fields: &Fields,
        row_count: usize,
        on_error: OnError,
    ) -> StepResult<Column> {
        let kernel = match &self.operation {
            Operation::Constant(value) => return Column::repeat(self.result_converter.target().kind, value, row_count),
            Operation::Kernel(kernel) => kernel,
        };
        // The result of a later calculation is still null.
        let get_argument = |&index: &usize| {
            columns.get(index).cloned().unwrap_or_else(|| Column::new_null(all_fields[index].kind, row_count))
        };
        let arguments: Vec<_> = self.argument_indexes.iter().map(get_argument).collect();
        convert_column(&kernel(&arguments.iter().collect::<Vec<_>>(), on_error)?, &self.result_converter, on_error)
    }
}

fn build_formula(binding: &Binding, step: &Calculator) -> StepResult<Formula> {
    let kind = binding.formats[0].field().kind;
    Ok(match binding.function {
        Function::None => Formula::from_row_function(binding.target.kind, |_| Ok(Value::Null)),
        Function::Copy => Formula(kind, Box::new(|columns, _| Ok(columns[0].without_source()))),
        Function::FirstNotNull => {
            let [format_a, format_b] = binding.require_formats()?;
            let converter = Converter::new(format_b.field(), format_a.field(), binding.cx.format_settings());
            Formula::from_row_function(
                kind,
                move |[a, b, _]| if a.is_null() { converter.convert(b) } else { format_a.convert(a, kind) },
            )
        }
        _ => {
            let builders = [arithmetic::build_formula, dates::build_formula, text::build_formula];
            let result = builders.into_iter().find_map(|build| build(binding).transpose());
            result.unwrap_or_else(|| files::build_formula(binding, step.fail_on_missing_file))?
        }
    })
}

/// Kettle's `getInteger`. Empty text is null.
fn convert_to_integer(format: &TextFormat, value: Value) -> ValueResult<Option<i64>> {
    let value = if let Value::Integer(_) = value { value } else { format.convert(value, ValueType::Integer)? };
    Ok(if let Value::Integer(number) = value { Some(number) } else { None })
}

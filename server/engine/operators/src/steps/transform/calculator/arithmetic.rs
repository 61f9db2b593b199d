//! Sums, products and rounding. The type of A decides the arithmetic, and the other arguments are converted to it.

use arrow_buffer::NullBuffer;
use samovar_shared::value::{Decimal, Rounding};
use samovar_shared::variables::Variables;

use super::numbers::{DivisionPrecision, Number};
use super::{Binding, Formula, Function, ValueResult, convert_to_integer};
use crate::common::columns::{OnError, convert_column, replace_rows};
use crate::prelude::*;

const MAX_REPEATED_TEXT_BYTES: usize = 1 << 24;

/// Java's rounding modes in the order of their numeric codes, starting at Kettle's extension -1.
const ROUNDING_MODES: [(&str, Rounding); 8] = [
    ("HALF_CEILING", Rounding::HalfCeiling),
    ("UP", Rounding::Up),
    ("DOWN", Rounding::Down),
    ("CEILING", Rounding::Ceiling),
    ("FLOOR", Rounding::Floor),
    ("HALF_UP", Rounding::HalfUp),
    ("HALF_DOWN", Rounding::HalfDown),
    ("HALF_EVEN", Rounding::HalfEven),
];

/// Returns the number of operands, and the number of arguments after them (the scale and the rounding mode).
fn get_arity(function: Function) -> Option<(usize, usize)> {
    use samovar_shared::steps::transform::calculator_function::CalculatorFunction::*;
    Some(match function {
        Square | SquareRoot | Abs | Round | RoundHalfUp | Ceiling | Floor => (1, 0),
        RoundToScale | RoundHalfUpToScale | RoundInMode => (1, 1),
        RoundInModeToScale => (1, 2),
        Add | Subtract | Multiply | Divide | Remainder | Hypotenuse | Percentage | LessPercent | PlusPercent => (2, 0),
        AddThree | AddProduct => (3, 0),
        _ => return Option::None,
    })
}

pub fn build_formula(binding: &Binding) -> StepResult<Option<Formula>> {
    let Some((operand_count, option_count)) = get_arity(binding.function) else { return Ok(None) };
    let formats = match operand_count + option_count {
        1 => binding.require_formats::<1>()?.to_vec(),
        2 => binding.require_formats::<2>()?.to_vec(),
        _ => binding.require_formats::<3>()?.to_vec(),
    };
    let kinds: Vec<_> = formats.iter().map(|format| format.field().kind).collect();
    let kind = match (binding.function, &kinds[..]) {
        (Function::Add | Function::AddThree, [ValueType::String, ..]) => {
            return Ok(Some(build_concat_formula(formats)));
        }
        (Function::Add | Function::AddThree, [ValueType::Boolean, ..]) => return Ok(Some(build_or_formula(formats))),
        (Function::Multiply, [ValueType::String, count]) if count.is_numeric() => {
            return Ok(Some(build_repeat_formula(formats, 0)));
        }
        (Function::Multiply, [count, ValueType::String]) if count.is_numeric() => {
            return Ok(Some(build_repeat_formula(formats, 1)));
        }
        (Function::Subtract, [first, _]) if !first.is_numeric() => ValueType::Integer,
        (Function::Remainder, _) => binding.target.kind,
        _ => kinds[0],
    };
    let argument_types = std::iter::repeat_n(kind, operand_count).chain(std::iter::repeat(ValueType::Integer));
    let build_converter = |(format, kind): (&TextFormat, _)| {
        Converter::new(format.field(), &Field::new("", kind), format.format_settings())
    };
    let converters: Vec<_> = formats.iter().zip(argument_types).map(build_converter).collect();
    let arithmetic = Arithmetic::new(binding.function, converters, binding.cx.variables())?;
    Ok(Some(Formula(
        kind,
        match kind {
            ValueType::Integer => Box::new(move |columns, on_error| arithmetic.apply::<i64>(columns, on_error)),
            ValueType::Number => Box::new(move |columns, on_error| arithmetic.apply::<f64>(columns, on_error)),
            ValueType::BigNumber => Box::new(move |columns, on_error| arithmetic.apply::<Decimal>(columns, on_error)),
            // Kettle fails only on a row in which no argument is null.
            _ => return Ok(Some(build_non_numeric_formula(kind, operand_count + option_count, binding))),
        },
    )))
}

fn build_non_numeric_formula(kind: ValueType, argument_count: usize, binding: &Binding) -> Formula {
    let subject = if binding.function == Function::Remainder { "the result" } else { "A" };
    Formula::from_row_function(binding.target.kind, move |values| {
        match values[..argument_count].iter().any(Value::is_null) {
            true => Ok(Value::Null),
            false => Err(ValueError::new(format!("{subject} is of type {kind}, and the calculation needs a number"))),
        }
    })
}

fn build_concat_formula(formats: Vec<TextFormat>) -> Formula {
    Formula::from_row_function(ValueType::String, move |values| {
        let get_text = |(format, value): (&TextFormat, _)| format.to_text(value).filter(|_| !Value::is_null(value));
        Ok(formats.iter().zip(&values).map(get_text).collect::<Option<String>>().into())
    })
}

fn build_or_formula(formats: Vec<TextFormat>) -> Formula {
    Formula::from_row_function(ValueType::Boolean, move |values| {
        if values[..formats.len()].iter().any(Value::is_null) {
            return Ok(Value::Null);
        }
        let mut flags = formats.iter().zip(values).map(|(format, value)| format.convert(value, ValueType::Boolean));
        flags.try_fold(false, |any, flag| Ok(any | (flag? == true.into()))).map(Value::from)
    })
}

/// Repeats a text argument by a numeric one. A negative count returns the text once.
fn build_repeat_formula(formats: Vec<TextFormat>, text_index: usize) -> Formula {
    Formula::from_row_function(ValueType::String, move |values| {
        let count = convert_to_integer(&formats[1 - text_index], values[1 - text_index].as_borrowed())?;
        let Some((text, count)) = formats[text_index].to_text(&values[text_index]).zip(count) else {
            return Ok(Value::Null);
        };
        let count = usize::try_from(count).unwrap_or(1);
        if text.len().saturating_mul(count) > MAX_REPEATED_TEXT_BYTES {
            return Err(ValueError::new(format!("the text repeated {count} times exceeds the limit of 16 MB")));
        }
        Ok(text.repeat(count).into())
    })
}

struct Arithmetic {
    function: Function,
    converters: Vec<Converter>,
    division: DivisionPrecision,
    /// The rounding mode of ROUND( A , B ).
    default_rounding: Rounding,
}

impl Arithmetic {
    fn new(function: Function, converters: Vec<Converter>, variables: &Variables) -> StepResult<Self> {
        const PRECISION: &str = "KETTLE_BIGDECIMAL_DIVISION_PRECISION";
        let find_mode =
            |name: &str| ROUNDING_MODES.iter().find(|(mode_name, _)| *mode_name == name).map(|(_, mode)| *mode);
        let precision = match variables.get(PRECISION).map_or(Ok(0), str::parse::<i16>) {
            Ok(precision) => usize::try_from(precision).ok().filter(|precision| *precision > 0),
            Err(_) => fail!(InvalidSetting, "the variable {PRECISION} is not a number of digits"),
        };
        let mode =
            variables.get("KETTLE_BIGDECIMAL_DIVISION_ROUNDING_MODE").and_then(find_mode).unwrap_or(Rounding::HalfEven);
        let is_half_even =
            variables.get("ROUND_2_MODE").is_some_and(|mode| mode.eq_ignore_ascii_case("ROUND_HALF_EVEN"));
        let default_rounding = if is_half_even { Rounding::HalfEven } else { Rounding::HalfCeiling };
        Ok(Self { function, converters, division: precision.map(|precision| (precision, mode)), default_rounding })
    }

    fn apply<N: Number>(&self, arguments: &[&Column], on_error: OnError) -> StepResult<Column> {
        let arguments = &arguments[..self.converters.len()];
        // Kettle checks for a null argument before it converts any.
        let has_null = |row: usize| arguments.iter().any(|column| column.get(row).is_null());
        let mut columns = Vec::new();
        for (column, converter) in arguments.iter().zip(&self.converters) {
            columns.push(convert_column(column, converter, &mut |row, cause| {
                if !has_null(row) {
                    on_error(row, cause)
                }
            })?);
        }
        let result = self.calculate::<N>(&columns, on_error);
        if self.function == Function::Add && arguments[1].has_type(ValueType::String) {
            // If B is empty text, the result is A.
            return Ok(replace_rows(&result, &columns[0], |row| {
                (!has_null(row) && result.get(row).is_null()).then_some(row)
            }));
        }
        Ok(result)
    }

    fn calculate<N: Number>(&self, columns: &[Column], on_error: OnError) -> Column {
        let [first, second, third] = [0, 1, 2].map(|index: usize| &columns[index.min(columns.len() - 1)]);
        let a = N::create_reader(first);
        let b = N::create_reader(second);
        let c = N::create_reader(third);
        let scale = i64::create_reader(second);
        let mode_number = i64::create_reader(third);
        let get_mode = |row| {
            let entry =
                usize::try_from(mode_number(row).saturating_add(1)).ok().and_then(|index| ROUNDING_MODES.get(index));
            entry
                .map(|(_, mode)| *mode)
                .ok_or_else(|| ValueError::new("the rounding mode must be a number from -1 to 6"))
        };
        let hundred = N::from_integer(100);
        let division = self.division;
        let compute_percentage = |row| a(row).try_multiply(&b(row))?.try_divide(&hundred, division);
        let nulls = columns.iter().fold(None, |nulls, column| NullBuffer::union(nulls.as_ref(), column.validity()));
        let rows = RowEvaluator { row_count: first.len(), nulls, on_error };
        match self.function {
            Function::Add => rows.evaluate(|row| a(row).try_add(&b(row))),
            Function::Subtract => rows.evaluate(|row| a(row).try_subtract(&b(row))),
            Function::Multiply | Function::Square => rows.evaluate(|row| a(row).try_multiply(&b(row))),
            Function::Divide => rows.evaluate(|row| a(row).try_divide(&b(row), division)),
            Function::Remainder => rows.evaluate(|row| a(row).try_remainder(&b(row))),
            Function::AddThree => rows.evaluate(|row| a(row).try_add(&b(row))?.try_add(&c(row))),
            Function::AddProduct => rows.evaluate(|row| a(row).try_add(&b(row).try_multiply(&c(row))?)),
            Function::SquareRoot => rows.evaluate(|row| N::from_root(a(row).to_f64().sqrt())),
            Function::Hypotenuse => {
                rows.evaluate(|row| N::from_root((a(row).to_f64().powi(2) + b(row).to_f64().powi(2)).sqrt()))
            }
            Function::Percentage => rows.evaluate(|row| hundred.try_multiply(&a(row))?.try_divide(&b(row), division)),
            Function::LessPercent => rows.evaluate(|row| a(row).try_subtract(&compute_percentage(row)?)),
            Function::PlusPercent => rows.evaluate(|row| a(row).try_add(&compute_percentage(row)?)),
            Function::Abs => rows.evaluate(|row| a(row).try_abs()),
            Function::RoundToScale => rows.evaluate(|row| a(row).try_round(scale(row), self.default_rounding)),
            Function::RoundHalfUpToScale => rows.evaluate(|row| a(row).try_round(scale(row), Rounding::HalfUp)),
            Function::RoundInMode => rows.evaluate(|row| a(row).try_round(0, get_mode(row)?)),
            Function::RoundInModeToScale => rows.evaluate(|row| a(row).try_round(scale(row), get_mode(row)?)),
            Function::RoundHalfUp => rows.evaluate(|row| a(row).try_round(0, Rounding::HalfUp)),
            Function::Ceiling => rows.evaluate(|row| Ok(a(row).round_to_integral(Rounding::Ceiling))),
            Function::Floor => rows.evaluate(|row| Ok(a(row).round_to_integral(Rounding::Floor))),
            _ => rows.evaluate(|row| a(row).try_round(0, Rounding::HalfCeiling)),
        }
    }
}

struct RowEvaluator<'a> {
    row_count: usize,
    nulls: Option<NullBuffer>,
    on_error: OnError<'a>,
}

impl RowEvaluator<'_> {
    /// Null rows are computed too, from their unspecified values, since that is faster than checking validity.
    #[inline]
    fn evaluate<N: Number>(self, compute_value: impl Fn(usize) -> ValueResult<N>) -> Column {
        let values = (0..self.row_count).map(|row| {
            compute_value(row).unwrap_or_else(|cause| {
                if self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                    (self.on_error)(row, cause);
                }
                N::default()
            })
        });
        N::build_column(values.collect(), self.nulls)
    }
}

//! Formula aggregate functions, which take any number of arguments.

use samovar_shared::expression::formula::Function;
use samovar_shared::value::Decimal;

use super::numbers::{divide, from_double};
use super::operand::Operand;
use super::{Call, Implementation};
use crate::expression::{EvaluationResult, raise_error};

pub fn find_implementation(function: Function) -> Option<Implementation> {
    Some(match function {
        Function::Sum | Function::SumA => |call| Ok(add_numbers(&get_numbers(call)?).into()),
        Function::Average | Function::AverageA => |call| {
            let numbers = get_numbers(call)?;
            Ok(divide(&add_numbers(&numbers), &(numbers.len() as i64).into())?.into())
        },
        Function::Min | Function::MinA | Function::Max | Function::MaxA => |call| {
            let numbers = get_numbers(call)?.into_iter();
            // Of equal numbers the first is selected, which determines the scale of the result.
            match if matches!(call.function, Function::Min | Function::MinA) {
                numbers.min()
            } else {
                numbers.rev().max()
            } {
                None if !call.arguments.is_empty() => raise_error("the arguments hold no number"),
                extreme => Ok(extreme.unwrap_or_default().into()),
            }
        },
        Function::Var => |call| {
            let numbers = call.get_all(Call::get_double)?;
            let count = numbers.len() as f64;
            let mean = numbers.iter().sum::<f64>() / count;
            from_double(numbers.iter().map(|number| (number - mean) * (number - mean)).sum::<f64>() / (count - 1.0))
        },
        Function::Count => |call| {
            let counts =
                call.get_all(|call, index| Ok(get_argument_numbers(call, index).map_or(0, |numbers| numbers.len())))?;
            Ok((counts.iter().sum::<usize>() as i64).into())
        },
        // An error counts as a value, and so does a null field.
        Function::CountA => |call| {
            let counts = call.get_all(|call, index| {
                Ok(match call.get(index) {
                    Ok(Operand::Omitted) => 0,
                    Ok(value) => value.into_elements().len(),
                    Err(_) => 1,
                })
            })?;
            Ok((counts.iter().sum::<usize>() as i64).into())
        },
        // Only a field that holds an array can have blank elements, and a null field raises NA.
        Function::CountBlank => |call| call.get(0).map(|_| Decimal::ZERO.into()),
        _ => return None,
    })
}

fn add_numbers(numbers: &[Decimal]) -> Decimal {
    numbers.iter().fold(Decimal::ZERO, |sum, number| &sum + number)
}

fn get_numbers(call: &mut Call) -> EvaluationResult<Vec<Decimal>> {
    Ok(call.get_all(get_argument_numbers)?.concat())
}

/// Non-numeric array elements are skipped. The functions whose names end in A treat non-numeric text as 0.
fn get_argument_numbers(call: &mut Call, index: usize) -> EvaluationResult<Vec<Decimal>> {
    let is_lenient = matches!(call.function, Function::SumA | Function::AverageA | Function::MinA | Function::MaxA);
    match call.get(index)? {
        array @ Operand::Array(_) => {
            let numbers = array.into_elements().into_iter().filter(Operand::has_numeric_type);
            numbers.map(|number| number.to_number(call.row.cache)).collect()
        }
        value if is_lenient => Ok(vec![value.find_number(call.row.cache)?.unwrap_or_default()]),
        value => Ok(vec![value.to_number(call.row.cache)?]),
    }
}

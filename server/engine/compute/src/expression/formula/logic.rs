//! A formula's logical and information functions.

use samovar_shared::expression::Node;
use samovar_shared::expression::formula::Function;
use samovar_shared::value::quote_text;

use super::operand::Operand;
use super::{Call, Implementation, read_column, require_position};
use crate::expression::{EvaluationError, EvaluationResult, raise_error};

pub fn find_implementation(function: Function) -> Option<Implementation> {
    Some(match function {
        Function::If => |call| match call.get_logical(0)? {
            true => call.get(1),
            false => Ok(call.get_optional(2, Call::get)?.filter(|value| !is_omitted(value)).unwrap_or(false.into())),
        },
        Function::IfNa => |call| match call.get(0) {
            Ok(Operand::Omitted) | Err(EvaluationError::NotAvailable) => call.get(1),
            result => result,
        },
        Function::Choose => |call| match require_position(call.get_int(0)?)? + 1 {
            index if index < call.arguments.len() => call.get(index),
            index => raise_error(format!("there is no choice {index}")),
        },
        Function::And | Function::Or => |call| {
            let deciding_value = call.function == Function::Or;
            for index in 0..call.arguments.len() {
                if call.get_logical(index)? == deciding_value {
                    return Ok(deciding_value.into());
                }
            }
            Ok((!deciding_value).into())
        },
        Function::Xor => |call| Ok(call.get_all(Call::get_logical)?.iter().fold(false, |odd, flag| odd ^ flag).into()),
        Function::Not => |call| Ok((!call.get_logical(0)?).into()),
        Function::True | Function::False => |call| Ok((call.function == Function::True).into()),
        Function::Na | Function::Null => |_| Err(EvaluationError::NotAvailable),
        Function::Error => |call| raise_error(call.get_text(0)?),
        Function::Equals | Function::In => is_listed,
        Function::Lookup => |call| {
            let name = call.get_text(0)?;
            match call.row.fields.find_index(&name) {
                Some(column_index) => read_column(column_index, call.row),
                None => raise_error(format!("there is no field {}", quote_text(&name))),
            }
        },
        Function::IsBlank => |call| Ok(matches!(call.get(0), Err(EvaluationError::NotAvailable)).into()),
        Function::IsNa => {
            |call| Ok(matches!(call.get(0), Ok(Operand::Omitted) | Err(EvaluationError::NotAvailable)).into())
        }
        Function::IsErr => |call| Ok(matches!(call.get(0), Err(EvaluationError::Failed(_))).into()),
        Function::IsError => |call| Ok(call.get(0).is_err().into()),
        Function::IsText => |call| Ok(matches!(call.get(0), Ok(Operand::Text(_))).into()),
        Function::IsNonText => |call| Ok((!matches!(call.get(0), Ok(Operand::Text(_)))).into()),
        Function::IsNumber => |call| Ok(call.get(0)?.is_number().into()),
        Function::IsLogical => |call| Ok(matches!(call.get(0)?, Operand::Logical(_) | Operand::BooleanField(_)).into()),
        Function::IsRef => |call| call.get(0).map(|_| matches!(call.arguments[0], Node::Field(_)).into()),
        // Kettle's context reports every reference as changed.
        Function::HasChanged => |call| Ok(call.get_optional(0, Call::get)?.is_some().into()),
        _ => return None,
    })
}

fn is_omitted(value: &Operand) -> bool {
    matches!(value, Operand::Omitted)
}

/// Whether the first argument equals one of the others.
fn is_listed<'a>(call: &mut Call<'a, '_, '_>) -> EvaluationResult<Operand<'a>> {
    let value = call.get(0)?;
    for index in 1..call.arguments.len() {
        let candidate = call.get(index)?;
        if is_omitted(&value) || is_omitted(&candidate) {
            return Err(EvaluationError::NotAvailable);
        }
        if value.is_equal(&candidate, call.row.cache)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

//! Inserts the implicit conversions that Java derives from declared types, before any row is read.
//!
//! `c ? 1 : 2.5` is a double in both branches, `text + 1` concatenates a null `text`, and `number == 0` fails on null.

use samovar_shared::expression::java::Function;
use samovar_shared::expression::{Literal, Node, Operator};
use samovar_shared::value::{Fields, ValueType};

use super::primitives::NumericType;
use crate::expression::Datum;

/// Returns the static type of `node`, if it is known to be a primitive numeric type.
pub fn add_casts(node: &mut Node<Function>, fields: &Fields) -> Option<NumericType> {
    match node {
        Node::Literal(Literal::Char(_)) => None,
        Node::Literal(literal) => Datum::from(&*literal).get_numeric_type(),
        Node::Field(field_index) => match fields[*field_index].kind {
            ValueType::Integer => Some(NumericType::Long),
            ValueType::Number => Some(NumericType::Double),
            _ => None,
        },
        Node::Chain(first, operations) => {
            if let Some((operator, right)) = operations.first_mut() {
                convert_field(first, *operator, right, fields);
                convert_field(right, *operator, first, fields);
            }
            let first = add_operand_casts(first, fields);
            operations.iter_mut().fold(first, |left, (operator, right)| {
                let right = add_operand_casts(right, fields);
                match operator {
                    Operator::Compare(_) => None,
                    Operator::ShiftLeft | Operator::ShiftRight | Operator::ShiftRightUnsigned => left,
                    _ => Some(left?.max(right?)),
                }
            })
        }
        Node::Call(function, arguments) => {
            let argument_types: Vec<_> = arguments.iter_mut().map(|argument| add_casts(argument, fields)).collect();
            if *function != Function::Conditional {
                return infer_result_type(*function, &argument_types);
            }
            let widest_type = argument_types[1]?.max(argument_types[2]?);
            let cast = [Function::AsInt, Function::AsLong, Function::AsFloat, Function::AsDouble][widest_type as usize];
            for (branch, _) in arguments
                .iter_mut()
                .zip(argument_types)
                .skip(1)
                .filter(|(_, numeric_type)| *numeric_type != Some(widest_type))
            {
                wrap_in_call(branch, cast);
            }
            Some(widest_type)
        }
    }
}

/// An operator promotes a char to an int.
fn add_operand_casts(operand: &mut Node<Function>, fields: &Fields) -> Option<NumericType> {
    let is_char =
        matches!(operand, Node::Literal(Literal::Char(_)) | Node::Call(Function::CharAt | Function::AsChar, _));
    add_casts(operand, fields).or(is_char.then_some(NumericType::Int))
}

fn wrap_in_call(node: &mut Node<Function>, function: Function) {
    *node = Node::Call(function, vec![std::mem::replace(node, Node::Literal(Literal::Null))]);
}

fn convert_field(operand: &mut Node<Function>, operator: Operator, other: &Node<Function>, fields: &Fields) {
    let Node::Field(field_index) = *operand else { return };
    let is_other_numeric = matches!(other, Node::Literal(literal) if Datum::from(literal).get_numeric_type().is_some());
    match (fields[field_index].kind, operator) {
        (ValueType::String, Operator::Add) => wrap_in_call(operand, Function::ValueOf),
        (ValueType::Integer, Operator::Compare(_)) if is_other_numeric => wrap_in_call(operand, Function::AsLong),
        (ValueType::Number, Operator::Compare(_)) if is_other_numeric => wrap_in_call(operand, Function::AsDouble),
        _ => {}
    }
}

fn infer_result_type(function: Function, argument_types: &[Option<NumericType>]) -> Option<NumericType> {
    use Function::*;
    Some(match function {
        Negate | Complement | IdentityCast | Abs => argument_types[0]?,
        Min | Max => argument_types[0]?.max(argument_types[1]?),
        AsInt | ParseInt | Length | IndexOf | LastIndexOf | CompareTo | CompareToIgnoreCase | HashCode | Scale
        | Precision | GetYear | GetMonth | GetDate | GetDay | GetHours | GetMinutes | GetSeconds => NumericType::Int,
        Round if argument_types[0].is_some_and(|numeric_type| numeric_type < NumericType::Double) => NumericType::Int,
        Signum => argument_types[0]?.max(NumericType::Float),
        AsLong | ParseLong | Round | GetTime | Now => NumericType::Long,
        AsFloat | ParseFloat => NumericType::Float,
        AsDouble | ParseDouble | Pow | Atan2 | Random => NumericType::Double,
        _ => super::primitives::find_unary_math_function(function).map(|_| NumericType::Double)?,
    })
}

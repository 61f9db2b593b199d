//! Lowers statements and expressions, and tracks which register each variable names.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::replace;

use samovar_compute::expression::columnar::{Builder, Register, Vector};
use samovar_shared::value::{Field, FormatSettings};
use samovar_shared::variables::Variables;

use super::functions::{call_function, complete_string};
use super::methods::{call_math_function, call_method};
use super::operators::apply_operator;
use super::syntax::{Arm, Expression, Statement};
use super::values::{
    Boxing, FIELD_SIZE, ScriptValue, convert_from_field, merge_values, to_boolean, to_number, to_text,
};

pub const STATUS_VARIABLE: &str = "trans_Status";

pub struct Lowering<'a> {
    pub builder: Builder,
    /// The variables that have been assigned in this row on every path to here, with one type.
    pub variables: BTreeMap<&'a str, ScriptValue>,
    /// The fields, and the variables that are assigned anywhere. They shadow the globals.
    bound_names: BTreeSet<&'a str>,
    run_variables: &'a Variables,
    format_settings: &'a FormatSettings,
}

impl<'a> Lowering<'a> {
    pub fn new(
        bound_names: BTreeSet<&'a str>,
        inputs: &[(usize, &'a Field)],
        run_variables: &'a Variables,
        format_settings: &'a FormatSettings,
    ) -> Self {
        let mut builder = Builder::default();
        let mut variables = BTreeMap::new();
        for &(column_index, field) in inputs {
            variables.remove(field.name.as_str());
            if let Some(column) = builder.load_column(column_index, field.kind) {
                let vector = Some(convert_from_field(&mut builder, column));
                let value = ScriptValue { vector, boxing: Boxing::Field(column_index), size: FIELD_SIZE };
                variables.insert(field.name.as_str(), value);
            }
        }
        Self { builder, variables, bound_names, run_variables, format_settings }
    }

    /// Returns the name of the built-in global that `expression` is, if it is one.
    fn get_global_name(&self, expression: &Expression<'a>) -> Option<&'a str> {
        match expression {
            Expression::Name(name) if !self.bound_names.contains(name) => Some(name),
            _ => None,
        }
    }

    /// Returns whether each row is forwarded. A row whose status is an error is deferred.
    pub fn lower_status(&mut self) -> Option<Vector> {
        if !self.bound_names.contains(STATUS_VARIABLE) {
            return Some(Vector::Boolean(self.builder.add_constant(true)));
        }
        let status = to_number(&mut self.builder, *self.variables.get(STATUS_VARIABLE)?);
        Some(Vector::Boolean(self.builder.try_map(status, |status| (status >= 0.0).then_some(status == 0.0))))
    }

    pub fn lower_statements(&mut self, statements: &[Statement<'a>]) -> Option<()> {
        for statement in statements {
            match statement {
                Statement::Assign(name, expression) => {
                    if *name == STATUS_VARIABLE && !self.is_row_status(expression) {
                        return None;
                    }
                    let value = self.lower_expression(expression)?;
                    self.variables.insert(name, value);
                }
                Statement::If(arms, default) => self.lower_arms(arms, default)?,
            }
        }
        Some(())
    }

    /// Returns whether `expression` is a status that affects only its own row, unlike `ABORT_TRANSFORMATION`.
    fn is_row_status(&self, expression: &Expression<'a>) -> bool {
        match expression {
            Expression::Conditional(operands) => operands[1..].iter().all(|operand| self.is_row_status(operand)),
            _ => self.get_global_name(expression).and_then(find_status).is_some(),
        }
    }

    /// Calls `lower` for the rows in which `condition` is `expected`.
    fn lower_branch<T>(&mut self, condition: Register<bool>, expected: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.builder.enter_branch(condition, expected);
        let result = lower(self);
        self.builder.leave_branch(outer);
        result
    }

    fn lower_arms(&mut self, arms: &[Arm<'a>], default: &[Statement<'a>]) -> Option<()> {
        let Some(((condition, statements), other_arms)) = arms.split_first() else {
            return self.lower_statements(default);
        };
        let condition = self.lower_condition(condition)?;
        let initial_variables = self.variables.clone();
        self.lower_branch(condition, true, |lowering| lowering.lower_statements(statements))?;
        let true_variables = replace(&mut self.variables, initial_variables);
        self.lower_branch(condition, false, |lowering| lowering.lower_arms(other_arms, default))?;
        let builder = &mut self.builder;
        self.variables.retain(|name, value| {
            let merged =
                true_variables.get(name).and_then(|if_true| merge_values(builder, condition, *if_true, *value));
            merged.map(|merged| *value = merged).is_some()
        });
        Some(())
    }

    /// Returns the truthiness of `expression`, in which the operands of `&&` and `||` may differ in type.
    fn lower_condition(&mut self, expression: &Expression<'a>) -> Option<Register<bool>> {
        match expression {
            Expression::Chain(first, operations) if matches!(operations.first(), Some(("&&" | "||", _))) => {
                let mut left = self.lower_condition(first)?;
                for (operator, operand) in operations {
                    let is_and = *operator == "&&";
                    let right = self.lower_branch(left, is_and, |lowering| lowering.lower_condition(operand))?;
                    left = self.builder.merge_logical(is_and, left, right);
                }
                Some(left)
            }
            _ => self.lower_expression(expression).and_then(|value| to_boolean(&mut self.builder, value)),
        }
    }

    fn lower_expression(&mut self, expression: &Expression<'a>) -> Option<ScriptValue> {
        Some(ScriptValue::from_scalar(match expression {
            Expression::Null => return Some(ScriptValue::NULL),
            Expression::Boolean(flag) => Vector::Boolean(self.builder.add_constant(*flag)),
            Expression::Number(number) => Vector::Number(self.builder.add_constant(*number)),
            Expression::Text(text) => return Some(self.add_string(text)),
            Expression::Regex(_) => return None,
            Expression::Name(name) => match self.get_global_name(expression) {
                Some(name) => Vector::Number(self.builder.add_constant(find_status(name)?)),
                None => return self.variables.get(name).copied(),
            },
            Expression::Unary("!", operand) => {
                let operand = self.lower_condition(operand)?;
                Vector::Boolean(self.builder.negate(operand))
            }
            Expression::Unary(operator, operand) => {
                let operand = self.lower_expression(operand)?;
                let number = to_number(&mut self.builder, operand);
                Vector::Number(if *operator == "-" { self.builder.map(number, |number| -number) } else { number })
            }
            Expression::Chain(first, operations) => return self.lower_chain(first, operations),
            Expression::Conditional(operands) => {
                let [condition, if_true, if_false] = &**operands;
                let condition = self.lower_condition(condition)?;
                let if_true = self.lower_branch(condition, true, |lowering| lowering.lower_expression(if_true))?;
                let if_false = self.lower_branch(condition, false, |lowering| lowering.lower_expression(if_false))?;
                return merge_values(&mut self.builder, condition, if_true, if_false);
            }
            Expression::Property(owner, "PI") if self.get_global_name(owner) == Some("Math") => {
                Vector::Number(self.builder.add_constant(std::f64::consts::PI))
            }
            Expression::Property(owner, "length") => {
                let Vector::Text(text) = self.lower_expression(owner)?.vector? else { return None };
                self.builder.require_value(Vector::Text(text));
                let length = self.builder.count_units(text);
                Vector::Number(self.builder.map(length, |length| length as f64))
            }
            Expression::Property(..) => return None,
            Expression::Call(callee, arguments) => return self.lower_call(callee, arguments),
        }))
    }

    fn add_string(&mut self, text: &str) -> ScriptValue {
        ScriptValue::new(Vector::Text(self.builder.add_constant_text(text)), text.len())
    }

    fn lower_chain(&mut self, first: &Expression<'a>, operations: &[(&'a str, Expression<'a>)]) -> Option<ScriptValue> {
        let mut left = self.lower_expression(first)?;
        let mut operations = operations.iter().peekable();
        while let Some((operator, operand)) = operations.next() {
            if matches!(*operator, "&&" | "||") {
                let is_and = *operator == "&&";
                let condition = to_boolean(&mut self.builder, left)?;
                let right = self.lower_branch(condition, is_and, |lowering| lowering.lower_expression(operand))?;
                let (if_true, if_false) = if is_and { (right, left) } else { (left, right) };
                left = merge_values(&mut self.builder, condition, if_true, if_false)?;
                continue;
            }
            let right = match (*operator, self.get_global_name(operand)) {
                ("==" | "!=", Some("undefined")) => ScriptValue::NULL,
                _ => self.lower_expression(operand)?,
            };
            let vectors = [left.vector, right.vector];
            left = if *operator == "+" && vectors.iter().any(|vector| matches!(vector, Some(Vector::Text(_)))) {
                let mut values = vec![left, right];
                while let Some((_, operand)) = operations.next_if(|(operator, _)| *operator == "+") {
                    values.push(self.lower_expression(operand)?);
                }
                let parts = values.iter().map(|value| to_text(&mut self.builder, *value)).collect::<Option<_>>()?;
                ScriptValue::new(Vector::Text(self.builder.add_strings(vectors, parts)), sum_sizes(&values))
            } else {
                ScriptValue::from_scalar(apply_operator(&mut self.builder, operator, left, right)?)
            };
        }
        Some(left)
    }

    fn lower_call(&mut self, callee: &Expression<'a>, arguments: &[Expression<'a>]) -> Option<ScriptValue> {
        let (receiver, name) = match callee {
            Expression::Property(owner, name) => (Some(&**owner), *name),
            _ => (None, self.get_global_name(callee)?),
        };
        let is_math = receiver.is_some_and(|owner| self.get_global_name(owner) == Some("Math"));
        let has_regex = receiver.is_some() && name == "replace" && matches!(arguments, [Expression::Regex(_), _]);
        let operands = receiver.filter(|_| !is_math).into_iter().chain(&arguments[usize::from(has_regex)..]);
        let values: Vec<_> = operands.map(|operand| self.lower_expression(operand)).collect::<Option<_>>()?;
        if let (None, "getVariable", [Expression::Text(name), _]) = (receiver, name, arguments) {
            let default = to_text(&mut self.builder, values[1])?;
            return Some(match self.run_variables.get(name) {
                Some(value) => self.add_string(value),
                None => ScriptValue::new(Vector::Text(complete_string(&mut self.builder, default)), values[1].size),
            });
        }
        let result = match receiver {
            Some(_) if is_math => call_math_function(&mut self.builder, name, &values)?,
            Some(_) => call_method(&mut self.builder, self.format_settings, name, &values, arguments)?,
            None => call_function(&mut self.builder, self.format_settings, name, &values, arguments)?,
        };
        let size = match (name, values.as_slice()) {
            ("replace", [text, .., replacement]) => {
                text.size.saturating_mul(replacement.size.max(1)).saturating_add(replacement.size)
            }
            ("lpad" | "rpad", [text, ..]) => text.size.max(FIELD_SIZE),
            _ => sum_sizes(&values),
        };
        Some(if matches!(result, Vector::Text(_)) {
            ScriptValue::new(result, size)
        } else {
            ScriptValue::from_scalar(result)
        })
    }
}

fn sum_sizes(values: &[ScriptValue]) -> usize {
    values.iter().fold(0, |size, value| size.saturating_add(value.size))
}

fn find_status(name: &str) -> Option<f64> {
    match name {
        "CONTINUE_TRANSFORMATION" => Some(0.0),
        "SKIP_TRANSFORMATION" => Some(1.0),
        "ERROR_TRANSFORMATION" => Some(-2.0),
        _ => None,
    }
}

use std::collections::HashSet;

use crate::expression::{formula, java};
use crate::steps::common::expressions::{ParseResult, find_unsupported_reason, list_expression_classes};
use crate::steps::prelude::*;

/// Computes fields with spreadsheet formulas, such as `IF([qty] > 0; [qty] * [price]; 0)`.
#[derive(Clone, Debug, Step)]
#[step(id = "Formula", name = "Formula", name_zh = "公式", family = Scripting, icon = LuSquareFunction)]
pub struct Formula {
    /// The formulas. Each can reference the results of the preceding ones.
    #[setting(xml = "formula")]
    pub formulas: Vec<FormulaSpec>,
}

#[derive(Clone, Debug, Settings)]
pub struct FormulaSpec {
    /// The output field for the result.
    #[setting(xml = "field_name", label = "New field", required)]
    pub name: NewField,
    /// Fields go in square brackets, and semicolons separate arguments.
    #[setting(xml = "formula_string", language = "formula", variables = false, required)]
    pub formula: Code,
    pub result: ResultSpec,
}

/// Computes fields with Java expressions, such as `name == null ? "unknown" : name.trim()`.
#[derive(Clone, Debug, Step)]
#[step(id = "Janino", name = "User defined Java expression", family = Scripting, icon = LuCoffee, error_hop)]
pub struct Janino {
    /// The expressions. Each can reference the results of the preceding ones.
    #[setting(xml = "formula")]
    pub expressions: Vec<JavaExpressionSpec>,
}

#[derive(Clone, Debug, Settings)]
pub struct JavaExpressionSpec {
    /// The output field for the result.
    #[setting(xml = "field_name", label = "New field", required)]
    pub name: NewField,
    /// The Java expression. Its result must have the selected type; it is not converted.
    #[setting(xml = "formula_string", language = "java", variables = false, required)]
    pub expression: Code,
    pub result: ResultSpec,
}

#[derive(Clone, Debug, Settings)]
pub struct ResultSpec {
    /// The type of the result.
    #[setting(xml = "value_type", label = "Type", new = "String")]
    pub kind: ValueType,
    /// The length of the field.
    #[setting(xml = "value_length", absent = -1)]
    pub length: i32,
    /// The number of decimals of the field.
    #[setting(xml = "value_precision", absent = -1)]
    pub precision: i32,
    /// An existing field to overwrite instead of adding a new one. It keeps its type.
    #[setting(xml = "replace_field")]
    pub replace: InputField,
}

/// A row of the Formula step or the User defined Java expression step.
pub struct ExpressionSpec<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub result: &'a ResultSpec,
}

impl Formula {
    pub fn list_expressions(&self) -> Vec<ExpressionSpec<'_>> {
        self.formulas
            .iter()
            .map(|spec| ExpressionSpec { name: &spec.name, text: &spec.formula, result: &spec.result })
            .collect()
    }
}

impl Janino {
    pub fn list_expressions(&self) -> Vec<ExpressionSpec<'_>> {
        let specs = self.expressions.iter();
        specs.map(|spec| ExpressionSpec { name: &spec.name, text: &spec.expression, result: &spec.result }).collect()
    }
}

fn append_result_fields(specs: &[ExpressionSpec], row: &mut Fields, step: &str) {
    for ExpressionSpec { name, result, .. } in specs {
        if result.replace.is_empty() && !name.is_empty() {
            row.push(Field::new(*name, result.kind).with_size(result.length, result.precision));
        } else if let Some(index) = row.find_index(&result.replace) {
            *row.get_attributes_mut(index) =
                row[index].clone().with_size(result.length, result.precision).with_origin(step);
            crate::steps::common::fields::disable_lazy_conversion(row, &result.replace);
        }
    }
}

fn check_expressions<F>(specs: &[ExpressionSpec], parse: fn(&str) -> ParseResult<F>, cx: &mut CheckContext<'_>) {
    let new_field_names: HashSet<String> = specs.iter().map(|spec| crate::names::fold_name(spec.name)).collect();
    for (row_index, spec) in specs.iter().enumerate().filter(|(_, spec)| !spec.text.is_empty()) {
        crate::steps::common::expressions::check_expression(
            parse(spec.text),
            &format!("formula[{row_index}]/formula_string"),
            &new_field_names,
            cx,
        );
    }
}

macro_rules! calculating_step {
    ($step:ty, $parse:path, $requirements:item) => {
        impl StepLogic for $step {
            fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
                append_result_fields(&self.list_expressions(), row, cx.step);
            }

            $requirements

            fn check(&self, cx: &mut CheckContext<'_>) {
                check_expressions(&self.list_expressions(), $parse, cx);
            }
        }
    };
}
calculating_step!(
    Formula,
    formula::parse,
    fn list_unsupported_features(&self) -> Vec<String> {
        self.formulas.iter().filter_map(|spec| find_unsupported_reason(formula::parse(&spec.formula))).collect()
    }
);
calculating_step!(
    Janino,
    java::parse,
    fn list_java_classes(&self) -> Vec<String> {
        list_expression_classes(&self.expressions.iter().map(|spec| spec.expression.as_str()).collect::<Vec<_>>())
    }
);

use std::collections::HashMap;

use super::prelude::*;
use crate::names::fold_name;

pub(super) const RULE: Rule = Rule {
    code: "integer-arithmetic",
    explanation: "In a Calculator the type of field A decides the arithmetic, and the result's type is applied \
        afterwards. With an Integer A, 7 / 2 is 3 and 7 * 2.5 is 21.",
    check: Check::Step(check_calculations),
};

fn check_calculations(cx: &mut CheckContext<'_>, _summary: &StepSummary) {
    if !cx.has_type(&["Calculator"]) {
        return;
    }
    let mut result_types: HashMap<String, ValueType> = HashMap::new();
    for (row_index, calculation) in cx.step.element.find_all("calculation").enumerate() {
        let get_field_type = |name: &str| {
            let get_result_type = || result_types.get(&fold_name(name)).copied();
            cx.input.fields.find(name).map(|field| field.kind).or_else(get_result_type).unwrap_or_default()
        };
        let has_fraction = |kind| matches!(kind, ValueType::Number | ValueType::BigNumber);
        let field_a = calculation.get_string("field_a");
        let field_b = calculation.get_string("field_b");
        let result_type = ValueType::from_name(&calculation.get_string("value_type"));
        let precision_loss = match calculation.get_string("calc_type").to_ascii_uppercase().as_str() {
            _ if get_field_type(&field_a) != ValueType::Integer => None,
            "DIVIDE" | "PERCENT_1" | "PERCENT_2" | "PERCENT_3" if result_type != ValueType::Integer => {
                Some("the division drops its fraction".into())
            }
            "ADD" | "SUBTRACT" | "MULTIPLY" | "DIVIDE" if has_fraction(get_field_type(&field_b)) => {
                Some(format!("\"{field_b}\" is first rounded to a whole number"))
            }
            _ => None::<String>,
        };
        result_types.entry(fold_name(&calculation.get_string("field_name"))).or_insert(result_type);
        if let Some(precision_loss) = precision_loss {
            let message = format!("\"{field_a}\" is an Integer, so {precision_loss}; make it a Number first");
            cx.report_warning(RULE.code, &format!("calculation[{row_index}]/field_a"), message);
        }
    }
}

use super::calculator_function::CalculatorFunction;
use crate::settings::{Setting, SettingRef, SettingValue};
use crate::steps::prelude::*;

/// Adds fields that are computed from other fields. A calculation can use the results of preceding calculations.
#[derive(Clone, Debug, Step)]
#[step(id = "Calculator", name = "Calculator", name_zh = "计算器", family = Transform, icon = LuCalculator)]
pub struct Calculator {
    /// The type of A determines the arithmetic. The result is then converted to the calculation's type.
    #[setting(xml = "calculation")]
    pub calculations: Vec<Calculation>,
    /// Fail when a function that reads a file cannot find it.
    #[setting(xml = "failIfNoFile", label = "Fail on a missing file", new = true)]
    pub fail_on_missing_file: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct Calculation {
    /// The name of the result.
    #[setting(xml = "field_name", label = "New field", required)]
    pub name: NewField,
    /// The function to compute.
    #[setting(xml = "calc_type", label = "Calculation", new = "ADD")]
    pub function: CalculatorFunction,
    /// The first argument.
    #[setting(xml = "field_a", label = "A", allow_new_field, required, when = "function!=CONSTANT")]
    pub a: InputField,
    /// The second argument.
    #[setting(xml = "field_b", label = "B", allow_new_field)]
    pub b: InputField,
    /// The third argument.
    #[setting(xml = "field_c", label = "C", allow_new_field)]
    pub c: InputField,
    /// The text of the constant, which is parsed with the calculation's format.
    #[setting(xml = "field_a", label = "Value", required, when = "function=CONSTANT")]
    pub constant: String,
    /// The type of the result. None selects the function's default type.
    #[setting(xml = "value_type", label = "Type")]
    pub kind: ValueType,
    /// The length in characters or digits, or -1 for unspecified.
    #[setting(xml = "value_length", absent = -1)]
    pub length: i32,
    /// The number of fractional digits, or -1 for unspecified.
    #[setting(xml = "value_precision", absent = -1)]
    pub precision: i32,
    /// Omit the result from the output. Subsequent calculations can still use it.
    pub remove: bool,
    /// The number or date mask, such as `#.00` or `yyyy-MM-dd`.
    #[setting(xml = "conversion_mask", label = "Format")]
    pub mask: OptionalMask,
    /// The decimal separator.
    #[setting(xml = "decimal_symbol")]
    pub decimal: String,
    /// The thousands separator.
    #[setting(xml = "grouping_symbol")]
    pub group: String,
    /// The currency symbol, which replaces ¤ in the mask.
    #[setting(xml = "currency_symbol")]
    pub currency: String,
}

/// `None` if the tag is missing, as in older files. This differs from an empty tag.
#[derive(Clone, Debug)]
pub struct OptionalMask(Option<Mask>);

impl SettingValue for OptionalMask {
    const BASE: Setting = Mask::BASE;

    fn read(setting_ref: &SettingRef) -> Self {
        Self(setting_ref.find_element().map(|_| Mask::read(setting_ref)))
    }
}

impl Calculation {
    pub fn build_field(&self) -> Field {
        // CalculatorMetaFunction.fixBackwardCompatibility
        let mask = match (&self.mask.0, self.kind) {
            (Some(mask), _) => mask,
            (None, ValueType::Integer) => "0",
            (None, ValueType::Number) => "0.0",
            (None, _) => "",
        };
        let field = Field::new(&self.name, self.kind.or(self.function.get_default_type())).with_mask(mask);
        let field =
            field.with_size(self.length, self.precision).with_symbols(&self.decimal, &self.group, &self.currency);
        Field { comments: self.function.code().into(), ..field }
    }
}

impl Calculator {
    /// Returns the `input` fields followed by the result of every calculation, including those removed from the output.
    pub fn append_results(&self, input: &Fields) -> Fields {
        let mut all_fields = input.clone();
        for calculation in &self.calculations {
            let returns_argument =
                matches!(calculation.function, CalculatorFunction::Copy | CalculatorFunction::FirstNotNull);
            let sql_timestamp =
                returns_argument && all_fields.find(&calculation.a).is_some_and(Field::holds_sql_timestamps);
            all_fields.push(calculation.build_field().with_sql_timestamp(sql_timestamp));
        }
        all_fields
    }
}

impl StepLogic for Calculator {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        let all_fields = self.append_results(row);
        let results = self.calculations.iter().zip(&all_fields[row.len()..]);
        let retained = results.filter(|(calculation, _)| !calculation.remove && !calculation.name.is_empty());
        row.extend(
            retained.map(|(calculation, result)| calculation.build_field().with_sql_timestamp(result.sql_timestamp)),
        );
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        for (index, calculation) in self.calculations.iter().enumerate() {
            if calculation.build_field().kind == ValueType::None {
                let path = format!("calculation[{index}]/value_type");
                cx.report_error("missing-setting", &path, format!("choose a type for {:?}", calculation.name));
            }
        }
    }
}

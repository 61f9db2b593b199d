use crate::steps::prelude::*;

/// Tests the Luhn check digit of a card number, and identifies the card's type.
#[derive(Clone, Debug, Step)]
#[step(id = "CreditCardValidator", name = "Credit card validator", name_zh = "检验信用卡号码是否有效", family = Utility)]
#[step(icon = LuCreditCard, error_hop)]
pub struct CreditCardValidator {
    /// The field that contains the card number.
    #[setting(xml = "fieldname", required)]
    pub number_field: InputField,
    /// Ignore all characters except digits. If off, a number with spaces or hyphens is not valid.
    #[setting(xml = "onlydigits", label = "Get only digits")]
    pub only_digits: bool,
    /// The Boolean output field for the result.
    #[setting(xml = "resultfieldname", new = "result", variables, required)]
    pub result_field: NewField,
    /// The output field for the type of a valid card, which is null for an unknown prefix.
    #[setting(xml = "cardtype", new = "card type", variables)]
    pub card_type_field: NewField,
    /// The output field for the reason why a number is not valid.
    #[setting(xml = "notvalidmsg", new = "not valid message", variables)]
    pub message_field: NewField,
}

impl CreditCardValidator {
    /// Returns the fields for the result, type and message. An empty name means that the value is not output.
    pub fn build_result_fields(&self, variables: &Variables) -> [Field; 3] {
        [
            Field::new(self.result_field.resolve(variables), ValueType::Boolean),
            Field::new(self.card_type_field.resolve(variables), ValueType::String),
            Field::new(self.message_field.resolve(variables), ValueType::String),
        ]
    }
}

impl StepLogic for CreditCardValidator {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        row.extend(self.build_result_fields(cx.variables).into_iter().filter(|field| !field.name.is_empty()));
    }
}

//! Credit card validator. The card names and messages are Kettle's, since they are data that later steps compare.

use samovar_formats::text::TextColumn;
use samovar_shared::steps::utility::credit_card_validator::CreditCardValidator;

use crate::common::columns::select_named_values;
use crate::prelude::*;

const PREFIX_LENGTH: usize = 4;

impl Operator for CreditCardValidator {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let result_fields = self.build_result_fields(cx.variables());
        if result_fields[0].name.is_empty() {
            fail!(InvalidSetting, "Result field is empty");
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let numbers = TextColumn::from_name(&input, &self.number_field, cx.format_settings())?;
        let fields = cx.build_output_fields(self, &input);
        let added_fields = Arc::new(Fields::from(fields[input.len()..].to_vec()));
        let only_digits = self.only_digits;
        cx.map(move |batch, _| {
            let mut results = BatchBuilder::new(added_fields.clone());
            for row in 0..batch.len() {
                let mut number = numbers.get_text(batch, row).unwrap_or_default();
                number.retain(|character| !only_digits || character.is_ascii_digit());
                let result = validate_number(&number);
                let values = [Value::from(result.is_ok()), result.ok().flatten().into(), result.err().into()];
                results.push(select_named_values(&result_fields, values))?;
            }
            Ok(batch.extend(&fields, results.finish().columns().to_vec()))
        })
        .await
    }
}

/// Returns the card's type if it is known, or the reason why `number` is not valid.
fn validate_number(number: &str) -> Result<Option<&'static str>, &'static str> {
    if number.is_empty() {
        return Err("Card number cannot be blank!");
    }
    if !number.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_whitespace() || b".-".contains(&byte)) {
        return Err("Credit card number can only contain numbers");
    }
    let card_type = find_card_type(number);
    if number.len() >= PREFIX_LENGTH && has_valid_check_digit(number) {
        Ok(card_type.map(|(name, _)| name))
    } else {
        Err(card_type.map_or("This card is not valid!", |(_, message)| message))
    }
}

/// The Luhn algorithm.
fn has_valid_check_digit(number: &str) -> bool {
    let weigh_digit = |(index, character): (usize, char)| {
        let product = character.to_digit(10)? << (index % 2);
        Some(u64::from(product / 10 + product % 10))
    };
    number.chars().rev().enumerate().map(weigh_digit).sum::<Option<u64>>().is_some_and(|sum| sum.is_multiple_of(10))
}

/// Returns the type's name, and its message for a wrong check digit. The first matching prefix decides.
fn find_card_type(number: &str) -> Option<(&'static str, &'static str)> {
    number.trim_end().parse::<f64>().ok()?;
    let prefix = number.get(..PREFIX_LENGTH).filter(|prefix| prefix.bytes().all(|byte| byte.is_ascii_digit()))?;
    let (lengths, name, message): (&[usize], _, _) = match prefix.parse::<u16>().ok()? {
        4903 | 4905 | 4911 | 4936 | 6333 | 6759 => (&[16, 18, 19], "Switch", "Not a valid number for SWITCH"),
        6304 | 6706 | 6709 | 6771 => (&[16, 17, 18, 19], "Laser", "Not a valid LASER"),
        4000..=4999 => (&[13, 16], "Visa", "Not a valid number for Visa."),
        5100..=5599 => (&[16], "Mastercard", "Not a valid number for Mastercard."),
        3400..=3499 | 3700..=3799 => (&[15], "American Express", "Not a valid number for American Express."),
        2014 | 2149 => (&[15], "En Route", "Not a valid number for En Route."),
        3000..=3059 | 3600..=3699 | 3800..=3899 => {
            (&[14], "Diner's CLub/Carte Blanche", "Not a valid number for Diner's CLub/Carte Blanche.")
        }
        6011 => (&[16], "Discover", "Not a valid number for Discover"),
        3060..=3999 => (&[16], "JCB1", "Not a valid number for JCB1"),
        1800 | 2131 => (&[15], "JCB2", "Not a valid number for JCB2"),
        5610 => (&[16], "BankCard", "Not a valid number for BankCard"),
        5018 | 5020 | 5038 | 6761 | 6763 => {
            (&[12, 13, 14, 15, 16, 17, 18, 19], "Maestro", "Not a valid number for MAESTRO")
        }
        6334 | 6767 => (&[16, 18, 19], "Solo", "Not a valid number for SOLO"),
        8699 => (&[15], "Voyager", "Not a valid VOYAGER"),
        1220..=1229 | 1920..=1929 => return Some(("Airplus", "Not a valid AIRPLUS")),
        _ => return None,
    };
    lengths.contains(&number.len()).then_some((name, message))
}

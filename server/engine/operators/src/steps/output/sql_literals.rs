//! The literals of SQL file output. Invariant: a number, text or binary literal denotes exactly its value.

use samovar_shared::dialect::{Feature, SqlDialect};
use samovar_shared::sql::Syntax;
use samovar_shared::value::{Decimal, double_to_string};

use crate::prelude::*;

pub struct LiteralFormat {
    dialect: &'static SqlDialect,
    format: TextFormat,
    uses_to_date: bool,
}

impl LiteralFormat {
    /// `date_mask` replaces the mask of a Date field, unless it is empty.
    pub fn new(field: &Field, date_mask: &str, dialect: &'static SqlDialect, cx: &StepContext) -> StepResult<Self> {
        let is_date = field.kind == ValueType::Date;
        let uses_to_date = is_date && date_mask.is_empty() && dialect.syntax == Syntax::Oracle;
        let field = match date_mask {
            _ if uses_to_date => field.clone().with_mask("yyyy/MM/dd HH:mm:ss"),
            mask if is_date && !mask.is_empty() => field.clone().with_mask(mask),
            _ => field.clone(),
        };
        let format = TextFormat::new(&field, cx.format_settings());
        format.validate().in_field(&field.name)?;
        Ok(Self { dialect, format, uses_to_date })
    }

    pub fn format_literal(&self, value: &Value) -> Result<String, ValueError> {
        if let Value::Binary(bytes) = value {
            return Ok(self.format_bytes(bytes));
        }
        let Some(text) = self.format.format(value).filter(|_| !self.format.format_settings().is_null(value)) else {
            return Ok("null".to_owned());
        };
        // The formatted text is kept only if SQL reads it as the same number.
        let plain_text = Some(text.trim()).filter(|text| text.bytes().all(|byte| b"0123456789.-E".contains(&byte)));
        let is_exact = |number: &Decimal| {
            plain_text.and_then(|text| text.parse::<Decimal>().ok()).is_some_and(|parsed| parsed.cmp(number).is_eq())
        };
        Ok(match value {
            Value::Integer(number) if !is_exact(&Decimal::from(*number)) => number.to_string(),
            Value::BigNumber(number) if !is_exact(number) => number.to_plain_string(),
            Value::Number(number) if !number.is_finite() => {
                let message = format!("{} has no SQL literal", double_to_string(*number));
                return Err(ValueError::new(message));
            }
            Value::Number(number) if plain_text.and_then(|text| text.parse().ok()) != Some(*number) => {
                double_to_string(*number)
            }
            Value::Integer(_) | Value::BigNumber(_) | Value::Number(_) => text,
            Value::Date(_) if self.uses_to_date => format!("TO_DATE('{text}', 'YYYY/MM/DD HH24:MI:SS')"),
            Value::Date(_) | Value::Timestamp(_) if !text.contains(['\'', '\\']) => format!("'{text}'"),
            _ => self.format_text(&text),
        })
    }

    /// Uses Kettle's escape sequences where the server interprets them.
    fn format_text(&self, text: &str) -> String {
        let literal = self.dialect.format_string_literal(text);
        if !self.dialect.has_feature(Feature::BackslashEscapes) {
            return literal;
        }
        let literal = literal.replace('\n', r"\n").replace('\r', r"\r");
        if self.dialect.syntax != Syntax::MySql {
            return literal;
        }
        format!("'{}'", literal[1..literal.len() - 1].replace("''", r"\'").replace('\0', r"\0"))
    }

    fn format_bytes(&self, bytes: &[u8]) -> String {
        let digits = hex::encode(bytes);
        match self.dialect.syntax {
            Syntax::Postgres => self.dialect.format_string_literal(&format!(r"\x{digits}")),
            Syntax::Oracle => format!("HEXTORAW('{digits}')"),
            Syntax::TransactSql => format!("0x{digits}"),
            _ => format!("X'{digits}'"),
        }
    }
}

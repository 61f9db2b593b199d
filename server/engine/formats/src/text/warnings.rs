//! Log messages about values that lose information, written once for each field and kind of loss.

use std::fmt::Display;
use std::sync::Arc;

use foldhash::HashSet;
use parking_lot::Mutex;
use samovar_core::log::Logger;
use samovar_shared::value::{Charset, TextFormat, ValueType, quote_text};

#[derive(Clone, Debug)]
pub struct Warning {
    /// Warnings with equal keys are duplicates.
    key: (&'static str, String),
    message: String,
}

impl Warning {
    pub fn new(kind: &'static str, field: &str, message: String) -> Self {
        Self { key: (kind, field.to_owned()), message }
    }

    /// The warning for `text`, if `format` reads it as an Integer by dropping a fraction.
    pub fn from_dropped_fraction(format: &TextFormat, text: &str) -> Option<Self> {
        let field = format.field();
        if field.kind != ValueType::Integer || text.trim().bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') {
            return None;
        }
        format.parse_number(text).ok().flatten().filter(|number| number.fract() != 0.0)?;
        let integer = format.parse_integer(text).ok().flatten()?;
        Some(Self::from_fraction(&field.name, quote_text(text), integer))
    }

    pub fn from_fraction(field: &str, value: impl Display, integer: i64) -> Self {
        let message = format!(
            "field {field:?}: {value} is read as the Integer {integer}; set the field's type to Number to keep \
             fractions. Later fractions in this field are not logged"
        );
        Self::new("fraction", field, message)
    }

    /// `subject` describes the text that contains `character`.
    pub fn from_unmappable(subject: &str, character: char, charset: Charset) -> Self {
        let message = format!(
            "{subject}: {} has no {character:?} (U+{:04X}), so this and any other such character is written as \"?\"; \
             set Encoding to UTF-8 to keep them",
            charset.name(),
            u32::from(character)
        );
        Self::new("unmappable", subject, message)
    }

    pub fn with_location(self, location: impl Display) -> Self {
        Self { message: format!("{location}, {}", self.message), ..self }
    }
}

/// Clones share the set of warnings that were logged.
#[derive(Clone)]
pub struct WarningLog {
    logger: Logger,
    logged_keys: Arc<Mutex<HashSet<(&'static str, String)>>>,
}

impl WarningLog {
    pub fn new(logger: &Logger) -> Self {
        Self { logger: logger.clone(), logged_keys: Arc::default() }
    }

    pub fn write(&self, warnings: impl IntoIterator<Item = Warning>) {
        for Warning { key, message } in warnings {
            if self.logged_keys.lock().insert(key) {
                self.logger.notice(message);
            }
        }
    }

    /// Encodes `text`, with a warning about `subject` if `charset` cannot encode one of its characters.
    pub fn encode(&self, subject: &str, text: &str, charset: Charset) -> Vec<u8> {
        self.write(
            charset.find_unmappable(text).map(|character| Warning::from_unmappable(subject, character, charset)),
        );
        charset.encode(text).into_owned()
    }
}

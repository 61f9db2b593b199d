//! A YAML value, and its conversion to a field's type.

use std::borrow::Cow;
use std::sync::Arc;

use samovar_shared::value::{
    Decimal, FormatSettings, TextFormat, Value, ValueError, ValueType, double_to_string, quote_text,
};

use super::scalar::resolve_scalar;

/// An alias shares the members of its anchor's collection.
#[derive(Clone, Debug)]
pub enum Node {
    Scalar(Value<'static>),
    /// `text` keeps the digits that `number` lacks.
    Float {
        number: f64,
        text: String,
    },
    List(Arc<[Node]>),
    Mapping(Arc<[(Node, Node)]>),
}

impl Node {
    /// Returns the text by which a string, integer or Boolean key is found.
    pub(super) fn to_key(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Scalar(Value::String(text)) => Some(Cow::Borrowed(text)),
            Self::Scalar(Value::Integer(number)) => Some(number.to_string().into()),
            Self::Scalar(Value::Boolean(flag)) => Some(flag.to_string().into()),
            _ => None,
        }
    }

    pub fn find_member(&self, key: &str) -> Option<&Self> {
        let Self::Mapping(members) = self else { return None };
        members.iter().find(|(member_key, _)| member_key.to_key().as_deref() == Some(key)).map(|(_, value)| value)
    }

    /// Converts to the type of `format`'s field. The mask applies only to a string that is read as a date.
    pub fn convert(&self, format: &TextFormat) -> Result<Value<'static>, ValueError> {
        let kind = format.field().kind;
        let format_settings = format.format_settings();
        let text = match self {
            Self::Scalar(value) if value.is_null() || value.kind() == kind => return Ok(value.clone()),
            Self::Scalar(value @ Value::Date(_)) if kind == ValueType::Timestamp => {
                return format.convert(value.clone(), kind);
            }
            Self::Float { number, .. } if kind == ValueType::Number => return Ok((*number).into()),
            Self::Float { text, .. } if kind == ValueType::BigNumber => text.clone(),
            Self::List(_) => self.dump_lines(format_settings).iter().flat_map(|line| [line.as_str(), "\n"]).collect(),
            _ => self.format_as_kettle(format_settings),
        };
        let number = match kind {
            ValueType::String => return Ok(text.into()),
            ValueType::Integer => text.parse::<i64>().ok().map(Value::from),
            ValueType::Number => text.trim().parse::<f64>().ok().map(Value::from),
            ValueType::BigNumber => text.trim().parse::<Decimal>().ok().map(Value::from),
            _ => return format.parse(&text).map(Value::into_owned),
        };
        number.ok_or_else(|| ValueError::from_conversion(&text, format!("{} is not a valid {kind}", quote_text(&text))))
    }

    /// Formats a mapping as `{x:  1,y:  2}`.
    fn format_as_kettle(&self, format_settings: &FormatSettings) -> String {
        let Self::Mapping(members) = self else { return self.format_as_java(format_settings) };
        let format_member = |(key, value): &(Self, Self)| {
            format!("{}:  {}", key.format_as_java(format_settings), value.format_as_kettle(format_settings))
        };
        format!("{{{}}}", join_texts(members, format_member, ","))
    }

    /// Formats as Java's `toString`: a mapping is `{x=1, y=[2, 3]}`.
    pub fn format_as_java(&self, format_settings: &FormatSettings) -> String {
        let format_node = |node: &Self| node.format_as_java(format_settings);
        match self {
            Self::Scalar(Value::Binary(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
            Self::Scalar(value) => format_settings.to_java_string(value).unwrap_or("null".into()).into_owned(),
            Self::Float { number, .. } => double_to_string(*number),
            Self::List(items) => format!("[{}]", join_texts(items, format_node, ", ")),
            Self::Mapping(members) => {
                format!(
                    "{{{}}}",
                    join_texts(members, |(key, value)| format!("{}={}", format_node(key), format_node(value)), ", ")
                )
            }
        }
    }

    /// Whether it is a collection that contains a collection.
    fn is_nested(&self) -> bool {
        let is_collection = |node: &Self| matches!(node, Self::List(_) | Self::Mapping(_));
        match self {
            Self::List(items) => items.iter().any(is_collection),
            Self::Mapping(members) => members.iter().any(|(_, value)| is_collection(value)),
            _ => false,
        }
    }

    /// Returns the lines of its YAML text, in block style if it is nested and otherwise in flow style.
    fn dump_lines(&self, format_settings: &FormatSettings) -> Vec<String> {
        let mut lines = Vec::new();
        match self {
            _ if !self.is_nested() => lines.push(self.dump_flow(format_settings)),
            Self::Mapping(members) => {
                for (key, value) in members.iter() {
                    let key = key.dump_flow(format_settings);
                    if value.is_nested() {
                        let indent = if matches!(value, Self::List(_)) { "" } else { "  " };
                        lines.push(format!("{key}:"));
                        lines.extend(value.dump_lines(format_settings).iter().map(|line| format!("{indent}{line}")));
                    } else {
                        lines.push(format!("{key}: {}", value.dump_flow(format_settings)));
                    }
                }
            }
            Self::List(items) => {
                for (index, line) in
                    items.iter().flat_map(|item| item.dump_lines(format_settings).into_iter().enumerate())
                {
                    lines.push(format!("{} {line}", if index == 0 { '-' } else { ' ' }));
                }
            }
            _ => {}
        }
        lines
    }

    fn dump_flow(&self, format_settings: &FormatSettings) -> String {
        let dump_node = |node: &Self| node.dump_flow(format_settings);
        match self {
            Self::List(items) => format!("[{}]", join_texts(items, dump_node, ", ")),
            Self::Mapping(members) => {
                format!(
                    "{{{}}}",
                    join_texts(members, |(key, value)| format!("{}: {}", dump_node(key), dump_node(value)), ", ")
                )
            }
            Self::Scalar(Value::String(text)) => quote_scalar(text),
            Self::Scalar(Value::Date(millis)) => jiff::Timestamp::from_millisecond(*millis)
                .map(|time| format!("!!timestamp '{time}'"))
                .unwrap_or_default(),
            _ => self.format_as_java(format_settings),
        }
    }
}

fn join_texts<T>(items: &[T], format_item: impl Fn(&T) -> String, separator: &str) -> String {
    items.iter().map(format_item).collect::<Vec<_>>().join(separator)
}

/// Quotes `text` if it would otherwise not be read back as that string in a flow collection.
fn quote_scalar(text: &str) -> String {
    if text.contains(char::is_control) {
        let escape_character = |character: char| match character {
            '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
            _ if character.is_control() => format!("\\x{:02x}", u32::from(character)),
            _ => character.to_string(),
        };
        return format!("\"{}\"", text.chars().map(escape_character).collect::<String>());
    }
    let is_plain = resolve_scalar(text).is_none()
        && text.trim() == text
        && !text.contains([',', '[', ']', '{', '}', ':', '?'])
        && !text.starts_with(['#', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`'])
        && !text.contains(" #")
        && text != "-"
        && !text.starts_with("- ");
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', "''")) }
}

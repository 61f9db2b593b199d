//! Kettle's condition tree, as Filter rows and Join rows store it.

use std::fmt;

use super::{Choice, InputField, Mask, Settings, is_exact_conversion, normalize_literal};
use crate::value::{Field, FormatSettings, TextFormat, Trim, Value, ValueError, ValueType};
use crate::xml::{Element, Layout};

/// One comparison or, if it has `parts`, those combined from left to right with no precedence.
#[derive(Clone, Debug, Default, PartialEq, Settings)]
#[settings(kind = Condition)]
pub struct Condition {
    /// Reverses the result.
    pub negated: bool,
    /// The operator that combines this condition with the preceding ones.
    pub operator: Operator,
    /// The field to test.
    #[setting(xml = "leftvalue", label = "Field", when = "!parts")]
    pub left: InputField,
    /// The comparison function.
    #[setting(when = "!parts")]
    pub function: Function,
    /// The field to compare with.
    #[setting(xml = "rightvalue", label = "Right field", when = "!parts")]
    pub right: InputField,
    /// The value to compare with.
    #[setting(xml = "value", when = "!parts")]
    pub constant: Option<Constant>,
    /// The conditions to combine.
    #[setting(xml = "conditions/condition")]
    pub parts: Vec<Condition>,
}

/// A value in a condition (`ValueMetaAndData`).
#[derive(Clone, Debug, PartialEq, Settings)]
#[settings(inert = "name")]
pub struct Constant {
    /// The type of the value.
    #[setting(xml = "type", label = "Type", new = "String")]
    pub kind: ValueType,
    /// A number has a decimal point and a date is `yyyy/MM/dd HH:mm:ss.SSS`, whatever the mask.
    #[setting(label = "Value")]
    pub text: String,
    /// The length in characters or digits, or -1 for unspecified.
    #[setting(absent = -1)]
    pub length: i32,
    /// The number of fractional digits, or -1 for unspecified.
    #[setting(absent = -1)]
    pub precision: i32,
    /// The value is null, whatever its text.
    #[setting(xml = "isnull")]
    pub is_null: bool,
    /// The mask that formats the value when it is compared with text.
    pub mask: Mask,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Choice)]
#[choice(trimmed)]
pub enum Operator {
    #[default]
    #[choice(code = "-")]
    None,
    #[choice(code = "OR")]
    Or,
    #[choice(code = "AND")]
    And,
    #[choice(code = "NOT")]
    Not,
    #[choice(code = "OR NOT")]
    OrNot,
    #[choice(code = "AND NOT")]
    AndNot,
    #[choice(code = "XOR", label = "Exclusive or")]
    Xor,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Choice)]
#[choice(trimmed)]
pub enum Function {
    #[default]
    #[choice(code = "=", label = "=")]
    Equal,
    #[choice(code = "<>", label = "<>")]
    NotEqual,
    #[choice(code = "<", label = "<")]
    Less,
    #[choice(code = "<=", label = "<=")]
    LessOrEqual,
    #[choice(code = ">", label = ">")]
    Greater,
    #[choice(code = ">=", label = ">=")]
    GreaterOrEqual,
    #[choice(code = "REGEXP", label = "Matches")]
    Regexp,
    #[choice(code = "IS NULL")]
    IsNull,
    #[choice(code = "IS NOT NULL")]
    IsNotNull,
    #[choice(code = "IN LIST")]
    InList,
    #[choice(code = "CONTAINS")]
    Contains,
    #[choice(code = "STARTS WITH")]
    StartsWith,
    #[choice(code = "ENDS WITH")]
    EndsWith,
    #[choice(code = "LIKE")]
    Like,
    #[choice(code = "TRUE", label = "Always")]
    True,
}

impl Function {
    /// Whether it compares with another field or a value.
    pub fn has_right_side(self) -> bool {
        !matches!(self, Self::IsNull | Self::IsNotNull | Self::True)
    }

    /// Whether it compares both operands as text, regardless of their types.
    pub fn compares_text(self) -> bool {
        matches!(self, Self::Regexp | Self::InList | Self::Contains | Self::StartsWith | Self::EndsWith | Self::Like)
    }
}

/// Splits the constant of IN LIST at each `;` that does not follow a backslash, and drops all backslashes.
pub fn split_list_items(list: &str) -> impl Iterator<Item = String> {
    let mut previous = ' ';
    let items =
        list.split_terminator(move |character| std::mem::replace(&mut previous, character) != '\\' && character == ';');
    items.map(|item| item.replace('\\', ""))
}

impl Constant {
    /// Converts the user's `text` to the notation that Kettle parses: the Date `2026-03-10` becomes `2026/03/10
    /// 00:00:00.000`, and the Integer `2,5` the Number `2.5`. Ambiguous text is not changed.
    pub fn from_user_input(kind: ValueType, text: &str) -> Self {
        let format_settings = FormatSettings::default();
        let build_constant = |kind: ValueType, text: String| {
            let mask = Mask(Field::new("", kind).mask);
            Self { kind, is_null: text.is_empty(), text, length: -1, precision: -1, mask }
        };
        let convert = |kind: ValueType| {
            let format = TextFormat::new(&build_constant(kind, String::new()).build_stored_field(), &format_settings);
            let parse = |text: &str| format.parse(text).map(Value::into_owned);
            let is_exact = parse(text).is_ok_and(|value| is_exact_conversion(text, &value, &format));
            Some(build_constant(
                kind,
                if is_exact { text.to_owned() } else { normalize_literal(text, &format, &parse)? },
            ))
        };
        // Kettle compares an Integer field with a Number as two Numbers.
        let convert_to_number = || convert(ValueType::Number).filter(|_| kind == ValueType::Integer);
        convert(kind).or_else(convert_to_number).unwrap_or_else(|| build_constant(kind, text.to_owned()))
    }

    /// The field that describes the value in a comparison.
    pub fn build_field(&self) -> Field {
        Field::new("constant", self.kind).with_size(self.length, self.precision).with_mask(&self.mask)
    }

    /// Returns the field that parses the stored text. As in `ValueMetaAndData`, the constant's mask is ignored.
    pub fn build_stored_field(&self) -> Field {
        let field = Field::new("constant", self.kind);
        match self.kind {
            ValueType::String | ValueType::None => field,
            ValueType::Date => Field { trim: Trim::Both, ..field.with_mask("yyyy/MM/dd HH:mm:ss.SSS") },
            _ => Field { trim: Trim::Both, ..field.with_mask("").with_symbols(".", "", "") },
        }
    }

    /// Parses `text` in the same way as the stored text. A run treats an error as null.
    pub fn parse_text(&self, text: &str, format_settings: &FormatSettings) -> Result<Value<'static>, ValueError> {
        TextFormat::new(&self.build_stored_field(), format_settings).parse(text).map(Value::into_owned)
    }
}

impl Condition {
    /// Returns the names of all referenced fields.
    pub fn list_field_names(&self) -> Vec<&str> {
        if self.parts.is_empty() {
            [&*self.left, &*self.right].into_iter().filter(|name| !name.is_empty()).collect()
        } else {
            self.parts.iter().flat_map(Self::list_field_names).collect()
        }
    }

    /// The `<condition>` element, with the tags that Kettle writes.
    pub fn to_element(&self) -> Element {
        let format_flag = |is_on| if is_on { "Y" } else { "N" };
        let sizes =
            self.constant.as_ref().map(|constant| [constant.length.to_string(), constant.precision.to_string()]);
        let mut values = vec![("negated", format_flag(self.negated))];
        values.extend((self.operator != Operator::None).then(|| ("operator", self.operator.code())));
        if self.parts.is_empty() {
            values.extend([
                ("leftvalue", &*self.left),
                ("function", self.function.code()),
                ("rightvalue", &self.right),
            ]);
            if let Some((constant, [length, precision])) = self.constant.as_ref().zip(sizes.as_ref()) {
                values.extend([
                    ("value/name", "constant"),
                    ("value/type", constant.kind.name()),
                    ("value/text", &constant.text),
                    ("value/length", length),
                    ("value/precision", precision),
                    ("value/isnull", format_flag(constant.is_null)),
                    ("value/mask", &constant.mask),
                ]);
            }
        }
        let mut element = Element::with_values("condition", &values);
        for part in &self.parts {
            element.insert_row("conditions/condition", usize::MAX, &part.to_element(), &Layout::default());
        }
        element
    }
}

/// Writes `a = "x" AND NOT (b IS NULL OR c > 1)`.
impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.negated {
            formatter.write_str("NOT (")?;
        }
        for (index, part) in self.parts.iter().enumerate() {
            if index > 0 {
                write!(formatter, " {} ", part.operator.code())?;
            }
            if part.parts.len() > 1 && !part.negated {
                write!(formatter, "({part})")?
            } else {
                write!(formatter, "{part}")?
            }
        }
        if self.parts.is_empty() {
            formatter.write_str(format!("{} {}", self.left, self.function.code()).trim_start())?;
            match &self.constant {
                _ if !self.function.has_right_side() => {}
                _ if !self.right.is_empty() => write!(formatter, " {}", self.right)?,
                Some(Constant { is_null: false, kind: ValueType::String, text, .. }) => {
                    write!(formatter, " \"{text}\"")?
                }
                Some(Constant { is_null: false, text, .. }) => write!(formatter, " {}", text.trim())?,
                _ => formatter.write_str(" null")?,
            }
        }
        formatter.write_str(if self.negated { ")" } else { "" })
    }
}

//! Value types and trim modes, with the names that Kettle's files use for them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::is_space;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ValueType {
    #[default]
    None,
    String,
    Integer,
    Number,
    BigNumber,
    Date,
    Timestamp,
    Boolean,
    Binary,
    InternetAddress,
}

impl ValueType {
    /// Every type that a user can choose.
    pub const ALL: [Self; 9] = [
        Self::String,
        Self::Integer,
        Self::Number,
        Self::BigNumber,
        Self::Date,
        Self::Timestamp,
        Self::Boolean,
        Self::Binary,
        Self::InternetAddress,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::None => "None",
            Self::String => "String",
            Self::Integer => "Integer",
            Self::Number => "Number",
            Self::BigNumber => "BigNumber",
            Self::Date => "Date",
            Self::Timestamp => "Timestamp",
            Self::Boolean => "Boolean",
            Self::Binary => "Binary",
            Self::InternetAddress => "Internet Address",
        }
    }

    /// Ignores case. An unknown name maps to `None` (ValueMetaFactory).
    pub fn from_name(name: &str) -> Self {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name)).unwrap_or_default()
    }

    /// From Kettle's numeric type `id`, which a few steps store.
    pub const fn from_id(id: i64) -> Self {
        match id {
            1 => Self::Number,
            2 => Self::String,
            3 => Self::Date,
            4 => Self::Boolean,
            5 => Self::Integer,
            6 => Self::BigNumber,
            8 => Self::Binary,
            9 => Self::Timestamp,
            10 => Self::InternetAddress,
            _ => Self::None,
        }
    }

    /// The inverse of [`Self::from_id`].
    pub fn to_id(self) -> u8 {
        (0..=10).find(|id| Self::from_id((*id).into()) == self).unwrap_or_default()
    }

    pub const fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number | Self::BigNumber)
    }

    pub const fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }

    /// Returns this type, or `fallback` if it is `None`.
    pub const fn or(self, fallback: Self) -> Self {
        if matches!(self, Self::None) { fallback } else { self }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Trim {
    #[default]
    None,
    Left,
    Right,
    Both,
}

impl Trim {
    pub const ALL: [Self; 4] = [Self::None, Self::Left, Self::Right, Self::Both];

    pub const fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Left => "left",
            Self::Right => "right",
            Self::Both => "both",
        }
    }

    pub fn from_name(name: &str) -> Self {
        Self::ALL.into_iter().find(|trim| trim.name().eq_ignore_ascii_case(name)).unwrap_or_default()
    }

    /// Trims Java white space, which includes U+3000 but not U+00A0.
    #[inline]
    pub fn apply(self, text: &str) -> &str {
        self.trim_matches(text, is_space)
    }

    /// Trims only U+0020, as input steps do before conversion (ValueMetaBase.convertDataFromString).
    #[inline]
    pub fn trim_spaces(self, text: &str) -> &str {
        self.trim_matches(text, |c| c == ' ')
    }

    #[inline]
    fn trim_matches(self, text: &str, predicate: impl Fn(char) -> bool) -> &str {
        match self {
            Self::None => text,
            Self::Left => text.trim_start_matches(predicate),
            Self::Right => text.trim_end_matches(predicate),
            Self::Both => text.trim_matches(predicate),
        }
    }
}

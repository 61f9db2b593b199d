//! The value types of settings. The semantic type determines the form control, the checks and the handling in renames.

use std::fmt;
use std::ops::Deref;

use super::{ChoiceOption, Choices, SemanticType, Setting, SettingKind, SettingRef, SettingValue};
use crate::value::{Trim, ValueType};
use crate::variables::Variables;

macro_rules! text_types {
    ($($(#[$doc:meta])* $name:ident: $semantic_type:ident, variables = $variables:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// The text with its variables expanded.
            pub fn resolve(&self, variables: &Variables) -> String {
                variables.substitute(&self.0)
            }
        }

        impl SettingValue for $name {
            const BASE: Setting = Setting { variables: $variables, ..Setting::from_kind(SettingKind::Text(SemanticType::$semantic_type)) };
            fn read(setting_ref: &SettingRef) -> Self {
                Self(String::read(setting_ref))
            }
        }

        impl Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl From<&$name> for String {
            fn from(text: &$name) -> String {
                text.0.clone()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(if SemanticType::$semantic_type == SemanticType::Password { MASKED_PASSWORD } else { &self.0 })
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_string(), formatter)
            }
        }
    )*};
}

/// The placeholder that is displayed instead of a password.
pub const MASKED_PASSWORD: &str = "(hidden)";

text_types! {
    /// Text in which Kettle expands variables. Numbers that take variables are this too.
    Templated: Plain, variables = true;
    /// The name of a field that must exist in the input.
    InputField: InputField, variables = false;
    /// The name of a field that the step creates.
    NewField: NewField, variables = false;
    /// A step whose rows are read separately from the main input: Kettle's info stream.
    SourceStep: SourceStep, variables = false;
    /// A step to which selected rows are routed: Kettle's target stream.
    TargetStep: TargetStep, variables = false;
    /// Any other reference to a step of the same transformation.
    StepName: StepName, variables = false;
    /// A file or a directory.
    FilePath: FilePath, variables = true;
    /// The name of a database connection.
    ConnectionName: Connection, variables = false;
    SchemaName: Schema, variables = true;
    TableName: Table, variables = true;
    /// A column of the step's table.
    ColumnName: Column, variables = false;
    /// SQL, a script or other multi-line text. `language` specifies the syntax.
    Code: Code, variables = false;
    /// A secret in its stored form. `Display` and `Debug` mask it.
    Password: Password, variables = true;
    /// The name of a character encoding.
    EncodingName: Encoding, variables = true;
    /// A number or date mask.
    Mask: Mask, variables = false;
}

impl SettingValue for String {
    const BASE: Setting = Setting::from_kind(SettingKind::Text(SemanticType::Plain));
    fn read(setting_ref: &SettingRef) -> Self {
        setting_ref.get_text().into_owned()
    }
}

impl SettingValue for bool {
    const BASE: Setting = Setting::from_kind(SettingKind::Flag { yes: "Y", no: "N", unknown: false });
    fn read(setting_ref: &SettingRef) -> Self {
        setting_ref.is_on()
    }
}

macro_rules! number_types {
    ($($number:ty: $kind:ident),*) => {$(
        impl SettingValue for $number {
            const BASE: Setting = Setting::from_kind(SettingKind::$kind);
            fn read(setting_ref: &SettingRef) -> Self {
                setting_ref.get_text().parse().or_else(|_| setting_ref.setting.absent.parse()).unwrap_or_default()
            }
        }
    )*};
}

number_types!(i32: Integer, i64: Integer, f64: Decimal);

impl<T: SettingValue> SettingValue for Option<T> {
    const BASE: Setting = Setting { optional: true, ..T::BASE };
    fn read(setting_ref: &SettingRef) -> Self {
        setting_ref.has_valid_value().then(|| T::read(setting_ref))
    }
}

/// The derive macro builds the row declaration of a `Vec`; `BASE` is not used.
impl<T: SettingValue> SettingValue for Vec<T> {
    const BASE: Setting = T::BASE;
    fn read(setting_ref: &SettingRef) -> Self {
        setting_ref.list_rows().iter().map(T::read).collect()
    }
}

const fn build_option(code: &'static str, label: &'static str) -> ChoiceOption {
    ChoiceOption { code, aliases: &[], label, unsupported: false }
}

const fn build_type_option(index: usize) -> ChoiceOption {
    build_option(ValueType::ALL[index].name(), ValueType::ALL[index].name())
}

/// The choices of a [`ValueType`] setting.
pub static VALUE_TYPES: Choices = Choices {
    options: &[
        ChoiceOption { aliases: &["-"], ..build_option("None", "None") },
        build_type_option(0),
        build_type_option(1),
        build_type_option(2),
        build_type_option(3),
        build_type_option(4),
        build_type_option(5),
        build_type_option(6),
        build_type_option(7),
        build_type_option(8),
    ],
    fallback_index: 0,
    is_case_sensitive: false,
    is_trimmed: false,
};

impl SettingValue for ValueType {
    const BASE: Setting = Setting::from_kind(SettingKind::Choice(&VALUE_TYPES));
    fn read(setting_ref: &SettingRef) -> Self {
        Self::from_name(&setting_ref.get_text())
    }
}

static TRIMS: Choices = Choices {
    options: &[
        build_option("none", "None"),
        build_option("left", "Left"),
        build_option("right", "Right"),
        build_option("both", "Both"),
    ],
    fallback_index: 0,
    is_case_sensitive: false,
    is_trimmed: false,
};

impl SettingValue for Trim {
    const BASE: Setting = Setting::from_kind(SettingKind::Choice(&TRIMS));
    fn read(setting_ref: &SettingRef) -> Self {
        Self::from_name(&setting_ref.get_text())
    }
}

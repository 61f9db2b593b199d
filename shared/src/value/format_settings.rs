//! The run-wide settings for formatting and parsing values: time zone, locale and Kettle's compatibility variables.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::date::DateFormat;
use super::field::get_builtin_mask;
use super::{Field, LocalTime, Locale, Value, ValueType, Zone, double_to_string, parse_boolean, split_timestamp};

/// Cheap to clone. The default is UTC and en_US.
#[derive(Debug, Clone)]
pub struct FormatSettings {
    /// KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL.
    pub empty_differs_from_null: bool,
    pub(super) has_lenient_numbers: bool,
    pub(super) keeps_null_text: bool,
    pub(super) keeps_blank_text: bool,
    /// Nanoseconds per unit when a number is converted to a Timestamp, and when a Timestamp is converted to a number.
    pub(super) timestamp_units: (i128, i128),
    regional_settings: Arc<RegionalSettings>,
}

#[derive(Debug)]
struct RegionalSettings {
    zone_id: Option<String>,
    /// Resolved on first use, so that a run without dates never reads the tz database.
    zone: OnceLock<Zone>,
    locale: Locale,
    locale_code: String,
    /// The variable `file.encoding`.
    default_encoding: String,
    default_masks: Vec<(ValueType, String)>,
    start_time: i64,
    /// The formats of Java's `toString` for a Date and a Timestamp.
    java_date_formats: OnceLock<[DateFormat; 2]>,
}

const MASK_VARIABLES: [(ValueType, &str); 5] = [
    (ValueType::Integer, "KETTLE_DEFAULT_INTEGER_FORMAT"),
    (ValueType::Number, "KETTLE_DEFAULT_NUMBER_FORMAT"),
    (ValueType::BigNumber, "KETTLE_DEFAULT_BIGNUMBER_FORMAT"),
    (ValueType::Date, "KETTLE_DEFAULT_DATE_FORMAT"),
    (ValueType::Timestamp, "KETTLE_DEFAULT_TIMESTAMP_FORMAT"),
];

/// The start time on WASM, which has no system clock. It only selects the century of a two-digit year.
const START_OF_2027: i64 = 1_798_761_600_000;

impl FormatSettings {
    /// The variables `user.timezone`, `user.language` and `user.country` override the system settings, as in Java.
    pub fn new(variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let is_enabled = |name| variable(name).is_some_and(|value| parse_boolean(&value) == Some(true));
        let get_env_variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let locale = match variable("user.language") {
            Some(language) => Some(format!("{language}_{}", variable("user.country").unwrap_or_default())),
            None => ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(get_env_variable),
        };
        let locale = locale.as_deref().and_then(|code| code.split(['.', '@']).next());
        let unit = variable("KETTLE_TIMESTAMP_NUMBER_CONVERSION_MODE").unwrap_or_default().to_ascii_uppercase();
        Self {
            empty_differs_from_null: is_enabled("KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL"),
            has_lenient_numbers: is_enabled("KETTLE_LENIENT_STRING_TO_NUMBER_CONVERSION"),
            keeps_null_text: is_enabled("KETTLE_DO_NOT_NORMALIZE_NULL_STRING_TO_EMPTY"),
            keeps_blank_text: is_enabled("KETTLE_DO_NOT_NORMALIZE_SPACES_ONLY_STRING_TO_EMPTY"),
            timestamp_units: match unit.as_str() {
                "MILLISECONDS" => (1_000_000, 1_000_000),
                "NANOSECONDS" => (1, 1),
                _ => (1, 1_000_000),
            },
            regional_settings: Arc::new(RegionalSettings {
                zone_id: variable("user.timezone").or_else(|| get_env_variable("TZ")),
                zone: OnceLock::new(),
                java_date_formats: OnceLock::new(),
                locale: locale.filter(|code| code.len() > 1).map_or(Locale::US, Locale::from_code),
                locale_code: locale.filter(|code| code.len() > 1).unwrap_or("en_US").into(),
                default_encoding: variable("file.encoding").unwrap_or_else(|| "UTF-8".to_owned()),
                default_masks: MASK_VARIABLES
                    .into_iter()
                    .filter_map(|(kind, name)| Some((kind, variable(name)?)))
                    .collect(),
                start_time: if cfg!(target_family = "wasm") {
                    START_OF_2027
                } else {
                    jiff::Timestamp::now().as_millisecond()
                },
            }),
        }
    }

    /// Uses the locale en_US and the time zone `id`, regardless of the system settings.
    pub fn from_zone_id(id: &str) -> Self {
        let settings = [("user.timezone", id), ("user.language", "en"), ("user.country", "US")];
        Self::new(&|name| {
            settings.iter().find(|(variable_name, _)| *variable_name == name).map(|(_, value)| (*value).to_owned())
        })
    }

    #[inline]
    pub fn zone(&self) -> &Zone {
        self.regional_settings.zone.get_or_init(|| {
            self.regional_settings.zone_id.as_deref().and_then(Zone::from_id).unwrap_or_else(Zone::system)
        })
    }

    /// The name of the encoding that applies where Kettle uses Java's default.
    pub fn default_encoding(&self) -> &str {
        &self.regional_settings.default_encoding
    }

    pub fn locale(&self) -> &Locale {
        &self.regional_settings.locale
    }

    /// A code such as `de`.
    pub fn get_language(&self) -> &str {
        self.locale_code().split('_').next().unwrap_or_default()
    }

    /// A code such as `de_CH`.
    pub fn locale_code(&self) -> &str {
        &self.regional_settings.locale_code
    }

    /// Converts `instant` to local time in the run's time zone.
    #[inline]
    pub fn to_local_time(&self, instant: i64) -> LocalTime {
        self.zone().to_local_time(instant)
    }

    #[inline]
    pub fn to_instant(&self, time: &LocalTime) -> i64 {
        self.zone().to_instant(time)
    }

    /// Kettle's `isNull`: empty text is null too, unless `empty_differs_from_null` is set.
    #[inline]
    pub fn is_null(&self, value: &Value) -> bool {
        value.is_null() || !self.empty_differs_from_null && value.as_str() == Some("")
    }

    /// The mask of a field that has none.
    pub fn get_default_mask(&self, kind: ValueType) -> &str {
        self.regional_settings
            .default_masks
            .iter()
            .find(|(mask_type, _)| *mask_type == kind)
            .map_or(get_builtin_mask(kind), |(_, mask)| mask)
    }

    /// Java's `toString`, which some steps use instead of the field's mask: `2.0`, `true`, `Tue Mar 05 00:00:00 UTC
    /// 2024`.
    pub fn to_java_string<'a>(&self, value: &'a Value) -> Option<Cow<'a, str>> {
        let format_date = |format_index: usize, (instant, nanos)| {
            let formats = self.regional_settings.java_date_formats.get_or_init(|| {
                let english = Field { date_locale: "en_US".into(), ..Field::new("", ValueType::Date) };
                ["EEE MMM dd HH:mm:ss zzz y", "yyyy-MM-dd HH:mm:ss.SSSSSSSSS"]
                    .map(|mask| DateFormat::new(mask, true, &english, self).expect("a valid mask"))
            });
            let mut text = Vec::new();
            formats[format_index].write(instant, nanos, &mut text);
            String::from_utf8_lossy(&text).into_owned()
        };
        Some(Cow::Owned(match value {
            Value::Null => return None,
            Value::String(text) => return Some(Cow::Borrowed(text)),
            Value::Binary(bytes) => return Some(String::from_utf8_lossy(bytes)),
            Value::Integer(number) => number.to_string(),
            Value::Number(number) => double_to_string(*number),
            Value::BigNumber(number) => number.to_string(),
            Value::Boolean(flag) => flag.to_string(),
            Value::Date(instant) => format_date(0, (*instant, 0)),
            Value::Timestamp(nanos) => {
                let text = format_date(1, split_timestamp(*nanos));
                let (prefix, fraction) = text.split_at(text.len() - 8);
                [prefix, fraction.trim_end_matches('0')].concat()
            }
        }))
    }

    /// The start time of the run, in milliseconds since 1970.
    pub fn start_time(&self) -> i64 {
        self.regional_settings.start_time
    }
}

impl Default for FormatSettings {
    fn default() -> Self {
        Self::from_zone_id("UTC")
    }
}

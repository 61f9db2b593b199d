//! Java's `SimpleDateFormat`, and Kettle's `SimpleTimestampFormat` on top of it.

mod calendar;
mod layout;
mod locale;
mod parse;
mod parts;
mod write;
mod zone;

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

pub use calendar::{
    LocalTime, MILLIS_PER_DAY, NANOS_PER_MILLI, WeekRules, compute_epoch_day, get_last_day_of_month, split_epoch_day,
    split_timestamp,
};
pub use layout::FastDateParser;
use layout::Layout;
pub use locale::Locale;
pub(super) use parse::parse_jdbc_timestamp;
pub use zone::Zone;

use super::{Field, FormatSettings};

const PATTERN_LETTERS: &str = "GyYMLwWDdFEuaHkKhmsSzZX";

#[derive(Debug, Clone, PartialEq)]
enum MaskItem {
    Text(String),
    /// A pattern letter and its repeat count.
    Letter(u8, usize),
    /// Four or more `S` in a Timestamp's mask: fractional seconds, not a count of milliseconds.
    Fraction(usize),
}

#[derive(Debug)]
pub(super) struct DateFormat {
    mask: String,
    items: Vec<MaskItem>,
    layout: Option<Layout>,
    locale: Locale,
    zone: Zone,
    names: OnceLock<Vec<parse::PartName>>,
    zone_names: OnceLock<Option<[&'static str; 4]>>,
    /// A cache of the time zones named in parsed text.
    other_zones: Mutex<HashMap<&'static str, Option<Zone>>>,
    is_lenient: bool,
    /// The start of the 100-year window for two-digit years.
    century_start: LocalTime,
}

impl DateFormat {
    pub fn new(
        mask: &str,
        is_timestamp: bool,
        field: &Field,
        format_settings: &FormatSettings,
    ) -> Result<Self, String> {
        let items = parse_mask(mask, is_timestamp).map_err(|reason| format!("the date format {mask:?} {reason}"))?;
        if let Some(reason) = Locale::explain_unsupported(&field.date_locale) {
            return Err(reason);
        }
        let zone = match field.date_zone.as_str() {
            "" => format_settings.zone().clone(),
            // As in Java, an unknown zone ID means GMT.
            id => Zone::from_id(id).or_else(|| Zone::from_id("GMT")).unwrap_or_else(Zone::utc),
        };
        let now = zone.to_local_time(format_settings.start_time());
        Ok(Self {
            mask: mask.to_owned(),
            layout: Layout::from_items(&items),
            items,
            locale: match field.date_locale.as_str() {
                "" => format_settings.locale().clone(),
                code => Locale::from_code(code),
            },
            zone,
            names: OnceLock::new(),
            zone_names: OnceLock::new(),
            other_zones: Mutex::default(),
            is_lenient: field.lenient_date,
            century_start: LocalTime { year: now.year - 80, ..now },
        })
    }

    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    pub fn mask(&self) -> &str {
        &self.mask
    }

    /// Returns the instant in milliseconds, and the nanoseconds of a [`MaskItem::Fraction`].
    #[inline]
    pub fn parse(&self, text: &str) -> Option<(i64, u32)> {
        self.get_fast_parser().and_then(|parser| parser.parse_with_nanos(text)).or_else(|| self.parse_items(text))
    }

    #[inline]
    pub fn get_fast_parser(&self) -> Option<FastDateParser<'_>> {
        Some(FastDateParser { layout: self.layout.as_ref()?, zone: &self.zone })
    }

    /// `nanos` is the nanosecond of the second.
    #[inline]
    pub fn write(&self, instant: i64, nanos: u32, output: &mut Vec<u8>) {
        let time = self.zone.to_local_time(instant);
        match &self.layout {
            Some(layout) if (1..=9999).contains(&time.year) => layout.write(&time, nanos, output),
            _ => self.write_items(instant, &time, nanos, output),
        }
    }

    fn get_zone_names(&self) -> Option<[&'static str; 4]> {
        *self.zone_names.get_or_init(|| self.zone.find_names())
    }

    #[cfg(any(test, feature = "fuzzing"))]
    pub fn without_fast_paths(self) -> Self {
        Self { layout: None, ..self }
    }
}

fn parse_mask(mask: &str, is_timestamp: bool) -> Result<Vec<MaskItem>, String> {
    let mut items = Vec::new();
    let mut is_quoted = false;
    let mut chars = mask.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\'' && chars.next_if_eq(&'\'').is_none() {
            is_quoted = !is_quoted;
        } else if is_quoted || !c.is_ascii_alphabetic() {
            match items.last_mut() {
                Some(MaskItem::Text(text)) => text.push(c),
                _ => items.push(MaskItem::Text(c.into())),
            }
        } else {
            let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count();
            items.push(match c {
                'S' if is_timestamp && count > 3 => MaskItem::Fraction(count),
                'X' if count > 3 => return Err("has more than three X".into()),
                _ if PATTERN_LETTERS.contains(c) => MaskItem::Letter(c as u8, count),
                _ => {
                    return Err(format!(
                        "has the letter {c}, which is not a pattern letter: put literal text in single quotes"
                    ));
                }
            });
        }
    }
    if is_quoted { Err("has a quote that is not closed".into()) } else { Ok(items) }
}

//! Parses a date with any mask. Text after the end of the mask is ignored, as in Java.

use super::parts::{Part, Parts};
use super::zone::iter_zone_names;
use super::{DateFormat, LocalTime, Locale, MaskItem, Zone};
use crate::value::decimal::POWERS_OF_TEN;
use crate::value::digits::{parse_digits_saturating, split_digits};
use crate::value::fold_case;

enum ParsedZone {
    Offset(i64),
    /// The daylight flag is `None` if standard time and daylight time have the same name.
    Named(Zone, Option<bool>),
}

/// The name of an era, an AM/PM marker, a weekday or a month.
#[derive(Debug, PartialEq)]
pub(super) struct PartName {
    part: Part,
    text: &'static str,
    initial: char,
    value: i32,
}

impl PartName {
    /// The longest come first, so that "June" is not read as "Jun".
    fn list_all(locale: &Locale) -> Vec<Self> {
        let weekdays = locale.weekdays.map(|list| (Part::Weekday, list, 1));
        let months = locale.months.into_iter().chain(locale.standalone_months).map(|list| (Part::Month, list, 1));
        let lists = [(Part::Era, locale.eras, 0), (Part::AmPm, locale.am_pm_markers, 0)].into_iter();
        let mut names = Vec::new();
        for (part, list, first_value) in lists.chain(weekdays).chain(months) {
            for (text, value) in list.split('|').zip(first_value..) {
                let name = text.chars().next().map(|initial| Self { part, text, initial: fold_case(initial), value });
                names.extend(name.filter(|name| !names.contains(name)));
            }
        }
        names.sort_by_key(|name| std::cmp::Reverse(name.text.chars().count()));
        names
    }
}

impl MaskItem {
    fn is_numeric(&self) -> bool {
        match *self {
            Self::Text(_) => false,
            Self::Letter(b'M' | b'L', count) => count < 3,
            Self::Letter(letter, _) => !b"GEazZX".contains(&letter),
            Self::Fraction(_) => true,
        }
    }
}

impl DateFormat {
    pub(super) fn parse_items(&self, mut text: &str) -> Option<(i64, u32)> {
        let mut parts = Parts::default();
        let mut zone = None;
        let mut nanos = 0;
        let mut is_on_century_boundary = false;
        for (item_index, item) in self.items.iter().enumerate() {
            match *item {
                MaskItem::Text(ref expected) => text = text.strip_prefix(expected.as_str())?,
                MaskItem::Fraction(count) => {
                    let digits;
                    (digits, text) = split_digits(text);
                    nanos = parse_nanos(digits).filter(|_| digits.len() <= count)?;
                }
                MaskItem::Letter(letter, count) => match Part::from_letter(letter) {
                    None => zone = Some(self.parse_zone(&mut text, letter, count)?),
                    Some(part) if !item.is_numeric() => parts.set(part, self.parse_name(&mut text, part)?),
                    Some(part) => {
                        let has_adjacent_number = self.items.get(item_index + 1).is_some_and(MaskItem::is_numeric);
                        let (mut value, has_two_digits) =
                            parse_number(&mut text, has_adjacent_number.then_some(count))?;
                        if matches!(letter, b'y' | b'Y') && count <= 2 && has_two_digits {
                            let first_year = self.century_start.year;
                            value = first_year + (value - first_year).rem_euclid(100);
                            is_on_century_boundary = value == first_year;
                        }
                        parts.set(part, self.to_calendar_value(letter, value)?);
                    }
                },
            }
        }
        let mut instant = self.resolve_instant(&parts, zone.as_ref())?;
        if is_on_century_boundary && instant < self.zone.to_instant(&self.century_start) {
            parts.add_century();
            instant = self.resolve_instant(&parts, zone.as_ref())?;
        }
        Some((instant, nanos))
    }

    fn resolve_instant(&self, parts: &Parts, zone: Option<&ParsedZone>) -> Option<i64> {
        let wall_millis = parts.to_wall_millis(self.locale.weeks)?;
        let resolve_in_zone = |zone: &Zone| {
            (zone.resolve_wall_millis(wall_millis), zone.to_wall_millis(zone.resolve_wall_millis(wall_millis)))
        };
        let (instant, resolved_wall_millis) = match zone {
            None => resolve_in_zone(&self.zone),
            Some(ParsedZone::Named(zone, None)) => resolve_in_zone(zone),
            Some(ParsedZone::Named(zone, Some(is_daylight))) => {
                (wall_millis.checked_sub(zone.get_offset_for_daylight(wall_millis, *is_daylight))?, wall_millis)
            }
            Some(ParsedZone::Offset(offset)) => (wall_millis.checked_sub(*offset)?, wall_millis),
        };
        (self.is_lenient
            || parts.is_consistent_with(&LocalTime::from_wall_millis(resolved_wall_millis), self.locale.weeks))
        .then_some(instant)
    }

    /// Converts the values of `k` and `h`, which count from 1, and `u`, which counts from Monday, to calendar values.
    fn to_calendar_value(&self, letter: u8, value: i32) -> Option<i32> {
        match (letter, value) {
            (b'k', 24) | (b'h', 12) => Some(0),
            (b'k' | b'h', 0) if !self.is_lenient => None,
            (b'u', 1..=7) => Some(value % 7 + 1),
            _ => Some(value),
        }
    }

    fn parse_name(&self, text: &mut &str, part: Part) -> Option<i32> {
        let initial = fold_case(text.chars().next()?);
        let names = self.names.get_or_init(|| PartName::list_all(&self.locale)).iter();
        let value;
        (*text, value) = names
            .filter(|name| name.initial == initial && name.part == part)
            .find_map(|name| Some((strip_name(text, name.text)?, name.value)))?;
        Some(value)
    }

    fn parse_zone(&self, text: &mut &str, letter: u8, count: usize) -> Option<ParsedZone> {
        let trimmed = text.trim_start_matches([' ', '\t']);
        let has_sign = |text: &str| text.starts_with(['+', '-']);
        let offset;
        (offset, *text) = match (letter, strip_name(text, "GMT")) {
            (b'X', _) if trimmed.starts_with('Z') => (0, &trimmed[1..]),
            (b'X', _) => split_offset(trimmed, 2, [None, Some(""), Some(":")][count - 1])?,
            _ if has_sign(trimmed) => split_offset(trimmed, 2, Some(""))?,
            (_, Some(rest)) if has_sign(rest) => {
                split_offset(rest, 2, Some(":")).or(split_offset(rest, 1, Some(":")))?
            }
            (_, Some(rest)) => (0, rest),
            _ => return self.parse_zone_name(text),
        };
        Some(ParsedZone::Offset(offset))
    }

    /// A name that several zones share resolves to the format's zone, if that is one of them.
    fn parse_zone_name(&self, text: &mut &str) -> Option<ParsedZone> {
        let format_zone_names = self.get_zone_names().map(|names| (names, ""));
        let (rest, is_daylight, ids) =
            format_zone_names.into_iter().chain(iter_zone_names()).find_map(|(names, ids)| {
                let (name_index, rest) = names
                    .iter()
                    .enumerate()
                    .find_map(|(name_index, name)| Some((name_index, strip_name(text, name)?)))?;
                Some((rest, (names[name_index % 2] != names[name_index % 2 + 2]).then_some(name_index >= 2), ids))
            })?;
        *text = rest;
        let zone = match ids.split(' ').next()? {
            "" => self.zone.clone(),
            id => self.other_zones.lock().ok()?.entry(id).or_insert_with(|| Zone::from_id(id)).clone()?,
        };
        Some(ParsedZone::Named(zone, is_daylight))
    }
}

fn strip_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut rest = text.chars();
    name.chars().all(|c| rest.next().map(fold_case) == Some(fold_case(c))).then_some(rest.as_str())
}

/// Returns a number, and whether it had exactly two digits. Leading spaces count towards `width`.
fn parse_number(text: &mut &str, width: Option<usize>) -> Option<(i32, bool)> {
    let window = match width {
        Some(width) if text.as_bytes().get(..width).is_some_and(<[u8]>::is_ascii) => &text[..width],
        Some(width) => &text[..text.char_indices().map(|(offset, _)| offset).chain([text.len()]).nth(width)?],
        None => text,
    };
    let trimmed = window.trim_start_matches([' ', '\t']);
    let is_negative = trimmed.starts_with('-');
    let (digits, rest) = split_digits(&trimmed[is_negative.into()..]);
    let value = i32::try_from(parse_digits_saturating(digits)).ok().filter(|_| !digits.is_empty())?;
    *text = &text[window.len() - rest.len()..];
    Some(if is_negative { (-value, false) } else { (value, digits.chars().count() == 2) })
}

/// Parses a sign and hours. With a `separator`, also parses it and the minutes.
fn split_offset<'a>(text: &'a str, hour_digit_count: usize, separator: Option<&str>) -> Option<(i64, &'a str)> {
    let read_number = |text: &'a str, width, limit| {
        let (digits, rest) = text.split_at_checked(width)?;
        let value = parse_digits_saturating(digits);
        (split_digits(digits).1.is_empty() && value < limit).then_some((value, rest))
    };
    let (hours, rest) = read_number(text.strip_prefix(['+', '-'])?, hour_digit_count, 24)?;
    let (minutes, rest) = match separator {
        Some(separator) => read_number(rest.strip_prefix(separator)?, 2, 60)?,
        None => (0, rest),
    };
    Some(((hours * 60 + minutes) * if text.starts_with('-') { -60_000 } else { 60_000 }, rest))
}

fn parse_nanos(fraction: &str) -> Option<u32> {
    let unit = POWERS_OF_TEN[9usize.checked_sub(fraction.len())?] as u32;
    fraction.parse::<u32>().ok().map(|value| value * unit)
}

/// Parses `yyyy-M-d H:m:s` and up to nine fraction digits, like `Timestamp.valueOf`. Returns the wall-clock
/// milliseconds and the nanoseconds.
#[inline]
pub(in crate::value) fn parse_jdbc_timestamp(text: &str, is_lenient: bool) -> Option<(i64, u32)> {
    let mut rest = text.trim_ascii().as_bytes();
    if rest.get(4) != Some(&b'-') {
        return None;
    }
    let mut read_number = |max_digit_count: usize, terminator: Option<u8>| {
        let mut value = 0u32;
        let mut count = 0;
        while let Some(digit @ b'0'..=b'9') = rest.get(count).filter(|_| count < max_digit_count) {
            value = value * 10 + u32::from(digit - b'0');
            count += 1;
        }
        let is_terminated = rest.get(count).is_none_or(|&next| Some(next) == terminator);
        rest = rest.get(count + 1..).unwrap_or_default();
        (count > 0 && is_terminated).then_some((value, count))
    };
    let year = read_number(4, Some(b'-'))?.0 as i32;
    let month = read_number(2, Some(b'-'))?.0;
    let day = read_number(2, Some(b' '))?.0;
    let hour = read_number(9, Some(b':'))?.0;
    let minute = read_number(9, Some(b':'))?.0;
    let second = read_number(9, Some(b'.'))?.0;
    let nanos = match text.contains('.') {
        true => read_number(9, None).map(|(fraction, count)| fraction * POWERS_OF_TEN[9 - count] as u32)?,
        false => 0,
    };
    let time = LocalTime { year, month, day, hour, minute, second, milli: 0 };
    let wall_millis = time.to_wall_millis();
    let is_valid = rest.is_empty() && (1..=12).contains(&month) && (1..=31).contains(&day);
    (is_valid && (is_lenient || LocalTime::from_wall_millis(wall_millis) == time)).then_some((wall_millis, nanos))
}

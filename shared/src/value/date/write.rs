//! Formats a date with any mask.

use super::parts::Part;
use super::{DateFormat, LocalTime, MaskItem};
use crate::value::decimal::POWERS_OF_TEN;
use crate::value::digits::write_padded;

impl DateFormat {
    pub(super) fn write_items(&self, instant: i64, time: &LocalTime, nanos: u32, output: &mut Vec<u8>) {
        for item in &self.items {
            match *item {
                MaskItem::Text(ref text) => output.extend_from_slice(text.as_bytes()),
                MaskItem::Fraction(count) => {
                    write_padded(u64::from(nanos) / POWERS_OF_TEN[9 - count.min(9)], count.min(9), output);
                    write_padded(0, count.saturating_sub(9), output);
                }
                MaskItem::Letter(letter, count) => match Part::from_letter(letter) {
                    Some(part) => self.write_part(part.get_value(time, self.locale.weeks), letter, count, output),
                    None => self.write_zone(instant, letter, count, output),
                },
            }
        }
    }

    fn write_part(&self, value: i64, letter: u8, count: usize, output: &mut Vec<u8>) {
        let mut write_name = |names: &str, index: i64| {
            output.extend_from_slice(
                names.as_bytes().split(|byte| *byte == b'|').nth(index as usize).unwrap_or_default(),
            );
        };
        let style_index = usize::from(count < 4);
        let is_standalone =
            || letter == b'L' || self.items.iter().filter(|item| !matches!(item, MaskItem::Text(_))).count() == 1;
        let number = match letter {
            b'G' => return write_name(self.locale.eras, value),
            b'a' => return write_name(self.locale.am_pm_markers, value),
            b'E' => return write_name(self.locale.weekdays[style_index], value - 1),
            b'M' | b'L' if count >= 3 && is_standalone() => {
                return write_name(self.locale.standalone_months[style_index], value - 1);
            }
            b'M' if count >= 3 => return write_name(self.locale.months[style_index], value - 1),
            b'y' | b'Y' if count == 2 => value % 100,
            b'u' if value == 1 => 7,
            b'u' => value - 1,
            b'k' if value == 0 => 24,
            b'h' if value == 0 => 12,
            _ => value,
        };
        output.extend((number < 0).then_some(b'-'));
        write_padded(number.unsigned_abs(), count, output);
    }

    fn write_zone(&self, instant: i64, letter: u8, count: usize, output: &mut Vec<u8>) {
        let minutes = self.zone.get_offset_at(instant) / 60_000;
        match (letter, self.get_zone_names()) {
            (b'z', Some(names)) => {
                let name = names[usize::from(self.zone.is_daylight_time(instant)) * 2 + usize::from(count < 4)];
                return output.extend_from_slice(name.as_bytes());
            }
            (b'z', None) => output.extend_from_slice(b"GMT"),
            (b'X', _) if minutes == 0 => return output.push(b'Z'),
            _ => {}
        }
        output.push(if minutes < 0 { b'-' } else { b'+' });
        write_padded(minutes.unsigned_abs() / 60, 2, output);
        if (letter, count) != (b'X', 1) {
            output.extend((letter == b'z' || (letter, count) == (b'X', 3)).then_some(b':'));
            write_padded(minutes.unsigned_abs() % 60, 2, output);
        }
    }
}

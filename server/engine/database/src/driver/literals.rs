//! The parts of SQL literals that dialects have in common.

use std::fmt::Write;

use samovar_shared::value::LocalTime;

/// Appends `2024-02-29`, or with `nanos` also ` 23:59:59.123456`.
pub fn write_local_time(time: &LocalTime, nanos: Option<u32>, output: &mut String) {
    let mut text = *b"0000-00-00 00:00:00";
    let year = time.get_year_of_era() as u32;
    let pairs = [year / 100 % 100, year % 100, time.month, time.day, time.hour, time.minute, time.second];
    for (offset, pair) in [0, 2, 5, 8, 11, 14, 17].into_iter().zip(pairs) {
        text[offset] = b'0' + (pair / 10) as u8;
        text[offset + 1] = b'0' + (pair % 10) as u8;
    }
    if year >= 10_000 {
        write_integer(year / 10_000, output);
    }
    output.push_str(str::from_utf8(&text[..if nanos.is_some() { text.len() } else { 10 }]).unwrap_or_default());
    if let Some(nanos @ 1000..) = nanos {
        write!(output, ".{:06}", nanos / 1000).ok();
    }
}

pub fn write_integer(number: impl itoa::Integer, output: &mut String) {
    output.push_str(itoa::Buffer::new().format(number));
}

/// Appends `text` enclosed in `quote`, doubling each embedded `quote`.
pub fn write_quoted(text: &str, quote: char, output: &mut String) {
    output.push(quote);
    for fragment in text.split_inclusive(quote) {
        output.push_str(fragment);
        output.extend(fragment.ends_with(quote).then_some(quote));
    }
    output.push(quote);
}

pub fn write_hex_literal(bytes: &[u8], output: &mut String) {
    output.extend(["X'", &hex::encode(bytes), "'"]);
}

//! Estimates where a chunk's last record starts, without scanning the entire chunk.

use std::ops::Range;

use memchr::{memchr_iter, memrchr};

use super::Dialect;
use crate::text::chunks::{find_last_line, is_line_break};

/// Returns the start of the last line that is not inside an enclosed field, or else the start of the last line.
pub fn find_last_record(bytes: &[u8], dialect: &Dialect) -> Option<usize> {
    let (&[quote], false) = (dialect.enclosure.as_bytes(), dialect.single_line) else { return find_last_line(bytes) };
    let starts_field = |offset: usize| {
        offset == 0
            || is_line_break(bytes[offset - 1])
            || dialect.separator.as_bytes().last() == Some(&bytes[offset - 1])
    };
    let ends_field =
        |offset: usize| is_line_break(bytes[offset]) || dialect.separator.as_bytes().first() == Some(&bytes[offset]);
    let is_escaped = |offset: usize| offset > 0 && dialect.escape.as_bytes().last() == Some(&bytes[offset - 1]);
    let mut end = bytes.len();
    while let Some(line_start) = find_last_line(&bytes[..end]) {
        let mut opening_quote = None;
        let scan_start = find_unenclosed_offset(&bytes[..line_start], quote, |run| {
            match (starts_field(run.start), ends_field(run.end)) {
                _ if is_escaped(run.start) => None,
                (false, _) => Some(run.end),
                (true, false) => Some(run.start),
                (true, true) => None,
            }
        });
        let mut quotes =
            memchr_iter(quote, &bytes[scan_start..line_start]).map(|offset| scan_start + offset).peekable();
        while let Some(offset) = quotes.next() {
            match opening_quote {
                None if starts_field(offset) => opening_quote = Some(offset),
                Some(_) if !is_escaped(offset) && quotes.next_if_eq(&(offset + 1)).is_none() => opening_quote = None,
                _ => {}
            }
        }
        match opening_quote {
            Some(offset) => end = offset + 1,
            None => return Some(line_start),
        }
    }
    find_last_line(bytes)
}

/// Returns the last offset that an odd-length run of quotes proves to be outside any enclosure, regardless of the
/// preceding text: after a run that cannot open a field, or before one that cannot close a field.
fn find_unenclosed_offset(bytes: &[u8], quote: u8, classify_run: impl Fn(Range<usize>) -> Option<usize>) -> usize {
    let mut end = bytes.len();
    while let Some(last_quote) = memrchr(quote, &bytes[..end]) {
        let run_length = bytes[..=last_quote].iter().rev().take_while(|byte| **byte == quote).count();
        end = last_quote + 1 - run_length;
        if let Some(offset) = classify_run(end..last_quote + 1).filter(|_| run_length % 2 == 1) {
            return offset;
        }
    }
    end
}

//! Compares the chunked scanner with a reference parser that reads the entire text one character at a time. The fuzzer
//! and a seeded test run the same check.

use std::sync::Arc;

use samovar_shared::value::Charset;

use super::assembler::RecordAssembler;
use super::boundary::find_last_record;
use super::scan::Scan;
use super::{Dialect, EmptyLines, LineEnds};
use crate::text::chunks::Chunk;

/// The number of input bytes that select the dialect, the encoding and the chunk size.
pub const OPTION_BYTE_COUNT: usize = 9;

pub fn check_delimited(option_bytes: [u8; OPTION_BYTE_COUNT], text: &str) {
    fn select_option<T: Copy>(selector: u8, options: &[T]) -> T {
        options[usize::from(selector) % options.len()]
    }
    let [separator, enclosure, escape, line_ends, empty_lines, min_fields, max_fields, charset, chunk_size] =
        option_bytes;
    let enclosure = select_option(enclosure, &["\"", "\"", "\"", "", "''"]);
    let dialect = Dialect {
        separator: select_option(separator, &[",", ",", ",", "|", "||", "，"]).into(),
        enclosure: enclosure.into(),
        escape: if enclosure.is_empty() { "" } else { select_option(escape, &["", "", "\\"]) }.into(),
        line_ends: select_option(line_ends, &[LineEnds::Any, LineEnds::DropCr]),
        empty_lines: select_option(empty_lines, &[EmptyLines::Skip, EmptyLines::Keep, EmptyLines::KeepCrLf]),
        single_line: false,
        min_fields: select_option(min_fields, &[0, 0, 3]),
        max_fields: select_option(max_fields, &[None, None, Some(1), Some(2), Some(3)]),
    };
    let charset = Charset::from_name(select_option(charset, &["UTF-8", "GBK"])).expect("a known encoding");
    let text = charset.decode(&charset.encode(text)).into_owned();
    let (actual, _) = read_in_chunks(&text, &dialect, charset, 2 + usize::from(chunk_size));
    assert_eq!(actual, read_sequentially(&text, &dialect), "{text:?} in {dialect:?}");
}

/// The rows, and whether the text ends inside an enclosure.
type ParseResult = (Vec<Vec<String>>, bool);

fn consume_token(rest: &mut &str, token: &str) -> bool {
    !token.is_empty() && rest.strip_prefix(token).map(|after| *rest = after).is_some()
}

/// Consumes and returns the raw text of one field, or `None` if its enclosure is never closed.
fn read_raw_field<'a>(rest: &mut &'a str, dialect: &Dialect, should_stop_at_line_break: bool) -> Option<&'a str> {
    let start = *rest;
    let Dialect { separator, enclosure, escape, .. } = dialect;
    let mut is_enclosed = consume_token(rest, enclosure);
    while let Some(next) = rest.chars().next() {
        let escapable = if is_enclosed { enclosure } else { separator };
        if !escape.is_empty()
            && (consume_token(rest, &escape.repeat(2)) || consume_token(rest, &format!("{escape}{escapable}")))
        {
        } else if is_enclosed && consume_token(rest, enclosure) {
            is_enclosed = consume_token(rest, enclosure);
        } else if !is_enclosed && (rest.starts_with(separator) || should_stop_at_line_break && "\r\n".contains(next)) {
            break;
        } else {
            *rest = &rest[next.len_utf8()..];
        }
    }
    (!is_enclosed).then(|| &start[..start.len() - rest.len()])
}

fn unescape_field(raw: &str, Dialect { separator, enclosure, escape, .. }: &Dialect) -> String {
    let inner =
        raw.strip_prefix(enclosure).and_then(|inner| inner.strip_suffix(enclosure)).filter(|_| !enclosure.is_empty());
    let pairs = match inner {
        Some(_) => vec![(enclosure, enclosure), (escape, enclosure), (escape, escape)],
        None => vec![(escape, separator), (escape, escape)],
    };
    let mut rest = inner.unwrap_or(raw);
    let mut value = String::new();
    while let Some(next) = rest.chars().next() {
        match pairs
            .iter()
            .find(|(first, second)| !first.is_empty() && consume_token(&mut rest, &format!("{first}{second}")))
        {
            Some((_, replacement)) => value.push_str(replacement),
            None => {
                value.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
    }
    value
}

fn read_sequentially(text: &str, dialect: &Dialect) -> ParseResult {
    let text = if dialect.line_ends == LineEnds::DropCr { text.replace('\r', "") } else { text.to_owned() };
    let mut rest = text.as_str();
    let mut rows = Vec::new();
    let end_line = |rest: &mut &str| ["\r\n", "\r", "\n"].into_iter().find(|end| consume_token(rest, end));
    while !rest.is_empty() {
        if let Some(end) = end_line(&mut rest) {
            if dialect.empty_lines == EmptyLines::Keep || dialect.empty_lines == EmptyLines::KeepCrLf && end == "\r\n" {
                rows.push(vec![String::new()]);
            }
            continue;
        }
        let mut row = Vec::new();
        while row.is_empty() || consume_token(&mut rest, &dialect.separator) {
            let Some(raw) = read_raw_field(&mut rest, dialect, row.len() + 1 >= dialect.min_fields) else {
                return (rows, true);
            };
            row.push(unescape_field(raw, dialect));
        }
        end_line(&mut rest);
        if dialect.max_fields.is_some_and(|max_fields| row.len() > max_fields) {
            rest = rest.trim_start_matches(['\r', '\n']);
        }
        rows.push(row);
    }
    (rows, false)
}

/// Also returns the number of chunks that did not start at a record boundary.
pub(super) fn read_in_chunks(
    text: &str,
    dialect: &Dialect,
    charset: Charset,
    chunk_size: usize,
) -> (ParseResult, usize) {
    let bytes = charset.encode(text);
    let mut rest = &bytes[..];
    let mut rows = Vec::new();
    let mut misprediction_count = 0;
    let mut assembler = RecordAssembler::new(Arc::new(dialect.clone()));
    while assembler.needs_scan() {
        let end = (1..)
            .map(|multiplier| multiplier * chunk_size)
            .take_while(|end| *end < rest.len())
            .find_map(|end| find_last_record(&rest[..end], dialect));
        let chunk =
            Chunk { bytes: rest.split_off(..end.unwrap_or(rest.len())).unwrap().to_vec(), is_last: end.is_none() };
        let scan = Scan::from_chunk(chunk, charset, dialect);
        misprediction_count += usize::from(scan.get_start_offset(scan.tail) < scan.text().len());
        let Some(records) = assembler.add_scan(scan) else { continue };
        let width = (0..records.len()).map(|row| records.get_field_count(row)).max().unwrap();
        let columns: Vec<_> = (0..=width).map(|column| records.get_cells(column).to_array(false)).collect();
        columns.iter().for_each(|column| arrow_array::Array::to_data(column).validate_full().unwrap());
        let mut columns: Vec<_> = columns.iter().map(|column| column.iter()).collect();
        for _ in 0..records.len() {
            rows.push(columns.iter_mut().filter_map(|column| column.next().unwrap()).map(str::to_owned).collect());
        }
    }
    ((rows, assembler.get_error().is_some()), misprediction_count)
}

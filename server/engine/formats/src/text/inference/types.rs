//! Infers the type and mask that parse every value of a column.

use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;
use samovar_shared::value::{Field, FormatSettings, TextFormat, Trim, ValueType, quote_text};

use crate::text::Cells;

/// The number of digits that a double and an Integer, respectively, represent exactly.
const MAX_NUMBER_DIGITS: usize = 15;
const MAX_INTEGER_DIGITS: usize = 18;

/// Decimal and grouping symbols.
const SYMBOLS: [(&str, &str); 6] = [(".", ","), (",", "."), (",", " "), (",", "\u{a0}"), (",", "\u{202f}"), (".", "'")];
const DATE_MASKS: [&str; 14] = [
    "yyyy-MM-dd",
    "yyyy/MM/dd",
    "yyyy.MM.dd",
    "yyyy年M月d日",
    "dd/MM/yyyy",
    "MM/dd/yyyy",
    "dd.MM.yyyy",
    "dd-MM-yyyy",
    "MM-dd-yyyy",
    "dd-MMM-yyyy",
    "d MMM yyyy",
    "MMM d, yyyy",
    "MMM d yyyy",
    "EEE, d MMM yyyy",
];
const TIME_MASKS: [&str; 12] = [
    "",
    " HH:mm",
    " HH:mm:ss",
    " HH:mm:ss.SSS",
    " HH:mm:ss.SSSSSS",
    " HH:mm:ss.SSSSSSSSS",
    " h:mm a",
    " h:mm:ss a",
    "'T'HH:mm:ss",
    "'T'HH:mm:ss.SSS",
    "'T'HH:mm:ssXXX",
    "'T'HH:mm:ss.SSSXXX",
];

/// A candidate format for a column, with a pattern that is stricter than the mask: Java parses `12` as a year, and
/// ignores trailing text.
struct FormatCandidate {
    field: Field,
    pattern: Regex,
}

static NUMBER_CANDIDATES: LazyLock<Vec<FormatCandidate>> = LazyLock::new(|| {
    let build_candidate = |(decimal, group)| {
        let decimal_pattern = regex::escape(decimal);
        let group_pattern = regex::escape(group);
        let integer_pattern = format!("(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}({group_pattern}[0-9]{{3}})+)");
        let pattern = Regex::new(&format!(
            "^-?({integer_pattern}({decimal_pattern}[0-9]+)?|{decimal_pattern}[0-9]+)(E-?[0-9]{{1,3}})?$"
        ));
        FormatCandidate {
            field: Field::new("", ValueType::Number).with_symbols(decimal, group, ""),
            pattern: pattern.expect("a valid pattern"),
        }
    };
    SYMBOLS.map(build_candidate).into()
});

fn build_date_candidate(mask: String) -> FormatCandidate {
    let mut pattern = String::from("^");
    for run in mask.replace('\'', "").chars().collect::<Vec<_>>().chunk_by(|a, b| a == b) {
        pattern += &match (run[0], run.len()) {
            ('M' | 'E', 3) => "[A-Za-z]{3,9}".to_owned(),
            ('y' | 'S', count) => format!("[0-9]{{{count}}}"),
            ('M' | 'd' | 'H' | 'h' | 'm' | 's', _) => "[0-9]{1,2}".to_owned(),
            ('a', _) => "[AaPp][Mm]".to_owned(),
            ('X', _) => "(Z|[+-][0-9]{2}:[0-9]{2})".to_owned(),
            _ => regex::escape(&run.iter().collect::<String>()),
        };
    }
    let kind = if mask.contains("SSSS") { ValueType::Timestamp } else { ValueType::Date };
    FormatCandidate {
        field: Field::new("", kind).with_mask(mask),
        pattern: Regex::new(&(pattern + "$")).expect("a valid pattern"),
    }
}

pub fn is_parsable(field: &Field, text: &str) -> bool {
    let text = Trim::Both.apply(text);
    if field.kind == ValueType::Boolean { is_boolean(text) } else { create_format(field).parse(text).is_ok() }
}

fn create_format(field: &Field) -> TextFormat {
    TextFormat::new(field, &FormatSettings::default())
}

fn is_boolean(text: &str) -> bool {
    ["true", "false", "yes", "no", "y", "n"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Returns an unnamed field for each column, and the index and reason of each ambiguous column that is left as a
/// String.
pub fn infer_fields(columns: &[Cells], separator: &str) -> (Vec<Field>, Vec<(usize, String)>) {
    let iter_values =
        |cells| Cells::iter(cells).flatten().map(|cell| Trim::Both.apply(cell)).filter(|cell| !cell.is_empty());
    let candidates_by_column: Vec<Vec<Field>> =
        columns.iter().map(|cells| list_distinct_candidates(&select_samples(iter_values(cells)))).collect();
    // A file uses one style for all numbers and one for all dates, so the unambiguous columns resolve the ambiguous
    // ones.
    let get_style = |field: &Field| match field.kind {
        ValueType::Date | ValueType::Timestamp => field.mask.chars().take(2).collect(),
        ValueType::Integer if field.grouping_symbol.is_empty() => String::new(),
        _ => field.decimal_symbol.clone(),
    };
    let mut unambiguous_styles: Vec<String> = candidates_by_column
        .iter()
        .filter(|candidates| candidates.len() == 1)
        .map(|candidates| get_style(&candidates[0]))
        .collect();
    unambiguous_styles.extend((separator == "," && !unambiguous_styles.contains(&",".into())).then(|| ".".to_owned()));
    let mut ambiguities = Vec::new();
    let fields =
        candidates_by_column.into_iter().zip(columns).enumerate().map(|(column_index, (mut candidates, cells))| {
            if candidates.is_empty() {
                ambiguities.extend(
                    describe_outlier(&iter_values(cells).collect::<Vec<_>>()).map(|message| (column_index, message)),
                );
            } else if candidates.len() > 1 {
                let descriptions: Vec<_> = candidates
                    .iter()
                    .map(|field| match field.kind.is_numeric() {
                        true => format!("{:?} as the decimal symbol", field.decimal_symbol),
                        false => field.mask.clone(),
                    })
                    .collect();
                candidates.retain(|field| unambiguous_styles.contains(&get_style(field)));
                if candidates.len() != 1 {
                    let value = quote_text(iter_values(cells).next().unwrap_or_default());
                    ambiguities.push((
                        column_index,
                        format!(
                            "values such as {value} match both {}; set its type and format",
                            descriptions.join(" and ")
                        ),
                    ));
                    candidates.clear();
                }
            }
            let is_padded = cells.iter().flatten().any(|cell| Trim::Both.apply(cell) != cell);
            let typed_field =
                candidates.pop().map(|field| Field { trim: if is_padded { Trim::Both } else { Trim::None }, ..field });
            let is_indented =
                is_padded && cells.iter().flatten().filter(|cell| cell.starts_with(' ')).count() * 2 > cells.len();
            typed_field.unwrap_or_else(|| Field {
                trim: if is_indented { Trim::Both } else { Trim::None },
                ..Field::new("", ValueType::String)
            })
        });
    (fields.collect(), ambiguities)
}

/// Returns a subset of `values` for which [`list_distinct_candidates`] has the same result as for all: one value per
/// digit pattern, and the dates that rule out a mask or distinguish two masks.
fn select_samples<'a>(values: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut samples = Vec::new();
    let mut signatures: HashSet<Vec<u8>> = HashSet::default();
    let mut signature = Vec::new();
    let mut date_formats: Vec<TextFormat> = Vec::new();
    let mut has_ambiguous_sample = false;
    for value in values {
        // A leading zero is significant, as in `007`.
        let mask_digit = |(index, byte): (usize, u8)| match byte {
            b'0' if index <= usize::from(value.starts_with('-')) => byte,
            b'0'..=b'9' => b'9',
            _ => byte,
        };
        signature.clear();
        signature.extend(value.bytes().enumerate().map(mask_digit));
        let dates: Vec<_> = date_formats.iter().map(|format| format.parse(value).ok()).collect();
        let is_ambiguous = dates.windows(2).any(|pair| pair[0] != pair[1]);
        if signatures.contains(&signature) && !dates.contains(&None) && (has_ambiguous_sample || !is_ambiguous) {
            continue;
        }
        has_ambiguous_sample |= is_ambiguous && !dates.contains(&None);
        signatures.insert(signature.clone());
        samples.push(value);
        let candidates = list_candidates(&samples);
        if candidates.is_empty() {
            break;
        }
        date_formats = candidates.iter().filter(|field| field.kind.is_temporal()).map(create_format).collect();
    }
    samples
}

/// Describes a value, such as a total's label or `n/a`, that does not parse as the type of the majority of `values`.
fn describe_outlier(values: &[&str]) -> Option<String> {
    const SAMPLE_SIZE: usize = 9;
    let sample = &values[..values.len().min(SAMPLE_SIZE)];
    let typed_values: Vec<&str> =
        sample.iter().copied().filter(|value| !list_distinct_candidates(&[value]).is_empty()).collect();
    let field = list_distinct_candidates(&typed_values).pop().filter(|_| typed_values.len() * 2 > sample.len())?;
    let format = create_format(&field);
    let outlier = values.iter().find(|value| format.parse(value).is_err())?;
    Some(format!("most values are of the type {}, but {} is not", field.kind, quote_text(outlier)))
}

/// Returns the formats that parse all `values`, without those that produce the same results as an earlier one.
fn list_distinct_candidates(values: &[&str]) -> Vec<Field> {
    let mut fields = list_candidates(values);
    let mut results = Vec::new();
    fields.retain(|field| {
        let format = create_format(field);
        let parsed: Vec<_> = values.iter().map(|value| format.parse(value).ok()).collect();
        (!results.contains(&parsed)).then(|| results.push(parsed)).is_some()
    });
    fields
}

/// Returns the types and masks that parse all `values`.
fn list_candidates(values: &[&str]) -> Vec<Field> {
    let Some(first) = values.first() else { return Vec::new() };
    if values.iter().all(|value| is_boolean(value)) {
        return vec![Field::new("", ValueType::Boolean)];
    }
    let matches_pattern = |candidate: &&FormatCandidate| values.iter().all(|value| candidate.pattern.is_match(value));
    let mut fields: Vec<Field> = NUMBER_CANDIDATES
        .iter()
        .filter(matches_pattern)
        .filter_map(|candidate| infer_numeric_field(&candidate.field, values))
        .collect();
    if fields.is_empty()
        && first.len() < 40
        && first.as_bytes().windows(4).any(|year| year.iter().all(u8::is_ascii_digit))
    {
        let masks =
            DATE_MASKS.iter().flat_map(|date_mask| TIME_MASKS.map(|time_mask| format!("{date_mask}{time_mask}")));
        let masks = masks.filter(|mask| is_parsable(&Field::new("", ValueType::Date).with_mask(mask), first));
        let dates: Vec<_> = masks.map(build_date_candidate).collect();
        fields.extend(dates.iter().filter(matches_pattern).map(|candidate| candidate.field.clone()));
    }
    fields.retain(|field| {
        let format = create_format(field);
        values.iter().all(|value| format.parse(value).is_ok())
    });
    fields
}

/// Returns `None` for integers with more than `MAX_INTEGER_DIGITS` digits, which are unlikely to be quantities.
fn infer_numeric_field(symbols: &Field, values: &[&str]) -> Option<Field> {
    let find_max = |measure: &dyn Fn(&str) -> usize| values.iter().map(|value| measure(value)).max().unwrap_or(0);
    let digit_count = find_max(&|value| value.bytes().filter(u8::is_ascii_digit).count());
    let decimal_count =
        find_max(&|value| value.split_once(&symbols.decimal_symbol).map_or(0, |(_, fraction)| fraction.len()));
    let is_grouped = values.iter().any(|value| value.contains(&symbols.grouping_symbol));
    let (kind, fraction) = match decimal_count {
        _ if values.iter().any(|value| value.contains('E')) => {
            (ValueType::Number, format!(".{}", "#".repeat(MAX_NUMBER_DIGITS)))
        }
        0 if digit_count > MAX_INTEGER_DIGITS => return None,
        0 => (ValueType::Integer, String::new()),
        _ => (
            if digit_count > MAX_NUMBER_DIGITS { ValueType::BigNumber } else { ValueType::Number },
            format!(".{}", "0".repeat(decimal_count)),
        ),
    };
    let (integer_mask, group) = if is_grouped { ("#,##0", symbols.grouping_symbol.as_str()) } else { ("0", "") };
    Some(Field::new("", kind).with_mask(format!("{integer_mask}{fraction}")).with_symbols(
        &symbols.decimal_symbol,
        group,
        "",
    ))
}

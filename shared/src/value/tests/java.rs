//! Replays the recorded results of Java's classes for random masks and inputs.

use crate::value::*;

fn build_format(kind: ValueType, mask: &str, settings: &str) -> TextFormat {
    let mut field = Field::new("x", kind).with_mask(mask);
    if let [zone, locale, leniency] = settings.split(' ').collect::<Vec<_>>()[..] {
        field.date_zone = zone.into();
        field.date_locale = locale.into();
        field.lenient_date = leniency == "lenient";
    } else {
        field = field.with_symbols(&settings[..1], &settings[1..], "");
    }
    TextFormat::new(&field, &FormatSettings::default())
}

fn replay_operation(operation: &str, mask: &str, settings: &str, input: &str) -> Option<String> {
    let write = |value: Value| {
        let format = build_format(value.kind(), mask, settings);
        format.validate().ok().and(format.format(&value))
    };
    let build_parser = |kind| build_format(kind, mask, settings);
    let parse_decimal = |text: &str| text.parse::<Decimal>().unwrap();
    Some(match operation {
        "write-number" => write(Value::Number(input.parse().unwrap()))?,
        "write-integer" => write(Value::Integer(input.parse().unwrap()))?,
        "write-big" => write(parse_decimal(input).into())?,
        "write-date" => write(Value::Date(input.parse().unwrap()))?,
        "read-number" => double_to_string(build_parser(ValueType::Number).parse_number(input).ok()??),
        "read-big" => build_parser(ValueType::BigNumber).parse_big_number(input).ok()??.to_string(),
        "read-date" => build_parser(ValueType::Date).parse_date(input).ok()??.to_string(),
        "add" => (&parse_decimal(mask) + &parse_decimal(input)).to_string(),
        "multiply" => (&parse_decimal(mask) * &parse_decimal(input)).to_string(),
        "divide" => parse_decimal(mask).divide(&parse_decimal(input))?.to_string(),
        "remainder" => parse_decimal(mask).remainder(&parse_decimal(input))?.to_string(),
        "from-double" => Decimal::from_f64(mask.parse().unwrap())?.to_string(),
        _ => panic!("unknown operation {operation}"),
    })
}

#[test]
fn results_match_java() {
    let mut differences = Vec::new();
    for line in include_str!("java.tsv").lines().filter(|line| !line.starts_with('#')) {
        let [operation, mask, settings, input, expected] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("malformed line {line}");
        };
        let needs_tables = operation.ends_with("date") && (!settings.starts_with("UTC en_US") || mask.contains('z'));
        if needs_tables && !cfg!(feature = "regional") {
            continue;
        }
        let actual = replay_operation(operation, mask, settings, input).unwrap_or_else(|| "!".into());
        let is_same_double =
            operation == "read-number" && actual.parse::<f64>().map(f64::to_bits) == expected.parse().map(f64::to_bits);
        if actual != expected && !is_same_double {
            differences.push(format!("{line}\tbut got\t{actual}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

mod java;
mod properties;

use super::*;

fn build_format(kind: ValueType, mask: &str) -> TextFormat {
    TextFormat::new(&Field::new("x", kind).with_mask(mask), &FormatSettings::default())
}

fn parse_timestamp(text: &str) -> Value<'_> {
    build_format(ValueType::Timestamp, "").parse(text).unwrap()
}

#[test]
fn a_number_too_large_for_an_integer_is_an_error() {
    let format = build_format(ValueType::Integer, "");
    assert_eq!(format.parse_integer("-9223372036854775808"), Ok(Some(i64::MIN)));
    for value in ["9223372036854775808".into(), "1E30".into(), 1e30.into(), Decimal::new(1, -30).into()] {
        assert!(format.convert(value, ValueType::Integer).is_err());
    }
}

#[test]
fn fractional_seconds_keep_leading_zeros() {
    let formatted = build_format(ValueType::Timestamp, "ss.SSSSSS").format(&parse_timestamp("2024-03-05 07:08:09.012"));
    assert_eq!(formatted.as_deref(), Some("09.012000"));
}

#[test]
fn invalid_timestamp_is_an_error() {
    let format = build_format(ValueType::Timestamp, "dd/MM/yyyy");
    assert_eq!(
        format.parse("never").unwrap_err().to_string(),
        r#""never" is not a Timestamp in the format dd/MM/yyyy"#
    );
    assert!(format.parse("2024-02-30 07:08:09").is_err());
    let lenient_field = Field { lenient_date: true, ..Field::new("x", ValueType::Timestamp) };
    let parsed = TextFormat::new(&lenient_field, &FormatSettings::default()).parse("2024-02-30 07:08:09");
    assert_eq!(parsed, Ok(parse_timestamp("2024-03-01 07:08:09")));
}

#[test]
fn huge_exponent_is_rejected_before_expansion() {
    assert!(build_format(ValueType::BigNumber, "").parse("1E999999999").is_err());
}

#[test]
fn invalid_mask_error_states_the_cause() {
    assert!(build_format(ValueType::Date, "yyyy-MM-ddTHH").validate().unwrap_err().to_string().contains("letter T"));
    assert!(
        build_format(ValueType::Number, "#.#.#").validate().unwrap_err().to_string().contains("two decimal points")
    );
}

#[test]
fn host_names_are_never_resolved() {
    let format = build_format(ValueType::InternetAddress, "");
    assert_eq!(format.parse("::1"), Ok("0:0:0:0:0:0:0:1".into()));
    assert_eq!(format.convert("10.0.0.1".into(), ValueType::Integer), Ok(0x0a00_0001.into()));
    assert!(format.parse("localhost").is_err());
}

#[test]
fn duplicate_name_gets_a_suffix_in_narrow_and_wide_rows() {
    for width in [0, 100] {
        let names = (0..width).map(|n| format!("c{n}")).chain(["Été", "éTÉ", "été"].map(String::from));
        let mut fields: Fields = names.map(|name| Field::new(name, ValueType::String)).collect();
        assert_eq!(fields.iter_names().skip(width).collect::<Vec<_>>(), ["Été", "éTÉ_1", "été_2"]);
        fields[width].name = "other".into();
        assert_eq!((fields.find_index("OTHER"), fields.find_index("été")), (Some(width), None));
    }
}

#[cfg(feature = "regional")]
#[test]
fn repeated_hour_is_standard_time_and_skipped_hour_is_rejected() {
    let field = Field::new("x", ValueType::Date).with_mask("yyyy-MM-dd HH:mm");
    let format = TextFormat::new(&field, &FormatSettings::from_zone_id("America/New_York"));
    for (repeated, skipped) in [("2024-11-03", "2024-03-10"), ("2124-11-05", "2124-03-12")] {
        let parse_instant = |day: &str, time: &str| format.parse_date(&format!("{day} {time}")).ok().flatten();
        assert_eq!(
            parse_instant(repeated, "01:00").unwrap() - parse_instant(repeated, "00:00").unwrap(),
            2 * 3_600_000
        );
        assert_eq!(parse_instant(skipped, "02:30"), None);
    }
}

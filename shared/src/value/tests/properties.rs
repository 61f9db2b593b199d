use bigdecimal::{BigDecimal, RoundingMode};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::value::fast_path_checks::{check_formatting, check_parsing};
use crate::value::*;

const NUMBER_MASKS: &[&str] = &[
    "",
    "#",
    "0.00",
    "#.##",
    "#.00",
    " 000.0;-000.0",
    "0.0#########",
    "0.000000000000",
    "0.0###################",
    "#,##0.0",
];
const DATE_MASKS: &[&str] = &[
    "yyyy-MM-dd",
    "yyyyMMdd",
    "dd.MM.yyyy HH:mm",
    "yyyy/MM/dd HH:mm:ss.SSS",
    "yyyyMMddHHmmssSSSSSS",
    "yyyy年MM月dd日",
    "",
];

fn arb_decimal() -> impl Strategy<Value = Decimal> {
    (any::<i128>(), 40..127u32, -3..22).prop_map(|(digits, shift, scale)| Decimal::from_i128(digits >> shift, scale))
}

fn arb_any_size_decimal() -> impl Strategy<Value = Decimal> {
    let wide = (any::<i128>(), 0..127u32, -3..40)
        .prop_map(|(digits, shift, scale)| Decimal::from_i128(digits >> shift, scale));
    prop_oneof![arb_decimal(), wide.clone(), (wide, arb_decimal()).prop_map(|(a, b)| &a * &b)]
}

fn arb_number() -> impl Strategy<Value = Value<'static>> {
    prop_oneof![
        (any::<i64>(), 0..64u32).prop_map(|(digits, shift)| Value::Integer(digits >> shift)),
        arb_decimal().prop_map(Value::BigNumber),
        arb_decimal().prop_map(|decimal| Value::Number(decimal.to_f64())),
        (-9999..9999).prop_map(|n| Value::Number(f64::from(n) / 200.0)),
        any::<f64>().prop_map(Value::Number),
    ]
}

fn arb_pair<T: Strategy<Value = Value<'static>> + Clone + 'static>(strategy: T) -> BoxedStrategy<[Value<'static>; 2]> {
    let nullable = prop_oneof![1 => Just(Value::Null), 9 => strategy];
    [nullable.clone(), nullable].boxed()
}

fn arb_same_type_pair() -> impl Strategy<Value = [Value<'static>; 2]> {
    prop_oneof![
        arb_pair("[ aAbß\0éÉİı\u{e000}\u{fffd}😀]{0,3}".prop_map(Value::from)),
        arb_pair(any::<i64>().prop_map(Value::Integer)),
        arb_pair(select(&[f64::NAN, -f64::NAN, -0.0, 0.0, -1.5, 2.0, f64::INFINITY][..]).prop_map(Value::Number)),
        arb_pair((-12..12i64, -2..3).prop_map(|(digits, scale)| Decimal::new(digits * 5, scale).into())),
        arb_pair(arb_decimal().prop_map(Value::BigNumber).boxed()),
        arb_pair(any::<i128>().prop_map(Value::Timestamp)),
        arb_pair(proptest::collection::vec(any::<u8>(), 0..3).prop_map(Value::from)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fast_and_general_paths_write_the_same_number(value in arb_number(), mask in select(NUMBER_MASKS)) {
        check_formatting(&value, mask);
    }

    #[test]
    fn fast_and_general_paths_read_the_same_number(text in "-?([0-9]{0,4}|[0-9]{0,20})([.,E é-]?[0-9]{0,4}){0,3}", mask in select(NUMBER_MASKS)) {
        for kind in [ValueType::Integer, ValueType::Number, ValueType::BigNumber] {
            check_parsing(kind, mask, &text);
        }
    }

    #[test]
    fn fast_and_general_paths_agree_on_dates(
        instant in prop_oneof![-70_000_000_000_000..300_000_000_000_000i64, 0..2_000_000_000_000i64],
        mask in select(DATE_MASKS),
        mutation in (0..40usize, "[0-9 :/a]"),
    ) {
        for value in [Value::Date(instant), Value::Timestamp(i128::from(instant) * 999_999)] {
            let text = check_formatting(&value, mask).unwrap();
            let text: String = text.chars().enumerate().map(|(index, c)| if index == mutation.0 { mutation.1.clone() } else { c.into() }).collect();
            check_parsing(value.kind(), mask, &text);
        }
    }

    #[test]
    fn sort_keys_order_as_values_do([a, b] in arb_same_type_pair(), flags in any::<[bool; 3]>(), trim in select(&Trim::ALL[..])) {
        let [case_insensitive, descending, empty_differs_from_null] = flags;
        let sort_options = SortOptions { case_insensitive, descending, empty_differs_from_null, trim, is_ip_address: false };
        let build_key = |value| {
            let mut key = Vec::new();
            write_sort_key(value, sort_options, &mut key);
            key
        };
        prop_assert_eq!(build_key(&a).cmp(&build_key(&b)), compare_values(&a, &b, sort_options));
        prop_assert!(build_key(&a) == build_key(&b) || !build_key(&a).starts_with(&build_key(&b)));
    }

    #[test]
    fn text_is_in_utf16_order(a in "[a\u{d7ff}\u{e000}\u{ffff}😀]{0,3}", b in "[a\u{d7ff}\u{e000}\u{ffff}😀]{0,3}") {
        prop_assert_eq!(compare_text(&a, &b, false), a.encode_utf16().cmp(b.encode_utf16()));
    }

    #[test]
    fn arithmetic_is_the_same_in_every_representation(a in arb_any_size_decimal(), b in arb_any_size_decimal(), scale in -3..40i32, digits in 1..40usize) {
        let to_big_decimal = |number: &Decimal| BigDecimal::new(number.unscaled().into_owned(), number.scale().into());
        prop_assert_eq!(to_big_decimal(&(&a + &b)), to_big_decimal(&a) + to_big_decimal(&b));
        prop_assert_eq!(to_big_decimal(&(&a - &b)), to_big_decimal(&a) - to_big_decimal(&b));
        prop_assert_eq!(to_big_decimal(&(&a * &b)), to_big_decimal(&a) * to_big_decimal(&b));
        prop_assert_eq!(a.cmp(&b), to_big_decimal(&a).cmp(&to_big_decimal(&b)));
        let rounded = to_big_decimal(&a).with_scale_round(scale.into(), RoundingMode::HalfEven);
        prop_assert_eq!(to_big_decimal(&a.round(scale, Rounding::HalfEven)), rounded);
        let upscale = |number: &Decimal| number.round(number.scale() + 40, Rounding::Down);
        let divide = |a: &Decimal, b| a.divide_to_digits(b, digits, Rounding::HalfEven).map(|result| result.to_string());
        let upscaled_b = upscale(&b);
        prop_assert_eq!(divide(&a, &b), divide(&upscale(&a), &upscaled_b));
    }

    #[test]
    fn double_converts_to_its_shortest_digits(digits in any::<i64>(), shift in 0..64u32, scale in 0..9) {
        let number = (digits >> shift) as f64 / 10f64.powi(scale);
        prop_assume!(number.abs() < 9e15);
        prop_assert_eq!(Decimal::from_f64_shortest(number), zmij::Buffer::new().format(number).parse().ok());
        prop_assert_eq!(double_to_string(number).parse::<f64>().unwrap(), number);
    }

    #[test]
    fn decimal_round_trips_through_bytes(decimal in arb_any_size_decimal()) {
        let mut bytes = Vec::new();
        decimal.write_bytes(&mut bytes);
        prop_assert_eq!(bytes.len() == 12, decimal.as_small().is_some());
        prop_assert_eq!(Decimal::from_bytes(&bytes).to_string(), decimal.to_string());
    }
}

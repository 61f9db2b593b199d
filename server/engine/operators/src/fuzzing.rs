//! Invariants that hold for arbitrary input. The fuzzer and the seeded tests here run the same checks.

use samovar_compute::expression::{Language, Program};
use samovar_compute::java_regex;
use samovar_compute::java_regex::Template;
use samovar_core::batch::Column;
use samovar_formats::json;
use samovar_shared::expression::{Expression, ParseError, formula, java};
use samovar_shared::value::{Decimal, Field, Fields, FormatSettings, Value, ValueType};

/// In either language, `text` fails to parse at a position within it, or evaluates to a value or an error.
pub fn check_expression(text: &str) {
    check_evaluation(formula::parse(text), text);
    check_evaluation(java::parse(text), text);
}

fn check_evaluation<L: Language>(parsed: Result<Expression<L>, ParseError>, text: &str) {
    let expression = match parsed {
        Ok(expression) => expression,
        Err(ParseError::Unsupported(_)) => return,
        Err(ParseError::Syntax { line, column, .. }) => {
            return assert!(text.split('\n').nth(line - 1).is_some_and(|line| column <= line.chars().count() + 1));
        }
    };
    let row = [
        ("s", ValueType::String, "é😀 b,".into()),
        ("i", ValueType::Integer, Value::Integer(i64::MIN)),
        ("n", ValueType::Number, Value::Number(-2.5)),
        ("b", ValueType::BigNumber, Decimal::new(1005, 2).into()),
        ("d", ValueType::Date, Value::Date(1_709_622_489_012)),
        ("z", ValueType::String, Value::Null),
    ];
    let fields: Fields = row.iter().map(|(name, kind, _)| Field::new(*name, *kind)).collect();
    let columns =
        row.map(|(_, kind, value)| Column::repeat(kind, &value, 1).expect("the value matches the column type"));
    if let Ok(program) = Program::bind(expression, &fields.into(), &FormatSettings::default()) {
        let run_result = program.run(&columns, 0..1, |_, result| {
            drop(result.and_then(|result| result.into_value()));
            Ok(())
        });
        assert_eq!(run_result, Ok(()));
    }
}

/// Any `text` that serde_json accepts parses and round-trips to an equal value. Evaluating `path` on it never panics.
pub fn check_json(path: &str, text: &str) {
    let path = samovar_compute::json_path::Path::parse(path);
    let reference = serde_json::from_str::<serde_json::Value>(text);
    let document = match json::Document::parse(text) {
        Ok(document) => document,
        Err(error) => return assert!(reference.is_err(), "{error}"),
    };
    let mut serialized = String::new();
    document.write(&document.get_root(), &mut serialized);
    if let Ok(reference) = reference {
        assert!(is_same_json(&reference, &serde_json::from_str(&serialized).expect(&serialized)), "{serialized}");
    }
    for item in
        path.map(|path| path.find(&document, samovar_compute::json_path::MissingKeyPolicy::Null)).unwrap_or_default()
    {
        document.write(&item, &mut serialized);
    }
}

/// Compares numbers as `f32`: they are serialized in Java's format, which serde_json may round differently.
fn is_same_json(a: &serde_json::Value, b: &serde_json::Value) -> bool {
    use serde_json::Value::{Array, Number, Object};
    match (a, b) {
        (Number(a), Number(b)) => a.as_f64().map(|a| a as f32) == b.as_f64().map(|b| b as f32),
        (Array(a), Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same_json(a, b)),
        (Object(a), Object(b)) => a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_same_json(a, b)),
        _ => a == b,
    }
}

/// Quoted `text` matches itself. Any `pattern` is rejected or runs, and replacing each match with itself is the
/// identity.
pub fn check_regex(pattern: &str, replacement: &str, text: &str) {
    assert_eq!(
        java_regex::compile_full_match(&java_regex::quote_literal(text)).expect("quoted text").is_match(text),
        Ok(true)
    );
    let Ok(regex) = java_regex::compile_partial_match(pattern) else { return };
    let replace = |replacement| {
        let mut output = String::new();
        regex.replace_all(text, &Template::new(replacement, &regex).ok()?, &mut output).ok().map(|_| output)
    };
    assert!(replace("$0").is_none_or(|output| output == text));
    replace(replacement);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Generates one of the fuzzer's `seeds`, with up to two characters replaced by other characters from `seeds`.
    fn mutate_seed<const N: usize>(seeds: &'static str) -> impl Strategy<Value = [String; N]> {
        let lines: Vec<_> = seeds.lines().collect();
        let characters: Vec<_> = seeds.chars().collect();
        (prop::sample::select(lines), prop::collection::vec(any::<[Index; 2]>(), 0..3)).prop_map(
            move |(line, mutations)| {
                let mut line: Vec<char> = line.chars().collect();
                mutations.iter().for_each(|[target, source]| *target.get_mut(&mut line) = *source.get(&characters));
                let line = String::from_iter(line);
                let mut parts = line.splitn(N, '\t');
                std::array::from_fn(|_| parts.next().unwrap_or_default().to_owned())
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_expression_is_evaluated_or_rejected([text] in mutate_seed(include_str!("../../../../fuzz/seeds/expression.txt"))) {
            check_expression(&text);
        }

        #[test]
        fn any_json_is_read_or_rejected([path, text] in mutate_seed(include_str!("../../../../fuzz/seeds/json.txt"))) {
            check_json(&path, &text);
        }

        #[test]
        fn any_regex_is_run_or_rejected([pattern, replacement, text] in mutate_seed(include_str!("../../../../fuzz/seeds/regex.txt"))) {
            check_regex(&pattern, &replacement, &text);
        }
    }
}

//! Invariants of command-line parsing, for the fuzzer and for a seeded property test.

use super::options::Options;

/// Asserts that the space-separated arguments in `line` parse or fail without affecting a preceding flag.
pub fn check_flags(line: &str) {
    let parse = |prefix: &[&str]| Options::parse(prefix.iter().copied().chain(line.split(' ')).map(str::to_owned));
    let unprefixed = parse(&[]);
    let prefixed = parse(&["-param:first=1", "argument"]);
    assert_eq!(unprefixed.as_ref().err(), prefixed.as_ref().err());
    let (Ok(unprefixed), Ok(prefixed)) = (unprefixed, prefixed) else { return };
    assert_eq!(prefixed.parameters[0], ("first".to_owned(), "1".to_owned()));
    assert_eq!(prefixed.arguments[1..], unprefixed.arguments);
    assert_eq!(
        (unprefixed.get_value("file"), unprefixed.is_enabled("norep")),
        (prefixed.get_value("file"), prefixed.is_enabled("norep"))
    );
    // Parsing is idempotent: a positional argument is never parsed as a flag the second time.
    assert_eq!(
        Options::parse(unprefixed.arguments.clone()).map(|reparsed| reparsed.arguments),
        Ok(unprefixed.arguments)
    );
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_arguments_parse_or_return_an_error(line in "( ?(-|/|--)?(file|param|norep|exclusive|base-dir|first|é)?[:=]?){0,12}") {
        check_flags(&line);
    }
}

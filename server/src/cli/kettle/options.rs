//! Parses Pan's and Kitchen's flags in all of their forms: `-file=x`, `-file:x`, `/file:x`, `/file=x` and `-file x`.

use std::collections::HashMap;

/// The flags of both tools, since schedulers pass one tool's flags to the other. `base-dir` and `env` are specific to Samovar.
const VALUE_FLAGS: &[&str] = &[
    "rep",
    "user",
    "trustuser",
    "pass",
    "dir",
    "file",
    "level",
    "logfile",
    "log",
    "param",
    "maxloglines",
    "maxlogtimeout",
    "zip",
    "uuid",
    "initialDir",
    "trans",
    "exprep",
    "jarfile",
    "stepname",
    "copynum",
    "job",
    "export",
    "custom",
    "base-dir",
    "env",
];
const SWITCHES: &[&str] = &[
    "listdir",
    "listrep",
    "norep",
    "version",
    "listparam",
    "listtrans",
    "listjobs",
    "safemode",
    "metrics",
    "exclusive",
];

#[derive(Debug, Default, PartialEq)]
pub struct Options {
    values: HashMap<&'static str, String>,
    /// For duplicate names, the first value takes precedence.
    pub parameters: Vec<(String, String)>,
    /// Every argument that is not a recognized flag, as in Kettle.
    pub arguments: Vec<String>,
}

impl Options {
    pub fn parse(arguments: impl IntoIterator<Item = String>) -> Result<Self, String> {
        let mut options = Self::default();
        let mut arguments = arguments.into_iter().filter(|argument| !argument.is_empty());
        while let Some(argument) = arguments.next() {
            let Some((name, inline_value)) = parse_flag(&argument) else {
                options.arguments.push(argument);
                continue;
            };
            let value = match inline_value {
                Some(value) => value.to_owned(),
                None if SWITCHES.contains(&name) => "Y".to_owned(),
                None => arguments.next().ok_or_else(|| format!("-{name} needs a value"))?,
            };
            if name == "param" {
                options.add_parameter(&value)?;
            } else {
                options.values.entry(name).or_default().push_str(&value);
            }
        }
        Ok(options)
    }

    fn add_parameter(&mut self, text: &str) -> Result<(), String> {
        let pair = text.split_once('=').map(|(name, value)| (name.trim(), value)).filter(|(name, _)| !name.is_empty());
        // `text` is omitted from the message, because it may be a password without its name.
        let (name, value) = pair.ok_or("a -param has no name or no \"=\": write it as -param:NAME=VALUE")?;
        if !self.parameters.iter().any(|(existing_name, _)| existing_name == name) {
            self.parameters.push((name.to_owned(), value.to_owned()));
        }
        Ok(())
    }

    pub fn get_value(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn is_enabled(&self, name: &str) -> bool {
        self.get_value(name).is_some_and(|value| value.eq_ignore_ascii_case("y") || value.eq_ignore_ascii_case("true"))
    }
}

/// Returns the name of a recognized flag and its inline value, if any.
fn parse_flag(argument: &str) -> Option<(&'static str, Option<&str>)> {
    let find_flag = |name: &str| VALUE_FLAGS.iter().chain(SWITCHES).copied().find(|flag_name| *flag_name == name);
    // Samovar-specific flags also accept two dashes, as in `samovar run`.
    let samovar_flag = argument
        .strip_prefix("--")
        .filter(|rest| ["exclusive", "base-dir", "env"].iter().any(|name| rest.starts_with(name)));
    let text = samovar_flag.or_else(|| argument.strip_prefix(['-', '/']))?;
    let split_flag =
        |separator: char| text.split_once(separator).and_then(|(name, value)| Some((find_flag(name)?, Some(value))));
    find_flag(text).map(|name| (name, None)).or_else(|| split_flag('=')).or_else(|| split_flag(':'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse_line(line: &str) -> Result<Options, String> {
        Options::parse(line.split(' ').map(str::to_owned))
    }

    #[test]
    fn all_flag_forms_are_equivalent() {
        for line in ["-file=C:/a=b", "-file:C:/a=b", "/file:C:/a=b", "/file=C:/a=b", "-file C:/a=b"] {
            assert_eq!(parse_line(line).unwrap().get_value("file"), Some("C:/a=b"), "{line}");
        }
        for line in ["-param:K=a=b", "-param=K=a=b", "-param K=a=b", "/param:K=a=b -param:K=later"] {
            assert_eq!(parse_line(line).unwrap().parameters, [("K".to_owned(), "a=b".to_owned())], "{line}");
        }
    }

    #[test]
    fn a_switch_never_consumes_the_next_argument_and_unknown_flags_are_positional() {
        let options = parse_line("-norep false -safemode=false --file=x /data/in").unwrap();
        assert!(options.is_enabled("norep") && !options.is_enabled("safemode"));
        assert_eq!(options.arguments, ["false", "--file=x", "/data/in"]);
    }

    #[test]
    fn a_malformed_parameter_is_reported() {
        for line in ["-param:K", "-param:=V", "-param"] {
            assert!(parse_line(line).is_err(), "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_parameter_preserves_any_value(value in ".*", positional in "[a-z]{1,8}") {
            let options = Options::parse([positional.clone(), format!("-param:K={value}")]).unwrap();
            prop_assert_eq!(options.parameters, [("K".to_owned(), value)]);
            prop_assert_eq!(options.arguments, [positional]);
        }
    }
}

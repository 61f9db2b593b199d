//! Caches the regular expressions and masks that an expression has used, so that each is compiled once.

use std::cell::OnceCell;

use foldhash::HashMap;
use samovar_shared::value::{Field, FormatSettings, TextFormat, Value, ValueError, ValueType};

use super::EvaluationResult;
use super::formula::LocaleFormats;
use crate::java_regex;
use crate::java_regex::JavaRegex;

/// Patterns may come from field values, so their number is unbounded.
const MAX_CACHE_ENTRIES: usize = 64;

pub struct EvaluationCache {
    pub format_settings: FormatSettings,
    /// Index 0 holds the regexes that match anywhere, and index 1 those that must match the whole text.
    regexes: [HashMap<String, JavaRegex>; 2],
    /// Index 0 holds number formats, and index 1 date formats.
    formats: [HashMap<String, TextFormat>; 2],
    /// Strict parsers, each with an explicit locale and time zone.
    date_parsers: HashMap<String, TextFormat>,
    locale_formats: OnceCell<LocaleFormats>,
}

impl EvaluationCache {
    pub fn new(format_settings: &FormatSettings) -> Self {
        Self {
            format_settings: format_settings.clone(),
            regexes: Default::default(),
            formats: Default::default(),
            date_parsers: HashMap::default(),
            locale_formats: OnceCell::new(),
        }
    }

    pub fn get_locale_formats(&self) -> &LocaleFormats {
        self.locale_formats.get_or_init(|| LocaleFormats::new(&self.format_settings))
    }

    pub fn get_regex(&mut self, pattern: &str, is_full_match: bool) -> EvaluationResult<&JavaRegex> {
        let compile = if is_full_match { java_regex::compile_full_match } else { java_regex::compile_partial_match };
        let build = || compile(pattern).map_err(ValueError::new);
        get_or_insert(&mut self.regexes[usize::from(is_full_match)], pattern, build)
    }

    /// Returns the format for `mask`. It is lenient, like Java's formats by default.
    pub fn get_format(&mut self, kind: ValueType, mask: &str) -> EvaluationResult<&TextFormat> {
        get_or_insert(&mut self.formats[usize::from(kind.is_temporal())], mask, || {
            let field = Field { lenient_date: true, lenient_number: true, ..Field::new("", kind).with_mask(mask) };
            let format = TextFormat::new(&field, &self.format_settings);
            format.validate().map(|()| format)
        })
    }

    pub fn get_date_parser(
        &mut self,
        key: &str,
        build: impl FnOnce(&FormatSettings) -> TextFormat,
    ) -> EvaluationResult<&TextFormat> {
        get_or_insert(&mut self.date_parsers, key, || Ok(build(&self.format_settings)))
    }

    /// Formats a number or date `value` with `mask`.
    pub fn format_value(&mut self, value: &Value, mask: &str) -> EvaluationResult<String> {
        Ok(self.get_format(value.kind(), mask)?.format(value).unwrap_or_default())
    }
}

fn get_or_insert<'k, T>(
    entries: &'k mut HashMap<String, T>,
    key: &str,
    build: impl FnOnce() -> Result<T, ValueError>,
) -> EvaluationResult<&'k T> {
    if !entries.contains_key(key) {
        if entries.len() == MAX_CACHE_ENTRIES {
            entries.clear();
        }
        entries.insert(key.into(), build()?);
    }
    Ok(&entries[key])
}

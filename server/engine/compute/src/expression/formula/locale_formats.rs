//! The locale's default date and number patterns, with which a formula reads and writes text.

use samovar_shared::value::{Decimal, Field, FormatSettings, TextFormat, ValueType};

const TABLE: &str = include_str!("locale_patterns.tsv");
const US: &str = "en_US";
/// Appended to each date pattern and to the text, since a date format otherwise ignores trailing text.
const TERMINATOR: char = '\0';

/// Indices into [`Patterns::dates`] and [`Patterns::times`].
pub const FULL: usize = 0;
pub const LONG: usize = 1;
pub const MEDIUM: usize = 2;
pub const SHORT: usize = 3;

#[derive(Clone, Copy)]
pub struct Patterns {
    pub dates: [&'static str; 4],
    pub times: [&'static str; 4],
    date_time_template: &'static str,
    pub number: &'static str,
    pub currency: &'static str,
    pub percent: &'static str,
}

impl Patterns {
    pub fn from_locale(code: &str) -> Self {
        let find_line = |code: &str| TABLE.lines().find_map(|line| line.strip_prefix(code)?.strip_prefix('\t'));
        let line = [code, code.split('_').next().unwrap_or_default(), "en"].into_iter().find_map(find_line);
        let mut cells = line.unwrap_or_default().split('\t');
        let mut next_cell = || cells.next().unwrap_or_default();
        Self {
            dates: std::array::from_fn(|_| next_cell()),
            times: std::array::from_fn(|_| next_cell()),
            date_time_template: next_cell(),
            number: next_cell(),
            currency: next_cell(),
            percent: next_cell(),
        }
    }

    pub fn get_date_time(&self, style: usize) -> String {
        self.join_date_and_time(self.dates[style], self.times[style])
    }

    pub fn join_date_and_time(&self, date_mask: &str, time_mask: &str) -> String {
        self.date_time_template.replace("{1}", date_mask).replace("{0}", time_mask)
    }
}

pub struct LocaleFormats {
    pub patterns: Patterns,
    date_parsers: Vec<TextFormat>,
    number_parsers: Vec<TextFormat>,
}

impl LocaleFormats {
    /// Parsers are in libformula's order: for each kind of value, the run's locale, then US English, then ISO.
    pub fn new(format_settings: &FormatSettings) -> Self {
        let mut codes = vec![format_settings.locale_code(), US];
        codes.dedup();
        let mut date_parsers = Vec::new();
        let mut add_date_parsers = |list_masks: fn(Patterns) -> Vec<String>, iso_masks: &[&str]| {
            let iso_masks = iso_masks.iter().map(|mask| mask.to_string()).collect();
            let local_masks = codes.iter().map(|code| (*code, list_masks(Patterns::from_locale(code))));
            for (code, masks) in local_masks.chain([(US, iso_masks)]) {
                let field = Field { date_locale: code.into(), lenient_date: false, ..Field::new("", ValueType::Date) };
                let fields = masks.iter().map(|mask| field.clone().with_mask(format!("{mask}{TERMINATOR}")));
                date_parsers.extend(fields.map(|field| TextFormat::new(&field, format_settings)));
            }
        };
        add_date_parsers(
            |patterns| (FULL..=SHORT).map(|style| patterns.get_date_time(style)).collect(),
            &["yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ss.SSSZ", "yyyy-MM-dd'T'HH:mm:ss"],
        );
        add_date_parsers(|patterns| patterns.dates.map(String::from).into(), &["yyyy-MM-dd"]);
        add_date_parsers(
            |patterns| patterns.times[MEDIUM..].iter().map(|mask| mask.to_string()).collect(),
            &["HH:mm:ss", "HH:mm"],
        );
        let number_parsers = codes.iter().flat_map(|code| build_number_parsers(code)).collect();
        Self { patterns: Patterns::from_locale(codes[0]), date_parsers, number_parsers }
    }

    /// Returns the instant if all of `text` matches one of the patterns.
    pub fn parse_date(&self, text: &str) -> Option<i64> {
        let text = format!("{text}{TERMINATOR}");
        self.date_parsers.iter().find_map(|parser| parser.parse_date(&text).ok()?)
    }

    pub fn parse_number(&self, text: &str) -> Option<Decimal> {
        self.number_parsers.iter().find_map(|parser| parser.parse_big_number(text).ok()?)
    }
}

/// Kettle's variables, such as the one for lenient numbers, do not apply to these parsers.
fn build_number_parsers(locale_code: &str) -> [TextFormat; 4] {
    let (language, country) = locale_code.split_once('_').unwrap_or((locale_code, ""));
    let format_settings = FormatSettings::new(&|name| match name {
        "user.language" => Some(language.into()),
        "user.country" => Some(country.into()),
        _ => None,
    });
    let patterns = Patterns::from_locale(locale_code);
    ["#0.#", patterns.currency, patterns.number, patterns.percent]
        .map(|mask| TextFormat::new(&Field::new("", ValueType::BigNumber).with_mask(mask), &format_settings))
}

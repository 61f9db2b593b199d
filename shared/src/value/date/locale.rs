//! Java 8's names and symbols for each language and country. They differ from CLDR's.

use super::WeekRules;

const TABLE: &str = if cfg!(feature = "regional") { include_str!("locales.tsv") } else { "" };

/// Each list of names is joined with `|`.
#[derive(Debug, Clone, PartialEq)]
pub struct Locale {
    pub weeks: WeekRules,
    pub decimal: char,
    pub grouping: char,
    pub currency_symbol: &'static str,
    pub currency_code: &'static str,
    pub(super) eras: &'static str,
    pub(super) am_pm_markers: &'static str,
    /// Long, then short, here and below.
    pub(super) weekdays: [&'static str; 2],
    pub(super) months: [&'static str; 2],
    pub(super) standalone_months: [&'static str; 2],
}

const ENGLISH_MONTHS: [&str; 2] = [
    "January|February|March|April|May|June|July|August|September|October|November|December",
    "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec",
];

impl Locale {
    pub const US: Self = Self {
        weeks: WeekRules { first_weekday: 1, min_first_week_days: 1 },
        decimal: '.',
        grouping: ',',
        currency_symbol: "$",
        currency_code: "USD",
        eras: "BC|AD",
        am_pm_markers: "AM|PM",
        weekdays: ["Sunday|Monday|Tuesday|Wednesday|Thursday|Friday|Saturday", "Sun|Mon|Tue|Wed|Thu|Fri|Sat"],
        months: ENGLISH_MONTHS,
        standalone_months: ENGLISH_MONTHS,
    };

    /// From a code such as `de_CH`. As in Java, an unknown country falls back to its language, and an unknown language
    /// to English.
    pub fn from_code(code: &str) -> Self {
        let mut parts = code.split('_');
        let language = parts.next().unwrap_or_default();
        let mut locale = Self::US;
        locale.apply_table_row(language);
        if let Some(country) = parts.next() {
            locale.apply_table_row(&format!("{language}_{country}"));
        }
        locale
    }

    /// Returns the reason that dates cannot be parsed or formatted in the locale `code`, if any.
    pub fn explain_unsupported(code: &str) -> Option<String> {
        Self::has_unsupported_calendar(code).then(|| format!("the calendar of the locale {code} is not supported"))
    }

    /// Java uses Buddhist or imperial years, or non-ASCII digits, for these locales.
    fn has_unsupported_calendar(code: &str) -> bool {
        ["th_TH", "th_TH_TH", "ja_JP_JP", "hi_IN"].contains(&code.split("_#").next().unwrap_or(code))
    }

    fn apply_table_row(&mut self, code: &str) -> Option<()> {
        let mut cells = TABLE.lines().find_map(|line| {
            let (name, cells) = line.split_once('\t')?;
            name.eq_ignore_ascii_case(code).then(|| cells.split('\t'))
        })?;
        self.weeks =
            WeekRules { first_weekday: cells.next()?.parse().ok()?, min_first_week_days: cells.next()?.parse().ok()? };
        self.decimal = cells.next()?.parse().ok()?;
        self.grouping = cells.next()?.parse().ok()?;
        self.currency_symbol = cells.next()?;
        self.currency_code = cells.next()?;
        self.eras = cells.next()?;
        self.am_pm_markers = cells.next()?;
        self.weekdays = [cells.next()?, cells.next()?];
        self.months = [cells.next()?, cells.next()?];
        self.standalone_months = self.months;
        self.standalone_months = [cells.next()?, cells.next()?];
        Some(())
    }
}

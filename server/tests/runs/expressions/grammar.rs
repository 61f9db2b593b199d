//! Seeded random expressions and rows, for the differential tests of column evaluation.

/// Each field, in the notation of `Ktr::grid`, with its sample values. An empty value is null.
pub const FIELDS: &[(&str, &[&str])] = &[
    (
        "s",
        &[
            "",
            "a",
            "Ab c",
            " x  y ",
            "12",
            "-3.5",
            "straße",
            "订单号",
            "a😀b",
            "null",
            "1e3",
            "$1",
            "a\nb",
            "2024-03-10",
        ],
    ),
    ("t", &["", "a", "b", "0", "007", "aXa", "ΟΣ", "\u{a0}7", "a long text that is not inline"]),
    ("i:Integer:#", &["", "0", "1", "2", "-1", "7", "-13", "2147483648", "9223372036854775807", "-9007199254740993"]),
    ("j:Integer:#", &["", "0", "1", "3", "5", "-4", "100"]),
    (
        "x:Number:#.#",
        &["", "0", "-0", "0.5", "-0.5", "2.5", "1.005", "0.1", "-7.25", "12345678.9", "1E21", "1E-7", "3"],
    ),
    ("m:BigNumber:#.#", &["", "0", "1.50", "-2.345", "100", "0.00001", "123456789012345678901234567890.5"]),
    (
        "d:Date:yyyy-MM-dd HH:mm:ss",
        &["", "2024-03-10 03:30:00", "1999-12-31 23:59:59", "2024-01-31 00:00:00", "1500-02-28 12:00:00"],
    ),
    ("e:Timestamp", &["", "2024-11-03 01:30:00.123456", "1969-12-31 23:59:59.999"]),
    ("b:Boolean", &["", "Y", "N"]),
];

/// The productions of each symbol, separated by `¦`: first the terminal ones, then those that contain `«symbol»`.
pub type Grammar = [(&'static str, &'static str, &'static str)];

pub struct Generator(pub u64);

impl Generator {
    pub fn choose<T: Copy>(&mut self, options: &[T]) -> T {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        options[(self.0 >> 33) as usize % options.len()]
    }

    pub fn generate_rows(&mut self, row_count: usize) -> Vec<Vec<&'static str>> {
        (0..row_count).map(|_| FIELDS.iter().map(|(_, values)| self.choose(values)).collect()).collect()
    }

    /// Replaces each symbol in `template` with a production that nests at most `depth` levels.
    pub fn expand(&mut self, grammar: &Grammar, template: &str, depth: usize) -> String {
        let mut parts = template.split('«');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let (symbol, suffix) = part.split_once('»').unwrap();
            let (_, terminals, compounds) = grammar.iter().find(|(name, ..)| *name == symbol).unwrap();
            let productions = if depth == 0 { terminals } else { self.choose(&[terminals, compounds, compounds]) };
            let production = self.choose(&productions.split('¦').map(str::trim).collect::<Vec<_>>());
            text += &self.expand(grammar, production, depth.saturating_sub(1));
            text += suffix;
        }
        text
    }

    /// Returns each compound production of `symbol`, expanded `count` times with increasing depths.
    pub fn cover_productions(&mut self, grammar: &Grammar, symbol: &str, count: usize) -> Vec<String> {
        let (.., compounds) = grammar.iter().find(|(name, ..)| *name == symbol).unwrap();
        let templates =
            compounds.split('¦').flat_map(|template| (0..count).map(move |index| (template.trim(), index % 3)));
        templates.map(|(template, depth)| self.expand(grammar, template, depth)).collect()
    }
}

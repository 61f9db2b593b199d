//! Detects the number formats that make a cell a date.

/// `code` is the format's text, if the workbook defines one for `id`.
pub fn is_date_format(id: u32, code: Option<&str>) -> bool {
    // 27 to 36 and 50 to 58 are the built-in East Asian dates.
    code.map_or(matches!(id, 14..=22 | 27..=36 | 45..=47 | 50..=58), is_date_code)
}

/// As in POI, which Kettle uses, a date format contains only date symbols and literals. So `G/通用格式` and `Standard`,
/// which are localized names of General, and `0.0 m` are not dates.
fn is_date_code(code: &str) -> bool {
    let mut symbols = String::new();
    let mut characters = code.chars().map(|character| character.to_ascii_lowercase());
    while let Some(character) = characters.next() {
        match character {
            ';' => break,
            '\\' | '_' | '*' => _ = characters.next(),
            '"' => _ = characters.find(|character| *character == '"'),
            '[' => {
                // Elapsed time, as in `[h]`, or else a colour, a locale or a condition.
                let content: String = characters.by_ref().take_while(|character| *character != ']').collect();
                if content.chars().all(|character| "hms".contains(character)) {
                    symbols.push_str(&content);
                }
            }
            // The fraction of a second.
            '0' if symbols.ends_with('s') => {}
            '0' | '#' | '?' => return false,
            'a'..='z' => symbols.push(character),
            _ => {}
        }
    }
    symbols.contains(['y', 'm', 'd', 'h', 's']) && symbols.chars().all(|symbol| "ymdhsabegptz".contains(symbol))
}

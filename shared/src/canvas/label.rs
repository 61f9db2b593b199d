//! Wraps names into lines. SVG does not wrap text, and measuring it in the browser would force one layout per name.

/// A word may exceed the line width by this factor before it is split.
const MAX_WORD_OVERFLOW: f64 = 1.35;
const WORD_SEPARATORS: [char; 8] = [' ', '_', '-', '/', '\\', '.', ',', ':'];

/// Returns the approximate width of `character`, in ems.
fn estimate_character_width(character: char) -> f64 {
    match character {
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' | '!' => 0.28,
        'f' | 'r' | 't' | '(' | ')' | '/' => 0.38,
        'm' | 'w' | 'M' | 'W' => 0.88,
        'A'..='Z' => 0.68,
        _ if is_wide(character) => 1.0,
        _ => 0.58,
    }
}

fn is_wide(character: char) -> bool {
    character >= '\u{2e80}'
}

pub fn estimate_width(text: &str) -> f64 {
    text.chars().map(estimate_character_width).sum()
}

/// Returns the offset of the last capital letter that follows a lower-case letter, as in `camelCase`.
fn find_last_case_boundary(text: &str) -> Option<usize> {
    let pairs = text.chars().zip(text.char_indices().skip(1));
    pairs
        .filter(|(previous, (_, next))| previous.is_lowercase() && next.is_uppercase())
        .map(|(_, (offset, _))| offset)
        .last()
}

/// Wraps `text` into lines of at most `max_width` ems. Text beyond `max_lines` is replaced by an ellipsis.
pub fn wrap_text(text: &str, max_width: f64, max_lines: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let mut line_width = 0.0;
        let overflow = rest.char_indices().find(|&(offset, character)| {
            line_width += estimate_character_width(character);
            line_width > max_width && offset > 0
        });
        let Some((end, next)) = overflow else {
            lines.push(rest.to_owned());
            break;
        };
        let fitting_text = &rest[..end];
        let word_boundary = fitting_text.rfind(WORD_SEPARATORS).map(|offset| offset + 1);
        let word_end = rest.find(WORD_SEPARATORS).map_or(rest.len(), |offset| offset + 1);
        let keeps_word = max_lines > 1
            && word_boundary.is_none()
            && !is_wide(next)
            && estimate_width(&rest[..word_end]) <= max_width * MAX_WORD_OVERFLOW;
        if keeps_word && word_end == rest.len() {
            lines.push(rest.to_owned());
            break;
        }
        if lines.len() + 1 == max_lines {
            let truncated =
                fitting_text.char_indices().last().map_or(fitting_text, |(offset, _)| &fitting_text[..offset]);
            lines.push(format!("{}…", truncated.trim_end()));
            break;
        }
        let break_offset = match () {
            () if next == ' ' || is_wide(next) => end,
            () if keeps_word => word_end,
            () => word_boundary.or_else(|| find_last_case_boundary(fitting_text)).unwrap_or(end),
        };
        lines.push(rest[..break_offset].trim_end().to_owned());
        rest = rest[break_offset..].trim_start();
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn breaks_between_words_and_after_underscores() {
        assert_eq!(wrap_text("Read the orders file", 8.0, 2), ["Read the orders", "file"]);
        assert_eq!(wrap_text("dim_customer_address", 8.0, 2), ["dim_customer_", "address"]);
        assert_eq!(wrap_text("Internationalisation step", 8.0, 2), ["Internationalisation", "step"]);
        assert_eq!(wrap_text("loadCustomerAddressHistory", 8.0, 2), ["loadCustomer", "AddressHistory"]);
    }

    #[test]
    fn breaks_chinese_anywhere_and_marks_truncation() {
        assert_eq!(wrap_text("读取订单并且过滤无效数据", 4.0, 2), ["读取订单", "并且过…"]);
    }
}

//! Invariants that hold for any input, however malformed. The fuzzer and the seeded tests here run the same checks.

use crate::check::Analysis;
use crate::diff::{Diff, render_canonical_text};
use crate::document::Document;
use crate::review::Review;
use crate::value::fast_path_checks::{check_formatting, check_parsing};
use crate::value::{Decimal, Value};

/// Asserts that a file that parses round-trips unchanged, has an empty diff with itself, and can be checked and
/// rendered.
pub fn check_document(bytes: &[u8]) {
    let Ok(document) = Document::parse(bytes) else { return };
    assert!(document.to_bytes() == bytes, "saving changed the file");
    let line_count = 1 + document.to_text().matches('\n').count();
    assert!(
        Analysis::from_document(&document)
            .diagnostics()
            .iter()
            .all(|diagnostic| (1..=line_count).contains(&diagnostic.line))
    );
    let reparsed = Document::parse(bytes).expect("the same bytes parsed before");
    assert!(Diff::from_versions(&document, &reparsed).is_logic_unchanged(), "the file differs from itself");
    assert_eq!(render_canonical_text(&document), render_canonical_text(&reparsed));
    Review::new(Document::new(document.kind(), "empty"), document).to_html(["before", "after"], "");
}

/// Asserts that, under `mask`, the fast paths parse `text` and format a few edge-case values as the general paths do.
pub fn check_mask(mask: &str, text: &str) {
    let values = [
        Value::Integer(i64::MIN),
        Value::Number(-0.005),
        Value::BigNumber(Decimal::new(123_456_785, 3)),
        Value::Date(-1),
        Value::Timestamp(1_709_622_489_012_345_678),
    ];
    for value in values {
        check_parsing(value.kind(), mask, text);
        check_formatting(&value, mask);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    const EXAMPLE: &str = include_str!("../../assets/examples/clean-orders.ktr");

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_markup_is_parsed_or_rejected(body in "(<a>|</a>|<b x='1' />|<!-- -->|<\\?p\\?>|<!\\[CDATA\\[|\\]\\]>|&lt;|[<>&é \r\n\u{feff}]){0,8}") {
            check_document(format!("<job>{body}</job>\n").as_bytes());
        }

        #[test]
        fn a_file_with_misplaced_lines_is_parsed_or_rejected(moves in prop::collection::vec(any::<[Index; 2]>(), 1..20)) {
            let mut lines: Vec<&str> = EXAMPLE.split_inclusive('\n').collect();
            let leaves: Vec<usize> = (0..lines.len()).filter(|index| lines[*index].matches('<').count() == 2).collect();
            moves.iter().for_each(|[from, to]| lines[*to.get(&leaves)] = lines[*from.get(&leaves)]);
            check_document(lines.concat().as_bytes());
        }

        #[test]
        fn any_mask_is_accepted_or_rejected(mask in "[#0.,;E%¤' -]{0,10}|([yMdHmsSzXEa]{1,4}[-:' ]?){0,5}", text in "[0-9]{0,6}([-.,:E %][0-9]{0,4}){0,4}") {
            check_mask(&mask, &text);
        }
    }
}

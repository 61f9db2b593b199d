use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use samovar_shared::value::Charset;

use super::Dialect;
use super::fuzzing::{OPTION_BYTE_COUNT, check_delimited, read_in_chunks};
use super::structural_index::StructuralIndex;

/// 億 ends in the byte of `|` in GBK.
fn generate_text() -> impl Strategy<Value = String> {
    const FRAGMENTS: &[&str] = &[
        "a",
        "text of some length",
        "億",
        ",",
        ",",
        ",",
        "|",
        "||",
        "，",
        "\"",
        "\"",
        ",\"",
        "\",",
        "\"\"",
        "''",
        "\\",
        "\n",
        "\n",
        "\r\n",
        "\r",
    ];
    prop::collection::vec(prop::sample::select(FRAGMENTS), 0..120).prop_map(|fragments| fragments.concat())
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn chunked_reader_matches_the_reference_parser(text in generate_text(), option_bytes: [u8; OPTION_BYTE_COUNT]) {
        check_delimited(option_bytes, &text);
    }

    #[test]
    fn simd_and_scalar_scanners_build_the_same_index(text in generate_text()) {
        let dialect = Dialect { separator: ",".into(), enclosure: "\"".into(), ..Dialect::default() };
        let to_tuple = |index: StructuralIndex| (index.positions, index.breaks, index.has_enclosed, index.has_inner_quotes, index.ends_enclosed);
        prop_assert_eq!(to_tuple(StructuralIndex::scan_simd(text.as_bytes(), &dialect).unwrap()), to_tuple(StructuralIndex::scan_scalar(text.as_bytes(), &dialect)));
    }
}

#[test]
fn line_breaks_in_fields_and_stray_quotes_cause_no_rescan() {
    let text = "1,\"two\nlines, and \"\"more\"\"\n\",5\" nail\n2,\"\n\",\"\"\n".repeat(200);
    let dialect = Dialect { separator: ",".into(), enclosure: "\"".into(), ..Dialect::default() };
    for chunk_size in 64..128 {
        let ((rows, _), misprediction_count) =
            read_in_chunks(&text, &dialect, Charset::from_name("").unwrap(), chunk_size);
        assert_eq!((rows.len(), misprediction_count), (400, 0), "chunks of {chunk_size}");
    }
}

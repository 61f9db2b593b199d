//! Fuzzy match has no recorded case. The expectations are derived from Kettle's source.

use serde_json::{Value as Json, json};

use super::*;

fn build_fuzzy_match(text: &str, algorithm: &str, settings: &str) -> Ktr {
    let ktr = Ktr::new().grid("left", &["name"], &[&[text], &[""]]);
    let lookup_rows: &[&[&str]] = &[&["Robert", "1"], &["martha", "2"], &["Marsha", "3"], &["French", "4"]];
    let settings = format!(
        "<from>right</from><lookupfield>known</lookupfield><mainstreamfield>name</mainstreamfield>\
         <outputmatchfield>match</outputmatchfield><outputvaluefield>measure</outputvaluefield>\
         <algorithm>{algorithm}</algorithm><lookup><value><name>id</name></value></lookup>{settings}"
    );
    add_two_input_step(ktr.grid("right", &["known", "id:Integer"], lookup_rows), "FuzzyMatch", &settings)
}

const CLOSEST: &str = "<closervalue>Y</closervalue>";

/// Returns the closest match for `text`, its measure and its id.
fn find_closest_match(text: &str, algorithm: &str, settings: &str) -> Json {
    let output = build_fuzzy_match(text, algorithm, &format!("{CLOSEST}{settings}")).run();
    assert_eq!(output.get_rows("step")[1], json!([null, null, null, null]));
    json!(output.get_rows("step")[0].as_array().unwrap()[1..])
}

#[test]
fn a_distance_counts_edits_within_its_limits() {
    assert_eq!(find_closest_match("MARHTA", "levenshtein", ""), json!(["martha", 2, 2]));
    assert_eq!(find_closest_match("MARHTA", "dameraulevenshtein", ""), json!(["martha", 1, 2]));
    assert_eq!(find_closest_match("MARHTA", "needlemanwunsch", ""), json!(["martha", "2", 2]));
    assert_eq!(
        find_closest_match("Marsha", "levenshtein", "<minimalValue>1</minimalValue><caseSensitive>Y</caseSensitive>"),
        json!(["martha", 2, 2])
    );
    assert_eq!(
        find_closest_match("MARHTA", "levenshtein", "<maximalValue>1</maximalValue>"),
        json!([null, null, null])
    );
}

#[test]
fn a_similarity_measure_finds_the_most_similar_value() {
    for (text, algorithm, name, expected) in [
        ("MARHTA", "jaro", "martha", 17.0 / 18.0),
        ("MARHTA", "jarowinkler", "martha", 17.3 / 18.0),
        ("france", "pairsimilarity", "French", 0.4),
    ] {
        let actual = find_closest_match(text, algorithm, "");
        assert!(actual[0] == name && (actual[1].as_f64().unwrap() - expected).abs() < 1e-12, "{actual}");
    }
    assert_eq!(find_closest_match("zzz", "jaro", ""), json!([null, null, null]));
}

#[test]
fn a_phonetic_code_must_be_equal() {
    assert_eq!(find_closest_match("Rupert", "soundex", ""), json!(["Robert", "R163", 1]));
    assert_eq!(find_closest_match("Marthe", "metaphone", ""), json!(["martha", "MR0", 2]));
}

#[test]
fn all_matches_come_in_the_order_of_the_lookup_rows() {
    let output =
        build_fuzzy_match("marta", "levenshtein", "<maximalValue>2</maximalValue><separator>;</separator>").run();
    assert_eq!(*output.get_rows("step"), json!([["marta", "martha;Marsha"], [null, null]]));
}

#[test]
fn a_letter_that_soundex_cannot_map_goes_to_the_error_hop() {
    let output =
        build_fuzzy_match("Zoë", "soundex", CLOSEST).step("bad", "Dummy", "").on_error("step", "bad", "").run();
    assert_eq!(output.get_rows("bad")[0][0], "Zoë");
    assert_eq!(output.get_rows("step").as_array().unwrap().len(), 1);
}

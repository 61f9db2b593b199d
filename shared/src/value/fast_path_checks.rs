//! Assertions that the fast paths of [`TextFormat`] give the results of its general paths, for tests and the fuzzer.

use std::sync::LazyLock;

use super::{Field, FormatSettings, TextFormat, Value, ValueType};

pub(crate) fn check_parsing(kind: ValueType, mask: &str, text: &str) {
    let [fast, general] = build_fast_and_general_formats(kind, mask).map(|format| format.parse(text).ok());
    // As text, so that NaN equals itself and a scale counts.
    assert_eq!(format!("{fast:?}"), format!("{general:?}"), "{text:?} as {kind} in {mask:?}");
    if let Some(value) = fast {
        check_formatting(&value, mask);
    }
}

pub(crate) fn check_formatting(value: &Value, mask: &str) -> Option<String> {
    let [fast, general] = build_fast_and_general_formats(value.kind(), mask).map(|format| format.format(value));
    assert_eq!(fast, general, "{value:?} in {mask:?}");
    fast
}

fn build_fast_and_general_formats(kind: ValueType, mask: &str) -> [TextFormat; 2] {
    static FORMAT_SETTINGS: LazyLock<FormatSettings> =
        LazyLock::new(|| FormatSettings::from_zone_id("America/Sao_Paulo"));
    let format = TextFormat::new(&Field::new("x", kind).with_mask(mask), &FORMAT_SETTINGS);
    [format.clone(), format.without_fast_paths()]
}

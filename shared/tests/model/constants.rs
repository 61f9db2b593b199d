//! Constants that do not convert exactly, and the normalized text that the editor stores.

use proptest::prelude::*;
use samovar_shared::check::Analysis;
use samovar_shared::diagnostic::{Diagnostic, Severity};
use samovar_shared::document::{Document, Edit};
use samovar_shared::settings::Constant;
use samovar_shared::value::ValueType;

use crate::files::{build_fields_xml, build_ktr, build_proptest_config, parse_document};

fn list_constant_diagnostics(document: &Document) -> Vec<Diagnostic> {
    let analysis = Analysis::from_document(document);
    analysis.diagnostics().iter().filter(|diagnostic| diagnostic.code == "invalid-constant").cloned().collect()
}

/// A document whose last step or entry has the type `type_id`, and these `path=text` settings, separated by `;`.
fn build_document(type_id: &str, settings: &str) -> Document {
    let document = if type_id.contains('_') {
        parse_document(&format!("<job><entries><entry><name>step</name><type>{type_id}</type></entry></entries></job>"))
    } else {
        let grid = build_fields_xml("text:String count:Integer price:Number day:Date");
        build_ktr(&[("rows", "DataGrid", &grid), ("step", type_id, "")], &["rows>step"])
    };
    settings
        .split(';')
        .filter_map(|setting| setting.split_once('='))
        .fold(document, |document, (path, text)| set_text(&document, &expand_path(path), text))
}

/// `F/` is the first row of the usual grid, and `C/` the condition.
fn expand_path(path: &str) -> String {
    path.replace("F/", "fields/field/").replace("C/", "compare/condition/")
}

fn set_text(document: &Document, path: &str, text: &str) -> Document {
    document.apply(&Edit::set(document.steps().len() - 1, path, text)).unwrap()
}

#[test]
fn each_step_reports_invalid_constants_and_offers_a_fix_in_its_format() {
    const DAY: &str = "2026/03/10 00:00:00.000";
    // The type, its other settings, the constant's path, a text that does not convert exactly, and its fix.
    let cases = [
        ("FilterRows", "C/leftvalue=day;C/value/type=Date", "C/value/text", "2026-03-10", DAY),
        ("FilterRows", "C/leftvalue=day;C/value/type=String", "C/value/text", "2026-03-10", DAY),
        ("FilterRows", "C/leftvalue=price;C/value/type=Number", "C/value/text", "1,5", "1.5"),
        ("JoinRows", "C/conditions/condition/value/type=Date", "C/conditions/condition/value/text", "10.3.2026", DAY),
        ("Constant", "F/name=c;F/type=Integer", "F/nullif", "1,000", "1000"),
        ("Constant", "F/name=c;F/type=Date;F/format=dd-MM-yyyy", "F/nullif", "2026-03-10", "10-03-2026"),
        ("Constant", "F/name=c;F/type=Boolean", "F/nullif", "T", "Y"),
        ("RowGenerator", "F/name=c;F/type=Number;F/decimal=,;F/group=.;F/format=#,##0.0", "F/nullif", "1.5", "1,5"),
        ("RowGenerator", "", "limit", "1 000", "1000"),
        ("DataGrid", "F/name=c;F/type=Date", "data/line/item", "Mar 10, 2026", DAY),
        ("GetVariable", "F/name=c;F/type=Date", "F/variable", "2026-03-10", DAY),
        (
            "Calculator",
            "calculation/calc_type=CONSTANT;calculation/value_type=Number",
            "calculation/field_a",
            "1,5",
            "1.5",
        ),
        ("SwitchCase", "case_value_type=Date", "cases/case/value", "2026-03-10", DAY),
        ("NullIf", "F/name=day", "F/value", "2026-03-10", DAY),
        ("IfNull", "selectFields=Y;F/name=day", "F/value", "2026-03-10", DAY),
        (
            "IfNull",
            "selectValuesType=Y;valuetypes/valuetype/name=Date",
            "valuetypes/valuetype/value",
            "2026-03-10",
            DAY,
        ),
        ("SetValueConstant", "F/name=day;F/mask=dd.MM.yyyy", "F/value", "2026-03-10", "10.03.2026"),
        ("ValueMapper", "field_to_use=price;target_field=c", "F/source_value", "1", "1.0"),
        ("ValueMapper", "field_to_use=day", "non_match_default", "2026-03-10", DAY),
        (
            "Validator",
            "validator_field/name=price;validator_field/data_type=Number",
            "validator_field/max_value",
            "9,5",
            "9.5",
        ),
        ("StreamLookup", "lookup/value/type=Boolean", "lookup/value/default", "yes", "Y"),
        ("StreamLookup", "lookup/value/type=Integer", "lookup/value/default", "1.0", "1"),
        ("DBLookup", "lookup/value/type=Date", "lookup/value/default", "2026-03-10", DAY),
        ("FieldSplitter", "F/type=Date", "F/ifnull", "2026-03-10", DAY),
        ("RegexEval", "allowcapturegroups=Y;F/type=Date", "F/ifnull", "2026-03-10", DAY),
        ("TextFileInput", "F/type=Date", "F/ifnull", "2026-03-10", DAY),
        ("TableInput", "", "limit", "10,000", "10000"),
        ("FuzzyMatch", "algorithm=jaro", "minimalValue", "0,8", "0.8"),
        ("SIMPLE_EVAL", "fieldtype=datetime;mask=dd/MM/yyyy", "comparevalue", "2026/03/10", "10/03/2026"),
        ("SIMPLE_EVAL", "fieldtype=number;successnumbercondition=between", "maxvalue", "2,5", "2.5"),
        ("EVAL_FILES_METRICS", "", "comparevalue", "2,5", "2.5"),
        ("EVAL_TABLE_CONTENT", "", "limit", "1,000", "1000"),
    ];
    for (type_id, settings, path, text, expected) in cases {
        let path = expand_path(path);
        let document = set_text(&build_document(type_id, settings), &path, text);
        let [diagnostic] = &list_constant_diagnostics(&document)[..] else {
            panic!("{type_id} {text}: {:?}", list_constant_diagnostics(&document))
        };
        assert!(diagnostic.message.contains(text) && !diagnostic.setting.is_empty(), "{type_id}: {diagnostic:?}");
        let fixed = document.apply(&diagnostic.fix.as_ref().expect(type_id).edit).unwrap();
        assert_eq!(fixed.steps().last().unwrap().element.get_string(&path), expected, "{type_id}");
        assert_eq!(list_constant_diagnostics(&fixed), [], "{type_id}");
    }
}

#[test]
fn a_parse_failure_is_an_error_and_a_lossy_conversion_is_a_warning() {
    let cases = [
        ("Integer", "", "8x", Some(Severity::Error)),
        ("Integer", "#.#", "10.75", Some(Severity::Warning)),
        ("Integer", "#.#", "10.0", None),
        ("Integer", "#,###", "12,345", None),
        ("Number", "#%", "5%", None),
        ("Number", "", "1E3", None),
        ("Number", "", "3.14159265358979323846", None),
        ("Number", "", "9007199254740993", Some(Severity::Warning)),
        ("Boolean", "", "maybe", Some(Severity::Warning)),
        ("Boolean", "", "false", None),
        ("Date", "yyyy-MM-dd", "2026-02-31", Some(Severity::Error)),
        ("Date", "yyyy-MM-dd", "2026-03-10 14:30", Some(Severity::Warning)),
        ("Date", "yyyy-MM-dd", "2026-3-1 00:00:00", None),
        ("Date", "yyyy/MM/dd", "10/03/26", Some(Severity::Warning)),
        ("Date", "dd MMM yy", "10 March 2026", None),
        ("Date", "yyyy-MM-dd'T'HH:mmXXX", "2026-03-10T14:30+02:00", None),
        ("Timestamp", "", "2026-03-10 14:30:00.123456", None),
    ];
    for (kind, mask, text, expected) in cases {
        let document =
            build_document("RowGenerator", &format!("F/name=c;F/type={kind};F/format={mask};F/nullif={text}"));
        let diagnostics = list_constant_diagnostics(&document);
        assert_eq!(diagnostics.first().map(|diagnostic| diagnostic.severity), expected, "{text}: {diagnostics:?}");
    }
}

#[test]
fn a_parameter_is_checked_by_its_default_which_is_not_shown() {
    let parameters = "<info><parameters><parameter><name>SINCE</name><default_value>2026-03-10</default_value>\
        </parameter></parameters></info><order";
    let list_messages = |variable: &str| {
        let document = build_document("GetVariable", &format!("F/name=c;F/type=Date;F/variable={variable}"));
        let diagnostics =
            list_constant_diagnostics(&parse_document(&document.to_text().replacen("<order", parameters, 1)));
        diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect::<Vec<_>>()
    };
    let expected = "the value of \"${SINCE}\" does not convert exactly to Date in the format yyyy/MM/dd HH:mm:ss.SSS";
    assert_eq!(list_messages("${SINCE}"), [expected]);
    assert_eq!(list_messages("${SET_BY_A_JOB}"), [""; 0]);
}

#[test]
fn the_editor_stores_what_kettle_reads() {
    use ValueType::{Boolean, Date, Integer, Number};
    let cases = [
        (Date, "2026-03-10T14:30", Date, "2026/03/10 14:30:00.000"),
        (Date, "25/12/2026 2:05:09.5 pm", Date, "2026/12/25 14:05:09.500"),
        (Date, "2026年3月10日", Date, "2026/03/10 00:00:00.000"),
        (Date, "20260310", Date, "2026/03/10 00:00:00.000"),
        (Integer, "1 000", Integer, "1000"),
        (Integer, "+5", Integer, "5"),
        (Integer, "2,5", Number, "2.5"),
        (Number, "1.234,5", Number, "1234.5"),
        (Number, "1e3", Number, "1000"),
        (Boolean, "t", Boolean, "Y"),
        // These are ambiguous or invalid, so the check reports them.
        (Date, "03/04/2026", Date, "03/04/2026"),
        (Date, "2026-02-31", Date, "2026-02-31"),
        (Integer, "8x", Integer, "8x"),
    ];
    for (kind, text, expected_kind, expected_text) in cases {
        let constant = Constant::from_user_input(kind, text);
        assert_eq!((constant.kind, constant.text.as_str()), (expected_kind, expected_text), "{text}");
    }
}

proptest! {
    #![proptest_config(build_proptest_config(300))]

    #[test]
    fn text_that_the_editor_normalizes_passes_the_check(
        kind in prop::sample::select(&[ValueType::Integer, ValueType::Number, ValueType::BigNumber, ValueType::Date][..]),
        text in "[-+]?[0-9]{1,4}([ ,.'][0-9]{1,3}){0,2}|20[0-9]{2}[-/.][01]?[0-9][-/.][0-3]?[0-9]( [0-2]?[0-9]:[0-5][0-9])?|[0-9:. é年apm]{1,12}",
    ) {
        let constant = Constant::from_user_input(kind, &text);
        let settings = format!("C/value/type={};C/value/text={}", constant.kind, constant.text);
        let is_reported = !list_constant_diagnostics(&build_document("FilterRows", &settings)).is_empty();
        prop_assert!(!is_reported || (constant.kind, &constant.text) == (kind, &text), "{constant:?}");
        prop_assert_eq!(Constant::from_user_input(constant.kind, &constant.text), constant);
    }
}

#[test]
fn reports_a_text_search_that_no_date_matches() {
    for (function, invalid_text, valid_text) in [
        ("STARTS WITH", "2026-03", "2026/03"),
        ("ENDS WITH", "03/02", "00.000"),
        ("CONTAINS", "-03-", "/03/"),
        ("LIKE", "2026-03%", "2026/03%"),
    ] {
        let diagnostic_counts = [invalid_text, valid_text].map(|text| {
            let settings = format!("C/leftvalue=day;C/function={function};C/value/type=String;C/value/text={text}");
            list_constant_diagnostics(&build_document("FilterRows", &settings)).len()
        });
        assert_eq!(diagnostic_counts, [1, 0], "{function}");
    }
}

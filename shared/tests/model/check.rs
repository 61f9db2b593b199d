use std::collections::BTreeSet;

use samovar_shared::check::{Analysis, Environment, RULES};
use samovar_shared::diagnostic::Severity;
use samovar_shared::document::{Document, Edit, Kind};
use samovar_shared::steps::Callee;
use samovar_shared::support::{CalledFile, CalledFileProblem, HostInfo};

use crate::files::{SAMPLES, build_fields_xml, build_ktr, build_ktr_with, parse_document, with_setting};

fn collect_diagnostic_codes(document: &Document) -> BTreeSet<String> {
    let build_called_file =
        |path: &str, problem| CalledFile { callee: Callee::new(Kind::Transformation, path, "", ""), problem };
    let called_files = vec![
        build_called_file("Load.ktr", CalledFileProblem::CaseMismatch(vec![("Load.ktr".into(), "load.ktr".into())])),
        build_called_file("plugin.ktr", CalledFileProblem::Unsupported(String::new())),
    ];
    let host = HostInfo { rejects_windows_paths: true, called_files, ..HostInfo::default() };
    let environment =
        Environment { shared_connections: vec!["shared".into()], host: host.into(), ..Environment::default() };
    Analysis::new(document, &environment, None).diagnostics().iter().map(|diagnostic| diagnostic.code.clone()).collect()
}

fn build_step_with_input(kind: &str, settings: &str) -> Document {
    let grid = build_fields_xml("customer_id:Integer price:Number");
    build_ktr_with(CONNECTION, &[("rows", "DataGrid", &grid), ("step", kind, settings)], &["rows>step"])
}

const CONNECTION: &str = "<connection><name>db</name><type>POSTGRESQL</type></connection>";

fn build_query_xml(sql: &str) -> String {
    format!("<connection>db</connection><sql>{sql}</sql>")
}

/// Builds a transformation that joins a row to itself `join_count` times.
fn build_self_joins(join_count: usize) -> Document {
    let grid = build_fields_xml("a:String");
    let names = (0..=join_count).map(|n| [format!("j{n}"), format!("s{n}")]).collect::<Vec<_>>();
    let mut steps = vec![("j0", "DataGrid", &*grid)];
    let mut chains = Vec::new();
    for [[previous, _], [join, side]] in names.array_windows() {
        steps.extend([(&**side, "Dummy", ""), (join, "JoinRows", "")]);
        chains.extend([format!("{previous}>{join}"), format!("{previous}>{side}>{join}")]);
    }
    build_ktr(&steps, &chains.iter().map(String::as_str).collect::<Vec<_>>())
}

/// For each rule, a file that violates it and a similar one that does not.
fn list_rule_examples() -> Vec<(&'static str, Document, Document)> {
    let grid = build_fields_xml("a:String");
    let build_three_steps = |second: &str, chains: &[&str]| {
        build_ktr(&[("a", "DataGrid", &grid), (second, "Dummy", ""), ("c", "Dummy", "")], chains)
    };
    let build_with_root = |extra_xml: &str| build_ktr_with(extra_xml, &[("a", "DataGrid", &grid)], &[]);
    let build_table_input = |sql: &str, extra_xml: &str| {
        build_ktr_with(CONNECTION, &[("in", "TableInput", &(build_query_xml(sql) + extra_xml))], &[])
    };
    let build_table_load = |sql: &str| {
        let output = "<connection>db</connection><table>orders</table><truncate>Y</truncate>";
        build_ktr_with(
            CONNECTION,
            &[("in", "TableInput", &build_query_xml(sql)), ("out", "TableOutput", output)],
            &["in>out"],
        )
    };
    let build_with_password =
        |text: &str| build_with_root(&format!("<connection><name>db</name><password>{text}</password></connection>"));
    let build_with_parameter = |text: &str| {
        build_with_root(&format!(
            "<info><parameters><parameter><name>P</name><default_value>{text}</default_value></parameter></parameters></info>"
        ))
    };
    let build_constant =
        |row: &str| build_step_with_input("Constant", &format!("<fields><field><name>c</name>{row}</field></fields>"));
    let build_variable_use = |name: &str| {
        let setter = "<fields><field><field_name>a</field_name><variable_name>V</variable_name></field></fields>";
        let log_settings = format!("<logmessage>${{{name}}}</logmessage>");
        build_ktr(
            &[("a", "DataGrid", &grid), ("set", "SetVariable", setter), ("log", "WriteToLog", &log_settings)],
            &["a>set>log"],
        )
    };
    let build_group_by = |key: &str| {
        let grid = build_fields_xml("a b");
        let group = "<group><field><name>a</name></field></group>";
        build_ktr(
            &[("rows", "DataGrid", &grid), ("sort", "SortRows", &build_fields_xml(key)), ("group", "GroupBy", group)],
            &["rows>sort>group"],
        )
    };
    let build_sort_after_query = |sql: &str| {
        let steps = [
            ("a", "DataGrid", grid.clone()),
            ("in", "TableInput", build_query_xml(sql)),
            ("sort", "SortRows", build_fields_xml("a")),
        ];
        build_ktr_with(
            CONNECTION,
            &steps.each_ref().map(|(name, kind, settings)| (*name, *kind, settings.as_str())),
            &["a>in>sort"],
        )
    };
    let build_union = |other: &str| {
        build_ktr(
            &[("a", "DataGrid", &grid), ("b", "DataGrid", &build_fields_xml(other)), ("c", "Dummy", "")],
            &["a>c", "b>c"],
        )
    };
    let build_upsert = |name: &str, field: &str| {
        build_step_with_input(
            "InsertUpdate",
            &format!(
                "<connection>db</connection><lookup><table>t</table><key><name>{name}</name><field>{field}</field><condition>=</condition></key></lookup>"
            ),
        )
    };
    let build_division = |a: &str| {
        let line = format!(
            "<field_name>r</field_name><calc_type>DIVIDE</calc_type><field_a>{a}</field_a><field_b>customer_id</field_b>"
        );
        build_step_with_input(
            "Calculator",
            &format!("<calculation>{line}<value_type>Number</value_type></calculation>"),
        )
    };
    let build_filter = |target: &str| {
        with_setting(
            &with_setting(&build_three_steps("b", &["a>b>c"]), "b", "type", "FilterRows"),
            "b",
            "send_true_to",
            target,
        )
    };
    let build_sort = |settings: &str| build_step_with_input("SortRows", settings);
    let build_with_ascending =
        |text: &str| with_setting(&build_sort(&build_fields_xml("price")), "step", "fields/field/ascending", text);
    let build_date_constant = |mask: &str| build_constant(&format!("<type>Date</type><format>{mask}</format>"));
    let build_job = |names: &[&str]| {
        let build_entry =
            |name: &&str| format!("<entry><name>{name}</name><type>SPECIAL</type><start>Y</start></entry>");
        parse_document(&format!("<job><entries>{}</entries></job>", names.iter().map(build_entry).collect::<String>()))
    };
    let with_file = |kind: &str, file: &str| build_step_with_input(kind, &format!("<filename>{file}</filename>"));
    let with_type =
        |kind: &str| parse_document(&build_table_input("select 1", "").to_text().replace("POSTGRESQL", kind));
    let build_copying = |chains: &[&str]| with_setting(&build_three_steps("b", chains), "a", "distribute", "N");
    let build_linked_job = |enabled: &str| {
        parse_document(&format!(
            "<job><entries><entry><name>START</name><type>SPECIAL</type><start>Y</start></entry>\
             <entry><name>load</name><type>TRANS</type><draw>Y</draw></entry></entries>\
             <hops><hop><from>START</from><to>load</to><enabled>{enabled}</enabled></hop></hops></job>"
        ))
    };
    let build_two_outputs = |second_name: &str| {
        let [first, second] = ["out", second_name].map(|name| format!("<file><name>{name}</name></file>"));
        build_ktr(
            &[("a", "DataGrid", &grid), ("b", "TextFileOutput", &first), ("c", "TextFileOutput", &second)],
            &["a>b>c"],
        )
    };
    vec![
        ("unreachable-entry", build_linked_job("N"), build_linked_job("Y")),
        ("duplicate-output-file", build_two_outputs("out"), build_two_outputs("other")),
        ("unnamed-called-file", build_linked_job("Y"), build_linked_job("N")),
        ("unnamed-called-file", with_file("TransExecutor", ""), with_file("TransExecutor", "load.ktr")),
        ("start-entry", build_job(&["START", "Start 2"]), build_job(&["Start"])),
        ("start-entry", build_job(&["Begin"]), build_job(&[])),
        (
            "invalid-copies",
            build_table_input("select 1", "<copies>0</copies>"),
            build_table_input("select 1", "<copies>${N}</copies>"),
        ),
        (
            "invalid-constant",
            build_constant("<type>Integer</type><nullif>1,000</nullif>"),
            build_constant("<type>Integer</type><nullif>1000</nullif>"),
        ),
        ("differs-from-kettle", build_copying(&["a>b", "a>b"]), build_copying(&["a>b", "a>c"])),
        ("missing-called-file", with_file("TransExecutor", "Load.ktr"), with_file("TransExecutor", "load.ktr")),
        ("unsupported-called-file", with_file("TransExecutor", "plugin.ktr"), with_file("TransExecutor", "load.ktr")),
        ("unsupported-step", build_step_with_input("SomePlugin", ""), build_step_with_input("dummy", "")),
        ("unsupported-connection", with_type("SAPR3"), with_type("ORACLE")),
        ("windows-path", with_file("CsvInput", r"C:\in.csv"), with_file("CsvInput", r"data\in.csv")),
        ("duplicate-step", build_three_steps("A", &[]), build_three_steps("a ", &[])),
        ("dangling-hop", build_three_steps("load", &["a>laod"]), build_three_steps("load", &["a>LOAD"])),
        ("unknown-step", build_filter("a"), build_filter("c")),
        ("hop-loop", build_three_steps("b", &["a>b>c>b"]), build_three_steps("b", &["a>b>c", "a>c"])),
        (
            "undefined-connection",
            with_setting(&build_table_input("select 1", ""), "in", "connection", "dbs"),
            with_setting(&build_table_input("select 1", ""), "in", "connection", "SHARED "),
        ),
        ("overridden-connection", build_with_root(&CONNECTION.replace("db", "Shared")), build_with_root(CONNECTION)),
        (
            "stored-password",
            build_with_password("Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde"),
            build_with_password("${PASSWORD}"),
        ),
        ("parameter-without-value", build_with_parameter(""), build_with_parameter("1")),
        ("variable-set-and-used", build_variable_use("V"), build_variable_use("W")),
        (
            "truncated-while-read",
            build_table_load("select * from public.orders"),
            build_table_load("select orders from orders_new"),
        ),
        (
            "truncated-under-incremental-query",
            build_table_load("select * from o where at >= '${SINCE}'"),
            build_table_load("select * from o where a > 1 and b &lt;> ?"),
        ),
        ("unsorted-input", build_group_by("b a"), build_group_by("A b")),
        (
            "field-lost-at-table-input",
            build_sort_after_query("select b from t where a = ?"),
            build_sort_after_query("select ? as a, b from t"),
        ),
        ("misplaced-section", build_with_root("<hop><from>a</from><to>a</to></hop>"), build_with_root("")),
        ("misplaced-tag", build_sort("<field><name>price</name></field>"), build_sort(&build_fields_xml("price"))),
        ("misplaced-constant", build_constant("<value>1</value>"), build_constant("<nullif>1</nullif>")),
        ("no-input", build_ktr(&[("c", "Constant", &grid)], &[]), build_ktr(&[("c", "RowGenerator", &grid)], &[])),
        ("too-many-fields", build_self_joins(18), build_self_joins(2)),
        ("unlike-layouts", build_union("a:String b:String"), build_union("A:String")),
        ("swapped-key", build_upsert("id", "customer_id"), build_upsert("customer_id", "id")),
        ("unknown-field", build_sort(&build_fields_xml("custmer_id")), build_sort(&build_fields_xml("Customer_ID"))),
        (
            "missing-setting",
            build_sort("<fields><field><name/></field></fields>"),
            build_sort(&build_fields_xml("price")),
        ),
        ("unknown-value", build_with_ascending("true"), build_with_ascending("y")),
        (
            "sql-variables-off",
            build_table_input("select ${X}", ""),
            build_table_input("select ${X}", "<variables_active>Y</variables_active>"),
        ),
        (
            "variable-not-expanded",
            build_constant("<nullif>${X}</nullif>"),
            build_step_with_input("WriteToLog", "<logmessage>${X}</logmessage>"),
        ),
        (
            "table-input-copies",
            build_table_input("select 1", "<copies>2</copies>"),
            build_table_input("select ${Internal.Step.CopyNr}", "<copies>2</copies>"),
        ),
        ("integer-arithmetic", build_division("customer_id"), build_division("price")),
        ("minutes-for-month", build_date_constant("yyyy-mm-dd HH:MM"), build_date_constant("yyyyMMddHHmmss 'mm'")),
        (
            "unsupported-setting",
            build_step_with_input("FilterRows", "<compare><key><name>price</name></key></compare>"),
            build_step_with_input("FilterRows", ""),
        ),
    ]
}

#[test]
fn each_rule_reports_its_violation_and_its_fix_resolves_it() {
    let examples = list_rule_examples();
    assert_eq!(
        examples.iter().map(|(code, ..)| *code).collect::<BTreeSet<_>>(),
        RULES.iter().map(|rule| rule.code).collect()
    );
    for (code, invalid, valid) in examples {
        assert!(
            collect_diagnostic_codes(&invalid).contains(code),
            "{code} is not among {:?}",
            collect_diagnostic_codes(&invalid)
        );
        assert!(!collect_diagnostic_codes(&valid).contains(code), "{code} is reported for a valid file");
        for fix in Analysis::from_document(&invalid)
            .diagnostics()
            .iter()
            .filter(|diagnostic| diagnostic.code == code)
            .filter_map(|diagnostic| diagnostic.fix.as_ref())
        {
            assert!(
                !collect_diagnostic_codes(&parse_document(&invalid.apply(&fix.edit).unwrap().to_text())).contains(code),
                "{code} is still reported after its fix"
            );
        }
    }
}

#[test]
fn a_missing_field_is_named_with_its_line_and_the_nearest_name() {
    let document = build_step_with_input("SortRows", &build_fields_xml("price custmer_id"));
    let analysis = Analysis::from_document(&document);
    let [diagnostic] = analysis.diagnostics() else { panic!("{:?}", analysis.diagnostics()) };
    assert_eq!(
        (diagnostic.severity, diagnostic.format_location().unwrap().as_str()),
        (Severity::Error, "step \"step\" > Sort by, row 2, Field")
    );
    assert_eq!(document.to_text().lines().nth(diagnostic.line - 1).unwrap().trim(), "<name>custmer_id</name>");
    assert!(diagnostic.message.ends_with("did you mean \"customer_id\"?"), "{}", diagnostic.message);
}

#[test]
fn fields_after_an_unknown_step_or_a_disabled_hop_are_not_missing() {
    let steps = [
        ("rows", "DataGrid", build_fields_xml("a")),
        ("plugin", "Unknown", String::new()),
        ("sort", "SortRows", build_fields_xml("b")),
    ];
    let steps = steps.each_ref().map(|(name, kind, settings)| (*name, *kind, settings.as_str()));
    assert!(!collect_diagnostic_codes(&build_ktr(&steps, &["rows>plugin>sort"])).contains("unknown-field"));
    assert!(
        !collect_diagnostic_codes(
            &build_ktr(&steps, &["rows>sort"]).apply(&Edit::EnableHop { hop: 0, enabled: false }).unwrap()
        )
        .contains("unknown-field")
    );
}

#[test]
fn cases_that_succeed_with_rows_get_no_error() {
    let mut failures = Vec::new();
    for (path, document) in SAMPLES.iter().filter(|(path, _)| path.file_stem().is_some_and(|name| name == "case")) {
        let expected: serde_json::Value =
            serde_json::from_slice(&std::fs::read(path.with_file_name("expected.json")).unwrap()).unwrap();
        let has_no_rows = |step: &serde_json::Value| step["rows"].as_array().is_some_and(Vec::is_empty);
        let has_empty_step = expected["steps"].as_object().is_some_and(|steps| steps.values().any(has_no_rows));
        let has_shared_connections =
            path.with_file_name("shared.xml").exists() || path.with_file_name(".kettle").exists();
        if expected["status"] == "ok" && !has_empty_step && !has_shared_connections {
            let analysis = Analysis::from_document(document);
            let errors = analysis.diagnostics().iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
            failures.extend(errors.map(|diagnostic| format!("{}: {}", path.display(), diagnostic.message)));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn the_condition_of_join_rows_tests_the_joined_row() {
    let check_join = |name: &str| {
        let grid = build_fields_xml("id:Integer");
        let comparison = format!("<leftvalue>id</leftvalue><function>=</function><rightvalue>{name}</rightvalue>");
        let condition = format!("<compare><condition>{comparison}</condition></compare>");
        let steps = [("a", "DataGrid", &*grid), ("b", "DataGrid", &grid), ("join", "JoinRows", &condition)];
        collect_diagnostic_codes(&build_ktr(&steps, &["a>join", "b>join"]))
    };
    assert_eq!(check_join("id_1"), BTreeSet::new());
    assert_eq!(check_join("id_2"), BTreeSet::from(["unknown-field".to_owned()]));
}

#[test]
fn a_merge_names_each_input_that_is_not_sorted_by_its_keys() {
    let keys = "<key>a</key><key>b</key>";
    let merges = [
        ("MergeJoin", format!("<step1>left</step1><step2>right</step2><keys_1>{keys}</keys_1><keys_2>{keys}</keys_2>")),
        ("MergeRows", format!("<reference>left</reference><compare>right</compare><keys>{keys}</keys>")),
        (
            "MultiwayMergeJoin",
            "<step0>left</step0><step1>right</step1><number_input>2</number_input>\
             <keys><key>a,b</key><key>a,b</key></keys>"
                .to_owned(),
        ),
        ("SortedMerge", build_fields_xml("a b")),
    ];
    let sources = [
        ("SortRows", build_fields_xml("a b"), false),
        ("SortRows", build_fields_xml("b a"), true),
        ("SortRows", build_fields_xml("a"), true),
        ("Dummy", String::new(), true),
        ("TableInput", build_query_xml("select a, b from t"), true),
        ("TableInput", build_query_xml("select a, b from t order by t.b desc, a"), true),
        ("TableInput", build_query_xml("select a, b from t order by t.a, b"), false),
        ("TableInput", build_query_xml("select c as a, b from t order by c, b"), false),
        ("TableInput", build_query_xml("select a, b from t order by 1, 2"), false),
    ];
    let grid = build_fields_xml("a:String b:String");
    let sort = build_fields_xml("a b");
    for (merge_type, merge_settings) in &merges {
        for (source_type, source_settings, is_reported) in &sources {
            let steps = [
                ("rows", "DataGrid", &*grid),
                ("left", "SortRows", &sort),
                ("right", source_type, source_settings),
                ("merge", merge_type, merge_settings),
            ];
            let analysis =
                Analysis::from_document(&build_ktr_with(CONNECTION, &steps, &["rows>left>merge", "rows>right>merge"]));
            let diagnostics = analysis.diagnostics().iter().filter(|diagnostic| diagnostic.code == "unsorted-input");
            let names_right: Vec<bool> =
                diagnostics.map(|diagnostic| diagnostic.message.contains("from \"right\"")).collect();
            assert_eq!(names_right, vec![true; usize::from(*is_reported)], "{merge_type} after {source_settings}");
        }
    }
}

#[test]
fn field_lookup_in_a_wide_row_reflects_every_rename() {
    let names: Vec<String> = (0..40).map(|index| format!("c{index}")).collect();
    let rename = |old: &str, new: &str| format!("<meta><name>{old}</name><rename>{new}</rename></meta>");
    // The second rename reuses the name that the first released, and the third uses a name that already exists.
    let changes = format!("<fields>{}{}{}</fields>", rename("c0", "x"), rename("c1", "C0"), rename("c2", "x"));
    let grid = build_fields_xml(&names.join(" "));
    let analysis =
        Analysis::from_document(&build_ktr(&[("a", "DataGrid", &grid), ("b", "SelectValues", &changes)], &["a>b"]));
    let indexes =
        ["x", "c0", "x_1", "c1", "c2", "c3"].map(|name| analysis.get_output_fields(1).fields.find_index(name));
    assert_eq!(indexes, [Some(0), Some(1), Some(2), None, None, Some(3)]);
}

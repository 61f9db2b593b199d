use samovar_api::Route;
use samovar_shared::api::rows::{ColumnChange, Preview, RowSample, StreamRole};
use samovar_shared::variables::{Origin, Variables};
use serde_json::json;

use crate::harness::Server;
use crate::kettle::Ktr;

fn request_preview(server: &Server, ktr: &Ktr, step: &str, source_rows: Option<u64>, is_fresh: bool) -> Preview {
    let request =
        json!({ "path": "unsaved.ktr", "step": step, "source_row_limit": source_rows, "should_refresh": is_fresh });
    server.post_with_document(Route::Preview, request, ktr.to_xml()).parse_json()
}

fn get_cells(stream: &RowSample, column_index: usize) -> Vec<&str> {
    stream.columns[column_index].cells.iter().map(|cell| cell.as_deref().unwrap_or("<null>")).collect()
}

fn build_filter_settings(field: &str, threshold: i64, targets: &str) -> String {
    format!(
        "{targets}<compare><condition><leftvalue>{field}</leftvalue><function>&gt;</function>\
         <value><name>c</name><type>Integer</type><text>{threshold}</text><isnull>N</isnull></value></condition></compare>"
    )
}

const CSV_SETTINGS: &str = "<filename>in.csv</filename><separator>,</separator><header>Y</header>\
                   <fields><field><name>n</name><type>Integer</type><format>#</format></field></fields>";

fn build_filtered_csv(threshold: i64) -> Ktr {
    Ktr::new()
        .step("read", "CsvInput", CSV_SETTINGS)
        .step("keep", "FilterRows", &build_filter_settings("n", threshold, ""))
        .hops(&["read", "keep"])
}

#[test]
fn shows_input_and_output_with_new_columns_and_profiles() {
    let ktr = Ktr::new()
        .grid("grid", &["name", "age:Integer:#"], &[&["b", "10"], &["", "9"], &["b", ""]])
        .step("number", "Sequence", "<valuename>id</valuename><use_counter>Y</use_counter><start_at>1</start_at><increment_by>1</increment_by><max_value>9</max_value>")
        .hops(&["grid", "number"]);
    let response = request_preview(&Server::start(), &ktr, "number", Some(1000), true);
    assert!(!response.is_truncated && !response.is_output_truncated && response.failures.is_empty(), "{response:?}");
    let input = &response.rows.inputs[0];
    let output = &response.rows.outputs[0];
    assert_eq!((&input.role, input.columns.len()), (&StreamRole::From("grid".into()), 2));
    assert_eq!(get_cells(output, 0), ["b", "<null>", "b"]);
    assert_eq!(
        output.columns.iter().map(|column| column.change).collect::<Vec<_>>(),
        [None, None, Some(ColumnChange::New)]
    );
    let age_profile = &output.columns[1].profile;
    assert_eq!((age_profile.null_count, age_profile.distinct_count, &age_profile.histogram), (1, 2, &vec![1, 1]));
    assert_eq!(age_profile.range, Some(("9".into(), "10".into())));
}

#[test]
fn each_target_has_its_own_rows() {
    let targets = "<send_true_to>big</send_true_to><send_false_to>small</send_false_to>";
    let build_ktr = |threshold| {
        let ktr = Ktr::new().number_sequence("n", 3, "").step(
            "split",
            "FilterRows",
            &build_filter_settings("n", threshold, targets),
        );
        ktr.step("big", "Dummy", "").step("small", "Dummy", "").hops(&["n", "split", "big"]).hops(&["split", "small"])
    };
    let server = Server::start();
    for (threshold, big_count, small_count) in [(1, 2, 1), (5, 0, 3)] {
        let outputs = request_preview(&server, &build_ktr(threshold), "split", Some(1000), false).rows.outputs;
        let get_row_count =
            |step: &str| outputs.iter().find(|stream| stream.role == StreamRole::To(step.into())).unwrap().row_count;
        assert_eq!((get_row_count("big"), get_row_count("small")), (big_count, small_count));
    }
}

#[test]
fn reports_truncation_even_from_cached_input() {
    let build_ktr = |threshold| {
        Ktr::new()
            .number_sequence("n", 5000, "")
            .step("keep", "FilterRows", &build_filter_settings("n", threshold, ""))
            .hops(&["n", "keep"])
    };
    let server = Server::start();
    let first = request_preview(&server, &build_ktr(0), "keep", Some(1000), true);
    assert_eq!((first.is_truncated, first.rows.inputs[0].row_count), (true, 1000));
    let edited = request_preview(&server, &build_ktr(990), "keep", Some(1000), false);
    assert_eq!((edited.is_truncated, edited.cache_time.is_some(), edited.rows.outputs[0].row_count), (true, true, 10));
    let complete = request_preview(&server, &build_ktr(990), "keep", None, false);
    assert_eq!((complete.is_truncated, complete.rows.outputs[0].row_count), (false, 4010));
}

#[test]
fn editing_a_step_does_not_reread_its_source_until_refreshed() {
    let server = Server::start();
    server.write_file("in.csv", "n\n1\n2\n3\n");
    assert_eq!(
        get_cells(&request_preview(&server, &build_filtered_csv(1), "keep", Some(1000), true).rows.outputs[0], 0),
        ["2", "3"]
    );
    server.write_file("in.csv", "n\n7\n");
    assert_eq!(
        get_cells(&request_preview(&server, &build_filtered_csv(2), "keep", Some(1000), false).rows.outputs[0], 0),
        ["3"]
    );
    assert_eq!(
        get_cells(&request_preview(&server, &build_filtered_csv(2), "keep", Some(1000), true).rows.outputs[0], 0),
        ["7"]
    );
}

#[test]
fn a_failure_names_the_step_and_the_value() {
    let server = Server::start();
    server.write_file("in.csv", "n\n1\ntwo\n");
    let failures = request_preview(&server, &build_filtered_csv(0), "keep", Some(1000), true).failures;
    assert_eq!(failures[0].step.as_deref(), Some("read"));
    assert!(failures[0].message.contains("two"), "{failures:?}");
}

#[test]
fn a_previewed_writer_shows_its_rows_and_writes_nothing() {
    let settings =
        "<separator>,</separator><create_parent_folder>Y</create_parent_folder><file><name>out/rows</name></file>";
    let ktr = Ktr::new().number_sequence("n", 2, "").step("write", "TextFileOutput", settings).hops(&["n", "write"]);
    let server = Server::start();
    assert_eq!(get_cells(&request_preview(&server, &ktr, "write", None, true).rows.outputs[0], 0), ["1", "2"]);
    assert_eq!(std::fs::read_dir(server.resolve_path("")).unwrap().count(), 0);
}

#[test]
fn variables_include_their_origin_and_exclude_passwords() {
    let server = Server::start();
    server.write_file("../.kettle/kettle.properties", "HOST=db\nKEY=${INNER}\nINNER=swordfish\nFTP_PASSWORD=hunter2\n");
    let ktr = Ktr::new().step("s", "Dummy", "<password>${KEY}</password>");
    let response = server.post_with_document(Route::Variables, json!({ "path": "a.ktr" }), ktr.to_xml());
    let variables: Variables = response.parse_json();
    assert_eq!((variables.get("HOST"), variables.get_origin("HOST")), (Some("db"), Some(Origin::Properties)));
    assert_eq!(variables.get("Internal.Transformation.Filename.Name"), Some("a.ktr"));
    assert!(!response.to_text().contains("swordfish") && !response.to_text().contains("hunter2"));
}

#[test]
fn a_source_is_truncated_only_if_it_exceeds_the_limit() {
    let server = Server::start();
    for (row_count, is_truncated) in [(1000, false), (1001, true), (9000, true)] {
        server.write_file("in.csv", format!("n\n{}", "1\n".repeat(row_count)));
        for step in ["read", "keep"] {
            let response = request_preview(&server, &build_filtered_csv(0), step, Some(1000), true);
            assert_eq!(
                (response.rows.outputs[0].row_count, response.is_truncated),
                (1000, is_truncated),
                "{step} of {row_count}"
            );
        }
    }
}

#[test]
fn a_slow_step_returns_partial_rows() {
    let ktr =
        Ktr::new().number_sequence("n", 1000, "").step("wait", "Delay", "<timeout>1</timeout>").hops(&["n", "wait"]);
    let response = request_preview(&Server::start(), &ktr, "wait", Some(1000), true);
    assert!(response.is_output_truncated && response.failures.is_empty());
    assert_eq!(get_cells(&response.rows.outputs[0], 0)[0], "1");
}

#[test]
fn a_preview_without_rows_ends_at_its_time_limit() {
    let server = Server::start();
    server.write_file("../.kettle/kettle.properties", "SAMOVAR_PREVIEW_SECONDS=1\n");
    let ktr =
        Ktr::new().number_sequence("n", 1, "").step("wait", "Delay", "<timeout>9999</timeout>").hops(&["n", "wait"]);
    let response = request_preview(&server, &ktr, "wait", None, true);
    assert!(response.failures[0].message.contains("no row arrived within the limit of 1 s"), "{response:?}");
}

#[test]
fn reading_all_rows_returns_exact_counts_and_a_bounded_sample() {
    let server = Server::start();
    server.write_file("in.csv", format!("n\n{}", "1\n2\n".repeat(25_000)));
    let response = request_preview(&server, &build_filtered_csv(1), "keep", None, true);
    let output = &response.rows.outputs[0];
    assert_eq!(response.rows.inputs[0].row_count, 50_000);
    assert_eq!((output.row_count, output.sample_row_count, response.is_output_truncated), (25_000, 1000, false));
}

#[test]
fn reading_all_rows_of_an_infinite_source_reports_the_time_limit() {
    let server = Server::start();
    server.write_file("../.kettle/kettle.properties", "SAMOVAR_PREVIEW_SECONDS=1\n");
    let response = request_preview(&server, &Ktr::new().number_sequence("n", u64::MAX >> 2, ""), "n", None, true);
    assert!(response.is_output_truncated && response.failures.is_empty());
    assert!(response.notices[0].message.contains("not all rows were read within the limit of 1 s"));
}

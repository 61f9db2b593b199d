use serde_json::json;

use crate::job_file::Kjb;
use crate::kettle::Ktr;

const CALL_SETTINGS: &str = "<filename>test.ktr</filename>";

pub fn build_set_variable(name: &str, value: &str) -> String {
    format!(
        "<replacevars>Y</replacevars><fields><field><variable_name>{name}</variable_name>\
         <variable_value>{value}</variable_value><variable_type>CURRENT_JOB</variable_type></field></fields>"
    )
}

/// Returns a transformation that fails once `${N}` equals `stop_value`.
fn build_transformation_failing_at(stop_value: &str) -> Ktr {
    let condition = format!(
        "<compare><condition><leftvalue>n</leftvalue><function>=</function>\
         <value><type>String</type><text>{stop_value}</text></value></condition></compare>"
    );
    Ktr::new()
        .step("get", "GetVariable", "<fields><field><name>n</name><variable>${N}</variable></field></fields>")
        .step("filter", "FilterRows", &condition)
        .step("abort", "Abort", "")
        .hops(&["get", "filter", "abort"])
}

fn build_counting_loop() -> Kjb {
    let job = Kjb::new().entry("first", "SET_VARIABLES", &build_set_variable("N", "s")).entry(
        "add",
        "SET_VARIABLES",
        &build_set_variable("N", "${N}-"),
    );
    let job = job.entry("test", "TRANS", CALL_SETTINGS).entry("done", "SUCCESS", "");
    job.unconditional_hops(&["START", "first", "add", "test"]).on_success("test", "add").on_failure("test", "done")
}

#[test]
fn a_variable_that_a_loop_extends_keeps_its_value() {
    let output = build_counting_loop().run(&build_transformation_failing_at("s--"));
    let iterations = [("add", true), ("test", true), ("add", true), ("test", false), ("done", true)];
    output.assert_entries(&[&[("START", true), ("first", true)], &iterations[..]].concat());
    assert_eq!(output.recording["status"], "ok");
}

#[test]
fn a_loop_has_no_iteration_limit() {
    let output = build_counting_loop().run(&build_transformation_failing_at(&format!("s{}", "-".repeat(5000))));
    assert_eq!(output.recording["entries"].as_array().unwrap().len(), 10_003, "{}", output.log);
}

#[test]
fn a_job_for_every_row_does_not_run_without_rows() {
    let directory = Ktr::new()
        .file("inner.kjb", Kjb::new().entry("abort", "ABORT", "").unconditional_hops(&["START", "abort"]).to_xml());
    let job = Kjb::new().entry("each", "JOB", "<filename>inner.kjb</filename><exec_per_row>Y</exec_per_row>");
    job.unconditional_hops(&["START", "each"]).run(&directory).assert_entries(&[("START", true), ("each", true)]);
}

#[test]
fn a_job_cannot_call_itself() {
    let job = Kjb::new().entry("again", "JOB", "<filename>test.kjb</filename>").unconditional_hops(&["START", "again"]);
    job.run(&Ktr::new()).assert_failed("again", "cannot call itself");
}

#[test]
fn an_unsupported_file_with_a_literal_path_is_rejected_before_any_entry_runs() {
    let output = Kjb::new()
        .entry("load", "TRANS", CALL_SETTINGS)
        .unconditional_hops(&["START", "load"])
        .run(&Ktr::new().step("odd", "SomePlugin", ""));
    assert_eq!(output.recording["status"], "unsupported");
    assert_eq!(output.recording["failed_steps"], json!(["load"]));
    assert_eq!(output.recording["entries"], json!([]));
    assert!(output.log.contains("test.ktr, \"odd\""), "{}", output.log);
}

#[test]
fn a_failure_hop_does_not_hide_an_unsupported_file() {
    let job = Kjb::new().entry("name", "SET_VARIABLES", &build_set_variable("FILE", "test.ktr")).entry(
        "load",
        "TRANS",
        "<filename>${FILE}</filename>",
    );
    let job =
        job.entry("rescue", "SUCCESS", "").unconditional_hops(&["START", "name", "load"]).on_failure("load", "rescue");
    assert_eq!(job.run(&Ktr::new().step("odd", "SomePlugin", "")).recording["status"], "unsupported");
}

#[test]
fn a_stop_propagates_to_the_called_transformation() {
    let ktr = Ktr::new().number_sequence("in", 1, "").step(
        "wait",
        "Delay",
        "<timeout>1</timeout><scaletime>hours</scaletime>",
    );
    let job = Kjb::new()
        .entry("load", "TRANS", CALL_SETTINGS)
        .entry("next", "SUCCESS", "")
        .unconditional_hops(&["START", "load", "next"]);
    let output = job.build_command(&ktr.hops(&["in", "wait"])).args(["--timeout", "0.3"]).output().unwrap();
    let log = crate::kettle::get_log(&output);
    assert!(log.contains("Stopped after") && !log.contains("[next]") && !output.status.success(), "{log}");
}

#[test]
fn an_entry_can_write_a_separate_log_file() {
    let ktr = Ktr::new()
        .number_sequence("in", 1, "")
        .step("say", "WriteToLog", "<logmessage>hello</logmessage>")
        .hops(&["in", "say"]);
    let log_settings = "<set_logfile>Y</set_logfile><logfile>logs/load</logfile><logext>txt</logext>\
                <create_parent_folder>Y</create_parent_folder><loglevel>Basic</loglevel>";
    Kjb::new()
        .entry("load", "TRANS", &format!("{CALL_SETTINGS}{log_settings}"))
        .unconditional_hops(&["START", "load"])
        .run(&ktr);
    assert!(ktr.read_file("logs/load.txt").contains(" - hello\n"));
}

#[test]
fn an_executor_reports_a_failed_run_as_false() {
    let inner = Ktr::new().number_sequence("in", 1, "").step("abort", "Abort", "").hops(&["in", "abort"]);
    let settings = "<filename>inner.ktr</filename><group_size>1</group_size>\
                    <execution_result_target_step>report</execution_result_target_step>\
                    <execution_result_field>ok</execution_result_field><execution_errors_field>errors</execution_errors_field>";
    let ktr = Ktr::new().file("inner.ktr", inner.to_xml()).number_sequence("in", 1, "").step(
        "run",
        "TransExecutor",
        settings,
    );
    assert_eq!(
        *ktr.step("report", "Dummy", "").hops(&["in", "run", "report"]).run().get_rows("report"),
        json!([[false, 1]])
    );
}

#[test]
fn a_mapping_streams_more_rows_than_its_queue_capacity() {
    let inner =
        Ktr::new().step("in", "MappingInput", "").step("hold", "BlockingStep", "<pass_all_rows>Y</pass_all_rows>");
    let inner = inner.step("out", "MappingOutput", "").hops(&["in", "hold", "out"]);
    let ktr = Ktr::new().file("inner.ktr", inner.to_xml()).number_sequence("in", 20_000, "");
    let ktr = ktr.step("map", "SimpleMapping", "<filename>inner.ktr</filename>").hops(&["in", "map"]);
    let expected: Vec<_> = (1..=20_000).map(|n| [n]).collect();
    assert_eq!(*ktr.run_with(&["--batch-rows", "50"]).get_rows("map"), json!(expected));
}

#[test]
fn system_info_reports_the_previous_entry_and_the_memory_limit() {
    let fields = ["previous result entry nr", "jvm max memory", "previous result log text"]
        .iter()
        .zip(["number", "most", "log"]);
    let fields: String =
        fields.map(|(info_type, name)| format!("<field><name>{name}</name><type>{info_type}</type></field>")).collect();
    let ktr = Ktr::new()
        .step("facts", "SystemInfo", &format!("<fields>{fields}</fields>"))
        .step(
            "write",
            "TextFileOutput",
            "<separator>|</separator><file><name>facts</name><fast_dump>Y</fast_dump></file>",
        )
        .hops(&["facts", "write"]);
    let build_log_settings = |text: &str| format!("<loglevel>Basic</loglevel><logmessage>{text}</logmessage>");
    let job = Kjb::new()
        .entry("first", "WRITE_TO_LOG", &build_log_settings("earlier"))
        .entry("second", "WRITE_TO_LOG", &build_log_settings("just now"))
        .entry("tell", "TRANS", "<filename>test.ktr</filename>")
        .unconditional_hops(&["START", "first", "second", "tell"]);
    crate::kettle::RunOutput::from_command(job.build_command(&ktr), &["--memory", "1MiB"]);
    let content = ktr.read_file("facts");
    assert!(
        content.starts_with("3|1048576|") && content.contains("just now") && !content.contains("earlier"),
        "{content}"
    );
}

#[test]
fn the_repository_check_succeeds_only_with_a_repository() {
    let job = Kjb::new().entry("check", "CONNECTED_TO_REPOSITORY", "").unconditional_hops(&["START", "check"]);
    job.run(&Ktr::new()).assert_entries(&[("START", true), ("check", false)]);
    let project = Ktr::new().file("samovar.toml", "repository = \".\"");
    job.run(&project).assert_entries(&[("START", true), ("check", true)]);
}

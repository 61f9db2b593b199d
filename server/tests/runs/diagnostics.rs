//! `check`, `support` and a run agree on what cannot run.

use samovar_shared::xml::Element;
use serde_json::{Value as Json, json};

use crate::job_file::Kjb;
use crate::kettle::Ktr;

const CURRENT_DIRECTORY: &str = "${Internal.Entry.Current.Directory}";

/// Returns the JSON report of `command` for `file`, in the directory of `ktr`.
fn get_report(ktr: &Ktr, command: &str, file: &str) -> Json {
    let output = ktr.build_command_for_file(command, file).args(["--format", "json"]).output().unwrap();
    serde_json::from_slice::<Json>(&output.stdout).unwrap()["files"][0].clone()
}

/// Returns each diagnostic as `severity code: message`.
fn list_diagnostics(ktr: &Ktr, file: &str) -> Vec<String> {
    let report = get_report(ktr, "check", file);
    let format_diagnostic = |diagnostic: &Json| {
        let [severity, code, message] = ["severity", "code", "message"].map(|key| diagnostic[key].as_str().unwrap());
        format!("{severity} {code}: {message}")
    };
    report["diagnostics"].as_array().unwrap().iter().map(format_diagnostic).collect()
}

fn build_text_input(path: &str, settings: &str) -> Ktr {
    let file = format!("<file><name>{path}</name><file_required>N</file_required><type>CSV</type></file>");
    let fields = "<separator>,</separator><fields><field><name>id</name><type>String</type></field></fields>";
    Ktr::new().step("read", "TextFileInput", &format!("{file}{fields}{settings}"))
}

fn build_table_input(connection_settings: &str) -> Ktr {
    let connection = format!("<connection><name>db</name>{connection_settings}</connection>");
    Ktr::new().section(&connection).step("read", "TableInput", "<connection>db</connection><sql>select 1</sql>")
}

/// A job that writes `first.txt`, runs an entry, and recovers from that entry's failure.
fn build_recovering_job(entry_type: &str, settings: &str) -> Kjb {
    Kjb::new()
        .entry("write", "CREATE_FILE", "<filename>first.txt</filename>")
        .entry("load", entry_type, settings)
        .entry("recover", "SUCCESS", "")
        .unconditional_hops(&["START", "write", "load"])
        .on_failure("load", "recover")
}

fn build_calling_job(path: &str) -> Kjb {
    build_recovering_job("TRANS", &format!("<filename>{path}</filename>"))
}

#[test]
fn an_unsupported_feature_is_reported_and_rejects_a_job_before_it_writes() {
    let oracle = "<connection><name>db</name><type>ORACLE</type></connection>";
    let shared_xml = format!("<sharedobjects>{oracle}</sharedobjects>");
    let log_table = "<log><trans-log-table><connection>db</connection><table>log</table></trans-log-table></log>";
    let thai_date = "<fields><meta><name>day</name><date_format_locale>th_TH</date_format_locale></meta></fields>";
    let range_start = "<fields><field><name>since</name><type>start date range</type></field></fields>";
    let dependency = "<dependencies><dependency><table>orders</table></dependency></dependencies>";
    let build_step = |step_type: &str, settings: String| {
        Ktr::new().number_sequence("rows", 1, "").step("read", step_type, &settings).hops(&["rows", "read"])
    };
    let build_text_output = |path: &str| build_step("TextFileOutput", format!("<file><name>{path}</name></file>"));
    let build_script = |code: &str| {
        let script = format!("<jsScript_type>0</jsScript_type><jsScript_script>{code}</jsScript_script>");
        build_step("ScriptValueMod", format!("<jsScripts><jsScript>{script}</jsScript></jsScripts>"))
    };
    let cases = [
        (Ktr::new().step("read", "SomePlugin", ""), "unsupported-step", "SomePlugin"),
        (build_table_input("<type>ORACLE</type>"), "unsupported-connection", "ojdbc8.jar"),
        (build_table_input("<type>SAPR3</type>"), "unsupported-connection", "SAPR3"),
        (
            build_table_input("<type>SQLITE</type>").file(".kettle/shared.xml", shared_xml),
            "unsupported-connection",
            "oracle.jdbc.driver.OracleDriver",
        ),
        (build_text_input("in.csv", "").section(oracle).info(log_table), "unsupported-connection", "log table"),
        (build_table_input(r"<type>SQLITE</type><database>D:\a.db</database>"), "windows-path", r"D:\a.db"),
        (build_text_input(r"C:\data\in.csv", ""), "windows-path", r"C:\data\in.csv"),
        (build_text_input(r"\\server\share\in.csv", ""), "windows-path", "server"),
        (build_text_input("file:///c:/in.csv", ""), "windows-path", "c:/in.csv"),
        (
            build_text_input("${DIR}/in.csv", "").file(".kettle/kettle.properties", "DIR=E:/data"),
            "windows-path",
            "${DIR}",
        ),
        (build_text_input("zip:hdfs://files.invalid/in.zip!/in.csv", ""), "unsupported-setting", "hdfs:"),
        (build_text_input("smb://ann:tiger@files.invalid/in.csv", ""), "unsupported-setting", "smb:"),
        (build_text_output("zip:out.zip!/a"), "unsupported-setting", "inside an archive is read-only"),
        (build_text_output("http://ann:tiger@files.invalid/a"), "unsupported-setting", "HTTP URL is read-only"),
        (
            build_script("var store = _step_.getTrans().getRepository(); store.getName()"),
            "unsupported-setting",
            "getRepository",
        ),
        (build_script("_step_.getTrans().getRepository().getName();"), "unsupported-setting", "getRepository"),
        (build_script("_step_.getTrans().getMetaStore().getName();"), "unsupported-setting", "getMetaStore"),
        (build_text_input("in.csv", "<encoding>x-no-such</encoding>"), "unsupported-setting", "x-no-such"),
        (Ktr::new().step("read", "SelectValues", thai_date), "unsupported-setting", "th_TH"),
        (Ktr::new().step("read", "SystemInfo", range_start).info(dependency), "unsupported-setting", "dependencies"),
    ];
    for (ktr, code, expected_text) in cases {
        let output = build_calling_job(&format!("{CURRENT_DIRECTORY}/test.ktr")).run(&ktr);
        assert_eq!(output.recording["status"], "unsupported", "{}", output.log);
        assert!(!ktr.resolve_path("first.txt").exists() && output.log.contains(expected_text), "{}", output.log);
        assert_eq!(ktr.run().recording["status"], "unsupported", "{expected_text}");

        for (file, code) in [("test.ktr", code), ("test.kjb", "unsupported-called-file")] {
            let diagnostics = list_diagnostics(&ktr, file);
            let is_expected =
                |text: &String| text.starts_with(&format!("warning {code}")) && text.contains(expected_text);
            assert!(diagnostics.iter().any(is_expected), "{expected_text}: {diagnostics:?}");
            let report = get_report(&ktr, "support", file);
            assert!(report["blockers"][0]["reason"].as_str().unwrap().contains(expected_text), "{report}");
            assert!(!format!("{diagnostics:?}{report}{}", output.log).contains("tiger"));
        }
    }
}

#[test]
fn an_unparsable_url_with_a_password_gets_a_remedy() {
    let output = build_text_input("http://ann:tiger#1@127.0.0.1:1/in.csv", "").run();
    assert!(output.log.contains("percent-encode") && !output.log.contains("tiger"), "{}", output.log);
}

#[test]
fn a_path_that_no_run_opens_is_no_blocker() {
    let sort = r"<directory>C:\temp</directory><fields><field><name>id</name></field></fields>";
    let ktr =
        build_text_input("in.csv", "").file("in.csv", "1\n").step("sort", "SortRows", sort).hops(&["read", "sort"]);
    let ktr = ktr.step("unused", "CsvInput", r"<filename>C:\in.csv</filename>").disabled_hop("sort", "unused");
    assert_eq!(ktr.run().get_rows("sort"), &json!([["1"]]));
    assert_eq!(get_report(&ktr, "support", "test.ktr")["runs"], true);
    assert_eq!(list_diagnostics(&ktr, "test.ktr"), [""; 0]);
}

#[test]
fn a_windows_default_that_the_job_replaces_is_no_blocker() {
    let parameter =
        r"<parameters><parameter><name>DIR</name><default_value>C:\data</default_value></parameter></parameters>";
    let ktr = build_text_input("${DIR}/in.csv", "").info(parameter).file("in.csv", "1\n");
    let call = "<filename>test.ktr</filename>";
    let call_with_parameter =
        format!("{call}<parameters><parameter><name>DIR</name><value>.</value></parameter></parameters>");
    let assignment = "<fields><field><variable_name>DIR</variable_name><variable_value>.</variable_value>\
        <variable_type>CURRENT_JOB</variable_type></field></fields>";
    let jobs = [
        Kjb::new().entry("load", "TRANS", &call_with_parameter).unconditional_hops(&["START", "load"]),
        Kjb::new()
            .entry("set", "SET_VARIABLES", assignment)
            .entry("load", "TRANS", call)
            .unconditional_hops(&["START", "set", "load"]),
    ];
    for job in jobs {
        let output = job.run(&ktr);
        assert_eq!(output.recording["status"], "ok", "{}", output.log);
        assert_eq!(get_report(&ktr, "support", "test.kjb")["runs"], true);
        assert_eq!(list_diagnostics(&ktr, "test.kjb"), [""; 0]);
    }
    assert_eq!(build_calling_job("test.ktr").run(&ktr).recording["entries"], json!([]));
}

#[test]
fn a_failure_hop_does_not_hide_a_url_that_an_earlier_entry_sets() {
    let assignment = "<fields><field><variable_name>FILE</variable_name><variable_value>hdfs://files.invalid/a</variable_value>\
        <variable_type>CURRENT_JOB</variable_type></field></fields>";
    let job = Kjb::new().entry("set", "SET_VARIABLES", assignment).entry(
        "probe",
        "FILE_EXISTS",
        "<filename>${FILE}</filename>",
    );
    let job = job
        .entry("recover", "SUCCESS", "")
        .unconditional_hops(&["START", "set", "probe"])
        .on_failure("probe", "recover");
    let output = job.run(&Ktr::new());
    assert_eq!(
        [&output.recording["status"], &output.recording["failed_steps"]],
        [&json!("unsupported"), &json!(["probe"])]
    );
}

#[test]
fn a_called_file_that_is_missing_or_in_another_letter_case_is_reported() {
    let child = Ktr::new().step("only", "RowGenerator", "<limit>1</limit>").to_xml();
    let ktr = Ktr::new().file("steps/load.ktr", child).file("broken.ktr", "<transformation>");
    let mut cases = vec![
        (format!("{CURRENT_DIRECTORY}/steps/load"), None),
        ("${SET_LATER}/load.ktr".to_owned(), None),
        ("/in/a/repository".to_owned(), None),
        (format!("{CURRENT_DIRECTORY}/gone.ktr"), Some("error missing-called-file: the called file does not exist")),
        ("/on/another/machine.ktr".to_owned(), Some("warning missing-called-file: the called file does not exist")),
        (format!("{CURRENT_DIRECTORY}/broken.ktr"), Some("the called file does not open")),
    ];
    if !ktr.resolve_path("STEPS").exists() {
        let expected = "\"Steps\" is \"steps\" on disk, \"Load.ktr\" is \"load.ktr\" on disk";
        cases.push((format!("{CURRENT_DIRECTORY}/Steps/Load.ktr"), Some(expected)));
    }
    for (path, expected) in cases {
        std::fs::write(ktr.resolve_path("test.kjb"), build_calling_job(&path).to_xml()).unwrap();
        let diagnostics = list_diagnostics(&ktr, "test.kjb");
        let matches: Vec<bool> = diagnostics.iter().map(|text| text.contains(expected.unwrap_or_default())).collect();
        assert_eq!(matches, vec![true; usize::from(expected.is_some())], "{path}: {diagnostics:?}");
        // `support` also reports a variable that nothing sets, and a call by name without a repository.
        let is_runnable = expected.is_none() && path.starts_with(CURRENT_DIRECTORY);
        assert_eq!(get_report(&ktr, "support", "test.kjb")["runs"], is_runnable, "{path}");
    }
}

#[test]
fn support_reports_failures_that_are_independent_of_the_data() {
    let query = "<connection>warehouse</connection><sql>select 1</sql>";
    let cases = [
        (Ktr::new().step("read", "TableInput", query), "defines the connection \"warehouse\""),
        (Ktr::new().step("a", "Dummy", "").hops(&["a", "gone"]), "names no step"),
        (Ktr::new().step("a", "Dummy", "<copies>300</copies>"), "number of copies"),
    ];
    for (ktr, expected_text) in cases {
        let report = get_report(&ktr, "support", "test.ktr");
        assert!(report["blockers"][0]["reason"].as_str().is_some_and(|text| text.contains(expected_text)), "{report}");
        assert_eq!(ktr.run().recording["status"], "failed");
    }
}

#[test]
fn a_job_starts_at_the_entry_named_start() {
    let xml = Kjb::new().entry("done", "SUCCESS", "").unconditional_hops(&["START", "done"]).to_xml();
    let other_start = "<entries><entry><name>Start 2</name><type>SPECIAL</type><start>Y</start></entry>";
    let ktr = Ktr::new().file("test.kjb", xml.replace("<entries>", other_start));
    crate::kettle::RunOutput::from_command(ktr.build_command_for_file("run", "test.kjb"), &[])
        .assert_entries(&[("START", true), ("done", true)]);
    assert!(list_diagnostics(&ktr, "test.kjb")[0].starts_with("warning start-entry: this second Start entry"));
}

/// The support check sees only declarations, not operators, so it must reject each declaration that has no operator.
#[test]
fn each_declared_type_is_implemented_or_unsupported() {
    for step_type in samovar_shared::steps::list_step_types() {
        let is_unsupported = !step_type.list_unsupported_features(&Element::new("step")).is_empty();
        assert!(is_unsupported || samovar_operators::REGISTRY.find_operator(step_type.id()).is_some(), "{step_type:?}");
    }
    for entry_type in samovar_shared::entries::list_entry_types() {
        assert!(samovar_operators::REGISTRY.find_action(entry_type.id()).is_some(), "{entry_type:?}");
    }
}

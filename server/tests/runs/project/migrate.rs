use serde_json::Value as Json;

use super::{
    Project, build_call, build_copy, build_csv_input, build_sql_step, build_sqlite_connection,
    get_conformance_directory,
};
use crate::job_file::Kjb;
use crate::kettle::Ktr;

fn read_json(project: &Project, arguments: &str) -> Json {
    let (_, output) = project.run_with(&format!("{arguments} --format json"), &[]);
    serde_json::from_str(&output).expect(&output)
}

/// Returns `cause path` for each location of `report`.
fn list_locations(report: &Json) -> Vec<String> {
    let mut locations = Vec::new();
    for group in report["causes"].as_array().unwrap() {
        for location in group["items"].as_array().unwrap().iter().flat_map(|item| item["locations"].as_array().unwrap())
        {
            locations.push(format!("{} {}", group["cause"].as_str().unwrap(), location["path"].as_str().unwrap()));
        }
    }
    locations.sort();
    locations
}

#[test]
fn each_cause_is_reported_and_blocks_its_file_in_support() {
    let oracle = "<connection><name>db</name><type>ORACLE</type><server>localhost</server></connection>";
    let assignment =
        "<fields><field><variable_name>DAY</variable_name><variable_value>1</variable_value></field></fields>";
    let setter = Kjb::new().entry("set", "SET_VARIABLES", assignment).unconditional_hops(&["START", "set"]);
    let join = "<join_type>INNER</join_type><step1>read</step1><step2>other</step2>\
        <keys_1><key>name</key></keys_1><keys_2><key>name</key></keys_2>";
    let join = build_csv_input("in.csv").grid("other", &["name"], &[]).step("join", "MergeJoin", join);
    let unique = build_csv_input("in.csv").step("unique", "UniqueRowsByHashSet", "").hops(&["read", "unique"]);
    let examples = [
        ("difference", "join.ktr", join.hops(&["read", "join"]).hops(&["other", "join"]).to_xml(), ""),
        ("difference", "unique.ktr", unique.to_xml(), ""),
        ("encoding", "encoding.ktr", build_copy("latin.csv", "out"), "setup"),
        ("invalid-file", "invalid.ktr", "<transformation>".to_owned(), "unsupported"),
        ("letter-case", "call-case.kjb", build_call("Join.ktr"), "setup"),
        ("letter-case", "data-case.ktr", build_copy("IN.csv", "out"), "setup"),
        ("missing-called-file", "call.kjb", build_call("absent.ktr"), "setup"),
        ("missing-driver", "driver.ktr", build_sql_step("select 1").section(oracle).to_xml(), "setup"),
        ("undefined-connection", "connection.ktr", build_sql_step("select 1").to_xml(), "setup"),
        ("undefined-variable", "variable.ktr", build_copy("in.csv", "${OUT}/${DAY}"), "setup"),
        ("unmapped-path", "home.ktr", build_copy("/Users/nobody/in.csv", "out"), "setup"),
        ("unmapped-path", "windows.ktr", build_copy(r"C:\in.csv", "out"), "setup"),
        ("unsupported", "plugin.ktr", Ktr::new().step("plugin", "Plugin", "").to_xml(), "unsupported"),
    ];
    let project = Project::new(&[("in.csv", "name\n"), ("set.kjb", &setter.to_xml())]);
    project.write("latin.csv", b"name\nJos\xe9\n");
    examples.iter().for_each(|(_, name, content, _)| project.write(name, content));
    let mut locations = list_locations(&read_json(&project, "migrate"));
    locations.dedup();
    assert_eq!(locations, examples.each_ref().map(|(cause, name, ..)| format!("{cause} {name}")));
    let report = project.assert_output("migrate", 1, "Ready to run: 3 of 14 files");
    assert!(report.contains("${OUT}") && !report.contains("${DAY}"), "{report}");

    let support = read_json(&project, "support .");
    for (_, name, _, kind) in examples {
        let file =
            support["files"].as_array().unwrap().iter().find(|file| file["path"] == format!("./{name}")).unwrap();
        let actual_kind = file["blockers"][0]["kind"].as_str().unwrap_or_default();
        assert_eq!((file["runs"] == true, actual_kind), (kind.is_empty(), kind), "{file}");
    }
}

#[test]
fn write_infers_a_project_file_that_runs_and_never_changes_an_existing_one() {
    let project = Project::new(&[
        ("main.kjb", &build_call(r"D:\work\sales\parts\copy.ktr")),
        ("parts/copy.ktr", &build_copy(r"\\nas\share\Data\in.csv", r"D:\work\sales\out\${NAME}")),
        ("config/kettle.properties", "NAME=result.txt"),
    ]);
    project.write("data/in.csv", b"name\nJos\xe9\n");
    project.assert_output("migrate --write", 0, "Ready to run: 2 of 2");
    project.assert_output("run main.kjb", 0, "");
    assert_eq!(project.read("out/result.txt"), "José\n");
    project.write("samovar.toml", "# mine\n");
    project.assert_output("migrate --write", 1, r"'D:\work\sales' = ");
    assert_eq!(project.read("samovar.toml"), "# mine\n");
}

#[test]
fn connect_checks_logins_tables_and_columns_and_writes_nothing() {
    let connection = build_sqlite_connection("db.sqlite");
    let build_load = |table: &str| {
        let settings = format!("<connection>db</connection><table>{table}</table><commit>1</commit>");
        Ktr::new()
            .grid("rows", &["a", "b"], &[])
            .step("load", "TableOutput", &settings)
            .hops(&["rows", "load"])
            .section(&connection)
            .to_xml()
    };
    let query = Ktr::new().step("query", "TableInput", "<connection>db</connection><sql>select c from narrow</sql>");
    let project =
        Project::new(&[("setup.ktr", &build_sql_step("create table narrow (a)").section(&connection).to_xml())]);
    project.assert_output("run setup.ktr", 0, "");
    let database = project.read("db.sqlite");
    project.write("setup.ktr", build_sql_step("create table later (a, b)").section(&connection).to_xml());
    project.write("query.ktr", query.section(&connection).to_xml());
    for table in ["narrow", "absent", "later"] {
        project.write(&format!("{table}.ktr"), build_load(table));
    }
    // The listener closes each connection, so the login fails.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let postgres = format!(
        "<connection><name>db</name><type>POSTGRESQL</type><server>127.0.0.1</server><port>{port}</port></connection>"
    );
    project.write("login.ktr", build_sql_step("select 1").section(&postgres).to_xml());

    project.assert_output("migrate", 0, "6 of 6");
    let expected =
        ["failed-login login.ktr", "failed-query query.ktr", "missing-column narrow.ktr", "missing-table absent.ktr"];
    assert_eq!(list_locations(&read_json(&project, "migrate --connect")), expected);
    assert_eq!(project.read("db.sqlite"), database);
}

#[test]
fn an_empty_required_setting_blocks_a_transformation_unless_it_is_a_template() {
    let ktr = crate::kettle::Ktr::new()
        .step("rows", "RowGenerator", "<limit>1</limit>")
        .step("load", "TableOutput", "<connection>db</connection><table>items</table><commit/>")
        .hops(&["rows", "load"])
        .section(&super::build_sqlite_connection("db.sqlite"));
    let project = Project::new(&[("load.ktr", &ktr.to_xml()), ("db.sqlite", "")]);
    for (command, exit_code) in [("check", 1), ("support", 0), ("migrate", 1), ("run", 1)] {
        project.assert_output(&format!("{command} load.ktr"), exit_code, "Commit size");
    }
    let directory = get_conformance_directory().join("nested/meta-inject-table-copy");
    let report = read_json(&project, &format!("support {}", directory.display())).to_string();
    assert!(report.contains("template.ktr") && !report.contains("is empty"), "{report}");
}

#[test]
fn conformance_cases_that_succeed_get_no_blocker() {
    let directory = get_conformance_directory().canonicalize().unwrap();
    let pending_cases = std::fs::read_to_string(directory.with_file_name("pending.txt")).unwrap();
    let report = read_json(&Project::new(&[]), &format!("support {}", directory.display()));
    let mut case_count = 0;
    let mut failures = Vec::new();
    for file in report["files"].as_array().unwrap() {
        let path = std::path::Path::new(file["path"].as_str().unwrap());
        let case_name = path.parent().unwrap().strip_prefix(&directory).unwrap().to_str().unwrap();
        if path.file_stem().unwrap() != "case" || pending_cases.lines().any(|line| line == case_name) {
            continue;
        }
        let expected: Json =
            serde_json::from_slice(&std::fs::read(path.with_file_name("expected.json")).unwrap()).unwrap();
        // A job may handle the failure of an entry. The class path of this test is empty.
        let has_failed_entry = expected["entries"].to_string().contains("false");
        let is_unexpected = |blocker: &&Json| !blocker["reason"].as_str().unwrap().contains("SAMOVAR_CLASSPATH");
        if expected["status"] == "ok" && !has_failed_entry {
            case_count += 1;
            let blockers = file["blockers"].as_array().unwrap().iter().filter(is_unexpected);
            failures.extend(blockers.map(|blocker| format!("{case_name}: {blocker}")));
        }
    }
    assert!(failures.is_empty() && case_count > 100, "{failures:#?}");
}

#[test]
fn write_marks_a_mapping_that_only_a_directory_name_supports() {
    let copy = build_copy(r"C:\etl\in.csv", r"\\nas\exports\out\result");
    let project = Project::new(&[("copy.ktr", &copy), ("in.csv", "name\n"), ("out/other.txt", "")]);
    project.assert_output("migrate --write", 0, "Created");
    let settings = project.read("samovar.toml");
    assert!(settings.contains("[paths]\n'C:\\etl' = \".\"\n# Only a directory name matches"), "{settings}");
}

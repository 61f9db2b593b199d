use samovar_shared::project_settings::{PathMapping, PathMappings};

use super::{Project, build_copy, build_sql_step, build_sqlite_connection};
use crate::job_file::Kjb;
use crate::kettle::Ktr;

#[test]
fn path_mappings_match_whole_components_and_are_idempotent() {
    let pairs = [
        (r"C:\etl", "/p"),
        (r"c:\etl\out", "/o%"),
        (r"\\nas\share", "s3://b"),
        ("/data", "/data/new"),
        (r"D:\a b", "/"),
    ];
    let mappings =
        PathMappings(pairs.map(|(prefix, target)| PathMapping { prefix: prefix.into(), target: target.into() }).into());
    let examples = [
        (r"c:\ETL\\In\a.csv", "/p/In/a.csv"),
        ("C:/etl/out/", "/o%/"),
        ("file:///C:/etl/out/a", "file:///o%25/a"),
        ("zip:file:///C:/etl/a.zip!/b", "zip:file:///p/a.zip!/b"),
        ("file:///D:/a%20b/c", "file:////c"),
        (r"\\NAS\share\a", "s3://b/a"),
        ("file://///nas/share/a", "s3://b/a"),
        ("/data/a", "/data/new/a"),
    ];
    for (name, expected) in examples {
        assert_eq!([mappings.apply(name), mappings.apply(expected)], [expected; 2]);
    }
    for name in [r"C:\etl2\a", "etl/a", "sftp://nas/share/a", "/database", "", "file:"] {
        assert_eq!(mappings.map_path(name), None, "{name}");
    }
}

#[test]
fn mappings_and_the_encoding_apply_to_called_files_variables_databases_and_scripts() {
    let script =
        r"<script>appendToFile('C:\\etl\\script.txt', loadFileContent('c:/ETL/data/IN.csv').length + '')</script>";
    let job = Kjb::new()
        .entry("copy", "TRANS", r"<filename>C:\etl\Parts\COPY.ktr</filename>")
        .entry("load", "TRANS", "<transname>load</transname><directory>/parts</directory>")
        .unconditional_hops(&["START", "copy"])
        .on_success("copy", "load");
    let load = build_sql_step("create table t (a)").section(&build_sqlite_connection(r"C:\etl\db.sqlite"));
    let load = load.grid("row", &["a"], &[&["1"]]).step("script", "ScriptValueMod", script).hops(&["row", "script"]);
    let project = Project::new(&[
        (
            "samovar.toml",
            "encoding = 'cp1252'\nrepository = '.'\n[paths]\n'C:\\etl' = '.'\n[variables]\nIN = 'C:\\etl\\Data'",
        ),
        ("jobs/main.kjb", &job.to_xml()),
        ("parts/copy.ktr", &build_copy(r"${IN}\In.CSV", r"C:\etl\out.txt")),
        ("parts/load.ktr", &load.hops(&["script", "sql"]).to_xml()),
    ]);
    project.write("data/in.csv", b"name\nJos\xe9\n");
    project.assert_output("support .", 0, "3 of 3");
    project.assert_output("check . --deny windows-path", 0, "0 errors");
    project.assert_output("preview parts/copy.ktr read", 0, "José");
    project.assert_output(r"kitchen -file=C:\etl\jobs\main.kjb", 0, "Finished");
    assert_eq!([project.read("out.txt"), project.read("script.txt")], ["José\n", "10"]);
    assert!(project.resolve_path("db.sqlite").is_file());
    project.assert_output("pan -rep=any -dir=/parts -trans=copy", 0, "Finished");
    project.write("samovar.toml", "");
    project.assert_output("check . --deny windows-path", 1, "error[windows-path]");
    project.assert_output("check . --deny window-path", 2, "no rule has this code");
}

#[test]
fn an_invalid_project_file_is_reported_with_its_line() {
    let project = Project::new(&[("a.ktr", &build_copy("in.csv", "out"))]);
    let examples = [
        ("encodng = 'x'", "2: unknown field `encodng`"),
        ("encoding = 'latin-99'", "2: the encoding \"latin-99\""),
        ("default_environment = 'x'", "2: there is no table"),
        ("[paths]\netl = '.'", "3: the path 'etl' is not absolute"),
        ("[paths]\n\"C:\\data\" = '.'", "single quotes"),
        ("[variables]\nA = { vault = 'x' }", "3: a secret is"),
        ("[environments.a]\ncolor = 'pink'", "3: unknown variant `pink`"),
        ("[environments.a.connections.db]\ntype = 'X'", "3: the database type \"X\""),
    ];
    for (text, expected) in examples {
        project.write("samovar.toml", format!("# comment\n{text}\n"));
        project.assert_output("run a.ktr", 2, expected);
    }
    project.write("samovar.toml", "[environments.dev]");
    project.assert_output("support . --env prod", 2, "defines dev");
}

#[test]
fn a_secret_is_read_only_when_needed_and_is_masked() {
    let variable = "<fields><field><name>value</name><variable>${NOTE}</variable><type>String</type></field></fields>";
    let show = Ktr::new().step("get", "GetVariable", variable).step(
        "log",
        "WriteToLog",
        "<loglevel>log_level_basic</loglevel>",
    );
    let parameter =
        "<parameters><parameter><name>NAME</name><default_value>default</default_value></parameter></parameters>";
    let toml = "[environments.prod]\nvariables = { NAME = 'prod', NOTE = { env = 'TEST_NOTE' } }\n\
        connections.db = { database = '${NAME}.sqlite', password = { file = 'password' } }";
    let project = Project::new(&[
        ("samovar.toml", toml),
        ("show.ktr", &show.hops(&["get", "log"]).to_xml()),
        (
            "sql.ktr",
            &build_sql_step("create table t (a)")
                .info(parameter)
                .section(&build_sqlite_connection("dev.sqlite"))
                .to_xml(),
        ),
    ]);
    project.assert_output("migrate --env prod", 0, "2 of 2");
    project.assert_output("run sql.ktr --env prod", 1, "cannot read the secret connections.db.password");
    project.write("password", "x\n");
    project.assert_output("pan -file=sql.ktr --env=prod", 0, "Using the environment prod");
    assert!(project.resolve_path("prod.sqlite").is_file() && !project.resolve_path("dev.sqlite").exists());
    project.assert_output("run show.ktr --env prod", 1, "TEST_NOTE is not set");
    for (command, mask) in [("run show.ktr --env prod", "********"), ("preview show.ktr get --env prod", "(hidden)")] {
        let (code, output) = project.run_with(command, &[("TEST_NOTE", "tiger$[41]lily")]);
        assert!(code == 0 && output.contains(mask) && !output.contains("lily"), "{output}");
    }
}

#[test]
fn edit_connection_changes_the_definition_that_takes_precedence() {
    let transformation = build_sql_step("select 1").section(&build_sqlite_connection("own")).to_xml();
    let shared_xml =
        format!("<sharedobjects>\r\n  <!-- note -->\r\n  {}\r\n</sharedobjects>", build_sqlite_connection("old"));
    let toml = "shared_xml = 'shared.xml'\n[environments.prod.connections.DB]\ndatabase = \"old\" # note\n";
    let project = Project::new(&[("a.ktr", &transformation), ("shared.xml", &shared_xml), ("samovar.toml", toml)]);
    project.assert_output("edit connection db --database first .", 0, "shared.xml");
    project.assert_output("edit connection db --database second --env prod .", 0, "samovar.toml");
    let expected = [transformation, shared_xml.replace("old", "first"), toml.replace("old", "second")];
    assert_eq!(["a.ktr", "shared.xml", "samovar.toml"].map(|name| project.read(name)), expected);
}

#[test]
fn a_test_case_uses_the_project_but_keeps_its_own_variables() {
    let project = Project::new(&[
        ("samovar.toml", "[paths]\n'C:\\etl' = '.'\n[variables]\nOUT = 'wrong'"),
        ("in.csv", "name\na\n"),
        ("tests/copy/case.ktr", &build_copy(r"C:\etl\in.csv", "${OUT}")),
        ("tests/copy/case.json", r#"{"variables": {"OUT": "out.txt"}}"#),
        ("tests/copy/expected.json", r#"{"status": "ok", "files": {"out.txt": "a\n"}}"#),
    ]);
    project.assert_output("test tests", 0, "1 passed");
}

#[test]
fn compare_reports_a_missing_data_file_instead_of_querying_it_as_a_table() {
    let project = Project::new(&[("in.csv", "id\n1\n")]);
    project.assert_output("compare in.csv absent.csv --key id --connection db", 2, "cannot read absent.csv");
}

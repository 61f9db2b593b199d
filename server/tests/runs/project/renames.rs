use super::{Project, build_call, build_copy, build_sql_step, build_sqlite_connection};

#[test]
fn rename_file_updates_calls_that_resolve_through_the_project_file() {
    let project = Project::new(&[
        ("samovar.toml", "ignore_case = true\n[paths]\n'C:\\etl' = '.'\n'D:\\parts' = 'Parts'\n"),
        ("mapped.kjb", &build_call(r"C:\ETL\parts\copy.ktr")),
        ("case.kjb", &build_call(r"${Internal.Entry.Current.Directory}\PARTS\copy.ktr")),
        ("narrow.kjb", &build_call(r"D:\parts\copy.ktr")),
        ("other.kjb", &build_call(r"C:\ETL\other\copy.ktr")),
        ("Parts/Copy.ktr", &build_copy(r"C:\etl\in.csv", r"C:\etl\result")),
        ("in.csv", "name\nAnn\n"),
    ]);
    project.assert_output("edit rename-file Parts/Copy.ktr Copy.ktr .", 2, "does not map the new path");
    project.assert_output("edit rename-file Parts/Copy.ktr Parts/load.ktr .", 0, "Changed 3 of 5 files");
    assert!(project.read("mapped.kjb").contains(r"C:\ETL\parts\load.ktr"));
    for name in ["mapped.kjb", "case.kjb", "narrow.kjb"] {
        project.assert_output(&format!("run {name}"), 0, "");
    }
}

#[test]
fn rename_is_refused_while_an_excluded_settings_file_has_only_the_old_name() {
    let settings = "kettle_properties = 'etl.properties'\nshared_xml = 'shared.xml'\n\
        [environments.prod.variables]\nREGION = 'eu'\n[environments.prod.connections.DB]\ndatabase = 'prod.db'\n";
    let project = Project::new(&[
        ("samovar.toml", settings),
        ("etl.properties", "OUT=out\n"),
        ("shared.xml", &format!("<sharedobjects>{}</sharedobjects>", build_sqlite_connection("${DAY}.db"))),
        ("copy.ktr", &build_copy("in.csv", "${OUT}/${REGION}/${DAY}")),
        ("sql.ktr", &build_sql_step("select 1").section(&build_sqlite_connection("dev.db")).to_xml()),
    ]);
    for (arguments, file_name) in [
        ("variable OUT", "kettle.properties"),
        ("variable REGION", "samovar.toml"),
        ("variable DAY", "shared.xml"),
        ("connection db", "samovar.toml"),
        ("connection db", "shared.xml"),
    ] {
        project.assert_output(
            &format!("edit rename-{arguments} NEW copy.ktr sql.ktr"),
            2,
            &format!("also occurs in {file_name}"),
        );
    }
    project.write("etl.properties", "OUT=out\nNEW=out\n");
    project.assert_output("edit rename-variable OUT NEW .", 0, "Changed 1 of 2 files");
}

#[test]
fn rename_changes_only_the_name_in_the_settings_files_of_a_directory() {
    let settings = "kettle_properties = 'etl.properties'\r\nshared_xml = 'shared.xml'\r\n\
        [variables]\r\nFIRST = '1'\r\n# A comment\r\nDAY   = 'mon' # Another\r\nLAST = '${DAY}'\r\n\
        [environments.test]\r\nvariables = { DAY = 'tue', OTHER = 'x' }\r\n\
        connections.db.database = 'test.db'\r\nconnections.db.user = 'ann'\r\n\
        [schedules.nightly.parameters]\r\nDAY = 'fri'\r\n\
        [environments.prod.connections.db]\r\ndatabase = '${DAY}.db'\r\n";
    let shared_xml = format!("<sharedobjects>{}</sharedobjects>", build_sqlite_connection("${DAY}.db"));
    let files = [
        ("samovar.toml", settings),
        ("etl.properties", "# A comment\n  DAY : wed\nOUT=out/%%DAY%%\n"),
        ("shared.xml", &shared_xml),
        ("sql.ktr", &build_sql_step("select '${DAY}'").to_xml()),
    ];
    let project = Project::new(&files);
    project.assert_output("edit rename-variable DAY WEEKDAY . --dry-run", 0, "Would change 4 of 4 files");
    project.assert_output("edit rename-variable DAY WEEKDAY .", 0, "Changed 4 of 4 files");
    project.assert_output("edit rename-connection db dw .", 0, "Changed 3 of 3 files");
    for (name, content) in files {
        let expected = content.replace("DAY", "WEEKDAY").replace("connections.db", "connections.dw");
        assert_eq!(project.read(name), expected.replace(">db<", ">dw<"));
    }
}

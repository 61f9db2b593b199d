use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::json;

use super::*;
use crate::job_file::Kjb;
use crate::kettle::RunOutput;

fn build_variable_reader() -> Ktr {
    Ktr::new().step("get", "GetVariable", "<fields><field><name>a</name><variable>${A}</variable></field></fields>")
}

#[test]
fn properties_are_parsed_as_java_does() {
    let cases: [(&[u8], &str); 8] = [
        (b"A=S\xe3o Paulo\n", "São Paulo"),
        (b"# caf\xe9\nA=S\xc3\xa3o\n", "São"),
        (b"\xef\xbb\xbf# D:\\upload\nA=1\n", "1"),
        (b"\xff\xfeA\0=\0\xe3\0", "ã"),
        (b"B=1\r  ! D:\\users\\\rA=2", "2"),
        (b"A=x\\\r\n  #y\\u00e9\r\n", "x#yé"),
        (b"A=x\\\\\n#\\u\n", "x\\"),
        (b"A=last\\", "last"),
    ];
    for (content, expected) in cases {
        let run = build_variable_reader().file(".kettle/kettle.properties", content).run();
        assert_eq!(*run.get_rows("get"), json!([[expected]]), "{}", content.escape_ascii());
    }
}

#[test]
fn the_properties_file_is_logged_and_kettle_home_takes_precedence() {
    let ktr = build_variable_reader().file("work/kettle.properties", "A=work");
    let assert_reads = |ktr: &Ktr, path: &str, expected: &str| {
        let mut command = ktr.build_command("run");
        command.current_dir(ktr.resolve_path("work"));
        let run = RunOutput::from_command(command, &[]);
        assert_eq!(*run.get_rows("get"), json!([[expected]]));
        assert!(run.log.contains(&format!("Read variables from {}", ktr.resolve_path(path).display())), "{}", run.log);
    };
    assert_reads(&ktr, "work/kettle.properties", "work");
    assert_reads(&ktr.file(".kettle/kettle.properties", "A=home"), ".kettle/kettle.properties", "home");
}

#[test]
fn an_inaccessible_home_is_skipped_unless_kettle_home_names_it() {
    let ktr = build_variable_reader().file("home/empty", "");
    std::fs::set_permissions(ktr.resolve_path("home"), PermissionsExt::from_mode(0o000)).unwrap();
    let is_root = ktr.directory().metadata().unwrap().uid() == 0;
    let script = if is_root { "exec setpriv --bounding-set -dac_override,-dac_read_search" } else { "exec" };
    let mut command = wrap_in_shell(script, &ktr.build_command("run"));
    let log = assert_succeeds(command.env_remove("KETTLE_HOME").env("HOME", ktr.resolve_path("home")));
    assert!(log.contains("Skipped") && log.contains("Permission denied"), "{log}");
    assert_eq!(command.env("KETTLE_HOME", ktr.resolve_path("home")).output().unwrap().status.code(), Some(2));
    std::fs::set_permissions(ktr.resolve_path("home"), PermissionsExt::from_mode(0o700)).unwrap();
}

#[test]
fn an_empty_property_does_not_hide_the_environment() {
    let connection =
        "<connection><name>db</name><type>SQLITE</type><access>JNDI</access><database>db</database></connection>";
    let ktr =
        Ktr::new().section(connection).step("query", "TableInput", "<connection>db</connection><sql>select 1</sql>");
    let ktr = ktr.file(".kettle/kettle.properties", "KETTLE_JNDI_ROOT=\n");
    let ktr = ktr.file("jndi/jdbc.properties", "db/url=jdbc:sqlite:data.sqlite\n");
    assert_succeeds(ktr.build_command("run").env("KETTLE_JNDI_ROOT", ktr.resolve_path("jndi")));
}

#[test]
fn variables_may_put_slashes_anywhere_in_a_repository_path() {
    let repositories = "<repositories><repository><id>KettleFileRepository</id><name>main</name>\
                        <base_directory>repo</base_directory></repository></repositories>";
    let job = Kjb::new().entry("load", "TRANS", "<transname>${NAME}</transname><directory>${DIRECTORY}</directory>");
    let ktr = Ktr::new().file(".kettle/repositories.xml", repositories);
    let ktr = ktr.file("repo/sub/child.ktr", build_variable_reader().to_xml());
    let ktr = ktr.file("repo/jobs/main.kjb", job.unconditional_hops(&["START", "load"]).to_xml());
    for (directory, name) in [("", "/sub/child"), ("/", "/sub/child"), ("/sub/", "/child"), ("sub", "child")] {
        let mut kitchen = Command::new(env!("CARGO_BIN_EXE_samovar"));
        kitchen.args(["kitchen", "-rep=main", "-dir=/jobs", "-job=main"]).current_dir(ktr.directory());
        assert_succeeds(
            kitchen.env("KETTLE_HOME", ktr.directory()).env("OPT", format!("-DDIRECTORY={directory} -DNAME={name}")),
        );
    }
}

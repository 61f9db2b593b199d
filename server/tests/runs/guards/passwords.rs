//! A canary password appears in nothing that Samovar prints or stores.

use std::net::TcpListener;

use samovar_shared::password::encode;
use samovar_shared::settings::SemanticType;
use samovar_shared::variables::Variables;
use samovar_shared::xml::escape_text;

use super::read_only_mode::{build_filled_document, list_step_types};
use crate::job_file::Kjb;
use crate::kettle::Ktr;

/// Contains characters that messages escape.
const CANARY_PASSWORD: &str = "tiger\"\\lily";

#[track_caller]
fn assert_redacted(output: &str, source: &str) {
    let encoded = encode(CANARY_PASSWORD, &Variables::new());
    assert!(!["tiger", "lily", &encoded[10..]].iter().any(|part| output.contains(part)), "{source}:\n{output}");
}

/// Starts a server that closes every connection immediately, and returns its port.
fn start_closing_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    port
}

#[test]
fn no_report_shows_a_password_from_any_declared_setting() {
    let directory = Ktr::new();
    let mut tested_type_count = 0;
    for step_type in list_step_types() {
        let build_document = |password: &str| {
            build_filled_document(step_type, &|setting_ref| {
                (setting_ref.setting.get_semantic_type() == Some(SemanticType::Password)).then(|| password.to_owned())
            })
        };
        let before = build_document(&encode(CANARY_PASSWORD, &Variables::new()));
        let after = build_document(CANARY_PASSWORD);
        if before.to_bytes() == after.to_bytes() {
            continue;
        }
        tested_type_count += 1;
        std::fs::write(directory.resolve_path("a.ktr"), before.to_bytes()).unwrap();
        std::fs::write(directory.resolve_path("b.ktr"), after.to_bytes()).unwrap();
        let diffs = ["text", "json", "markdown", "html"].map(|format| format!("diff a.ktr b.ktr --format {format}"));
        let others = ["diff test.ktr b.ktr", "show a.ktr", "show b.ktr", "check . --format sarif", "support ."];
        for arguments in diffs.iter().map(String::as_str).chain(others) {
            assert_redacted(&directory.capture_output(arguments), &format!("{step_type:?}: {arguments}"));
        }
    }
    assert!(tested_type_count >= 5);
}

#[test]
fn no_log_or_error_shows_a_password_however_it_is_supplied() {
    let port = start_closing_server();
    let encoded = encode(CANARY_PASSWORD, &Variables::new());
    let connection = format!(
        "<connection><name>db</name><type>POSTGRESQL</type><server>127.0.0.1</server><port>{port}</port>\
         <database>shop</database><username>etl</username><password>${{KEY}}</password></connection>"
    );
    // The password is logged, and quoted by a failure, before any connection is opened.
    let job = Kjb::new()
        .section(&connection)
        .entry("say", "WRITE_TO_LOG", "<logmessage>said ${KEY}</logmessage><loglevel>Error</loglevel>")
        .entry("wait", "DELAY", "<maximumTimeout>${KEY}</maximumTimeout>")
        .entry(
            "script",
            "SHELL",
            "<insertScript>Y</insertScript><script>printf %s '${KEY}'</script><loglevel>Rowlevel</loglevel>",
        )
        .entry("query", "SQL", "<connection>db</connection><sql>select 1</sql>")
        .unconditional_hops(&["START", "say", "wait", "script", "query"]);
    let parameter = "<parameters><parameter><name>KEY</name></parameter></parameters>";
    for value in [CANARY_PASSWORD, &encoded] {
        let properties = format!("KEY={}", value.replace('\\', "\\\\"));
        let directory = Ktr::new().file("job.kjb", job.to_xml()).file(".kettle/kettle.properties", properties);
        for arguments in
            ["run job.kjb --level rowlevel --record stored", "kitchen -file=job.kjb -level=Rowlevel -logfile=stored"]
        {
            let output = directory.capture_output(arguments);
            assert!(output.contains("said ********"), "{output}");
            assert_redacted(&(output + &directory.read_file("stored")), arguments);
        }
    }
    let directory = Ktr::new().file("job.kjb", job.section(parameter).to_xml());
    for arguments in [
        format!("run job.kjb --param KEY={CANARY_PASSWORD}"),
        format!("kitchen -file=job.kjb -level=Debug -param:KEY={CANARY_PASSWORD}"),
    ] {
        assert_redacted(&directory.capture_output(&arguments), "a parameter");
    }
}

#[test]
fn no_log_or_report_shows_a_password_from_a_url_a_header_or_a_grid() {
    const SECRET: &str = "tiger&lily";
    let escaped = escape_text(SECRET);
    let parameters = format!(
        "<parameters><parameter><name>URL</name><default_value>jdbc:oracle:thin:etl/{escaped}-1@db</default_value></parameter>\
         <parameter><name>DB_PW</name><default_value>{escaped}-2</default_value></parameter></parameters>"
    );
    let message = "<loglevel>log_level_error</loglevel><logmessage>said ${URL} and ${DB_PW}</logmessage>";
    let ktr = Ktr::new()
        .info(&parameters)
        .grid("users", &["user", "password"], &[&["ann", "tiger-3"]])
        .step("log", "WriteToLog", message)
        .hops(&["users", "log"]);
    let log = ktr.capture_output("run test.ktr");
    assert!(log.contains("said jdbc:oracle:thin:etl/********@db and ********") && log.contains("ann"), "{log}");
    assert_redacted(&log, "run");
    let ktr = ktr
        .step("call", "TransExecutor", &format!("<filename>smb://etl:{escaped}/4@files/a.ktr</filename>"))
        .step("sort", "SortRows", "<fields><field><name>${URL} ${DB_PW}</name></field></fields>")
        .hops(&["log", "call", "sort"]);
    for command in [
        "run test.ktr",
        "show test.ktr",
        "check . --format json",
        "support .",
        "pan -file=test.ktr -listparam",
        "edit rename-field user login test.ktr --dry-run",
    ] {
        assert_redacted(&ktr.capture_output(command), command);
    }
}

#[test]
fn a_variable_with_a_password_like_name_is_redacted_once_it_is_set() {
    let set_settings = format!(
        "<fields><field><variable_name>DB_PASSWORD</variable_name><variable_value>{}</variable_value>\
         <variable_type>CURRENT_JOB</variable_type></field></fields>",
        escape_text(CANARY_PASSWORD)
    );
    let job = Kjb::new().entry("set", "SET_VARIABLES", &set_settings);
    let job =
        job.entry("say", "WRITE_TO_LOG", "<logmessage>said ${DB_PASSWORD}</logmessage><loglevel>Error</loglevel>");
    let output = job.unconditional_hops(&["START", "set", "say"]).run(&Ktr::new());
    assert!(output.log.contains("said ********"), "{}", output.log);
}

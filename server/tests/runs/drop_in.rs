use std::io::{BufRead, BufReader};
use std::process::{Command, Output, Stdio};

use crate::job_file::Kjb;
use crate::kettle::{Ktr, get_log};

/// Returns a transformation that logs the variable `CITY`, which is also a parameter.
fn build_greeting_transformation() -> Ktr {
    let ktr = Ktr::new().number_sequence("in", 2, "").step(
        "say",
        "WriteToLog",
        "<logmessage>hello ${CITY} ${SET}</logmessage>",
    );
    let ktr = ktr.hops(&["in", "say"]);
    let parameter =
        "<parameters><parameter><name>CITY</name><default_value>Oslo</default_value></parameter></parameters></info>";
    let xml = ktr.to_xml().replace("</info>", parameter);
    ktr.file("repo/etl/greet.ktr", xml)
}

fn build_command(directory: &Ktr, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_samovar"));
    command.args(arguments.split(' ')).current_dir(directory.directory()).env("KETTLE_HOME", directory.directory());
    command
}

fn run_samovar(directory: &Ktr, arguments: &str) -> (i32, String) {
    get_exit_code_and_output(&build_command(directory, arguments).output().unwrap())
}

fn get_exit_code_and_output(output: &Output) -> (i32, String) {
    (output.status.code().unwrap(), String::from_utf8_lossy(&output.stdout).into_owned() + &get_log(output))
}

#[test]
fn pan_accepts_parameters_and_java_options_and_logs_in_kettle_format() {
    let directory = build_greeting_transformation().file(".kettle/kettle.properties", "SET=file");
    let mut pan =
        build_command(&directory, "pan /file:repo/etl/greet.ktr -param:CITY=Rome -param:SET=ignored -logfile=pan.log");
    let (code, log) =
        get_exit_code_and_output(&pan.env("PENTAHO_DI_JAVA_OPTIONS", "-Xmx2g '-DSET=by java'").output().unwrap());
    assert_eq!(code, 0, "{log}");
    for line in [
        " - Pan - Start of run.",
        " - say.0 - hello Rome by java",
        " - say.0 - Finished processing (I=0, O=0, R=2, W=2, U=0, E=0)",
    ] {
        assert!(log.contains(line) && directory.read_file("pan.log").contains(line), "{log}");
    }
}

#[test]
fn exit_codes_match_kettle() {
    let failing_transformation =
        Ktr::new().number_sequence("in", 1, "").step("abort", "Abort", "").hops(&["in", "abort"]);
    let invalid_transformation = Ktr::new().step("rows", "RowGenerator", "<limit>many</limit>");
    let aborting_job = Kjb::new().entry("abort", "ABORT", "").unconditional_hops(&["START", "abort"]);
    let directory = build_greeting_transformation()
        .file("fails.ktr", failing_transformation.to_xml())
        .file("start.ktr", invalid_transformation.to_xml())
        .file("aborts.kjb", aborting_job.to_xml());
    let cases = [
        ("pan -file=fails.ktr", 1),
        ("pan -file=start.ktr", 3),
        ("pan -file=missing.ktr", 1),
        ("pan -level=Basic", 7),
        ("pan -file=repo/etl/greet.ktr -listparam", 7),
        ("pan -file=repo/etl/greet.ktr -param:CITY", 8),
        ("pan -rep=unknown -file=repo/etl/greet.ktr", 7),
        ("pan -rep=None -trans=None -norep=true -file=repo/etl/greet.ktr", 0),
        ("pan", 9),
        ("kitchen -file=aborts.kjb", 1),
        ("kitchen -file=missing.kjb", 7),
    ];
    for (arguments, expected_code) in cases {
        let (actual_code, log) = run_samovar(&directory, arguments);
        assert_eq!(actual_code, expected_code, "{arguments}: {log}");
    }
}

#[test]
fn an_unpacked_export_runs_as_a_file_repository_through_a_link() {
    let transformation = build_greeting_transformation()
        .to_xml()
        .replace("<name>test</name>", "<name>greet</name><directory>/etl/sub</directory>");
    let job = Kjb::new().entry("load", "TRANS", "<transname>greet</transname><directory>/etl/sub</directory>");
    let job = job
        .unconditional_hops(&["START", "load"])
        .to_xml()
        .replace("<entries>", "<directory>/etl</directory><entries>");
    let export =
        format!("<repository><transformations>{transformation}</transformations><jobs>{job}</jobs></repository>");
    let repositories_xml = "<repositories><repository><id>KettleFileRepository</id><name>main</name>\
                <base_directory>unpacked</base_directory></repository></repositories>";
    let directory = Ktr::new().file("export.xml", &export).file(".kettle/repositories.xml", repositories_xml);
    assert_eq!(run_samovar(&directory, "unpack export.xml unpacked"), (0, "Wrote 2 files to unpacked\n".to_owned()));
    assert!(run_samovar(&directory, "unpack export.xml unpacked").1.contains("exists already"));

    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_samovar"), directory.resolve_path("kitchen.sh")).unwrap();
    let mut kitchen = Command::new(directory.resolve_path("kitchen.sh"));
    kitchen
        .args(["-rep=main", "-dir=/etl", "-job=job"])
        .current_dir(directory.directory())
        .env("KETTLE_HOME", directory.directory());
    let (code, log) = get_exit_code_and_output(&kitchen.output().unwrap());
    assert!(code == 0 && log.contains("Finished job entry [load] (result=[true])"), "{log}");

    let directory = directory.file("outside.xml", export.replace("/etl/sub", "/../.."));
    assert!(run_samovar(&directory, "unpack outside.xml other").1.contains("outside the output directory"));
    assert!(!directory.resolve_path("other").exists());
}

#[test]
fn a_running_file_is_detected_and_sigterm_stops_it() {
    let delay_settings = "<timeout>${WAIT}</timeout><scaletime>hours</scaletime>";
    let directory = Ktr::new().number_sequence("in", 1, "").step("wait", "Delay", delay_settings).hops(&["in", "wait"]);
    let xml = directory.to_xml();
    let directory = directory.file("slow.ktr", xml);
    let mut first_process =
        build_command(&directory, "pan -file=slow.ktr").env("OPT", "-DWAIT=1").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(first_process.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.find(|line| line.contains("Dispatching started")).unwrap();

    let (code, log) = run_samovar(&directory, "run slow.ktr");
    assert!(code == 0 && log.contains("already running"), "{log}");
    assert_eq!(run_samovar(&directory, "pan -file=slow.ktr --exclusive").0, 2);

    assert!(Command::new("kill").arg(first_process.id().to_string()).status().unwrap().success());
    assert!(lines.any(|line| line.ends_with("Finished!")));
    assert_eq!(first_process.wait().unwrap().code(), Some(1));
    assert_eq!(run_samovar(&directory, "pan -file=slow.ktr --exclusive").0, 0);
}

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Stdio};

use super::*;
use crate::kettle::send_signal;

/// Logs `ready`, then waits for `${HOURS}`.
fn build_waiting_transformation() -> Ktr {
    let ktr = build_writer(1, "WriteToLog", "<logmessage>ready</logmessage>");
    ktr.step("wait", "Delay", "<timeout>${HOURS}</timeout><scaletime>hours</scaletime>").hops(&["write", "wait"])
}

fn start_waiting_run(mut command: Command) -> (Child, BufReader<ChildStderr>) {
    command.args(["--param", "HOURS=1", "--timeout", "120"]).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap());
    assert!(log.by_ref().lines().any(|line| line.unwrap() == "ready"));
    (child, log)
}

fn is_sighup_ignored(child: &Child) -> bool {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
    u64::from_str_radix(mask.trim(), 16).unwrap() & 1 == 1
}

#[test]
fn sighup_stops_a_run_unless_it_is_ignored() {
    let ktr = build_waiting_transformation();
    for (script, is_ignored) in [("exec env --default-signal=HUP", false), ("exec nohup", true)] {
        let (mut child, mut log) = start_waiting_run(wrap_in_shell(script, &ktr.build_command("run")));
        assert_eq!(is_sighup_ignored(&child), is_ignored);
        send_signal(if is_ignored { "TERM" } else { "HUP" }, child.id());
        let log = std::io::read_to_string(&mut log).unwrap();
        assert!(child.wait().unwrap().code() == Some(1) && log.contains("Stopped after"), "{log}");
    }
}

#[test]
fn an_exclusive_run_is_refused_after_the_file_or_its_directory_is_replaced() {
    let xml = build_waiting_transformation().to_xml();
    let ktr = Ktr::new().file("etl/load.ktr", &xml).file("etl/other.ktr", &xml).file("next/load.ktr", &xml);
    let get_exit_code = |file: &str| {
        let output =
            ktr.build_command_for_file("run", file).args(["--exclusive", "--param", "HOURS=0"]).output().unwrap();
        assert_eq!(get_log(&output).contains("already running"), !output.status.success());
        output.status.code().unwrap()
    };
    let (mut child, _log) = start_waiting_run(ktr.build_command_for_file("run", "etl/load.ktr"));
    assert_eq!(get_exit_code("etl/other.ktr"), 0);

    fs::rename(ktr.resolve_path("etl/other.ktr"), ktr.resolve_path("etl/load.ktr")).unwrap();
    std::os::unix::fs::symlink("etl/load.ktr", ktr.resolve_path("link.ktr")).unwrap();
    assert_eq!(["etl/load.ktr", "link.ktr"].map(get_exit_code), [2, 2]);

    fs::remove_dir_all(ktr.resolve_path("etl")).unwrap();
    fs::rename(ktr.resolve_path("next"), ktr.resolve_path("etl")).unwrap();
    assert_eq!(get_exit_code("etl/load.ktr"), 2);

    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(get_exit_code("etl/load.ktr"), 0);
}

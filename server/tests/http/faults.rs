//! Fault injection into the server, which must keep running unless the fault kills it.

use std::fs;

use samovar_api::{Route, decode_with_document};
use samovar_shared::api::files::FileVersion;
use samovar_shared::api::run::RunStatus;
use serde_json::json;

use crate::harness::{Server, has_exited};
use crate::injector::FaultKind::{FillDisk, Kill, Refuse, Stop};
use crate::injector::sweep_faults;
use crate::job_file::Kjb;
use crate::kettle::{Ktr, wait_until};

#[test]
fn a_save_is_atomic_and_reports_its_result() {
    let server = Server::start();
    server.write_file("disk/a.ktr", "old text");
    let read_response = server.post(Route::ReadFile, json!({ "path": "disk/a.ktr" }));
    let base_version = decode_with_document::<FileVersion>(&read_response.body).unwrap().0.version;
    let disk_directory = server.resolve_path("disk");
    let mut current_server = Some(server);
    sweep_faults(&[Refuse, FillDisk, Kill, Stop], |fault| {
        let server = current_server.take().unwrap().restart_with(|command| fault.inject_into(command, &disk_directory));
        let server = current_server.insert(server);
        fs::remove_dir_all(&disk_directory).unwrap();
        server.write_file("disk/a.ktr", "old text");
        let response = server.post_with_document(
            Route::SaveFile,
            json!({ "path": "disk/a.ktr", "base_version": base_version }),
            "the new text",
        );
        let content = server.read_file("disk/a.ktr");
        let context = format!("{fault}: {} {}", response.status, response.to_text());
        match response.status {
            200 => assert_eq!(content, "the new text", "{context}"),
            500 => assert!(content == "old text" && response.to_text().contains("(os error"), "{context}"),
            _ => {
                return assert!(
                    [Kill, Stop].contains(&fault.kind) && ["old text", "the new text"].contains(&&*content),
                    "{context}"
                );
            }
        }
        assert_eq!(fs::read_dir(&disk_directory).unwrap().count(), 1, "{context}");
    });
}

#[test]
fn a_disk_full_error_on_close_fails_the_run() {
    let server = Server::start();
    let disk_directory = server.resolve_path("disk");
    let mut current_server = Some(server);
    let ktr =
        Ktr::new().number_sequence("in", 1, "").step("write", "TextFileOutput", "<file><name>disk/out</name></file>");
    let xml = ktr.hops(&["in", "write"]).to_xml();
    let mut has_failed_on_close = false;
    sweep_faults(&[FillDisk], |fault| {
        let server = current_server.take().unwrap().restart_with(|command| fault.inject_into(command, &disk_directory));
        let server = current_server.insert(server);
        server.write_file("disk/out", "old");
        let has_failed = server.wait_for_completion(server.start_run(&xml)).status == RunStatus::Failed;
        assert_eq!(has_failed, server.read_file("disk/out") == "old", "{fault}");
        has_failed_on_close |= has_failed && fault.read_faulted_operation().starts_with("close");
    });
    assert!(has_failed_on_close);
}

/// Counts the files under the workspace that the server's workers have open, including deleted ones.
fn count_open_files(server: &Server) -> usize {
    let list_descriptors = |worker| fs::read_dir(format!("/proc/{worker}/fd"));
    let links = server.list_workers().into_iter().flat_map(list_descriptors).flatten().flatten();
    links.filter(|link| fs::read_link(link.path()).is_ok_and(|file| file.starts_with(server.resolve_path("")))).count()
}

#[test]
fn a_run_that_is_stopped_or_fails_leaves_no_spill_file() {
    let server = Server::start();
    let spill_directory = server.resolve_path("spills");
    fs::create_dir(&spill_directory).unwrap();
    let server = server.restart_with(|command| _ = command.env("TMPDIR", &spill_directory));
    // The direct hop to "both" is not read until the other hop has ended, so its rows spill to disk.
    let wide_field = format!(
        "<fields><field><name>t</name><type>String</type><nullif>{}</nullif></field></fields>",
        "x".repeat(2000)
    );
    for (middle_step_type, settings, expected_status) in
        [("Dummy", "", RunStatus::Stopped), ("Abort", "<row_threshold>100000</row_threshold>", RunStatus::Failed)]
    {
        let ktr = Ktr::new().number_sequence("n", u64::MAX, "").step(
            "wide",
            "Constant",
            &format!("{wide_field}<distribute>N</distribute>"),
        );
        let ktr = ktr.step("middle", middle_step_type, settings).step(
            "both",
            "Append",
            "<head_name>middle</head_name><tail_name>wide</tail_name>",
        );
        let id = server.start_run(&ktr.hops(&["n", "wide", "middle", "both"]).hops(&["wide", "both"]).to_xml());
        if expected_status == RunStatus::Stopped {
            wait_until(|| (count_open_files(&server) > 0).then_some(()));
            server.control_run(id, "Stop");
        }
        assert_eq!(server.wait_for_completion(id).status, expected_status);
        wait_until(|| (count_open_files(&server) == 0).then_some(()));
        assert_eq!(fs::read_dir(&spill_directory).unwrap().count(), 0);
    }
}

#[test]
fn a_stop_and_a_shutdown_leave_no_process_and_no_script() {
    let script =
        "<insertScript>Y</insertScript><script>sleep 600 &amp; echo $0 $$ $! > ids; mv ids started; wait</script>";
    let job = Kjb::new().entry("script", "SHELL", script).unconditional_hops(&["START", "script"]).to_xml();
    let server = Server::start();
    for should_shut_down in [false, true] {
        let id = server.start_run(&job);
        let ids = wait_until(|| fs::read_to_string(server.resolve_path("started")).ok());
        fs::remove_file(server.resolve_path("started")).unwrap();
        if should_shut_down {
            crate::kettle::send_signal("TERM", server.get_process_id())
        } else {
            server.control_run(id, "Stop")
        }
        let (script_path, process_ids) = ids.trim().split_once(' ').unwrap();
        wait_until(|| (process_ids.split(' ').all(has_exited) && !fs::exists(script_path).unwrap()).then_some(()));
    }
}

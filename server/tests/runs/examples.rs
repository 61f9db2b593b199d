//! The example jobs, each run in a fresh copy of the examples.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use crate::kettle::{Ktr, RunOutput, get_log};

fn copy_examples() -> Ktr {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../assets/examples");
    let files = walkdir::WalkDir::new(&examples).into_iter().map(|entry| entry.unwrap().into_path());
    files.filter(|path| path.is_file()).fold(Ktr::new(), |directory, path| {
        directory.file(path.strip_prefix(&examples).unwrap().to_str().unwrap(), std::fs::read(&path).unwrap())
    })
}

#[track_caller]
fn run_job(directory: &Ktr, job: &str, options: &[&str]) -> RunOutput {
    let output = RunOutput::from_command(directory.build_command_for_file("run", job), options);
    assert_eq!(output.recording["status"], "ok", "{}", output.log);
    output
}

#[test]
fn no_example_has_a_diagnostic() {
    let directory = copy_examples();
    let output = directory.build_command_for_file("check", ".").args(["--format", "json"]).output().unwrap();
    let report: serde_json::Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", get_log(&output)));
    let files = report["files"].as_array().unwrap();
    let problems: Vec<_> = files.iter().filter(|file| file["diagnostics"] != serde_json::json!([])).collect();
    assert!(files.len() > 10 && problems.is_empty(), "{problems:#?}");
}

#[test]
fn the_watermark_sync_resumes_from_the_last_watermark() {
    let directory = copy_examples();
    for start in ["1900-01-01 00:00:00", "2026-01-02 16:08:00"] {
        let log = run_job(&directory, "watermark-sync.kjb", &[]).log;
        assert!(log.contains(&format!("Syncing {start} to 2026-01-02 16:08:01")), "{log}");
    }
}

#[test]
fn the_paging_loop_copies_each_row_once_for_any_page_size() {
    let directory = copy_examples();
    for size in ["PAGE_SIZE=5", "PAGE_SIZE=4", "PAGE_SIZE=100"] {
        run_job(&directory, "paging-loop.kjb", &["--param", size]);
        let pages = directory.read_file("output/pages.csv");
        let keys: Vec<_> = pages.lines().map(|line| line.split(',').next().unwrap()).collect();
        assert_eq!(keys.join(" "), "id 1 2 3 4 5 6 7 8 9 10 11 12", "{size}");
    }
}

#[test]
fn each_table_gets_a_run_and_a_file() {
    let directory = copy_examples();
    run_job(&directory, "run-per-table.kjb", &[]);
    let count_lines = |table: &str| directory.read_file(&format!("output/tables/{table}.csv")).lines().count();
    assert_eq!(["customers", "order_changes"].map(count_lines), [7, 13]);
    assert_eq!(
        directory.read_file("output/tables/products.csv"),
        "name,grams\nDarjeeling,100\nSencha,80\nEarl Grey,125\n"
    );
}

#[test]
fn the_rate_comes_from_the_api_or_else_from_the_saved_response() {
    let directory = copy_examples();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    assert!(run_job(&directory, "api-to-variable.kjb", &[]).log.contains("One euro is 1.08 dollars"));
    let url = format!("URL=http://{}/rates", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        BufReader::new(&client).lines().find(|line| line.as_ref().unwrap().is_empty());
        client.write_all(b"HTTP/1.0 200 OK\r\n\r\n{\"rates\": {\"USD\": 2.5}}").unwrap();
    });
    assert!(run_job(&directory, "api-to-variable.kjb", &["--param", &url]).log.contains("One euro is 2.5 dollars"));
}

//! Load test with eight runs, 50 sockets and continuous previews. `make load` sustains it for five minutes,
//! beside 100 schedules.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use samovar_api::Route;
use samovar_api::runs::{RunId, RunState};
use samovar_shared::api::rows::Preview;
use samovar_shared::api::run::RunStatus;
use serde_json::json;

use crate::harness::{Server, build_idle_transformation};
use crate::kettle::Ktr;
use crate::schedules::{get_overview, read_metric, start_scheduler, write_project_file};

const SOCKET_COUNTS_BY_RUN: [usize; 8] = [7, 7, 6, 6, 6, 6, 6, 6];
const SCHEDULE_COUNT: usize = 100;
const LOGGED_ROWS: u64 = 50;

/// Returns a transformation that drops the first ten rows, sorts the rest, and logs `LOGGED_ROWS` of them.
fn build_workload(row_count: u64) -> String {
    let filter_settings = "<compare><condition><leftvalue>n</leftvalue><function>&gt;</function>\
                 <value><name>c</name><type>Integer</type><text>10</text><isnull>N</isnull></value></condition></compare>";
    let log_settings = format!("<limitRows>Y</limitRows><limitRowsNumber>{LOGGED_ROWS}</limitRowsNumber>");
    let ktr = Ktr::new().number_sequence("n", row_count, "").step("keep", "FilterRows", filter_settings).step(
        "log",
        "WriteToLog",
        &log_settings,
    );
    let ktr = ktr.step("sort", "SortRows", "<fields><field><name>n</name><ascending>N</ascending></field></fields>");
    ktr.hops(&["n", "keep", "sort", "log"]).to_xml()
}

#[derive(Default, Debug)]
struct LoadCounters {
    run_count: AtomicU64,
    row_count: AtomicU64,
    update_count: AtomicU64,
    preview_count: AtomicU64,
}

/// Asserts that counters are monotonic, the final ones are exact, and each log line is delivered once.
fn check_socket(server: &Server, id: RunId, row_count: u64, load_counters: &LoadCounters) {
    let mut counters = Vec::new();
    let mut lines = Vec::new();
    let mut state = RunState::Queued;
    for update in server.watch_run(id) {
        let current: Vec<_> =
            update.steps.iter().flat_map(|step| [step.counters.read, step.counters.written]).collect();
        assert!(counters.iter().zip(&current).all(|(previous, current)| previous <= current));
        counters = current;
        state = update.summary.state;
        lines.extend(update.log);
        load_counters.update_count.fetch_add(1, Ordering::Relaxed);
        if update.is_archived {
            lines.clear();
        }
    }
    assert!(matches!(&state, RunState::Ended(completion) if completion.status == RunStatus::Ok), "{state:?}");
    let filtered_count = row_count - 10;
    assert_eq!(
        counters,
        [
            0,
            row_count,
            row_count,
            row_count,
            row_count,
            filtered_count,
            filtered_count,
            filtered_count,
            filtered_count,
            filtered_count
        ]
    );
    assert!(lines.iter().zip(0..).all(|(line, number)| line.sequence_number == number));
    assert_eq!(lines.iter().filter(|line| line.text.contains("Row ")).count() as u64, LOGGED_ROWS);
}

/// Starts runs and previews repeatedly until `duration` has elapsed.
fn generate_load(server: &Server, row_count: u64, duration: Duration) -> LoadCounters {
    let load_counters = LoadCounters::default();
    let start_time = Instant::now();
    let repeat = |task: &dyn Fn(u64)| {
        (0..).take_while(|iteration| *iteration == 0 || start_time.elapsed() < duration).for_each(task)
    };
    let run_worker = |worker_index: u64, socket_count: usize| {
        repeat(&|iteration| {
            let row_count = row_count + 1000 * worker_index + iteration;
            let id = server.start_run(&build_workload(row_count));
            std::thread::scope(|scope| {
                (0..socket_count).for_each(|_| _ = scope.spawn(|| check_socket(server, id, row_count, &load_counters)))
            });
            load_counters.run_count.fetch_add(1, Ordering::Relaxed);
            load_counters.row_count.fetch_add(row_count, Ordering::Relaxed);
        })
    };
    let preview_worker = || {
        repeat(&|iteration| {
            let row_count = 100 + iteration % 900;
            let request = json!({ "path": "a.ktr", "step": "sort", "source_row_limit": 1000, "should_refresh": false });
            let output = server
                .post_with_document(Route::Preview, request, build_workload(row_count))
                .parse_json::<Preview>()
                .rows
                .outputs
                .remove(0);
            assert_eq!(
                (output.row_count, output.columns[0].cells[0].clone()),
                (row_count - 10, Some(row_count.to_string()))
            );
            load_counters.preview_count.fetch_add(1, Ordering::Relaxed);
        })
    };
    std::thread::scope(|scope| {
        (0..)
            .zip(SOCKET_COUNTS_BY_RUN)
            .for_each(|(worker_index, socket_count)| _ = scope.spawn(move || run_worker(worker_index, socket_count)));
        (0..2).for_each(|_| _ = scope.spawn(preview_worker));
    });
    load_counters
}

/// Each schedule runs once a minute, and ten of them share each of ten times.
fn add_schedules(server: &Server) {
    server.write_file("scheduled.ktr", build_workload(100));
    let format_table =
        |index: usize| format!("[schedules.s{index}]\nfile = 'scheduled.ktr'\ncron = '{} * * * * *'\n", index % 10 * 6);
    write_project_file(server, &(0..SCHEDULE_COUNT).map(format_table).collect::<String>());
}

/// Asserts that each schedule has run once for each minute of five, apart from an unfinished last run.
/// Each schedule must have run once a minute since `start_time`. Its latest run may still be queued.
fn check_schedules(server: &Server, start_time: Instant) {
    let request_time = Instant::now();
    let schedules = get_overview(server).schedules;
    println!("Listed {} schedules in {:?}", schedules.len(), request_time.elapsed());
    assert_eq!(schedules.len(), SCHEDULE_COUNT);
    for schedule in schedules {
        let sample = format!(r#"samovar_schedule_runs_total{{schedule="{}",outcome="succeeded"}}"#, schedule.name);
        let run_count = read_metric(server, &sample);
        let minute_count = start_time.elapsed().as_secs_f64() / 60.0;
        assert!((minute_count.floor() - 1.0..=minute_count.ceil()).contains(&run_count), "{run_count}: {schedule:?}");
        assert_eq!(schedule.skipped_count + schedule.missed_count, 0, "{schedule:?}");
    }
}

#[test]
fn every_counter_is_exact_on_every_socket() {
    generate_load(&Server::start(), 20_000, Duration::ZERO);
}

#[test]
fn an_unread_socket_blocks_no_run() {
    let server = Server::start_with(&["--max-runs", "1"]);
    let first_id = server.start_run(&build_idle_transformation());
    // Several times the size of the kernel's socket buffer.
    let message = format!("<logmessage>{}</logmessage>", "x".repeat(10_000));
    let ktr = Ktr::new().number_sequence("n", 2000, "").step("log", "WriteToLog", &message).hops(&["n", "log"]);
    let id = server.start_run(&ktr.to_xml());
    let _unread_socket = server.watch_run(id);
    let next_id = server.start_run(&build_workload(100));
    server.control_run(first_id, "Stop");
    assert_eq!(server.wait_for_completion(next_id).status, RunStatus::Ok);
    assert!(
        matches!(&server.list_history("a.ktr")[1].state, RunState::Ended(completion) if completion.status == RunStatus::Ok)
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "takes five minutes: make load"]
fn memory_use_is_stable_over_five_minutes() {
    let server = start_scheduler();
    crate::history_load::fill_history(&server);
    let start_time = Instant::now();
    add_schedules(&server);
    // The proportional set size, because the workers share the pages of the binary.
    let read_resident_kilobytes = |process_id: u32| {
        let totals = std::fs::read_to_string(format!("/proc/{process_id}/smaps_rollup")).ok()?;
        totals.lines().find_map(|line| line.strip_prefix("Pss:"))?.trim().trim_end_matches(" kB").parse::<u64>().ok()
    };
    let read_resident_megabytes = || {
        let process_ids = server.list_workers().into_iter().chain([server.get_process_id()]);
        process_ids.filter_map(read_resident_kilobytes).sum::<u64>() / 1024
    };
    let sample_minute = |_| {
        let sample_second = |_| {
            std::thread::sleep(Duration::from_secs(1));
            read_resident_megabytes()
        };
        let mut readings: Vec<u64> = (0..60).map(sample_second).collect();
        readings.sort();
        (readings[30], readings[59])
    };
    let (load_counters, memory_by_minute) = std::thread::scope(|scope| {
        let memory_sampler = scope.spawn(|| std::array::from_fn::<_, 5, _>(sample_minute));
        (generate_load(&server, 500_000, Duration::from_secs(300)), memory_sampler.join().unwrap())
    });
    println!("{load_counters:?}\nResident MB in each minute (median, max): {memory_by_minute:?}");
    check_schedules(&server, start_time);
    // The first minute fills the server's retained runs.
    assert!(memory_by_minute[4].0 <= memory_by_minute[1].0 * 5 / 4);
}

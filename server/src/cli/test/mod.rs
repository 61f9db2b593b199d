//! `samovar test`: runs cases, and compares their results with the expected ones. docs/guides/testing.md describes the format.

mod case;
mod compare;
mod databases;
mod junit;
mod pending;
mod record;
mod snapshot;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::ensure;
use case::Case;
use junit::{CaseReport, CaseStatus};
use parking_lot::Mutex;
use pending::PendingList;

#[derive(clap::Args)]
pub struct Args {
    /// Cases, or directories to search for them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Write each case's rows, files and tables to its expected.json, instead of comparing them
    #[arg(long, conflicts_with = "pending")]
    record: bool,
    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE", conflicts_with = "record")]
    junit: Option<PathBuf>,
    /// A list of cases that are expected to fail; a listed case that passes is reported as a failure
    #[arg(long, value_name = "FILE")]
    pending: Option<PathBuf>,
    /// Remove the cases that pass from the pending list
    #[arg(long, requires = "pending")]
    prune: bool,
    /// Fail a case whose rows match but whose counters differ
    #[arg(long)]
    counters: bool,
    /// Print up to 10 differences for each case, not one
    #[arg(short, long)]
    verbose: bool,
    /// The number of cases to run concurrently. Leave it at 1 if cases share tables or files
    #[arg(short, long, default_value = "1")]
    jobs: NonZeroUsize,
    /// Use this environment of samovar.toml [default: none]
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    #[command(flatten)]
    servers: databases::Servers,
    /// Options for each `samovar run`, such as `--memory 0`
    #[arg(last = true)]
    run_options: Vec<String>,
}

/// Runs `cases` on worker threads, and sends each case's name, duration and differences as it finishes.
fn check_cases(cases: Vec<Case>, args: &Arc<Args>) -> mpsc::Receiver<(String, Duration, compare::Differences)> {
    let queue = Arc::new(Mutex::new(cases.into_iter()));
    let (sender, results) = mpsc::channel();
    for _ in 0..args.jobs.get() {
        let queue = queue.clone();
        let sender = sender.clone();
        let args = args.clone();
        let check_case = move |case: Case| {
            let start_time = Instant::now();
            let differences = case.check(&args.run_options, &args.servers);
            sender.send((
                case.get_name(),
                start_time.elapsed(),
                differences.unwrap_or_else(|error| compare::Differences::from_message(format!("{error:#}"))),
            ))
        };
        std::thread::spawn(move || std::iter::from_fn(|| queue.lock().next()).try_for_each(check_case));
    }
    results
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    args.run_options.extend(args.env.iter().map(|name| format!("--env={name}")));
    let cases = Case::find_all(&args.paths, args.record)?;
    ensure!(
        !cases.is_empty(),
        "no cases were found: a case is a directory that contains a case.ktr or case.kjb, and the expected.json that \
         --record writes"
    );
    if args.record {
        return record::record_cases(&cases, &args);
    }
    let mut pending = PendingList::read(args.pending.as_deref())?;
    let mut reports = Vec::new();
    let case_count = cases.len();
    let args = Arc::new(args);
    for (name, duration, differences) in check_cases(cases, &args) {
        let mut add_report = |status| reports.push(CaseReport { name: name.clone(), duration, status });
        let has_passed = differences.results.is_empty() && (differences.counters.is_empty() || !args.counters);
        let is_pending = pending.contains(&name);
        if is_pending && !has_passed {
            add_report(CaseStatus::Skipped);
            continue;
        }
        if is_pending && !args.prune {
            let message = "it passes now, so remove it from the pending list";
            println!("FAIL {name}: {message}");
            add_report(CaseStatus::Failed(vec![message.to_owned()]));
            continue;
        }
        pending.remove(&name);
        add_report(match has_passed {
            true => CaseStatus::Passed,
            false => CaseStatus::Failed([&differences.results[..], &differences.counters].concat()),
        });
        for difference in
            differences.results.iter().chain(&differences.counters).take(if args.verbose { 10 } else { 1 })
        {
            let truncated = console::truncate_str(difference, if args.verbose { 2000 } else { 300 }, "…");
            println!(
                "{} {name}: {}",
                if has_passed { "note" } else { "FAIL" },
                super::table::escape_control_characters(&truncated)
            );
        }
    }
    if args.prune {
        pending.save()?;
    }
    ensure!(reports.len() == case_count, "some cases could not be checked");
    if let Some(path) = &args.junit {
        reports.sort_by(|left, right| left.name.cmp(&right.name));
        junit::write_report(path, &reports)?;
    }
    let (passed_count, failed_count, skipped_count) = junit::count_statuses(&reports);
    println!("{passed_count} passed, {failed_count} failed, {skipped_count} skipped");
    Ok(if failed_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

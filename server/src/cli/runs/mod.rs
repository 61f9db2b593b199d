//! `samovar runs`: lists the run history, and shows a run's details and log.

mod filter;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use samovar_api::history::{MAX_PAGE_RUNS, RunLogQuery, RunPage, RunQuery, RunStatusKind};
use samovar_api::runs::RunId;
use samovar_core::executor::get_runtime;

use self::filter::FilterOptions;
use super::{print_json, print_text};
use crate::service::history::{History, HistoryReader, find_data_directory};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    filter: FilterOptions,
    /// The maximum number of runs to list
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// List the runs that started before this one
    #[arg(long, value_name = "ID")]
    before: Option<RunId>,
    /// Print JSON; a log has one object on each line
    #[arg(long, global = true)]
    json: bool,
    /// The directory of the run history [default: samovar, in your data directory]
    #[arg(long, value_name = "DIRECTORY", global = true)]
    data_dir: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a run's settings, called files, counters and errors
    #[command(after_help = super::describe_exit_codes(&["Success"]))]
    Show {
        /// The id of the run
        id: RunId,
    },
    /// Print a run's log
    #[command(after_help = super::describe_exit_codes(&["Success"]))]
    Log {
        /// The id of the run
        id: RunId,
    },
    /// Print a run's log until the run has ended
    #[command(after_help = super::describe_exit_codes(&["The run succeeded", "The run did not succeed"]))]
    Follow {
        /// The id of the run
        id: RunId,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    let data_directory = args.data_dir.clone().or_else(find_data_directory);
    let data_directory = data_directory.context("cannot find your data directory: specify one with --data-dir")?;
    get_runtime().block_on(async {
        let history = History::open(&data_directory).await?;
        let result = execute_action(&history, &args).await;
        history.detach();
        result
    })
}

async fn execute_action(history: &Arc<History>, args: &Args) -> Result<ExitCode> {
    let reader = HistoryReader::open(history, None).await?;
    match args.action {
        None => list_runs(history, args).await?,
        Some(Action::Show { id }) if args.json => print_json(&reader.read_detail(id, true).await?)?,
        Some(Action::Show { id }) => print_text(&text::format_detail(&reader.read_detail(id, true).await?))?,
        Some(Action::Log { id }) => print_log(history, id, args.json, false).await?,
        Some(Action::Follow { id }) => {
            print_log(history, id, args.json, true).await?;
            let record = reader.read_record(id).await?;
            eprintln!("{}", text::format_heading(&record));
            return Ok(if record.status == RunStatusKind::Ok { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn list_runs(history: &Arc<History>, args: &Args) -> Result<()> {
    let (root, filter) = args.filter.build_filter()?;
    let reader = HistoryReader::open(history, root.as_deref()).await?;
    let mut listing = RunPage { runs: Vec::new(), next_before: args.before };
    loop {
        let limit = MAX_PAGE_RUNS.min(args.limit - listing.runs.len() as u32);
        let query = RunQuery { filter: filter.clone(), before: listing.next_before, limit: Some(limit) };
        let page = reader.list_runs(&query).await?;
        listing.runs.extend(page.runs);
        listing.next_before = page.next_before;
        if listing.next_before.is_none() || listing.runs.len() == args.limit as usize {
            break;
        }
    }
    if let Some(root) = root {
        // As without a directory, paths are absolute.
        listing.runs.iter_mut().for_each(|run| run.path = root.join(&run.path).to_string_lossy().into_owned());
    }
    if args.json { print_json(&listing) } else { print_text(&text::format_listing(&listing)) }
}

async fn print_log(history: &Arc<History>, id: RunId, is_json: bool, should_follow: bool) -> Result<()> {
    let mut query = RunLogQuery { id, first_line: 0 };
    loop {
        // Opening a reader detects that the run's process has been killed.
        let page = HistoryReader::open(history, None).await?.read_log_page(&query).await?;
        if is_json {
            let lines = page.lines.iter().map(|line| Ok(serde_json::to_string(line)? + "\n"));
            print_text(&lines.collect::<Result<String>>()?)?;
        } else {
            print_text(&text::format_log_lines(&page.lines, query.first_line))?;
        }
        query.first_line = page.next_line;
        match (page.has_more, should_follow && page.is_active) {
            (true, _) => {}
            (false, true) => tokio::time::sleep(FOLLOW_INTERVAL).await,
            (false, false) => return Ok(()),
        }
    }
}

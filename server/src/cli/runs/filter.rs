//! The options of `samovar runs` that select runs.

use std::path::PathBuf;

use anyhow::{Context, Result};
use samovar_api::history::{RunFilter, RunStatusKind, TriggerKind};
use samovar_core::platform::canonicalize_path;
use samovar_shared::document::is_kettle_file;

use crate::cli::build_name_parser;
use crate::service::documents::to_absolute_path;

#[derive(clap::Args)]
pub struct FilterOptions {
    /// List the runs of this file, or of the files under this directory [default: all runs]
    path: Option<PathBuf>,
    /// List the runs with this status
    #[arg(long, value_parser = build_name_parser::<RunStatusKind, _>(RunStatusKind::ALL.map(RunStatusKind::as_str)))]
    status: Option<RunStatusKind>,
    /// List the runs that this started
    #[arg(long, value_parser = build_name_parser::<TriggerKind, _>(TriggerKind::ALL.map(TriggerKind::as_str)))]
    trigger: Option<TriggerKind>,
    /// List the runs of this schedule
    #[arg(long, value_name = "NAME")]
    schedule: Option<String>,
    /// List the runs of this user
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// List the runs in this environment of samovar.toml
    #[arg(long = "env", value_name = "NAME")]
    environment: Option<String>,
    /// List the runs that started at or after this time: 2027-01-31, "2027-01-31 22:00", or an age such as 12h or 7d
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<i64>,
    /// List the runs that started before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<i64>,
    /// List the runs with this text in their path, parameters, schedule, commit or error, in any case
    #[arg(long)]
    text: Option<String>,
}

impl FilterOptions {
    /// Returns the directory to list, if the path is one, and the filter.
    pub fn build_filter(&self) -> Result<(Option<PathBuf>, RunFilter)> {
        let (root, path) = match &self.path {
            // The file need not exist any more.
            Some(path) if is_kettle_file(&path.to_string_lossy()) && !path.is_dir() => {
                (None, Some(to_absolute_path(path).to_string_lossy().into_owned()))
            }
            Some(path) => {
                let root = canonicalize_path(path).ok().filter(|root| root.is_dir());
                let describe_error = || format!("{} is not a directory, a .ktr file or a .kjb file", path.display());
                (Some(root.with_context(describe_error)?), None)
            }
            None => (None, None),
        };
        let filter = RunFilter {
            path,
            status: self.status,
            trigger: self.trigger,
            schedule: self.schedule.clone(),
            user: self.user.clone(),
            environment: self.environment.clone(),
            since: self.since,
            until: self.until,
            text: self.text.clone(),
        };
        Ok((root, filter))
    }
}

/// Returns Unix time in milliseconds. A time without an offset is local.
fn parse_time(text: &str) -> Result<i64> {
    let time = if let Ok(timestamp) = text.parse::<jiff::Timestamp>() {
        timestamp
    } else if let Ok(local_time) = text.parse::<jiff::civil::DateTime>() {
        jiff::tz::TimeZone::system().to_timestamp(local_time)?
    } else {
        let age: jiff::Span = text
            .parse()
            .ok()
            .context("expected a date such as 2027-01-31, with an optional time, or an age such as 12h")?;
        jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).checked_sub(age.abs())?.timestamp()
    };
    Ok(time.as_millisecond())
}

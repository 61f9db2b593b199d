//! The tables `[schedules.NAME]`. Entry point: [`ProjectFile::read_schedules`].
//!
//! Invariant: they and the alert targets are validated only here, so an invalid one stops no run.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use jiff::SignedDuration;
use samovar_api::alerts::AlertEvent;
use samovar_api::schedules::{MAX_RETRIES, ScheduleSettings};
use samovar_shared::document::is_kettle_file;
use toml_edit::{InlineTable, Value};

use super::alerts::AlertTarget;
use super::tables::{Definition, Definitions, InvalidKey, TableProblem, read_section};
use super::timing::Timing;
use super::{ProjectFile, find_line_number};

const MAX_DURATION_HOURS: i64 = 366 * 24;

pub struct Schedule {
    pub settings: ScheduleSettings,
    pub timing: Timing,
    pub timeout_ms: Option<i64>,
    pub retry_delay_ms: i64,
    pub overdue_after_ms: Option<i64>,
}

impl Definition for Schedule {
    const SECTION: &str = "schedules";
    type Settings = ScheduleSettings;

    /// A parameter may be an integer, as a variable may.
    fn prepare_table(table: &mut InlineTable) -> Result<(), InvalidKey> {
        let parameters = table.get_mut("parameters").and_then(Value::as_inline_table_mut);
        for (_, value) in parameters.into_iter().flat_map(InlineTable::iter_mut) {
            if let Some(number) = value.as_integer() {
                *value = number.to_string().into();
            }
        }
        Ok(())
    }

    fn from_settings(settings: ScheduleSettings) -> Result<Self, InvalidKey> {
        let ScheduleSettings { file, retries, .. } = &settings;
        let is_inside_project = |component| matches!(component, Component::Normal(_) | Component::CurDir);
        if !is_kettle_file(file) || !Path::new(file).components().all(is_inside_project) {
            let message = format!("file is {file:?}; expected the relative path of a .ktr or .kjb file in the project");
            return Err(InvalidKey::new("file", message));
        }
        if *retries > u32::from(MAX_RETRIES) {
            return Err(InvalidKey::new("retries", format!("retries is {retries}; the maximum is {MAX_RETRIES}")));
        }
        if settings.parameters.contains_key("") {
            return Err(InvalidKey::new("parameters", "a parameter has no name"));
        }
        let parse_optional =
            |key, text: &Option<String>| text.as_deref().map(|text| parse_duration(key, text)).transpose();
        Ok(Self {
            timing: Timing::parse(&settings.cron, &settings.time_zone)?,
            timeout_ms: parse_optional("timeout", &settings.timeout)?,
            retry_delay_ms: parse_duration("retry_delay", &settings.retry_delay)?,
            overdue_after_ms: parse_optional("overdue_after", &settings.overdue_after)?,
            settings,
        })
    }

    fn settings(&self) -> &ScheduleSettings {
        &self.settings
    }
}

/// Returns milliseconds.
fn parse_duration(key: &'static str, text: &str) -> Result<i64, InvalidKey> {
    let valid_range = SignedDuration::from_secs(1)..=SignedDuration::from_hours(MAX_DURATION_HOURS);
    let duration = text.parse::<SignedDuration>().ok().filter(|duration| valid_range.contains(duration));
    duration.map(|duration| duration.as_millis() as i64).ok_or_else(|| {
        let message =
            format!("{key} is {text:?}; expected a duration from 1s to {MAX_DURATION_HOURS}h, such as \"1h 30m\"");
        InvalidKey::new(key, message)
    })
}

/// The schedules and alert targets of one project file.
#[derive(Clone, Default)]
pub struct ScheduleSet {
    /// The absolute path of the project file.
    pub path: PathBuf,
    pub schedules: Definitions<Schedule>,
    pub alert_targets: Definitions<AlertTarget>,
    pub problems: Vec<TableProblem>,
}

impl ScheduleSet {
    pub fn get_directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn find_schedule(&self, name: &str) -> Option<&Arc<Schedule>> {
        self.schedules.get(name)?.as_ref()
    }

    pub fn find_alert_target(&self, name: &str) -> Option<&Arc<AlertTarget>> {
        self.alert_targets.get(name)?.as_ref()
    }

    pub fn iter_valid_schedules(&self) -> impl Iterator<Item = (&String, &Arc<Schedule>)> {
        self.schedules.iter().filter_map(|(name, schedule)| Some((name, schedule.as_ref()?)))
    }

    /// Returns the absolute path of the file that `settings` run.
    pub fn resolve_file(&self, settings: &ScheduleSettings) -> PathBuf {
        path_clean::clean(self.get_directory().join(&settings.file))
    }

    /// Returns the targets of an alert. They include invalid ones, which receive it once they are corrected.
    pub fn list_recipients(&self, schedule: &Schedule, event: AlertEvent) -> Vec<&str> {
        let is_selected = |name| schedule.settings.alerts.as_ref().is_none_or(|names| names.contains(name));
        let targets = self.alert_targets.iter().filter(|(name, target)| {
            let events = target.as_ref().and_then(|target| target.settings.events.as_ref());
            is_selected(*name) && events.is_none_or(|events| events.contains(&event))
        });
        targets.map(|(name, _)| name.as_str()).collect()
    }
}

impl ProjectFile {
    pub fn read_schedules(&self) -> ScheduleSet {
        let mut set = ScheduleSet { path: self.path.clone(), ..ScheduleSet::default() };
        let Ok(document) = toml_edit::Document::parse(self.text.clone()) else { return set };
        set.alert_targets = read_section(&document, |_| Ok(()), &mut set.problems);
        set.schedules = read_section(&document, |schedule| self.validate_references(schedule), &mut set.problems);
        set.problems.sort_by_key(|problem| problem.line_number);
        set
    }

    fn validate_references(&self, schedule: &Schedule) -> Result<(), InvalidKey> {
        let settings = &schedule.settings;
        if let Some(name) = settings.environment.as_ref().filter(|name| !self.table.environments.contains_key(*name)) {
            return Err(InvalidKey::new("environment", format!("there is no table [environments.{name}]")));
        }
        match settings.alerts.iter().flatten().find(|name| !self.table.alerts.contains_key(*name)) {
            Some(name) => Err(InvalidKey::new("alerts", format!("there is no table [alerts.{name}]"))),
            None => Ok(()),
        }
    }

    /// Returns a problem for each schedule of `set` whose file is missing. Such a schedule is valid: its runs fail.
    pub fn list_missing_files(&self, set: &ScheduleSet) -> Vec<TableProblem> {
        let schedules = set.iter_valid_schedules();
        let schedules = schedules.filter(|(_, schedule)| !set.resolve_file(&schedule.settings).is_file());
        self.locate_problems(
            "file",
            schedules.map(|(name, schedule)| (name, format!("the file {:?} does not exist", schedule.settings.file))),
        )
    }

    /// Returns a problem for each schedule name and message in `messages`, at the line of that schedule's `key`.
    pub fn locate_problems<'a>(
        &self,
        key: &str,
        messages: impl Iterator<Item = (&'a String, String)>,
    ) -> Vec<TableProblem> {
        let document = std::cell::LazyCell::new(|| toml_edit::Document::parse(self.text.as_str()).ok());
        let find_span = |name: &str| document.as_ref()?.get(Schedule::SECTION)?.get(name)?.get(key)?.span();
        let problems = messages.map(|(name, message)| TableProblem {
            table: format!("{}.{name}", Schedule::SECTION),
            line_number: find_line_number(&self.text, find_span(name)),
            message,
        });
        problems.collect()
    }
}

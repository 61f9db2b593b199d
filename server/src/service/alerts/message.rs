//! The content of an alert, and its plain text.

use samovar_api::alerts::AlertEvent;
use samovar_api::runs::RunId;
use samovar_api::schedules::ZonedTime;
use samovar_core::log::truncate_text;
use serde::{Deserialize, Serialize};

/// With these limits, the text fits a section of a Slack message, which holds 3,000 characters.
const MAX_FIELD_BYTES: usize = 300;
const MAX_MESSAGE_BYTES: usize = 1500;

/// It is stored on disk, so its JSON keys are fixed. It holds no row data and no secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub event: AlertEvent,
    /// Unix time in milliseconds.
    pub creation_time: i64,
    pub schedule: Option<String>,
    pub file: Option<String>,
    pub environment: Option<String>,
    pub scheduled_time: Option<ZonedTime>,
    pub run_id: Option<RunId>,
    pub attempt_count: u32,
    pub step: Option<String>,
    /// The error of a failure, or the cause of another event.
    pub message: String,
}

impl Alert {
    pub fn new(event: AlertEvent, creation_time: i64, message: impl Into<String>) -> Self {
        Self {
            event,
            creation_time,
            schedule: None,
            file: None,
            environment: None,
            scheduled_time: None,
            run_id: None,
            attempt_count: 0,
            step: None,
            message: message.into(),
        }
    }

    /// It needs no escaping, since the name of a schedule has no markup characters.
    pub fn format_title(&self) -> String {
        let name = self.schedule.as_deref().unwrap_or_default();
        match self.event {
            AlertEvent::Failure => format!("Samovar: {name} failed"),
            AlertEvent::Recovery => format!("Samovar: {name} recovered"),
            AlertEvent::Overdue => format!("Samovar: {name} is overdue"),
            AlertEvent::Test => "Samovar: test alert".to_owned(),
        }
    }

    /// Returns one line for each member. A member cannot add a line.
    pub fn format_lines(&self) -> Vec<String> {
        let fields = [
            ("File", self.file.clone()),
            ("Environment", self.environment.clone()),
            ("Scheduled", self.scheduled_time.as_ref().map(|time| time.text.clone())),
            ("Attempts", (self.attempt_count > 1).then(|| self.attempt_count.to_string())),
            ("Step", self.step.clone()),
        ];
        let fields = fields
            .into_iter()
            .filter_map(|(label, value)| Some(format!("{label}: {}", truncate_text(&value?, MAX_FIELD_BYTES))));
        let label = if self.event == AlertEvent::Failure { "Error: " } else { "" };
        let message = format!("{label}{}", truncate_text(&self.message, MAX_MESSAGE_BYTES));
        fields.chain([message]).map(|line| line.replace(char::is_control, " ")).collect()
    }

    /// Returns the page of the run, or else the Schedules page.
    pub fn build_link(&self, public_url: &str) -> String {
        match self.run_id {
            Some(id) => format!("{public_url}/?run={id}"),
            None => format!("{public_url}/?page=schedules"),
        }
    }
}

use crate::steps::prelude::*;

/// The start of a job, with an optional schedule; or a dummy entry that joins branches and forwards the previous
/// result.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "SPECIAL", name = "Start", name_zh = "开始", family = General, icon = LuPlay)]
pub struct Special {
    /// This entry is the start of the job.
    #[setting(new = true, hidden)]
    pub start: bool,
    /// This entry is a dummy, which does nothing.
    #[setting(hidden)]
    pub dummy: bool,
    /// Repeat the job until it is stopped.
    #[setting(when = "start")]
    pub repeat: bool,
    /// The schedule to wait for before each run, including the first.
    #[setting(xml = "schedulerType", label = "Schedule type", when = "start")]
    pub schedule: Schedule,
    /// The minutes of the interval.
    #[setting(xml = "intervalMinutes", label = "Interval in minutes", new = 60, when = "start & schedule=1")]
    pub interval_minutes: i32,
    /// The seconds of the interval.
    #[setting(xml = "intervalSeconds", label = "Interval in seconds", when = "start & schedule=1")]
    pub interval_seconds: i32,
    /// From 0 for Sunday to 6 for Saturday.
    #[setting(xml = "weekDay", label = "Day of the week", new = 1, when = "start & schedule=3")]
    pub week_day: i32,
    /// The day of the month, from 1.
    #[setting(xml = "DayOfMonth", label = "Day of the month", new = 1, when = "start & schedule=4")]
    pub day_of_month: i32,
    /// From 0 to 23, in the run's time zone.
    #[setting(new = 12, when = "start & schedule=2|3|4")]
    pub hour: i32,
    /// The minute, from 0 to 59.
    #[setting(xml = "minutes", when = "start & schedule=2|3|4")]
    pub minute: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Schedule {
    #[choice(code = "0", label = "No scheduling")]
    None,
    #[choice(code = "1", label = "Interval")]
    Interval,
    #[choice(code = "2", label = "Daily")]
    Daily,
    #[choice(code = "3", label = "Weekly")]
    Weekly,
    #[choice(code = "4", label = "Monthly")]
    Monthly,
}

impl StepLogic for Special {}

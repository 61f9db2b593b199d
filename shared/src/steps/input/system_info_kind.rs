use crate::steps::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum SystemInfoKind {
    #[choice(code = "-", label = "None")]
    None,
    #[choice(code = "system date (variable)", label = "System date (variable)")]
    Now,
    #[choice(code = "system date (fixed)", label = "System date (fixed)")]
    RunStart,
    #[choice(code = "start date range", label = "Start of the date range")]
    RangeStart,
    #[choice(code = "end date range", label = "End of the date range")]
    RangeEnd,
    #[choice(code = "job start date range", label = "Start of the job's date range")]
    JobRangeStart,
    #[choice(code = "job end date range", label = "End of the job's date range")]
    JobRangeEnd,
    #[choice(code = "yesterday start", label = "Start of yesterday")]
    YesterdayStart,
    #[choice(code = "yesterday end", label = "End of yesterday")]
    YesterdayEnd,
    #[choice(code = "today start", label = "Start of today")]
    TodayStart,
    #[choice(code = "today end", label = "End of today")]
    TodayEnd,
    #[choice(code = "tomorrow start", label = "Start of tomorrow")]
    TomorrowStart,
    #[choice(code = "tomorrow end", label = "End of tomorrow")]
    TomorrowEnd,
    #[choice(code = "last week start", label = "Start of last week")]
    LastWeekStart,
    #[choice(code = "last week end", label = "End of last week")]
    LastWeekEnd,
    #[choice(code = "last week open end", label = "End of Friday of last week")]
    LastWeekOpenEnd,
    #[choice(code = "last week start us", label = "Start of last week, from Sunday")]
    LastWeekStartUs,
    #[choice(code = "last week end us", label = "End of last week, from Sunday")]
    LastWeekEndUs,
    #[choice(code = "this week start", label = "Start of this week")]
    ThisWeekStart,
    #[choice(code = "this week end", label = "End of this week")]
    ThisWeekEnd,
    #[choice(code = "this week open end", label = "End of Friday of this week")]
    ThisWeekOpenEnd,
    #[choice(code = "this week start us", label = "Start of this week, from Sunday")]
    ThisWeekStartUs,
    #[choice(code = "this week end us", label = "End of this week, from Sunday")]
    ThisWeekEndUs,
    #[choice(code = "next week start", label = "Start of next week")]
    NextWeekStart,
    #[choice(code = "next week end", label = "End of next week")]
    NextWeekEnd,
    #[choice(code = "next week open end", label = "End of Friday of next week")]
    NextWeekOpenEnd,
    #[choice(code = "next week start us", label = "Start of next week, from Sunday")]
    NextWeekStartUs,
    #[choice(code = "next week end us", label = "End of next week, from Sunday")]
    NextWeekEndUs,
    #[choice(code = "last month start", label = "Start of last month")]
    LastMonthStart,
    #[choice(code = "last month end", label = "End of last month")]
    LastMonthEnd,
    #[choice(code = "this month start", label = "Start of this month")]
    ThisMonthStart,
    #[choice(code = "this month end", label = "End of this month")]
    ThisMonthEnd,
    #[choice(code = "next month start", label = "Start of next month")]
    NextMonthStart,
    #[choice(code = "next month end", label = "End of next month")]
    NextMonthEnd,
    #[choice(code = "prev quarter start", label = "Start of last quarter")]
    LastQuarterStart,
    #[choice(code = "prev quarter end", label = "End of last quarter")]
    LastQuarterEnd,
    #[choice(code = "this quarter start", label = "Start of this quarter")]
    ThisQuarterStart,
    #[choice(code = "this quarter end", label = "End of this quarter")]
    ThisQuarterEnd,
    #[choice(code = "next quarter start", label = "Start of next quarter")]
    NextQuarterStart,
    #[choice(code = "next quarter end", label = "End of next quarter")]
    NextQuarterEnd,
    #[choice(code = "prev year start", label = "Start of last year")]
    LastYearStart,
    #[choice(code = "prev year end", label = "End of last year")]
    LastYearEnd,
    #[choice(code = "this year start", label = "Start of this year")]
    ThisYearStart,
    #[choice(code = "this year end", label = "End of this year")]
    ThisYearEnd,
    #[choice(code = "next year start", label = "Start of next year")]
    NextYearStart,
    #[choice(code = "next year end", label = "End of next year")]
    NextYearEnd,
    #[choice(code = "copy of step", label = "Copy number of the step")]
    Copy,
    #[choice(code = "transformation name", label = "Name of the transformation")]
    Name,
    #[choice(code = "transformation file name", label = "File of the transformation")]
    FileName,
    #[choice(code = "User modified", label = "Transformation modified by")]
    ModifiedBy,
    #[choice(code = "Date modified", label = "Transformation modified date")]
    ModifiedAt,
    #[choice(code = "batch ID", label = "Batch ID")]
    BatchId,
    #[choice(code = "job batch ID", label = "Batch ID of the job")]
    JobBatchId,
    #[choice(code = "Hostname", label = "Host name")]
    HostName,
    #[choice(code = "Hostname real", label = "Host name, from the system")]
    RealHostName,
    #[choice(code = "IP address", label = "IP address")]
    IpAddress,
    #[choice(code = "command line argument 1", label = "Argument 1")]
    Argument1,
    #[choice(code = "command line argument 2", label = "Argument 2")]
    Argument2,
    #[choice(code = "command line argument 3", label = "Argument 3")]
    Argument3,
    #[choice(code = "command line argument 4", label = "Argument 4")]
    Argument4,
    #[choice(code = "command line argument 5", label = "Argument 5")]
    Argument5,
    #[choice(code = "command line argument 6", label = "Argument 6")]
    Argument6,
    #[choice(code = "command line argument 7", label = "Argument 7")]
    Argument7,
    #[choice(code = "command line argument 8", label = "Argument 8")]
    Argument8,
    #[choice(code = "command line argument 9", label = "Argument 9")]
    Argument9,
    #[choice(code = "command line argument 10", label = "Argument 10")]
    Argument10,
    #[choice(code = "kettle version", label = "Kettle version")]
    Version,
    #[choice(code = "kettle build version", label = "Kettle build version")]
    BuildVersion,
    #[choice(code = "kettle build date", label = "Kettle build date")]
    BuildDate,
    #[choice(code = "Current PID", label = "Process ID")]
    ProcessId,
    #[choice(code = "available processors", label = "Number of processors")]
    Processors,
    #[choice(code = "jvm max memory", label = "JVM max memory")]
    JavaMaxMemory,
    #[choice(code = "jvm total memory", label = "JVM total memory")]
    JavaTotalMemory,
    #[choice(code = "jvm free memory", label = "JVM free memory")]
    JavaFreeMemory,
    #[choice(code = "jvm available memory", label = "JVM available memory")]
    JavaAvailableMemory,
    #[choice(code = "jvm cpu time", label = "JVM CPU time")]
    JavaCpuTime,
    #[choice(code = "total physical memory size", label = "Total physical memory")]
    TotalPhysicalMemory,
    #[choice(code = "free physical memory size", label = "Free physical memory")]
    FreePhysicalMemory,
    #[choice(code = "total swap space size", label = "Total swap space")]
    TotalSwapSpace,
    #[choice(code = "free swap space size", label = "Free swap space")]
    FreeSwapSpace,
    #[choice(code = "committed virtual memory size", label = "Committed virtual memory")]
    CommittedVirtualMemory,
    #[choice(code = "previous result result", label = "Previous job entry: success")]
    PreviousSuccess,
    #[choice(code = "previous result is stopped", label = "Previous job entry: was stopped")]
    PreviousWasStopped,
    #[choice(code = "previous result exist status", label = "Previous job entry: exit status")]
    PreviousExitStatus,
    #[choice(code = "previous result entry nr", label = "Previous job entry: number")]
    PreviousNumber,
    #[choice(code = "previous result nr errors", label = "Previous job entry: errors")]
    PreviousErrors,
    #[choice(code = "previous result nr lines input", label = "Previous job entry: lines input")]
    PreviousLinesInput,
    #[choice(code = "previous result nr lines output", label = "Previous job entry: lines output")]
    PreviousLinesOutput,
    #[choice(code = "previous result nr lines read", label = "Previous job entry: lines read")]
    PreviousLinesRead,
    #[choice(code = "previous result nr lines updated", label = "Previous job entry: lines updated")]
    PreviousLinesUpdated,
    #[choice(code = "previous result nr lines written", label = "Previous job entry: lines written")]
    PreviousLinesWritten,
    #[choice(code = "previous result nr lines deleted", label = "Previous job entry: lines deleted")]
    PreviousLinesDeleted,
    #[choice(
        code = "previous result nr lines rejected",
        alias = "previous result nr lines rejeted",
        label = "Previous job entry: lines rejected"
    )]
    PreviousLinesRejected,
    #[choice(code = "previous result nr rows", label = "Previous job entry: rows")]
    PreviousRows,
    #[choice(code = "previous result nr files", label = "Previous job entry: files")]
    PreviousFiles,
    #[choice(code = "previous result nr files retrieved", label = "Previous job entry: files retrieved")]
    PreviousFilesRetrieved,
    #[choice(code = "previous result log text", label = "Previous job entry: log")]
    PreviousLog,
}

impl SystemInfoKind {
    pub fn get_value_type(self) -> ValueType {
        use SystemInfoKind::*;
        match self {
            None => ValueType::None,
            Now | RunStart | RangeStart | RangeEnd | JobRangeStart | JobRangeEnd | ModifiedAt | BuildDate => {
                ValueType::Date
            }
            _ if self.get_period_boundary().is_some() => ValueType::Date,
            Name | FileName | ModifiedBy | HostName | RealHostName | IpAddress | Version | BuildVersion
            | PreviousLog => ValueType::String,
            _ if self.get_argument_index().is_some() => ValueType::String,
            PreviousSuccess | PreviousWasStopped => ValueType::Boolean,
            _ => ValueType::Integer,
        }
    }

    /// Returns the zero-based index of a command-line argument variant.
    pub fn get_argument_index(self) -> Option<usize> {
        self.code().strip_prefix("command line argument ")?.parse::<usize>().ok()?.checked_sub(1)
    }

    /// Returns the calendar period boundary, parsed from Kettle's code, such as "last month end".
    pub fn get_period_boundary(self) -> Option<PeriodBoundary> {
        let words: Vec<_> = self.code().split(' ').collect();
        let period_offset = match words[0] {
            "yesterday" | "last" | "prev" => -1,
            "today" | "this" => 0,
            "tomorrow" | "next" => 1,
            _ => return None,
        };
        let period = match words[1] {
            "week" if words.contains(&"open") => Period::SundayToFriday,
            "week" if words.contains(&"us") => Period::WeekFromSunday,
            "week" => Period::Week,
            "month" => Period::Months(1),
            "quarter" => Period::Months(3),
            "year" => Period::Months(12),
            _ => Period::Day,
        };
        Some(PeriodBoundary { period, period_offset, is_end: words.contains(&"end") })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PeriodBoundary {
    pub period: Period,
    /// The offset from the current period, in periods.
    pub period_offset: i64,
    pub is_end: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Period {
    Day,
    /// From the locale's first weekday.
    Week,
    WeekFromSunday,
    SundayToFriday,
    Months(i64),
}

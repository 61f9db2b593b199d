//! Resolves parsed date parts to one time. As in Java's `Calendar`, the part that was set last wins a conflict.

use super::calendar::compute_weekday;
use super::{LocalTime, MILLIS_PER_DAY, WeekRules, compute_epoch_day};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Era,
    Year,
    WeekYear,
    Month,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    Day,
    /// 2 for the month's second Tuesday.
    WeekdayInMonth,
    Weekday,
    AmPm,
    Hour,
    HourOfAmPm,
    Minute,
    Second,
    Milli,
}

const PART_COUNT: usize = Part::Milli as usize + 1;

impl Part {
    /// `None` for the letters of time zones.
    pub fn from_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'G' => Self::Era,
            b'y' => Self::Year,
            b'Y' => Self::WeekYear,
            b'M' | b'L' => Self::Month,
            b'w' => Self::WeekOfYear,
            b'W' => Self::WeekOfMonth,
            b'D' => Self::DayOfYear,
            b'd' => Self::Day,
            b'F' => Self::WeekdayInMonth,
            b'E' | b'u' => Self::Weekday,
            b'a' => Self::AmPm,
            b'H' | b'k' => Self::Hour,
            b'h' | b'K' => Self::HourOfAmPm,
            b'm' => Self::Minute,
            b's' => Self::Second,
            b'S' => Self::Milli,
            _ => return None,
        })
    }

    pub fn get_value(self, time: &LocalTime, week_rules: WeekRules) -> i64 {
        match self {
            Self::Era => (time.year > 0).into(),
            Self::Year => time.get_year_of_era().into(),
            Self::WeekYear => week_rules.get_week_of_year(time).0.into(),
            Self::Month => time.month.into(),
            Self::WeekOfYear => week_rules.get_week_of_year(time).1.into(),
            Self::WeekOfMonth => week_rules.get_week_of_month(time).into(),
            Self::DayOfYear => time.get_day_of_year().into(),
            Self::Day => time.day.into(),
            Self::WeekdayInMonth => time.day.div_ceil(7).into(),
            Self::Weekday => time.get_weekday().into(),
            Self::AmPm => (time.hour >= 12).into(),
            Self::Hour => time.hour.into(),
            Self::HourOfAmPm => (time.hour % 12).into(),
            Self::Minute => time.minute.into(),
            Self::Second => time.second.into(),
            Self::Milli => time.milli.into(),
        }
    }
}

#[derive(Default)]
pub(super) struct Parts {
    /// Each part that was set, with its value and its 1-based sequence number.
    entries: [Option<(Part, i32, u32)>; PART_COUNT],
    last_sequence: u32,
}

impl Parts {
    pub fn set(&mut self, part: Part, value: i32) {
        self.last_sequence += 1;
        self.entries[part as usize] = Some((part, value, self.last_sequence));
    }

    pub fn add_century(&mut self) {
        for part in [Part::Year, Part::WeekYear] {
            self.entries[part as usize].iter_mut().for_each(|(_, year, _)| *year = year.saturating_add(100));
        }
    }

    fn get(&self, part: Part) -> Option<i64> {
        self.entries[part as usize].map(|(_, value, _)| value.into())
    }

    fn get_sequence(&self, part: Part) -> u32 {
        self.entries[part as usize].map_or(0, |(_, _, sequence)| sequence)
    }

    /// Returns the later sequence number of `a` and `b`, or 0 unless both are set.
    fn get_joint_sequence(&self, a: Part, b: Part) -> u32 {
        if self.get_sequence(a).min(self.get_sequence(b)) == 0 {
            0
        } else {
            self.get_sequence(a).max(self.get_sequence(b))
        }
    }

    fn is_week_date(&self) -> bool {
        self.get_sequence(Part::WeekYear) > self.get_sequence(Part::Year)
    }

    /// Out-of-range parts carry over.
    pub fn to_wall_millis(&self, week_rules: WeekRules) -> Option<i64> {
        let get_or_zero = |part| self.get(part).unwrap_or(0);
        let uses_am_pm = self.get_sequence(Part::Hour) == 0
            || self.get_joint_sequence(Part::HourOfAmPm, Part::AmPm) > self.get_sequence(Part::Hour);
        let hour = if uses_am_pm {
            get_or_zero(Part::HourOfAmPm) + 12 * get_or_zero(Part::AmPm)
        } else {
            get_or_zero(Part::Hour)
        };
        let time_of_day = ((hour * 60 + get_or_zero(Part::Minute)) * 60 + get_or_zero(Part::Second)) * 1000
            + get_or_zero(Part::Milli);
        self.resolve_epoch_day(week_rules).checked_mul(MILLIS_PER_DAY)?.checked_add(time_of_day)
    }

    fn resolve_epoch_day(&self, week_rules: WeekRules) -> i64 {
        let get_or_one = |part| self.get(part).unwrap_or(1);
        let weekday = self.get(Part::Weekday).unwrap_or(week_rules.first_weekday);
        let resolve_in_week = |first_day, week| {
            week_rules.find_first_week_start(first_day)
                + (get_or_one(week) - 1) * 7
                + week_rules.get_weekday_offset(weekday)
        };
        if let Some(year) = self.get(Part::WeekYear).filter(|_| self.is_week_date()) {
            return resolve_in_week(compute_epoch_day(year, 1, 1), Part::WeekOfYear);
        }
        let year = self.get(Part::Year).unwrap_or(1970);
        let year = if self.get(Part::Era) == Some(0) { 1 - year } else { year };
        let resolve_in_month = |day| compute_epoch_day(year, get_or_one(Part::Month), day);
        match self.select_day_part() {
            Part::DayOfYear => compute_epoch_day(year, 1, 1) + get_or_one(Part::DayOfYear) - 1,
            Part::WeekOfYear => resolve_in_week(compute_epoch_day(year, 1, 1), Part::WeekOfYear),
            Part::WeekOfMonth => resolve_in_week(resolve_in_month(1), Part::WeekOfMonth),
            Part::WeekdayInMonth => {
                let earliest = match get_or_one(Part::WeekdayInMonth) {
                    from_end @ ..0 => compute_epoch_day(year, get_or_one(Part::Month) + 1, 1) + 7 * from_end,
                    nth => resolve_in_month(1) + 7 * (nth - 1),
                };
                earliest + (weekday - compute_weekday(earliest)).rem_euclid(7)
            }
            _ => resolve_in_month(get_or_one(Part::Day)),
        }
    }

    /// Selects the last completed combination of parts that identifies a day. A week without a weekday is the fallback.
    fn select_day_part(&self) -> Part {
        let week_parts = [Part::WeekOfYear, Part::WeekdayInMonth, Part::WeekOfMonth];
        let day_candidates = [Part::DayOfYear, Part::Day].map(|part| (self.get_sequence(part), 0, part));
        let paired_candidates =
            week_parts.map(|part| (self.get_joint_sequence(part, Part::Weekday), self.get_sequence(part), part));
        let unpaired_candidates = week_parts.map(|part| (self.get_sequence(part), 0, part));
        let find_latest = |candidates: &[(u32, u32, Part)]| {
            candidates
                .iter()
                .filter(|candidate| candidate.0 > 0)
                .max_by_key(|candidate| (candidate.0, candidate.1))
                .map(|candidate| candidate.2)
        };
        find_latest(&[
            day_candidates[0],
            day_candidates[1],
            paired_candidates[0],
            paired_candidates[1],
            paired_candidates[2],
        ])
        .or_else(|| find_latest(&unpaired_candidates))
        .unwrap_or(if self.get_sequence(Part::Weekday) > 0 { Part::WeekdayInMonth } else { Part::Day })
    }

    /// Whether `time` matches every part that was set. A week date overrides the year, month and day.
    pub fn is_consistent_with(&self, time: &LocalTime, week_rules: WeekRules) -> bool {
        let overridden: &[Part] =
            if self.is_week_date() { &[Part::Era, Part::Year, Part::Month, Part::Day] } else { &[Part::WeekYear] };
        let is_consistent = |&(part, value, _): &(Part, i32, u32)| {
            part.get_value(time, week_rules) == i64::from(value) || overridden.contains(&part)
        };
        self.entries.iter().flatten().all(is_consistent)
    }
}

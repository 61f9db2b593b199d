//! Java's calendar: Julian until 4 October 1582, Gregorian from the next day, the 15th.
//!
//! Days count from 1 January 1970. Years are astronomical, so 1 BC is 0.

pub const MILLIS_PER_DAY: i64 = 86_400_000;
pub const NANOS_PER_MILLI: i128 = 1_000_000;

const FIRST_GREGORIAN_DAY: i64 = -141_427;
/// Days from 1 March of year 0 to 1970, in each calendar. Counting years from March puts the leap day last.
const GREGORIAN_EPOCH: i64 = 719_468;
const JULIAN_EPOCH: i64 = 719_470;

/// A date and wall-clock time with no time zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LocalTime {
    pub year: i32,
    /// 1 to 12.
    pub month: u32,
    pub day: u32,
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub milli: u32,
}

impl LocalTime {
    /// From milliseconds since 1970 on the same wall clock.
    #[inline]
    pub fn from_wall_millis(wall_millis: i64) -> Self {
        let (year, month, day) = split_epoch_day(wall_millis.div_euclid(MILLIS_PER_DAY));
        let time_of_day = wall_millis.rem_euclid(MILLIS_PER_DAY) as u32;
        let hour = time_of_day / 3_600_000;
        let minute = time_of_day / 60_000 % 60;
        let second = time_of_day / 1000 % 60;
        let milli = time_of_day % 1000;
        Self { year, month, day, hour, minute, second, milli }
    }

    /// Out-of-range fields carry over.
    #[inline]
    pub fn to_wall_millis(&self) -> i64 {
        let minutes = i64::from(self.hour) * 60 + i64::from(self.minute);
        let time_of_day = (minutes * 60 + i64::from(self.second)) * 1000 + i64::from(self.milli);
        self.get_epoch_day().saturating_mul(MILLIS_PER_DAY).saturating_add(time_of_day)
    }

    #[inline]
    pub fn get_epoch_day(&self) -> i64 {
        compute_epoch_day(self.year.into(), self.month.into(), self.day.into())
    }

    pub fn get_year_of_era(&self) -> i32 {
        if self.year > 0 { self.year } else { 1 - self.year }
    }

    /// Sunday is 1.
    pub fn get_weekday(&self) -> u32 {
        compute_weekday(self.get_epoch_day()) as u32
    }

    pub fn get_day_of_year(&self) -> u32 {
        (self.get_epoch_day() - compute_epoch_day(self.year.into(), 1, 1) + 1) as u32
    }

    /// The day of month is clamped to the length of the resulting month.
    pub fn add_months(&self, months: i64) -> Option<Self> {
        let months = (i64::from(self.year) * 12 + i64::from(self.month) - 1).checked_add(months)?;
        let year = i32::try_from(months.div_euclid(12)).ok()?;
        let month = months.rem_euclid(12) as u32 + 1;
        Some(Self { year, month, day: self.day.min(get_last_day_of_month(year, month)), ..*self })
    }
}

pub fn get_last_day_of_month(year: i32, month: u32) -> u32 {
    split_epoch_day(compute_epoch_day(year.into(), i64::from(month) + 1, 1) - 1).2
}

/// Out-of-range months and days carry over.
#[inline]
pub fn compute_epoch_day(year: i64, month: i64, day: i64) -> i64 {
    let year = year + (month - 3).div_euclid(12);
    let month = (month - 3).rem_euclid(12);
    let days = year * 365 + (year >> 2) + (153 * month + 2) / 5 + day - 1;
    let centuries = year.div_euclid(100);
    let gregorian = days - centuries + (centuries >> 2) - GREGORIAN_EPOCH;
    if gregorian >= FIRST_GREGORIAN_DAY { gregorian } else { days - JULIAN_EPOCH }
}

/// [`compute_epoch_day`] for a valid date after 1582, in unsigned arithmetic.
#[inline]
pub(super) fn compute_gregorian_epoch_day(year: u32, month: u32, day: u32) -> i64 {
    let (year, month) =
        std::hint::select_unpredictable(month > 2, (year, month.wrapping_sub(3)), (year - 1, month + 9));
    let centuries = year / 100;
    i64::from(year * 1461 / 4 - centuries + centuries / 4 + (979 * month + 15) / 32 + day - 1) - GREGORIAN_EPOCH
}

/// Returns the year, month and day of month of the epoch day `day`.
#[inline]
pub fn split_epoch_day(day: i64) -> (i32, u32, u32) {
    let (year, day_from_march) = if day >= FIRST_GREGORIAN_DAY {
        let quarter_days = (day + GREGORIAN_EPOCH) as u64 * 4 + 3;
        let in_century = (quarter_days % 146_097) as u32 | 3;
        ((quarter_days / 146_097 * 100) as i64 + i64::from(in_century / 1461), in_century % 1461 / 4)
    } else {
        let quarter_days = (day + JULIAN_EPOCH) * 4 + 3;
        (quarter_days.div_euclid(1461), quarter_days.rem_euclid(1461) as u32 / 4)
    };
    let month = (5 * day_from_march + 2) / 153;
    let day = day_from_march - (153 * month + 2) / 5 + 1;
    let is_next_year = u32::from(month >= 10);
    (year as i32 + is_next_year as i32, month + 3 - 12 * is_next_year, day)
}

pub(super) fn compute_weekday(day: i64) -> i64 {
    (day + 4).rem_euclid(7) + 1
}

/// Splits a Timestamp into milliseconds since 1970 and the nanosecond of the second.
#[inline]
pub fn split_timestamp(nanos: i128) -> (i64, u32) {
    // Dividing 128 bits is slow, and only years before 1678 or after 2262 need it.
    match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(1_000_000), nanos.rem_euclid(1_000_000_000) as u32),
        Err(_) => (nanos.div_euclid(NANOS_PER_MILLI) as i64, nanos.rem_euclid(1_000_000_000) as u32),
    }
}

/// A locale's rules for numbering weeks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WeekRules {
    /// Sunday is 1.
    pub first_weekday: i64,
    /// The minimum number of days of a year or month that its week 1 must contain.
    pub min_first_week_days: i64,
}

impl WeekRules {
    pub const ISO: Self = Self { first_weekday: 2, min_first_week_days: 4 };

    /// The first day of week 1, in the year or month that begins on `first_day`.
    pub(super) fn find_first_week_start(self, first_day: i64) -> i64 {
        let anchor = first_day + self.min_first_week_days - 1;
        anchor - self.get_weekday_offset(compute_weekday(anchor))
    }

    pub(super) fn get_weekday_offset(self, weekday: i64) -> i64 {
        (weekday - self.first_weekday).rem_euclid(7)
    }

    /// Returns the week-based year and the week number.
    pub fn get_week_of_year(self, time: &LocalTime) -> (i32, u32) {
        let day = time.get_epoch_day();
        let get_start = |year: i32| self.find_first_week_start(compute_epoch_day(year.into(), 1, 1));
        let year = [time.year + 1, time.year].into_iter().find(|&year| get_start(year) <= day).unwrap_or(time.year - 1);
        (year, ((day - get_start(year)) / 7 + 1) as u32)
    }

    /// Days before week 1 are in week 0.
    pub fn get_week_of_month(self, time: &LocalTime) -> u32 {
        let start = self.find_first_week_start(compute_epoch_day(time.year.into(), time.month.into(), 1));
        ((time.get_epoch_day() - start).div_euclid(7) + 1) as u32
    }
}

//! Time zones with the semantics of `java.util.TimeZone`, and an offset lookup that takes a few instructions.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use super::LocalTime;

const ZONE_NAMES: &str = if cfg!(feature = "regional") { include_str!("zone_names.tsv") } else { "" };

/// The three-letter zones that Java knows and the tz database does not.
const JAVA_ALIASES: &str = "ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires \
    ART=Africa/Cairo AST=America/Anchorage BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare \
    CNT=America/St_Johns CST=America/Chicago CTT=Asia/Shanghai EAT=Africa/Addis_Ababa ECT=Europe/Paris \
    IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia NET=Asia/Yerevan \
    NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico PST=America/Los_Angeles \
    SST=Pacific/Guadalcanal VST=Asia/Ho_Chi_Minh";

pub(super) const MILLIS_PER_HOUR: i64 = 3_600_000;
/// Java's transitions start in 1900. Before that, a zone has its current standard offset.
const TABLE_START: i64 = -2_208_988_800_000;
/// The year 2100. Later offsets are computed from the zone's rule.
const TABLE_END: i64 = 4_102_444_800_000;
/// A bucket of 2^32 ms (50 days) rarely contains more than one transition.
const BUCKET_BITS: u32 = 32;
const MAX_OFFSET: i64 = 18 * MILLIS_PER_HOUR;

/// Cheap to clone. Instants, offsets and wall-clock times are all in milliseconds.
#[derive(Debug, Clone)]
pub struct Zone {
    id: Arc<str>,
    standard_offset: i64,
    transitions: Option<Arc<TransitionTable>>,
}

#[derive(Debug)]
struct TransitionTable {
    rules: TimeZone,
    periods: Vec<Period>,
    /// For each bucket, the index of the period in effect at its start.
    bucket_periods: Vec<u16>,
}

#[derive(Debug, Clone, Copy)]
struct Period {
    start: i64,
    offset: i64,
}

fn to_timestamp(instant: i64) -> Timestamp {
    Timestamp::from_millisecond(instant).unwrap_or(if instant < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

fn to_offset_millis(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * 1000
}

impl Zone {
    pub fn utc() -> Self {
        Self::from_offset("UTC", 0)
    }

    fn from_offset(id: &str, offset: i64) -> Self {
        Self { id: id.into(), standard_offset: offset, transitions: None }
    }

    /// A zone of the tz database, one of Java's three-letter ones, or `GMT+8`.
    pub fn from_id(id: &str) -> Option<Self> {
        if id == "UTC" || id == "GMT" {
            return Some(Self::from_offset(id, 0));
        }
        if let Some(offset) = id.strip_prefix("GMT").and_then(parse_custom_offset) {
            return Some(Self::from_offset(id, offset));
        }
        let alias = JAVA_ALIASES.split(' ').find_map(|pair| pair.strip_prefix(id)?.strip_prefix('='));
        Some(Self::from_rules(id, TimeZone::get(alias.unwrap_or(id)).ok()?))
    }

    /// The machine's zone, or UTC without the `regional` feature.
    pub(in crate::value) fn system() -> Self {
        let Ok(rules) = TimeZone::try_system() else { return Self::utc() };
        Self::from_rules(rules.clone().iana_name().unwrap_or_default(), rules)
    }

    fn from_rules(id: &str, rules: TimeZone) -> Self {
        let get_offset = |instant| to_offset_millis(rules.to_offset(to_timestamp(instant)));
        let standard_offset = get_offset(TABLE_END).min(get_offset(TABLE_END + 182 * 24 * MILLIS_PER_HOUR));
        let transition_periods = rules
            .following(to_timestamp(TABLE_START))
            .map(|transition| Period {
                start: transition.timestamp().as_millisecond(),
                offset: to_offset_millis(transition.offset()),
            })
            .take_while(|period| period.start < TABLE_END);
        let initial_periods = [(i64::MIN, standard_offset), (TABLE_START, get_offset(TABLE_START))];
        let periods: Vec<_> = initial_periods
            .into_iter()
            .map(|(start, offset)| Period { start, offset })
            .chain(transition_periods)
            .collect();
        if periods.iter().all(|period| period.offset == standard_offset) {
            return Self::from_offset(id, standard_offset);
        }
        let bucket_periods = (0..=(TABLE_END - TABLE_START) >> BUCKET_BITS)
            .map(|bucket| {
                periods.partition_point(|period| period.start <= TABLE_START + (bucket << BUCKET_BITS)) as u16 - 1
            })
            .collect();
        Self {
            id: id.into(),
            standard_offset,
            transitions: Some(Arc::new(TransitionTable { rules, periods, bucket_periods })),
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Returns the offset to add to `instant` to get the wall-clock time.
    #[inline]
    pub fn get_offset_at(&self, instant: i64) -> i64 {
        match &self.transitions {
            None => self.standard_offset,
            Some(transitions) if instant < TABLE_END => {
                transitions.find_last_period(instant, |next| next.start <= instant).offset
            }
            Some(transitions) => to_offset_millis(transitions.rules.to_offset(to_timestamp(instant))),
        }
    }

    #[inline]
    pub fn to_wall_millis(&self, instant: i64) -> i64 {
        instant.saturating_add(self.get_offset_at(instant))
    }

    /// [`Self::resolve_wall_millis`], or `None` if the time is in the gap of a transition.
    #[inline(always)]
    pub(super) fn resolve_existing_wall_millis(&self, wall_millis: i64) -> Option<i64> {
        if self.transitions.is_none() {
            return wall_millis.checked_sub(self.standard_offset);
        }
        Some(self.resolve_wall_millis(wall_millis)).filter(|instant| self.to_wall_millis(*instant) == wall_millis)
    }

    /// Converts a wall-clock time to an instant. A repeated hour resolves to its second occurrence, and a skipped hour
    /// to the hour after it.
    #[inline]
    pub fn resolve_wall_millis(&self, wall_millis: i64) -> i64 {
        let earliest = wall_millis.saturating_sub(MAX_OFFSET);
        wall_millis.saturating_sub(match &self.transitions {
            None => self.standard_offset,
            Some(transitions) if wall_millis < TABLE_END => {
                transitions.find_last_period(earliest, |next| next.start + next.offset <= wall_millis).offset
            }
            Some(_) => {
                let later_offset = self.get_offset_at(wall_millis.saturating_add(MAX_OFFSET));
                if self.get_offset_at(wall_millis.saturating_sub(later_offset)) == later_offset {
                    later_offset
                } else {
                    self.get_offset_at(earliest)
                }
            }
        })
    }

    #[inline]
    pub fn to_local_time(&self, instant: i64) -> LocalTime {
        LocalTime::from_wall_millis(self.to_wall_millis(instant))
    }

    #[inline]
    pub fn to_instant(&self, time: &LocalTime) -> i64 {
        self.resolve_wall_millis(time.to_wall_millis())
    }

    pub fn is_daylight_time(&self, instant: i64) -> bool {
        let is_dst =
            |transitions: &Arc<TransitionTable>| transitions.rules.to_offset_info(to_timestamp(instant)).dst().is_dst();
        instant >= TABLE_START && self.transitions.as_ref().is_some_and(is_dst)
    }

    /// Returns the offset at a wall-clock time whose zone name specifies standard or daylight time.
    pub(super) fn get_offset_for_daylight(&self, wall_millis: i64, is_daylight: bool) -> i64 {
        let instant = self.resolve_wall_millis(wall_millis);
        self.get_offset_at(instant)
            + (i64::from(is_daylight) - i64::from(self.is_daylight_time(instant))) * MILLIS_PER_HOUR
    }

    /// Long and short standard name, then long and short daylight name.
    pub(super) fn find_names(&self) -> Option<[&'static str; 4]> {
        iter_zone_names().find(|(_, ids)| ids.split(' ').any(|id| id == self.id())).map(|(names, _)| names)
    }
}

impl TransitionTable {
    /// Advances from the period in effect at `start_instant` while `has_started` is true for the next one.
    #[inline]
    fn find_last_period(&self, start_instant: i64, has_started: impl Fn(&Period) -> bool) -> &Period {
        let mut index = if start_instant < TABLE_START {
            0
        } else {
            self.bucket_periods[((start_instant - TABLE_START) >> BUCKET_BITS) as usize].into()
        };
        while self.periods.get(index + 1).is_some_and(&has_started) {
            index += 1;
        }
        &self.periods[index]
    }
}

/// Returns each set of names, with the IDs of the zones that use it.
pub(super) fn iter_zone_names() -> impl Iterator<Item = ([&'static str; 4], &'static str)> {
    ZONE_NAMES.lines().filter_map(|line| {
        let mut cells = line.split('\t');
        Some(([cells.next()?, cells.next()?, cells.next()?, cells.next()?], cells.next()?))
    })
}

/// `+8`, `-0330` or `+05:45`.
fn parse_custom_offset(text: &str) -> Option<i64> {
    let digits = text.strip_prefix(['+', '-']).filter(|digits| digits.is_ascii())?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() > 2 => digits.split_at(digits.len() - 2),
        None => (digits, "0"),
    };
    let hours = i64::from(hours.parse::<u8>().ok()?);
    let minutes = i64::from(minutes.parse::<u8>().ok()?);
    (hours < 24 && minutes < 60)
        .then_some((hours * 60 + minutes) * if text.starts_with('-') { -60_000 } else { 60_000 })
}

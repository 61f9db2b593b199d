//! The scheduler's decisions on a simulated clock, with two servers on one real database.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use samovar::scheduler::{Claim, Observation, ProjectFile, ScheduleSet, Store};
use samovar_api::alerts::AlertEvent;
use samovar_api::schedules::{AttemptResult, Outcome};
use tempfile::TempDir;

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
const NAME: &str = "load";

/// Both changes of a clock by an hour, by half an hour, and at midnight.
const CLOCK_CHANGES: [(&str, &str); 6] = [
    ("Europe/Berlin", "2024-03-31T01:00:00Z"),
    ("Europe/Berlin", "2024-10-27T01:00:00Z"),
    ("Australia/Lord_Howe", "2024-04-06T15:00:00Z"),
    ("Australia/Lord_Howe", "2024-10-05T15:30:00Z"),
    ("America/Santiago", "2024-04-07T03:00:00Z"),
    ("America/Santiago", "2024-09-08T04:00:00Z"),
];
/// The minutes and the hours of a cron expression.
const TIMES_OF_DAY: [(&str, &str); 7] =
    [("30", "2"), ("0", "0"), ("15,45", "1,2,23"), ("0", "2,3"), ("0,20,40", "0,2"), ("45", "*"), ("0,30", "*")];

fn parse_time(text: &str) -> i64 {
    text.parse::<Timestamp>().unwrap().as_millisecond()
}

/// Finds the times in `start..=end` without a cron library, by reading the wall clock at each minute.
fn list_expected_times((minutes, hours): (&str, &str), time_zone: &str, start: i64, end: i64) -> Vec<i64> {
    let time_zone = TimeZone::get(time_zone).unwrap();
    let read_clock = |minute: i64| {
        minute + i64::from(time_zone.to_offset(Timestamp::from_second(minute * 60).unwrap()).seconds()) / 60
    };
    let contains = |field: &str, value: i64| field == "*" || field.split(',').any(|item| item == value.to_string());
    let is_match = |clock: i64| contains(minutes, clock % 60) && contains(hours, clock / 60 % 24);
    let mut latest_clock = read_clock(start / MINUTE);
    let is_due = |minute: &i64| {
        let clock = read_clock(*minute);
        let is_due = if hours == "*" { is_match(clock) } else { (latest_clock + 1..=clock).any(is_match) };
        latest_clock = latest_clock.max(clock);
        is_due
    };
    (start / MINUTE + 1..=end / MINUTE).filter(is_due).map(|minute| minute * MINUTE).collect()
}

struct Simulation {
    directory: TempDir,
    set: ScheduleSet,
    now: i64,
    stores: [Store; 2],
    /// A restart changes the name of a server.
    servers: [String; 2],
    /// The attempts in progress, with the index of their server.
    running: Vec<(usize, Claim)>,
    /// Each attempt, with the time at which it was claimed.
    attempts: Vec<(Claim, i64)>,
}

impl Simulation {
    async fn start(settings: &str, now: i64) -> Self {
        // Each decision waits for the disk.
        let directory = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let file = directory.path().join("scheduler.sqlite");
        let stores = tokio::try_join!(Store::open(&file), Store::open(&file)).unwrap().into();
        let servers = ["a", "b"].map(str::to_owned);
        let set = ScheduleSet::default();
        let mut simulation = Self { directory, set, now, stores, servers, running: Vec::new(), attempts: Vec::new() };
        simulation.configure(settings);
        simulation.restart_server(0).await;
        simulation.restart_server(1).await;
        simulation.tick(0).await;
        simulation
    }

    fn configure(&mut self, settings: &str) {
        let target = "[alerts.ops]\ntype = 'webhook'\nurl = { env = 'UNUSED' }";
        let text = format!("{target}\n[schedules.{NAME}]\nfile = 'a.ktr'\n{settings}");
        self.set = ProjectFile::parse(self.directory.path().join("samovar.toml"), &text).unwrap().read_schedules();
        assert!(self.set.problems.is_empty(), "{:?}", self.set.problems);
    }

    async fn observe<T>(&self, index: usize, act: impl AsyncFnOnce(&Store, Observation<'_>) -> anyhow::Result<T>) -> T {
        let servers = &self.servers;
        let is_server_running = |name: &str| servers.iter().any(|server| server == name);
        let observation = Observation {
            set: &self.set,
            now: self.now,
            server: &servers[index],
            is_server_running: &is_server_running,
        };
        act(&self.stores[index], observation).await.unwrap()
    }

    /// Kills a server with its runs, and starts another.
    async fn restart_server(&mut self, index: usize) {
        self.servers[index].push('+');
        self.running.retain(|(server_index, _)| *server_index != index);
        self.observe(index, async |store, observation| store.register_scheduler(observation).await).await;
    }

    /// Moves the clock, and lets both servers decide at once.
    async fn tick(&mut self, elapsed_ms: i64) {
        self.now += elapsed_ms;
        let advance = |index| {
            self.observe(index, async |store, observation| store.advance_schedules(observation, &|_| false).await)
        };
        let claims: [Vec<Claim>; 2] = tokio::join!(advance(0), advance(1)).into();
        for (index, claims) in claims.into_iter().enumerate() {
            self.attempts.extend(claims.iter().map(|claim| (claim.clone(), self.now)));
            self.running.extend(claims.into_iter().map(|claim| (index, claim)));
        }
    }

    async fn finish_runs(&mut self, outcome: Outcome) {
        for (index, claim) in std::mem::take(&mut self.running) {
            let result = AttemptResult {
                outcome,
                run_id: Some(1),
                end_time: self.now,
                duration_ms: None,
                step: None,
                error: None,
            };
            let schedule = self.set.find_schedule(NAME).unwrap();
            self.observe(index, async |store, observation| {
                store.finish_attempt(observation, schedule, &claim, result).await
            })
            .await;
        }
    }

    fn list_started_times(&self) -> Vec<i64> {
        let first_attempts = self.attempts.iter().filter(|(claim, _)| claim.attempt_number == 1);
        first_attempts.map(|(claim, _)| claim.scheduled_time.unwrap()).collect()
    }

    /// Delivers the queued alerts, and returns the event and the scheduled time of each.
    async fn drain_alerts(&self) -> Vec<(AlertEvent, i64)> {
        let queue = self.stores[0].get_delivery_queue(&self.set);
        let mut alerts = Vec::new();
        while let Some(delivery) = queue.lease_due_deliveries(self.now).await.unwrap().pop() {
            let other_queue = self.stores[1].get_delivery_queue(&self.set);
            assert!(other_queue.lease_due_deliveries(self.now).await.unwrap().is_empty());
            queue.record_attempt(&delivery, None, self.now).await.unwrap();
            alerts.push((delivery.alert.event, delivery.alert.scheduled_time.unwrap().time));
        }
        alerts
    }
}

#[tokio::test]
async fn each_time_runs_once_across_both_clock_changes() {
    for (time_zone, change_time) in CLOCK_CHANGES {
        for times_of_day @ (minutes, hours) in TIMES_OF_DAY {
            let start = parse_time(change_time) - 3 * HOUR + 1;
            let end = start + 6 * HOUR;
            let settings = format!("cron = '{minutes} {hours} * * *'\ntime_zone = '{time_zone}'");
            let mut simulation = Simulation::start(&settings, start).await;
            let expected_times = list_expected_times(times_of_day, time_zone, start, end);
            for time in &expected_times {
                simulation.tick(time - 1 - simulation.now).await;
                assert!(simulation.running.is_empty(), "{settings}: a run started before {time}");
                simulation.tick(1).await;
                simulation.finish_runs(Outcome::Succeeded).await;
            }
            simulation.tick(end - simulation.now).await;
            assert_eq!(simulation.list_started_times(), expected_times, "{settings} at {change_time}");
        }
    }
}

#[derive(Clone, Debug)]
enum Event {
    Wait(i64),
    /// Waits until this many milliseconds after the next scheduled time.
    ReachNextTime(i64),
    Finish(Outcome),
    Restart(usize),
}

fn generate_event() -> impl Strategy<Value = Event> {
    prop_oneof![
        2 => (-10 * MINUTE..2 * HOUR).prop_map(Event::Wait),
        4 => (0..70_000_i64).prop_map(Event::ReachNextTime),
        3 => select(vec![Outcome::Succeeded, Outcome::Failed, Outcome::Failed]).prop_map(Event::Finish),
        1 => (0..2_usize).prop_map(Event::Restart),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, max_shrink_iters: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_time_is_consumed_once_whatever_happens(
        (time_zone, change_time) in select(CLOCK_CHANGES.to_vec()),
        times_of_day in select(TIMES_OF_DAY.to_vec()),
        overlap in select(vec!["skip", "queue", "allow"]),
        missed in select(vec!["run-once", "skip"]),
        retries in 0..3_u32,
        events in prop::collection::vec(generate_event(), 25),
    ) {
        let (minutes, hours) = times_of_day;
        let settings = format!(
            "cron = '{minutes} {hours} * * *'\ntime_zone = '{time_zone}'\noverlap = '{overlap}'\nmissed = '{missed}'\n\
             retries = {retries}\noverdue_after = '30m'"
        );
        let start = parse_time(change_time) - 3 * HOUR + 1;
        let simulate = async {
            let mut simulation = Simulation::start(&settings, start).await;
            let mut end = start;
            for event in events {
                match event {
                    Event::Wait(elapsed_ms) => simulation.tick(elapsed_ms).await,
                    Event::ReachNextTime(delay_ms) => {
                        let next_time = simulation.set.find_schedule(NAME).unwrap().timing.find_next_time(end).unwrap();
                        simulation.tick(next_time + delay_ms - simulation.now).await;
                    }
                    Event::Finish(outcome) => simulation.finish_runs(outcome).await,
                    Event::Restart(index) => simulation.restart_server(index).await,
                }
                end = end.max(simulation.now);
                assert!(overlap == "allow" || simulation.running.len() <= 1);
            }
            simulation.now = end;

            let attempt_keys = simulation.attempts.iter().map(|(claim, _)| (claim.scheduled_time, claim.attempt_number));
            assert_eq!(attempt_keys.collect::<BTreeSet<_>>().len(), simulation.attempts.len());
            assert!(simulation.attempts.iter().all(|(claim, _)| claim.attempt_number <= retries + 1));

            let expected_times = list_expected_times(times_of_day, time_zone, start, end);
            let started_times = simulation.list_started_times();
            assert!(started_times.iter().all(|time| expected_times.contains(time)), "{started_times:?}");
            let state = simulation.stores[0].list_states(&simulation.set).await.unwrap().remove(NAME).unwrap();
            let queued_count = state.executions.iter().filter(|execution| execution.attempt_count == 0).count();
            let dropped_count = (state.skipped_count + state.missed_count) as usize;
            assert_eq!(started_times.len() + queued_count + dropped_count, expected_times.len());

            let mut events_by_time: BTreeMap<i64, Vec<AlertEvent>> = BTreeMap::new();
            let mut is_failing = false;
            for (event, time) in simulation.drain_alerts().await {
                let events = events_by_time.entry(time).or_default();
                // A time may be overdue for having been missed, and again for its run's duration.
                let max_count = if event == AlertEvent::Overdue { 2 } else { 1 };
                assert!(events.iter().filter(|other| **other == event).count() < max_count, "{event:?} for {time}");
                events.push(event);
                assert!(is_failing || event != AlertEvent::Recovery);
                is_failing = if event == AlertEvent::Overdue { is_failing } else { event == AlertEvent::Failure };
            }
            assert_eq!(is_failing, state.consecutive_failure_count > 0);
        };
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(simulate);
    }
}

#[tokio::test]
async fn retries_back_off_and_only_the_last_failure_alerts() {
    let time = parse_time("2024-01-01T02:00:00Z");
    let settings = "cron = '0 2 * * *'\nretries = 3\nretry_delay = '2m'\noverdue_after = '10m'";
    let mut simulation = Simulation::start(settings, time - MINUTE).await;
    for _ in 0..20 {
        simulation.tick(MINUTE).await;
        simulation.finish_runs(Outcome::Failed).await;
    }
    let start_minutes: Vec<i64> = simulation.attempts.iter().map(|(_, start)| (start - time) / MINUTE).collect();
    assert_eq!(start_minutes, [0, 2, 6, 14]);
    assert_eq!(simulation.drain_alerts().await, [(AlertEvent::Overdue, time), (AlertEvent::Failure, time)]);

    // After an outage of three days, one run replaces three times.
    simulation.tick(72 * HOUR).await;
    simulation.finish_runs(Outcome::Succeeded).await;
    let latest_time = time + 72 * HOUR;
    assert_eq!(simulation.list_started_times(), [time, latest_time]);
    assert_eq!(
        simulation.drain_alerts().await,
        [(AlertEvent::Overdue, latest_time), (AlertEvent::Recovery, latest_time)]
    );

    // Neither the times of a disabled schedule, nor the earlier times of a new expression, are missed.
    simulation.configure("cron = '0 2 * * *'\nenabled = false");
    simulation.tick(48 * HOUR).await;
    simulation.configure(settings);
    simulation.tick(HOUR).await;
    simulation.configure("cron = '0 3 * * *'");
    simulation.tick(1000).await;
    assert_eq!(simulation.list_started_times().len(), 2);
}

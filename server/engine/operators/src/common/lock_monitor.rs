//! Resolves lock waits between the steps of one run, which the database cannot detect as a deadlock.
//!
//! A step that waits for a lock stops reading rows, so backpressure can keep the lock's holder from reaching its commit.
//! The waiting step's input then spills. If the run stalls even so, it fails and names both steps.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use samovar_database::{Database, LockProbe, SessionState, SessionWatcher};
use samovar_runtime::{InputQueuesHandle, StallDetector};
use tokio_util::sync::CancellationToken;

use crate::prelude::*;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// How long a run is stalled on a confirmed lock before it fails.
const DEADLOCK_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a run is stalled before a lock is assumed, where the server's lock tables cannot be read.
const UNCONFIRMED_LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// One entry for each connection. Entries are never removed, so an index identifies a connection.
#[derive(Default)]
struct Registry(Mutex<Vec<MonitoredSession>>);

struct MonitoredSession {
    watcher: SessionWatcher,
    /// The first step that uses the connection. In a transactional run, others share it.
    step: String,
    /// Emptied once their backpressure is disabled.
    input_queues: Vec<InputQueuesHandle>,
}

struct Snapshot {
    index: usize,
    step: String,
    state: SessionState,
}

pub fn monitor_locks(cx: &StepContext, database: &Database) {
    let registry = cx.get_or_create_shared("", Registry::default);
    let watcher = database.create_watcher();
    let mut sessions = registry.0.lock();
    if let Some(session) = sessions.iter_mut().find(|session| session.watcher.is_same_session(&watcher)) {
        session.input_queues.push(cx.get_input_queues());
        return;
    }
    sessions.push(MonitoredSession { watcher, step: cx.name().to_owned(), input_queues: vec![cx.get_input_queues()] });
    if sessions.len() == 2 {
        let end_token = CancellationToken::new();
        let monitor = Monitor {
            registry: registry.clone(),
            probes: HashMap::new(),
            confirmed_stall: cx.create_stall_detector(),
            unconfirmed_stall: cx.create_stall_detector(),
        };
        let task = tokio::spawn(monitor.run(end_token.clone()));
        let end_guard = end_token.drop_guard();
        cx.add_completion_hook(Box::new(move |_| {
            drop(end_guard);
            task.map(|result| Ok(result?)).boxed()
        }));
    }
}

struct Monitor {
    registry: Arc<Registry>,
    /// By server and database.
    probes: HashMap<String, LockProbe>,
    confirmed_stall: StallDetector,
    unconfirmed_stall: StallDetector,
}

impl Monitor {
    async fn run(mut self, end_token: CancellationToken) {
        end_token
            .run_until_cancelled(async {
                loop {
                    tokio::time::sleep(POLL_INTERVAL).await;
                    self.check_sessions().await;
                }
            })
            .await;
        for probe in self.probes.into_values() {
            tokio::time::timeout(POLL_INTERVAL, probe.close()).await.ok();
        }
    }

    fn take_snapshots(&self) -> Vec<Snapshot> {
        let take_snapshot = |(index, session): (usize, &MonitoredSession)| {
            Some(Snapshot { index, step: session.step.clone(), state: session.watcher.get_state()? })
        };
        self.registry.0.lock().iter().enumerate().filter_map(take_snapshot).collect()
    }

    async fn check_sessions(&mut self) {
        let snapshots = self.take_snapshots();
        let mut confirmed_waits = Vec::new();
        let mut unconfirmed_waits = Vec::new();
        for waiter in snapshots.iter().filter(|session| session.state.wait_duration >= Some(POLL_INTERVAL)) {
            let config = &waiter.state.config;
            let iter_other_sessions = || {
                snapshots
                    .iter()
                    .filter(|other| other.index != waiter.index && other.state.config.may_share_server(config))
            };
            let Some(possible_holder) = iter_other_sessions().find(|other| other.state.may_hold_locks) else {
                continue;
            };
            let Some(blocker_ids) =
                self.probes.entry(config.format_endpoint()).or_default().list_blockers(&waiter.state).await
            else {
                unconfirmed_waits.push((waiter, possible_holder));
                continue;
            };
            let is_blocker =
                |other: &&Snapshot| other.state.server_id.as_ref().is_some_and(|id| blocker_ids.contains(id));
            if let Some(holder) = iter_other_sessions().find(is_blocker) {
                self.spill_input(waiter, holder, "waits");
                confirmed_waits.push((waiter, holder));
            } else if blocker_ids.iter().any(String::is_empty) {
                self.spill_input(waiter, possible_holder, "may be waiting");
            }
        }
        if self.unconfirmed_stall.measure_stall(count_blocked_steps(&unconfirmed_waits)) >= UNCONFIRMED_LOCK_TIMEOUT {
            unconfirmed_waits
                .iter()
                .for_each(|(waiter, possible_holder)| self.spill_input(waiter, possible_holder, "may be waiting"));
        }
        if self.confirmed_stall.measure_stall(count_blocked_steps(&confirmed_waits)) >= DEADLOCK_TIMEOUT
            && let Some((waiter, holder)) = confirmed_waits.iter().find(|(_, holder)| holder.state.may_hold_locks)
        {
            let message = format!(
                "deadlock: it waits for a database lock held by the step {0:?}, which cannot commit until this step \
                 continues; set the commit size of {0:?} to 1, or make the transformation database transactional",
                holder.step
            );
            self.confirmed_stall.fail_run(&waiter.step, &message);
        }
    }

    fn spill_input(&self, waiter: &Snapshot, holder: &Snapshot, verb: &str) {
        let input_queues = std::mem::take(&mut self.registry.0.lock()[waiter.index].input_queues);
        if !input_queues.is_empty() {
            waiter.state.config.log_notice(format!(
                "{verb} for a database lock held by the step {:?}; its input is buffered so that the holder can continue",
                holder.step
            ));
        }
        input_queues.iter().for_each(InputQueuesHandle::disable_backpressure);
    }
}

fn count_blocked_steps(waits: &[(&Snapshot, &Snapshot)]) -> usize {
    waits.iter().map(|(waiter, _)| 1 + waiter.state.queued_step_count).sum()
}

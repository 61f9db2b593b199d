//! Runs the schedules of the project file, and delivers their alerts.
//!
//! Entry points: [`start_scheduler`], and [`build_overview`], [`run_now`] and [`send_test_alert`], which work on any
//! server. `state` makes the decisions, and `store` makes each of them once among all servers on a data directory.
//!
//! Invariant: without [`start_scheduler`], nothing starts or is sent unless a request names it.

mod attempt;
mod catalog;
mod deliveries;
mod edits;
mod metrics;
mod overview;
mod resumes;
mod state;
mod store;
mod ticker;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicI64;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Context;
use parking_lot::Mutex;
use samovar_api::alerts::AlertEvent;
use samovar_api::runs::RunId;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::attempt::Attempt;
use self::catalog::Catalog;
use self::deliveries::LeasedDelivery;
pub use self::edits::{change_alert_target, change_schedule};
pub use self::metrics::register_schedule_metrics;
pub use self::overview::{build_overview, list_next_times};
pub use self::state::Claim;
pub use self::store::{Observation, Store};
pub use self::ticker::start_scheduler;
use super::alerts::{Alert, Envelope, send_alert};
use super::history::ProcessLock;
use super::project_file::ScheduleSet;
use super::{ErrorKind, ServiceError, ServiceResult, Services, run_blocking};

const TICK_INTERVAL: Duration = Duration::from_secs(1);
/// How long an exiting server waits for results to be stored, and for alerts that are being sent.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Scheduler {
    data_directory: PathBuf,
    /// The URL of the web UI in alerts, without a path or a token.
    pub public_url: OnceLock<String>,
    catalog: Mutex<Catalog>,
    /// Opened on first use, so that a server without schedules starts no slower.
    session: OnceCell<Session>,
    /// Unix time in milliseconds. It is 0 on a server without `--scheduler`.
    last_tick_time: AtomicI64,
    stop_token: CancellationToken,
    tasks: TaskTracker,
}

/// The store, and this server's identity in it.
struct Session {
    store: Store,
    server: String,
    is_server_running: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Session {
    async fn open(data_directory: &Path) -> anyhow::Result<Self> {
        let process_lock = ProcessLock::new(data_directory);
        process_lock.acquire()?;
        let server = process_lock.name().to_owned();
        let is_server_running = move |name: &str| process_lock.is_process_alive(name);
        let store = Store::open(&data_directory.join("scheduler.sqlite")).await?;
        Ok(Self { store, server, is_server_running: Box::new(is_server_running) })
    }

    fn observe<'a>(&'a self, set: &'a ScheduleSet) -> Observation<'a> {
        Observation { set, now: get_current_time(), server: &self.server, is_server_running: &*self.is_server_running }
    }
}

impl Scheduler {
    pub fn new(data_directory: &Path) -> Self {
        Self {
            data_directory: data_directory.to_owned(),
            public_url: OnceLock::new(),
            catalog: Mutex::default(),
            session: OnceCell::new(),
            last_tick_time: AtomicI64::new(0),
            stop_token: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }
    }

    async fn open_session(&self) -> anyhow::Result<&Session> {
        let session = self.session.get_or_try_init(|| Session::open(&self.data_directory)).await;
        session.with_context(|| format!("cannot open scheduler.sqlite in {}", self.data_directory.display()))
    }

    /// Stops claiming times, awaits `stop_runs`, and records the runs that it stops as interrupted.
    pub async fn shut_down(&self, stop_runs: impl Future<Output = ()>) {
        self.stop_token.cancel();
        stop_runs.await;
        self.tasks.close();
        _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, self.tasks.wait()).await;
    }
}

/// Returns Unix time in milliseconds.
fn get_current_time() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

async fn reload_catalog(services: &Arc<Services>) -> ServiceResult<Catalog> {
    let services = services.clone();
    run_blocking(move || {
        // The lock is not held during the read, because async tasks take it too.
        let mut catalog = services.scheduler.catalog.lock().clone();
        catalog.reload(services.workspace.root());
        *services.scheduler.catalog.lock() = catalog.clone();
        Ok(catalog)
    })
    .await
}

/// Starts the schedule `name` on behalf of `user`, even if it is disabled.
pub async fn run_now(services: Arc<Services>, name: String, user: Option<String>) -> ServiceResult<RunId> {
    // In a separate task, so that dropping this future cannot leave a claim without its run.
    let task = tokio::spawn(async move {
        let catalog = reload_catalog(&services).await?;
        let schedule = catalog.set.find_schedule(&name).cloned();
        let schedule = schedule.ok_or_else(|| ServiceError::not_found(format!("There is no schedule {name:?}.")))?;
        let session = services.scheduler.open_session().await?;
        let claim = session.store.claim_manual_run(session.observe(&catalog.set), &name, &schedule).await?;
        let claim =
            claim.ok_or_else(|| ServiceError::conflict(format!("The schedule {name:?} is already running.")))?;
        let run_id = Attempt { catalog, schedule, claim, user }.spawn(&services).await;
        run_id.context("the run did not start")?
    });
    task.await?
}

/// Makes one attempt to send a test alert to the target `name`.
pub async fn send_test_alert(services: Arc<Services>, name: String) -> ServiceResult<()> {
    let set = reload_catalog(&services).await?.set;
    if set.find_alert_target(&name).is_none() {
        return Err(ServiceError::not_found(format!("There is no alert target {name:?}.")));
    }
    let alert = Alert::new(AlertEvent::Test, get_current_time(), "This target receives Samovar's alerts.");
    let queue = services.scheduler.open_session().await?.store.get_delivery_queue(&set);
    deliver_alert(&services, &set, &queue.insert_single_attempt(&name, alert).await?).await
}

/// Makes one attempt, and records its result.
async fn deliver_alert(services: &Services, set: &ScheduleSet, delivery: &LeasedDelivery) -> ServiceResult<()> {
    let result = match set.find_alert_target(&delivery.target_name) {
        Some(target) => {
            let envelope = Envelope {
                id: delivery.id,
                alert: &delivery.alert,
                public_url: services.scheduler.public_url.get().map_or("", String::as_str),
                project_directory: set.get_directory(),
                target_name: &delivery.target_name,
                target,
            };
            send_alert(envelope).await
        }
        None => Err("the project file has no valid table for the target".to_owned()),
    };
    let queue = services.scheduler.open_session().await?.store.get_delivery_queue(set);
    queue.record_attempt(delivery, result.as_ref().err().map(String::as_str), get_current_time()).await?;
    result.map_err(|message| ServiceError::new(ErrorKind::Unavailable, message))
}

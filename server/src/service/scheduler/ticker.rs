//! The loop of `--scheduler`. Each second, it reloads the project file, starts the attempts that are due, and sends the
//! alerts that are due. Entry point: [`start_scheduler`].
//!
//! Invariant: no error ends the loop. Each is printed when it first occurs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use samovar_api::runs::RunId;

use super::attempt::Attempt;
use super::resumes::apply_resumes;
use super::{TICK_INTERVAL, deliver_alert, get_current_time, reload_catalog};
use crate::service::Services;

const PRUNE_INTERVAL_MS: i64 = 60_000;

#[derive(Default)]
struct Ticker {
    /// The project file that this server is registered for.
    registered_path: PathBuf,
    last_prune_time: i64,
    catalog_errors: Vec<String>,
    tick_error: Option<String>,
}

/// Returns after the first tick, whose error it reports.
pub async fn start_scheduler(services: Arc<Services>) -> Result<()> {
    let mut ticker = Ticker::default();
    ticker.run_tick(&services).await?;
    let tasks = services.scheduler.tasks.clone();
    tasks.spawn(async move {
        let stop_token = &services.scheduler.stop_token;
        while stop_token.run_until_cancelled(tokio::time::sleep(get_time_until_next_tick())).await.is_some() {
            let error = ticker.run_tick(&services).await.err().map(|error| format!("{error:#}"));
            if let Some(error) = error.as_ref().filter(|_| error != ticker.tick_error) {
                eprintln!("The scheduler failed, and retries each second: {error}");
            }
            ticker.tick_error = error;
        }
    });
    Ok(())
}

/// Ticks are aligned with the wall clock, as scheduled times are.
fn get_time_until_next_tick() -> Duration {
    let elapsed_ms = get_current_time().rem_euclid(TICK_INTERVAL.as_millis() as i64);
    TICK_INTERVAL - Duration::from_millis(elapsed_ms.unsigned_abs())
}

impl Ticker {
    async fn run_tick(&mut self, services: &Arc<Services>) -> Result<()> {
        let catalog = reload_catalog(services).await?;
        let errors = catalog.list_errors();
        for error in errors.iter().filter(|error| !self.catalog_errors.contains(error)) {
            eprintln!("warning: {error}");
        }
        self.catalog_errors = errors;

        let set = &catalog.set;
        let session = services.scheduler.open_session().await?;
        if self.registered_path != set.path {
            session.store.register_scheduler(session.observe(set)).await?;
            self.registered_path.clone_from(&set.path);
        }
        // Otherwise the stored schedules would count as removed, and their missed times would be lost.
        if catalog.project.is_none() {
            return Ok(());
        }
        // If this fails, any run may have been resumed, so the retries wait. Everything else continues.
        let resumed_run_ids = apply_resumes(services, set).await;
        let is_being_resumed = |id: RunId| resumed_run_ids.as_ref().ok().is_none_or(|ids| ids.contains(&id));
        for claim in session.store.advance_schedules(session.observe(set), &is_being_resumed).await? {
            if let Some(schedule) = set.find_schedule(&claim.schedule_name).cloned() {
                drop(Attempt { catalog: catalog.clone(), schedule, claim, user: None }.spawn(services));
            }
        }

        let queue = session.store.get_delivery_queue(set);
        for delivery in queue.lease_due_deliveries(get_current_time()).await? {
            let task_services = services.clone();
            let set = set.clone();
            services.scheduler.tasks.spawn(async move {
                if let Err(error) = deliver_alert(&task_services, &set, &delivery).await {
                    eprintln!("Cannot send an alert to {}: {error}", delivery.target_name);
                }
            });
        }
        let now = get_current_time();
        if (now - self.last_prune_time).abs() >= PRUNE_INTERVAL_MS {
            self.last_prune_time = now;
            queue.prune_deliveries(now).await?;
        }
        services.scheduler.last_tick_time.store(now, std::sync::atomic::Ordering::Relaxed);
        resumed_run_ids.map(drop)
    }
}

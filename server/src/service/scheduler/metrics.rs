//! The metrics of the schedules and alert targets. They are read from the store, so they survive a restart, and every
//! server on a data directory reports the same values.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};
use samovar_api::schedules::Outcome;

use super::reload_catalog;
use super::state::ScheduleState;
use crate::service::{ServiceResult, Services};

type Labels = Vec<(&'static str, String)>;
/// A name, a description, and the function that reads the value.
type StateGauge = (&'static str, &'static str, fn(&ScheduleState) -> Option<f64>);

const OUTCOMES: [(Outcome, &str); 4] = [
    (Outcome::Succeeded, "succeeded"),
    (Outcome::Failed, "failed"),
    (Outcome::Stopped, "stopped"),
    (Outcome::Interrupted, "interrupted"),
];

const STATE_GAUGES: [StateGauge; 6] = [
    ("schedule_next_time_seconds", "The next time that no scheduler has handled", |state| {
        state.next_time.map(to_seconds)
    }),
    ("schedule_last_success_time_seconds", "The end of the last successful run", |state| {
        state.last_success_time.map(to_seconds)
    }),
    ("schedule_last_duration_seconds", "The duration of the last run", |state| {
        Some(to_seconds(state.last_result.as_ref()?.duration_ms? as i64))
    }),
    ("schedule_consecutive_failures", "Times that have failed since the last success", |state| {
        Some(state.consecutive_failure_count as f64)
    }),
    ("schedule_executions", "Times that are running, queued or awaiting a retry", |state| {
        Some(state.executions.len() as f64)
    }),
    ("schedule_overdue_executions", "Times that are overdue", |state| {
        Some(state.executions.iter().filter(|execution| execution.is_overdue).count() as f64)
    }),
];

fn to_seconds(milliseconds: i64) -> f64 {
    milliseconds as f64 / 1000.0
}

fn register_metric<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

pub async fn register_schedule_metrics(services: &Arc<Services>, registry: &mut Registry) -> ServiceResult<()> {
    let catalog = reload_catalog(services).await?;
    let set = &catalog.set;
    let session = services.scheduler.open_session().await?;
    let mut states = session.store.list_states(set).await?;
    states.retain(|name, _| set.schedules.contains_key(name));
    let build_labels = |name: &String| -> Labels { vec![("schedule", name.clone())] };

    register_metric::<Gauge>(registry, "project_file_errors", "Errors in samovar.toml")
        .set(catalog.list_errors().len() as i64);
    let last_tick_time = services.scheduler.last_tick_time.load(Ordering::Relaxed);
    register_metric::<Gauge>(
        registry,
        "scheduler_last_tick_time_seconds",
        "When this server last checked the schedules",
    )
    .set(last_tick_time / 1000);
    for (name, help, read_value) in STATE_GAUGES {
        let gauges: Family<Labels, Gauge<f64, AtomicU64>> = register_metric(registry, name, help);
        for (name, state) in &states {
            if let Some(value) = read_value(state) {
                gauges.get_or_create(&build_labels(name)).set(value);
            }
        }
    }
    let runs: Family<Labels, Counter> = register_metric(registry, "schedule_runs", "Attempts that have ended");
    let dropped_times: Family<Labels, Counter> =
        register_metric(registry, "schedule_dropped_times", "Scheduled times that did not run");
    for (name, state) in &states {
        let add_label = |key, value: &str| [build_labels(name), vec![(key, value.to_owned())]].concat();
        for (outcome, label) in OUTCOMES {
            let count = state.attempt_counts.get(&outcome).copied().unwrap_or_default();
            runs.get_or_create(&add_label("outcome", label)).inc_by(count);
        }
        dropped_times.get_or_create(&add_label("reason", "overlap")).inc_by(state.skipped_count);
        dropped_times.get_or_create(&add_label("reason", "missed")).inc_by(state.missed_count);
    }

    let pending: Family<Labels, Gauge> = register_metric(registry, "alerts_pending", "Alerts that await delivery");
    let queue = session.store.get_delivery_queue(set);
    for name in set.alert_targets.keys() {
        let (pending_count, _) = queue.describe_target(name).await?;
        pending.get_or_create(&vec![("target", name.clone())]).set(pending_count as i64);
    }
    Ok(())
}

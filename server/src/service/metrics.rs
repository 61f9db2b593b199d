//! The server's metrics, in the OpenMetrics text format that Prometheus reads. Entry point: [`encode_metrics`].
//!
//! Invariant: the labels are bounded, and hold no path, parameter or error.

use std::sync::Arc;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use samovar_api::runs::Trigger;
use samovar_shared::api::run::RunStatus;

use super::runs::LiveRun;
use super::scheduler::register_schedule_metrics;
use super::{ServiceResult, Services};

const DURATION_BUCKETS_SECONDS: [f64; 10] = [0.1, 1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 10_800.0, 43_200.0];

/// The runs of this server since it started.
#[derive(Clone)]
pub struct RunMetrics {
    active_runs: Gauge,
    ended_runs: Family<[(&'static str, &'static str); 2], Counter>,
    durations: Histogram,
}

impl Default for RunMetrics {
    fn default() -> Self {
        Self {
            active_runs: Gauge::default(),
            ended_runs: Family::default(),
            durations: Histogram::new(DURATION_BUCKETS_SECONDS),
        }
    }
}

impl RunMetrics {
    /// Counts `live_run` as active until it ends.
    pub fn track_run(&self, trigger: &Trigger, live_run: Arc<LiveRun>) {
        let trigger = match trigger {
            Trigger::WebUi => "web-ui",
            Trigger::CommandLine => "command-line",
            Trigger::Pan => "pan",
            Trigger::Kitchen => "kitchen",
            Trigger::Carte => "carte",
            Trigger::Schedule(_) => "schedule",
        };
        let metrics = self.clone();
        metrics.active_runs.inc();
        tokio::spawn(async move {
            let completion = live_run.wait_for_completion().await;
            let outcome = match completion.status {
                RunStatus::Ok => "succeeded",
                RunStatus::Failed | RunStatus::Unsupported => "failed",
                RunStatus::Stopped => "stopped",
            };
            metrics.ended_runs.get_or_create(&[("trigger", trigger), ("outcome", outcome)]).inc();
            metrics.durations.observe(completion.elapsed_ms as f64 / 1000.0);
            metrics.active_runs.dec();
        });
    }
}

pub async fn encode_metrics(services: &Arc<Services>) -> ServiceResult<String> {
    let RunMetrics { active_runs, ended_runs, durations } = services.run_metrics.clone();
    let mut registry = Registry::with_prefix("samovar");
    registry.register("build", "The version of this server", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
    registry.register("active_runs", "Runs that are queued or running on this server", active_runs);
    registry.register("runs", "Runs that have ended on this server", ended_runs);
    registry.register("run_duration_seconds", "The durations of those runs", durations);
    register_schedule_metrics(services, &mut registry).await?;
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).map_err(anyhow::Error::from)?;
    Ok(text)
}

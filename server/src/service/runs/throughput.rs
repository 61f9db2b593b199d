//! Samples the cumulative row counts of a run, at an interval that grows with its duration.

use std::collections::HashSet;
use std::time::Duration;

use samovar_api::runs::ThroughputSample;
use samovar_api::throughput::{count_drained_rows, count_processed_rows};
use samovar_shared::api::run::StepProgress;
use samovar_shared::document::Kind;

/// Above this many samples, every second one is dropped and the sampling interval doubles.
const MAX_SAMPLES: usize = 120;
const INITIAL_INTERVAL: Duration = Duration::from_millis(100);

pub struct ThroughputSampler {
    kind: Kind,
    samples: Vec<ThroughputSample>,
    interval: Duration,
}

impl ThroughputSampler {
    pub fn new(kind: Kind) -> Self {
        Self { kind, samples: vec![ThroughputSample::default()], interval: INITIAL_INTERVAL }
    }

    pub fn samples(&self) -> &[ThroughputSample] {
        &self.samples
    }

    /// Adds a sample if the interval has passed since the last one, or the run has ended.
    pub fn sample_if_due(&mut self, steps: &[StepProgress], elapsed: Duration, has_ended: bool) {
        let last_sample_time = Duration::from_millis(self.samples.last().map_or(0, |sample| sample.elapsed_ms));
        if !has_ended && elapsed < last_sample_time + self.interval {
            return;
        }
        self.samples.push(compute_throughput_sample(self.kind, steps, elapsed));
        if !has_ended && self.samples.len() > MAX_SAMPLES {
            self.samples = self.samples.iter().step_by(2).copied().collect();
            self.interval *= 2;
        }
    }
}

fn compute_throughput_sample(kind: Kind, steps: &[StepProgress], elapsed: Duration) -> ThroughputSample {
    let elapsed_ms = elapsed.as_millis() as u64;
    if kind == Kind::Job {
        let input_row_count = steps.iter().map(|entry| entry.counters.read).sum();
        return ThroughputSample {
            elapsed_ms,
            source_row_count: input_row_count,
            sink_row_count: steps.iter().map(|entry| entry.counters.written).sum(),
        };
    }
    let targets: HashSet<&String> =
        steps.iter().flat_map(|step| &step.sent_row_counts).map(|(target, _)| target).collect();
    let sources = steps.iter().zip(count_drained_rows(steps)).filter(|(step, _)| !targets.contains(&step.name));
    ThroughputSample {
        elapsed_ms,
        source_row_count: sources.map(|(_, drained)| drained.row_count).sum(),
        sink_row_count: steps.iter().filter(|step| step.sent_row_counts.is_empty()).map(count_processed_rows).sum(),
    }
}

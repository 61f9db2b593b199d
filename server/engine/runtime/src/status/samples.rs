//! The first rows that passed through a step, sampled for previews, the web UI and recordings.

use samovar_core::batch::Batch;

/// The first rows of one stream.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub batches: Vec<Batch>,
    /// The number of rows in the stream so far, whether retained or not.
    pub total_row_count: u64,
    limit: usize,
}

impl Sample {
    fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn get_retained_row_count(&self) -> usize {
        self.total_row_count.min(self.limit as u64) as usize
    }

    pub(crate) fn is_full(&self) -> bool {
        self.get_retained_row_count() == self.limit
    }

    pub(crate) fn add(&mut self, batch: &Batch) {
        self.add_with(batch.len(), || batch.clone());
    }

    /// Counts `row_count` rows, and calls `build_batch` only if some will be retained.
    pub(crate) fn add_with(&mut self, row_count: usize, build_batch: impl FnOnce() -> Batch) {
        let retain_count = row_count.min(self.limit - self.get_retained_row_count());
        if retain_count == row_count && row_count > 0 {
            self.batches.push(build_batch().compact());
        } else if retain_count > 0 {
            // A slice would retain the memory of the whole batch.
            self.batches.push(build_batch().take(&(0..retain_count as u32).collect::<Vec<_>>().into()).compact());
        }
        self.total_row_count += row_count as u64;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// By upstream step name, in hop order.
    pub inputs: Vec<(String, Sample)>,
    /// All rows except rejected ones, even if the step has no outgoing hop.
    pub output: Sample,
    /// By target step name, for a step that routes rows.
    pub targets: Vec<(String, Sample)>,
    pub rejected: Sample,
}

impl Samples {
    pub(crate) fn new(inputs: Vec<String>, max_input_rows: usize, max_output_rows: usize) -> Self {
        Self {
            inputs: inputs.into_iter().map(|step| (step, Sample::new(max_input_rows))).collect(),
            output: Sample::new(max_output_rows),
            targets: Vec::new(),
            rejected: Sample::new(max_output_rows),
        }
    }

    pub(crate) fn get_target_sample(&mut self, step_name: &str) -> &mut Sample {
        let index = self.targets.iter().position(|(name, _)| name == step_name).unwrap_or_else(|| {
            self.targets.push((step_name.to_owned(), Sample::new(self.output.limit)));
            self.targets.len() - 1
        });
        &mut self.targets[index].1
    }
}

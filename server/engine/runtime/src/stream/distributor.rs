//! Distributes or copies a step's rows to the queues of downstream steps.

use std::sync::Arc;

use samovar_core::batch::Batch;
use samovar_core::error::StepResult;
use samovar_shared::value::FormatSettings;

use crate::status::step::StepStatus;
use crate::stream::input_queues::{InputQueues, StreamEnd};
use crate::stream::partitions::{Partitions, compute_partition_indexes};

/// The connection to one copy of one downstream step.
#[derive(Clone)]
pub(crate) struct OutputChannel {
    /// The index among the sender's hops.
    pub hop_index: usize,
    /// `None` for a step that a preview omits, which must still be counted in the distribution.
    pub queue: Option<(Arc<InputQueues>, usize)>,
    /// The partitioning and this copy's partition index, if rows are partitioned. All channels of a distributor then
    /// have the same partitioning.
    pub partition: Option<(Partitions, usize)>,
}

pub(crate) struct OutputDistributor {
    channels: Vec<OutputChannel>,
    is_round_robin: bool,
    next_channel_index: usize,
}

impl OutputDistributor {
    pub fn new(channels: Vec<OutputChannel>, is_round_robin: bool) -> Self {
        Self { channels, is_round_robin, next_channel_index: 0 }
    }

    /// Returns a distributor to the copies of the step at `hop_index`.
    pub fn for_hop(&self, hop_index: usize) -> Self {
        Self::new(self.channels.iter().filter(|channel| channel.hop_index == hop_index).cloned().collect(), true)
    }

    pub fn remove_hop(&mut self, hop_index: usize) {
        self.channels.retain(|channel| channel.hop_index != hop_index);
    }

    /// Returns how many rows Kettle counts as written for each row sent.
    pub fn get_fan_out(&self) -> usize {
        match self.get_partitions() {
            Some(Partitions { ids, field: Some(_), .. }) => self.channels.len() / ids.len(),
            None if self.is_round_robin => 1,
            _ => self.channels.len().max(1),
        }
    }

    fn get_partitions(&self) -> Option<&Partitions> {
        self.channels.first()?.partition.as_ref().map(|(partitions, _)| partitions)
    }

    pub async fn send(&mut self, batch: &Batch, status: &StepStatus, format_settings: &FormatSettings) -> StepResult {
        let channel_count = self.channels.len();
        let partition_key =
            self.get_partitions().and_then(|partitions| Some((partitions.field.as_ref()?, partitions.ids.len())));
        let partition_indexes = partition_key
            .map(|(field, partition_count)| compute_partition_indexes(batch, field, partition_count, format_settings))
            .transpose()?;
        for (index, channel) in self.channels.iter().enumerate() {
            let rows = if let Some(((_, partition_index), partition_indexes)) =
                channel.partition.as_ref().zip(partition_indexes.as_ref())
            {
                batch.take(
                    &(0..batch.len() as u32)
                        .filter(|row| partition_indexes[*row as usize] == *partition_index)
                        .collect::<Vec<_>>()
                        .into(),
                )
            } else if self.is_round_robin && channel_count > 1 && channel.partition.is_none() {
                // Single rows are distributed round-robin, so a row's destination depends only on its position.
                let first_row = (index + channel_count - self.next_channel_index) % channel_count;
                batch.take(&(first_row as u32..batch.len() as u32).step_by(channel_count).collect::<Vec<_>>().into())
            } else if index > 0 && channel.partition.is_none() {
                batch.to_cloned_rows()
            } else {
                batch.clone()
            };
            status.add_sent_rows(channel.hop_index, rows.len());
            if let Some((input_queues, channel_index)) = channel.queue.as_ref().filter(|_| !rows.is_empty()) {
                input_queues.send(*channel_index, rows).await?;
            }
        }
        self.next_channel_index = (self.next_channel_index + batch.len()) % channel_count.max(1);
        Ok(())
    }

    pub fn close(&self, end: StreamEnd) {
        for (input_queues, channel_index) in self.channels.iter().filter_map(|channel| channel.queue.as_ref()) {
            input_queues.close(*channel_index, end);
        }
    }
}

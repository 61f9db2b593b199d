//! Finds groups of adjacent rows with equal keys, as Kettle's streaming steps do.

use samovar_core::batch::Batch;
use samovar_core::error::StepResult;

use super::KeyEncoder;

pub struct GroupSplitter {
    encoder: KeyEncoder,
    /// The latest row and its key.
    last: Option<(Batch, Vec<u8>)>,
}

/// The groups of one batch. The last group is still open: it may continue in the next batch.
pub struct GroupSplit {
    /// The group id of each row. Id 0 is the group that was open before this batch, or else the first group.
    pub group_ids: Vec<u32>,
    /// The first rows of groups 1, 2 and so on.
    pub start_rows: Vec<u32>,
    /// The last row of the previous batch.
    previous_row: Option<Batch>,
}

impl GroupSplitter {
    pub fn new(encoder: KeyEncoder) -> Self {
        Self { encoder, last: None }
    }

    pub fn split(&mut self, batch: &Batch) -> StepResult<GroupSplit> {
        let mut is_start = vec![false; batch.len()];
        if let Some((_, previous_key)) = &self.last {
            is_start[0] = self.encoder.encode_row(batch, 0)? != *previous_key;
        }
        self.encoder.parts.iter().try_for_each(|part| part.mark_changes(batch, &mut is_start[1..]))?;
        let start_rows = (0..batch.len() as u32).filter(|row| is_start[*row as usize]).collect();
        let mut group_id = 0;
        let group_ids = is_start.iter().map(|is_start| {
            group_id += u32::from(*is_start);
            group_id
        });
        let group_ids = group_ids.collect();
        let last = (batch.slice(batch.len() - 1, 1), self.encoder.encode_row(batch, batch.len() - 1)?);
        Ok(GroupSplit { group_ids, start_rows, previous_row: self.last.replace(last).map(|(row, _)| row) })
    }

    /// Returns the last row seen.
    pub fn get_last_row(&self) -> Option<&Batch> {
        self.last.as_ref().map(|(row, _)| row)
    }
}

impl GroupSplit {
    /// Returns the number of groups that this batch closed.
    pub fn count_closed_groups(&self) -> usize {
        self.start_rows.len()
    }

    /// Returns whether `row` is the first of its group.
    pub fn is_group_start(&self, row: usize) -> bool {
        match row.checked_sub(1) {
            Some(previous_index) => self.group_ids[row] != self.group_ids[previous_index],
            None => self.group_ids[0] != 0 || self.previous_row.is_none(),
        }
    }

    /// Returns the last row of each of the first `group_count` closed groups.
    pub fn get_last_rows(&self, batch: &Batch, group_count: usize) -> Batch {
        let indices = self.start_rows[..group_count]
            .iter()
            .map(|start| start.checked_sub(1).map_or((1, 0), |row| (0, row as usize)));
        let sources: Vec<Batch> = [batch].into_iter().chain(&self.previous_row).cloned().collect();
        Batch::interleave(&sources, &indices.collect::<Vec<_>>())
    }
}

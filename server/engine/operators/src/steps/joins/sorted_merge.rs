use samovar_compute::relational::infer_sort_order;
use samovar_shared::names::is_same_name;
use samovar_shared::steps::joins::sorted_merge::SortedMerge;

use crate::common::cursor::{Cursor, SortedInput, open_sorted_cursors};
use crate::prelude::*;

impl Operator for SortedMerge {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let steps: Vec<String> = cx.iter_inputs().map(|(step, _)| step.to_owned()).collect();
        let keys: Vec<&str> = self.keys.iter().map(|key| key.field.as_str()).collect();
        let named_inputs: Vec<(&str, &[&str])> = steps.iter().map(|step| (step.as_str(), keys.as_slice())).collect();
        let mut inputs = SortedInput::resolve_all(named_inputs, cx).await?;
        inputs.retain(|input| input.has_rows);
        // Kettle starts from the last input, which therefore supplies the field names and wins ties.
        inputs.reverse();
        let Some(first) = inputs.first() else { return Ok(()) };
        let get_types = |input: &SortedInput| input.fields.iter().map(|field| field.kind).collect::<Vec<_>>();
        if let Some(other) = inputs.iter().find(|other| get_types(other) != get_types(first)) {
            fail!(
                IncompatibleFields,
                "rows from {:?} and {:?} differ in their fields; give all inputs the same, as with Select values",
                other.step,
                first.step
            );
        }
        let output = cx.build_output_fields(self, &first.fields);
        let sort_key_names = infer_sort_order(cx.document(), &first.step);
        let order = first.get_key_fields().zip(&self.keys).map(|(field, key)| {
            let has_known_direction =
                field.descending || sort_key_names.iter().any(|name| is_same_name(name, &field.name));
            Field { descending: if has_known_direction { field.descending } else { !key.ascending }, ..field.clone() }
        });
        let order: Vec<Field> = order.collect();

        let mut cursors = open_sorted_cursors(inputs, &order, cx).await?;
        for cursor in &mut cursors {
            cursor.load_next_batch(cx).await?;
        }
        let mut queue: Vec<usize> = (0..cursors.len()).collect();
        queue.sort_by_key(|input| cursors[*input].get_key());
        let mut indices = Vec::new();
        while !queue.is_empty() {
            let input = queue.remove(0);
            indices.push((input, cursors[input].row));
            cursors[input].row += 1;
            if cursors[input].get_key().is_none() {
                let batches: Vec<Batch> = cursors.iter().map(|cursor| cursor.batch.clone()).collect();
                cx.emit(Batch::interleave(&batches, &std::mem::take(&mut indices)).extend(&output, [])).await?;
                if !cursors[input].load_next_batch(cx).await? {
                    continue;
                }
            }
            queue.insert(find_queue_index(input, &queue, &cursors), input);
        }
        Ok(())
    }
}

/// Returns the insertion index of `input` in `queue`. Among equal keys it is the first match of Java's binary search,
/// which determines the order of such rows in Kettle.
fn find_queue_index(input: usize, queue: &[usize], cursors: &[Cursor]) -> usize {
    let mut start = 0;
    let mut end = queue.len();
    while start < end {
        let middle = start.midpoint(end - 1);
        match cursors[queue[middle]].get_key().cmp(&cursors[input].get_key()) {
            std::cmp::Ordering::Less => start = middle + 1,
            std::cmp::Ordering::Greater => end = middle,
            std::cmp::Ordering::Equal => return middle,
        }
    }
    start
}

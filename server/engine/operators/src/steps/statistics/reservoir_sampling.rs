use samovar_shared::steps::statistics::reservoir_sampling::ReservoirSampling;

use crate::prelude::*;

impl Operator for ReservoirSampling {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validates_all_fields(false);
        if cx.peek_input_fields().await?.is_none() {
            return Ok(());
        }
        let size: i32 = cx.parse_integer_setting("Sample size", &self.sample_size)?;
        let mut random = JavaRandom::new(cx.parse_integer_setting("Seed", &self.seed)?);
        let size = match usize::try_from(size) {
            Ok(0) => return cx.forward_input().await,
            Ok(size) => size,
            Err(_) => return Ok(()),
        };
        // ReservoirSamplingData discards the first 100 random numbers.
        (0..100).for_each(|_| _ = random.next_double());

        let mut reservoir = Reservoir::default();
        let mut row_count = 0;
        while let Some(batch) = cx.next().await? {
            let mut replacements = Vec::new();
            for row in 0..batch.len() as u32 {
                if row_count < size {
                    replacements.push((row_count, row));
                } else if random.next_double() < size as f64 / row_count as f64 {
                    replacements.push(((size as f64 * random.next_double()) as usize, row));
                }
                row_count += 1;
            }
            reservoir.replace_slots(&batch, &replacements);
        }
        cx.emit(reservoir.to_batch()).await
    }
}

#[derive(Default)]
struct Reservoir {
    batches: Vec<Batch>,
    /// The (batch index, row index) of the row in each slot.
    slots: Vec<(usize, usize)>,
    stored_row_count: usize,
}

impl Reservoir {
    /// Stores rows of `batch` in the reservoir. `replacements` are (slot, row index) pairs.
    fn replace_slots(&mut self, batch: &Batch, replacements: &[(usize, u32)]) {
        if replacements.is_empty() {
            return;
        }
        for (row, (slot, _)) in replacements.iter().enumerate() {
            self.slots.resize(self.slots.len().max(slot + 1), (0, 0));
            self.slots[*slot] = (self.batches.len(), row);
        }
        self.batches.push(batch.take(&replacements.iter().map(|(_, row)| *row).collect::<Vec<_>>().into()).compact());
        self.stored_row_count += replacements.len();
        if self.stored_row_count > 2 * self.slots.len() {
            self.batches = vec![self.to_batch().compact()];
            self.stored_row_count = self.slots.len();
            self.slots = (0..self.stored_row_count).map(|row| (0, row)).collect();
        }
    }

    fn to_batch(&self) -> Batch {
        Batch::interleave(&self.batches, &self.slots)
    }
}

/// The generator that Java specifies for `java.util.Random`, so that a seed selects the same rows as in Kettle.
struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    fn new(seed: i32) -> Self {
        Self(seed as u64 ^ Self::MULTIPLIER)
    }

    fn next_bits(&mut self, bits: u32) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        self.0 >> (48 - bits)
    }

    fn next_double(&mut self) -> f64 {
        (self.next_bits(26) << 27 | self.next_bits(27)) as f64 / (1_u64 << 53) as f64
    }
}

use parking_lot::Mutex;
use samovar_shared::steps::transform::sequence::Sequence;

use crate::prelude::*;

impl Operator for Sequence {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.use_database && !self.use_counter {
            return crate::steps::lookup::technical_keys::add_sequence_values(self, cx).await;
        }
        if !self.use_counter {
            fail!(InvalidSetting, "choose a counter or a database sequence");
        }
        let range = SequenceRange {
            first: cx.parse_integer_setting("Start at", &self.start_at)?,
            increment: cx.parse_integer_setting("Increment by", &self.increment_by)?,
            last: cx.parse_integer_setting("Maximum value", &self.max_value)?,
        };
        let name = if cx.substitute(&self.counter_name).is_empty() { &*self.field } else { &*self.counter_name };
        let counter =
            cx.get_or_create_retained(name, || SharedCounter { range, next_value: Mutex::new(Some(range.first)) });
        if counter.range != range {
            fail!(
                InvalidSetting,
                "another step uses the counter {name:?} with another start, increment or last number"
            );
        }
        cx.set_validates_all_fields(false);
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        while let Some(batch) = cx.next().await? {
            let numbers = Values::Integer(counter.take_values(batch.len())?.into());
            cx.emit(batch.extend(&fields, [numbers.into()])).await?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
struct SequenceRange {
    first: i64,
    increment: i64,
    last: i64,
}

impl SequenceRange {
    /// Returns the value that follows `number`, or `None` on Integer overflow.
    fn get_next_value(self, number: i64) -> Option<i64> {
        let direction = self.increment.cmp(&0);
        let next = i128::from(number) + i128::from(self.increment);
        let should_wrap = self.last.cmp(&self.first) == direction && next.cmp(&self.last.into()) == direction;
        if should_wrap { Some(self.first) } else { next.try_into().ok() }
    }
}

struct SharedCounter {
    range: SequenceRange,
    next_value: Mutex<Option<i64>>,
}

impl SharedCounter {
    fn take_values(&self, count: usize) -> StepResult<Vec<i64>> {
        let mut next = self.next_value.lock();
        let mut numbers = Vec::with_capacity(count);
        for _ in 0..count {
            let Some(number) = *next else { fail!(InvalidValue, "the counter overflows an Integer") };
            numbers.push(number);
            *next = self.range.get_next_value(number);
        }
        Ok(numbers)
    }
}

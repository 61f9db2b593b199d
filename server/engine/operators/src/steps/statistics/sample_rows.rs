use samovar_shared::steps::statistics::sample_rows::SampleRows;

use crate::prelude::*;

impl Operator for SampleRows {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validates_all_fields(false);
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let ranges = parse_ranges(&cx.substitute(&self.ranges))?;
        let mut row_count = 0;
        while let Some(batch) = cx.next().await? {
            let first = row_count + 1;
            let last = row_count + batch.len() as i64;
            let mut positions: Vec<i64> =
                ranges.iter().flat_map(|(from, to)| first.max(*from)..=last.min(*to)).collect();
            positions.sort_unstable();
            positions.dedup();
            let rows =
                batch.take(&positions.iter().map(|position| (position - first) as u32).collect::<Vec<_>>().into());
            let positions = (fields.len() > input.len()).then(|| Values::Integer(positions.into()).into());
            cx.emit(rows.extend(&fields, positions)).await?;
            row_count = last;
        }
        Ok(())
    }
}

/// Returns the first and last row number of each part of a list such as `1,5..10`.
fn parse_ranges(text: &str) -> StepResult<Vec<(i64, i64)>> {
    let parse_range = |part: &str| {
        let (from, to) = part.split_once("..").unwrap_or((part, part));
        match (from.trim().parse(), to.trim().parse()) {
            (Ok(from), Ok(to)) if from <= to => Ok((from, to)),
            _ => fail!(InvalidSetting, "Rows: {part:?} is neither a position such as 5 nor a range such as 5..10"),
        }
    };
    text.split(',').filter(|part| !part.trim().is_empty()).map(parse_range).collect()
}

use arrow_array::Float64Array;
use samovar_compute::relational::{KeyEncoder, Sorter};
use samovar_shared::steps::statistics::univariate_stats::{FieldStatistics, Statistic, UnivariateStats};

use crate::prelude::*;

impl Operator for UnivariateStats {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if let Some(message) = self.fields.iter().find_map(FieldStatistics::find_percentile_error) {
            fail!(InvalidSetting, "{message}");
        }
        let sorted_fields = Arc::new(Fields::from(vec![Field::new("value", ValueType::Number)]));
        let mut summaries = Vec::new();
        for settings in &self.fields {
            let encoder = KeyEncoder::from_fields(&sorted_fields, &[0], cx.format_settings())?;
            let needs_order = settings.median || settings.percentile >= 0.0;
            let sorter = needs_order.then(|| Sorter::new(encoder, &cx.create_task_context()));
            summaries.push(Summary { sorter, ..Summary::default() });
        }
        while let Some(batch) = cx.next().await? {
            for (settings, summary) in self.fields.iter().zip(&mut summaries) {
                let numbers = read_numbers(&batch, &settings.field)?;
                numbers.iter().for_each(|number| summary.add_number(*number));
                if let Some(sorter) = summary.sorter.as_mut().filter(|_| !numbers.is_empty()) {
                    let row_count = numbers.len();
                    let column = Values::Number(Float64Array::from(numbers)).into();
                    sorter.add(&Batch::new(sorted_fields.clone(), vec![column], row_count)).await?;
                }
            }
        }
        let mut values = Vec::new();
        for (settings, summary) in self.fields.iter().zip(summaries) {
            values.extend(summary.compute_statistics(settings).await?.into_iter().map(Value::from));
        }
        cx.emit(Batch::repeat(cx.build_output_fields(self, &Fields::new()), &values, 1)?).await
    }
}

/// Returns the non-null values of the field `name`.
fn read_numbers(batch: &Batch, name: &str) -> StepResult<Vec<f64>> {
    let column_index = find_column_index(batch.fields(), name)?;
    let kind = batch.fields()[column_index].kind;
    if !kind.is_numeric() {
        fail!(IncompatibleFields, "the field {name:?} is of type {kind}, not Integer, Number or BigNumber");
    }
    let to_number = |value| match value {
        Value::Integer(number) => Some(number as f64),
        Value::Number(number) => Some(number),
        Value::BigNumber(number) => Some(number.to_f64()),
        _ => None,
    };
    Ok(batch.column(column_index).iter().filter_map(to_number).collect())
}

#[derive(Default)]
struct Summary {
    count: u64,
    sum: f64,
    sum_of_squares: f64,
    minimum: Option<f64>,
    maximum: Option<f64>,
    /// The values, if a median or percentile is requested.
    sorter: Option<Sorter>,
}

impl Summary {
    fn add_number(&mut self, number: f64) {
        self.count += 1;
        self.sum += number;
        self.sum_of_squares += number * number;
        self.minimum = Some(self.minimum.map_or(number, |minimum| minimum.min(number)));
        self.maximum = Some(self.maximum.map_or(number, |maximum| maximum.max(number)));
    }

    async fn compute_statistics(mut self, settings: &FieldStatistics) -> StepResult<Vec<Option<f64>>> {
        let count = self.count as f64;
        let mut percentiles = [None; 2];
        if let Some(sorter) = self.sorter.take().filter(|_| self.count > 0) {
            let ranks =
                [0.5, settings.percentile.max(0.0)].map(|fraction| find_rank(fraction, count, settings.interpolate));
            percentiles = read_ranks(sorter, ranks).await?.map(Some);
        }
        let compute_statistic = |statistic| match statistic {
            Statistic::Count => Some(count),
            Statistic::Mean => (self.count > 0).then(|| self.sum / count),
            Statistic::StandardDeviation => (self.count > 1).then(|| {
                let variance = (self.sum_of_squares - self.sum * self.sum / count) / (count - 1.0);
                if variance < 0.0 { 0.0 } else { variance.sqrt() }
            }),
            Statistic::Minimum => self.minimum,
            Statistic::Maximum => self.maximum,
            Statistic::Median => percentiles[0],
            Statistic::Percentile => percentiles[1],
        };
        Ok(settings.iter_statistics().map(compute_statistic).collect())
    }
}

/// The position of a percentile among sorted values.
#[derive(Clone, Copy)]
struct Rank {
    /// Counted from 0.
    index: usize,
    /// The weight of the value at `index`. The next value has the remaining weight.
    weight: f64,
}

fn find_rank(fraction: f64, count: f64, should_interpolate: bool) -> Rank {
    let (number, weight) = if should_interpolate {
        let position = (fraction * (count + 1.0)).clamp(1.0, count);
        (position.floor(), position.floor() + 1.0 - position)
    } else {
        let position = fraction * count;
        let is_between_values = position.fract() == 0.0 && position > 0.0 && position < count;
        (position.ceil().max(1.0), if is_between_values { 0.5 } else { 1.0 })
    };
    Rank { index: number as usize - 1, weight }
}

async fn read_ranks(sorter: Sorter, ranks: [Rank; 2]) -> StepResult<[f64; 2]> {
    let mut results = [0.0; 2];
    let mut offset = 0;
    let mut merger = sorter.finish().await?;
    while let Some(batch) = merger.next().await? {
        for (rank, result) in ranks.iter().zip(&mut results) {
            for (index, weight) in [(rank.index, rank.weight), (rank.index + 1, 1.0 - rank.weight)] {
                if weight > 0.0
                    && (offset..offset + batch.len()).contains(&index)
                    && let Value::Number(number) = batch.column(0).get(index - offset)
                {
                    *result += weight * number;
                }
            }
        }
        offset += batch.len();
    }
    Ok(results)
}

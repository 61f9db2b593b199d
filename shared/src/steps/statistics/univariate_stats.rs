use crate::steps::prelude::*;

/// Reduces all rows to one row with the statistics of numeric fields, such as `price(mean)`.
#[derive(Clone, Debug, Step)]
#[step(id = "UnivariateStats", name = "Univariate statistics", name_zh = "单变量统计", family = Statistics)]
#[step(icon = LuChartColumn)]
pub struct UnivariateStats {
    /// The fields, and the statistics to compute for each. Nulls are skipped.
    #[setting(xml = "univariate_stats")]
    pub fields: Vec<FieldStatistics>,
}

#[derive(Clone, Debug, Settings)]
pub struct FieldStatistics {
    /// An Integer, Number or BigNumber field.
    #[setting(xml = "source_field_name", required)]
    pub field: InputField,
    /// Output the number of values.
    #[setting(xml = "N", label = "N", absent = true, unknown = true)]
    pub count: bool,
    /// Output the arithmetic mean.
    #[setting(absent = true, unknown = true)]
    pub mean: bool,
    /// Output the sample standard deviation.
    #[setting(xml = "stdDev", absent = true, unknown = true)]
    pub standard_deviation: bool,
    /// Output the minimum.
    #[setting(xml = "min", absent = true, unknown = true)]
    pub minimum: bool,
    /// Output the maximum.
    #[setting(xml = "max", absent = true, unknown = true)]
    pub maximum: bool,
    /// Output the median.
    #[setting(absent = true, unknown = true)]
    pub median: bool,
    /// A percentile to output, as a fraction from 0 to 1, or -1 for none.
    #[setting(absent = -1)]
    pub percentile: f64,
    /// Interpolate the median and the percentile between neighbouring values.
    #[setting(absent = true, unknown = true)]
    pub interpolate: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Statistic {
    Count,
    Mean,
    StandardDeviation,
    Minimum,
    Maximum,
    Median,
    Percentile,
}

impl FieldStatistics {
    /// Yields the selected statistics in output order.
    pub fn iter_statistics(&self) -> impl Iterator<Item = Statistic> {
        let statistics = [
            (self.count, Statistic::Count),
            (self.mean, Statistic::Mean),
            (self.standard_deviation, Statistic::StandardDeviation),
            (self.minimum, Statistic::Minimum),
            (self.maximum, Statistic::Maximum),
            (self.median, Statistic::Median),
            (self.percentile >= 0.0, Statistic::Percentile),
        ];
        statistics.into_iter().filter_map(|(is_selected, statistic)| is_selected.then_some(statistic))
    }

    /// Returns the error message for a percentile that is not a fraction.
    pub fn find_percentile_error(&self) -> Option<String> {
        (self.percentile > 1.0).then(|| format!("the percentile {} is not a fraction from 0 to 1", self.percentile))
    }

    fn build_field(&self, statistic: Statistic) -> Field {
        let label = match statistic {
            Statistic::Count => "N",
            Statistic::Mean => "mean",
            Statistic::StandardDeviation => "stdDev",
            Statistic::Minimum => "min",
            Statistic::Maximum => "max",
            Statistic::Median => "median",
            Statistic::Percentile => {
                let percent = format!("{:.2}", self.percentile * 100.0);
                &format!("{}th percentile", percent.trim_end_matches('0').trim_end_matches('.'))
            }
        };
        Field::new(format!("{}({label})", self.field), ValueType::Number)
    }
}

impl StepLogic for UnivariateStats {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        for field in &self.fields {
            row.extend(field.iter_statistics().map(|statistic| field.build_field(statistic)));
        }
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        for (index, field) in self.fields.iter().enumerate() {
            if let Some(message) = field.find_percentile_error() {
                cx.report_error("unknown-value", &format!("univariate_stats[{index}]/percentile"), message);
            }
        }
    }
}

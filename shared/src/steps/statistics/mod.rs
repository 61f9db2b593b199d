//! Declarations of the steps that aggregate or sample rows.

pub mod aggregate;
pub mod aggregate_rows;
pub mod analytic_query;
pub mod group_by;
pub mod memory_group_by;
pub mod reservoir_sampling;
pub mod sample_rows;
pub mod steps_metrics;
pub mod univariate_stats;

use super::{DeclaredStep, StepType};

pub const STEPS: &[&StepType] = &[
    aggregate_rows::AggregateRows::TYPE,
    analytic_query::AnalyticQuery::TYPE,
    group_by::GroupBy::TYPE,
    memory_group_by::MemoryGroupBy::TYPE,
    reservoir_sampling::ReservoirSampling::TYPE,
    sample_rows::SampleRows::TYPE,
    steps_metrics::StepsMetrics::TYPE,
    univariate_stats::UnivariateStats::TYPE,
];

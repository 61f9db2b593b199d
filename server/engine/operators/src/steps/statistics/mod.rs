//! Operators of the steps that aggregate or sample rows.

pub mod aggregate;
mod aggregate_rows;
mod analytic_query;
pub mod group_by;
mod memory_group_by;
mod reservoir_sampling;
mod sample_rows;
mod steps_metrics;
mod univariate_stats;

use samovar_runtime::OperatorRegistration;
use samovar_shared::steps::statistics as declarations;

use crate::operator::register;

pub const OPERATORS: &[OperatorRegistration] = &[
    register::<declarations::aggregate_rows::AggregateRows>(),
    register::<declarations::analytic_query::AnalyticQuery>(),
    register::<declarations::group_by::GroupBy>(),
    register::<declarations::memory_group_by::MemoryGroupBy>(),
    register::<declarations::reservoir_sampling::ReservoirSampling>(),
    register::<declarations::sample_rows::SampleRows>(),
    register::<declarations::steps_metrics::StepsMetrics>(),
    register::<declarations::univariate_stats::UnivariateStats>(),
];

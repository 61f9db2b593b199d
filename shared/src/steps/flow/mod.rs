//! Declarations of the steps that route, hold or end streams, or call other files.

pub mod abort;
pub mod append;
pub mod block_until_steps_finish;
pub mod blocking_step;
pub mod called;
pub mod detect_empty_stream;
pub mod detect_last_row;
pub mod dummy;
pub mod execution;
pub mod filter_rows;
pub mod injection_keys;
pub mod java_filter;
pub mod job_executor;
pub mod mapping;
pub mod meta_inject;
pub mod prioritize_streams;
pub mod simple_mapping;
pub mod single_threader;
pub mod switch_case;
pub mod trans_executor;

use super::{DeclaredStep, StepType};

pub const STEPS: &[&StepType] = &[
    abort::Abort::TYPE,
    append::Append::TYPE,
    block_until_steps_finish::BlockUntilStepsFinish::TYPE,
    blocking_step::BlockingStep::TYPE,
    detect_empty_stream::DetectEmptyStream::TYPE,
    detect_last_row::DetectLastRow::TYPE,
    dummy::Dummy::TYPE,
    filter_rows::FilterRows::TYPE,
    java_filter::JavaFilter::TYPE,
    job_executor::JobExecutor::TYPE,
    mapping::Mapping::TYPE,
    meta_inject::MetaInject::TYPE,
    prioritize_streams::PrioritizeStreams::TYPE,
    simple_mapping::SimpleMapping::TYPE,
    single_threader::SingleThreader::TYPE,
    switch_case::SwitchCase::TYPE,
    trans_executor::TransExecutor::TYPE,
];

//! Operators of the steps that route, hold or end streams, or call other files.

mod abort;
mod append;
mod block_until_steps_finish;
mod blocking_step;
mod detect_empty_stream;
mod detect_last_row;
mod dummy;
mod executor;
mod filter_rows;
mod java_filter;
mod mapping;
mod meta_inject;
mod prioritize_streams;
mod single_threader;
mod switch_case;

use samovar_runtime::OperatorRegistration;
use samovar_shared::steps::flow as declarations;

use crate::operator::register;

pub const OPERATORS: &[OperatorRegistration] = &[
    register::<declarations::abort::Abort>(),
    register::<declarations::append::Append>(),
    register::<declarations::block_until_steps_finish::BlockUntilStepsFinish>(),
    register::<declarations::blocking_step::BlockingStep>(),
    register::<declarations::detect_empty_stream::DetectEmptyStream>(),
    register::<declarations::detect_last_row::DetectLastRow>(),
    register::<declarations::dummy::Dummy>(),
    register::<declarations::filter_rows::FilterRows>(),
    register::<declarations::java_filter::JavaFilter>(),
    register::<declarations::job_executor::JobExecutor>(),
    register::<declarations::mapping::Mapping>(),
    register::<declarations::meta_inject::MetaInject>(),
    register::<declarations::prioritize_streams::PrioritizeStreams>(),
    register::<declarations::simple_mapping::SimpleMapping>(),
    register::<declarations::single_threader::SingleThreader>(),
    register::<declarations::switch_case::SwitchCase>(),
    register::<declarations::trans_executor::TransExecutor>(),
];

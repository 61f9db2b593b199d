//! Operators of the steps that combine several streams.

mod join_rows;
mod merge_join;
mod merge_rows;
mod multiway_merge_join;
mod sorted_merge;
mod xml_join;

use samovar_runtime::OperatorRegistration;
use samovar_shared::steps::joins as declarations;

use crate::operator::register;

pub const OPERATORS: &[OperatorRegistration] = &[
    register::<declarations::join_rows::JoinRows>(),
    register::<declarations::merge_join::MergeJoin>(),
    register::<declarations::merge_rows::MergeRows>(),
    register::<declarations::multiway_merge_join::MultiwayMergeJoin>(),
    register::<declarations::sorted_merge::SortedMerge>(),
    register::<declarations::xml_join::XmlJoin>(),
];

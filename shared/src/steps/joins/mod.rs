//! Declarations of the steps that combine several streams.

pub mod join_rows;
pub mod merge_join;
pub mod merge_rows;
pub mod multiway_merge_join;
pub mod sorted_merge;
pub mod xml_join;

use super::{DeclaredStep, StepType};

pub const STEPS: &[&StepType] = &[
    join_rows::JoinRows::TYPE,
    merge_join::MergeJoin::TYPE,
    merge_rows::MergeRows::TYPE,
    multiway_merge_join::MultiwayMergeJoin::TYPE,
    sorted_merge::SortedMerge::TYPE,
    xml_join::XmlJoin::TYPE,
];

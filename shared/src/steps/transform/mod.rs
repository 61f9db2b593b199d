//! Declarations of the steps that add, change, reorder or reshape fields and rows.

pub mod add_xml;
pub mod calculator;
pub mod calculator_function;
pub mod check_sum;
pub mod closure_generator;
pub mod concat_fields;
pub mod constant;
pub mod denormaliser;
pub mod field_splitter;
pub mod fields_change_sequence;
pub mod flattener;
pub mod normaliser;
pub mod number_range;
pub mod previous_row_field;
pub mod replace_string;
pub mod select_values;
pub mod sequence;
pub mod set_value;
pub mod sort_rows;
pub mod split_field_to_rows;
pub mod string_cut;
pub mod string_operations;
pub mod symmetric_crypto;
pub mod text_fields;
pub mod unique;
pub mod unique_by_hash;
pub mod value_mapper;
pub mod xslt;

use super::{DeclaredStep, StepType};

pub const STEPS: &[&StepType] = &[
    add_xml::AddXml::TYPE,
    calculator::Calculator::TYPE,
    check_sum::CheckSum::TYPE,
    closure_generator::ClosureGenerator::TYPE,
    concat_fields::ConcatFields::TYPE,
    constant::Constant::TYPE,
    denormaliser::Denormaliser::TYPE,
    field_splitter::FieldSplitter::TYPE,
    fields_change_sequence::FieldsChangeSequence::TYPE,
    flattener::Flattener::TYPE,
    normaliser::Normaliser::TYPE,
    number_range::NumberRange::TYPE,
    previous_row_field::GetPreviousRowField::TYPE,
    replace_string::ReplaceString::TYPE,
    select_values::SelectValues::TYPE,
    sequence::Sequence::TYPE,
    set_value::SetValueConstant::TYPE,
    set_value::SetValueField::TYPE,
    sort_rows::SortRows::TYPE,
    split_field_to_rows::SplitFieldToRows::TYPE,
    string_cut::StringCut::TYPE,
    string_operations::StringOperations::TYPE,
    symmetric_crypto::SymmetricCrypto::TYPE,
    unique::Unique::TYPE,
    unique_by_hash::UniqueByHash::TYPE,
    value_mapper::ValueMapper::TYPE,
    xslt::Xslt::TYPE,
];

//! Operators of the steps that add, change, reorder or reshape fields and rows.

mod add_xml;
mod calculator;
mod check_sum;
mod closure_generator;
mod concat_fields;
mod constant;
mod denormaliser;
mod field_splitter;
mod fields_change_sequence;
mod flattener;
mod normaliser;
mod number_range;
mod previous_row_field;
mod replace_string;
mod select_values;
mod sequence;
mod set_value;
mod sort_rows;
mod split_field_to_rows;
mod string_cut;
mod string_operations;
mod symmetric_crypto;
mod unique;
mod unique_by_hash;
mod value_mapper;
mod xslt;

use samovar_runtime::OperatorRegistration;
use samovar_shared::steps::transform as declarations;

use crate::operator::register;

pub const OPERATORS: &[OperatorRegistration] = &[
    register::<declarations::add_xml::AddXml>(),
    register::<declarations::calculator::Calculator>(),
    register::<declarations::check_sum::CheckSum>(),
    register::<declarations::closure_generator::ClosureGenerator>(),
    register::<declarations::concat_fields::ConcatFields>(),
    register::<declarations::constant::Constant>(),
    register::<declarations::denormaliser::Denormaliser>(),
    register::<declarations::field_splitter::FieldSplitter>(),
    register::<declarations::fields_change_sequence::FieldsChangeSequence>(),
    register::<declarations::flattener::Flattener>(),
    register::<declarations::normaliser::Normaliser>(),
    register::<declarations::number_range::NumberRange>(),
    register::<declarations::previous_row_field::GetPreviousRowField>(),
    register::<declarations::replace_string::ReplaceString>(),
    register::<declarations::select_values::SelectValues>(),
    register::<declarations::sequence::Sequence>(),
    register::<declarations::set_value::SetValueConstant>(),
    register::<declarations::set_value::SetValueField>(),
    register::<declarations::sort_rows::SortRows>(),
    register::<declarations::split_field_to_rows::SplitFieldToRows>(),
    register::<declarations::string_cut::StringCut>(),
    register::<declarations::string_operations::StringOperations>(),
    register::<declarations::symmetric_crypto::SymmetricCrypto>(),
    register::<declarations::unique::Unique>(),
    register::<declarations::unique_by_hash::UniqueByHash>(),
    register::<declarations::value_mapper::ValueMapper>(),
    register::<declarations::xslt::Xslt>(),
];

//! Operators of the steps that add fields from tables, streams or services.

mod combination_lookup;
mod database_join;
mod database_lookup;
mod dimension_lookup;
mod exists;
mod file_exists;
mod file_locked;
mod fuzzy_match;
mod http;
mod http_post;
mod preloaded;
mod procedure;
mod rest;
mod stream_lookup;
pub mod technical_keys;
mod web_service;
mod web_service_available;

use samovar_runtime::OperatorRegistration;
use samovar_shared::steps::lookup as declarations;

use crate::operator::register;

pub const OPERATORS: &[OperatorRegistration] = &[
    register::<declarations::combination_lookup::CombinationLookup>(),
    register::<declarations::database_join::DatabaseJoin>(),
    register::<declarations::database_join::DynamicSqlRow>(),
    register::<declarations::database_lookup::DatabaseLookup>(),
    register::<declarations::dimension_lookup::DimensionLookup>(),
    register::<declarations::exists::ColumnExists>(),
    register::<declarations::exists::TableExists>(),
    register::<declarations::file_exists::FileExists>(),
    register::<declarations::file_locked::FileLocked>(),
    register::<declarations::fuzzy_match::FuzzyMatch>(),
    register::<declarations::http::Http>(),
    register::<declarations::http_post::HttpPost>(),
    register::<declarations::procedure::CallProcedure>(),
    register::<declarations::rest::Rest>(),
    register::<declarations::stream_lookup::StreamLookup>(),
    register::<declarations::web_service::WebServiceLookup>(),
    register::<declarations::web_service_available::WebServiceAvailable>(),
];

//! Declarations of the steps that add fields from tables, streams or services.

pub mod combination_lookup;
pub mod database_join;
pub mod database_lookup;
pub mod dimension_lookup;
pub mod exists;
pub mod file_exists;
pub mod file_locked;
pub mod fuzzy_match;
pub mod http;
pub mod http_post;
pub mod procedure;
pub mod rest;
pub mod stream_lookup;
pub mod web_service;
pub mod web_service_available;

use super::{DeclaredStep, StepType};

pub const STEPS: &[&StepType] = &[
    combination_lookup::CombinationLookup::TYPE,
    database_join::DatabaseJoin::TYPE,
    database_join::DynamicSqlRow::TYPE,
    database_lookup::DatabaseLookup::TYPE,
    dimension_lookup::DimensionLookup::TYPE,
    exists::ColumnExists::TYPE,
    exists::TableExists::TYPE,
    file_exists::FileExists::TYPE,
    file_locked::FileLocked::TYPE,
    fuzzy_match::FuzzyMatch::TYPE,
    http::Http::TYPE,
    http_post::HttpPost::TYPE,
    procedure::CallProcedure::TYPE,
    rest::Rest::TYPE,
    stream_lookup::StreamLookup::TYPE,
    web_service::WebServiceLookup::TYPE,
    web_service_available::WebServiceAvailable::TYPE,
];

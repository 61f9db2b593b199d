//! Operators of the steps that produce rows from files, tables, variables or constants.

pub mod access_input;
mod csv_input;
mod cube_input;
mod data_grid;
pub mod deferred;
pub mod entries;
mod excel_input;
pub mod file_rows;
mod files_from_result;
mod files_row_count;
mod fixed_input;
mod get_file_names;
mod get_repository_names;
mod get_variable;
mod get_xml_data;
mod gzip_csv_input;
mod injector;
mod json_input;
mod load_file_input;
mod mail_input;
mod mapping_input;
mod mongodb_input;
pub mod parquet_input;
mod property_input;
mod random_value;
mod row_generator;
mod rows_from_result;
mod rss_input;
mod s3_csv_input;
mod subdirectories;
mod system_info;
mod table_input;
mod table_names;
mod text_file_input;
mod xbase_input;
mod xml_input_stream;
mod yaml_input;

use samovar_runtime::OperatorRegistration;
use samovar_shared::steps::input as declarations;

use crate::operator::register;

pub const OPERATORS: &[OperatorRegistration] = &[
    register::<declarations::access_input::AccessInput>(),
    register::<declarations::csv_input::CsvInput>(),
    register::<declarations::cube_input::CubeInput>(),
    register::<declarations::data_grid::DataGrid>(),
    register::<declarations::excel_input::ExcelInput>(),
    register::<declarations::files_from_result::FilesFromResult>(),
    register::<declarations::files_row_count::FilesRowCount>(),
    register::<declarations::fixed_input::FixedInput>(),
    register::<declarations::get_file_names::GetFileNames>(),
    register::<declarations::get_repository_names::GetRepositoryNames>(),
    register::<declarations::get_variable::GetVariable>(),
    register::<declarations::get_xml_data::GetXmlData>(),
    register::<declarations::gzip_csv_input::GzipCsvInput>(),
    register::<declarations::injector::Injector>(),
    register::<declarations::json_input::JsonInput>(),
    register::<declarations::load_file_input::LoadFileInput>(),
    register::<declarations::mail_input::MailInput>(),
    register::<declarations::mapping_input::MappingInput>(),
    register::<declarations::mongodb_input::MongoDbInput>(),
    register::<declarations::parquet_input::ParquetInput>(),
    register::<declarations::property_input::PropertyInput>(),
    register::<declarations::random_value::RandomValue>(),
    register::<declarations::row_generator::RowGenerator>(),
    register::<declarations::rows_from_result::RowsFromResult>(),
    register::<declarations::rss_input::RssInput>(),
    register::<declarations::s3_csv_input::S3CsvInput>(),
    register::<declarations::subdirectories::GetSubdirectories>(),
    register::<declarations::system_info::SystemInfo>(),
    register::<declarations::table_input::TableInput>(),
    register::<declarations::table_names::GetTableNames>(),
    register::<declarations::text_file_input::TextFileInput>(),
    register::<declarations::xbase_input::XBaseInput>(),
    register::<declarations::xml_input_stream::XmlInputStream>(),
    register::<declarations::yaml_input::YamlInput>(),
];

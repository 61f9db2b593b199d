//! Declarations of the steps that produce rows from files, tables, variables or constants.

pub mod access_input;
pub mod csv_input;
pub mod cube_input;
pub mod data_grid;
pub mod excel_input;
pub mod files_from_result;
pub mod files_row_count;
pub mod fixed_input;
pub mod get_file_names;
pub mod get_repository_names;
pub mod get_variable;
pub mod get_xml_data;
pub mod gzip_csv_input;
pub mod injector;
pub mod json_input;
pub mod load_file_input;
pub mod mail_input;
pub mod mapping_input;
pub mod mongodb_input;
pub mod parquet_input;
pub mod property_input;
pub mod random_value;
pub mod row_generator;
pub mod rows_from_result;
pub mod rss_input;
pub mod s3_csv_input;
pub mod subdirectories;
pub mod system_info;
pub mod system_info_kind;
pub mod table_input;
pub mod table_names;
pub mod text_file_input;
pub mod xbase_input;
pub mod xml_input_stream;
pub mod yaml_input;

use super::{DeclaredStep, StepType};

pub const STEPS: &[&StepType] = &[
    access_input::AccessInput::TYPE,
    csv_input::CsvInput::TYPE,
    cube_input::CubeInput::TYPE,
    data_grid::DataGrid::TYPE,
    excel_input::ExcelInput::TYPE,
    files_from_result::FilesFromResult::TYPE,
    files_row_count::FilesRowCount::TYPE,
    fixed_input::FixedInput::TYPE,
    get_file_names::GetFileNames::TYPE,
    get_repository_names::GetRepositoryNames::TYPE,
    get_variable::GetVariable::TYPE,
    get_xml_data::GetXmlData::TYPE,
    gzip_csv_input::GzipCsvInput::TYPE,
    injector::Injector::TYPE,
    json_input::JsonInput::TYPE,
    load_file_input::LoadFileInput::TYPE,
    mail_input::MailInput::TYPE,
    mapping_input::MappingInput::TYPE,
    mongodb_input::MongoDbInput::TYPE,
    parquet_input::ParquetInput::TYPE,
    property_input::PropertyInput::TYPE,
    random_value::RandomValue::TYPE,
    row_generator::RowGenerator::TYPE,
    rows_from_result::RowsFromResult::TYPE,
    rss_input::RssInput::TYPE,
    s3_csv_input::S3CsvInput::TYPE,
    subdirectories::GetSubdirectories::TYPE,
    system_info::SystemInfo::TYPE,
    table_input::TableInput::TYPE,
    table_names::GetTableNames::TYPE,
    text_file_input::TextFileInput::TYPE,
    xbase_input::XBaseInput::TYPE,
    xml_input_stream::XmlInputStream::TYPE,
    yaml_input::YamlInput::TYPE,
];

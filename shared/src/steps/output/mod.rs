//! Declarations of the steps that write rows to files, tables or the result of a run.

pub mod avro_output;
pub mod bulk_loaders;
pub mod cube_output;
pub mod excel_output;
pub mod excel_style;
pub mod excel_writer;
pub mod files_to_result;
pub mod json_output;
pub mod keyed;
pub mod legacy_text_output;
pub mod mapping_output;
pub mod mongodb_output;
pub mod oracle_bulk_loader;
pub mod parquet_output;
pub mod property_output;
pub mod rows_to_result;
pub mod s3_file_output;
pub mod set_variable;
pub mod sftp_put;
pub mod sql_file_output;
pub mod synchronize;
pub mod table_output;
pub mod text_file_output;
pub mod xml_output;

use super::{DeclaredStep, StepType};

pub const STEPS: &[&StepType] = &[
    avro_output::AvroOutput::TYPE,
    bulk_loaders::MonetDbBulkLoader::TYPE,
    bulk_loaders::MySqlBulkLoader::TYPE,
    mongodb_output::MongoDbOutput::TYPE,
    cube_output::CubeOutput::TYPE,
    legacy_text_output::LegacyTextOutput::TYPE,
    oracle_bulk_loader::OracleBulkLoader::TYPE,
    bulk_loaders::PostgresBulkLoader::TYPE,
    excel_output::ExcelOutput::TYPE,
    excel_writer::ExcelWriter::TYPE,
    files_to_result::FilesToResult::TYPE,
    json_output::JsonOutput::TYPE,
    keyed::Delete::TYPE,
    keyed::InsertUpdate::TYPE,
    keyed::Update::TYPE,
    mapping_output::MappingOutput::TYPE,
    parquet_output::ParquetOutput::TYPE,
    property_output::PropertyOutput::TYPE,
    rows_to_result::RowsToResult::TYPE,
    s3_file_output::S3FileOutput::TYPE,
    set_variable::SetVariable::TYPE,
    sftp_put::SftpPut::TYPE,
    sql_file_output::SqlFileOutput::TYPE,
    synchronize::SynchronizeAfterMerge::TYPE,
    table_output::TableOutput::TYPE,
    text_file_output::TextFileOutput::TYPE,
    xml_output::XmlOutput::TYPE,
];

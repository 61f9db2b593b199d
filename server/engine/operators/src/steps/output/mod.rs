//! Operators of the steps that write rows to files, tables or the result of a run.

mod avro_output;
mod bulk_loaders;
mod cube_output;
mod excel_output;
mod excel_writer;
mod files_to_result;
mod json_output;
mod keyed;
mod legacy_text_output;
mod mapping_output;
mod mongodb_output;
mod oracle_bulk_loader;
mod output_files;
mod parquet_output;
mod property_output;
mod rows_to_result;
mod s3_file_output;
mod set_variable;
#[cfg(feature = "sftp")]
mod sftp_put;
mod sql_file_output;
mod sql_literals;
mod table_output;
mod text_file_output;
pub mod truncation;
mod typed_columns;
pub mod write_executor;
mod xml_output;

use samovar_runtime::OperatorRegistration;
use samovar_shared::steps::output as declarations;

use crate::operator::register;

pub const OPERATORS: &[OperatorRegistration] = &[
    register::<declarations::avro_output::AvroOutput>(),
    register::<declarations::bulk_loaders::MonetDbBulkLoader>(),
    register::<declarations::bulk_loaders::MySqlBulkLoader>(),
    register::<declarations::mongodb_output::MongoDbOutput>(),
    register::<declarations::cube_output::CubeOutput>(),
    register::<declarations::legacy_text_output::LegacyTextOutput>(),
    register::<declarations::oracle_bulk_loader::OracleBulkLoader>(),
    register::<declarations::bulk_loaders::PostgresBulkLoader>(),
    register::<declarations::excel_output::ExcelOutput>(),
    register::<declarations::excel_writer::ExcelWriter>(),
    register::<declarations::files_to_result::FilesToResult>(),
    register::<declarations::json_output::JsonOutput>(),
    register::<declarations::keyed::Delete>(),
    register::<declarations::keyed::InsertUpdate>(),
    register::<declarations::keyed::Update>(),
    register::<declarations::mapping_output::MappingOutput>(),
    register::<declarations::parquet_output::ParquetOutput>(),
    register::<declarations::property_output::PropertyOutput>(),
    register::<declarations::rows_to_result::RowsToResult>(),
    register::<declarations::s3_file_output::S3FileOutput>(),
    register::<declarations::set_variable::SetVariable>(),
    #[cfg(feature = "sftp")]
    register::<declarations::sftp_put::SftpPut>(),
    register::<declarations::sql_file_output::SqlFileOutput>(),
    register::<declarations::synchronize::SynchronizeAfterMerge>(),
    register::<declarations::table_output::TableOutput>(),
    register::<declarations::text_file_output::TextFileOutput>(),
    register::<declarations::xml_output::XmlOutput>(),
];

//! Declarations of the steps that validate, log or act on rows.

pub mod change_file_encoding;
pub mod clone_row;
pub mod credit_card_validator;
pub mod delay;
pub mod edi_to_xml;
pub mod exec_process;
pub mod if_null;
pub mod mail;
pub mod mail_validator;
pub mod null_if;
pub mod process_files;
pub mod ssh;
pub mod step_metastructure;
pub mod table_compare;
pub mod validator;
pub mod write_to_log;
pub mod xsd_validator;
pub mod zip_file;

use super::{DeclaredStep, StepType};

pub const STEPS: &[&StepType] = &[
    change_file_encoding::ChangeFileEncoding::TYPE,
    clone_row::CloneRow::TYPE,
    credit_card_validator::CreditCardValidator::TYPE,
    delay::Delay::TYPE,
    edi_to_xml::EdiToXml::TYPE,
    exec_process::ExecProcess::TYPE,
    if_null::IfNull::TYPE,
    mail::Mail::TYPE,
    mail_validator::MailValidator::TYPE,
    null_if::NullIf::TYPE,
    process_files::ProcessFiles::TYPE,
    ssh::RunSshCommands::TYPE,
    step_metastructure::StepMetastructure::TYPE,
    table_compare::TableCompare::TYPE,
    validator::Validator::TYPE,
    write_to_log::WriteToLog::TYPE,
    xsd_validator::XsdValidator::TYPE,
    zip_file::ZipFile::TYPE,
];

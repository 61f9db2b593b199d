//! Operators of the steps that validate, log or act on rows.

mod change_file_encoding;
mod clone_row;
mod credit_card_validator;
mod delay;
mod edi_to_xml;
mod exec_process;
mod file_operation;
mod if_null;
mod mail;
mod mail_validator;
mod null_if;
mod process_files;
#[cfg(feature = "sftp")]
mod ssh;
mod step_metastructure;
mod table_compare;
mod validator;
mod write_to_log;
mod xsd_validator;
mod zip_file;

use samovar_runtime::OperatorRegistration;
use samovar_shared::steps::utility as declarations;

use crate::operator::register;

pub const OPERATORS: &[OperatorRegistration] = &[
    register::<declarations::change_file_encoding::ChangeFileEncoding>(),
    register::<declarations::clone_row::CloneRow>(),
    register::<declarations::credit_card_validator::CreditCardValidator>(),
    register::<declarations::delay::Delay>(),
    register::<declarations::edi_to_xml::EdiToXml>(),
    register::<declarations::exec_process::ExecProcess>(),
    register::<declarations::if_null::IfNull>(),
    register::<declarations::mail::Mail>(),
    register::<declarations::mail_validator::MailValidator>(),
    register::<declarations::null_if::NullIf>(),
    register::<declarations::process_files::ProcessFiles>(),
    #[cfg(feature = "sftp")]
    register::<declarations::ssh::RunSshCommands>(),
    register::<declarations::step_metastructure::StepMetastructure>(),
    register::<declarations::table_compare::TableCompare>(),
    register::<declarations::validator::Validator>(),
    register::<declarations::write_to_log::WriteToLog>(),
    register::<declarations::xsd_validator::XsdValidator>(),
    register::<declarations::zip_file::ZipFile>(),
];

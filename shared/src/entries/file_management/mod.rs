//! Entries that work on files and directories.

pub mod archives;
pub mod create;
pub mod delete;
pub mod directory_compare;
pub mod file_compare;
pub mod http;
pub mod line_endings;
pub mod result_files;
pub mod transfer;
pub mod wait_for_file;

use crate::steps::{DeclaredStep, StepType};

pub const ENTRIES: &[&StepType] = &[
    archives::ZipFile::TYPE,
    archives::Unzip::TYPE,
    create::CreateFolder::TYPE,
    create::CreateFile::TYPE,
    create::WriteToFile::TYPE,
    delete::DeleteFile::TYPE,
    delete::DeleteFiles::TYPE,
    delete::DeleteFolders::TYPE,
    directory_compare::DirectoryCompare::TYPE,
    file_compare::FileCompare::TYPE,
    http::Http::TYPE,
    line_endings::ConvertLineEndings::TYPE,
    result_files::AddResultFiles::TYPE,
    result_files::DeleteResultFiles::TYPE,
    result_files::ProcessResultFiles::TYPE,
    transfer::CopyFiles::TYPE,
    transfer::MoveFiles::TYPE,
    wait_for_file::WaitForFile::TYPE,
];

//! Actions of the entries that work on files and directories.

mod archives;
mod create;
mod delete;
mod directory_compare;
mod file_compare;
mod http;
mod line_endings;
pub mod names;
mod result_files;
pub mod transfer;
mod wait_for_file;

use samovar_shared::entries::file_management as declared;

use super::ActionRegistration;
use crate::action::register;

pub const ACTIONS: &[ActionRegistration] = &[
    register::<declared::archives::ZipFile>(),
    register::<declared::archives::Unzip>(),
    register::<declared::create::CreateFolder>(),
    register::<declared::create::CreateFile>(),
    register::<declared::create::WriteToFile>(),
    register::<declared::delete::DeleteFile>(),
    register::<declared::delete::DeleteFiles>(),
    register::<declared::delete::DeleteFolders>(),
    register::<declared::directory_compare::DirectoryCompare>(),
    register::<declared::file_compare::FileCompare>(),
    register::<declared::http::Http>(),
    register::<declared::line_endings::ConvertLineEndings>(),
    register::<declared::result_files::AddResultFiles>(),
    register::<declared::result_files::DeleteResultFiles>(),
    register::<declared::result_files::ProcessResultFiles>(),
    register::<declared::transfer::CopyFiles>(),
    register::<declared::transfer::MoveFiles>(),
    register::<declared::wait_for_file::WaitForFile>(),
];

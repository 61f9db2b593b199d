//! Shared logic of the Zip file and Unzip file entries.

mod pack;
mod unpack;

use samovar_shared::entries::file_management::archives::SourceAction;

use super::delete::delete_path;
use super::transfer::move_file;
use crate::entries::file_action::FileActionContext;
use crate::entries::prelude::*;

/// The action applied to the source files after the operation succeeds.
enum SourceDisposition {
    Keep,
    Delete,
    MoveTo(FileUrl),
}

impl SourceDisposition {
    fn new(action: SourceAction, directory: &str, should_create: bool, cx: &FileActionContext) -> StepResult<Self> {
        Ok(match action {
            SourceAction::Keep => Self::Keep,
            SourceAction::Delete => Self::Delete,
            SourceAction::Move => Self::MoveTo(cx.resolve_directory(directory, should_create)?),
        })
    }

    fn apply(&self, file: &FileUrl, cx: &ExecutionContext) -> StepResult {
        match self {
            Self::Keep => Ok(()),
            Self::Delete => delete_path(file, cx),
            Self::MoveTo(directory) if file.get_parent() == *directory => Ok(()),
            Self::MoveTo(directory) => move_file(file, &directory.join(file.get_file_name()), cx),
        }
    }
}

//! The stable codes of run errors, with the text of their reference page.

use serde::{Deserialize, Serialize};

macro_rules! define_error_codes {
    ($($(#[$attribute:meta])* $variant:ident = $code:literal, $description:literal, $remedy:literal;)+) => {
        /// The class of a [`Failure`](super::Failure). Scripts may rely on the serialized code.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub enum ErrorCode {
            $(#[doc = $description] #[serde(rename = $code)] $(#[$attribute])* $variant,)+
        }

        impl ErrorCode {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Returns the kebab-case code.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $code,)+ }
            }

            /// Returns one sentence that says what went wrong.
            pub fn get_description(self) -> &'static str {
                match self { $(Self::$variant => $description,)+ }
            }

            /// Returns one sentence that says what to do.
            pub fn get_remedy(self) -> &'static str {
                match self { $(Self::$variant => $remedy,)+ }
            }
        }
    };
}

define_error_codes! {
    MissingField = "missing-field",
        "A setting names a field that is not in the step's input.",
        "Correct the field name, or add the field in an upstream step.";
    IncompatibleFields = "incompatible-fields",
        "The input fields do not have the types or the layout that the step requires.",
        "Convert or reorder the fields with a Select values step.";
    Conversion = "conversion",
        "A value cannot be converted to the field's type.",
        "Correct the value or the field's type and format, or add an error hop.";
    InvalidValue = "invalid-value",
        "A value is not valid for the operation or calculation that the step applies to it.",
        "Correct or filter out the row, or add an error hop.";
    FileNotFound = "file-not-found",
        "A file or directory does not exist.",
        "Correct the path, the variables in it, or the base directory.";
    FileUnreadable = "file-unreadable",
        "A file or directory cannot be read.",
        "Check its type and its permissions.";
    FileUnwritable = "file-unwritable",
        "A file or directory cannot be written.",
        "Check the permissions, the free disk space, and that no other step writes the same file.";
    MalformedInput = "malformed-input",
        "The input is not valid in the format that the step reads.",
        "Correct the input, or the step's format and encoding settings.";
    InvalidSetting = "invalid-setting",
        "A setting or hop is missing or invalid.",
        "Correct it in the editor; `samovar check` finds many such errors without a run.";
    Unsupported = "unsupported",
        "The file uses a step, job entry or setting that Samovar does not support.",
        "Run `samovar support` to list everything that blocks the file.";
    ReadOnly = "read-only",
        "A preview reached an operation that could have an external effect.",
        "Preview an upstream step, or run the file.";
    Connection = "connection",
        "A connection to a database or another server cannot be opened, or was lost.",
        "Check the host, the port, the credentials, and that the server is running.";
    Sql = "sql",
        "The database rejected a statement or a value.",
        "Correct the SQL, the table or the row that the database's message names.";
    Deadlock = "deadlock",
        "A step waits for a database lock that another step of the same run holds.",
        "Set the commit size to 1, or make the transformation database transactional.";
    Request = "request",
        "An HTTP, FTP, SFTP or mail server rejected a request.",
        "Correct the request according to the server's response.";
    Script = "script",
        "A script or expression cannot be compiled, or raised an error.",
        "Correct the script at the position that the message gives.";
    Process = "process",
        "An external program cannot be started, or reported a failure.",
        "Check the command, and its output in the log.";
    ErrorThreshold = "error-threshold",
        "More rows were rejected than the step's error handling allows.",
        "Correct the rows that the error hop received, or raise the threshold.";
    Abort = "abort",
        "An Abort step, an Abort job entry or a script ended the run.",
        "Check the condition that leads to it.";
    EntryFailed = "entry-failed",
        "The result of a job entry is a failure, and no later entry handles it.",
        "Read the entry's log, or add a hop that is followed on failure.";
    ResourceLimit = "resource-limit",
        "A value, an input or the run exceeds a memory, size or nesting limit.",
        "Reduce the input, or raise `--memory` if the message names it.";
    Spill = "spill",
        "Rows that exceed the memory limit cannot be written to, or read from, a temporary file.",
        "Free space in the temporary directory, or raise `--memory`.";
    Timeout = "timeout",
        "An operation did not complete within its timeout.",
        "Check the server that it waits for, or raise the timeout.";
    Internal = "internal",
        "Samovar has a defect.",
        "Report it with the text on standard error.";
    #[default]
    #[serde(other)]
    Unclassified = "unclassified",
        "The step or job entry failed with an error that has no specific code.",
        "Read the message in the log of the run.";
}

impl std::fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl From<std::io::ErrorKind> for ErrorCode {
    /// A kind that can arise in both reading and writing is `Unclassified`, so that the caller's default code applies.
    fn from(kind: std::io::ErrorKind) -> Self {
        use std::io::ErrorKind::*;
        match kind {
            NotFound => Self::FileNotFound,
            StorageFull | QuotaExceeded | ReadOnlyFilesystem | FileTooLarge | WriteZero => Self::FileUnwritable,
            InvalidData => Self::MalformedInput,
            ConnectionRefused | ConnectionReset | ConnectionAborted | NotConnected | HostUnreachable
            | NetworkUnreachable | NetworkDown => Self::Connection,
            TimedOut => Self::Timeout,
            OutOfMemory => Self::ResourceLimit,
            _ => Self::Unclassified,
        }
    }
}

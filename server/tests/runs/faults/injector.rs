//! Injects a fault into the first file operation of a process, then the second, and so on, through `LD_PRELOAD`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::NamedTempFile;

/// `injector.c` documents each kind, and matches on the variant names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    Refuse,
    FillDisk,
    Kill,
    Stop,
}

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let temp_library = NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap().into_temp_path();
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("injector.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runs/faults/injector.c");
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", source, "-ldl", "-o"])
            .arg(&temp_library)
            .status()
            .unwrap()
            .success()
    );
    temp_library.persist(&library).unwrap();
    library
});

pub struct Fault {
    pub kind: FaultKind,
    operation_number: usize,
    report_file: NamedTempFile,
}

impl Fault {
    /// Configures `command` to inject this fault. Only operations on files under `directory` are counted.
    pub fn inject_into(&self, command: &mut Command, directory: &Path) {
        command.env("LD_PRELOAD", &*LIBRARY).env("FAULT_UNDER", directory).env("FAULT_NOTE", self.report_file.path());
        command.env("FAULT", format!("{:?}", self.kind)).env("FAULT_AT", self.operation_number.to_string());
    }

    /// Returns the operation that the fault was injected into, and its file. Empty if the process performed fewer
    /// operations.
    pub fn read_faulted_operation(&self) -> String {
        std::fs::read_to_string(self.report_file.path()).unwrap()
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:?} at operation {} ({})", self.kind, self.operation_number, self.read_faulted_operation())
    }
}

/// Calls `attempt` with each kind of fault at each successive operation, until the number exceeds the operation count.
pub fn sweep_faults(kinds: &[FaultKind], mut attempt: impl FnMut(&Fault)) {
    for &kind in kinds {
        let is_past_last_operation = |operation_number: &usize| {
            let fault = Fault { kind, operation_number: *operation_number, report_file: NamedTempFile::new().unwrap() };
            attempt(&fault);
            fault.read_faulted_operation().is_empty()
        };
        assert!((1..).find(is_past_last_operation) > Some(3), "the injector saw too few operations");
    }
}

//! Whether a run may have side effects.

use samovar_core::error::{StepResult, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessMode {
    ReadWrite,
    /// The mode of previews and of static analysis.
    ReadOnly,
}

impl AccessMode {
    pub fn allows_writes(self) -> bool {
        self == Self::ReadWrite
    }

    /// In a preview, rejects a side effect that cannot be simulated. `effect` completes "a preview does not ...".
    pub fn require_writes(self, effect: &str) -> StepResult {
        if !self.allows_writes() {
            fail!(ReadOnly, "this step cannot be previewed: a preview does not {effect}");
        }
        Ok(())
    }
}

use crate::steps::prelude::*;

/// Waits for the last input row, then outputs that row or all rows.
#[derive(Clone, Debug, Step)]
#[step(id = "BlockingStep", name = "Blocking step", family = Flow, icon = LuFence)]
pub struct BlockingStep {
    /// Output every row, not only the last.
    pub pass_all_rows: bool,

    /// The directory in which Kettle spills rows that do not fit in memory.
    #[setting(section = "Kettle's tuning", label = "Spool directory", new = "%%java.io.tmpdir%%", tuning)]
    pub directory: FilePath,
    /// The name prefix of Kettle's temporary files.
    #[setting(label = "File prefix", new = "block", tuning)]
    pub prefix: String,
    /// The number of rows Kettle keeps in memory.
    #[setting(absent = 5000, tuning)]
    pub cache_size: i32,
    /// Whether Kettle compresses its temporary files.
    #[setting(new = true, tuning)]
    pub compress: bool,
}

impl StepLogic for BlockingStep {}

use crate::steps::prelude::*;

/// Waits for a fixed duration.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "DELAY", name = "Wait for", name_zh = "等待", family = Conditions, icon = LuTimer)]
pub struct Delay {
    /// The duration, as an integer. Any other text is read as 0.
    #[setting(xml = "maximumTimeout", new = "0", integer)]
    pub time: Templated,
    /// The unit of the duration.
    #[setting(xml = "scaletime", new = "0")]
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Unit {
    #[choice(code = "0")]
    Seconds,
    #[choice(code = "1")]
    Minutes,
    #[choice(code = "2", unknown)]
    Hours,
}

impl StepLogic for Delay {}

use crate::steps::prelude::*;

/// Delays each row by a fixed duration.
#[derive(Clone, Debug, Step)]
#[step(id = "Delay", name = "Delay row", name_zh = "延迟行", family = Utility, icon = LuTimer)]
pub struct Delay {
    /// The delay, as an integer.
    #[setting(xml = "timeout", label = "Timeout", new = "1", integer)]
    pub time: Templated,
    /// The unit of the delay.
    #[setting(xml = "scaletime")]
    pub unit: TimeUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(exact)]
pub enum TimeUnit {
    #[choice(code = "milliseconds")]
    Milliseconds,
    #[choice(code = "seconds", unknown)]
    Seconds,
    #[choice(code = "minutes")]
    Minutes,
    #[choice(code = "hours")]
    Hours,
}

impl StepLogic for Delay {}

use crate::steps::prelude::*;

/// Selects a random sample of rows. The same seed selects the same rows.
#[derive(Clone, Debug, Step)]
#[step(id = "ReservoirSampling", name = "Reservoir sampling", name_zh = "数据采样", family = Statistics, icon = LuDices)]
pub struct ReservoirSampling {
    /// The number of rows to select. 0 forwards all rows, and a negative number none.
    #[setting(xml = "reservoir_sampling/sample_size", absent = "100", integer)]
    pub sample_size: Templated,
    /// The seed of the random number generator.
    #[setting(xml = "reservoir_sampling/seed", absent = "1", integer)]
    pub seed: Templated,
}

impl StepLogic for ReservoirSampling {}

use crate::steps::lookup::web_service_available::AvailabilityTimeouts;
use crate::steps::prelude::*;

/// Succeeds if a GET request for a URL gets a response with a status below 400.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "WEBSERVICE_AVAILABLE", name = "Check webservice availability", name_zh = "检查web服务是否可用")]
#[step(family = Conditions, icon = LuActivity)]
pub struct WebServiceAvailable {
    /// The URL to request.
    #[setting(label = "URL", required)]
    pub url: Templated,
    pub timeouts: AvailabilityTimeouts,
}

impl StepLogic for WebServiceAvailable {}

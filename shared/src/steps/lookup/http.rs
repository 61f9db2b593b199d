use crate::steps::common::formats::{HttpAccessSettings, Parameter, ResponseFields, Timeouts, UrlSettings};
use crate::steps::prelude::*;

/// Sends a GET request for each row, and adds the response. Status 401 is the only status that is an error.
#[derive(Clone, Debug, Step)]
#[step(id = "HTTP", name = "HTTP client", name_zh = "HTTP客户端", family = Lookup, icon = LuGlobe, error_hop)]
pub struct Http {
    pub endpoint: UrlSettings,
    /// The query parameters to append to the URL.
    #[setting(xml = "lookup/arg")]
    pub parameters: Vec<Parameter>,
    /// The headers to send.
    #[setting(xml = "lookup/header")]
    pub headers: Vec<Parameter>,

    /// The encoding of a response that does not declare one.
    #[setting(section = "Response", new = "UTF-8")]
    pub encoding: EncodingName,
    pub response: ResponseFields,

    #[setting(section = "Connection")]
    pub access: HttpAccessSettings,
    pub timeouts: Timeouts,
}

impl StepLogic for Http {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        self.response.append_fields(row, cx.variables);
    }
}

use crate::steps::common::formats::{HttpAccessSettings, Parameter, ResponseFields, Timeouts, UrlSettings};
use crate::steps::prelude::*;

/// Sends a POST request for each row, and adds the response. Status 401 is the only status that is an error.
#[derive(Clone, Debug, Step)]
#[step(id = "HTTPPOST", name = "HTTP post", name_zh = "HTTP 提交", family = Lookup, icon = LuSend, error_hop)]
pub struct HttpPost {
    pub endpoint: UrlSettings,
    /// The field whose text is the request's body, instead of any parameters.
    #[setting(xml = "requestEntity", label = "Request body field", variables)]
    pub body_field: InputField,
    /// The request body field contains the path of a file whose bytes are sent.
    #[setting(xml = "postafile", label = "Post a file", when = "body_field")]
    pub post_file: bool,
    /// The encoding of the request's text.
    #[setting(new = "UTF-8")]
    pub encoding: EncodingName,
    /// The form parameters and headers. The content type is `text/xml` unless a header overrides it.
    #[setting(xml = "lookup/arg", label = "Body parameters")]
    pub arguments: Vec<Argument>,
    /// As in Kettle, these too are sent as a form in the body, instead of the body parameters.
    #[setting(xml = "lookup/query", label = "Query parameters")]
    pub query: Vec<Parameter>,

    #[setting(section = "Response")]
    pub response: ResponseFields,

    #[setting(section = "Connection")]
    pub access: HttpAccessSettings,
    pub timeouts: Timeouts,
}

#[derive(Clone, Debug, Settings)]
pub struct Argument {
    pub parameter: Parameter,
    /// Send the parameter as a header.
    pub header: bool,
}

impl StepLogic for HttpPost {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        self.response.append_fields(row, cx.variables);
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        let has_body = !self.body_field.is_empty();
        let has_query = !self.query.is_empty();
        if (has_body || has_query) && self.arguments.iter().any(|argument| !argument.header) {
            cx.report_warning(
                "ignored-setting",
                "lookup/arg",
                "the body parameters are not sent: the request body field or the query parameters replace them",
            );
        }
        if has_body && has_query {
            cx.report_warning(
                "ignored-setting",
                "lookup/query",
                "the query parameters are not sent; put them in the URL",
            );
        }
    }
}

use crate::steps::common::formats::{HttpAccessSettings, ResponseFields, UrlSettings};
use crate::steps::prelude::*;

/// Sends an HTTP request with any method for each row, and adds the response, whatever its status.
#[derive(Clone, Debug, Step)]
#[step(id = "Rest", name = "REST client", name_zh = "REST 客户端", family = Lookup, icon = LuWebhook, error_hop)]
pub struct Rest {
    pub endpoint: UrlSettings,
    /// GET, POST, PUT, PATCH, DELETE, HEAD or OPTIONS. It decides whether a body and parameters are sent.
    #[setting(new = "GET")]
    pub method: Templated,
    /// Read each request's method from a field.
    #[setting(xml = "dynamicMethod", label = "Method from a field")]
    pub method_in_field: bool,
    /// The field that contains the method.
    #[setting(xml = "methodFieldName", variables, when = "method_in_field", required)]
    pub method_field: InputField,
    /// The field whose text is the body of a POST, PUT or PATCH.
    #[setting(xml = "bodyField", label = "Request body field", variables, lenient)]
    pub body_field: InputField,
    /// The media type of the body, unless a Content-Type header sets it.
    #[setting(xml = "applicationType", label = "Content type")]
    pub media_type: MediaType,
    /// The headers to send.
    #[setting(xml = "headers/header")]
    pub headers: Vec<RestParameter>,
    /// The query parameters to append to the URL. As in Kettle, they are sent only with POST, PUT, PATCH and DELETE.
    #[setting(xml = "parameters/parameter")]
    pub parameters: Vec<RestParameter>,
    /// The parameters to append to the URL path as `;name=value`, for POST, PUT, PATCH and DELETE.
    #[setting(xml = "matrixParameters/matrixParameter")]
    pub matrix_parameters: Vec<RestParameter>,

    #[setting(section = "Response")]
    pub response: ResponseFields,

    #[setting(section = "Connection")]
    pub access: HttpAccessSettings,
    /// Send the credentials without waiting for a challenge. Samovar always does.
    #[setting(tuning)]
    pub preemptive: bool,
    /// A JKS or PEM file with the certificates to trust, instead of the system's.
    #[setting(xml = "trustStoreFile", native_path)]
    pub trust_store: FilePath,
    /// The password of the trust store.
    #[setting(xml = "trustStorePassword", when = "trust_store")]
    pub trust_store_password: Password,
}

#[derive(Clone, Debug, Settings)]
pub struct RestParameter {
    /// The field that contains the value.
    #[setting(variables, lenient)]
    pub field: InputField,
    /// The name of the parameter or header.
    pub name: Templated,
}

/// Each label is the content type that is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
#[choice(exact)]
pub enum MediaType {
    #[choice(code = "TEXT PLAIN", label = "text/plain")]
    Text,
    #[choice(code = "JSON", label = "application/json")]
    Json,
    #[choice(code = "XML", label = "application/xml")]
    Xml,
    #[choice(code = "TEXT XML", label = "text/xml")]
    TextXml,
    #[choice(code = "FORM URLENCODED", label = "application/x-www-form-urlencoded")]
    Form,
    #[choice(code = "OCTET STREAM", label = "application/octet-stream")]
    Bytes,
    #[choice(code = "XHTML", label = "application/xhtml+xml")]
    Xhtml,
    #[choice(code = "ATOM XML", label = "application/atom+xml")]
    Atom,
    #[choice(code = "SVG XML", label = "application/svg+xml")]
    Svg,
}

pub fn allows_body(method: &str) -> bool {
    matches!(method, "POST" | "PUT" | "PATCH")
}

pub fn allows_parameters(method: &str) -> bool {
    allows_body(method) || method == "DELETE"
}

impl StepLogic for Rest {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        self.response.append_fields(row, cx.variables);
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        let is_read_method = matches!(&*self.method, "GET" | "HEAD" | "OPTIONS") && !self.method_in_field;
        if is_read_method && !(self.parameters.is_empty() && self.matrix_parameters.is_empty()) {
            let message = format!("parameters are not sent with {}; put them in the URL", self.method);
            cx.report_warning("ignored-setting", "parameters/parameter", message);
        }
    }
}

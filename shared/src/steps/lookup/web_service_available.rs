use crate::steps::prelude::*;

/// Adds whether a GET request for the URL in a field gets a response with a status below 400.
#[derive(Clone, Debug, Step)]
#[step(id = "WebServiceAvailable", name = "Check if webservice is available", name_zh = "检查web服务是否可用")]
#[step(family = Lookup, icon = LuActivity, error_hop)]
pub struct WebServiceAvailable {
    /// The field that contains the URL. An empty value is an error.
    #[setting(xml = "urlField", label = "URL field", required)]
    pub url_field: InputField,
    pub timeouts: AvailabilityTimeouts,
    /// The Boolean output field.
    #[setting(xml = "resultfieldname", new = "result", required)]
    pub result_field: NewField,
}

#[derive(Clone, Debug, Settings)]
pub struct AvailabilityTimeouts {
    /// The timeout for connecting. If empty or 0, ten minutes.
    #[setting(xml = "connectTimeOut", label = "Connect timeout (ms)", new = "0", integer)]
    pub connect: Templated,
    /// The timeout for the response. If empty or 0, ten minutes.
    #[setting(xml = "readTimeOut", label = "Read timeout (ms)", new = "0", integer)]
    pub read: Templated,
}

impl StepLogic for WebServiceAvailable {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.push(Field::new(&self.result_field, ValueType::Boolean));
    }
}

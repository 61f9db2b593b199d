use crate::steps::common::formats::HttpAccessSettings;
use crate::steps::prelude::*;

/// Calls an operation of a SOAP 1.1 service with values from the input rows, and outputs rows from its response.
#[derive(Clone, Debug, Step)]
#[step(id = "WebServiceLookup", name = "Web services lookup", name_zh = "Web 服务查询", family = Lookup)]
#[step(icon = LuWebhook, input = Optional)]
pub struct WebServiceLookup {
    /// The URL or path of the WSDL 1.1 document, which has the address of the service.
    #[setting(xml = "wsURL", label = "WSDL URL", required)]
    pub url: Templated,
    /// The name of the operation in the WSDL document.
    #[setting(xml = "wsOperation", required)]
    pub operation: String,
    /// The name of the request's element. If empty, the name of the operation.
    #[setting(xml = "wsOperationRequest")]
    pub request_element: String,
    /// The namespace of the request's element. If empty, the target namespace of the WSDL document.
    #[setting(xml = "wsOperationNamespace")]
    pub namespace: String,
    pub access: HttpAccessSettings,

    /// The parameters of the operation. A null value is sent as `xsi:nil`.
    #[setting(section = "Request", xml = "fieldsIn/field")]
    pub parameters: Vec<SoapParameter>,
    /// The number of input rows in each request. Use more than 1 only if the operation accepts a list.
    #[setting(xml = "callStep", label = "Rows per call", absent = 1000, new = 1)]
    pub rows_per_call: i64,
    /// The element that encloses the list of rows, if the operation accepts a list.
    #[setting(xml = "wsInFieldContainer")]
    pub list_element: String,
    /// The element that encloses the parameters of each row in that list.
    #[setting(xml = "wsInFieldArgument")]
    pub item_element: String,

    /// The output fields, and the elements of the response that they are read from.
    #[setting(section = "Response", xml = "fieldsOut/field")]
    pub results: Vec<SoapResult>,
    /// Start each output row with the input row, or with the last one if the request has several.
    #[setting(xml = "passingInputData", label = "Pass input data to output", new = true)]
    pub passes_input: bool,
    /// Find rows by the result element. Otherwise, the children of the response's element are the fields or the rows.
    #[setting(xml = "compatible", label = "v2.x/3.0 compatibility mode", absent = true, new = false)]
    pub is_compatible: bool,
    /// The element that is each output row.
    #[setting(xml = "wsOutFieldArgument", when = "is_compatible")]
    pub result_element: String,
    /// The element that encloses the output fields, if there is no result element.
    #[setting(xml = "wsOutFieldContainer", when = "is_compatible & !result_element")]
    pub result_container: String,
    /// Output the whole response as the first output field.
    #[setting(xml = "reply_as_string", label = "Return the complete reply as a string", when = "!is_compatible")]
    pub returns_whole_response: bool,
    /// The element that is each output row, at any depth of the response.
    #[setting(when = "!is_compatible & !returns_whole_response")]
    pub repeating_element: String,
}

#[derive(Clone, Debug, Settings)]
pub struct SoapParameter {
    /// The input field.
    #[setting(required)]
    pub name: InputField,
    pub element: SoapElement,
}

#[derive(Clone, Debug, Settings)]
pub struct SoapResult {
    /// The output field.
    #[setting(required)]
    pub name: NewField,
    pub element: SoapElement,
}

#[derive(Clone, Debug, Settings)]
pub struct SoapElement {
    /// The name of the element.
    #[setting(xml = "wsName", label = "Element", required)]
    pub element_name: String,
    /// Its XML Schema type, such as `string`, `int`, `decimal`, `boolean`, `date` or `dateTime`.
    #[setting(xml = "xsdType", label = "XSD type", new = "string")]
    pub type_name: String,
}

impl SoapElement {
    /// Returns `None` for a type that is not one of Kettle's simple types.
    pub fn get_value_type(&self) -> Option<ValueType> {
        Some(match &*self.type_name.to_ascii_lowercase() {
            // Kettle has no numeric mapping for `float` and `long`.
            "string" | "float" | "long" => ValueType::String,
            "int" | "integer" | "short" => ValueType::Integer,
            "double" => ValueType::Number,
            "decimal" => ValueType::BigNumber,
            "boolean" => ValueType::Boolean,
            "date" | "time" | "datetime" => ValueType::Date,
            "base64binary" => ValueType::Binary,
            _ => return None,
        })
    }
}

impl StepLogic for WebServiceLookup {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.passes_input {
            cx.clear_fields(row);
        }
        for result in &self.results {
            row.push(Field::new(&result.name, result.element.get_value_type().unwrap_or(ValueType::String)));
        }
    }
}

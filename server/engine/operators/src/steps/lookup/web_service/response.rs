//! Extracts output rows from the envelope of a SOAP response. Elements are matched by their local names.

use samovar_formats::text::decode_strictly;
use samovar_formats::xml::{ElementRef, Tree, get_local_name};
use samovar_shared::steps::lookup::web_service::WebServiceLookup;
use samovar_shared::value::Charset;

use super::xsd_values::XsdCodec;
use crate::prelude::*;

type Row = Vec<Value<'static>>;

pub struct ResponseParser<'a> {
    step: &'a WebServiceLookup,
    /// One for each of the step's results.
    codecs: Vec<XsdCodec>,
}

impl<'a> ResponseParser<'a> {
    pub fn new(step: &'a WebServiceLookup, format_settings: &FormatSettings) -> Self {
        Self {
            step,
            codecs: step.results.iter().map(|result| XsdCodec::new(&result.element, format_settings)).collect(),
        }
    }

    /// Fails for a fault, and for any HTTP `status` but 2xx.
    pub fn parse_rows(&self, status: u16, content: Vec<u8>, charset: Option<Charset>) -> StepResult<Vec<Row>> {
        let tree = Tree::parse(&content, charset);
        let body = tree.as_ref().ok().and_then(|tree| tree.find_elements("Body").next());
        let response = body.and_then(|body| body.iter_children().next());
        if let Some(fault) = response.filter(|response| response.get_local_name() == "Fault") {
            let texts =
                ["faultcode", "faultstring"].map(|name| fault.find_descendants(name).next().map(ElementRef::get_text));
            fail!(Request, "the service responded with the fault {}", texts.map(Option::unwrap_or_default).join(": "));
        }
        if status / 100 != 2 {
            fail!(Request, "the server responded with status {status}");
        }
        if !self.step.is_compatible && self.step.returns_whole_response {
            let text = decode_strictly(content, charset.unwrap_or(Charset::UTF_8))?;
            return Ok(vec![self.codecs.iter().take(1).map(|_| text.clone().into()).collect()]);
        }
        match (body, &tree) {
            (Some(body), _) => self.extract_rows(body),
            // A one-way operation has no envelope.
            (None, _) if content.is_empty() => Ok(Vec::new()),
            (None, Ok(_)) => fail!(MalformedInput, "the response is not a SOAP envelope"),
            (None, Err(error)) => Err(error.clone()).with_context(|| "the response"),
        }
    }

    fn extract_rows(&self, body: ElementRef) -> StepResult<Vec<Row>> {
        let step = self.step;
        let row_name = match step.is_compatible {
            true if step.result_element.is_empty() => &step.result_container,
            true => &step.result_element,
            false => &step.repeating_element,
        };
        let row_elements: Vec<_> = match body.iter_children().next() {
            _ if !row_name.is_empty() => body.find_descendants(get_local_name(row_name)).collect(),
            None => Vec::new(),
            Some(response) if step.results.len() == 1 && self.is_result(response) => vec![response],
            Some(response) if response.iter_children().any(|child| self.is_result(child)) => vec![response],
            Some(response) => response.iter_children().collect(),
        };
        row_elements.into_iter().filter_map(|element| self.extract_row(element).transpose()).collect()
    }

    fn is_result(&self, element: ElementRef) -> bool {
        self.step.results.iter().any(|result| get_local_name(&result.element.element_name) == element.get_local_name())
    }

    /// Reads each field from a child of `row_element`, or else from that element. Returns `None` if it has no field.
    fn extract_row(&self, row_element: ElementRef) -> StepResult<Option<Row>> {
        let mut row = Row::new();
        let mut has_field = false;
        for (result, codec) in self.step.results.iter().zip(&self.codecs) {
            let name = get_local_name(&result.element.element_name);
            let element =
                row_element.iter_children().chain([row_element]).find(|element| element.get_local_name() == name);
            has_field |= element.is_some();
            row.push(match element {
                None => Value::Null,
                Some(element) if matches!(element.get_attribute("nil"), Some("true" | "1")) => Value::Null,
                Some(element)
                    if codec.value_type.is_none()
                        && (!self.step.is_compatible || element.iter_children().next().is_some()) =>
                {
                    element.to_xml()?.into()
                }
                Some(element) => codec.parse_value(element.get_text()).in_field(&result.name)?,
            });
        }
        Ok(has_field.then_some(row))
    }
}

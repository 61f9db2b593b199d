//! Builds the envelope of a SOAP request, one input row at a time.

use samovar_formats::text::TextColumn;
use samovar_formats::xml::{XmlWriter, check_name};
use samovar_io::network::http::{HttpRequest, MAX_BODY_BYTES, Method};
use samovar_shared::steps::lookup::web_service::WebServiceLookup;
use samovar_shared::value::Charset;

use super::wsdl::OperationBinding;
use super::xsd_values::XsdCodec;
use crate::prelude::*;

struct Parameter {
    tag: String,
    column: TextColumn,
    codec: XsdCodec,
    is_in_header: bool,
}

pub struct RequestBuilder {
    address: String,
    namespace: String,
    soap_action: String,
    /// The operation's element, and then the list's, if any.
    enclosing_tags: Vec<String>,
    item_tag: Option<String>,
    parameters: Vec<Parameter>,
    /// The header elements of the request's first row.
    header: String,
    /// The body elements of the request's rows so far.
    body: String,
    pub row_count: usize,
}

impl RequestBuilder {
    pub fn new(
        step: &WebServiceLookup,
        binding: OperationBinding,
        input: &Fields,
        cx: &StepContext,
    ) -> StepResult<Self> {
        let build_tag = |name: &str, is_qualified: bool| {
            check_name(name).map(|()| if is_qualified { format!("ns:{name}") } else { name.to_owned() })
        };
        let build_optional_tag = |name: &str| (!name.is_empty()).then(|| build_tag(name, true)).transpose();
        let mut parameters = Vec::new();
        for parameter in &step.parameters {
            let is_in_header = binding.header_names.contains(&parameter.element.element_name);
            parameters.push(Parameter {
                tag: build_tag(&parameter.element.element_name, binding.is_qualified)?,
                column: TextColumn::from_name(input, &parameter.name, cx.format_settings())?,
                codec: XsdCodec::new(&parameter.element, cx.format_settings()),
                is_in_header,
            });
        }
        let request_element = if step.request_element.is_empty() { &step.operation } else { &step.request_element };
        let namespace = if step.namespace.is_empty() { binding.target_namespace } else { step.namespace.clone() };
        let default_action = || format!("{}/{}", namespace.trim_end_matches('/'), step.operation);
        Ok(Self {
            address: binding.address,
            soap_action: binding.soap_action.unwrap_or_else(default_action),
            enclosing_tags: [build_tag(request_element, true)?]
                .into_iter()
                .chain(build_optional_tag(&step.list_element)?)
                .collect(),
            item_tag: build_optional_tag(&step.item_element)?,
            namespace,
            parameters,
            header: String::new(),
            body: String::new(),
            row_count: 0,
        })
    }

    /// `row` is a single-row batch.
    pub fn add_row(&mut self, row: &Batch) -> StepResult {
        if self.row_count == 0 {
            self.header = self.format_parameters(row, true)?;
        }
        let elements = self.format_parameters(row, false)?;
        match &self.item_tag {
            Some(tag) => self.body += &format!("<{tag}>{elements}</{tag}>"),
            None => self.body += &elements,
        }
        self.row_count += 1;
        if self.body.len() > MAX_BODY_BYTES {
            fail!(
                ResourceLimit,
                "the request is larger than the limit of {} GB; lower \"Rows per call\"",
                MAX_BODY_BYTES >> 30
            );
        }
        Ok(())
    }

    fn format_parameters(&self, row: &Batch, is_header: bool) -> StepResult<String> {
        let mut writer = XmlWriter::new(Charset::UTF_8);
        for Parameter { tag, column, codec, .. } in
            self.parameters.iter().filter(|parameter| parameter.is_in_header == is_header)
        {
            writer.start_element(tag);
            let text = codec.format_value(column.get_value(row, 0), column.format());
            let write_result = text.and_then(|text| match text {
                Some(text) => writer.write_content(&text),
                None => writer.write_attribute("xsi:nil", "true"),
            });
            write_result.in_field(&column.format().field().name)?;
            writer.end_element(tag);
        }
        Ok(writer.take_text())
    }

    /// Returns the request for the rows added so far, and starts an empty one.
    pub fn take_request(&mut self) -> StepResult<HttpRequest> {
        let mut writer = XmlWriter::new(Charset::UTF_8);
        writer.write_declaration("UTF-8");
        writer.start_element("soapenv:Envelope");
        writer.write_attribute("xmlns:soapenv", "http://schemas.xmlsoap.org/soap/envelope/")?;
        writer.write_attribute("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")?;
        writer.write_attribute("xmlns:ns", &self.namespace)?;
        writer.write_raw(&["<soapenv:Header>", &self.header, "</soapenv:Header><soapenv:Body>"]);
        self.enclosing_tags.iter().for_each(|tag| writer.start_element(tag));
        writer.write_raw(&[&std::mem::take(&mut self.body)]);
        self.enclosing_tags.iter().rev().for_each(|tag| writer.end_element(tag));
        writer.write_raw(&["</soapenv:Body></soapenv:Envelope>"]);
        self.row_count = 0;
        let mut request =
            HttpRequest::new(Method::POST, &self.address).with_context(|| "the address in the WSDL document")?;
        request.headers.push(("Content-Type".to_owned(), "text/xml;charset=UTF-8".to_owned()));
        request.headers.push(("SOAPAction".to_owned(), format!("\"{}\"", self.soap_action)));
        request.body = Some(writer.take_text().into_bytes());
        Ok(request)
    }
}

use samovar_jvm::xml::{XmlOperation, XmlResult, XmlSource, XmlTask};
use samovar_shared::entries::xml::validators::{DtdValidator, XsdValidatorEntry};

use crate::common::jaxp::{XmlProcessor, require_file};
use crate::entries::prelude::*;

impl Action for XsdValidatorEntry {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let schema = XmlSource::File(require_file(cx, &cx.substitute(&self.schema_file), "XSD")?.into());
        let operation = XmlOperation::ValidateSchema { allows_external_entities: self.allow_external_entities };
        // As in Kettle, an invalid document counts no error.
        let result = validate_file(cx, operation, &self.xml_file, schema).await?;
        Ok(result.inspect_err(|message| cx.logger().write(LogLevel::Error, message)).is_ok())
    }
}

impl Action for DtdValidator {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let dtd = match self.uses_doctype {
            true => XmlSource::None,
            false => XmlSource::File(require_file(cx, &cx.substitute(&self.dtd_file), "DTD")?.into()),
        };
        match validate_file(cx, XmlOperation::ValidateDtd, &self.xml_file, dtd).await? {
            Ok(_) => Ok(true),
            Err(message) => fail!(MalformedInput, "{message}"),
        }
    }
}

async fn validate_file(
    cx: &ExecutionContext,
    operation: XmlOperation<'_>,
    file_setting: &str,
    definition: XmlSource<'_>,
) -> StepResult<XmlResult> {
    let name = cx.substitute(file_setting);
    let document = XmlSource::File(require_file(cx, &name, "XML")?.into());
    let tasks = [XmlTask { document, definition, parameters: Vec::new() }];
    let result = XmlProcessor::start(cx, operation).await?.process(&tasks).await?.remove(0);
    Ok(result.map_err(|message| format!("{name} is invalid: {message}")))
}

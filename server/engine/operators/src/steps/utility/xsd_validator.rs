use samovar_jvm::xml::{XmlOperation, XmlResult, XmlSource, XmlTask};
use samovar_shared::steps::utility::xsd_validator::{SchemaSource, XsdValidator};

use crate::common::jaxp::{MAX_TASKS, RowSource, XmlProcessor, require_file};
use crate::prelude::*;

impl Operator for XsdValidator {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let document = RowSource::from_field(cx, &input, &self.xml_field, self.field_is_path)?;
        let schema = match self.schema_source {
            SchemaSource::File => RowSource::File(require_file(cx, &cx.substitute(&self.schema_file), "XSD")?),
            SchemaSource::Field => RowSource::from_field(cx, &input, &self.schema_field, true)?,
            SchemaSource::Document if self.allow_external_entities => RowSource::None,
            SchemaSource::Document => {
                fail!(InvalidSetting, "to load the schema that a document names, enable \"Allow external entities\"")
            }
        };
        let operation = XmlOperation::ValidateSchema { allows_external_entities: self.allow_external_entities };
        let mut processor = XmlProcessor::start(cx, operation).await?;
        while let Some(batch) = cx.next().await? {
            for rows in batch.chunks(MAX_TASKS) {
                let mut rejects = Rejects::default();
                let mut tasks = Vec::new();
                for row_index in 0..rows.len() {
                    let document = document.get_source(&rows, row_index);
                    if let XmlSource::File(name) = &document
                        && let Err(error) = require_file(cx, name, "XML")
                    {
                        rejects.add(row_index, RowError::new("XSD001", error));
                    }
                    let definition = schema.get_source(&rows, row_index);
                    tasks.push(XmlTask { document, definition, parameters: Vec::new() });
                }
                let results = processor.process(&tasks).await?;
                let output = rows.extend(&fields, build_columns(self, &results, cx));
                cx.emit_processed(ProcessedBatch::new(rows, output, rejects)).await?;
            }
        }
        Ok(())
    }
}

fn build_columns(step: &XsdValidator, results: &[XmlResult], cx: &StepContext) -> Vec<Column> {
    let verdicts = if step.outputs_text {
        let texts = [&step.invalid_text, &step.valid_text].map(|text| cx.substitute(text));
        let select_text =
            |result: &XmlResult| Some(&texts[usize::from(result.is_ok())]).filter(|text| !text.is_empty());
        Values::String(results.iter().map(select_text).collect())
    } else {
        Values::Boolean(results.iter().map(|result| Some(result.is_ok())).collect())
    };
    let messages =
        step.has_message_field().then(|| Values::String(results.iter().map(|result| result.as_ref().err()).collect()));
    [verdicts].into_iter().chain(messages).map(Column::from).collect()
}

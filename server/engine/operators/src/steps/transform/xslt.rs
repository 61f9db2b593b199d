use samovar_jvm::xml::{XmlOperation, XmlTask};
use samovar_shared::steps::common::xslt::XsltProcessor;
use samovar_shared::steps::transform::xslt::Xslt;

use crate::common::jaxp::{MAX_TASKS, RowSource, XmlProcessor, require_file};
use crate::prelude::*;

impl Operator for Xslt {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let document = RowSource::from_field(cx, &input, &self.xml_field, false)?;
        let stylesheet = match self.uses_stylesheet_field {
            true => RowSource::from_field(cx, &input, &self.stylesheet_field, self.field_is_path)?,
            false => RowSource::File(require_file(cx, &cx.substitute(&self.stylesheet_file), "XSL")?),
        };
        let mut parameters = Vec::new();
        for parameter in &self.parameters {
            let column_index = find_column_index(&input, &cx.substitute(&parameter.field))?;
            parameters.push((cx.substitute(&parameter.name), column_index));
        }
        let output_properties: Vec<_> =
            self.output_properties.iter().map(|property| property.resolve(cx.variables())).collect();
        let operation = XmlOperation::Transform {
            uses_saxon: self.processor == XsltProcessor::Saxon,
            allows_extensions: cx.io().allows_writes(),
            streams_output: false,
            output_properties: &output_properties,
        };
        let mut processor = XmlProcessor::start(cx, operation).await?;
        while let Some(batch) = cx.next().await? {
            for rows in batch.chunks(MAX_TASKS) {
                let build_task = |row_index| XmlTask {
                    document: document.get_source(&rows, row_index),
                    definition: stylesheet.get_source(&rows, row_index),
                    parameters: Vec::from_iter(parameters.iter().map(|(name, column_index)| {
                        (name.as_str(), input[*column_index].to_java_value(rows.column(*column_index).get(row_index)))
                    })),
                };
                let tasks: Vec<_> = (0..rows.len()).map(build_task).collect();
                let results = processor.process(&tasks).await?;
                let mut rejects = Rejects::default();
                for (row_index, result) in results.iter().enumerate() {
                    if let Err(message) = result {
                        let error = RowError::new("XSLT01", Failure::new(ErrorCode::MalformedInput, message));
                        rejects.add(row_index, error.with_fields(&self.result_field));
                    }
                }
                let texts = Values::String(results.iter().map(|result| result.as_deref().ok()).collect());
                let output = rows.extend(&fields, [texts.into()]);
                cx.emit_processed(ProcessedBatch::new(rows.clone(), output, rejects)).await?;
            }
        }
        Ok(())
    }
}

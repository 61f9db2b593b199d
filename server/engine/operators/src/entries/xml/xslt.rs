use samovar_jvm::xml::{XmlOperation, XmlSource, XmlTask};
use samovar_shared::entries::xml::xslt::{ExistingOutput, XsltEntry};
use samovar_shared::steps::common::xslt::XsltProcessor;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::common::jaxp::{XmlProcessor, require_file};
use crate::entries::arguments::collect_argument_rows;
use crate::entries::file_management::names::{UNIQUE_MASK, find_unique_path};
use crate::entries::prelude::*;

impl Action for XsltEntry {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let names = [&self.xml_file, &self.stylesheet_file, &self.output_file].map(|setting| cx.substitute(setting));
        let configured_row = std::iter::once(names.each_ref().map(String::as_str));
        let rows = collect_argument_rows(cx, self.from_rows.then_some(&cx.result), configured_row)?;
        let output_properties: Vec<_> =
            self.output_properties.iter().map(|property| property.resolve(cx.variables())).collect();
        let operation = XmlOperation::Transform {
            uses_saxon: self.processor == XsltProcessor::Saxon,
            allows_extensions: cx.io().allows_writes(),
            streams_output: true,
            output_properties: &output_properties,
        };
        let mut processor = XmlProcessor::start(cx, operation).await?;
        let mut counters = ItemCounters::default();
        let mut written_count = 0;
        for names in &rows {
            let result = transform_file(self, names, &mut processor, cx).await;
            written_count += u64::from(result.is_ok());
            counters.record_result(result, cx)?;
        }
        let success = counters.evaluate_success(&mut cx.result);
        cx.result.counters.written = written_count;
        success
    }
}

async fn transform_file(
    entry: &XsltEntry,
    [xml_name, stylesheet_name, output_name]: &[String; 3],
    processor: &mut XmlProcessor,
    cx: &mut EntryContext,
) -> StepResult {
    let document = XmlSource::File(require_file(cx, xml_name, "XML")?.into());
    let definition = XmlSource::File(require_file(cx, stylesheet_name, "XSL")?.into());
    if output_name.is_empty() {
        fail!(InvalidSetting, "no output file is named");
    }
    let output = cx.files().resolve_url(output_name)?.to_absolute();
    let output = match entry.existing_output {
        _ if !output.try_exists()? => output,
        ExistingOutput::Overwrite => output,
        ExistingOutput::UniqueName => find_unique_path(&output, &format!("_{UNIQUE_MASK}"), true, cx)?,
        ExistingOutput::Skip => return Ok(()),
        ExistingOutput::Fail => fail!(FileUnwritable, "the output file {output} already exists"),
    };
    let values: Vec<_> = entry
        .parameters
        .iter()
        .map(|parameter| (cx.substitute(&parameter.name), cx.substitute(&parameter.value)))
        .collect();
    let parameters = values.iter().map(|(name, value)| (name.as_str(), Value::String(value.into()))).collect();
    let result = processor.transform_to_file(XmlTask { document, definition, parameters }, &output).await;
    result.with_context(|| format!("cannot transform {xml_name} with {stylesheet_name}"))?;
    if entry.add_to_result {
        cx.add_result_file(&output, FileKind::General);
    }
    Ok(())
}

use std::path::Path;

use samovar_formats::text::{TextColumn, append_extension};
use samovar_formats::xml::{XmlWriter, check_name};
use samovar_shared::steps::output::xml_output::{XmlContentType, XmlOutput, XmlOutputField};
use samovar_shared::value::Charset;

use crate::common::output::{OutputReservation, SplitWriter, TextFile, build_split_file_stem, write_parts};
use crate::prelude::*;

impl Operator for XmlOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let first_file = if self.naming.defer_creation { None } else { Some(self.open(cx, 0).await?) };
        write_parts(cx, (self, self), first_file, self.naming.split_every).await
    }
}

pub struct XmlFile {
    step: XmlOutput,
    file: TextFile,
    writer: XmlWriter,
    format_settings: FormatSettings,
    /// Whether an attribute with a null String value is written as "null".
    should_write_null_literal: bool,
    /// Initialized from the first batch.
    output_fields: Option<Vec<OutputField>>,
}

struct OutputField {
    name: String,
    role: XmlContentType,
    null_text: Option<String>,
    column: TextColumn,
}

impl SplitWriter for XmlOutput {
    type File = XmlFile;

    async fn open(&self, cx: &StepContext, part_index: usize) -> StepResult<XmlFile> {
        [&self.root_element, &self.row_element].into_iter().try_for_each(|name| check_name(name))?;
        let encoding = cx.substitute(&self.encoding);
        let (path, zip_entry_name) = if self.to_standard_output {
            (FileUrl::new_standard_output(), None)
        } else {
            let stem = build_split_file_stem(cx, &self.filename, &self.naming, format!("{:05}", part_index + 1))?;
            let name = append_extension(stem.clone(), &cx.substitute(&self.extension));
            let zip_entry_name =
                Path::new(&name).file_name().filter(|_| self.zipped).map(|name| name.to_string_lossy().into_owned());
            (cx.files().resolve_url(&if self.zipped { stem + ".zip" } else { name })?, zip_entry_name)
        };
        let charset = Charset::from_name(&encoding)?;
        let mut writer = XmlWriter::new(charset);
        writer.write_declaration(&encoding);
        writer.write_raw(&["\n"]);
        writer.start_element(&self.root_element);
        if !self.namespace.is_empty() {
            writer.write_attribute("xmlns", &self.namespace)?;
        }
        writer.write_raw(&["\n"]);
        Ok(XmlFile {
            step: self.clone(),
            file: TextFile::open(
                cx,
                OutputReservation::new(cx, &path, self.add_to_result)?,
                charset,
                false,
                zip_entry_name.as_deref(),
            )?,
            writer,
            format_settings: cx.format_settings().clone(),
            should_write_null_literal: cx.variables().is_enabled("KETTLE_COMPATIBILITY_XML_OUTPUT_NULL_VALUES"),
            output_fields: None,
        })
    }

    fn write(file: &mut XmlFile, rows: &Batch) -> StepResult<usize> {
        let output_fields = file.output_fields.take().map_or_else(|| file.bind_fields(rows.fields()), Ok)?;
        for row in 0..rows.len() {
            file.writer.start_element(&file.step.row_element);
            for role in [XmlContentType::Attribute, XmlContentType::Element] {
                for (index, output_field) in
                    output_fields.iter().enumerate().filter(|(_, output_field)| output_field.role == role)
                {
                    file.write_field(output_field, index == 0, rows, row)
                        .in_field(&output_field.column.format().field().name)?;
                }
            }
            file.writer.write_raw(&["</", &file.step.row_element, ">\n"]);
        }
        file.output_fields = Some(output_fields);
        file.file.write(&file.writer.take_text()).map(|()| rows.len())
    }

    fn close(mut file: XmlFile) -> StepResult<usize> {
        file.writer.write_raw(&["</", &file.step.root_element, ">\n"]);
        file.file.write(&file.writer.take_text())?;
        file.file.close().map(|()| 0)
    }
}

impl XmlFile {
    fn bind_fields(&self, input: &Fields) -> StepResult<Vec<OutputField>> {
        let bind_field = |index, field: &Field, name: &str, role, null_text: &str| {
            check_name(name).with_context(|| format!("field {:?} needs a valid XML name", field.name))?;
            let uses_null_literal =
                self.should_write_null_literal && role == XmlContentType::Attribute && field.kind == ValueType::String;
            let null_text = Some(null_text).filter(|text| !text.is_empty()).or(uses_null_literal.then_some("null"));
            let column = TextColumn::new(index, field, &self.format_settings)?;
            Ok(OutputField { name: name.to_owned(), role, null_text: null_text.map(str::to_owned), column })
        };
        if self.step.fields.is_empty() {
            return input
                .iter()
                .enumerate()
                .map(|(index, field)| bind_field(index, field, &field.name, XmlContentType::Element, ""))
                .collect();
        }
        let bind_configured_field = |XmlOutputField { value, content_type }: &XmlOutputField| {
            let index = find_column_index(input, &value.field)?;
            let format = &value.format;
            let field = input[index].clone().with_mask(&format.mask).with_size(format.length, format.precision);
            let field = field.with_symbols(&format.decimal, &format.group, &format.currency);
            bind_field(index, &field, value.get_xml_name(), *content_type, &value.null_text)
        };
        self.step.fields.iter().map(bind_configured_field).collect()
    }

    fn write_field(&mut self, output_field: &OutputField, is_first: bool, rows: &Batch, row: usize) -> StepResult {
        let text = output_field.column.get_text(rows, row);
        let is_null = output_field.column.is_null(rows, row);
        let text = output_field.null_text.as_deref().filter(|_| is_null).or(text.as_deref());
        if output_field.role == XmlContentType::Attribute {
            return text.map_or(Ok(()), |text| self.writer.write_attribute(&output_field.name, text));
        }
        // The space is written even before an omitted element (XMLOutput.writeRowToFile).
        self.writer.write_raw(&[if is_first { "" } else { " " }]);
        if !(is_null && self.step.omit_nulls && !self.step.fields.is_empty()) {
            self.writer.start_element(&output_field.name);
            text.map_or(Ok(()), |text| self.writer.write_content(text))?;
            self.writer.end_element(&output_field.name);
        }
        Ok(())
    }
}

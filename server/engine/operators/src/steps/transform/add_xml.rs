use std::collections::BTreeMap;

use samovar_formats::text::TextColumn;
use samovar_formats::xml::{XmlWriter, check_name, get_declared_prefix};
use samovar_shared::steps::transform::add_xml::{AddXml, AddXmlField};
use samovar_shared::value::Charset;

use crate::prelude::*;

/// Java's default format, used for a number whose field has no mask (AddXML.formatField).
const DEFAULT_NUMBER_MASK: &str = "#,##0.###";

impl Operator for AddXml {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let encoding = cx.substitute(&self.encoding);
        let charset = Charset::from_name(&encoding)?;
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        self.fields
            .iter()
            .map(|field| field.value.get_xml_name())
            .chain([&*self.root_element])
            .try_for_each(check_name)?;
        let columns = self
            .fields
            .iter()
            .map(|field| bind_column(field, &input, cx.format_settings()))
            .collect::<StepResult<Vec<_>>>()?;
        let step = self.clone();
        let fields = cx.build_output_fields(self, &input);
        cx.map(move |batch, rejects| {
            let texts = (0..batch.len()).map(|row| {
                let mut writer = XmlWriter::new(charset);
                if !step.omit_declaration {
                    writer.write_declaration(&encoding);
                }
                let result = write_row(&step, &columns, (batch, row), &mut writer);
                result.map(|()| writer.take_text()).map_err(|cause| rejects.add(row, RowError::fatal(cause))).ok()
            });
            Ok(batch.extend(&fields, [Values::String(texts.collect()).into()]))
        })
        .await
    }
}

fn bind_column(spec: &AddXmlField, input: &Fields, format_settings: &FormatSettings) -> StepResult<TextColumn> {
    let index = find_column_index(input, &spec.value.field)?;
    let format = &spec.value.format;
    let base_field = Field::new(&input[index].name, input[index].kind);
    let field = match (base_field.kind, format.mask.is_empty()) {
        (kind, is_mask_empty) if kind.is_numeric() => base_field
            .with_mask(if is_mask_empty { DEFAULT_NUMBER_MASK } else { &format.mask })
            .with_symbols(&format.decimal, &format.group, &format.currency),
        (kind, false) if kind.is_temporal() => base_field.with_mask(&format.mask),
        _ => input[index].clone(),
    };
    TextColumn::new(index, &field, format_settings)
}

#[derive(Default)]
struct Child<'a> {
    /// `None` for text directly inside the root element.
    name: Option<&'a str>,
    attributes: Attributes<'a>,
    text: String,
}

/// In the order in which Java's DOM writes them: namespaces first, then by name.
type Attributes<'a> = BTreeMap<(bool, &'a str), String>;

fn write_row(
    step: &AddXml,
    columns: &[TextColumn],
    (rows, row): (&Batch, usize),
    writer: &mut XmlWriter,
) -> StepResult {
    let mut root_attributes = Attributes::new();
    let mut children = Vec::<Child>::new();
    for (field, column) in step.fields.iter().zip(columns) {
        let name = field.value.get_xml_name();
        let is_null = column.is_null(rows, row);
        let text = if is_null { field.value.null_text.clone() } else { column.get_text(rows, row).unwrap_or_default() };
        if is_null && step.omit_nulls {
            continue;
        }
        if field.attribute {
            let parent = children.iter_mut().find(|child| child.name == Some(&field.parent));
            parent
                .map_or(&mut root_attributes, |parent| &mut parent.attributes)
                .insert((get_declared_prefix(name).is_none(), name), text);
        } else {
            children.push(Child { name: (name != step.root_element).then_some(name), text, ..Child::default() });
        }
    }
    let write_start_tag = |writer: &mut XmlWriter, name, attributes: &Attributes| {
        writer.start_element(name);
        attributes.iter().try_for_each(|((_, name), value)| writer.write_attribute(name, value))
    };
    write_start_tag(writer, &step.root_element, &root_attributes)?;
    for Child { name, attributes, text } in &children {
        name.map_or(Ok(()), |name| write_start_tag(writer, name, attributes))?;
        if !text.is_empty() {
            writer.write_content(text)?;
        }
        name.inspect(|name| writer.end_element(name));
    }
    writer.end_element(&step.root_element);
    Ok(())
}

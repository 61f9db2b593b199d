use samovar_formats::text::TextColumn;
use samovar_formats::xml;
use samovar_formats::xml::{Event, EventReader, get_declared_prefix, get_local_name};
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::input::xml_input_stream::{EventAttribute, XmlInputStream};
use samovar_shared::value::Charset;

use crate::common::documents::{Document, DocumentParser, DocumentProcessor, OutputLayout, RowCollector};
use crate::prelude::*;

/// The code and name of a StAX event type.
type EventType = (i64, &'static str);

const START_ELEMENT: EventType = (1, "START_ELEMENT");
const END_ELEMENT: EventType = (2, "END_ELEMENT");
const CHARACTERS: EventType = (4, "CHARACTERS");
const START_DOCUMENT: EventType = (7, "START_DOCUMENT");
const END_DOCUMENT: EventType = (8, "END_DOCUMENT");
const ATTRIBUTE: EventType = (10, "ATTRIBUTE");
const NAMESPACE: EventType = (13, "NAMESPACE");

const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";

impl Operator for XmlInputStream {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let parse_count = |text: &str| cx.substitute(text).parse().unwrap_or(0);
        let parser = StreamParser {
            step: self.clone(),
            output_attributes: self.iter_selected_attributes().map(|(attribute, _)| attribute).collect(),
            charset: Some(cx.resolve_charset(&self.encoding)?).filter(|charset| *charset != Charset::UTF_8),
            skip_count: parse_count(&self.rows_to_skip),
            limit: parse_count(&self.limit),
            cx: ExecutionContext::clone(cx),
        };
        let input = if cx.has_input() { cx.peek_input_fields().await? } else { Some(Arc::default()) };
        let Some(input) = input else { return Ok(()) };
        let name = cx.substitute(&self.filename);
        let layout = OutputLayout {
            input_indexes: (0..input.len()).collect(),
            add_to_result: self.add_to_result,
            ..OutputLayout::default()
        };
        let mut processor = DocumentProcessor::new(cx.build_output_fields(self, &input), layout, |_| Ok(parser))?;
        if self.from_field {
            return processor.read_texts(cx, &input, find_column_index(&input, &self.source_field)?).await;
        }
        if input.find_index(&name).is_none() {
            let path = cx.files().resolve_url(&name)?;
            // Kettle consumes one row to obtain the input fields, and leaves their values null.
            cx.next().await?;
            return processor.read_named_file(cx, &Batch::new_null(input, 1), path, name).await;
        }
        let names = TextColumn::from_name(&input, &name, cx.format_settings())?;
        while let Some(batch) = cx.next().await? {
            for row in batch.chunks(1) {
                let name = names.get_text(&row, 0).unwrap_or_default();
                let path = cx.files().resolve_url(&name)?;
                processor.read_named_file(cx, &row, path, name).await?;
                if processor.is_done() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

struct StreamParser {
    step: XmlInputStream,
    output_attributes: Vec<EventAttribute>,
    charset: Option<Charset>,
    skip_count: i64,
    limit: i64,
    cx: ExecutionContext,
}

impl DocumentParser for StreamParser {
    const COUNTS_ROWS: bool = false;

    fn read(&self, document: &Document, rows: &mut RowCollector) -> StepResult {
        let (file, charset) = match document {
            Document::File(_, name) => (Some(*name), self.charset),
            _ => (None, Some(Charset::UTF_8)),
        };
        let mut events = EventReader::new(xml::open_as_utf8(document.open(&self.cx)?.0, charset)?);
        let mut first_event = events.next_event()?;
        let open_elements = vec![OpenElement::default()];
        let mut emitter = RowEmitter {
            parser: self,
            rows,
            file,
            open_elements,
            element_count: 0,
            row_count: 0,
            position: events.start_position,
        };
        emitter.rows.increment_input_count();
        emitter.emit_row(START_DOCUMENT, None, None)?;
        let mut should_check_limit = true;
        while !(should_check_limit && emitter.is_at_limit()) {
            emitter.rows.increment_input_count();
            let Some(event) =
                first_event.take().map_or_else(|| events.next_event(), |first_event| Ok(Some(first_event)))?
            else {
                emitter.position = (-1, -1);
                emitter.emit_row(END_DOCUMENT, None, None)?;
                break;
            };
            emitter.position = events.position;
            should_check_limit = emitter.handle_event(event)?;
        }
        if emitter.is_at_limit() {
            emitter.rows.end_step();
        }
        Ok(())
    }
}

#[derive(Default)]
struct OpenElement {
    name: String,
    path: String,
    id: i64,
    parent_id: Option<i64>,
    /// The attributes that declare namespaces.
    namespaces: Vec<(String, String)>,
}

struct RowEmitter<'a> {
    parser: &'a StreamParser,
    rows: &'a mut RowCollector,
    file: Option<&'a str>,
    /// The document node, followed by the elements that have not ended.
    open_elements: Vec<OpenElement>,
    element_count: i64,
    /// The number of the document's rows so far, including skipped ones.
    row_count: i64,
    position: (i64, i64),
}

impl RowEmitter<'_> {
    fn is_at_limit(&self) -> bool {
        self.parser.limit > 0 && self.row_count >= self.parser.limit
    }

    fn get_current_element(&self) -> &OpenElement {
        &self.open_elements[self.open_elements.len() - 1]
    }

    /// Returns whether to check the limit after `event`. Kettle does not check it after an end tag or an event that
    /// produces no row.
    fn handle_event(&mut self, event: Event) -> StepResult<bool> {
        let step = &self.parser.step;
        let format_name = |name: &str| if step.namespaces { name.to_owned() } else { get_local_name(name).to_owned() };
        match event {
            Event::Start { name, attributes } => {
                let name = format_name(&name);
                let parent = self.get_current_element();
                let path = format!("{}/{name}", parent.path);
                let parent_id = Some(parent.id);
                let (namespaces, mut attributes): (Vec<_>, _) =
                    attributes.into_iter().partition(|(name, _)| get_declared_prefix(name).is_some());
                self.element_count += 1;
                self.open_elements.push(OpenElement {
                    name: name.clone(),
                    path,
                    id: self.element_count,
                    parent_id,
                    namespaces: namespaces.clone(),
                });
                self.emit_row(START_ELEMENT, Some(&name), None)?;
                for (name, value) in namespaces.iter().filter(|_| step.namespaces) {
                    self.emit_row(NAMESPACE, get_declared_prefix(name), Some(value))?;
                }
                self.sort_in_java_order(&mut attributes);
                for (name, value) in &attributes {
                    self.emit_row(ATTRIBUTE, Some(&format_name(name)), Some(value))?;
                }
                Ok(true)
            }
            Event::End => {
                self.emit_row(END_ELEMENT, Some(&self.get_current_element().name.clone()), None)?;
                self.open_elements.pop();
                Ok(false)
            }
            Event::Text(text) | Event::CData(text) => {
                let text = if step.trim { Trim::Both.apply(&text) } else { &text };
                let has_row = step.include_value && !text.is_empty();
                if has_row {
                    self.emit_row(CHARACTERS, Some(&self.get_current_element().name.clone()), Some(text))?;
                }
                Ok(has_row)
            }
            _ => Ok(false),
        }
    }

    /// Java's parser stores attributes in a `HashMap` keyed by QName, and returns them in bucket order.
    fn sort_in_java_order(&self, attributes: &mut [(String, String)]) {
        let bucket_count = (attributes.len() * 4).div_ceil(3).next_power_of_two().max(16) as u32;
        let compute_hash =
            |text: &str| text.encode_utf16().fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        let resolve_namespace = |prefix: &str| {
            let mut declarations = self.open_elements.iter().rev().flat_map(|element| &element.namespaces);
            let declaration = declarations.find(|(name, _)| get_declared_prefix(name) == Some(prefix));
            declaration.map_or(XML_NAMESPACE, |(_, uri)| uri.as_str())
        };
        attributes.sort_by_cached_key(|(name, _)| {
            let hash = compute_hash(get_local_name(name))
                ^ name.split_once(':').map_or(0, |(prefix, _)| compute_hash(resolve_namespace(prefix)));
            (hash ^ hash >> 16) % bucket_count
        });
    }

    fn emit_row(&mut self, (code, description): EventType, name: Option<&str>, value: Option<&str>) -> StepResult {
        self.row_count += 1;
        if self.row_count <= self.parser.skip_count {
            return Ok(());
        }
        let depth = self.open_elements.len() - 1;
        let element = &self.open_elements[depth];
        self.rows.push(self.parser.output_attributes.iter().map(|attribute| match attribute {
            EventAttribute::FileName => self.file.into(),
            EventAttribute::RowNumber => self.row_count.into(),
            EventAttribute::TypeNumber => code.into(),
            EventAttribute::TypeName => description.into(),
            EventAttribute::Line => self.position.0.into(),
            EventAttribute::Column => self.position.1.into(),
            EventAttribute::Id => element.id.into(),
            EventAttribute::ParentId => element.parent_id.into(),
            EventAttribute::Level => (depth as i64).into(),
            EventAttribute::Path => element.path.as_str().into(),
            EventAttribute::ParentPath => {
                depth.checked_sub(1).map(|parent_index| self.open_elements[parent_index].path.as_str()).into()
            }
            EventAttribute::Name => name.into(),
            EventAttribute::Value => value.into(),
        }))
    }
}

use samovar_formats::text::{Warning, WarningLog};
use samovar_formats::xml;
use samovar_formats::xml::{Event, EventReader, Node, Tree, XPath, XPathCache, XmlWriter, get_local_name};
use samovar_io::limits::read_to_vec;
use samovar_runtime::ExecutionContext;
use samovar_shared::names::is_same_name;
use samovar_shared::steps::input::get_xml_data::{GetXmlData, NodeKind, XmlField, XmlResult};
use samovar_shared::value::Charset;

use crate::common::documents::{Document, DocumentParser, DocumentProcessor, OutputLayout, RowCollector};
use crate::common::grouping::GroupingCheck;
use crate::prelude::*;

const TOKEN_START: &str = "@_";
const TOKEN_END: char = '-';

impl Operator for GetXmlData {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let [loop_text, prune_text] = [&self.loop_path, &self.prune_path].map(|path| cx.substitute(path));
        if loop_text.is_empty() {
            fail!(InvalidSetting, "Loop XPath is empty");
        }
        let to_absolute_path = |path: &str| if path.starts_with('/') { path.to_owned() } else { format!("/{path}") };
        let loop_path = XPath::parse(&to_absolute_path(&loop_text))?;
        let has_prune_path = !self.source.from_field && !prune_text.trim().is_empty();
        let Some(input) = crate::common::documents::get_input_fields(&self.source, cx).await? else { return Ok(()) };
        let layout = OutputLayout::from_options(
            &self.options,
            (0..input.len()).collect(),
            self.fields.iter().map(|field| field.repeat),
        );
        let processor = DocumentProcessor::new(cx.build_output_fields(self, &input), layout, |parser_fields| {
            let fields =
                self.fields.iter().zip(parser_fields.iter()).map(|(spec, field)| PathField::new(self, spec, field, cx));
            let fields: Vec<_> = fields.collect();
            let are_local = fields.iter().all(|field| matches!(&field.path, Some(Ok(path)) if path.is_local()));
            Ok(XmlReader {
                step: self.clone(),
                row_path_names: loop_path.get_simple_path_names().filter(|_| are_local && !has_prune_path),
                loop_path,
                prune_path_names: has_prune_path
                    .then(|| prune_text.rsplit('/').filter(|name| !name.is_empty()).map(str::to_owned).collect()),
                is_prune_path_loop_path: has_prune_path
                    && to_absolute_path(&prune_text) == to_absolute_path(&loop_text),
                fields,
                missing_is_null: cx.variables().is_enabled("KETTLE_XML_MISSING_TAG_YIELDS_NULL_VALUE"),
                warning_log: WarningLog::new(cx.logger()),
                cx: ExecutionContext::clone(cx),
            })
        })?;
        processor.read_all(cx, (&self.source, &self.options), (&input, &self.source_field)).await
    }
}

struct XmlReader {
    step: GetXmlData,
    loop_path: XPath,
    /// The names in the loop path, innermost first, if each row can be read and discarded when its element ends.
    row_path_names: Option<Vec<String>>,
    /// The names in the prune path, innermost first.
    prune_path_names: Option<Vec<String>>,
    /// Whether the prune path equals the loop path, so that each pruned element is one row.
    is_prune_path_loop_path: bool,
    fields: Vec<PathField>,
    missing_is_null: bool,
    warning_log: WarningLog,
    cx: ExecutionContext,
}

struct PathField {
    text: String,
    /// `None` if the path has tokens, and so differs per row. As in Kettle, an invalid path fails at the first row.
    path: Option<StepResult<XPath>>,
    format: TextFormat,
    grouping: GroupingCheck,
}

impl PathField {
    fn new(step: &GetXmlData, spec: &XmlField, field: &Field, cx: &StepContext) -> Self {
        let mut text = cx.substitute(&spec.xpath);
        let last_segment_offset = text.rfind('/').map_or(0, |slash| slash + 1);
        if spec.node_kind == NodeKind::Attribute && !text[last_segment_offset..].starts_with('@') {
            text.insert(last_segment_offset, '@');
        }
        let path = (!step.use_tokens || !text.contains(TOKEN_START)).then(|| XPath::parse(&text));
        let format = TextFormat::new(field, cx.format_settings());
        Self { text, path, grouping: GroupingCheck::from_format(&format), format }
    }
}

impl DocumentParser for XmlReader {
    const REJECTS_OUTPUT: bool = true;

    fn read(&self, document: &Document, rows: &mut RowCollector) -> StepResult {
        if self.step.validate {
            let (source, size) = document.open(&self.cx)?;
            let directory = match document {
                Document::File(path, _) => path.with_file_name(""),
                _ => self.cx.files().resolve_url(".")?,
            };
            xml::validate_document(&read_to_vec(source, size)?, &directory, self.cx.files())?;
        }
        match self.row_path_names.as_deref().filter(|_| matches!(document, Document::File(..))) {
            // Kettle parses the entire file first, so a malformed file produces no rows.
            Some(names) => rows.read_atomically(|rows| self.parse_document(document, Some(names), rows)),
            None => self.parse_document(document, None, rows),
        }
    }
}

impl XmlReader {
    fn parse_document(
        &self,
        document: &Document,
        row_path_names: Option<&[String]>,
        rows: &mut RowCollector,
    ) -> StepResult {
        let is_utf8 = matches!(document, Document::Text(_) | Document::Fetched { is_utf8: true, .. });
        let mut events =
            EventReader::new(xml::open_as_utf8(document.open(&self.cx)?.0, is_utf8.then_some(Charset::UTF_8))?);
        let mut tree = Tree::new(!self.step.namespace_aware);
        let mut node_count = 0;
        while let Some(event) = events.next_event()? {
            match event {
                Event::Comment(_) if self.step.ignore_comments => {}
                Event::End
                    if row_path_names.map_or_else(|| self.is_at_prune_path(&tree), |names| tree.is_open_at(names)) =>
                {
                    let nodes = match self.is_prune_path_loop_path || row_path_names.is_some() {
                        true => vec![tree.get_open_element()],
                        false => self.loop_path.find_nodes_uncached(&tree, tree.get_root())?,
                    };
                    self.read_nodes(document, &tree, nodes, &mut node_count, rows)?;
                    tree.drop_open_element();
                }
                event => tree.add_event(event)?,
            }
        }
        if self.prune_path_names.is_none() && row_path_names.is_none() {
            self.read_nodes(
                document,
                &tree,
                self.loop_path.find_nodes_uncached(&tree, tree.get_root())?,
                &mut node_count,
                rows,
            )?;
        }
        if node_count == 0 && tree.hides_default_namespace() {
            let hint = "no loop node was found; the document has a default namespace, so try \"Namespace aware\"";
            self.cx.logger().notice(document.locate_error(hint).message);
        }
        Ok(())
    }

    fn is_at_prune_path(&self, tree: &Tree) -> bool {
        let is_open = |names: &Vec<String>| {
            tree.iter_open_names().map(get_local_name).eq(names.iter().map(|name| get_local_name(name)))
        };
        self.prune_path_names.as_ref().is_some_and(is_open)
    }

    /// `node_count` is the number of the document's loop nodes read so far.
    fn read_nodes(
        &self,
        document: &Document,
        tree: &Tree,
        nodes: Vec<Node>,
        node_count: &mut usize,
        rows: &mut RowCollector,
    ) -> StepResult {
        let mut values = Vec::with_capacity(self.fields.len());
        let mut caches = vec![XPathCache::default(); self.fields.len()];
        for node in nodes {
            *node_count += 1;
            let result = (0..self.fields.len()).try_for_each(|index| {
                let name = &self.fields[index].format.field().name;
                let value = self
                    .read_value(tree, node, &values, &mut caches[index])
                    .with_context(|| format!("field {name:?}, node {node_count}"));
                value.map(|value| values.push(value))
            });
            match result {
                Ok(()) => rows.push(values.drain(..))?,
                Err(cause) => {
                    rows.reject(values.drain(..), RowError::new("GetXMLData001", document.locate_error(cause)))?
                }
            }
        }
        Ok(())
    }

    /// Reads the value of the field at index `previous_values.len()`.
    fn read_value(
        &self,
        tree: &Tree,
        node: Node,
        previous_values: &[Value],
        cache: &mut XPathCache,
    ) -> StepResult<Value<'static>> {
        let field = &self.fields[previous_values.len()];
        let spec = &self.step.fields[previous_values.len()];
        let path = match &field.path {
            Some(path) => path.as_ref().map_err(Clone::clone)?,
            None => {
                *cache = XPathCache::default();
                &XPath::parse(&self.substitute_tokens(&field.text, previous_values))?
            }
        };
        let matched_text = match spec.result {
            XmlResult::Text => path.evaluate_text(tree, node, cache)?,
            XmlResult::Xml => {
                let mut writer = XmlWriter::new(Charset::UTF_8);
                let first_node = path.find_nodes(tree, node, cache)?.into_iter().next();
                first_node
                    .map(|first_node| writer.write_fragment(tree, first_node).map(|()| writer.take_text()))
                    .transpose()?
            }
        };
        Ok(match matched_text.or_else(|| (!self.missing_is_null).then(String::new)) {
            Some(text) => {
                self.warning_log.write(Warning::from_dropped_fraction(&field.format, &text));
                field.grouping.check(&text).and_then(|()| field.format.parse(spec.trim.apply(&text)))?.into_owned()
            }
            None => Value::Null,
        })
    }

    fn substitute_tokens(&self, path: &str, previous_values: &[Value]) -> String {
        let mut segments = path.split(TOKEN_START);
        let mut text = segments.next().unwrap_or_default().to_owned();
        for segment in segments {
            let Some((name, rest)) = segment.split_once(TOKEN_END) else {
                text.extend([TOKEN_START, segment]);
                continue;
            };
            let format_token = |index: usize| {
                let text = previous_values.get(index).and_then(|value| self.cx.format_settings().to_java_string(value));
                xml::quote_literal(text.as_deref().unwrap_or("null"))
            };
            text.push_str(
                &self
                    .step
                    .fields
                    .iter()
                    .rposition(|field| is_same_name(&field.name, name))
                    .map_or(name.to_owned(), format_token),
            );
            text.push_str(rest);
        }
        text
    }
}

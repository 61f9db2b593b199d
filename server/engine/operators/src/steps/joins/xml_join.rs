use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use samovar_formats::text::TextColumn;
use samovar_formats::xml::{EventReader, Node, Tree, XPath, XmlWriter, quote_literal};
use samovar_shared::steps::StepLogic;
use samovar_shared::steps::joins::xml_join::XmlJoin;
use samovar_shared::value::Charset;

use crate::prelude::*;

/// Matches the typical path of a join by field, such as `//order[@id='?']/lines`. Captures the candidates, their key,
/// and the rest.
static KEYED_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^([^?|]+)\[\s*([\w@:./()-]+)\s*=\s*(?:'\?'|"\?")\s*\]((?:/[^?|]+)?)$"#).expect("a valid pattern")
});

impl Operator for XmlJoin {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let target = cx.find_input(&self.target_step)?;
        let source = cx.find_input(&self.source_step)?;
        let encoding = cx.substitute(&self.encoding);
        let mut writer = XmlWriter::new(Charset::from_name(&encoding)?);
        let Some(targets) = cx.next_from(target).await? else { return Ok(()) };
        let row = targets.slice(0, 1);
        let text = TextColumn::from_name(row.fields(), &self.target_field, cx.format_settings())?
            .get_text(&row, 0)
            .unwrap_or_default();
        let mut joiner =
            XmlJoiner { tree: Tree::new(false), parents: HashMap::new(), fragment_count: 0, step: self.clone() };
        joiner
            .tree
            .append_document(joiner.tree.get_root(), EventReader::from_text(&text))
            .with_context(|| "the target")?;
        if self.by_field {
            // A path that cannot be indexed is evaluated for each key, which reports any error in it.
            joiner.parents = build_parent_index(&joiner.tree, &self.xpath).unwrap_or_default();
        } else {
            joiner.find_parent(self.xpath.clone())?;
        }
        while let Some(batch) = cx.next_from(source).await? {
            let format_settings = cx.format_settings().clone();
            joiner = cx.run_blocking(move || joiner.add_fragments(&batch, &format_settings).map(|()| joiner)).await?;
        }
        if targets.len() > 1 || cx.next_from(target).await?.is_some() {
            cx.logger().notice(format!("only the first row of {:?} is used", &*self.target_step));
        }
        if self.omit_empty {
            joiner.tree.drop_empty_elements();
        }
        if !self.omit_declaration {
            writer.write_declaration(&encoding);
        }
        writer.write_document(&joiner.tree)?;
        let sources = [(&*self.target_step, &**row.fields())];
        let fields = Arc::new(self.build_output_fields(cx.name(), &Fields::new(), &sources, cx.variables()));
        cx.emit(row.extend(&fields, [Column::repeat(ValueType::String, &writer.take_text().into(), 1)?])).await
    }
}

struct XmlJoiner {
    step: XmlJoin,
    tree: Tree,
    /// Caches the element that each path matches.
    parents: HashMap<String, Node>,
    fragment_count: usize,
}

impl XmlJoiner {
    fn add_fragments(&mut self, rows: &Batch, format_settings: &FormatSettings) -> StepResult {
        let fragment_column = TextColumn::from_name(rows.fields(), &self.step.source_field, format_settings)?;
        let key =
            self.step.by_field.then(|| TextColumn::from_name(rows.fields(), &self.step.compare_field, format_settings));
        let key = key.transpose()?;
        for row in 0..rows.len() {
            self.fragment_count += 1;
            let key = key
                .as_ref()
                .map(|key| format_settings.to_java_string(&key.get_value(rows, row)).unwrap_or_default().into_owned());
            let path = key.map_or_else(|| self.step.xpath.clone(), |key| substitute_key(&self.step.xpath, &key));
            let text = fragment_column.get_text(rows, row).unwrap_or_default();
            let result = self
                .find_parent(path)
                .and_then(|parent| self.tree.append_document(parent, EventReader::from_text(&text)));
            result.with_context(|| format!("row {} of {:?}", self.fragment_count, &*self.step.source_step))?;
        }
        Ok(())
    }

    fn find_parent(&mut self, path: String) -> StepResult<Node> {
        if let Some(parent) = self.parents.get(&path) {
            return Ok(*parent);
        }
        let nodes = XPath::parse(&path)?.find_nodes_uncached(&self.tree, self.tree.get_root())?;
        let Some(parent) = nodes.into_iter().next().filter(|node| self.tree.is_element(*node)) else {
            fail!(MalformedInput, "the XPath {path:?} matches no element in the target");
        };
        self.parents.insert(path, parent);
        Ok(parent)
    }
}

/// Resolves `path` for every key in a single pass over the target, instead of one pass per key.
fn build_parent_index(tree: &Tree, path: &str) -> Option<HashMap<String, Node>> {
    let (_, [candidates, key, rest]) = KEYED_PATH.captures(path)?.extract();
    let [candidates, key, rest] = [candidates, key, &format!(".{rest}")].map(|part| XPath::parse(part).ok());
    let key = key?;
    let rest = rest?;
    let mut parents = HashMap::new();
    for candidate in candidates?.find_nodes_uncached(tree, tree.get_root()).ok()? {
        let parent =
            rest.find_nodes_uncached(tree, candidate).ok()?.into_iter().next().filter(|node| tree.is_element(*node));
        for (key, parent) in key.find_nodes_uncached(tree, candidate).ok()?.into_iter().zip(parent.into_iter().cycle())
        {
            parents.entry(substitute_key(path, &tree.get_text(key))).or_insert(parent);
        }
    }
    Some(parents)
}

/// Replaces each `?` in `path` with `key`. A quoted `?` becomes a string literal, even if `key` contains quotes.
fn substitute_key(path: &str, key: &str) -> String {
    let replace = |segment: &str| {
        segment.split("\"?\"").map(|segment| segment.replace('?', key)).collect::<Vec<_>>().join(&quote_literal(key))
    };
    path.split("'?'").map(replace).collect::<Vec<_>>().join(&quote_literal(key))
}

//! Normalizes a step to a tree of its effective settings.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use samovar_translation::translate;

use super::absent::list_absent_values;
use super::data_grid::label_cells;
use crate::document::{Document, Kind};
use crate::registry::find_type_by_kind;
use crate::secrets::{Secrets, is_literal_secret, is_secret_name, redact_text};
use crate::settings::{MASKED_PASSWORD, SemanticType, SettingKind, SettingRef};
use crate::xml::{Element, Layout, join_path};

/// A value, or a list of nodes. Children with one key are the rows of a grid.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// Matches the node with its counterpart in the other version.
    pub key: String,
    pub label: String,
    pub path: String,
    /// The canonical value, equal for equivalent values. Never displayed.
    pub value: String,
    /// The value as the form displays it, or a condition as one line.
    pub display_text: String,
    pub children: Vec<Node>,
    pub is_row: bool,
    /// A row whose position among its siblings has no effect.
    pub is_unordered: bool,
    pub is_code: bool,
    /// The value equals that of a missing tag.
    pub is_default: bool,
    /// Equal for equivalent nodes.
    pub digest: u64,
}

impl Node {
    pub fn new_leaf(key: &str, label: &str, path: &str, value: &str) -> Self {
        // Line ends within text are not changes, but a separator that is a line end is.
        let value = if value.contains('\r') && !value.trim().is_empty() {
            value.replace("\r\n", "\n")
        } else {
            value.to_owned()
        };
        let key = key.to_ascii_lowercase();
        let label = label.into();
        let path = path.into();
        Self {
            key,
            label,
            path,
            display_text: redact_text(&value),
            is_default: value.is_empty(),
            value,
            ..Self::default()
        }
        .with_digest()
    }

    pub fn new_list(key: &str, label: &str, path: &str, children: Vec<Node>) -> Self {
        Self {
            is_default: children.iter().all(|child| child.is_default && !child.is_row),
            children,
            ..Self::new_leaf(key, label, path, "")
        }
        .with_digest()
    }

    pub fn with_digest(mut self) -> Self {
        let mut children: Vec<_> = self
            .children
            .iter()
            .map(|child| (&child.key, if child.is_unordered { child.digest } else { 0 }, child.digest))
            .collect();
        children.sort_by_key(|(key, sort_digest, _)| (*key, *sort_digest));
        let mut hasher = DefaultHasher::new();
        (&self.value, children).hash(&mut hasher);
        self.digest = hasher.finish();
        self
    }

    fn into_secret(mut self) -> Self {
        self.value = crate::password::decode(&self.value, &Default::default());
        self.is_default = self.value.is_empty();
        self.display_text = if is_literal_secret(&self.value) { MASKED_PASSWORD.into() } else { self.value.clone() };
        self.with_digest()
    }

    /// The children in groups of one key, in the order that the keys first appear.
    pub fn group_children(&self) -> Vec<Vec<&Node>> {
        let mut groups = Vec::<Vec<&Node>>::new();
        let mut group_indexes = HashMap::new();
        for child in &self.children {
            let group_index = *group_indexes.entry(&child.key).or_insert(groups.len());
            if group_index == groups.len() { groups.push(vec![child]) } else { groups[group_index].push(child) }
        }
        groups
    }
}

/// Builds normalized trees. It knows which variables are used as passwords, to redact their values too.
pub(crate) struct Normalizer {
    secrets: Secrets,
}

/// Normalizes the descendants of one element.
pub(super) struct ElementNormalizer<'a> {
    /// The leaves that hold a secret, by their identities.
    secret_leaves: HashMap<usize, &'a Element>,
}

/// Children of a step that hold its position, name or description.
const STEP_LAYOUT_TAGS: [&str; 4] = ["name", "type", "description", "GUI"];
const ENTRY_LAYOUT_TAGS: [&str; 7] = ["name", "type", "description", "draw", "nr", "xloc", "yloc"];

/// Lists whose items Kettle looks up by name.
const UNORDERED_TAGS: [&str; 5] = ["slaveserver", "partitionschema", "clusterschema", "group", "attribute"];

impl Normalizer {
    pub fn new(documents: &[&Document]) -> Self {
        Self { secrets: Secrets::from_documents(documents) }
    }

    pub(super) fn for_element<'a>(&self, element: &'a Element) -> ElementNormalizer<'a> {
        let leaves = self.secrets.find_leaves(element).into_iter().filter(|leaf| is_literal_secret(&leaf.get_text()));
        ElementNormalizer { secret_leaves: leaves.map(|leaf| (leaf.get_pointer_id(), leaf)).collect() }
    }

    /// The value of the parameter or connection option `name`.
    pub fn normalize_value(&self, name: &str, path: &str, text: &str) -> Node {
        let leaf = Node::new_leaf(name, name, path, text);
        if self.secrets.is_secret(name) { leaf.into_secret() } else { leaf }
    }

    pub fn normalize_step(&self, step: &Element, kind: Kind) -> Node {
        let step_type = find_type_by_kind(kind, &step.get_string("type"));
        let mut step = step.clone();
        for (path, text) in
            step_type.map(|step_type| step_type.read(&step).list_normalized_settings()).unwrap_or_default()
        {
            step.set(path, &text, &Layout::default());
        }
        let step = &step;
        let layout_tags: &[&str] = if kind == Kind::Job { &ENTRY_LAYOUT_TAGS } else { &STEP_LAYOUT_TAGS };
        let mut read_ids: HashSet<usize> =
            layout_tags.iter().filter_map(|tag| step.find(tag)).map(Element::get_pointer_id).collect();
        let mut build_common_node = |path: &str, label: &str, absent_value: &str| {
            read_ids.extend(step.find(path).map(Element::get_pointer_id));
            let text = step.find_text(path).unwrap_or(absent_value.into());
            let leaf = Node {
                is_default: text.eq_ignore_ascii_case(absent_value),
                ..Node::new_leaf(path, label, path, &text)
            };
            let display_text = match (path, step.get_flag(path, absent_value == "Y")) {
                ("distribute", distributes) => {
                    if distributes {
                        tr_key!("round-robin")
                    } else {
                        "copy to all"
                    }
                }
                ("parallel", parallel) => {
                    if parallel {
                        tr_key!("yes")
                    } else {
                        tr_key!("no")
                    }
                }
                _ => return leaf,
            };
            Node { value: display_text.into(), display_text: translate(display_text).into(), ..leaf }.with_digest()
        };
        let common_nodes = match kind {
            Kind::Job => vec![build_common_node("parallel", "Run the next entries in parallel", "N")],
            Kind::Transformation => vec![
                build_common_node("copies", tr_key!("Copies"), "1"),
                build_common_node("distribute", "Rows to next steps", "Y"),
                build_common_node("partitioning/method", tr_key!("Partitioning"), "none"),
            ],
        };

        let setting_refs =
            step_type.iter().flat_map(|step_type| step_type.create_scope(step).iter_declared().collect::<Vec<_>>());
        let normalizer = self.for_element(step);
        let mut children: Vec<Node> =
            setting_refs.flat_map(|setting_ref| normalizer.normalize_declared(&setting_ref, &mut read_ids)).collect();
        children.extend(common_nodes);
        for (path, absent_value) in list_absent_values(&step.get_string("type"), kind) {
            read_ids.extend(
                step.find(path)
                    .filter(|leaf| leaf.get_text() == absent_value && step.find_all(path).count() == 1)
                    .map(Element::get_pointer_id),
            );
        }
        children.extend(normalizer.normalize_undeclared(step, "", &read_ids));
        let mut normalized_step = Node::new_list("", "", "", children);
        label_cells(&mut normalized_step, step);
        normalized_step
    }
}

impl ElementNormalizer<'_> {
    /// Hides the text of `node` if `element`, from which it was read, holds a secret.
    fn hide_if_secret(&self, node: Node, element: Option<&Element>) -> Node {
        match element.filter(|element| self.secret_leaves.contains_key(&element.get_pointer_id())) {
            Some(_) => Node { display_text: MASKED_PASSWORD.into(), ..node },
            None => node,
        }
    }

    /// A condition as one line, without the constants that it compares secret fields with.
    fn redact_condition(&self, setting_ref: &SettingRef) -> String {
        let mut text = setting_ref.format_value();
        setting_ref.walk(&mut |part| {
            if let Some(leaf) =
                part.find_element().and_then(|element| self.secret_leaves.get(&element.get_pointer_id()))
            {
                text = text.replace(leaf.get_text().trim(), MASKED_PASSWORD);
            }
        });
        redact_text(&text)
    }

    fn normalize_declared(&self, setting_ref: &SettingRef, read_ids: &mut HashSet<usize>) -> Vec<Node> {
        let setting = setting_ref.setting;
        let key = format!(":{}", setting.name);
        let path = setting_ref.get_path();
        match setting.kind {
            _ if setting.inert => {
                read_ids.extend(setting_ref.find_element().map(Element::get_pointer_id));
                Vec::new()
            }
            SettingKind::Group(_) if setting.optional && setting_ref.find_element().is_none() => Vec::new(),
            SettingKind::Group(_) | SettingKind::Condition => {
                // If two settings read the same tag, only the active one is compared.
                let shares_tag = |member: &SettingRef| {
                    let xml = member.setting.xml;
                    !xml.is_empty() && setting.get_members().iter().filter(|other| other.xml == xml).count() > 1
                };
                let inner = setting_ref.get_inner_scope();
                let active_members = inner.iter_declared().filter(|member| !shares_tag(member) || member.is_active());
                let members: Vec<Node> =
                    active_members.flat_map(|member| self.normalize_declared(&member, read_ids)).collect();
                if matches!(setting.kind, SettingKind::Condition) {
                    return vec![Node {
                        display_text: self.redact_condition(setting_ref),
                        ..Node::new_list(&key, setting.label, &path, members)
                    }];
                }
                members.into_iter().map(|member| Node { key: format!("{key}{}", member.key), ..member }).collect()
            }
            SettingKind::Grid(_, rows) => {
                if let crate::settings::RowStorage::Numbered(count_path) = rows
                    && !count_path.is_empty()
                {
                    read_ids.extend(
                        setting_ref
                            .get_scope_element()
                            .and_then(|scope| scope.find(count_path))
                            .map(Element::get_pointer_id),
                    );
                }
                let build_row_node = |row: &SettingRef| {
                    let mut cells = self.normalize_declared(row, read_ids);
                    let row_element = row.get_scope_element().filter(|_| rows == crate::settings::RowStorage::Repeated);
                    if let Some(element) = row_element {
                        cells.extend(self.normalize_undeclared(element, &row.get_scope_path(), read_ids));
                        read_ids.insert(element.get_pointer_id());
                    }
                    let path = if row_element.is_some() {
                        row.get_scope_path()
                    } else {
                        row.list_cells().first().map(SettingRef::get_path).unwrap_or_default()
                    };
                    Node {
                        is_row: true,
                        is_unordered: setting.unordered,
                        ..Node::new_list(&key, setting.label, &path, cells)
                    }
                };
                setting_ref.list_rows().iter().map(build_row_node).collect()
            }
            _ => {
                read_ids.extend(
                    setting_ref
                        .find_element()
                        .filter(|element| element.children().is_empty())
                        .map(Element::get_pointer_id),
                );
                // Spoon writes a few tags twice, and reads only the first.
                if let Some((scope, first)) =
                    setting_ref.get_scope_element().zip(setting_ref.find_element()).filter(|_| !path.contains('['))
                {
                    read_ids.extend(
                        scope
                            .find_all(setting.xml)
                            .filter(|duplicate| *duplicate == first)
                            .map(Element::get_pointer_id),
                    );
                }
                let leaf = Node::new_leaf(&key, setting.label, &path, &setting_ref.get_canonical_text());
                vec![match setting.get_semantic_type() {
                    Some(SemanticType::Password) => leaf.into_secret(),
                    Some(semantic_type) => {
                        let leaf = self.hide_if_secret(leaf, setting_ref.find_element());
                        Node {
                            is_code: semantic_type == SemanticType::Code,
                            is_default: setting_ref.get_text() == setting.absent,
                            ..leaf
                        }
                    }
                    None => {
                        let display_text = translate(&setting_ref.format_value()).to_owned();
                        Node { display_text, is_default: setting_ref.is_default(), ..leaf }
                    }
                }]
            }
        }
    }

    /// Normalizes the children of `parent` that are not in `read_ids`. An empty tag equals a missing one, unless it is
    /// repeated and so affects the indexes of its siblings.
    pub fn normalize_undeclared(&self, parent: &Element, base_path: &str, read_ids: &HashSet<usize>) -> Vec<Node> {
        let iter_unread_children =
            || parent.children().iter().enumerate().filter(|(_, child)| !read_ids.contains(&child.get_pointer_id()));
        let mut nodes = Vec::new();
        let paths = if iter_unread_children().next().is_some() { parent.list_child_paths() } else { Vec::new() };
        for (index, child) in iter_unread_children() {
            let name = child.name();
            let path = join_path(base_path, &paths[index]);
            let mut members = self.normalize_undeclared(child, &path, read_ids);
            members.extend(read_attributes(child, &path));
            let text =
                if is_blank(child) { String::new() } else { child.get_text().into_owned() + &child.get_mixed_text() };
            let node = match members.is_empty() {
                true => self.hide_if_secret(read_tag(name, &path, &text), Some(child)),
                false => {
                    let build_text_node = || self.hide_if_secret(read_tag("text", &path, &text), Some(child));
                    members.extend((!text.is_empty()).then(build_text_node));
                    Node::new_list(name, name, &path, members)
                }
            };
            let is_row = !node.children.is_empty()
                && parent.name().strip_suffix('s').is_some_and(|singular| child.has_name(singular));
            let is_unordered = UNORDERED_TAGS.iter().any(|tag| child.has_name(tag))
                && !node.children.is_empty()
                && (is_row || base_path.starts_with("attributes"));
            nodes.push((Node { is_row, is_unordered, ..node }, paths[index].ends_with(']')));
        }
        let non_default_keys: HashSet<String> =
            nodes.iter().filter(|(node, _)| !node.is_default).map(|(node, _)| node.key.clone()).collect();
        let is_positional = |node: &Node| {
            non_default_keys.contains(&node.key)
                || ["item", "line", "field", "key", "argument"].contains(&node.key.as_str())
        };
        nodes
            .into_iter()
            .filter(|(node, is_repeated)| !node.is_default || *is_repeated && is_positional(node))
            .map(|(node, _)| node)
            .collect()
    }
}

/// The attributes of `element`. In `<option property="password" value="…"/>`, one names the secret that another holds.
fn read_attributes(element: &Element, path: &str) -> Vec<Node> {
    let attributes = element.list_attributes();
    let has_secret_name = attributes
        .iter()
        .any(|(name, text)| ["property", "name", "key", "id"].contains(&name.as_str()) && is_secret_name(text));
    let read_attribute = |(name, text): &(String, String)| {
        let node = read_tag(&format!("@{name}"), path, text);
        if has_secret_name && name == "value" { node.into_secret() } else { node }
    };
    attributes.iter().map(read_attribute).collect()
}

/// The text of the undeclared tag or attribute `name`.
fn read_tag(name: &str, path: &str, text: &str) -> Node {
    let leaf = Node::new_leaf(name, name, path, text);
    if is_secret_name(name) {
        leaf.into_secret()
    } else {
        Node { is_code: ["sql", "script"].contains(&leaf.key.as_str()), ..leaf }
    }
}

/// Whether two steps of one type have the same settings.
pub(crate) fn has_same_step_logic(a: &Element, b: &Element, kind: Kind) -> bool {
    let normalizer = Normalizer::new(&[]);
    normalizer.normalize_step(a, kind).digest == normalizer.normalize_step(b, kind).digest
}

/// Whether an element is empty, or holds only the indentation of a list with no rows.
pub(crate) fn is_blank(element: &Element) -> bool {
    const LIST_TAGS: [&str; 8] = [
        "file",
        "lookup",
        "data",
        "input",
        "output",
        "order",
        "step_error_handling",
        "slave-step-copy-partition-distribution",
    ];
    let text = element.get_text();
    let is_list = || element.name().ends_with('s') || LIST_TAGS.iter().any(|tag| element.has_name(tag));
    element.children().is_empty()
        && text.trim_ascii().is_empty()
        && (text.is_empty() || text.starts_with('\n') && text.len() > 1 || text != " " && is_list())
}

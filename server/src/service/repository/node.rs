//! An XML element under construction. Unlike an edit of an `Element`, setting a grid's cell takes constant time.

use samovar_shared::xml::{escape_text, find_invalid_character};

use super::tables::Row;

#[derive(Clone, Default)]
pub struct Node {
    pub text: String,
    /// The whole element, which replaces the other members.
    pub xml: Option<String>,
    children_by_tag: Vec<(String, Vec<Node>)>,
}

impl Node {
    pub fn get_children_mut(&mut self, tag: &str) -> &mut Vec<Self> {
        let index = self.children_by_tag.iter().position(|(child_tag, _)| child_tag == tag).unwrap_or_else(|| {
            self.children_by_tag.push((tag.to_owned(), Vec::new()));
            self.children_by_tag.len() - 1
        });
        &mut self.children_by_tag[index].1
    }

    /// Returns the descendant at a `path` such as `fields/field[2]/name`, and adds the elements that are missing.
    pub fn get_or_insert(&mut self, path: &str) -> &mut Self {
        path.split('/').filter(|segment| !segment.is_empty()).fold(self, |node, segment| {
            let (tag, index) = segment.trim_end_matches(']').split_once('[').unwrap_or((segment, "0"));
            let index = index.parse().unwrap_or(0);
            let children = node.get_children_mut(tag);
            if children.len() <= index {
                children.resize_with(index + 1, Self::default);
            }
            &mut children[index]
        })
    }

    /// Appends an element with the last tag of `path`, and returns it.
    pub fn push(&mut self, path: &str, child: Self) -> &mut Self {
        let (parent_path, tag) = path.rsplit_once('/').unwrap_or(("", path));
        self.get_or_insert(parent_path).get_children_mut(tag).push_mut(child)
    }

    /// Empty if there is no child with `tag`.
    pub fn get_child_text(&self, tag: &str) -> &str {
        let children = self.children_by_tag.iter().find(|(child_tag, _)| child_tag == tag);
        children.and_then(|(_, children)| children.first()).map_or("", |child| &child.text)
    }

    pub fn take_child(&mut self, tag: &str) -> Option<Self> {
        self.get_children_mut(tag).pop()
    }

    pub fn set(&mut self, path: &str, text: impl Into<String>) -> &mut Self {
        self.get_or_insert(path).text = text.into();
        self
    }

    /// Copies columns of `row` to tags. `columns` has space-separated items `PATH=COLUMN`, or `NAME` if both are the
    /// same. A column that ends in `?` is a flag, and one that ends in `#` is a number.
    pub fn copy_columns(&mut self, row: &Row, columns: &str) -> &mut Self {
        for item in columns.split_whitespace() {
            let (path, column) = item.split_once('=').unwrap_or((item.trim_end_matches(['?', '#']), item));
            let text = match (column.strip_suffix('?'), column.strip_suffix('#')) {
                (Some(column), _) if row.get_flag(column) => "Y",
                (Some(_), _) => "N",
                (_, Some(column)) => row.get_number_text(column),
                _ => row.get_text(column),
            };
            self.set(path, text);
        }
        self
    }

    pub fn from_columns(row: &Row, columns: &str) -> Self {
        let mut node = Self::default();
        node.copy_columns(row, columns);
        node
    }

    /// Appends the element to `output`. Returns whether a character that XML cannot hold was replaced with Kettle's
    /// notation for it, such as `$[01]`.
    pub fn write_xml(&self, tag: &str, depth: usize, output: &mut String) -> bool {
        let indent = "  ".repeat(depth);
        if let Some(xml) = &self.xml {
            *output += &format!("{indent}{}\n", xml.trim());
            return false;
        }
        let mut has_replacement = false;
        if self.children_by_tag.iter().any(|(_, children)| !children.is_empty()) {
            *output += &format!("{indent}<{tag}>\n");
            for (child_tag, children) in &self.children_by_tag {
                for child in children {
                    has_replacement |= child.write_xml(child_tag, depth + 1, output);
                }
            }
            *output += &format!("{indent}</{tag}>\n");
        } else if self.text.is_empty() {
            *output += &format!("{indent}<{tag}/>\n");
        } else {
            let mut text = escape_text(&self.text);
            while let Some(character) = find_invalid_character(&text) {
                text = text.replace(character, &format!("$[{:02X}]", u32::from(character)));
                has_replacement = true;
            }
            *output += &format!("{indent}<{tag}>{text}</{tag}>\n");
        }
        has_replacement
    }
}

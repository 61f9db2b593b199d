//! Derives cell styles from a workbook's existing styles, which keep their indexes.

use std::collections::HashMap;

use super::element::Element;

const CHILD_ORDER: &str = "numFmts fonts fills borders cellStyleXfs cellXfs";
const FIRST_CUSTOM_FORMAT: u32 = 164;
const LINK_COLOUR: &str = "FF0000FF";

pub struct Styles {
    pub root: Element,
    /// Maps the index of a base style to that of its link style.
    link_styles: HashMap<u32, u32>,
}

impl Styles {
    pub fn new(root: Element) -> Self {
        Self { root, link_styles: HashMap::new() }
    }

    /// A copy of the item at `index` of the list `name`, whose items are named `item_name`.
    fn copy_item(&mut self, name: &str, item_name: &str, index: u32) -> Element {
        let list = self.root.ensure_child(name, CHILD_ORDER);
        list.children.get(index as usize).cloned().unwrap_or_else(|| list.create_element(item_name, &[]))
    }

    /// Returns the index of the style `base` with the number format `code`.
    pub fn add_number_format(&mut self, base: u32, code: &str) -> u32 {
        let formats = self.root.ensure_child("numFmts", CHILD_ORDER);
        let ids = formats.children.iter().filter_map(|format| format.get_number("numFmtId"));
        let unused_id = ids.map(|id| id.saturating_add(1)).fold(FIRST_CUSTOM_FORMAT, u32::max);
        let existing =
            formats.children.iter().find(|format| format.get_attribute("formatCode").as_deref() == Some(code));
        let id = existing.and_then(|format| format.get_number("numFmtId")).unwrap_or(unused_id);
        if id == unused_id {
            formats
                .intern_child(formats.create_element("numFmt", &[("numFmtId", &id.to_string()), ("formatCode", code)]));
        }
        let mut style = self.copy_item("cellXfs", "xf", base);
        style.set_attribute("numFmtId", id);
        style.set_attribute("applyNumberFormat", 1);
        self.root.ensure_child("cellXfs", CHILD_ORDER).intern_child(style)
    }

    /// Returns the index of the style `base` with a blue, underlined font.
    pub fn add_link_font(&mut self, base: u32) -> u32 {
        if let Some(index) = self.link_styles.get(&base) {
            return *index;
        }
        let mut style = self.copy_item("cellXfs", "xf", base);
        let mut font = self.copy_item("fonts", "font", style.get_number("fontId").unwrap_or(0));
        font.children.retain(|property| !matches!(property.local_name(), "u" | "color"));
        let font_order = "b i strike condense extend outline shadow u vertAlign sz color";
        font.ensure_child("u", font_order);
        font.ensure_child("color", font_order).set_attribute("rgb", LINK_COLOUR);
        style.set_attribute("fontId", self.root.ensure_child("fonts", CHILD_ORDER).intern_child(font));
        style.set_attribute("applyFont", 1);
        let index = self.root.ensure_child("cellXfs", CHILD_ORDER).intern_child(style);
        self.link_styles.insert(base, index);
        index
    }
}

//! A mutable XML tree that preserves unmodified content. Names are matched without their prefixes.

use std::borrow::Cow;

use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};
use samovar_core::error::{StepResult, fail};

use crate::MAX_DEPTH;
use crate::workbook::read::create_corruption_error;
use crate::xml::get_local_name;

#[derive(Clone, Default, PartialEq)]
pub struct Element {
    name: String,
    /// Names and escaped values.
    attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    /// Escaped. The parts that are edited have no mixed content.
    text: String,
}

impl Element {
    /// The root element of `xml`.
    pub fn parse(xml: &str) -> StepResult<Self> {
        let mut reader = quick_xml::Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut open_elements: Vec<Self> = Vec::new();
        loop {
            let start = reader.buffer_position() as usize;
            match reader.read_event().map_err(create_corruption_error)? {
                Event::Start(_) if open_elements.len() == MAX_DEPTH => {
                    fail!(ResourceLimit, "the XML is nested deeper than {MAX_DEPTH} levels")
                }
                Event::Start(tag) => open_elements.push(Self::from_tag(&tag)?),
                Event::End(_) if let Some(element) = open_elements.pop() => match open_elements.last_mut() {
                    Some(parent) => parent.children.push(element),
                    None => return Ok(element),
                },
                Event::Text(_) | Event::GeneralRef(_) if let Some(element) = open_elements.last_mut() => {
                    element.text.push_str(&xml[start..reader.buffer_position() as usize]);
                }
                Event::CData(text) if let Some(element) = open_elements.last_mut() => {
                    element.text.push_str(&escape(text.xml10_content()));
                }
                Event::Eof => return Err(create_corruption_error("an XML part is truncated")),
                _ => {}
            }
        }
    }

    fn from_tag(tag: &BytesStart) -> StepResult<Self> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(create_corruption_error)?;
            attributes.push((attribute.key.0.to_owned(), attribute.value.replace('"', "&quot;")));
        }
        attributes.shrink_to_fit();
        Ok(Self { name: tag.name().0.to_owned(), attributes, ..Self::default() })
    }

    pub fn to_xml(&self) -> String {
        let mut xml = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n".to_owned();
        self.write(&mut xml);
        xml
    }

    fn write(&self, xml: &mut String) {
        xml.extend(["<", &self.name]);
        self.attributes.iter().for_each(|(name, value)| xml.extend([" ", name, "=\"", value, "\""]));
        if self.children.is_empty() && self.text.is_empty() {
            return xml.push_str("/>");
        }
        xml.push('>');
        if self.children.is_empty() || !self.text.trim().is_empty() {
            xml.push_str(&self.text);
        }
        self.children.iter().for_each(|child| child.write(xml));
        xml.extend(["</", &self.name, ">"]);
    }

    pub fn local_name(&self) -> &str {
        get_local_name(&self.name)
    }

    /// A new element in this one's namespace.
    pub fn create_element(&self, name: &str, attributes: &[(&str, &str)]) -> Self {
        let prefix = &self.name[..self.name.len() - self.local_name().len()];
        let attributes = attributes.iter().map(|(name, value)| ((*name).to_owned(), escape(*value).into_owned()));
        Self { name: [prefix, name].concat(), attributes: attributes.collect(), ..Self::default() }
    }

    /// Appends a new child, and returns it.
    pub fn append_child(&mut self, name: &str, attributes: &[(&str, &str)]) -> &mut Self {
        let child = self.create_element(name, attributes);
        self.children.push_mut(child)
    }

    pub fn get_attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        let (_, value) = self.attributes.iter().find(|(key, _)| get_local_name(key) == name)?;
        unescape(value).ok()
    }

    pub fn get_number(&self, name: &str) -> Option<u32> {
        self.get_attribute(name)?.parse().ok()
    }

    pub fn set_attribute(&mut self, name: &str, value: impl ToString) {
        let value = escape(value.to_string()).into_owned();
        match self.attributes.iter_mut().find(|(key, _)| key == name) {
            Some(attribute) => attribute.1 = value,
            None => self.attributes.push((name.to_owned(), value)),
        }
    }

    pub fn remove_attributes(&mut self, names: &[&str]) {
        self.attributes.retain(|(key, _)| !names.contains(&get_local_name(key)));
    }

    pub fn get_text(&self) -> Cow<'_, str> {
        unescape(&self.text).unwrap_or(Cow::Borrowed(&self.text))
    }

    pub fn set_text(&mut self, text: &str) {
        self.text = escape(text).into_owned();
    }

    pub fn find_child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.local_name() == name)
    }

    pub fn find_child_mut(&mut self, name: &str) -> Option<&mut Self> {
        self.children.iter_mut().find(|child| child.local_name() == name)
    }

    /// The child `name`. A missing one is inserted after the siblings that precede it in the schema's `order`, a list of
    /// names with spaces between them.
    pub fn ensure_child(&mut self, name: &str, order: &str) -> &mut Self {
        let index = self.children.iter().position(|child| child.local_name() == name).unwrap_or_else(|| {
            let precedes = |child: &Self| {
                order.split(' ').take_while(|other| *other != name).any(|other| other == child.local_name())
            };
            let index = self.children.iter().rposition(precedes).map_or(0, |index| index + 1);
            self.children.insert(index, self.create_element(name, &[]));
            index
        });
        &mut self.children[index]
    }

    /// The index of the child that equals `child`, which is appended if there is none. Updates `count`.
    pub fn intern_child(&mut self, child: Self) -> u32 {
        let index = self.children.iter().position(|other| *other == child).unwrap_or(self.children.len());
        if index == self.children.len() {
            self.children.push(child);
            self.set_attribute("count", index + 1);
        }
        index as u32
    }

    /// Calls `visit` on this element and all of its descendants.
    pub fn visit_all(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.children.iter_mut().for_each(|child| child.visit_all(visit));
    }
}

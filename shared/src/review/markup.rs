//! Builds HTML and SVG. Only constants can be written unescaped, so a file's text cannot become markup.

use std::fmt::{self, Display, Write};

use quick_xml::escape::escape;

use crate::canvas::Glyph;
use crate::diff::escape_control_characters;

pub struct Tag {
    name: &'static str,
    attributes: String,
    content: String,
}

pub fn create_tag(name: &'static str, class: impl Display) -> Tag {
    let element = Tag { name, attributes: String::new(), content: String::new() };
    let class = class.to_string();
    if class.is_empty() { element } else { element.attribute("class", class) }
}

pub fn render_icon(glyph: Glyph) -> Tag {
    create_tag("svg", "icon").attribute("viewBox", "0 0 24 24").attribute("aria-hidden", true).static_markup(glyph.data)
}

impl Tag {
    pub fn attribute(mut self, name: &'static str, value: impl Display) -> Tag {
        _ = write!(self.attributes, " {name}=\"{}\"", escape(value.to_string()));
        self
    }

    /// Appends one line of text. Control characters and bidirectional overrides are escaped.
    pub fn text(mut self, text: impl AsRef<str>) -> Tag {
        self.content += &escape(escape_control_characters(text.as_ref()));
        self
    }

    pub fn static_markup(mut self, markup: &'static str) -> Tag {
        self.content += markup;
        self
    }

    pub fn child(mut self, child: impl std::borrow::Borrow<Tag>) -> Tag {
        _ = write!(self.content, "{}", child.borrow());
        self
    }

    pub fn children(self, children: impl IntoIterator<Item = Tag>) -> Tag {
        children.into_iter().fold(self, Tag::child)
    }

    pub fn into_non_empty(self) -> Option<Tag> {
        (!self.content.is_empty()).then_some(self)
    }
}

impl Display for Tag {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "<{0}{1}>{2}</{0}>", self.name, self.attributes, self.content)
    }
}

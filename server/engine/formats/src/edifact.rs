//! Converts EDIFACT messages with the default separators to XML. Entry point: [`convert_to_xml`].
//!
//! A message is a sequence of segments that end with `'`. A segment is a tag and its elements, separated by `+`. Both
//! have components, separated by `:`. `?` escapes the next character.

use std::fmt::Write;

const SERVICE_STRINGS: [&str; 2] = ["UNA:+.? '", "UNA:+,? '"];
const WHITESPACE: [char; 4] = [' ', '\n', '\r', '\t'];

/// Returns the XML in the layout of Kettle's step, or a description of the first syntax error.
pub fn convert_to_xml(message: &str) -> Result<String, String> {
    let body = SERVICE_STRINGS.iter().find_map(|prefix| message.strip_prefix(prefix)).unwrap_or(message);
    let mut parser = Parser { remaining: body.trim_start_matches(WHITESPACE), xml: String::new() };
    parser.xml.push_str("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<edifact>\n");
    while !parser.remaining.is_empty() {
        parser.convert_segment().map_err(|cause| {
            let parsed_text = &message[..message.len() - parser.remaining.len()];
            let column = parsed_text.chars().rev().take_while(|character| *character != '\n').count() + 1;
            format!("invalid EDIFACT at line {}, column {column}: {cause}", parsed_text.split('\n').count())
        })?;
    }
    Ok(parser.xml + "</edifact>")
}

struct Parser<'a> {
    remaining: &'a str,
    xml: String,
}

impl Parser<'_> {
    fn convert_segment(&mut self) -> Result<(), &'static str> {
        if self.remaining.starts_with("UNA") {
            return Err("UNA must start the message, and declare the default separators");
        }
        let tag_length = self.remaining.find(['+', ':', '\'']).unwrap_or(self.remaining.len());
        let tag = self.remaining[..tag_length].trim_end_matches(WHITESPACE);
        if !tag.starts_with(char::is_alphabetic)
            || !tag.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter))
        {
            return Err("expected a segment tag");
        }
        self.remaining = &self.remaining[tag_length..];
        _ = writeln!(self.xml, "\t<{tag}>");
        while self.skip(':') {
            self.convert_component("\t\t<index>", "</index>\n")?;
        }
        while self.skip('+') {
            self.xml.push_str("\t\t<element>\n");
            loop {
                self.convert_component("\t\t\t<value>", "</value>\n")?;
                if !self.skip(':') {
                    break;
                }
            }
            self.xml.push_str("\t\t</element>\n");
        }
        if !self.skip('\'') {
            return Err("expected the segment terminator '");
        }
        _ = writeln!(self.xml, "\t</{tag}>");
        self.remaining = self.remaining.trim_start_matches(WHITESPACE);
        Ok(())
    }

    fn skip(&mut self, separator: char) -> bool {
        self.remaining.strip_prefix(separator).inspect(|remaining| self.remaining = remaining).is_some()
    }

    fn convert_component(&mut self, start_tag: &str, end_tag: &str) -> Result<(), &'static str> {
        self.xml.push_str(start_tag);
        let mut characters = self.remaining.chars();
        while let Some(mut character) = characters.next().filter(|character| !"+:'".contains(*character)) {
            if character == '?' {
                let escaped = characters.next().filter(|character| "+:'?".contains(*character));
                character = escaped.ok_or("expected +, :, ' or ? after the release character ?")?;
            }
            match character {
                '<' => self.xml.push_str("&lt;"),
                '>' => self.xml.push_str("&gt;"),
                '&' => self.xml.push_str("&amp;"),
                '"' => self.xml.push_str("&quot;"),
                '\'' => self.xml.push_str("&apos;"),
                _ if character.is_ascii() => self.xml.push(character),
                _ => _ = write!(self.xml, "&#{};", u32::from(character)),
            }
            self.remaining = characters.as_str();
        }
        self.xml.push_str(end_tag);
        Ok(())
    }
}

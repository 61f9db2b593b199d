//! Markdown that all reference pages share.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Returns the heading of a page, after a comment that names the file to edit instead.
pub fn render_title(title: &str, source: &str) -> String {
    format!("<!-- `make docs` generates this page from {source}. -->\n\n# {title}\n")
}

/// Returns a table, preceded by an empty line. Its cells are Markdown.
pub fn render_table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut text = format!("\n| {} |\n|{}\n", headings.join(" | "), "---|".repeat(N));
    for row in rows {
        text += &format!("| {} |\n", row.map(|cell| cell.replace('|', "\\|").replace('\n', " ")).join(" | "));
    }
    text
}

/// Converts terminal text to Markdown: escapes the markup characters outside its code spans.
pub fn escape_text(text: &str) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new("`[^`]*`|([<*$])").expect("the pattern is valid"));
    let escape = |token: &Captures| format!("{}{}", if token.get(1).is_some() { "\\" } else { "" }, &token[0]);
    TOKEN.replace_all(text, escape).into_owned()
}

/// Returns the fragment that links to the heading `title`.
pub fn build_anchor(title: &str) -> String {
    title.to_lowercase().replace(|c: char| !(c.is_alphanumeric() || c == ' ' || c == '-'), "").replace(' ', "-")
}

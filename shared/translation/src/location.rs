//! Translates the location of a setting, which is a list of labels and row numbers: `Fields, row 2 (price), Type`.

use crate::{Catalog, Template};

const SEPARATOR: &str = ", ";
/// What follows a row of this grid is the name of a user's column, not a label.
const DATA_GRID_LABEL: &str = "Data";

impl Catalog {
    /// Translates each part of `location`. Users' text, which is in quotes or parentheses, stays as it is.
    pub fn translate_location(&self, location: &str) -> String {
        let mut parts = Vec::new();
        let mut rest = location;
        while !rest.is_empty() {
            let is_column_name = parts.len() == 2 && location.split(SEPARATOR).next() == Some(DATA_GRID_LABEL);
            let (part, remainder) = if is_column_name { (rest, "") } else { self.split_first_part(rest) };
            parts.push(if is_column_name { part.to_owned() } else { self.translate_part(part) });
            rest = remainder;
        }
        parts.join(self.translate(tr_key!(", ")))
    }

    /// A label and a user's text can both contain the separator.
    fn split_first_part<'a>(&self, location: &'a str) -> (&'a str, &'a str) {
        let is_part = |text: &str| {
            text.matches('"').count().is_multiple_of(2) && text.matches('(').count() <= text.matches(')').count()
        };
        let list_ends = || location.match_indices(SEPARATOR).map(|(index, _)| index).chain([location.len()]);
        let label_end = list_ends().filter(|end| self.translations.contains_key(&location[..*end])).max();
        let end = label_end.or_else(|| list_ends().find(|end| is_part(&location[..*end]))).unwrap_or(location.len());
        (&location[..end], location[end..].strip_prefix(SEPARATOR).unwrap_or_default())
    }

    fn translate_part(&self, part: &str) -> String {
        match part.strip_prefix("row ") {
            Some(rest) => {
                let (row, row_name) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
                Template::parse(self.translate(tr_key!("row {row}"))).format(&[("row", row)]) + row_name
            }
            None => self.translate_message(part),
        }
    }
}

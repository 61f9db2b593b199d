//! Adds links and comments to a sheet, and moves its comments.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use samovar_core::error::StepResult;

use super::element::Element;
use super::package::Package;
use super::references::Insertion;
use super::worksheet::{Worksheet, set_rich_text};
use crate::workbook::CellPosition;
use crate::workbook::read::create_corruption_error;

const COMMENTS_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.comments+xml";
const EMPTY_COMMENTS_XML: &str = r#"<comments xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><authors/><commentList/></comments>"#;
const SHAPES_TYPE: &str = "application/vnd.openxmlformats-officedocument.vmlDrawing";
const SHAPE_NAMESPACES: &str = r#"xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office" xmlns:x="urn:schemas-microsoft-com:office:excel""#;
const COMMENT_SHAPE_TYPE: &str = r#"<v:shapetype id="_x0000_t202" coordsize="21600,21600" o:spt="202" path="m,l,21600r21600,l21600,xe"><v:stroke joinstyle="miter"/><v:path gradientshapeok="t" o:connecttype="rect"/></v:shapetype>"#;

/// The links and comments to add to the selected sheet on save. Each replaces the existing one of its cell.
#[derive(Default)]
pub struct Annotations {
    pub links: BTreeMap<CellPosition, String>,
    /// Authors and texts.
    pub comments: BTreeMap<CellPosition, (String, String)>,
}

fn get_position(element: &Element) -> Option<CellPosition> {
    CellPosition::parse(&element.get_attribute("ref")?).ok().map(|(_, position)| position)
}

impl Annotations {
    pub fn write_links(&self, package: &mut Package, path: &str, sheet: &mut Worksheet) -> StepResult {
        if self.links.is_empty() {
            return Ok(());
        }
        let list = sheet.ensure_child("hyperlinks");
        let is_replaced =
            |link: &mut Element| get_position(link).is_some_and(|position| self.links.contains_key(&position));
        let replaced_links = list.children.extract_if(.., is_replaced);
        let replaced_ids = replaced_links.filter_map(|link| link.get_attribute("id").map(String::from)).collect();
        package.remove_relationships(path, &replaced_ids)?;
        // A target that starts with a quoted sheet name is a location in the workbook.
        let urls: Vec<&str> = self.links.values().map(String::as_str).filter(|url| !url.starts_with('\'')).collect();
        let mut ids = package.add_relationships(path, "hyperlink", &urls)?.into_iter();
        list.set_attribute("xmlns:r", &package.relationship_namespace);
        for (position, target) in &self.links {
            let link = list.append_child("hyperlink", &[("ref", &position.to_string())]);
            match target.starts_with('\'') {
                true => link.set_attribute("location", target),
                false => link.set_attribute("r:id", ids.next().unwrap_or_default()),
            }
        }
        Ok(())
    }

    pub fn write_comments(&self, package: &mut Package, path: &str, sheet: &mut Worksheet) -> StepResult {
        if self.comments.is_empty() {
            return Ok(());
        }
        let comments_path = match package.find_related(path, "comments")? {
            Some(relationship) => relationship.path,
            None => {
                let new_path = package.add_part("xl/comments1.xml", Some(COMMENTS_TYPE), EMPTY_COMMENTS_XML.into());
                package.add_relationships(path, "comments", &[&new_path])?;
                new_path
            }
        };
        let mut root = package.read_xml(&comments_path)?;
        let list = root.ensure_child("commentList", "authors");
        let old_positions: BTreeSet<CellPosition> = list.children.iter().filter_map(get_position).collect();
        list.children
            .retain(|comment| get_position(comment).is_none_or(|position| !self.comments.contains_key(&position)));
        let mut author_ids = BTreeMap::new();
        for (position, (author, text)) in &self.comments {
            let authors = root.ensure_child("authors", "");
            let author_id = *author_ids.entry(author).or_insert_with(|| {
                authors.append_child("author", &[]).set_text(&author.replace(char::is_control, " "));
                authors.children.len() - 1
            });
            let attributes = [("ref", &*position.to_string()), ("authorId", &*author_id.to_string())];
            let comment = root.ensure_child("commentList", "authors").append_child("comment", &attributes);
            set_rich_text(comment.append_child("text", &[]), text);
        }
        package.write_text(&comments_path, root.to_xml());
        add_shapes(package, path, sheet, self.comments.keys().filter(|position| !old_positions.contains(position)))
    }
}

/// Returns the path of the VML part with the sheet's comment boxes. It is often not well-formed XML, so it is edited as
/// text.
fn find_shapes(package: &Package, path: &str, sheet: &Worksheet) -> StepResult<Option<String>> {
    let id = sheet.root.find_child("legacyDrawing").and_then(|drawing| drawing.get_attribute("id"));
    let mut relationships = package.list_relationships(path)?.into_iter();
    Ok(relationships.find(|relationship| id.as_deref() == Some(&relationship.id)).map(|relationship| relationship.path))
}

fn add_shapes<'a>(
    package: &mut Package,
    path: &str,
    sheet: &mut Worksheet,
    positions: impl Iterator<Item = &'a CellPosition>,
) -> StepResult {
    static SHAPE_ID: LazyLock<Regex> = LazyLock::new(|| Regex::new("_x0000_s([0-9]{1,9})").expect("a valid pattern"));
    let shapes_path = match find_shapes(package, path, sheet)? {
        Some(shapes_path) => shapes_path,
        None => {
            let empty_xml = format!("<xml {SHAPE_NAMESPACES}></xml>");
            let new_path = package.add_part("xl/drawings/vmlDrawing1.vml", Some(SHAPES_TYPE), empty_xml.into());
            let id = package.add_relationships(path, "vmlDrawing", &[&new_path])?.concat();
            let drawing = sheet.ensure_child("legacyDrawing");
            drawing.set_attribute("xmlns:r", &package.relationship_namespace);
            drawing.set_attribute("r:id", id);
            new_path
        }
    };
    let old_xml = package.read_text(&shapes_path)?;
    let (before, after) = old_xml
        .split_at(old_xml.rfind("</").ok_or_else(|| create_corruption_error(format!("{shapes_path} is truncated")))?);
    let mut xml = before.to_owned();
    if !old_xml.contains("\"_x0000_t202\"") {
        xml += &COMMENT_SHAPE_TYPE.replacen(' ', &format!(" {SHAPE_NAMESPACES} "), 1);
    }
    let shape_ids = SHAPE_ID.captures_iter(&old_xml).filter_map(|id| id[1].parse::<u64>().ok());
    for (id, CellPosition { row, column }) in (shape_ids.max().unwrap_or(1024) + 1..).zip(positions) {
        let _ = write!(
            xml,
            "<v:shape id=\"_x0000_s{id}\" {SHAPE_NAMESPACES} \
             type=\"#_x0000_t202\" style=\"position:absolute;visibility:hidden\" \
             fillcolor=\"#ffffe1\" o:insetmode=\"auto\"><v:textbox/><x:ClientData ObjectType=\"Note\"><x:MoveWithCells/>\
             <x:SizeWithCells/><x:Anchor>{}, 15, {row}, 2, {}, 15, {}, 16</x:Anchor><x:AutoFill>False</x:AutoFill>\
             <x:Row>{row}</x:Row><x:Column>{column}</x:Column></x:ClientData></v:shape>",
            column + 1,
            column + 3,
            row + 3
        );
    }
    package.write_text(&shapes_path, xml + after);
    Ok(())
}

/// Shifts the sheet's comment boxes with their cells.
pub fn shift_shapes(package: &mut Package, path: &str, sheet: &Worksheet, insertion: &Insertion) -> StepResult {
    static ROW: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(:Row>)\s*([0-9]{1,7})\s*<").expect("a valid pattern"));
    let Some(shapes_path) = find_shapes(package, path, sheet)? else { return Ok(()) };
    let shift = |tag: &Captures| format!("{}{}<", &tag[1], insertion.shift_row(tag[2].parse().unwrap_or(0)));
    let shifted = ROW.replace_all(&package.read_text(&shapes_path)?, shift).into_owned();
    package.write_text(&shapes_path, shifted);
    Ok(())
}

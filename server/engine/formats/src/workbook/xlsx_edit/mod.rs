//! Edits an .xlsx workbook in memory.
//!
//! Only the XML elements that an edit affects are changed, so unsupported content, such as pivot tables, sparklines,
//! slicers and custom XML, is preserved.

mod annotations;
mod element;
mod package;
mod references;
mod styles;
mod worksheet;

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::LazyLock;

use annotations::{Annotations, shift_shapes};
use element::Element;
use package::Package;
use references::Insertion;
use regex::Regex;
use samovar_core::error::{StepError, StepResult, fail};
use styles::Styles;
use worksheet::Worksheet;

use super::read::create_corruption_error;
use super::{Cell, CellPosition, Sheet, StyleId, Workbook, XLSX_SIZE};

const WORKSHEET_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml";
const STYLES_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.styles+xml";
const MAIN_NAMESPACE: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
/// The children of a workbook in schema order, up to the last one that this module adds.
const CHILD_ORDER: &str = "fileVersion fileSharing workbookPr AlternateContent revisionPtr workbookProtection bookViews \
    sheets functionGroups externalReferences definedNames calcPr";

pub struct EditedXlsx {
    package: Package,
    workbook: Element,
    /// The name and the part of each sheet.
    sheets: Vec<(String, String)>,
    styles: Styles,
    styles_path: String,
    selected_index: usize,
    /// The content of the selected sheet.
    sheet: Worksheet,
    annotations: Annotations,
    /// Row insertions that are not yet applied to the parts other than the selected sheet.
    insertions: Vec<Insertion>,
    should_activate_selected: bool,
}

/// A workbook with default styles and one empty sheet.
fn create_blank_package() -> StepResult<Package> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet();
    Package::open(&workbook.save_to_buffer().map_err(StepError::new)?)
}

impl EditedXlsx {
    /// Without `bytes`, creates a workbook with no sheets.
    pub fn open(bytes: Option<Vec<u8>>) -> StepResult<Self> {
        let mut package = bytes.as_deref().map_or_else(create_blank_package, Package::open)?;
        let workbook_path = package.workbook_path.clone();
        let mut workbook = package.read_xml(&workbook_path)?;
        let date_system = workbook.find_child("workbookPr").and_then(|properties| properties.get_attribute("date1904"));
        if matches!(date_system.as_deref(), Some("1" | "true")) {
            fail!(Unsupported, "the workbook uses the 1904 date system, which is not supported for writing");
        }
        let relationships = package.list_relationships(&workbook_path)?;
        // Excel rebuilds the calculation chain, and rejects one that lists a cell without a formula.
        let is_obsolete = |kind: &str| kind == "calcChain" || kind == "worksheet" && bytes.is_none();
        let obsolete = relationships.iter().filter(|relationship| is_obsolete(&relationship.kind));
        package
            .remove_relationships(&workbook_path, &obsolete.map(|relationship| relationship.id.clone()).collect())?;
        let list = workbook.ensure_child("sheets", CHILD_ORDER);
        list.children.retain(|_| bytes.is_some());
        let sheets = list.children.iter().map(|sheet| {
            let id = sheet.get_attribute("id").unwrap_or_default();
            let path =
                relationships.iter().find(|relationship| relationship.id == id).map(|related| related.path.clone());
            (sheet.get_attribute("name").unwrap_or_default().into_owned(), path.unwrap_or_default())
        });
        let sheets = sheets.collect();
        let styles_path = match package.find_related(&workbook_path, "styles")? {
            Some(relationship) => relationship.path,
            None => {
                let defaults = create_blank_package()?.read_text("xl/styles.xml")?;
                let path = package.add_part("xl/styles.xml", Some(STYLES_TYPE), defaults.into_bytes());
                package.add_relationships(&workbook_path, "styles", &[&path])?;
                path
            }
        };
        Ok(Self {
            styles: Styles::new(package.read_xml(&styles_path)?),
            package,
            workbook,
            sheets,
            styles_path,
            selected_index: 0,
            sheet: Worksheet::default(),
            annotations: Annotations::default(),
            insertions: Vec::new(),
            should_activate_selected: false,
        })
    }

    fn read_sheet(&self, index: usize) -> StepResult<Worksheet> {
        let (name, path) = &self.sheets[index];
        let root = self.package.read_xml(path)?;
        if root.local_name() != "worksheet" {
            fail!(InvalidSetting, "the sheet {name:?} has no cells; choose another sheet");
        }
        Worksheet::new(root)
    }

    fn get_active_index(&self) -> usize {
        let view = self.workbook.find_child("bookViews").and_then(|views| views.find_child("workbookView"));
        view.and_then(|view| view.get_number("activeTab")).unwrap_or(0) as usize
    }

    /// Excel edits all selected sheets at once, so only the active one may be marked.
    fn deselect_tab(&mut self, path: &str) -> StepResult {
        static SELECTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(<(?:\w+:)?sheetView\b[^>]*?)\s+tabSelected=["']\w+["']"#).expect("a valid pattern")
        });
        let xml = SELECTION.replace_all(&self.package.read_text(path)?, "$1").into_owned();
        self.package.write_text(path, xml);
        Ok(())
    }

    fn write_activation(&mut self) -> StepResult {
        for (_, path) in self.sheets.clone().iter().filter(|(_, path)| !path.is_empty()) {
            self.deselect_tab(path)?;
        }
        let view = self.workbook.ensure_child("bookViews", CHILD_ORDER).ensure_child("workbookView", "");
        view.set_attribute("activeTab", self.selected_index);
        let view = self.sheet.ensure_child("sheetViews").ensure_child("sheetView", "");
        view.set_attribute("workbookViewId", 0);
        view.set_attribute("tabSelected", 1);
        Ok(())
    }

    /// Updates the tables, comments and drawings of the selected sheet, and whatever refers to it by name.
    fn write_insertion(&mut self, insertion: &Insertion) -> StepResult {
        let sheet_path = self.sheets[self.selected_index].1.clone();
        insertion.shift_references(&mut self.workbook, false);
        shift_shapes(&mut self.package, &sheet_path, &self.sheet, insertion)?;
        let mut paths = Vec::new();
        for relationship in self.package.list_relationships(&sheet_path)? {
            if matches!(&*relationship.kind, "table" | "comments" | "threadedComment" | "drawing" | "pivotTable") {
                paths.push((relationship.path, true));
            }
        }
        // A reference to another sheet has a `!`.
        let other_paths = self.package.find_parts_containing("!").into_iter().filter(|path| {
            *path != sheet_path && (path.contains("charts/chart") || self.sheets.iter().any(|(_, other)| other == path))
        });
        paths.extend(other_paths.map(|path| (path, false)));
        for (path, is_local) in paths {
            let mut root = self.package.read_xml(&path)?;
            let xml = if root.local_name() == "worksheet" {
                let mut sheet = Worksheet::new(root)?;
                sheet.shift_references(insertion, false);
                sheet.into_xml()
            } else {
                insertion.shift_references(&mut root, is_local);
                root.to_xml()
            };
            self.package.write_text(&path, xml);
        }
        Ok(())
    }
}

impl Sheet for EditedXlsx {
    fn create_style(&mut self, (sheet, position): (&str, CellPosition), format: &str) -> StepResult<StyleId> {
        let base = match if sheet.is_empty() { Some(self.selected_index) } else { self.find_sheet_index(sheet) } {
            Some(index) if index == self.selected_index => self.sheet.get_style(position),
            Some(index) => self.read_sheet(index)?.get_style(position),
            None => None,
        };
        let base = base.unwrap_or(0);
        Ok(StyleId(if format.is_empty() { base } else { self.styles.add_number_format(base, format) } as usize))
    }

    fn set_cell(&mut self, position: CellPosition, cell: Cell, style: Option<StyleId>) -> StepResult {
        position.check_bounds(XLSX_SIZE, ".xlsx")?;
        self.sheet.set_cell(position, cell, style.map(|style| style.0 as u32));
        Ok(())
    }

    fn set_width(&mut self, column: u32, width: usize) -> StepResult {
        self.sheet.set_width(column, width);
        Ok(())
    }

    fn save(mut self: Box<Self>, out: &mut (dyn Write + Send)) -> StepResult {
        for insertion in std::mem::take(&mut self.insertions) {
            self.write_insertion(&insertion)?;
        }
        if self.should_activate_selected {
            self.write_activation()?;
        }
        self.workbook.ensure_child("calcPr", CHILD_ORDER).set_attribute("fullCalcOnLoad", 1);
        let Self { mut package, workbook, sheets, styles, styles_path, selected_index, mut sheet, annotations, .. } =
            *self;
        let path = &sheets[selected_index].1;
        annotations.write_links(&mut package, path, &mut sheet)?;
        annotations.write_comments(&mut package, path, &mut sheet)?;
        package.write_text(path, sheet.into_xml());
        package.write_text(&styles_path, styles.root.to_xml());
        package.write_text(&package.workbook_path.clone(), workbook.to_xml());
        package.save(out)
    }

    fn has_cell(&self, position: CellPosition) -> bool {
        self.sheet.get_style(position).is_some()
    }

    fn insert_rows(&mut self, row: u32, count: u32) -> StepResult {
        let row_count = self.get_row_count();
        if row >= row_count {
            return Ok(());
        }
        CellPosition { row: (row_count - 1).saturating_add(count), column: 0 }.check_bounds(XLSX_SIZE, ".xlsx")?;
        let insertion = Insertion { sheet: self.sheets[self.selected_index].0.clone(), row, count };
        self.sheet.insert_rows(&insertion);
        match self.insertions.last_mut() {
            Some(last) if (last.row..=last.row + last.count).contains(&row) => last.count += count,
            _ => self.insertions.push(insertion),
        }
        Ok(())
    }

    fn set_link(&mut self, position: CellPosition, url: &str, should_apply_style: bool) -> StepResult {
        if url.contains(char::is_control) {
            fail!(InvalidValue, "the link {url:?} has a control character; remove it first");
        }
        self.annotations.links.insert(position, url.to_owned());
        if should_apply_style {
            let style = self.styles.add_link_font(self.sheet.get_style(position).unwrap_or(0));
            self.sheet.set_cell(position, Cell::Blank, Some(style));
        }
        Ok(())
    }

    fn set_comment(&mut self, position: CellPosition, author: &str, text: &str) {
        self.annotations.comments.insert(position, (author.to_owned(), text.to_owned()));
    }
}

impl Workbook for EditedXlsx {
    fn list_sheet_names(&self) -> Vec<&str> {
        self.sheets.iter().map(|(name, _)| name.as_str()).collect()
    }

    fn put_sheet(&mut self, index: usize, name: &str, template: Option<usize>) -> StepResult {
        let path = match template.map(|template| self.sheets[template].1.clone()) {
            Some(template) if self.package.find_related(&template, "table")?.is_some() => {
                fail!(Unsupported, "the template sheet has a table, which cannot be copied; convert it to a range");
            }
            Some(template) if template.is_empty() => {
                return Err(create_corruption_error("the template sheet has no part"));
            }
            Some(template) => self.package.copy_part(&template, 0)?,
            None => {
                let namespace = self.workbook.get_attribute("xmlns").unwrap_or(MAIN_NAMESPACE.into());
                let xml = format!("<worksheet xmlns=\"{}\"/>", quick_xml::escape::escape(namespace));
                self.package.add_part("xl/worksheets/sheet1.xml", Some(WORKSHEET_TYPE), xml.into_bytes())
            }
        };
        self.deselect_tab(&path)?;
        self.should_activate_selected |= index == self.get_active_index();
        if let Some(names) = self.workbook.find_child_mut("definedNames") {
            names.children.retain(|defined_name| defined_name.get_number("localSheetId") != Some(index as u32));
        }
        self.workbook.children.retain(|child| child.local_name() != "definedNames" || !child.children.is_empty());
        let workbook_path = self.package.workbook_path.clone();
        let list = self.workbook.ensure_child("sheets", CHILD_ORDER);
        let max_sheet_id = list.children.iter().filter_map(|sheet| sheet.get_number("sheetId")).max().unwrap_or(0);
        let replaced = list.children.get(index);
        let sheet_id = replaced.and_then(|sheet| sheet.get_number("sheetId")).unwrap_or(max_sheet_id.saturating_add(1));
        let replaced_id = replaced.and_then(|sheet| sheet.get_attribute("id")).map(String::from);
        self.package.remove_relationships(&workbook_path, &BTreeSet::from_iter(replaced_id))?;
        let id = self.package.add_relationships(&workbook_path, "worksheet", &[&path])?.concat();
        let namespace = &self.package.relationship_namespace;
        let attributes = [("name", name), ("sheetId", &sheet_id.to_string()), ("xmlns:r", namespace), ("r:id", &id)];
        let entry = list.create_element("sheet", &attributes);
        let range = index..self.sheets.len().min(index + 1);
        list.children.splice(range.clone(), [entry]);
        self.sheets.splice(range, [(name.to_owned(), path)]);
        Ok(())
    }

    /// Call it once, before any cell is set.
    fn select_sheet(&mut self, index: usize) -> StepResult {
        self.selected_index = index;
        self.sheet = self.read_sheet(index)?;
        Ok(())
    }

    fn hide_sheet(&mut self, index: usize) {
        self.workbook.ensure_child("sheets", CHILD_ORDER).children[index].set_attribute("state", "hidden");
        self.should_activate_selected |= index == self.get_active_index();
    }

    fn activate_sheet(&mut self) {
        self.should_activate_selected = true;
    }

    fn get_row_count(&self) -> u32 {
        self.sheet.get_row_count()
    }
}

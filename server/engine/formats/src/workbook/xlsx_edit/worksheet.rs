//! The XML of one sheet, with its cells indexed by position.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use samovar_core::error::StepResult;

use super::element::Element;
use super::references::{Insertion, translate_formula};
use crate::workbook::{Cell, CellPosition, XLSX_SIZE};

/// The children of a worksheet in schema order, up to the last one that this module adds.
const CHILD_ORDER: &str = "sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection \
    protectedRanges scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr \
    conditionalFormatting dataValidations hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks \
    customProperties cellWatches ignoredErrors smartTags drawing legacyDrawing";

#[derive(Default)]
pub struct Worksheet {
    /// Without the rows.
    pub root: Element,
    /// The `row` elements, without their cells.
    rows: BTreeMap<u32, Element>,
    cells: BTreeMap<CellPosition, Element>,
}

impl Worksheet {
    /// Expands shared formulas into per-cell formulas, so that any cell can be moved or replaced.
    pub fn new(root: Element) -> StepResult<Self> {
        let mut sheet = Self { root, ..Self::default() };
        let mut shared_formulas: HashMap<u32, (CellPosition, String)> = HashMap::new();
        let mut next_row = 0;
        for mut row in std::mem::take(&mut sheet.ensure_child("sheetData").children) {
            let index = row.get_number("r").map_or(next_row, |number| number.saturating_sub(1));
            let mut position = CellPosition { row: index, column: 0 };
            position.check_bounds(XLSX_SIZE, ".xlsx")?;
            for mut cell in std::mem::take(&mut row.children).into_iter().filter(|cell| cell.local_name() == "c") {
                if let Some(reference) = cell.get_attribute("r") {
                    position.column = CellPosition::parse(&reference)?.1.column;
                }
                if let Some(formula) = cell.find_child_mut("f")
                    && let Some(id) = formula.get_number("si")
                {
                    let (source, text) =
                        shared_formulas.entry(id).or_insert_with(|| (position, formula.get_text().into()));
                    formula.set_text(&translate_formula(text, *source, position));
                    formula.remove_attributes(&["t", "si", "ref"]);
                }
                sheet.cells.insert(position, cell);
                position.column += 1;
            }
            row.remove_attributes(&["spans"]);
            sheet.rows.insert(index, row);
            next_row = index + 1;
        }
        Ok(sheet)
    }

    pub fn into_xml(mut self) -> String {
        let last_cell = CellPosition {
            row: self.get_row_count().saturating_sub(1),
            column: self.cells.keys().map(|position| position.column).max().unwrap_or(0),
        };
        self.ensure_child("dimension").set_attribute("ref", format!("A1:{last_cell}"));
        for (position, mut cell) in std::mem::take(&mut self.cells) {
            cell.set_attribute("r", position);
            self.rows.entry(position.row).or_insert_with(|| self.root.create_element("row", &[])).children.push(cell);
        }
        self.rows.iter_mut().for_each(|(index, row)| row.set_attribute("r", index + 1));
        let rows = std::mem::take(&mut self.rows).into_values().collect();
        self.ensure_child("sheetData").children = rows;
        self.root.to_xml()
    }

    pub fn ensure_child(&mut self, name: &str) -> &mut Element {
        self.root.ensure_child(name, CHILD_ORDER)
    }

    pub fn get_row_count(&self) -> u32 {
        self.cells.last_key_value().map_or(0, |(position, _)| position.row + 1)
    }

    /// The index of the cell's style, if there is a cell at `position`.
    pub fn get_style(&self, position: CellPosition) -> Option<u32> {
        self.cells.get(&position).map(|cell| cell.get_number("s").unwrap_or(0))
    }

    pub fn set_cell(&mut self, position: CellPosition, content: Cell, style: Option<u32>) {
        let cell = self.cells.entry(position).or_insert_with(|| self.root.create_element("c", &[]));
        if let Some(style) = style {
            cell.set_attribute("s", style);
        }
        let (cell_type, child, text) = match content {
            Cell::Blank => return,
            Cell::Text(text) => ("inlineStr", "is", text),
            Cell::Number(number) if !number.is_finite() => ("e", "v", "#NUM!".to_owned()),
            Cell::Number(number) => ("n", "v", zmij::Buffer::new().format(number).trim_end_matches(".0").to_owned()),
            Cell::Boolean(flag) => ("b", "v", u8::from(flag).to_string()),
            Cell::Formula(formula) => ("n", "f", formula),
        };
        cell.remove_attributes(&["t", "cm", "vm"]);
        if cell_type != "n" {
            cell.set_attribute("t", cell_type);
        }
        cell.children = vec![cell.create_element(child, &[])];
        match child {
            "is" => set_rich_text(&mut cell.children[0], &text),
            _ => cell.children[0].set_text(&text),
        }
    }

    pub fn set_width(&mut self, column: u32, width: usize) {
        let columns = self.ensure_child("cols");
        let column_number = column + 1;
        let mut target = columns.create_element("col", &[]);
        // A range that includes the column is split around it.
        for range in std::mem::take(&mut columns.children) {
            let [min, max] = ["min", "max"].map(|name| range.get_number(name).unwrap_or(0));
            for (min, max) in [(min, max.min(column_number - 1)), (min.max(column_number + 1), max)] {
                if min <= max {
                    let part = columns.children.push_mut(range.clone());
                    part.set_attribute("min", min);
                    part.set_attribute("max", max);
                }
            }
            if (min..=max).contains(&column_number) {
                target = range;
            }
        }
        for (name, value) in
            [("min", column_number), ("max", column_number), ("width", width as u32), ("customWidth", 1)]
        {
            target.set_attribute(name, value);
        }
        columns.children.push(target);
        columns.children.sort_by_key(|range| range.get_number("min"));
    }

    /// Moves the rows and cells, and updates all references on this sheet.
    pub fn insert_rows(&mut self, insertion: &Insertion) {
        let moved_rows = self.rows.split_off(&insertion.row).into_iter();
        let moved_rows = moved_rows.map(|(index, row)| (insertion.shift_row(index), row));
        self.rows.extend(moved_rows.filter(|(index, _)| *index < XLSX_SIZE.row));
        let moved_cells = self.cells.split_off(&CellPosition { row: insertion.row, column: 0 }).into_iter();
        self.cells.extend(
            moved_cells
                .map(|(position, cell)| (CellPosition { row: insertion.shift_row(position.row), ..position }, cell)),
        );
        self.shift_references(insertion, true);
    }

    pub fn shift_references(&mut self, insertion: &Insertion, is_local: bool) {
        let formulas = self.cells.values_mut().filter_map(|cell| cell.find_child_mut("f"));
        formulas.chain([&mut self.root]).for_each(|element| insertion.shift_references(element, is_local));
    }
}

/// Appends `text` to `parent`, with `_xHHHH_` escapes for the characters that XML forbids or normalizes.
pub fn set_rich_text(parent: &mut Element, text: &str) {
    static UNSAFE_TEXT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(_)(x[[:xdigit:]]{4}_)|[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]").expect("a valid pattern")
    });
    let escaped = UNSAFE_TEXT.replace_all(text, |captures: &Captures| {
        let code = captures[0].chars().next().map_or(0, u32::from);
        format!("_x{code:04X}_{}", captures.get(2).map_or("", |rest| rest.as_str()))
    });
    parent.append_child("t", &[("xml:space", "preserve")]).set_text(&escaped);
}

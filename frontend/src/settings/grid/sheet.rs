//! A grid as rows of values, and the edits that change its rows.

use samovar_shared::document::{Edit, Target};
use samovar_shared::settings::{RowStorage, SemanticType, Setting, SettingKind, SettingRef};
use samovar_shared::xml::join_path;

use crate::settings::value::{Value, parse_stored_value};
use crate::translation::translate;

#[derive(Clone)]
pub struct Column {
    pub title: String,
    pub setting: &'static Setting,
}

impl PartialEq for Column {
    fn eq(&self, other: &Column) -> bool {
        self.title == other.title && std::ptr::eq(self.setting, other.setting)
    }
}

#[derive(Clone)]
pub struct Sheet {
    pub grid: SettingRef,
    pub rows: Vec<SettingRef>,
    pub columns: Vec<Column>,
    /// In a Data grid each row is a list of items, one for each row of the step's grid of fields.
    item_list: Option<&'static Setting>,
    /// The data grid, which has one column for each row of this grid.
    data_grid: Option<SettingRef>,
}

/// Returns the list setting, if it is the only column of `grid`.
fn find_item_list(grid: &Setting) -> Option<&'static Setting> {
    let [list] = grid.list_columns()[..] else { return None };
    matches!(list.kind, SettingKind::Grid(item, RowStorage::Repeated) if item.is_value()).then_some(list)
}

fn is_field_grid(grid: &Setting) -> bool {
    matches!(grid.kind, SettingKind::Grid(..))
        && grid.list_columns().first().is_some_and(|first| first.get_semantic_type() == Some(SemanticType::NewField))
}

impl Sheet {
    /// `siblings` are the settings of the form that the grid is in.
    pub fn new(grid: SettingRef, siblings: &[SettingRef]) -> Sheet {
        let fields = siblings.iter().find(|other| is_field_grid(other.setting));
        let item_list = find_item_list(grid.setting).filter(|_| fields.is_some());
        let columns = match item_list.zip(fields) {
            Some((item_list, fields)) => fields
                .list_rows()
                .iter()
                .map(|row| Column { title: row.list_cells()[0].format_value(), setting: &item_list.get_members()[0] })
                .collect(),
            None => {
                let plain_columns = grid.setting.list_columns().into_iter().filter(|column| is_column(column));
                let title = |column: &Setting| {
                    translate(if column.label.is_empty() { grid.setting.label } else { column.label })
                };
                plain_columns.map(|setting| Column { title: title(setting).to_owned(), setting }).collect()
            }
        };
        let data_grid = siblings
            .iter()
            .find(|other| is_field_grid(grid.setting) && find_item_list(other.setting).is_some())
            .cloned();
        Sheet { rows: grid.list_rows(), grid, columns, item_list, data_grid }
    }

    /// Returns the settings of a row, with their cell indexes.
    pub fn list_row_settings(&self) -> Vec<(usize, &'static Setting)> {
        let columns = self.grid.setting.list_columns().into_iter().enumerate();
        columns.filter(|(_, column)| self.item_list.is_none() && !column.hidden).collect()
    }

    pub fn list_values(&self, row: usize) -> Vec<Value> {
        let cells = self.rows.get(row).map(SettingRef::list_cells).unwrap_or_default();
        let Some(list) = cells.first().filter(|_| self.item_list.is_some()) else {
            return cells.iter().filter(|cell| is_column(cell.setting)).map(Value::from_setting).collect();
        };
        let existing_items = list.list_rows();
        let get_cell_value = |(index, column): (usize, &Column)| match existing_items.get(index) {
            Some(item) => Value::from_setting(item),
            None => Value::new_absent(
                column.setting,
                join_path(&format!("{}[{index}]", list.get_path()), column.setting.xml),
            ),
        };
        self.columns.iter().enumerate().map(get_cell_value).collect()
    }

    pub fn append_row(&self) -> Edit {
        self.grid.insert_row(0, self.rows.len(), &[])
    }

    pub fn remove_row(&self, row: usize) -> Edit {
        let remove_item = |path: String, count| {
            (row < count).then(|| Edit::Remove { target: Target::Root, path: format!("{path}[{row}]") })
        };
        self.mirror_to_data_grid(self.grid.remove_row(0, row), &remove_item)
    }

    pub fn move_row(&self, from: usize, to: usize) -> Edit {
        let move_item = |path: String, count: usize| {
            let padding = (count..=from.max(to)).map(|index| Edit::InsertRow {
                target: Target::Root,
                path: path.clone(),
                index,
                xml: format!("<{}/>", path.rsplit('/').next().unwrap_or_default()),
            });
            Some(Edit::Batch(
                padding.chain([Edit::MoveRow { target: Target::Root, path: path.clone(), from, to }]).collect(),
            ))
        };
        self.mirror_to_data_grid(self.grid.move_row(0, from, to), &move_item)
    }

    /// Batches `edit` of a field with the same edit of its item in each data row. `build_list_edit` receives a list's
    /// path and length.
    fn mirror_to_data_grid(&self, edit: Edit, build_list_edit: &dyn Fn(String, usize) -> Option<Edit>) -> Edit {
        let lists = self.data_grid.iter().flat_map(SettingRef::list_rows).flat_map(|row| row.list_cells());
        Edit::Batch(
            [edit]
                .into_iter()
                .chain(lists.filter_map(|list| build_list_edit(list.get_path(), list.list_rows().len())))
                .collect(),
        )
    }

    /// Sets cells of existing rows to `texts`, from row `top` and column `left`. The error names the first invalid
    /// text.
    pub fn fill_cells(&self, (top, left): (usize, usize), texts: &[Vec<String>]) -> Result<Edit, String> {
        let mut edits = Vec::new();
        for (row_offset, line) in texts.iter().enumerate() {
            let values = self.list_values(top + row_offset);
            if line.iter().skip(values.len().saturating_sub(left)).any(|text| !text.is_empty()) {
                return Err(tr!(
                    "Row {row} of the pasted text has more columns than remain in the grid.",
                    row = row_offset + 1
                ));
            }
            for ((value, column), text) in values.iter().zip(&self.columns).skip(left).zip(line) {
                let format_error = || {
                    tr!(
                        "\"{text}\" in row {row_offset} of the pasted text is not a valid value for {title}.",
                        text,
                        row_offset = row_offset + 1,
                        title = column.title
                    )
                };
                let code = parse_stored_value(value.setting, text).ok_or_else(format_error)?;
                edits.extend((code != value.text).then(|| Edit::set(0, &value.path, code)));
            }
        }
        Ok(Edit::Batch(edits))
    }

    /// Whether the pasted `line` equals the column titles from index `left`.
    pub fn is_header_row(&self, left: usize, line: &[String]) -> bool {
        let titles = self.columns.iter().skip(left);
        line.len() > 1
            && titles.len() >= line.len()
            && titles.zip(line).all(|(column, text)| column.title.eq_ignore_ascii_case(text.trim()))
    }
}

pub fn is_cell_editable(setting: &Setting) -> bool {
    setting.is_value() && !matches!(setting.language, "sql" | "javascript" | "java-class")
}

pub fn is_column(setting: &Setting) -> bool {
    is_cell_editable(setting) && !setting.hidden
}

/// Parses spreadsheet clipboard `text`: cells are separated by tabs, and quoted if they contain a tab or line break.
pub fn parse_clipboard_cells(text: &str) -> Vec<Vec<String>> {
    let text = text.replace("\r\n", "\n");
    let mut rest = text.strip_suffix('\n').unwrap_or(&text);
    let mut rows = vec![Vec::new()];
    loop {
        let (cell, length) = parse_quoted_cell(rest).unwrap_or_else(|| {
            let end = rest.find(['\t', '\n']).unwrap_or(rest.len());
            (rest[..end].to_owned(), end)
        });
        rows.last_mut().expect("there is always a row").push(cell);
        match rest.as_bytes().get(length) {
            None => break,
            Some(b'\n') => rows.push(Vec::new()),
            Some(_) => {}
        }
        rest = &rest[length + 1..];
    }
    rows
}

/// Returns the text and the source length of a quoted cell. Spreadsheets do not escape quotes in other cells, so a CSV
/// reader would misparse those.
fn parse_quoted_cell(text: &str) -> Option<(String, usize)> {
    let content = text.strip_prefix('"')?;
    let mut end = content.find('"')?;
    while content[end + 1..].starts_with('"') {
        end += 2 + content[end + 2..].find('"')?;
    }
    let ends_cell = content[end + 1..].chars().next().is_none_or(|next| next == '\t' || next == '\n');
    (ends_cell && content[..end].contains(['\t', '\n', '"'])).then(|| (content[..end].replace("\"\"", "\""), end + 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_spreadsheet_clipboard_text() {
        assert_eq!(parse_clipboard_cells("a\t\t订单\r\nb\t2\t\r\n"), [["a", "", "订单"], ["b", "2", ""]]);
        assert_eq!(parse_clipboard_cells("\r\n111\r\n\r\n333\r\n\r\n"), [[""], ["111"], [""], ["333"], [""]]);
        assert_eq!(parse_clipboard_cells("\"two\nlines \"\"x\"\"\"\t1"), [["two\nlines \"x\"", "1"]]);
    }

    #[test]
    fn literal_quotes_are_preserved() {
        assert_eq!(parse_clipboard_cells("\"\t\"a\" b\n5\" disc\t\"c\""), [["\"", "\"a\" b"], ["5\" disc", "\"c\""]]);
    }
}

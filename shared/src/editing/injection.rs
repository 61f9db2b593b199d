//! Writes injected values into the settings of a template's steps.

use std::borrow::Cow;

use crate::document::{Document, Edit, Target};
use crate::settings::{Choices, RowStorage, SettingKind, SettingRef};
use crate::steps::flow::injection_keys::{InjectionKey, find_choice_code};
use crate::value::{Value, parse_boolean, round_to_integer};
use crate::xml::{Element, Layout};

/// Data grid's one key for all its cells, row after row.
const DATA_GRID_CELLS: &str = "DATA_VALUE";

pub struct Assignment {
    pub step_index: usize,
    pub key: InjectionKey,
    pub values: InjectedValues,
}

pub enum InjectedValues {
    /// One value for each grid row. A scalar setting uses the first.
    Rows(Vec<Value<'static>>),
    /// The same value for every grid row.
    Constant(String),
}

/// `document` with `assignments` applied. As in Kettle, constants come after all values from rows.
pub fn inject_values(mut document: Document, assignments: &[Assignment]) -> Result<Document, String> {
    let mut ordered_assignments: Vec<_> =
        assignments.iter().filter(|assignment| assignment.key.get_tag().is_some()).collect();
    ordered_assignments.sort_by_key(|assignment| matches!(assignment.values, InjectedValues::Constant(_)));
    for (index, assignment) in ordered_assignments.iter().enumerate() {
        let is_same_grid =
            |other: &&Assignment| other.step_index == assignment.step_index && other.key.grid == assignment.key.grid;
        let replaces_rows = assignment.key.replaces_rows() && !ordered_assignments[..index].iter().any(is_same_grid);
        let result = match (&assignment.values, assignment.key.grid) {
            (InjectedValues::Rows(cells), _) if assignment.key.name == DATA_GRID_CELLS => {
                let is_field_key =
                    |other: &&&Assignment| other.step_index == assignment.step_index && !is_same_grid(other);
                let field_count = ordered_assignments.iter().filter(is_field_key).map(|other| other.count_rows()).max();
                assignment.replace_data_lines(&document, cells, field_count.unwrap_or(1).max(1))
            }
            (_, Some(_)) => assignment
                .extend_grid(&document, replaces_rows)
                .and_then(|extended_document| assignment.apply(&extended_document)),
            (_, None) => assignment.apply(&document),
        };
        let step_name = &document.steps()[assignment.step_index].name;
        document = result.map_err(|error| format!("injecting {} into {step_name:?}: {error}", assignment.key.name))?;
    }
    Ok(document)
}

impl Assignment {
    /// The setting, or the grid that contains it.
    fn find_setting(&self, document: &Document) -> Result<SettingRef, String> {
        let path = self.key.grid.or(self.key.get_tag()).unwrap_or_default();
        let step = &document.steps()[self.step_index];
        let setting_refs = crate::steps::find_step_type(&step.type_id)
            .map(|step_type| step_type.create_scope(&step.element).list_settings());
        let setting_ref = setting_refs.into_iter().flatten().find(|setting_ref| setting_ref.setting.xml == path);
        setting_ref.ok_or_else(|| format!("the step has no setting {path}"))
    }

    /// Returns the minimum number of rows in the key's grid.
    fn count_rows(&self) -> usize {
        match &self.values {
            InjectedValues::Constant(_) => usize::from(self.key.is_array()),
            InjectedValues::Rows(values) if self.key.is_array() => {
                values.iter().rposition(|value| !format_value(value).is_empty()).map_or(0, |index| index + 1)
            }
            InjectedValues::Rows(values) => values.len(),
        }
    }

    fn remove_rows(&self, document: &Document) -> Result<Document, String> {
        let grid = self.find_setting(document)?;
        apply_edits(
            document,
            (0..grid.list_rows().len()).rev().map(|row| grid.remove_row(self.step_index, row)).collect(),
        )
    }

    fn extend_grid(&self, document: &Document, replaces_rows: bool) -> Result<Document, String> {
        let mut document = if replaces_rows { self.remove_rows(document)? } else { document.clone() };
        let grid = self.find_setting(&document)?;
        let type_id = &document.steps()[self.step_index].type_id;
        let columns = grid.setting.list_columns().into_iter();
        let cells: Vec<_> =
            columns.map(|column| (column.name, self.key.get_initial_text(type_id, column.xml))).collect();
        let new_rows = grid.list_rows().len()..self.count_rows();
        if !matches!(grid.setting.kind, SettingKind::Grid(_, RowStorage::Numbered(_))) {
            return apply_edits(&document, new_rows.map(|row| grid.insert_row(self.step_index, row, &cells)).collect());
        }
        // An edit of a numbered grid writes the row count, so each edit must be built from the result of the previous
        // one.
        for row in new_rows {
            let edit = self.find_setting(&document)?.insert_row(self.step_index, row, &cells);
            document = apply_edits(&document, vec![edit])?;
        }
        Ok(document)
    }

    /// As in Kettle, cells that do not fill a last line are dropped.
    fn replace_data_lines(&self, document: &Document, cells: &[Value], field_count: usize) -> Result<Document, String> {
        let path = self.find_setting(document)?.get_path();
        let insert_line = |(index, line): (usize, &[Value])| {
            let mut element = Element::new("line");
            for (column, cell) in line.iter().enumerate() {
                let item_path = format!("item[{column}]");
                element.edit(&item_path, &Layout::default(), &mut |item| {
                    item.set_text(&format_value(cell), &Layout::default())
                });
            }
            Edit::InsertRow { target: Target::Step(self.step_index), path: path.clone(), index, xml: element.to_xml() }
        };
        apply_edits(
            &self.remove_rows(document)?,
            cells.chunks_exact(field_count).enumerate().map(insert_line).collect(),
        )
    }

    fn apply(&self, document: &Document) -> Result<Document, String> {
        let setting_ref = self.find_setting(document)?;
        let tag = self.key.get_tag().unwrap_or_default();
        let find_cell = |row: &SettingRef| {
            let cell = row.list_cells().into_iter().find(|cell| tag == "." || cell.setting.xml == tag);
            cell.ok_or_else(|| format!("the list has no column {tag}"))
        };
        let setting_refs = match self.key.grid {
            Some(_) => setting_ref.list_rows().iter().map(find_cell).collect::<Result<_, _>>()?,
            None => vec![setting_ref],
        };
        let values = match &self.values {
            InjectedValues::Rows(values) => Cow::Borrowed(values.as_slice()),
            InjectedValues::Constant(text) => Cow::Owned(vec![text.clone().into(); setting_refs.len()]),
        };
        let pairs = setting_refs.iter().zip(values.iter());
        let applicable_pairs = pairs.filter(|(_, value)| self.key.applies_null() || !format_value(value).is_empty());
        apply_edits(
            document,
            applicable_pairs
                .map(|(setting_ref, value)| self.create_edit(setting_ref, value))
                .collect::<Result<_, _>>()?,
        )
    }

    fn create_edit(&self, setting_ref: &SettingRef, value: &Value) -> Result<Edit, String> {
        let text = match value {
            Value::Number(number) if matches!(setting_ref.setting.kind, SettingKind::Integer) => {
                round_to_integer(*number).map_or_else(|| format_value(value), |integer| integer.to_string().into())
            }
            _ => format_value(value),
        };
        let trimmed_text = text.trim();
        let text = match setting_ref.setting.kind {
            SettingKind::Flag { .. } => return Ok(setting_ref.set_flag(self.step_index, self.is_flag_on(value))),
            SettingKind::Condition => {
                return Ok(Edit::SetXml {
                    target: Target::Step(self.step_index),
                    path: setting_ref.get_path(),
                    xml: trimmed_text.into(),
                });
            }
            SettingKind::Integer if trimmed_text.is_empty() || trimmed_text.parse::<i64>().is_ok() => trimmed_text,
            SettingKind::Integer => return Err(format!("{text:?} is not an integer")),
            SettingKind::Choice(choices) if self.key.name == "NEW_LINE" => {
                let formats = [("\r\n", "DOS"), ("\n", "UNIX"), ("\r", "CR")];
                let format = formats.into_iter().find(|(line_end, _)| *line_end == text);
                self.find_choice(choices, format.ok_or_else(|| format!("{text:?} is not a line end"))?.1)?
            }
            SettingKind::Choice(choices) if !trimmed_text.is_empty() => self.find_choice(choices, trimmed_text)?,
            _ => &text,
        };
        Ok(setting_ref.set(self.step_index, text))
    }

    fn is_flag_on(&self, value: &Value) -> bool {
        let text = format_value(value);
        match (self.key.get_flag_word(), value) {
            (Some(flag_text), _) => text.eq_ignore_ascii_case(flag_text),
            (None, Value::String(_)) => parse_boolean(&text) == Some(true) && (self.key.is_legacy || text != "1"),
            (None, _) => !matches!(&*text, "" | "N" | "0"),
        }
    }

    fn find_choice(&self, choices: &Choices, trimmed_text: &str) -> Result<&'static str, String> {
        let indexed_code = trimmed_text.parse().ok().and_then(|index| self.key.list_indexed_codes().nth(index));
        let code = indexed_code.unwrap_or(trimmed_text);
        let index = choices.find(code).or_else(|| choices.find(find_choice_code(code)?));
        let index =
            index.or_else(|| choices.options.iter().position(|option| option.label.eq_ignore_ascii_case(trimmed_text)));
        index.map(|index| choices.options[index].code).ok_or_else(|| {
            let codes: Vec<_> = choices.options.iter().map(|option| option.code).collect();
            format!("{trimmed_text:?} is none of {}", codes.join(", "))
        })
    }
}

/// A null is empty, and a whole number has no fraction.
fn format_value<'a>(value: &'a Value) -> Cow<'a, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text),
        Value::Integer(number) => number.to_string().into(),
        Value::Number(number) => number.to_string().into(),
        Value::BigNumber(number) => number.strip_trailing_zeros().to_plain_string().into(),
        Value::Boolean(flag) => if *flag { "Y" } else { "N" }.into(),
        _ => "".into(),
    }
}

fn apply_edits(document: &Document, edits: Vec<Edit>) -> Result<Document, String> {
    document.apply(&Edit::Batch(edits)).map_err(|error| error.to_string())
}

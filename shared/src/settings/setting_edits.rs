//! The edits that a form makes through a [`SettingRef`], and the tags that a new step or row starts with.

use super::setting_ref::get_parent_path;
use super::{RowStorage, Setting, SettingKind, SettingRef};
use crate::document::{Edit, Target};
use crate::xml::{Element, Layout, join_path};

/// Adds the tags of `table` to `element` under `base_path`, with the values of a new step.
pub fn write_default_settings(element: &mut Element, base_path: &str, table: &[Setting]) {
    let layout = Layout::default();
    for setting in table.iter().filter(|setting| !setting.inert) {
        let path = join_path(base_path, setting.xml);
        match setting.kind {
            SettingKind::Group(_) | SettingKind::Condition if setting.optional => {}
            SettingKind::Group(_) | SettingKind::Condition => {
                write_default_settings(element, &path, setting.get_members())
            }
            SettingKind::Grid(_, RowStorage::Numbered("")) => {}
            SettingKind::Grid(_, RowStorage::Numbered(count_path)) => {
                _ = element.set(&join_path(base_path, count_path), "0", &layout);
            }
            SettingKind::Grid(..) => drop(element.edit(get_parent_path(&path), &layout, &mut |_| {})),
            _ => drop(element.edit(&path, &layout, &mut |leaf| leaf.set_text(setting.get_initial_text(), &layout))),
        }
    }
}

fn get_last_tag(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl SettingRef {
    /// Sets a text, a number, or a choice by its code.
    pub fn set(&self, step_index: usize, text: &str) -> Edit {
        if self.get_text() == text { Edit::Batch(Vec::new()) } else { Edit::set(step_index, self.get_path(), text) }
    }

    pub fn set_flag(&self, step_index: usize, is_on: bool) -> Edit {
        match self.setting.kind {
            SettingKind::Flag { yes, no, .. } if is_on != self.is_on() => {
                self.set(step_index, if is_on { yes } else { no })
            }
            _ => Edit::Batch(Vec::new()),
        }
    }

    /// Inserts a grid row before `index`, or after the last row. `cells` maps column names to texts; the name is empty
    /// in a grid of plain values. Other cells get their defaults.
    pub fn insert_row(&self, step_index: usize, index: usize, cells: &[(&str, &str)]) -> Edit {
        let SettingKind::Grid(row, storage) = self.setting.kind else { return Edit::Batch(Vec::new()) };
        let path = self.get_path();
        let layout = Layout::default();
        let mut element = Element::new(get_last_tag(&path));
        write_default_settings(&mut element, "", std::slice::from_ref(row));
        for cell in super::SettingScope::new(&element.clone(), std::slice::from_ref(row)).list_settings() {
            if let Some((_, text)) = cells.iter().find(|(name, _)| *name == cell.setting.name) {
                element.set(&cell.get_path(), text, &layout);
            }
        }
        let build_insert_edit = |path: String, index, element: &Element| Edit::InsertRow {
            target: Target::Step(step_index),
            path,
            index,
            xml: element.to_xml(),
        };
        match storage {
            RowStorage::Repeated => build_insert_edit(path, index, &element),
            RowStorage::Parallel => {
                let inserts = element
                    .children()
                    .iter()
                    .map(|cell| build_insert_edit(join_path(get_parent_path(&path), cell.name()), index, cell));
                Edit::Batch(self.fill_missing_cells(step_index).into_iter().chain(inserts).collect())
            }
            RowStorage::Numbered(count_path) => self.edit_numbered_rows(step_index, count_path, &|texts| {
                texts.insert(index.min(texts.len()), element.get_text().into())
            }),
        }
    }

    pub fn remove_row(&self, step_index: usize, index: usize) -> Edit {
        if let SettingKind::Grid(_, RowStorage::Numbered(count_path)) = self.setting.kind {
            return self.edit_numbered_rows(step_index, count_path, &|texts| drop(remove_text(texts, index)));
        }
        self.for_each_column(step_index, &|path| Edit::Remove {
            target: Target::Step(step_index),
            path: format!("{path}[{index}]"),
        })
    }

    pub fn move_row(&self, step_index: usize, from_index: usize, to_index: usize) -> Edit {
        if let SettingKind::Grid(_, RowStorage::Numbered(count_path)) = self.setting.kind {
            return self.edit_numbered_rows(step_index, count_path, &|texts| {
                if let Some(text) = remove_text(texts, from_index) {
                    texts.insert(to_index.min(texts.len()), text);
                }
            });
        }
        self.for_each_column(step_index, &|path| Edit::MoveRow {
            target: Target::Step(step_index),
            path,
            from: from_index,
            to: to_index,
        })
    }

    /// Builds an edit of the repeated element, or of each column of a parallel grid.
    fn for_each_column(&self, step_index: usize, edit: &dyn Fn(String) -> Edit) -> Edit {
        let path = self.get_path();
        if !matches!(self.setting.kind, SettingKind::Grid(_, RowStorage::Parallel)) {
            return edit(path);
        }
        let edits =
            self.setting.list_columns().into_iter().map(|column| edit(join_path(get_parent_path(&path), column.xml)));
        Edit::Batch(self.fill_missing_cells(step_index).into_iter().chain(edits).collect())
    }

    /// Adds the cells that older files omit from a parallel grid, so that its columns stay aligned.
    fn fill_missing_cells(&self, step_index: usize) -> Vec<Edit> {
        let missing_cells =
            self.list_rows().into_iter().flat_map(|row| row.list_cells()).filter(|cell| cell.find_element().is_none());
        let build_edit = |cell: SettingRef| Edit::SetXml {
            target: Target::Step(step_index),
            path: cell.get_path(),
            xml: Element::new(cell.setting.xml).to_xml(),
        };
        missing_cells.map(build_edit).collect()
    }

    fn edit_numbered_rows(&self, step_index: usize, count_path: &str, change: &dyn Fn(&mut Vec<String>)) -> Edit {
        let path = self.get_path();
        let rows = self.list_rows();
        let mut texts: Vec<String> = rows.iter().map(|row| row.get_text().into()).collect();
        change(&mut texts);
        let count_edit = (!count_path.is_empty())
            .then(|| Edit::set(step_index, join_path(&self.get_scope_path(), count_path), texts.len().to_string()));
        let mut edits = Vec::from_iter(count_edit);
        let excess_rows = rows.iter().skip(texts.len()).filter(|row| row.find_element().is_some());
        edits.extend(excess_rows.map(|row| Edit::Remove { target: Target::Step(step_index), path: row.get_path() }));
        for (index, text) in texts.into_iter().enumerate() {
            let path = format!("{path}{index}");
            // Setting an empty string adds no tag, and without a count tag a row exists only if its tag does.
            edits.push(if text.is_empty() && count_path.is_empty() {
                Edit::SetXml { target: Target::Step(step_index), xml: Element::new(get_last_tag(&path)).to_xml(), path }
            } else {
                Edit::set(step_index, path, text)
            });
        }
        Edit::Batch(edits)
    }
}

fn remove_text(texts: &mut Vec<String>, index: usize) -> Option<String> {
    (index < texts.len()).then(|| texts.remove(index))
}

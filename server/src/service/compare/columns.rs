//! Pairs the columns of two sources by name, and selects how each pair is compared.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use samovar_shared::names::{find_nearest_name, is_same_name};
use samovar_shared::value::FormatSettings;

use super::CompareOptions;
use super::notation::{Notation, SourceColumn};
use super::packing::RowPacker;
use super::sources::SourceReader;

pub struct ColumnPlan {
    /// As the left source spells them.
    pub key_names: Vec<String>,
    /// The compared columns, each with whether a tolerance applies to it.
    pub compared_columns: Vec<(String, bool)>,
    pub left_only_columns: Vec<String>,
    pub right_only_columns: Vec<String>,
    pub left_packer: Arc<RowPacker>,
    pub right_packer: Arc<RowPacker>,
}

impl ColumnPlan {
    pub fn new(
        left: &SourceReader,
        right: &SourceReader,
        options: &CompareOptions,
        format_settings: &FormatSettings,
    ) -> Result<Self> {
        let is_ignored = |name: &str| options.ignored_columns.iter().any(|ignored| is_same_name(ignored, name));
        let iter_unreadable = || left.schema.unreadable_columns.iter().chain(&right.schema.unreadable_columns);
        if let Some(name) = iter_unreadable().find(|name| !is_ignored(name)) {
            bail!("the column {name:?} is nested or an interval, and cannot be compared; list it in --ignore");
        }
        for name in &options.ignored_columns {
            let is_known = find_column(left, name).or(find_column(right, name)).is_some()
                || iter_unreadable().any(|unreadable| is_same_name(unreadable, name));
            ensure!(is_known, "neither source has the ignored column {name:?}");
            ensure!(!options.key.iter().any(|key| is_same_name(key, name)), "the key column {name:?} is ignored");
        }
        let mut index_pairs = Vec::new();
        for name in &options.key {
            index_pairs.push((require_column(left, name)?, require_column(right, name)?));
        }
        let mut left_only_columns = Vec::new();
        for (left_index, field) in left.schema.fields.iter().enumerate() {
            if is_ignored(&field.name) || index_pairs.iter().any(|(index, _)| *index == left_index) {
                continue;
            }
            match find_column(right, &field.name).filter(|index| index_pairs.iter().all(|(_, used)| used != index)) {
                Some(right_index) => index_pairs.push((left_index, right_index)),
                None => left_only_columns.push(field.name.clone()),
            }
        }
        let right_only_columns = right.schema.fields.iter().enumerate().filter(|(index, field)| {
            !is_ignored(&field.name) && index_pairs.iter().all(|(_, right_index)| right_index != index)
        });
        let right_only_columns = right_only_columns.map(|(_, field)| field.name.clone()).collect();

        let mut left_columns = Vec::new();
        let mut right_columns = Vec::new();
        let mut compared_columns = Vec::new();
        for (left_index, right_index) in index_pairs {
            let left_column = SourceColumn { field: &left.schema.fields[left_index], is_typed: left.schema.is_typed };
            let right_column =
                SourceColumn { field: &right.schema.fields[right_index], is_typed: right.schema.is_typed };
            let left_notation = Notation::new(left_column, right_column, options, format_settings)?;
            compared_columns.push((left_column.field.name.clone(), !left_notation.is_text()));
            left_columns.push((left_index, left_notation));
            right_columns.push((right_index, Notation::new(right_column, left_column, options, format_settings)?));
        }
        Ok(Self {
            key_names: compared_columns.drain(..options.key.len()).map(|(name, _)| name).collect(),
            compared_columns,
            left_only_columns,
            right_only_columns,
            left_packer: Arc::new(RowPacker::new(left, left_columns, options.key.len())),
            right_packer: Arc::new(RowPacker::new(right, right_columns, options.key.len())),
        })
    }
}

/// Prefers the column whose name has the same letter case.
fn find_column(source: &SourceReader, name: &str) -> Option<usize> {
    let iter_names = || source.schema.fields.iter().map(|field| field.name.as_str());
    iter_names().position(|other| other == name).or_else(|| iter_names().position(|other| is_same_name(other, name)))
}

fn require_column(source: &SourceReader, name: &str) -> Result<usize> {
    let Some(index) = find_column(source, name) else {
        let names: Vec<&str> = source.schema.fields.iter().map(|field| field.name.as_str()).collect();
        let hint = match find_nearest_name(name, names.iter().copied()) {
            Some(nearest_name) => format!("did you mean {nearest_name:?}?"),
            None => format!("its first columns are {:?}", &names[..names.len().min(20)]),
        };
        bail!("{} has no key column {name:?}; {hint}", source.label);
    };
    Ok(index)
}

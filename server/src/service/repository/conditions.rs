//! The condition trees of Filter rows and Join rows.

use anyhow::Result;
use samovar_shared::settings::{Choice, Condition, Constant, Function, InputField, Mask, Operator};
use samovar_shared::value::{Field, ValueType, double_to_string};
use samovar_shared::xml::MAX_DEPTH;

use super::tables::{Row, RowGroups, RowIndex, TableReader, get_group};

/// Each level of a condition is two elements, below those of its step.
const MAX_CONDITION_DEPTH: usize = MAX_DEPTH / 2 - 5;

pub struct Conditions {
    rows: RowIndex,
    rows_by_parent: RowGroups,
    values: RowIndex,
}

impl Conditions {
    pub async fn read(reader: &TableReader<'_>) -> Result<Self> {
        Ok(Self {
            rows: reader.read_index("R_CONDITION").await?,
            rows_by_parent: reader.read_groups("R_CONDITION", "id_condition_parent").await?,
            values: reader.read_index("R_VALUE").await?,
        })
    }

    /// `None` if a row of the tree is missing, or the tree has a cycle.
    pub fn build_condition(&self, id: i64) -> Option<Condition> {
        self.build_subtree(self.rows.get(&id)?, 0)
    }

    fn build_subtree(&self, row: &Row, depth: usize) -> Option<Condition> {
        if depth > MAX_CONDITION_DEPTH {
            return None;
        }
        let parts =
            get_group(&self.rows_by_parent, row.get_id()).iter().map(|part| self.build_subtree(part, depth + 1));
        let constant = match row.get_integer("id_value_right") {
            ..=0 => None,
            value_id => Some(build_constant(self.values.get(&value_id)?)),
        };
        Some(Condition {
            negated: row.get_flag("negated"),
            operator: Operator::from_code(row.get_text("operator")),
            left: InputField(row.get_text("left_name").to_owned()),
            function: Function::from_code(row.get_text("condition_function")),
            right: InputField(row.get_text("right_name").to_owned()),
            constant,
            parts: parts.collect::<Option<_>>()?,
        })
    }
}

/// A repository stores no mask or length. These are the ones that `KettleDatabaseRepositoryValueDelegate` assigns.
fn build_constant(row: &Row) -> Constant {
    let kind = ValueType::from_name(row.get_text("value_type"));
    let is_null = row.get_flag("is_null");
    let stored_text = row.get_text("value_str");
    let default_mask = Field::new("", kind).mask;
    let (text, mask) = match kind {
        _ if is_null => (String::new(), default_mask),
        ValueType::Integer => (stored_text.trim().to_owned(), "#".to_owned()),
        ValueType::Number => {
            (stored_text.trim().parse().map_or_else(|_| stored_text.to_owned(), double_to_string), "#.#".to_owned())
        }
        _ => (stored_text.to_owned(), default_mask),
    };
    let precision = if kind == ValueType::Integer { 0 } else { -1 };
    Constant { kind, is_null: text.is_empty(), text, length: -1, precision, mask: Mask(mask) }
}

use samovar_compute::relational::{
    KeyEncoder, KeyIndex, MISSING, build_integer_column, convert_column, project_columns,
};
use samovar_shared::steps::transform::closure_generator::ClosureGenerator;
use samovar_shared::value::quote_text;

use crate::prelude::*;

impl Operator for ClosureGenerator {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let columns = find_column_indexes(&input, [&self.parent_field, &self.child_field])?;
        let output = cx.build_output_fields(self, &input);
        let mut batches = Vec::new();
        while let Some(batch) = cx.next().await? {
            batches.push(project_columns(&batch, &columns).compact());
        }
        let pairs = Batch::concat(&std::mem::take(&mut batches));
        let tree = Tree::new(&pairs, self.root_is_zero, cx.format_settings())?;

        let mut ancestors = Vec::new();
        let mut children = Vec::new();
        let mut distances = Vec::new();
        for (index, &child) in tree.rows.iter().enumerate() {
            ancestors.push((1, child as usize));
            ancestors.extend(tree.iter_ancestor_rows(child).map(|row| (0, row as usize)));
            distances.extend(0..(ancestors.len() - children.len()) as i64);
            children.resize(ancestors.len(), child);
            if children.len() >= cx.batch_rows() || index + 1 == tree.rows.len() {
                let parents = Column::interleave(&[pairs.column(0), &tree.children], &std::mem::take(&mut ancestors));
                let row_count = parents.len();
                let children = pairs.column(1).take(&std::mem::take(&mut children).into());
                cx.emit(Batch::new(
                    output.clone(),
                    vec![parents, children, build_integer_column(distances.drain(..))],
                    row_count,
                ))
                .await?;
            }
        }
        Ok(())
    }
}

/// A forest of parent-child pairs, identified by row index.
struct Tree {
    /// The children, in the parents' type.
    children: Column,
    /// The last row of each distinct child.
    rows: Vec<u32>,
    has_parent: Vec<bool>,
    /// For each row, the row in which its parent is the child, or [`MISSING`].
    parent_rows: Vec<u32>,
}

impl Tree {
    fn new(pairs: &Batch, root_is_zero: bool, format_settings: &FormatSettings) -> StepResult<Self> {
        let parents = project_columns(pairs, &[0]);
        let fields = pairs.fields();
        let converter = Converter::new(&fields[1], &fields[0], format_settings);
        let mut rejects = Rejects::default();
        let children = convert_column(pairs, 1, fields[0].kind, &mut rejects, |value| converter.convert(value))?;
        if let Some((_, error)) = rejects.first() {
            return Err(error.failure.clone().into());
        }

        let mut index = KeyIndex::new(KeyEncoder::new_exact([0], true));
        let (key_ids, _) = index.insert(&Batch::new(parents.fields().clone(), vec![children.clone()], pairs.len()))?;
        let mut rows = vec![0; index.key_count()];
        key_ids.iter().enumerate().for_each(|(row, key_id)| rows[*key_id as usize] = row as u32);
        let is_parent = |value: Value| !(value.is_null() || root_is_zero && value == Value::Integer(0));
        let has_parent = pairs.column(0).iter().map(is_parent).collect();
        let parent_rows =
            index.find(&parents)?.iter().map(|key_id| rows.get(*key_id as usize).copied().unwrap_or(MISSING)).collect();

        let tree = Self { children, rows, has_parent, parent_rows };
        if let Some(row) = tree.find_row_in_cycle() {
            let name =
                TextFormat::new(&fields[0], format_settings).format(&pairs.column(0).get(row)).unwrap_or_default();
            fail!(InvalidValue, "{} is its own ancestor; give the root of each tree a null parent", quote_text(&name));
        }
        Ok(tree)
    }

    /// Returns the rows that name the parent of the child in `row`, its grandparent, and so on.
    fn iter_ancestor_rows(&self, row: u32) -> impl Iterator<Item = u32> {
        let rows =
            std::iter::successors(Some(row), |row| Some(self.parent_rows[*row as usize]).filter(|row| *row != MISSING));
        rows.take_while(|row| self.has_parent[*row as usize])
    }

    fn find_row_in_cycle(&self) -> Option<usize> {
        let mut visited_from = vec![MISSING; self.parent_rows.len()];
        self.rows.iter().find_map(|&start| {
            let first_visited = self.iter_ancestor_rows(start).find_map(|row| match visited_from[row as usize] {
                MISSING => {
                    visited_from[row as usize] = start;
                    None
                }
                visitor => Some((row, visitor)),
            });
            first_visited.filter(|(_, visitor)| *visitor == start).map(|(row, _)| row as usize)
        })
    }
}

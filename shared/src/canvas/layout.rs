//! Arranges steps in columns, so that hops run from left to right and seldom cross.

use super::geometry::{Point, Rect, point};

pub const COLUMN_WIDTH: f64 = 144.0;
pub const ROW_HEIGHT: f64 = 96.0;
const ORIGIN: Point = point(64.0, 64.0);

/// Returns a position for each of `step_count` steps. `hops` are pairs of step indexes, and may form cycles.
pub fn arrange_steps(step_count: usize, hops: &[(usize, usize)]) -> Vec<Point> {
    let mut successors = vec![Vec::new(); step_count];
    let mut predecessors = vec![Vec::new(); step_count];
    for &(from, to) in hops {
        successors[from].push(to);
        predecessors[to].push(from);
    }
    let columns = assign_columns(&successors, &predecessors);
    let mut positions = vec![ORIGIN; step_count];
    let mut top_row = 0;
    let (components, isolated_steps): (Vec<_>, Vec<_>) =
        find_connected_components(&successors, &predecessors).into_iter().partition(|steps| steps.len() > 1);
    let mut rows = vec![None; step_count];
    for mut component in components {
        component.sort_by_key(|&step| columns[step]);
        assign_rows(&component, &columns, &predecessors, &successors, &mut rows);
        let get_row = |step: usize| rows[step].unwrap_or_default();
        for &step in &component {
            positions[step] = get_cell_position(columns[step], top_row + get_row(step));
        }
        top_row += component.iter().map(|&step| get_row(step) + 1).max().unwrap_or_default();
    }
    let column_count = isolated_steps.len().isqrt().max(6);
    for (index, isolated_step) in isolated_steps.iter().enumerate() {
        positions[isolated_step[0]] = get_cell_position(index % column_count, top_row + index / column_count);
    }
    positions
}

fn get_cell_position(column: usize, row: usize) -> Point {
    ORIGIN + point(column as f64 * COLUMN_WIDTH, row as f64 * ROW_HEIGHT)
}

/// Returns each step's column: its predecessors' maximum plus one. A hop that closes a cycle points backwards.
fn assign_columns(successors: &[Vec<usize>], predecessors: &[Vec<usize>]) -> Vec<usize> {
    let step_count = successors.len();
    let mut visited = vec![false; step_count];
    let mut postorder = Vec::with_capacity(step_count);
    for start in (0..step_count).filter(|&step| predecessors[step].is_empty()).chain(0..step_count) {
        if std::mem::replace(&mut visited[start], true) {
            continue;
        }
        let mut stack = vec![(start, successors[start].iter())];
        while let Some((step, targets)) = stack.last_mut() {
            match targets.next() {
                Some(&next) if !std::mem::replace(&mut visited[next], true) => {
                    stack.push((next, successors[next].iter()))
                }
                Some(_) => {}
                None => {
                    postorder.push(*step);
                    stack.pop();
                }
            }
        }
    }
    let mut columns: Vec<Option<usize>> = vec![None; step_count];
    for &step in postorder.iter().rev() {
        columns[step] =
            Some(predecessors[step].iter().filter_map(|&source| columns[source]).max().map_or(0, |last| last + 1));
    }
    let mut columns: Vec<usize> = columns.into_iter().flatten().collect();
    // A step with no input, such as a lookup's source, is in the column before the step that reads it.
    for step in (0..step_count).filter(|&step| predecessors[step].is_empty()) {
        columns[step] = successors[step].iter().map(|&target| columns[target] - 1).min().unwrap_or_default();
    }
    columns
}

/// Returns the step indexes of each weakly connected component.
fn find_connected_components(successors: &[Vec<usize>], predecessors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut visited = vec![false; successors.len()];
    let mut components = Vec::new();
    for start in 0..successors.len() {
        let mut component = Vec::new();
        let mut stack = vec![start];
        while let Some(step) = stack.pop() {
            if !std::mem::replace(&mut visited[step], true) {
                component.push(step);
                stack.extend(predecessors[step].iter().chain(&successors[step]).rev());
            }
        }
        if !component.is_empty() {
            components.push(component);
        }
    }
    components
}

/// Assigns each step the row of its topmost predecessor, or the next free row below. `component` is sorted by column.
fn assign_rows(
    component: &[usize],
    columns: &[usize],
    predecessors: &[Vec<usize>],
    successors: &[Vec<usize>],
    rows: &mut [Option<usize>],
) {
    // Hops that span several columns, as (row, end column). No step is assigned to those cells.
    let mut reserved_rows: Vec<(usize, usize)> = Vec::new();
    for column in component.chunk_by(|&a, &b| columns[a] == columns[b]) {
        let column_index = columns[column[0]];
        reserved_rows.retain(|&(_, end)| end > column_index);
        let mut preferred_rows: Vec<(Option<usize>, usize)> = column
            .iter()
            .map(|&step| (predecessors[step].iter().filter_map(|&source| rows[source]).min(), step))
            .collect();
        preferred_rows.sort_by_key(|&(preferred_row, _)| preferred_row.unwrap_or(usize::MAX));
        let mut row = 0;
        for (preferred_row, step) in preferred_rows {
            row = row.max(preferred_row.unwrap_or_default());
            while reserved_rows.iter().any(|&(reserved_row, _)| reserved_row == row) {
                row += 1;
            }
            rows[step] = Some(row);
            reserved_rows.extend(successors[step].iter().map(|&target| (row, columns[target])).max());
            row += 1;
        }
    }
}

/// Whether at least half of `positions` are duplicates, which makes the file's coordinates unusable.
pub fn has_overlapping_steps(positions: &[Point]) -> bool {
    let mut distinct_positions: Vec<(i64, i64)> =
        positions.iter().map(|position| (position.x as i64, position.y as i64)).collect();
    distinct_positions.sort_unstable();
    distinct_positions.dedup();
    let hidden_count = positions.len() - distinct_positions.len();
    hidden_count > 0 && hidden_count * 2 >= positions.len()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alignment {
    Row,
    Column,
    DistributeHorizontally,
    DistributeVertically,
}

pub fn align_positions(positions: &[Point], alignment: Alignment) -> Vec<Point> {
    let Some(bounds) = positions.iter().map(|&position| Rect::from_centre(position, 0.0)).reduce(Rect::union) else {
        return Vec::new();
    };
    let compute_fraction = |index: usize, get_coordinate: fn(Point) -> f64| {
        let is_earlier = |&(other, position): &(usize, &Point)| {
            (get_coordinate(*position), other) < (get_coordinate(positions[index]), index)
        };
        positions.iter().enumerate().filter(is_earlier).count() as f64 / (positions.len() - 1).max(1) as f64
    };
    let align_position = |(index, position): (usize, &Point)| match alignment {
        Alignment::Row => point(position.x, bounds.min.y),
        Alignment::Column => point(bounds.min.x, position.y),
        Alignment::DistributeHorizontally => {
            point(bounds.min.x + bounds.size().x * compute_fraction(index, |position| position.x), position.y)
        }
        Alignment::DistributeVertically => {
            point(position.x, bounds.min.y + bounds.size().y * compute_fraction(index, |position| position.y))
        }
    };
    positions.iter().enumerate().map(align_position).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_chain_is_one_row_and_a_lookup_source_is_below_and_before_its_reader() {
        let positions = arrange_steps(4, &[(0, 1), (1, 2), (3, 2)]);
        assert_eq!(
            positions,
            [get_cell_position(0, 0), get_cell_position(1, 0), get_cell_position(2, 0), get_cell_position(1, 1)]
        );
    }

    #[test]
    fn a_step_avoids_the_row_of_a_hop_that_spans_its_column() {
        assert_eq!(
            arrange_steps(3, &[(0, 1), (1, 2), (0, 2)]),
            [get_cell_position(0, 0), get_cell_position(1, 1), get_cell_position(2, 0)]
        );
    }

    #[test]
    fn a_single_overlap_does_not_trigger_automatic_layout() {
        assert!(has_overlapping_steps(&[point(0.0, 0.0); 2]));
        assert!(!has_overlapping_steps(&[
            get_cell_position(0, 0),
            get_cell_position(0, 0),
            get_cell_position(1, 0),
            get_cell_position(2, 0)
        ]));
        assert!(!has_overlapping_steps(&[]));
    }

    #[test]
    fn distributing_preserves_the_extremes_and_the_order() {
        let positions = [point(100.0, 1.0), point(0.0, 2.0), point(10.0, 3.0)];
        assert_eq!(
            align_positions(&positions, Alignment::DistributeHorizontally),
            [point(100.0, 1.0), point(0.0, 2.0), point(50.0, 3.0)]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn positions_are_distinct_even_with_cycles(hops in prop::collection::vec((0..20usize, 0..20usize), 0..40)) {
            let positions = arrange_steps(20, &hops);
            for (index, position) in positions.iter().enumerate() {
                prop_assert!(!positions[..index].contains(position));
            }
        }

        #[test]
        fn without_cycles_every_hop_points_right(mut hops in prop::collection::vec((0..20usize, 0..20usize), 0..40)) {
            hops.retain(|(from, to)| from > to);
            let positions = arrange_steps(20, &hops);
            prop_assert!(hops.iter().all(|&(from, to)| positions[from].x < positions[to].x));
        }
    }
}

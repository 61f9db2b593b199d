//! One scene for both versions: the later one, plus the removed steps and hops at their old positions.

use std::collections::HashSet;
use std::sync::Arc;

use crate::canvas::geometry::{Point, point};
use crate::canvas::scene::{HopKind, Link, Node, Scene, TILE_HALF_SIZE};
use crate::canvas::scene_builder::SceneBuilder;
use crate::diff::{Diff, Pair};
use crate::document::Document;

/// Notes are omitted: they are free text that may contain a secret, and their changes are listed separately.
pub fn build_overlay_scene(before: &Document, after: &Document, diff: &Diff) -> Scene {
    let old_scene = SceneBuilder::default().build_scene(before);
    let mut scene = Scene { notes: Vec::new(), ..SceneBuilder::default().build_scene(after) };
    let mut pair_indexes = vec![0; old_scene.nodes.len()];
    for (index, pair) in diff.steps.iter().enumerate() {
        let Some(old_index) = pair.before else { continue };
        pair_indexes[old_index] = index;
        if pair.after.is_none() {
            let node = &old_scene.nodes[old_index];
            let centre =
                scene.find_free_position(node.centre + compute_nearest_offset(node.centre, &old_scene, &scene, diff));
            scene.nodes.push(Arc::new(Node { index, centre, ..Node::clone(node) }));
        }
    }
    let mut connected_pairs: HashSet<(usize, usize)> = scene.links.iter().map(|link| (link.from, link.to)).collect();
    for (index, pair) in diff.hops.iter().enumerate().filter(|(_, pair)| pair.after.is_none()) {
        let Some(link) = pair.before.and_then(|old_index| old_scene.find_link(old_index)) else { continue };
        let from = pair_indexes[link.from];
        let to = pair_indexes[link.to];
        let two_way = connected_pairs.contains(&(to, from)) || !connected_pairs.insert((from, to));
        let mut link = Link { index, from, to, is_bidirectional: two_way, ..link.clone() };
        link.curve = link.compute_curve((&scene.nodes[from], Point::default()), (&scene.nodes[to], Point::default()));
        // A step that was inserted into a hop lies on the line of the hop that it replaced.
        let other_nodes = scene.nodes.iter().filter(|node| node.index != from && node.index != to);
        if other_nodes
            .filter(|node| node.get_tile_bounds().intersects(link.curve.bounds()))
            .any(|node| link.curve.distance_to(node.centre) < TILE_HALF_SIZE)
        {
            link.curve.control_offset =
                if link.curve.direction.y == 0.0 { point(0.0, -60.0) } else { point(-96.0, 0.0) };
        }
        scene.links.push(Arc::new(link));
    }
    // In a review green means added, so a job's success hop needs a label.
    for link in scene.links.iter_mut().filter(|link| link.kind == HopKind::True && link.label.is_empty()) {
        Arc::make_mut(link).label = tr!("ok").into();
    }
    scene
}

/// Returns the displacement of the common step nearest to `position`, so that a removed step stays beside it.
fn compute_nearest_offset(position: Point, old_scene: &Scene, new_scene: &Scene, diff: &Diff) -> Point {
    let common_centres = diff
        .steps
        .iter()
        .filter_map(Pair::get_both_indexes)
        .map(|(old_index, new_index)| (old_scene.nodes[old_index].centre, new_scene.nodes[new_index].centre));
    let nearest = common_centres.min_by(|a, b| (a.0 - position).length().total_cmp(&(b.0 - position).length()));
    nearest.map_or_else(Point::default, |(old_centre, new_centre)| new_centre - old_centre)
}

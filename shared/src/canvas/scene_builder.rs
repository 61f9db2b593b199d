//! Builds a scene from a document incrementally, reusing the results for unchanged steps.

use std::collections::HashSet;
use std::sync::Arc;

use super::appearance::StepAppearance;
use super::geometry::{Point, Rect, point};
use super::hop_bindings::{HopBinding, is_error_hop, list_hop_bindings};
use super::scene::{
    CENTRE_OFFSET, FONT_SIZE, HopKind, LINE_HEIGHT, Link, NOTE_PADDING, Node, Note, Scene, are_elements_equal,
};
use super::{label, layout};
use crate::document;
use crate::document::{Document, Hop, HopCondition, Kind};
use crate::xml::Element;

/// A longer note is truncated on the canvas. Its form shows the full text.
const MAX_NOTE_LINES: usize = 120;
/// In ems.
const MAX_NOTE_WIDTH: f64 = 72.0;

/// This many failure or error hops to one step are bundled.
const MIN_BUNDLE_SIZE: usize = 5;

struct CachedStep {
    element: Element,
    hop_bindings: Vec<HopBinding>,
    distributes: bool,
    is_start: bool,
}

impl CachedStep {
    fn has_same_hop_roles(&self, other: &Self) -> bool {
        (&self.hop_bindings, self.distributes, self.is_start)
            == (&other.hop_bindings, other.distributes, other.is_start)
    }
}

#[derive(Default)]
pub struct SceneBuilder {
    steps: Vec<CachedStep>,
    previous_scene: Scene,
    previous_document: Option<Document>,
}

fn to_canvas_point(stored: document::Point) -> Point {
    point(stored.x.into(), stored.y.into())
}

pub fn compute_auto_layout(document: &Document) -> Vec<Point> {
    let hops: Vec<_> = document.hops().iter().filter_map(Hop::get_endpoints).collect();
    layout::arrange_steps(document.steps().len(), &hops)
}

/// Returns `previous` if it equals `element`, so that its DOM nodes are reused.
fn reuse_if_equal<T: PartialEq>(previous: Option<&Arc<T>>, element: T) -> Arc<T> {
    previous.filter(|previous| ***previous == element).cloned().unwrap_or_else(|| Arc::new(element))
}

impl SceneBuilder {
    pub fn build_scene(&mut self, document: &Document) -> Scene {
        let stored: Vec<Point> = document.steps().iter().map(|step| to_canvas_point(step.position)).collect();
        let is_auto_arranged = layout::has_overlapping_steps(&stored);
        let corners = if is_auto_arranged { compute_auto_layout(document) } else { stored };
        let (nodes, has_same_hop_roles) = self.build_nodes(document, &corners);
        let has_same_hops = self.previous_document.replace(document.clone()).is_some_and(|previous| {
            std::ptr::eq(previous.hops(), document.hops()) && previous.error_handling() == document.error_handling()
        });
        let links = match has_same_hops && has_same_hop_roles && are_elements_equal(&nodes, &self.previous_scene.nodes)
        {
            true => self.previous_scene.links.clone(),
            false => self.build_links(document, &nodes),
        };
        let notes = document.notes().iter().enumerate();
        let notes = notes
            .map(|(index, stored)| reuse_if_equal(self.previous_scene.notes.get(index), build_note(index, stored)))
            .collect();
        self.previous_scene = Scene { nodes, links, notes, is_auto_arranged };
        self.previous_scene.clone()
    }

    /// Also returns whether every step assigns the same roles to its hops as in the previous scene.
    fn build_nodes(&mut self, document: &Document, corners: &[Point]) -> (Vec<Arc<Node>>, bool) {
        let mut has_same_hop_roles = true;
        let mut previous = std::mem::take(&mut self.steps).into_iter();
        let mut nodes = Vec::with_capacity(corners.len());
        for (index, step) in document.steps().iter().enumerate() {
            let previous_node = self.previous_scene.nodes.get(index);
            let centre = corners[index] + CENTRE_OFFSET;
            let mut previous_step = previous.next();
            let unchanged = previous_step.take_if(|cached| cached.element.ptr_eq(&step.element));
            if let Some((cached, node)) = unchanged.zip(previous_node.filter(|node| node.centre == centre)) {
                self.steps.push(cached);
                nodes.push(node.clone());
                continue;
            }
            let element = step.element.clone();
            let copies = Some(step.copies()).filter(|copies| copies != "1");
            let copies = copies.and_then(|copies| label::wrap_text(&copies, 4.0, 1).pop()).unwrap_or_default();
            let node = Node::new(index, &step.name, StepAppearance::from_element(document.kind(), &element), centre);
            nodes.push(reuse_if_equal(previous_node, Node { copies, ..node }));
            let cached = CachedStep {
                is_start: element.get_flag("start", false),
                element,
                hop_bindings: list_hop_bindings(document, index),
                distributes: step.distributes(),
            };
            has_same_hop_roles &= previous_step.is_some_and(|previous_step| previous_step.has_same_hop_roles(&cached));
            self.steps.push(cached);
        }
        (nodes, has_same_hop_roles)
    }

    fn build_links(&self, document: &Document, nodes: &[Arc<Node>]) -> Vec<Arc<Link>> {
        let list_connected_hops =
            || document.hops().iter().enumerate().filter_map(|(index, hop)| Some((index, hop, hop.get_endpoints()?)));
        let backward_pairs: HashSet<(usize, usize)> =
            list_connected_hops().map(|(.., endpoints)| endpoints).filter(|(from, to)| from > to).collect();
        let bidirectional_pairs: HashSet<_> = list_connected_hops()
            .map(|(.., (from, to))| (to, from))
            .filter(|reversed| backward_pairs.contains(reversed))
            .collect();
        let mut output_counts = vec![0; nodes.len()];
        for (_, hop, (from, _)) in list_connected_hops() {
            output_counts[from] += usize::from(hop.enabled && !is_error_hop(document, &hop.from, &hop.to));
        }
        let build_link = |(index, hop, (from, to)): (usize, &Hop, (usize, usize))| {
            let (kind, label) = match document.kind() {
                _ if !hop.enabled => (HopKind::Plain, tr!("off").to_owned()),
                Kind::Job => classify_job_hop(hop.condition, self.steps[from].is_start),
                Kind::Transformation if is_error_hop(document, &hop.from, &hop.to) => {
                    (HopKind::Error, tr!("error").to_owned())
                }
                Kind::Transformation => {
                    classify_transformation_hop(hop, &self.steps[from], &self.steps[to], output_counts[from])
                }
            };
            let is_bidirectional = bidirectional_pairs.contains(&(from.max(to), from.min(to)));
            let mut link =
                Link { index, from, to, kind, label, is_enabled: hop.enabled, is_bidirectional, ..Link::default() };
            link.curve = link.compute_curve((&nodes[from], Point::default()), (&nodes[to], Point::default()));
            link
        };
        let mut links: Vec<Link> = list_connected_hops().map(build_link).collect();
        bundle_failure_links(&mut links);
        let links = links.into_iter().enumerate();
        links.map(|(position, link)| reuse_if_equal(self.previous_scene.links.get(position), link)).collect()
    }
}

/// Bundles the failure or error hops of each step that has many. The last one is labelled with their count, since it
/// is drawn on top.
fn bundle_failure_links(links: &mut [Link]) {
    let mut failure_links: Vec<&mut Link> = links.iter_mut().filter(|link| link.kind == HopKind::Error).collect();
    failure_links.sort_by_key(|link| link.to);
    for bundle in failure_links.chunk_by_mut(|left, right| left.to == right.to) {
        let count = bundle.len();
        if count < MIN_BUNDLE_SIZE {
            continue;
        }
        for (position, link) in bundle.iter_mut().enumerate() {
            link.is_bundled = true;
            link.label = if position + 1 == count { format!("{count} × {}", link.label) } else { String::new() };
        }
    }
}

fn classify_job_hop(condition: HopCondition, is_from_start: bool) -> (HopKind, String) {
    match condition {
        HopCondition::Always => (HopKind::Plain, if is_from_start { "" } else { tr!("always") }.to_owned()),
        HopCondition::Success => (HopKind::True, String::new()),
        HopCondition::Failure => (HopKind::Error, tr!("fail").to_owned()),
    }
}

fn classify_transformation_hop(
    hop: &Hop,
    from: &CachedStep,
    to: &CachedStep,
    output_count: usize,
) -> (HopKind, String) {
    let targets = from.hop_bindings.iter().filter(|binding| binding.is_target() && binding.refers_to(&hop.to));
    let sources = to.hop_bindings.iter().filter(|binding| !binding.is_target() && binding.refers_to(&hop.from));
    let bindings: Vec<&HopBinding> = targets.chain(sources).collect();
    match bindings.first() {
        Some(first) => {
            (first.kind, bindings.iter().map(|binding| binding.label.as_str()).collect::<Vec<_>>().join(", "))
        }
        None if output_count > 1 && !from.distributes => (HopKind::Copy, tr!("copy").to_owned()),
        None => (HopKind::Plain, String::new()),
    }
}

fn build_note(index: usize, stored: &document::Note) -> Note {
    let wrap_line = |line: &str| match label::estimate_width(line) <= MAX_NOTE_WIDTH {
        true => vec![line.replace('\t', "    ")],
        false => label::wrap_text(line, MAX_NOTE_WIDTH, MAX_NOTE_LINES),
    };
    let lines: Vec<String> = stored.text.trim_end().lines().flat_map(wrap_line).take(MAX_NOTE_LINES).collect();
    let max_width = lines.iter().map(|line| label::estimate_width(line)).fold(0.0, f64::max);
    let text_size = point(max_width * FONT_SIZE, lines.len() as f64 * LINE_HEIGHT) + NOTE_PADDING * 2.0;
    // The stored size is the minimum, since users enlarge notes to frame a group of steps.
    let size = text_size.max(point(stored.width.into(), stored.height.into())).max(point(32.0, 24.0)).snap_to_grid(1.0);
    Note { index, area: Rect::from_corners(Point::default(), size).translate(to_canvas_point(stored.position)), lines }
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use super::*;
    use crate::document::Edit;

    fn list_kettle_files(directory: &Path) -> Vec<PathBuf> {
        let paths = directory.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
        let is_kettle = |path: &PathBuf| crate::document::is_kettle_file(&path.to_string_lossy());
        paths
            .flat_map(|path| {
                if path.is_dir() { list_kettle_files(&path) } else { Vec::from_iter(Some(path).filter(is_kettle)) }
            })
            .collect()
    }

    #[test]
    fn examples_render_every_step_and_incremental_builds_match_full_builds() {
        assert_scenes_are_consistent("assets/examples");
    }

    #[test]
    #[cfg_attr(not(corpus), ignore = "requires the corpus of third-party files")]
    fn real_files_render_every_step_and_incremental_builds_match_full_builds() {
        assert_scenes_are_consistent("../shared/corpus/files");
    }

    /// Checks the scene of each Kettle file under `directory`, which is relative to the project root.
    fn assert_scenes_are_consistent(directory: &str) {
        let files = list_kettle_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(directory));
        assert!(!files.is_empty());
        for file in files {
            let document = Document::parse(&std::fs::read(&file).unwrap()).unwrap();
            let mut builder = SceneBuilder::default();
            let scene = builder.build_scene(&document);
            assert_eq!(scene.nodes.len(), document.steps().len(), "{file:?}");
            assert_eq!(scene.links.len(), document.hops().iter().filter_map(Hop::get_endpoints).count(), "{file:?}");
            assert!(scene.links.iter().all(|link| link.curve.point_at(0.5).length().is_finite()), "{file:?}");
            for edit in [Edit::Move { step: 0, to: document::Point { x: 5, y: 5 } }, Edit::RemoveSteps(vec![0])] {
                if let Ok(edited) = document.apply(&edit) {
                    assert_eq!(builder.build_scene(&edited), SceneBuilder::default().build_scene(&edited), "{file:?}");
                }
            }
        }
    }
}

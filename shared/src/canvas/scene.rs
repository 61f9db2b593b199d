//! The content of the canvas as plain data, and hit testing.

use std::sync::Arc;

use samovar_translation::translate;

use super::appearance::StepAppearance;
use super::geometry::{Curve, Point, Rect, point};
use super::{label, layout};

/// A step, hop or note, identified by its index in the document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Step(usize),
    Hop(usize),
    Note(usize),
}

impl Item {
    pub fn as_step(self) -> Option<usize> {
        if let Item::Step(index) = self { Some(index) } else { None }
    }

    pub fn as_hop(self) -> Option<usize> {
        if let Item::Hop(index) = self { Some(index) } else { None }
    }

    pub fn as_note(self) -> Option<usize> {
        if let Item::Note(index) = self { Some(index) } else { None }
    }
}

/// Half the side of a step's tile.
pub const TILE_HALF_SIZE: f64 = 18.0;
pub const TILE_RADIUS: f64 = 9.0;
pub const ICON_SIZE: f64 = 19.0;
/// Offset from the corner stored in the file to the centre of the tile. Spoon's icons are 32 units wide.
pub const CENTRE_OFFSET: Point = point(16.0, 16.0);
pub const LINE_HEIGHT: f64 = 12.0;
pub const FONT_SIZE: f64 = 10.0;
/// Offset from the centre of a tile to the handle that hops are dragged from.
pub const PORT_OFFSET: Point = point(TILE_HALF_SIZE + 2.0, 0.0);
pub const NOTE_PADDING: Point = point(8.0, 6.0);
/// In ems.
const MAX_NAME_WIDTH: f64 = 9.6;
const MAX_NAME_LINES: usize = 3;

/// Returns the SVG `transform` that scales an icon to `size` and centres it on `centre`.
pub fn format_glyph_transform(centre: Point, size: f64) -> String {
    format!("translate({} {}) scale({})", centre.x - size / 2.0, centre.y - size / 2.0, size / 24.0)
}

/// Returns the width of the rounded box around `text`.
pub fn compute_pill_width(text: &str) -> f64 {
    (label::estimate_width(text) * 8.5 + 9.0).round()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub index: usize,
    pub name: String,
    pub appearance: StepAppearance,
    pub centre: Point,
    /// Empty for a single copy.
    pub copies: String,
    pub name_lines: Vec<String>,
    /// Half the width of the longest of `name_lines`.
    pub name_half_width: f64,
    /// The type's name, if the step's name takes one line and does not contain it.
    pub type_line: Option<String>,
}

impl Node {
    pub fn new(index: usize, name: &str, appearance: StepAppearance, centre: Point) -> Node {
        let name_lines = label::wrap_text(name, MAX_NAME_WIDTH, MAX_NAME_LINES);
        let name_half_width =
            name_lines.iter().map(|line| label::estimate_width(line)).fold(0.0, f64::max) * FONT_SIZE / 2.0;
        let type_name = translate(&appearance.title);
        let contains_type_name = name.to_lowercase().contains(&type_name.to_lowercase());
        let type_line = label::wrap_text(type_name, MAX_NAME_WIDTH + 1.0, 1)
            .pop()
            .filter(|_| name_lines.len() < 2 && !contains_type_name);
        Node {
            index,
            name: name.to_owned(),
            appearance,
            centre,
            copies: String::new(),
            name_lines,
            name_half_width,
            type_line,
        }
    }

    /// Returns each line under the tile as (CSS class, baseline offset from the tile's centre, text).
    pub fn list_captions(&self) -> impl Iterator<Item = (&'static str, f64, &String)> {
        let get_baseline = |line: usize| TILE_HALF_SIZE + 1.0 + LINE_HEIGHT * (line + 1) as f64;
        let name = self.name_lines.iter().enumerate().map(move |(line, text)| ("step-name", get_baseline(line), text));
        name.chain(
            self.type_line.iter().map(move |text| ("step-type", get_baseline(self.name_lines.len()) - 1.0, text)),
        )
    }

    /// Returns the copy count label and its offset from the tile's centre.
    pub fn get_copies_label(&self) -> Option<(String, Point)> {
        (!self.copies.is_empty()).then(|| (format!("×{}", self.copies), point(-TILE_HALF_SIZE, -TILE_HALF_SIZE + 2.0)))
    }

    pub fn get_tile_bounds(&self) -> Rect {
        Rect::from_centre(self.centre, TILE_HALF_SIZE)
    }

    /// Returns the distance from the tile's centre to the bottom of the captions.
    fn get_caption_bottom(&self) -> f64 {
        TILE_HALF_SIZE + 5.0 + LINE_HEIGHT * (self.name_lines.len() + self.type_line.iter().len()) as f64
    }

    pub fn bounds(&self) -> Rect {
        let half_width = self.name_half_width.max(MAX_NAME_WIDTH * FONT_SIZE / 2.0);
        Rect {
            min: point(-half_width, -TILE_HALF_SIZE - LINE_HEIGHT),
            max: point(half_width, self.get_caption_bottom()),
        }
        .translate(self.centre)
    }

    fn contains(&self, position: Point) -> bool {
        let get_name_bounds = || {
            let half_width = self.name_half_width;
            Rect { min: point(-half_width, TILE_HALF_SIZE), max: point(half_width, self.get_caption_bottom()) }
                .translate(self.centre)
        };
        self.bounds().contains(position)
            && (self.get_tile_bounds().inflate(2.0).contains(position) || get_name_bounds().contains(position))
    }
}

/// The role of a hop. Each kind has a distinct line style or label, as well as a colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HopKind {
    #[default]
    Plain,
    /// Every row is copied to this hop and its siblings.
    Copy,
    True,
    False,
    Case,
    Lookup,
    Error,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub index: usize,
    pub from: usize,
    pub to: usize,
    pub kind: HopKind,
    pub label: String,
    pub is_enabled: bool,
    /// Another hop has the opposite direction, so both are offset laterally.
    pub is_bidirectional: bool,
    /// One of many failure or error hops to one step. They are drawn faintly, and share one label.
    pub is_bundled: bool,
    pub curve: Curve,
}

impl Link {
    pub fn css_class(&self) -> &'static str {
        match self.kind {
            _ if !self.is_enabled => "hop disabled",
            _ if self.is_bundled => "hop error bundled",
            HopKind::Plain => "hop",
            HopKind::Copy => "hop copy",
            HopKind::True => "hop true",
            HopKind::False => "hop false",
            HopKind::Case => "hop case",
            HopKind::Lookup => "hop lookup",
            HopKind::Error => "hop error",
        }
    }

    /// Returns the displayed label and its position.
    pub fn get_label(&self) -> Option<(String, Point)> {
        let text = label::wrap_text(&self.label, 9.0, 1).pop()?;
        if self.is_bundled {
            let distance = if self.curve.direction.x == 0.0 { 16.0 } else { compute_pill_width(&text) / 2.0 + 8.0 };
            return Some((text, self.curve.to - self.curve.direction * distance));
        }
        // On a short hop between a name and the tile below, the label would hide the arrow.
        let is_cramped = self.curve.direction.x == 0.0 && self.curve.bounds().size().length() < 28.0;
        let lateral_offset = if is_cramped { TILE_HALF_SIZE + label::estimate_width(&text) * 4.25 + 10.0 } else { 0.0 };
        Some((text, self.curve.point_at(0.5) + point(lateral_offset, 4.0_f64.min(lateral_offset))))
    }

    /// Returns the curve between the nodes `from` and `to`, each translated by its offset.
    pub fn compute_curve(&self, (from, from_offset): (&Node, Point), (to, to_offset): (&Node, Point)) -> Curve {
        let start = from.centre + from_offset;
        let end = to.centre + to_offset;
        let delta = end - start;
        // A leftward hop is routed vertically where possible, so that it does not overlap rightward hops.
        let is_horizontal = delta.x >= 56.0 && delta.x * 2.0 >= delta.y.abs()
            || delta.y.abs() < if delta.x < -56.0 { 76.0 } else { 56.0 };
        let direction = if is_horizontal { point(delta.x.signum(), 0.0) } else { point(0.0, delta.y.signum()) };
        // A hop at the bottom edge of a step starts or ends below its name.
        let start_distance = if direction.y > 0.0 {
            from.get_caption_bottom().min(delta.y - TILE_HALF_SIZE - 12.0)
        } else {
            TILE_HALF_SIZE
        };
        let end_distance = if direction.y < 0.0 {
            to.get_caption_bottom().min(-delta.y - TILE_HALF_SIZE - 12.0)
        } else {
            TILE_HALF_SIZE + 1.0
        };
        let lateral_offset = point(direction.y, direction.x) * if self.is_bidirectional { 8.0 } else { 0.0 };
        Curve {
            from: start + direction * start_distance + lateral_offset,
            to: end - direction * (end_distance + 5.0) + lateral_offset,
            direction,
            control_offset: Point::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub index: usize,
    pub area: Rect,
    pub lines: Vec<String>,
}

/// All drawn elements. An unchanged element retains its `Arc` pointer from one scene to the next.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// In the document's order, so that a step's index finds its node.
    pub nodes: Vec<Arc<Node>>,
    /// Hops that name a missing step are left out.
    pub links: Vec<Arc<Link>>,
    pub notes: Vec<Arc<Note>>,
    /// The steps overlap in the file, so an automatic layout is displayed instead.
    pub is_auto_arranged: bool,
}

/// Compares pointers before contents, so that comparing the scenes before and after an edit is fast.
impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        self.is_auto_arranged == other.is_auto_arranged
            && are_elements_equal(&self.nodes, &other.nodes)
            && are_elements_equal(&self.links, &other.links)
            && are_elements_equal(&self.notes, &other.notes)
    }
}

pub(super) fn are_elements_equal<T: PartialEq>(left: &[Arc<T>], right: &[Arc<T>]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| Arc::ptr_eq(left, right) || left == right)
}

impl Scene {
    pub fn bounds(&self) -> Option<Rect> {
        self.nodes.iter().map(|node| node.bounds()).chain(self.notes.iter().map(|note| note.area)).reduce(Rect::union)
    }

    pub fn find_link(&self, hop: usize) -> Option<&Link> {
        Some(&self.links[self.links.binary_search_by_key(&hop, |link| link.index).ok()?])
    }

    pub fn get_item_bounds(&self, item: Item) -> Option<Rect> {
        match item {
            Item::Step(index) => self.nodes.get(index).map(|node| node.bounds()),
            Item::Hop(index) => {
                self.find_link(index).map(|link| Rect::from_centre(link.curve.point_at(0.5), TILE_HALF_SIZE))
            }
            Item::Note(index) => self.notes.get(index).map(|note| note.area),
        }
    }

    /// Returns the corner that the file stores for a step or a note.
    pub fn get_item_corner(&self, item: Item) -> Option<Point> {
        match item {
            Item::Step(index) => self.nodes.get(index).map(|node| node.centre - CENTRE_OFFSET),
            Item::Note(index) => self.notes.get(index).map(|note| note.area.min),
            Item::Hop(_) => None,
        }
    }

    pub fn find_step_at(&self, position: Point) -> Option<usize> {
        let on_tile = self.nodes.iter().rposition(|node| node.get_tile_bounds().contains(position));
        on_tile.or_else(|| self.nodes.iter().rposition(|node| node.contains(position)))
    }

    pub fn find_port_at(&self, position: Point) -> Option<usize> {
        self.nodes.iter().rposition(|node| Rect::from_centre(node.centre + PORT_OFFSET, 7.0).contains(position))
    }

    /// Returns the nearest hop within `max_distance` of `position`.
    pub fn find_hop_at(&self, position: Point, max_distance: f64) -> Option<usize> {
        let candidates = self.links.iter().filter(|link| link.curve.bounds().inflate(max_distance).contains(position));
        let distances = candidates.map(|link| (link.curve.distance_to(position), link.index));
        distances
            .filter(|(distance, _)| *distance <= max_distance)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, hop)| hop)
    }

    pub fn find_item_at(&self, position: Point) -> Option<Item> {
        let find_note = || self.notes.iter().rposition(|note| note.area.contains(position)).map(Item::Note);
        self.find_step_at(position)
            .map(Item::Step)
            .or_else(|| self.find_hop_at(position, 7.0).map(Item::Hop))
            .or_else(find_note)
    }

    /// Returns the steps that intersect `area` and the notes that it contains.
    pub fn find_items_in(&self, area: Rect) -> impl Iterator<Item = Item> {
        let steps = self
            .nodes
            .iter()
            .filter(move |node| area.intersects(node.get_tile_bounds()))
            .map(|node| Item::Step(node.index));
        steps.chain(
            self.notes.iter().filter(move |note| area.contains_rect(note.area)).map(|note| Item::Note(note.index)),
        )
    }

    /// Returns a scene of the items that match `predicate`. Its nodes cannot be looked up by step index.
    pub fn filter_items(&self, predicate: &dyn Fn(Item, Rect) -> bool) -> Scene {
        fn filter_elements<T>(elements: &[Arc<T>], predicate: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
            elements.iter().filter(|item| predicate(item)).cloned().collect()
        }
        Scene {
            nodes: filter_elements(&self.nodes, |node| predicate(Item::Step(node.index), node.bounds())),
            links: filter_elements(&self.links, |link| predicate(Item::Hop(link.index), link.curve.bounds())),
            notes: filter_elements(&self.notes, |note| predicate(Item::Note(note.index), note.area)),
            is_auto_arranged: self.is_auto_arranged,
        }
    }

    /// Returns the nearest step in `direction` from `step`, with a penalty for lateral distance.
    pub fn find_neighbour(&self, step: usize, direction: Point) -> Option<usize> {
        let from = self.nodes.get(step)?.centre;
        let compute_cost = |node: &Arc<Node>| {
            let offset = node.centre - from;
            let forward_distance = offset.x * direction.x + offset.y * direction.y;
            (forward_distance > 0.0)
                .then(|| (forward_distance + 3.0 * (offset - direction * forward_distance).length(), node.index))
        };
        self.nodes.iter().filter_map(compute_cost).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
    }

    /// Returns `position`, or the first position below it where a new step would overlap no other.
    pub fn find_free_position(&self, mut position: Point) -> Point {
        while self.nodes.iter().any(|node| Rect::from_centre(node.centre, 60.0).contains(position)) {
            position.y += layout::ROW_HEIGHT;
        }
        position
    }
}

//! Points, boxes and curves, in the units of a Kettle file's coordinates.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub const fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Point {
    pub fn length(self) -> f64 {
        self.x.hypot(self.y)
    }

    pub fn snap_to_grid(self, grid_size: f64) -> Point {
        point((self.x / grid_size).round() * grid_size, (self.y / grid_size).round() * grid_size)
    }

    pub fn min(self, other: Point) -> Point {
        point(self.x.min(other.x), self.y.min(other.y))
    }

    pub fn max(self, other: Point) -> Point {
        point(self.x.max(other.x), self.y.max(other.y))
    }

    /// The value of an SVG `transform` that moves the origin here.
    pub fn to_svg_translation(self) -> String {
        format!("translate({self})")
    }

    fn distance_to_segment(self, from: Point, to: Point) -> f64 {
        let segment = to - from;
        let offset = self - from;
        let fraction = (offset.x * segment.x + offset.y * segment.y) / segment.length().powi(2).max(f64::EPSILON);
        (offset - segment * fraction.clamp(0.0, 1.0)).length()
    }
}

/// Formats as SVG coordinates, rounded to integers, which format several times faster than floats.
impl std::fmt::Display for Point {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}", self.x.round() as i32, self.y.round() as i32)
    }
}

impl Add for Point {
    type Output = Point;
    fn add(self, other: Point) -> Point {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Point;
    fn sub(self, other: Point) -> Point {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Point;
    fn mul(self, factor: f64) -> Point {
        point(self.x * factor, self.y * factor)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub min: Point,
    pub max: Point,
}

impl Rect {
    pub fn from_corners(a: Point, b: Point) -> Rect {
        Rect { min: a.min(b), max: a.max(b) }
    }

    pub fn from_centre(centre: Point, half_size: f64) -> Rect {
        Rect::from_corners(centre, centre).inflate(half_size)
    }

    pub fn inflate(self, margin: f64) -> Rect {
        Rect { min: self.min - point(margin, margin), max: self.max + point(margin, margin) }
    }

    pub fn translate(self, delta: Point) -> Rect {
        Rect { min: self.min + delta, max: self.max + delta }
    }

    pub fn union(self, other: Rect) -> Rect {
        Rect { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn size(self) -> Point {
        self.max - self.min
    }

    pub fn centre(self) -> Point {
        (self.min + self.max) * 0.5
    }

    pub fn contains(self, position: Point) -> bool {
        self.intersects(Rect { min: position, max: position })
    }

    pub fn contains_rect(self, other: Rect) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    pub fn intersects(self, other: Rect) -> bool {
        self.min.x <= other.max.x && other.min.x <= self.max.x && self.min.y <= other.max.y && other.min.y <= self.max.y
    }

    pub fn to_svg_path(self) -> String {
        let size = self.size();
        format!("M{}h{}v{}h-{1}z", self.min, size.x as i32, size.y as i32)
    }
}

/// A cubic Bézier curve whose start and end tangents are along one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Curve {
    pub from: Point,
    pub to: Point,
    /// The unit vector along the axis, in the direction of the curve.
    pub direction: Point,
    /// The lateral offset of the control points, to route around an obstacle.
    pub control_offset: Point,
}

impl Curve {
    fn compute_control_points(self) -> (Point, Point) {
        let delta = self.to - self.from;
        let tangent =
            self.direction * ((delta.x * self.direction.x + delta.y * self.direction.y).abs() / 2.0).clamp(4.0, 90.0);
        (self.from + tangent + self.control_offset, self.to - tangent + self.control_offset)
    }

    pub fn point_at(self, t: f64) -> Point {
        let (first, second) = self.compute_control_points();
        let s = 1.0 - t;
        self.from * s.powi(3) + first * (3.0 * s * s * t) + second * (3.0 * s * t * t) + self.to * t.powi(3)
    }

    pub fn bounds(self) -> Rect {
        let endpoint_bounds = Rect::from_corners(self.from, self.to);
        endpoint_bounds.union(endpoint_bounds.translate(self.control_offset))
    }

    pub fn distance_to(self, position: Point) -> f64 {
        let get_vertex = |index: u8| self.point_at(f64::from(index) / 16.0);
        (0..16)
            .map(|index| position.distance_to_segment(get_vertex(index), get_vertex(index + 1)))
            .fold(f64::MAX, f64::min)
    }

    pub fn to_svg_path(self) -> String {
        let (first, second) = self.compute_control_points();
        format!("M{}C{first} {second} {}", self.from, self.to)
    }

    /// Returns the SVG path of an arrowhead whose base is at the curve's end.
    pub fn to_arrowhead_path(self) -> String {
        let normal = point(self.direction.y, self.direction.x) * 3.0;
        format!("M{}L{} {}z", self.to + normal, self.to + self.direction * 5.0, self.to - normal)
    }
}

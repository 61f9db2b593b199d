//! The visible area of the drawing and its zoom factor.

use samovar_shared::canvas::geometry::{Point, Rect, point};

/// The zoom factor displayed as 100%. Kettle's coordinates assume 32-pixel icons and small fonts.
pub const DEFAULT_ZOOM: f64 = 1.2;
const MIN_ZOOM: f64 = 0.02;
const MAX_ZOOM: f64 = 3.0;
/// Below this, names are hard to read.
const MIN_READABLE_ZOOM: f64 = 0.6;
/// Opening the results shrinks a fitted view by less than this, and a wide panel by more.
const MIN_REFIT_FACTOR: f64 = 0.57;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// Where the drawing's origin is, in pixels from the canvas's top left corner.
    pub offset: Point,
    pub zoom: f64,
    /// The canvas's size in pixels; zero until it has been measured.
    pub size: Point,
    /// The scene has too many steps to render all of them in detail.
    pub is_large_scene: bool,
    /// The view has not been panned or zoomed since it was fitted.
    pub is_fitted: bool,
}

impl Default for Viewport {
    fn default() -> Self {
        Viewport {
            offset: Point::default(),
            zoom: DEFAULT_ZOOM,
            size: Point::default(),
            is_large_scene: false,
            is_fitted: false,
        }
    }
}

impl Viewport {
    pub fn to_world(self, pixel: Point) -> Point {
        (pixel - self.offset) * (1.0 / self.zoom)
    }

    pub fn to_pixel(self, position: Point) -> Point {
        position * self.zoom + self.offset
    }

    pub fn get_visible_area(self) -> Rect {
        Rect { min: self.to_world(Point::default()), max: self.to_world(self.size) }
    }

    /// Whether steps have their icons and names, rather than being an outline.
    pub fn is_detailed(self) -> bool {
        self.zoom >= if self.is_large_scene { 0.8 } else { 0.2 }
    }

    /// Multiplies the zoom by `factor`, with the world position under `pixel` fixed.
    pub fn zoom_by(&mut self, factor: f64, pixel: Point) {
        let anchor = self.to_world(pixel);
        self.zoom = (self.zoom * factor).clamp(MIN_ZOOM, MAX_ZOOM);
        self.offset = pixel - anchor * self.zoom;
        self.is_fitted = false;
    }

    pub fn centre_on(&mut self, position: Point) {
        self.offset = (self.size * 0.5 - position * self.zoom).snap_to_grid(1.0);
        self.is_fitted = false;
    }

    pub fn fit_area(&mut self, area: Rect) {
        // The toolbar at the bottom needs a larger margin than the sides.
        let available_size = self.size - point(32.0, 72.0);
        let size = area.size();
        self.zoom = (available_size.x / size.x).min(available_size.y / size.y).clamp(MIN_ZOOM, DEFAULT_ZOOM);
        self.centre_on(area.centre() + point(0.0, 16.0 / self.zoom));
        self.is_fitted = true;
    }

    /// Sets the canvas's `size`. It fits `area` at first, and again while the view is fitted, unless a wide panel would
    /// shrink it to an unreadable size.
    pub fn resize(&mut self, size: Point, area: Option<Rect>) {
        let is_first_size = self.size == Point::default();
        self.size = size;
        let mut fitted_view = *self;
        let Some(area) = area else { return };
        fitted_view.fit_area(area);
        if is_first_size || self.is_fitted && fitted_view.zoom >= MIN_READABLE_ZOOM.min(self.zoom * MIN_REFIT_FACTOR) {
            *self = fitted_view;
        }
    }

    pub fn pan(&mut self, delta: Point) {
        self.offset = (self.offset + delta).snap_to_grid(1.0);
        self.is_fitted &= delta == Point::default();
    }

    /// Reveals `area`, and zooms in on it if its text is too small to read.
    pub fn focus_area(&mut self, area: Rect) {
        if self.zoom < MIN_READABLE_ZOOM * 0.75 {
            self.zoom = DEFAULT_ZOOM;
            self.centre_on(area.centre());
        }
        self.reveal_area(area);
    }

    /// Pans by the minimum distance that makes `area` visible, and resets the zoom if it is in outline mode.
    pub fn reveal_area(&mut self, area: Rect) {
        if self.is_fitted && self.is_detailed() && self.get_visible_area().contains_rect(area) {
            return;
        }
        if !self.is_detailed() {
            self.zoom = DEFAULT_ZOOM;
        }
        let visible_area = self.get_visible_area();
        let area = area.inflate(24.0);
        if !visible_area.intersects(area.inflate(64.0)) {
            return self.centre_on(area.centre());
        }
        let zero = Point::default();
        let shift = (visible_area.min - area.min).max(zero) + (visible_area.max - area.max).min(zero);
        self.pan(shift * self.zoom);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_viewport() -> Viewport {
        Viewport { size: point(800.0, 600.0), ..Viewport::default() }
    }

    #[test]
    fn zooming_preserves_the_position_under_the_pointer() {
        let mut view = create_viewport();
        let pixel = point(123.0, 456.0);
        let initial_position = view.to_world(pixel);
        for factor in [0.5, 1000.0, 0.0001] {
            view.zoom_by(factor, pixel);
            assert!((view.to_world(pixel) - initial_position).length() < 1e-6);
        }
    }

    #[test]
    fn fitting_shows_everything_and_never_magnifies() {
        let mut view = create_viewport();
        let wide_area = Rect::from_corners(point(-500.0, 40.0), point(9000.0, 700.0));
        view.fit_area(wide_area);
        assert!(view.get_visible_area().contains_rect(wide_area));
        view.fit_area(Rect::from_centre(point(10.0, 10.0), 5.0));
        assert_eq!(view.zoom, DEFAULT_ZOOM);
    }

    #[test]
    fn a_drawing_opens_fitted_and_stays_fitted_until_it_is_panned() {
        let mut view = Viewport::default();
        let area = Rect::from_corners(point(-48.0, 0.0), point(2000.0, 1800.0));
        for height in [600.0, 400.0] {
            view.resize(point(800.0, height), Some(area));
            assert!(view.get_visible_area().contains_rect(area));
        }
        view.pan(point(5.0, 0.0));
        let zoom = view.zoom;
        view.resize(point(800.0, 600.0), Some(area));
        assert_eq!(view.zoom, zoom);
    }

    #[test]
    fn reveal_area_pans_only_for_an_area_outside_the_viewport() {
        let mut view = create_viewport();
        view.reveal_area(Rect::from_centre(point(200.0, 200.0), 20.0));
        assert_eq!(view, create_viewport());
        for x in [660.0, -4000.0] {
            let step_area = Rect::from_centre(point(x, 200.0), 20.0);
            view.reveal_area(step_area);
            assert!(view.get_visible_area().contains_rect(step_area));
        }
    }
}

//! Browser-independent state machine for pointer gestures.
//!
//! The document changes only when a gesture ends. Until then the canvas draws the gesture's state.

use samovar_shared::canvas::geometry::{Point, Rect};
use samovar_shared::canvas::scene::{Item, Scene};

use crate::editor::Selection;
use crate::editor::viewport::Viewport;

/// Spoon's grid size.
pub const GRID_SIZE: f64 = 16.0;
/// Pointer movement below this distance is a click, not a drag.
const DRAG_THRESHOLD_PIXELS: f64 = 4.0;
/// Maximum distance from a hop at which a dropped step is inserted into it.
pub const HOP_DROP_DISTANCE: f64 = 16.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Button {
    #[default]
    Main,
    /// The middle button, or the main button while Space is pressed.
    Pan,
    /// A finger, which drags a step, its port or a note, and pans elsewhere.
    Touch,
    Menu,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pointer {
    pub pixel: Point,
    pub button: Button,
    pub is_shift_pressed: bool,
    /// Ctrl or ⌘.
    pub is_command_pressed: bool,
    /// Alt disables grid snapping.
    pub is_alt_pressed: bool,
}

#[derive(Clone, Copy)]
pub struct GestureContext<'a> {
    pub scene: &'a Scene,
    pub selection: &'a Selection,
    pub viewport: Viewport,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Gesture {
    #[default]
    Idle,
    Pressed {
        pointer: Pointer,
        item: Option<Item>,
        is_on_port: bool,
    },
    Panning {
        last_pixel: Point,
    },
    BoxSelecting {
        area: Rect,
        anchor: Point,
        initial_selection: Selection,
    },
    /// `target_hop` is the hop that an unconnected step would be inserted into.
    Moving {
        dragged_item: Item,
        anchor: Point,
        delta: Point,
        target_hop: Option<usize>,
    },
    Connecting {
        from: usize,
        to: Point,
        hovered_step: Option<usize>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum GestureAction {
    Select(Selection),
    Pan(Point),
    /// Moves the selection.
    Move {
        delta: Point,
        target_hop: Option<usize>,
    },
    Connect {
        from: usize,
        to: usize,
    },
    /// Adds a step after `from`, at `position` or else at the first free position.
    AppendStep {
        from: usize,
        position: Option<Point>,
    },
    Menu {
        item: Option<Item>,
        position: Point,
    },
}

impl Gesture {
    pub fn press(&mut self, pointer: Pointer, context: GestureContext) {
        let position = context.viewport.to_world(pointer.pixel);
        let port = context.scene.find_port_at(position).filter(|_| context.viewport.is_detailed());
        let item = port.map(Item::Step).or_else(|| context.scene.find_item_at(position));
        *self = Gesture::Pressed { pointer, item, is_on_port: port.is_some() };
    }

    pub fn drag(&mut self, pointer: Pointer, context: GestureContext) -> Option<GestureAction> {
        let GestureContext { scene, selection, viewport } = context;
        let position = viewport.to_world(pointer.pixel);
        match self {
            Gesture::Idle => None,
            Gesture::Pressed { pointer: press_pointer, .. }
                if (pointer.pixel - press_pointer.pixel).length() < DRAG_THRESHOLD_PIXELS =>
            {
                None
            }
            &mut Gesture::Pressed { pointer: press_pointer, item, is_on_port } => {
                *self = Gesture::start_drag(press_pointer, item, is_on_port, context);
                match *self {
                    Gesture::Moving { dragged_item, .. } if !selection.contains(dragged_item) => {
                        let selection = &Selection::from(dragged_item);
                        self.drag(pointer, GestureContext { selection, ..context });
                        Some(GestureAction::Select(dragged_item.into()))
                    }
                    _ => self.drag(pointer, context),
                }
            }
            Gesture::Panning { last_pixel } => {
                Some(GestureAction::Pan(pointer.pixel - std::mem::replace(last_pixel, pointer.pixel)))
            }
            Gesture::BoxSelecting { area, anchor, initial_selection } => {
                *area = Rect::from_corners(*anchor, position);
                Some(GestureAction::Select(initial_selection.items().chain(scene.find_items_in(*area)).collect()))
            }
            Gesture::Moving { dragged_item, anchor, delta, target_hop } => {
                let corner = scene.get_item_corner(*dragged_item)?;
                *delta =
                    (corner + position - *anchor).snap_to_grid(if pointer.is_alt_pressed { 1.0 } else { GRID_SIZE })
                        - corner;
                let is_unconnected =
                    |step: &usize| scene.links.iter().all(|link| link.from != *step && link.to != *step);
                let unconnected_step = selection.get_single_step().filter(is_unconnected);
                *target_hop = unconnected_step
                    .and_then(|step| scene.find_hop_at(scene.nodes.get(step)?.centre + *delta, HOP_DROP_DISTANCE));
                None
            }
            Gesture::Connecting { to, hovered_step, .. } => {
                *hovered_step = scene.find_step_at(position).or_else(|| scene.find_port_at(position));
                *to = position;
                None
            }
        }
    }

    fn start_drag(press_pointer: Pointer, item: Option<Item>, is_on_port: bool, context: GestureContext) -> Gesture {
        let anchor = context.viewport.to_world(press_pointer.pixel);
        let is_panning = match press_pointer.button {
            Button::Main => false,
            Button::Touch => matches!(item, None | Some(Item::Hop(_))),
            Button::Pan | Button::Menu => true,
        };
        match item {
            _ if is_panning => Gesture::Panning { last_pixel: press_pointer.pixel },
            // Shift and drag draws a hop in Spoon too.
            Some(Item::Step(from)) if is_on_port || press_pointer.is_shift_pressed => {
                Gesture::Connecting { from, to: anchor, hovered_step: None }
            }
            Some(dragged_item @ (Item::Step(_) | Item::Note(_))) => {
                Gesture::Moving { dragged_item, anchor, delta: Point::default(), target_hop: None }
            }
            _ => {
                let initial_selection = if press_pointer.is_shift_pressed || press_pointer.is_command_pressed {
                    context.selection.clone()
                } else {
                    Selection::default()
                };
                Gesture::BoxSelecting { area: Rect::from_centre(anchor, 0.0), anchor, initial_selection }
            }
        }
    }

    pub fn release(&mut self, context: GestureContext) -> Option<GestureAction> {
        match std::mem::take(self) {
            Gesture::Pressed { pointer, item, is_on_port } => Some(match item {
                _ if pointer.button == Button::Menu => {
                    GestureAction::Menu { item, position: context.viewport.to_world(pointer.pixel) }
                }
                Some(Item::Step(from)) if is_on_port => GestureAction::AppendStep { from, position: None },
                Some(item) if pointer.is_shift_pressed || pointer.is_command_pressed => {
                    GestureAction::Select(context.selection.with_toggled(item))
                }
                _ => GestureAction::Select(item.into_iter().collect()),
            }),
            Gesture::Moving { delta, target_hop, .. } => {
                (delta != Point::default()).then_some(GestureAction::Move { delta, target_hop })
            }
            Gesture::Connecting { from, hovered_step: Some(to), .. } => {
                (from != to).then_some(GestureAction::Connect { from, to })
            }
            Gesture::Connecting { from, to, hovered_step: None } => {
                Some(GestureAction::AppendStep { from, position: Some(to) })
            }
            Gesture::Idle | Gesture::Panning { .. } | Gesture::BoxSelecting { .. } => None,
        }
    }

    /// Returns the auto-scroll delta for a drag at `pixel`, if that is near the canvas's edge.
    pub fn compute_edge_pan(&self, pixel: Point, viewport: Viewport) -> Option<Point> {
        let inner_area = Rect { min: Point::default(), max: viewport.size }.inflate(-16.0);
        let is_dragging =
            matches!(self, Gesture::BoxSelecting { .. } | Gesture::Moving { .. } | Gesture::Connecting { .. });
        let correction = pixel.max(inner_area.min).min(inner_area.max) - pixel;
        (is_dragging && correction != Point::default())
            .then(|| correction * (correction.length().min(32.0) / correction.length() / 2.0))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use samovar_shared::canvas::appearance::StepAppearance;
    use samovar_shared::canvas::geometry::point;
    use samovar_shared::canvas::scene::{Link, Node, PORT_OFFSET};

    use super::*;

    const FIRST_STEP: Point = point(112.0, 112.0);
    const SECOND_STEP: Point = point(400.0, 112.0);
    const UNCONNECTED_STEP: Point = point(112.0, 304.0);

    /// Presses, drags through `positions` and releases, on a canvas with a hop from `FIRST_STEP` to `SECOND_STEP`.
    fn perform_gesture(pointer: Pointer, selected_steps: &[usize], positions: &[Point]) -> Vec<GestureAction> {
        let build_node =
            |(index, position)| Arc::new(Node::new(index, "step", StepAppearance::from_plugin_id("Plain"), position));
        let nodes: Vec<_> =
            [FIRST_STEP, SECOND_STEP, UNCONNECTED_STEP].into_iter().enumerate().map(build_node).collect();
        let mut link = Link { to: 1, ..Link::default() };
        link.curve = link.compute_curve((&nodes[0], Point::default()), (&nodes[1], Point::default()));
        let scene = &Scene { nodes, links: vec![Arc::new(link)], ..Scene::default() };
        let viewport = Viewport { zoom: 2.0, ..Viewport::default() };
        let pointer_at = |position: Point| Pointer { pixel: viewport.to_pixel(position), ..pointer };
        let context = GestureContext { scene, selection: &build_selection(selected_steps), viewport };
        let mut gesture = Gesture::Idle;
        gesture.press(pointer_at(positions[0]), context);
        let mut actions: Vec<_> =
            positions[1..].iter().filter_map(|&position| gesture.drag(pointer_at(position), context)).collect();
        actions.extend(gesture.release(context));
        actions
    }

    fn build_selection(indexes: &[usize]) -> Selection {
        indexes.iter().copied().map(Item::Step).collect()
    }

    #[test]
    fn movement_below_the_drag_threshold_is_a_click() {
        assert_eq!(
            perform_gesture(Pointer::default(), &[], &[FIRST_STEP, FIRST_STEP + point(1.0, 1.0)]),
            [GestureAction::Select(build_selection(&[0]))]
        );
    }

    #[test]
    fn shift_click_toggles_and_shift_drag_connects() {
        let shift_pointer = Pointer { is_shift_pressed: true, ..Pointer::default() };
        assert_eq!(
            perform_gesture(shift_pointer, &[0, 1], &[FIRST_STEP]),
            [GestureAction::Select(build_selection(&[1]))]
        );
        assert_eq!(
            perform_gesture(shift_pointer, &[], &[FIRST_STEP, UNCONNECTED_STEP]),
            [GestureAction::Connect { from: 0, to: 2 }]
        );
    }

    #[test]
    fn a_drag_snaps_unless_alt_is_pressed() {
        let positions = [FIRST_STEP, FIRST_STEP + point(37.0, 3.0)];
        assert_eq!(
            perform_gesture(Pointer::default(), &[0], &positions),
            [GestureAction::Move { delta: point(32.0, 0.0), target_hop: None }]
        );
        let alt_pointer = Pointer { is_alt_pressed: true, ..Pointer::default() };
        assert_eq!(
            perform_gesture(alt_pointer, &[0], &positions),
            [GestureAction::Move { delta: point(37.0, 3.0), target_hop: None }]
        );
    }

    #[test]
    fn an_unconnected_step_dropped_on_a_hop_is_inserted() {
        let actions = perform_gesture(Pointer::default(), &[], &[UNCONNECTED_STEP, point(256.0, 112.0)]);
        assert_eq!(
            actions,
            [
                GestureAction::Select(build_selection(&[2])),
                GestureAction::Move { delta: point(144.0, -192.0), target_hop: Some(0) }
            ]
        );
    }

    #[test]
    fn releasing_a_hop_on_empty_canvas_appends_a_step_and_on_its_source_cancels() {
        let empty_position = point(600.0, 600.0);
        assert_eq!(
            perform_gesture(Pointer::default(), &[], &[UNCONNECTED_STEP + PORT_OFFSET, empty_position]),
            [GestureAction::AppendStep { from: 2, position: Some(empty_position) }]
        );
        assert_eq!(
            perform_gesture(
                Pointer::default(),
                &[],
                &[UNCONNECTED_STEP + PORT_OFFSET, empty_position, UNCONNECTED_STEP]
            ),
            []
        );
    }

    #[test]
    fn a_selection_box_selects_intersecting_steps() {
        let actions = perform_gesture(Pointer::default(), &[1], &[point(0.0, 0.0), UNCONNECTED_STEP]);
        assert_eq!(actions, [GestureAction::Select(build_selection(&[0, 2]))]);
    }

    #[test]
    fn the_right_button_pans_when_dragged_and_opens_a_menu_when_not() {
        let right_button = Pointer { button: Button::Menu, ..Pointer::default() };
        assert_eq!(
            perform_gesture(right_button, &[], &[FIRST_STEP, FIRST_STEP + point(10.0, 0.0)]),
            [GestureAction::Pan(point(20.0, 0.0))]
        );
        assert_eq!(
            perform_gesture(right_button, &[], &[FIRST_STEP]),
            [GestureAction::Menu { item: Some(Item::Step(0)), position: FIRST_STEP }]
        );
    }
}

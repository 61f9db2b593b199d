//! Passes pointer events to the gesture state machine and executes the resulting actions.

use leptos::ev;
use leptos::prelude::*;
use samovar_shared::canvas::catalogue::find_by_name;
use samovar_shared::canvas::geometry::Point;

use super::{Designer, actions, hop_creation, insertion, menus};
use crate::canvas::gesture::{Button, Gesture, GestureAction, GestureContext, HOP_DROP_DISTANCE, Pointer};
use crate::canvas::surface::get_window_position;
use crate::current_user::can_edit;
use crate::editor::FIRST_CONTROL_SELECTOR;
use crate::ui::focus_after_render;

/// State that persists between pointer events.
#[derive(Clone, Copy, Default)]
pub struct PointerState {
    /// The last pointer state, while the pointer is over the canvas.
    pub last_pointer: Option<Pointer>,
    pub is_space_pressed: bool,
    /// The canvas origin at the start of the press. Querying it on every move would force a layout.
    canvas_origin: Point,
    is_edge_panning: bool,
    /// The pointer IDs and window positions of up to two fingers.
    touches: [Option<(i32, Point)>; 2],
    /// The time, window position and world position of the last press.
    last_press: Option<(f64, Point, Point)>,
    /// The last press repeated a click that had moved the view, as by opening a wide panel.
    is_displaced_double_click: bool,
}

const DOUBLE_CLICK_INTERVAL_MS: f64 = 500.0;
const DOUBLE_CLICK_DISTANCE: f64 = 4.0;

/// The drag data type of a step from the palette.
pub const STEP_MIME_TYPE: &str = "application/x-samovar-step";

impl Designer {
    fn track_pointer(self, event: &ev::PointerEvent) -> Pointer {
        let mut pointer_state = self.pointer_state.write_value();
        if *self.gesture.read_untracked() == Gesture::Idle {
            pointer_state.canvas_origin = self.camera.get_origin();
        }
        let button = match event.button() {
            2 => Button::Menu,
            0 if event.pointer_type() == "touch" => Button::Touch,
            0 if !pointer_state.is_space_pressed => Button::Main,
            _ => Button::Pan,
        };
        let pixel = get_window_position(event) - pointer_state.canvas_origin;
        *pointer_state.last_pointer.insert(Pointer {
            pixel,
            button,
            is_shift_pressed: event.shift_key(),
            is_command_pressed: event.ctrl_key() || event.meta_key(),
            is_alt_pressed: event.alt_key(),
        })
    }

    fn update_gesture(self, transition: impl FnOnce(&mut Gesture, GestureContext) -> Option<GestureAction>) {
        let editor = self.editor;
        let mut gesture = self.gesture.get_untracked();
        let action = transition(
            &mut gesture,
            GestureContext {
                scene: &editor.scene.read_untracked(),
                selection: &editor.selection.read_untracked(),
                viewport: editor.viewport.get_untracked(),
            },
        );
        if !can_edit() && matches!(gesture, Gesture::Moving { .. } | Gesture::Connecting { .. }) {
            let last_pixel = self.pointer_state.read_value().last_pointer.map(|pointer| pointer.pixel);
            gesture = last_pixel.map_or(Gesture::Idle, |last_pixel| Gesture::Panning { last_pixel });
        }
        if gesture != *self.gesture.read_untracked() {
            self.gesture.set(gesture);
        }
        match action {
            None => {}
            Some(GestureAction::Select(selection)) => editor.select(selection),
            Some(GestureAction::Pan(delta)) => self.camera.pan(delta),
            Some(GestureAction::Move { delta, target_hop }) => actions::move_selection(editor, delta, target_hop),
            Some(GestureAction::Connect { from, to }) => hop_creation::connect_steps(editor, from, to),
            Some(GestureAction::AppendStep { from, position }) => {
                insertion::pick_step(self.editor, insertion::InsertionPoint::after_step(from, position), "")
            }
            Some(GestureAction::Menu { item, position }) => menus::open_context_menu(self, item, position),
        }
    }

    /// Returns whether the press is the second of a double click, and the view has moved since the first.
    fn record_press(self, event: &ev::PointerEvent) -> bool {
        let press = (event.time_stamp(), get_window_position(event), self.get_event_position(event));
        let mut state = self.pointer_state.write_value();
        state.is_displaced_double_click = state.last_press.replace(press).is_some_and(|(time, pixel, position)| {
            press.0 - time < DOUBLE_CLICK_INTERVAL_MS
                && (press.1 - pixel).length() < DOUBLE_CLICK_DISTANCE
                && (press.2 - position).length() > DOUBLE_CLICK_DISTANCE * 2.0
        });
        state.is_displaced_double_click
    }

    pub fn handle_pointer_down(self, event: ev::PointerEvent) {
        // Successive swipes of a finger often start at one pixel, and are no double click.
        if event.pointer_type() != "touch" && self.record_press(&event) {
            return;
        }
        let pointer = self.track_pointer(&event);
        self.camera.frame.get_untracked().inspect(|frame| _ = frame.set_pointer_capture(event.pointer_id()));
        if pointer.button == Button::Touch {
            let touch = Some((event.pointer_id(), get_window_position(&event)));
            self.pointer_state.update_value(|state| {
                state.touches = if event.is_primary() { [touch, None] } else { [state.touches[0], touch] }
            });
            if !event.is_primary() {
                return self.cancel_gesture();
            }
        }
        self.update_gesture(|gesture, context| {
            gesture.press(pointer, context);
            None
        });
    }

    /// Records a finger's movement. With two fingers down, it zooms around the other one and returns true.
    fn pinch(self, event: &ev::PointerEvent) -> bool {
        let PointerState { touches, canvas_origin, .. } = self.pointer_state.get_value();
        let is_moved_touch = |touch: &Option<(i32, Point)>| touch.is_some_and(|(id, _)| id == event.pointer_id());
        let Some(index) = touches.iter().position(is_moved_touch) else { return false };
        let position = get_window_position(event);
        self.pointer_state.write_value().touches[index] = Some((event.pointer_id(), position));
        let Some(((_, previous_position), (_, anchor))) = touches[index].zip(touches[1 - index]) else { return false };
        let factor = (position - anchor).length().max(1.0) / (previous_position - anchor).length().max(1.0);
        self.editor.viewport.update(|view| view.zoom_by(factor, anchor - canvas_origin));
        true
    }

    pub fn handle_pointer_move(self, event: ev::PointerEvent) {
        if self.pinch(&event) {
            return;
        }
        let pointer = self.track_pointer(&event);
        self.update_gesture(|gesture, context| gesture.drag(pointer, context));
        if !self.pointer_state.read_value().is_edge_panning {
            self.pan_at_edge();
        }
    }

    pub fn handle_pointer_up(self) {
        self.pointer_state.write_value().touches = [None; 2];
        self.update_gesture(Gesture::release);
    }

    pub fn cancel_gesture(self) {
        if *self.gesture.read_untracked() != Gesture::Idle {
            self.gesture.set(Gesture::Idle);
        }
    }

    /// Pans once per animation frame while a drag is at the canvas's edge.
    fn pan_at_edge(self) {
        let Some(pointer) = self.pointer_state.try_get_value().and_then(|pointer_state| pointer_state.last_pointer)
        else {
            return;
        };
        let pan = self.gesture.read_untracked().compute_edge_pan(pointer.pixel, self.editor.viewport.get_untracked());
        self.pointer_state.write_value().is_edge_panning = pan.is_some();
        if let Some(delta) = pan {
            self.camera.pan(delta);
            self.update_gesture(|gesture, context| gesture.drag(pointer, context));
            request_animation_frame(move || self.pan_at_edge());
        }
    }

    fn get_event_position(self, event: &web_sys::MouseEvent) -> Point {
        self.editor.viewport.get_untracked().to_world(self.camera.get_event_pixel(event))
    }

    /// Returns the pointer's position in world coordinates, if it is over the canvas.
    pub fn get_pointer_position(self) -> Option<Point> {
        Some(self.editor.viewport.get_untracked().to_world(self.pointer_state.read_value().last_pointer?.pixel))
    }

    pub fn handle_double_click(self, event: ev::MouseEvent) {
        if self.pointer_state.read_value().is_displaced_double_click {
            return focus_after_render(FIRST_CONTROL_SELECTOR);
        }
        let position = self.get_event_position(&event);
        let item = self.editor.scene.read_untracked().find_item_at(position);
        match item {
            None => insertion::pick_step(self.editor, insertion::InsertionPoint::at_position(position), ""),
            Some(item) => match item.as_hop() {
                Some(hop) => insertion::pick_step(self.editor, insertion::InsertionPoint::in_hop(hop, position), ""),
                None => focus_after_render(FIRST_CONTROL_SELECTOR),
            },
        }
    }

    pub fn handle_drag_over(self, event: ev::DragEvent) {
        if event.data_transfer().is_some_and(|data| data.types().includes(&STEP_MIME_TYPE.into(), 0)) {
            event.prevent_default();
            self.drop_target_hop.set(
                self.editor.scene.read_untracked().find_hop_at(self.get_event_position(&event), HOP_DROP_DISTANCE),
            );
        }
    }

    pub fn drop_step(self, event: ev::DragEvent) {
        let step_name = event.data_transfer().and_then(|data| data.get_data(STEP_MIME_TYPE).ok());
        let Some(step) = step_name.and_then(|name| find_by_name(self.editor.kind(), &name)) else {
            return;
        };
        event.prevent_default();
        let position = self.get_event_position(&event);
        let insertion_point =
            self.drop_target_hop.write().take().map_or(insertion::InsertionPoint::at_position(position), |hop| {
                insertion::InsertionPoint::in_hop(hop, position)
            });
        insertion::add_step(self.editor, step, insertion_point);
    }
}

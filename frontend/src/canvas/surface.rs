//! The canvas element: size measurement, scrolling, zooming and the minimap.

use leptos::prelude::*;
use leptos::{ev, html};
use samovar_shared::canvas::geometry::{Point, Rect, point};
use samovar_shared::canvas::scene::Scene;
use wasm_bindgen::prelude::*;

use super::drawing::{SceneOutline, format_view_box};
use super::gesture::GRID_SIZE;
use crate::commands::{self, Command};
use crate::editor::viewport::{DEFAULT_ZOOM, Viewport};
use crate::ui::{IconButton, icons};

/// Margin rendered outside the viewport, so that most pans create no DOM nodes.
const OVERDRAW_PIXELS: f64 = 64.0;
/// In pixels. A denser grid shows only some of its dots.
const MIN_DOT_SPACING: f64 = 14.0;

/// View state shared by all layers of one canvas.
#[derive(Clone, Copy)]
pub struct Camera {
    pub viewport: RwSignal<Viewport>,
    pub frame: NodeRef<html::Div>,
    /// The area of the drawing for which DOM nodes are rendered.
    pub drawn_area: Memo<Rect>,
    pub is_detailed: Memo<bool>,
    scene: Memo<Scene>,
}

impl Camera {
    pub fn new(viewport: RwSignal<Viewport>, scene: Memo<Scene>) -> Camera {
        let is_large_scene = Memo::new(move |_| scene.read().nodes.len() > 150);
        Effect::new(move || viewport.update(|view| view.is_large_scene = is_large_scene.get()));
        let is_detailed = Memo::new(move |_| viewport.read().is_detailed());
        let drawn_area = Memo::new(move |previous_area: Option<&Rect>| {
            let view = viewport.get();
            let margin = OVERDRAW_PIXELS / view.zoom;
            let is_reusable = |area: &&Rect| {
                area.contains_rect(view.get_visible_area())
                    && view.get_visible_area().inflate(margin * 3.0).contains_rect(**area)
            };
            match view.is_detailed() {
                true => previous_area.filter(is_reusable).copied().unwrap_or(view.get_visible_area().inflate(margin)),
                false => Rect::from_centre(Point::default(), f64::MAX),
            }
        });
        Camera { viewport, frame: NodeRef::new(), drawn_area, is_detailed, scene }
    }

    /// Returns the canvas's top left corner in window coordinates.
    pub fn get_origin(self) -> Point {
        let frame = self.frame.get_untracked().map(|frame| frame.get_bounding_client_rect());
        frame.map_or_else(Point::default, |frame| point(frame.x(), frame.y()))
    }

    pub fn get_event_pixel(self, event: &web_sys::MouseEvent) -> Point {
        get_window_position(event) - self.get_origin()
    }

    pub fn pan(self, delta: Point) {
        self.viewport.update(|view| view.pan(delta));
    }

    pub fn fit_scene(self) {
        if let Some(bounds) = self.scene.read_untracked().bounds() {
            self.viewport.update(|view| view.fit_area(bounds));
        }
    }

    fn zoom_by(self, factor: f64) {
        self.viewport.update(|view| view.zoom_by(factor, view.size * 0.5));
    }

    fn measure_frame(self, frame: &web_sys::HtmlDivElement) {
        let size = point(frame.client_width().into(), frame.client_height().into());
        if self.viewport.try_get_untracked().is_some_and(|view| size.x > 0.0 && view.size != size) {
            let bounds = self.scene.read_untracked().bounds();
            self.viewport.update(|view| view.resize(size, bounds));
        }
    }

    fn handle_wheel(self, event: ev::WheelEvent) {
        event.prevent_default();
        let pixels_per_unit = if event.delta_mode() == ev::WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 16.0 };
        let delta = point(event.delta_x(), event.delta_y()) * -pixels_per_unit;
        // Browsers report a touchpad pinch as a wheel event with Ctrl pressed.
        if event.ctrl_key() || event.meta_key() {
            let pixel = self.get_event_pixel(&event);
            self.viewport.update(|view| view.zoom_by((delta.y.clamp(-24.0, 24.0) / 120.0).exp(), pixel));
        } else {
            self.pan(if event.shift_key() && delta.x == 0.0 { point(delta.y, 0.0) } else { delta });
        }
    }
}

pub fn get_window_position(event: &web_sys::MouseEvent) -> Point {
    point(event.client_x().into(), event.client_y().into())
}

/// Listeners and attributes on this component are applied to the element that receives pointer and key events.
#[component]
pub fn Surface(camera: Camera, children: Children) -> impl IntoView {
    Effect::new(move || {
        let Some(frame) = camera.frame.get() else { return };
        camera.measure_frame(&frame);
        let observed_frame = frame.clone();
        let on_resize = Closure::<dyn Fn()>::new(move || camera.measure_frame(&observed_frame));
        let Ok(observer) = web_sys::ResizeObserver::new(on_resize.as_ref().unchecked_ref()) else { return };
        observer.observe(&frame);
        let observer_state = StoredValue::new_local((observer, on_resize));
        on_cleanup(move || _ = observer_state.try_with_value(|(observer, _)| observer.disconnect()));
    });
    let spacing = Memo::new(move |_| {
        let grid_spacing = GRID_SIZE * camera.viewport.read().zoom;
        grid_spacing * (MIN_DOT_SPACING / grid_spacing).ceil()
    });
    let dots_offset = move || {
        let offset = camera.viewport.read().offset;
        let spacing = spacing.get();
        let wrap_offset = |coordinate: f64| (coordinate - spacing / 2.0).rem_euclid(spacing) as i32;
        format!("translate({}px, {}px)", wrap_offset(offset.x), wrap_offset(offset.y))
    };
    view! {
        <div class="canvas" tabindex="0" role="application" aria-label=tr!("Canvas") node_ref=camera.frame on:wheel=move |event| camera.handle_wheel(event)>
            <div
                class="dots"
                hidden=move || !camera.is_detailed.get()
                style=("--spacing", move || format!("{}px", spacing.get()))
                style:transform=dots_offset
            ></div>
            {children()}
        </div>
    }
}

/// An SVG layer in world coordinates. The browser paints each layer separately, and translates it without a repaint.
#[component]
pub fn Layer(camera: Camera, #[prop(into, optional)] shift: Signal<Point>, children: Children) -> impl IntoView {
    let zoom = Memo::new(move |_| camera.viewport.read().zoom);
    let format_transform = move || {
        let pixel = camera.viewport.read().to_pixel(shift.get());
        format!("translate({}px, {}px)", pixel.x.round() as i32, pixel.y.round() as i32)
    };
    view! {
        <div class="layer" style:transform=format_transform>
            <svg style=("--zoom", move || zoom.get().to_string())>
                <g transform=move || format!("scale({})", zoom.get())>{children()}</g>
            </svg>
        </div>
    }
}

#[component]
pub fn ZoomControls(camera: Camera) -> impl IntoView {
    const ZOOM_FACTOR: f64 = 1.25;
    commands::register_command(
        Command::new(tr!("Zoom in"), icons::LuZoomIn, move || camera.zoom_by(ZOOM_FACTOR)).with_keys(&[
            "Mod+=",
            "Mod++",
            "Mod+Shift++",
        ]),
    );
    commands::register_command(
        Command::new(tr!("Zoom out"), icons::LuZoomOut, move || camera.zoom_by(1.0 / ZOOM_FACTOR))
            .with_keys(&["Mod+-"]),
    );
    commands::register_command(
        Command::new(tr!("Fit to view"), icons::LuScan, move || camera.fit_scene()).with_keys(&["Mod+0"]),
    );
    let percent = Memo::new(move |_| (camera.viewport.read().zoom / DEFAULT_ZOOM * 100.0).round() as i32);
    let reset = move |_| camera.zoom_by(DEFAULT_ZOOM / camera.viewport.get_untracked().zoom);
    view! {
        <IconButton icon=icons::LuMinus label=tr!("Zoom out") on:click=move |_| camera.zoom_by(1.0 / ZOOM_FACTOR) />
        <button class="zoom-level" title=tr!("Zoom to 100%") on:click=reset>{percent} "%"</button>
        <IconButton icon=icons::LuPlus label=tr!("Zoom in") on:click=move |_| camera.zoom_by(ZOOM_FACTOR) />
        <IconButton icon=icons::LuScan label=tr!("Fit to view") on:click=move |_| camera.fit_scene() />
    }
}

/// An overview of the scene, shown while part of it is outside the viewport. Pressing it centres the viewport there.
#[component]
pub fn Minimap(camera: Camera) -> impl IntoView {
    const SIZE: Point = point(148.0, 92.0);
    let bounds = Memo::new(move |_| camera.scene.read().bounds());
    // The bounds, expanded to the minimap's aspect ratio.
    let map_area = Memo::new(move |_| {
        let bounds = bounds.get().unwrap_or_default().inflate(48.0);
        let half_size = SIZE * ((bounds.size().x / SIZE.x).max(bounds.size().y / SIZE.y) / 2.0);
        Rect { min: bounds.centre() - half_size, max: bounds.centre() + half_size }
    });
    let is_visible = Memo::new(move |_| {
        bounds.get().is_some_and(|scene_bounds| {
            !camera.viewport.read().get_visible_area().inflate(32.0).contains_rect(scene_bounds)
        })
    });
    let frame = Memo::new(move |_| {
        let map_area = map_area.get();
        let visible = camera.viewport.read().get_visible_area();
        let scale = SIZE.x / map_area.size().x;
        (((visible.min - map_area.min) * scale).snap_to_grid(1.0), (visible.size() * scale).snap_to_grid(1.0))
    });
    let centre_on_pointer = move |event: ev::PointerEvent| {
        if event.buttons() == 1 {
            let map_area = map_area.get();
            let pixel = point(event.offset_x().into(), event.offset_y().into());
            camera.viewport.update(|view| view.centre_on(map_area.min + pixel * (map_area.size().x / SIZE.x)));
        }
    };
    let empty_class = Callback::new(|_| "");
    view! {
        <Show when=move || is_visible.get()>
            <div class="minimap" role="img" aria-label=tr!("Minimap") on:pointerdown=centre_on_pointer on:pointermove=centre_on_pointer>
                <svg viewBox=move || format_view_box(map_area.get())>
                    <SceneOutline scene=camera.scene class=empty_class />
                </svg>
                <div
                    class="minimap-frame"
                    style:transform=move || format!("translate({}px, {}px)", frame.get().0.x, frame.get().0.y)
                    style:width=move || format!("{}px", frame.get().1.x)
                    style:height=move || format!("{}px", frame.get().1.y)
                ></div>
            </div>
        </Show>
    }
}

//! The divider between two panes, which is moved by the pointer or the arrow keys.

use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::JsCast;

use crate::preference;

#[derive(Clone, Copy, PartialEq)]
pub enum ResizablePane {
    Sidebar,
    Bottom,
    Inspector,
}

impl ResizablePane {
    /// Returns the CSS custom property for the pane's width or height.
    fn css_variable(self) -> &'static str {
        match self {
            ResizablePane::Sidebar => "--sidebar-size",
            ResizablePane::Bottom => "--bottom-size",
            ResizablePane::Inspector => "--inspector-size",
        }
    }

    fn apply_size(self, size: &str) {
        if let Some(root) = document().document_element() {
            _ = web_sys::HtmlElement::style(root.unchecked_ref()).set_property(self.css_variable(), size);
        }
    }

    /// Returns the pane's size with its inner edge at the window coordinates `x`, `y`, and the window's size.
    fn measure_size(self, x: f64, y: f64) -> Option<(f64, f64)> {
        let root = document().document_element()?;
        let (width, height) = (f64::from(root.client_width()), f64::from(root.client_height()));
        Some(match self {
            ResizablePane::Sidebar => (x, width),
            ResizablePane::Bottom => (height - y, height),
            ResizablePane::Inspector => (width - x, width),
        })
    }

    fn store_size(self, pixels: u32) {
        let size = format!("{pixels}px");
        self.apply_size(&size);
        preference::set_value(self.css_variable(), &size);
    }
}

#[component]
pub fn Splitter(
    pane: ResizablePane,
    /// Receives the size in pixels, for a pane that applies and stores it itself.
    #[prop(optional)]
    on_resize: Option<Callback<u32>>,
) -> impl IntoView {
    if let Some(size) = preference::get_value(pane.css_variable()).filter(|_| on_resize.is_none()) {
        pane.apply_size(&size);
    }
    let divider = NodeRef::<html::Div>::new();
    // The pane's share of the window. It is measured on focus, since measuring it earlier would force a layout.
    let percent = RwSignal::new(0);
    let measure_size = move |x: f64, y: f64| {
        let (size, window_size) = pane.measure_size(x, y)?;
        percent.set((size / window_size * 100.0).clamp(0.0, 100.0) as u32);
        Some(size as u32)
    };
    let move_edge = move |x: f64, y: f64| match (measure_size(x, y), on_resize) {
        (Some(pixels), Some(on_resize)) => on_resize.run(pixels),
        (Some(pixels), None) => pane.store_size(pixels),
        (None, _) => {}
    };
    let get_bounds = move || divider.get_untracked().map(|divider| divider.get_bounding_client_rect());
    let handle_arrow_key = move |event: ev::KeyboardEvent| {
        let delta = match event.key().as_str() {
            "ArrowLeft" | "ArrowUp" => -24.0,
            "ArrowRight" | "ArrowDown" => 24.0,
            _ => return,
        };
        if let Some(bounds) = get_bounds() {
            move_edge(bounds.x() + delta, bounds.y() + delta);
        }
    };
    let label = match pane {
        ResizablePane::Sidebar => tr!("Resize the sidebar"),
        ResizablePane::Bottom => tr!("Resize the results"),
        ResizablePane::Inspector => tr!("Resize the settings"),
    };
    view! {
        <div
            class="splitter"
            role="separator"
            tabindex="0"
            aria-label=label
            aria-orientation=if pane == ResizablePane::Bottom { "horizontal" } else { "vertical" }
            aria-valuenow=move || percent.get()
            node_ref=divider
            on:focus=move |_| _ = get_bounds().map(|bounds| measure_size(bounds.x(), bounds.y()))
            on:keydown=handle_arrow_key
            on:pointerdown=move |event| {
                event.prevent_default();
                _ = divider.get().map(|divider| divider.set_pointer_capture(event.pointer_id()));
            }
            on:pointermove=move |event| {
                if divider.get().is_some_and(|divider| divider.has_pointer_capture(event.pointer_id())) {
                    move_edge(event.client_x().into(), event.client_y().into());
                }
            }
        ></div>
    }
}

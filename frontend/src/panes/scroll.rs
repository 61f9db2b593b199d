//! Tracks the viewport of a scroll container, so that a long list renders only its visible part.

use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::ResizeObserver;

/// Rows rendered outside each edge of the viewport, so that fast scrolling shows no gap.
const OVERSCAN_ROW_COUNT: usize = 6;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct ScrollViewport {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl ScrollViewport {
    pub fn get_visible_rows(self, row_height: f64, row_count: usize) -> Range<usize> {
        let end = (((self.top + self.height) / row_height) as usize + OVERSCAN_ROW_COUNT).min(row_count);
        ((self.top / row_height) as usize).saturating_sub(OVERSCAN_ROW_COUNT).min(end)..end
    }
}

pub fn observe_viewport(scroller: NodeRef<Div>) -> RwSignal<ScrollViewport> {
    let viewport = RwSignal::new(ScrollViewport::default());
    let measure = Closure::<dyn Fn()>::new(move || {
        if let Some(element) = scroller.try_get_untracked().flatten() {
            viewport.set(ScrollViewport {
                left: element.scroll_left().into(),
                top: element.scroll_top().into(),
                width: element.client_width().into(),
                height: element.client_height().into(),
            });
        }
    });
    let measure: js_sys::Function = measure.into_js_value().unchecked_into();
    let observer = StoredValue::new_local(ResizeObserver::new(&measure).ok());
    scroller.on_load(move |element| {
        _ = element.add_event_listener_with_callback("scroll", &measure);
        observer.read_value().iter().for_each(|observer| observer.observe(&element));
    });
    on_cleanup(move || observer.read_value().iter().for_each(ResizeObserver::disconnect));
    viewport
}

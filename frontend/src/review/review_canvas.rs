//! The read-only canvas of a review, with panning, zooming and selection.

use std::collections::HashSet;

use leptos::ev::PointerEvent;
use leptos::prelude::*;
use samovar_shared::canvas::geometry::Point;
use samovar_shared::canvas::scene::{Item, TILE_HALF_SIZE};
use samovar_shared::diff::Status;
use samovar_shared::review::{get_status_class, render_legend};

use super::comparison::Comparison;
use super::rows::RowComparison;
use crate::canvas::drawing::{Decorations, Drawing};
use crate::canvas::surface::{Camera, Layer, Minimap, Surface, ZoomControls, get_window_position};
use crate::ui::{Icon, icons};

/// A press that moves fewer pixels than this is a click.
const DRAG_THRESHOLD_PIXELS: f64 = 4.0;

fn build_decorations(comparison: Comparison) -> Decorations {
    let review = comparison.review;
    let affected_steps = Memo::new(move |_| {
        let review = review.read_value();
        let card = comparison.selected_card.get().map(|card| &review.cards[card]);
        card.iter().flat_map(|card| card.affected_steps.iter().copied()).collect::<HashSet<usize>>()
    });
    let class = move |item| {
        let review = review.read_value();
        let affected_steps = affected_steps.read();
        let is_highlighted = |step| affected_steps.contains(&step) || comparison.selected_step.get() == Some(step);
        let (status, is_highlighted) = match item {
            Item::Step(step) => (review.diff.steps[step].status, is_highlighted(step)),
            Item::Hop(hop) => {
                let is_highlighted = review
                    .scene
                    .find_link(hop)
                    .is_some_and(|link| is_highlighted(link.from) && affected_steps.contains(&link.to));
                (review.diff.hops[hop].status, is_highlighted)
            }
            Item::Note(_) => return "",
        };
        if status == Status::Same && is_highlighted { "is-same reached" } else { get_status_class(status) }
    };
    let on_step = move |step| {
        let half_size = TILE_HALF_SIZE + 3.5;
        let halo = (comparison.selected_step.get() == Some(step))
            .then(|| view! { <rect class="halo" x=-half_size y=-half_size width=half_size * 2.0 height=half_size * 2.0 rx="12" /> });
        let markup = review.read_value().render_step_badges(step).to_string();
        view! { {halo} <g inner_html=markup></g> }.into_any()
    };
    let on_hop = move |hop| {
        let markup = review.read_value().render_hop_badges(hop).to_string();
        view! { <g inner_html=markup></g> }.into_any()
    };
    Decorations { class: Callback::new(class), on_step: Callback::new(on_step), on_hop: Callback::new(on_hop) }
}

#[component]
pub fn ReviewCanvas(comparison: Comparison, row_comparison: RowComparison) -> impl IntoView {
    let scene = Memo::new(move |_| comparison.review.read_value().scene.clone());
    let camera = Camera::new(RwSignal::default(), scene);
    let size = Memo::new(move |_| camera.viewport.read().size);
    let is_measured = Memo::new(move |_| size.get().x > 0.0);
    Effect::new(move || {
        let step = comparison.selected_step.get().filter(|_| size.get().x > 0.0);
        if let Some(area) = step.and_then(|step| scene.read_untracked().get_item_bounds(Item::Step(step))) {
            camera.viewport.update(|view| view.reveal_area(area));
        }
    });
    let visible_scene = Memo::new(move |_| {
        let area = camera.drawn_area.get();
        scene.read().filter_items(&|_, bounds| area.intersects(bounds))
    });
    // The pointer's position at the press, and its last position.
    let drag_state = StoredValue::new(None::<(Point, Point)>);
    let handle_pointer_down = move |event: PointerEvent| {
        drag_state.set_value(Some((get_window_position(&event), get_window_position(&event))));
        _ = camera.frame.get_untracked().map(|frame| frame.set_pointer_capture(event.pointer_id()));
    };
    let handle_pointer_move = move |event: PointerEvent| {
        if let Some((start, last)) = drag_state.try_get_value().flatten().filter(|_| event.buttons() != 0) {
            camera.pan(get_window_position(&event) - last);
            drag_state.set_value(Some((start, get_window_position(&event))));
        }
    };
    let handle_pointer_up = move |event: PointerEvent| {
        let pressed = drag_state.try_update_value(Option::take).flatten();
        if pressed.is_some_and(|(start, _)| (get_window_position(&event) - start).length() < DRAG_THRESHOLD_PIXELS) {
            let scene = scene.get_untracked();
            let position = camera.viewport.get_untracked().to_world(camera.get_event_pixel(&event));
            let find_hop_source = || scene.find_link(scene.find_hop_at(position, 7.0)?).map(|link| link.from);
            comparison.select_step(scene.find_step_at(position).or_else(find_hop_source));
        }
    };
    // Any step can be reached by keyboard, so that its rows can be compared.
    let handle_arrow_key = move |event: leptos::ev::KeyboardEvent| {
        let (x, y) = match event.key().as_str() {
            "ArrowLeft" => (-1.0, 0.0),
            "ArrowRight" => (1.0, 0.0),
            "ArrowUp" => (0.0, -1.0),
            "ArrowDown" => (0.0, 1.0),
            _ => return,
        };
        let scene = scene.get_untracked();
        let from = comparison.selected_step.get_untracked();
        let next =
            from.map_or(scene.nodes.first().map(|node| node.index), |from| scene.find_neighbour(from, Point { x, y }));
        comparison.select_step(next.or(from));
    };
    let decorations = build_decorations(comparison);
    view! {
        <div class="canvas-area">
            <Surface camera attr:aria-activedescendant=move || comparison.selected_step.get().map(|step| format!("step-{step}"))
                on:pointerdown=handle_pointer_down on:pointermove=handle_pointer_move on:pointerup=handle_pointer_up on:keydown=handle_arrow_key>
                <Show when=move || is_measured.get()>
                    <Layer camera><Drawing scene=visible_scene is_detailed=camera.is_detailed decorations /></Layer>
                </Show>
            </Surface>
            <div inner_html=render_legend().to_string()></div>
            <button class="button compare-rows" title=tr!("Preview the selected step in both versions (R)") hidden=!row_comparison.is_available()
                disabled=move || comparison.selected_step.read().is_none() on:click=move |_| row_comparison.request_comparison()>
                <Icon icon=icons::LuTable2 />{tr!("Compare rows")}
            </button>
            <Minimap camera />
            <div class="canvas-bar" role="toolbar" aria-label=tr!("Canvas tools")><ZoomControls camera /></div>
        </div>
    }
}

//! The designer's drawing in layers. Dragged items have a separate layer, so that the others need no repaint.

use std::sync::Arc;

use leptos::prelude::*;
use samovar_shared::canvas::geometry::{Curve, Point, point};
use samovar_shared::canvas::scene::{Item, Link, PORT_OFFSET, Scene};

use super::{Designer, badges};
use crate::canvas::drawing::{Decorations, Drawing};
use crate::canvas::gesture::Gesture;
use crate::canvas::surface::Layer;
use crate::editor::Selection;

/// Returns how many endpoints of `link` are in `dragged_items`.
fn count_dragged_endpoints(link: &Link, dragged_items: &Selection) -> usize {
    [link.from, link.to].into_iter().filter(|&step| dragged_items.contains(Item::Step(step))).count()
}

#[component]
pub fn Layers(designer: Designer) -> impl IntoView {
    let Designer { editor, camera, gesture, .. } = designer;
    let scene = editor.scene;
    let is_detailed = camera.is_detailed;
    let decorations = badges::build_decorations(designer);
    let shift =
        Memo::new(move |_| if let Gesture::Moving { delta, .. } = *gesture.read() { Some(delta) } else { None });
    let is_moving = Memo::new(move |_| shift.read().is_some());
    let dragged_items = Memo::new(move |_| if is_moving.get() { editor.selection.get() } else { Selection::default() });
    let filter_scene = move |endpoint_count: usize| {
        let scene = scene.read();
        let dragged_items = dragged_items.read();
        scene.filter_items(&|item, _| match item {
            Item::Hop(hop) => {
                scene.find_link(hop).is_some_and(|link| count_dragged_endpoints(link, &dragged_items) == endpoint_count)
            }
            _ => endpoint_count != 1 && dragged_items.contains(item) == (endpoint_count == 2),
        })
    };
    let [static_scene, boundary_hops, dragged_scene] = [0, 1, 2].map(|endpoint_count| {
        Memo::new(move |_| match is_moving.get() {
            true => filter_scene(endpoint_count),
            false if endpoint_count == 0 => scene.get(),
            false => Scene::default(),
        })
    });
    let shift = Signal::derive(move || shift.get().unwrap_or_default());
    let static_layer = Memo::new(move |_| {
        let area = camera.drawn_area.get();
        static_scene.read().filter_items(&|_, bounds| area.intersects(bounds))
    });
    let dragged_layer = Memo::new(move |_| {
        let area = camera.drawn_area.get().translate(shift.get().snap_to_grid(128.0) * -1.0).inflate(64.0);
        dragged_scene.read().filter_items(&|_, bounds| area.intersects(bounds))
    });
    let rerouted_layer = Memo::new(move |_| {
        let scene = scene.read();
        let dragged_items = dragged_items.read();
        let get_endpoint = |step: usize| {
            (&*scene.nodes[step], if dragged_items.contains(Item::Step(step)) { shift.get() } else { Point::default() })
        };
        let reroute = |link: &Arc<Link>| {
            Arc::new(Link {
                curve: link.compute_curve(get_endpoint(link.from), get_endpoint(link.to)),
                ..Link::clone(link)
            })
        };
        Scene { links: boundary_hops.read().links.iter().map(reroute).collect(), ..Scene::default() }
    });
    let plain_decorations = Decorations { on_hop: Callback::new(|_| ().into_any()), ..decorations };
    view! {
        <Layer camera>
            <Drawing scene=static_layer is_detailed decorations />
        </Layer>
        <Layer camera>
            <Drawing scene=rerouted_layer is_detailed decorations=plain_decorations />
            {move || draw_gesture(&gesture.read(), &scene.read())}
        </Layer>
        <Layer camera shift>
            <Drawing scene=dragged_layer is_detailed decorations />
        </Layer>
    }
}

/// Draws the selection box or the hop that is being created.
fn draw_gesture(gesture: &Gesture, scene: &Scene) -> Option<AnyView> {
    match *gesture {
        Gesture::BoxSelecting { area, .. } => {
            Some(view! { <path class="selection-box" d=area.to_svg_path() /> }.into_any())
        }
        Gesture::Connecting { from, to, hovered_step } => {
            let start = scene.nodes.get(from)?;
            let curve = match hovered_step
                .filter(|&hovered_step| hovered_step != from)
                .and_then(|hovered_step| scene.nodes.get(hovered_step))
            {
                Some(end) => Link::default().compute_curve((start, Point::default()), (end, Point::default())),
                None => Curve { from: start.centre + PORT_OFFSET, to, direction: point(1.0, 0.0), ..Curve::default() },
            };
            let hop = view! {
                <g class="hop drawn">
                    <path class="line" d=curve.to_svg_path() />
                    <path class="arrow" d=curve.to_arrowhead_path() />
                </g>
            };
            Some(hop.into_any())
        }
        _ => None,
    }
}

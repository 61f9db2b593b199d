//! Renders a scene as SVG.

use std::collections::{BTreeMap, HashSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use leptos::prelude::*;
use samovar_shared::canvas::geometry::{Point, Rect};
use samovar_shared::canvas::scene::{
    FONT_SIZE, ICON_SIZE, Item, LINE_HEIGHT, Link, NOTE_PADDING, Node, Note, Scene, TILE_HALF_SIZE, TILE_RADIUS,
    compute_pill_width, format_glyph_transform,
};

use crate::translation::translate;
use crate::ui::Glyph;

/// Callbacks that decorate the drawing, such as with the selection, problems or the changes under review.
/// Each is called inside an effect, so it may read signals.
#[derive(Clone, Copy)]
pub struct Decorations {
    /// Returns additional CSS classes for an item.
    pub class: Callback<Item, &'static str>,
    /// Rendered with its origin at the centre of a step's tile.
    pub on_step: Callback<usize, AnyView>,
    /// Rendered with its origin at the midpoint of a hop.
    pub on_hop: Callback<usize, AnyView>,
}

/// A key that compares and hashes a scene element by pointer identity.
struct PointerKey<T>(Arc<T>);

impl<T> PartialEq for PointerKey<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for PointerKey<T> {}

impl<T> Clone for PointerKey<T> {
    fn clone(&self) -> Self {
        PointerKey(self.0.clone())
    }
}

impl<T> Hash for PointerKey<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

#[component]
pub fn Drawing(#[prop(into)] scene: Signal<Scene>, is_detailed: Memo<bool>, decorations: Decorations) -> impl IntoView {
    move || {
        match is_detailed.get() {
        false => view! { <SceneOutline scene class=decorations.class /> }.into_any(),
        true => view! {
            <g><For each=move || scene.read().notes.clone() key=|note| PointerKey(note.clone()) children=move |note| draw_note(&note, decorations) /></g>
            <g>{draw_in_stable_slots(move || scene.read().links.clone(), move |link| draw_hop(link, decorations).into_any())}</g>
            <g>{draw_in_stable_slots(move || scene.read().nodes.clone(), move |node| draw_step(node, decorations).into_any())}</g>
        }
        .into_any(),
    }
    }
}

/// Draws each of `elements` in a slot whose index is stable across updates. A keyed list would move the DOM nodes of
/// retained elements, which forces a browser layout.
fn draw_in_stable_slots<T: Send + Sync + 'static>(
    elements: impl Fn() -> Vec<Arc<T>> + Send + Sync + 'static,
    draw: impl Fn(&T) -> AnyView + Clone + Send + 'static,
) -> impl IntoView {
    let slots = Memo::new(move |previous_slots: Option<&Vec<Option<PointerKey<T>>>>| {
        let elements: Vec<PointerKey<T>> = elements().into_iter().map(PointerKey).collect();
        let mut unassigned: HashSet<&PointerKey<T>> = elements.iter().collect();
        let retained_slots =
            previous_slots.into_iter().flatten().map(|slot| slot.clone().filter(|element| unassigned.remove(element)));
        let mut slots: Vec<_> = retained_slots.collect();
        let mut new_elements = elements.iter().filter(|element| unassigned.contains(element)).cloned();
        slots.iter_mut().filter(|slot| slot.is_none()).for_each(|slot| *slot = new_elements.next());
        slots.extend(new_elements.map(Some));
        slots
    });
    view! { <For each=move || slots.get().into_iter().enumerate() key=Clone::clone children=move |(_, element)| element.map(|element| draw(&element.0)) /> }
}

/// The scene without icons or names, as one path per colour, so that 1,000 steps take about 12 DOM nodes.
#[component]
pub fn SceneOutline(#[prop(into)] scene: Signal<Scene>, class: Callback<Item, &'static str>) -> impl IntoView {
    let paths = Memo::new(move |_| {
        let scene = scene.read();
        // Keyed by layer, then by CSS classes.
        let mut paths: BTreeMap<(u8, &str, &str), String> = BTreeMap::new();
        let mut add_path = |layer, base_class, item, path: String| {
            paths.entry((layer, base_class, class.run(item))).or_default().push_str(&path)
        };
        for note in &scene.notes {
            add_path(0, "outline-note", Item::Note(note.index), note.area.to_svg_path());
        }
        for link in &scene.links {
            add_path(1, "outline-hop", Item::Hop(link.index), format!("M{} {}", link.curve.from, link.curve.to));
        }
        for node in &scene.nodes {
            add_path(
                2,
                node.appearance.css_class(),
                Item::Step(node.index),
                node.get_tile_bounds().inflate(2.0).to_svg_path(),
            );
        }
        paths
            .into_iter()
            .map(|((_, base_class, decoration_class), path)| (format!("{base_class} {decoration_class}"), path))
            .collect::<Vec<_>>()
    });
    let draw = |(class, path)| view! { <path class=class d=path /> };
    view! { <g class="outline">{move || paths.get().into_iter().map(draw).collect_view()}</g> }
}

fn build_class_list(base_class: String, item: Item, decorations: Decorations) -> impl Fn() -> String {
    move || format!("{base_class} {}", decorations.class.run(item))
}

/// Draws `icon` with width and height `size`, centred on `centre`.
pub fn draw_glyph(icon: Glyph, centre: Point, size: f64) -> impl IntoView {
    view! { <g class="glyph" transform=format_glyph_transform(centre, size) inner_html=icon.data></g> }
}

/// Draws `text` in a rounded box, centred on `centre`.
pub fn draw_pill(text: String, centre: Point) -> impl IntoView {
    let width = compute_pill_width(&text);
    view! {
        <g class="pill" transform=centre.to_svg_translation()>
            <rect x=-width / 2.0 y="-7" width=width height="14" rx="7" />
            <text y="3">{text}</text>
        </g>
    }
}

fn draw_step(node: &Node, decorations: Decorations) -> impl IntoView + use<> {
    let index = node.index;
    let draw_caption =
        |(class, y, text): (&'static str, f64, &String)| view! { <text class=class y=y>{text.clone()}</text> };
    let captions: Vec<_> = node.list_captions().map(draw_caption).collect();
    view! {
        <g
            id=format!("step-{index}")
            class=build_class_list(format!("step {}", node.appearance.css_class()), Item::Step(index), decorations)
            transform=node.centre.to_svg_translation()
            role="button"
            aria-description=translate(&node.appearance.title).to_owned()
        >
            // The accessible name. An `aria-label` would have to repeat the captions and the counters.
            {leptos::svg::title().child(node.name.clone())}
            <rect class="tile" x=-TILE_HALF_SIZE y=-TILE_HALF_SIZE width=TILE_HALF_SIZE * 2.0 height=TILE_HALF_SIZE * 2.0 rx=TILE_RADIUS>
                {node.type_line.is_none().then(|| leptos::svg::title().child(format!("{}\n{}", node.name, translate(&node.appearance.title))))}
            </rect>
            {captions}
            {draw_glyph(node.appearance.icon, Point::default(), ICON_SIZE)}
            {move || decorations.on_step.run(index)}
            {node.get_copies_label().map(|(text, centre)| draw_pill(text, centre))}
        </g>
    }
}

pub fn draw_hop(link: &Link, decorations: Decorations) -> impl IntoView + use<> {
    let index = link.index;
    let midpoint = link.curve.point_at(0.5);
    view! {
        <g id=format!("hop-{index}") class=build_class_list(link.css_class().to_owned(), Item::Hop(index), decorations)>
            <path class="line" d=link.curve.to_svg_path() />
            <path class="arrow" d=link.curve.to_arrowhead_path() />
            {link.get_label().map(|(text, centre)| draw_pill(text, centre))}
            <g transform=midpoint.to_svg_translation()>{move || decorations.on_hop.run(index)}</g>
        </g>
    }
}

fn draw_note(note: &Note, decorations: Decorations) -> impl IntoView + use<> {
    let size = note.area.size();
    let draw_line = |(line_index, text): (usize, &String)| {
        view! { <text x=NOTE_PADDING.x y=NOTE_PADDING.y + FONT_SIZE - 1.0 + LINE_HEIGHT * line_index as f64>{text.clone()}</text> }
    };
    view! {
        <g class=build_class_list("note".to_owned(), Item::Note(note.index), decorations) transform=note.area.min.to_svg_translation() role="note">
            <rect width=size.x height=size.y rx="5" />
            {note.lines.iter().enumerate().map(draw_line).collect_view()}
        </g>
    }
}

/// Formats `area` as the value of an SVG `viewBox`.
pub fn format_view_box(area: Rect) -> String {
    format!("{} {}", area.min, area.size())
}

//! The status badges of steps and hops, and the static SVG diagram that shows them.

use icondata_lu::{LuMinus, LuPencil, LuPlus, LuTag, LuTriangleAlert};

use super::Review;
use super::markup::{Tag, create_tag, render_icon};
use crate::canvas::Glyph;
use crate::canvas::geometry::{Point, Rect, point};
use crate::canvas::scene::{
    ICON_SIZE, Link, Node, TILE_HALF_SIZE, TILE_RADIUS, compute_pill_width, format_glyph_transform,
};
use crate::diff::Status;

/// Returns the CSS class, label and icon of `status`.
fn get_status_style(status: Status) -> (&'static str, &'static str, Glyph) {
    match status {
        Status::Same => ("is-same", tr!("Unchanged"), LuMinus),
        Status::Added => ("is-added", tr!("Added"), LuPlus),
        Status::Removed => ("is-removed", tr!("Removed"), LuMinus),
        Status::Renamed => ("is-renamed", tr!("Renamed"), LuTag),
        Status::Changed => ("is-changed", tr!("Changed"), LuPencil),
    }
}

pub fn get_status_class(status: Status) -> &'static str {
    get_status_style(status).0
}

/// Renders the icon and label of `status`.
pub(super) fn render_status_label(status: Status) -> Tag {
    let (class, label, glyph) = get_status_style(status);
    create_tag("span", format!("verdict {class}")).child(render_icon(glyph)).text(label)
}

pub fn render_legend() -> Tag {
    let statuses = [Status::Added, Status::Removed, Status::Changed, Status::Renamed];
    create_tag("div", "legend").children(statuses.map(render_status_label))
}

fn render_glyph(icon: Glyph, size: f64) -> Tag {
    create_tag("g", "glyph")
        .attribute("transform", format_glyph_transform(Point::default(), size))
        .static_markup(icon.data)
}

fn render_badge(class: &str, label: &str, icon: Glyph, position: Point) -> Tag {
    let badge = create_tag("g", format!("sign {class}")).attribute("transform", position.to_svg_translation());
    let badge = badge.attribute("role", "img").attribute("aria-label", label);
    badge.child(create_tag("circle", "").attribute("r", 6.5)).child(render_glyph(icon, 8.0))
}

fn render_status_badge(status: Status, position: Point) -> Option<Tag> {
    let (class, label, icon) = get_status_style(status);
    (status != Status::Same).then(|| render_badge(class, label, icon, position))
}

fn render_rounded_rect(class: &'static str, half_size: Point, radius: f64) -> Tag {
    let rect = create_tag("rect", class).attribute("x", -half_size.x).attribute("y", -half_size.y);
    rect.attribute("width", half_size.x * 2.0).attribute("height", half_size.y * 2.0).attribute("rx", radius)
}

fn render_pill(text: &str, centre: Point) -> Tag {
    let pill = create_tag("g", "pill").attribute("transform", centre.to_svg_translation());
    pill.child(render_rounded_rect("", point(compute_pill_width(text) / 2.0, 7.0), 7.0))
        .child(create_tag("text", "").attribute("y", 3).text(text))
}

impl Review {
    /// Coordinates are relative to the centre of the step's tile.
    pub fn render_step_badges(&self, step: usize) -> Tag {
        let problems = self.impact.new_problems.iter().filter(|problem| problem.step_index == Some(step));
        let problem = problems.map(|problem| problem.severity).min().map(|severity| {
            render_badge(
                &format!("has-{}", severity.name()),
                tr!("New problem"),
                LuTriangleAlert,
                point(TILE_HALF_SIZE, TILE_HALF_SIZE - 3.0),
            )
        });
        create_tag("g", "")
            .children(render_status_badge(self.diff.steps[step].status, point(TILE_HALF_SIZE, 1.0 - TILE_HALF_SIZE)))
            .children(problem)
    }

    /// Coordinates are relative to the hop's midpoint. The badge is beside the hop's label if it has one.
    pub fn render_hop_badges(&self, hop: usize) -> Tag {
        let label_offset = self.scene.find_link(hop).and_then(|link| {
            let (text, centre) = link.get_label()?;
            Some(centre - link.curve.point_at(0.5) + point(compute_pill_width(&text) / 2.0 + 5.0, 0.0))
        });
        create_tag("g", "").children(render_status_badge(self.diff.hops[hop].status, label_offset.unwrap_or_default()))
    }

    /// The whole scene, in which a step is a link to its card.
    pub(super) fn render_diagram(&self) -> Tag {
        let bounds = self.scene.links.iter().map(|link| link.curve.bounds()).chain(self.scene.bounds());
        let area = bounds.reduce(Rect::union).unwrap_or_default().inflate(24.0);
        // The diagram shrinks to fit only while step names stay legible, and then scrolls.
        let width = area.size().x;
        let aspect_ratio = area.size().x / area.size().y;
        let width_style =
            format!("min-width:{:.0}px;max-width:min({:.0}px,{:.0}vh)", width * 0.72, width * 1.3, aspect_ratio * 88.0);
        create_tag("svg", "picture")
            .attribute("viewBox", format!("{} {}", area.min, area.size()))
            .attribute("style", width_style)
            .attribute("aria-label", "Both versions")
            .children(self.scene.links.iter().map(|link| self.render_static_hop(link)))
            .children(self.scene.nodes.iter().map(|node| self.render_static_step(node)))
    }

    fn render_static_hop(&self, link: &Link) -> Tag {
        create_tag("g", format!("{} {}", link.css_class(), get_status_class(self.diff.hops[link.index].status)))
            .child(create_tag("path", "line").attribute("d", link.curve.to_svg_path()))
            .child(create_tag("path", "arrow").attribute("d", link.curve.to_arrowhead_path()))
            .children(link.get_label().map(|(text, centre)| render_pill(&text, centre)))
            .child(
                self.render_hop_badges(link.index)
                    .attribute("transform", link.curve.point_at(0.5).to_svg_translation()),
            )
    }

    fn render_static_step(&self, node: &Node) -> Tag {
        let status = get_status_class(self.diff.steps[node.index].status);
        let step = create_tag("g", format!("step {} {status}", node.appearance.css_class()))
            .attribute("transform", node.centre.to_svg_translation())
            .child(create_tag("title", "").text(format!("{} ({})", node.name, node.appearance.title)))
            .child(render_rounded_rect("tile", point(TILE_HALF_SIZE, TILE_HALF_SIZE), TILE_RADIUS))
            .children(
                node.list_captions().map(|(class, y, text)| create_tag("text", class).attribute("y", y).text(text)),
            )
            .child(render_glyph(node.appearance.icon, ICON_SIZE))
            .child(self.render_step_badges(node.index))
            .children(node.get_copies_label().map(|(text, centre)| render_pill(&text, centre)));
        match self.find_card_index(node.index) {
            Some(card_index) => create_tag("a", "").attribute("href", format!("#card-{card_index}")).child(step),
            None => step,
        }
    }
}

//! A review as one HTML file that needs no script and loads nothing.

use super::diagram::render_legend;
use super::markup::create_tag;
use super::{Review, render_project_impact};

const HEAD: &str = r#"<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#;

impl Review {
    /// `before` and `after` are the names of the two versions, and `styles` is the text of the web UI's style sheets.
    pub fn to_html(&self, [before, after]: [&str; 2], styles: &'static str) -> String {
        let title = create_tag("title", "").text(format!("{after}: {}", self.diff.format_headline()));
        let head = create_tag("head", "")
            .static_markup(HEAD)
            .child(title)
            .child(create_tag("style", "").static_markup(styles));
        let heading = create_tag("h1", "").child(create_tag("span", "muted").text(format!("{before} → "))).text(after);
        let cards = self.cards.iter().enumerate();
        let cards = cards.map(|(index, card)| {
            create_tag("article", "").attribute("id", format!("card-{index}")).child(&card.markup)
        });
        let changes = create_tag("aside", "review-panel")
            .attribute("aria-label", "Changes")
            .child(create_tag("header", "").child(self.render_summary()))
            .child(
                create_tag("div", "cards")
                    .children(cards)
                    .children(self.render_empty_state())
                    .children(render_project_impact(&self.project_impact)),
            );
        let diagram_pane = create_tag("div", "report-stage")
            .child(create_tag("div", "report-picture").child(self.render_diagram()))
            .child(render_legend());
        let main = create_tag("main", "review").child(diagram_pane).child(changes);
        let body = create_tag("body", "report").child(create_tag("header", "").child(heading)).child(main);
        format!("<!doctype html>\n{}\n", create_tag("html", "").attribute("lang", "en").child(head).child(body))
    }
}

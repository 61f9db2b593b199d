//! The other files that a change reaches, as markup.

use samovar_translation::translate;

use super::markup::{Tag, create_tag};
use crate::api::index::{FileImpact, OutputColumns};

/// Returns `None` if `files` is empty.
pub fn render_project_impact(files: &[FileImpact]) -> Option<Tag> {
    let list = create_tag("ul", "").children(files.iter().map(render_file)).into_non_empty()?;
    let heading = create_tag("h3", "").text(tr!("Other files that this change reaches"));
    Some(
        create_tag("section", "project-impact")
            .attribute("aria-label", tr!("Project impact"))
            .child(heading)
            .child(list),
    )
}

fn render_file(file: &FileImpact) -> Tag {
    create_tag("li", "")
        .child(create_tag("strong", "").text(&file.path))
        .child(create_tag("p", "muted").text(translate(file.describe_reason())))
        .children(file.outputs.iter().map(render_output))
}

fn render_output(output: &OutputColumns) -> Tag {
    let render_group = |label: String, columns: &[String]| {
        let chips = columns.iter().map(|column| create_tag("code", "chip").text(column));
        let chips = create_tag("div", "chips").children(chips).into_non_empty()?;
        Some(create_tag("div", "written").text(label).child(chips))
    };
    let name = &output.name;
    create_tag("div", "")
        .children(render_group(tr!("Changes these columns of {name}", name), &output.columns))
        .children(render_group(tr!("May change these columns of {name}", name), &output.possible_columns))
}

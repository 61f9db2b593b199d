//! The lineage page: the columns that the project writes, and a tree of the sources of one of them.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::index::{Access, Lineage, LineageRequest, LineageRow, Operation, ProjectGraph, Resource};

use super::Explorer;
use super::widgets::{
    MAX_LISTED_ROWS, draw_message, draw_resource_icon, draw_resource_name, draw_response, draw_search_box,
    draw_truncation_note, matches_filter, split_resource_name,
};
use crate::api;
use crate::translation::translate;
use crate::ui::{Icon, icons};

/// Deeper rows are not indented further.
const MAX_INDENT_LEVEL: usize = 16;

pub fn draw_page(explorer: Explorer) -> impl IntoView {
    let graph = explorer.load(|| api::send_json::<ProjectGraph>(Route::ProjectGraph, &()));
    let lineage = explorer.load(move || {
        let request = explorer.traced_column.get();
        async move {
            let Some(request) = request else { return Ok(None) };
            api::send_json::<Lineage>(Route::Lineage, &request).await.map(|lineage| Some((request.resource, lineage)))
        }
    });
    let filter = RwSignal::new(String::new());
    let traced_resource = Memo::new(move |_| explorer.traced_column.get().map(|request| request.resource));
    let get_lineage =
        move || lineage.get()?.ok()?.filter(|(resource, _)| Some(resource) == traced_resource.get().as_ref());
    let columns = Memo::new(move |_| get_lineage().map(|(_, lineage)| lineage.columns).unwrap_or_default());
    let traced_name =
        Memo::new(move |_| get_lineage().and_then(|(_, lineage)| Some(lineage.nodes.first()?.name.clone())));
    let draw_column = move |column: String| {
        let name = StoredValue::new(column.clone());
        let select = move |_| {
            explorer
                .traced_column
                .update(|request| request.iter_mut().for_each(|request| request.column = Some(name.get_value())))
        };
        view! {
            <li>
                <button class="list-item" aria-current=move || (traced_name.get() == Some(name.get_value())).to_string() on:click=select>
                    <code class="ellipsis">{column}</code>
                </button>
            </li>
        }
    };
    let draw_target = move |resource: Resource| {
        let content = draw_resource_name(&resource);
        let resource = StoredValue::new(resource);
        let is_expanded = Memo::new(move |_| {
            traced_resource.get().is_some_and(|traced| traced.to_key() == resource.read_value().to_key())
        });
        let select =
            move |_| explorer.traced_column.set(Some(LineageRequest { resource: resource.get_value(), column: None }));
        let draw_columns = move || {
            is_expanded.get().then(
                || view! { <ul aria-label=tr!("Columns")>{columns.get().into_iter().map(draw_column).collect_view()}</ul> },
            )
        };
        view! { <li><button class="list-item" aria-expanded=move || is_expanded.get().to_string() on:click=select>{content}</button>{draw_columns}</li> }
    };
    let draw_targets = move |graph: ProjectGraph| {
        let mut targets: Vec<Resource> = graph
            .edges
            .iter()
            .filter(|edge| edge.access == Access::Write)
            .map(|edge| graph.nodes[edge.target].resource.clone())
            .collect();
        let traced_key = traced_resource.get_untracked().map(|resource| resource.to_key());
        targets.extend(traced_resource.get_untracked());
        targets.retain(|resource| matches_filter(resource, &filter.read()));
        // The target that the page was opened for comes first.
        targets.sort_by_cached_key(|resource| {
            let key = resource.to_key();
            (Some(&key) != traced_key.as_ref(), key.kind, key.name, key.connection)
        });
        targets.dedup_by_key(|resource| resource.to_key());
        if targets.is_empty() {
            return draw_message(icons::LuSearchX, tr!("No matches"), tr!("No step writes such a table or file."));
        }
        let note = draw_truncation_note(targets.len());
        let rows = targets.into_iter().take(MAX_LISTED_ROWS).map(draw_target).collect_view();
        view! { <div class="explorer-scroller"><ul class="explorer-targets" aria-label=tr!("Targets")>{rows}</ul>{note}</div> }.into_any()
    };
    let draw_sources = move |response: Option<(Resource, Lineage)>| match response {
        None => draw_message(
            icons::LuWaypoints,
            tr!("Trace a column"),
            tr!("Choose a table or file to follow its columns back to their sources."),
        ),
        Some((_, lineage)) if lineage.nodes.is_empty() => draw_message(
            icons::LuWaypoints,
            tr!("No lineage"),
            tr!("No step that runs is known to write such a column."),
        ),
        Some((_, lineage)) => draw_tree(explorer, &lineage),
    };
    view! {
        <div class="explorer-split">
            <div class="explorer-column explorer-side">
                <header class="explorer-toolbar">{draw_search_box(tr!("Find a target table or file"), filter)}</header>
                {draw_response(graph, draw_targets)}
            </div>
            <div class="explorer-column explorer-lineage">{draw_response(lineage, draw_sources)}</div>
        </div>
    }
}

fn draw_tree(explorer: Explorer, lineage: &Lineage) -> AnyView {
    // Only a branch indents, so that a long chain of steps stays in one column.
    let mut levels: Vec<(usize, bool)> = Vec::new();
    let mut rows = Vec::new();
    for row in lineage.list_rows() {
        levels.truncate(row.depth);
        let (parent_level, is_branch) = levels.last().copied().unwrap_or_default();
        let level = parent_level + usize::from(is_branch);
        levels.push((level, lineage.nodes[row.node].inputs.len() > 1));
        rows.push(draw_row(explorer, lineage, &row, level.min(MAX_INDENT_LEVEL), is_branch));
    }
    view! {
        <div class="explorer-scroller">
            <ol aria-label=tr!("Sources")>{rows}</ol>
            <p class="notice warning" hidden=!lineage.is_truncated>{tr!("The project or the lineage is too large, so some sources are missing.")}</p>
        </div>
    }
    .into_any()
}

fn draw_row(explorer: Explorer, lineage: &Lineage, row: &LineageRow<'_>, level: usize, starts_branch: bool) -> AnyView {
    let node = lineage.nodes[row.node].clone();
    let (short_name, context) = split_resource_name(&node.resource);
    let (badge_class, badge, explanation) = match node.operation {
        Operation::Column if row.depth == 0 => ("badge accent", tr!("Target"), None),
        Operation::Column if node.inputs.is_empty() => ("badge success", tr!("Source"), None),
        Operation::Unknown(reason) => ("badge warning", tr!("Unknown"), Some(translate(reason.get_explanation()))),
        operation => {
            ("badge", translate(operation.get_label()), row.is_repeated.then_some(tr!("Its sources are listed above.")))
        }
    };
    let is_column = node.operation == Operation::Column;
    let (icon, location, context) = match is_column {
        true => (draw_resource_icon(node.resource.kind).into_any(), short_name, context),
        false => (
            view! { <span class="explorer-icon"><Icon icon=icons::LuBox /></span> }.into_any(),
            node.step.clone(),
            short_name,
        ),
    };
    let through =
        (!row.through.is_empty()).then(|| tr!("Unchanged through {through}", through = row.through.join(", ")));
    let name = node.name.clone();
    let title = node.resource.name.clone();
    let open = move |_| match is_column {
        true => explorer.show_in_graph(node.resource.clone()),
        false => explorer.files.open_setting(node.resource.name.clone(), node.step.clone(), String::new()),
    };
    view! {
        <li class:starts-branch=starts_branch class:is-column=is_column style=("--level", level.to_string())>
            {through.map(|text| view! { <p class="faint">{text}</p> })}
            <button class="list-item" title=title on:click=open>
                {icon}
                <code class="ellipsis">{name}</code>
                <span class=badge_class>{badge}</span>
                <span class="ellipsis explorer-name">{location}</span>
                <span class="ellipsis faint explorer-context">{context}</span>
                {explanation.map(|text| view! { <small class="muted">{text}</small> })}
            </button>
        </li>
    }
    .attr("aria-level", (row.depth + 1).to_string())
    .into_any()
}

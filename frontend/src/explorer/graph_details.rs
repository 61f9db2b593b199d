//! The side panel of the project graph: all nodes, or what uses the selected node and what it uses.

use leptos::prelude::*;
use samovar_shared::api::index::{Access, GraphEdge, GraphNode, ProjectGraph, RenameKind, ResourceType};

use super::Explorer;
use super::widgets::{
    MAX_LISTED_ROWS, draw_access, draw_message, draw_resource_icon, draw_resource_name, draw_truncation_note,
    get_resource_label, matches_filter, split_resource_name,
};
use crate::current_user::can_edit;
use crate::project::{open_name_dialog, open_rename_dialog};
use crate::ui::{Icon, IconButton, focus_after_render, icons};

pub fn draw_node_list(explorer: Explorer, graph: &ProjectGraph, filter: &str) -> AnyView {
    let mut resources: Vec<_> =
        graph.nodes.iter().map(|node| &node.resource).filter(|resource| matches_filter(resource, filter)).collect();
    if resources.is_empty() {
        return draw_message(icons::LuSearchX, tr!("No matches"), tr!("No file or table has this name."));
    }
    resources.sort_by_key(|resource| resource.kind);
    let rows = resources.iter().take(MAX_LISTED_ROWS).map(|resource| {
        let content = draw_resource_name(resource);
        let resource = (*resource).clone();
        view! { <li><button class="list-item" on:click=move |_| explorer.show_in_graph(resource.clone())>{content}</button></li> }
    });
    view! {
        <div class="explorer-scroller">
            <ul aria-label=tr!("Files and tables")>{rows.collect_view()}</ul>
            {draw_truncation_note(resources.len())}
        </div>
    }
    .into_any()
}

pub fn draw_details(explorer: Explorer, graph: &ProjectGraph, node: usize) -> AnyView {
    let GraphNode { resource, is_missing } = graph.nodes[node].clone();
    let (name, context) = split_resource_name(&resource);
    let kind = resource.kind;
    let is_data = matches!(kind, ResourceType::Table | ResourceType::File);
    let is_project_file = !is_data && !is_missing;
    let resource = StoredValue::new(resource);
    let rename = move |_| {
        let resource = resource.get_value();
        let connection = Some(resource.connection).filter(|connection| !connection.is_empty());
        match kind {
            ResourceType::Table => open_name_dialog(explorer.files, RenameKind::Table, resource.name, connection),
            _ => open_rename_dialog(explorer.files, resource.name),
        }
    };
    let clear_selection = move |_| {
        explorer.selected_resource.set(None);
        focus_after_render(".explorer input[type=search]");
    };
    let list_edges =
        |predicate: &dyn Fn(&GraphEdge) -> bool| graph.edges.iter().filter(|edge| predicate(edge)).collect::<Vec<_>>();
    let used_by =
        draw_edges(explorer, graph, tr!("Used by"), &list_edges(&|edge| edge.target == node), |edge| edge.file);
    let uses = is_project_file
        .then(|| draw_edges(explorer, graph, tr!("Uses"), &list_edges(&|edge| edge.file == node), |edge| edge.target));
    view! {
        <div class="explorer-scroller">
            <header class="explorer-summary">
                {draw_resource_icon(kind)}
                <h2>{name}</h2>
                <IconButton icon=icons::LuX label=tr!("Clear the selection") on:click=clear_selection />
                <p class="faint"><span>{get_resource_label(kind)}</span><span>{context}</span></p>
                <p class="notice warning" hidden=!is_missing>{tr!("This file is not in the project, or its path depends on a variable.")}</p>
                <div class="row">
                    <button class="button small" hidden=!is_project_file on:click=move |_| explorer.files.open(resource.get_value().name)>{tr!("Open")}</button>
                    <button class="button small" hidden=!is_data on:click=move |_| explorer.show_lineage(resource.get_value(), None)>
                        <Icon icon=icons::LuWaypoints />{tr!("Trace columns")}
                    </button>
                    <button class="button small" hidden={!can_edit() || !is_project_file && kind != ResourceType::Table} on:click=rename>{tr!("Rename")}</button>
                </div>
            </header>
            {used_by}{uses}
        </div>
    }
    .into_any()
}

/// Lists `edges` by the node that `get_other_node` returns. Each row opens the first of its steps.
fn draw_edges(
    explorer: Explorer,
    graph: &ProjectGraph,
    title: &'static str,
    edges: &[&GraphEdge],
    get_other_node: fn(&GraphEdge) -> usize,
) -> AnyView {
    let mut edges = edges.to_vec();
    edges.sort_by_key(|edge| (edge.access != Access::Write, edge.access, get_other_node(edge)));
    let groups: Vec<&[&GraphEdge]> = edges
        .chunk_by(|left, right| (left.access, get_other_node(left)) == (right.access, get_other_node(right)))
        .collect();
    let draw_row = |group: &&[&GraphEdge]| {
        let edge = group[0];
        let step_names = group.iter().map(|edge| edge.step.as_str()).collect::<Vec<_>>().join(", ");
        let other = &graph.nodes[get_other_node(edge)].resource;
        let path = graph.nodes[edge.file].resource.name.clone();
        let step = edge.step.clone();
        let badge = match edge.is_uncertain {
            true => {
                view! { <span class="badge warning" title=tr!("The path depends on a variable")>{tr!("May run")}</span> }.into_any()
            }
            false => draw_access(edge.access).into_any(),
        };
        view! {
            <li>
                <button class="list-item explorer-edge" title=other.name.clone()
                    on:click=move |_| explorer.files.open_setting(path.clone(), step.clone(), String::new())>
                    {draw_resource_icon(other.kind)}
                    <span class="ellipsis">{split_resource_name(other).0}</span>
                    {badge}
                    <small class="ellipsis faint">{step_names}</small>
                </button>
            </li>
        }
    };
    view! {
        <h3 class="explorer-group">{title}<span class="faint">{groups.len()}</span></h3>
        <ul aria-label=title>{groups.iter().map(draw_row).collect_view()}</ul>
        <p class="faint explorer-note" hidden=!edges.is_empty()>{tr!("Nothing in this project.")}</p>
    }
    .into_any()
}

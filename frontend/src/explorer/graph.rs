//! The project graph: the whole project, or what leads to and from one node.

use std::collections::{BTreeMap, HashMap};

use leptos::prelude::*;
use samovar_api::Route;
use samovar_shared::api::index::{Access, GraphEdge, ProjectGraph, ResourceType};
use samovar_shared::canvas::layout::{COLUMN_WIDTH, ROW_HEIGHT, arrange_steps};
use samovar_shared::names::is_same_name;

use super::Explorer;
use super::graph_details::{draw_details, draw_node_list};
use super::widgets::{draw_message, draw_resource_icon, draw_response, draw_search_box, split_resource_name};
use crate::api;
use crate::ui::{IconButton, icons, run_after_render};

const MAX_DRAWN_NODES: usize = 600;
/// The sizes in pixels. explorer.css has those of a node too.
const NODE_WIDTH: f64 = 204.0;
const NODE_HEIGHT: f64 = 40.0;
const CELL_WIDTH: f64 = 252.0;
const CELL_HEIGHT: f64 = 50.0;
const ZOOM_RANGE: (f64, f64) = (0.25, 1.0);

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Neighbours,
    AllConnected,
    Project,
}

/// Returns the ends of `edge` in the direction of control or data flow.
fn get_endpoints(edge: &GraphEdge) -> (usize, usize) {
    if edge.access == Access::Read { (edge.target, edge.file) } else { (edge.file, edge.target) }
}

pub fn draw_page(explorer: Explorer) -> impl IntoView {
    let response = explorer.load(|| api::send_json::<ProjectGraph>(Route::ProjectGraph, &()));
    let filter = RwSignal::new(String::new());
    let scope = RwSignal::new(Scope::Neighbours);
    let shows_data = RwSignal::new(true);
    let zoom = RwSignal::new(1.0_f64);
    let find_selected = move |graph: &ProjectGraph| {
        let selected = explorer.selected_resource.get()?;
        let exact_index = graph.nodes.iter().position(|node| node.resource == selected);
        exact_index.or_else(|| {
            graph.nodes.iter().map(|node| &node.resource).position(|resource| {
                resource.kind == selected.kind
                    && is_same_name(&resource.name, &selected.name)
                    && is_same_name(&resource.connection, &selected.connection)
            })
        })
    };
    Effect::new(move || {
        explorer.selected_resource.track();
        filter.set(String::new());
    });
    let draw_scope = move |(label, value): (&'static str, Scope)| {
        let is_pressed =
            move || value == if explorer.selected_resource.read().is_some() { scope.get() } else { Scope::Project };
        view! {
            <button aria-pressed=move || is_pressed().to_string() on:click=move |_| scope.set(value)
                disabled=move || value != Scope::Project && explorer.selected_resource.read().is_none()>{label}</button>
        }
    };
    let scopes = [
        (tr!("Direct"), Scope::Neighbours),
        (tr!("Upstream and downstream"), Scope::AllConnected),
        (tr!("Whole project"), Scope::Project),
    ];
    let scale_zoom = move |factor: f64| zoom.update(|zoom| *zoom = (*zoom * factor).clamp(ZOOM_RANGE.0, ZOOM_RANGE.1));
    let draw_side = move |graph: ProjectGraph| match find_selected(&graph).filter(|_| filter.read().is_empty()) {
        Some(node) => draw_details(explorer, &graph, node),
        None => draw_node_list(explorer, &graph, &filter.get()),
    };
    let draw_main = move |graph: ProjectGraph| {
        let selected = find_selected(&graph);
        let nodes = list_drawn_nodes(&graph, selected, scope.get(), shows_data.get());
        draw_diagram(explorer, &graph, &nodes, selected, zoom)
    };
    view! {
        <div class="explorer-split">
            <div class="explorer-column explorer-side">
                <header class="explorer-toolbar">{draw_search_box(tr!("Find a file or table"), filter)}</header>
                {draw_response(response, draw_side)}
            </div>
            <div class="explorer-column">
                <header class="explorer-toolbar">
                    <div class="segments" role="group" aria-label=tr!("Extent of the graph")>{scopes.map(draw_scope)}</div>
                    <label class="row muted">
                        <input type="checkbox" checked on:change=move |event| shows_data.set(event_target_checked(&event)) />{tr!("Tables and data files")}
                    </label>
                    <span class="spacer"></span>
                    <IconButton icon=icons::LuZoomOut label=tr!("Zoom out") on:click=move |_| scale_zoom(0.8) />
                    <IconButton icon=icons::LuZoomIn label=tr!("Zoom in") on:click=move |_| scale_zoom(1.25) />
                </header>
                {draw_response(response, draw_main)}
            </div>
        </div>
    }
}

/// Returns the indexes of the nodes in `scope`, in ascending order.
fn list_drawn_nodes(graph: &ProjectGraph, selected: Option<usize>, scope: Scope, shows_data: bool) -> Vec<usize> {
    let mut is_drawn = vec![selected.is_none() || scope == Scope::Project; graph.nodes.len()];
    for is_upstream in [true, false] {
        let mut neighbours = vec![Vec::new(); graph.nodes.len()];
        for (from, to) in graph.edges.iter().map(get_endpoints) {
            if is_upstream { neighbours[to].push(from) } else { neighbours[from].push(to) }
        }
        let mut stack = Vec::from_iter(selected);
        while let Some(node) = stack.pop() {
            is_drawn[node] = true;
            if scope == Scope::AllConnected || Some(node) == selected {
                stack.append(&mut neighbours[node]);
            }
        }
    }
    let is_kettle_file =
        |node: usize| matches!(graph.nodes[node].resource.kind, ResourceType::Job | ResourceType::Transformation);
    (0..graph.nodes.len())
        .filter(|&node| is_drawn[node] && (shows_data || is_kettle_file(node) || Some(node) == selected))
        .collect()
}

fn draw_diagram(
    explorer: Explorer,
    graph: &ProjectGraph,
    nodes: &[usize],
    selected: Option<usize>,
    zoom: RwSignal<f64>,
) -> AnyView {
    if nodes.is_empty() {
        return draw_message(
            icons::LuNetwork,
            tr!("No files yet"),
            tr!("The graph shows the jobs and transformations in this directory."),
        );
    }
    if nodes.len() > MAX_DRAWN_NODES {
        return draw_message(
            icons::LuNetwork,
            tr!("Too many nodes to draw"),
            tr!("Choose a file or table from the list, or narrow the graph."),
        );
    }
    let indexes: HashMap<usize, usize> = nodes.iter().enumerate().map(|(index, node)| (*node, index)).collect();
    let mut edges = BTreeMap::new();
    for edge in &graph.edges {
        let (from, to) = get_endpoints(edge);
        if let Some((from, to)) = indexes.get(&from).zip(indexes.get(&to)).filter(|(from, to)| from != to) {
            edges.insert((*from, *to), edge);
        }
    }
    // A table that a file both reads and writes is drawn after that file.
    let is_forward =
        |&(from, to): &(usize, usize)| edges[&(from, to)].access != Access::Read || !edges.contains_key(&(to, from));
    let cells = arrange_steps(nodes.len(), &edges.keys().copied().filter(is_forward).collect::<Vec<_>>());
    let origin = cells.iter().fold((f64::MAX, f64::MAX), |(x, y), cell| (x.min(cell.x), y.min(cell.y)));
    let mut positions: Vec<(f64, f64)> = cells
        .iter()
        .map(|cell| ((cell.x - origin.0) / COLUMN_WIDTH * CELL_WIDTH, (cell.y - origin.1) / ROW_HEIGHT * CELL_HEIGHT))
        .collect();
    center_parents(&mut positions, &edges.keys().copied().collect::<Vec<_>>());
    let (width, height) = positions
        .iter()
        .fold((0.0_f64, 0.0_f64), |(width, height), (x, y)| (width.max(x + NODE_WIDTH), height.max(y + NODE_HEIGHT)));
    let draw_edge = |(&(from, to), edge): (&(usize, usize), &&GraphEdge)| {
        let is_selected = [nodes[from], nodes[to]].iter().any(|node| Some(*node) == selected);
        let path = format_edge_path(positions[from], positions[to]);
        view! { <path d=path class:is-call={edge.access == Access::Call} class:is-uncertain=edge.is_uncertain class:is-selected=is_selected /> }
    };
    let draw_node = |(&node, (x, y)): (&usize, &(f64, f64))| {
        let resource = graph.nodes[node].resource.clone();
        let (name, context) = split_resource_name(&resource);
        let is_missing = graph.nodes[node].is_missing;
        let context = if is_missing { tr!("Not in the project").to_owned() } else { context };
        let icon = draw_resource_icon(resource.kind);
        let title = resource.name.clone();
        view! {
            <button class="explorer-node" class:is-missing=is_missing title=title aria-current={(Some(node) == selected).to_string()}
                style:left=format!("{x}px") style:top=format!("{y}px") on:click=move |_| explorer.show_in_graph(resource.clone())>
                {icon}<span class="ellipsis">{name}</span><small class="ellipsis faint">{context}</small>
            </button>
        }
    };
    run_after_render(|| {
        let options = web_sys::ScrollIntoViewOptions::new();
        options.set_block(web_sys::ScrollLogicalPosition::Center);
        options.set_inline(web_sys::ScrollLogicalPosition::Center);
        if let Ok(Some(node)) = document().query_selector(".explorer-node[aria-current=true]") {
            node.scroll_into_view_with_scroll_into_view_options(&options);
        }
    });
    view! {
        <div class="explorer-stage" role="group" aria-label=tr!("Graph")>
            <div style:width=format!("{width}px") style:height=format!("{height}px") style:zoom=move || zoom.get().to_string()>
                <svg aria-hidden="true">{edges.iter().map(draw_edge).collect_view()}</svg>
                {nodes.iter().zip(&positions).map(draw_node).collect_view()}
            </div>
        </div>
    }
    .into_any()
}

/// Moves each node that is alone in its column to the middle of its neighbours, so that its edges fan out evenly.
fn center_parents(positions: &mut [(f64, f64)], edges: &[(usize, usize)]) {
    let mut nodes: Vec<usize> = (0..positions.len()).collect();
    // A hub moves first, so that the chains that lead to it follow.
    nodes.sort_by_cached_key(|node| {
        std::cmp::Reverse(edges.iter().filter(|(from, to)| from == node || to == node).count())
    });
    for node in nodes {
        let is_alone = positions.iter().filter(|(x, _)| *x == positions[node].0).count() == 1;
        let neighbours = edges.iter().filter(|(from, to)| is_alone && [*from, *to].contains(&node));
        let rows = neighbours.map(|(from, to)| positions[from + to - node].1);
        if let Some((top, bottom)) = rows.clone().reduce(f64::min).zip(rows.reduce(f64::max)) {
            positions[node].1 = top.midpoint(bottom);
        }
    }
}

/// Returns the SVG path of an arrow between the nodes whose top left corners are `from` and `to`.
fn format_edge_path(from: (f64, f64), to: (f64, f64)) -> String {
    let is_backward = to.0 <= from.0;
    let (start_x, end_x, direction) =
        if is_backward { (from.0, to.0 + NODE_WIDTH, -1.0) } else { (from.0 + NODE_WIDTH, to.0, 1.0) };
    let offset = NODE_HEIGHT / 2.0 + if is_backward { 10.0 } else { 0.0 };
    let (start_y, end_y) = (from.1 + offset, to.1 + offset);
    let bend = direction * (CELL_WIDTH - NODE_WIDTH) * 0.6;
    let tip = direction * 4.0;
    format!(
        "M{start_x} {start_y}C{} {start_y} {} {end_y} {end_x} {end_y}m{} -3.5l{tip} 3.5l{} 3.5",
        start_x + bend,
        end_x - bend,
        -tip,
        -tip
    )
}

use super::*;

/// `steps` are names with type ids, and `hops` are endpoints with an enabled flag. All steps are drawn.
fn build_graph(steps: &[(&str, &str)], hops: &[(&str, &str, &str)], error_handling: &[(&str, &str)]) -> StepGraph {
    let mut xml = String::from("<transformation><order>");
    for (from, to, enabled) in hops {
        xml += &format!("<hop><from>{from}</from><to>{to}</to><enabled>{enabled}</enabled></hop>");
    }
    xml += "</order>";
    for (name, type_id) in steps {
        xml += &format!("<step><name>{name}</name><type>{type_id}</type><GUI><draw>Y</draw></GUI></step>");
    }
    xml += "<step_error_handling>";
    for (source, target) in error_handling {
        xml += &format!("<error><source_step>{source}</source_step><target_step>{target}</target_step>");
        xml += "<is_enabled>Y</is_enabled></error>";
    }
    xml += "</step_error_handling></transformation>";
    StepGraph::from_document(&Document::parse(xml.as_bytes()).unwrap())
}

/// The edges from a step of the type `type_id` whose error handling names the second step.
fn list_edges_with_error_handling(type_id: &str, hops: &[(&str, &str, &str)]) -> Vec<(usize, bool)> {
    let graph = build_graph(&[("a", type_id), ("errors", "Dummy"), ("b", "Dummy")], hops, &[("a", "errors")]);
    graph.get_outgoing_edges(0).iter().map(|edge| (edge.to, edge.is_error)).collect()
}

#[test]
fn error_handling_applies_only_to_types_that_reject_rows() {
    for (type_id, is_error) in [("SelectValues", true), ("UndeclaredPlugin", true), ("Dummy", false)] {
        assert_eq!(list_edges_with_error_handling(type_id, &[("a", "errors", "Y")]), [(1, is_error)], "{type_id}");
    }
    assert_eq!(list_edges_with_error_handling("Dummy", &[]), []);
}

#[test]
fn error_handling_without_a_hop_is_an_edge_only_from_an_active_step() {
    assert_eq!(list_edges_with_error_handling("SelectValues", &[("a", "b", "Y")]), [(2, false), (1, true)]);
    assert_eq!(list_edges_with_error_handling("SelectValues", &[("a", "b", "N")]), []);
}

#[test]
fn disabled_error_hop_is_no_edge() {
    let hops = [("a", "b", "Y"), ("a", "errors", "N")];
    assert_eq!(list_edges_with_error_handling("SelectValues", &hops), [(2, false)]);
}

#[test]
fn only_the_later_of_two_steps_with_one_name_is_active() {
    let steps = [("a", "Dummy"), ("A", "Dummy"), ("b", "Dummy")];
    assert_eq!(build_graph(&steps, &[], &[]).list_active_steps(), [1, 2]);
    let graph = build_graph(&steps, &[("a", "b", "Y"), ("A", "b", "Y")], &[]);
    assert_eq!(graph.list_active_steps(), [1, 2]);
    assert_eq!(graph.get_incoming_edges(2), [Edge { from: 1, to: 2, is_error: false }]);
}

#[test]
fn depths_follow_the_longest_path_and_end_at_a_cycle() {
    let steps = ["a", "b", "c", "d", "e", "f"].map(|name| (name, "Dummy"));
    let hops = [("a", "c"), ("a", "b"), ("b", "c"), ("c", "d"), ("d", "e"), ("e", "d"), ("e", "f")];
    let graph = build_graph(&steps, &hops.map(|(from, to)| (from, to, "Y")), &[]);
    assert_eq!(graph.compute_depths(), [Some(0), Some(1), Some(2), None, None, None]);
    assert_eq!([2, 3, 4, 5].map(|step_index| graph.is_on_cycle(step_index)), [false, true, true, false]);
}

//! Builds the column graph by propagating rows through the steps of each transformation.
//!
//! A step's `derive_fields` decides which fields it outputs. Each input field carries its node in `Field::comments`, so
//! a field that the step copies, renames or joins is recognized without code for its type.

use std::collections::HashMap;

use super::ProjectIndex;
use super::calls::CallRows;
use super::column_graph::{ColumnGraph, NodeId, StepId};
use super::flow::{FieldInput, FieldRule, RuleSource, StepFlow};
use super::step::IndexedStep;
use crate::api::index::{Operation, UnknownReason};
use crate::diff::affects_row_set;
use crate::names::is_same_name;
use crate::refactor::uses_script_variable;
use crate::sql::STAR;
use crate::steps::{Family, FieldContext, InputMode, KnownFields, SchemaRequest};
use crate::value::{Field, Fields, ValueType};
use crate::variables::Variables;

/// Steps that output the rows of all their source steps in one layout.
const UNION_TYPES: [&str; 2] = ["Append", "MergeRows"];
const NODE_TAG_PREFIX: char = '\0';

/// The fields on a hop.
#[derive(Clone, Default)]
pub(super) struct Row {
    pub fields: Vec<(String, NodeId)>,
    /// The node that stands for further fields, whose names are unknown.
    pub rest: Option<NodeId>,
}

/// The rows that reach a step.
#[derive(Default)]
pub(super) struct StepInput {
    pub main: Row,
    /// The row of each incoming hop, by the name of its step.
    pub hops: Vec<(String, Row)>,
}

pub(super) struct Tracer<'p> {
    pub project: &'p ProjectIndex,
    pub graph: ColumnGraph,
    /// The output of each file that was traced without rows from a caller.
    pub outputs: HashMap<usize, CallRows>,
    pub is_traced: Vec<bool>,
    pub call_stack: Vec<usize>,
    pub traced_step_count: usize,
}

pub(super) fn build_column_graph(project: &ProjectIndex) -> ColumnGraph {
    let file_count = project.files.len();
    let mut is_called = vec![false; file_count];
    project.callees.values().for_each(|callee| is_called[callee.file_index] |= !callee.is_uncertain);
    let (graph, outputs, call_stack) = Default::default();
    let mut tracer =
        Tracer { project, graph, outputs, is_traced: vec![false; file_count], call_stack, traced_step_count: 0 };
    for file in (0..file_count).filter(|file| !is_called[*file]).chain(0..file_count) {
        if !tracer.is_traced[file] {
            tracer.trace_file(file, &CallRows::default());
        }
    }
    tracer.graph.link_stores();
    tracer.graph
}

impl Row {
    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.fields.iter().find(|(field, _)| is_same_name(field, name)).map(|(_, node)| *node)
    }

    pub fn list_nodes(&self) -> Vec<NodeId> {
        self.fields.iter().map(|(_, node)| *node).chain(self.rest).collect()
    }

    fn to_tagged_fields(&self) -> Fields {
        let build_field = |(name, node): &(String, NodeId)| Field {
            comments: format!("{NODE_TAG_PREFIX}{node}"),
            ..Field::new(name, ValueType::String)
        };
        self.fields.iter().map(build_field).collect::<Vec<_>>().into()
    }
}

impl StepInput {
    fn get_row_mut(&mut self, source_step: &str) -> &mut Row {
        let hop = self.hops.iter_mut().find(|(step, _)| is_same_name(step, source_step));
        hop.map_or(&mut self.main, |(_, row)| row)
    }
}

impl<'p> Tracer<'p> {
    pub fn get_step(&self, id: StepId) -> &'p IndexedStep {
        &self.project.files[id.file].steps[id.step]
    }

    /// Returns the node of the field `name`. If `row` may have it among its unknown fields, adds it to `row`.
    pub fn find_or_add_field(&mut self, id: StepId, row: &mut Row, name: &str) -> Option<NodeId> {
        row.find(name).or_else(|| {
            let node = self.graph.add_node(id, name, Operation::Forward, vec![row.rest?]);
            row.fields.push((name.to_owned(), node));
            Some(node)
        })
    }

    /// Returns the row that has the values of all `rows`. Kettle matches their fields by position.
    pub fn merge_rows(&mut self, id: StepId, rows: &[&Row]) -> Row {
        let [first, others @ ..] = rows else { return Row::default() };
        if others.is_empty() {
            return (*first).clone();
        }
        let mut merged = Row::default();
        for (position, (name, node)) in first.fields.iter().enumerate() {
            let find_input = |row: &&Row| match row.rest.or(first.rest) {
                None => row.fields.get(position).map(|(_, node)| *node),
                Some(_) => row.find(name).or(row.rest),
            };
            let inputs = std::iter::once(*node).chain(others.iter().filter_map(find_input)).collect();
            merged.fields.push((name.clone(), self.graph.add_node(id, name, Operation::Forward, inputs)));
        }
        if first.rest.is_some() {
            let inputs = rows.iter().filter_map(|row| row.rest).collect();
            merged.rest = Some(self.graph.add_node(id, STAR, Operation::Forward, inputs));
            for (name, _) in others.iter().flat_map(|row| &row.fields) {
                if merged.find(name).is_none() {
                    let inputs = rows.iter().filter_map(|row| row.find(name).or(row.rest)).collect();
                    merged.fields.push((name.clone(), self.graph.add_node(id, name, Operation::Forward, inputs)));
                }
            }
        }
        merged
    }

    /// Returns the output of a step that may do anything with `input`.
    pub fn hide_row(&mut self, id: StepId, input: &StepInput, reason: UnknownReason) -> Row {
        let candidates: Vec<NodeId> = input.hops.iter().flat_map(|(_, row)| row.list_nodes()).collect();
        Row { fields: Vec::new(), rest: Some(self.graph.add_unknown(id, STAR, reason, &candidates)) }
    }

    /// Returns the row that the step sends to the step `target`, and whether other targets get another row.
    pub fn trace_step(&mut self, id: StepId, flow: &StepFlow, input: &mut StepInput, target: &str) -> (Row, bool) {
        let step = self.get_step(id);
        let step_type = flow.step_type;
        if step_type.id() == "UserDefinedJavaClass" {
            return (self.hide_row(id, input, UnknownReason::Script), false);
        }
        if UNION_TYPES.contains(&step_type.id()) {
            let hops = input.hops.clone();
            let find_row = |name: &String| hops.iter().find(|(step, _)| is_same_name(step, name)).map(|(_, row)| row);
            let merged = self.merge_rows(id, &flow.source_steps.iter().filter_map(find_row).collect::<Vec<_>>());
            input.hops.iter_mut().for_each(|(_, row)| *row = merged.clone());
        }
        let mut used_nodes = Vec::new();
        for field in flow.inputs.iter().filter(|field| !flow.is_intermediate(field)) {
            used_nodes.extend(self.find_or_add_field(id, input.get_row_mut(&field.source_step), &field.name));
        }
        for rule in flow.rules.iter().filter(|rule| rule.is_replacement) {
            self.find_or_add_field(id, &mut input.main, &rule.name);
        }
        let created_nodes = self.apply_rules(id, flow, input);

        let hop_fields: Vec<Fields> = input.hops.iter().map(|(_, row)| row.to_tagged_fields()).collect();
        let hops: Vec<_> = input
            .hops
            .iter()
            .zip(&hop_fields)
            .map(|((name, row), fields)| (&**name, fields, row.rest.is_none()))
            .collect();
        let variables = Variables::new();
        let mut cx = FieldContext::new(&step.name, &variables, &hops);
        cx.target = target;
        let empty_row = Row::default();
        let main = if step_type.input == InputMode::None { &empty_row } else { &input.main };
        let known_fields =
            KnownFields { fields: main.to_tagged_fields(), is_complete: main.rest.is_none(), schema_request: None };
        let derived = cx.apply_step(&*flow.logic, &known_fields);

        let mut output = Row::default();
        for field in &derived.fields {
            let node = self.trace_output_field(id, flow, field, &created_nodes, main);
            output.fields.push((field.name.clone(), node));
        }
        let is_query = matches!(derived.schema_request, Some(SchemaRequest::Query { .. }));
        let mut rest_inputs: Vec<NodeId> = match step_type.input {
            _ if derived.is_complete || is_query && step_type.family == Family::Input => Vec::new(),
            InputMode::Separate => input.hops.iter().filter_map(|(_, row)| row.rest).collect(),
            _ => main.rest.into_iter().collect(),
        };
        match step.sql.as_ref().filter(|_| is_query && step_type.id() != "DynamicSQLRow") {
            Some(sql) => {
                for column in &sql.result_columns {
                    let node = self.add_sql_column(id, column, Operation::Read);
                    match column.name.as_str() {
                        STAR => rest_inputs.push(node),
                        "" => rest_inputs.push(self.graph.add_unknown(id, STAR, UnknownReason::Sql, &[node])),
                        name => output.fields.push((name.to_owned(), node)),
                    }
                }
                if step_type.family == Family::Input {
                    used_nodes.extend(input.hops.iter().flat_map(|(_, row)| row.list_nodes()));
                }
            }
            None if !derived.is_complete && (is_query || rest_inputs.is_empty()) => {
                rest_inputs.push(self.graph.add_unknown(id, STAR, UnknownReason::StepType, &main.list_nodes()));
            }
            None => self.trace_sql_writes(id, &used_nodes),
        }
        output.rest = (!rest_inputs.is_empty()).then(|| self.graph.add_node(id, STAR, Operation::Forward, rest_inputs));

        let mut dependent_nodes = self.trace_writes(id, flow, &mut input.main);
        match step_type.family {
            Family::Lookup | Family::Output => {
                let main_nodes = input.main.list_nodes();
                let is_created =
                    |node: &NodeId| !self.graph.nodes[*node].inputs.iter().any(|source| main_nodes.contains(source));
                dependent_nodes.extend(output.list_nodes().into_iter().filter(is_created));
            }
            Family::Scripting => {}
            _ if affects_row_set(step_type) => dependent_nodes.extend(output.list_nodes()),
            _ => {}
        }
        // A field that the step only copies into a column or an aggregate does not select rows.
        used_nodes.retain(|used| {
            !dependent_nodes.iter().any(|node| {
                let node = &self.graph.nodes[*node];
                node.operation != Operation::Forward && node.inputs.contains(used)
            })
        });
        used_nodes.extend(self.list_sql_dependencies(id));
        if !used_nodes.is_empty() {
            let condition = self.graph.add_unknown(id, "", UnknownReason::StepType, &used_nodes);
            self.graph.possible_edges.extend(dependent_nodes.into_iter().map(|node| (condition, node)));
        }
        (output, cx.depends_on_target)
    }

    /// `created_nodes` has the node of each rule of `flow`.
    fn trace_output_field(
        &mut self,
        id: StepId,
        flow: &StepFlow,
        field: &Field,
        created_nodes: &[NodeId],
        main: &Row,
    ) -> NodeId {
        let name = field.name.as_str();
        let copied_node: Option<NodeId> =
            field.comments.strip_prefix(NODE_TAG_PREFIX).and_then(|node| node.parse().ok());
        let is_forwarded = copied_node.is_some_and(|node| is_same_name(&self.graph.nodes[node].name, name));
        let list_rule_nodes = |name: &str| -> Vec<NodeId> {
            let rules = flow.rules.iter().zip(created_nodes);
            let rules =
                rules.filter(|(rule, _)| is_same_name(&rule.name, name) && (rule.is_replacement || !is_forwarded));
            rules.map(|(_, node)| *node).collect()
        };
        let mut nodes = list_rule_nodes(name);
        // Kettle adds a suffix to a duplicate name.
        if let Some((stem, _)) = name.rsplit_once('_').filter(|(_, suffix)| suffix.parse::<u32>().is_ok())
            && nodes.is_empty()
            && copied_node.is_none()
        {
            nodes = list_rule_nodes(stem);
        }
        match (&nodes[..], copied_node) {
            ([node], _) => *node,
            // Row normaliser fills one field from several.
            ([_, ..], _) if flow.rules.iter().all(|rule| !rule.is_replacement) => {
                self.graph.add_node(id, name, Operation::Forward, nodes)
            }
            ([.., node], _) => *node,
            // In compatibility mode, a script can modify a field that the step does not list.
            ([], Some(_)) if flow.script.contains(&format!("{name}.setValue")) => {
                self.graph.add_unknown(id, name, UnknownReason::Script, &main.list_nodes())
            }
            ([], Some(node)) => self.graph.add_node(
                id,
                name,
                if is_forwarded { Operation::Forward } else { Operation::Rename },
                vec![node],
            ),
            ([], None)
                if flow.inputs.is_empty()
                    && (flow.step_type.family == Family::Input || main.list_nodes().is_empty()) =>
            {
                self.graph.add_node(id, name, Operation::Generate, Vec::new())
            }
            ([], None) => self.graph.add_unknown(id, name, UnknownReason::StepType, &main.list_nodes()),
        }
    }

    /// Returns a node for each rule of `flow`.
    fn apply_rules(&mut self, id: StepId, flow: &StepFlow, input: &mut StepInput) -> Vec<NodeId> {
        let step = self.get_step(id);
        let is_file_reader = flow.step_type.family == Family::Input && !flow.parses_field;
        let mut nodes: Vec<NodeId> = Vec::new();
        let mut position = 0;
        for rule in &flow.rules {
            let name = rule.name.as_str();
            let earlier_rules = || flow.rules.iter().zip(&nodes).rev();
            let find_earlier = |field: &str, predicate: fn(&FieldRule) -> bool| {
                earlier_rules()
                    .find(|(rule, _)| predicate(rule) && is_same_name(&rule.name, field))
                    .map(|(_, node)| *node)
            };
            let node = match &rule.source {
                RuleSource::Fields(fields) if is_file_reader && rule.is_in_grid => {
                    position += 1;
                    self.add_file_column(id, flow, name, position - 1, !fields.is_empty())
                }
                RuleSource::Fields(fields) => {
                    let mut inputs = Vec::new();
                    for field in fields {
                        let row = input.get_row_mut(&field.source_step);
                        let node = find_earlier(&field.name, |rule| rule.is_replacement)
                            .or(row.find(&field.name))
                            .or(find_earlier(&field.name, |_| true))
                            .or_else(|| self.find_or_add_field(id, row, &field.name));
                        inputs.push(node.unwrap_or_else(|| {
                            self.graph.add_unknown(id, &field.name, UnknownReason::MissingField, &[])
                        }));
                    }
                    let operation = match fields.first() {
                        None => Operation::Generate,
                        Some(field) if !field.source_step.is_empty() && flow.step_type.id() == "StreamLookup" => {
                            Operation::Rename
                        }
                        Some(_) => Operation::Compute,
                    };
                    self.graph.add_node(id, name, operation, inputs)
                }
                RuleSource::Column(column) => match step.resources.first() {
                    Some((table, _)) => {
                        let store = self.graph.get_or_add_store(table);
                        let column = self.graph.get_or_add_column(store, column);
                        self.graph.add_node(id, name, Operation::Read, vec![column])
                    }
                    None => self.graph.add_unknown(id, name, UnknownReason::DynamicName, &[]),
                },
                RuleSource::JavaExpression(expression) => {
                    let fields =
                        input.main.fields.iter().map(|(field, node)| {
                            (field, find_earlier(field, |rule| rule.is_replacement).unwrap_or(*node))
                        });
                    let results = earlier_rules()
                        .filter(|(rule, _)| !rule.is_replacement)
                        .map(|(rule, node)| (&rule.name, *node));
                    let used_fields =
                        fields.chain(results).filter(|(field, _)| uses_script_variable(expression, field));
                    let inputs: Vec<NodeId> = used_fields.map(|(_, node)| node).chain(input.main.rest).collect();
                    self.graph.add_node(
                        id,
                        name,
                        if inputs.is_empty() { Operation::Generate } else { Operation::Compute },
                        inputs,
                    )
                }
                RuleSource::Script => self.graph.add_unknown(id, name, UnknownReason::Script, &input.main.list_nodes()),
            };
            nodes.push(node);
        }
        nodes
    }
}

impl StepFlow {
    /// Whether `field` names a result of the step itself, and so may be missing from its input.
    fn is_intermediate(&self, field: &FieldInput) -> bool {
        field.source_step.is_empty()
            && self.rules.iter().any(|rule| !rule.is_replacement && is_same_name(&rule.name, &field.name))
    }
}

//! Traces a whole file, and the rows that it exchanges with the files that it calls.
//!
//! A called file is traced again for each caller that passes it rows, so the sources of two callers never mix.

use std::any::Any;
use std::collections::{HashMap, VecDeque};

use super::column_graph::{MAX_NODES, StepId};
use super::flow::StepFlow;
use super::tracer::{Row, StepInput, Tracer};
use crate::api::index::{Operation, UnknownReason};
use crate::document::Kind;
use crate::names::is_same_name;
use crate::sql::STAR;
use crate::steps::flow::job_executor::JobExecutor;
use crate::steps::flow::mapping::{InputRenames, Mapping, Rename};
use crate::steps::flow::simple_mapping::SimpleMapping;
use crate::steps::flow::trans_executor::TransExecutor;
use crate::variables::Variables;

const MAX_CALL_DEPTH: usize = 16;

/// Rows that pass between a caller and a called file, in either direction.
#[derive(Clone, Default)]
pub(super) struct CallRows {
    /// By the name of a Mapping input or output step, which is empty for the only one.
    mapping_rows: Vec<(String, Row)>,
    result_rows: Option<Row>,
}

impl CallRows {
    fn find_mapping_row(&self, step: &str) -> Option<&Row> {
        let is_match = |name: &str| name.is_empty() || step.is_empty() || is_same_name(name, step);
        self.mapping_rows.iter().find(|(name, _)| is_match(name)).map(|(_, row)| row)
    }
}

/// The rows that a step outputs.
#[derive(Clone, Default)]
struct StepOutput {
    default: Row,
    /// The targets that get another row, by name.
    by_target: Vec<(String, Row)>,
    rejected: Row,
}

impl Tracer<'_> {
    /// Returns `None` if the call is recursive, or a limit is reached.
    pub fn trace_file(&mut self, file: usize, input: &CallRows) -> Option<CallRows> {
        let file_index = &self.project.files[file];
        let reads_rows = file_index.kind == Kind::Job
            || file_index
                .steps
                .iter()
                .flat_map(|step| &step.flow)
                .any(|flow| ["MappingInput", "RowsFromResult"].contains(&flow.step_type.id()));
        let is_independent = !reads_rows || input.mapping_rows.is_empty() && input.result_rows.is_none();
        if let Some(output) = self.outputs.get(&file).filter(|_| is_independent) {
            return Some(output.clone());
        }
        self.traced_step_count += file_index.steps.len();
        self.graph.is_truncated |= self.graph.nodes.len().max(self.traced_step_count) > MAX_NODES;
        if self.graph.is_truncated || self.call_stack.len() >= MAX_CALL_DEPTH || self.call_stack.contains(&file) {
            return None;
        }
        self.is_traced[file] = true;
        self.call_stack.push(file);
        let output = if file_index.kind == Kind::Job {
            self.trace_job(file, input)
        } else {
            self.trace_transformation(file, input)
        };
        self.call_stack.pop();
        self.outputs.extend(is_independent.then(|| (file, output.clone())));
        Some(output)
    }

    fn trace_call(&mut self, id: StepId, input: &CallRows) -> Option<CallRows> {
        let callee = self.project.callees.get(&(id.file, id.step)).filter(|callee| !callee.is_uncertain)?;
        self.trace_file(callee.file_index, input)
    }

    /// Passes the result rows of each entry to the entries that follow it.
    fn trace_job(&mut self, file: usize, input: &CallRows) -> CallRows {
        let graph = &self.project.files[file].graph;
        let (sorted_indexes, cyclic_indexes) = graph.sort_topologically();
        let mut pending =
            VecDeque::from_iter(sorted_indexes.into_iter().chain(cyclic_indexes).filter(|step| graph.is_active(*step)));
        let mut results: HashMap<usize, Option<Row>> = HashMap::new();
        let mut final_rows = Vec::new();
        loop {
            // On a loop, continue with an entry that follows one that is traced.
            let is_ready = |step: &usize| {
                let edges = graph.get_incoming_edges(*step);
                edges.is_empty() || edges.iter().any(|edge| results.contains_key(&edge.from))
            };
            let Some(step) = pending.remove(pending.iter().position(is_ready).unwrap_or(0)) else { break };
            let id = StepId { file, step };
            let edges = graph.get_incoming_edges(step);
            let rows: Vec<&Row> = edges.iter().filter_map(|edge| results.get(&edge.from)?.as_ref()).collect();
            let mut result_rows =
                if edges.is_empty() { input.result_rows.clone() } else { self.merge_result_rows(id, &rows) };
            self.trace_sql_writes(id, &[]);
            if self.get_step(id).callee.is_some() {
                result_rows =
                    match self.trace_call(id, &CallRows { result_rows: result_rows.clone(), ..CallRows::default() }) {
                        Some(output) => output.result_rows.or(result_rows),
                        None => Some(self.hide_row(id, &StepInput::default(), UnknownReason::Call)),
                    };
            }
            if graph.get_outgoing_edges(step).is_empty() {
                final_rows.extend(result_rows.clone().map(|row| (id, row)));
            }
            results.insert(step, result_rows);
        }
        let rows: Vec<&Row> = final_rows.iter().map(|(_, row)| row).collect();
        let result_rows = final_rows.first().and_then(|(id, _)| self.merge_result_rows(*id, &rows));
        CallRows { result_rows, ..CallRows::default() }
    }

    /// Result rows keep their own layouts, so their fields are matched by name.
    fn merge_result_rows(&mut self, id: StepId, rows: &[&Row]) -> Option<Row> {
        if rows.iter().all(|row| row.list_nodes() == rows[0].list_nodes()) {
            return rows.first().map(|row| (*row).clone());
        }
        let mut merged = Row::default();
        for (name, _) in rows.iter().flat_map(|row| &row.fields) {
            if merged.find(name).is_none() {
                let inputs = rows.iter().filter_map(|row| row.find(name).or(row.rest)).collect();
                merged.fields.push((name.clone(), self.graph.add_node(id, name, Operation::Forward, inputs)));
            }
        }
        let inputs: Vec<_> = rows.iter().filter_map(|row| row.rest).collect();
        merged.rest = (!inputs.is_empty()).then(|| self.graph.add_node(id, STAR, Operation::Forward, inputs));
        Some(merged)
    }

    fn trace_transformation(&mut self, file: usize, call_input: &CallRows) -> CallRows {
        let file_index = &self.project.files[file];
        let (sorted_indexes, cyclic_indexes) = file_index.graph.sort_topologically();
        let mut outputs: Vec<Option<StepOutput>> = vec![None; file_index.steps.len()];
        let mut call_output = CallRows::default();
        for step_index in
            sorted_indexes.into_iter().chain(cyclic_indexes).filter(|step| file_index.graph.is_active(*step))
        {
            if self.graph.nodes.len() > MAX_NODES {
                self.graph.is_truncated = true;
                break;
            }
            let id = StepId { file, step: step_index };
            let step = &file_index.steps[step_index];
            let mut input = StepInput::default();
            for edge in file_index.graph.get_incoming_edges(step_index) {
                let row = match &outputs[edge.from] {
                    Some(output) if edge.is_error => output.rejected.clone(),
                    Some(output) => {
                        let targeted_row = output.by_target.iter().find(|(target, _)| is_same_name(target, &step.name));
                        targeted_row.map_or(&output.default, |(_, row)| row).clone()
                    }
                    None => self.hide_row(id, &StepInput::default(), UnknownReason::StepType),
                };
                input.hops.push((file_index.steps[edge.from].name.clone(), row));
            }
            let is_source = |name: &str| {
                step.flow.iter().flat_map(|flow| &flow.source_steps).any(|source| is_same_name(source, name))
            };
            let main_rows: Vec<&Row> =
                input.hops.iter().filter(|(name, _)| !is_source(name)).map(|(_, row)| row).collect();
            // Such a step reads each hop by itself.
            let is_separate = step.flow.as_ref().is_some_and(|flow| flow.step_type.id() == "JoinRows");
            input.main = self.merge_rows(id, if is_separate { &[] } else { &main_rows });
            let mut output = match &step.flow {
                Some(flow) => self.trace_declared_step(id, flow, &mut input, call_input),
                None => {
                    self.trace_sql_writes(id, &input.main.list_nodes());
                    StepOutput { default: self.hide_row(id, &input, UnknownReason::StepType), ..StepOutput::default() }
                }
            };
            match step.flow.as_ref().map(|flow| flow.step_type.id()) {
                Some("MappingOutput") => call_output.mapping_rows.push((step.name.clone(), output.default.clone())),
                Some("RowsToResult") => {
                    let rows: Vec<&Row> = call_output.result_rows.iter().chain([&output.default]).collect();
                    call_output.result_rows = self.merge_result_rows(id, &rows);
                }
                _ => {}
            }
            if let Some(error_handling) = &step.error_handling {
                output.rejected =
                    self.forward_row(id, if input.hops.is_empty() { &output.default } else { &input.main }, &[]);
                for field in error_handling.build_error_fields(&Variables::new()) {
                    let node = self.graph.add_node(id, &field.name, Operation::Generate, Vec::new());
                    output.rejected.fields.push((field.name, node));
                }
            }
            outputs[step_index] = Some(output);
        }
        call_output
    }

    fn trace_declared_step(
        &mut self,
        id: StepId,
        flow: &StepFlow,
        input: &mut StepInput,
        call_input: &CallRows,
    ) -> StepOutput {
        let file_index = &self.project.files[id.file];
        let logic: &dyn Any = &*flow.logic;
        let mut output = StepOutput::default();
        let caller_row = match flow.step_type.id() {
            "MappingInput" => Some(call_input.find_mapping_row(&self.get_step(id).name)),
            "RowsFromResult" => Some(call_input.result_rows.as_ref()),
            _ => None,
        };
        if let Some(row) = caller_row {
            output.default = self.forward_or_hide(id, row, input, UnknownReason::Caller, &[]);
            for rule in &flow.rules {
                self.find_or_add_field(id, &mut output.default, &rule.name);
            }
        } else if let Some(mapping) = logic.downcast_ref::<SimpleMapping>() {
            let row = self.rename_mapping_input(id, input.main.clone(), &mapping.input);
            let returned_rows =
                self.trace_call(id, &CallRows { mapping_rows: vec![(String::new(), row)], result_rows: None });
            let renames = list_output_renames(std::slice::from_ref(&&mapping.input), &mapping.output);
            let row = returned_rows.as_ref().and_then(|rows| rows.find_mapping_row(""));
            output.default = self.forward_or_hide(id, row, input, UnknownReason::Call, &renames);
        } else if let Some(mapping) = logic.downcast_ref::<Mapping>() {
            output = self.trace_mapping(id, mapping, input);
        } else {
            let depends_on_target;
            (output.default, depends_on_target) = self.trace_step(id, flow, input, "");
            let trans_execution = logic.downcast_ref::<TransExecutor>().map(|executor| &executor.execution);
            if let Some(execution) =
                trans_execution.or(logic.downcast_ref::<JobExecutor>().map(|executor| &executor.execution))
            {
                let result_rows = Some(self.forward_row(id, &input.main, &[]));
                let returned_rows = self.trace_call(id, &CallRows { result_rows, ..CallRows::default() });
                let row = returned_rows.as_ref().and_then(|rows| rows.result_rows.as_ref());
                let row = self.forward_or_hide(id, row, input, UnknownReason::Call, &[]);
                output.by_target.push((execution.rows_target.to_string(), row));
            }
            for edge in file_index.graph.get_outgoing_edges(id.step).iter().filter(|_| depends_on_target) {
                let target = &file_index.steps[edge.to].name;
                output.by_target.push((target.clone(), self.trace_step(id, flow, input, target).0));
            }
        }
        output
    }

    fn trace_mapping(&mut self, id: StepId, mapping: &Mapping, input: &StepInput) -> StepOutput {
        let mut mapping_rows = Vec::new();
        for mapped_input in &mapping.inputs {
            let hop = input.hops.iter().find(|(step, _)| is_same_name(step, &mapped_input.source));
            let row = hop.map_or(&input.main, |(_, row)| row).clone();
            mapping_rows
                .push((mapped_input.inner_step.clone(), self.rename_mapping_input(id, row, &mapped_input.renames)));
        }
        mapping_rows.extend(mapping.inputs.is_empty().then(|| (String::new(), input.main.clone())));
        let returned_rows = self.trace_call(id, &CallRows { mapping_rows, result_rows: None });
        let input_renames: Vec<&InputRenames> =
            mapping.inputs.iter().map(|mapped_input| &mapped_input.renames).collect();
        let mut trace_output = |inner_step: &str, renames: &[Rename]| {
            let row = returned_rows.as_ref().and_then(|rows| rows.find_mapping_row(inner_step));
            self.forward_or_hide(id, row, input, UnknownReason::Call, &list_output_renames(&input_renames, renames))
        };
        let main_output = mapping.outputs.iter().find(|mapped_output| mapped_output.target.is_empty());
        let default = match main_output {
            Some(main_output) => trace_output(&main_output.inner_step, &main_output.renames),
            None => trace_output("", &[]),
        };
        let targeted_outputs = mapping.outputs.iter().filter(|mapped_output| !mapped_output.target.is_empty());
        let by_target = targeted_outputs
            .map(|output| (output.target.to_string(), trace_output(&output.inner_step, &output.renames)));
        StepOutput { default, by_target: by_target.collect(), rejected: Row::default() }
    }

    fn rename_mapping_input(&mut self, id: StepId, row: Row, renames: &InputRenames) -> Row {
        let renames: Vec<_> = renames.mappings.iter().map(|rename| (&*rename.from, &*rename.to)).collect();
        self.forward_row(id, &row, &renames)
    }

    fn forward_or_hide(
        &mut self,
        id: StepId,
        row: Option<&Row>,
        input: &StepInput,
        reason: UnknownReason,
        renames: &[(&str, &str)],
    ) -> Row {
        match row {
            Some(row) => self.forward_row(id, row, renames),
            None => self.hide_row(id, input, reason),
        }
    }

    /// Returns `row` as an output of the step `id`, with each pair of `renames` applied in order.
    fn forward_row(&mut self, id: StepId, row: &Row, renames: &[(&str, &str)]) -> Row {
        let mut row = row.clone();
        for (old_name, new_name) in renames {
            let node = self.find_or_add_field(id, &mut row, old_name);
            if let Some((name, _)) = row.fields.iter_mut().find(|(_, other)| Some(*other) == node) {
                *name = (*new_name).to_owned();
            }
        }
        for (name, node) in &mut row.fields {
            let is_renamed = !is_same_name(&self.graph.nodes[*node].name, name);
            *node = self.graph.add_node(
                id,
                name,
                if is_renamed { Operation::Rename } else { Operation::Forward },
                vec![*node],
            );
        }
        row.rest = row.rest.map(|rest| self.graph.add_node(id, STAR, Operation::Forward, vec![rest]));
        row
    }
}

/// Returns the renames of a mapping's output: first those that restore input names, then `renames`.
fn list_output_renames<'m>(inputs: &[&'m InputRenames], renames: &'m [Rename]) -> Vec<(&'m str, &'m str)> {
    let restored = inputs.iter().filter(|input| input.rename_on_output).flat_map(|input| &input.mappings);
    let restored = restored.map(|rename| (&*rename.to, &*rename.from));
    restored.chain(renames.iter().map(|rename| (&*rename.from, &*rename.to))).collect()
}

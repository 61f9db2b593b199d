//! Traces the columns that a step reads from and writes to tables and data files.

use super::column_graph::{ColumnMatching, FileRead, NodeId, StepId};
use super::flow::StepFlow;
use super::tracer::{Row, Tracer};
use crate::api::index::{Access, Operation, Resource, ResourceType, UnknownReason};
use crate::sql::{Resolution, ResultColumn, STAR};
use crate::steps::Family;

impl Tracer<'_> {
    /// Adds the field at `position` of an input step, which reads it from its files or else generates it.
    pub fn add_file_column(
        &mut self,
        id: StepId,
        flow: &StepFlow,
        name: &str,
        position: usize,
        is_path_in_field: bool,
    ) -> NodeId {
        let resources = &self.get_step(id).resources;
        if is_path_in_field {
            return self.graph.add_unknown(id, name, UnknownReason::DynamicName, &[]);
        }
        let node = self.graph.add_node(
            id,
            name,
            if resources.is_empty() { Operation::Generate } else { Operation::Read },
            Vec::new(),
        );
        let matching = match flow.step_type.id() {
            _ if flow.matches_header => ColumnMatching::NameOrPosition,
            "CsvInput" | "TextFileInput" => ColumnMatching::Position,
            _ => ColumnMatching::NameAndPosition,
        };
        for (resource, _) in resources {
            let store = self.graph.get_or_add_store(resource);
            self.graph.file_reads.push(FileRead { node, store, position, matching });
        }
        node
    }

    /// Adds the columns that the step writes from `row`, and returns their nodes.
    pub fn trace_writes(&mut self, id: StepId, flow: &StepFlow, row: &mut Row) -> Vec<NodeId> {
        let step = self.get_step(id);
        let target = step.resources.iter().find(|(_, access)| *access == Access::Write).filter(|_| step.sql.is_none());
        let Some((resource, _)) = target else { return Vec::new() };
        let writes_all_fields = flow.step_type.id() == "TableOutput" || resource.kind == ResourceType::File;
        let mut nodes = Vec::new();
        match &flow.written_columns {
            Some(columns) => {
                for (column, field) in columns {
                    let input = self.find_or_add_field(id, row, field);
                    let input =
                        input.unwrap_or_else(|| self.graph.add_unknown(id, field, UnknownReason::MissingField, &[]));
                    nodes.push(self.graph.add_node(id, column, Operation::Write, vec![input]));
                }
            }
            None if writes_all_fields && flow.step_type.family == Family::Output => {
                for (name, input) in row
                    .fields
                    .iter()
                    .map(|(name, node)| (name.as_str(), *node))
                    .chain(row.rest.map(|rest| (STAR, rest)))
                {
                    nodes.push(self.graph.add_node(id, name, Operation::Write, vec![input]));
                }
            }
            None => return nodes,
        }
        self.graph.add_writer(resource, nodes.clone());
        nodes
    }

    /// Adds the columns that the step's SQL assigns. `arguments` are the fields that it uses as parameters.
    pub fn trace_sql_writes(&mut self, id: StepId, arguments: &[NodeId]) {
        let step = self.get_step(id);
        let Some(sql) = step.sql.as_ref().filter(|sql| !sql.written_tables.is_empty()) else { return };
        let dependencies = [arguments, &self.list_sql_dependencies(id)].concat();
        let condition = self.graph.add_unknown(id, "", UnknownReason::Sql, &dependencies);
        for (table, columns) in &sql.written_tables {
            let columns = columns.iter().filter(|column| !column.name.is_empty());
            let nodes: Vec<NodeId> = columns.map(|column| self.add_sql_column(id, column, Operation::Write)).collect();
            self.graph.possible_edges.extend(nodes.iter().map(|node| (condition, *node)));
            self.graph.add_writer(&Resource::from_table(table, &step.connection), nodes);
        }
    }

    /// Returns the nodes of the table columns by which the step's SQL joins, filters or groups rows.
    pub fn list_sql_dependencies(&mut self, id: StepId) -> Vec<NodeId> {
        let step = self.get_step(id);
        let sources = step.sql.iter().flat_map(|sql| &sql.condition_columns);
        let mut nodes = Vec::new();
        for source in sources.filter(|source| source.resolution == Resolution::Exact) {
            let store = self.graph.get_or_add_store(&Resource::from_table(&source.tables[0], &step.connection));
            nodes.push(self.graph.get_or_add_column(store, &source.column));
        }
        nodes
    }

    pub fn add_sql_column(&mut self, id: StepId, column: &ResultColumn, operation: Operation) -> NodeId {
        let connection = &self.get_step(id).connection;
        let mut inputs = Vec::new();
        for source in &column.sources {
            let tables = source.tables.iter().map(|table| Resource::from_table(table, connection));
            let stores: Vec<usize> = tables.map(|table| self.graph.get_or_add_store(&table)).collect();
            let reason = match source.resolution {
                Resolution::Exact => {
                    inputs.push(self.graph.get_or_add_column(stores[0], &source.column));
                    continue;
                }
                Resolution::Ambiguous => UnknownReason::AmbiguousColumn,
                Resolution::Star => UnknownReason::SelectStar,
                Resolution::Unparsed => UnknownReason::Sql,
            };
            let node = self.graph.add_unknown(id, &source.column, reason, &[]);
            self.graph.wildcard_reads.extend(stores.into_iter().map(|store| (store, node)));
            inputs.push(node);
        }
        let operation = match operation {
            _ if inputs.is_empty() => Operation::Generate,
            Operation::Read if column.name == STAR => Operation::Forward,
            Operation::Read if column.is_computed => Operation::Compute,
            _ => operation,
        };
        self.graph.add_node(id, &column.name, operation, inputs)
    }
}

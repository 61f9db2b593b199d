//! Builds the XML of one transformation or job.

use std::collections::HashMap;

use anyhow::Result;
use samovar_shared::document::Kind;
use samovar_shared::value::{Field, FormatSettings, TextFormat, Value, ValueType, double_to_string};

use super::RepositoryObject;
use super::attributes::{UNMAPPED_GROUP, apply_attributes};
use super::catalog::Catalog;
use super::load_defaults::apply_load_defaults;
use super::mapping::Mapping;
use super::node::Node;
use super::tables::{Row, RowGroups, TableReader, get_group, group_rows, look_up_text};

const NOTE_COLUMNS: &str = "note=value_str xloc=gui_location_x# yloc=gui_location_y# width=gui_location_width# \
    heigth=gui_location_height# fontname=font_name fontsize=font_size# fontbold=font_bold? fontitalic=font_italic? \
    fontcolorred=font_color_red# fontcolorgreen=font_color_green# fontcolorblue=font_color_blue# \
    backgroundcolorred=font_back_ground_color_red# backgroundcolorgreen=font_back_ground_color_green# \
    backgroundcolorblue=font_back_ground_color_blue# bordercolorred=font_border_color_red# \
    bordercolorgreen=font_border_color_green# bordercolorblue=font_border_color_blue# drawshadow=draw_shadow?";

pub async fn read_object(
    reader: &TableReader<'_>,
    catalog: &Catalog,
    kind: Kind,
    row: &Row,
) -> Result<RepositoryObject> {
    let id = row.get_id();
    let mut builder = ObjectBuilder { catalog, kind, root: Node::default(), warnings: Vec::new() };
    let directory = catalog.find_directory(row).unwrap_or_else(|| {
        builder.warnings.push("its directory is missing from the repository, so it is written to the root".to_owned());
        "/".to_owned()
    });
    builder.add_properties(row, &directory);
    let (owner_column, attribute_table, notes, root_tag) = match kind {
        Kind::Transformation => {
            ("ID_TRANSFORMATION", "R_TRANS_ATTRIBUTE", &catalog.transformation_notes, "transformation")
        }
        Kind::Job => ("ID_JOB", "R_JOB_ATTRIBUTE", &catalog.job_notes, "job"),
    };
    let owner_condition = format!("{} = {id}", reader.quote_column(owner_column));
    let attributes = reader.read_rows(attribute_table, &owner_condition).await?;
    let unmapped_codes = apply_attributes(&mut builder.root, &attributes, &Mapping::for_file(kind), catalog);
    builder.report_unmapped(&format!("the {root_tag}"), &unmapped_codes);
    for note in get_group(notes, id).iter().filter_map(|link| catalog.notes.get(&link.get_integer("id_note"))) {
        builder.root.push("notepads/notepad", Node::from_columns(note, NOTE_COLUMNS));
    }
    catalog.shared_objects.add_to_root(&mut builder.root, kind);

    if kind == Kind::Job {
        let attributes = reader.read_rows("R_JOBENTRY_ATTRIBUTE", &owner_condition).await?;
        builder.add_entries_and_hops(id, &group_rows(attributes, "id_jobentry"));
    } else {
        let steps = get_group(&catalog.steps, id);
        let [first_id, last_id] = [steps.first(), steps.last()].map(|step| step.map_or(0, Row::get_id));
        // The table has an index on the step only.
        let condition =
            format!("{owner_condition} AND {} BETWEEN {first_id} AND {last_id}", reader.quote_column("ID_STEP"));
        let attributes = reader.read_rows("R_STEP_ATTRIBUTE", &condition).await?;
        builder.add_transformation_hops(id);
        builder.add_steps(steps, &group_rows(attributes, "id_step"));
    }
    let mut xml = String::new();
    if builder.root.write_xml(root_tag, 0, &mut xml) {
        builder.warnings.push("a control character that XML cannot hold is written as $[HEX]".to_owned());
    }
    Ok(RepositoryObject { kind, directory, name: row.get_text("name").to_owned(), xml, warnings: builder.warnings })
}

struct ObjectBuilder<'a> {
    catalog: &'a Catalog,
    kind: Kind,
    root: Node,
    warnings: Vec<String>,
}

impl ObjectBuilder<'_> {
    fn report_unmapped(&mut self, owner: &str, codes: &[String]) {
        if !codes.is_empty() {
            self.warnings.push(format!(
                "{owner} has attributes with no known tag, which are retained in its group {UNMAPPED_GROUP}: {}",
                codes.join(", ")
            ));
        }
    }

    fn add_properties(&mut self, row: &Row, directory: &str) {
        let catalog = self.catalog;
        let info = self.root.get_or_insert(self.kind.info_path());
        info.copy_columns(row, "name description extended_description").set("directory", directory);
        for action in ["created", "modified"] {
            let date_tag = format!("{action}_date");
            info.copy_columns(row, &format!("{action}_user")).set(&date_tag, format_date(row.get_text(&date_tag)));
        }
        let prefix = if self.kind == Kind::Job { "job" } else { "trans" };
        info.copy_columns(row, &format!("{prefix}_version"));
        if row.get_integer(&format!("{prefix}_status")) >= 0 {
            info.copy_columns(row, &format!("{prefix}_status#"));
        }
        if self.kind == Kind::Job {
            info.copy_columns(row, "pass_batchid=pass_batch_id? shared_objects_file=shared_file");
            return;
        }
        let format_double = |column| double_to_string(row.get_number_text(column).parse().unwrap_or(0.0));
        info.set("maxdate/connection", catalog.get_connection_name(row.get_integer("id_database_maxdate")))
            .copy_columns(row, "maxdate/table=table_name_maxdate maxdate/field=field_name_maxdate size_rowset#")
            .set("maxdate/offset", format_double("offset_maxdate"))
            .set("maxdate/maxdiff", format_double("diff_maxdate"));
        for dependency in get_group(&catalog.dependencies, row.get_id()) {
            info.push("dependencies/dependency", Node::from_columns(dependency, "table=table_name field=field_name"))
                .set("connection", catalog.get_connection_name(dependency.get_integer("id_database")));
        }
    }

    /// Builds a step or a job entry, without its position.
    fn build_step(&mut self, row: &Row, type_id: &str, attributes: &RowGroups) -> Node {
        let mut step = Node::from_columns(row, "name");
        step.set("type", type_id).copy_columns(row, "description");
        let mapping = Mapping::for_step(self.kind, type_id);
        let unmapped_codes = apply_attributes(&mut step, get_group(attributes, row.get_id()), &mapping, self.catalog);
        let noun = if self.kind == Kind::Job { "entry" } else { "step" };
        self.report_unmapped(&format!("the {noun} {:?} ({type_id})", row.get_text("name")), &unmapped_codes);
        apply_load_defaults(self.kind, type_id, &mut step);
        self.resolve_reference(&mut step);
        step
    }

    /// Adds the name and directory of an object that `step` calls by its id, which has no meaning outside the database.
    fn resolve_reference(&self, step: &mut Node) {
        if step.get_child_text("specification_method") != "rep_ref" {
            return;
        }
        for (callee_kind, prefix) in [(Kind::Transformation, "trans"), (Kind::Job, "job")] {
            let id = step.get_child_text(&format!("{prefix}_object_id")).parse().ok();
            let Some(callee) = id.and_then(|id| self.catalog.find_object(callee_kind, id)) else { continue };
            let (name_tag, directory_tag) = match self.kind {
                Kind::Job => (format!("{prefix}name"), "directory"),
                Kind::Transformation => (format!("{prefix}_name"), "directory_path"),
            };
            let directory = self.catalog.find_directory(callee).unwrap_or_else(|| "/".to_owned());
            step.set(&name_tag, callee.get_text("name")).set(directory_tag, directory);
        }
    }

    fn add_steps(&mut self, rows: &[Row], attributes: &RowGroups) {
        let mut rows: Vec<_> = rows.iter().collect();
        // `TransMeta.sortSteps` follows every load from a repository.
        rows.sort_by_key(|row| row.get_text("name"));
        let mut error_handlers = Vec::new();
        for row in rows {
            let type_id = look_up_text(&self.catalog.step_types, row.get_integer("id_step_type"), "code");
            let mut step = self.build_step(row, type_id, attributes);
            let copies = if row.get_text("copies_string").is_empty() { "copies#" } else { "copies=copies_string" };
            step.copy_columns(row, "distribute?")
                .copy_columns(row, copies)
                .copy_columns(row, "GUI/xloc=gui_location_x# GUI/yloc=gui_location_y# GUI/draw=gui_draw?");
            error_handlers.extend(step.take_child("step_error_handling"));
            self.root.push("step", step);
        }
        for error_handler in error_handlers {
            self.root.push("step_error_handling/error", error_handler);
        }
    }

    fn add_transformation_hops(&mut self, id: i64) {
        self.root.get_or_insert("order");
        for row in get_group(&self.catalog.transformation_hops, id) {
            let names =
                ["id_step_from", "id_step_to"].map(|column| self.catalog.step_names.get(&row.get_integer(column)));
            let [Some(source), Some(target)] = names else {
                self.report_dangling_hop(row);
                continue;
            };
            self.root
                .push("order/hop", Node::default())
                .set("from", source)
                .set("to", target)
                .copy_columns(row, "enabled?");
        }
    }

    fn report_dangling_hop(&mut self, row: &Row) {
        self.warnings.push(format!("the hop with the id {} is omitted: one of its ends is missing", row.get_id()));
    }

    fn add_entries_and_hops(&mut self, id: i64, attributes: &RowGroups) {
        let catalog = self.catalog;
        // The entry's name and the copy's number, by the id of the copy.
        let mut endpoints: HashMap<i64, (&str, String)> = HashMap::new();
        let mut copy_counts: HashMap<i64, usize> = HashMap::new();
        self.root.get_or_insert("entries");
        for copy in get_group(&catalog.entry_copies, id) {
            let Some(row) = catalog.entries.get(&copy.get_integer("id_jobentry")) else {
                self.warnings.push(format!("the entry copy with the id {} is omitted: it has no entry", copy.get_id()));
                continue;
            };
            let copy_count = copy_counts.entry(row.get_id()).or_default();
            let copy_number = std::mem::replace(copy_count, *copy_count + 1).to_string();
            let type_id = look_up_text(&catalog.entry_types, copy.get_integer("id_jobentry_type"), "code");
            let mut entry = self.build_step(row, type_id, attributes);
            entry
                .copy_columns(copy, "parallel? draw=gui_draw? xloc=gui_location_x# yloc=gui_location_y#")
                .set("nr", &copy_number);
            self.root.push("entries/entry", entry);
            endpoints.insert(copy.get_id(), (row.get_text("name"), copy_number));
        }
        self.root.get_or_insert("hops");
        for row in get_group(&catalog.job_hops, id) {
            let ends =
                ["id_jobentry_copy_from", "id_jobentry_copy_to"].map(|column| endpoints.get(&row.get_integer(column)));
            let [Some((source, source_number)), Some((target, target_number))] = ends else {
                self.report_dangling_hop(row);
                continue;
            };
            let hop = self.root.push("hops/hop", Node::default());
            hop.set("from", *source).set("to", *target).set("from_nr", source_number).set("to_nr", target_number);
            hop.copy_columns(row, "enabled? evaluation? unconditional?");
        }
    }
}

/// Converts a timestamp column, which a driver returns as ISO text or as epoch milliseconds, to Kettle's notation.
fn format_date(text: &str) -> String {
    let parse_iso = || {
        let time: jiff::civil::DateTime = text.parse().ok()?;
        Some(time.duration_since(jiff::civil::date(1970, 1, 1).into()).as_millis() as i64)
    };
    let format = TextFormat::new(&Field::new("", ValueType::Date), &FormatSettings::default());
    text.parse().ok().or_else(parse_iso).and_then(|millis| format.format(&Value::Date(millis))).unwrap_or_default()
}

//! The settings that Kettle derives when it loads a step from a repository, but not when it loads it from a file.

use samovar_shared::document::Kind;

use super::node::Node;

pub fn apply_load_defaults(kind: Kind, type_id: &str, step: &mut Node) {
    match (kind, type_id) {
        (Kind::Transformation, "Calculator") => {
            step.get_children_mut("calculation").iter_mut().for_each(fill_number_format);
        }
        (Kind::Job, "JOB") => {
            // `JobEntryJob.loadRep` ignores the stored method.
            let methods = [("jobname", "rep_name"), ("job_object_id", "rep_ref"), ("filename", "filename")];
            let method = methods.into_iter().find(|(tag, _)| !step.get_child_text(tag).is_empty());
            step.set("specification_method", method.map_or("rep_name", |(_, method)| method));
        }
        (Kind::Job, "DOS_UNIX_CONVERTER") => {
            // Kettle stores the direction without a row number, and loads the first for every row.
            let rows = step.get_or_insert("fields").get_children_mut("field");
            let direction = rows.first().map_or("", |row| row.get_child_text("ConversionType")).to_owned();
            for row in rows {
                row.set("ConversionType", &direction);
            }
        }
        _ => {}
    }
}

/// `CalculatorMetaFunction` applies the format of old versions to every number.
fn fill_number_format(calculation: &mut Node) {
    let mask = match calculation.get_child_text("value_type") {
        "Integer" => "0",
        "Number" => "0.0",
        _ => return,
    };
    for (tag, default) in [("conversion_mask", mask), ("decimal_symbol", "."), ("grouping_symbol", ",")] {
        if calculation.get_child_text(tag).is_empty() {
            calculation.set(tag, default);
        }
    }
}

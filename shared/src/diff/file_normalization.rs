//! Normalizes the parts of a file other than its steps.

use std::collections::HashSet;

use super::normalization::{Node, Normalizer};
use crate::connection::{Connection, KEEP_RESERVED_CASE, PORT};
use crate::document::{Document, ErrorHandling, Parameter};
use crate::settings::Settings;
use crate::xml::Element;

/// Children of the root that are compared separately.
const SECTION_PATHS: [&str; 8] =
    ["step", "entries/entry", "order/hop", "hops/hop", "notepads", "connection", "step_error_handling/error", "info"];

/// Properties that Spoon writes for itself, and that no run reads.
pub(crate) const AUDIT_TAGS: [&str; 6] =
    ["created_user", "created_date", "modified_user", "modified_date", "key_for_session_key", "is_key_private"];

/// Properties that describe the file. `directory` is its repository path, which saving to a file resets.
pub(super) const DESCRIPTION_TAGS: [&str; 7] =
    ["description", "extended_description", "trans_version", "trans_status", "job_version", "job_status", "directory"];

/// The defaults that `TransMeta` and `JobMeta` use for missing properties.
const ABSENT_PROPERTIES: [(&str, &str); 18] = [
    ("trans_type", "Normal"),
    ("size_rowset", "10000"),
    ("sleep_time_empty", "50"),
    ("sleep_time_full", "50"),
    ("unique_connections", "N"),
    ("feedback_shown", "Y"),
    ("feedback_size", "50000"),
    ("using_thread_priorities", "Y"),
    ("capture_step_performance", "N"),
    ("step_performance_capturing_delay", "1000"),
    ("step_performance_capturing_size_limit", "100"),
    ("maxdate/offset", "0.0"),
    ("maxdate/maxdiff", "0.0"),
    ("pass_batchid", "N"),
    ("slave_transformation", "N"),
    ("slaveservers/slaveserver/sslMode", "N"),
    ("log/use_batchid", "N"),
    ("log/use_logfield", "N"),
];

const LOG_TABLES: [&str; 7] = [
    "log/trans-log-table",
    "log/perf-log-table",
    "log/channel-log-table",
    "log/step-log-table",
    "log/metrics-log-table",
    "job-log-table",
    "jobentry-log-table",
];

pub(crate) fn normalize_properties(document: &Document, normalizer: &Normalizer) -> Node {
    let root = document.root();
    let info = root.find(document.kind().info_path()).unwrap_or(root);
    let mut read_ids: HashSet<usize> =
        SECTION_PATHS.iter().flat_map(|path| root.find_all(path)).map(Element::get_pointer_id).collect();
    read_ids.extend(root.find_all(document.kind().parameter_path()).map(Element::get_pointer_id));
    read_ids.extend(
        AUDIT_TAGS.iter().chain(&DESCRIPTION_TAGS).flat_map(|tag| info.find_all(tag)).map(Element::get_pointer_id),
    );
    for (path, absent_value) in ABSENT_PROPERTIES {
        let (parent_path, tag) = path.rsplit_once('/').unwrap_or(("", path));
        let parents: Vec<&Element> =
            if parent_path.is_empty() { vec![info, root] } else { info.find_all(parent_path).collect() };
        read_ids.extend(
            parents
                .into_iter()
                .filter_map(|parent| parent.find(tag))
                .filter(|leaf| leaf.get_text() == absent_value)
                .map(Element::get_pointer_id),
        );
    }
    // A log table's columns have an effect only if a table name is set.
    for table in
        LOG_TABLES.iter().chain(&["channel-log-table", "checkpoint-log-table"]).filter_map(|path| info.find(path))
    {
        let is_unused = |column: &&Element| table.find_text("table").is_none() || !column.get_flag("enabled", true);
        read_ids.extend(table.find_all("field").filter(is_unused).map(Element::get_pointer_id));
    }
    for parent in [Some(root), info.find("log")]
        .into_iter()
        .flatten()
        .filter(|parent| parent.find_text("logtable").or(parent.find_text("table")).is_none())
    {
        read_ids.extend(
            ["use_batchid", "use_logfield"].iter().filter_map(|tag| parent.find(tag)).map(Element::get_pointer_id),
        );
    }
    let normalizer = normalizer.for_element(root);
    let mut nodes = normalizer.normalize_undeclared(root, "", &read_ids);
    if !info.ptr_eq(root) {
        nodes.extend(normalizer.normalize_undeclared(info, "", &read_ids));
    }
    Node::new_list("", "", "", nodes)
}

pub(crate) fn normalize_connection(connection: &Element, normalizer: &Normalizer) -> Node {
    let options: Vec<&Element> = connection.find_all("attributes/attribute").collect();
    let read_ids = options.iter().copied().chain(connection.find("name")).map(Element::get_pointer_id).collect();
    let mut nodes = normalizer.for_element(connection).normalize_undeclared(connection, "", &read_ids);
    for option in options {
        let code = option.get_string("code");
        let value = option.get_string("attribute");
        // Kettle writes the port twice, and newer versions write out the options that are at their default.
        let is_default =
            value == "N" && OFF_WHEN_ABSENT.contains(&code.as_str()) || value == "Y" && code == KEEP_RESERVED_CASE;
        if !(value.is_empty() || is_default || code == PORT && value == connection.get_string("port")) {
            nodes.push(normalizer.normalize_value(&code, "attributes", &value));
        }
    }
    for node in &mut nodes {
        if let Some(setting) = Connection::TABLE.iter().find(|setting| setting.xml == node.key) {
            node.label = setting.label.into();
        }
    }
    nodes.retain(|node| !(node.key == "access" && node.value.eq_ignore_ascii_case("Native")));
    Node::new_list("", "", "", nodes)
}

const OFF_WHEN_ABSENT: [&str; 7] = [
    "FORCE_IDENTIFIERS_TO_LOWERCASE",
    "FORCE_IDENTIFIERS_TO_UPPERCASE",
    "IS_CLUSTERED",
    "QUOTE_ALL_FIELDS",
    "SUPPORTS_BOOLEAN_DATA_TYPE",
    "SUPPORTS_TIMESTAMP_DATA_TYPE",
    "USE_POOLING",
];

pub(super) fn normalize_parameter(parameter: &Parameter, normalizer: &Normalizer) -> Node {
    let default = normalizer.normalize_value(&parameter.name, "default_value", &parameter.default);
    Node::new_list("", "", "", vec![Node { key: "default".into(), label: "default".into(), ..default }])
}

pub(super) fn normalize_error_handling(error_handling: Option<&ErrorHandling>, target: &str) -> Node {
    let Some(error_handling) =
        error_handling.filter(|error_handling| error_handling.enabled || !error_handling.target.is_empty())
    else {
        return Node::new_list("", "", "", Vec::new());
    };
    let values = [
        (tr_key!("Enabled"), if error_handling.enabled { "yes" } else { "no" }),
        ("Target step", target),
        ("Error count field", &error_handling.count_field),
        ("Error description field", &error_handling.description_field),
        ("Failed fields field", &error_handling.fields_field),
        ("Error code field", &error_handling.codes_field),
        ("Max errors", &error_handling.max_errors),
        ("Max error percentage", &error_handling.max_percent),
        ("Min rows before the percentage check", &error_handling.min_rows),
    ];
    Node::new_list(
        "",
        "",
        "",
        values.into_iter().map(|(label, value)| Node::new_leaf(label, label, "", value)).collect(),
    )
}

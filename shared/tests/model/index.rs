//! The project index: search, lineage, impact and renames.

use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::prelude::*;
use samovar_shared::api::index::{Access, LineageRequest, Operation, ProjectRename, RenameKind, SearchQuery};
use samovar_shared::document::Document;
use samovar_shared::index::{FileIndex, ProjectIndex};
use samovar_shared::refactor::ProjectFile;
use samovar_shared::sql::{Resolution, SqlUsage};

use crate::files::{
    SAMPLES, build_fields_xml, build_ktr, build_ktr_with, build_proptest_config, parse_document, with_setting,
};

const HERE: &str = "${Internal.Entry.Current.Directory}";

pub fn build_project(files: &[(&str, Document)]) -> ProjectIndex {
    let files =
        files.iter().map(|(path, document)| Arc::new(FileIndex::new(ProjectFile { document, root: "/project", path })));
    ProjectIndex::new("/project", files.collect())
}

/// Describes the ends of the lineage of `column` in the written table or file whose last path segment is `target`.
pub fn list_sources(project: &ProjectIndex, target: &str, column: &str) -> Vec<String> {
    let get_short_name = |name: &str| name.rsplit('/').next().unwrap().to_owned();
    let graph = project.build_graph();
    let targets =
        graph.edges.iter().filter(|edge| edge.access == Access::Write).map(|edge| &graph.nodes[edge.target].resource);
    let resource = targets.into_iter().find(|resource| get_short_name(&resource.name) == target).expect(target).clone();
    let lineage = project.trace_lineage(&LineageRequest { resource, column: Some(column.to_owned()) });
    let sources = lineage.nodes.iter().filter(|node| node.inputs.is_empty()).map(|node| match node.operation {
        Operation::Column => format!("{}.{}", get_short_name(&node.resource.name), node.name),
        Operation::Generate => format!("generated in {}", node.step),
        Operation::Unknown(reason) => format!("{reason:?} in {}", node.step),
        operation => format!("{operation:?} without a source in {}", node.step),
    });
    sources.collect::<BTreeSet<_>>().into_iter().collect()
}

fn build_query_xml(sql: &str) -> String {
    format!("<connection>db</connection><sql>{sql}</sql>")
}

fn build_output_xml(table: &str) -> String {
    format!("<connection>db</connection><table>{table}</table>")
}

fn build_calculation_xml(name: &str, first: &str, second: &str) -> String {
    format!(
        "<calculation><field_name>{name}</field_name><calc_type>ADD</calc_type><field_a>{first}</field_a><field_b>{second}</field_b></calculation>"
    )
}

/// `orders` flows through a mapping into `staged`, through a text file, and through a job's result rows into `facts`.
fn build_pipeline() -> Vec<(&'static str, Document)> {
    let mapping_xml = format!(
        "<filename>{HERE}/add.ktr</filename><mappings><input><mapping><main_path>Y</main_path><rename_on_output>Y</rename_on_output>\
         <connector><parent>net</parent><child>a</child></connector><connector><parent>tax</parent><child>b</child></connector></mapping></input>\
         <output><mapping><main_path>Y</main_path><connector><parent>sum</parent><child>gross</child></connector></mapping></output></mappings>"
    );
    let stage = [
        (
            "read",
            "TableInput",
            &*build_query_xml("select o.id, o.amount as net, t.tax from orders o join taxes t on t.id = o.id"),
        ),
        ("map", "Mapping", &mapping_xml),
        ("write", "TableOutput", &build_output_xml("staged")),
    ];
    let add = [
        ("in", "MappingInput", &*build_fields_xml("a b")),
        ("add", "Calculator", &build_calculation_xml("sum", "a", "b")),
        ("out", "MappingOutput", ""),
    ];
    let file_xml = format!("<file><name>{HERE}/data/export</name><extention>csv</extention></file>");
    let export = [
        ("read", "TableInput", &*build_query_xml("select id, gross from staged")),
        ("write", "TextFileOutput", &file_xml),
    ];
    let input_xml = format!("<file><name>{HERE}/../data/export.csv</name></file>{}", build_fields_xml("key total"));
    let import = [("read", "TextFileInput", &*input_xml), ("result", "RowsToResult", "")];
    let load = [
        ("rows", "RowsFromResult", ""),
        ("script", "ScriptValueMod", &*build_fields_xml("score")),
        ("write", "TableOutput", &build_output_xml("facts")),
    ];
    let build_entry = |name: &str| {
        format!("<entry><name>{name}</name><type>TRANS</type><filename>{HERE}/load/{name}.ktr</filename></entry>")
    };
    let job = format!(
        "<job><entries>{}{}</entries><hops><hop><from>import</from><to>load</to></hop></hops></job>",
        build_entry("import"),
        build_entry("load")
    );
    let copy = [
        ("read", "TableInput", &*build_query_xml("select * from staged")),
        ("write", "TableOutput", &build_output_xml("backup")),
    ];
    vec![
        ("stage.ktr", build_ktr(&stage, &["read>map>write"])),
        ("add.ktr", build_ktr(&add, &["in>add>out"])),
        ("export.ktr", build_ktr(&export, &["read>write"])),
        ("load/import.ktr", build_ktr(&import, &["read>result"])),
        ("load/load.ktr", build_ktr(&load, &["rows>script>write"])),
        ("nightly.kjb", parse_document(&job)),
        ("copy.ktr", build_ktr(&copy, &["read>write"])),
    ]
}

#[test]
fn lineage_crosses_files_and_stops_at_scripts_and_select_star() {
    let project = build_project(&build_pipeline());
    assert_eq!(list_sources(&project, "staged", "net"), ["orders.amount"]);
    assert_eq!(list_sources(&project, "facts", "total"), ["orders.amount", "taxes.tax"]);
    assert_eq!(list_sources(&project, "facts", "key"), ["orders.id"]);
    assert_eq!(list_sources(&project, "facts", "score"), ["Script in script"]);
    assert_eq!(list_sources(&project, "backup", "*"), ["SelectStar in read"]);
}

#[test]
fn impact_lists_callers_and_separates_certain_from_possible_columns() {
    let files = build_pipeline();
    let changed = with_setting(&files[1].1, "add", "calculation/calc_type", "MULTIPLY");
    let project = build_project(&files);
    let describe_impact = |after: &Document| {
        let files = project.find_impact("add.ktr", &files[1].1, after).into_iter().map(|file| {
            let outputs = file
                .outputs
                .iter()
                .map(|output| format!(" {} {:?} {:?}", output.name, output.columns, output.possible_columns));
            format!(
                "{}{}{}",
                file.path,
                if file.is_caller { " calls" } else { "" },
                outputs.collect::<String>().replace('"', "")
            )
        });
        files.collect::<Vec<_>>()
    };
    let expected = [
        "copy.ktr backup [] [*]",
        "export.ktr data/export.csv [gross] []",
        "load/import.ktr",
        "load/load.ktr facts [total] [score]",
        "stage.ktr calls staged [gross] []",
    ];
    assert_eq!(describe_impact(&changed), expected);
    assert!(describe_impact(&files[1].1).is_empty());

    for (sql, columns, possible_columns) in [
        ("select id, gross * 2 as gross from staged", "total", "score"),
        ("select id, gross from staged where id > 1", "", "key score total"),
    ] {
        let impact = project.find_impact("export.ktr", &files[2].1, &with_setting(&files[2].1, "read", "sql", sql));
        let facts = &impact.last().unwrap().outputs[0];
        assert_eq!([facts.columns.join(" "), facts.possible_columns.join(" ")], [columns, possible_columns]);
    }
}

#[test]
fn select_lists_resolve_to_table_columns() {
    for (sql, expected) in [
        ("select a, t.b c, 1 as d, count(*) from s.t", "a=s.t.a c=s.t.b d= ="),
        ("select if(`a` = \"yes\", 1, 0) f from t", "f=t.a"),
        ("select x, u.y from t, u", "x=Ambiguous y=u.y"),
        ("with c as (select a + b as s from t) select c.s from c union all select z from u", "s=t.a,t.b,u.z"),
        ("select a from (select * from t) q", "a=Star"),
        (
            "select cast(a as date) d, extract(year from b) y, c::int i, e + interval 1 day f from t",
            "d=t.a y=t.b i=t.c f=t.e",
        ),
        (
            "select case when a is null then b else 'x' end k, (select max(z) from u where u.i = t.i) m from t",
            "k=t.a,t.b m=u.z",
        ),
        ("select top 5 n = a from [dbo].[t] with (nolock) -- from u", "n=dbo.t.a"),
        ("select a from generate_series(1, 2) g", "a=Unparsed"),
    ] {
        let columns = SqlUsage::from_sql(sql, true).result_columns.into_iter().map(|column| {
            let sources = column.sources.iter().map(|source| match source.resolution {
                Resolution::Exact => format!("{}.{}", source.tables[0], source.column),
                resolution => format!("{resolution:?}"),
            });
            format!("{}={}", column.name, sources.collect::<Vec<_>>().join(","))
        });
        assert_eq!(columns.collect::<Vec<_>>().join(" "), expected, "{sql}");
    }
}

fn search(project: &ProjectIndex, text: &str, is_exact: bool) -> Vec<String> {
    let matches = project.search(&SearchQuery { text: text.into(), kinds: Vec::new(), is_exact }, usize::MAX).matches;
    matches
        .iter()
        .map(|found| format!("{} {} {}", found.access.map_or("text", Access::name), found.name, found.path))
        .collect()
}

#[test]
fn search_tells_reads_from_writes_and_hides_secrets() {
    let sql = "insert into log (n) select count(id) from staged_old; update log set m = 1; delete from trash; create user u identified by 'hunter22'";
    let root_xml = "<info><parameters><parameter><name>API_TOKEN</name><default_value>hunter22</default_value></parameter></parameters></info>\
        <connection><name>db</name><server>${HOST}</server><password>hunter22</password></connection>";
    let steps = [
        ("sql", "ExecSQL", &*build_query_xml(sql)),
        ("call", "Rest", "<url>https://user:hunter22@host/${API_TOKEN}</url><httpPassword>hunter22</httpPassword>"),
        ("plugin", "Plugin", "<secret_key>hunter22</secret_key><table>trash</table>"),
    ];
    let mut files = build_pipeline();
    files.push(("other.ktr", build_ktr_with(root_xml, &steps, &[])));
    let project = build_project(&files);
    assert_eq!(
        search(&project, "STAGED", true),
        ["write staged stage.ktr", "read staged export.ktr", "read staged copy.ktr"]
    );
    assert_eq!(search(&project, "orders.amount", true), ["read orders.amount stage.ktr"]);
    assert_eq!(search(&project, "log.m", true), ["write log.m other.ktr"]);
    assert_eq!(search(&project, "trash", true), ["write trash other.ktr", "use trash other.ktr"]);
    assert_eq!(search(&project, "${API_TOKEN}", true), ["define API_TOKEN other.ktr", "read API_TOKEN other.ktr"]);
    assert_eq!(
        search(&project, "export.csv", true),
        ["write data/export.csv export.ktr", "read data/export.csv load/import.ktr"]
    );
    assert_eq!(search(&project, "hunter", false), [""; 0]);
    assert!(!search(&project, "u", false).concat().contains("hunter"));
}

#[test]
fn renames_change_every_reference_and_nothing_else() {
    let build_document = |variable: &str, connection: &str| {
        let root_xml = format!(
            "<info><parameters><parameter><name>{variable}</name></parameter></parameters>\
             <log><trans-log-table><connection>{connection}</connection></trans-log-table></log></info>\
             <connection><name>{connection}</name><server>%%{variable}%%</server></connection>"
        );
        let steps = [
            (
                "read",
                "TableInput",
                &*format!("<connection>{connection}</connection><sql>select db, DAY, ${{{variable}}}, ${{DAYS}}</sql>"),
            ),
            (
                "set",
                "SetVariable",
                &format!(
                    "<fields><field><field_name>DAY</field_name><variable_name>{variable}</variable_name></field></fields>"
                ),
            ),
            ("script", "ScriptValueMod", &format!("<script>var DAY = getVariable('{variable}', '');</script>")),
            ("http", "Rest", "<parameters><parameter><name>DAY</name></parameter></parameters>"),
        ];
        build_ktr_with(&root_xml, &steps, &[])
    };
    let document = build_document("DAY", "db");
    for (kind, from, expected) in [
        (RenameKind::Variable, "DAY", build_document("new", "db")),
        (RenameKind::Connection, "DB", build_document("DAY", "new")),
    ] {
        let rename = ProjectRename { kind, from: from.into(), to: "new".into(), connection: None };
        let rewrite = rename.build_rewrite(ProjectFile { document: &document, root: "", path: "a.ktr" });
        assert_eq!(document.apply(&rewrite.to_batch_edit()).unwrap().to_text(), expected.to_text());
        assert_eq!(rewrite.warnings, [""; 0]);
    }
    assert_eq!(samovar_shared::refactor::rename_variable(&document, "DAY", "DAYS").warnings.len(), 1);
}

#[test]
fn every_traced_value_of_the_samples_has_a_source_or_a_reason() {
    let paths: Vec<String> = SAMPLES.iter().map(|(path, _)| path.to_string_lossy().into_owned()).collect();
    let files: Vec<_> = paths
        .iter()
        .zip(SAMPLES.iter())
        .map(|(path, (_, document))| (path.as_str(), document.clone()))
        .step_by(3)
        .collect();
    let project = build_project(&files);
    let mut node_count = 0;
    for node in project.build_graph().nodes {
        let lineage = project.trace_lineage(&LineageRequest { resource: node.resource, column: None });
        node_count += lineage.list_rows().len();
        for node in lineage.nodes.iter().filter(|node| node.inputs.is_empty() && !lineage.is_truncated) {
            assert!(
                matches!(node.operation, Operation::Column | Operation::Generate | Operation::Unknown(_)),
                "{node:?}"
            );
        }
    }
    assert!(node_count > 100);
}

proptest! {
    #![proptest_config(build_proptest_config(500))]

    #[test]
    fn an_exact_source_of_any_sql_has_one_table(
        words in prop::collection::vec(
            prop::sample::select("select from with as ( ) , . * a t join on union insert into update set = top values ; 'x' ?".split(' ').collect::<Vec<_>>()),
            0..16,
        ),
        prefix in prop::sample::select(vec!["", "select", "select a from", "insert into t"]),
    ) {
        let usage = SqlUsage::from_sql(&format!("{prefix} {}", words.join(" ")), false);
        for source in usage.read_columns.iter().chain(usage.result_columns.iter().flat_map(|column| &column.sources)) {
            prop_assert!(source.resolution != Resolution::Exact || source.tables.len() == 1);
        }
    }
}

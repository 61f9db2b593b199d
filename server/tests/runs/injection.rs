use samovar_shared::document::Document;
use samovar_shared::editing::injection::{Assignment, InjectedValues, inject_values};
use samovar_shared::steps::flow::injection_keys::InjectionKey;
use samovar_shared::value::Value;
use serde_json::json;

use crate::kettle::Ktr;

#[test]
fn every_key_names_a_declared_setting() {
    let mut errors = Vec::new();
    let mut type_count = 0;
    for step_type in samovar_shared::steps::list_step_types() {
        let document = Document::parse(Ktr::new().step("step", step_type.id(), "").to_xml().as_bytes()).unwrap();
        type_count += InjectionKey::list_for_type(step_type.id()).take(1).count();
        for key in InjectionKey::list_for_type(step_type.id()) {
            // Every index of a choice, or else a null, which the older interface applies.
            let codes = key.list_indexed_codes().zip(0..).filter(|(code, _)| *code != "Serializable");
            let indices = codes.map(|(_, index)| Value::Integer(index));
            for value in indices.chain([Value::Null]) {
                let assignment = Assignment { step_index: 0, key, values: InjectedValues::Rows(vec![value]) };
                errors.extend(inject_values(document.clone(), &[assignment]).err());
            }
            // A column is looked up only if its grid has a row.
            let assignment = Assignment { step_index: 0, key, values: InjectedValues::Rows(vec!["0".into()]) };
            errors
                .extend(inject_values(document.clone(), &[assignment]).err().filter(|error| error.contains("has no")));
        }
    }
    assert_eq!((errors, type_count), (Vec::new(), 72));
}

fn build_injection(key: &str, field: &str) -> Ktr {
    let only_b = "<fields><field><name>b</name></field></fields>";
    let template = Ktr::new().step("in", "Dummy", "").step("pick", "SelectValues", only_b).hops(&["in", "pick"]);
    let settings = format!(
        "<filename>${{Internal.Entry.Current.Directory}}/template.ktr</filename><source_step>pick</source_step>\
         <stream_source_step>rows</stream_source_step><stream_target_step>in</stream_target_step>\
         <target_file>filled.ktr</target_file><mappings><mapping><target_step_name>pick</target_step_name>\
         <target_attribute_key>{key}</target_attribute_key><source_step>names</source_step>\
         <source_field>{field}</source_field></mapping></mappings>"
    );
    let ktr = Ktr::new().file("template.ktr", template.to_xml()).grid("names", &["name"], &[&["c"], &["a"]]);
    let ktr = ktr.grid("rows", &["a", "b", "c"], &[&["1", "2", "3"]]).step("inject", "MetaInject", &settings);
    ktr.hops(&["rows", "inject"]).hops(&["names", "inject"])
}

#[test]
fn rows_stream_through_the_filled_template_and_it_is_saved() {
    let ktr = build_injection("FIELD_NAME", "name");
    assert_eq!(ktr.run().get_rows("inject"), &json!([["3", "1"]]));
    assert!(ktr.read_file("filled.ktr").contains("<name>c</name>"));
}

#[test]
fn a_stale_mapping_is_logged_and_does_not_fail_the_run() {
    for (key, field, reason) in [("field_name", "name", "has no such key"), ("FIELD_NAME", "nmae", "have no field")] {
        let output = build_injection(key, field).run();
        assert_eq!(output.get_rows("inject"), &json!([["2"]]));
        assert!(
            output.log.contains(&format!("{key} is not injected")) && output.log.contains(reason),
            "{}",
            output.log
        );
    }
}

#[test]
fn a_choice_is_injected_by_its_description_in_kettle() {
    let document = Document::parse(Ktr::new().step("step", "MemoryGroupBy", "").to_xml().as_bytes()).unwrap();
    let key = InjectionKey::find_all("MemoryGroupBy", "AGGREGATETYPE").unwrap()[0];
    for (description, code) in [("Standard deviation", "STD_DEV"), ("Average (Mean)", "AVERAGE")] {
        let assignment = Assignment { step_index: 0, key, values: InjectedValues::Rows(vec![description.into()]) };
        let injected = inject_values(document.clone(), &[assignment]).unwrap();
        assert!(injected.to_text().contains(&format!("<type>{code}</type>")), "{description}");
    }
}

#[test]
fn an_unknown_choice_fails_the_run() {
    build_injection("META_TYPE", "name").run().assert_failed("inject", "is none of");
}

#[test]
fn steps_with_the_older_interface_accept_no_constants() {
    let steps = [("csv", "CsvInput", "FILENAME"), ("query", "TableInput", "SQL")];
    let template = steps.iter().fold(Ktr::new(), |ktr, (name, kind, _)| ktr.step(name, kind, ""));
    let mappings = steps.map(|(name, _, key)| {
        format!(
            "<mapping><target_step_name>{name}</target_step_name><target_attribute_key>{key}</target_attribute_key>\
             <source_field>for {name}</source_field></mapping>"
        )
    });
    let settings = format!(
        "<filename>template.ktr</filename><target_file>filled.ktr</target_file><no_execution>Y</no_execution>\
         <mappings>{}</mappings>",
        mappings.concat()
    );
    let ktr = Ktr::new().file("template.ktr", template.to_xml()).step("inject", "MetaInject", &settings);
    assert!(ktr.run().log.contains("takes no constant for FILENAME"));
    assert_eq!(["for csv", "for query"].map(|text| ktr.read_file("filled.ktr").contains(text)), [false, true]);
}

/// Injects a list of values into each `step/KEY` of `template`, and returns the rows of its step `last`.
fn run_injected(template: Ktr, columns: &[(&str, &[&str])]) -> serde_json::Value {
    let mut ktr = Ktr::new().file("template.ktr", template.to_xml());
    let mut mappings = String::new();
    for (name, values) in columns {
        let (step, key) = name.split_once('/').unwrap();
        let rows: Vec<_> = values.iter().map(std::slice::from_ref).collect();
        ktr = ktr.grid(name, &["value"], &rows).hops(&[name, "inject"]);
        mappings += &format!(
            "<mapping><target_step_name>{step}</target_step_name><target_attribute_key>{key}</target_attribute_key>\
             <source_step>{name}</source_step><source_field>value</source_field></mapping>"
        );
    }
    let settings =
        format!("<filename>template.ktr</filename><source_step>last</source_step><mappings>{mappings}</mappings>");
    ktr.step("inject", "MetaInject", &settings).run().get_rows("inject").clone()
}

#[test]
fn a_data_grid_and_a_condition_are_injected() {
    let template = Ktr::new().grid("grid", &["old"], &[&["x"]]).step("last", "FilterRows", "").hops(&["grid", "last"]);
    let condition = "<condition><leftvalue>b</leftvalue><function>IS NOT NULL</function></condition>";
    let columns: [(&str, &[&str]); 4] = [
        ("grid/NAME", &["a", "b"]),
        ("grid/TYPE", &["String", "Integer"]),
        ("grid/DATA_VALUE", &["p", "", "q", "2"]),
        ("last/CONDITION", &[condition]),
    ];
    assert_eq!(run_injected(template, &columns), json!([["q", 2]]));
}

#[test]
fn scripts_and_aggregates_are_injected_and_trailing_nulls_add_no_rows() {
    let template = Ktr::new().grid("grid", &["n:Integer"], &[&["1"], &["2"]]);
    let template = template.step("js", "ScriptValueMod", "<compatible>N</compatible>").step("sum", "GroupBy", "");
    let template = template.step("last", "SelectValues", "").hops(&["grid", "js", "sum", "last"]);
    let columns: [(&str, &[&str]); 7] = [
        ("js/SCRIPT", &["var twice = 2 * n;"]),
        ("js/FIELD_NAME", &["twice"]),
        ("js/FIELD_TYPE", &["Integer"]),
        ("sum/AGG_FIELDNAME", &["largest", "count"]),
        ("sum/AGG_SUBJECT", &["twice", "twice"]),
        ("sum/AGG_TYPE", &["Maximum", "Number of Values (N)"]),
        ("last/REMOVE_NAME", &["count", ""]),
    ];
    assert_eq!(run_injected(template, &columns), json!([[4]]));
}

#[test]
fn the_inputs_of_a_multiway_join_are_injected() {
    let template = Ktr::new().grid("left", &["k"], &[&["1"], &["2"]]).grid("right", &["j"], &[&["2"]]);
    let template = template.step("last", "MultiwayMergeJoin", "<join_type>INNER</join_type>");
    let template = template.hops(&["left", "last"]).hops(&["right", "last"]);
    let columns: [(&str, &[&str]); 2] = [("last/INPUT_STEPS", &["left", "right"]), ("last/KEY_FIELDS", &["k", "j"])];
    assert_eq!(run_injected(template, &columns), json!([["2", "2"]]));
}

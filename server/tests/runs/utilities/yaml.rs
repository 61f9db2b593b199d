use serde_json::json;

use super::{build_fields, build_ktr};
use crate::entries::build_tags;
use crate::kettle::{Ktr, RunOutput};

fn read_yaml(text: &str, fields: &[&str]) -> RunOutput {
    let settings = format!("<file><name>a.yaml</name></file>{}", build_fields(fields));
    Ktr::new()
        .step("read", "YamlInput", &settings)
        .step("end", "Dummy", "")
        .hops(&["read", "end"])
        .file("a.yaml", text)
        .run()
}

#[test]
fn each_list_item_is_a_row_and_a_big_number_keeps_its_digits() {
    let fields = ["name=id path=id type=Integer", "name=total path=total type=BigNumber"];
    let text = "- &first {id: 1, total: '1.5'}\n- {id: 2, total: 0.1}\n- {<<: *first, id: 1:30}\n";
    assert_eq!(*read_yaml(text, &fields).get_rows("read"), json!([[1, "1.5"], [2, "0.1"], [90, "1.5"]]));
    assert_eq!(*read_yaml("[a, ~, b]", &["name=Value"]).get_rows("read"), json!([["a"], [null], ["b"]]));
}

#[test]
fn collections_are_formatted_as_in_kettle() {
    let fields = ["name=m path=m", "name=l path=l", "name=n path=n", "name=all"];
    let rows = json!([["{x:  1,y:  [2]}", "[a, '1']\n", "- {k: true}\n", "{m={x=1, y=[2]}, l=[a, 1], n=[{k=true}]}"]]);
    assert_eq!(*read_yaml("m: {x: 1, y: [2]}\nl: [a, '1']\nn: [{k: on}]\n", &fields).get_rows("read"), rows);
}

#[test]
fn invalid_yaml_names_its_file_line_and_field() {
    let fields = ["name=id path=id type=Integer"];
    read_yaml("- id: 1\n- id: x\n", &fields).assert_failed("read", "a.yaml: line 2: field \"id\"");
    read_yaml("id: 1\n  b: [\n", &fields).assert_failed("read", "a.yaml: line 2, column");
    let levels: String = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    read_yaml(&format!("a0: &a0 x\n{levels}"), &fields).assert_failed("read", "with its aliases expanded");
    read_yaml(&"- ".repeat(600), &fields).assert_failed("read", "line 1");
    let settings = build_tags("IsInFields=Y YamlField=text") + &build_fields(&fields);
    let ktr = build_ktr(&["text"], &["id: 1", "id: x", "id: 3"], "YamlInput", &settings).step("bad", "Dummy", "");
    let output = ktr.hops(&["step", "bad"]).on_error("step", "bad", "").run();
    assert_eq!(*output.get_rows("step"), json!([["id: 1", 1], ["id: 3", 3]]));
    assert_eq!(output.get_rows("bad")[0][0], "id: x");
}

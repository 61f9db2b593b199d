//! Get repository names.

use serde_json::{Value as Json, json};

use crate::entries::build_tags;
use crate::kettle::Ktr;

#[test]
fn objects_are_listed_by_directory_then_type_then_name() {
    let directories = "directory=/ name_mask= exclude_name_mask=old.* include_subfolders=Y \
        directory=/sales name_mask=load exclude_name_mask= include_subfolders=N \
        directory=/.. name_mask= exclude_name_mask= include_subfolders=N";
    let transformation = Ktr::new()
        .step("names", "GetRepositoryNames", &format!("<file>{}</file>", build_tags(directories)))
        .step("end", "Dummy", "")
        .hops(&["names", "end"]);
    transformation.run().assert_failed("names", "the run has no repository");
    let names = ["z.ktr", "a.kjb", "old.ktr", "notes.txt", "sales/load.ktr", "sales/daily/load.kjb"];
    let transformation = names.iter().fold(transformation, |files, name| files.file(&format!("repository/{name}"), ""));
    let output = transformation.file("samovar.toml", "repository = \"repository\"\n").run();
    let rows: Vec<Json> =
        output.get_rows("names").as_array().unwrap().iter().map(|row| row.as_array().unwrap()[..5].into()).collect();
    let sales_row = json!(["/sales/load", "/sales", "load", "transformation", "/sales/load.ktr"]);
    let expected_rows = [
        json!(["/z", "/", "z", "transformation", "/z.ktr"]),
        json!(["/a", "/", "a", "job", "/a.kjb"]),
        sales_row.clone(),
        json!(["/sales/daily/load", "/sales/daily", "load", "job", "/sales/daily/load.kjb"]),
        sales_row,
    ];
    assert_eq!(rows, expected_rows);
}

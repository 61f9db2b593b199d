//! Reading and writing text files.

mod conversions;
mod csv_input;
mod encodings;
mod files;
mod fixed_input;
mod get_fields;
mod text_file_input;
mod text_file_output;

use serde_json::Value as Json;

use crate::kettle::Ktr;

/// Each field is `name`, `name:Type`, `name:Type:mask` or `name:Type:mask:<more XML>`.
fn build_fields(specs: &[&str]) -> String {
    let format_field = |spec: &&str| {
        let mut parts = spec.splitn(4, ':');
        let [name, kind, mask, extra_settings] = ["", "String", "", ""].map(|default| parts.next().unwrap_or(default));
        format!("<field><name>{name}</name><type>{kind}</type><format>{mask}</format>{extra_settings}</field>")
    };
    format!("<fields>{}</fields>", specs.iter().map(format_field).collect::<String>())
}

/// Returns a transformation whose CSV input `read` reads `in.csv`. The first tag with a given name takes precedence, so
/// `settings` precedes the defaults.
fn build_csv_input(content: impl AsRef<[u8]>, columns: &[&str], settings: &str) -> Ktr {
    let defaults = "<filename>in.csv</filename><separator>,</separator><enclosure>\"</enclosure><newline_possible>N</newline_possible>";
    Ktr::new().file("in.csv", content).step(
        "read",
        "CsvInput",
        &format!("{settings}{defaults}{}", build_fields(columns)),
    )
}

/// Like [`build_csv_input`], for Text file input.
fn build_text_input(content: impl AsRef<[u8]>, columns: &[&str], settings: &str) -> Ktr {
    let defaults = "<file><name>in.csv</name><type>CSV</type></file><separator>,</separator><enclosure>\"</enclosure><format>mixed</format>";
    Ktr::new().file("in.csv", content).step(
        "read",
        "TextFileInput",
        &format!("{settings}{defaults}{}", build_fields(columns)),
    )
}

/// Adds the step `write` after `read`. It writes `out.txt`, and `file_settings` is added to its `<file>` element.
fn add_text_output(ktr: Ktr, settings: &str, file_settings: &str) -> Ktr {
    let defaults = "<separator>,</separator><enclosure>\"</enclosure><enclosure_fix_disabled>N</enclosure_fix_disabled><format>UNIX</format>";
    let file = format!("<file>{file_settings}<name>out</name><extention>txt</extention></file>");
    ktr.step("write", "TextFileOutput", &format!("{settings}{defaults}{file}")).hops(&["read", "write"])
}

/// Returns the rows of the step `read`, and asserts that they do not depend on the batch size.
#[track_caller]
fn read_rows(ktr: &Ktr) -> Json {
    let rows = ktr.run().get_rows("read").clone();
    assert_eq!(ktr.run_with(&["--batch-rows", "1"]).get_rows("read"), &rows);
    rows
}

#[track_caller]
fn assert_fails(ktr: &Ktr, cause: &str) {
    ktr.run().assert_failed("read", cause);
    ktr.run_with(&["--batch-rows", "1"]).assert_failed("read", cause);
}

const HEADER: &str = "<header>Y</header>";
const GBK: &str = "<encoding>GBK</encoding>";
const LAZY: &str = "<lazy_conversion>Y</lazy_conversion>";
/// 绍兴市 in GBK.
const SHAOXING: &[u8] = b"\xc9\xdc\xd0\xcb\xca\xd0";

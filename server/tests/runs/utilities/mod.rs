//! The file, validation and statistics steps and entries, mainly where Kettle has a defect.

mod cube;
mod files;
mod rows;
mod yaml;

use crate::entries::build_tags;
use crate::kettle::Ktr;

/// Builds the steps `in` → `step`. A row's cells are separated by `|`.
fn build_ktr(fields: &[&str], rows: &[&str], step_type: &str, settings: &str) -> Ktr {
    let rows: Vec<Vec<&str>> = rows.iter().map(|row| row.split('|').collect()).collect();
    let rows: Vec<&[&str]> = rows.iter().map(Vec::as_slice).collect();
    Ktr::new().grid("in", fields, &rows).step("step", step_type, settings).hops(&["in", "step"])
}

/// Builds a `<fields>` list from the `tag=value` pairs of each field.
fn build_fields(fields: &[&str]) -> String {
    let fields: String = fields.iter().map(|pairs| format!("<field>{}</field>", build_tags(pairs))).collect();
    format!("<fields>{fields}</fields>")
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

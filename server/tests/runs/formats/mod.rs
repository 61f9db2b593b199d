//! JSON, XML, workbooks and HTTP.

mod avro;
mod edifact;
mod http;
mod json;
mod parquet;
mod tables;
mod workbook_parts;
mod workbooks;
mod xml;
mod xml_validation;
mod xslt;

/// Builds a `<fields>` list from each field's name and the XML of its other settings.
fn build_fields(entries: &[(&str, &str)]) -> String {
    let format_field = |(name, settings): &(&str, &str)| format!("<field><name>{name}</name>{settings}</field>");
    format!("<fields>{}</fields>", entries.iter().map(format_field).collect::<String>())
}

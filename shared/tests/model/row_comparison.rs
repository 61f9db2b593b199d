use samovar_shared::api::review::RevisionStream;
use samovar_shared::api::rows::{Column, ColumnProfile, RowSample, StreamRole};
use samovar_shared::review::{list_written_columns, rows};
use samovar_shared::value::{Field, Fields, ValueType};

use crate::files::build_ktr;

/// `rows` has the form "1a 2b": spaces separate rows, and each character is a cell.
fn build_stream(names: &str, rows: &str) -> [RevisionStream; 1] {
    let build_column = |(index, name): (usize, &str)| Column {
        name: name.into(),
        kind: ValueType::String,
        mask: String::new(),
        origin: String::new(),
        change: None,
        cells: rows.split(' ').map(|row| Some(row[index..=index].to_owned())).collect(),
        profile: ColumnProfile::default(),
    };
    let row_count = rows.split(' ').count();
    let columns = names.split(' ').enumerate().map(build_column).collect();
    [RevisionStream {
        rows: RowSample { role: StreamRole::Output, row_count: row_count as u64, sample_row_count: row_count, columns },
        written_columns: None,
    }]
}

#[test]
fn rows_are_paired_by_a_unique_key_and_never_by_position() {
    for (names, before, after, expected) in [
        // A filter that selects other rows, of the same customers.
        ("customer id status", "a1p b3p c5p", "a2o b4o c6o", "3 rows added, 3 removed"),
        ("order customer status", "1ap 3bp 5cp", "2ao 4bo 6co", "3 rows added, 3 removed"),
        // A row number beside the real key.
        ("row_id order_id", "1a 2b 3c", "1b 2c 3d", "2 rows changed, 1 added, 1 removed"),
        ("region month total", "n1a n2b s1c s2d", "n2x s1y s2z t1a", "3 rows changed, 1 added, 1 removed"),
        ("name email", "ax by cz", "Ax By Cz", "3 rows changed"),
        ("total", "1", "2", "1 row changed"),
        ("status city", "pa pa", "ob ob", "2 rows added, 2 removed"),
    ] {
        let [before, after] = [before, after].map(|rows| build_stream(names, rows));
        assert_eq!(rows::compare_streams(&before, &after)[0].format_summary(), expected, "{names}");
    }
}

#[test]
fn each_writer_lists_its_columns_under_their_written_names() {
    let mut input = Fields::default();
    input.extend(["id", "total"].map(|name| Field::new(name, ValueType::Number)));
    for (step_type, settings, expected) in [
        (
            "TextFileOutput",
            "<fields><field><name>total</name><format>0.00</format></field></fields>",
            "total Format: 0.00",
        ),
        ("ExcelOutput", "<fields><field><name>total</name><format>0%</format></field></fields>", "total Format: 0%"),
        ("TypeExitExcelWriterStep", "<fields><field><name>total</name><title>Sum</title></field></fields>", "Sum "),
        ("JsonOutput", "<fields><field><name>total</name><element>sum</element></field></fields>", "sum "),
        ("XMLOutput", "<fields><field><name>total</name><element>sum</element></field></fields>", "sum "),
        ("InsertUpdate", "<lookup><value><name>sum</name><rename>total</rename></value></lookup>", "sum "),
        (
            "TableOutput",
            "<specify_fields>Y</specify_fields><fields><field><column_name>sum</column_name><stream_name>total</stream_name></field></fields>",
            "sum ",
        ),
    ] {
        let columns = list_written_columns(&build_ktr(&[("write", step_type, settings)], &[]), 0, &input).unwrap();
        let actual: Vec<_> = columns
            .iter()
            .map(|column| (column.field_index, format!("{} {}", column.field.name, column.format_description)))
            .collect();
        assert_eq!(actual, [(1, expected.to_owned())], "{step_type}");
    }
}

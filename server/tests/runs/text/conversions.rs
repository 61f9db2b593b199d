//! Values and rows that a reader cannot convert without loss or ambiguity.

use super::*;

const CONTINUED_LINES: &str = "<newline_possible>Y</newline_possible>";

#[test]
fn a_short_row_does_not_consume_the_next() {
    let ktr = build_csv_input("a,b,c\n0,x,y\n1,a\n2,b,x\n", &["a", "b", "c"], &format!("{HEADER}{CONTINUED_LINES}"));
    assert_fails(&ktr, "in.csv, line 3: the line has fewer than 3 columns, and with the next it has more");
    // This may be one row with a line break in its first value, as Kettle reads it.
    let log = build_csv_input("0,x,y\n1\n2,b,x\n", &["a", "b", "c"], CONTINUED_LINES).run().log;
    assert!(log.contains("in.csv, line 2: the line has fewer than 3 columns, so its line end"), "{log}");
}

#[test]
fn the_first_dropped_fraction_of_a_field_is_logged() {
    let content = "1\n2.00\n".repeat(40) + "10.75\n" + &"3.5\n".repeat(40);
    let readers = [
        build_csv_input(&content, &["n:Integer"], ""),
        build_csv_input(&content, &["n:Integer"], LAZY),
        build_text_input(&content, &["n:Integer"], ""),
    ];
    for ktr in readers {
        let log = ktr.run_with(&["--batch-rows", "1"]).log;
        assert!(log.contains("in.csv, line 81, field \"n\": \"10.75\" is read as the Integer 10"), "{log}");
        assert_eq!(log.matches("is read as the Integer").count(), 1, "{log}");
    }
}

#[test]
fn a_lazy_value_fails_with_its_source_after_a_sort_that_spills() {
    let condition = "<compare><condition><leftvalue>n</leftvalue><function>IS NULL</function></condition></compare>";
    let ktr = build_csv_input("k,n\nb,1\nc,2\na,12kg\n", &["k", "n:Integer"], &format!("{HEADER}{LAZY}"))
        .step("sort", "SortRows", &build_fields(&["k"]))
        .step("filter", "FilterRows", condition)
        .hops(&["read", "sort", "filter"]);
    ktr.run_with(&["--batch-rows", "1", "--memory", "0"])
        .assert_failed("filter", "in.csv, line 4, field \"n\": \"12kg\"");
    let preview = ktr.capture_output("preview test.ktr read");
    assert!(preview.contains("<invalid: \"12kg\">") && !preview.contains("<null>"), "{preview}");
}

#[test]
fn a_lazy_value_that_is_not_converted_is_written_as_it_was_read() {
    let ktr = add_text_output(build_csv_input("1\n12kg\n", &["n:Integer"], LAZY), "", "<fast_dump>Y</fast_dump>");
    ktr.run().get_rows("write");
    assert_eq!(ktr.read_file("out.txt"), "1\n12kg\n");
}

//! EDI to XML.

use serde_json::json;

use crate::kettle::Ktr;

#[test]
fn converts_segments_and_rejects_malformed_messages() {
    let rows: [&[&str]; 4] = [&["UNA:+.? '\nUNB:1+a?+<é??:+'\n UNZ'"], &["UNB+a'\nUNZ+b"], &["UNB+a?b'"], &["<x>+1'"]];
    let output = Ktr::new()
        .grid("in", &["edi"], &rows)
        .step("edi", "TypeExitEdi2XmlStep", "<inputfield>edi</inputfield><outputfield/>")
        .step("out", "Dummy", "")
        .step("rejected", "Dummy", "")
        .hops(&["in", "edi", "out"])
        .on_error("edi", "rejected", "")
        .run();
    let expected = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<edifact>\n\t<UNB>\n\t\t<index>1</index>\n\
        \t\t<element>\n\t\t\t<value>a+&lt;&#233;?</value>\n\t\t\t<value></value>\n\t\t</element>\n\
        \t\t<element>\n\t\t\t<value></value>\n\t\t</element>\n\t</UNB>\n\t<UNZ>\n\t</UNZ>\n</edifact>";
    assert_eq!(output.get_rows("out"), &json!([[expected]]));
    let causes = ["line 2, column 6: expected the segment terminator", "release character", "expected a segment tag"];
    for (index, cause) in causes.into_iter().enumerate() {
        let message = output.get_rows("rejected")[index][1].as_str().unwrap();
        assert!(message.contains(cause), "{message}");
    }
}

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use super::{build_fields, build_ktr};
use crate::entries::build_tags;
use crate::kettle::Ktr;

#[test]
fn aggregate_rows_selects_the_true_extremes_and_a_leading_null() {
    let fields = build_fields(&[
        "name=n rename=min type=MIN",
        "name=n rename=max type=MAX",
        "name=n rename=first type=?",
        "name=n rename=mean type=AVERAGE",
    ]);
    let ktr = build_ktr(
        &["n:Number:0.#"],
        &["", "2.5", "-1", "6"],
        "AggregateRows",
        &fields.replace('?', "FIRST INCLUDING NULL"),
    );
    assert_eq!(*ktr.run().get_rows("step"), json!([[-1.0, 6.0, null, 2.5]]));
}

#[test]
fn undefined_univariate_statistics_are_null() {
    let settings = "<univariate_stats><source_field_name>n</source_field_name></univariate_stats>";
    for (values, expected) in [
        (&["-1", "-5", "-3"][..], json!([[3.0, -3.0, 2.0, -5.0, -1.0, -3.0]])),
        (&["7"], json!([[1.0, 7.0, null, 7.0, 7.0, 7.0]])),
        (&["", ""], json!([[0.0, null, null, null, null, null]])),
    ] {
        let ktr = build_ktr(&["n:Integer"], values, "UnivariateStats", settings);
        assert_eq!(*ktr.run_with(&["--batch-rows", "1", "--memory", "0"]).get_rows("step"), expected);
    }
}

#[test]
fn a_short_card_number_is_not_valid() {
    let settings = build_tags("fieldname=n resultfieldname=valid cardtype=type");
    let output = build_ktr(&["n"], &["0", "378282246310005"], "CreditCardValidator", &settings).run();
    assert_eq!(*output.get_rows("step"), json!([["0", false, null], ["378282246310005", true, "American Express"]]));
}

#[test]
fn aes_matches_the_standard_vector_and_cbc_is_refused() {
    // FIPS 197, appendix C.1.
    let key = "000102030405060708090a0b0c0d0e0f";
    let run_cipher = |settings: &str| {
        let settings =
            build_tags(&format!("algorithm=AES secretKey={key} messageField=m resultfieldname=r {settings}"));
        build_ktr(&["m"], &["69c4e0d86a7b0430d8cdb78070b4c55a"], "SymmetricCryptoTrans", &settings).run()
    };
    let output = run_cipher("operation_type=decrypt schema=AES/ECB/NoPadding outputResultAsBinary=Y");
    assert_eq!(output.get_rows("step")[0][1], "00112233445566778899aabbccddeeff");
    let output = run_cipher("operation_type=decrypt schema=AES");
    output.assert_failed("step", "invalid length or padding");
    assert!(!output.log.contains(key));
    let output = run_cipher("schema=AES/CBC/PKCS5Padding");
    assert!(
        output.recording["status"] == "unsupported" && output.log.contains("initialization vector"),
        "{}",
        output.log
    );
}

#[test]
fn the_smtp_check_reports_the_reply_to_the_recipient() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = listener.local_addr().unwrap();
    let server = std::thread::spawn(move || {
        for mut stream in listener.incoming().take(2).map(Result::unwrap) {
            stream.write_all(b"220 ready\r\n").unwrap();
            for line in BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok) {
                assert_ne!(line, "DATA");
                _ = stream.write_all(if line == "RCPT TO:<bob@a.test>" { b"550 unknown\r\n" } else { b"250 ok\r\n" });
            }
        }
    });
    let settings = format!(
        "emailfield=a resultfieldname=valid errorsFieldName=error smtpCheck=Y emailSender=me@a.test defaultSMTP={endpoint}"
    );
    let output = build_ktr(&["a"], &["ann@a.test", "bob@a.test"], "MailValidator", &build_tags(&settings)).run();
    let expected = json!([["ann@a.test", true, null], ["bob@a.test", false, "the server replied 550 unknown"]]);
    assert_eq!(*output.get_rows("step"), expected);
    server.join().unwrap();
}

#[test]
fn single_threader_keeps_counters_between_batches_and_rejects_a_failed_batch() {
    let build_caller = |last_type: &str, last_settings: &str| {
        let callee = Ktr::new()
            .step("inject", "Injector", "")
            .step("sort", "SortRows", &build_fields(&["name=n ascending=Y"]))
            .step(
                "number",
                "Sequence",
                &build_tags("valuename=id use_counter=Y start_at=1 increment_by=1 max_value=99"),
            )
            .step("last", last_type, last_settings)
            .hops(&["inject", "sort", "number", "last"]);
        let settings = build_tags("filename=sub.ktr batch_size=2 inject_step=inject retrieve_step=last");
        build_ktr(&["n"], &["2", "1", "x", "3", "4"], "SingleThreader", &settings).file("sub.ktr", callee.to_xml())
    };
    let expected = json!([["1", 1], ["2", 2], ["3", 3], ["x", 4], ["4", 5]]);
    assert_eq!(*build_caller("Dummy", "").run().get_rows("step"), expected);
    let ktr = build_caller("SelectValues", "<fields><meta><name>n</name><type>Integer</type></meta></fields>");
    let output = ktr.step("bad", "Dummy", "").hops(&["step", "bad"]).on_error("step", "bad", "").run();
    assert_eq!(*output.get_rows("step"), json!([[1, 1], [2, 2], [4, 5]]));
    assert_eq!([&output.get_rows("bad")[0][0], &output.get_rows("bad")[1][0]], ["x", "3"]);
    build_caller("TextFileOutput", "<file><name>out</name></file>")
        .run()
        .assert_failed("step", "keeps its state between batches");
}

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use samovar_core::batch::{Batch, BatchBuilder};
use samovar_formats::cube::{CubeReader, encode_header, encode_rows};
use samovar_shared::value::{Decimal, Field, Fields, FormatSettings, Trim, Value, ValueType, format_ip_address};

use super::compress;
use crate::kettle::Ktr;

fn generate_value(kind: ValueType) -> BoxedStrategy<Value<'static>> {
    let value = match kind {
        ValueType::Integer => any::<i64>().prop_map(Value::Integer).boxed(),
        ValueType::Number => any::<f64>().prop_map(Value::Number).boxed(),
        ValueType::BigNumber => {
            (any::<i128>(), -40..40).prop_map(|(digits, scale)| Decimal::from_i128(digits, scale).into()).boxed()
        }
        ValueType::Date => any::<i64>().prop_map(Value::Date).boxed(),
        ValueType::Timestamp => (-(1_i128 << 70)..1 << 70).prop_map(Value::Timestamp).boxed(),
        ValueType::Boolean => any::<bool>().prop_map(Value::Boolean).boxed(),
        ValueType::Binary => any::<Vec<u8>>().prop_map(Value::from).boxed(),
        ValueType::InternetAddress => {
            any::<std::net::IpAddr>().prop_map(|address| format_ip_address(address).into()).boxed()
        }
        _ => any::<String>().prop_map(Value::from).boxed(),
    };
    prop_oneof![1 => Just(Value::Null), 4 => value].boxed()
}

fn generate_batch() -> impl Strategy<Value = Batch> {
    prop::collection::vec(prop::sample::select(&ValueType::ALL[..]), 0..6).prop_flat_map(|kinds| {
        let build_field = |(index, kind): (usize, &ValueType)| {
            let field = Field::new(format!("é{index}"), *kind).with_symbols(",", ".", "€");
            Field {
                length: 9,
                precision: field.get_effective_precision(),
                trim: Trim::ALL[index % 4],
                descending: index == 1,
                ..field
            }
        };
        let fields: Arc<Fields> = Arc::new(kinds.iter().enumerate().map(build_field).collect());
        let row: Vec<_> = kinds.into_iter().map(generate_value).collect();
        prop::collection::vec(row, 0..8).prop_map(move |rows| {
            let mut builder = BatchBuilder::new(fields.clone());
            rows.into_iter().for_each(|row| builder.push(row).unwrap());
            builder.finish()
        })
    })
}

fn encode_file(batch: &Batch) -> Vec<u8> {
    [encode_header(batch.fields(), &FormatSettings::default()).unwrap(), encode_rows(batch).unwrap()].concat()
}

/// Returns each row as a batch, and whether the file ended without an error.
fn decode_file(bytes: &[u8]) -> (Vec<Batch>, bool) {
    let Ok(mut reader) = CubeReader::new(bytes, &FormatSettings::default()) else { return (Vec::new(), false) };
    let mut rows = Vec::new();
    loop {
        match reader.read_batch(3) {
            Ok(Some(batch)) => rows.extend(batch.chunks(1)),
            result => return (rows, result.is_ok()),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_cube_round_trips_and_a_cut_inside_a_row_is_an_error(batch in generate_batch(), cut: prop::sample::Index) {
        let bytes = encode_file(&batch);
        let (rows, is_complete) = decode_file(&bytes);
        prop_assert!(is_complete && rows.len() == batch.len());
        for (index, row) in rows.iter().enumerate() {
            prop_assert_eq!(row.fields(), batch.fields());
            prop_assert_eq!(format!("{:?}", Vec::from_iter(row.iter_row(0))), format!("{:?}", Vec::from_iter(batch.iter_row(index))));
        }
        let length = cut.index(bytes.len());
        let (rows, is_complete) = decode_file(&bytes[..length]);
        prop_assert_eq!(is_complete, length == encode_file(&batch.slice(0, rows.len())).len());
    }
}

#[test]
fn a_truncated_cube_fails_with_its_file_row_and_field() {
    let fields = Arc::new(Fields::from(vec![Field::new("id", ValueType::Integer)]));
    let bytes = encode_file(&Batch::repeat(fields, &[Value::Integer(1)], 3).unwrap());
    let compressed = compress(&bytes);
    for (content, cause) in [
        (compress(&bytes[..bytes.len() - 1]), "a.cube: row 3: field \"id\": the file is truncated"),
        (compressed[..compressed.len() - 4].to_vec(), "a.cube"),
        (compress(b"id;name\n"), "the header is not that of Serialize to file"),
    ] {
        let ktr = Ktr::new().step("read", "CubeInput", "<file><name>a.cube</name></file>").step("end", "Dummy", "");
        ktr.hops(&["read", "end"]).file("a.cube", content).run().assert_failed("read", cause);
    }
}

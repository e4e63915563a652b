use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::read::{MapReading, Nson};
use super::*;
use crate::error::ErrorKind;
use crate::limits;
use crate::value::{Encoder, OwnedValue, encoding};

fn json(text: &str) -> OwnedValue {
    OwnedValue::from_json(text).unwrap()
}

fn put() -> Vec<u8> {
    let row = json(r#"{"id":-376,"tags":["a",2.5,null,true,{"n":1e400}],"big":9007199254740993}"#);
    let write =
        request::WriteRequest { row: Some(row), ttl: Some("2 DAYS".into()), ..Default::default() };
    let batch =
        request::WriteMultipleRequest { count: 1, operations: vec![write], durability: None };
    encode_request(&Header::new(Opcode::WriteMultiple, Some("t"), 100), &batch)
}

#[test]
fn packed_numbers_have_the_bytes_that_the_sdks_send() {
    let cases: [(i64, &[u8]); 7] = [
        (0, &[0x7f]),
        (120, &[0xf7]),
        (121, &[0xf8, 0]),
        (377, &[0xf9, 1, 0]),
        (-120, &[0x07, 0xff]),
        (-375, &[0x07, 0]),
        (-376, &[0x06, 0xfe, 0xff]),
    ];
    for (number, bytes) in cases {
        let mut written = Vec::new();
        write::packed(number, &mut written);
        assert_eq!(written, bytes, "{number}");
    }
    let padded = [0x04, 0xff, 0xff, 0xff, 0xff];
    assert_eq!(read::packed(&mut &padded[..]), Ok(-120));
    assert!(read::packed(&mut &[0xff; 9][..]).is_err());
}

#[test]
fn a_result_keeps_the_order_of_its_columns_and_the_digits_of_its_timestamps() {
    let mut bytes = Vec::new();
    let mut map = write::NsonContainer::map(&mut bytes);
    map.field("z").push(tag::NULL);
    for (name, tag, text) in
        [("t", tag::TIMESTAMP, "2020-01-02T03:04:05.60+01:00"), ("n", tag::NUMBER, "1.50E+30")]
    {
        let out = map.field(name);
        out.push(tag);
        write::sized(text.as_bytes(), out);
    }
    map.end();
    let row = WireRow::read(Nson::take(&mut &bytes[..]).unwrap()).unwrap();
    assert_eq!(row.0.to_string(), r#"{"z":null,"t":"2020-01-02T02:04:05.60Z","n":1.5E+30}"#);
}

#[test]
fn failures_read_back_in_both_formats() {
    for code in [ErrorCode::TableNotFound, ErrorCode::UnsupportedProtocol, ErrorCode::Other(99)] {
        let failure = Failure::new(code, "no");
        assert_eq!(
            decode_response::<response::GetResponse>(&failure.clone().encode()),
            Ok(Err(failure))
        );
    }
}

#[test]
fn other_serial_versions_are_refused() {
    let mut body = put();
    body[1] = 3;
    assert_eq!(decode_request(&body).unwrap_err().code, ErrorCode::UnsupportedProtocol);
}

#[test]
fn deep_nesting_is_refused() {
    let nested = |levels: u32| {
        let header =
            |level| [&[tag::ARRAY][..], &u32::to_be_bytes(level * 9 + 5), &[0, 0, 0, 1]].concat();
        let bytes: Vec<u8> = (0..levels).rev().flat_map(header).chain([tag::NULL]).collect();
        Nson::take(&mut &bytes[..]).unwrap().encode(MapReading::Input, &mut Encoder::default())
    };
    assert_eq!(nested(limits::NESTING as u32), Ok(()));
    assert_eq!(nested(100_000).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn every_truncation_is_a_bad_message() {
    let body = put();
    for size in 0..body.len() {
        assert_eq!(decode_request(&body[..size]).unwrap_err().code, ErrorCode::BadMessage);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn packed_numbers_read_back(number: i64, shift in 0..64) {
        let mut bytes = Vec::new();
        write::packed(number >> shift, &mut bytes);
        prop_assert_eq!(read::packed(&mut &bytes[..]), Ok(number >> shift));
    }

    #[test]
    fn a_damaged_request_is_refused_or_well_formed(damage: [(prop::sample::Index, u8); 2]) {
        let mut body = put();
        for (position, byte) in damage {
            *position.get_mut(&mut body) = byte;
        }
        if let Ok(batch) = decode_request(&body).and_then(|it| it.payload::<request::WriteMultipleRequest>()) {
            for row in batch.operations.iter().filter_map(|write| write.row.as_ref()) {
                prop_assert!(encoding::is_well_formed(row.get()));
                let again = encode_response(row);
                let again = OwnedValue::read(Nson::take(&mut &again[..])?)?;
                prop_assert_eq!(again.to_string(), row.to_string());
            }
        }
    }
}

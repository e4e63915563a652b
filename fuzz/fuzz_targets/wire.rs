//! Any bytes are decoded as a request or a response, or refused, without a panic.
#![no_main]

use nosqlsh::OwnedValue;
use nosqlsh::internal::wire::read::Nson;
use nosqlsh::internal::wire::{self, Wire, request, response};

/// Tries the bytes as each message directly, so the fuzzer need not guess a frame first.
macro_rules! read_as {
    ($bytes:expr, $($message:ty),*) => {$(
        drop(Nson::take(&mut &*$bytes).and_then(<$message>::read));
    )*};
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(wire::decode_request(bytes));
    drop(wire::decode_response::<response::QueryResponse>(bytes));
    read_as!(
        bytes,
        request::GetRequest,
        request::WriteRequest,
        request::WriteMultipleRequest,
        request::MultiDeleteRequest,
        request::PrepareRequest,
        request::QueryRequest,
        request::TableRequest,
        request::SystemRequest
    );
    if let Ok(value) = Nson::take(&mut &*bytes).and_then(OwnedValue::read) {
        drop(value.to_string());
    }
});

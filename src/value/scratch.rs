//! Buffers that each thread reuses, so that building a value allocates only in the arena.

use std::cell::Cell;

use super::{Arena, Encoder, Value};
use crate::error::Result;

/// A buffer that has grown past this many bytes is freed after use.
const KEPT_BYTES: usize = 1 << 20;

thread_local! {
    static ENCODER: Cell<Encoder> = Cell::default();
    static BYTES: Cell<Vec<u8>> = Cell::default();
}

/// The value that `build` writes.
pub fn build_value<'a>(
    arena: &'a Arena,
    build: impl FnOnce(&mut Encoder) -> Result<()>,
) -> Result<Value<'a>> {
    let mut encoder = ENCODER.take();
    let value = build(&mut encoder).map(|()| encoder.finish(arena));
    if encoder.bytes().len() <= KEPT_BYTES {
        encoder.clear();
        ENCODER.set(encoder);
    }
    value
}

/// Lends an empty buffer to `work`.
pub fn with_bytes<T>(work: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let mut bytes = BYTES.take();
    let result = work(&mut bytes);
    if bytes.capacity() <= KEPT_BYTES {
        bytes.clear();
        BYTES.set(bytes);
    }
    result
}

/// The UTF-8 text that `build` writes.
pub fn build_text(arena: &Arena, build: impl FnOnce(&mut Vec<u8>)) -> &str {
    with_bytes(|bytes| {
        build(bytes);
        &*arena.alloc_str(str::from_utf8(bytes).unwrap_or_default())
    })
}

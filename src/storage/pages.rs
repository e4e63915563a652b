//! The file as bytes at offsets.

/// The size of redb's pages. Larger ones are multiples of it.
pub(super) const PAGE: usize = 4096;

/// Copies what two stretches of the file, each with its offset, have in common.
pub(super) fn copy_overlap((start, bytes): (u64, &[u8]), (offset, out): (u64, &mut [u8])) {
    let (from, to) =
        (offset.max(start), (offset + out.len() as u64).min(start + bytes.len() as u64));
    if from < to {
        let overlap = |base: u64| (from - base) as usize..(to - base) as usize;
        out[overlap(offset)].copy_from_slice(&bytes[overlap(start)]);
    }
}

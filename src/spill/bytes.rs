//! Fast comparison and prefetching of keys and records.

use std::cmp::Ordering;

/// The first 8 bytes of `key` as a number. If two such numbers differ, they order their keys.
#[inline(always)]
pub fn leading_bytes(key: &[u8]) -> u64 {
    // Two loads that may overlap cover any length without a loop.
    let last_bit = 64 - 8 * key.len().min(8);
    match (key.first_chunk(), key.first_chunk().zip(key.last_chunk()), key) {
        (Some(first), ..) => u64::from_be_bytes(*first),
        (_, Some((first, last)), _) => {
            u64::from(u32::from_be_bytes(*first)) << 32
                | u64::from(u32::from_be_bytes(*last)) << last_bit
        }
        (.., [first, .., last] | [first @ last]) => {
            u64::from(*first) << 56
                | u64::from(key[key.len() / 2]) << (56 - 8 * (key.len() / 2))
                | u64::from(*last) << last_bit
        }
        _ => 0,
    }
}

/// The same as `a.cmp(b)`, but avoids `memcmp` for keys that are short or differ early.
#[inline(always)]
pub fn compare_keys(a: &[u8], b: &[u8]) -> Ordering {
    let by_rest = || if a.len().min(b.len()) <= 8 { a.len().cmp(&b.len()) } else { a.cmp(b) };
    leading_bytes(a).cmp(&leading_bytes(b)).then_with(by_rest)
}

/// How many records to [`prefetch`] at once.
pub const PREFETCH_COUNT: usize = 32;

/// Loads the records that start at `offsets` into the CPU cache, so that their cache misses
/// overlap.
#[inline]
pub fn prefetch(bytes: &[u8], offsets: impl Iterator<Item = usize>) {
    let byte = |offset: usize| bytes.get(offset).copied().unwrap_or(0);
    std::hint::black_box(offsets.fold(0, |all, at| all ^ byte(at) ^ byte(at.saturating_add(48))));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn keys_compare_as_their_bytes_do(
            shared in prop::collection::vec(0..3_u8, 0..10),
            tails in prop::collection::vec(prop::collection::vec(0..3_u8, 0..4), 9),
        ) {
            let keys: Vec<_> = tails.iter().map(|tail| [&shared[..], tail].concat()).collect();
            for (a, b) in keys.iter().flat_map(|a| keys.iter().map(move |b| (a, b))) {
                prop_assert_eq!(compare_keys(a, b), a.cmp(b));
                prop_assert_eq!(&leading_bytes(a).to_be_bytes()[..], &[a, &[0; 8][..]].concat()[..8]);
            }
        }
    }
}

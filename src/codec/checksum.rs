//! The checksum that ends every stored value. redb checks its own only when it is asked to.

use rapidhash::v3::{DEFAULT_RAPID_SECRETS, rapidhash_v3, rapidhash_v3_inline};

/// The bytes that a checksum takes.
const BYTES: usize = 4;

/// Computes the checksums of one tree. They cover its name, so no entry passes in another tree.
#[derive(Clone, Copy, Debug)]
pub struct Checksum(u64);

impl Checksum {
    /// The checksum of the tree with this name.
    pub fn of_tree(name: &str) -> Self {
        Checksum(rapidhash_v3(name.as_bytes()))
    }

    #[inline(always)]
    fn of(self, key: &[u8], value: &[u8]) -> [u8; BYTES] {
        ((self.0 ^ hash(key) >> 32 ^ hash(value)) as u32).to_le_bytes()
    }

    /// Makes `out` hold `value` as it is stored under `key`.
    #[inline]
    pub fn seal<'o>(self, key: &[u8], value: &[u8], out: &'o mut Vec<u8>) -> &'o [u8] {
        out.clear();
        out.extend_from_slice(value);
        out.extend_from_slice(&self.of(key, value));
        out
    }

    /// The value without its checksum, if that matches.
    #[inline(always)]
    pub fn verify<'v>(self, key: &[u8], stored: &'v [u8]) -> Option<&'v [u8]> {
        let (value, checksum) = stored.split_last_chunk()?;
        (*checksum == self.of(key, value)).then_some(value)
    }
}

/// [`rapidhash_v3`], inlined into scans.
#[inline(always)]
fn hash(bytes: &[u8]) -> u64 {
    rapidhash_v3_inline::<true, false, false>(bytes, &DEFAULT_RAPID_SECRETS)
}

/// The version of a schema after one of its records is set to `value`, or removed if that is empty.
///
/// It is a hash, not a counter, so that neither another database nor a change that was rolled back
/// can give the same version to a different schema.
pub fn next_schema_version(version: u64, key: &[u8], value: &[u8]) -> u64 {
    rapidhash_v3(&[version, rapidhash_v3(key), rapidhash_v3(value)].map(u64::to_le_bytes).concat())
}

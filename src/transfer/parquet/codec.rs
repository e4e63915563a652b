//! Decompresses pages within a limit. The `parquet` crate would trust the size in a page's header,
//! or for some codecs set no bound at all.

use std::io::Read;

use parquet::basic::Compression;

use super::unreadable;
use crate::error::Result;

/// LZ4 cannot compress by more than this factor.
const LZ4_RATIO: usize = 255;

/// Appends what `input` stands for to `out`. Returns false, and stops, if that is over `limit` bytes.
pub(super) fn decompress(
    codec: Compression,
    input: &[u8],
    limit: usize,
    out: &mut Vec<u8>,
) -> Result<bool> {
    let start = out.len();
    let mut copy = |stream: &mut dyn Read| {
        let size = stream.take(limit as u64 + 1).read_to_end(out).map_err(unreadable)?;
        Ok(size <= limit)
    };
    match codec {
        // A page of nothing but nulls may have no values to compress.
        _ if input.is_empty() => Ok(true),
        Compression::UNCOMPRESSED => copy(&mut &*input),
        Compression::GZIP(_) => copy(&mut flate2::bufread::MultiGzDecoder::new(input)),
        Compression::ZSTD(_) => copy(&mut zstd::Decoder::with_buffer(input)?),
        Compression::BROTLI(_) => copy(&mut brotli_decompressor::Decompressor::new(input, 4096)),
        Compression::SNAPPY => {
            let size = snap::raw::decompress_len(input).map_err(unreadable)?;
            if size <= limit {
                out.resize(start + size, 0);
                snap::raw::Decoder::new()
                    .decompress(input, &mut out[start..])
                    .map_err(unreadable)?;
            }
            Ok(size <= limit)
        }
        // Writers have used this name for three layouts.
        Compression::LZ4 if input.starts_with(&[0x04, 0x22, 0x4d, 0x18]) => {
            copy(&mut lz4_flex::frame::FrameDecoder::new(input))
        }
        Compression::LZ4 if let Some(blocks) = hadoop_blocks(input) => {
            blocks.into_iter().try_fold(true, |fits, block| {
                Ok(fits && lz4_block(block, limit - (out.len() - start), out)?)
            })
        }
        Compression::LZ4 | Compression::LZ4_RAW => lz4_block(input, limit, out),
        Compression::LZO => Err(unreadable("LZO compression is not supported")),
    }
}

/// The blocks of `input`, if each has Hadoop's header: its two sizes, the compressed one last.
fn hadoop_blocks(mut input: &[u8]) -> Option<Vec<&[u8]>> {
    let mut blocks = Vec::new();
    while !input.is_empty() {
        let size = u32::from_be_bytes(*input.split_off(..8)?.last_chunk()?);
        blocks.push(input.split_off(..size as usize).filter(|block| !block.is_empty())?);
    }
    Some(blocks)
}

/// A block does not tell its size, so the room for it doubles until it fits.
fn lz4_block(input: &[u8], limit: usize, out: &mut Vec<u8>) -> Result<bool> {
    let (start, most) = (out.len(), limit.min(input.len().saturating_mul(LZ4_RATIO)));
    let mut room = most.min(4 * input.len());
    loop {
        out.resize(start + room, 0);
        match lz4_flex::block::decompress_into(input, &mut out[start..]) {
            Ok(size) => {
                out.truncate(start + size);
                return Ok(true);
            }
            Err(lz4_flex::block::DecompressError::OutputTooSmall { .. }) if room < most => {
                room = most.min(2 * room);
            }
            Err(lz4_flex::block::DecompressError::OutputTooSmall { .. }) => return Ok(false),
            Err(error) => return Err(unreadable(error)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn every_codec_stops_at_the_limit() {
        let page = vec![7; 100_000];
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        let mut frame = lz4_flex::frame::FrameEncoder::new(Vec::new());
        gzip.write_all(&page).and_then(|()| frame.write_all(&page)).unwrap();
        let half = lz4_flex::block::compress(&page[..50_000]);
        let hadoop = [&50_000_u32.to_be_bytes()[..], &(half.len() as u32).to_be_bytes(), &half];
        for (codec, input) in [
            (Compression::GZIP(Default::default()), gzip.finish().unwrap()),
            (Compression::ZSTD(Default::default()), zstd::encode_all(&page[..], 1).unwrap()),
            (Compression::SNAPPY, snap::raw::Encoder::new().compress_vec(&page).unwrap()),
            (Compression::LZ4_RAW, lz4_flex::block::compress(&page)),
            (Compression::LZ4, lz4_flex::block::compress(&page)),
            (Compression::LZ4, frame.finish().unwrap()),
            (Compression::LZ4, hadoop.concat().repeat(2)),
        ] {
            let mut out = Vec::new();
            assert!(
                decompress(codec, &input, page.len(), &mut out).unwrap() && out == page,
                "{codec}"
            );
            out.clear();
            assert!(!decompress(codec, &input, 60_000, &mut out).unwrap() && out.len() <= 60_001);
        }
    }
}

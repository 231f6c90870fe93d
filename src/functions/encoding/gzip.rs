//! gzip, in both directions.

use std::io::{self, Read as _, Write as _};

use flate2::bufread::MultiGzDecoder;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

use crate::error::Result;
use crate::eval::Arguments;

/// Deflate, with no time, no name and no operating system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const EMPTY_LAST_BLOCK: [u8; 5] = [1, 0, 0, 0xff, 0xff];
/// Setting up a compressor, or a decompressor, clears large tables.
const STEPS_PER_STREAM: u64 = 500;
const CHUNK_BYTES: u64 = 1 << 16;

/// The stream is framed as Terraform's is, so text with few repeats gives the same bytes.
pub(super) fn compress(args: &Arguments<'_>) -> Result<Vec<u8>> {
    let text = args.string(0).as_bytes();
    args.spend_steps(STEPS_PER_STREAM + text.len() as u64)?;
    let mut stream = deflate(text).map_err(|_| args.fail("the text cannot be compressed"))?;
    let mut checksum = Crc::new();
    checksum.update(text);
    stream.extend(EMPTY_LAST_BLOCK);
    stream.extend([checksum.sum(), checksum.amount()].map(u32::to_le_bytes).as_flattened());
    Ok(stream)
}

fn deflate(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(HEADER.to_vec(), Compression::default());
    encoder.write_all(text)?;
    encoder.flush_finish()
}

/// The size that a stream declares cannot be trusted, so each chunk is paid for as it comes.
pub(super) fn expand(args: &Arguments<'_>, compressed: &[u8]) -> Result<Vec<u8>> {
    args.spend_steps(STEPS_PER_STREAM + compressed.len() as u64)?;
    let mut decoder = MultiGzDecoder::new(compressed);
    let mut expanded = Vec::new();
    loop {
        let read = decoder.by_ref().take(CHUNK_BYTES).read_to_end(&mut expanded);
        match read.map_err(|error| args.invalid(0, "it is not valid gzip").with_detail(error))? {
            0 => return Ok(expanded),
            count => args.spend_steps(count as u64 / 16)?,
        }
        args.check_bytes(expanded.len() as u64)?;
    }
}

//! The formats of files, and what a file's name says of them.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// How a file holds rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// An object for each row.
    Json,
    /// A record of cells for each row.
    Csv,
    /// Apache Parquet.
    Parquet,
    /// A workbook of Excel or OpenDocument.
    Excel,
    /// MongoDB's Extended JSON.
    MongoDb,
    /// DynamoDB's typed JSON.
    DynamoDb,
}

impl FileFormat {
    /// Each format with the word that names it in a command.
    pub const WORDS: [(&str, FileFormat); 6] = [
        ("json", FileFormat::Json),
        ("csv", FileFormat::Csv),
        ("parquet", FileFormat::Parquet),
        ("excel", FileFormat::Excel),
        ("mongodb", FileFormat::MongoDb),
        ("dynamodb", FileFormat::DynamoDb),
    ];

    /// The binary format of a file that starts with these bytes.
    pub(super) fn of_signature(start: &[u8]) -> Option<FileFormat> {
        match start {
            // The first page header follows, which sets this apart from a CSV cell such as PAR1.
            [b'P', b'A', b'R', b'1', 0x15, ..] => Some(FileFormat::Parquet),
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(FileFormat::Excel),
            _ => None,
        }
    }

    /// The error for a format that is not compiled in.
    #[cfg(not(feature = "binary-formats"))]
    pub(super) fn missing(self) -> Error {
        Error::invalid(format!("this build has no support for {self:?}"))
            .with_hint("build it with the cargo feature binary-formats")
    }
}

/// What a text file may be wrapped in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// gzip.
    Gzip,
    /// Zstandard.
    Zstd,
}

impl Compression {
    /// Lets `fill` write to `out` through this compression.
    pub(super) fn compress<T>(
        self,
        out: &mut dyn Write,
        fill: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        fn buffered<T>(
            out: &mut dyn Write,
            fill: impl FnOnce(&mut dyn Write) -> Result<T>,
        ) -> Result<T> {
            let mut out = std::io::BufWriter::with_capacity(128 << 10, out);
            let outcome = fill(&mut out)?;
            out.into_inner().map_err(std::io::IntoInnerError::into_error)?;
            Ok(outcome)
        }
        match self {
            Compression::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(out, Default::default());
                let outcome = buffered(&mut encoder, fill)?;
                Ok(encoder.finish().map(|_| outcome)?)
            }
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                let outcome = buffered(&mut encoder, fill)?;
                Ok(encoder.finish().map(|_| outcome)?)
            }
        }
    }
}

/// The content of `file`, and the compression that its signature shows.
pub(super) fn decompressed(
    file: impl Read + 'static,
) -> Result<(Box<dyn Read>, Option<Compression>)> {
    let mut file = BufReader::with_capacity(64 << 10, file);
    Ok(match file.fill_buf()? {
        [0x1f, 0x8b, ..] => {
            (Box::new(flate2::bufread::MultiGzDecoder::new(file)), Some(Compression::Gzip))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            (Box::new(zstd::Decoder::with_buffer(file)?), Some(Compression::Zstd))
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            return Err(Error::invalid("only gzip and zstd compression can be read")
                .with_hint("decompress the file first, or pipe it to -file -"));
        }
        _ => (Box::new(file), None),
    })
}

/// What the endings of a file's name say, as in `orders.csv.gz`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileName {
    /// The ending before that of the compression, in lower case.
    pub ending: Option<String>,
    /// The compression that the last ending stands for.
    pub compression: Option<Compression>,
}

impl FileName {
    /// Reads the endings of `path`.
    pub fn of(path: &Path) -> FileName {
        let ending_of = |path: &Path| Some(path.extension()?.to_string_lossy().to_lowercase());
        let compression = match ending_of(path).as_deref() {
            Some("gz" | "gzip") => Compression::Gzip,
            Some("zst" | "zstd") => Compression::Zstd,
            _ => return FileName { ending: ending_of(path), compression: None },
        };
        FileName { ending: ending_of(&path.with_extension("")), compression: Some(compression) }
    }

    /// The format that the ending stands for.
    pub fn format(&self) -> Option<FileFormat> {
        match self.ending.as_deref()? {
            "json" | "jsonl" | "ndjson" => Some(FileFormat::Json),
            "csv" | "tsv" | "tab" => Some(FileFormat::Csv),
            "parquet" => Some(FileFormat::Parquet),
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Some(FileFormat::Excel),
            _ => None,
        }
    }

    /// The character between cells that the ending stands for.
    pub fn separator(&self) -> u8 {
        if matches!(self.ending.as_deref(), Some("tsv" | "tab")) { b'\t' } else { b',' }
    }
}

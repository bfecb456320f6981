//! Fossilize's container, the *stream archive*: a header, and then entries to the end of the file.
//!
//! An entry is 40 hexadecimal digits, of which the last 16 are its hash and those before them its tag;
//! four little-endian words, as in [`Entry`]; and its payload.

use std::io::{BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};

const MAGIC: &[u8; 12] = b"\x81FOSSILIZEDB";
const HEADER_BYTES: usize = 16;
const VERSIONS: [u8; 2] = [5, 6];
const NAME_BYTES: usize = 40;
const ENTRY_HEADER_BYTES: usize = NAME_BYTES + 16;
const STORED: u32 = 1;
const DEFLATED: u32 = 2;
/// The largest module that we take, at five bytes for a word.
const MOST_PAYLOAD_BYTES: u32 = 80 << 20;

/// What an entry holds, and the hash that others know it by.
pub type Key = (u32, u64);

pub mod tag {
    pub const APPLICATION: u32 = 0;
    pub const SET_LAYOUT: u32 = 2;
    pub const PIPELINE_LAYOUT: u32 = 3;
    pub const MODULE: u32 = 4;
    pub const RENDER_PASS: u32 = 5;
    pub const GRAPHICS: u32 = 6;
    pub const COMPUTE: u32 = 7;
    pub const RAY_TRACING: u32 = 9;
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: Key,
    offset: u64,
    stored_bytes: u32,
    compression: u32,
    /// Of what is stored, or zero.
    crc: u32,
    bytes: u32,
}

/// Payloads stay in the file until they are asked for.
pub struct Archive<R> {
    file: Mutex<R>,
    pub entries: Vec<Entry>,
    /// It ends within an entry, as when its writer was killed.
    pub is_cut: bool,
}

impl<R: Read + Seek> Archive<R> {
    pub fn open(mut file: R) -> Result<Self> {
        let length = file.seek(SeekFrom::End(0)).context("cannot read it")?;
        file.rewind()?;
        let (mut reader, mut header) = (BufReader::new(file), [0; HEADER_BYTES]);
        match reader.read_exact(&mut header) {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => {
                bail!("cannot read it: {error}")
            }
            read => {
                ensure!(read.is_ok() && header.starts_with(MAGIC), "it is not a Fossilize database")
            }
        }
        let version = header[HEADER_BYTES - 1];
        ensure!(
            VERSIONS.contains(&version),
            "it is version {version} of Fossilize's format, not 5 or 6"
        );

        let (mut entries, mut end) = (Vec::new(), HEADER_BYTES as u64);
        while end + ENTRY_HEADER_BYTES as u64 <= length {
            let mut header = [0; ENTRY_HEADER_BYTES];
            reader.read_exact(&mut header).context("cannot read it")?;
            let entry = Entry::parse(&header, end + ENTRY_HEADER_BYTES as u64)
                .with_context(|| format!("it is damaged: no entry starts at byte {end}"))?;
            let next = entry.offset + u64::from(entry.stored_bytes);
            if next > length {
                break;
            }
            reader.seek_relative(entry.stored_bytes.into())?;
            entries.push(entry);
            end = next;
        }
        Ok(Self { file: Mutex::new(reader.into_inner()), entries, is_cut: end != length })
    }

    pub fn payload(&self, entry: &Entry) -> Result<Vec<u8>> {
        let largest = entry.bytes.max(entry.stored_bytes);
        ensure!(largest <= MOST_PAYLOAD_BYTES, "too large: over {} MiB", MOST_PAYLOAD_BYTES >> 20);
        let mut stored = vec![0; entry.stored_bytes as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(entry.offset))?;
        file.read_exact(&mut stored).context("cannot read it")?;
        drop(file);
        let is_intact = entry.crc == 0 || entry.crc == crc32fast::hash(&stored);
        ensure!(is_intact, "it is damaged: its checksum is wrong");
        let bytes = entry.bytes as usize;
        let payload = match entry.compression {
            STORED => Some(stored),
            DEFLATED => {
                miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&stored, bytes).ok()
            }
            other => bail!("it has a compression that is not known, number {other}"),
        };
        payload.filter(|it| it.len() == bytes).context("it is damaged: it does not unpack")
    }
}

impl Entry {
    fn parse(header: &[u8; ENTRY_HEADER_BYTES], offset: u64) -> Option<Self> {
        let (name, words) = header.split_at(NAME_BYTES);
        let number = |digits| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let key = (number(&name[16..24])? as u32, number(&name[24..])?);
        let [stored_bytes, compression, crc, bytes] =
            std::array::from_fn(|index| u32::from_le_bytes(words.as_chunks().0[index]));
        Some(Self { key, offset, stored_bytes, compression, crc, bytes })
    }
}

//! Reading messages out of a file's chunks, with a cache of those that were unpacked last.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex, OnceLock};

use super::record::{Chunk, Parser, Record};
use crate::source::bytes::{Bytes, Parsed, SharedFile};
use crate::source::ros::bag::{Entry, Store};
use crate::threads::locked;

/// A message that lies in the file itself, outside any chunk, has this as its `chunk`.
pub const NO_CHUNK: u32 = u32::MAX;
/// Unpacked chunks are kept for the decoders, which work on neighbouring frames, up to this many bytes.
const CACHE_BYTES: usize = 48 << 20;
/// A smaller chunk counts as this large in the cache, which keeps its list short.
const MIN_COUNTED_BYTES: usize = 1 << 20;
/// This many chunks stay in the cache, however large they are.
const MIN_CACHED_CHUNKS: usize = 2;

/// As much of a chunk as could be unpacked, and what is wrong with it.
pub struct Unpacked {
    pub bytes: Vec<u8>,
    pub problem: Option<String>,
}

/// A chunk's bytes are shared, so that of two threads which want them one unpacks them and the other waits.
type Shared = Arc<OnceLock<Unpacked>>;

struct Cached {
    chunk: usize,
    bytes: Shared,
}

pub struct ChunkStore {
    file: SharedFile,
    parse: Parser,
    chunks: Vec<Chunk>,
    /// The chunk that was used most recently is at the back.
    cache: Mutex<VecDeque<Cached>>,
}

impl ChunkStore {
    pub fn new(file: SharedFile, parse: Parser, chunks: Vec<Chunk>) -> Self {
        Self { file, parse, chunks, cache: Mutex::default() }
    }

    fn cached(&self, chunk: usize) -> Shared {
        let mut cache = locked(&self.cache);
        let mut bytes = Shared::default();
        if let Some(position) = cache.iter().position(|cached| cached.chunk == chunk) {
            bytes = cache[position].bytes.clone();
            cache.remove(position);
        }
        cache.push_back(Cached { chunk, bytes: bytes.clone() });
        let counted_bytes = |cached: &Cached| self.chunks[cached.chunk].unpacked_size.max(MIN_COUNTED_BYTES);
        while cache.len() > MIN_CACHED_CHUNKS && cache.iter().map(counted_bytes).sum::<usize>() > CACHE_BYTES
        {
            cache.pop_front();
        }
        bytes
    }

    fn payload_at(&self, bytes: &dyn Bytes, offset: u64) -> Parsed<Vec<u8>> {
        match (self.parse)(bytes, offset)? {
            (Record::Message { payload, .. }, _) => Ok(bytes.range(&payload)?.into_owned()),
            _ => Err("the file's index is damaged".into()),
        }
    }

    fn read(&self, entry: &Entry, must_be_sound: bool) -> Parsed<Vec<u8>> {
        if entry.chunk == NO_CHUNK {
            return self.payload_at(&self.file, entry.offset);
        }
        let chunk = entry.chunk as usize;
        let cached = self.cached(chunk);
        let unpacked = cached.get_or_init(|| unpack(&self.file, &self.chunks[chunk]));
        match &unpacked.problem {
            Some(problem) if must_be_sound => Err(problem.clone()),
            _ => self.payload_at(&unpacked.bytes, entry.offset),
        }
    }
}

impl Store for ChunkStore {
    fn message(&self, entry: &Entry) -> Parsed<Vec<u8>> {
        self.read(entry, true)
    }

    fn salvage(&self, entry: &Entry) -> Option<Vec<u8>> {
        self.read(entry, false).ok()
    }
}

pub fn unpack(file: &SharedFile, chunk: &Chunk) -> Unpacked {
    let mut bytes = Vec::new();
    let problem = unpack_into(&mut bytes, file, chunk).err();
    Unpacked { bytes, problem }
}

fn unpack_into(bytes: &mut Vec<u8>, file: &SharedFile, chunk: &Chunk) -> Parsed<()> {
    let packed = file.range(&chunk.packed)?;
    let damaged = |cause: &str| format!("the chunk at byte {} is damaged: {cause}", chunk.packed.start);
    let failed = |error| damaged(&format!("it does not unpack to what its checksum says ({error})"));
    let decoder: Box<dyn Read> = match chunk.compression.as_str() {
        "" | "none" => Box::new(&packed[..]),
        "lz4" => Box::new(lz4_flex::frame::FrameDecoder::new(&packed[..])),
        "bz2" => Box::new(bzip2::read::BzDecoder::new(&packed[..])),
        "zstd" => Box::new(zstd::Decoder::with_buffer(&packed[..]).map_err(failed)?),
        other => return Err(format!("the compression {other:?} is not supported")),
    };
    // A decoder checks its sum only when it is asked for more than there is.
    let asked = chunk.unpacked_size + 1;
    bytes.reserve_exact(asked);
    decoder.take(asked as u64).read_to_end(bytes).map_err(failed)?;
    if bytes.len() != chunk.unpacked_size || (chunk.crc != 0 && crc32fast::hash(bytes) != chunk.crc) {
        return Err(damaged("its size or checksum is wrong"));
    }
    let has_no_sum = chunk.crc == 0 && packed.len() == bytes.len();
    if chunk.runs_into_damage && has_no_sum {
        return Err(damaged("it ends in a damaged stretch of the file"));
    }
    Ok(())
}

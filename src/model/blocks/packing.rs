//! Compressing blocks for the host, and unpacking them again, on threads of their own.

use std::sync::{Arc, OnceLock};

use crossbeam_channel::{Sender, bounded};

use super::layout::BLOCK_WORDS;
use crate::store::{Blob, Store};
use crate::threads::{Worker, guarded, spare_cores};
use crate::{Error, Result};

const MAX_THREADS: usize = 3;
/// The scanner waits once this many batches do.
const MAX_WAITING: usize = 4;

pub type Words = [u32; BLOCK_WORDS];

/// Compresses a block with LZ4. The words are first split into four byte planes, since the bytes of a plane are alike.
pub fn pack(words: &Words) -> Vec<u8> {
    let planes: [[u8; BLOCK_WORDS]; 4] =
        std::array::from_fn(|plane| std::array::from_fn(|at| (words[at] >> (8 * plane)) as u8));
    lz4_flex::block::compress(planes.as_flattened())
}

/// Undoes [`pack`]. Returns `None` unless `packed` holds exactly one block.
pub fn unpack(packed: &[u8]) -> Option<Words> {
    let mut planes = [[0; BLOCK_WORDS]; 4];
    let length = lz4_flex::block::decompress_into(packed, planes.as_flattened_mut()).ok()?;
    if length != 4 * BLOCK_WORDS {
        return None;
    }
    let [first, second, third, fourth] = &planes;
    Some(std::array::from_fn(|at| u32::from_le_bytes([first[at], second[at], third[at], fourth[at]])))
}

pub fn read(packed: &Blob) -> Result<Words> {
    unpack(&packed.bytes()?).ok_or_else(|| Error::Device("a paged-out block is damaged".into()))
}

/// A block that is unpacked by whichever thread comes to it first.
#[derive(Clone)]
pub struct Unpacking {
    packed: Blob,
    words: Arc<OnceLock<Option<Box<Words>>>>,
}

impl Unpacking {
    pub fn of(packed: &Blob) -> Self {
        Self { packed: packed.clone(), words: Arc::default() }
    }

    fn unpacked(&self) -> Option<&Words> {
        self.words.get_or_init(|| read(&self.packed).ok().map(Box::new)).as_deref()
    }

    pub fn words(&self) -> Result<Words> {
        match self.unpacked() {
            Some(words) => Ok(*words),
            // Reading it again gives the cause.
            None => read(&self.packed),
        }
    }
}

enum Job {
    Pack(Vec<Words>, Vec<Blob>),
    Unpack(Vec<Unpacking>),
}

impl Job {
    fn run(self, store: &Store) {
        match self {
            Self::Pack(blocks, blobs) => {
                for (words, blob) in blocks.iter().zip(&blobs) {
                    store.fill(blob, guarded("pager", || Ok(pack(words))));
                }
            }
            Self::Unpack(blocks) => {
                // The last are wanted first.
                for block in blocks.iter().rev() {
                    block.unpacked();
                }
            }
        }
    }
}

/// The threads take jobs in order, so a block has always begun to be packed before one waits to unpack it.
pub struct Pager {
    jobs: Sender<Job>,
    _workers: Vec<Worker>,
}

impl Pager {
    pub fn start(store: &Store) -> Result<Self> {
        let (jobs, inbox) = bounded::<Job>(MAX_WAITING);
        let mut workers = Vec::new();
        for _ in 0..spare_cores().min(MAX_THREADS) {
            let inbox = inbox.clone();
            let store = store.clone();
            workers.push(Worker::spawn_helper("pager", move || {
                for job in inbox {
                    job.run(&store);
                }
            })?);
        }
        Ok(Self { jobs, _workers: workers })
    }

    /// Reading a result waits until it is compressed.
    pub fn pack(&self, blocks: Vec<Words>) -> Result<Vec<Blob>> {
        let blobs: Vec<Blob> = blocks.iter().map(|_| Blob::default()).collect();
        self.send(Job::Pack(blocks, blobs.clone()))?;
        Ok(blobs)
    }

    pub fn unpack(&self, blocks: Vec<Unpacking>) -> Result<()> {
        self.send(Job::Unpack(blocks))
    }

    fn send(&self, job: Job) -> Result<()> {
        self.jobs.send(job).map_err(|_| Error::Thread("the threads that page blocks have stopped".into()))
    }
}

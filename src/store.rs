//! Bytes kept under a memory limit. Past it, the oldest go to a file that has no name, so a crash leaves no litter.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use crate::threads::locked;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Store(Arc<Mutex<Contents>>);

/// Bytes in a store, or soon to be. They are freed with the last clone.
#[derive(Clone, Default)]
pub struct Blob(Arc<OnceLock<Result<Held, String>>>);

/// The claim on some bytes in a store, which frees them when it is dropped.
struct Held {
    store: Store,
    id: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub memory_bytes: usize,
    pub disk_bytes: u64,
}

#[derive(Default)]
struct Contents {
    limit_bytes: usize,
    folder: PathBuf,
    usage: Usage,
    last_id: u64,
    /// Ids rise with time, so the first entry is the oldest.
    in_memory: BTreeMap<u64, Arc<[u8]>>,
    on_disk: HashMap<u64, Slot>,
    /// For each size of slot, these are the offsets of the freed ones.
    free_offsets: HashMap<usize, Vec<u64>>,
    file: Option<File>,
    trouble: Option<String>,
}

/// Where some bytes are in the file.
#[derive(Clone, Copy)]
struct Slot {
    offset: u64,
    length: usize,
}

/// Slots come in eight sizes an octave, so that freed ones are soon used again.
fn slot_size(length: usize) -> usize {
    length.next_multiple_of((length.next_power_of_two() / 16).max(1))
}

impl Store {
    /// Spills into the user's cache folder, since the temporary one is often memory itself.
    pub fn new(limit_mb: usize) -> Self {
        let cache = dirs::cache_dir().map(|folder| folder.join("depthloom"));
        let usable = cache.filter(|folder| crate::files::prepare_folder(folder).is_ok());
        Self::in_folder(limit_mb << 20, usable.unwrap_or_else(std::env::temp_dir))
    }

    fn in_folder(limit_bytes: usize, folder: PathBuf) -> Self {
        Self(Arc::new(Mutex::new(Contents { limit_bytes, folder, ..Contents::default() })))
    }

    pub fn put(&self, bytes: Vec<u8>) -> Blob {
        let blob = Blob::default();
        self.fill(&blob, Ok(bytes));
        blob
    }

    /// Completes a default `Blob`, whose readers wait until then.
    pub fn fill(&self, blob: &Blob, bytes: Result<Vec<u8>>) {
        blob.0.get_or_init(|| match bytes {
            Ok(bytes) => {
                let id = locked(&self.0).insert(bytes.into());
                Ok(Held { store: self.clone(), id })
            }
            Err(error) => Err(error.to_string()),
        });
    }

    pub fn usage(&self) -> Usage {
        locked(&self.0).usage
    }

    /// Why the limit is not being kept, if it is not.
    pub fn trouble(&self) -> Option<String> {
        locked(&self.0).trouble.clone()
    }
}

impl Blob {
    /// Waits until the blob has been filled.
    pub fn bytes(&self) -> Result<Arc<[u8]>> {
        let held = self.0.wait().as_ref().map_err(|text| Error::Thread(text.clone()))?;
        let mut contents = locked(&held.store.0);
        contents.read(held.id).map_err(Error::io("read the scan's spilled data in", &contents.folder))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        locked(&self.store.0).remove(self.id);
    }
}

impl Contents {
    fn insert(&mut self, bytes: Arc<[u8]>) -> u64 {
        self.last_id += 1;
        self.usage.memory_bytes += bytes.len();
        self.in_memory.insert(self.last_id, bytes);
        self.trouble = match self.spill() {
            Ok(()) => None,
            Err(cause) => {
                let error = Error::io("write in", &self.folder)(cause);
                Some(format!("{error}. Until then the scan stays in memory, beyond mapping.memory_mb"))
            }
        };
        self.last_id
    }

    fn remove(&mut self, id: u64) {
        if let Some(bytes) = self.in_memory.remove(&id) {
            self.usage.memory_bytes -= bytes.len();
        } else if let Some(slot) = self.on_disk.remove(&id) {
            self.free_offsets.entry(slot_size(slot.length)).or_default().push(slot.offset);
        }
    }

    /// Moves the oldest bytes to the file until the rest are within the limit. Bytes that cannot be written
    /// stay in memory.
    fn spill(&mut self) -> io::Result<()> {
        while self.usage.memory_bytes > self.limit_bytes
            && let Some(oldest) = self.in_memory.first_entry()
        {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile_in(&self.folder)?),
            };
            let length = oldest.get().len();
            let free_offsets = self.free_offsets.entry(slot_size(length)).or_default();
            let offset = free_offsets.last().copied().unwrap_or(self.usage.disk_bytes);
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(oldest.get())?;

            if free_offsets.is_empty() {
                self.usage.disk_bytes += slot_size(length) as u64;
            } else {
                free_offsets.pop();
            }
            let (id, _) = oldest.remove_entry();
            self.on_disk.insert(id, Slot { offset, length });
            self.usage.memory_bytes -= length;
        }
        Ok(())
    }

    fn read(&mut self, id: u64) -> io::Result<Arc<[u8]>> {
        if let Some(slot) = self.on_disk.get(&id)
            && let Some(file) = &mut self.file
        {
            let mut bytes = vec![0; slot.length];
            file.seek(SeekFrom::Start(slot.offset))?;
            file.read_exact(&mut bytes)?;
            return Ok(bytes.into());
        }
        self.in_memory.get(&id).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

#[cfg(test)]
mod tests;

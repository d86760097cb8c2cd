//! Writing and reading a scan's records in their order: the manifest, the map, the map's images, and the model.

use std::io::{self, Write};
use std::path::Path;

use super::check::check;
use super::container::{Records, write_header, write_record};
use super::saved::SavedScan;
use super::{v1, v2};
use crate::config::{Config, SensorSettings};
use crate::map::SavedMap;
use crate::model::{Layer, Model};
use crate::packed::FullSize;
use crate::store::{Blob, Store};
use crate::{Error, Result, files, progress};

/// Each kept frame's depth and colour, then each keyframe's appearance, then the full-size photographs.
fn blobs(map: &SavedMap) -> Vec<&Blob> {
    let kept = &map.state.atlas.kept;
    let images = kept.iter().flat_map(|kept| [&kept.frame.depth, &kept.frame.colour]);
    let photographs = kept.iter().filter_map(|kept| match &kept.frame.full_size {
        FullSize::Kept(_, jpeg) => Some(jpeg),
        _ => None,
    });
    images.chain(&map.appearances).chain(photographs).collect()
}

/// Writes atomically, in the oldest version that holds the scan, so that earlier releases open it if they can.
/// Without its `model` the scan is still whole, but takes longer to open.
pub fn write(path: &Path, scan: &SavedScan, model: Option<&mut Model>) -> Result<()> {
    let (mut manifest, mapping) = v1::to_file(scan);
    if let Some(model) = &model {
        manifest.blocks = Some(model.block_count(Layer::Voxels));
        manifest.evidence_blocks = model.block_count(Layer::Evidence);
    }
    let additions = v2::to_file(scan);
    files::write_atomically(path, |out| {
        write_header(out, if additions.is_some() { 2 } else { 1 })?;
        write_record(out, &serde_json::to_vec(&manifest)?)?;
        write_record(out, &serde_json::to_vec(&mapping)?)?;
        if let Some(additions) = &additions {
            write_record(out, &serde_json::to_vec(additions)?)?;
        }
        let blobs = blobs(&scan.map);
        for (done, blob) in blobs.iter().enumerate() {
            progress::reached(done, blobs.len()).map_err(io::Error::other)?;
            write_record(out, &blob.bytes().map_err(io::Error::other)?)?;
        }
        if let Some(model) = model {
            write_blocks(out, model, Layer::Voxels)?;
            write_blocks(out, model, Layer::Evidence)?;
        }
        Ok(())
    })
}

fn write_blocks(out: &mut dyn Write, model: &mut Model, layer: Layer) -> io::Result<()> {
    let count = model.block_count(layer);
    let mut done = 0;
    let mut written = Ok(());
    let read = model.each_packed_block(layer, |&[x, y, z, _], packed| {
        let place = [x, y, z].map(i32::to_le_bytes);
        written = write_record(out, &[place.as_flattened(), packed].concat());
        if written.is_err() {
            // This only stops the reading. The cause that is reported is in `written`.
            return Err(Error::Cancelled);
        }
        done += 1;
        progress::reached(done, count)
    });
    written?;
    read.map_err(io::Error::other)
}

/// A saved scan that is being read. Call `read_scan` and then `read_model`.
pub struct ScanFile {
    records: Records,
    manifest: v1::Manifest,
}

impl ScanFile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut records = Records::open(path)?;
        let manifest = records.read_json()?;
        Ok(Self { records, manifest })
    }

    pub fn damaged(&self, how: impl std::fmt::Display) -> Error {
        self.records.damaged(how)
    }

    /// Gives `config` the settings that shaped the scan.
    pub fn apply_settings(&self, config: &mut Config) -> Result<()> {
        config.set(&self.manifest.settings).map_err(|error| self.damaged(error))
    }

    /// An autosave has no model.
    pub fn has_model(&self) -> bool {
        self.manifest.blocks.is_some()
    }

    /// Whether no frame of the scan was tracked.
    pub fn has_no_frames(mut self) -> Result<bool> {
        Ok(self.records.read_json::<v1::Mapping>()?.record.atlas.path.is_empty())
    }

    /// The scan's images go into `store`. `sensor` is what [`Self::apply_settings`] gave.
    pub fn read_scan(&mut self, store: &Store, sensor: SensorSettings) -> Result<SavedScan> {
        let mut scan = v1::from_file(&self.manifest, self.records.read_json()?, sensor);
        if self.records.version() >= 2 {
            v2::from_file(self.records.read_json()?, &mut scan).map_err(|problem| self.damaged(problem))?;
        }
        check(&scan.map).map_err(|problem| self.damaged(problem))?;
        let blobs = blobs(&scan.map);
        for (done, blob) in blobs.iter().enumerate() {
            progress::reached(done, blobs.len())?;
            store.fill(blob, Ok(self.records.read()?));
        }
        Ok(scan)
    }

    /// Adds the blocks, which end the file, to an empty model.
    pub fn read_model(&mut self, model: &mut Model) -> Result<()> {
        self.read_blocks(model, Layer::Voxels, self.manifest.blocks.unwrap_or(0))?;
        self.read_blocks(model, Layer::Evidence, self.manifest.evidence_blocks)?;
        self.records.expect_end()
    }

    fn read_blocks(&mut self, model: &mut Model, layer: Layer, count: usize) -> Result<()> {
        for done in 0..count {
            progress::reached(done, count)?;
            let record = self.records.read()?;
            let Some((place, packed)) = record.split_first_chunk::<12>() else {
                return Err(self.damaged("a block cannot be read"));
            };
            let [x, y, z] = std::array::from_fn(|axis| i32::from_le_bytes(place.as_chunks().0[axis]));
            if !model.add_packed_block(layer, [x, y, z, 0], packed.to_vec()) {
                return Err(self.damaged("a block cannot be read"));
            }
        }
        Ok(())
    }
}

impl Config {
    /// Takes on the settings that shaped the scan saved at `path`. Those about this machine and the source stay.
    pub fn adopt_scan(&mut self, path: impl AsRef<Path>) -> Result<()> {
        ScanFile::open(path.as_ref())?.apply_settings(self)
    }
}

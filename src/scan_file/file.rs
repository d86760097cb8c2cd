//! Writing and reading a scan's records in their order: the manifest, the map, the map's images, and the model.

use std::io;
use std::path::Path;

use super::check::check;
use super::container::{Records, write_header, write_record};
use super::saved::SavedScan;
use super::{blocks, v1, v2, v3};
use crate::config::{Config, SensorSettings};
use crate::map::SavedMap;
use crate::model::{Layer, Model};
use crate::packed::{FullSize, PackedFrame};
use crate::store::{Blob, Store};
use crate::threads::on_all_cores;
use crate::{Error, Result, files, progress};

/// This many images are packed at once, on all cores.
const BATCH_IMAGES: usize = 64;

/// One of the map's records.
enum Item<'a> {
    Depth(&'a PackedFrame),
    Appearance(&'a Blob),
    Jpeg(&'a Blob),
}

/// Each kept frame's depth and colour, then each keyframe's appearance, then the full-size photographs.
fn items(map: &SavedMap) -> Vec<Item<'_>> {
    let kept = &map.state.atlas.kept;
    let images = kept.iter().flat_map(|kept| [Item::Depth(&kept.frame), Item::Jpeg(&kept.frame.colour)]);
    let photographs = kept.iter().filter_map(|kept| match &kept.frame.full_size {
        FullSize::Kept(_, jpeg) => Some(Item::Jpeg(jpeg)),
        _ => None,
    });
    images.chain(map.appearances.iter().map(Item::Appearance)).chain(photographs).collect()
}

/// Writes atomically. A scan that version 1 holds stays in that, so that the first release still opens it.
/// Without its `model` the scan is still whole, but takes longer to open. That is for a quick save, whose depth is not
/// packed again either.
pub fn write(path: &Path, scan: &SavedScan, model: Option<&mut Model>) -> Result<()> {
    let (mut manifest, mapping) = v1::to_file(scan);
    if let Some(model) = &model {
        manifest.blocks = Some(model.block_count(Layer::Voxels));
        manifest.evidence_blocks = model.block_count(Layer::Evidence);
    }
    let additions = v2::to_file(scan);
    let is_dense = additions.is_some();
    let packs_depth = is_dense && model.is_some();
    let bytes_of = |item: &Item| match *item {
        Item::Depth(frame) if packs_depth => frame.dense_depth(),
        Item::Depth(frame) if !is_dense => frame.quick_depth(),
        Item::Appearance(blob) if is_dense => {
            Ok(v3::pack_appearance(&blob.bytes()?).map_err(Error::io("write", path))?.into())
        }
        Item::Depth(PackedFrame { depth: blob, .. }) | Item::Appearance(blob) | Item::Jpeg(blob) => {
            blob.bytes()
        }
    };
    files::write_atomically(path, |out| {
        write_header(out, if is_dense { 3 } else { 1 })?;
        write_record(out, &serde_json::to_vec(&manifest)?)?;
        write_record(out, &serde_json::to_vec(&mapping)?)?;
        if let Some(additions) = &additions {
            write_record(out, &serde_json::to_vec(additions)?)?;
        }
        let items = items(&scan.map);
        for (number, batch) in items.chunks(BATCH_IMAGES).enumerate() {
            progress::reached(number * BATCH_IMAGES, items.len()).map_err(io::Error::other)?;
            // A quick save leaves the other cores to the scan.
            let records = if packs_depth {
                on_all_cores(batch.len(), |index| bytes_of(&batch[index]))
            } else {
                batch.iter().map(bytes_of).collect()
            };
            for record in records.map_err(io::Error::other)? {
                write_record(out, &record)?;
            }
        }
        if let Some(model) = model {
            blocks::write(out, model, Layer::Voxels, is_dense)?;
            blocks::write(out, model, Layer::Evidence, is_dense)?;
        }
        Ok(())
    })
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
        let items = items(&scan.map);
        for (done, item) in items.iter().enumerate() {
            progress::reached(done, items.len())?;
            let mut record = self.records.read()?;
            if matches!(item, Item::Appearance(_)) && self.records.version() >= 3 {
                record = v3::unpack_appearance(&record)
                    .ok_or_else(|| self.damaged("a keyframe cannot be read"))?;
            }
            let (Item::Depth(PackedFrame { depth: blob, .. }) | Item::Appearance(blob) | Item::Jpeg(blob)) =
                *item;
            store.fill(blob, Ok(record));
        }
        Ok(scan)
    }

    /// Adds the blocks, which end the file, to an empty model.
    pub fn read_model(&mut self, model: &mut Model) -> Result<()> {
        blocks::read(&mut self.records, model, Layer::Voxels, self.manifest.blocks.unwrap_or(0))?;
        blocks::read(&mut self.records, model, Layer::Evidence, self.manifest.evidence_blocks)?;
        self.records.expect_end()
    }
}

impl Config {
    /// Takes on the settings that shaped the scan saved at `path`. Those about this machine and the source stay.
    pub fn adopt_scan(&mut self, path: impl AsRef<Path>) -> Result<()> {
        ScanFile::open(path.as_ref())?.apply_settings(self)
    }
}

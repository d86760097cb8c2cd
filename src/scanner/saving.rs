//! Saving a scan, and opening it to go on with it.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Scanner;
use super::container::{Reader, refuse_other_file, write_header, write_record};
use crate::gpu::{Gpu, choose_device};
use crate::map::{Correction, Mapping, SavedMapping};
use crate::model::blocks::Blocks;
use crate::model::volume::Volume;
use crate::odometry::Track;
use crate::{Config, Result, files, progress};

/// The first record.
#[derive(Serialize, Deserialize)]
struct Manifest {
    /// As `section.key=value`.
    settings: Vec<String>,
    frames: usize,
    relocalised: usize,
    /// `None` if the volume was left out, to be fused again on opening.
    blocks: Option<usize>,
    #[serde(default)]
    evidence_blocks: usize,
}

/// All of a scan but its volume. It shares its bulk with the scanner, and can be written on another thread.
pub struct Backup {
    manifest: Manifest,
    mapping: SavedMapping,
}

impl Backup {
    pub fn write(self, path: &Path) -> Result<()> {
        self.write_with(path, None)
    }

    fn write_with(mut self, path: &Path, volume: Option<&mut Volume>) -> Result<()> {
        self.manifest.blocks = volume.as_ref().map(|volume| volume.blocks.count());
        self.manifest.evidence_blocks =
            volume.iter().flat_map(|volume| &volume.evidence).map(|evidence| evidence.blocks.count()).sum();
        files::write_atomically(path, |out| {
            write_header(out)?;
            write_record(out, &serde_json::to_vec(&self.manifest)?)?;
            write_record(out, &serde_json::to_vec(&self.mapping)?)?;
            let count = self.mapping.blobs().count();
            for (done, blob) in self.mapping.blobs().enumerate() {
                write_record(
                    out,
                    &progress::reached(done, count).and_then(|()| blob.bytes()).map_err(io::Error::other)?,
                )?;
            }
            let Some(Volume { blocks, evidence, .. }) = volume else { return Ok(()) };
            [blocks]
                .into_iter()
                .chain(evidence.as_mut().map(|evidence| &mut evidence.blocks))
                .try_for_each(|blocks| write_blocks(out, blocks))
        })
    }
}

fn write_blocks(out: &mut dyn Write, blocks: &mut Blocks) -> io::Result<()> {
    let (mut written, mut done, count) = (Ok(()), 0, blocks.count());
    let read = blocks.each_packed(|[x, y, z, _], packed| {
        if written.is_ok() {
            written =
                write_record(out, &[[x, y, z].map(|at| at.to_le_bytes()).as_flattened(), packed].concat());
        }
        done += 1;
        progress::reached(done, count)
    });
    written.and(read.map_err(io::Error::other))
}

/// With no `blocks` to put them in, they are only checked for damage.
fn read_blocks(reader: &mut Reader, count: usize, mut blocks: Option<&mut Blocks>) -> Result<()> {
    for done in 0..count {
        progress::reached(done, count)?;
        let record = reader.record()?;
        let block = record.split_first_chunk::<12>().filter(|(place, packed)| {
            let [x, y, z] = std::array::from_fn(|axis| i32::from_le_bytes(place.as_chunks().0[axis]));
            blocks.as_mut().is_none_or(|blocks| blocks.add_packed([x, y, z, 0], packed.to_vec()))
        });
        block.ok_or_else(|| reader.damaged("a block cannot be read"))?;
    }
    Ok(())
}

fn read_manifest(reader: &mut Reader) -> Result<Manifest> {
    serde_json::from_slice(&reader.record()?).map_err(|error| reader.damaged(error))
}

impl Config {
    /// Takes on the settings that shaped the scan saved at `path`. Those about this machine and the source stay.
    pub fn adopt_scan(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let mut reader = Reader::open(path.as_ref())?;
        self.set(read_manifest(&mut reader)?.settings).map_err(|error| reader.damaged(error))
    }
}

impl Scanner {
    pub(crate) fn backup(&mut self) -> Backup {
        let (settings, frames) = (self.config.scan_assignments(), self.frames);
        Backup {
            manifest: Manifest {
                settings,
                frames,
                relocalised: self.recoveries,
                blocks: None,
                evidence_blocks: 0,
            },
            mapping: self.mapping.saved(),
        }
    }

    /// Writes the whole scan to a `.dlscan` file, atomically. It replaces an earlier scan, but no other file.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        refuse_other_file(path.as_ref())?;
        self.advance_refusion(None)?;
        self.mapping.listen(Some(usize::MAX))?;
        self.backup().write_with(path.as_ref(), Some(&mut self.volume))
    }

    /// Opens a saved scan. The next frames are looked for in its model, and then extend it.
    ///
    /// If `config` has another voxel than the scan, the model is fused again at that size.
    /// [`Config::adopt_scan`] gives the scan's own settings.
    pub fn open(path: impl AsRef<Path>, config: &Config) -> Result<Self> {
        let mut reader = Reader::open(path.as_ref())?;
        let (manifest, mut saved) = (read_manifest(&mut reader)?, config.clone());
        saved.set(&manifest.settings).map_err(|error| reader.damaged(error))?;
        let mapping: SavedMapping =
            serde_json::from_slice(&reader.record()?).map_err(|error| reader.damaged(error))?;
        let mapping = mapping.checked().map_err(|problem| reader.damaged(problem))?;

        let mut scanner = Self::on(Gpu::open(choose_device(&config.settings.device.name)?)?, config)?;
        let count = mapping.blobs().count();
        for (done, blob) in mapping.blobs().enumerate() {
            progress::reached(done, count)?;
            scanner.store.fill(blob, Ok(reader.record()?));
        }
        let Volume { blocks, evidence, .. } = &mut scanner.volume;
        read_blocks(&mut reader, manifest.blocks.unwrap_or(0), Some(blocks))?;
        read_blocks(
            &mut reader,
            manifest.evidence_blocks,
            evidence.as_mut().map(|evidence| &mut evidence.blocks),
        )?;
        let places = mapping.places().map_err(|error| reader.damaged(error))?;
        reader.finish()?;

        scanner.mapping = Mapping::resumed(&scanner.gpu, &config.settings, &scanner.store, mapping, places)?;
        scanner.track =
            scanner.mapping.record.atlas.path.last().map(|last| Track::lost_at(last.pose, last.stamp_s));
        (scanner.frames, scanner.recoveries) = (manifest.frames, manifest.relocalised);
        let grid =
            |config: &Config| (config.settings.volume.voxel_m, config.settings.volume.truncation_voxels);
        if manifest.blocks.is_none() || grid(&saved) != grid(config) {
            scanner.refuse(Correction::default())?;
        } else {
            scanner.volume.fused_frames = manifest.frames;
        }
        Ok(scanner)
    }
}

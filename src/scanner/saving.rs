//! Saving a scan to a `.dlscan` file, and opening one.

use std::path::Path;

use super::{Scanner, open_device};
use crate::map::Map;
use crate::model::{Layer, Model};
use crate::scan_file::{self, SavedScan, ScanFile};
use crate::store::Store;
use crate::{Config, Result, outputs};

impl Scanner {
    /// Writes the whole scan to a `.dlscan` file, atomically. It replaces an earlier scan, but no other file,
    /// and a scan with no surface does not replace one that has frames.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        scan_file::refuse_other_file(path.as_ref())?;
        self.advance_correction(crate::model::Turn::Whole)?;
        self.map.listen_to_the_end()?;
        self.refuse_emptying(path.as_ref())?;
        self.keep_photographs()?;
        scan_file::write(path.as_ref(), &self.saved(), Some(&mut self.model))
    }

    /// Saves without the device. The kept frames are on the host, and opening the file fuses them again.
    pub(crate) fn save_without_model(&mut self, path: &Path) -> Result<()> {
        scan_file::refuse_other_file(path)?;
        if self.map.atlas().path.is_empty() {
            self.refuse_emptying(path)?;
        }
        scan_file::write(path, &self.saved(), None)
    }

    pub(super) fn keep_photographs(&mut self) -> Result<()> {
        self.photographs_warning = self.map.keep_photographs(&self.store)?;
        Ok(())
    }

    /// Why some photographs could not be kept at full size, when that was last tried.
    pub(crate) fn photographs_warning(&self) -> Option<String> {
        self.photographs_warning.clone()
    }

    fn refuse_emptying(&mut self, path: &Path) -> Result<()> {
        if !scan_file::is_scan(path) || self.has_surface()? {
            return Ok(());
        }
        // A scan that cannot be read here may still be whole, and of a newer version.
        let is_empty_too = ScanFile::open(path).and_then(ScanFile::has_no_frames).unwrap_or(false);
        if is_empty_too { Ok(()) } else { Err(outputs::would_be_emptied(path)) }
    }

    fn has_surface(&mut self) -> Result<bool> {
        /// Blocks are made only where depth lands, so a model with this many has a surface.
        const ENOUGH_BLOCKS: usize = 1000;
        let fragments = self.map.atlas().fragments().len();
        if fragments != 1 {
            return Ok(fragments > 1);
        }
        Ok(self.model.block_count(Layer::Voxels) >= ENOUGH_BLOCKS || !self.model.mesh()?.triangles.is_empty())
    }

    /// All of the scan but its model. It needs nothing from the device.
    pub(crate) fn saved(&mut self) -> SavedScan {
        SavedScan {
            settings: self.config.scan_assignments(),
            sensor: self.config.settings.sensor,
            frames: self.frames,
            recoveries: self.odometry.recoveries(),
            object: self.model.object(),
            map: self.map.saved(),
            recipe: self.recipe.clone(),
        }
    }

    /// Opens a saved scan. The next frames are looked for in its model, and then extend it.
    ///
    /// If `config` has another voxel than the scan, the model is fused again at that size.
    /// [`Config::adopt_scan`] gives the scan's own settings.
    pub fn open(path: impl AsRef<Path>, config: &Config) -> Result<Self> {
        let mut file = ScanFile::open(path.as_ref())?;
        let mut saved_config = config.clone();
        file.apply_settings(&mut saved_config)?;
        let store = Store::new(config.settings.mapping.memory_mb);
        let saved = file.read_scan(&store, saved_config.settings.sensor)?;

        let gpu = open_device(config)?;
        let mut model = Model::new(&gpu, &config.settings, &store, saved.object)?;
        file.read_model(&mut model)?;
        model.set_fused_frames(saved.frames);
        let map = Map::resume(&gpu, &config.settings, &store, saved.map, |how| file.damaged(how))?;
        let last_pose = map.atlas().path.last().map(|step| step.stamped());

        let mut scanner = Self::of_parts(gpu, config, store, model, map);
        scanner.odometry.resume(last_pose, saved.recoveries);
        scanner.frames = saved.frames;
        scanner.recipe = saved.recipe;
        let grid =
            |config: &Config| (config.settings.volume.voxel_m, config.settings.volume.truncation_voxels);
        if let Some(replay) = scanner.map.take_correction(scanner.voxel_m()) {
            // It was saved between the closing of a loop and its correction.
            scanner.rebuild(replay)?;
        } else if !file.has_model() || grid(&saved_config) != grid(config) {
            scanner.rebuild_in_place()?;
        }
        Ok(scanner)
    }
}

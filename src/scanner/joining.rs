//! One scan from several.

use std::path::Path;

use super::{Scanner, open_device};
use crate::finish::{Edit, Recipe};
use crate::map::{Atlas, Map, PickedJoin};
use crate::model::Model;
use crate::progress::stage;
use crate::scan_file::{SavedScan, ScanFile};
use crate::store::Store;
use crate::{Config, Error, Result};

/// Scans side by side, before they are joined.
pub struct Joining {
    config: Config,
    store: Store,
    scan: SavedScan,
    /// The first keyframe of each scan's largest fragment.
    pub largest: Vec<usize>,
}

impl Joining {
    pub fn of_file(path: &Path, config: &Config) -> Result<Self> {
        let store = Store::new(config.settings.mapping.memory_mb);
        Self::new(read(path, config, &store)?, config, store)
    }

    pub fn of_scanner(scanner: &mut Scanner) -> Result<Self> {
        Self::new(scanner.saved(), &scanner.config, scanner.store.clone())
    }

    fn new(mut scan: SavedScan, config: &Config, store: Store) -> Result<Self> {
        if scan.object.is_some() {
            return Err(Error::Setting(IN_A_BOX.into()));
        }
        let atlas = &scan.map.state.atlas;
        let earlier = std::mem::take(&mut scan.recipe);
        carry_over(&earlier, atlas, 0, &mut scan.recipe);
        Ok(Self {
            config: config.clone(),
            store,
            largest: Vec::from_iter(atlas.fragments().first().copied()),
            scan,
        })
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let other = read(path, &self.config, &self.store)?;
        let offset = self.scan.map.state.atlas.keyframes.len();
        let atlas = &other.map.state.atlas;
        self.largest.extend(atlas.fragments().first().map(|fragment| fragment + offset));
        carry_over(&other.recipe, atlas, offset, &mut self.scan.recipe);
        self.scan.frames += other.frames;
        self.scan.recoveries += other.recoveries;
        self.scan.map.append(other.map);
        Ok(())
    }

    /// Joins the fragments that are `picked`, and all that overlap. Then it refines the whole, and fuses it.
    pub fn finish(self, picked: Option<&PickedJoin>) -> Result<Scanner> {
        let Self { config, store, scan, .. } = self;
        let gpu = open_device(&config)?;
        let model = Model::new(&gpu, &config.settings, &store, None)?;
        let damaged = |how: &str| Error::Setting(format!("one of the scans is damaged: {how}"));
        let mut map = Map::resume(&gpu, &config.settings, &store, scan.map, damaged)?;
        stage(0.0..0.3, || map.join_fragments(picked))?;

        let mut scanner = Scanner::of_parts(gpu, &config, store, model, map);
        scanner.frames = scan.frames;
        scanner.recipe = scan.recipe;
        scanner.model.set_fused_frames(scan.frames);
        let mut refinement = None;
        if config.settings.refine.enabled {
            refinement =
                stage(0.3..0.6, || scanner.map.take_refinement(None, config.settings.ignores_moving()))?;
        }
        stage(0.6..1.0, || match refinement {
            Some(replay) => scanner.rebuild(replay),
            None => scanner.rebuild_in_place(),
        })?;
        scanner.odometry.resume(scanner.map.atlas().path.last().map(|step| step.stamped()), scan.recoveries);
        Ok(scanner)
    }
}

const IN_A_BOX: &str = "a scan of one object in a box cannot be joined. Go on with it by --resume instead";

fn read(path: &Path, config: &Config, store: &Store) -> Result<SavedScan> {
    let mut file = ScanFile::open(path)?;
    let mut own_config = config.clone();
    file.apply_settings(&mut own_config)?;
    let scan = file.read_scan(store, own_config.settings.sensor)?;
    if scan.object.is_some() {
        return Err(Error::input(path, IN_A_BOX));
    }
    if scan.map.state.atlas.keyframes.is_empty() {
        return Err(Error::input(path, "no frame of this scan was tracked, so there is nothing to join"));
    }
    Ok(scan)
}

/// Measurements and corrections of the plan still hold in the joined scan. A crop or a cut might take the other scans away.
fn carry_over(recipe: &Recipe, atlas: &Atlas, offset: usize, joined: &mut Recipe) {
    for fragment in atlas.fragments() {
        let choices = recipe.choices(atlas, Some(fragment));
        let measurements = choices.measurements.into_values().map(Edit::Measure);
        for edit in measurements.chain(choices.plan.into_iter().map(Edit::Plan)) {
            joined.push(edit, fragment + offset, atlas.keyframes[fragment].pose);
        }
    }
}

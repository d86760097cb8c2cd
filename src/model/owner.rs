//! The model as the rest of the program sees it.

use nalgebra::Vector3;

use super::blocks::packing::Words;
use super::blocks::{Blocks, Place};
use super::evidence::{Cell, Evidence, Overlay};
use super::volume::{self, LiveSurface, Volume};
use crate::Result;
use crate::config::{ObjectSettings, SensorSettings, Settings, most_range_m};
use crate::geometry::{Frame, Intrinsics, Mask, ObjectBox, Pose, Surface, SurfacePoint};
use crate::gpu::{Buffer, Gpu};
use crate::odometry::prepare::Prepared;
use crate::odometry::{Limits, Placed, Prior, Raycast, Raycaster, Surroundings, View};
use crate::schedule::Schedule;
use crate::store::Store;

/// The model's two sets of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    Voxels,
    Evidence,
}

/// The device memory for blocks of voxels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DeviceMemory {
    pub used_bytes: u64,
    pub allocated_bytes: u64,
    pub budget_bytes: u64,
}

pub struct Model {
    volume: Volume,
    /// The box that bounds the scan in object mode, once a frame has placed it.
    object: Option<ObjectBox>,
    object_settings: ObjectSettings,
    /// The range and the noise of the frames that are being fused.
    sensor: SensorSettings,
    /// The range that kept frames were cut to, if theirs was more than the voxel allows.
    range_cut_by_voxel_m: Option<f32>,
    store: Store,
}

impl Model {
    /// An empty model, whose paged-out blocks go into `store`.
    pub fn new(gpu: &Gpu, settings: &Settings, store: &Store, object: Option<ObjectBox>) -> Result<Self> {
        Ok(Self {
            volume: Volume::new(gpu, settings, store)?,
            object,
            object_settings: settings.object.clone(),
            sensor: settings.sensor,
            range_cut_by_voxel_m: None,
            store: store.clone(),
        })
    }

    /// The part of the frame's depth that belongs in the model. In object mode, the first frame places the box.
    pub fn limits(&mut self, frame: &Frame, prior: &Prior) -> Limits {
        let ObjectSettings { enabled, ref size_m, distance_m, .. } = self.object_settings;
        if enabled && prior.is_first {
            let size_m = Vector3::from_row_slice(size_m);
            self.object = ObjectBox::in_front_of(frame, &prior.estimate.pose, size_m, distance_m);
        }
        Limits { range_m: self.volume.range_m(), object: self.object }
    }

    /// Adds a view to the voxels. One that starts a fragment empties the model first: what it held can be fused
    /// again from the kept frames.
    pub fn fuse(&mut self, view: &View, placed: &Placed) -> Result<()> {
        if placed.starts_fragment() {
            self.volume.clear()?;
            self.share_budget_with(None);
        }
        if view.sensor != self.sensor {
            self.set_sensor(view.sensor);
        }
        self.volume.integrate(&view.images, &placed.world_from_camera)
    }

    /// Adds the rays of a view that was fused to the evidence.
    pub fn observe(&mut self, view: &View, placed: &Placed) -> Result<()> {
        self.volume.observe(&view.images, &placed.world_from_camera, view.frame.stamp_s, 1)
    }

    /// Waits for what [`Self::observe`] has begun.
    pub fn finish_observing(&self) -> Result<()> {
        self.volume.evidence.as_ref().map_or(Ok(()), Evidence::finish)
    }

    /// Does a slice of the paging that the views after this one are likely to need.
    pub fn page_ahead(&mut self, view: &View, placed: &Placed) -> Result<()> {
        self.volume.page_ahead(&view.images.camera, &placed.world_from_camera)
    }

    /// Adds a kept frame, which counts `repeats` times, to both the voxels and the evidence.
    pub(super) fn fuse_kept(
        &mut self,
        frame: &Prepared,
        pose: &Pose,
        stamp_s: f64,
        repeats: usize,
    ) -> Result<()> {
        self.volume.fuse(frame, pose, stamp_s, repeats)
    }

    /// Takes on the range and the noise of the frames that follow, and returns them as far as the voxel allows.
    pub(super) fn set_sensor(&mut self, mut sensor: SensorSettings) -> SensorSettings {
        self.sensor = sensor;
        let most_m = most_range_m(self.volume.blocks.pool.grid.voxel_m);
        if sensor.max_depth_m > most_m {
            sensor.max_depth_m = most_m;
            self.range_cut_by_voxel_m = Some(most_m);
        }
        self.volume.set_sensor(&sensor);
        sensor
    }

    pub(super) fn sensor(&self) -> SensorSettings {
        self.sensor
    }

    /// An empty model to take this one's place. The two keep within one budget, so this one leaves the device
    /// unless a live scan needs it meanwhile and there is room.
    pub(super) fn successor(&mut self, settings: &Settings, schedule: Schedule) -> Result<Self> {
        let mut next = Self::new(self.gpu(), settings, &self.store, self.object)?;
        if schedule == Schedule::Repeatable || !self.volume.has_room_for_another() {
            self.page_out()?;
        }
        if schedule == Schedule::Live {
            next.leave_room_for_successor();
        }
        next.share_budget_with(Some(self));
        Ok(next)
    }

    /// Keeps part of the device's budget free, so that a live scan can go on while it is rebuilt.
    pub fn leave_room_for_successor(&mut self) {
        self.volume.leave_room_for_another();
    }

    pub(super) fn share_budget_with(&mut self, other: Option<&Self>) {
        self.volume.share_budget_with(other.map(|other| &other.volume));
    }

    pub(super) fn gpu(&self) -> &Gpu {
        &self.volume.gpu
    }

    /// Moves the voxels to the host, if they take much of the device's budget. They come back as they are needed.
    pub fn page_out(&mut self) -> Result<()> {
        self.volume.blocks.page_out_all()
    }

    pub fn set_settings(&mut self, settings: &Settings) {
        self.volume.ignores_moving = settings.ignores_moving();
    }

    pub fn mesh(&mut self) -> Result<Surface> {
        self.volume.mesh()
    }

    pub fn cloud(&mut self) -> Result<Surface> {
        self.volume.cloud()
    }

    /// Renders the model for a person, with the overlay's values in place of the weights.
    pub fn render(&mut self, camera: &Intrinsics, pose: &Pose, overlay: Overlay) -> Result<volume::View> {
        let mut view = self.volume.view(camera, pose)?;
        self.volume.paint_view(&mut view, overlay)?;
        Ok(view)
    }

    /// Extracts up to `most` of the blocks that `surface` lacks or has outdated. Returns whether any are left.
    pub fn update_surface(
        &mut self,
        surface: &mut LiveSurface,
        overlay: Overlay,
        most: usize,
    ) -> Result<bool> {
        surface.update(&mut self.volume, overlay, most)
    }

    /// Replaces each point's weight with the overlay's value there.
    pub fn paint(&mut self, points: &mut [SurfacePoint], overlay: Overlay) -> Result<()> {
        self.volume.paint(points, overlay)
    }

    /// The different cells of evidence that hold `points`, and for each point the index of its own.
    pub fn cells_at(&mut self, points: impl Iterator<Item = Vector3<f32>>) -> Result<(Vec<Cell>, Vec<u32>)> {
        self.volume.cells_at(points)
    }

    pub fn object(&self) -> Option<ObjectBox> {
        self.object
    }

    pub fn device_memory(&self) -> DeviceMemory {
        let [used_bytes, allocated_bytes, budget_bytes] = self.volume.device_bytes();
        DeviceMemory { used_bytes, allocated_bytes, budget_bytes }
    }

    /// How many blocks of voxels are not on the device.
    pub fn paged_out(&self) -> usize {
        self.volume.blocks.paged_out()
    }

    /// What the user should know about the model as it stands.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(range_m) = self.volume.shortest_range_m {
            warnings.push(format!(
                "one view did not fit in the device's memory, so the range was shortened to {range_m:.2} m. Use a \
                 larger --voxel, or raise volume.device_budget_mb"
            ));
        }
        if let Some(range_m) = self.volume.evidence.as_ref().and_then(|evidence| evidence.shortest_range_m) {
            warnings.push(format!(
                "the evidence of one view did not fit in its memory, so its range was shortened to {range_m:.2} m. \
                 The model is whole, but beyond that, moving things are not masked and the overlays are blank. Lower \
                 sensor.max_depth_m to match, or turn off evidence.enabled"
            ));
        }
        if let Some(range_m) = self.range_cut_by_voxel_m {
            warnings.push(format!(
                "voxels this small reach only {range_m:.2} m, so the model lacks what earlier frames saw beyond \
                 that. The saved scan keeps it: use a larger --voxel to get it back"
            ));
        }
        warnings
    }

    pub fn block_count(&self, layer: Layer) -> usize {
        match layer {
            Layer::Voxels => self.volume.blocks.count(),
            Layer::Evidence => self.volume.evidence.as_ref().map_or(0, Evidence::block_count),
        }
    }

    fn blocks(&mut self, layer: Layer) -> Result<Option<&mut Blocks>> {
        match (layer, &mut self.volume.evidence) {
            (Layer::Voxels, _) => Ok(Some(&mut self.volume.blocks)),
            (Layer::Evidence, Some(evidence)) => Ok(Some(evidence.blocks()?)),
            (Layer::Evidence, None) => Ok(None),
        }
    }

    pub fn each_block(&mut self, layer: Layer, take: impl FnMut(&Place, &Words) -> Result<()>) -> Result<()> {
        match self.blocks(layer)? {
            Some(blocks) => blocks.each(take),
            None => Ok(()),
        }
    }

    /// Adds a compressed block, and returns false if its place is out of range. A model that keeps no
    /// evidence passes over blocks of it.
    pub fn add_packed_block(&mut self, layer: Layer, place: Place, packed: Vec<u8>) -> Result<bool> {
        Ok(self.blocks(layer)?.is_none_or(|blocks| blocks.add_packed(place, packed)))
    }

    /// The count varies the sampling from one frame to the next, so a resumed scan sets it to go on as it would have.
    pub fn set_fused_frames(&mut self, count: usize) {
        self.volume.fused_frames = count;
    }

    pub fn voxel_blocks(&mut self) -> &mut Blocks {
        &mut self.volume.blocks
    }

    #[cfg(test)]
    pub fn fused_frames(&self) -> usize {
        self.volume.fused_frames
    }
}

impl Raycaster for Model {
    fn raycast_maps(
        &mut self,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        seen: Option<&Buffer<[f32; 2]>>,
        maps: &Buffer<f32>,
    ) -> Result<()> {
        self.volume.raycast_maps(camera, world_from_camera, seen, maps)
    }
}

impl Surroundings for Model {
    fn moving(&mut self, frame: &Prepared, pose: &Pose, raycast: &Raycast) -> Result<Option<Mask>> {
        self.volume.moving(frame, pose, raycast)
    }
}

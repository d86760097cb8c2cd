//! Rendering the voxels from a camera with `kernels/raycast.cl`: maps for the tracker, and views for people.

use super::view::{View, ViewPixel};
use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::{Intrinsics, Pose};
use crate::gpu::{Argument, Buffer, DeviceCamera, DevicePose, DeviceSensor, Gpu, Kernel, Program};
use crate::model::blocks::Pool;
use crate::odometry::Raycast;

/// An image of any size is cut into this many tiles across and down. The rays of a tile share a range of depth.
pub const TILES_X: usize = 40;
pub const TILES_Y: usize = 30;
pub const PATCH_HEIGHT: usize = 4;

pub struct Raycaster {
    /// Where each tile can have a surface, for the latest raycast. It holds one `Bounds` of `kernels/raycast.cl`.
    bounds: Buffer<f32>,
    /// Each raycast fills these, clears `bounds` and swaps the two, which saves a launch.
    clear_bounds: Buffer<f32>,
    view: Buffer<ViewPixel>,
    patch_width: usize,
    /// A work-item with lanes casts a whole patch, and one without casts a ray.
    items_in_patch: usize,
    bound_rays: Kernel,
    raycast_maps: Kernel,
    raycast_view: Kernel,
}

/// Rays are cast in patches of this width, so that the lanes of a work-item are in one row.
pub fn patch_width(gpu: &Gpu) -> usize {
    gpu.shape.lanes.max(8)
}

impl Raycaster {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        let tiles = TILES_X * TILES_Y;
        let clear = [[f32::MAX, 0.0].repeat(tiles), vec![0.0; tiles]].concat();
        Ok(Self {
            bounds: Buffer::from_slice(gpu, &clear)?,
            clear_bounds: Buffer::from_slice(gpu, &clear)?,
            view: Buffer::undefined(gpu, 0)?,
            patch_width: patch_width(gpu),
            items_in_patch: if gpu.shape.lanes > 1 { 1 } else { patch_width(gpu) * PATCH_HEIGHT },
            bound_rays: program.kernel("bound_rays")?,
            raycast_maps: program.kernel("raycast_maps")?,
            raycast_view: program.kernel("raycast_view")?,
        })
    }

    /// Writes the resident surface within `range` to `maps`, as [`crate::odometry::Raycaster`] describes.
    pub fn write_maps(
        &mut self,
        pool: &Pool,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        range: &SensorSettings,
        seen: Option<&Buffer<[f32; 2]>>,
        maps: &Buffer<f32>,
    ) -> Result<()> {
        self.find_bounds(pool, camera, world_from_camera, range)?;
        let plane_length = maps.len() / Raycast::PLANES;
        // Without a frame, the kernel still needs some buffer in its place, which it does not read.
        let seen_or_unused: &dyn Argument = match seen {
            Some(seen) => seen,
            None => &self.bounds,
        };
        self.raycast_maps.run(
            self.item_count(camera),
            &[
                &pool.table,
                &pool.voxels,
                &pool.colours,
                &pool.grid,
                &self.bounds,
                &range.max_depth_m,
                &DevicePose::from(world_from_camera),
                &DeviceCamera::from(camera),
                &(plane_length as i32),
                seen_or_unused,
                &i32::from(seen.is_some()),
                maps,
            ],
        )
    }

    /// Renders the resident surface within `range`, and reads it back.
    pub fn view(
        &mut self,
        pool: &Pool,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        range: &SensorSettings,
    ) -> Result<View> {
        self.find_bounds(pool, camera, world_from_camera, range)?;
        self.view.make_room(camera.pixels())?;
        self.raycast_view.run(
            self.item_count(camera),
            &[
                &pool.table,
                &pool.voxels,
                &pool.colours,
                &pool.grid,
                &self.bounds,
                &range.max_depth_m,
                &DevicePose::from(world_from_camera),
                &DeviceCamera::from(camera),
                &self.view,
            ],
        )?;
        let pixels = self.view.read(camera.pixels())?;
        Ok(View { camera: *camera, world_from_camera: *world_from_camera, pixels })
    }

    /// Returns the number of work-items that cover an image.
    fn item_count(&self, camera: &Intrinsics) -> usize {
        camera.width.div_ceil(self.patch_width) * camera.height.div_ceil(PATCH_HEIGHT) * self.items_in_patch
    }

    fn find_bounds(
        &mut self,
        pool: &Pool,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        range: &SensorSettings,
    ) -> Result<()> {
        // An empty pool still needs one work-item, to clear the old bounds.
        self.bound_rays.run(
            pool.used.max(1),
            &[
                &pool.places,
                &pool.extents,
                &(pool.used as i32),
                &DevicePose::from(&world_from_camera.inverse()),
                &DeviceCamera::from(camera),
                &DeviceSensor::from(range),
                &pool.grid,
                &self.clear_bounds,
                &self.bounds,
            ],
        )?;
        std::mem::swap(&mut self.bounds, &mut self.clear_bounds);
        Ok(())
    }
}

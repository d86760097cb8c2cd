//! Rendering the volume from a camera: maps for the tracker, and views for people.

use bytemuck::{Pod, Zeroable};

use super::Volume;
use crate::Result;
use crate::config::SensorSettings;
use crate::geometry::{Intrinsics, Pose};
use crate::gpu::{Buffer, DeviceCamera, DevicePose, DeviceSensor, Gpu, Kernel, Program};
use crate::model::blocks::Pool;

/// Tiles across and down the image, whatever its size, for which the rays' depth range is found.
pub const TILES: [usize; 2] = [40, 30];

/// What one ray met.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct ViewPixel {
    /// 0 where the ray met nothing.
    pub depth_m: f32,
    /// In the world, with 127 for 1.
    pub normal: [i8; 4],
    /// sRGB, with alpha 0 where the surface has no colour.
    pub colour: [u8; 4],
    /// In close, frontal views.
    pub weight: f32,
}

/// The model as a camera sees it.
pub struct View {
    pub camera: Intrinsics,
    pub world_from_camera: Pose,
    pub pixels: Vec<ViewPixel>,
}

pub struct Raycaster {
    /// The first is clear. Each raycast fills it, clears the other and swaps them, which saves a launch.
    bounds: [Buffer<[f32; 2]>; 2],
    view: Buffer<ViewPixel>,
    bound_rays: Kernel,
    raycast_maps: Kernel,
    raycast_view: Kernel,
}

impl Raycaster {
    pub fn new(gpu: &Gpu, program: &Program) -> Result<Self> {
        let clear = || Buffer::from_slice(gpu, &[[f32::MAX, 0.0]; TILES[0] * TILES[1]]);
        Ok(Self {
            bounds: [clear()?, clear()?],
            view: Buffer::undefined(gpu, 0)?,
            bound_rays: program.kernel("bound_rays")?,
            raycast_maps: program.kernel("raycast_maps")?,
            raycast_view: program.kernel("raycast_view")?,
        })
    }
}

/// Rays are cast in patches of 8x4.
fn rays(camera: &Intrinsics) -> usize {
    camera.width.next_multiple_of(8) * camera.height.next_multiple_of(4)
}

impl crate::odometry::Raycaster for Volume {
    fn raycast_maps(
        &mut self,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        seen: Option<&Buffer<[f32; 2]>>,
        maps: &Buffer<f32>,
    ) -> Result<()> {
        self.bring_in_view(camera, world_from_camera)?;
        self.bound_rays(camera, world_from_camera, self.sensor)?;
        let Pool { table, voxels, colours, grid, .. } = &self.blocks.pool;
        let (pose, lens) = (&DevicePose::from(world_from_camera), &DeviceCamera::from(camera));
        let (bounds, plane) = (&self.raycaster.bounds[1], &(maps.len() as i32 / 7));
        self.raycaster.raycast_maps.run(
            rays(camera),
            &[
                table,
                voxels,
                colours,
                grid,
                bounds,
                pose,
                lens,
                plane,
                seen.unwrap_or(bounds),
                &i32::from(seen.is_some()),
                maps,
            ],
        )
    }
}

impl Volume {
    /// Renders all of the model that the camera faces, however far away if it is on the device, and reads it back.
    pub fn view(&mut self, camera: &Intrinsics, world_from_camera: &Pose) -> Result<View> {
        // A view that does not fit shows what is there. It must not shorten the scan's range.
        self.blocks.bring_in_view(&self.frustum(camera, world_from_camera))?;
        self.bound_rays(camera, world_from_camera, SensorSettings { max_depth_m: 100.0, ..self.sensor })?;
        self.raycaster.view.make_room(camera.pixels())?;
        let Pool { table, voxels, colours, grid, .. } = &self.blocks.pool;
        let Raycaster { bounds: [_, bounds], view, raycast_view, .. } = &self.raycaster;
        let (pose, lens) = (&DevicePose::from(world_from_camera), &DeviceCamera::from(camera));
        raycast_view.run(rays(camera), &[table, voxels, colours, grid, bounds, pose, lens, view])?;
        Ok(View {
            camera: *camera,
            world_from_camera: *world_from_camera,
            pixels: view.read(camera.pixels())?,
        })
    }

    fn bound_rays(
        &mut self,
        camera: &Intrinsics,
        world_from_camera: &Pose,
        range: SensorSettings,
    ) -> Result<()> {
        let Pool { places, extents, grid, used, .. } = &self.blocks.pool;
        let (pose, camera) = (&DevicePose::from(&world_from_camera.inverse()), &DeviceCamera::from(camera));
        let [bounds, next] = &self.raycaster.bounds;
        self.raycaster.bound_rays.run(
            (*used).max(1),
            &[
                places,
                extents,
                &(*used as i32),
                pose,
                camera,
                &DeviceSensor::from(&range),
                grid,
                bounds,
                next,
            ],
        )?;
        self.raycaster.bounds.swap(0, 1);
        Ok(())
    }
}

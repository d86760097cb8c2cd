//! The launches of `kernels/surf.cl`.

use bytemuck::{Pod, Zeroable};

use super::{Features, Keypoint, Options};
use crate::Result;
use crate::geometry::Image;
use crate::gpu::{Buffer, Gpu, Kernel, MAX_LANES, device_struct};

const MAX_OCTAVES: usize = 8;
/// In scales: how far out the angle is sampled, and the spread of its weights and of the descriptor's.
const RING_RADIUS: i32 = 6;
const RING_SIGMA: f32 = 2.5;
const WINDOW_SIGMA: f32 = 3.3;
/// Keypoints that there is room for at first.
const FIRST_ROOM: usize = 4096;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Picture {
    width: i32,
    height: i32,
    stride: i32,
}
device_struct!(Picture, "Picture");

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Scales {
    /// Each octave's first response, columns and rows.
    of: [[i32; 3]; MAX_OCTAVES],
    octaves: i32,
    layers: i32,
}
device_struct!(Scales, "Scales");

impl Scales {
    /// Also returns how many responses there are.
    fn new([width, height]: [usize; 2], options: &Options) -> (Self, usize) {
        let (mut scales, mut length) = (Self { layers: options.layers as i32, ..Self::zeroed() }, 0);
        for octave in (0..options.octaves.min(MAX_OCTAVES)).filter(|octave| 21 << octave < width.min(height))
        {
            let (columns, rows) = ((width >> octave).next_multiple_of(MAX_LANES), height >> octave);
            scales.of[octave] = [length, columns, rows].map(|count| count as i32);
            scales.octaves += 1;
            length += columns * rows * (options.layers + 2);
        }
        (scales, length)
    }
}

/// Kernels, and buffers that grow to the largest image seen.
pub struct Surf {
    rgb: Buffer<[u8; 3]>,
    rows: Buffer<u32>,
    /// Of the image and of the mask.
    sums: [Buffer<u32>; 2],
    responses: Buffer<f32>,
    found: Buffer<i32>,
    keypoints: Buffer<Keypoint>,
    descriptors: Buffer<f32>,
    ring: Buffer<[f32; 4]>,
    bell: Buffer<f32>,
    sum_rows: Kernel,
    sum_columns: Kernel,
    respond: Kernel,
    find_peaks: Kernel,
    describe: Kernel,
}

fn gaussian(offset: f32, sigma: f32) -> f32 {
    (-0.5 * (offset / sigma).powi(2)).exp()
}

impl Surf {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let span = || (-RING_RADIUS..=RING_RADIUS).map(|step| step as f32);
        let square = span().flat_map(|y| span().map(move |x| [x, y, gaussian(x.hypot(y), RING_SIGMA), 0.0]));
        let ring: Vec<_> = square.filter(|[x, y, ..]| x.hypot(*y) <= RING_RADIUS as f32).collect();
        let bell: Vec<f32> = (0..20u8).map(|step| gaussian(f32::from(step) - 9.5, WINDOW_SIGMA)).collect();
        let defines = [("MAX_OCTAVES", MAX_OCTAVES.to_string()), ("RING_SAMPLES", ring.len().to_string())];
        let program = crate::gpu::Program::build(gpu, &[include_str!("../../../kernels/surf.cl")], &defines)?;
        Ok(Self {
            rgb: Buffer::undefined(gpu, 0)?,
            rows: Buffer::undefined(gpu, 0)?,
            sums: [Buffer::undefined(gpu, 0)?, Buffer::undefined(gpu, 0)?],
            responses: Buffer::undefined(gpu, 0)?,
            found: Buffer::undefined(gpu, 1)?,
            keypoints: Buffer::undefined(gpu, FIRST_ROOM)?,
            descriptors: Buffer::undefined(gpu, 0)?,
            ring: Buffer::from_slice(gpu, &ring)?,
            bell: Buffer::from_slice(gpu, &bell)?,
            sum_rows: program.kernel("sum_rows")?,
            sum_columns: program.kernel("sum_columns")?,
            respond: program.kernel("respond")?,
            find_peaks: program.kernel("find_peaks")?,
            describe: program.kernel("describe")?,
        })
    }

    /// `mask`, of the image's size, is true where keypoints may lie.
    pub fn find(
        &mut self,
        image: &Image<[u8; 3]>,
        mask: Option<&Image<bool>>,
        options: &Options,
    ) -> Result<Features> {
        let size = image.size.map(|side| side / options.shrink);
        let (scales, responses) = Scales::new(size, options);
        if responses == 0 {
            return Ok(Features::default());
        }
        // The last lanes of a row read past it.
        let stride = (size[0] + 1).next_multiple_of(MAX_LANES) + MAX_LANES;
        let picture = Picture { width: size[0] as i32, height: size[1] as i32, stride: stride as i32 };
        if let Some(mask) = mask {
            self.integrate(&mask.map(|set| [255 * u8::from(set); 3]), options.shrink, &picture, 1)?;
        }
        self.integrate(image, options.shrink, &picture, 0)?;
        self.responses.make_room(responses)?;
        self.respond.run_lanes(responses, &[&self.sums[0], &picture, &scales, &self.responses])?;

        let mut keypoints = loop {
            let (room, [sums, mask_sums]) = (self.keypoints.len(), &self.sums);
            self.find_peaks.run_lanes(
                responses,
                &[
                    &self.responses,
                    sums,
                    mask_sums,
                    &i32::from(mask.is_some()),
                    &picture,
                    &scales,
                    &options.threshold,
                    &(room as i32),
                    &self.found,
                    &self.keypoints,
                ],
            )?;
            let count = self.found.read(1)?[0] as usize;
            if count <= room {
                break self.keypoints.read(count)?;
            }
            self.keypoints.make_room(count)?;
            self.found.fill(0)?;
        };
        // None is negative, so their bits order as they do.
        keypoints.sort_unstable_by_key(|k| {
            [!k.response.to_bits(), k.y.to_bits(), k.x.to_bits(), k.size.to_bits()]
        });
        keypoints.truncate(options.most);
        self.described(&keypoints, &picture, options)
    }

    fn integrate(
        &mut self,
        image: &Image<[u8; 3]>,
        shrink: usize,
        picture: &Picture,
        to: usize,
    ) -> Result<()> {
        let length = (picture.stride * (picture.height + 1)) as usize;
        self.rgb.replace(&image.pixels)?;
        self.rows.make_room(length)?;
        self.sums[to].make_room(length)?;
        self.sum_rows.run_groups(
            picture.height as usize,
            &[&self.rgb, &(image.size[0] as i32), &(shrink as i32), picture, &self.rows, &self.found],
        )?;
        self.sum_columns.run_lanes(picture.width as usize + 1, &[&self.rows, picture, &self.sums[to]])
    }

    fn described(
        &mut self,
        keypoints: &[Keypoint],
        picture: &Picture,
        options: &Options,
    ) -> Result<Features> {
        let values = keypoints.len() * if options.extended { 128 } else { 64 };
        self.keypoints.write(keypoints)?;
        self.descriptors.make_room(values)?;
        let [upright, extended] = &[options.upright, options.extended].map(i32::from);
        self.describe.run_groups(
            keypoints.len(),
            &[
                &self.sums[0],
                picture,
                &self.ring,
                &self.bell,
                upright,
                extended,
                &self.keypoints,
                &self.descriptors,
            ],
        )?;
        let (mut keypoints, factor) = (self.keypoints.read(keypoints.len())?, options.shrink as f32);
        for Keypoint { x, y, size, .. } in &mut keypoints {
            [*x, *y] = [*x, *y].map(|at| at * factor + (factor - 1.0) / 2.0);
            *size *= factor;
        }
        Ok(Features { keypoints, descriptors: self.descriptors.read(values)? })
    }
}

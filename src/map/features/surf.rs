//! The launches of `kernels/surf.cl`: integral images, Hessian responses, their peaks, and descriptors.

use bytemuck::{Pod, Zeroable};

use super::{EXTENDED_LENGTH, Features, Keypoint, Options, STANDARD_LENGTH};
use crate::Result;
use crate::geometry::Image;
use crate::gpu::{Buffer, Gpu, Kernel, MAX_LANES, Program, Uploader, device_struct};

const MAX_OCTAVES: usize = 8;
/// A peak needs three layers, and this is the side of the third filter in the first octave.
const THIRD_FILTER_SIDE: usize = 21;
/// A keypoint's angle is sampled out to this many times its scale.
const RING_RADIUS: i32 = 6;
/// The weights of the samples for the angle have this sigma, in units of the keypoint's scale.
const RING_SIGMA: f32 = 2.5;
/// The weights of the descriptor's window have this sigma, in the same units.
const WINDOW_SIGMA: f32 = 3.3;
/// There is room for this many keypoints at first.
const FIRST_ROOM: usize = 4096;

/// The twin of `Picture` in `kernels/surf.cl`: the size of the shrunk image, and the stride of its integral image.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Picture {
    width: i32,
    height: i32,
    stride: i32,
}
device_struct!(Picture, "Picture");

impl Picture {
    fn new([width, height]: [usize; 2]) -> Self {
        // The last lanes of a row read past it, and twice as far in the second octave.
        let stride = (width + 1).next_multiple_of(MAX_LANES) + 2 * MAX_LANES;
        Self { width: width as i32, height: height as i32, stride: stride as i32 }
    }
}

/// The twin of `Octave` in `kernels/surf.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Octave {
    /// The index of the octave's first response.
    first: i32,
    /// The number of rows in all the layers of the octaves before.
    first_row: i32,
    columns: i32,
    rows: i32,
}

/// The twin of `Scales` in `kernels/surf.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Scales {
    of: [Octave; MAX_OCTAVES],
    octaves: i32,
    /// Peaks are looked for in this many layers of each octave. There are two more layers of responses.
    layers: i32,
}
device_struct!(Scales, "Scales");

impl Scales {
    /// Lays out as many of the wanted octaves as fit in the image.
    fn new([width, height]: [usize; 2], options: &Options) -> Self {
        let mut scales = Self { layers: options.layers as i32, ..Self::zeroed() };
        for octave in 0..options.octaves.min(MAX_OCTAVES) {
            if THIRD_FILTER_SIDE << octave >= width.min(height) {
                break;
            }
            scales.of[octave] = Octave {
                first: scales.response_count() as i32,
                first_row: scales.row_count() as i32,
                columns: (width >> octave).next_multiple_of(MAX_LANES) as i32,
                rows: (height >> octave) as i32,
            };
            scales.octaves += 1;
        }
        scales
    }

    fn row_count(&self) -> usize {
        self.of.iter().map(|octave| octave.rows as usize).sum::<usize>() * (self.layers as usize + 2)
    }

    fn response_count(&self) -> usize {
        let per_layer: usize =
            self.of.iter().map(|octave| octave.columns as usize * octave.rows as usize).sum();
        per_layer * (self.layers as usize + 2)
    }
}

/// The two things of which an integral image is made.
#[derive(Clone, Copy)]
enum Integral {
    OfImage,
    OfMask,
}

/// The kernels, and buffers that grow to the largest image seen.
pub struct Surf {
    uploader: Uploader,
    keypoint_uploader: Uploader,
    rgb: Buffer<[u8; 3]>,
    /// The sums along each row, from which an integral image is made.
    rows: Buffer<u32>,
    image_sums: Buffer<u32>,
    mask_sums: Buffer<u32>,
    responses: Buffer<f32>,
    /// The peaks, after one element whose `laplacian` is their number.
    found: Buffer<Keypoint>,
    /// The number of peaks in the last image.
    last_count: usize,
    keypoints: Buffer<Keypoint>,
    /// Their descriptors, and then their angles.
    descriptors: Buffer<f32>,
    ring: Buffer<f32>,
    window_weights: Buffer<f32>,
    sum_rows: Kernel,
    sum_columns: Kernel,
    respond: Kernel,
    find_peaks: Kernel,
    describe: Kernel,
}

fn gaussian(offset: f32, sigma: f32) -> f32 {
    (-0.5 * (offset / sigma).powi(2)).exp()
}

/// Returns the x, y and weight of each sample from which a keypoint's angle is found.
fn ring_samples() -> Vec<[f32; 3]> {
    let offsets = (-RING_RADIUS..=RING_RADIUS).map(|step| step as f32);
    let mut ring = Vec::new();
    for y in offsets.clone() {
        for x in offsets.clone() {
            let distance = x.hypot(y);
            if distance <= RING_RADIUS as f32 {
                ring.push([x, y, gaussian(distance, RING_SIGMA)]);
            }
        }
    }
    ring
}

/// Returns the weights of the 20 samples along a side of the descriptor's window.
fn window_weights() -> Vec<f32> {
    (0..20u8).map(|step| gaussian(f32::from(step) - 9.5, WINDOW_SIGMA)).collect()
}

impl Surf {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut samples = ring_samples();
        let sample_count = samples.len();
        samples.resize(sample_count.next_multiple_of(MAX_LANES), [0.0; 3]);
        let ring: Vec<f32> =
            (0..3).flat_map(|plane| samples.iter().map(move |sample| sample[plane])).collect();
        let defines = [
            ("MAX_OCTAVES", MAX_OCTAVES.to_string()),
            ("RING_SAMPLES", sample_count.to_string()),
            ("RING_PLANE", samples.len().to_string()),
        ];
        let program = Program::build(gpu, &[include_str!("../../../kernels/surf.cl")], &defines)?;
        Ok(Self {
            uploader: Uploader::default(),
            keypoint_uploader: Uploader::default(),
            rgb: Buffer::undefined(gpu, 0)?,
            rows: Buffer::undefined(gpu, 0)?,
            image_sums: Buffer::undefined(gpu, 0)?,
            mask_sums: Buffer::undefined(gpu, 0)?,
            responses: Buffer::undefined(gpu, 0)?,
            found: Buffer::undefined(gpu, FIRST_ROOM)?,
            last_count: 0,
            keypoints: Buffer::undefined(gpu, 0)?,
            descriptors: Buffer::undefined(gpu, 0)?,
            ring: Buffer::from_slice(gpu, &ring)?,
            window_weights: Buffer::from_slice(gpu, &window_weights())?,
            sum_rows: program.kernel("sum_rows")?,
            sum_columns: program.kernel("sum_columns")?,
            respond: program.kernel("respond")?,
            find_peaks: program.kernel("find_peaks")?,
            describe: program.kernel("describe")?,
        })
    }

    /// Finds and describes the keypoints of an image. `mask`, of the image's size, is true where they may lie.
    pub fn find(
        &mut self,
        image: &Image<[u8; 3]>,
        mask: Option<&Image<bool>>,
        options: &Options,
    ) -> Result<Features> {
        let size = image.size.map(|side| side / options.shrink);
        let scales = Scales::new(size, options);
        let responses = scales.response_count();
        if responses == 0 {
            return Ok(Features::default());
        }
        let picture = Picture::new(size);
        if let Some(mask) = mask {
            let white_where_set = mask.map(|is_set| if is_set { [255; 3] } else { [0; 3] });
            self.integrate(Integral::OfMask, &white_where_set, options.shrink, &picture)?;
        }
        self.integrate(Integral::OfImage, image, options.shrink, &picture)?;
        self.responses.make_room(responses)?;
        self.respond
            .run_groups(scales.row_count(), &[&self.image_sums, &picture, &scales, &self.responses])?;

        let mut keypoints = self.peaks(&picture, &scales, options.threshold, mask.is_some())?;
        // None of these numbers is negative, so their bits order as they do.
        let place = |keypoint: &Keypoint| [keypoint.y, keypoint.x, keypoint.size].map(f32::to_bits);
        keypoints.sort_unstable_by_key(|keypoint| !keypoint.response.to_bits());
        for equals in keypoints.chunk_by_mut(|a, b| a.response == b.response) {
            equals.sort_unstable_by_key(place);
        }
        keypoints.truncate(options.most);
        self.described(keypoints, &picture, options)
    }

    /// Makes the integral image of the grey levels of `image`, shrunk to the size of `picture`.
    fn integrate(
        &mut self,
        integral: Integral,
        image: &Image<[u8; 3]>,
        shrink: usize,
        picture: &Picture,
    ) -> Result<()> {
        let sums = match integral {
            Integral::OfImage => &mut self.image_sums,
            Integral::OfMask => &mut self.mask_sums,
        };
        let length = (picture.stride * (picture.height + 1)) as usize;
        self.rgb.make_room(image.pixels.len())?;
        self.uploader.write(&self.rgb, image.pixels.as_flattened())?;
        self.rows.make_room(length)?;
        sums.make_room(length)?;
        let [full_width, _] = image.size;
        self.sum_rows.run_groups(
            picture.height as usize,
            &[&self.rgb, &(full_width as i32), &(shrink as i32), picture, &self.rows, &self.found],
        )?;
        self.sum_columns.run_lanes(picture.width as usize + 1, &[&self.rows, picture, sums])
    }

    /// Returns the peaks of the responses, in any order. If they do not all fit, it makes room and looks again.
    fn peaks(
        &mut self,
        picture: &Picture,
        scales: &Scales,
        threshold: f32,
        is_masked: bool,
    ) -> Result<Vec<Keypoint>> {
        loop {
            let room = self.found.len() - 1;
            self.find_peaks.run_groups(
                scales.row_count(),
                &[
                    &self.responses,
                    &self.image_sums,
                    &self.mask_sums,
                    &i32::from(is_masked),
                    picture,
                    scales,
                    &threshold,
                    &(room as i32),
                    &self.found,
                ],
            )?;
            // One read is enough unless this image has many more than the last.
            let mut found = self.found.read(1 + room.min(self.last_count * 3 / 2))?;
            let count = found[0].laplacian as usize;
            self.last_count = count;
            if count <= room {
                if count >= found.len() {
                    found = self.found.read(1 + count)?;
                }
                return Ok(found[1..=count].to_vec());
            }
            self.found.make_room(1 + count)?;
            self.found.write(&[Keypoint::zeroed()])?;
        }
    }

    /// Gives keypoints their angles and descriptors, and takes them from the shrunk image to the full one.
    fn described(
        &mut self,
        mut keypoints: Vec<Keypoint>,
        picture: &Picture,
        options: &Options,
    ) -> Result<Features> {
        let length = if options.extended { EXTENDED_LENGTH } else { STANDARD_LENGTH };
        let values = keypoints.len() * length;
        self.keypoints.make_room(keypoints.len())?;
        self.keypoint_uploader.write(&self.keypoints, bytemuck::cast_slice(&keypoints))?;
        self.descriptors.make_room(values + keypoints.len())?;
        self.describe.run_groups(
            keypoints.len(),
            &[
                &self.image_sums,
                picture,
                &self.ring,
                &self.window_weights,
                &i32::from(options.upright),
                &i32::from(options.extended),
                &self.keypoints,
                &self.descriptors,
            ],
        )?;
        let factor = options.shrink as f32;
        let in_full_image = |at: f32| at * factor + (factor - 1.0) / 2.0;
        let mut descriptors = self.descriptors.read(values + keypoints.len())?;
        for (keypoint, angle) in keypoints.iter_mut().zip(descriptors.drain(values..)) {
            keypoint.angle = angle;
            keypoint.x = in_full_image(keypoint.x);
            keypoint.y = in_full_image(keypoint.y);
            keypoint.size *= factor;
        }
        Ok(Features { keypoints, descriptors })
    }
}

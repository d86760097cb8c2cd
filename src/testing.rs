//! What the tests share: devices in each work shape, small analytic scenes and folders of images.

use std::path::Path;

use nalgebra::Vector3;

use crate::config::Settings;
use crate::geometry::{Calibration, Depth, Frame, Image, Intrinsics, Pose};
use crate::gpu::{Gpu, WorkShape, choose_device};
use crate::odometry::prepare::Preparer;
use crate::source::demo::{Demo, Paint, Scene, Solid, looking};
use crate::{Config, Scanner, Source};

#[path = "../tests/common/data.rs"]
mod real;
pub use real::data;
#[path = "../tests/common/accuracy.rs"]
mod accuracy;
pub use accuracy::aligned_error;
#[path = "../tests/common/recording_files.rs"]
pub mod recording_files;

pub fn fixture(name: &str) -> std::path::PathBuf {
    Path::new("tests/fixtures").join(name)
}

pub fn config(assignments: &[&str]) -> Config {
    let mut config = Config::default();
    config.set(assignments).unwrap();
    config
}

pub fn settings() -> Settings {
    Config::default().settings
}

/// The best device, in its own work shape.
pub fn gpu() -> Gpu {
    Gpu::open(choose_device("").unwrap()).unwrap()
}

/// The best device in its own shape, and as other devices would use it: narrower lanes with groups of one,
/// and scalar work-groups of a size that is no power of two.
pub fn gpus() -> [Gpu; 3] {
    let shaped = |lanes, work_group_size, independent_group_size| {
        let mut gpu = gpu();
        gpu.shape = WorkShape { lanes, work_group_size, work_groups: 5, independent_group_size };
        gpu
    };
    [gpu(), shaped(8, 1, 1), shaped(1, 24, 24)]
}

pub fn random_pose(random: &mut fastrand::Rng, max_shift_m: f64, max_turn: f64) -> Pose {
    let mut vector =
        |length: f64| Vector3::from_fn(|_, _| random.f64() - 0.5).normalize() * length * random.f64();
    Pose::new(vector(max_shift_m), vector(max_turn))
}

/// Distance in metres and angle in degrees.
pub fn pose_error(a: &Pose, b: &Pose) -> (f64, f64) {
    let change = a.inverse() * b;
    (change.translation.vector.norm(), change.rotation.angle().to_degrees())
}

impl Depth {
    pub fn units(&self) -> &[u16] {
        let Self::Units(image) = self else { panic!("the depth is in floats") };
        &image.pixels
    }
}

impl Demo {
    /// The demo at another size and length, with registered colour and the demo's field of view.
    pub fn sized(mut self, size: [usize; 2], frames: usize) -> Self {
        let [width, height] = size.map(|side| side as f64);
        let camera = Intrinsics::new(size, [0.82 * width, 0.83 * width, 0.498 * width, 0.496 * height]);
        self.calibration = Calibration::registered(camera, 0.001, Some(size));
        self.frames = frames;
        self
    }

    /// The demo with no noise, and depth in tenths of a millimetre.
    pub fn exact(mut self) -> Self {
        self.noise = 0.0;
        self.calibration.depth_unit_m = 1e-4;
        self
    }

    pub fn source(&self, config: &Config) -> Source {
        Source::of_contents(Path::new("demo"), self.clone().contents(), config).unwrap()
    }

    pub fn all_frames(&self) -> Vec<Frame> {
        self.source(&Config::default()).frames().unwrap().map(Result::unwrap).collect()
    }

    /// The frame from any pose.
    pub fn frame_from(&self, pose: &Pose) -> Frame {
        let colour = self.calibration.colour.map(|camera| {
            let image = self.scene.colour(
                &camera.intrinsics,
                &(pose * camera.colour_from_depth.inverse()),
                self.noise,
                0,
            );
            crate::geometry::Colour { stamp_s: 0.0, image }.into()
        });
        let depth = self.scene.depth(&self.calibration, pose, self.noise, self.bias, 0);
        Frame { colour, ..Frame::of_depth(0.0, self.calibration.into(), depth) }
    }

    /// The greatest distance of a tracked pose from the truth, with only the first poses made to agree.
    pub fn worst_error_m(&self, scanner: &Scanner) -> f64 {
        let truth_from_scan = self.truth_from_scan(scanner);
        let error = |pose: &crate::StampedPose| {
            pose_error(&(truth_from_scan * pose.world_from_camera), &(self.path)(pose.stamp_s)).0
        };
        scanner.trajectory().iter().map(error).fold(0.0, f64::max)
    }

    /// The root mean square error of the positions after the best rigid alignment.
    pub fn aligned_error_m(&self, scanner: &Scanner) -> f64 {
        let pair = |pose: &crate::StampedPose| {
            [(self.path)(pose.stamp_s).translation.vector, pose.position().into()]
        };
        aligned_error(scanner.trajectory().iter().map(pair).collect())
    }

    pub fn truth_from_scan(&self, scanner: &Scanner) -> Pose {
        let first = scanner.trajectory()[0];
        (self.path)(first.stamp_s) * first.world_from_camera.inverse()
    }
}

pub fn room(size: [usize; 2], frames: usize) -> Demo {
    Demo::named("room").unwrap().sized(size, frames)
}

/// Nothing but a wall whose face is the plane z = 1.2.
pub fn wall(paint: Paint, path: fn(f64) -> Pose) -> Demo {
    let solids = vec![Solid::block([0.0, -2.5, 1.25], [6.0, 5.0, 0.1], paint)];
    Demo::new(Scene::new(solids, [0.0, 0.0, -6.0]), path, 1).sized([320, 240], 30)
}

/// The portrait's booth, with its sitter as at `time_s` and moved by `shift_m` along x and z, or with nobody.
pub fn sitter_frame(time_s: f64, shift_m: Option<[f32; 2]>) -> Frame {
    static BOOTH: std::sync::LazyLock<Demo> =
        std::sync::LazyLock::new(|| Demo::named("portrait").unwrap().sized([160, 120], 1));
    let mut demo = BOOTH.clone();
    if let Some(shift_m) = shift_m {
        let sitter = (demo.actors)(time_s).into_iter().map(|solid| solid.placed(0.0, shift_m));
        demo.scene = demo.scene.with(sitter.collect()).into();
    }
    demo.frame_from(&demo.true_pose(0))
}

pub fn still(_time_s: f64) -> Pose {
    looking([0.0; 3], [0.0; 3])
}

pub fn prepared(gpu: &Gpu, frame: &Frame) -> Preparer {
    let mut preparer = Preparer::new(gpu, &frame.calibration, &settings().sensor).unwrap();
    preparer.prepare(frame, &Pose::identity()).unwrap();
    // The evidence reads it from another queue.
    gpu.finish().unwrap();
    preparer
}

pub fn with_depth(frame: &Frame, depth: impl Fn(usize, usize, u16) -> u16) -> Frame {
    let size = frame.depth.size();
    let old = frame.depth.units().iter().enumerate();
    let pixels = old.map(|(index, &units)| depth(index % size[0], index / size[0], units)).collect();
    Frame { depth: Depth::Units(Image { size, pixels }).into(), ..frame.clone() }
}

pub fn scanned<'a>(frames: impl IntoIterator<Item = &'a Frame>, config: &Config) -> Scanner {
    let mut scanner = Scanner::new(config).unwrap();
    for frame in frames {
        scanner.process(frame).unwrap();
    }
    scanner
}

pub fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.into_iter().collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}

pub fn png(size: [usize; 2], colour: png::ColorType, depth: png::BitDepth, data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size[0] as u32, size[1] as u32);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    bytes
}

pub fn depth_png(depth: &Image<u16>) -> Vec<u8> {
    let data: Vec<u8> = depth.pixels.iter().flat_map(|units| units.to_be_bytes()).collect();
    png(depth.size, png::ColorType::Grayscale, png::BitDepth::Sixteen, &data)
}

pub fn colour_png(image: &Image<[u8; 3]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    crate::images::encode_png(image, &mut bytes).unwrap();
    bytes
}

/// Writes a file under `root`, making its folders.
pub fn put(root: &Path, name: &str, content: impl AsRef<[u8]>) {
    let path = root.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

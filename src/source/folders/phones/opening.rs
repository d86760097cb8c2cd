//! Turning any app's list of frames into a recording's contents.

use std::path::Path;

use super::camera::{full_size, is_same_shape};
use super::colour::ColourStream;
use super::export::Export;
use super::streams::PhoneStreams;
use crate::config::{SourceSettings, UsePoses};
use crate::geometry::{ColourCamera, Depth, Intrinsics, SensorKind};
use crate::source::contents::{Contents, Known, Listing};
use crate::source::times::Times;
use crate::{Error, Result};

/// The search for a depth image that can be read tries about this many, spread over the recording.
const SAMPLE_TRIES: usize = 16;
/// The depth of every iPhone and iPad with LiDAR has this size, lying or upright.
const LIDAR_SIZES: [[usize; 2]; 2] = [[256, 192], [192, 256]];
/// A phone leaves out a depth image now and then. More than this share means that the copy is incomplete.
const MAX_SILENT_LOSS: f64 = 0.02;

pub fn contents(root: &Path, mut export: Export, settings: &SourceSettings) -> Result<Contents> {
    let sample = sample(root, &export)?;
    if export.sensor.is_none() && LIDAR_SIZES.contains(&sample.size()) {
        export.sensor = Some(SensorKind::PhoneLidar);
    }
    let times = times(&export);
    let uses_poses = settings.use_poses != UsePoses::None;
    if uses_poses && settings.poses.is_empty() {
        export.warnings.extend(missing_poses(root, &export));
    }
    export.warnings.extend(missing_depth(&export));
    export.notes.extend(times.note.clone());
    drop_imu_on_another_clock(&mut export, &times);
    let colour = open_colour(&mut export, settings);

    let full_camera =
        settle_cameras(&mut export, sample.size(), colour.as_ref().map(|colour| colour.full_size));
    let colour_camera = full_camera.zip(colour.as_ref()).map(|(camera, colour)| ColourCamera {
        distortion: export.distortion,
        ..ColourCamera::coincident(fitted(camera, colour.size()))
    });
    let depth_camera = match full_camera {
        Some(camera) => Ok(Known::stated(fitted(camera, sample.size()))),
        None => Err(export.camera_error.take().unwrap_or_else(|| no_camera(root))),
    };
    let usual_unit_m = if matches!(sample, Depth::Floats(_)) { 1.0 } else { 0.001 };
    Ok(Contents {
        format: export.format,
        depth: Listing { name: stream_name(root, &export.shots[0].depth), stamps_s: times.stamps_s.clone() },
        colour: colour_listing(root, &export, colour.as_ref(), &times),
        depth_camera,
        depth_distortion: export.distortion,
        depth_unit_m: export.depth_unit_m.take().unwrap_or(Known::stated(usual_unit_m)),
        colour_camera,
        notes: std::mem::take(&mut export.notes),
        warnings: std::mem::take(&mut export.warnings),
        lost_frames: 0,
        streams: Box::new(PhoneStreams { export, colour, times, uses_poses }),
    })
}

/// Reads one depth image, whose size and type say how to understand the rest.
fn sample(root: &Path, export: &Export) -> Result<Depth> {
    let Some(first) = export.shots.first() else {
        let problem = format!(
            "this {} has no depth images. Record with LiDAR, and export all of the data",
            export.format
        );
        return Err(Error::input(root, problem));
    };
    let mut spread = export.shots.iter().step_by(export.shots.len() / SAMPLE_TRIES + 1);
    match spread.find_map(|shot| export.encoding.depth(&shot.depth).ok()) {
        Some(depth) => Ok(depth),
        None => export.encoding.depth(&first.depth),
    }
}

fn times(export: &Export) -> Times {
    let stated_s: Vec<Option<f64>> = export.shots.iter().map(|shot| shot.stamp_s).collect();
    match export.rate_hz {
        Some(rate_hz) if stated_s.iter().all(Option::is_none) => Times::nominal(stated_s.len(), rate_hz),
        _ => Times::mended(&stated_s),
    }
}

fn missing_poses(root: &Path, export: &Export) -> Option<String> {
    let place = export.poses_in.as_ref()?;
    let first = export.shots.iter().find(|shot| shot.pose.is_none())?;
    Some(format!(
        "{} of the {} frames have no pose in {place}, starting with {}: it is missing, or is not made of numbers. \
         They have only their images to go by. Export the recording again if you can",
        export.shots.iter().filter(|shot| shot.pose.is_none()).count(),
        export.shots.len(),
        relative(root, &first.depth)
    ))
}

fn missing_depth(export: &Export) -> Option<String> {
    let missing = export.listed_frames.saturating_sub(export.shots.len());
    if missing as f64 <= MAX_SILENT_LOSS * export.listed_frames as f64 {
        return None;
    }
    Some(format!(
        "{missing} of the {} frames that the export lists have no depth image. Unless you removed them, copy \
             it again",
        export.listed_frames
    ))
}

fn drop_imu_on_another_clock(export: &mut Export, times: &Times) {
    let Some(imu) = &export.imu else { return };
    let (Some(&first_s), Some(&last_s)) = (times.stamps_s.first(), times.stamps_s.last()) else { return };
    if times.assumed.is_some() || imu.between(first_s - 1.0, last_s + 1.0).is_empty() {
        export.warnings.push(
            "the IMU has no readings from the time of the frames, so it is not used. Export the recording again \
             if you can"
                .into(),
        );
        export.imu = None;
    }
}

/// Depth is of use without colour, so a failure here is only a warning.
fn open_colour(export: &mut Export, settings: &SourceSettings) -> Option<ColourStream> {
    if !settings.colour {
        return None;
    }
    match ColourStream::open(export, settings.stride) {
        Ok(Some(colour)) => return Some(colour),
        Ok(None) => {
            export.notes.push("the export has no colour images or video, so only depth is scanned".into())
        }
        Err(error) => export.warnings.push(format!("scanning without colour: {error}")),
    }
    None
}

/// Gives each shot's camera its size, drops those that cannot be right, and returns the recording's own camera.
/// If none can be right, that is the first as it was stated, and playback says what is wrong with it.
fn settle_cameras(
    export: &mut Export,
    depth_size: [usize; 2],
    colour_size: Option<[usize; 2]>,
) -> Option<Intrinsics> {
    let first_stated = export.shots.iter().find_map(|shot| shot.camera);
    let mut stated = export.shots.iter().filter_map(|shot| shot.camera);
    let usual_size =
        stated.find_map(|camera| full_size(&camera, depth_size, colour_size)).unwrap_or_default();
    for shot in &mut export.shots {
        let sized = shot.camera.map(|camera| {
            let [width, height] = if camera.width > 0 { camera.size() } else { usual_size };
            Intrinsics { width, height, ..camera }
        });
        shot.camera =
            sized.filter(|camera| camera.check().is_ok() && is_same_shape(camera.size(), depth_size));
    }
    export.shots.iter().find_map(|shot| shot.camera).or(first_stated)
}

/// A camera for images of another shape is left for playback to refuse.
fn fitted(camera: Intrinsics, size: [usize; 2]) -> Intrinsics {
    if is_same_shape(camera.size(), size) { camera.resized(size) } else { camera }
}

fn no_camera(root: &Path) -> Error {
    Error::input(
        root,
        "the camera's intrinsics are missing: no frame of the export has them. Export it again, or give \
         --intrinsics fx,fy,cx,cy in the depth image's pixels",
    )
}

fn colour_listing(root: &Path, export: &Export, colour: Option<&ColourStream>, times: &Times) -> Listing {
    let Some(colour) = colour else { return Listing::default() };
    let first_file = export.shots.iter().find_map(|shot| shot.colour.as_ref());
    let mut name = match &export.video {
        Some(video) => relative(root, video),
        None => first_file.map(|path| stream_name(root, path)).unwrap_or_default(),
    };
    if colour.size() != colour.full_size {
        name += &format!(", shrunk from {}x{}", colour.full_size[0], colour.full_size[1]);
    }
    Listing { name, stamps_s: colour.shots.iter().map(|&shot| times.stamps_s[shot]).collect() }
}

fn stream_name(root: &Path, first: &Path) -> String {
    format!("{} and so on", relative(root, first))
}

fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).display().to_string()
}

//! Finding the cameras in a calibration's tree, at any level and under the keys that the field's tools use.

use serde_json::Value;

use super::camera::{DepthScale, StatedCamera, intrinsics_from};
use super::keys::Fields;
use crate::geometry::{Distortion, Intrinsics};
use crate::source::bytes::Parsed;
use crate::source::contents::Stream;

/// The keys here are as `Fields` leaves them, so `matrix` is also `camera_matrix`, and `k` is also `cam_K`.
const MATRIX_KEYS: &[&str] = &[
    "intrinsicmatrix",
    "intrinsicsmatrix",
    "matrix",
    "k",
    "mtx",
    "intrinsics",
    "intrinsic",
    "p",
    "projectionmatrix",
];
/// A matrix under a key with one of these is a pose, though it may have the form of a camera's.
const POSE_WORDS: [&str; 3] = ["extrinsic", "pose", "transform"];
const DISTORTION_KEYS: &[&str] = &[
    "distortioncoefficients",
    "distortioncoeffs",
    "distortion",
    "distcoeffs",
    "distcoeff",
    "distcoefs",
    "dist",
    "d",
    "coeffs",
];
const DISTORTION_TERMS: [&str; 8] = ["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"];
const DEPTH_SCALE_KEYS: &[&str] = &["scale", "unit", "units", "factor", "mapfactor", "scalefactor", "shift"];

/// What an object takes from those around it, unless it says otherwise.
#[derive(Clone, Copy, Default)]
struct Context {
    stream: Option<Stream>,
    size: [usize; 2],
    depth_scale: Option<DepthScale>,
}

#[derive(Default)]
struct Search {
    cameras: Vec<StatedCamera>,
    /// This says why the first thing that looked like a camera is none.
    problem: Option<String>,
}

/// Returns at least one camera.
pub fn cameras(root: &Value) -> Parsed<Vec<StatedCamera>> {
    let mut search = Search::default();
    search.visit(root, Context::default());
    if !search.cameras.is_empty() {
        return Ok(search.cameras);
    }
    Err(search.problem.unwrap_or_else(|| {
        "it has neither a camera matrix (`intrinsic_matrix`, `camera_matrix` or `K`) nor `fx`, `fy`, `cx` and `cy`".into()
    }))
}

impl Search {
    fn visit(&mut self, value: &Value, mut context: Context) {
        for item in value.as_array().into_iter().flatten() {
            self.visit(item, context);
        }
        let Some(object) = value.as_object() else { return };
        let fields = Fields::of(object);
        context.size = size(&fields, None).unwrap_or(context.size);
        context.depth_scale = depth_scale(&fields, object.contains_key("cam_K")).or(context.depth_scale);
        for stream in [Some(Stream::Depth), Some(Stream::Colour), None] {
            let size = size(&fields, stream).unwrap_or(context.size);
            match intrinsics(&fields, stream, size) {
                Some(Ok(intrinsics)) => self.cameras.push(StatedCamera {
                    stream: stream.or(context.stream),
                    intrinsics,
                    distortion: distortion(&fields, stream),
                    depth_scale: context.depth_scale,
                }),
                Some(Err(problem)) if self.problem.is_none() => self.problem = Some(problem),
                _ => {}
            }
        }
        let is_pose = |key: &str| POSE_WORDS.iter().any(|word| key.contains(word));
        for field in fields.0.iter().filter(|field| !is_pose(&field.key)) {
            let size = size(&fields, field.stream).unwrap_or(context.size);
            self.visit(field.value, Context { stream: field.stream.or(context.stream), size, ..context });
        }
    }
}

/// Returns `None` if the fields do not try to give a camera for this stream.
fn intrinsics(fields: &Fields, stream: Option<Stream>, size: [usize; 2]) -> Option<Parsed<Intrinsics>> {
    let matrices = MATRIX_KEYS.iter().filter_map(|key| fields.numbers(stream, &[key]));
    let mut readings: Vec<Parsed<Intrinsics>> =
        matrices.map(|numbers| intrinsics_from(size, &numbers)).collect();
    let named =
        [["fx", "flx"], ["fy", "fly"], ["cx", "ppx"], ["cy", "ppy"]].map(|keys| fields.number(stream, &keys));
    if let [Some(fx), Some(fy), Some(cx), Some(cy)] = named {
        readings.push(Ok(Intrinsics::new(size, [fx, fy, cx, cy])));
    }
    // In ViSP, `px` and `py` are the focal lengths. Elsewhere they can be the principal point.
    if let [Some(fx), Some(fy), Some(cx), Some(cy)] =
        ["px", "py", "u0", "v0"].map(|key| fields.number(stream, &[key]))
    {
        readings.push(Ok(Intrinsics::new(size, [fx, fy, cx, cy])));
    }
    if fields.all(stream, MATRIX_KEYS).any(|value| value.get("data").unwrap_or(value).is_array()) {
        readings.push(Err("its camera matrix holds something that is not a number".into()));
    }
    let best = readings.iter().position(Result::is_ok).unwrap_or(0);
    readings.into_iter().nth(best)
}

fn size(fields: &Fields, stream: Option<Stream>) -> Option<[usize; 2]> {
    let width = fields.number(stream, &["width", "w"]);
    let height = fields.number(stream, &["height", "h"]);
    if let (Some(width), Some(height)) = (width, height) {
        return Some([width as usize, height as usize]);
    }
    match fields.numbers(stream, &["resolution", "size", "imsize"])?[..] {
        [width, height] => Some([width as usize, height as usize]),
        _ => None,
    }
}

fn depth_scale(fields: &Fields, is_bop: bool) -> Option<DepthScale> {
    if let Some(scale) = fields.number(Some(Stream::Depth), DEPTH_SCALE_KEYS) {
        return DepthScale::of(if is_bop { scale * 1e-3 } else { scale });
    }
    // Replica calls it just "scale". Near 1, that is more likely the scale of the images.
    DepthScale::of(fields.number(None, &["scale"])?).filter(|scale| matches!(scale, DepthScale::Metres(_)))
}

fn distortion(fields: &Fields, stream: Option<Stream>) -> Parsed<Distortion> {
    let model = fields.all(stream, &["distortionmodel", "model", "type"]).find_map(Value::as_str);
    let model = model.unwrap_or_default().to_lowercase();
    let is_fisheye = ["fisheye", "equi", "kannala"].iter().any(|word| model.contains(word));
    let named_terms = DISTORTION_TERMS.iter().filter(|key| !is_fisheye || key.starts_with('k'));
    let terms = fields
        .numbers(stream, DISTORTION_KEYS)
        .unwrap_or_else(|| named_terms.map(|key| fields.number(stream, &[key]).unwrap_or(0.0)).collect());
    let is_opencv = ["radial-tangential", "pinhole", "opencv"].contains(&model.as_str());
    let is_stated = fields.all(stream, &["distortionmodel"]).next().is_some();
    match model.as_str() {
        _ if is_fisheye => Distortion::named("equidistant", &terms),
        // A plain "model" may as well be the make of the camera.
        name if name.ends_with("none") => Distortion::named("none", &terms),
        name if is_stated && !is_opencv => Distortion::named(name, &terms),
        _ => Distortion::named("plumb_bob", &terms),
    }
}

//! Fitting a stated camera to the images that it is said to describe.
//!
//! A lens's axis meets the image near its middle. So the principal point tells what size of image a matrix is for,
//! whether or not a size is stated, and whatever that says.

use crate::geometry::{Distortion, Intrinsics};

/// Images whose aspect ratio is within this fraction of the calibration's are taken to be resized, not cropped.
const ASPECT_TOLERANCE: f64 = 0.02;
/// The principal point is within this fraction of the image's extent from its middle.
const CENTRE_TOLERANCE: f64 = 0.075;
/// The Azure Kinect's nearly square images are cropped from its sensor a tenth of their height off the axis.
const SQUARE_CENTRE_TOLERANCE: f64 = 0.125;
const MAX_SQUARE_ASPECT: f64 = 1.15;
/// A matrix for images that are this many times larger or smaller cannot be that of a slight crop.
const MIN_CLEAR_RESIZING: f64 = 1.4;
/// A matrix with no size is said to be for one of these, if one fits.
const COMMON_SIZES: [[usize; 2]; 12] = [
    [256, 192],
    [320, 240],
    [424, 240],
    [512, 424],
    [640, 360],
    [640, 480],
    [848, 480],
    [1024, 768],
    [1280, 720],
    [1280, 960],
    [1920, 1080],
    [1920, 1440],
];
/// Real calibrations often fold in the very corners, where no target was seen. Over this share, the user is told.
const MAX_SILENT_FOLD: f64 = 0.02;
/// A distortion that folds more than this share of the image is not a lens's at all.
const MAX_USED_FOLD: f64 = 0.2;

/// A stream's images, and what else is known that bears on its camera.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// This is `depth` or `colour`.
    pub stream: &'a str,
    pub size: [usize; 2],
    /// This finds the size of the other stream's images.
    pub other_size: &'a dyn Fn() -> Option<[usize; 2]>,
    /// The source says that the images are cut from larger ones, so the principal point may be anywhere.
    pub is_cropped: bool,
}

/// What the user is to be told.
#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Adapts `camera` to the images where that is certain. The error is a cause, without a remedy.
pub fn fitted(mut camera: Intrinsics, target: Target, remarks: &mut Remarks) -> Result<Intrinsics, Misfit> {
    let Target { stream, size, .. } = target;
    // A negative fy (ICL-NUIM) describes the same upright image with the y axis pointing up.
    camera.fy = camera.fy.abs();
    let has_size = camera.width > 0 && camera.height > 0;
    let as_it_is = with_size(camera, size);
    let is_size_right = target.is_cropped || is_centred(&camera) || !is_centred(&as_it_is);
    if has_size && camera.size() != size {
        if is_size_right {
            return resized(camera, target, remarks);
        }
        remarks.warnings.push(format!(
            "the {stream} calibration says that it is for {} images, but its matrix fits these of {}, and is used \
             as it is",
            text(camera.size()),
            text(size)
        ));
    }
    if target.is_cropped || is_centred(&as_it_is) {
        return checked(as_it_is);
    }
    // Phones give one matrix, for the colour image, and depth of the same view at another size.
    if let Some(other) = (target.other_size)()
        && is_same_shape(other, size)
        && is_centred(&with_size(camera, other))
    {
        return resized(with_size(camera, other), target, remarks);
    }

    let misfit = off_centre(as_it_is);
    if as_it_is.check().is_err() || (!has_size && is_clearly_resized(&as_it_is)) {
        return Err(misfit);
    }
    remarks.warnings.push(format!(
        "for {stream}, {}. Unless they are cropped, {}",
        misfit.cause,
        misfit.remedy(stream)
    ));
    Ok(as_it_is)
}

/// Takes the user's own numbers as they are, if any camera could have them.
pub fn given(camera: Intrinsics, remarks: &mut Remarks) -> Result<Intrinsics, Misfit> {
    let camera = Intrinsics { fy: camera.fy.abs(), ..camera };
    if is_centred(&camera) {
        return checked(camera);
    }
    let misfit = off_centre(camera);
    if camera.check().is_err() {
        return Err(misfit);
    }
    remarks.warnings.push(format!("{}. Unless they are cropped, {}", misfit.cause, misfit.remedy("depth")));
    Ok(camera)
}

/// Why a camera cannot belong to its images.
pub struct Misfit {
    pub cause: String,
    /// Each of these is something that may have been done to the images, and the camera that they would then have.
    guesses: Vec<(&'static str, Intrinsics)>,
}

impl Misfit {
    pub fn remedy(&self, stream: &str) -> String {
        if stream != "depth" {
            return "correct its calibration, or use --depth-only".into();
        }
        let mut remedy = "give --intrinsics fx,fy,cx,cy in the depth image's pixels".to_owned();
        for (index, (change, Intrinsics { fx, fy, cx, cy, .. })) in self.guesses.iter().enumerate() {
            let joint = if index == 0 { ":" } else { ", or" };
            remedy += &format!("{joint} {fx:.2},{fy:.2},{cx:.2},{cy:.2} if the images were {change}");
        }
        remedy
    }
}

fn checked(camera: Intrinsics) -> Result<Intrinsics, Misfit> {
    camera.check().map_err(|cause| Misfit { cause, guesses: Vec::new() })?;
    Ok(camera)
}

/// Scales a camera whose size is known to that of the images, unless they have another shape.
fn resized(camera: Intrinsics, target: Target, remarks: &mut Remarks) -> Result<Intrinsics, Misfit> {
    let sizes =
        format!("calibration is for {} images, but they are {}", text(camera.size()), text(target.size));
    if !is_same_shape(camera.size(), target.size) {
        return Err(Misfit { cause: format!("the {sizes}"), guesses: guesses(&camera, target.size) });
    }
    let scaled = checked(camera.resized(target.size))?;
    remarks.notes.push(format!("the {} {sizes}, so it is scaled to them", target.stream));
    Ok(scaled)
}

/// Describes a camera whose principal point is far from the middle of its images.
fn off_centre(camera: Intrinsics) -> Misfit {
    let Intrinsics { cx, cy, .. } = camera;
    let problem = match camera.check() {
        Ok(()) => format!(
            "the principal point {cx:.1},{cy:.1} is far from the centre of the {} images",
            text(camera.size())
        ),
        Err(problem) => problem,
    };
    // A matrix of NaN, or one in fractions of the image, suggests no size.
    if !(cx > 1.0 && cy > 1.0 && (cx + cy).is_finite()) {
        return Misfit { cause: problem, guesses: Vec::new() };
    }
    let turned = [camera.height, camera.width];
    let candidates = std::iter::once(turned).chain(COMMON_SIZES).map(|size| with_size(camera, size));
    let best = candidates.filter(is_centred).min_by(|a, b| centre_offset(a).total_cmp(&centre_offset(b)));
    let own = best.unwrap_or_else(|| with_size(camera, [cx, cy].map(|centre| (2.0 * centre + 1.0) as usize)));
    Misfit {
        cause: format!("{problem}: the matrix seems to be for images of {}", text(own.size())),
        guesses: guesses(&own, camera.size()),
    }
}

/// Lists what could have made images of `size` from those of `camera`.
fn guesses(camera: &Intrinsics, size: [usize; 2]) -> Vec<(&'static str, Intrinsics)> {
    if is_same_shape(camera.size(), size) {
        return vec![("resized", camera.resized(size))];
    }
    if is_same_shape([camera.height, camera.width], size) {
        let [clockwise, anticlockwise] = camera.turned().map(|turned| turned.resized(size));
        return vec![("turned clockwise", clockwise), ("turned anticlockwise", anticlockwise)];
    }
    Vec::new()
}

/// Whether the principal point is that of much larger or smaller images of the same shape.
fn is_clearly_resized(camera: &Intrinsics) -> bool {
    let across = (2.0 * camera.cx + 1.0) / camera.width as f64;
    let down = (2.0 * camera.cy + 1.0) / camera.height as f64;
    (across / down - 1.0).abs() < 2.0 * CENTRE_TOLERANCE && across.max(1.0 / across) > MIN_CLEAR_RESIZING
}

/// Returns the distortion to use, which is none if the stated one is no lens's.
pub fn unfolded(
    distortion: Distortion,
    camera: &Intrinsics,
    stream: &str,
    remarks: &mut Remarks,
) -> Distortion {
    let share = distortion.folded_share(camera);
    if share <= MAX_SILENT_FOLD {
        return distortion;
    }
    let is_used = share <= MAX_USED_FOLD;
    let (model, coefficients) = distortion.in_ros();
    remarks.warnings.push(format!(
        "the {stream} camera's distortion ({model} {coefficients:?}) folds {:.0}% of the image, so {}. Check its \
         model and the order of its numbers, or calibrate again",
        100.0 * share,
        if is_used { "the corners are wrong or left out" } else { "it is ignored" }
    ));
    if is_used { distortion } else { Distortion::None }
}

/// Returns the camera for colour of `size` that has no calibration, and so is taken to share `depth`'s view.
pub fn registered(depth: &Intrinsics, size: [usize; 2], remarks: &mut Remarks) -> Intrinsics {
    let stretched = depth.resized(size);
    let squeeze = |camera: &Intrinsics| (camera.fx / camera.fy).ln().abs();
    // Depth that was registered to colour and then squeezed to another shape shows it in its focal lengths.
    if is_same_shape(depth.size(), size) || squeeze(&stretched) < squeeze(depth) {
        return stretched;
    }
    remarks.warnings.push(format!(
        "colour is {} and depth is {}, so they are not one view, and colour has no calibration. It may lie in the \
         wrong places: give its calibration, align the depth to it, or use --depth-only",
        text(size),
        text(depth.size())
    ));
    // The two cameras of a device usually see about the same width.
    let zoom = size[0] as f64 / depth.width as f64;
    let cy = (size[1] as f64 - 1.0) / 2.0 + zoom * (depth.cy - (depth.height as f64 - 1.0) / 2.0);
    Intrinsics { fy: depth.fy * zoom, cy: cy.clamp(0.0, size[1] as f64), ..stretched }
}

fn with_size(camera: Intrinsics, [width, height]: [usize; 2]) -> Intrinsics {
    Intrinsics { width, height, ..camera }
}

/// Measures how far the principal point is from the image's middle, as a fraction of its extent that way.
fn centre_offset(camera: &Intrinsics) -> f64 {
    let offset = |centre: f64, extent: usize| ((centre + 0.5) / extent as f64 - 0.5).abs();
    offset(camera.cx, camera.width).max(offset(camera.cy, camera.height))
}

fn is_centred(camera: &Intrinsics) -> bool {
    let aspect = aspect(camera.size());
    let is_square = aspect.max(1.0 / aspect) < MAX_SQUARE_ASPECT;
    centre_offset(camera) <= if is_square { SQUARE_CENTRE_TOLERANCE } else { CENTRE_TOLERANCE }
}

fn aspect([width, height]: [usize; 2]) -> f64 {
    width as f64 / height as f64
}

fn is_same_shape(a: [usize; 2], b: [usize; 2]) -> bool {
    (aspect(a) / aspect(b) - 1.0).abs() < ASPECT_TOLERANCE
}

fn text([width, height]: [usize; 2]) -> String {
    format!("{width}x{height}")
}

#[cfg(test)]
mod tests;
